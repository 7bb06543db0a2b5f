//! The steps of a tuning, and the calls that each may make.

use std::sync::Arc;

use futures_util::StreamExt;

use super::Tune;
use super::candidates::candidates;
use super::learning::{Answered, Learnt, learn};
use super::meter::Meter;
use super::threshold::{Finding, Scored, choose};
use crate::client::ClientErrorKind;
use crate::eval::Labelled;
use crate::eval::labelled::LabelledRow;
use crate::eval::marking::Truth;
use crate::eval::rows::{extract, run_all, start};
use crate::evidence::{Doubt, Field};
use crate::extract::{Plan, Slots};
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::profile::{
    Examples, HeldOut, Lessons, PROFILE_VERSION, Profile, Promise, Shown, Signals, Tuned, bare_signals, signals, terms,
    with_second_answers,
};
use crate::repair::prompt::WORDING_VERSION;
use crate::repair::report::{Ending, Error, ErrorKind, FailureScope, Report, Transcript};
use crate::util::hash::stable;

const CALLS_A_ROW: usize = 5;
/// The candidates run on a third of the rows in each round, and half of them go on.
const ROUNDS: usize = 3;
/// With fewer rows, a round would choose by luck.
const LEAST_ROWS_A_ROUND: usize = 5;
/// The nearest rows share no prefix, so they must be this much more accurate than a fixed set.
const CLEARLY_BETTER: f64 = 0.02;

pub(super) struct Tuning<T> {
    plan: Plan<T>,
    rows: Labelled<T>,
    slots: Arc<Slots>,
    meter: Arc<Meter>,
    own_examples: Vec<Shown>,
    /// With neither examples nor lessons.
    blank: Tuned,
}

/// A set of examples, and the answers under it to the first rows.
struct Trial {
    examples: Examples,
    marked_rows: Vec<MarkedRow>,
}

struct MarkedRow {
    result: Result<Report, Error>,
    answered: Answered,
    right: usize,
    fields: usize,
}

impl<T: Repairable + Send> Tuning<T> {
    pub(super) fn new(tune: Tune<T>) -> Result<Self, Error> {
        let Tune { mut plan, rows, slots, on_progress, max_error, max_calls } = tune;
        let mut spec = plan.own_spec().with_defaults().of_answer();
        let least = rows.len() * spec.votes() as usize;
        let budget = max_calls.unwrap_or(CALLS_A_ROW * least);
        if !(max_error > 0.0 && max_error < 1.0) {
            return Err(config("`max_error` must be between 0 and 1, such as 0.05".into()));
        }
        if budget < least {
            return Err(config(format!("`max_calls` is {budget}, and these rows need at least {least}")));
        }
        let mut own_examples = Vec::new();
        for example in std::mem::take(&mut plan.examples).iter() {
            match (&example.json, example.input.is_plain_text()) {
                (Ok(value), true) => own_examples.push(Shown { text: example.input.text(), value: value.clone() }),
                _ => return Err(config("a profile can hold only examples of plain text that serialize".into())),
            }
        }
        spec.log_probabilities = Some(true);
        let client = plan.extractor.first_client();
        let schema = plan.parser.schema();
        let blank = Tuned {
            version: PROFILE_VERSION,
            type_name: schema.title().to_owned(),
            schema: schema.hash(),
            model: client.model().map(str::to_owned),
            spec,
            knows_reading: true,
            wording: WORDING_VERSION,
            has_own_wording: plan.extractor.policy.wording.is_own(),
            promise: Promise { max_error, rows: rows.len(), ..Promise::default() },
            examples: Examples::default(),
            lessons: Lessons::default(),
        };
        let meter = Arc::new(Meter { client, budget, calls: 0.into(), on_progress });
        plan.extractor.use_only(Arc::clone(&meter));
        Ok(Self { plan, rows, slots, meter, own_examples, blank })
    }

