//! The HTTP clients, against a scripted server on loopback.

use futures_util::StreamExt;
use repair_core::client::{Anthropic, ClientErrorKind, Gemini, Input, Media, OpenAi, from_name};
use repair_core::{Client, ClientError, Extractor, Mode, Parser, RepairLoop, Reply};
use repair_tests::scenarios::{INPUT, SCENARIOS, TOO_OLD, VALID};
use repair_tests::server::{Canned, Server};
use repair_tests::types::Contact;
use repair_tests::wire::{Answer, KEY, Wire};
use serde_json::{Value, json};

#[tokio::test]
async fn every_client_passes_every_scenario_whole_and_streamed() {
    for wire in Wire::ALL {
        for (scenario, streams) in SCENARIOS.iter().flat_map(|scenario| [(scenario, false), (scenario, true)]) {
            let played = scenario.play(wire, streams, |url| wire.client(url)).await;
            scenario.assert_on(&played, &format!("{wire:?}, streams: {streams}"));
        }
    }
}

async fn complete(wire: Wire, response: Canned) -> Result<Reply, ClientError> {
    let request = RepairLoop::new(Parser::<Contact>::new(), INPUT).mode(Mode::Schema).request().unwrap();
    wire.client(&Server::start([response]).await.url).complete(&request).await
}

#[tokio::test]
async fn each_client_has_its_own_path_and_key_header() {
    let wanted = [
        ("/v1/chat/completions", "authorization"),
        ("/v1/responses", "authorization"),
        ("/v1/messages", "x-api-key"),
        ("/v1beta/models/m:generateContent", "x-goog-api-key"),
    ];
    for (wire, (path, header)) in Wire::ALL.into_iter().zip(wanted) {
        let request = &SCENARIOS[0].play(wire, false, |url| wire.client(url)).await.requests[0];
        assert_eq!(request.uri, path);
        assert!(request.headers[header].to_str().unwrap().ends_with(KEY) && !request.text.contains("temperature"));
    }
}

#[tokio::test]
async fn errors_are_told_apart() {
    use ClientErrorKind::*;
    let error = |status, body: Value| Canned::json(status, &json!({"error": body}));
    let cases = [
        (Wire::Chat, error(429, json!({"code": "insufficient_quota", "message": "m"})), Quota),
        (Wire::Chat, error(400, json!({"message": "Invalid schema for response_format"})), UnsupportedMode),
        (Wire::Chat, error(400, json!({"code": "context_length_exceeded", "message": "and the schema"})), TooLong),
        (Wire::Chat, error(200, json!({"code": 502, "message": "upstream"})), Unavailable),
        (Wire::Chat, Canned::new(502, "text/html", "<h1>Bad gateway</h1>"), Unavailable),
        (Wire::Chat, Canned::new(200, "text/html", "<h1>Welcome</h1>"), Other),
        (Wire::Chat, error(500, json!({})).header("x-should-retry", "false"), Other),
        (Wire::Anthropic, error(529, json!({"type": "overloaded_error"})), Unavailable),
        (Wire::Anthropic, error(400, json!({"message": "Your credit balance is too low"})), Quota),
        (Wire::Gemini, error(400, json!({"details": [{"reason": "API_KEY_INVALID"}]})), Unauthorized),
        (Wire::Gemini, error(429, json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]})), Quota),
    ];
    for (wire, response, wanted) in cases {
        assert_eq!(complete(wire, response.clone()).await.unwrap_err().kind(), wanted, "{}", response.text());
    }
    let limited = error(429, json!({})).header("retry-after-ms", "1500").header("retry-after", "9");
    assert_eq!(complete(Wire::Chat, limited).await.unwrap_err().retry_after().unwrap().as_millis(), 1500);
    let failed = error(400, json!({"code": "json_validate_failed", "failed_generation": TOO_OLD}));
    assert_eq!(complete(Wire::Chat, failed).await.unwrap().content(), TOO_OLD);
}

