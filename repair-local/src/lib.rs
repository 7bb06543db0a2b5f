//! A small language model in this process: turns and a constraint go in, and tokens come out.
//!
//! It runs Llama, Qwen 2 and 3, Gemma 3 and SmolLM3, from safetensors or GGUF. It knows no rule and no loop; most
//! programs use it through `repair_core::client::Local`.

mod choosing;
mod engine;
mod files;
mod generation;
mod guess;
mod guide;
mod model;
mod network;
mod output;
mod prefixes;
mod request;
mod sampling;
mod template;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use crate::files::{DownloadHook, Location, Precision};
pub use crate::guide::{Choice, Exit, Guide, Step, Written};
pub use crate::model::{LoadOptions, Model};
pub use crate::output::{Completion, Error, Finish, Output, Token};
pub use crate::request::{Request, StopRule, Turn};

type Failure = Box<dyn std::error::Error + Send + Sync>;
