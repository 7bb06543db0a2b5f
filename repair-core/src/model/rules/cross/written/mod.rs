//! Cross rules that a run-time schema holds as text. They run on the same [`Evaluation`](super::Evaluation) as the
//! derive's.

mod interpreter;
mod sorts;
mod syntax;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::interpreter::number_of;
pub(crate) use self::sorts::{Declared, Sort};
use crate::model::rules::Scalar;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Condition {
    expression: Expression,
    /// As written.
    tolerance: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Expression {
    /// As written.
    Number(String),
    Text(String),
    Truth(bool),
    Null,
    Field(Vec<Step>),
    Group(Box<Self>),
    Negative(Box<Self>),
    Not(Box<Self>),
    Binary(Box<Self>, Operator, Box<Self>),
    Call(Function, Vec<Self>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    Key(String),
    /// `[]`
    Each,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Below,
    Above,
    Plus,
    Minus,
    Times,
    Over,
    Remainder,
}

/// With how tightly each binds. A sign stands before any that it starts with.
const OPERATORS: [(&str, Operator, u8); 13] = [
    ("||", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::Unequal, 3),
    ("<=", Operator::AtMost, 3),
    (">=", Operator::AtLeast, 3),
    ("<", Operator::Below, 3),
    (">", Operator::Above, 3),
    ("+", Operator::Plus, 4),
    ("-", Operator::Minus, 4),
    ("*", Operator::Times, 5),
    ("/", Operator::Over, 5),
    ("%", Operator::Remainder, 5),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Function {
    Sum,
    All,
    Any,
    Len,
    Abs,
    Round,
    Floor,
    Ceil,
    Min,
    Max,
}

/// With the number of arguments.
const FUNCTIONS: [(&str, Function, usize); 10] = [
    ("sum", Function::Sum, 1),
    ("all", Function::All, 1),
    ("any", Function::Any, 1),
    ("len", Function::Len, 1),
    ("abs", Function::Abs, 1),
    ("round", Function::Round, 1),
    ("floor", Function::Floor, 1),
    ("ceil", Function::Ceil, 1),
    ("min", Function::Min, 2),
    ("max", Function::Max, 2),
];

impl Condition {
    /// The object's own fields that it reads, in the order of their first mention.
    pub(crate) fn operands(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for steps in self.expression.fields() {
            if let Some(Step::Key(name)) = steps.first()
                && !names.contains(&name.as_str())
            {
                names.push(name.as_str());
            }
        }
        names
    }

    /// What the model is told.
    pub(crate) fn sentence(&self) -> String {
        match &self.tolerance {
            Some(tolerance) => format!("Must satisfy {self}, within {tolerance}."),
            None => format!("Must satisfy {self}."),
        }
    }
}

impl Expression {
    fn fields(&self) -> Vec<&[Step]> {
        match self {
            Self::Field(steps) => vec![steps],
            Self::Group(inner) | Self::Negative(inner) | Self::Not(inner) => inner.fields(),
            Self::Binary(left, _, right) => [left.fields(), right.fields()].concat(),
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::fields).collect(),
            Self::Number(_) | Self::Text(_) | Self::Truth(_) | Self::Null => Vec::new(),
        }
    }

    /// The innermost list whose items it reads, up to its `[]`.
    fn list(&self) -> &[Step] {
        self.fields().into_iter().map(list_of).max_by_key(|steps| steps.len()).unwrap_or_default()
    }
}

fn list_of(steps: &[Step]) -> &[Step] {
    let end = steps.iter().rposition(|step| *step == Step::Each).map_or(0, |last| last + 1);
    &steps[..end]
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.expression.fmt(f)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => Scalar::Text(text.into()).fmt(f),
            Self::Truth(truth) => truth.fmt(f),
            Self::Null => f.write_str("null"),
            Self::Field(steps) => f.write_str(&spelling(steps)),
            Self::Group(inner) => write!(f, "({inner})"),
            Self::Negative(inner) => write!(f, "-{inner}"),
            Self::Not(inner) => write!(f, "!{inner}"),
            Self::Binary(left, operator, right) => {
                let sign = OPERATORS.iter().find(|(_, one, _)| one == operator).map_or("", |(sign, ..)| sign);
                write!(f, "{left} {sign} {right}")
            }
            Self::Call(function, arguments) => {
                let name = FUNCTIONS.iter().find(|(_, one, _)| one == function).map_or("", |(name, ..)| name);
                let arguments: Vec<_> = arguments.iter().map(Self::to_string).collect();
                write!(f, "{name}({})", arguments.join(", "))
            }
        }
    }
}

fn spelling(steps: &[Step]) -> String {
    let mut text = String::new();
    for step in steps {
        match step {
            Step::Key(name) if text.is_empty() => text += name,
            Step::Key(name) => text += &format!(".{name}"),
            Step::Each => text += "[]",
        }
    }
    text
}
