//! For each leaf of a value: where it stands in the input, how sure the model was, and the reasons to doubt it.

mod calibration;
mod field;
mod leaves;
mod order;
mod placing;
mod preference;
mod rating;
mod thresholds;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, UnwindSafe};
use std::sync::{Arc, LazyLock, OnceLock};

pub use self::calibration::{Calibration, Scores};
pub use self::field::{Doubt, Field};
pub(crate) use self::leaves::{Leaf, Leaves};
use self::placing::place;
pub(crate) use self::placing::{Preceding, ValueGroup, Wanted};
pub(crate) use self::rating::Rating;
pub use self::thresholds::Thresholds;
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
        let leaves = Leaves::new(json, self.schema.shape());
        let spans = self.place(&leaves);
        leaves
            .all
            .into_iter()
            .zip(spans)
            .filter_map(|(leaf, span)| Some((leaf.path, (span?, leaf.is_expected))))
            .collect()
    }

    fn place(&self, leaves: &Leaves<'_>) -> Vec<Option<Range<usize>>> {
        place(&self.source, self.locale, &leaves.root, leaves.all.len(), &self.preceding)
    }
}

/// Worked out when it is first read. Until then it holds on to the input.
pub(crate) struct Evidence {
    pub(crate) answer: Arc<Answer>,
    /// Those of the document, and then the answer's.
    pub(crate) warnings: Vec<Issue>,
    fields: LazyLock<Vec<Field>, Box<dyn FnOnce() -> Vec<Field> + Send + UnwindSafe>>,
    by_path: OnceLock<HashMap<String, usize>>,
}

impl Evidence {
    pub(crate) fn new(answer: Arc<Answer>, context: Context) -> Self {
        let unread = context.source.document().warnings().iter().map(|warning| Issue::here(Code::Unread, warning));
        let subject = Arc::clone(&answer);
        Self {
            warnings: unread.chain(answer.warnings.iter().cloned()).collect(),
            answer,
            fields: LazyLock::new(Box::new(move || with_estimates(weigh(&subject, &context), &subject))),
            by_path: OnceLock::new(),
        }
    }

    /// The evidence for one item of a list, with paths that start at the item.
    pub(crate) fn of_item(self: &Arc<Self>, index: usize) -> Self {
        let json = self.answer.json.child(&Segment::Index(index)).cloned().unwrap_or(Json::Null);
        let list = AssertUnwindSafe(Arc::clone(self));
        let own_fields = move || {
            let fields = list.fields();
            let first = fields.partition_point(|field| field.path.item() < Some(index));
            let own = fields[first..].iter().take_while(|field| field.path.item() == Some(index));
            own.map(|field| Field { path: field.path.within_item(), ..field.clone() }).collect()
        };
        let concerns_item = |warning: &&Issue| warning.path.item().is_none_or(|item| item == index);
        Self {
            answer: Arc::new(Answer::new(json)),
            warnings: self.warnings.iter().filter(concerns_item).map(Issue::within_item).collect(),
            fields: LazyLock::new(Box::new(own_fields)),
            by_path: OnceLock::new(),
        }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub(crate) fn field(&self, path: &str) -> Option<&Field> {
        let index = || self.fields().iter().enumerate().rev().map(|(at, field)| (field.path.to_string(), at)).collect();
        self.fields().get(*self.by_path.get_or_init(index).get(path)?)
    }
}

fn with_estimates(mut fields: Vec<Field>, answer: &Answer) -> Vec<Field> {
    let Some(estimates) = &answer.estimates else { return fields };
    for field in &mut fields {
        field.is_sure = Some(false);
        let Some(chance) = estimates.chances.get(&field.path).copied() else { continue };
        field.confidence = Some(chance);
        field.doubts.retain(|doubt| *doubt != Doubt::Unlikely);
        match estimates.threshold {
            Some(threshold) if chance >= threshold => field.is_sure = Some(true),
            Some(_) => field.add_doubt(Doubt::Unlikely),
            None => {}
        }
    }
    fields
}

pub(crate) fn weigh(answer: &Answer, context: &Context) -> Vec<Field> {
    let leaves = Leaves::new(&answer.json, context.schema.shape());
    // A value from a part of a long text has its place already, and the whole is searched only for others.
    let searched = LazyCell::new(|| context.place(&leaves));
    let span_of = |index: usize, leaf: &Leaf| match answer.facts.get(&leaf.path).and_then(|it| it.origin.as_ref()) {
        Some(origin) => origin.span.clone(),
        None if leaf.is_sought => searched[index].clone(),
        None => None,
    };
    let has_text = !context.source.text().trim().is_empty();
    let document = context.source.document();
    let mut fields = Vec::new();
    for (index, leaf) in leaves.all.iter().enumerate() {
        let span = span_of(index, leaf);
        let shown = if leaf.is_sensitive { None } else { span.clone() };
        let doubts = Vec::from_iter(match &span {
            Some(span) => document.is_hard_to_read(span.clone()).then_some(Doubt::HardToRead),
            None if has_text => leaf.is_expected.then_some(Doubt::NotInInput),
            None => (!leaf.is_inferred).then_some(Doubt::Unchecked),
        });
        fields.push(Field {
            path: leaf.path.clone(),
            quote: shown.and_then(|span| document.text().get(span)).map(Box::from),
            place: span.clone().and_then(|span| document.place(span)),
            span,
            confidence: answer.valid_share,
            chance_of_null: None,
            doubts,
            is_sure: None,
        });
    }

    // Many items may mark one list, whose leaves are then gone through once.
    let mut marks = HashSet::new();
    for (path, facts) in answer.facts.iter() {
        let under = leaves.under(path);
        if facts.is_disputed {
            marks.insert((under.clone(), Doubt::Disputed));
        } else if facts.is_repaired {
            marks.insert((under.clone(), Doubt::Repaired));
        }
        marks.extend(facts.is_removed.then(|| (under.clone(), Doubt::Removed)));
        if let Some(share) = facts.agreement {
            fields[under].iter_mut().for_each(|field| field.confidence = field.confidence.map(|it| it.min(share)));
        } else if let Some(chance) = facts.chance
            && let [field] = &mut fields[under]
        {
            field.confidence = field.confidence.or(Some(chance.of_value));
            field.chance_of_null = chance.of_null;
        }
    }
    let subjects = answer.warnings.iter().chain(&context.issues).flat_map(Issue::subjects);
    marks.extend(subjects.map(|path| (leaves.under(path), Doubt::Warned)));
    for (under, doubt) in marks {
        fields[under].iter_mut().for_each(|field| field.add_doubt(doubt));
    }

    for field in &mut fields {
        let Some(confidence) = field.confidence else { continue };
        if answer.valid_share.is_some_and(|valid_share| confidence < valid_share) {
            field.add_doubt(Doubt::Disputed);
        }
        if context.thresholds.warns_of(confidence) {
            field.add_doubt(Doubt::Unlikely);
        }
    }
    fields
}
