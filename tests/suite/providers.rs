//! What providers really send, and the clouds that host them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::StreamExt;
use repair_core::client::{Anthropic, ClientErrorKind, Finish, Gemini, OpenAi, Parameter};
use repair_core::{Client, ClientError, Dialect, Extractor, Mode, Parser, RepairLoop, Repairable, Reply, schema};
use repair_tests::server::{Canned, Received, Server};
use repair_tests::wire::{Answer, Wire};
use serde_json::{Value, json};

use crate::support::*;

fn failed(status: u16, error: Value) -> Canned {
    Canned::json(status, &json!({"error": error}))
}

fn events(events: &[Value]) -> Canned {
    Canned::new(200, "text/event-stream", events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

async fn reply(wire: Wire, mode: Mode, response: Canned) -> Result<Reply, ClientError> {
    let request = RepairLoop::new(Parser::<Person>::new(), TEXT).mode(mode).request().unwrap();
    let mut chunks = wire.client(&Server::start([response]).await.url).stream(&request).await?;
    loop {
        if let repair_core::client::Chunk::Done(reply) = chunks.next().await.unwrap()? {
            return Ok(reply);
        }
    }
}

#[tokio::test]
async fn an_unknown_stop_reason_is_not_complete() {
    let bodies = [
        (Wire::Chat, json!({"choices": [{"message": {"content": GOOD}, "finish_reason": "repetition"}]})),
        (Wire::Responses, json!({"status": "paused", "output": []})),
        (Wire::Anthropic, json!({"content": [{"type": "text", "text": GOOD}], "stop_reason": "server_timeout"})),
        (Wire::Gemini, json!({"candidates": [{"finishReason": "TOO_MANY_TOOL_CALLS"}]})),
    ];
    for (wire, body) in bodies {
        assert_eq!(reply(wire, Mode::Text, Canned::json(200, &body)).await.unwrap().finish(), Finish::Malformed);
    }
}

#[tokio::test]
async fn unknown_items_and_a_servers_own_tools_are_skipped() {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let claude = events(&[
        start(0, json!({"type": "mcp_tool_use", "id": "s", "name": "search", "input": {}})),
        delta(0, json!({"type": "input_json_delta", "partial_json": BAD})),
        delta(1, json!({"type": "compaction_delta", "content": "So far.", "text": "no"})),
        delta(2, json!({"type": "text_delta", "text": GOOD})),
        json!({"type": "message_stop"}),
    ]);
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": GOOD}]});
    let responses =
        json!({"status": "completed", "output": [{"type": "search", "arguments": {}, "content": 1}, message]});
    let chat = json!({"choices": [{"message": {"content": GOOD, "tool_calls": [{"type": "web_search"}]}}]});
    for (wire, response) in [
        (Wire::Anthropic, claude),
        (Wire::Responses, Canned::json(200, &responses)),
        (Wire::Chat, Canned::json(200, &chat)),
    ] {
        assert_eq!(reply(wire, Mode::Text, response).await.unwrap().answer(), GOOD, "{wire:?}");
    }
}

#[tokio::test]
async fn errors_are_classed_by_their_labels_and_never_by_an_echo() {
    use ClientErrorKind::*;
    let echo = |code| {
        let response = json!({"text": {"permissions": "rate_limit"}, "error": {"code": code, "message": "It broke."}});
        events(&[json!({"type": "response.failed", "response": response})])
    };
    let bare = json!({"message": "Request contains an invalid argument.", "status": "INVALID_ARGUMENT"});
    let cases = [
        (Wire::Responses, Mode::Schema, echo("server_error"), Unavailable),
        (Wire::Responses, Mode::Schema, echo("invalid_prompt"), Other),
        (
            Wire::Chat,
            Mode::Schema,
            failed(400, json!({"message": "'ratePerDay' is bad", "param": "response_format"})),
            UnsupportedMode,
        ),
        (
            Wire::Chat,
            Mode::Tool,
            failed(400, json!({"message": "No tool reads this", "param": "messages[1].content"})),
            Other,
        ),
        (Wire::Chat, Mode::Schema, failed(400, json!({"message": "This function of the API is off"})), Other),
        (Wire::Chat, Mode::Tool, failed(500, json!({"message": "tools param requires --jinja flag"})), UnsupportedMode),
        (Wire::Chat, Mode::Text, failed(498, json!({"message": "No capacity"})), Unavailable),
        (Wire::Gemini, Mode::Schema, failed(400, bare), UnsupportedMode),
    ];
    for (wire, mode, response, wanted) in cases {
        assert_eq!(reply(wire, mode, response.clone()).await.unwrap_err().kind(), wanted, "{}", response.text());
    }
    for error in [
        json!({"message": "model output limit was reached"}),
        json!({"failed_generation": "max completion tokens reached"}),
    ] {
        assert_eq!(reply(Wire::Chat, Mode::Json, failed(400, error)).await.unwrap().finish(), Finish::Length);
    }
}

#[tokio::test]
async fn every_token_is_counted() {
    let chat = json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 75}});
    let groq = json!({"choices": [], "x_groq": {"usage": {"prompt_tokens": 70, "completion_tokens": 5}}});
    let gemini =
        json!({"usageMetadata": {"promptTokenCount": 10, "toolUsePromptTokenCount": 60, "candidatesTokenCount": 5}});
    for (wire, body) in [(Wire::Chat, chat), (Wire::Chat, groq), (Wire::Gemini, gemini)] {
        assert_eq!(
            reply(wire, Mode::Text, Canned::json(200, &body)).await.unwrap().usage().unwrap().total_tokens(),
            75
        );
    }
}

