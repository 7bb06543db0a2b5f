//! Refuses a condition that could never be worked out, as the compiler does for the derive.

use super::{Condition, Expression, Function, Operator, Step, list_of, spelling};
use crate::model::json::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sort {
    Number,
    Text,
    Truth,
    Date,
    DateTime,
    Duration,
    List,
    /// It can only be compared with `null`.
    Other,
}

/// What the schema says of a field.
pub(crate) struct Declared<'a> {
    pub(crate) sort: Sort,
    pub(crate) default: Option<&'a Json>,
}

/// Finds a field from the object that holds the condition, or says why there is none.
pub(super) type Fields<'a> = &'a dyn Fn(&[Step]) -> Result<Declared<'a>, String>;

impl Condition {
    pub(crate) fn check_sorts<'a>(&'a self, fields: Fields<'a>) -> Result<(), String> {
        Scope { fields, list: None }.demand(&self.expression, Sort::Truth)
    }
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    fields: Fields<'a>,
    /// Inside `sum`, `all` or `any`, the list that it goes through.
    list: Option<&'a [Step]>,
}

impl<'a> Scope<'a> {
    fn demand(self, expression: &'a Expression, wanted: Sort) -> Result<(), String> {
        match self.sort(expression)? {
            sort if sort == wanted => Ok(()),
            sort => Err(format!("expected {}, and `{expression}` is {}", wanted.words(), sort.words())),
        }
    }

    fn sort(self, expression: &'a Expression) -> Result<Sort, String> {
        match expression {
            Expression::Number(_) => Ok(Sort::Number),
            Expression::Text(_) => Ok(Sort::Text),
            Expression::Truth(_) => Ok(Sort::Truth),
            Expression::Null => Err("`null` goes only with `==` and `!=`".into()),
            Expression::Field(steps) => self.field(steps),
            Expression::Group(inner) => self.sort(inner),
            Expression::Negative(inner) => self.demand(inner, Sort::Number).map(|()| Sort::Number),
            Expression::Not(inner) => self.demand(inner, Sort::Truth).map(|()| Sort::Truth),
            Expression::Binary(left, operator, right) => self.binary(left, *operator, right),
            Expression::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    fn field(self, steps: &[Step]) -> Result<Sort, String> {
        let sort = (self.fields)(steps)?.sort;
        match self.list {
            list if list.unwrap_or_default().starts_with(list_of(steps)) => Ok(sort),
            Some(list) => Err(format!("`{}` and `{}` are of different lists", spelling(steps), spelling(list))),
            None => Err(format!("`{}` is many values; put it inside `sum`, `all` or `any`", spelling(steps))),
        }
    }

    fn binary(self, left: &'a Expression, operator: Operator, right: &'a Expression) -> Result<Sort, String> {
        use Operator::*;
        use Sort::*;
        if let (Equal | Unequal, (Expression::Null, other) | (other, Expression::Null)) = (operator, (left, right)) {
            return self.sort(other).map(|_| Truth);
        }
        let is_comparison = matches!(operator, Equal | Unequal | AtMost | AtLeast | Below | Above);
        match (self.sort(left)?, operator, self.sort(right)?) {
            (Truth, Or | And | Equal | Unequal, Truth) => Ok(Truth),
            (Number, Plus | Minus | Times | Over | Remainder, Number) => Ok(Number),
            (Date, Minus, Date) | (DateTime, Minus, DateTime) => Ok(Duration),
            (Number | Duration, _, Number | Duration)
            | (Text | Date, _, Text | Date)
            | (Text | DateTime, _, Text | DateTime)
                if is_comparison =>
            {
                Ok(Truth)
            }
            (of_left, _, of_right) => {
                let (of_left, of_right) = (of_left.words(), of_right.words());
                Err(format!("`{left}` is {of_left} and `{right}` is {of_right}, which that operator does not take"))
            }
        }
    }

    fn call(self, function: Function, arguments: &'a [Expression]) -> Result<Sort, String> {
        let first = &arguments[0];
        match function {
            Function::Sum | Function::All | Function::Any => {
                if self.list.is_some() {
                    return Err("`sum`, `all` and `any` cannot stand inside each other".into());
                }
                let sort = if function == Function::Sum { Sort::Number } else { Sort::Truth };
                if first.list().is_empty() {
                    self.sort(first)?;
                    return Err(format!("`{first}` reads no items; write them as `list[]` or `list[].field`"));
                }
                Self { list: Some(first.list()), ..self }.demand(first, sort).map(|()| sort)
            }
            Function::Len => match self.sort(first)? {
                Sort::List | Sort::Text if matches!(first, Expression::Field(_)) => Ok(Sort::Number),
                _ => Err(format!("`len` takes a field that is a list or a string, not `{first}`")),
            },
            _ => arguments.iter().try_for_each(|argument| self.demand(argument, Sort::Number)).map(|()| Sort::Number),
        }
    }
}

impl Sort {
    fn words(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Text => "a string",
            Self::Truth => "true or false",
            Self::Date => "a date",
            Self::DateTime => "a date with a time",
            Self::Duration => "a length of time",
            Self::List => "a list",
            Self::Other => "an object, or of no one type",
        }
    }
}
