//! The engine's shortcuts change no reply. The model is a tiny one with random weights.

use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::engine::Engine;
use crate::files::Files;
use crate::generation::Generation;
use crate::network::State;
use crate::vocabulary::Vocabulary;
use crate::*;

const DEFAULT_PREFIX_BYTES: usize = 256 << 20;
const PAGE_BYTES: usize = 2 * 4 * 16 * 8 * 2;
const TEXTS: [&str; 4] = [
    "Mira's order 12345 of 2 mugs went to Zurich, and the mugs were paid for.",
    "Mira's order 12345 of 2 mugs went to Zurich, and came back.",
    "Mira's order 12345 of 2 mugs went to Bern. {\"first_of_the_mugs\": true, \"second_of_the_mugs\": false}",
    "Nothing in common.",
];

#[derive(Clone, Copy)]
enum Mode {
    Schema,
    Text,
}

struct Bench {
    engine: Engine,
    vocabulary: Arc<Vocabulary>,
    blank: State,
    passes: usize,
}

type Answer = UnboundedReceiver<Result<Output, Error>>;

impl Bench {
    async fn new(prefix_bytes: usize) -> Self {
        let folder = Location::Folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/models/llama").into());
        let (network, vocabulary) = Files::fetch(&folder, None).await.unwrap().load(Precision::EightBits).unwrap();
        let blank = State::new(&network.architecture);
        Self { engine: Engine::new(network, prefix_bytes), vocabulary: Arc::new(vocabulary), blank, passes: 0 }
    }

    async fn plain() -> Self {
        let mut bench = Self::new(0).await;
        bench.engine.takes_shortcuts = false;
        bench
    }

    fn generation(&self, request: &Request) -> (Generation, Answer) {
        let (listener, answer) = unbounded_channel();
        let Request { temperature, seed, max_tokens, wants_probabilities, .. } = *request;
        let copy = Request { temperature, seed, max_tokens, wants_probabilities, ..Request::default() };
        let request = Request { turns: request.turns.clone(), schema: request.schema.clone(), ..copy };
        (Generation::new(request, Arc::clone(&self.vocabulary), self.blank.clone(), 512, listener).unwrap(), answer)
    }

    fn send(&mut self, request: &Request) -> Answer {
        let (generation, answer) = self.generation(request);
        self.engine.add(generation);
        answer
    }

    fn run(&mut self) {
        self.passes += 1;
        while self.engine.step() {
            self.passes += 1;
        }
    }

    fn ask(&mut self, request: &Request) -> Completion {
        let answer = self.send(request);
        self.run();
        reply(answer).unwrap()
    }
}

fn reply(mut answer: Answer) -> Result<Completion, Error> {
    let mut streamed = String::new();
    loop {
        match answer.try_recv().unwrap()? {
            Output::Text(text) => streamed += &text,
            Output::Done(reply) => {
                assert_eq!(streamed, reply.text.as_str());
                return Ok(reply);
            }
        }
    }
}

fn request(text: &str, mode: Mode, temperature: f32) -> Request {
    let mugs = serde_json::json!({
        "type": "object",
        "properties": {
            "first_of_the_mugs": {"type": "boolean"},
            "second_of_the_mugs": {"type": ["boolean", "null"]},
            "note": {"type": "string"},
        },
        "required": ["first_of_the_mugs", "second_of_the_mugs", "note"],
        "additionalProperties": false,
    });
    Request {
        turns: vec![Turn { role: "system", content: "-".into() }, Turn { role: "user", content: text.into() }],
        schema: matches!(mode, Mode::Schema).then_some(mugs),
        temperature,
        seed: 1,
        max_tokens: 70,
        wants_probabilities: true,
        ..Request::default()
    }
}

fn requests() -> Vec<Request> {
    let settings = [(Mode::Schema, 0.0), (Mode::Schema, 1.0), (Mode::Text, 0.0)];
    TEXTS.iter().flat_map(|text| settings.map(|(mode, temperature)| request(text, mode, temperature))).collect()
}

fn assert_same(reply: &Completion, plain: &Completion) {
    assert_eq!((reply.text.as_str(), reply.finish), (plain.text.as_str(), plain.finish));
    assert_eq!(reply.tokens.len(), plain.tokens.len());
    for (token, plain) in reply.tokens.iter().zip(&plain.tokens) {
        assert_eq!(token.bytes, plain.bytes);
        assert!((token.log_probability - plain.log_probability).abs() < 0.05, "{token:?}, not {plain:?}");
    }
}

