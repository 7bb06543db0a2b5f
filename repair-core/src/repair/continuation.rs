//! Keeps the whole items of a reply that was cut off inside a list, and joins the rest to them.

use std::collections::BTreeMap;

use super::judge::Judge;
use crate::model::issue::{Code, Issue, Issues, Layer};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::Kind;
use crate::parse::check::Repairable;
use crate::parse::parser::{Fragment, Reading, fragment};
use crate::repair::combine::Kept;

impl<T: Repairable> Judge<'_, T> {
    /// All that is whole after this cut reply. `None` if it adds nothing to what was kept `earlier`.
    pub(super) fn keep(&self, cut: &str, earlier: Option<&Kept>) -> Option<Kept> {
        let fragment = fragment(cut).filter(|it| it.is_only_cut && !(it.is_mended && self.parser.is_strict()))?;
        let kept = self.unwrapped(whole_items(fragment)?)?;
        match earlier {
            Some(earlier) => earlier.extend(kept, |kept| self.misplaced(kept)),
            None => Some(kept),
        }
    }

    /// The whole value as written, of which `rest` is the reading of the last reply.
    pub(super) fn whole_with(&self, kept: &Kept, rest: &Reading<()>) -> Result<Json, Issues> {
        // The others are found again in the whole.
        let of_the_text: Vec<_> =
            rest.issues().filter(|it| it.layer == Layer::Syntax || it.position.is_some()).cloned().collect();
        if !of_the_text.is_empty() {
            return Err(Issues::new(of_the_text, 0));
        }
        let whole = rest.written.as_ref().and_then(|rest| kept.join(rest, |kept| self.misplaced(kept)));
        whole.ok_or_else(|| Issue::here(Code::Missing, "expected the same form, with the rest of the list").into())
    }

    /// Without what the reading takes off from around a value.
    fn unwrapped(&self, kept: Kept) -> Option<Kept> {
        let shape = self.parser.schema().shape();
        let json = self.parser.fit(shape, &kept.json.to_string(), self.framing).written?;
        let steps = &kept.list.0;
        let wrappers = (0..=steps.len()).find(|depth| kept.json.at(&Path(steps[..*depth].to_vec())) == Some(&json))?;
        let list = Path(steps[wrappers..].to_vec());
        let (reached, id) = shape.locate(&json, &list);
        let is_tuple = reached == list && matches!(shape.core(id), Kind::Tuple(_));
        // The first of a row of objects, where the list that was cut is not the one to go on with.
        let is_in_item = matches!(shape.core(shape.root), Kind::List(_)) && !list.is_root();
        (!is_tuple && !is_in_item).then_some(Kept { json, list })
    }

    fn misplaced(&self, kept: &Kept) -> usize {
        let mut starts = BTreeMap::new();
        for (path, (span, is_telling)) in self.policy.evidence_context(self.parser).spans(&kept.json) {
            if is_telling
                && path.starts_with(&kept.list)
                && let Some(index) = path.0.get(kept.list.0.len()).and_then(|step| step.index())
            {
                starts
                    .entry(index)
                    .and_modify(|start: &mut usize| *start = span.start.min(*start))
                    .or_insert(span.start);
            }
        }
        let starts: Vec<_> = starts.into_values().collect();
        let out_of_order = starts.windows(2).filter(|pair| pair[1] <= pair[0]).count();
        kept.items().len() - starts.len() + out_of_order
    }
}

/// The outermost open list, without the item that the cut fell in.
fn whole_items(mut fragment: Fragment) -> Option<Kept> {
    let mut list = Path::default();
    let mut holder = &fragment.json;
    while !matches!(holder, Json::List(_)) {
        let (segment, last) = holder.children().pop()?;
        list.0.push(segment);
        holder = last;
    }
    let depth = list.0.len();
    if depth >= fragment.open {
        return None;
    }
    if depth + 1 < fragment.open || fragment.ends_in_scalar {
        fragment.open_at(depth)?.pop();
    }
    let kept = Kept { json: fragment.json, list };
    (!kept.items().is_empty()).then_some(kept)
}
