//! The generate, validate, repair loop, with no I/O and no clock.

mod asking;
mod backoff;
mod calibration;
mod changes;
mod confidence;
mod error;
mod example;
mod feedback;
mod frame;
mod judging;
mod patch;
mod policy;
mod report;
mod tally;
mod tool;

use std::fmt;
use std::time::Duration;

pub use self::calibration::{Calibration, Scores};
pub use self::changes::Change;
pub use self::confidence::Thresholds;
pub(crate) use self::error::Ending;
pub use self::error::{Error, ErrorKind};
pub(crate) use self::example::Example;
pub use self::feedback::{Correction, Feedback};
pub use self::frame::Prompt;
pub(crate) use self::frame::{NO_ANSWER, declined};
use self::patch::Patch;
pub(crate) use self::policy::{Policy, policy_settings};
pub use self::report::{Attempt, Extracted, Report, StepDown, Verdict};
pub(crate) use self::tally::Tally;
pub use self::tool::Tool;
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{Capabilities, ClientError, ClientErrorKind, Input, Mode, Reply, Request};
use crate::issue::{Issue, Issues};
use crate::json::Json;
use crate::parser::Parser;

/// The loop as a state machine: it hands out a [`Request`], and takes the [`Reply`] or the failure.
///
/// It does no I/O and reads no clock, and the same replies give the same requests, so blocking code can drive it and a
/// workflow engine can replay it. [`Extractor`](crate::Extractor) drives it for you.
///
/// ```
/// use repair_core::{ClientError, Parser, RepairLoop, Reply, Request};
///
/// fn call_model(request: &Request) -> Result<Reply, ClientError> {
///     Ok(Reply::text(if request.attempt() == 1 { "[2, three]" } else { "[2, 3]" }))
/// }
///
/// let mut repair = RepairLoop::new(Parser::<Vec<u8>>::new(), "The primes below 4.");
/// let done = loop {
///     match call_model(&repair.request()?) {
///         Ok(reply) => {
///             if let Some(done) = repair.reply(reply) {
///                 break done;
///             }
///         }
///         Err(error) => std::thread::sleep(repair.failure(error)),
///     }
/// };
/// assert_eq!((done.value, done.report.attempts().len()), (vec![2, 3], 2));
/// # Ok::<(), repair_core::Error>(())
/// ```
pub struct RepairLoop<T> {
    parser: Parser<T>,
    input: Input,
    pub(crate) policy: Policy,
    pub(crate) examples: Vec<Example>,
    capabilities: Capabilities,
    pub(crate) model: Option<String>,
    pub(crate) sample: u32,
    /// Tokens that other clients and votes have taken from the same budget.
    pub(crate) spent_elsewhere: u64,
    pub(crate) report: Report,
    state: State,
}

#[derive(Default)]
struct State {
    /// `None` until the first request.
    mode: Option<Mode>,
    output_limit: Option<u32>,
    generations: u32,
    spent: u64,
    /// Failures of the client since its last reply.
    failures: u32,
    empty_in_a_row: u32,
    /// The last cut reply spent its room on keys that the type lacks, so more room alone would not end it.
    ran_on: bool,
    plan: Plan,
    pending: Option<(Request, Framing)>,
    /// The item of a list that this loop is to repair by itself.
    focus: Option<String>,
    /// The value of the last reply that had one, after fixes.
    latest: Option<Json>,
    /// The last whole reply that was rejected.
    rejected: Option<Rejected>,
    /// Each answer with its issues, hashed.
    seen: Vec<u64>,
    went_fresh: bool,
    patch_failed: bool,
    ending: Option<Ending>,
}

/// What the next request does about the replies so far.
#[derive(Default)]
enum Plan {
    #[default]
    First,
    /// Shows the rejected reply with its issues.
    Correct,
    /// Starts over, with the old answer hidden.
    Fresh,
    Fields(Patch),
}

struct Rejected {
    reply: Reply,
    issues: Issues,
    fitted: Option<Json>,
}

impl<T: Repairable> RepairLoop<T> {
    /// A loop that extracts from `input`. A parser without an input of its own looks for `grounded` values in this one.
    pub fn new(parser: Parser<T>, input: impl Into<Input>) -> Self {
        let input = input.into();
        Self {
            parser: parser.grounded_in(|| input.text()),
            input,
            policy: Policy::default(),
            examples: Vec::new(),
            capabilities: Capabilities::default(),
            model: None,
            sample: 0,
            spent_elsewhere: 0,
            report: Report::default(),
            state: State::default(),
        }
    }

    /// Says which modes and dialect the model takes.
    #[must_use]
    pub fn capabilities(mut self, capabilities: Capabilities) -> Self {
        self.capabilities = capabilities;
        self
    }

