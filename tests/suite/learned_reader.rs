//! A profile that reads by itself, on generated bills.

use repair_core::client::from_fn;
use repair_core::eval::Labelled;
use repair_core::{Doubt, Extractor, Parser, Repairable, Reply, Request};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)]
#[cross(due == sum(lines[].cents))]
struct Bill {
    code: String,
    lines: Vec<Line>,
    due: u32,
    tip: Option<u32>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)]
struct Line {
    dish: String,
    cents: u32,
}

fn bill(number: u64) -> (String, Bill) {
    const DISHES: [&str; 7] = ["Soup", "Green tea", "Fried rice", "Plum cake", "Bread", "Lemon water", "Fish pie"];
    let mut random = fastrand::Rng::with_seed(number);
    let count = random.usize(1..4);
    let lines: Vec<_> = (0..count)
        .map(|_| Line { dish: DISHES[random.usize(..DISHES.len())].into(), cents: random.u32(100..900) })
        .collect();
    let due = lines.iter().map(|line| line.cents).sum();
    let bill =
        Bill { code: format!("K-{}", 5000 + number), lines, due, tip: random.bool().then(|| random.u32(10..99)) };
    let mut text = format!("Corner House\nRef {}\n", bill.code);
    text.extend(bill.lines.iter().map(|line| format!("{} {}\n", line.dish, line.cents)));
    text += &format!("Zu zahlen {due}\n");
    text.extend(bill.tip.map(|tip| format!("Trinkgeld {tip}\n")));
    (text, bill)
}

fn rows(numbers: std::ops::Range<u64>) -> Labelled<Bill> {
    let lines: String =
        numbers.map(bill).map(|(text, gold)| format!("{}\n", json!({"text": text, "gold": gold}))).collect();
    Labelled::from_json_lines(&lines, Parser::new()).unwrap()
}

#[tokio::test]
async fn ten_rows_teach_a_reader_that_needs_no_model() {
    let extractor = Extractor::without_model();
    let profile = extractor.tune(&rows(0..10)).max_calls(0).no_promise().await.unwrap();
    assert!(!profile.needs_model());
    let evaluation = extractor.evaluate(&rows(100..140)).profile(profile).await;
    assert!(evaluation.accuracy().value > 0.95, "{evaluation}");
}

#[tokio::test]
async fn a_familiar_document_costs_no_call_and_a_strange_one_goes_to_the_model() {
    let model = from_fn(|request: Request| {
        let text = request.messages().last().unwrap().text();
        let number: u64 = text.split_once("K-").unwrap().1[..4].parse().unwrap();
        std::future::ready(Ok(Reply::text(json!(bill(number - 5000).1).to_string())))
    });
    let extractor = Extractor::new(model);
    let profile = extractor.tune(&rows(0..60)).max_error(0.1).await.unwrap();
    let plan = extractor.plan::<Bill>().profile(profile);

    let (text, gold) = bill(100);
    let familiar = plan.extract(&text).with_report().await.unwrap();
    assert_eq!((&familiar.value, familiar.report.attempts().len(), familiar.report.needs_review()), (&gold, 0, false));

    let strange =
        format!("{text}Merci de votre visite et à très bientôt dans notre nouvelle brasserie près du vieux port");
    let strange = plan.extract(strange).with_report().await.unwrap();
    assert_eq!((&strange.value, strange.report.attempts().len()), (&gold, 1));
    assert!(strange.report.fields()[0].doubts().contains(&Doubt::Unfamiliar));
}

#[tokio::test]
async fn the_model_is_asked_only_for_what_the_reader_cannot_give() {
    #[derive(Debug, Serialize, Deserialize, Repairable)]
    struct Noted {
        code: String,
        due: u32,
        /// What was eaten, in your own words.
        summary: String,
    }

    let gold = |number: u64| {
        let (text, Bill { code, due, .. }) = bill(number);
        (text, json!({"code": code, "due": due, "summary": "A meal"}))
    };
    let model = from_fn(move |request: Request| {
        let text = request.messages().last().unwrap().text();
        let number: u64 = text.split_once("K-").unwrap().1[..4].parse().unwrap();
        let mut value = gold(number - 5000).1;
        let asked = request.schema().to_value();
        value.as_object_mut().unwrap().retain(|key, _| asked["properties"].get(key).is_some());
        std::future::ready(Ok(Reply::text(value.to_string())))
    });
    let lines: String =
        (0..20).map(gold).map(|(text, gold)| format!("{}\n", json!({"text": text, "gold": gold}))).collect();
    let rows = Labelled::<Noted>::from_json_lines(&lines, Parser::new()).unwrap();
    let extractor = Extractor::new(model);
    let profile = extractor.tune(&rows).no_promise().await.unwrap();

    let (text, wanted) = gold(100);
    let done = extractor.extract::<Noted>(text).profile(profile).with_report().await.unwrap();
    assert_eq!(json!(done.value), wanted);
    let replies: Vec<_> = done.report.attempts().iter().map(|attempt| attempt.reply().answer()).collect();
    assert_eq!(replies, [r#"{"summary":"A meal"}"#]);
}
