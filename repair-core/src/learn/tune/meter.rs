//! Holds a tuning to its budget of calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use async_trait::async_trait;

use crate::client::{Capabilities, Client, ClientError, ClientErrorKind, Reply, Request};
use crate::eval::rows::Progress;

pub(super) struct Meter {
    pub(super) client: Arc<dyn Client>,
    pub(super) budget: usize,
    pub(super) calls: AtomicUsize,
    pub(super) tokens: AtomicU64,
    pub(super) on_progress: Option<Progress>,
}

impl Meter {
    pub(super) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    pub(super) fn left(&self) -> usize {
        self.budget - self.calls()
    }
}

#[async_trait]
impl Client for Meter {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let one_more = |calls| (calls < self.budget).then_some(calls + 1);
        let earlier = self.calls.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more);
        let earlier = earlier.map_err(|_| ClientError::new(ClientErrorKind::Budget, "the tuning's calls are spent"))?;
        if let Some(hook) = &self.on_progress {
            hook(earlier + 1, self.budget);
        }
        let reply = self.client.complete(request).await?;
        self.tokens.fetch_add(reply.paid_usage().unwrap_or_default().total_tokens(), Ordering::Relaxed);
        Ok(reply)
    }

    async fn forget(&self, request: &Request) {
        self.client.forget(request).await;
    }

    fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    async fn identity(&self) -> Result<String, ClientError> {
        self.client.identity().await
    }

    fn model(&self) -> Option<&str> {
        self.client.model()
    }
}
