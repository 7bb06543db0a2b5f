//! The steps of a tuning, and the calls that each may make.

use std::sync::Arc;

use futures_util::StreamExt;

use super::Tune;
use super::candidates::candidates;
use super::learning::{Answered, Learnt, learn};
use super::meter::{Meter, SPENT};
use super::threshold::{Finding, Scored, choose};
use crate::check::Repairable;
use crate::document::Document;
use crate::eval::Labelled;
use crate::eval::evaluate::extract;
use crate::eval::labelled::Row;
use crate::eval::marking::Truth;
use crate::eval::rows::{Pace, start};
use crate::evidence::{Doubt, Field, bare_signals, signals};
use crate::extract::Job;
use crate::hash::stable;
use crate::repair::with_second_answers;
use crate::report::{Ending, Error, ErrorKind, Report, Transcript};
use crate::trust::{Examples, HeldOut, Lessons, PROFILE_VERSION, Profile, Promise, Shown, Signals, Tuned, terms};

const CALLS_A_ROW: usize = 5;
/// The candidates run on a third of the rows in each round, and half of them go on.
const ROUNDS: usize = 3;
/// With fewer rows, a round would choose by luck.
const LEAST_ROWS_A_ROUND: usize = 5;
/// The nearest rows share no prefix, so they must be this much more accurate than a fixed set.
const CLEARLY_BETTER: f64 = 0.02;

pub(super) struct Tuning<T> {
    job: Job<T>,
    rows: Labelled<T>,
    pace: Pace,
    meter: Arc<Meter>,
    own_examples: Vec<Shown>,
    /// With neither examples nor lessons.
    blank: Tuned,
}

/// A set of examples, and the answers under it to the first rows.
struct Trial {
    examples: Examples,
    answers: Vec<Answer>,
}

struct Answer {
    result: Result<Report, Error>,
    answered: Answered,
    right: usize,
    fields: usize,
}

impl<T: Repairable + Send> Tuning<T> {
    pub(super) fn new(tune: Tune<T>) -> Result<Self, Error> {
        let Tune { mut job, rows, pace, on_progress, max_error, max_calls } = tune;
        let mut settings = job.extractor.settings.to_tuned();
        let least = rows.len() * settings.votes as usize;
        let budget = max_calls.unwrap_or(CALLS_A_ROW * least);
        if !(max_error > 0.0 && max_error < 1.0) {
            return Err(config("`max_error` must be between 0 and 1, such as 0.05".into()));
        }
        if budget < least {
            return Err(config(format!("`max_calls` is {budget}, and these rows need at least {least}")));
        }
        let mut own_examples = Vec::new();
        for example in std::mem::take(&mut job.examples).iter() {
            match (&example.json, example.input.is_plain_text()) {
                (Ok(value), true) => own_examples.push(Shown { text: example.input.text(), value: value.clone() }),
                _ => return Err(config("a profile can hold only examples of plain text that serialize".into())),
            }
        }
        settings.log_probabilities = true;
        let client = job.extractor.first_client();
        let schema = job.parser.schema();
        let blank = Tuned {
            version: PROFILE_VERSION,
            type_name: schema.title().to_owned(),
            schema: schema.hash(),
            model: client.model().map(str::to_owned),
            settings,
            promise: Promise { max_error, rows: rows.len(), ..Promise::default() },
            examples: Examples::default(),
            lessons: Lessons::default(),
        };
        let meter = Arc::new(Meter { client, budget, calls: 0.into(), on_progress });
        job.extractor.use_only(Arc::clone(&meter));
        pace.apply(&mut job);
        Ok(Self { job, rows, pace, meter, own_examples, blank })
    }

