//! The `grounded` rule.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet, VecDeque};

use super::pass::Stage;
use super::{Checker, Each, Located, Place};
use crate::model::issue::{Code, Issue};
use crate::model::path::Path;
use crate::model::rules::{Scalar, ToNumber, for_numbers};
use crate::parse::search::{Coverage, Sought};

#[diagnostic::on_unimplemented(
    message = "`grounded` cannot look for a `{Self}` in the input",
    label = "use it on a string, a number, a date, a unit enum or a list of them"
)]
pub trait Groundable {
    fn ground(&self, checker: &mut Checker<'_>, or_none: bool);
}

#[diagnostic::on_unimplemented(
    message = "`grounded(or_none)` needs an `Option` or a `Vec`, and `{Self}` is neither",
    label = "write plain `grounded`, or make the field an `Option`"
)]
pub trait Removable {}

impl<T> Removable for Option<T> {}
impl<T> Removable for Vec<T> {}

impl Checker<'_> {
    pub fn grounded<V: Groundable>(&mut self, place: Place, value: Option<&V>, message: Option<&'static str>) {
        self.ground_field(place, value, false, message);
    }

    pub fn grounded_or_none<V: Groundable + Removable>(
        &mut self,
        place: Place,
        value: Option<&V>,
        message: Option<&'static str>,
    ) {
        self.ground_field(place, value, true, message);
    }

    fn ground_field(&mut self, place: Place, value: Option<&impl Groundable>, or_none: bool, message: Option<&str>) {
        let is_past_writing = self.stage == Stage::Normalized || self.stage == Stage::Written && self.is_by_hand;
        if is_past_writing {
            return;
        }
        if self.input.is_none() {
            return self.lacks(place, "the input text");
        }
        let entered = self.enter();
        if let Some(value) = value {
            value.ground(self, or_none);
        }
        for issue in self.findings.issues_since(entered.0) {
            *issue = issue.clone().worded(message);
        }
        self.leave_place(entered, place);
    }

    /// With `is_name`, the value is an enum's word, which the input may spell as prose.
    pub fn locate(&mut self, value: Option<Scalar<'_>>, is_name: bool, or_none: bool) {
        let Some(value) = value else { return };
        let sought = match &value {
            Scalar::Text(name) if is_name => Sought::Name(name),
            Scalar::Text(text) => Sought::Text(text),
            Scalar::Number(number) => Sought::Number(*number),
            Scalar::Null | Scalar::Bool(_) => Sought::Text(""),
        };
        self.seek(sought, &value, or_none);
    }

    pub(super) fn seek(&mut self, sought: Sought<'_>, value: &Scalar<'_>, or_none: bool) {
        let located = match self.input.and_then(|input| input.find(sought, self.locale, 1).pop()) {
            Some(_) => Located::Found,
            // The picture may show it.
            None if or_none && self.input.is_some_and(|input| input.coverage() != Coverage::Whole) => return,
            None if or_none && self.pass.may_remove() => Located::Removed,
            None => {
                let wanted = "a value that the input states, as it is written there";
                return self.report(Place::HERE, None, Issue::expected(Code::Grounded, wanted, value.to_string()));
            }
        };
        self.observed.located.push((Path::default(), located));
    }
}

#[cfg(any(feature = "chrono", feature = "jiff"))]
macro_rules! dates {
    ($($ty:ty),*) => {$(
        impl Groundable for $ty {
            fn ground(&self, checker: &mut Checker<'_>, or_none: bool) {
                let text = self.to_string();
                checker.seek(Sought::Date(&text), &Scalar::Text(Cow::Borrowed(&text)), or_none);
            }
        }
    )*};
}
#[cfg(feature = "chrono")]
dates!(chrono::NaiveDate, chrono::NaiveDateTime, chrono::DateTime<chrono::FixedOffset>);
#[cfg(feature = "jiff")]
dates!(jiff::civil::Date, jiff::civil::DateTime, jiff::Zoned);

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Groundable for $ty {
            fn ground(&self, checker: &mut Checker<'_>, or_none: bool) {
                checker.locate(Some(Scalar::Text(Cow::Borrowed(self))), false, or_none);
            }
        }
    )*};
}
strings!(String, Box<str>, std::sync::Arc<str>, Cow<'_, str>);

macro_rules! number {
    ($ty:ty) => {
        impl Groundable for $ty {
            fn ground(&self, checker: &mut Checker<'_>, or_none: bool) {
                checker.locate(Some(Scalar::Number(self.to_number())), false, or_none);
            }
        }
    };
}
for_numbers!(number);

impl<T: Groundable> Groundable for Option<T> {
    fn ground(&self, checker: &mut Checker<'_>, or_none: bool) {
        let Some(value) = self else { return };
        let start = checker.observed.located.len();
        value.ground(checker, or_none);
        let located = &mut checker.observed.located;
        if located.len() > start && located[start..].iter().all(|(_, located)| *located == Located::Removed) {
            located.truncate(start);
            located.push((Path::default(), Located::Nulled));
        }
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty: $can_shrink:literal),*) => {$(
        impl<T: Groundable, $($generics)*> Groundable for $ty {
            fn ground(&self, checker: &mut Checker<'_>, or_none: bool) {
                self.each(checker, &mut |checker, item| item.ground(checker, or_none && $can_shrink));
            }
        }
    )*};
}
// A set has lost the order of the reply, so its items cannot be found there again.
lists!([] Vec<T>: true, [] VecDeque<T>: true, [const N: usize] [T; N]: false, [] BTreeSet<T>: false, [S] HashSet<T, S>: false);
