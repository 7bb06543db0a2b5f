//! What a `check` function on an `Option` field is given.

use std::borrow::Borrow;

/// The function's own parameter type picks the impl; `How` only keeps the two from overlapping.
#[diagnostic::on_unimplemented(
    message = "this check takes `&{A}`, and the field is `{Self}`",
    label = "take a reference to the value inside the `Option`"
)]
pub trait Argument<A: ?Sized, How> {
    fn argument(&self) -> Option<&A>;
}

impl<T: Borrow<A>, A: ?Sized> Argument<A, [(); 0]> for Option<T> {
    fn argument(&self) -> Option<&A> {
        self.as_ref().map(T::borrow)
    }
}

impl<T> Argument<Self, [(); 1]> for Option<T> {
    fn argument(&self) -> Option<&Self> {
        Some(self)
    }
}
