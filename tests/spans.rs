//! In a program of its own, since `tracing` keeps its subscriber and its interest in spans for the whole process.

use repair_core::client::Usage;
use repair_core::testing::Scripted;
use repair_core::{Extractor, Reply};
use tracing_subscriber::fmt::format::FmtSpan;

#[tokio::test]
async fn spans_have_the_genai_attributes_and_no_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_ansi(false).with_span_events(FmtSpan::CLOSE);
    subscriber.with_writer(file.reopen().unwrap()).init();
    let script = Scripted::new(["Secret"]).then_reply(Reply::text("[7]").with_usage(Usage::new(11, 3)));
    Extractor::new(script).extract::<Vec<u8>>("Secret").await.unwrap();

    let log = std::fs::read_to_string(file).unwrap();
    let wanted = [
        r#"gen_ai.operation.name="chat""#,
        r#"gen_ai.request.model="scripted""#,
        "gen_ai.usage.input_tokens=11",
        "gen_ai.usage.output_tokens=3",
        "repair.first_pass=false",
    ];
    assert!(wanted.iter().all(|field| log.contains(field)) && !log.contains("Secret"), "{log}");
}
