//! The tokens that one extraction has spent, over all its clients, votes and items.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::client::{Reply, Request, Usage};
use crate::repair::report::{Ending, ErrorKind};

const BYTES_A_TOKEN: usize = 4;

/// Clones share the count.
#[derive(Clone, Default)]
pub(crate) struct Budget(Arc<Mutex<u64>>);

impl Budget {
    fn spent(&self) -> MutexGuard<'_, u64> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether another call may start.
    pub(super) fn check(&self, limit: Option<u64>) -> Result<(), Ending> {
        let spent = *self.spent();
        match limit {
            Some(limit) if spent >= limit => {
                Err(Ending::new(ErrorKind::Budget, format!("{spent} of {limit} tokens are spent")))
            }
            _ => Ok(()),
        }
    }

    /// Puts a call's cost in place of what it was charged while its reply was coming.
    pub(super) fn revise(&self, charged: u64, cost: u64) {
        let mut spent = self.spent();
        *spent = spent.saturating_sub(charged).saturating_add(cost);
    }
}

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_A_TOKEN) as u64
}

pub(super) fn prompt_bytes(request: &Request) -> usize {
    request.system().len() + request.messages().iter().map(|message| message.text().len()).sum::<usize>()
}

/// By the size of the text alone.
pub(crate) fn estimate(request: &Request, reply_bytes: usize) -> Usage {
    Usage::new(tokens_in(prompt_bytes(request)), tokens_in(reply_bytes))
}

/// As reported, or else by the size of the text.
pub(super) fn cost(request: &Request, reply: &Reply) -> u64 {
    match reply.usage().unwrap_or_default().total_tokens() {
        0 => tokens_in(prompt_bytes(request) + reply.answer().len()),
        reported => reported,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_spend_from_one_count() {
        let budget = Budget::default();
        budget.clone().revise(0, 60);
        assert!(budget.check(Some(100)).is_ok());
        budget.clone().revise(0, 40);
        assert!(budget.check(Some(100)).is_err());
        assert!(budget.check(None).is_ok());
    }

    #[test]
    fn an_estimate_gives_way_to_the_cost() {
        let budget = Budget::default();
        budget.revise(0, 500);
        budget.revise(500, 80);
        assert_eq!(*budget.spent(), 80);
    }

    #[test]
    fn a_huge_count_does_not_wrap() {
        let budget = Budget::default();
        budget.revise(0, u64::MAX);
        budget.revise(0, 2);
        assert!(budget.check(Some(100)).is_err());
    }
}
