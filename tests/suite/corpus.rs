//! Recordings that the first release made with its default wording. Each must replay under the same program.

use futures_util::StreamExt;
use repair_core::client::{Capabilities, ClientErrorKind, Finish, Input, Media, Message, ToolCall};
use repair_core::testing::{Recorder, Replay, Scripted};
use repair_core::{ClientError, Dialect, Extraction, Extractor, Feedback, Mode, Repairable, Reply};
use serde::{Deserialize, Serialize};

use crate::support::*;

const DIALECTS: [Dialect; 4] = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::Grammar];
const MODES: [Mode; 4] = [Mode::Text, Mode::Json, Mode::Schema, Mode::Tool];

/// Two walks and their sum.
#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)]
#[cross(total == out.iter().sum::<u32>() + back.iter().sum::<u32>())]
struct Trip {
    /// Who walked.
    guide: Option<Person>,
    #[each(range(1, 50))]
    out: Vec<u32>,
    back: Vec<u32>,
    #[length(min = 1)]
    stops: Vec<Stop>,
    total: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)]
struct Stop {
    #[repair(grounded)]
    place: String,
    hosts: Vec<Person>,
}

/// One mode of one dialect. When recording, the script is given each case's replies just before it runs.
struct Player {
    extractor: Extractor,
    script: Scripted,
    mode: Mode,
}

impl Player {
    fn says(&self, replies: &[&str]) {
        for text in replies {
            self.gives(self.reply(text));
        }
    }

    fn gives(&self, reply: Reply) {
        drop(self.script.clone().then_reply(reply));
    }

    fn reply(&self, text: &str) -> Reply {
        if self.mode == Mode::Tool {
            return Reply::text("").with_tool_call(ToolCall::new("call00001", "answer", text));
        }
        Reply::text(text)
    }

    fn call(&self, case: &str) -> Extraction<Person> {
        self.extractor.extract(format!("{case}\n{TEXT}"))
    }

    async fn play(&self) {
        self.feedback().await;
        self.settings().await;
        self.remedies().await;
        self.several_calls().await;
    }