    pub(super) async fn run(mut self) -> Result<Profile, Error> {
        let all = Arc::clone(&self.rows.rows);
        let (teaching, held_out) = split(&all);
        let mut trial = self.choose_examples(&teaching, held_out.len()).await?;
        if let Some(first) = trial.marked_rows.first()
            && let Err(error) = &first.result
            && trial.marked_rows.iter().all(|marked| marked.result.is_err())
        {
            return Err(error.clone());
        }
        let reports = || trial.marked_rows.iter().filter_map(|marked| marked.result.as_ref().ok());
        let has_tokens = reports().flat_map(Report::attempts).any(|attempt| !attempt.reply().tokens().is_empty());
        self.blank.spec.log_probabilities = Some(has_tokens);
        self.ask_again(&mut trial, &teaching, held_out.len()).await;

        let Learnt { lessons, cross_validated, .. } = trial.learn();
        let mut tuned = Tuned { examples: trial.examples, lessons, ..self.blank.clone() };
        let plan = self.plan_under(tuned.clone());
        let results = self.all(held_out.iter().map(|row| extract(&plan, row, &self.slots)).collect()).await?;
        let mut counts = HeldOut { rows: results.len(), ..HeldOut::default() };
        let scored: Vec<_> = held_out.iter().zip(&results).map(|(row, it)| self.score(row, it, &mut counts)).collect();
        let promise = &mut tuned.promise;
        match choose(&cross_validated, &scored, promise.max_error) {
            Finding::Threshold(threshold) => {
                promise.threshold = Some(threshold);
                counts.accepted = scored.iter().flatten().filter(|(confidence, _)| *confidence >= threshold).count();
            }
            Finding::NeedsRows(rows) => {
                let missing = (2 * rows).saturating_sub(all.len()).max(all.len() / 4);
                promise.missing_rows = Some(missing.max(1).next_multiple_of(10));
            }
            Finding::TooOftenWrong => {}
        }
        promise.held_out = counts;
        promise.calls = self.meter.calls();
        Ok(Profile(Arc::new(tuned)))
    }

    /// Successive halving, among as many candidates as the budget allows. The winner has answered every row.
    async fn choose_examples(&self, rows: &[&LabelledRow], held_out: usize) -> Result<Trial, Error> {
        let mut candidates = candidates(rows, self.own_examples.clone(), self.plan.parser.schema().shape());
        let step = rows.len().div_ceil(ROUNDS);
        let calls_of_rivals =
            |count: usize| (0..ROUNDS).map(|round| (count.div_ceil(1 << round) - 1) * step).sum::<usize>();
        // Each row keeps a call for its answer, and one for a repair or a second ask.
        let spare = (self.meter.left() / self.votes()).saturating_sub(2 * (rows.len() + held_out));
        while candidates.len() > 1 && (calls_of_rivals(candidates.len()) > spare || step < LEAST_ROWS_A_ROUND) {
            candidates.pop();
        }
        let mut trials: Vec<_> =
            candidates.into_iter().map(|examples| Trial { examples, marked_rows: Vec::new() }).collect();
        for rows in rows.chunks(step.max(1)) {
            for trial in &mut trials {
                let plan = self.plan_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
                let results = self.all(rows.iter().map(|row| extract(&plan, row, &self.slots)).collect()).await?;
                trial.marked_rows.extend(rows.iter().zip(results).map(|(row, result)| self.mark(row, result)));
            }
            if trials.len() > 1 {
                let mut ranked: Vec<_> = trials.into_iter().map(|trial| (trial.merit(), trial)).collect();
                ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
                ranked.truncate(ranked.len().div_ceil(2));
                trials = ranked.into_iter().map(|(_, trial)| trial).collect();
            }
        }
        Ok(trials.swap_remove(0))
    }

    /// Adds the second answers to doubtful nulls, as far as the calls last that the held-out rows will not need.
    async fn ask_again(&self, trial: &mut Trial, rows: &[&LabelledRow], held_out: usize) {
        let spare = self.meter.left().saturating_sub(held_out * (self.votes() + 1));
        let plan = self.plan_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
        let predictions = trial.learn().predictions;
        let mut asks = Vec::new();
        for ((marked, row), predictions) in trial.marked_rows.iter_mut().zip(rows).zip(predictions) {
            let leaves = marked.answered.leaves.iter().zip(predictions);
            let doubtful = leaves.filter(|((leaf, _), prediction)| prediction.doubts_null(leaf));
            let paths: Vec<_> = doubtful.map(|((leaf, _), _)| leaf.path.clone()).collect();
            let plan = &plan;
            if let Ok(report) = &mut marked.result
                && !paths.is_empty()
                && asks.len() < spare
            {
                let leaves = &mut marked.answered.leaves;
                asks.push(async move {
                    let second = start(plan, row, &self.slots).await.ask_again(&paths, report).await?;
                    let merged = with_second_answers(report.answer()?, &second, &paths);
                    leaves.extend(self.leaves(row, &merged).into_iter().filter(|(leaf, _)| leaf.is_second_answer));
                    Some(())
                });
            }
        }
        run_all(asks, &self.slots).count().await;
    }