    /// Sets the id that requests and the report carry. The default is a hash of the type and the input.
    #[must_use]
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.report.id = id.into();
        self
    }

    /// Shows the model a worked example, as earlier turns.
    #[must_use]
    pub fn example(mut self, input: impl Into<Input>, value: &T) -> Self
    where
        T: serde::Serialize,
    {
        self.examples.push(Example::new(input.into(), value));
        self
    }

    policy_settings!(policy);

    /// The request to send next. It stays the same until [`reply`](Self::reply) is called or the mode steps down.
    ///
    /// # Errors
    ///
    /// When the loop has ended without a value.
    pub fn request(&mut self) -> Result<Request, Error> {
        let next = match (&self.state.ending, &self.state.pending) {
            (Some(ending), _) => Err(ending.clone()),
            // Other votes may have spent the budget while this request waited to be sent again.
            (None, Some(pending)) => self.check_caps().map(|()| pending.clone()),
            (None, None) => self.next_request(),
        };
        match next {
            Ok(pending) => Ok(self.state.pending.insert(pending).0.clone()),
            Err(ending) => Err(self.abort(ending)),
        }
    }

    /// Takes the reply to the last request, and gives the value if it is valid. On `None`, ask for the next request.
    #[must_use = "the value is handed out only once"]
    pub fn reply(&mut self, reply: Reply) -> Option<Extracted<T>> {
        let framing = self.record(&reply)?;
        self.judge(reply, framing)
    }

    /// Takes the client's failure, and gives how long to wait before the next request.
    pub fn failure(&mut self, error: ClientError) -> Duration {
        let Ok(request) = self.request() else { return Duration::ZERO };
        if error.kind() == ClientErrorKind::UnsupportedMode && request.mode() != Mode::Text {
            self.capabilities = self.capabilities.without(request.mode());
            self.enter_mode(request.mode(), Some(error.to_string()));
            self.state.pending = None;
            return Duration::ZERO;
        }
        let may_retry = self.state.failures < self.policy.transport_retries;
        let Some(wait) = backoff::wait(&error, &request, self.state.failures).filter(|_| may_retry) else {
            self.state.ending = Some(error.into());
            return Duration::ZERO;
        };
        self.state.failures += 1;
        self.report.transport_retries += 1;
        wait
    }

    /// Rejects the value that [`reply`](Self::reply) just gave, for issues that a check of your own found.
    /// The loop goes on as if a rule had found them.
    pub fn reject(&mut self, issues: impl IntoIterator<Item = Issue>) {
        let mut issues: Vec<_> = issues.into_iter().collect();
        self.state.latest.iter().for_each(|json| self.parser.scrub(&mut issues, json));
        let issues = Issues::new(issues, 0);
        let accepted = self.report.attempts.last().filter(|attempt| attempt.verdict == Verdict::Valid);
        if let Some(reply) = accepted.filter(|_| !issues.is_empty()).map(|attempt| attempt.reply.clone()) {
            self.state.ending = None;
            self.report.forget_value();
            let latest = self.state.latest.clone();
            let reply = match (std::mem::take(&mut self.state.plan), &latest) {
                (Plan::Fields(_), Some(merged)) => Reply::text(format!("{merged:#}")),
                _ => reply,
            };
            self.rebuff(Rejected { reply, issues, fitted: latest.clone() }, latest.as_ref());
        }
    }

    /// What has happened so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Ends the loop for a reason of the driver's.
    pub(crate) fn abort(&mut self, ending: Ending) -> Error {
        self.state.ending = Some(ending.clone());
        Error::new(ending, self.report.clone())
    }

    /// Reported tokens, and an estimate for replies that reported none.
    pub(crate) fn spent(&self) -> u64 {
        self.state.spent
    }

    /// The accepted value as JSON.
    pub(crate) fn take_json(&mut self) -> Option<Json> {
        self.state.latest.take()
    }

    /// How the pending request frames the value; `None` if it asks only for some fields.
    pub(crate) fn whole_framing(&self) -> Option<Framing> {
        self.state.pending.as_ref().filter(|_| !matches!(self.state.plan, Plan::Fields(_))).map(|(_, framing)| *framing)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.parser.schema().fingerprint()
    }

    /// Takes the best mode from `wanted` down, and reports a step down.
    fn enter_mode(&mut self, wanted: Mode, reason: Option<String>) -> Mode {
        let mode = self.capabilities.nearest(wanted);
        if mode != wanted {
            self.report.step_downs.push(StepDown { from: wanted, to: mode, reason });
        }
        *self.state.mode.insert(mode)
    }
}

impl<T> fmt::Debug for RepairLoop<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RepairLoop").field("parser", &self.parser).field("report", &self.report).finish_non_exhaustive()
    }
}
