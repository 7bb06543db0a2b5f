//! All that a model is sent: the form of the answer, the examples, and what was wrong with its last reply.

mod annotation;
mod ask;
mod form;
mod sentences;
mod turns;
mod wording;

pub(crate) use self::ask::{Ask, Echo, Rejected, Remedy, Reminder};
pub(crate) use self::form::{Form, Forms};
pub(crate) use self::sentences::{WORDING_VERSION, in_table, invalid_arguments};
pub(crate) use self::turns::Turns;
pub(crate) use self::wording::Wording;
pub use self::wording::{Correction, Feedback, Prompt};
