//! Hashes and ids.

use std::hash::{BuildHasher, Hasher, RandomState};

/// Stays the same across releases and machines, unlike the standard library's.
pub(crate) fn stable(bytes: impl AsRef<[u8]>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes.as_ref());
    hasher.finish()
}

/// As [`stable`], of bytes that stand in no slice.
#[inline]
pub(crate) fn stable_bytes(bytes: impl Iterator<Item = u8>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    bytes.for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

/// 128 bits keyed by the operating system's randomness, since ids serve as idempotency keys across machines.
pub(crate) fn random_id() -> String {
    let keys = RandomState::new();
    format!("{:016x}{:016x}", keys.hash_one(0), keys.hash_one(1))
}
