//! A caller's own constraint, which leads the model through its reply one choice at a time.

use crate::Token;

/// Leads a model through its reply. What the model writes may differ from the reply: it may copy `1.234,50`, which the
/// guide then gives as `1234.5`.
pub trait Guide: Send {
    /// What the model may write next. `None` ends the reply.
    fn step(&mut self) -> Option<Step>;

    /// Takes what the model has written for the last step, and gives the next pieces of the reply.
    fn take(&mut self, written: Written) -> Vec<Token>;
}

/// The texts among which the model chooses.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// None may be the start of another, unless it is [open](Choice::is_open).
    pub choices: Vec<Choice>,
    /// What the model may write instead.
    pub exit: Option<Exit>,
}

/// One text that the model may write.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The text.
    pub text: String,
    /// It is added to the logarithm of the model's chance. With minus infinity, the text is never written, but its
    /// chance still counts against the [`Exit`].
    pub bias: f32,
    /// It is only a start, after which the model goes on under the step's exit.
    pub is_open: bool,
}

/// The way out of a step's choices.
#[derive(Clone, Debug)]
pub struct Exit {
    /// A regular expression for all that is written in the step.
    pub pattern: String,
    /// The model leaves the choices at a token where they together have a lower chance than this.
    pub below: f32,
}

/// What the model has written for one step.
#[derive(Clone, Debug)]
pub struct Written {
    /// The index of its choice, or `None` if it has taken the exit.
    pub choice: Option<usize>,
    /// Each with the chance that the model gave it, before any bias or constraint.
    pub tokens: Vec<Token>,
}
