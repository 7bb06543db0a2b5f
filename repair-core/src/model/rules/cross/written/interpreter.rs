//! Works out a condition on an object. As in the derive, `None` is unknown.

use std::cmp::Ordering;

use chrono::{DateTime, FixedOffset, NaiveDate};

use super::sorts::{Fields, Sort};
use super::{Condition, Expression, Function, Operator, Step};
use crate::model::json::Json;
use crate::model::rules::Number;
use crate::model::rules::cross::operand::{Operand, Plain};
use crate::model::rules::cross::time::{At, Elapsed};
use crate::model::rules::cross::{Amount, Equate, Evaluation, Order, Show};

impl Condition {
    pub(crate) fn evaluate<'a>(&'a self, object: &'a Json, fields: Fields<'a>) -> (Evaluation, Option<bool>) {
        let evaluation = Evaluation::new(self.tolerance.as_deref().and_then(number_of));
        let truth = Interpreter { evaluation: &evaluation, object, fields, indexes: &[] }.truth(&self.expression);
        (evaluation, truth)
    }
}

/// As a Rust integer or an `f64` would hold it.
pub(crate) fn number_of(digits: &str) -> Option<Number> {
    digits.parse().map(Number::Integer).or_else(|_| digits.parse().map(Number::Float)).ok()
}

enum Term<'a> {
    Amount(Amount),
    Text(&'a str),
    Truth(bool),
    Date(At<NaiveDate>),
    DateTime(At<DateTime<FixedOffset>>),
    Duration(Elapsed),
}

impl<'a> Term<'a> {
    /// `None` for a value that is not of its sort, which is an issue of its own.
    fn new(value: &'a Json, sort: Sort) -> Option<Self> {
        match (value, sort) {
            (Json::Number(digits) | Json::String(digits), Sort::Number) => {
                Some(Self::Amount(number_of(digits)?.into()))
            }
            (Json::Bool(truth), Sort::Truth) => Some(Self::Truth(*truth)),
            (Json::String(text), _) => Self::of_text(text, sort),
            _ => None,
        }
    }

    fn of_text(text: &'a str, sort: Sort) -> Option<Self> {
        match sort {
            Sort::Text => Some(Self::Text(text)),
            Sort::Date => text.parse::<NaiveDate>().ok()?.term().map(Self::Date),
            Sort::DateTime => {
                // Times without a zone are all taken to be in the same one.
                let time = text.parse::<DateTime<FixedOffset>>().or_else(|_| format!("{text}Z").parse());
                time.ok()?.term().map(Self::DateTime)
            }
            _ => None,
        }
    }

    /// Beside a date, a string is read as one.
    fn beside(self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Text(text), Self::Date(_)) => Self::of_text(text, Sort::Date),
            (Self::Text(text), Self::DateTime(_)) => Self::of_text(text, Sort::DateTime),
            (term, _) => Some(term),
        }
    }
}

#[derive(Clone, Copy)]
struct Interpreter<'a, 'e> {
    evaluation: &'e Evaluation,
    object: &'a Json,
    fields: Fields<'a>,
    /// For each `[]` of the list in hand, the item.
    indexes: &'e [usize],
}

