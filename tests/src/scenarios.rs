//! One table of what can happen in a call, for every client to go through.

use futures_util::StreamExt;
use repair_core::{Client, Error, ErrorKind, Event, Extracted, Extractor, Feedback, Mode};
use serde_json::Value;

use crate::server::{Canned, Received, Server};
use crate::types::Contact;
use crate::wire::{Answer, INPUT_TOKENS, OUTPUT_TOKENS, Wire};

pub const INPUT: &str = "Zoë Voss is 34; write to zoe@example.com.";
pub const VALID: &str = r#"{"name": "Zoë Voss", "age": 34, "email": "zoe@example.com", "phone": null}"#;
pub const TOO_OLD: &str = r#"{"name": "Zoë Voss", "age": 134, "email": "zoe@example.com", "phone": null}"#;
pub const FEEDBACK: &str = "age: expected an integer from 0 to 120, got 134";

#[derive(Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub mode: Mode,
    pub feedback: Feedback,
    pub answers: &'static [Answer<'static>],
    /// How many attempts it takes, or how it fails.
    pub outcome: Result<usize, ErrorKind>,
    /// What the last request must and must not hold.
    pub sends: &'static [&'static str],
    pub withholds: &'static [&'static str],
    /// Whether the last request has a turn of the model's.
    pub replays: bool,
}

const PLAIN: Scenario = Scenario {
    name: "valid",
    mode: Mode::Schema,
    feedback: Feedback::List,
    answers: &[Answer::Text(VALID)],
    outcome: Ok(1),
    sends: &[INPUT],
    withholds: &[],
    replays: false,
};

pub const SCENARIOS: [Scenario; 10] = [
    PLAIN,
    Scenario { name: "valid as text", mode: Mode::Text, withholds: &["additionalProperties"], ..PLAIN },
    Scenario { name: "valid in JSON mode", mode: Mode::Json, sends: &["JSON"], ..PLAIN },
    Scenario {
        name: "repaired",
        answers: &[Answer::Text(TOO_OLD), Answer::Text(VALID)],
        outcome: Ok(2),
        sends: &[INPUT, FEEDBACK, "additionalProperties"],
        withholds: &["maximum"],
        replays: true,
        ..PLAIN
    },
    Scenario {
        name: "repaired by field",
        feedback: Feedback::Auto,
        answers: &[Answer::Text(TOO_OLD), Answer::Text(r#"{"age": 34}"#)],
        outcome: Ok(2),
        sends: &[INPUT, FEEDBACK],
        withholds: &["phone"],
        ..PLAIN
    },
    Scenario {
        name: "repaired after signed reasoning",
        answers: &[Answer::Reasoned(TOO_OLD), Answer::Reasoned(VALID)],
        outcome: Ok(2),
        sends: &[FEEDBACK, "Your last answer was"],
        ..PLAIN
    },
    Scenario {
        name: "cut",
        answers: &[Answer::Cut(r#"{"name": "Fragme"#), Answer::Text(VALID)],
        outcome: Ok(2),
        sends: &[":60"],
        withholds: &["Fragme"],
        ..PLAIN
    },
    Scenario { name: "refused", answers: &[Answer::Refused("I will not.")], outcome: Err(ErrorKind::Refused), ..PLAIN },
    Scenario {
        name: "rate-limited",
        answers: &[Answer::RateLimited, Answer::Text(VALID)],
        withholds: &["slow down"],
        ..PLAIN
    },
    Scenario {
        name: "tool call",
        mode: Mode::Tool,
        feedback: Feedback::Auto,
        answers: &[Answer::Call(TOO_OLD), Answer::Call(VALID)],
        outcome: Ok(2),
        sends: &[FEEDBACK, "call_7"],
        withholds: &[],
        replays: true,
    },
];

#[derive(Debug)]
pub struct Played {
    pub result: Result<Extracted<Contact>, Error>,
    pub requests: Vec<Received>,
    pub responses: Vec<Canned>,
}

impl Scenario {
    pub async fn play<C: Client + 'static>(&self, wire: Wire, streams: bool, client: impl FnOnce(&str) -> C) -> Played {
        let responses: Vec<_> = self.answers.iter().map(|answer| wire.respond(*answer, streams)).collect();
        let server = Server::start(responses.clone()).await;
        let call = Extractor::new(client(&server.url)).extract::<Contact>(INPUT);
        let call = call.mode(self.mode).feedback(self.feedback).max_output_tokens(OUTPUT_TOKENS as u32);
        let result = if streams {
            call.events().collect::<Vec<_>>().await.pop().unwrap().map(|last| match last {
                Event::Done(done) => done,
                other => panic!("the events end in {other:?}"),
            })
        } else {
            call.with_report().await
        };
        Played { result, requests: server.received(), responses }
    }

    pub fn assert_on(&self, played: &Played, label: &str) {
        let label = format!("{label}, {}: {played:#?}", self.name);
        let report = match (&played.result, self.outcome) {
            (Ok(done), Ok(attempts)) => {
                assert_eq!(
                    (&*done.value.name, done.value.age, done.report.attempts().len()),
                    ("Zoë Voss", 34, attempts),
                    "{label}"
                );
                &done.report
            }
            (Err(error), Err(kind)) => {
                assert!(error.kind() == kind && error.reason().contains("I will not."), "{label}");
                error.report()
            }
            _ => panic!("{label}"),
        };
        let (usage, calls) = (report.usage(), report.attempts().len() as u64);
        assert_eq!(
            (usage.input_tokens(), usage.output_tokens()),
            (INPUT_TOKENS * calls, OUTPUT_TOKENS * calls),
            "{label}"
        );
        assert_eq!(played.requests.len(), self.answers.len(), "{label}");
        let Received { text: last, body, .. } = &played.requests[self.answers.len() - 1];
        let turns = ["messages", "input", "contents"].into_iter().find_map(|key| body[key].as_array()).unwrap();
        let by_model = |turn: &Value| {
            matches!(turn["role"].as_str(), Some("assistant" | "model")) || turn["type"] == "function_call"
        };
        assert_eq!(turns.iter().any(by_model), self.replays, "{label}");
        self.sends.iter().for_each(|text| assert!(last.contains(text), "{text} is missing in {label}"));
        self.withholds.iter().for_each(|text| assert!(!last.contains(text), "{text} is in {label}"));
    }
}
