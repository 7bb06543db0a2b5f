//! Decodes a fitted tree and runs the rules on the result.

mod argument;
mod checker;
mod collections;
mod cross;
mod decode;
#[cfg(feature = "json-schema")]
mod extensions;
mod grounded;
mod normalize;
mod observed;
mod parts;
mod pass;
mod place;
mod removal;
mod scalars;
mod secrecy;
mod stand_in;
mod warning;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use self::argument::Argument;
pub use self::checker::Checker;
pub(crate) use self::checker::Context;
pub use self::collections::Each;
pub use self::cross::CrossRule;
pub use self::decode::{DecodeError, Decoder};
pub use self::grounded::{Groundable, Removable};
pub use self::normalize::{ForeignMut, NormalizeNested, NormalizeNothing, lowercase, normalize, trim, uppercase};
pub(crate) use self::observed::{Located, Observed};
pub use self::parts::{Foreign, Nested, Subtree, TreeDecoder, Unchecked};
pub(crate) use self::pass::Pass;
pub use self::place::{Place, Step};
pub(crate) use self::removal::remove;
pub(crate) use self::secrecy::scrub;
pub use self::stand_in::{Lacking, Probe, StandIn};
use crate::model::rules::Scalar;

/// A type that a model can be asked for: it has a schema, and its rules run wherever it is nested.
///
/// Derive it; see the [attribute reference](crate::guide::attributes). It is implemented for the standard library's
/// types and `serde_json::Value`. A type with a `JsonSchema` of its own and no rules needs only an empty `impl`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not implement `Repairable`",
    label = "derive `Repairable` for it, or mark the field `#[repair(opaque)]`"
)]
pub trait Repairable: DeserializeOwned + JsonSchema + 'static {
    #[doc(hidden)]
    const __IS_OPTION: bool = false;

    /// Runs the rules of the value and of all inside it.
    #[doc(hidden)]
    #[inline]
    fn __check(&self, _checker: &mut Checker<'_>) {}

    /// Decodes and checks each part by itself, and gives the whole if it decodes.
    #[doc(hidden)]
    fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
        parts.leaf(part)
    }

    /// Applies the normalisers of all inside the value.
    #[doc(hidden)]
    fn __normalize(&mut self) {}

    // The derive reaches fields through these two, so that a type without the trait is one error rather than two.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __check_field(&self, checker: &mut Checker<'_>, place: Place) {
        checker.nested(place, self);
    }

    #[doc(hidden)]
    #[inline]
    fn __read_field(parts: &mut TreeDecoder<'_, '_>, part: &Subtree) -> Option<Self> {
        parts.value(part)
    }

    /// The value as a JSON scalar, if it is one.
    #[doc(hidden)]
    fn __scalar(&self) -> Option<Scalar<'_>> {
        None
    }
}
