//! One rule, from its tokens. What a single attribute can get wrong is reported here.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Lit, LitStr, Meta, MetaList, Result, Token, Type, UnOp};

use super::Normalizer;
use super::arguments::{Arguments, string};
use crate::errors::suggest;

/// Each rule that may stand bare, with how it is written.
pub(super) const RULES: [(&str, &str); 11] = [
    ("range", "range(0, 120)` or `range(min = 0)"),
    ("length", "length(1, 50)` or `length(min = 1)"),
    ("pattern", "pattern(\"^[a-z]+$\")"),
    ("email", "email"),
    ("url", "url"),
    ("non_blank", "non_blank"),
    ("one_of", "one_of(\"a\", \"b\")"),
    ("unique_items", "unique_items"),
    ("each", "each(length(min = 1))"),
    ("cross", "cross(discount <= subtotal)"),
    ("check", "check(function)"),
];

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) kind: Kind,
    pub(crate) message: Option<LitStr>,
    /// That of the rule's name.
    pub(crate) span: Span,
    /// It stands inside `warn`.
    pub(crate) is_warning: bool,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Range {
        low: Option<Bound>,
        high: Option<Bound>,
    },
    /// A `range` whose bounds are dates in quotes.
    Days {
        low: Option<Bound>,
        high: Option<Bound>,
    },
    Length {
        min: Option<Box<Expr>>,
        max: Option<Box<Expr>>,
    },
    Pattern(LitStr),
    Email,
    Url,
    NonBlank,
    OneOf(Vec<Expr>),
    UniqueItems,
    Each(Vec<Rule>),
    Cross {
        condition: Box<Expr>,
        tolerance: Option<Box<Expr>>,
    },
    Check {
        function: Box<Expr>,
        context: Option<Box<Type>>,
    },
    Grounded {
        or_none: bool,
    },
    Confidence,
}

#[derive(Clone)]
pub(crate) struct Bound {
    pub(crate) value: Box<Expr>,
    pub(crate) inclusive: bool,
}

