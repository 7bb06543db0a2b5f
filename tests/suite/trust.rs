//! Examples, declining, reasoning, confidence and votes.

use repair_core::client::{Capabilities, Content, ToolCall, from_fn};
use repair_core::testing::Scripted;
use repair_core::{
    Calibration, Dialect, Error, ErrorKind, Extracted, Extractor, Mode, Repairable, Reply, Request, Thresholds,
};
use serde::Deserialize;

use crate::support::*;

const MODES: [Mode; 4] = [Mode::Text, Mode::Json, Mode::Schema, Mode::Tool];

fn answering(mode: Mode, text: &str) -> (Extractor, Scripted) {
    let reply = if mode == Mode::Tool {
        Reply::text("").with_tool_call(ToolCall::new("c", "t", text))
    } else {
        Reply::text(text)
    };
    let (extractor, script) =
        with_script(Scripted::default().then_reply(reply).with_capabilities(Capabilities::structured(Dialect::OpenAi)));
    (extractor.mode(mode), script)
}

#[tokio::test]
async fn an_example_is_earlier_turns_in_the_form_of_the_mode() {
    for mode in MODES {
        let (extractor, script) = answering(mode, "[]");
        extractor.extract::<Vec<Person>>("Nobody.").example(TEXT, &vec![mira()]).await.unwrap();
        let request = &script.requests()[0];
        let answer = match &request.messages()[1].content()[0] {
            Content::ToolCall(call) if mode == Mode::Tool => &call.arguments,
            Content::Text(text) if mode != Mode::Tool => text,
            other => panic!("{mode}: {other:?}"),
        };
        let list = serde_json::json!([mira()]);
        let wanted = if mode == Mode::Text { list } else { serde_json::json!({"value": list}) };
        assert_eq!(answer.parse::<serde_json::Value>().unwrap(), wanted);
        assert!(request.messages()[0].text() == TEXT && turns(request).ends_with("Nobody."));
    }
}

#[tokio::test]
async fn with_examples_descriptions_and_rules_still_reach_the_prompt() {
    /// A parcel.
    #[derive(serde::Serialize, Deserialize, Repairable)]
    struct Parcel {
        /// In grams.
        #[range(1, 900)]
        weight: u32,
    }
    for mode in MODES {
        let (extractor, script) = answering(mode, r#"{"weight": 5}"#);
        extractor.extract("5 g").example("1 g", &Parcel { weight: 1 }).await.unwrap();
        let request = &script.requests()[0];
        assert!(
            ["A parcel.", "In grams.", "1 to 900"].iter().all(|words| request.system().contains(words)),
            "{}",
            request.system()
        );
    }
}

#[tokio::test]
async fn an_example_that_breaks_its_rules_is_a_config_error() {
    let (extractor, script) = scripted([GOOD]);
    let error = extractor.extract(TEXT).example("Old.", &Person { age: 200, ..mira() }).await.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Config, 0));
    assert!(error.reason().starts_with("example 1 breaks its own rules: age"));
}

#[tokio::test]
async fn a_model_may_decline_in_every_mode() {
    for mode in MODES {
        let bare = r#"{"no_answer": "It is a recipe."}"#;
        let answer = if mode == Mode::Text { bare.to_owned() } else { format!(r#"{{"value": {bare}}}"#) };
        let (extractor, script) = answering(mode, &answer);
        let error = extractor.extract::<Person>("Boil the eggs.").may_decline().fallback(mira()).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.reason(), script.requests().len()),
            (ErrorKind::Declined, "It is a recipe.", 1)
        );
        let judge = jsonschema::validator_for(&script.requests()[0].schema().to_value()).unwrap();
        assert!(judge.is_valid(&answer.parse().unwrap()), "{mode}");
        assert_eq!(answering(mode, GOOD).0.extract::<Person>(TEXT).may_decline().await.unwrap(), mira());
    }
}

