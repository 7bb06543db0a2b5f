//! What a request does about the replies so far.

use std::sync::Arc;

use crate::client::Reply;
use crate::model::issue::Issues;
use crate::parse::answer::Answer;
use crate::repair::combine::{Kept, Patch};

#[derive(Clone, Default)]
pub(crate) struct Ask {
    pub(crate) remedy: Remedy,
    pub(crate) reminder: Option<Reminder>,
}

#[derive(Clone, Default)]
pub(crate) enum Remedy {
    #[default]
    First,
    /// Shows the rejected answer with its issues.
    Correct(Rejected),
    /// Starts over, with the old answer hidden.
    Fresh(Issues),
    /// Asks for the failing fields of the rejected answer alone.
    Fields(Patch, Rejected),
    /// Asks for the items that a cut reply did not get to.
    Continue(Arc<Kept>),
}

/// Why a request is made again with nothing to correct.
#[derive(Clone, Copy)]
pub(crate) enum Reminder {
    Empty,
    StrayKeys,
    WhiteSpace,
    Repeated,
    Unsure,
}

#[derive(Clone)]
pub(crate) struct Rejected {
    pub(crate) echo: Echo,
    pub(crate) issues: Issues,
    pub(crate) answer: Option<Arc<Answer>>,
}

/// A rejected answer, as the model is shown it.
#[derive(Clone)]
pub(crate) enum Echo {
    /// With the index of the tool call that the issues are about.
    Reply(Reply, usize),
    /// An item of a list, or a value merged from several replies.
    Text(String),
}

impl Echo {
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Reply(reply, _) => reply.answer().trim().to_owned(),
            Self::Text(text) => text.trim().to_owned(),
        }
    }
}

impl From<Remedy> for Ask {
    fn from(remedy: Remedy) -> Self {
        Self { remedy, reminder: None }
    }
}
