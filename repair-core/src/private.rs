//! What the derive's output refers to. Not public API.

pub use schemars;
pub use serde;

pub use crate::model::rules::{
    Bound, Constant, Days, Length, Listed, Pattern, Range, Rule, Scalar, TextRule, ToNumber, cross,
};
pub use crate::model::schema::{Flag, Flattened, Note, deliver};
pub use crate::parse::check::{
    Argument, Checker, CrossRule, DecodeError, Decoder, Each, Foreign, ForeignMut, Groundable, Lacking, Nested,
    NormalizeNested, NormalizeNothing, Place, Probe, Removable, StandIn, Step, Subtree, TreeDecoder, Unchecked,
    lowercase, normalize, trim, uppercase,
};
