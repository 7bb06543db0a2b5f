//! What the tests and the tools share.

#![expect(missing_docs, reason = "a doc comment on a type here would change its schema")]

#[cfg(doctest)]
mod manual;
pub mod orders;
pub mod scenarios;
pub mod server;
pub mod simulated;
pub mod temporal;
pub mod types;
pub mod wire;
