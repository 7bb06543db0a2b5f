//! What the loop asks of a model, and clients for the common providers.
//!
//! [`from_name`] picks a client by a string, [`from_fn`] makes one of a closure, and anything else can implement
//! [`Client`].

#[cfg(feature = "anthropic")]
mod anthropic;
mod capabilities;
#[cfg(any(feature = "__http", feature = "rig"))]
mod diagnosis;
mod error;
mod from_fn;
mod from_name;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "__http")]
mod http;
#[cfg(feature = "local")]
mod local;
mod message;
#[cfg(feature = "openai")]
mod openai;
mod reply;
mod request;
#[cfg(feature = "rig")]
mod rig;

use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{Stream, stream};

#[cfg(feature = "anthropic")]
pub use self::anthropic::Anthropic;
pub use self::capabilities::{Capabilities, Mode};
pub use self::error::{ClientError, ClientErrorKind};
pub use self::from_fn::{FromFn, from_fn};
pub use self::from_name::from_name;
#[cfg(feature = "gemini")]
pub use self::gemini::Gemini;
#[cfg(feature = "local")]
pub use self::local::Local;
pub(crate) use self::message::push_user;
pub use self::message::{Content, Input, Media, Message, Role, ToolCall, ToolResult};
#[cfg(feature = "openai")]
pub use self::openai::OpenAi;
pub use self::reply::{Chunk, Finish, Reply, Usage};
pub use self::request::Request;
pub(crate) use self::request::RequestParts;
#[cfg(feature = "rig")]
pub use self::rig::Rig;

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
            async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
                (**self).complete(request).await
            }

            fn capabilities(&self) -> Capabilities {
                (**self).capabilities()
            }

            fn model(&self) -> Option<&str> {
                (**self).model()
            }

            async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
                (**self).stream(request).await
            }
        }
    )*};
}

forward_client!(Box, Arc);
