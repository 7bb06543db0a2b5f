//! The kinds of field that rules apply to. Each sees through `Option` and pointers, and explains a misuse.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use super::number::for_numbers;
use super::{Length, Number, Scalar, ToNumber, Unit};

#[diagnostic::on_unimplemented(
    message = "this rule needs a number, and `{Self}` is not one",
    label = "for a string, list or map, write `length(…)`"
)]
pub trait Numeric {
    const NOUN: &'static str;
    fn number(&self) -> Option<Number>;
}

#[diagnostic::on_unimplemented(
    message = "this rule needs a string, and `{Self}` is not one",
    label = "for the items of a list, write `each(…)` around the rule"
)]
pub trait Textual {
    fn text(&self) -> Option<&str>;
}

#[diagnostic::on_unimplemented(
    message = "`length` needs a string, list or map, and `{Self}` is none of them",
    label = "for a number, write `range(…)`"
)]
pub trait Measurable {
    const UNIT: Unit;
    fn size(&self) -> Option<usize>;

    /// Spares a count where that is costly.
    fn is_surely_within(&self, _: Length) -> bool {
        false
    }
}

#[diagnostic::on_unimplemented(
    message = "this `one_of` lists values of another type than `{Self}`",
    label = "list strings for a string field, and numbers for a number field"
)]
pub trait Choice<Listed> {
    fn choice(&self) -> Option<Scalar<'_>>;
}

/// What `one_of` may list.
#[diagnostic::on_unimplemented(message = "`one_of` cannot list a `{Self}`", label = "write a string or a number")]
pub trait Listed: Copy {
    type Kind;
    fn scalar(self) -> Scalar<'static>;
}

impl Listed for &'static str {
    type Kind = String;

    fn scalar(self) -> Scalar<'static> {
        Scalar::Text(self.into())
    }
}

#[diagnostic::on_unimplemented(
    message = "this rule needs a list, and `{Self}` is not one",
    label = "use it on a `Vec`"
)]
pub trait List {
    type Item;
    fn items(&self) -> impl Iterator<Item = &Self::Item>;
}

macro_rules! number {
    ($ty:ty) => {
        impl Numeric for $ty {
            const NOUN: &'static str = <$ty as ToNumber>::NOUN;

            #[inline]
            fn number(&self) -> Option<Number> {
                Some(self.to_number())
            }
        }

        impl Choice<Number> for $ty {
            fn choice(&self) -> Option<Scalar<'_>> {
                Some(self.scalar())
            }
        }

        impl Listed for $ty {
            type Kind = Number;

            fn scalar(self) -> Scalar<'static> {
                Scalar::Number(self.to_number())
            }
        }
    };
}
for_numbers!(number);

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Textual for $ty {
            #[inline]
            fn text(&self) -> Option<&str> {
                Some(self)
            }
        }

        impl Measurable for $ty {
            const UNIT: Unit = Unit::Characters;

            #[inline]
            fn size(&self) -> Option<usize> {
                Some(self.chars().count())
            }

            #[inline]
            fn is_surely_within(&self, length: Length) -> bool {
                length.contains(self.len()) && length.contains(self.len().div_ceil(4))
            }
        }

        impl Choice<String> for $ty {
            fn choice(&self) -> Option<Scalar<'_>> {
                Some(Scalar::Text(Cow::Borrowed(self)))
            }
        }
    )*};
}
strings!(str, String, Cow<'_, str>);

macro_rules! measurable {
    ($unit:ident: $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Measurable for $ty {
            const UNIT: Unit = Unit::$unit;

            fn size(&self) -> Option<usize> {
                Some(self.len())
            }
        }
    )*};
}
measurable!(Entries: [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>);

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        measurable!(Items: [$($generics)*] $ty);

        impl<$($generics)*> List for $ty {
            type Item = T;

            fn items(&self) -> impl Iterator<Item = &T> {
                self.iter()
            }
        }
    )*};
}
lists!(
    [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>,
    [T] BinaryHeap<T>, [T] BTreeSet<T>, [T, S] HashSet<T, S>
);

macro_rules! see_through {
    ($($wrapper:ident<T $(: ?$sized:ident)?> by $inner:expr),*) => {$(
        impl<T: Numeric> Numeric for $wrapper<T> {
            const NOUN: &'static str = T::NOUN;

            fn number(&self) -> Option<Number> {
                $inner(self).and_then(T::number)
            }
        }

        impl<T: Textual $(+ ?$sized)?> Textual for $wrapper<T> {
            fn text(&self) -> Option<&str> {
                $inner(self).and_then(T::text)
            }
        }

        impl<T: Measurable $(+ ?$sized)?> Measurable for $wrapper<T> {
            const UNIT: Unit = T::UNIT;

            fn size(&self) -> Option<usize> {
                $inner(self).and_then(T::size)
            }
        }

        impl<K, T: Choice<K> $(+ ?$sized)?> Choice<K> for $wrapper<T> {
            fn choice(&self) -> Option<Scalar<'_>> {
                $inner(self).and_then(T::choice)
            }
        }

        impl<T: List $(+ ?$sized)?> List for $wrapper<T> {
            type Item = T::Item;

            fn items(&self) -> impl Iterator<Item = &T::Item> {
                $inner(self).into_iter().flat_map(T::items)
            }
        }
    )*};
}
see_through!(
    Option<T> by Option::as_ref, Box<T: ?Sized> by pointee, Rc<T: ?Sized> by pointee, Arc<T: ?Sized> by pointee
);

fn pointee<P: std::ops::Deref>(pointer: &P) -> Option<&P::Target> {
    Some(pointer)
}