#[tokio::test]
async fn the_report_lists_what_repair_changed() {
    let (extractor, _) = scripted([r#"{"age": "150", "name": "Mira"}"#, r#"{"name": "Mira", "age": 120}"#]);
    let report = extractor.extract::<Person>("Mira is 150.").with_report().await.unwrap().report;
    assert_eq!(report.changes().iter().map(ToString::to_string).collect::<Vec<_>>(), ["age: 150 -> 120"]);
}

#[tokio::test]
async fn reasoning_comes_before_the_value_and_is_never_taken_for_it() {
    for mode in MODES {
        let answer = match mode {
            Mode::Text => format!("<think>Perhaps {}.</think>{GOOD}", aged(43)),
            _ => format!(r#"{{"reasoning": "She is 34, not 43.", "value": {GOOD}}}"#),
        };
        let (extractor, script) = answering(mode, &answer);
        assert_eq!(extractor.extract::<Person>(TEXT).may_reason().await.unwrap(), mira());
        let request = &script.requests()[0];
        assert!(request.system().to_lowercase().contains("think"));
        assert_eq!(request.schema().to_string().contains(r#""required":["reasoning","value"]"#), mode != Mode::Text);
    }
}

#[derive(Debug, Deserialize, Repairable)]
struct Guess {
    #[repair(confidence)]
    confidence: f64,
}

async fn guess(figures: &[f64], set: impl FnOnce(Extractor) -> Extractor) -> Result<Extracted<Guess>, Error> {
    set(scripted(figures.iter().map(|figure| format!(r#"{{"confidence": {figure}}}"#))).0)
        .extract(TEXT)
        .with_report()
        .await
}

#[tokio::test]
async fn confidence_warns_retries_or_rejects() {
    assert!(!guess(&[0.5], |it| it).await.unwrap().report.is_uncertain());
    assert!(guess(&[0.3], |it| it).await.unwrap().report.is_uncertain());
    assert_eq!(guess(&[0.2, 95.0, 0.9], |it| it).await.unwrap().value.confidence, 0.9);
    for (figures, calls) in [(&[0.19, 0.9][..], 1), (&[0.25; 4], 3)] {
        let error = guess(figures, |it| it).await.unwrap_err();
        assert_eq!((error.kind(), error.report().attempts().len()), (ErrorKind::LowConfidence, calls));
    }
    let strict = guess(&[0.7], |it| it.thresholds(Thresholds::default().reject_below(0.8))).await;
    assert_eq!(strict.unwrap_err().kind(), ErrorKind::LowConfidence);
}

#[tokio::test]
async fn thresholds_apply_to_the_calibrated_figure() {
    let calibration = Calibration::fit([true, true, false, false, false].map(|is_right| (0.9, is_right))).unwrap();
    let report = guess(&[0.9], |it| it.calibration(calibration)).await.unwrap().report;
    assert_eq!((report.raw_confidence(), report.confidence(), report.is_uncertain()), (Some(0.9), Some(0.4), true));
}

/// Neither `Serialize` nor `PartialEq`.
#[derive(Debug, Deserialize, Repairable)]
#[cross(total == a + b)]
struct Sum {
    a: u8,
    b: u8,
    total: u8,
    #[serde(default)]
    note: String,
}

async fn vote(samples: &'static [&'static str]) -> Result<Extracted<Sum>, Error> {
    let together = std::sync::Arc::new(tokio::sync::Barrier::new(samples.len()));
    let client = from_fn(move |request: Request| {
        let together = together.clone();
        async move {
            together.wait().await;
            Ok(costing(samples[request.sample() as usize], 10))
        }
    });
    Extractor::new(client).extract(TEXT).votes(samples.len() as u32).max_attempts(1).with_report().await
}

#[tokio::test(start_paused = true)]
async fn votes_run_at_once_and_are_compared_field_by_field_after_fixes() {
    let samples = &[
        r#"{"a": 1, "b": 2, "total": 3, "note": "x"}"#,
        r#"{"A": "1", "b": 2.0, "total": 3, "note": "y"}"#,
        r#"{"a": 2, "b": 2, "total": 4, "note": "y"}"#,
    ];
    let Extracted { value, report, .. } = vote(samples).await.unwrap();
    assert_eq!((value.a, value.b, value.total, value.note.as_str(), report.usage().total_tokens()), (1, 2, 3, "y", 30));
    let agreement: Vec<_> =
        report.fields().iter().map(|field| format!("{} {:.2}", field.path(), field.confidence().unwrap())).collect();
    assert_eq!(agreement, ["a 0.67", "b 1.00", "total 0.67", "note 0.67"]);
}

#[tokio::test(start_paused = true)]
async fn majorities_that_break_a_rule_together_are_not_returned() {
    let samples =
        &[r#"{"a": 1, "b": 1, "total": 2}"#, r#"{"a": 1, "b": 2, "total": 3}"#, r#"{"a": 0, "b": 2, "total": 2}"#];
    match vote(samples).await {
        Ok(done) => assert!(done.value.total == done.value.a + done.value.b && done.report.is_uncertain()),
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test(start_paused = true)]
async fn no_majority_is_low_confidence() {
    let split = &[r#"{"a": 1, "b": 1, "total": 2}"#, r#"{"a": 2, "b": 1, "total": 3}"#, "nothing"];
    assert_eq!(
        vote(split).await.unwrap_err().to_string().split(';').next(),
        Some("low_confidence: the votes have no majority at a")
    );
}
