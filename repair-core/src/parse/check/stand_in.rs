//! Gives the schema's derive `()` for a field that is not `Repairable`, so that the user sees that one error alone.

use std::marker::PhantomData;

use super::Repairable;

/// `Probe::<T>::IS_REPAIRABLE` is the inherent constant where that applies, and otherwise the one of [`Lacking`].
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: Repairable> Probe<T> {
    pub const IS_REPAIRABLE: bool = true;
}

pub trait Lacking {
    const IS_REPAIRABLE: bool = false;
}

impl<T> Lacking for Probe<T> {}

pub trait StandIn<const IS_REPAIRABLE: bool> {
    type Type;
}

impl<T> StandIn<true> for T {
    type Type = T;
}

impl<T> StandIn<false> for T {
    type Type = ();
}
