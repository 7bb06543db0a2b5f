//! `Repairable` for the types that hold others.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Checker, Part, Parts, Place, Repairable, Step};
use crate::issue::Code;
use crate::path::Segment;
use crate::rules::Scalar;

#[diagnostic::on_unimplemented(
    message = "`each` needs a list or a map, and `{Self}` is neither",
    label = "write the rule without `each`"
)]
pub trait Each {
    type Item;
    fn each<'c>(&self, checker: &mut Checker<'c>, visit: &mut impl FnMut(&mut Checker<'c>, &Self::Item));
}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty: $ordered:literal),*) => {$(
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
            Self: DeserializeOwned + JsonSchema + 'static,
        {
            fn __check(&self, checker: &mut Checker<'_>) {
                checker.observed.may_have_merged |= !$ordered && has_spellings::<T>();
                self.each(checker, &mut Checker::visit);
            }

            fn __check_parts(part: &Part, parts: &mut Parts<'_, '_>) -> Option<Self> {
                let failures = parts.failures();
                parts.items::<T>(part);
                let whole = parts.whole::<Self>(part, failures);
                whole.inspect(|list| parts.expect_size(part, list.len(), Code::UniqueItems, "item"))
            }
        }
    )*};
}
// A set's order is not the reply's, so its items have no index.
lists!(
    [] Vec<T>: true, [] VecDeque<T>: true, [] LinkedList<T>: true, [] Box<[T]>: true, [const N: usize] [T; N]: true,
    [] BinaryHeap<T>: false, [] BTreeSet<T>: false, [S] HashSet<T, S>: false
);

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
            Self: DeserializeOwned + JsonSchema + 'static,
        {
            fn __check(&self, checker: &mut Checker<'_>) {
                checker.observed.may_have_merged |= has_spellings::<K>();
                entries(self.iter(), checker, |checker, key, value| {
                    checker.visit(key);
                    checker.visit(value);
                });
            }

            fn __check_parts(part: &Part, parts: &mut Parts<'_, '_>) -> Option<Self> {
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
    checker
        .findings
        .issues_since(start.0)
        .sort_by_cached_key(|issue| issue.path.0.first().map(|key| format!("{key:?}")));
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

    fn __check_parts(part: &Part, parts: &mut Parts<'_, '_>) -> Option<Self> {
        if parts.is_null(part) { Some(None) } else { T::__check_parts(part, parts).map(Some) }
    }

    fn __scalar(&self) -> Option<Scalar<'_>> {
        self.as_ref().map_or(Some(Scalar::Null), T::__scalar)
    }
}

macro_rules! pointers {
    ($($pointer:ident),*) => {$(
        impl<T: Repairable> Repairable for $pointer<T>
        where
            Self: DeserializeOwned,
        {
            const __IS_OPTION: bool = T::__IS_OPTION;

            fn __check(&self, checker: &mut Checker<'_>) {
                T::__check(self, checker);
            }

            fn __check_parts(part: &Part, parts: &mut Parts<'_, '_>) -> Option<Self> {
                T::__check_parts(part, parts).map(Self::new)
            }

            fn __scalar(&self) -> Option<Scalar<'_>> {
                T::__scalar(self)
            }
        }
    )*};
}
pointers!(Box, Rc, Arc);

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Repairable),*> Repairable for ($($item,)*) {
            fn __check(&self, checker: &mut Checker<'_>) {
                $(checker.nested(Place { steps: &[Step::Index($index)], sensitive: false }, &self.$index);)*
            }

            fn __check_parts(part: &Part, parts: &mut Parts<'_, '_>) -> Option<Self> {
                let failures = parts.failures();
                $(parts.field(part, Place { steps: &[Step::Index($index)], sensitive: false }, Parts::value::<$item>, None);)*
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
