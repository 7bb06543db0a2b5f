//! Tests without a model: scripted and recorded clients, and assertions on replies. Needs the feature `testing`.

mod assertions;
mod first_format;
mod recorder;
mod recording;
mod replay;
mod scripted;

pub use self::assertions::{assert_rejected, assert_valid};
pub use self::recorder::Recorder;
pub use self::replay::Replay;
pub use self::scripted::Scripted;