impl<'a> Interpreter<'a, '_> {
    fn truth(self, expression: &'a Expression) -> Option<bool> {
        if let Term::Truth(truth) = self.term(expression)? { Some(truth) } else { None }
    }

    fn amount(self, expression: &'a Expression) -> Option<Amount> {
        if let Term::Amount(amount) = self.term(expression)? { Some(amount) } else { None }
    }

    fn term(self, expression: &'a Expression) -> Option<Term<'a>> {
        match expression {
            Expression::Number(digits) => Some(Term::Amount(number_of(digits)?.into())),
            Expression::Text(text) => Some(Term::Text(text)),
            Expression::Truth(truth) => Some(Term::Truth(*truth)),
            Expression::Null => None,
            Expression::Field(steps) => Term::new(self.value(steps)?, (self.fields)(steps).ok()?.sort),
            Expression::Group(inner) => self.term(inner),
            Expression::Negative(inner) => self.evaluation.neg(self.amount(inner)).map(Term::Amount),
            Expression::Not(inner) => self.evaluation.not(self.truth(inner)).map(Term::Truth),
            Expression::Binary(left, operator, right) => self.binary(left, *operator, right),
            Expression::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    /// An absent field has its default. `None` for a `null`.
    fn value(self, steps: &[Step]) -> Option<&'a Json> {
        let mut value = self.object;
        let mut indexes = self.indexes.iter();
        for (depth, step) in steps.iter().enumerate() {
            value = match (step, value) {
                (Step::Key(name), Json::Object(_)) => {
                    value.get(name).or_else(|| (self.fields)(&steps[..=depth]).ok()?.default)?
                }
                (Step::Each, Json::List(items)) => items.get(*indexes.next()?)?,
                _ => return None,
            };
        }
        (*value != Json::Null).then_some(value)
    }

    fn binary(self, left: &'a Expression, operator: Operator, right: &'a Expression) -> Option<Term<'a>> {
        let evaluation = self.evaluation;
        let amounts = || (self.amount(left), self.amount(right));
        let calculate = |operation: fn(&Evaluation, _, _) -> Option<Amount>| {
            let (left, right) = amounts();
            operation(evaluation, left, right).map(Term::Amount)
        };
        match operator {
            Operator::Or | Operator::And => {
                evaluation.join(operator == Operator::Or, self.truth(left), || self.truth(right)).map(Term::Truth)
            }
            Operator::Plus => calculate(Evaluation::add),
            Operator::Times => calculate(Evaluation::mul),
            Operator::Over => calculate(Evaluation::div),
            Operator::Remainder => calculate(Evaluation::rem),
            Operator::Minus => match (self.term(left), self.term(right)) {
                (Some(Term::Amount(a)), Some(Term::Amount(b))) => evaluation.sub(Some(a), Some(b)).map(Term::Amount),
                (Some(Term::Date(a)), Some(Term::Date(b))) => evaluation.sub(Some(a), Some(b)).map(Term::Duration),
                (Some(Term::DateTime(a)), Some(Term::DateTime(b))) => {
                    evaluation.sub(Some(a), Some(b)).map(Term::Duration)
                }
                _ => None,
            },
            _ => self.comparison(left, operator, right).map(Term::Truth),
        }
    }

    fn comparison(self, left: &'a Expression, operator: Operator, right: &'a Expression) -> Option<bool> {
        if let (Expression::Null, other) | (other, Expression::Null) = (left, right) {
            let is_null = match other {
                Expression::Field(steps) => self.value(steps).is_none(),
                _ => self.term(other).is_none(),
            };
            return Some(is_null == (operator == Operator::Equal));
        }
        let names = [left, right].map(name_if_worked_out);
        let names = names.each_ref().map(Option::as_deref);
        let (left, right) = self.term(left).zip(self.term(right))?;
        let left = left.beside(&right)?;
        let right = right.beside(&left)?;
        match (left, right) {
            (Term::Amount(a), Term::Amount(b)) => self.compare(a, operator, b, names),
            (Term::Amount(a), Term::Duration(b)) => self.compare(a, operator, b, names),
            (Term::Duration(a), Term::Amount(b)) => self.compare(a, operator, b, names),
            (Term::Duration(a), Term::Duration(b)) => self.compare(a, operator, b, names),
            (Term::Date(a), Term::Date(b)) => self.compare(a, operator, b, names),
            (Term::DateTime(a), Term::DateTime(b)) => self.compare(a, operator, b, names),
            (Term::Text(a), Term::Text(b)) => self.compare(Plain(a), operator, Plain(b), names),
            (Term::Truth(a), Term::Truth(b)) => self.compare(Plain(&a), operator, Plain(&b), names),
            _ => None,
        }
    }

    fn compare<A, B>(self, left: A, operator: Operator, right: B, names: [Option<&str>; 2]) -> Option<bool>
    where
        A: Equate<B> + Order<B> + Show,
        B: Show,
    {
        let evaluation = self.evaluation;
        let (left, right) = (Some(left), Some(right));
        match operator {
            Operator::Equal => evaluation.eq(left, right, names),
            Operator::Unequal => evaluation.not(evaluation.eq(left, right, [None; 2])),
            Operator::AtMost => evaluation.order(left, right, Ordering::is_le),
            Operator::AtLeast => evaluation.order(left, right, Ordering::is_ge),
            Operator::Below => evaluation.order(left, right, Ordering::is_lt),
            _ => evaluation.order(left, right, Ordering::is_gt),
        }
    }

    fn call(self, function: Function, arguments: &'a [Expression]) -> Option<Term<'a>> {
        let evaluation = self.evaluation;
        let first = arguments.first()?;
        let amount = match function {
            Function::All | Function::Any => {
                let items = self.items(first.list())?;
                let truths = items.iter().map(|indexes| Interpreter { indexes, ..self }.truth(first));
                return evaluation.quantify(function == Function::Any, truths).map(Term::Truth);
            }
            Function::Sum => {
                let items = self.items(first.list())?;
                evaluation.sum(items.iter().map(|indexes| Interpreter { indexes, ..self }.amount(first)))
            }
            Function::Len => self.length(first).map(|length| Amount::integer(length as i128)),
            Function::Abs => evaluation.abs(self.amount(first)),
            Function::Round => evaluation.whole(self.amount(first), f64::round),
            Function::Floor => evaluation.whole(self.amount(first), f64::floor),
            Function::Ceil => evaluation.whole(self.amount(first), f64::ceil),
            Function::Min => evaluation.extreme(self.amount(first), self.amount(arguments.get(1)?), Ordering::Less),
            Function::Max => evaluation.extreme(self.amount(first), self.amount(arguments.get(1)?), Ordering::Greater),
        };
        amount.map(Term::Amount)
    }

    fn length(self, field: &Expression) -> Option<usize> {
        let Expression::Field(steps) = field else { return None };
        match self.value(steps)? {
            Json::List(items) => Some(items.len()),
            Json::String(text) => Some(text.chars().count()),
            _ => None,
        }
    }

    /// The indexes of each item of a list, through any lists that hold it.
    fn items(self, list: &[Step]) -> Option<Vec<Vec<usize>>> {
        let mut items = vec![Vec::new()];
        for depth in (0..list.len()).filter(|depth| list[*depth] == Step::Each) {
            for outer in std::mem::take(&mut items) {
                let count = Interpreter { indexes: &outer, ..self }.value(&list[..depth])?.as_list()?.len();
                items.extend((0..count).map(|index| [&outer[..], &[index]].concat()));
            }
        }
        Some(items)
    }
}

/// A field or a literal shows its own value; of any other side, a message says what it came to.
fn name_if_worked_out(side: &Expression) -> Option<String> {
    match side {
        Expression::Field(steps) if steps.len() == 1 => None,
        Expression::Negative(inner) if matches!(**inner, Expression::Number(_)) => None,
        Expression::Number(_) | Expression::Text(_) | Expression::Truth(_) => None,
        _ => Some(side.to_string()),
    }
}
