//! What `trim`, `lowercase`, `uppercase` and `normalize` do to a field, and to the items and options in it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::Hash;
use std::marker::PhantomData;

use super::Repairable;
use super::collections::rebuild;

pub fn trim(value: &mut impl Editable) {
    value.edit(|text| text.trim().to_owned());
}

pub fn lowercase(value: &mut impl Editable) {
    value.edit(str::to_lowercase);
}

pub fn uppercase(value: &mut impl Editable) {
    value.edit(str::to_uppercase);
}

pub fn normalize<V, How>(value: &mut impl Normalizable<V, How>, function: impl Fn(V) -> V) {
    value.replace_by(&function);
}

#[diagnostic::on_unimplemented(
    message = "`trim`, `lowercase` and `uppercase` need a string, and `{Self}` is none",
    label = "write `normalize = function` for any other type"
)]
pub trait Editable {
    fn edit(&mut self, change: fn(&str) -> String);
}

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Editable for $ty {
            fn edit(&mut self, change: fn(&str) -> String) {
                *self = change(self).into();
            }
        }
    )*};
}
strings!(String, Box<str>, std::sync::Arc<str>, Cow<'_, str>);

/// The function's own type says whether it takes the field or what is in it; `How` keeps the impls from overlapping.
#[diagnostic::on_unimplemented(
    message = "this function takes `{V}`, and the field is `{Self}`",
    label = "write a `fn(V) -> V` for the field's type, or for the one in its `Option` or `Vec`"
)]
pub trait Normalizable<V, How> {
    fn replace_by(&mut self, function: &impl Fn(V) -> V);
}

#[derive(Debug)]
pub struct Inside<How>(PhantomData<How>);

/// A field cannot be moved out of a type with a `Drop`, so the function gets a copy.
impl<V: Clone> Normalizable<V, ()> for V {
    fn replace_by(&mut self, function: &impl Fn(V) -> V) {
        *self = function(self.clone());
    }
}

macro_rules! holders {
    ($($holder:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Editable> Editable for $holder<T> {
            fn edit(&mut self, change: fn(&str) -> String) {
                self.iter_mut().for_each(|inner| inner.edit(change));
            }
        }

        #[diagnostic::do_not_recommend]
        impl<V, How, T: Normalizable<V, How>> Normalizable<V, Inside<How>> for $holder<T> {
            fn replace_by(&mut self, function: &impl Fn(V) -> V) {
                self.iter_mut().for_each(|inner| inner.replace_by(function));
            }
        }
    )*};
}
holders!(Option, Vec, VecDeque);

/// A set's members cannot be changed in place, so it is built again.
macro_rules! sets {
    ($($set:ident: $($bound:path),*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Editable $(+ $bound)*> Editable for $set<T> {
            fn edit(&mut self, change: fn(&str) -> String) {
                rebuild(self, |member: &mut T| member.edit(change));
            }
        }

        #[diagnostic::do_not_recommend]
        impl<V, How, T: Normalizable<V, How> $(+ $bound)*> Normalizable<V, Inside<How>> for $set<T> {
            fn replace_by(&mut self, function: &impl Fn(V) -> V) {
                rebuild(self, |member: &mut T| member.replace_by(function));
            }
        }
    )*};
}
sets!(BTreeSet: Ord; HashSet: Eq, Hash;);

/// As [`Foreign`](super::Foreign): `(&mut ForeignMut(value)).normalize()` does nothing unless it is `Repairable`.
#[derive(Debug)]
pub struct ForeignMut<'a, T>(pub &'a mut T);

pub trait NormalizeNested {
    fn normalize(&mut self);
}

impl<T: Repairable> NormalizeNested for ForeignMut<'_, T> {
    fn normalize(&mut self) {
        self.0.__normalize();
    }
}

pub trait NormalizeNothing {
    fn normalize(&mut self) {}
}

impl<T> NormalizeNothing for &mut ForeignMut<'_, T> {}
