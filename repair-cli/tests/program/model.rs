//! A model on loopback that reads "Mira is 34", and does what some other words in the text say.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use repair_tests::server::{Canned, serve};
use repair_tests::wire::{Answer, Wire};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// Only a test that fails waits so long.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Model {
    pub(crate) url: String,
    state: Arc<State>,
    _runtime: Runtime,
}

struct State {
    requests: Mutex<Vec<Value>>,
    arrival: Condvar,
    /// How many requests, from the first on, may be answered.
    allowed: watch::Sender<usize>,
    failure: Mutex<Option<Canned>>,
    next_failure: Mutex<Option<Canned>>,
}

impl Model {
    pub(crate) fn start() -> Self {
        let state = Arc::new(State {
            requests: Mutex::default(),
            arrival: Condvar::new(),
            allowed: watch::Sender::new(usize::MAX),
            failure: Mutex::default(),
            next_failure: Mutex::default(),
        });
        let shared = Arc::clone(&state);
        let router =
            Router::new().fallback(move |body: Bytes| async move { shared.answer(&body).await.into_response() });
        let runtime = Runtime::new().unwrap();
        Self { url: format!("{}/v1", runtime.block_on(serve(router))), state, _runtime: runtime }
    }

    /// Later requests are held until this is raised.
    pub(crate) fn answer_only(&self, requests: usize) {
        self.state.allowed.send_replace(requests);
    }

    pub(crate) fn fail_with(&self, failure: Option<Canned>) {
        *self.state.failure.lock().unwrap() = failure;
    }

    #[cfg(feature = "temporal")]
    pub(crate) fn fail_once_with(&self, failure: Canned) {
        *self.state.next_failure.lock().unwrap() = Some(failure);
    }

    pub(crate) fn wait_for(&self, count: usize) {
        let requests = self.state.requests.lock().unwrap();
        let waited = self.state.arrival.wait_timeout_while(requests, PATIENCE, |requests| requests.len() < count);
        assert!(!waited.unwrap().1.timed_out(), "request {count} never came");
    }

    pub(crate) fn requests(&self) -> Vec<Value> {
        self.state.requests.lock().unwrap().clone()
    }

    pub(crate) fn calls(&self) -> usize {
        self.state.requests.lock().unwrap().len()
    }
}

impl State {
    async fn answer(&self, body: &[u8]) -> Canned {
        let request: Value = serde_json::from_slice(body).unwrap();
        let reply = reply_to(&request);
        let failure = self.next_failure.lock().unwrap().take().or_else(|| self.failure.lock().unwrap().clone());
        let number = {
            let mut requests = self.requests.lock().unwrap();
            requests.push(request);
            requests.len()
        };
        self.arrival.notify_all();
        self.allowed.subscribe().wait_for(|allowed| number <= *allowed).await.unwrap();
        failure.unwrap_or_else(|| Wire::Chat.respond(Answer::Text(&reply), false))
    }
}

fn reply_to(request: &Value) -> String {
    let messages = request["messages"].as_array().unwrap();
    if messages.iter().any(|message| message["content"].is_array()) {
        return json!({"name": "Pictured", "age": 1}).to_string();
    }
    let Some((name, mut age)) = statement(request) else { return "There is nobody in it.".into() };
    if request.to_string().contains("Add a year") {
        age += 1;
    }
    json!({"name": name, "age": age}).to_string()
}

/// The last in the user's turns, since examples come before it.
pub(crate) fn statement(request: &Value) -> Option<(String, u32)> {
    let turns = request["messages"].as_array()?.iter().filter(|message| message["role"] == "user");
    let words: Vec<_> = turns.filter_map(|turn| turn["content"].as_str()).flat_map(str::split_whitespace).collect();
    words.windows(3).rev().find_map(|words| match words {
        [name, "is", age] => Some(((*name).to_owned(), age.trim_end_matches(['.', ',', ';']).parse().ok()?)),
        _ => None,
    })
}
