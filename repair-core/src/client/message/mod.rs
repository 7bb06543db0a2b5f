//! What passes between the loop and a client. Users know these types as `client::*`.

mod capabilities;
mod error;
mod input;
mod origin;
pub(super) mod refusal;
mod reply;
mod request;
mod token;
mod turn;

pub use self::capabilities::{Capabilities, Mode};
pub use self::error::{ClientError, ClientErrorKind};
pub use self::input::Input;
pub(crate) use self::origin::{Example, Origin};
pub(crate) use self::reply::is_zero;
pub use self::reply::{Chunk, Finish, Reply, Usage};
pub(crate) use self::request::RequestParts;
pub use self::request::{Parameter, Request};
pub use self::token::Token;
pub use self::turn::{Content, Message, Role, ToolCall, ToolResult};
pub(crate) use self::turn::{join_turns, push_user};
