//! `Repairable` for the types that hold others.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Checker, Place, Repairable, Step, Subtree, TreeDecoder};
use crate::model::issue::Code;
use crate::model::path::{Path, Segment};
use crate::model::rules::Scalar;

#[diagnostic::on_unimplemented(
    message = "`each` needs a list or a map, and `{Self}` is neither",
    label = "write the rule without `each`"
)]
pub trait Each {
    type Item;
    fn each<'c>(&self, checker: &mut Checker<'c>, visit: &mut impl FnMut(&mut Checker<'c>, &Self::Item));
}

macro_rules! lists {
    ($ordered:literal, $normalize:ident, $holder:path: $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T, $($generics)*> Each for $ty {
            type Item = T;

            #[inline]
            fn each<'c>(&self, checker: &mut Checker<'c>, visit: &mut impl FnMut(&mut Checker<'c>, &T)) {
                for (index, item) in self.iter().enumerate() {
                    let entered = checker.enter();
                    visit(checker, item);
                    checker.leave(entered, || $ordered.then_some(Segment::Index(index)));
                }
            }
        }

        impl<T: Repairable, $($generics)*> Repairable for $ty
        where
            Self: DeserializeOwned + JsonSchema + $holder + 'static,
        {
            fn __normalize(&mut self) {
                $normalize::<T, _>(self);
            }

            fn __check(&self, checker: &mut Checker<'_>) {
                checker.observed.may_have_merged |= !$ordered && has_spellings::<T>();
                self.each(checker, &mut Checker::visit);
            }

            fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
                let failures = parts.failures();
                parts.items::<T>(part);
                let whole = parts.whole::<Self>(part, failures);
                whole.inspect(|list| parts.expect_size(part, list.len(), Code::UniqueItems, "item"))
            }
        }
    )*};
}
lists!(true, in_place, Sized: [] Vec<T>, [] VecDeque<T>, [] LinkedList<T>, [] Box<[T]>, [const N: usize] [T; N]);
// A set's order is not the reply's, so its items have no index.
lists!(false, rebuilt, Rebuildable<T>: [] BinaryHeap<T>, [] BTreeSet<T>, [S] HashSet<T, S>);

/// A collection whose members cannot be changed in place.
pub trait Rebuildable<T>: Default + IntoIterator<Item = T> + FromIterator<T> {}

impl<T, C: Default + IntoIterator<Item = T> + FromIterator<T>> Rebuildable<T> for C {}

fn in_place<'a, T: Repairable, Items: IntoIterator<Item = &'a mut T>>(items: Items) {
    items.into_iter().for_each(T::__normalize);
}

fn rebuilt<T: Repairable, C: Rebuildable<T>>(members: &mut C) {
    rebuild(members, T::__normalize);
}

pub(super) fn rebuild<T, C: Rebuildable<T>>(members: &mut C, change: impl Fn(&mut T)) {
    let changed = |mut member: T| {
        change(&mut member);
        member
    };
    *members = std::mem::take(members).into_iter().map(changed).collect();
}

macro_rules! maps {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<K: Repairable, V, $($generics)*> Each for $ty {
            type Item = V;

            fn each<'c>(&self, checker: &mut Checker<'c>, visit: &mut impl FnMut(&mut Checker<'c>, &V)) {
                entries(self.iter(), checker, |checker, _, value| visit(checker, value));
            }
        }

        impl<K: Repairable, V: Repairable, $($generics)*> Repairable for $ty
        where
            Self: DeserializeOwned + JsonSchema + Rebuildable<(K, V)> + 'static,
        {
            fn __normalize(&mut self) {
                rebuilt::<(K, V), _>(self);
            }

            fn __check(&self, checker: &mut Checker<'_>) {
                checker.observed.may_have_merged |= has_spellings::<K>();
                entries(self.iter(), checker, |checker, key, value| {
                    checker.visit(key);
                    checker.visit(value);
                });
            }

            fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
                let failures = parts.failures();
                parts.entries::<K, V>(part);
                let whole = parts.whole::<Self>(part, failures);
                whole.inspect(|map| parts.expect_size(part, map.len(), Code::DuplicateKey, "key"))
            }
        }
    )*};
}
maps!([] BTreeMap<K, V>, [S] HashMap<K, V, S>);

/// Whether texts that differ may decode to equal values, as `1.0` and `1.00` do.
fn has_spellings<T: 'static>() -> bool {
    TypeId::of::<T>() != TypeId::of::<String>()
}

fn entries<'m, 'c, K: Repairable, V: 'm>(
    entries: impl Iterator<Item = (&'m K, &'m V)>,
    checker: &mut Checker<'c>,
    mut visit: impl FnMut(&mut Checker<'c>, &K, &V),
) {
    let start = checker.enter();
    for (key, value) in entries {
        let entered = checker.enter();
        visit(checker, key, value);
        checker.leave(entered, || key.__scalar().map(|key| Segment::Key(key.into_text())));
    }
    // A hash map's order differs from run to run, and feedback must not.
    let entry = |path: &Path| path.0.first().map(|key| format!("{key:?}"));
    checker.findings.issues_since(start.0).sort_by_cached_key(|issue| entry(&issue.path));
    checker.observed.located[start.1..].sort_by_cached_key(|(path, _)| entry(path));
}

impl<T: Each> Each for Option<T> {
    type Item = T::Item;

    fn each<'c>(&self, checker: &mut Checker<'c>, visit: &mut impl FnMut(&mut Checker<'c>, &T::Item)) {
        self.iter().for_each(|inner| inner.each(checker, visit));
    }
}

impl<T: Repairable> Repairable for Option<T> {
    const __IS_OPTION: bool = true;

    #[inline]
    fn __check(&self, checker: &mut Checker<'_>) {
        self.iter().for_each(|value| value.__check(checker));
    }

    fn __normalize(&mut self) {
        self.iter_mut().for_each(T::__normalize);
    }

    fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
        if parts.is_null(part) { Some(None) } else { T::__check_parts(part, parts).map(Some) }
    }

    fn __scalar(&self) -> Option<Scalar<'_>> {
        self.as_ref().map_or(Some(Scalar::Null), T::__scalar)
    }
}

macro_rules! pointers {
    ($($pointer:ident: $get_mut:expr),*) => {$(
        impl<T: Repairable> Repairable for $pointer<T>
        where
            Self: DeserializeOwned,
        {
            const __IS_OPTION: bool = T::__IS_OPTION;

            fn __check(&self, checker: &mut Checker<'_>) {
                T::__check(self, checker);
            }

            fn __normalize(&mut self) {
                $get_mut(self).into_iter().for_each(|value: &mut T| value.__normalize());
            }

            fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
                T::__check_parts(part, parts).map(Self::new)
            }

            fn __scalar(&self) -> Option<Scalar<'_>> {
                T::__scalar(self)
            }
        }
    )*};
}
// A value that has just been decoded is not shared.
pointers!(Box: boxed::<T>, Rc: Rc::get_mut, Arc: Arc::get_mut);

fn boxed<T>(value: &mut T) -> Option<&mut T> {
    Some(value)
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Repairable),*> Repairable for ($($item,)*) {
            fn __check(&self, checker: &mut Checker<'_>) {
                $(checker.nested(Place { steps: &[Step::Index($index)], sensitive: false }, &self.$index);)*
            }

            fn __normalize(&mut self) {
                $(self.$index.__normalize();)*
            }

            fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
                let failures = parts.failures();
                $(parts.field(part, Place { steps: &[Step::Index($index)], sensitive: false }, TreeDecoder::value::<$item>, None);)*
                parts.whole(part, failures)
            }
        }
    )*};
}
tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
