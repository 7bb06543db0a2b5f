//! A real model.

use futures_util::StreamExt;
use repair_core::client::Local;
use repair_core::{ErrorKind, Event, Extractor, Repairable};

const TEXT: &str = "Mira Voss is 34; write to mira@example.com.";

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize, Repairable)]
struct Contact {
    name: String,
    #[range(0, 120)]
    age: u8,
    #[email]
    email: String,
}

#[tokio::test]
async fn a_small_model_extracts_streams_and_is_cut_off() {
    let model = Local::new("HuggingFaceTB/SmolLM2-135M-Instruct");
    model.load().await.unwrap();
    let extractor = Extractor::new(model).temperature(0.0);
    let sample = Contact { name: "Tom Berg".into(), age: 61, email: "tom@berg.se".into() };
    let call = || extractor.extract(TEXT).example("Tom Berg is 61; write to tom@berg.se.", &sample);

    let done = call().with_report().await.unwrap();
    assert_eq!(done.value, Contact { name: "Mira Voss".into(), age: 34, email: "mira@example.com".into() });
    assert!(done.report.usage().input_tokens() > 50 && done.report.usage().output_tokens() > 10);

    let events: Vec<_> = call().events().map(Result::unwrap).collect().await;
    assert!(events.iter().filter(|event| matches!(event, Event::Partial(_))).count() > 2);
    assert!(matches!(events.last(), Some(Event::Done(streamed)) if streamed.value == done.value));

    let again = call().log_probabilities().with_report().await.unwrap();
    assert_eq!(again.report.usage().cached_tokens(), again.report.usage().input_tokens() - 1);
    assert!(again.report.fields().iter().all(|field| field.confidence().is_some_and(|it| it > 0.3 && it < 1.0)));

    let cut = call().max_output_tokens(3).max_attempts(2).await.unwrap_err();
    assert_eq!((cut.kind(), cut.report().usage().output_tokens()), (ErrorKind::Truncated, 3 + 6));
}

#[tokio::test]
async fn a_folder_without_a_model_is_a_config_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = Extractor::new(Local::from_folder(folder.path())).extract::<Contact>(TEXT).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.to_string().contains("config.json"), "{error}");
}

#[tokio::test]
async fn a_document_is_read_by_its_labels_and_a_value_that_it_lacks_is_flagged() {
    #[derive(serde::Deserialize, Repairable)]
    struct Bill {
        date: chrono::NaiveDate,
        net: f64,
        total: f64,
        weight: f64,
    }
    let extractor = Extractor::new(Local::new("HuggingFaceTB/SmolLM2-135M-Instruct")).log_probabilities();
    let done =
        extractor.extract::<Bill>("Date: 4 March 2025\nTotal 1,440.00\nNet 1,200.00").with_report().await.unwrap();
    let Bill { date, net, total, weight } = done.value;
    assert_eq!((date.to_string().as_str(), net, total), ("2025-03-04", 1200.0, 1440.0));
    assert!(done.report.field("weight").unwrap().needs_review(), "{weight}");
}

#[tokio::test]
async fn items_come_from_the_table_and_go_by_its_headings() {
    #[derive(Debug, PartialEq, serde::Deserialize, Repairable)]
    struct Line {
        description: String,
        quantity: u32,
        amount: f64,
    }
    #[derive(serde::Deserialize, Repairable)]
    struct Bill {
        lines: Vec<Line>,
    }
    let text = "Harbour Road 120.5\nRegister 1,234\n\nPos\tDescription\tAmount\tQuantity\tRate\n\
                1\tPaper A4\t45.00\t9\t5.00\n2\tBlue ink\t21.00\t3\t7.00\n\nBank code 100.200";
    let extractor = Extractor::new(Local::new("HuggingFaceTB/SmolLM2-135M-Instruct"));
    let line = |description: &str, quantity, amount| Line { description: description.into(), quantity, amount };
    assert_eq!(
        extractor.extract::<Bill>(text).await.unwrap().lines,
        [line("Paper A4", 9, 45.0), line("Blue ink", 3, 21.0)]
    );
}

#[tokio::test]
async fn a_name_that_is_a_file_is_opened_as_one() {
    let name = format!("local/{}", crate::fixture("llama").join("model.gguf").display());
    repair_core::client::from_name(&name).unwrap().identity().await.unwrap();
}
