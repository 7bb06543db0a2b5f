//! A hash that stays the same across releases and machines, unlike the standard library's.

use std::hash::Hasher;

pub(crate) fn stable(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}
