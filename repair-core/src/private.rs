//! What the derive's output refers to. Not public API.

pub use {schemars, serde};

pub use crate::check::{
    Argument, Checker, CrossRule, DecodeError, Decoder, Each, Foreign, ForeignMut, Groundable, Nested, NormalizeNested,
    NormalizeNothing, Part, Parts, Place, Removable, Step, Unchecked, lowercase, normalize, trim, uppercase,
};
pub use crate::rules::{Bound, Constant, Length, Listed, Pattern, Range, Rule, Scalar, TextRule, ToNumber, cross};
pub use crate::schema::{Flag, Flattened, Note, deliver};
