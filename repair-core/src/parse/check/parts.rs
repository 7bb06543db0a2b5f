//! Decodes a value part by part where the whole cannot be decoded, so that every rule that can run does.

use fnv::FnvHashSet;
use serde::de::DeserializeOwned;

use super::decode::{KeyDecoder, KeyProbe};
use super::pass::Stage;
use super::{Checker, DecodeError, Decoder, Place, Repairable, Step};
use crate::model::issue::{Code, Issue};
use crate::model::path::Segment;
use crate::model::rules::Scalar;
use crate::parse::align::describe;
use crate::parse::read::{Member, Tree, Value};
use crate::util::text::one_line;

/// A value of the fitted tree.
#[derive(Clone, Debug)]
pub struct Subtree {
    value: Value,
    /// Keys of this object that belong to the type around a flattened one.
    taken: Vec<&'static str>,
}

impl From<Value> for Subtree {
    fn from(value: Value) -> Self {
        Self { value, taken: Vec::new() }
    }
}

impl Subtree {
    /// What is left for flattened fields, once `keys` are taken.
    pub fn without(&self, keys: &[&'static str]) -> Self {
        Self { value: self.value, taken: [&self.taken, keys].concat() }
    }
}

#[derive(Debug)]
pub struct TreeDecoder<'a, 't> {
    pub checker: Checker<'a>,
    tree: &'a mut Tree<'t>,
    choices: &'a FnvHashSet<(Value, u64)>,
    /// Whether to go into the parts even of a value that decodes.
    always: bool,
    /// Whether the type has a normaliser anywhere.
    pub(crate) normalizes: bool,
    /// How many parts have failed to decode; a whole with such a part has nothing to add.
    failures: usize,
}

impl<'a, 't> TreeDecoder<'a, 't> {
    pub(crate) fn new(
        checker: Checker<'a>,
        tree: &'a mut Tree<'t>,
        choices: &'a FnvHashSet<(Value, u64)>,
        always: bool,
    ) -> Self {
        Self { checker, tree, choices, always, normalizes: false, failures: 0 }
    }

    /// Decodes and checks a value.
    #[inline]
    pub fn value<T: Repairable>(&mut self, part: &Subtree) -> Option<T> {
        if !self.always
            && let Ok(mut value) = T::deserialize(self.decoder(part))
        {
            self.normalize(&mut value);
            self.checker.visit(&value);
            return Some(value);
        }
        T::__check_parts(part, self)
    }

    #[inline]
    fn normalize<T: Repairable>(&self, value: &mut T) {
        if self.normalizes {
            value.__normalize();
        }
    }

    fn normalized<T: Repairable>(&self, mut value: T) -> T {
        self.normalize(&mut value);
        value
    }

