use std::fmt;
use std::sync::Arc;

/// An image or a PDF, for a model to look at. Clones share the bytes.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Media {
    mime_type: String,
    #[cfg_attr(feature = "serde", serde(rename = "base64", with = "in_base64"))]
    bytes: Arc<[u8]>,
}

impl Media {
    /// `mime_type` is such as `image/png`, `image/jpeg` or `application/pdf`.
    pub fn new(mime_type: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { mime_type: mime_type.into().to_ascii_lowercase(), bytes: bytes.into() }
    }

    /// The MIME type, in lower case.
    pub fn mime_type(&self) -> &str {
        &self.mime_type
    }

    /// The file's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether it is an image rather than a PDF.
    pub fn is_image(&self) -> bool {
        self.mime_type.starts_with("image/")
    }
}

impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Media({}, {} bytes)", self.mime_type, self.bytes.len())
    }
}

#[cfg(feature = "serde")]
mod in_base64 {
    use std::sync::Arc;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Arc::from).map_err(D::Error::custom)
    }
}
