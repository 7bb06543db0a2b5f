//! Runs the real program, against a model on loopback.

mod commands;
mod inputs;
mod model;
mod outputs;
mod stopping;
mod support;
#[cfg(feature = "temporal")]
mod temporal;
