//! Reviewed values, which take the place of a model's.

use std::collections::{BTreeSet, HashMap};

use repair_core::eval::{Label, Labelled};
use repair_core::{Code, Digest, Document, Repairable};

use crate::error::Result;
use crate::input::{Found, Survey, key_in};
use crate::row::Row;

/// So many ids are named in a notice.
const MOST_NAMED: usize = 10;

/// Labelled rows of any type.
pub(crate) trait Labels: Send {
    /// The row of each input that has a label for its present text, by the input's key.
    fn rows(
        &self,
        schema: Digest,
        inputs: &Found,
        survey: &Survey,
        notices: &mut Vec<String>,
    ) -> Result<HashMap<Digest, Row>>;
}

impl<T: Repairable + Send> Labels for Labelled<T> {
    fn rows(
        &self,
        schema: Digest,
        inputs: &Found,
        survey: &Survey,
        notices: &mut Vec<String>,
    ) -> Result<HashMap<Digest, Row>> {
        let mut by_key = HashMap::new();
        let mut by_content = HashMap::new();
        for label in self.iter() {
            by_key.extend(key_in(survey, label.id()).map(|key| (key, label)));
            by_content.insert(label.document().digest(), label);
        }
        let mut changed = self.outdated().to_vec();
        let mut rows = HashMap::new();
        let mut unused: BTreeSet<_> = self.iter().map(Label::id).collect();
        inputs.for_each(|unread| {
            let key = unread.key;
            // A label that names its file is found by that file's content too, wherever the file has moved.
            let digest = if unread.is_file() { survey.get(&key).copied().flatten() } else { None };
            let same_file = digest.and_then(|digest| by_content.get(&digest));
            let Some(label) = by_key.get(&key).or(same_file) else { return Ok(()) };
            unused.remove(label.id());
            let entry = unread.read();
            match entry.document {
                Ok(document) if is_about(*label, &document) => {
                    let mut row = reviewed_row(self, *label, schema, &document)?;
                    row.id = entry.id;
                    rows.insert(key, row);
                }
                _ => changed.push(entry.id),
            }
            Ok(())
        })?;
        let unused: Vec<_> = unused.into_iter().map(str::to_owned).collect();
        notices.extend(naming("labels are not applied, since their documents have changed", &changed));
        notices.extend(naming("labels belong to none of the inputs", &unused));
        Ok(rows)
    }
}

fn is_about(label: Label<'_>, document: &Document) -> bool {
    label.document().digest() == document.digest()
        || label.document().text() == document.text() && !document.text().is_empty()
}

/// A field that nobody has checked keeps the doubts that the document gives.
fn reviewed_row<T: Repairable>(
    labels: &Labelled<T>,
    label: Label<'_>,
    schema: Digest,
    document: &Document,
) -> Result<Row> {
    let mut row = Row::of_report(schema, &labels.report(label, document));
    row.value = serde_json::from_str(&label.gold())?;
    row.reviewed = true;
    let is_under = |path: &str, holder: &str| {
        path.strip_prefix(holder)
            .is_some_and(|rest| holder.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let is_checked = |path: &str| !label.unchecked().iter().any(|own| is_under(path, own) || is_under(own, path));
    for field in row.fields.iter_mut().filter(|field| is_checked(&field.path().to_string())) {
        field.confirm();
    }
    row.warnings.retain(|warning| warning.code != Code::Incomplete.as_str() || !is_checked(&warning.path));
    row.needs_review = row.fields.iter().any(repair_core::Field::needs_review);
    Ok(row)
}

fn naming(what: &str, ids: &[String]) -> Option<String> {
    let more = if ids.len() > MOST_NAMED { ", …" } else { "" };
    (!ids.is_empty()).then(|| format!("{what}: {} ({}{more})", ids.len(), ids[..ids.len().min(MOST_NAMED)].join(", ")))
}
