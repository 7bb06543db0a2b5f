//! Runs the real program, against a model on loopback.

mod commands;
mod inputs;
mod model;
mod outputs;
mod reruns;
mod stopping;
mod support;
mod tables;
#[cfg(feature = "temporal")]
mod temporal;
