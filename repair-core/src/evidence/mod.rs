//! For each leaf of a value: where it stands in the input, how sure the model was, and the reasons to doubt it.

mod field;
mod leaves;
mod signals;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

pub use self::field::{Doubt, Field};
use self::leaves::{Leaf, Leaves};
#[cfg(feature = "eval")]
pub(crate) use self::signals::bare_signals;
pub(crate) use self::signals::signals;
use crate::document::{Document, Spans};
use crate::ground::{Preceding, Source, place};
use crate::issue::Issue;
use crate::json::Json;
use crate::path::Path;
use crate::rules::Locale;
use crate::schema::Schema;
use crate::trust::Thresholds;

/// What a document is weighed against.
pub(crate) struct Setting {
    pub(crate) schema: Schema,
    pub(crate) source: Arc<Source>,
    pub(crate) locale: Locale,
    pub(crate) thresholds: Thresholds,
    pub(crate) preceding: Preceding,
    /// The rules that a draft breaks.
    pub(crate) issues: Vec<Issue>,
}

impl Setting {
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
    pub(crate) document: Arc<Document>,
    pub(crate) agreement: Vec<(Path, f64)>,
    fields: LazyLock<Vec<Field>, Box<dyn FnOnce() -> Vec<Field> + Send + UnwindSafe>>,
    by_path: OnceLock<HashMap<String, usize>>,
    grounded: OnceLock<Vec<(Path, Range<usize>)>>,
}

impl Evidence {
    pub(crate) fn new(document: Arc<Document>, setting: Setting) -> Self {
        let shares = document.facts.iter().filter_map(|(path, facts)| Some((path.clone(), facts.agreement?)));
        let subject = Arc::clone(&document);
        Self {
            agreement: shares.collect(),
            document,
            fields: LazyLock::new(Box::new(move || with_estimates(weigh(&subject, &setting), &subject))),
            by_path: OnceLock::new(),
            grounded: OnceLock::new(),
        }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub(crate) fn field(&self, path: &str) -> Option<&Field> {
        let index = || self.fields().iter().enumerate().rev().map(|(at, field)| (field.path.to_string(), at)).collect();
        self.fields().get(*self.by_path.get_or_init(index).get(path)?)
    }

    /// The spans of the `grounded` values. The items of a set share one path, and each has its first match.
    pub(crate) fn grounded(&self) -> &[(Path, Range<usize>)] {
        self.grounded.get_or_init(|| {
            let mut spans = Vec::new();
            for (path, facts) in self.document.facts.iter() {
                for first_match in &facts.sources {
                    let chosen = self.field(&path.to_string()).and_then(Field::span);
                    spans.push((path.clone(), chosen.unwrap_or(first_match.clone())));
                }
            }
            spans
        })
    }
}

fn with_estimates(mut fields: Vec<Field>, document: &Document) -> Vec<Field> {
    let Some(estimates) = &document.estimates else { return fields };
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

fn weigh(document: &Document, setting: &Setting) -> Vec<Field> {
    let leaves = Leaves::new(&document.json, setting.schema.shape());
    // A value from a part of a long text has its place already, and the whole is searched only for others.
    let searched = LazyCell::new(|| setting.place(&leaves));
    let span_of = |index: usize, leaf: &Leaf| match document.facts.get(&leaf.path).and_then(|it| it.origin.as_ref()) {
        Some(origin) => origin.span.clone(),
        None if leaf.is_sought => searched[index].clone(),
        None => None,
    };
    // A picture alone has no text that a value could be missing from.
    let has_text = !setting.source.is_partial() || !setting.source.text().trim().is_empty();
    let mut fields = Vec::new();
    for (index, leaf) in leaves.all.iter().enumerate() {
        let span = span_of(index, leaf);
        let is_missed = has_text && leaf.is_expected && span.is_none();
        let doubts = if is_missed { vec![Doubt::NotInInput] } else { Vec::new() };
        fields.push(Field {
            path: leaf.path.clone(),
            span,
            confidence: document.turnout,
            chance_of_null: None,
            doubts,
            is_sure: None,
        });
    }

    // Many items may mark one list, whose leaves are then gone through once.
    let mut marks = HashSet::new();
    for (path, facts) in document.facts.iter() {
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
    let subjects = document.warnings.iter().chain(&setting.issues).flat_map(Issue::subjects);
    marks.extend(subjects.map(|path| (leaves.under(path), Doubt::Warned)));
    for (under, doubt) in marks {
        fields[under].iter_mut().for_each(|field| field.add_doubt(doubt));
    }

    for field in &mut fields {
        let Some(confidence) = field.confidence else { continue };
        if document.turnout.is_some_and(|turnout| confidence < turnout) {
            field.add_doubt(Doubt::Disputed);
        }
        if setting.thresholds.warns_of(confidence) {
            field.add_doubt(Doubt::Unlikely);
        }
    }
    fields
}
