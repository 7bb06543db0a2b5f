//! rig's models as clients, against a scripted server on loopback.

use repair_core::client::Rig;
use repair_core::{ErrorKind, Extractor, Feedback};
use repair_tests::scenarios::{INPUT, SCENARIOS, TOO_OLD, VALID};
use repair_tests::server::{Canned, Server};
use repair_tests::types::Contact;
use repair_tests::wire::{KEY, Wire};
use rig_core::providers::anthropic::AnthropicConfig;
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::openai::OpenAIConfig;
use serde_json::json;

fn client(wire: Wire, url: &str) -> Rig {
    match wire {
        Wire::Chat => Rig::new(OpenAIConfig::new(KEY).with_base_url(url).client().chat("m")),
        Wire::Responses => Rig::new(OpenAIConfig::new(KEY).with_base_url(url).client().responses("m")),
        Wire::Anthropic => Rig::new(AnthropicConfig::new(KEY).with_base_url(url).client().completion("m")),
        // rig sends a call's id only to models of this generation.
        Wire::Gemini => Rig::new(GeminiConfig::new(KEY).with_base_url(url).client().completion("gemini-3")),
    }
}

#[tokio::test]
async fn a_rig_model_of_each_provider_passes_every_scenario() {
    for wire in Wire::ALL {
        for scenario in &SCENARIOS {
            let played = scenario.play(wire, false, |url| client(wire, url)).await;
            scenario.assert_on(&played, &format!("rig, {wire:?}"));
        }
    }
}

#[tokio::test]
async fn a_rig_model_whose_prompt_is_blocked_has_refused() {
    let server = Server::start([Canned::json(200, &json!({"promptFeedback": {"blockReason": "SAFETY"}}))]).await;
    let error = Extractor::new(client(Wire::Gemini, &server.url)).extract::<Contact>(INPUT).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Refused && error.reason().contains("SAFETY"), "{error}");
}

#[tokio::test]
async fn a_rig_model_that_signs_its_text_is_quoted_and_not_replayed() {
    let signed = |text| {
        let content = json!({"role": "model", "parts": [{"text": text, "thoughtSignature": "eA=="}]});
        Canned::json(200, &json!({"candidates": [{"content": content, "finishReason": "STOP"}]}))
    };
    let server = Server::start([TOO_OLD, VALID].map(signed)).await;
    let extractor = Extractor::new(client(Wire::Gemini, &server.url)).feedback(Feedback::List);
    assert_eq!(extractor.extract::<Contact>(INPUT).await.unwrap().age, 34);
    let retry = &server.received()[1];
    assert!(retry.body["contents"].as_array().unwrap().iter().all(|turn| turn["role"] == "user"), "{}", retry.text);
}