    /// Reads a field whose normalisers are yet to run, with no rule but `grounded`.
    pub fn as_written<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.checker.stage, Stage::Written);
        let value = read(self);
        self.checker.stage = outer;
        value
    }

    fn decoder(&mut self, part: &Subtree) -> Decoder<'_> {
        let value = match part.value {
            Value::Object(members) if !part.taken.is_empty() => {
                let is_left = |member: &&Member| !part.taken.contains(&self.tree.text(member.key));
                let left: Vec<_> = self.tree.members(members).iter().filter(is_left).copied().collect();
                Value::Object(self.tree.collect(left))
            }
            value => value,
        };
        Decoder { tree: self.tree, value }
    }

    /// Decodes by `decode`, and reports its error unless that is of a value with an issue already.
    pub fn decode_with<T>(
        &mut self,
        part: &Subtree,
        decode: impl FnOnce(Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Option<T> {
        decode(self.decoder(part)).map_err(|error| self.failed(error, part.value)).ok()
    }

    fn failed(&mut self, error: DecodeError, value: Value) {
        self.failures += 1;
        if let Some(message) = error.0 {
            let got = (!matches!(value, Value::List(_) | Value::Object(_))).then(|| describe(self.tree, value));
            self.checker.findings.issues.push(|| Issue { got, ..Issue::here(Code::Decode, one_line(&message)) });
        }
    }

    /// A value whose type has no rules to run.
    pub fn opaque<T: DeserializeOwned>(&mut self, part: &Subtree) -> Option<T> {
        self.decode_with(part, |decoder| T::deserialize(decoder))
    }

    /// A value that serde builds from a `Source`, whose rules come first.
    pub fn converted<SearchIndex: Repairable, T: Repairable>(&mut self, part: &Subtree) -> Option<T> {
        let issues = self.checker.findings.issues.total;
        let pass = self.checker.pass;
        self.checker.pass = pass.with_checks();
        let stage = std::mem::replace(&mut self.checker.stage, Stage::Only);
        let source = self.value::<SearchIndex>(part);
        self.checker.pass = pass;
        self.checker.stage = stage;
        source?;
        // The conversion may rely on the rules of its source.
        if self.checker.findings.issues.total > issues {
            self.failures += 1;
            return None;
        }
        self.leaf(part)
    }

    /// A value without parts of its own.
    pub(super) fn leaf<T: Repairable>(&mut self, part: &Subtree) -> Option<T> {
        self.whole(part, self.failures).inspect(|value| self.checker.visit(value))
    }

    /// A string of a JSON Schema `format`, whose own errors ("premature end of input") would not help a model.
    pub(super) fn formatted<T: Repairable>(&mut self, part: &Subtree, format: &str) -> Option<T> {
        let reword = |error: DecodeError| {
            DecodeError(error.0.map(|_| format!("expected {}", crate::model::schema::format_words(format)).into()))
        };
        self.decode_with(part, |decoder| T::deserialize(decoder).map_err(reword))
    }

    pub fn failures(&self) -> usize {
        self.failures
    }

    /// The whole, unless a part has failed since `failures` was read.
    pub fn whole<T: Repairable>(&mut self, part: &Subtree, failures: usize) -> Option<T> {
        if self.failures > failures {
            return None;
        }
        self.opaque(part).map(|value| self.normalized(value))
    }

    /// The whole of an enum with untagged variants. `check` goes through the parts of the variant that fits the schema,
    /// and `is_checked` tells whether serde has built that one: it also takes a list for a struct, and goes on to a later
    /// variant where one does not decode.
    pub fn untagged<T: Repairable>(
        &mut self,
        part: &Subtree,
        check: impl FnOnce(&mut Self),
        is_checked: impl FnOnce(&Self, &T) -> bool,
    ) -> Option<T> {
        let failures = self.failures;
        let located = self.checker.observed.located.len();
        let fresh = self.checker.findings.fresh();
        let earlier = std::mem::replace(&mut self.checker.findings, fresh);
        check(self);
        let found = std::mem::replace(&mut self.checker.findings, earlier);
        match T::deserialize(self.decoder(part)).map(|value| self.normalized(value)) {
            Ok(value) if self.failures > failures || !is_checked(self, &value) => {
                self.failures = failures;
                self.checker.observed.located.truncate(located);
                self.checker.visit(&value);
                Some(value)
            }
            Ok(value) => {
                self.checker.findings.append(found);
                Some(value)
            }
            Err(_) => {
                self.checker.findings.append(found);
                self.whole(part, failures)
            }
        }
    }

    /// Reads the field at `place` by `read`. `absent` gives its default.
    pub fn field<T>(
        &mut self,
        part: &Subtree,
        place: Place,
        read: fn(&mut Self, &Subtree) -> Option<T>,
        absent: Option<fn() -> T>,
    ) -> Option<T> {
        let mut found = Some(part.clone());
        for step in place.steps {
            found = match (found?.value, step) {
                (object @ Value::Object(_), Step::Key(key)) => self.tree.get(object, key),
                (Value::List(items), Step::Index(index)) => self.tree.members(items).get(*index).map(|item| item.value),
                _ => return None,
            }
            .map(Subtree::from);
        }
        let entered = self.checker.enter();
        let value = match (found, absent) {
            (None, Some(default)) => Some(default()),
            (found, _) => read(self, &found.unwrap_or(Value::Null.into())),
        };
        self.checker.leave_place(entered, place);
        value
    }

    /// Reads a flattened field from what is left of the object at `place`, and takes its keys.
    pub fn flattened<T: DeserializeOwned>(
        &mut self,
        rest: &mut Subtree,
        place: Place,
        read: fn(&mut Self, &Subtree) -> Option<T>,
    ) -> Option<T> {
        let inner = self.within(rest, place)?;
        let entered = self.checker.enter();
        let value = read(self, &inner);
        self.checker.leave_place(entered, place);
        let _ = T::deserialize(KeyProbe(&mut rest.taken));
        value
    }

    /// Like `flattened`, for an `Option`.
    pub fn flattened_option<T: DeserializeOwned>(
        &mut self,
        rest: &mut Subtree,
        place: Place,
        read: fn(&mut Self, &Subtree) -> Option<T>,
    ) -> Option<Option<T>> {
        /// serde reads flattened fields from a buffer, which cannot give all types, and makes `None` of a failure.
        #[derive(serde::Deserialize)]
        struct Buffered<T> {
            #[serde(flatten)]
            _inner: T,
        }

        let inner = self.within(rest, place)?;
        if !self.chose(&inner, std::any::type_name::<T>()) {
            return Some(None);
        }
        let value = self.flattened(rest, place, read)?;
        self.opaque::<Buffered<T>>(&inner)?;
        Some(Some(value))
    }

    fn within(&self, part: &Subtree, place: Place) -> Option<Subtree> {
        let value = place.steps.iter().try_fold(part.value, |value, step| match step {
            Step::Key(key) => self.tree.get(value, key),
            Step::Index(_) => None,
        });
        value
            .filter(|value| matches!(value, Value::Object(_)))
            .map(|value| Subtree { value, taken: part.taken.clone() })
    }

    /// Whether the value was fitted to this untagged variant.
    pub fn chose(&self, part: &Subtree, label: &str) -> bool {
        self.choices.contains(&(part.value, crate::util::hash::stable(label)))
    }

    pub fn has_key(&self, part: &Subtree, key: &str) -> bool {
        self.tree.get(part.value, key).is_some()
    }

    pub fn has_tag(&self, part: &Subtree, tag: &str, word: &str) -> bool {
        matches!(self.tree.get(part.value, tag), Some(Value::String(text)) if self.tree.text(text) == word)
    }

    pub(super) fn is_null(&self, part: &Subtree) -> bool {
        part.value == Value::Null
    }

    pub(super) fn items<T: Repairable>(&mut self, part: &Subtree) {
        let Value::List(items) = part.value else { return };
        for (index, at) in items.range().enumerate() {
            let entered = self.checker.enter();
            self.value::<T>(&self.tree.member(at).value.into());
            self.checker.leave(entered, || Some(Segment::Index(index)));
        }
    }

    /// Reports a set or map that holds fewer members than were sent.
    pub(super) fn expect_size(&mut self, part: &Subtree, size: usize, code: Code, member: &str) {
        let (Value::List(members) | Value::Object(members)) = part.value else { return };
        let sent = self.tree.members(members).iter().filter(|member| !part.taken.contains(&self.tree.text(member.key)));
        if sent.count() > size {
            let message = format!("expected each {member} once, but two are spellings of the same value");
            self.checker.findings.issues.push(|| Issue::here(code, message));
        }
    }

    pub(super) fn entries<K: Repairable, V: Repairable>(&mut self, part: &Subtree) {
        let Value::Object(members) = part.value else { return };
        for at in members.range() {
            let (entered, member) = (self.checker.enter(), self.tree.member(at));
            let key = self.tree.text(member.key).to_owned();
            if part.taken.contains(&key.as_str()) {
                continue;
            }
            match K::deserialize(KeyDecoder(&key)) {
                Ok(key) => self.checker.visit(&self.normalized(key)),
                // A key that `align` refused has its issue.
                Err(_) if matches!(member.value, Value::Invalid(_)) => self.failures += 1,
                Err(error) => self.failed(error, Value::String(member.key)),
            }
            self.value::<V>(&member.value.into());
            self.checker.leave(entered, || Some(Segment::Key(key)));
        }
    }
}

/// A field decoded by `with`, whose type need not be `Repairable`.
///
/// `(&Foreign(&value)).nested(…)` runs its rules if it is. The derive bounds type parameters, so that holds in generic
/// code too.
#[derive(Debug)]
pub struct Foreign<'a, T>(pub &'a T);

pub trait Nested<'a> {
    fn nested(&self, checker: &mut Checker<'_>, place: Place);
    fn scalar(&self) -> Option<Scalar<'a>>;
}

impl<'a, T: Repairable> Nested<'a> for Foreign<'a, T> {
    fn scalar(&self) -> Option<Scalar<'a>> {
        self.0.__scalar()
    }

    fn nested(&self, checker: &mut Checker<'_>, place: Place) {
        checker.nested(place, self.0);
    }
}

pub trait Unchecked {
    fn nested(&self, _: &mut Checker<'_>, _: Place) {}

    fn scalar(&self) -> Option<Scalar<'static>> {
        None
    }
}

impl<T> Unchecked for &Foreign<'_, T> {}
