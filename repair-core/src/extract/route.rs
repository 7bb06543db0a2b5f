//! A client, and what has been learnt of it across calls.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;
use tokio::sync::futures::Notified;
use tokio::time::Instant;

use super::breaker::{Admission, Breaker, Circuit, Open};
use super::pacer::Pacer;
use crate::client::{Capabilities, Client, Mode, Parameter};
use crate::repair::report::{Blame, Transcript};

/// Run-time schemas may be endless in number.
const MOST_REJECTIONS_KEPT: usize = 4096;

pub(super) struct Route {
    pub(super) client: Arc<dyn Client>,
    /// Its place in the order of escalation.
    pub(super) rank: usize,
    pub(super) pacer: Pacer,
    memory: Mutex<Memory>,
    counted: Notify,
}

#[derive(Default)]
struct Memory {
    /// By schema, since a server may refuse one type in a mode and take another.
    rejected: HashSet<(u64, Mode)>,
    /// Token probabilities go by schema too, since some servers refuse them only beside a schema or a tool.
    refused: HashSet<(Option<u64>, Parameter)>,
    circuit: Circuit,
}

impl Route {
    pub(super) fn new(client: impl Client + 'static, rank: usize) -> Arc<Self> {
        Arc::new(Self {
            client: Arc::new(client),
            rank,
            pacer: Pacer::default(),
            memory: Mutex::default(),
            counted: Notify::new(),
        })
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

    /// Remembers the modes and parameters that the server rejected, once a request without them has got a reply.
    pub(super) fn learn(&self, schema: u64, transcript: &Transcript) {
        let mut memory = self.memory();
        if memory.rejected.len() + memory.refused.len() >= MOST_REJECTIONS_KEPT {
            memory.rejected.clear();
            memory.refused.clear();
        }
        let rejected = transcript.step_downs().iter().filter(|step| step.reason.is_some());
        memory.rejected.extend(rejected.map(|step| (schema, step.from)));
        memory.refused.extend(transcript.refused().iter().map(|parameter| refusal(schema, *parameter)));
    }

    pub(super) fn refused(&self, schema: u64) -> Vec<Parameter> {
        let memory = self.memory();
        let mut parameters = vec![Parameter::Temperature, Parameter::LogProbabilities, Parameter::MayReason];
        parameters.retain(|parameter| memory.refused.contains(&refusal(schema, *parameter)));
        parameters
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

fn refusal(schema: u64, parameter: Parameter) -> (Option<u64>, Parameter) {
    ((parameter == Parameter::LogProbabilities).then_some(schema), parameter)
}
