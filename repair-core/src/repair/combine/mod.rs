//! Makes one answer of several: an answer and its patch, the votes, the parts of a long text, or a cut list and its rest.

mod completion;
mod kept;
mod matching;
mod merge;
mod patch;
mod twins;
mod vote;

pub(crate) use self::kept::Kept;
pub(crate) use self::merge::{Item, Merged};
pub(crate) use self::patch::Patch;
pub(crate) use self::twins::{Seam, twins};
pub(crate) use self::vote::Tally;
