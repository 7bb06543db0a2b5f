//! A hash that is the same in every release, and long enough to stand for what it is of.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 16]);

impl Digest {
    /// The first half of the SHA-256.
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        let hash = hmac_sha256::Hash::hash(bytes.as_ref());
        Self(std::array::from_fn(|index| hash[index]))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}
