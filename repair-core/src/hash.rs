//! A hash that stays the same across releases and machines, unlike the standard library's.

use std::hash::Hasher;

pub(crate) fn stable(bytes: impl AsRef<[u8]>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes.as_ref());
    hasher.finish()
}
