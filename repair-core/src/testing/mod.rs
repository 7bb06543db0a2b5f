//! Tests without a model: scripted and recorded clients, and assertions on replies. Needs the feature `testing`.

mod assertions;
mod recording;
mod scripted;

pub use self::assertions::{assert_rejected, assert_valid};
pub use self::recording::{Recorder, Replay};
pub use self::scripted::Scripted;
