//! Every release must open these files whole. Add fixtures for a new version; never change one.

use repair_core::observe::{Ledger, Outcome, Rows};
use repair_core::testing::Replay;
use repair_core::{Calibration, Client, Code, ErrorKind, Extractor, Mode};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_ledger_of_version_1() {
    let (path, mut outcomes) = (fixture("ledger-v1.jsonl"), Vec::new());
    for (record, line) in
        Ledger::read(&path).unwrap().map(Result::unwrap).zip(std::fs::read_to_string(&path).unwrap().lines())
    {
        let (read, stored) = (json!(record), line.parse::<Value>().unwrap());
        stored.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(read[field], *value, "{field}"));
        outcomes.push(record.outcome);
    }
    assert_eq!(outcomes, [Outcome::Valid, Outcome::Valid, Outcome::Failed(ErrorKind::Exhausted), Outcome::Fallback]);
}

#[test]
fn a_row_with_names_of_a_later_release_is_read() {
    let text = std::fs::read_to_string(fixture("ledger-v1.jsonl")).unwrap();
    let later = text.replace(r#""exhausted""#, r#""sulked""#).replace(r#""no_json""#, r#""hue""#);
    let later = later.replace(r#""invalid""#, r#""odd""#);
    let mut rows = Rows::new(later.as_bytes());
    let records: Vec<_> = rows.by_ref().map(Result::unwrap).collect();
    assert_eq!((records.len(), rows.damaged()), (4, 0));
    assert_eq!((records[2].outcome, records[2].faults[0].code), (Outcome::Unknown, Code::Unknown));
}

#[test]
fn a_ledger_with_a_byte_order_mark_is_read_and_one_with_no_readable_row_is_an_error() {
    let text = format!("\u{feff}{}", std::fs::read_to_string(fixture("ledger-v1.jsonl")).unwrap());
    let mut rows = Rows::new(text.as_bytes());
    assert_eq!((rows.by_ref().count(), rows.damaged()), (4, 0));

    let cause = |bytes: &[u8]| Rows::new(bytes).next().unwrap().unwrap_err().to_string();
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(cause(&wide).contains("line 1 is in UTF-16"));
    assert!(cause(b"\nid,outcome\n").contains("line 2 is not a row"));
    assert_eq!(Rows::new(&br#"{"version":1,"id":"torn"#[..]).count(), 0);
}

#[tokio::test]
async fn a_recording_of_version_1() {
    let replay = Replay::open(fixture("recording-v1.jsonl")).unwrap();
    assert_eq!((replay.model(), replay.capabilities().default_mode()), (Some("small"), Mode::Schema));
    let call = Extractor::new(replay)
        .extract::<Person>(TEXT)
        .prompt_wording(|_| "JSON.".into())
        .feedback_wording(|_| "Again.".into());
    let done = call.feedback(repair_core::Feedback::List).with_report().await.unwrap();
    assert_eq!((done.value, done.report.usage().total_tokens(), done.report.step_downs().len()), (mira(), 50, 1));
}

#[test]
fn a_calibration_of_version_1() {
    let calibration = Calibration::load(fixture("calibration-v1.json")).unwrap();
    assert_eq!([0.0, 0.75, 1.0].map(|figure| calibration.apply(figure)), [0.25, 0.5, 0.75]);
    let file = tempfile::NamedTempFile::new().unwrap();
    calibration.save(file.path()).unwrap();
    assert_eq!(Calibration::load(file.path()).unwrap(), calibration);
}

#[test]
fn a_later_version_is_refused_by_name() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), r#"{"version":99}"#);
    std::fs::write(file.path(), text).unwrap();
    let row = Rows::new(text.as_bytes()).next().unwrap();
    for error in [row.unwrap_err(), Replay::open(file.path()).unwrap_err(), Calibration::load(file.path()).unwrap_err()]
    {
        assert!(error.to_string().contains("version 99"), "{error}");
    }
}