impl Rule {
    /// One rule, or those inside a `warn`. `others` are the names beside the rules' that could have been meant.
    pub(super) fn parse_all(meta: &Meta, others: &[&'static str]) -> Result<Vec<Self>> {
        if meta.path().is_ident("warn") { warn(meta) } else { Ok(vec![Self::parse(meta, others)?]) }
    }

    fn parse(meta: &Meta, others: &[&'static str]) -> Result<Self> {
        let name = meta.path().require_ident()?.to_string();
        let span = meta.path().span();
        let usage = RULES.iter().find(|(rule, _)| *rule == name).map_or(name.as_str(), |(_, usage)| usage);
        let misuse = || Error::new_spanned(meta, format!("write `{usage}`"));
        let keys: &[_] = match name.as_str() {
            "each" => return each(meta.require_list().map_err(|_| misuse())?),
            "range" => &["min", "max", "gt", "lt"],
            "length" => &["min", "max"],
            "cross" => &["tolerance"],
            "check" => &["context"],
            "pattern" | "email" | "url" | "non_blank" | "one_of" | "unique_items" | "grounded" | "confidence" => &[],
            _ => {
                let known = RULES.iter().map(|(rule, _)| *rule).chain(["grounded"]).chain(others.iter().copied());
                return Err(Error::new(span, format!("unknown rule `{name}`; {}", suggest(&name, known))));
            }
        };
        let mut arguments = Arguments::of(meta, keys, usage)?;
        let message = arguments.message()?;
        let values = std::mem::take(&mut arguments.values);
        let kind = match (name.as_str(), &values[..]) {
            ("range" | "length", [] | [_, _]) => match bounds(&values, &mut arguments)? {
                (None, None) => return Err(misuse()),
                (low, high) if name == "range" && are_days([&low, &high])? => Kind::Days { low, high },
                (low, high) if name == "range" => Kind::Range { low, high },
                (min, max) => Kind::Length { min: min.map(|end| end.value), max: max.map(|end| end.value) },
            },
            ("pattern", [regex]) => Kind::Pattern(checked_regex(string(regex)?)?),
            ("email", []) => Kind::Email,
            ("url", []) => Kind::Url,
            ("non_blank", []) => Kind::NonBlank,
            ("unique_items", []) => Kind::UniqueItems,
            ("confidence", []) => Kind::Confidence,
            ("one_of", [first, ..]) => match values.iter().find(|value| is_mixed(first, value)) {
                Some(other) => return Err(Error::new_spanned(other, "list only strings or only numbers")),
                None => Kind::OneOf(values),
            },
            ("cross", [condition]) => Kind::Cross {
                condition: condition.clone().into(),
                tolerance: arguments.take("tolerance").map(Box::new),
            },
            ("check", [Expr::Lit(literal)]) => {
                return Err(Error::new_spanned(literal, "name the function without quotes"));
            }
            ("check", [function]) => {
                Kind::Check { function: function.clone().into(), context: arguments.context().map(Box::new) }
            }
            ("grounded", []) => Kind::Grounded { or_none: false },
            ("grounded", [Expr::Path(path)]) if path.path.is_ident("or_none") => Kind::Grounded { or_none: true },
            ("grounded", [other, ..]) => {
                return Err(Error::new_spanned(other, "write `grounded` or `grounded(or_none)`"));
            }
            _ => return Err(misuse()),
        };
        Ok(Self { kind, message, span, is_warning: false })
    }

    fn word_by_default(&mut self, message: Option<&LitStr>) {
        match &mut self.kind {
            Kind::Each(rules) => rules.iter_mut().for_each(|rule| rule.word_by_default(message)),
            _ => self.message = self.message.take().or(message.cloned()),
        }
    }

    pub(crate) fn needs_input(&self) -> bool {
        self.and_inner().iter().any(|rule| matches!(rule.kind, Kind::Grounded { .. }))
    }

    /// The rule and those inside it.
    pub(crate) fn and_inner(&self) -> Vec<&Self> {
        let inner = if let Kind::Each(rules) = &self.kind { rules.as_slice() } else { &[] };
        [self].into_iter().chain(inner.iter().flat_map(Self::and_inner)).collect()
    }
}

fn each(list: &MetaList) -> Result<Rule> {
    let rules = inner_rules(list, "each")?;
    let is_misplaced =
        |rule: &&Rule| matches!(rule.kind, Kind::Cross { .. } | Kind::Confidence | Kind::Grounded { or_none: true });
    if let Some(rule) = rules.iter().find(is_misplaced) {
        return Err(Error::new(rule.span, "this rule cannot stand inside `each`; write it on the field"));
    }
    if rules.is_empty() {
        return Err(Error::new(list.path.span(), "write the rules for each item: `each(length(min = 1))`"));
    }
    Ok(Rule { kind: Kind::Each(rules), message: None, span: list.path.span(), is_warning: false })
}

fn warn(meta: &Meta) -> Result<Vec<Rule>> {
    let misuse = || Error::new(meta.path().span(), "write the rules that only warn: `warn(range(0, 120))`");
    let mut rules = inner_rules(meta.require_list().map_err(|_| misuse())?, "warn")?;
    for rule in &mut rules {
        let advice = match rule.kind {
            Kind::Grounded { or_none: true } => "a warning removes nothing; write `warn(grounded)`",
            Kind::Confidence => "`confidence` cannot stand inside `warn`; write it beside it",
            _ => {
                rule.is_warning = true;
                continue;
            }
        };
        return Err(Error::new(rule.span, advice));
    }
    if rules.is_empty() { Err(misuse()) } else { Ok(rules) }
}

/// The rules inside `each` or `warn`, whose `message` is that of each rule without one.
fn inner_rules(list: &MetaList, outer: &str) -> Result<Vec<Rule>> {
    let mut message = None;
    let mut rules = Vec::new();
    for meta in list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
        let path = meta.path();
        if path.is_ident("message") {
            message = Some(string(&meta.require_name_value()?.value)?);
        } else if Normalizer::is_named(path) || path.is_ident("inferred") {
            return Err(Error::new(path.span(), format!("this cannot stand inside `{outer}`; write it on the field")));
        } else {
            rules.extend(Rule::parse_all(&meta, &[])?);
        }
    }
    for rule in &mut rules {
        rule.word_by_default(message.as_ref());
    }
    Ok(rules)
}

fn bounds(values: &[Expr], arguments: &mut Arguments) -> Result<(Option<Bound>, Option<Bound>)> {
    let mut end = |position: usize, closed: &str, open: &str| {
        let given =
            [(values.get(position).cloned(), true), (arguments.take(closed), true), (arguments.take(open), false)];
        let mut given =
            given.into_iter().filter_map(|(value, inclusive)| Some(Bound { value: value?.into(), inclusive }));
        match (given.next(), given.next()) {
            (_, Some(second)) => {
                Err(Error::new_spanned(second.value, "this end has a bound already; keep one of them"))
            }
            (only, None) => Ok(only),
        }
    };
    let (low, high) = (end(0, "min", "gt")?, end(1, "max", "lt")?);
    if let (Some(low), Some(high)) = (&low, &high)
        && let (Some(a), Some(b)) = (literal_number(&low.value), literal_number(&high.value))
        && (a > b || a == b && !(low.inclusive && high.inclusive))
    {
        let advice = if a > b { "write the lower one first" } else { "widen them" };
        return Err(Error::new_spanned(&low.value, format!("no value lies between these bounds; {advice}")));
    }
    Ok((low, high))
}

/// An error if only one of the bounds is a string, or one is no date.
fn are_days(bounds: [&Option<Bound>; 2]) -> Result<bool> {
    let values: Vec<_> = bounds.into_iter().flatten().map(|bound| &bound.value).collect();
    if values.iter().all(|value| string(value).is_err()) {
        return Ok(false);
    }
    let form = regex::Regex::new("^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$");
    let day = |value: &Expr| {
        let text = string(value)
            .map(|text| text.value())
            .ok()
            .filter(|text| form.as_ref().is_ok_and(|form| form.is_match(text)));
        text.ok_or_else(|| Error::new_spanned(value, "write a number without quotes, or a date as \"2025-03-04\""))
    };
    if !values.iter().map(|value| day(value)).collect::<Result<Vec<_>>>()?.is_sorted() {
        return Err(Error::new_spanned(values[0], "no value lies between these bounds; write the lower one first"));
    }
    Ok(true)
}

pub(crate) fn literal_number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => number.base10_parse().ok(),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => literal_number(&unary.expr).map(|number| -number),
        Expr::Group(group) => literal_number(&group.expr),
        _ => None,
    }
}

fn is_mixed(a: &Expr, b: &Expr) -> bool {
    literal_number(a).is_some() && string(b).is_ok() || literal_number(b).is_some() && string(a).is_ok()
}

fn checked_regex(source: LitStr) -> Result<LitStr> {
    let error = regex::Regex::new(&source.value()).err().map(|error| error.to_string());
    match error.as_deref().and_then(|error| error.lines().last()) {
        Some(reason) => {
            Err(Error::new(source.span(), format!("invalid regex: {}", reason.trim_start_matches("error: "))))
        }
        None => Ok(source),
    }
}
