//! How many tokens a reply may take. A cut doubles them.

use crate::repair::report::{Ending, ErrorKind};

/// The least room after a cut at a limit that the server chose.
const LEAST: u32 = 1024;

#[derive(Default)]
pub(super) struct Room {
    doubled: Option<u32>,
}

impl Room {
    /// `first` is the caller's limit for the first reply.
    pub(super) fn limit(&self, first: Option<u32>) -> Option<u32> {
        self.doubled.or(first)
    }

    /// After a reply of `used` tokens was cut.
    pub(super) fn double(&mut self, first: Option<u32>, used: u64, ceiling: u32) -> Result<(), Ending> {
        let used = u32::try_from(used).unwrap_or(u32::MAX);
        let had = self.limit(first).unwrap_or(used.max(LEAST / 2));
        if had >= ceiling {
            return Err(Ending::new(ErrorKind::Truncated, format!("the reply needs over {had} tokens")));
        }
        self.doubled = Some(had.saturating_mul(2).min(ceiling));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(first: Option<u32>, used: u64, ceiling: u32) -> Vec<u32> {
        let mut room = Room::default();
        std::iter::from_fn(|| room.double(first, used, ceiling).ok().and_then(|()| room.limit(first))).collect()
    }

    #[test]
    fn it_doubles_up_to_the_ceiling() {
        assert_eq!(limits(Some(100), 100, 500), [200, 400, 500]);
    }

    #[test]
    fn without_a_limit_it_starts_from_what_was_used() {
        assert_eq!(limits(None, 3000, 8000), [6000, 8000]);
        assert_eq!(limits(None, 5, 2048), [1024, 2048]);
        assert!(limits(None, u64::MAX, 8000).is_empty());
    }
}