fn cached(reply: &Completion) -> usize {
    reply.reused_tokens
}

#[tokio::test]
async fn forced_tokens_and_guesses_give_the_plain_reply_in_fewer_passes() {
    let mut plain = Bench::plain().await;
    let mut quick = Bench::new(0).await;
    let (with_schema, without): (Vec<_>, Vec<_>) = requests().into_iter().partition(|request| request.schema.is_some());
    for request in with_schema {
        assert_same(&quick.ask(&request), &plain.ask(&request));
    }
    assert!(quick.passes * 3 < plain.passes * 2, "{} passes against {}", quick.passes, plain.passes);

    // Nothing is forced in these, so they save less.
    for request in without {
        assert_same(&quick.ask(&request), &plain.ask(&request));
    }
    assert!(quick.passes * 5 < plain.passes * 4, "{} passes against {}", quick.passes, plain.passes);
}

#[tokio::test]
async fn right_guesses_save_passes_without_a_grammar() {
    let mut plain = Bench::plain().await;
    let mut quick = Bench::new(0).await;
    for text in TEXTS {
        let request = request(text, Mode::Text, 0.0);
        let said = plain.ask(&request);
        // A model with random weights copies nothing from its prompt.
        let (mut generation, answer) = quick.generation(&request);
        generation.guess_from(said.text.as_str());
        quick.engine.add(generation);
        quick.run();
        assert_same(&reply(answer).unwrap(), &said);
    }
    assert!(quick.passes < plain.passes, "{} passes against {}", quick.passes, plain.passes);
}

#[tokio::test]
async fn a_reused_prefix_gives_the_plain_reply() {
    let mut plain = Bench::plain().await;
    let mut reusing = Bench::new(DEFAULT_PREFIX_BYTES).await;
    let mut reused = Vec::new();
    for request in requests() {
        let reply = reusing.ask(&request);
        assert_same(&reply, &plain.ask(&request));
        reused.push(cached(&reply));
    }
    assert!(reused[0] == 0 && reused[1] > reused[3] && reused[3] > reused[6] && reused[6] > reused[9], "{reused:?}");
}

#[tokio::test]
async fn kept_prefixes_stay_within_their_limit() {
    let mut bench = Bench::new(2 * PAGE_BYTES).await;
    let [first, other] = [TEXTS[0], TEXTS[3]].map(|text| request(text, Mode::Schema, 0.0));
    bench.ask(&first);
    assert_eq!(cached(&bench.ask(&first)), 32);
    bench.ask(&other);
    assert_eq!(cached(&bench.ask(&first)), 1);
}

#[tokio::test]
async fn a_batch_gives_the_plain_replies_and_shares_its_passes() {
    let mut plain = Bench::plain().await;
    let mut batch = Bench::new(DEFAULT_PREFIX_BYTES).await;
    let requests: Vec<_> = requests().into_iter().chain(requests()).collect();
    let answers: Vec<_> = requests.iter().map(|request| batch.send(request)).collect();
    batch.run();
    for (request, answer) in requests.iter().zip(answers) {
        assert_same(&reply(answer).unwrap(), &plain.ask(request));
    }
    assert!(batch.passes * 8 < plain.passes, "{} passes against {}", batch.passes, plain.passes);
}

#[tokio::test]
async fn a_dropped_request_frees_its_place() {
    let mut bench = Bench::new(0).await;
    let answers = [0, 1].map(|_| bench.send(&request(TEXTS[0], Mode::Text, 0.0)));
    assert!(bench.engine.step());
    drop(answers);
    assert!(!bench.engine.step());
}

#[tokio::test]
async fn a_failing_request_harms_no_other() {
    let good = request(TEXTS[0], Mode::Schema, 0.0);
    let alone = Bench::plain().await.ask(&good);
    let mut bench = Bench::new(DEFAULT_PREFIX_BYTES).await;
    let before = bench.send(&good);
    let (mut broken, failure) = bench.generation(&good);
    broken.break_grammar();
    bench.engine.add(broken);
    let after = bench.send(&good);
    bench.run();
    assert!(matches!(reply(failure), Err(Error::Engine(_))));
    assert_same(&reply(before).unwrap(), &alone);
    assert_same(&reply(after).unwrap(), &alone);
}
