//! What a type is: paths into a value, JSON, issues, rules and schemas.

pub(crate) mod issue;
pub(crate) mod json;
pub(crate) mod path;
#[expect(missing_docs, reason = "public only for the derive's output")]
pub(crate) mod rules;
pub(crate) mod schema;
