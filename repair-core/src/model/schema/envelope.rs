//! What a request puts around the value: a wrapper, room to reason, and a way to decline.

use super::shape::{Kind, Shape};

/// The key under which a root that is not an object travels.
pub(crate) const WRAPPER: &str = "value";
/// The key beside the value under which a constrained model thinks.
pub(crate) const REASONING: &str = "reasoning";
/// The key under which a model declines.
pub(crate) const NO_ANSWER: &str = "no_answer";

/// How a request changed the form of the answer. What it asked for is no fix.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Framing {
    /// The value stands under [`WRAPPER`].
    pub(crate) wrapped: bool,
    /// `null` stands for a key that is left out.
    pub(crate) nulls: bool,
    /// The root's keys are paths in another value.
    pub(crate) is_patch: bool,
}

impl Shape {
    /// Puts the root under [`WRAPPER`], after a key for reasoning if that has a description.
    pub(crate) fn wrap(&mut self, reasoning: Option<&str>) {
        let thoughts = reasoning.map(|description| (REASONING, self.add_text(description)));
        self.root = self.add_object(thoughts.into_iter().chain([(WRAPPER, self.root)]));
    }

    /// Allows an object with a reason under [`NO_ANSWER`] in place of the root.
    pub(crate) fn allow_declining(&mut self, description: &str) {
        let reason = self.add_text(description);
        let refusal = self.add_object([(NO_ANSWER, reason)]);
        self.root = self.add(Kind::AnyOf(vec![self.root, refusal]));
    }
}
