//! What a request does about the replies so far.

use std::sync::Arc;

use crate::client::Reply;
use crate::model::issue::Issues;
use crate::model::json::Json;
use crate::model::schema::Field;
use crate::parse::answer::Answer;
use crate::repair::combine::{Kept, Patch};

#[derive(Clone, Default)]
pub(crate) struct Ask {
    pub(crate) remedy: Remedy,
    pub(crate) reminder: Option<Reminder>,
}

impl Ask {
    /// Asks for some fields of the root, and takes the others from `known`.
    pub(crate) fn for_fields(fields: &[&Field], known: &Json) -> Self {
        let answer = Some(Arc::new(Answer::new(known.clone())));
        let base = Rejected { echo: Echo::Text(String::new()), issues: Issues::new(Vec::new(), 0), answer };
        Remedy::Fields(Patch::for_fields(fields), base).into()
    }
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
