//! The passages of a long text that a fault of the merged value concerns.

use std::ops::Range;
use std::sync::Arc;

use crate::client::{Content, Input, Message, Role};
use crate::model::issue::{Code, Issue, Issues};
use crate::model::path::Path;
use crate::model::schema::Shape;
use crate::parse::answer::{Answer, Origin};
use crate::repair::combine::Patch;
use crate::repair::prompt::Rejected;
use crate::util::text::cap;

/// How far a passage reaches to each side of a value, at most.
const CONTEXT_BYTES: usize = 300;

pub(super) struct Passages {
    pub(super) text: Arc<str>,
    /// As it was merged, when every leaf still knew its origin.
    pub(super) answer: Arc<Answer>,
    pub(super) part_bytes: usize,
}

impl Passages {
    /// Asks for those failing places whose passages fit into one request, and tells only of their issues.
    pub(super) fn patch(&self, rejected: &Rejected, shape: &Shape) -> Option<(Patch, Rejected)> {
        let base = rejected.answer.as_ref()?;
        let mut shown = Vec::new();
        let patch = Patch::for_some(&rejected.issues, &base.json, shape, |path| {
            let own = self.of_place(path);
            let all = joined([shown.as_slice(), &own].concat());
            let fits = !own.is_empty() && size(&all) <= self.room();
            if fits {
                shown = all;
            }
            fits
        })?;
        let is_asked = |path: &Path| patch.paths().any(|asked| path.starts_with(asked) || asked.starts_with(path));
        let mut issues = Vec::new();
        for issue in rejected.issues.iter().filter(|issue| issue.subjects().iter().any(is_asked)) {
            // Told what a sum comes to, a model that cannot see its terms would only copy it.
            issues.push(if issue.subjects().iter().all(is_asked) { issue.clone() } else { issue.without_value() });
        }
        Some((patch, Rejected { issues: Issues::new(issues, 0), ..rejected.clone() }))
    }

    pub(super) fn input(&self, patch: &Patch) -> Input {
        self.blocks(patch.paths().flat_map(|path| self.of_place(path)).collect())
    }

    /// The passages of a dispute over a value that is one scalar, and so has no fields to ask for.
    pub(super) fn of_root(&self) -> Option<Input> {
        let facts = self.answer.facts.get(&Path::default())?;
        let is_scalar = !facts.rivals.is_empty() && facts.rivals.iter().all(|(rival, _)| !rival.is_container());
        is_scalar.then(|| self.blocks(self.of_place(&Path::default())))
    }

    /// An issue for each dispute of `answer` that a call could decide, and how many are left past the first `most`.
    pub(super) fn disputes(&self, answer: &Answer, shape: &Shape, most: usize) -> (Vec<Issue>, usize) {
        let mut issues = Vec::new();
        let mut disputed = answer.facts.iter().filter(|(_, facts)| !facts.rivals.is_empty());
        while issues.len() < most
            && let Some((path, facts)) = disputed.next()
        {
            let may_ask =
                if path.is_root() { self.of_root().is_some() } else { shape.locate(&answer.json, path).0 == *path };
            if !may_ask {
                continue;
            }
            let rivals: Vec<_> =
                facts.rivals.iter().map(|(rival, _)| cap(&rival.to_string(), 100).into_owned()).collect();
            let message = "the passages differ; expected the one value that holds for the whole text";
            let mut issue =
                Issue { path: path.clone(), got: Some(rivals.join(" and ")), ..Issue::here(Code::Ambiguous, message) };
            if shape.may_hold_secret_at(&answer.json, path) {
                issue.mask();
            }
            issues.push(issue);
        }
        (issues, disputed.count())
    }

    /// Each passage is a text block of its own.
    fn blocks(&self, passages: Vec<Range<usize>>) -> Input {
        let blocks = joined(passages).into_iter().map(|passage| Content::Text(self.text[passage].to_owned()));
        vec![Message::new(Role::User, blocks)].into()
    }

    /// Two rivals that have no span need a whole part each.
    fn room(&self) -> usize {
        self.part_bytes.saturating_mul(2)
    }

    fn of_place(&self, path: &Path) -> Vec<Range<usize>> {
        if let Some(facts) = self.answer.facts.get(path).filter(|facts| !facts.rivals.is_empty()) {
            let mut passages: Vec<_> = facts.rivals.iter().map(|(_, origin)| self.around(origin)).collect();
            while size(&passages) > self.room() {
                passages.pop();
            }
            return passages;
        }
        // What is wrong inside an item is read again with all of that item.
        let depth = path.0.iter().rposition(|step| step.index().is_some()).map_or(path.0.len(), |last| last + 1);
        let holder = Path(path.0[..depth].to_vec());
        let under = self.answer.facts.iter().filter(|(path, _)| path.starts_with(&holder));
        let stated = under.filter(|(path, _)| self.answer.json.at(path).is_some_and(|value| !value.is_blank()));
        let mut origins: Vec<_> = stated.filter_map(|(_, facts)| facts.origin.as_ref()).collect();
        let is_item = holder.0.last().is_some_and(|step| step.index().is_some());
        if is_item && origins.iter().any(|origin| origin.span.is_some()) {
            origins.retain(|origin| origin.span.is_some());
        }
        joined(origins.into_iter().map(|origin| self.around(origin)).collect())
    }

    /// Whole lines where there are any near, and else whole words.
    fn around(&self, origin: &Origin) -> Range<usize> {
        let Some(span) = &origin.span else { return origin.part.clone() };
        let bytes = self.text.as_bytes();
        let reach = CONTEXT_BYTES.min(self.part_bytes.saturating_sub(span.len()) / 2);
        let before = span.start.saturating_sub(reach)..span.start;
        let after = span.end..bytes.len().min(span.end + reach);
        let start = [b'\n', b' '].into_iter().find_map(|mark| before.clone().find(|at| bytes[*at] == mark));
        let end = [b'\n', b' '].into_iter().find_map(|mark| after.clone().rfind(|at| bytes[*at] == mark));
        let is_boundary = |at: &usize| self.text.is_char_boundary(*at);
        let start = match start {
            Some(mark) if before.start > 0 => mark + 1,
            _ => before.clone().find(is_boundary).unwrap_or(span.start),
        };
        let end = match end {
            Some(mark) if after.end < bytes.len() => mark,
            _ => (after.start..=after.end).rfind(is_boundary).unwrap_or(span.end),
        };
        start..end
    }
}

fn size(passages: &[Range<usize>]) -> usize {
    passages.iter().map(Range::len).sum()
}

/// In order, with those that overlap made one.
fn joined(mut passages: Vec<Range<usize>>) -> Vec<Range<usize>> {
    passages.sort_by_key(|passage| passage.start);
    passages.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    passages
}
