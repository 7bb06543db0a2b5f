//! Each provider's wire format.

#[cfg(feature = "anthropic")]
pub(super) mod anthropic;
#[cfg(feature = "gemini")]
pub(super) mod gemini;
#[cfg(feature = "openai")]
pub(super) mod openai;
#[cfg(feature = "rig")]
pub(super) mod rig;
