//! The order of a tuning's steps, and the rows that each may see.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::StreamExt;

use super::Tune;
use super::copies::distinct;
use super::meter::Meter;
use super::readers::{Cases, FOLDS, Readers, fit};
use super::scoring::{Tested, alone, missing_rows, settle};
use crate::client::ClientErrorKind;
use crate::eval::Labelled;
use crate::eval::labelled::LabelledRow;
use crate::eval::rows::{extract, run_all};
use crate::extract::{Plan, Slots};
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::profile::{
    Examples, Familiarity, Lessons, PROFILE_VERSION, Profile, Promise, RatedReader, Regression, Shown, Tuned,
};
use crate::repair::prompt::WORDING_VERSION;
use crate::repair::report::{Ending, Error, ErrorKind, FailureScope, Report, Transcript};

const CALLS_A_ROW: usize = 5;
/// After so many rows without an answer, the server is taken to be down.
const MOST_OUTAGES: usize = 3;

pub(super) struct Tuning<T> {
    pub(super) plan: Plan<T>,
    pub(super) rows: Labelled<T>,
    pub(super) slots: Arc<Slots>,
    pub(super) meter: Arc<Meter>,
    pub(super) own_examples: Vec<Shown>,
    /// With neither examples nor lessons.
    pub(super) blank: Tuned,
}

/// The distinct rows, and what is known of them before any call.
pub(super) struct Work<'a> {
    pub(super) rows: Vec<&'a LabelledRow>,
    pub(super) readers: Arc<Readers>,
    /// The indexes of the rows that teach the model's part, and of those that only choose the threshold.
    pub(super) teaching: Vec<usize>,
    pub(super) held_out: Vec<usize>,
    /// For each row, by the reader that has not seen it.
    pub(super) cases: Vec<Cases>,
    pub(super) accuracy_of_reader: f64,
}

