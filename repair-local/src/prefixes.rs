//! The states of earlier requests, for later ones that start with the same tokens.

use std::collections::{HashSet, VecDeque};

use super::network::State;

/// Bounds the time of a search.
const MOST_STATES: usize = 256;

pub(super) struct Prefixes {
    /// The one last used comes first.
    states: VecDeque<State>,
    most_bytes: usize,
}

impl Prefixes {
    pub(super) fn new(most_bytes: usize) -> Self {
        Self { states: VecDeque::new(), most_bytes }
    }

    /// The state of the longest start of `tokens` that was kept, or that a running request has read.
    pub(super) fn longest<'a>(&'a self, tokens: &[u32], running: impl Iterator<Item = &'a State>) -> Option<State> {
        if self.most_bytes == 0 {
            return None;
        }
        let shared = |state: &State| state.tokens().iter().zip(tokens).take_while(|(a, b)| a == b).count();
        let mut state = self.states.iter().chain(running).max_by_key(|state| shared(state))?.clone();
        state.truncate(shared(&state));
        Some(state)
    }

    /// Past the limit, the oldest states lose their ends first, since their starts are what others share.
    pub(super) fn keep(&mut self, state: State) {
        self.states.retain(|older| !state.tokens().starts_with(older.tokens()));
        self.states.push_front(state);
        self.states.truncate(MOST_STATES);
        let mut counted = HashSet::new();
        let mut room = self.most_bytes;
        self.states.retain_mut(|state| {
            let mut pages = 0;
            let mut has_own_page = false;
            for (address, bytes) in state.pages() {
                if !counted.contains(&address) {
                    let Some(left) = room.checked_sub(bytes) else { break };
                    room = left;
                    counted.insert(address);
                    has_own_page = true;
                }
                pages += 1;
            }
            state.truncate_to_pages(pages);
            has_own_page
        });
    }
}
