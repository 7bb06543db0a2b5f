//! A client, and what has been learnt of it across calls.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;
use tokio::sync::futures::Notified;
use tokio::time::Instant;

use super::breaker::{Admission, Breaker, Circuit, Open};
use crate::client::{Capabilities, Client, Mode};
use crate::report::{Blame, StepDown};

/// Run-time schemas may be endless in number.
const MOST_REJECTIONS_KEPT: usize = 4096;

pub(super) struct Route {
    pub(super) client: Box<dyn Client>,
    /// Its place in the order of escalation.
    pub(super) rank: usize,
    memory: Mutex<Memory>,
    counted: Notify,
}

#[derive(Default)]
struct Memory {
    /// By schema, since a server may refuse one type in a mode and take another.
    rejected: HashSet<(u64, Mode)>,
    /// The schemas for which it has refused token probabilities.
    without_probabilities: HashSet<u64>,
    circuit: Circuit,
}

impl Route {
    pub(super) fn new(client: impl Client + 'static, rank: usize) -> Arc<Self> {
        Arc::new(Self { client: Box::new(client), rank, memory: Mutex::default(), counted: Notify::new() })
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn capabilities(&self, schema: u64) -> Capabilities {
        let mut capabilities = self.client.capabilities();
        let memory = self.memory();
        for mode in [Mode::Json, Mode::Schema, Mode::Tool] {
            if memory.rejected.contains(&(schema, mode)) {
                capabilities = capabilities.without(mode);
            }
        }
        capabilities
    }

    /// Remembers the modes that the server rejected, once a weaker one has got a reply.
    pub(super) fn learn(&self, schema: u64, step_downs: &[StepDown]) {
        for step in step_downs.iter().filter(|step| step.reason.is_some()) {
            let mut memory = self.memory();
            if memory.rejected.len() >= MOST_REJECTIONS_KEPT {
                memory.rejected.clear();
            }
            memory.rejected.insert((schema, step.from));
        }
    }

    pub(super) fn refuses_probabilities(&self, schema: u64) -> bool {
        self.memory().without_probabilities.contains(&schema)
    }

    pub(super) fn give_up_probabilities(&self, schema: u64) {
        let known = &mut self.memory().without_probabilities;
        if known.len() >= MOST_REJECTIONS_KEPT {
            known.clear();
        }
        known.insert(schema);
    }

    pub(super) fn admit(&self, breaker: Option<Breaker>) -> Result<Admission, Open> {
        match breaker {
            Some(breaker) => self.memory().circuit.admit(breaker, Instant::now()),
            None => Ok(Admission::Usual),
        }
    }

    /// Says whether this opened the circuit.
    pub(super) fn count(&self, breaker: Breaker, admission: Admission, blame: Option<Blame>) -> bool {
        let circuit = &mut self.memory().circuit;
        let was_open = circuit.is_open(breaker);
        circuit.count(admission, blame, Instant::now());
        self.counted.notify_waiters();
        circuit.is_open(breaker) && !was_open
    }

    /// Ready once another extraction is counted, which may have closed the circuit.
    pub(super) fn next_count(&self) -> Notified<'_> {
        self.counted.notified()
    }
}
