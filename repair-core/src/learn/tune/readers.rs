//! The learned reader, and what it makes of each row when that row is kept from it.

use std::sync::Arc;

use crate::eval::Labelled;
use crate::eval::labelled::LabelledRow;
use crate::eval::teach::{Example, teach};
use crate::evidence::Context;
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::profile::joining::signals_of_reader;
use crate::profile::reader::LearnedReader;
use crate::profile::{Familiarity, Features, Hints, Regression};
use crate::repair::Policy;

pub(super) const FOLDS: usize = 5;

pub(super) struct Readers {
    /// Taught by all rows.
    pub(super) whole: Option<Arc<LearnedReader>>,
    /// For each fold, taught by the rows of the others.
    without: Vec<Option<Arc<LearnedReader>>>,
    pub(super) familiarity: Familiarity,
    pub(super) rows: Vec<ReadRow>,
}

pub(super) struct ReadRow {
    pub(super) context: Context,
    pub(super) familiarity: f64,
    /// By the reader of its fold.
    pub(super) answer: Option<Answer>,
    pub(super) is_valid: bool,
}

/// The features of each leaf of a reader's answer, and whether it is right.
pub(super) type Cases = Vec<(Features, bool)>;

impl Readers {
    /// `parser_for` gives the parser that reads a row.
    pub(super) fn new<T: Repairable>(
        rows: &[&LabelledRow],
        policy: &Policy,
        parser_for: impl Fn(&LabelledRow) -> Parser<T>,
    ) -> Self {
        let parsers: Vec<_> = rows.iter().map(|row| parser_for(row)).collect();
        let contexts: Vec<_> = parsers.iter().map(|parser| policy.evidence_context(parser)).collect();
        let examples: Vec<_> =
            rows.iter().zip(&contexts).map(|(row, context)| Example::new(&row.gold, context)).collect();
        let teach_without = |fold: usize| {
            let own: Vec<_> =
                examples.iter().enumerate().filter(|(index, _)| index % FOLDS != fold).map(|(_, it)| it).collect();
            teach(&own, contexts.first()?.schema.shape()).map(Arc::new)
        };
        // No row is in the last fold, whose reader is so taught by all.
        let mut without: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..=FOLDS).map(|fold| scope.spawn(move || teach_without(fold))).collect();
            threads.into_iter().map(|thread| thread.join().ok().flatten()).collect()
        });
        let whole = without.pop().flatten();
        let (familiarity, shares) = Familiarity::learn(&rows.iter().map(|row| row.text()).collect::<Vec<_>>());
        let read = |(index, (context, familiarity)): (usize, (Context, f64))| {
            let reading = without[index % FOLDS]
                .as_ref()
                .and_then(|reader| reader.read(&parsers[index], Some(&examples[index].document)));
            let is_valid = reading.as_ref().is_some_and(|reading| reading.result.is_ok());
            ReadRow { context, familiarity, answer: reading.and_then(|reading| reading.answer), is_valid }
        };
        let rows = contexts.into_iter().zip(shares).enumerate().map(read).collect();
        Self { whole, without, familiarity, rows }
    }

    /// The reader that has not seen this row.
    pub(super) fn without_row(&self, index: usize) -> Option<Arc<LearnedReader>> {
        self.without[index % FOLDS].clone()
    }

    /// `answer` is the reader's for that row, perhaps with the model's opinions.
    pub(super) fn cases<T: Repairable>(
        &self,
        index: usize,
        answer: &Answer,
        row: &LabelledRow,
        labelled: &Labelled<T>,
    ) -> Cases {
        let ReadRow { context, familiarity, .. } = &self.rows[index];
        let marks = labelled.mark(row, Some(&answer.json));
        let (leaves, _) = signals_of_reader(answer, context, *familiarity);
        leaves.iter().map(|leaf| (leaf.features(Hints::default()), marks.truth(&leaf.path).is_right)).collect()
    }
}

pub(super) fn fit<'a>(rows: impl Iterator<Item = &'a Cases>) -> Regression {
    Regression::fit(rows.flatten().map(|(features, is_right)| (features, *is_right)))
}
