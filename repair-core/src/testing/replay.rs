use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use async_trait::async_trait;

use super::first_format::{self, Conversations};
use super::recording::{Asked, Exchange, FORMAT, Header, upgrade};
use crate::client::{Capabilities, Client, ClientError, Reply, ReplyStream, Request};
use crate::util::file::{naming, read_text};

/// Answers from a [`Recorder`](super::Recorder)'s file, in any order.
///
/// A request is matched by what you control: the input, the instructions, the examples, the type and the settings. One
/// that was not recorded is a `config` error that shows the line that has changed.
pub struct Replay {
    header: Header,
    exchanges: Vec<Exchange>,
    state: Mutex<State>,
}

struct State {
    /// By the request's hash.
    equal: HashMap<u64, Turns>,
    /// Only for version 1.
    conversations: Option<Conversations>,
}

/// The exchanges of equal requests, which get their replies in turn.
#[derive(Default)]
struct Turns {
    indexes: Vec<usize>,
    next: usize,
}

impl Replay {
    /// Reads a recording of this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_text(path)?).map_err(|error| naming(path, error))
    }

    fn parse(text: &str) -> io::Result<Self> {
        let first_line = text.lines().next().unwrap_or_default();
        let version = FORMAT.version_of(first_line.as_bytes())?;
        // From the header's line break on, so that errors have the file's line numbers.
        let rest = serde_json::Deserializer::from_str(&text[first_line.len()..]);
        let mut exchanges = Vec::<Exchange>::new();
        for exchange in rest.into_iter() {
            let mut exchange = exchange?;
            for older in version..FORMAT.version {
                upgrade(older, &mut exchange);
            }
            let number = exchanges.len() + 1;
            let damaged = |error| io::Error::new(io::ErrorKind::InvalidData, format!("exchange {number}: {error}"));
            exchanges.push(serde_json::from_value(exchange).map_err(damaged)?);
        }
        let mut equal = HashMap::<_, Turns>::new();
        for (index, exchange) in exchanges.iter().enumerate() {
            equal.entry(exchange.request.hash()).or_default().indexes.push(index);
        }
        let conversations = (version == 1).then(|| Conversations::new(&mut exchanges));
        let state = Mutex::new(State { equal, conversations });
        Ok(Self { header: serde_json::from_str(first_line)?, exchanges, state })
    }

    fn find(&self, request: &Request, asked: &Asked) -> Option<&Exchange> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut found = state.equal.get_mut(&asked.hash()).and_then(|turns| {
            let count = turns.indexes.len();
            let mut order = (turns.next..turns.next + count).map(|turn| turn % count);
            let turn = order.find(|turn| self.exchanges[turns.indexes[*turn]].request == *asked)?;
            turns.next = turn + 1;
            Some(turns.indexes[turn])
        });
        if let Some(conversations) = &mut state.conversations {
            found = conversations.follow(&self.exchanges, request, asked, found);
        }
        Some(&self.exchanges[found?])
    }

    fn explain_miss(&self, asked: &Asked) -> ClientError {
        let lines: HashSet<_> = asked.lines.iter().collect();
        let likeness = |old: &&Asked| {
            let shared = old.lines.iter().filter(|line| lines.contains(line)).count();
            (shared, Reverse(old.lines.len().abs_diff(asked.lines.len())), old.attempt == asked.attempt)
        };
        let nearest = self.exchanges.iter().map(|exchange| &exchange.request).max_by_key(likeness);
        let difference = nearest.map_or_else(|| "the recording is empty".into(), |old| asked.difference(old));
        ClientError::config(format!("the prompt has changed since it was recorded: {difference}; record it again"))
    }
}

#[async_trait]
impl Client for Replay {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let asked = if self.header.version == 1 { first_format::asked(request) } else { Asked::new(request) };
        let exchange = self.find(request, &asked).ok_or_else(|| self.explain_miss(&asked))?;
        let mut reply = exchange.response.to_result()?;
        reply.answers_fields = exchange.for_fields && !request.origin().asks_for_fields;
        Ok(reply)
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        Ok(super::in_pieces(self.complete(request).await?))
    }

    fn capabilities(&self) -> Capabilities {
        self.header.capabilities
    }

    fn model(&self) -> Option<&str> {
        self.header.model.as_deref()
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("header", &self.header).field("exchanges", &self.exchanges.len()).finish()
    }
}
