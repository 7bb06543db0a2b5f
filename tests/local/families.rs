//! Each family's tiny model says what it says under the Python `transformers`; see `make_fixtures.py`.

use repair_core::Client;
use repair_core::client::Local;

use crate::{fixture, request};

const FAMILIES: [&str; 5] = ["llama", "qwen2", "qwen3", "smollm3", "gemma3_text"];

#[derive(serde::Deserialize)]
struct Expected {
    text: String,
    prompt_tokens: u64,
    log_probabilities: Vec<f64>,
}

async fn assert_agrees(family: &str, model: Local, tokens: u32, tolerance: f64) {
    let expected = std::fs::read(fixture(family).join("expected.json")).unwrap();
    let expected: Expected = serde_json::from_slice(&expected).unwrap();
    let reply = model.complete(&request(&expected.text, tokens)).await.unwrap();
    assert_eq!(reply.usage().unwrap().input_tokens(), expected.prompt_tokens, "{family}");
    let figures: Vec<_> = reply.tokens().iter().map(|token| token.log_probability()).collect();
    assert_eq!(figures.len(), tokens as usize, "{family}");
    for (figure, wanted) in figures.iter().zip(&expected.log_probabilities) {
        assert!((figure - wanted).abs() < tolerance, "{family}: {figures:?}, not {:?}", expected.log_probabilities);
    }
}

#[tokio::test]
async fn safetensors_agree() {
    for family in FAMILIES {
        assert_agrees(family, Local::from_folder(fixture(family)).unquantized(), 12, 0.01).await;
    }
}

#[tokio::test]
async fn gguf_files_agree() {
    for family in FAMILIES {
        assert_agrees(family, Local::from_gguf(fixture(family).join("model.gguf")), 12, 0.01).await;
    }
}

/// Only the first token, since rounding may change a later choice among random weights. Rounding the weights and
/// inputs inside `transformers` moves its figure by up to 0.16 too; `network::linear` has the close test.
#[tokio::test]
async fn eight_bits_come_close() {
    for family in FAMILIES {
        assert_agrees(family, Local::from_folder(fixture(family)), 1, 0.2).await;
    }
}
