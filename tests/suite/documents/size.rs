//! A prompt that is too long for the model.

use repair_core::client::ClientErrorKind;
use repair_core::testing::Scripted;
use repair_core::{ErrorKind, Extractor};
use repair_tests::server::{Canned, Server};
use repair_tests::wire::{Answer, Wire};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn every_providers_refusal_is_input_too_large_and_escalates() {
    let cases = [
        (Wire::Chat, 400, json!({"code": "context_length_exceeded", "message": "Shorten it."})),
        (
            Wire::Chat,
            400,
            json!({"type": "exceed_context_size_error", "message": "The request exceeds the context size"}),
        ),
        (Wire::Responses, 400, json!({"message": "Your input exceeds the context window of this model."})),
        (Wire::Anthropic, 400, json!({"message": "prompt is too long: 210000 tokens > 200000 maximum"})),
        (Wire::Anthropic, 413, json!({"type": "request_too_large", "message": "Too many bytes."})),
        (Wire::Gemini, 400, json!({"message": "The input token count exceeds the maximum number of tokens allowed"})),
    ];
    for (wire, status, error) in cases {
        let refusal = Canned::json(status, &json!({"error": error}));
        let server = Server::start([refusal.clone(), refusal]).await;
        let extractor = Extractor::new(wire.client(&server.url)).log_probabilities();
        let error = extractor.extract::<Person>(TEXT).await.unwrap_err();
        assert!(error.kind() == ErrorKind::InputTooLarge && error.reason().contains("too long"), "{error}");
        assert_eq!(error.client_error().unwrap().kind(), ClientErrorKind::TooLong);
        assert_eq!(extractor.escalate_to(Scripted::new([GOOD])).extract::<Person>(TEXT).await.unwrap(), mira());
    }
}

#[tokio::test]
async fn a_prompt_that_was_cut_in_silence_is_read_again_in_parts() {
    let calls = async |wire: Wire, text: String| {
        let server = Server::start(vec![wire.respond(Answer::Text(GOOD), false); 20]).await;
        let done = Extractor::new(wire.client(&server.url)).extract::<Person>(text).with_report().await.unwrap();
        assert_eq!(done.value, mira());
        server.received().len()
    };
    // The mock reports 70 tokens.
    assert!(calls(Wire::Chat, format!("{TEXT} ").repeat(1000)).await > 2);
    assert_eq!(calls(Wire::Chat, TEXT.repeat(500)).await, 1);
    assert_eq!(calls(Wire::Chat, format!("{TEXT}{}", " ".repeat(20_000))).await, 1);
    assert_eq!(calls(Wire::Anthropic, TEXT.repeat(1000)).await, 1);
}
