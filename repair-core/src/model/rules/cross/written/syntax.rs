//! Text to a [`Condition`].

use super::{Condition, Expression, FUNCTIONS, OPERATORS, Step};
use crate::util::text::{one_of, quote};

/// It also bounds the depth of every walk over an expression.
const MOST_BYTES: usize = 500;

impl Condition {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MOST_BYTES {
            return Err(format!("an expression may have {MOST_BYTES} bytes; split it into several"));
        }
        let mut cursor = Cursor { rest: text };
        let expression = cursor.binary(1)?;
        let mut tolerance = None;
        if cursor.takes(",") {
            cursor.expect("tolerance")?;
            cursor.expect("=")?;
            tolerance = Some(cursor.number()?);
        }
        if !cursor.rest.trim().is_empty() {
            return Err(cursor.expected("an operator such as `==`, `&&` or `+`"));
        }
        Ok(Self { expression, tolerance })
    }
}

struct Cursor<'a> {
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn takes(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        let after = self.rest.strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.rest = self.rest.trim_start();
        let end = self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn expect(&mut self, sign: &str) -> Result<(), String> {
        if self.takes(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, wanted: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {wanted} at the end"),
            rest => format!("expected {wanted} before {}", quote(rest)),
        }
    }

    /// Operands joined by operators that bind at least so tightly.
    fn binary(&mut self, least: u8) -> Result<Expression, String> {
        let mut left = self.operand()?;
        while let Some((_, operator, binding)) = OPERATORS.iter().find(|(sign, _, it)| *it >= least && self.takes(sign))
        {
            left = Expression::Binary(left.into(), *operator, self.binary(binding + 1)?.into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression, String> {
        if self.takes("-") {
            return Ok(Expression::Negative(self.operand()?.into()));
        }
        if self.takes("!") {
            return Ok(Expression::Not(self.operand()?.into()));
        }
        if self.takes("(") {
            let inner = self.binary(1)?;
            self.expect(")")?;
            return Ok(Expression::Group(inner.into()));
        }
        if let Some(mark) = ["\"", "'"].into_iter().find(|mark| self.takes(mark)) {
            return self.up_to(mark).map(Expression::Text);
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return self.number().map(Expression::Number);
        }
        let is_quoted = self.rest.starts_with('`');
        let name = self.name()?;
        match name.as_str() {
            _ if is_quoted => self.field(name),
            "true" | "false" => Ok(Expression::Truth(name == "true")),
            "null" => Ok(Expression::Null),
            _ if self.takes("(") => self.call(&name),
            _ => self.field(name),
        }
    }

    fn up_to(&mut self, mark: &str) -> Result<String, String> {
        let (text, rest) = self.rest.split_once(mark).ok_or_else(|| format!("a {mark} is not closed"))?;
        self.rest = rest;
        Ok(text.to_owned())
    }

    fn number(&mut self) -> Result<String, String> {
        let digits = self.take_while(|c| c.is_ascii_alphanumeric() || c == '.');
        match digits.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(digits.to_owned()),
            _ => Err(format!("expected a number, got {}", quote(digits))),
        }
    }

    fn name(&mut self) -> Result<String, String> {
        if self.takes("`") {
            return self.up_to("`");
        }
        match self.take_while(|c| c.is_alphanumeric() || c == '_') {
            "" => Err(self.expected("a field's name or a value")),
            name => Ok(name.to_owned()),
        }
    }

    fn field(&mut self, name: String) -> Result<Expression, String> {
        let mut steps = vec![Step::Key(name)];
        loop {
            if self.takes("[") {
                self.expect("]")?;
                steps.push(Step::Each);
            } else if self.takes(".") {
                steps.push(Step::Key(self.name()?));
            } else {
                return Ok(Expression::Field(steps));
            }
        }
    }

    fn call(&mut self, name: &str) -> Result<Expression, String> {
        let Some((_, function, count)) = FUNCTIONS.iter().find(|(known, ..)| *known == name) else {
            let known = one_of(FUNCTIONS.map(|(name, ..)| name.to_owned()));
            return Err(format!("there is no function `{name}`; expected {known}"));
        };
        let mut arguments = vec![self.binary(1)?];
        while arguments.len() < *count {
            self.expect(",")?;
            arguments.push(self.binary(1)?);
        }
        self.expect(")")?;
        Ok(Expression::Call(*function, arguments))
    }
}
