//! The loop's phases, and the calls that move it from one to the next.

mod asking;
mod remedy;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::assembly::MERGED;
use super::brief::Goal;
use super::judge::{Judge, Judgement, ValidAnswer, WrongAnswer};
use super::retry::Retry;
use super::room::Room;
use super::stall::Stall;
use super::{Brief, ListItem, Machine, Subject, budget, loop_setters};
use crate::client::{Capabilities, ClientError, ClientErrorKind, Example, Input, Mode, Parameter, Reply, Request};
use crate::evidence::{Context, Evidence};
use crate::model::issue::{Issue, Issues};
use crate::model::schema::{Framing, Schema, WRAPPER};
use crate::parse::answer::Answer;
use crate::parse::check::{Repairable, scrub};
use crate::parse::parser::{Parser, fragment};
use crate::repair::prompt::{Ask, Rejected, Remedy};
use crate::repair::report::{Attempt, Call, Ending, Error, Extracted, Report, StepDown, Transcript, Verdict};

/// The loop as a state machine: it hands out a [`Request`], and takes the [`Reply`] or the failure.
///
/// It does no I/O and reads no clock, and the same replies give the same requests, so blocking code can drive it and a
/// workflow engine can replay it. [`Extractor`](crate::Extractor) drives it for you.
///
/// Call [`request`](Self::request), then [`reply`](Self::reply) or [`failure`](Self::failure), and repeat until `reply`
/// gives the value or `request` an error. [`reject`](Self::reject) takes a value back, and the loop goes on.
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
    brief: Brief,
    goal: Goal,
    phase: Phase,
    transcript: Transcript,
    /// Built when it is asked for, and dropped with each step.
    report: OnceLock<Report>,
    has_asked: bool,
    /// From then on, whole answers are asked for.
    has_patch_failed: bool,
    /// A reply has repeated itself until it was cut.
    has_looped: bool,
    /// The calls that do not count against `max_attempts`.
    free_calls: u32,
    continuations: u32,
    room: Room,
    stall: Stall,
    retry: Retry,
}

enum Phase {
    Ready(Ask),
    Waiting(Pending),
    /// The caller has a value, and may yet reject it. Only then is its attempt's verdict known.
    Offered(Call, ValidAnswer),
    Ended(Ending),
}

#[derive(Clone)]
pub(super) struct Pending {
    pub(super) ask: Ask,
    pub(super) request: Request,
    pub(super) framing: Framing,
}

impl<T: Repairable> RepairLoop<T> {
    /// A loop that extracts from `input`. A parser without an input of its own looks for `grounded` values in this one.
    pub fn new(parser: Parser<T>, input: impl Into<Input>) -> Self {
        Self::briefed(parser, Brief { input: input.into(), is_driven_by_hand: true, ..Brief::default() })
    }

    pub(crate) fn briefed(parser: Parser<T>, brief: Brief) -> Self {
        Self::with_goal(parser, brief, Goal::Value)
    }

    /// A loop that takes an item of a list as its first reply, and the item if that is valid.
    pub(crate) fn for_item(parser: Parser<T>, brief: Brief, item: &ListItem) -> (Self, Option<Extracted<T>>) {
        let mut repair = Self::with_goal(parser, brief, Goal::Item(item.written.text.clone()));
        let judgement = repair.judge(item.framing).item(item);
        let done = repair.follow(Call::borrowed(&item.written.text), judgement, Ask::default(), item.framing);
        (repair, done)
    }

    /// A loop that takes the value merged from the parts of `text` as its first reply, and that value if it is valid.
    pub(crate) fn for_merged(
        parser: Parser<T>,
        brief: Brief,
        merged: &Answer,
        text: Arc<str>,
        part_bytes: usize,
    ) -> (Self, Option<Extracted<T>>) {
        let mut repair = Self::briefed(parser, brief);
        let (judgement, passages) = repair.judge(MERGED).merged(merged, text, part_bytes);
        repair.goal = Goal::Merged(passages);
        let done = repair.follow(Call::borrowed(""), judgement, Ask::default(), MERGED);
        (repair, done)
    }

