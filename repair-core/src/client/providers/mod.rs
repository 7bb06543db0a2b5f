//! Each provider's wire format.

#[cfg(feature = "anthropic")]
pub(super) mod anthropic;
#[cfg(feature = "gemini")]
pub(super) mod gemini;
#[cfg(feature = "openai")]
pub(super) mod openai;
#[cfg(feature = "rig")]
pub(super) mod rig;

#[cfg(any(feature = "__http", feature = "rig"))]
fn base64(media: &super::Media) -> String {
    base64::Engine::encode(&base64::prelude::BASE64_STANDARD, media.bytes())
}
