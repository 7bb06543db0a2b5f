//! What tuning has measured, as a person reads it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Profile, Tuned};
use crate::util::text::one_line;

/// Measured on rows that the reader had not seen.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HeldOut {
    pub(crate) rows: usize,
    pub(crate) fields: usize,
    pub(crate) right: usize,
    pub(crate) accepted: usize,
    pub(crate) without_call: usize,
    pub(crate) by_field: BTreeMap<String, Counts>,
    /// For each list, the labelled items that were given rightly, and all labelled ones.
    pub(crate) recall: BTreeMap<String, [usize; 2]>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    /// The fields whose label is not `null`, and the right ones among them.
    pub(crate) stated: usize,
    pub(crate) right: usize,
    /// The fields that an answer had, and those that need no review.
    pub(crate) given: usize,
    pub(crate) accepted: usize,
}

/// What the model or the reader gets right by itself, each count beside that of all.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Alone {
    pub(crate) fields: [usize; 2],
    pub(crate) items: [usize; 2],
}

fn percent(count: usize, all: usize) -> String {
    if all == 0 { "-".into() } else { format!("{:.1}%", 100.0 * count as f64 / all as f64) }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tuned { type_name, model, promise, examples, lessons, .. } = &*self.0;
        let rows = promise.rows;
        if self.needs_model() {
            let model = model.as_deref().unwrap_or("an unnamed model");
            writeln!(
                f,
                "{type_name} on {model}, tuned on {rows} rows with {} calls and {} tokens",
                promise.calls, promise.tokens
            )?;
            match examples.nearest {
                Some(count) => writeln!(f, "examples: the nearest {count} of {}", examples.rows.len())?,
                None => writeln!(f, "examples: {}", examples.rows.len())?,
            }
        } else {
            writeln!(f, "{type_name} without a model, learnt from {rows} rows")?;
        }
        for (remedy, patterns) in [("removes unlikely values", &lessons.removes), ("asks again", &lessons.asks_again)] {
            if !patterns.is_empty() {
                writeln!(f, "{remedy} at: {}", patterns.iter().map(String::as_str).collect::<Vec<_>>().join(", "))?;
            }
        }
        for (name, Alone { fields: [right, fields], items: [found, labelled] }) in &promise.alone {
            write!(f, "the {name} alone: {} of fields right", percent(*right, *fields))?;
            writeln!(
                f,
                "{}",
                if *labelled > 0 { format!(", and {} of items", percent(*found, *labelled)) } else { String::new() }
            )?;
        }
        write!(f, "{}", promise.held_out)?;
        let most = (promise.max_error * 1e4).round() / 100.0;
        match (promise.threshold, promise.missing_rows) {
            _ if promise.is_waived => write!(f, "no promise: the ordinary doubts decide what needs review"),
            _ if self.is_outdated() => {
                write!(f, "accepts nothing: an earlier release tuned it, so its promise must be earned again")
            }
            (Some(_), _) => write!(f, "at most {most}% of accepted values are wrong or missed, with 90% confidence"),
            (None, Some(rows)) => {
                write!(f, "accepts nothing: a promise of {most}% needs about {rows} more labelled rows")
            }
            (None, None) => write!(f, "accepts nothing: over {most}% of even the surest values are wrong or missed"),
        }
    }
}

impl fmt::Display for HeldOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, fields, right, accepted, without_call, by_field, recall } = self;
        if *rows == 0 {
            return Ok(());
        }
        let [right, accepted] = [right, accepted].map(|count| percent(*count, *fields));
        let without_call = percent(*without_call, *rows);
        writeln!(
            f,
            "on {rows} held-out rows: {right} of fields right, {accepted} accepted; {without_call} of documents need no call"
        )?;
        let width = by_field.keys().map(|path| path.chars().count()).max().unwrap_or(0).max("field".len());
        if !by_field.is_empty() {
            writeln!(f, "  {:width$}  right where stated  accepted", "field")?;
        }
        for (path, Counts { stated, right, given, accepted }) in by_field {
            writeln!(
                f,
                "  {:width$}  {:18}  {}",
                one_line(path),
                percent(*right, *stated),
                percent(*accepted, *given)
            )?;
        }
        for (path, [found, labelled]) in recall {
            writeln!(f, "  recall of {}: {}", one_line(path), percent(*found, *labelled))?;
        }
        Ok(())
    }
}
