use std::fmt;

use async_trait::async_trait;

use super::{Capabilities, Client, ClientError, Reply, Request};

/// A client of a closure.
///
/// ```
/// use repair_core::{Extractor, Reply, client};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), repair_core::Error> {
/// let extractor = Extractor::new(client::from_fn(|_request| async { Ok(Reply::text("[2, 3]")) }));
/// assert_eq!(extractor.extract::<Vec<u8>>("The primes below 4.").await?, [2, 3]);
/// # Ok(()) }
/// ```
pub fn from_fn<F, R>(complete: F) -> FromFn<F>
where
    F: Fn(Request) -> R + Send + Sync,
    R: Future<Output = Result<Reply, ClientError>> + Send,
{
    FromFn { complete, capabilities: Capabilities::default(), model: None }
}

/// The client that [`from_fn`] makes.
#[derive(Clone)]
pub struct FromFn<F> {
    complete: F,
    capabilities: Capabilities,
    model: Option<String>,
}

impl<F> FromFn<F> {
    /// Says which modes the closure handles.
    #[must_use]
    pub fn with_capabilities(mut self, capabilities: Capabilities) -> Self {
        self.capabilities = capabilities;
        self
    }

    /// Names the model, for reports and ledgers.
    #[must_use]
    pub fn with_model(mut self, name: impl Into<String>) -> Self {
        self.model = Some(name.into());
        self
    }
}

#[async_trait]
impl<F, R> Client for FromFn<F>
where
    F: Fn(Request) -> R + Send + Sync,
    R: Future<Output = Result<Reply, ClientError>> + Send,
{
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        (self.complete)(request.clone()).await
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }
}

impl<F> fmt::Debug for FromFn<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromFn").field("model", &self.model).finish_non_exhaustive()
    }
}
