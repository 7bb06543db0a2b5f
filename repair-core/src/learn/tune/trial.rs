//! The steps of a tuning that call the model: choosing its examples, and asking again about doubtful nulls.

use futures_util::StreamExt;

use super::candidates::{are_sentences, candidates};
use super::learning::{Answered, Learnt, learn};
use super::tuning::{Tuning, Work};
use crate::eval::marking::Truth;
use crate::eval::rows::{extract, run_all, start};
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::profile::joining::note_opinions;
use crate::profile::{Examples, Signals, Tuned, bare_signals, signals, terms, with_second_answers};
use crate::repair::report::{Error, Report};

/// The candidates run on a third of the rows in each round, and half of them go on.
const ROUNDS: usize = 3;
/// With fewer rows, a round would choose by luck.
const LEAST_ROWS_A_ROUND: usize = 5;
/// The nearest rows share no prefix, so they must be this much more accurate than a fixed set.
const CLEARLY_BETTER: f64 = 0.02;
/// Beside a model that is right so often, no other examples could be seen to do better.
const NEARLY_ALWAYS: f64 = 0.97;
const FAR_BEHIND: f64 = 0.05;

/// A set of examples, and the answers under it to the first rows.
pub(super) struct Trial {
    pub(super) examples: Examples,
    pub(super) marked_rows: Vec<MarkedRow>,
}

pub(super) struct MarkedRow {
    pub(super) result: Result<Report, Error>,
    answered: Answered,
    right: usize,
    fields: usize,
}

impl Trial {
    pub(super) fn learn(&self) -> Learnt {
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

impl<T: Repairable + Send> Tuning<T> {
    /// Successive halving, among as many candidates as the budget allows. The winner has answered the first `count` rows.
    pub(super) async fn choose_examples(&self, work: &Work<'_>, count: usize, held_out: usize) -> Result<Trial, Error> {
        let rows: Vec<_> = work.teaching[..count].iter().map(|index| work.rows[*index]).collect();
        // On documents, examples teach the in-process model nothing, and make each call several times slower.
        let are_in_vain = self.plan.extractor.copies_from_input() && !are_sentences(&rows);
        let pool = if are_in_vain { &[] } else { &rows[..] };
        let mut candidates = candidates(pool, self.own_examples.clone(), self.plan.parser.schema().shape());
        let step = count.div_ceil(ROUNDS);
        let calls_of_rivals =
            |count: usize| (0..ROUNDS).map(|round| (count.div_ceil(1 << round) - 1) * step).sum::<usize>();
        // Each row keeps a call for its answer, and one for a repair or a second ask.
        let spare = (self.meter.left() / self.votes()).saturating_sub(2 * (count + held_out));
        while candidates.len() > 1 && (calls_of_rivals(candidates.len()) > spare || step < LEAST_ROWS_A_ROUND) {
            candidates.pop();
        }
        let mut trials: Vec<_> =
            candidates.into_iter().map(|examples| Trial { examples, marked_rows: Vec::new() }).collect();
        for indexes in work.teaching[..count].chunks(step.max(1)) {
            let mut ranked = Vec::new();
            for mut trial in trials {
                let plan = self.plan_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
                let results = self
                    .all(indexes.iter().map(|index| extract(&plan, work.rows[*index], &self.slots)).collect())
                    .await?;
                trial
                    .marked_rows
                    .extend(indexes.iter().zip(results).map(|(index, result)| self.mark(work, *index, result)));
                let merit = trial.merit();
                // Other examples would not lift a model that is far behind the reader past it.
                let is_settled = merit >= NEARLY_ALWAYS || merit + FAR_BEHIND < work.accuracy_of_reader;
                ranked.push((merit, trial));
                if is_settled {
                    ranked.drain(..ranked.len() - 1);
                    break;
                }
            }
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            ranked.truncate(ranked.len().div_ceil(2));
            trials = ranked.into_iter().map(|(_, trial)| trial).collect();
        }
        Ok(trials.swap_remove(0))
    }

    /// Adds the second answers to doubtful nulls, as far as the calls last that the held-out rows will not need.
    pub(super) async fn ask_again(&self, trial: &mut Trial, work: &Work<'_>, held_out: usize) {
        let spare = self.meter.left().saturating_sub(held_out * (self.votes() + 1));
        let plan = self.plan_under(Tuned { examples: trial.examples.clone(), ..self.blank.clone() });
        let predictions = trial.learn().predictions;
        let mut asks = Vec::new();
        for ((marked, index), predictions) in trial.marked_rows.iter_mut().zip(&work.teaching).zip(predictions) {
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
                    let second = start(plan, work.rows[*index], &self.slots).await.ask_again(&paths, report).await?;
                    let first = work.with_opinions(*index, report.answer()?);
                    let merged = with_second_answers(&first, &second, &paths);
                    leaves.extend(
                        self.leaves(work, *index, &merged).into_iter().filter(|(leaf, _)| leaf.is_second_answer),
                    );
                    Some(())
                });
            }
        }
        run_all(asks, &self.slots).count().await;
    }

    fn votes(&self) -> usize {
        self.blank.spec.votes().max(1) as usize
    }

    fn mark(&self, work: &Work<'_>, index: usize, result: Result<Report, Error>) -> MarkedRow {
        let row = work.rows[index];
        let answer = result.as_ref().ok().and_then(Report::answer);
        let marks = self.rows.mark(row, answer.map(|answer| &answer.json));
        let answered = Answered {
            input: terms(row.text()),
            gold: bare_signals(&row.gold, self.plan.parser.schema().shape()),
            leaves: answer.map_or_else(Vec::new, |answer| self.leaves(work, index, &work.with_opinions(index, answer))),
        };
        MarkedRow { result, answered, right: marks.right(), fields: marks.fields.len() }
    }

    fn leaves(&self, work: &Work<'_>, index: usize, answer: &Answer) -> Vec<(Signals, Truth)> {
        let marks = self.rows.mark(work.rows[index], Some(&answer.json));
        let with_truth = |leaf: Signals| {
            let truth = marks.truth(&leaf.path);
            (leaf, truth)
        };
        signals(answer, &work.readers.rows[index].context).0.into_iter().map(with_truth).collect()
    }
}

impl Work<'_> {
    /// The model's answer to a row, with what the reader has made of that row.
    pub(super) fn with_opinions(&self, index: usize, answer: &Answer) -> Answer {
        let mut answer = Answer { estimates: None, ..answer.clone() };
        if let Some(read) = &self.readers.rows[index].answer {
            note_opinions(&mut answer, read);
        }
        answer
    }
}
