//! A recording is known by what the caller controls.

use repair_core::testing::{Recorder, Replay, Scripted};
use repair_core::{ClientError, Error, ErrorKind, Extraction, Extractor, Mode, Repairable};

use crate::support::*;

const INSTRUCTIONS: &str = "Find the person.\nGive the age in years.";

/// The call that both fixtures hold, with its repair.
fn recorded_call(extractor: &Extractor, input: &str, example_age: u8) -> Extraction<Person> {
    let tom = Person { name: "Tom".into(), age: example_age };
    let call = extractor.extract(input).mode(Mode::Text).instructions(INSTRUCTIONS).example("Tom is 61.", &tom);
    call.feedback(repair_core::Feedback::Fields).temperature(0.5)
}

#[track_caller]
fn assert_missed<T: std::fmt::Debug>(result: Result<T, Error>, shown: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.reason().contains(shown), "{error}");
}

#[tokio::test]
async fn a_change_of_the_callers_is_shown_in_either_version() {
    #[derive(Debug, serde::Serialize, serde::Deserialize, Repairable)]
    #[serde(rename = "Person")]
    struct Older {
        name: String,
        #[range(0, 130)]
        age: u8,
    }
    for name in ["corpus-v1/openai.jsonl", "recording-v2.jsonl"] {
        let extractor = Extractor::new(Replay::open(fixture(name)).unwrap());
        let input = "examples\nMira is 34.";
        let call = || recorded_call(&extractor, input, 61);
        let done = call().with_report().await.unwrap();
        assert_eq!((done.value, done.report.attempts().len()), (mira(), 2));

        assert_missed(recorded_call(&extractor, "examples\nMira is 35.", 61).await, r#"is now "Mira is 35.""#);
        assert_missed(recorded_call(&extractor, "examples", 61).await, r#"was "Mira is 34.""#);
        assert_missed(recorded_call(&extractor, input, 62).await, "62");
        assert_missed(call().instructions("Find the person.\nGive the age in days.").await, "in days");
        assert_missed(call().instructions("Find the person.").await, "in years");
        assert_missed(call().temperature(0.7).await, "temperature");
        let older = extractor.extract::<Older>(input).mode(Mode::Text).instructions(INSTRUCTIONS).temperature(0.5);
        assert_missed(older.example("Tom is 61.", &Older { name: "Tom".into(), age: 61 }).await, "130");
    }
}

#[tokio::test]
async fn a_recording_holds_none_of_our_words() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let recorder = Recorder::create(file.path(), Scripted::new([BAD, r#"{"age": 34}"#])).unwrap();
    recorded_call(&Extractor::new(recorder), "examples\nMira is 34.", 61).await.unwrap();
    let text = std::fs::read_to_string(file.path()).unwrap();
    assert!(!text.contains("JSON") && !text.contains("expected"), "{text}");
}

#[tokio::test]
async fn a_failure_that_led_to_another_client_replays() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let refusing = Scripted::default().then_fail(ClientError::from_status(400, "too long"));
    let live = Extractor::new(Recorder::create(file.path(), refusing).unwrap()).extract::<Person>(TEXT).await;
    let replay = Extractor::new(Replay::open(file.path()).unwrap());
    assert_eq!(replay.extract::<Person>(TEXT).await.unwrap_err().client_error(), live.unwrap_err().client_error());
    assert_eq!(replay.escalate_to(Scripted::new([GOOD])).extract::<Person>(TEXT).await.unwrap(), mira());
}

#[tokio::test]
async fn a_file_as_an_editor_saves_it_opens_and_a_damaged_line_is_named() {
    let text = std::fs::read_to_string(fixture("recording-v2.jsonl")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let extractor = Extractor::new(Replay::open(file.path()).unwrap());
    assert_eq!(recorded_call(&extractor, "examples\nMira is 34.", 61).await.unwrap(), mira());

    std::fs::write(file.path(), &text[..text.len() - 9]).unwrap();
    let error = Replay::open(file.path()).unwrap_err().to_string();
    assert!(error.contains("line 3") && error.contains(&*file.path().to_string_lossy()), "{error}");
}
