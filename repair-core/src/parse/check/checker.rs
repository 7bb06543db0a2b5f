//! One method a rule, for the derive's output to call. A value of `None` could not be decoded, and is passed over.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use super::pass::Stage;
use super::{Each, Located, Observed, Pass, Place, Repairable};
use crate::model::issue::{Code, Findings, Issue, Mark};
use crate::model::path::{Path, Segment};
use crate::model::rules::{
    Choice, Dated, Days, Length, List, Locale, Measurable, Number, Numeric, Range, Scalar, TextRule, Textual,
    one_of_breach, unique_items_breaches,
};
use crate::parse::search::SearchIndex;
use crate::util::text::one_line;

/// A value that the caller lends to checks.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) type_name: &'static str,
    value: Arc<dyn Any + Send + Sync>,
}

impl Context {
    pub(crate) fn new<C: Any + Send + Sync>(value: C) -> Self {
        Self { type_name: std::any::type_name::<C>(), value: Arc::new(value) }
    }
}

/// The user's own words for a broken rule.
type Message = Option<&'static str>;

pub struct Checker<'a> {
    pub(crate) findings: Findings,
    pub(crate) observed: Observed,
    pub(super) input: Option<&'a SearchIndex>,
    contexts: &'a [Context],
    pub(super) pass: Pass,
    /// Whether the type has a sensitive field anywhere.
    pub(crate) has_secrets: bool,
    pub(crate) locale: Locale,
    /// The value was serialized from one of the user's, so no field of it is as a model wrote it.
    pub(crate) is_by_hand: bool,
    pub(super) stage: Stage,
    /// While set, the walk only gathers the scalars that it meets.
    pub(super) gathered: Option<Vec<String>>,
}

/// How much had been found when a level was entered.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entered(pub(super) Mark, pub(super) usize);

impl<'a> Checker<'a> {
    pub(crate) fn new(pass: Pass, findings: Findings, input: Option<&'a SearchIndex>, contexts: &'a [Context]) -> Self {
        Self {
            findings,
            observed: Observed::default(),
            input,
            contexts,
            pass,
            has_secrets: false,
            locale: Locale::default(),
            is_by_hand: false,
            stage: Stage::Only,
            gathered: None,
        }
    }

    /// Runs the rules of a value that a normaliser has changed.
    pub fn normalized(&mut self, rules: impl FnOnce(&mut Self)) {
        // An outer normaliser is yet to run, and the rules after it.
        if self.stage == Stage::Written {
            return;
        }
        let outer = std::mem::replace(&mut self.stage, Stage::Normalized);
        rules(self);
        self.stage = outer;
    }

    #[inline]
    pub(super) fn enter(&self) -> Entered {
        Entered(self.findings.mark(), self.observed.located.len())
    }

    /// Places all that was found since `entered` under a segment.
    #[inline]
    pub(super) fn leave(&mut self, entered: Entered, segment: impl FnOnce() -> Option<Segment>) {
        if self.enter() != entered
            && let Some(segment) = segment()
        {
            self.observed.located[entered.1..].iter_mut().for_each(|(path, _)| path.prefix(&segment));
            self.findings.nest(entered.0, || segment);
        }
    }

    #[inline]
    pub(super) fn leave_place(&mut self, entered: Entered, place: Place) {
        if self.enter() != entered {
            self.place_found(entered, place);
        }
    }

    #[cold]
    fn place_found(&mut self, entered: Entered, place: Place) {
        if place.sensitive {
            self.findings.mask(entered.0);
            for (holder, located) in &mut self.observed.located[entered.1..] {
                if let Located::Warned(issue) = located {
                    **issue = issue.clone().under(&std::mem::take(holder));
                    issue.mask();
                    issue.operands.iter_mut().for_each(Path::cut_at_key);
                }
            }
            for issue in self.findings.issues_since(entered.0).iter_mut().filter(|issue| issue.code == Code::Decode) {
                issue.message = "not a valid value of this field's type".into();
            }
        }
        place.steps.iter().rev().for_each(|step| self.leave(entered, || Some(step.segment())));
    }

    #[cold]
    pub(super) fn report(&mut self, place: Place, message: Message, issue: Issue) {
        if self.stage == Stage::Written && !matches!(issue.code, Code::Grounded | Code::MissingContext) {
            return;
        }
        let entered = self.enter();
        self.findings.issues.push(|| issue.worded(message));
        self.leave_place(entered, place);
    }

    pub(super) fn lacks(&mut self, place: Place, what: &str) {
        self.report(place, None, Issue::here(Code::MissingContext, format!("this rule needs {what}")));
    }