#[tokio::test]
async fn a_key_reaches_no_error_and_no_debug_output() {
    for wire in Wire::ALL {
        let server =
            Server::start([Canned::json(401, &json!({"error": {"message": format!("Bad key {KEY}.")}}))]).await;
        let extractor = Extractor::new(wire.client(&server.url));
        let error = extractor.extract::<Contact>(INPUT).await.unwrap_err();
        let shown = format!("{error} {error:?} {extractor:?}");
        assert!(shown.contains("Bad key") && !shown.contains(KEY), "{shown}");
    }
    let url = format!("https://user:{KEY}@example.com/?key={KEY}");
    let clients = (
        OpenAi::new(&url, "m").api_key(KEY),
        Anthropic::new(&url, "m").api_key(KEY),
        Gemini::new(&url, "m").header("k", KEY),
    );
    assert!(!format!("{clients:?}").contains(KEY));
}

#[tokio::test]
async fn extra_headers_and_fields_are_sent_and_the_response_is_capped() {
    let server = Server::start([Wire::Gemini.respond(Answer::Text(VALID), false)]).await;
    let client = Gemini::new(&server.url, "m").header("x-team", "a").body_field("generationConfig", json!({"seed": 1}));
    let error = Extractor::new(client.max_response_bytes(50)).extract::<Contact>(INPUT).await.unwrap_err();
    assert_eq!(error.reason(), "the response is over 50 bytes");
    let request = &server.received()[0];
    let config = &request.body["generationConfig"];
    assert!(
        request.headers["x-team"] == "a" && config["seed"] == 1 && config["responseMimeType"] == "application/json"
    );
}

#[tokio::test]
async fn files_are_kept_across_attempts() {
    let input =
        Input::from("A card.").attach(Media::new("image/png", *b"png")).attach(Media::new("application/pdf", *b"pdf"));
    for wire in Wire::ALL {
        let server = Server::start([TOO_OLD, VALID].map(|text| wire.respond(Answer::Text(text), false))).await;
        Extractor::new(wire.client(&server.url)).extract::<Contact>(input.clone()).await.unwrap();
        let retry = &server.received()[1].text;
        assert!(["image/png", "cG5n", "application/pdf", "cGRm"].iter().all(|part| retry.contains(part)), "{retry}");
    }
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_a_failure_of_transport() {
    for wire in Wire::ALL {
        let events = wire.respond(Answer::Text(VALID), true).text();
        let half = events.split_inclusive("\n\n").take(6).collect::<String>();
        let server = Server::start([Canned::new(200, "text/event-stream", half)]).await;
        let request = RepairLoop::new(Parser::<Contact>::new(), INPUT).request().unwrap();
        let mut chunks: Vec<_> = wire.client(&server.url).stream(&request).await.unwrap().collect().await;
        assert_eq!(chunks.pop().unwrap().unwrap_err().kind(), ClientErrorKind::Unavailable, "{wire:?}");
        assert!(!chunks.is_empty());
    }
}

/// The environment cannot be changed safely in a running program, so the test runs itself again without one.
#[test]
fn a_missing_key_names_its_variable() {
    if std::env::var_os("WITHOUT_KEYS").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            again.arg("a_missing_key_names_its_variable").env_clear().env("WITHOUT_KEYS", "1").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        return assert!(said.contains(" 1 passed"), "{said}");
    }
    for provider in ["openai", "anthropic", "gemini", "openrouter", "groq", "deepseek"] {
        let error = from_name(&format!("{provider}/m")).err().unwrap();
        assert!(error.to_string().contains(&format!("{}_API_KEY", provider.to_uppercase())), "{error}");
    }
    assert_eq!(OpenAi::from_env().unwrap_err().to_string(), "set OPENAI_API_KEY to your API key");
}

#[test]
fn a_name_picks_a_client_or_says_what_is_wrong() {
    assert_eq!(from_name("ollama/library/llama3.2").unwrap().model(), Some("library/llama3.2"));
    assert!(
        from_name("gpt-5").err().unwrap().to_string().starts_with("expected provider/model with openai, anthropic")
    );
}
