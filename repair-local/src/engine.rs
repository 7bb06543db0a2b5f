//! Runs all requests as one batch, on a thread of its own.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;

use ndarray::Axis;

use super::Failure;
use super::generation::Generation;
use super::network::Network;
use super::prefixes::Prefixes;

const MOST_RUNNING: usize = 16;
/// Bounds the memory of a batch. A longer request runs alone.
const MOST_RUNNING_TOKENS: usize = 16_384;
/// A prompt is read in pieces, so that the others go on and a dropped request soon frees its place.
const MOST_TOKENS_OF_ONE: usize = 128;
/// A pass of so few tokens spends most of its time fetching weights, so a guess is nearly free.
const SMALL_PASS: usize = 8;
const MOST_GUESSES: usize = 3;

pub(super) struct Engine {
    network: Network,
    prefixes: Prefixes,
    waiting: VecDeque<Generation>,
    running: Vec<Generation>,
    /// Off only for the tests that compare the replies with those of one token a pass.
    pub(super) takes_shortcuts: bool,
}

impl Engine {
    pub(super) fn new(network: Network, prefix_bytes: usize) -> Self {
        let prefixes = Prefixes::new(prefix_bytes);
        Self { network, prefixes, waiting: VecDeque::new(), running: Vec::new(), takes_shortcuts: true }
    }

    /// Ends when no request is left, and none can come.
    pub(super) fn serve(mut self, requests: &Receiver<Generation>) {
        while let Ok(first) = requests.recv() {
            self.add(first);
            while self.step() {
                for request in requests.try_iter() {
                    self.add(request);
                }
            }
        }
    }

    pub(super) fn add(&mut self, request: Generation) {
        self.waiting.push_back(request);
    }

    /// One pass. Says whether work is left.
    pub(super) fn step(&mut self) -> bool {
        self.retire();
        self.admit();
        self.retire();
        if !self.running.is_empty()
            && let Err(error) = guarded(|| self.pass())
        {
            for generation in self.running.iter_mut().filter(|generation| !generation.is_over()) {
                generation.fail(&error);
            }
        }
        self.retire();
        !self.running.is_empty() || !self.waiting.is_empty()
    }

    fn retire(&mut self) {
        for generation in self.running.extract_if(.., |generation| generation.is_over()) {
            self.prefixes.keep(generation.state);
        }
    }

    /// One prompt is read at a time, since the next may share most of it.
    fn admit(&mut self) {
        self.waiting.retain(|generation| !generation.is_over());
        let Some(next) = self.waiting.front() else { return };
        let tokens = next.length() + self.running.iter().map(Generation::length).sum::<usize>();
        let is_full = self.running.len() == MOST_RUNNING || (tokens > MOST_RUNNING_TOKENS && !self.running.is_empty());
        if is_full || self.running.iter().any(Generation::is_in_prompt) {
            return;
        }
        let Some(mut generation) = self.waiting.pop_front() else { return };
        if let Some(state) = self.prefixes.longest(generation.reusable(), self.running.iter().map(|other| &other.state))
        {
            generation.reuse(state);
        }
        conclude(&mut generation, self.takes_shortcuts, |_| Ok(()));
        self.running.push(generation);
    }

    fn pass(&mut self) -> Result<(), Failure> {
        let unread: usize = self.running.iter().map(Generation::unread).sum();
        let spare = if self.takes_shortcuts { SMALL_PASS.saturating_sub(unread) } else { 0 };
        let guesses = MOST_GUESSES.min(spare / self.running.len());
        let mut feeds: Vec<_> =
            self.running.iter_mut().map(|generation| generation.feed(MOST_TOKENS_OF_ONE, guesses)).collect();
        let logits = self.network.pass(&mut feeds)?;
        let outputs: Vec<_> = feeds.iter().map(|feed| feed.outputs).collect();
        let mut rest = logits.view();
        for (generation, outputs) in self.running.iter_mut().zip(outputs) {
            let (own, others) = rest.split_at(Axis(0), outputs);
            conclude(generation, self.takes_shortcuts, |generation| generation.advance(own));
            rest = others;
        }
        Ok(())
    }
}

/// Does one request's work, adds what its grammar forces, and tells its listener. A failure stays its own.
fn conclude(
    generation: &mut Generation,
    writes_forced: bool,
    work: impl FnOnce(&mut Generation) -> Result<(), Failure>,
) {
    let outcome = guarded(|| {
        work(generation)?;
        if writes_forced { generation.write_forced() } else { Ok(()) }
    });
    match outcome {
        Ok(()) => generation.report(),
        Err(error) => generation.fail(error),
    }
}

/// The thread serves later requests too, so it outlives a panic in a dependency.
fn guarded(work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the model's engine panicked".into()))
}