    /// Runs the rules inside a value.
    // A debug build obeys `inline(always)` too, and would copy these methods into every derived type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn visit<T: Repairable>(&mut self, value: &T) {
        if self.gathered.is_some() {
            self.keep_scalar(value);
        }
        value.__check(self);
    }

    #[cold]
    fn keep_scalar<T: Repairable>(&mut self, value: &T) {
        self.gathered.iter_mut().for_each(|gathered| gathered.extend(value.__scalar().map(Scalar::into_text)));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn nested<T: Repairable>(&mut self, place: Place, value: &T) {
        if place.sensitive && self.gathered.is_none() {
            let scalars = self.gather(value);
            self.observed.secrets.extend(scalars);
        }
        if self.gathered.is_some() {
            self.keep_scalar(value);
        }
        // For a type without rules, all of this compiles to nothing.
        let entered = self.enter();
        value.__check(self);
        self.leave_place(entered, place);
    }

    /// Every scalar inside a value, sorted.
    fn gather<T: Repairable>(&self, value: &T) -> Vec<String> {
        let mut walk = Self { gathered: Some(Vec::new()), ..Self::new(Pass::Decoding, Findings::new(1, 0), None, &[]) };
        walk.visit(value);
        let mut scalars = walk.gathered.unwrap_or_default();
        scalars.sort_unstable();
        scalars
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn range<V: Numeric>(&mut self, place: Place, value: Option<&V>, range: Range, message: Message) {
        if let Some(number) = value.and_then(V::number)
            && let Some(issue) = range.breach(V::NOUN, number)
        {
            self.report(place, message, issue);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn length<V: Measurable>(&mut self, place: Place, value: Option<&V>, length: Length, message: Message) {
        let value = value.filter(|value| !value.is_surely_within(length));
        if let Some(size) = value.and_then(V::size)
            && let Some(issue) = length.breach(V::UNIT, size)
        {
            self.report(place, message, issue);
        }
    }

    pub fn days<V: Dated>(&mut self, place: Place, value: Option<&V>, days: Days, message: Message) {
        if let Some(issue) = value.and_then(V::day).and_then(|day| days.breach(&day)) {
            self.report(place, message, issue);
        }
    }

    pub fn text<V: Textual>(&mut self, place: Place, value: Option<&V>, rule: &TextRule, message: Message) {
        if let Some(issue) = value.and_then(V::text).and_then(|text| rule.breach(text)) {
            self.report(place, message, issue);
        }
    }

    /// `_first` is the first choice, whose type says what the field must be.
    pub fn one_of<V, L>(&mut self, place: Place, value: Option<&V>, _first: L, choices: &[Scalar<'_>], message: Message)
    where
        V: Choice<L::Kind>,
        L: crate::model::rules::Listed,
    {
        if let Some(issue) = value.and_then(V::choice).and_then(|got| one_of_breach(choices, &got)) {
            self.report(place, message, issue);
        }
    }

    pub fn unique_items<V>(&mut self, place: Place, value: Option<&V>, message: Message)
    where
        V: List<Item: PartialEq + Repairable>,
    {
        let (Some(list), None) = (value, &self.gathered) else { return };
        // Only items with the same scalars can be equal, which spares comparing every pair.
        let by_value = |text: String| Number::parse(&text).map_or(text, |number| number.to_string());
        let keyed = list.items().map(|item| (self.gather(item).into_iter().map(by_value).collect::<Vec<_>>(), item));
        for issue in unique_items_breaches(keyed) {
            self.report(place, message, issue);
        }
    }

    pub fn each<V: Each>(
        &mut self,
        place: Place,
        value: Option<&V>,
        mut rules: impl FnMut(&mut Self, Option<&V::Item>),
    ) {
        let entered = self.enter();
        if let Some(value) = value {
            value.each(self, &mut |checker, item| rules(checker, Some(item)));
        }
        self.leave_place(entered, place);
    }

    pub fn check<V: ?Sized, E: Display>(
        &mut self,
        place: Place,
        value: Option<&V>,
        check: impl FnOnce(&V) -> Result<(), E>,
        message: Message,
    ) {
        self.observed.has_skipped_check |= !self.pass.runs_checks();
        if self.pass.runs_checks()
            && self.stage != Stage::Written
            && let Some(Err(error)) = value.map(check)
        {
            self.report(place, message, Issue::here(Code::Check, one_line(&error.to_string())));
        }
    }

    pub fn check_with<C: Any, V: ?Sized, E: Display>(
        &mut self,
        place: Place,
        value: Option<&V>,
        check: impl FnOnce(&V, &C) -> Result<(), E>,
        message: Message,
    ) {
        match self.contexts.iter().rev().find_map(|context| context.value.downcast_ref()) {
            Some(context) => self.check(place, value, |value| check(value, context), message),
            None => self.lacks(place, &format!("a context of type `{}`", std::any::type_name::<C>())),
        }
    }

    pub fn confidence<V: Numeric>(&mut self, place: Place, value: Option<&V>, message: Message) {
        self.range(place, value, Range::UNIT, message);
        if self.stage != Stage::Written
            && let Some(number) = value.and_then(V::number).map(Number::to_f64)
        {
            self.observed.confidence = Some(self.observed.confidence.map_or(number, |lowest| lowest.min(number)));
        }
    }
}

impl std::fmt::Debug for Checker<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checker").finish_non_exhaustive()
    }
}
