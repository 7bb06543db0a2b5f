//! Lifts Rust values into the terms of a cross rule, and lowers results back for plain Rust.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::Amount;
use crate::model::rules::{ToNumber, for_numbers};

/// A type with a term of its own. `None` is unknown.
#[diagnostic::on_unimplemented(
    message = "`cross` cannot calculate with `{Self}`",
    label = "use a number, a date or a duration; for a newtype, its `.0`"
)]
pub trait Operand {
    type Term<'a>
    where
        Self: 'a;
    fn term(&self) -> Option<Self::Term<'_>>;
}

#[diagnostic::on_unimplemented(message = "`cross` cannot sum `{Self}`", label = "map the items to numbers first")]
pub trait Summand {
    fn amount(&self) -> Option<Amount>;
}

impl<T: Summand> Summand for &T {
    fn amount(&self) -> Option<Amount> {
        T::amount(self)
    }
}

impl<T: Summand> Summand for Option<T> {
    fn amount(&self) -> Option<Amount> {
        self.as_ref()?.amount()
    }
}

macro_rules! number {
    ($ty:ty) => {
        impl Operand for $ty {
            type Term<'a> = Amount;

            #[inline]
            fn term(&self) -> Option<Amount> {
                Some(self.to_number().into())
            }
        }

        impl Summand for $ty {
            fn amount(&self) -> Option<Amount> {
                self.term()
            }
        }
    };
}
for_numbers!(number);

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Operand for $ty {
            type Term<'a> = Plain<'a, str> where Self: 'a;

            fn term(&self) -> Option<Plain<'_, str>> {
                Some(Plain(self))
            }
        }
    )*};
}
strings!(str, String, Cow<'_, str>);

impl Operand for bool {
    type Term<'a> = bool;

    fn term(&self) -> Option<bool> {
        Some(*self)
    }
}

impl<T: Operand> Operand for Option<T> {
    type Term<'a>
        = T::Term<'a>
    where
        T: 'a;

    fn term(&self) -> Option<T::Term<'_>> {
        self.as_ref()?.term()
    }
}

macro_rules! pointers {
    ($($ty:ty),*) => {$(
        impl<T: Operand + ?Sized> Operand for $ty {
            type Term<'a> = T::Term<'a> where Self: 'a;

            fn term(&self) -> Option<T::Term<'_>> {
                T::term(self)
            }
        }
    )*};
}
pointers!(&T, Box<T>, Rc<T>, Arc<T>);

/// Any other value, compared by its own `PartialEq` and `PartialOrd`.
#[derive(Debug)]
pub struct Plain<'a, T: ?Sized>(pub(super) &'a T);

/// `(&&&Leaf(&value)).lift()` picks the first of the three traits below that applies.
#[derive(Debug)]
pub struct Leaf<'a, T: ?Sized>(pub &'a T);

pub trait LiftOperand<'a, T: Operand + ?Sized + 'a> {
    fn lift(&self) -> Option<T::Term<'a>>;
}

impl<'a, T: Operand + ?Sized> LiftOperand<'a, T> for &&Leaf<'a, T> {
    #[inline]
    fn lift(&self) -> Option<T::Term<'a>> {
        self.0.term()
    }
}

pub trait LiftOption<'a, T> {
    fn lift(&self) -> Option<Plain<'a, T>>;
}

impl<'a, T> LiftOption<'a, T> for &Leaf<'a, Option<T>> {
    fn lift(&self) -> Option<Plain<'a, T>> {
        self.0.as_ref().map(Plain)
    }
}

pub trait LiftPlain<'a, T: ?Sized> {
    fn lift(&self) -> Option<Plain<'a, T>>;
}

impl<'a, T: ?Sized> LiftPlain<'a, T> for Leaf<'a, T> {
    fn lift(&self) -> Option<Plain<'a, T>> {
        Some(Plain(self.0))
    }
}

/// A Rust type that a term can become.
#[diagnostic::on_unimplemented(message = "`cross` cannot hand this result on as a `{Self}`")]
pub trait FromTerm<Term>: Sized + Default {
    fn from_term(term: Term) -> Option<Self>;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl FromTerm<Amount> for $ty {
            fn from_term(amount: Amount) -> Option<Self> {
                Self::try_from(amount.to_i128()?).ok()
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl FromTerm<Amount> for f64 {
    fn from_term(amount: Amount) -> Option<Self> {
        Some(amount.to_f64())
    }
}

impl FromTerm<Amount> for f32 {
    fn from_term(amount: Amount) -> Option<Self> {
        Some(amount.to_f64() as f32)
    }
}

#[cfg(feature = "rust_decimal")]
impl FromTerm<Amount> for rust_decimal::Decimal {
    fn from_term(amount: Amount) -> Option<Self> {
        amount.to_decimal()
    }
}
