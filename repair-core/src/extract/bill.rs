//! What an extraction's calls have cost, for the observers of one that is dropped before it has a report.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::client::{Reply, Request, Usage};
use crate::repair::estimate;
use crate::repair::report::{Attempt, Call, Transcript, Verdict};

#[derive(Clone, Default)]
pub(super) struct Bill(Arc<Mutex<Transcript>>);

impl Bill {
    pub(super) fn calls(&self) -> MutexGuard<'_, Transcript> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn open(&self, request: &Request, model: Option<&str>) -> Charge {
        Charge { bill: self.clone(), request: request.clone(), model: model.map(Arc::from), state: State::Running(0) }
    }
}

/// One call, which goes on the bill when this is dropped.
pub(super) struct Charge {
    bill: Bill,
    request: Request,
    model: Option<Arc<str>>,
    state: State,
}

enum State {
    /// With the bytes that have come.
    Running(usize),
    Answered(Usage),
    Failed,
}

impl Charge {
    pub(super) fn add_text(&mut self, text: &str) {
        if let State::Running(bytes) = &mut self.state {
            *bytes += text.len();
        }
    }

    pub(super) fn close(&mut self, reply: Option<&Reply>) {
        let usage = |reply: &Reply| reply.paid_usage().unwrap_or_else(|| estimate(&self.request, reply.answer().len()));
        self.state = reply.map(usage).map_or(State::Failed, State::Answered);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let usage = match self.state {
            State::Running(bytes) => estimate(&self.request, bytes),
            State::Answered(usage) => usage,
            State::Failed => return,
        };
        let call = Call {
            reply: Reply::text("").with_usage(usage),
            mode: self.request.mode(),
            model: self.model.take(),
            sample: self.request.sample(),
            part: None,
            is_own: true,
        };
        self.bill.calls().add_attempt(Attempt::unread(call, Verdict::Cancelled));
    }
}