    pub(super) fn with_goal(parser: Parser<T>, brief: Brief, goal: Goal) -> Self {
        Self {
            parser: parser.grounded_in(brief.input.document()),
            phase: Phase::Ready(brief.first_ask.clone()),
            brief,
            goal,
            transcript: Transcript::default(),
            report: OnceLock::new(),
            has_asked: false,
            has_patch_failed: false,
            has_looped: false,
            free_calls: 0,
            continuations: 0,
            room: Room::default(),
            stall: Stall::default(),
            retry: Retry::default(),
        }
    }

    /// Says which modes and dialect the model takes.
    #[must_use]
    pub fn capabilities(mut self, capabilities: Capabilities) -> Self {
        self.brief.capabilities = capabilities;
        self
    }

    /// Sets the id that requests and the report carry. The default is a hash of the type and the input.
    #[must_use]
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.brief.id = id.into();
        self.report.take();
        self
    }

    /// Shows the model a worked example, as earlier turns.
    #[must_use]
    pub fn example(mut self, input: impl Into<Input>, value: &T) -> Self
    where
        T: serde::Serialize,
    {
        let example = Example::new(input.into(), value);
        self.brief.examples = self.brief.examples.iter().cloned().chain([example]).collect();
        self
    }

    loop_setters!(brief.policy);

    /// The request to send next. It stays the same until [`reply`](Self::reply) is called or the mode steps down.
    ///
    /// # Errors
    ///
    /// When the loop has ended without a value, or has already given one.
    pub fn request(&mut self) -> Result<Request, Error> {
        let pending = match &self.phase {
            Phase::Ready(ask) => self.prepare(ask.clone()),
            // Other votes may have spent the budget while this request waited to be sent again.
            Phase::Waiting(pending) => self.check_caps().map(|()| pending.clone()),
            Phase::Offered(..) => {
                return Err(Error::new(Ending::config("the loop has already given its value"), self.build_report()));
            }
            Phase::Ended(ending) => Err(ending.clone()),
        };
        let pending = pending.map_err(|ending| self.abort(ending))?;
        let request = pending.request.clone();
        self.enter(Phase::Waiting(pending));
        Ok(request)
    }

    /// Takes the reply to the last request, and gives the value if it is valid. On `None`, ask for the next request.
    #[must_use = "the value is handed out only once"]
    pub fn reply(&mut self, reply: Reply) -> Option<Extracted<T>> {
        let Pending { ask, request, framing } = self.pending()?;
        let judgement = self.judge(framing).reply(&reply, &request, &ask.remedy);
        let call = self.charge(&request, reply);
        self.follow(call, judgement, ask, framing)
    }

    /// Takes the client's failure, and gives how long to wait before the next request.
    pub fn failure(&mut self, error: ClientError) -> Duration {
        let Some(Pending { ask, request, .. }) = self.pending() else { return Duration::ZERO };
        let spec = &self.brief.policy.spec;
        if let Some(parameter) = error.refused.filter(|parameter| spec.asks_for(*parameter)) {
            self.give_up(parameter);
            self.enter(Phase::Ready(ask));
            return Duration::ZERO;
        }
        if error.may_refuse_media()
            && let Some(input) = self.brief.input.without_pictures()
        {
            self.brief.input = input;
            self.enter(Phase::Ready(ask));
            return Duration::ZERO;
        }
        // Some servers refuse token probabilities without saying so. That is a guess, so no later extraction hears of it.
        if error.is_unexplained() && spec.log_probabilities() {
            self.leave_out(Parameter::LogProbabilities);
            self.enter(Phase::Ready(ask));
            return Duration::ZERO;
        }
        let mode = request.mode();
        if error.kind() == ClientErrorKind::UnsupportedMode && mode != Mode::Text {
            self.brief.capabilities = self.brief.capabilities.without(mode);
            let step = StepDown { from: mode, to: self.brief.mode(), reason: Some(error.to_string()) };
            self.transcript.add_step_down(step);
            self.enter(Phase::Ready(ask));
            return Duration::ZERO;
        }
        let name = format!("{} {} {}", request.id(), request.sample(), request.attempt());
        let Some(wait) = self.retry.wait(&error, &name, self.brief.policy.spec.transport_retries()) else {
            let is_about_media = error.may_refuse_media() && !self.brief.input.is_plain_text();
            let causes = if is_about_media { self.brief.input.document().warnings() } else { &[] };
            // A server may echo the request, and nothing tells which of its words are sensitive.
            let error = if self.parser.schema().shape().needs.secrecy {
                error.without_echo(self.brief.input.document().text())
            } else {
                error
            };
            self.enter(Phase::Ended(Ending::from(error).with_causes(causes)));
            return Duration::ZERO;
        };
        self.transcript.add_transport_retry();
        self.report.take();
        wait
    }

    /// Rejects the value that [`reply`](Self::reply) just gave, for issues that a check of your own found.
    /// The loop goes on as if a rule had found them.
    pub fn reject(&mut self, issues: impl IntoIterator<Item = Issue>) {
        let mut issues: Vec<_> = issues.into_iter().collect();
        let Phase::Offered(call, ValidAnswer { answer, fixes, echo, .. }) = &self.phase else { return };
        if issues.is_empty() {
            return;
        }
        scrub(&mut issues, answer.secrets.clone());
        let shape = self.parser.schema().shape();
        for issue in &mut issues {
            issue.path = shape.with_declared_names(&answer.json, &issue.path);
        }
        let rejected = Rejected { echo: echo.clone(), issues: Issues::new(issues, 0), answer: Some(answer.clone()) };
        let wrong = WrongAnswer { rejected, fixes: fixes.clone(), canonical: answer.json.canonical() };
        let phase = self.after_wrong(call.clone(), wrong, Remedy::First);
        self.enter(phase);
    }

    /// What has happened so far.
    pub fn report(&self) -> &Report {
        self.report.get_or_init(|| self.build_report())
    }

    /// How the pending request frames the value; `None` if it asks only for some of it.
    pub(crate) fn whole_framing(&self) -> Option<Framing> {
        match &self.phase {
            Phase::Waiting(pending) if !matches!(pending.ask.remedy, Remedy::Fields(..) | Remedy::Continue(_)) => {
                Some(pending.framing)
            }
            _ => None,
        }
    }

    pub(crate) fn parser(&self) -> &Parser<T> {
        &self.parser
    }

    /// Whether its replies are the value as a stream should show it.
    pub(crate) fn is_worth_watching(&self) -> bool {
        self.brief.sample == 0 && self.brief.part.is_none() && self.brief.policy.subject == Subject::Whole
    }

    pub(crate) fn part(&self) -> Option<Range<usize>> {
        self.brief.part.clone()
    }

    /// The request that is being answered. A driver that replays stored replies need not have asked for it.
    pub(super) fn pending(&mut self) -> Option<Pending> {
        if let Phase::Ready(_) = self.phase {
            self.request().ok()?;
        }
        if let Phase::Waiting(pending) = &self.phase { Some(pending.clone()) } else { None }
    }

    /// Counts a reply against the budget, whatever comes of it.
    pub(super) fn charge(&mut self, request: &Request, reply: Reply) -> Call {
        self.brief.budget.revise(0, budget::cost(request, &reply));
        self.retry = Retry::default();
        let Brief { model, sample, part, .. } = &self.brief;
        Call { reply, mode: request.mode(), model: model.clone(), sample: *sample, part: part.clone(), is_own: true }
    }

    pub(super) fn judge(&self, framing: Framing) -> Judge<'_, T> {
        Judge {
            parser: &self.parser,
            policy: &self.brief.policy,
            framing,
            last: self.transcript.last_answer(),
            passages: if let Goal::Merged(passages) = &self.goal { Some(passages) } else { None },
        }
    }

    fn follow(&mut self, call: Call, judgement: Judgement<T>, ask: Ask, framing: Framing) -> Option<Extracted<T>> {
        self.stall.count_reply(judgement.is_empty());
        if let Some(answer) = judgement.answer() {
            self.transcript.add_changes(&answer.changes);
        }
        let phase = match judgement {
            Judgement::Valid(value, mut valid) => {
                self.note_losses(&mut valid, &ask.remedy);
                self.enter(Phase::Offered(call, valid));
                return Some(Extracted { value, report: self.build_report() });
            }
            Judgement::Unsure(rating, valid) => self.after_unsure(call, rating, &valid),
            Judgement::Invalid(wrong) => self.after_wrong(call, wrong, ask.remedy),
            Judgement::Unread(unread) => self.after_unread(call, unread, ask.remedy, framing),
        };
        self.enter(phase);
        None
    }

    /// A cut reply, or one with keys of its own, holds more than its fitted value shows.
    fn note_losses(&self, valid: &mut ValidAnswer, remedy: &Remedy) {
        if matches!(remedy, Remedy::Continue(_)) {
            return;
        }
        for attempt in self.transcript.attempts().iter().filter(|attempt| attempt.call.is_own) {
            let Some(earlier) = fragment(&attempt.reply().answer()) else { continue };
            let is_wrapped = valid.answer.json.get(WRAPPER).is_none();
            let earlier = earlier.json.get(WRAPPER).filter(|_| is_wrapped).unwrap_or(&earlier.json);
            Arc::make_mut(&mut valid.answer).note_losses(earlier);
        }
    }

    /// For a parameter that the server is known to refuse.
    fn give_up(&mut self, parameter: Parameter) {
        self.transcript.add_refused(parameter);
        self.leave_out(parameter);
    }

    fn leave_out(&mut self, parameter: Parameter) {
        self.transcript.add_dropped(parameter);
        self.brief.policy.spec.leave_out(parameter);
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.report.take();
    }

    fn build_report(&self) -> Report {
        let mut transcript = self.transcript.clone();
        if let Phase::Offered(call, valid) = &self.phase {
            transcript.add_attempt(valid_attempt(call.clone(), Verdict::Valid, valid));
            let context =
                Context { preceding: self.brief.preceding.clone(), ..self.brief.policy.evidence_context(&self.parser) };
            let evidence = Evidence::new(Arc::clone(&valid.answer), context);
            return Report::new(&self.brief.id, transcript)
                .of(self.brief.input.document())
                .rated(valid.rating)
                .about(evidence);
        }
        let rating = transcript.attempts().iter().rev().find_map(|attempt| attempt.rating);
        Report::new(&self.brief.id, transcript).of(self.brief.input.document()).rated(rating)
    }
}

fn valid_attempt(call: Call, verdict: Verdict, valid: &ValidAnswer) -> Attempt {
    let answer = Some(Arc::clone(&valid.answer));
    Attempt { call, verdict, issues: None, fixes: valid.fixes.clone(), answer, rating: valid.rating }
}

impl<T: Repairable> Machine for RepairLoop<T> {
    fn schema(&self) -> &Schema {
        self.parser.schema()
    }

    fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    fn request(&mut self) -> Result<Request, Error> {
        self.request()
    }

    fn failure(&mut self, error: ClientError) -> Duration {
        self.failure(error)
    }

    fn abort(&mut self, ending: Ending) -> Error {
        if let Phase::Offered(call, valid) = &self.phase {
            self.transcript.add_attempt(valid_attempt(call.clone(), Verdict::Valid, valid));
        }
        self.enter(Phase::Ended(ending.clone()));
        Error::new(ending, self.build_report())
    }
}

impl<T> fmt::Debug for RepairLoop<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RepairLoop")
            .field("parser", &self.parser)
            .field("id", &self.brief.id)
            .field("attempts", &self.transcript.attempts())
            .finish_non_exhaustive()
    }
}
