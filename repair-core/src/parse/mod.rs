//! From a reply's text to a value: `read` gives a tree, `align` fits it to the type, and `check` decodes it and runs the
//! rules. `parser` calls them in that order.

pub(crate) mod align;
pub(crate) mod answer;
#[expect(missing_docs, reason = "public only for the derive's output")]
pub(crate) mod check;
pub(crate) mod notation;
pub(crate) mod parser;
pub(crate) mod read;
pub(crate) mod search;
