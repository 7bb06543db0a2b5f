use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::client::{Capabilities, Client, ClientError, Reply, ReplyStream, Request};

/// A client that gives set replies in order, and keeps the requests. Clones share the script.
///
/// A streamed reply comes a few characters at a time. A request past the script's end is a `config` error.
#[derive(Clone, Debug, Default)]
pub struct Scripted {
    script: Arc<Mutex<Script>>,
    capabilities: Capabilities,
}

#[derive(Debug, Default)]
struct Script {
    answers: VecDeque<Result<Reply, ClientError>>,
    requests: Vec<Request>,
}

impl Scripted {
    /// A script of complete text replies.
    pub fn new(replies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        replies.into_iter().map(Reply::text).fold(Self::default(), Self::then_reply)
    }

    /// Adds any reply: one that is cut off, refused, or has usage or tool calls.
    #[must_use]
    pub fn then_reply(self, reply: Reply) -> Self {
        self.script().answers.push_back(Ok(reply));
        self
    }

    /// Adds a failure.
    #[must_use]
    pub fn then_fail(self, error: ClientError) -> Self {
        self.script().answers.push_back(Err(error));
        self
    }

    /// Says which modes the client takes.
    #[must_use]
    pub fn with_capabilities(mut self, capabilities: Capabilities) -> Self {
        self.capabilities = capabilities;
        self
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.script().requests.clone()
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Client for Scripted {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let mut script = self.script();
        script.requests.push(request.clone());
        let count = script.requests.len();
        script
            .answers
            .pop_front()
            .unwrap_or_else(|| Err(ClientError::config(format!("the script has no reply for request {count}"))))
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        Ok(super::in_pieces(self.complete(request).await?))
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn model(&self) -> Option<&str> {
        Some("scripted")
    }
}
