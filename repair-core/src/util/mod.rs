//! Helpers that know nothing of types, replies or models.

pub(crate) mod file;
pub(crate) mod hash;
pub(crate) mod named;
pub(crate) mod text;