    /// The results in order, up to the first row that the budget did not cover.
    async fn all<F>(&self, work: Vec<F>) -> Result<Vec<Result<Report, Error>>, Error>
    where
        F: Future<Output = Result<Report, Error>>,
    {
        let mut results: Vec<_> = work.iter().map(|_| None).collect();
        let mut finished = run_all(work, &self.slots);
        while let Some((index, result)) = finished.next().await {
            match result {
                Err(error) if is_past_budget(&error) => {}
                Err(error) if is_fatal(&error) => return Err(error),
                result => results[index] = Some(result),
            }
        }
        Ok(results.into_iter().map_while(|result| result).collect())
    }

    fn plan_under(&self, tuned: Tuned) -> Plan<T> {
        let mut plan = self.plan.clone();
        plan.set_profile(Profile(Arc::new(tuned)));
        plan
    }

    fn votes(&self) -> usize {
        self.blank.spec.votes().max(1) as usize
    }

    fn mark(&self, row: &LabelledRow, result: Result<Report, Error>) -> MarkedRow {
        let answer = result.as_ref().ok().and_then(Report::answer);
        let marks = self.rows.mark(row, answer.map(|answer| &answer.json));
        let answered = Answered {
            input: terms(&row.text),
            gold: bare_signals(&row.gold, self.plan.parser.schema().shape()),
            leaves: answer.map_or_else(Vec::new, |answer| self.leaves(row, answer)),
        };
        MarkedRow { result, answered, right: marks.right(), fields: marks.fields.len() }
    }

    fn leaves(&self, row: &LabelledRow, answer: &Answer) -> Vec<(Signals, Truth)> {
        let marks = self.rows.mark(row, Some(&answer.json));
        let mut parser = self.plan.parser.clone().grounded_in(&row.text.clone().into());
        self.blank.spec.apply_to(&mut parser);
        let with_truth = |leaf: Signals| {
            let truth = marks.truth(&leaf.path);
            (leaf, truth)
        };
        signals(answer, &self.plan.extractor.policy.evidence_context(&parser)).into_iter().map(with_truth).collect()
    }

    /// The fields of a held-out row that a threshold could accept.
    fn score(&self, row: &LabelledRow, result: &Result<Report, Error>, counts: &mut HeldOut) -> Scored {
        let answer = result.as_ref().ok().and_then(Report::answer);
        let marks = self.rows.mark(row, answer.map(|answer| &answer.json));
        let (Ok(report), Some(answer)) = (result, answer) else {
            counts.fields += marks.fields.len();
            return Scored::new();
        };
        let is_right = |field: &Field| marks.truth(field.path()).is_right;
        counts.fields += report.fields().len();
        counts.right += report.fields().iter().filter(|field| is_right(field)).count();
        let estimate = |field: &Field| answer.estimates.as_ref()?.chances.get(field.path()).copied();
        let acceptable = report.fields().iter().filter(|field| !field.doubts().contains(&Doubt::Warned));
        acceptable.filter_map(|field| Some((estimate(field)?, is_right(field)))).collect()
    }
}

impl Trial {
    fn learn(&self) -> Learnt {
        learn(&self.marked_rows.iter().map(|marked| &marked.answered).collect::<Vec<_>>())
    }

    /// The accuracy after removal, which mends some sets' faults more than others'.
    fn merit(&self) -> f64 {
        let right = self.marked_rows.iter().map(|marked| marked.right).sum::<usize>() as f64;
        let fields = self.marked_rows.iter().map(|marked| marked.fields).sum::<usize>().max(1) as f64;
        let handicap = if self.examples.nearest.is_some() { CLEARLY_BETTER } else { 0.0 };
        (right + self.learn().gained_by_removal as f64) / fields - handicap
    }
}

/// The rows to learn from and those held out, in an order that owes nothing to the file's. Equal texts stay together.
fn split(rows: &[LabelledRow]) -> (Vec<&LabelledRow>, Vec<&LabelledRow>) {
    let mut teaching: Vec<_> = rows.iter().collect();
    teaching.sort_by_cached_key(|row| fastrand::Rng::with_seed(stable(&row.text)).u64(..));
    let mut middle = rows.len().div_ceil(2);
    while teaching.get(middle).is_some_and(|row| row.text == teaching[middle - 1].text) {
        middle += 1;
    }
    let held_out = teaching.split_off(middle);
    (teaching, held_out)
}

/// It says nothing of the row, and the next rows would fail too.
fn is_fatal(error: &Error) -> bool {
    matches!(error.scope(), FailureScope::Setup | FailureScope::Account) || error.kind() == ErrorKind::CircuitOpen
}

fn is_past_budget(error: &Error) -> bool {
    error.client_error().is_some_and(|error| error.kind() == ClientErrorKind::Budget)
}

fn config(message: String) -> Error {
    Error::new(Ending::config(message), Report::new("", Transcript::default()))
}
