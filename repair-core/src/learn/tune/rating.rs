//! How far the learned reader can stand in for the model.

use super::readers::fit;
use super::trial::Trial;
use super::tuning::{Tuning, Work};
use crate::eval::marking::Marks;
use crate::parse::check::Repairable;
use crate::profile::joining::{chances, join, least_by_field, note_opinions, signals_of_reader};
use crate::profile::reader::is_under;
use crate::profile::{Lessons, RatedReader, signals, terms};
use crate::repair::report::Report;

/// The shares of all fields that may go wrong for the sake of each saving.
const PRICE_OF_NO_CALL: f64 = 0.005;
const PRICE_OF_SHORTER_CALLS: f64 = 0.001;
const EVEN_CHANCE: f64 = 0.5;

/// A row or a field that the model might not be asked for.
struct Skip {
    /// The lowest of the reader's chances in it.
    least: f64,
    /// How many more leaves are then wrong.
    loss: f64,
}

impl<T: Repairable + Send> Tuning<T> {
    /// Measures the reader beside the model, and from which chance on the model adds too little to be asked.
    pub(super) fn rate_reader(&self, work: &Work<'_>, trial: &Trial, lessons: &Lessons) -> Option<RatedReader> {
        let reader = work.readers.whole.clone()?;
        let alone =
            fit(work.cases.iter().enumerate().filter(|(index, _)| !work.held_out.contains(index)).map(|(_, it)| it));
        let mut pairs = Vec::new();
        for (index, marked) in work.teaching.iter().zip(&trial.marked_rows) {
            let Some((model, mut read)) =
                marked.result.as_ref().ok().and_then(Report::answer).zip(work.readers.rows[*index].answer.clone())
            else {
                continue;
            };
            note_opinions(&mut read, model);
            pairs.push((*index, work.with_opinions(*index, model), read));
        }
        let cases: Vec<_> = pairs
            .iter()
            .map(|(index, _, read)| work.readers.cases(*index, read, work.rows[*index], &self.rows))
            .collect();
        let beside_model = fit(cases.iter());
        let mut by_row = Vec::new();
        let mut by_field = Vec::new();
        let mut fields = 0;
        for (index, model, read) in &pairs {
            let row = work.rows[*index];
            let known = &work.readers.rows[*index];
            let (leaves, is_incomplete) = signals_of_reader(read, &known.context, known.familiarity);
            let input = terms(row.text());
            let of_model = signals(model, &known.context)
                .0
                .into_iter()
                .map(|leaf| (leaf.path.clone(), lessons.predict(&leaf, &input).right))
                .collect();
            let parser = self.plan.parser.clone().grounded_in(&row.document);
            let joined = join(&parser, (model, &of_model), (read, &chances(&beside_model, &leaves)))
                .map(|(_, answer, _)| answer);
            let [together, by_reader] =
                [joined.as_ref().unwrap_or(model), read].map(|answer| self.rows.mark(row, Some(&answer.json)));
            fields += together.fields.len();
            let loss_under = |name: &str| wrong_under(&by_reader, name) - wrong_under(&together, name);
            let unaided = known.answer.as_ref().unwrap_or(read);
            let own = chances(&alone, &signals_of_reader(unaided, &known.context, known.familiarity).0);
            by_field
                .extend(least_by_field(&own).into_iter().map(|(name, least)| Skip { least, loss: loss_under(name) }));
            if known.is_valid && !is_incomplete {
                by_row.push(Skip { least: own.values().copied().fold(1.0, f64::min), loss: loss_under("") });
            }
        }
        let suffices_from = lowest_affordable(by_row, PRICE_OF_NO_CALL * fields as f64);
        let keeps_from = lowest_affordable(by_field, PRICE_OF_SHORTER_CALLS * fields as f64);
        Some(RatedReader { reader, alone, beside_model, suffices_from, keeps_from })
    }
}

fn wrong_under(marks: &Marks, holder: &str) -> f64 {
    marks.fields.iter().filter(|field| !field.is_right && is_under(&field.pattern, holder)).count() as f64
}

/// A chance between the last skip that `budget` pays for, the surest first, and the next one.
fn lowest_affordable(mut skips: Vec<Skip>, budget: f64) -> Option<f64> {
    skips.retain(|skip| skip.least >= EVEN_CHANCE);
    skips.sort_by(|a, b| b.least.total_cmp(&a.least).then(b.loss.total_cmp(&a.loss)));
    let mut spent = 0.0;
    let is_affordable = |skip: &&Skip| {
        spent += skip.loss;
        spent <= budget
    };
    let count = skips.iter().take_while(is_affordable).count();
    let last = skips[..count].last()?.least;
    let next = skips.get(count).map_or(EVEN_CHANCE, |skip| skip.least);
    let between = 1.0 - ((1.0 - last) * (1.0 - next)).sqrt();
    Some((between * 1e4).floor() / 1e4)
}
