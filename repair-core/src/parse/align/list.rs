//! Lists and tuples, and values of any type. No list comes back shorter than it was sent.

use super::remark::says_nothing_is_there;
use super::scalar::is_none_word;
use super::{Aligner, describe};
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::path::Segment;
use crate::model::schema::{Id, Keys, Kind, Object, Rest};
use crate::parse::read::{Member, Run, Value};

impl Aligner<'_, '_> {
    pub(super) fn list(&mut self, items: Run, item: Id, id: Id) -> Value {
        let faults = self.score.issues();
        let list = self.items(items, |aligner, value, _| aligner.item(value, item));
        if self.score.issues() > faults {
            self.enforce_for_undecodable(list, id);
        }
        list
    }

    /// Fits one item of a list.
    #[inline]
    pub(crate) fn item(&mut self, value: Value, id: Id) -> Value {
        // `[1, 2]` for a list of lists could be one row or one column.
        if !value.is_container() && matches!(self.shape[id].kind, Kind::List(_)) && self.decoded(value).is_none() {
            return self.mismatch(value, id);
        }
        self.fit(value, id)
    }

    pub(super) fn tuple(&mut self, items: Run, shapes: &[Id]) -> Value {
        self.items(items, |aligner, value, index| aligner.fit(value, shapes[index]))
    }

    #[inline]
    fn items(&mut self, items: Run, mut fit: impl FnMut(&mut Self, Value, usize) -> Value) -> Value {
        self.deeper(|aligner| {
            // The list is copied only from its first change on.
            let mut base = None;
            for (index, at) in items.range().enumerate() {
                let mark = aligner.out.findings.mark();
                let value = aligner.tree.member(at).value;
                let fitted = fit(aligner, value, index);
                aligner.out.findings.nest(mark, || Segment::Index(index));
                if base.is_none() && fitted != value {
                    base = Some(aligner.tree.reopen(items, index));
                }
                if base.is_some() {
                    aligner.tree.pending.push(fitted.into());
                }
            }
            Value::List(base.map_or(items, |base| aligner.tree.close(base)))
        })
    }

    /// One value for a list.
    pub(super) fn wrap(&mut self, value: Value, item: Id, outer: Id) -> Value {
        let is_one_item = match value {
            Value::Null => false,
            Value::String(text) | Value::Word(text) => is_one_item(self.tree.text(text)),
            _ => true,
        };
        // Wrapping twice has no single reading, and in a recursive type no end.
        let nests = self.shape.alternatives(item).iter().any(|kind| matches!(kind, Kind::List(_)));
        if !is_one_item || nests {
            return self.mismatch(value, outer);
        }
        let trial = self.attempt(|aligner| {
            let items = aligner.tree.collect([Member::from(value)]);
            aligner.items(items, |aligner, value, _| aligner.fit(value, item))
        });
        if trial.score.matched == 0 {
            return self.mismatch(value, outer);
        }
        self.fix(FixKind::Wrapped);
        self.adopt(trial)
    }

    pub(super) fn any(&mut self, value: Value, id: Id) -> Value {
        let is_json = match value {
            Value::List(items) => {
                self.score.matched += 1;
                return self.items(items, |aligner, value, _| aligner.any(value, id));
            }
            Value::Object(members) => {
                self.score.matched += 1;
                let rest = Rest::Kept { keys: Keys::Any, values: self.shape.any };
                return self.object(members, &Object { fields: Vec::new(), rest }, id);
            }
            Value::Number(text) => self.tree.text(text).parse::<f64>().is_ok_and(f64::is_finite),
            other => !matches!(other, Value::Word(_)),
        };
        if !is_json {
            return self
                .reject(Some(value), |_, tree| Issue::expected(Code::Type, "a JSON value", describe(tree, value)));
        }
        self.score.matched += 1;
        value
    }
}

/// Whether a text is neither several items nor none.
fn is_one_item(text: &str) -> bool {
    const SEPARATORS: [char; 13] = [',', '，', '、', '،', ';', '；', '؛', '\n', '\r', '\t', '|', '•', '·'];
    let text = text.trim();
    let is_numbered = text.split_once(['.', ')']).is_some_and(|(number, rest)| number == "1" && rest.starts_with(' '));
    let has_bullet = ["- ", "* ", "– "].iter().any(|bullet| text.starts_with(bullet)) || is_numbered;
    let has_several = text.contains(SEPARATORS) || text.contains("</") || text.contains(" / ") || text.contains(" #");
    !(has_several || has_bullet || text.starts_with('[') || is_none_word(text) || says_nothing_is_there(text))
}