impl<T: Repairable + Send> Tuning<T> {
    pub(super) fn new(tune: Tune<T>) -> Result<Self, Error> {
        if !(tune.max_error > 0.0 && tune.max_error < 1.0) {
            return Err(config("`max_error` must be between 0 and 1, such as 0.05".into()));
        }
        let missing = tune.missing_rows();
        let Tune { mut plan, rows, slots, on_progress, max_error, max_calls, waives_promise } = tune;
        let mut spec = plan.own_spec().with_defaults().of_answer();
        let least = rows.checked() * spec.votes() as usize;
        let budget = max_calls.unwrap_or(CALLS_A_ROW * rows.len() * spec.votes() as usize);
        if budget > 0 && budget < least {
            return Err(config(format!(
                "`max_calls` is {budget}, and these rows need at least {least}, or 0 for no model"
            )));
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
        let missing_rows = (missing > 0).then(|| missing_rows((missing + rows.checked()) as f64, rows.checked()));
        let blank = Tuned {
            version: PROFILE_VERSION,
            type_name: schema.title().to_owned(),
            schema: schema.hash(),
            model: client.model().filter(|_| budget > 0).map(str::to_owned),
            spec,
            knows_reading: true,
            wording: WORDING_VERSION,
            has_own_wording: plan.extractor.policy.wording.is_own(),
            promise: Promise {
                max_error,
                rows: rows.len(),
                is_waived: waives_promise,
                missing_rows,
                covers_scans: true,
                ..Promise::default()
            },
            examples: Examples::default(),
            lessons: Lessons::default(),
            reader: None,
            is_without_model: budget == 0,
            familiarity: Familiarity::default(),
        };
        let meter = Arc::new(Meter { client, budget, calls: 0.into(), tokens: 0.into(), on_progress });
        plan.extractor.use_only(Arc::clone(&meter));
        Ok(Self { plan, rows, slots, meter, own_examples, blank })
    }

    pub(super) async fn run(mut self) -> Result<Profile, Error> {
        let all = Arc::clone(&self.rows.rows);
        let work = self.prepare(&all).await?;
        let mut tuned = if self.blank.is_without_model {
            let reader = work.readers.whole.clone();
            let reader = reader.ok_or_else(|| {
                config("no field can be learnt without a model: the texts lack the labelled values".into())
            })?;
            let alone = fit(work.cases.iter());
            let rated = RatedReader {
                reader,
                alone,
                beside_model: Regression::default(),
                suffices_from: None,
                keeps_from: None,
            };
            Tuned { reader: Some(rated), ..self.blank.clone() }
        } else {
            self.teach_model(&work).await?
        };
        tuned.familiarity = work.readers.familiarity.clone();
        let tested = self.test(&tuned, &work).await?;
        settle(&mut tuned.promise, &tested, work.rows.iter().filter(|row| row.is_checked()).count());
        tuned.promise.calls = self.meter.calls();
        tuned.promise.tokens = self.meter.tokens.load(Ordering::Relaxed);
        Ok(Profile(Arc::new(tuned)))
    }

    async fn prepare<'a>(&self, all: &'a [LabelledRow]) -> Result<Work<'a>, Error> {
        let own_rows = Arc::clone(&self.rows.rows);
        let parser = self.plan.parser.clone();
        let policy = self.plan.extractor.policy.clone();
        let spec = self.blank.spec.clone();
        let teaching = tokio::task::spawn_blocking(move || {
            Readers::new(&distinct(&own_rows), &policy, |row| {
                let mut parser = parser.clone().grounded_in(&row.document);
                spec.apply_to(&mut parser);
                parser
            })
        });
        let readers = Arc::new(teaching.await.map_err(|_| config("a rule panicked".into()))?);
        let rows = distinct(all);
        let cases_of = |(index, row): (usize, &&LabelledRow)| {
            readers.rows[index]
                .answer
                .as_ref()
                .map(|answer| readers.cases(index, answer, row, &self.rows))
                .unwrap_or_default()
        };
        let cases: Vec<_> = rows.iter().enumerate().map(cases_of).collect();
        let marks = rows
            .iter()
            .zip(&readers.rows)
            .map(|(row, read)| self.rows.mark(row, read.answer.as_ref().map(|it| &it.json)));
        let (right, fields) =
            marks.fold((0, 0), |(right, fields), marks| (right + marks.right(), fields + marks.fields.len()));
        // The checked rows come first.
        let checked = rows.iter().filter(|row| row.is_checked()).count();
        let first_held_out = match &self.blank.promise {
            _ if self.blank.is_without_model => 0,
            Promise { is_waived: false, missing_rows: None, .. } => checked.div_ceil(2),
            _ => checked,
        };
        // Unchecked labels are most likely a model's own, and so say little of its faults.
        let teaching = if checked == 0 { 0..rows.len() } else { 0..first_held_out };
        let accuracy_of_reader = right as f64 / fields.max(1) as f64;
        Ok(Work {
            teaching: teaching.collect(),
            held_out: (first_held_out..checked).collect(),
            rows,
            readers,
            cases,
            accuracy_of_reader,
        })
    }

    async fn teach_model(&mut self, work: &Work<'_>) -> Result<Tuned, Error> {
        let identity =
            self.meter.client.identity().await.map_err(|error| Error::new(error.into(), Report::default()))?;
        self.blank.promise.identity = identity;
        let mut trial = self.choose_examples(work, work.teaching.len(), work.held_out.len()).await?;
        if let Some(first) = trial.marked_rows.first()
            && let Err(error) = &first.result
            && trial.marked_rows.iter().all(|marked| marked.result.is_err())
        {
            return Err(error.clone());
        }
        let replies = || {
            trial.marked_rows.iter().flat_map(|marked| &marked.result).flat_map(Report::attempts).map(|it| it.reply())
        };
        self.blank.spec.log_probabilities = Some(replies().any(|reply| !reply.tokens().is_empty()));
        self.blank.promise.reported_models = replies().filter_map(|reply| reply.model()).map(str::to_owned).collect();
        let mark =
            |index: &usize, answer: Option<&Answer>| self.rows.mark(work.rows[*index], answer.map(|it| &it.json));
        let of_model =
            work.teaching.iter().zip(&trial.marked_rows).map(|(index, marked)| {
                mark(index, marked.result.as_ref().ok().and_then(Report::answer).map(Arc::as_ref))
            });
        let of_reader = work.teaching.iter().map(|index| mark(index, work.readers.rows[*index].answer.as_ref()));
        self.blank.promise.alone = [("model".into(), alone(of_model)), ("reader".into(), alone(of_reader))].into();
        self.ask_again(&mut trial, work, work.held_out.len()).await;
        let lessons = trial.learn().lessons;
        let reader = self.rate_reader(work, &trial, &lessons);
        Ok(Tuned { examples: trial.examples, lessons, reader, ..self.blank.clone() })
    }

    /// Extracts each held-out row as the profile would, but with nothing that was learnt from that row.
    async fn test<'a>(&self, tuned: &Tuned, work: &Work<'a>) -> Result<Vec<Tested<'a>>, Error> {
        let plan_of = |fold: usize| {
            let mut own = tuned.clone();
            own.reader =
                own.reader.zip(work.readers.without_row(fold)).map(|(rated, reader)| RatedReader { reader, ..rated });
            if let Some(rated) = own.reader.as_mut().filter(|_| tuned.is_without_model) {
                rated.alone =
                    fit(work.cases.iter().enumerate().filter(|(index, _)| index % FOLDS != fold).map(|(_, it)| it));
            }
            self.plan_under(own)
        };
        let plans: Vec<_> = (0..FOLDS).map(plan_of).collect();
        let mut runs = Vec::new();
        for index in work.held_out.iter().copied() {
            let mut plan = plans[index % FOLDS].clone();
            plan.known_familiarity = Some(work.readers.rows[index].familiarity);
            runs.push(async move { extract(&plan, work.rows[index], &self.slots).await });
        }
        let results = self.all(runs).await?;
        let tested = |(index, result): (&usize, Result<Report, Error>)| {
            let row = work.rows[*index];
            let has_no_call = result.as_ref().unwrap_or_else(|error| error.report()).attempts().is_empty();
            let report = result.ok();
            Tested {
                has_no_call,
                row,
                marks: self.rows.mark(row, report.as_ref().and_then(Report::answer).map(|answer| &answer.json)),
                report,
            }
        };
        Ok(work.held_out.iter().zip(results).map(tested).collect())
    }

    /// The results in order, up to the first row that the budget did not cover.
    pub(super) async fn all<F>(&self, work: Vec<F>) -> Result<Vec<Result<Report, Error>>, Error>
    where
        F: Future<Output = Result<Report, Error>>,
    {
        let mut results: Vec<_> = work.iter().map(|_| None).collect();
        let mut finished = run_all(work, &self.slots);
        let mut outages = 0;
        while let Some((index, result)) = finished.next().await {
            outages += usize::from(
                result.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Transport | ErrorKind::Timeout)),
            );
            match result {
                Err(error) if is_past_budget(&error) => {}
                Err(error) if is_fatal(&error) || outages >= MOST_OUTAGES => return Err(error),
                result => results[index] = Some(result),
            }
        }
        Ok(results.into_iter().map_while(|result| result).collect())
    }

    pub(super) fn plan_under(&self, tuned: Tuned) -> Plan<T> {
        let mut plan = self.plan.clone();
        plan.set_profile(Profile(Arc::new(tuned)));
        plan
    }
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
