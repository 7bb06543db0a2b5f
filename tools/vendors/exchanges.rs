//! Prints what the clients send and what the mock server answers, one exchange a line, for `check.py`.

use repair_core::client::{Input, Media};
use repair_core::{Extractor, Mode, Repairable};
use repair_tests::scenarios::{INPUT, SCENARIOS, VALID};
use repair_tests::server::{Canned, Received, Server};
use repair_tests::types::*;
use repair_tests::wire::{Answer, Wire};
use serde_json::json;

fn print(wire: Wire, case: &str, streams: bool, requests: &[Received], responses: &[Canned]) {
    assert!(!requests.is_empty(), "{wire:?} sent nothing for {case}");
    for (request, response) in requests.iter().zip(responses) {
        let reply = (response.status == 200).then(|| response.text());
        println!(
            "{}",
            json!({"wire": wire, "case": case, "streams": streams, "request": request.body, "reply": reply})
        );
    }
}

/// The first request for a type in every mode.
async fn ask_for<T: Repairable + Send>(wire: Wire, input: impl Into<Input> + Clone) {
    for mode in [Mode::Text, Mode::Json, Mode::Schema, Mode::Tool] {
        let responses = [wire.respond(Answer::Refused("No."), false)];
        let server = Server::start(responses.clone()).await;
        let extractor = Extractor::new(wire.client(&server.url)).mode(mode);
        // Only older Claude models take a temperature, and Anthropic's SDK no longer has the field.
        let extractor = if wire == Wire::Anthropic { extractor } else { extractor.temperature(0.5) };
        assert!(extractor.extract::<T>(input.clone()).await.is_err());
        print(wire, &format!("{} in {mode}", std::any::type_name::<T>()), false, &server.received(), &responses);
    }
}

async fn ask_with_an_example(wire: Wire, mode: Mode) {
    let responses = [wire.respond(Answer::Refused("No."), false)];
    let server = Server::start(responses.clone()).await;
    let call = Extractor::new(wire.client(&server.url)).extract::<Contact>(INPUT).mode(mode).may_decline().may_reason();
    assert!(call.example(INPUT, &serde_json::from_str(VALID).unwrap()).await.is_err());
    print(wire, &format!("an example in {mode}"), false, &server.received(), &responses);
}

async fn ask_for_probabilities(wire: Wire) {
    let responses = [wire.respond(Answer::Scored(VALID), false)];
    let server = Server::start(responses.clone()).await;
    let call = Extractor::new(wire.client(&server.url)).extract::<Contact>(INPUT).mode(Mode::Text);
    assert!(call.log_probabilities().await.is_ok());
    print(wire, "token probabilities", false, &server.received(), &responses);
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let files =
        Input::from(INPUT).attach(Media::new("image/png", *b"png")).attach(Media::new("application/pdf", *b"pdf"));
    for wire in Wire::ALL {
        for (scenario, streams) in SCENARIOS.iter().flat_map(|scenario| [(scenario, false), (scenario, true)]) {
            let played = scenario.play(wire, streams, |url| wire.client(url)).await;
            print(wire, scenario.name, streams, &played.requests, &played.responses);
        }
        ask_for_probabilities(wire).await;
        ask_with_an_example(wire, Mode::Schema).await;
        ask_with_an_example(wire, Mode::Tool).await;
        ask_for::<Contact>(wire, files.clone()).await;
        ask_for::<Contacts>(wire, INPUT).await;
        ask_for::<Order>(wire, INPUT).await;
        ask_for::<Ticket>(wire, INPUT).await;
        ask_for::<Priority>(wire, INPUT).await;
        ask_for::<Note>(wire, INPUT).await;
        ask_for::<Action>(wire, INPUT).await;
        ask_for::<Outline>(wire, INPUT).await;
        ask_for::<Scores>(wire, INPUT).await;
    }
}
