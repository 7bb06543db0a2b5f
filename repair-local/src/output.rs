use std::fmt;

/// A piece of a reply, as it is written.
#[derive(Clone, Debug)]
pub enum Output {
    /// More of the text.
    Text(String),
    /// The whole reply, which comes last.
    Done(Completion),
}

/// A whole reply.
#[derive(Clone, Debug)]
pub struct Completion {
    /// What the model wrote.
    pub text: String,
    /// Why it stopped.
    pub finish: Finish,
    /// The length of the prompt.
    pub prompt_tokens: usize,
    /// How much of the prompt an earlier request had read already.
    pub reused_tokens: usize,
    /// The length of the reply.
    pub written_tokens: usize,
    /// Empty unless the request wants probabilities.
    pub tokens: Vec<Token>,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model was done.
    Complete,
    /// It reached the request's limit of tokens.
    Length,
    /// It filled the model's context.
    ContextFull,
}

/// A token, and how likely the model found it.
#[derive(Clone, Debug)]
pub struct Token {
    /// What it spells, which need not be whole characters.
    pub bytes: Vec<u8>,
    /// The natural logarithm of its chance before the constraint had its say, or 0 if the constraint forced it.
    pub log_probability: f32,
    /// The likeliest tokens for its place.
    pub alternatives: Vec<Token>,
}

/// Why there is no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The model's files are missing, damaged or of another kind, or its chat template refuses the turns.
    Setup(String),
    /// The prompt does not fit.
    TooLong {
        /// The length of the prompt.
        tokens: usize,
        /// The most that the model takes.
        context: usize,
    },
    /// No grammar can be made of the schema.
    Schema(String),
    /// The engine failed while it ran.
    Engine(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setup(message) | Self::Schema(message) | Self::Engine(message) => f.write_str(message),
            Self::TooLong { tokens, context } => write!(f, "it has {tokens} tokens, and the model takes {context}"),
        }
    }
}

impl std::error::Error for Error {}