    pub(super) async fn run(mut self) -> Result<Profile, Error> {
        let all = Arc::clone(&self.rows.rows);
        let (teaching, held_out) = split(&all);
        let mut trial = self.choose_examples(&teaching, held_out.len()).await?;
        if let Some(first) = trial.answers.first()
            && let Err(error) = &first.result
            && trial.answers.iter().all(|answer| answer.result.is_err())
        {
            return Err(error.clone());
        }
        let reports = || trial.answers.iter().filter_map(|answer| answer.result.as_ref().ok());
        let has_tokens = reports().flat_map(Report::attempts).any(|attempt| !attempt.reply().tokens().is_empty());
        self.blank.settings.log_probabilities = has_tokens;
        self.ask_again(&mut trial, &teaching, held_out.len()).await;

        let Learnt { lessons, rehearsal, .. } = trial.learn();
        let mut tuned = Tuned { examples: trial.examples, lessons, ..self.blank.clone() };
        let job = self.job_under(tuned.clone());
        let results = self.all(held_out.iter().map(|row| extract(&job, row)).collect()).await?;
        let mut counts = HeldOut { rows: results.len(), ..HeldOut::default() };
        let scored: Vec<_> = held_out.iter().zip(&results).map(|(row, it)| self.score(row, it, &mut counts)).collect();
        let promise = &mut tuned.promise;
        match choose(&rehearsal, &scored, promise.max_error) {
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
    async fn choose_examples(&self, rows: &[&Row], held_out: usize) -> Result<Trial, Error> {
        let mut candidates = candidates(rows, self.own_examples.clone(), self.job.parser.schema().shape());
        let step = rows.len().div_ceil(ROUNDS);
        let calls_of_rivals =
            |count: usize| (0..ROUNDS).map(|round| (count.div_ceil(1 << round) - 1) * step).sum::<usize>();
        // Each row keeps a call for its answer, and one for a repair or a second ask.
        let spare = (self.meter.left() / self.votes()).saturating_sub(2 * (rows.len() + held_out));
        while candidates.len() > 1 && (calls_of_rivals(candidates.len()) > spare || step < LEAST_ROWS_A_ROUND) {
            candidates.pop();
        }
        let mut trials: Vec<_> =
            candidates.into_iter().map(|examples| Trial { examples, answers: Vec::new() }).collect();
        for rows in rows.chunks(step.max(1)) {
            for trial in &mut trials {
                let job = self.job_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
                let results = self.all(rows.iter().map(|row| extract(&job, row)).collect()).await?;
                trial.answers.extend(rows.iter().zip(results).map(|(row, result)| self.answer(row, result)));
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
    async fn ask_again(&self, trial: &mut Trial, rows: &[&Row], held_out: usize) {
        let spare = self.meter.left().saturating_sub(held_out * (self.votes() + 1));
        let job = self.job_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
        let outlooks = trial.learn().outlooks;
        let mut asks = Vec::new();
        for ((answer, row), outlooks) in trial.answers.iter_mut().zip(rows).zip(outlooks) {
            let leaves = answer.answered.leaves.iter().zip(outlooks);
            let doubtful = leaves.filter(|((leaf, _), outlook)| outlook.doubts_null(leaf));
            let paths: Vec<_> = doubtful.map(|((leaf, _), _)| leaf.path.clone()).collect();
            let job = &job;
            if let Ok(report) = &mut answer.result
                && !paths.is_empty()
                && asks.len() < spare
            {
                let leaves = &mut answer.answered.leaves;
                asks.push(async move {
                    let second = start(job, row).await.ask_again(&paths, report).await?;
                    let merged = with_second_answers(report.document()?, &second, &paths);
                    leaves.extend(self.leaves(row, &merged).into_iter().filter(|(leaf, _)| leaf.is_second_answer));
                    Some(())
                });
            }
        }
        self.pace.run(asks).count().await;
    }

    /// The results in order, up to the first row that the budget did not cover.
    async fn all<F>(&self, work: Vec<F>) -> Result<Vec<Result<Report, Error>>, Error>
    where
        F: Future<Output = Result<Report, Error>>,
    {
        let mut results: Vec<_> = work.iter().map(|_| None).collect();
        let mut finished = self.pace.run(work);
        while let Some((index, result)) = finished.next().await {
            match result {
                Err(error) if error.reason() == SPENT => {}
                Err(error) if is_fatal(&error) => return Err(error),
                result => results[index] = Some(result),
            }
        }
        Ok(results.into_iter().map_while(|result| result).collect())
    }

    fn job_under(&self, tuned: Tuned) -> Job<T> {
        let mut job = self.job.clone();
        job.set_profile(Profile(Arc::new(tuned)));
        job
    }

    fn votes(&self) -> usize {
        self.blank.settings.votes.max(1) as usize
    }

    fn answer(&self, row: &Row, result: Result<Report, Error>) -> Answer {
        let document = result.as_ref().ok().and_then(Report::document);
        let marks = self.rows.mark(row, document.map(|document| &document.json));
        let answered = Answered {
            input: terms(&row.text),
            gold: bare_signals(&row.gold, self.job.parser.schema().shape()),
            leaves: document.map_or_else(Vec::new, |document| self.leaves(row, document)),
        };
        Answer { result, answered, right: marks.right(), fields: marks.fields.len() }
    }

    fn leaves(&self, row: &Row, document: &Document) -> Vec<(Signals, Truth)> {
        let marks = self.rows.mark(row, Some(&document.json));
        let parser = self.job.parser.clone().grounded_in(&row.text.clone().into());
        let with_truth = |leaf: Signals| {
            let truth = marks.truth(&leaf.path);
            (leaf, truth)
        };
        signals(document, &self.job.extractor.settings.policy.setting(&parser)).into_iter().map(with_truth).collect()
    }

    /// The fields of a held-out row that a threshold could accept.
    fn score(&self, row: &Row, result: &Result<Report, Error>, counts: &mut HeldOut) -> Scored {
        let document = result.as_ref().ok().and_then(Report::document);
        let marks = self.rows.mark(row, document.map(|document| &document.json));
        let (Ok(report), Some(document)) = (result, document) else {
            counts.fields += marks.fields.len();
            return Scored::new();
        };
        let is_right = |field: &Field| marks.truth(field.path()).is_right;
        counts.fields += report.fields().len();
        counts.right += report.fields().iter().filter(|field| is_right(field)).count();
        let estimate = |field: &Field| document.estimates.as_ref()?.chances.get(field.path()).copied();
        let acceptable = report.fields().iter().filter(|field| !field.doubts().contains(&Doubt::Warned));
        acceptable.filter_map(|field| Some((estimate(field)?, is_right(field)))).collect()
    }
}

impl Trial {
    fn learn(&self) -> Learnt {
        learn(&self.answers.iter().map(|answer| &answer.answered).collect::<Vec<_>>())
    }

    /// The accuracy after removal, which mends some sets' faults more than others'.
    fn merit(&self) -> f64 {
        let right = self.answers.iter().map(|answer| answer.right).sum::<usize>() as f64;
        let fields = self.answers.iter().map(|answer| answer.fields).sum::<usize>().max(1) as f64;
        let handicap = if self.examples.nearest.is_some() { CLEARLY_BETTER } else { 0.0 };
        (right + self.learn().gained_by_removal as f64) / fields - handicap
    }
}

/// The rows to learn from and those held out, in an order that owes nothing to the file's. Equal texts stay together.
fn split(rows: &[Row]) -> (Vec<&Row>, Vec<&Row>) {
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
    use crate::client::ClientErrorKind::{Quota, Unauthorized};
    matches!(error.kind(), ErrorKind::Config | ErrorKind::CircuitOpen)
        || error.client_error().is_some_and(|error| matches!(error.kind(), Unauthorized | Quota))
}

fn config(message: String) -> Error {
    Error::new(Ending::config(message), Report::new("", Transcript::default()))
}
