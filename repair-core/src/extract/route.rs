//! A client, and what has been learnt of it across calls.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::client::{Capabilities, Client, Mode};
use crate::repair::{Ending, ErrorKind, Report};

/// Run-time schemas may be endless in number.
const MOST_REJECTIONS_KEPT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Breaker {
    pub(super) failures: u32,
    pub(super) cooldown: Duration,
}

pub(super) struct Route {
    pub(super) client: Box<dyn Client>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// By schema, since a server may refuse one type in a mode and take another.
    rejected: HashSet<(u64, Mode)>,
    failures_in_a_row: u32,
    /// When the last failure ended or the last trial began.
    last_tried: Option<Instant>,
}

impl Route {
    pub(super) fn new(client: impl Client + 'static) -> Arc<Self> {
        Arc::new(Self { client: Box::new(client), memory: Mutex::default() })
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn capabilities(&self, schema: u64) -> Capabilities {
        let (stated, memory) = (self.client.capabilities(), self.memory());
        let rejected = [Mode::Json, Mode::Schema, Mode::Tool]
            .into_iter()
            .filter(|mode| memory.rejected.contains(&(schema, *mode)));
        rejected.fold(stated, Capabilities::without)
    }

    /// Remembers the modes that the server rejected, if a weaker one then got a reply.
    pub(super) fn learn(&self, schema: u64, report: &Report) {
        let mut rejected = report.step_downs().iter().filter(|step| step.reason.is_some()).peekable();
        if rejected.peek().is_some() && report.attempts().iter().any(|attempt| attempt.is_call) {
            let mut memory = self.memory();
            if memory.rejected.len() >= MOST_REJECTIONS_KEPT {
                memory.rejected.clear();
            }
            memory.rejected.extend(rejected.map(|step| (schema, step.from)));
        }
    }

    /// A trial restarts the cooldown, so others wait while it runs, and one that is dropped blocks nothing.
    pub(super) fn admit(&self, breaker: Option<Breaker>) -> Result<(), Ending> {
        let Some(Breaker { failures, cooldown }) = breaker else { return Ok(()) };
        let mut memory = self.memory();
        let count = memory.failures_in_a_row;
        if count >= failures.max(1) {
            if memory.last_tried.is_some_and(|at| at.elapsed() < cooldown) {
                return Err(Ending::new(
                    ErrorKind::CircuitOpen,
                    format!("the last {count} extractions failed on this client"),
                ));
            }
            memory.last_tried = Some(Instant::now());
        }
        Ok(())
    }

    /// Counts how an admitted extraction ended: with a value, or else like this.
    pub(super) fn settle(&self, ending: Option<&Ending>) {
        let mut memory = self.memory();
        match ending {
            Some(ending) if ending.blames_client() => {
                memory.failures_in_a_row = memory.failures_in_a_row.saturating_add(1);
                memory.last_tried = Some(Instant::now());
            }
            Some(ending)
                if !matches!(ending.kind, ErrorKind::Refused | ErrorKind::Declined | ErrorKind::LowConfidence) => {}
            _ => memory.failures_in_a_row = 0,
        }
    }
}
