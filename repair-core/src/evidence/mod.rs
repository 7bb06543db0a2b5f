//! For each leaf of a value: where it stands in the input, how sure the model was, and the reasons to doubt it.

mod calibration;
pub(crate) mod cells;
pub(crate) mod claims;
mod field;
mod figure;
mod groups;
pub(crate) mod labels;
mod leaves;
mod misplaced;
mod order;
mod placing;
mod preference;
mod rating;
pub(crate) mod statements;
mod thresholds;
mod unclaimed;
mod weighing;

use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, UnwindSafe};
use std::sync::{Arc, LazyLock, OnceLock};

pub use self::calibration::{Calibration, Scores};
pub use self::field::{Doubt, Field};
pub use self::figure::Figure;
pub(crate) use self::groups::{ListGroup, ValueGroup, Wanted};
use self::labels::Labels;
pub(crate) use self::leaves::{Leaf, Leaves};
pub(crate) use self::placing::Preceding;
use self::placing::place;
pub(crate) use self::rating::Rating;
use self::statements::Statements;
pub use self::thresholds::Thresholds;
pub(crate) use self::weighing::{Weighed, weigh};
use crate::model::issue::{Code, Issue};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Locale;
use crate::model::schema::Schema;
use crate::parse::answer::Answer;
use crate::parse::search::SearchIndex;

/// Each leaf's span, and whether the input is expected to hold that leaf.
pub(crate) type Spans = HashMap<Path, (Range<usize>, bool)>;

/// What an answer is weighed against.
pub(crate) struct Context {
    pub(crate) schema: Schema,
    pub(crate) source: Arc<SearchIndex>,
    pub(crate) locale: Locale,
    pub(crate) thresholds: Thresholds,
    pub(crate) preceding: Preceding,
    /// The rules that a draft breaks.
    pub(crate) issues: Vec<Issue>,
}

impl Context {
    pub(crate) fn spans(&self, json: &Json) -> Spans {
        let labels = Labels::new(self.schema.shape());
        let leaves = Leaves::new(json, self.schema.shape(), &labels);
        let spans = self.place(&Survey::new(&self.source, &labels), &leaves);
        leaves
            .all
            .into_iter()
            .zip(spans)
            .filter_map(|(leaf, span)| Some((leaf.path, (span?, leaf.is_expected))))
            .collect()
    }

    fn place(&self, survey: &Survey<'_>, leaves: &Leaves<'_>) -> Vec<Option<Range<usize>>> {
        place(survey, self.locale, &leaves.root, leaves.all.len(), &self.preceding)
    }
}

/// A text, with the places where it names the type's fields.
struct Survey<'a> {
    source: &'a SearchIndex,
    labels: &'a Labels,
    statements: Statements,
}

impl<'a> Survey<'a> {
    fn new(source: &'a SearchIndex, labels: &'a Labels) -> Self {
        Self { source, labels, statements: Statements::new(source, labels) }
    }

    /// Where the values of a field's labels start.
    fn places_of(&self, field: Option<usize>) -> impl Iterator<Item = usize> {
        let own = self.statements.0.iter().filter(move |it| field.is_some_and(|field| it.strength_for(field) > 0.0));
        own.map(|statement| statement.value.start)
    }
}

/// Worked out when it is first read. Until then it holds on to the input.
pub(crate) struct Evidence {
    pub(crate) answer: Arc<Answer>,
    weighed: LazyLock<Weighed, Box<dyn FnOnce() -> Weighed + Send + UnwindSafe>>,
    by_path: OnceLock<HashMap<String, usize>>,
}

impl Evidence {
    pub(crate) fn new(answer: Arc<Answer>, context: Context) -> Self {
        let subject = Arc::clone(&answer);
        let work = move || {
            let Weighed { mut fields, warnings: incomplete } = weigh(&subject, &context);
            add_estimates(&mut fields, &subject, context.thresholds);
            let unread = context.source.document().warnings().iter().map(|warning| Issue::here(Code::Unread, warning));
            Weighed { fields, warnings: unread.chain(subject.warnings.iter().cloned()).chain(incomplete).collect() }
        };
        Self { answer, weighed: LazyLock::new(Box::new(work)), by_path: OnceLock::new() }
    }

    /// The evidence for one item of a list, with paths that start at the item.
    pub(crate) fn of_item(self: &Arc<Self>, index: usize) -> Self {
        let json = self.answer.json.child(&Segment::Index(index)).cloned().unwrap_or(Json::Null);
        let list = AssertUnwindSafe(Arc::clone(self));
        let work = move || {
            let fields = list.fields();
            let first = fields.partition_point(|field| field.path.item() < Some(index));
            let own = fields[first..].iter().take_while(|field| field.path.item() == Some(index));
            let concerns_item = |warning: &&Issue| warning.path.item().is_none_or(|item| item == index);
            Weighed {
                fields: own.map(|field| Field { path: field.path.within_item(), ..field.clone() }).collect(),
                warnings: list.warnings().iter().filter(concerns_item).map(Issue::within_item).collect(),
            }
        };
        Self { answer: Arc::new(Answer::new(json)), weighed: LazyLock::new(Box::new(work)), by_path: OnceLock::new() }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.weighed.fields
    }

    /// Those of the document, then the answer's, and then the lists that may lack an item.
    pub(crate) fn warnings(&self) -> &[Issue] {
        &self.weighed.warnings
    }

    pub(crate) fn field(&self, path: &str) -> Option<&Field> {
        let index = || self.fields().iter().enumerate().rev().map(|(at, field)| (field.path.to_string(), at)).collect();
        self.fields().get(*self.by_path.get_or_init(index).get(path)?)
    }
}

fn add_estimates(fields: &mut [Field], answer: &Answer, thresholds: Thresholds) {
    let Some(estimates) = &answer.estimates else { return };
    for field in fields.iter_mut() {
        let chance = estimates.chances.get(&field.path).copied();
        if estimates.is_unfamiliar {
            field.add_doubt(Doubt::Unfamiliar);
        }
        if let Some(chance) = chance {
            field.confidence = Some(chance);
            field.doubts.retain(|doubt| *doubt != Doubt::Unlikely);
        }
        let is_known = |doubt: &Doubt| *doubt != Doubt::Unfamiliar && estimates.known_doubts.contains(doubt.as_str());
        let is_unlikely = match estimates.threshold {
            _ if estimates.leaves_it_to_doubts => chance.is_some_and(|chance| thresholds.warns_of(chance)),
            threshold => chance.zip(threshold).is_some_and(|(chance, threshold)| chance < threshold),
        };
        let is_sure = chance.and(estimates.threshold).is_some() && !is_unlikely && field.doubts.iter().all(is_known);
        field.is_sure = (!estimates.leaves_it_to_doubts).then_some(is_sure);
        if is_unlikely {
            field.add_doubt(Doubt::Unlikely);
        }
    }
    let is_stated = |field: &&mut Field| answer.json.at(&field.path).is_some_and(|value| !value.is_blank());
    let mut accepted: Vec<_> =
        fields.iter_mut().filter(|field| field.is_sure == Some(true)).filter(is_stated).collect();
    accepted.sort_by(|a, b| b.confidence.unwrap_or(0.0).total_cmp(&a.confidence.unwrap_or(0.0)));
    for field in accepted.into_iter().skip(estimates.most_accepted) {
        field.is_sure = Some(false);
        field.add_doubt(Doubt::Unfamiliar);
    }
}