    async fn feedback(&self) {
        for feedback in [Feedback::Auto, Feedback::List, Feedback::Inline, Feedback::Fields] {
            let asks_for_fields = feedback == Feedback::Fields || feedback == Feedback::Auto && self.mode != Mode::Tool;
            self.says(&[BAD, if asks_for_fields { r#"{"age": 34}"# } else { GOOD }]);
            gives_mira(self.call(feedback.as_str()).feedback(feedback), 2).await;
        }

        let first = r#"{"guide": {"name": "Mira", "age": 34}, "out": [4, 5], "back": [9], "total": 17,
            "stops": [{"place": "Oslo", "hosts": [{"name": "Tom", "age": 610}]}]}"#;
        self.says(&[first, r#"{"total": 18, "out": [4, 5], "back": [9], "stops[0].hosts[0].age": 61}"#]);
        let call = self.extractor.extract::<Trip>("Mira, 34, walked 4 and 5 km to Tom, 61, in Oslo, and 9 back.");
        let trip = call.feedback(Feedback::Fields).await.unwrap();
        assert_eq!((trip.total, trip.stops[0].hosts[0].age), (18, 61));

        // Two parts of one type, which the wire's schema refers to by a name of our making.
        let first = r#"{"out": [], "back": [], "total": 0, "stops": [{"place": "Oslo"}, {"place": "Bergen"}]}"#;
        self.says(&[first, r#"{"stops[0].hosts": [], "stops[1].hosts": []}"#]);
        let trip = self.extractor.extract::<Trip>("Oslo and Bergen.").feedback(Feedback::Fields).await.unwrap();
        assert_eq!(trip.stops.len(), 2);

        // The first release asked for the age alone here, and its recording holds that answer.
        self.says(&[r#"{"name": "Mira", "age": 150, "mood": "glad"}"#, GOOD]);
        gives_mira(self.call("a dropped key").feedback(Feedback::Fields), 2).await;
    }

    async fn settings(&self) {
        let tom = Person { name: "Tom".into(), age: 61 };
        self.says(&[BAD, r#"{"age": 34}"#]);
        let call = self.call("examples").instructions("Find the person.\nGive the age in years.");
        gives_mira(call.example("Tom is 61.", &tom).feedback(Feedback::Fields).temperature(0.5), 2).await;

        self.says(&[r#"{"no_answer": "It is a recipe."}"#]);
        assert_eq!(self.call("declining").may_decline().await.unwrap_err().reason(), "It is a recipe.");

        match self.mode {
            Mode::Text => self.says(&[&format!("<think>She is 34.</think>{GOOD}")]),
            _ => self.says(&[&format!(r#"{{"reasoning": "She is 34.", "value": {GOOD}}}"#)]),
        }
        gives_mira(self.call("reasoning").may_reason().example("Tom is 61.", &tom), 1).await;

        self.says(&[GOOD]);
        let talk = Input::from(vec![Message::user("Who?"), Message::assistant("Mira."), Message::user("She is 34.")]);
        let input = talk.attach(Media::new("image/png", vec![1, 2, 3]));
        gives_mira(self.extractor.extract(input).constrain_values(), 1).await;
    }

    async fn remedies(&self) {
        self.gives(self.reply(r#"{"name": "Mi"#).with_finish(Finish::Length));
        self.gives(self.reply(r#"{"name": "Mira", "a": 1, "b": 2, "#).with_finish(Finish::Length));
        self.says(&[GOOD]);
        gives_mira(self.call("a cut").max_output_tokens(8), 3).await;

        self.says(&["", GOOD]);
        gives_mira(self.call("an empty reply"), 2).await;

        self.says(&[BAD, BAD, GOOD]);
        gives_mira(self.call("a stall").feedback(Feedback::List), 3).await;

        if self.mode == Mode::Schema {
            drop(self.script.clone().then_fail(ClientError::new(ClientErrorKind::UnsupportedMode, "no schemas")));
            self.says(&["[2, 3]"]);
            assert_eq!(self.extractor.extract::<Vec<u16>>("A step down.").await.unwrap(), [2, 3]);
        }
    }

    async fn several_calls(&self) {
        self.says(&[&format!("[{}, {}, {}]", aged(1), aged(150), aged(160)), &aged(2), &aged(3)]);
        let ages = self.extractor.extract_items::<Person>("Items.").map(|item| item.unwrap().age);
        assert_eq!(ages.collect::<Vec<_>>().await, [1, 2, 3]);

        self.says(&[GOOD, BAD, GOOD, &aged(43)]);
        gives_mira(self.call("votes").votes(3).feedback(Feedback::List), 4).await;
    }
}

async fn gives_mira(call: Extraction<Person>, calls: usize) {
    let done = call.with_report().await.unwrap();
    assert_eq!((done.value, done.report.attempts().len()), (mira(), calls));
}

async fn play(extractor: Extractor, script: Scripted) {
    for mode in MODES {
        Player { extractor: extractor.clone().mode(mode), script: script.clone(), mode }.play().await;
    }
}

fn recording(dialect: Dialect) -> std::path::PathBuf {
    fixture(&format!("corpus-v1/{dialect}.jsonl"))
}

#[tokio::test]
async fn the_corpus_replays() {
    for dialect in DIALECTS {
        play(Extractor::new(Replay::open(recording(dialect)).unwrap()), Scripted::default()).await;
    }
}

/// To the replay, a recording in other words than today's is the same as a release that has reworded its prompts.
#[tokio::test]
async fn the_corpus_replays_after_a_rewording_and_a_change_to_the_wire_schema() {
    let rewordings = [
        ("Reply with JSON only", "Answer in JSON"),
        ("Call the tool with JSON arguments", "Use the tool"),
        ("Give the JSON.", "Now the JSON, please."),
        ("Take values from the input only", "Invent nothing"),
        ("expected an integer", "wanted a whole number"),
        ("Never make one up.", "Do not guess."),
        (r#""schema":""#, r#""schema":"0"#),
    ];
    for dialect in DIALECTS {
        let mut text = std::fs::read_to_string(recording(dialect)).unwrap();
        for (old, new) in rewordings {
            assert!(text.contains(old), "{old}");
            text = text.replace(old, new);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        play(Extractor::new(Replay::open(file.path()).unwrap()), Scripted::default()).await;
    }
}

#[tokio::test]
async fn the_same_calls_replay_from_a_new_recording() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = Scripted::default().with_capabilities(Capabilities::structured(Dialect::OpenAi));
    play(Extractor::new(Recorder::create(file.path(), script.clone()).unwrap()), script).await;
    play(Extractor::new(Replay::open(file.path()).unwrap()), Scripted::default()).await;
}
