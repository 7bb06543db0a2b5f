//! What the loop asks of a model, and clients for the common providers.
//!
//! [`from_name`] picks a client by a string, [`from_fn`] makes one of a closure, and anything else can implement
//! [`Client`].

mod cached;
#[cfg(any(feature = "__http", feature = "rig"))]
mod diagnosis;
mod from_fn;
mod from_name;
#[cfg(feature = "__http")]
mod http;
#[cfg(feature = "local")]
mod local;
mod message;
mod providers;
mod repetition;

use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{Stream, stream};

pub use self::cached::Cached;
pub use self::from_fn::{FromFn, from_fn};
pub use self::from_name::{from_name, name_from_env};
#[cfg(feature = "local")]
pub use self::local::Local;
pub use self::message::{
    Capabilities, Chunk, ClientError, ClientErrorKind, Content, Finish, Input, Message, Mode, Parameter, Reply,
    Request, Role, Token, ToolCall, ToolResult, Usage,
};
pub(crate) use self::message::{Example, Origin, RequestParts, is_zero, join_turns, push_user};
#[cfg(feature = "anthropic")]
pub use self::providers::anthropic::Anthropic;
#[cfg(feature = "gemini")]
pub use self::providers::gemini::Gemini;
#[cfg(feature = "openai")]
pub use self::providers::openai::OpenAi;
#[cfg(feature = "rig")]
pub use self::providers::rig::Rig;
pub(crate) use self::repetition::repeats_itself;
pub use crate::util::file::LostWrites;
pub use repair_document::Media;

/// A reply as it is written: any number of [`Chunk::Text`], then one [`Chunk::Done`].
pub type ReplyStream = Pin<Box<dyn Stream<Item = Result<Chunk, ClientError>> + Send>>;

/// Sends one request to a model. Retries, time-outs and repair are the caller's.
///
/// ```
/// use repair_core::{Client, ClientError, Reply, Request, async_trait};
///
/// struct Parrot;
///
/// #[async_trait]
/// impl Client for Parrot {
///     async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
///         Ok(Reply::text(request.messages().last().map(|message| message.text()).unwrap_or_default()))
///     }
/// }
/// ```
#[async_trait]
pub trait Client: Send + Sync {
    /// The model's whole reply. A refusal or a cut reply is an `Ok` with its [`Finish`].
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError>;

    /// The modes and the schema dialect that the client takes.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// The model's name, for reports and ledgers.
    fn model(&self) -> Option<&str> {
        None
    }

    /// What else shapes its replies, such as an address or a seed. [`Cached`] keeps replies apart by a hash of it.
    fn cache_key(&self) -> String {
        String::new()
    }

    /// What tells this model from another of the same name, such as a digest of its weights. Unlike the cache key, it
    /// holds no address. A stored result or a profile counts only for the same identity.
    async fn identity(&self) -> Result<String, ClientError> {
        Ok(String::new())
    }

    /// Hears that the extraction which made this request has failed, so that a cache does not give its reply again.
    async fn forget(&self, _request: &Request) {}

    /// The reply as it is written. By default it comes whole, from [`complete`](Self::complete).
    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        Ok(at_once(self.complete(request).await?))
    }
}

fn at_once(reply: Reply) -> ReplyStream {
    Box::pin(stream::iter([Ok(Chunk::Text(reply.answer().into_owned())), Ok(Chunk::Done(reply))]))
}

macro_rules! forward_client {
    ($($pointer:ident),*) => {$(
        #[async_trait]
        impl<C: Client + ?Sized> Client for $pointer<C> {
            async fn forget(&self, request: &Request) {
                (**self).forget(request).await;
            }

            async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
                (**self).complete(request).await
            }

            fn capabilities(&self) -> Capabilities {
                (**self).capabilities()
            }

            fn model(&self) -> Option<&str> {
                (**self).model()
            }

            fn cache_key(&self) -> String {
                (**self).cache_key()
            }

            async fn identity(&self) -> Result<String, ClientError> {
                (**self).identity().await
            }

            async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
                (**self).stream(request).await
            }
        }
    )*};
}

forward_client!(Box, Arc);