/// Extracts twice from a server that refuses the first request, and gives what was dropped and the requests.
async fn after_refusal(
    wire: Wire,
    refusal: Canned,
    set: fn(Extractor) -> Extractor,
) -> (Vec<Parameter>, Vec<Received>) {
    let answer = wire.respond(Answer::Text(GOOD), false);
    let server = Server::start([refusal, answer.clone(), answer]).await;
    let extractor = set(Extractor::new(wire.client(&server.url)).max_attempts(1));
    let first = extractor.extract::<Person>(TEXT).with_report().await.unwrap().report;
    let second = extractor.extract::<Person>(TEXT).with_report().await.unwrap().report;
    assert_eq!(first.dropped_parameters(), second.dropped_parameters());
    (second.dropped_parameters().to_vec(), server.received())
}

fn holding(requests: &[Received], text: &str) -> Vec<bool> {
    requests.iter().map(|request| request.text.contains(text)).collect()
}

#[tokio::test]
async fn a_refused_parameter_is_dropped_reported_and_remembered() {
    let refusal = failed(400, json!({"message": "Only the default (1) is supported.", "param": "temperature"}));
    let (dropped, requests) = after_refusal(Wire::Chat, refusal, |it| it.temperature(0.5)).await;
    assert_eq!((dropped, holding(&requests, "temperature")), (vec![Parameter::Temperature], vec![true, false, false]));

    let details = json!({"category": "reasoning_extraction", "explanation": "No."});
    let refusal = Canned::json(200, &json!({"content": [], "stop_reason": "refusal", "stop_details": details}));
    let (dropped, requests) = after_refusal(Wire::Anthropic, refusal, Extractor::may_reason).await;
    assert_eq!((dropped, holding(&requests, "reasoning")), (vec![Parameter::MayReason], vec![true, false, false]));

    let detail = json!({"detail": [{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]});
    let refusal = Canned::json(422, &json!({"message": detail}));
    let (_, requests) = after_refusal(Wire::Chat, refusal, |it| it.max_output_tokens(99)).await;
    assert_eq!(holding(&requests, r#""max_tokens":99"#), [false, true, true]);

    let server = Server::start([failed(400, json!({"message": "temperature: range: 0..1"}))]).await;
    let extractor = Extractor::new(Wire::Anthropic.client(&server.url)).temperature(1.5);
    assert!(extractor.extract::<Person>(TEXT).await.unwrap_err().to_string().contains("range"));
}

#[test]
fn a_schema_is_strict_only_inside_its_vendors_subset() {
    #[derive(serde::Deserialize, Repairable)]
    struct Tree {
        age: Option<u8>,
        children: Vec<Tree>,
    }
    #[derive(serde::Deserialize, Repairable)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    assert!(!Dialect::Gemini.adapt(&schema::<Tree>()).is_strict());
    assert!(Dialect::Gemini.adapt(&schema::<Chain>()).is_strict());
    assert_eq!(Dialect::Anthropic.adapt(&schema::<Tree>()).to_value()["required"], json!(["age", "children"]));
    let flags = Parser::from_json_schema(&json!({"type": "object", "properties": {"on": {"enum": [true]}}})).unwrap();
    assert!(!Dialect::Gemini.adapt(flags.schema()).to_string().contains(r#""enum""#));
}

fn bearer() -> std::future::Ready<Result<Vec<(String, String)>, ClientError>> {
    std::future::ready(Ok(vec![("authorization".into(), "Bearer cloud-token".into())]))
}

/// The recipes of `docs/clients.md`.
#[tokio::test]
async fn each_cloud_is_asked_at_its_documented_path() {
    const LOCATION: &str = "/v1/projects/p/locations/global";
    type Build = fn(&str) -> Box<dyn Client>;
    let recipes: [(Wire, Build, &str, &str); 6] = [
        (
            Wire::Chat,
            |url| Box::new(OpenAi::new(format!("{url}/openai/v1"), "m").header("api-key", "cloud-token")),
            "/openai/v1/chat/completions",
            "api-key",
        ),
        (
            Wire::Chat,
            |url| Box::new(OpenAi::new(format!("{url}/openai/deployments/d?api-version=1"), "m").headers_with(bearer)),
            "/openai/deployments/d/chat/completions?api-version=1",
            "authorization",
        ),
        (
            Wire::Chat,
            |url| Box::new(OpenAi::new(format!("{url}/openai/v1"), "m").api_key("cloud-token")),
            "/openai/v1/chat/completions",
            "authorization",
        ),
        (
            Wire::Anthropic,
            |url| Box::new(Anthropic::new(format!("{url}/anthropic"), "m").api_key("cloud-token")),
            "/anthropic/v1/messages",
            "x-api-key",
        ),
        (
            Wire::Gemini,
            |url| Box::new(Gemini::vertex(format!("{url}{LOCATION}"), "m").headers_with(bearer)),
            "/publishers/google/models/m:generateContent",
            "authorization",
        ),
        (
            Wire::Anthropic,
            |url| Box::new(Anthropic::vertex(format!("{url}{LOCATION}"), "m@1").headers_with(bearer)),
            "/publishers/anthropic/models/m@1:rawPredict",
            "authorization",
        ),
    ];
    for (wire, build, path, header) in recipes {
        let server = Server::start([wire.respond(Answer::Text(GOOD), false)]).await;
        assert_eq!(Extractor::new(build(&server.url)).extract::<Person>(TEXT).await.unwrap(), mira());
        let request = &server.received()[0];
        assert_eq!(request.uri.trim_start_matches(LOCATION), path);
        assert!(request.headers[header].to_str().unwrap().ends_with("cloud-token"), "{path}");
        let is_claude_on_vertex = path.ends_with("rawPredict");
        assert_eq!(request.body["anthropic_version"] == "vertex-2023-10-16", is_claude_on_vertex);
        assert!(!is_claude_on_vertex || request.body.get("model").is_none());
    }
}

#[tokio::test]
async fn each_request_gets_a_fresh_token_that_no_error_shows() {
    let limited = Wire::Chat.respond(Answer::RateLimited, false);
    let server = Server::start([limited, failed(401, json!({"message": "expired-token-1 is bad"}))]).await;
    let count = AtomicUsize::new(0);
    let client = OpenAi::new(&server.url, "m").headers_with(move || {
        let token = format!("Bearer expired-token-{}", count.fetch_add(1, SeqCst));
        async { Ok(vec![("authorization".into(), token)]) }
    });
    let error = Extractor::new(client).extract::<Person>(TEXT).await.unwrap_err();
    assert_eq!(error.reason(), "HTTP 401: [hidden] is bad");
    let tokens: Vec<_> = server.received().iter().map(|it| it.headers["authorization"].clone()).collect();
    assert_eq!(tokens, ["Bearer expired-token-0", "Bearer expired-token-1"]);
}
