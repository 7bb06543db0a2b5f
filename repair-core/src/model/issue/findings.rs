//! Collects issues and fixes during a walk over a value.
//!
//! A finding starts with the root path and gains a segment as each level returns, so a valid value builds no path.

use super::{Fix, FixKind, Issue, Issues};
use crate::model::path::{Path, Segment};

/// Keeps the first items and counts them all.
#[derive(Clone, Debug)]
pub(crate) struct Capped<T> {
    pub(crate) kept: Vec<T>,
    pub(crate) total: usize,
    cap: usize,
}

impl<T> Default for Capped<T> {
    fn default() -> Self {
        Self::new(usize::MAX)
    }
}

impl<T> Capped<T> {
    pub(crate) fn new(cap: usize) -> Self {
        Self { kept: Vec::new(), total: 0, cap }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.kept.reserve(more.min(self.cap.saturating_sub(self.kept.len())));
    }

    #[inline]
    pub(crate) fn push(&mut self, make: impl FnOnce() -> T) {
        self.total += 1;
        if self.kept.len() < self.cap {
            self.kept.push(make());
        }
    }

    /// Counts `total` more items, of which `items` are the first.
    #[inline]
    pub(crate) fn extend(&mut self, items: impl Iterator<Item = T>, total: usize) {
        self.total += total;
        self.kept.extend(items.take(self.cap.saturating_sub(self.kept.len())));
    }

    pub(crate) fn omitted(&self) -> usize {
        self.total - self.kept.len()
    }

    pub(crate) fn append(&mut self, other: Self) {
        if other.total > 0 {
            self.extend(other.kept.into_iter(), other.total);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Findings {
    pub(crate) issues: Capped<Issue>,
    pub(crate) fixes: Capped<Fix>,
    /// Some fix, listed or not, may have misread what stands around it.
    pub(crate) is_doubtful: bool,
}

/// How much had been found when a level was entered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mark {
    issues: usize,
    fixes: usize,
}

impl Mark {
    pub(crate) const START: Self = Self { issues: 0, fixes: 0 };
}

impl Findings {
    #[inline]
    pub(crate) fn new(max_issues: usize, max_fixes: usize) -> Self {
        Self { issues: Capped::new(max_issues.max(1)), fixes: Capped::new(max_fixes), is_doubtful: false }
    }

    /// An empty collection with the same caps.
    pub(crate) fn fresh(&self) -> Self {
        Self::new(self.issues.cap, self.fixes.cap)
    }

    /// An empty collection that keeps every issue.
    pub(crate) fn uncapped(&self) -> Self {
        Self::new(usize::MAX, self.fixes.cap)
    }

    pub(crate) fn fix(&mut self, kind: FixKind) {
        self.is_doubtful |= kind == FixKind::UnknownKey;
        self.fixes.push(|| Fix::at_path(kind, Path::default()));
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.issues.append(other.issues);
        self.fixes.append(other.fixes);
        self.is_doubtful |= other.is_doubtful;
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark { issues: self.issues.kept.len(), fixes: self.fixes.kept.len() }
    }

    /// Places all that was found since `mark` under a segment.
    #[inline]
    pub(crate) fn nest(&mut self, mark: Mark, segment: impl FnOnce() -> Segment) {
        if self.mark() != mark {
            self.nest_found(mark, &segment());
        }
    }

    #[cold]
    fn nest_found(&mut self, mark: Mark, segment: &Segment) {
        for issue in &mut self.issues.kept[mark.issues..] {
            issue.path.prefix(segment);
            issue.operands.iter_mut().for_each(|path| path.prefix(segment));
        }
        self.fix_paths(mark).for_each(|path| path.prefix(segment));
    }

    /// Removes the model's text from all that was found since `mark`.
    pub(crate) fn mask(&mut self, mark: Mark) {
        self.issues.kept[mark.issues..].iter_mut().for_each(Issue::mask);
        self.fix_paths(mark).for_each(Path::cut_at_key);
    }

    pub(crate) fn issues_since(&mut self, mark: Mark) -> &mut [Issue] {
        &mut self.issues.kept[mark.issues..]
    }

    /// Where unknown keys were dropped, of those that are listed.
    pub(crate) fn dropped_since(&self, mark: Mark) -> impl Iterator<Item = &Path> {
        self.fixes.kept[mark.fixes..].iter().filter(|fix| fix.kind == FixKind::UnknownKey).filter_map(Fix::path)
    }

    fn fix_paths(&mut self, mark: Mark) -> impl Iterator<Item = &mut Path> {
        self.fixes.kept[mark.fixes..].iter_mut().filter_map(|fix| fix.path.as_mut())
    }

    /// Turns every fix into an issue.
    pub(crate) fn forbid_fixes(&mut self) {
        let fixes = std::mem::replace(&mut self.fixes, Capped::new(0));
        self.issues.total += fixes.omitted();
        for fix in fixes.kept {
            self.issues.push(|| fix.into_issue());
        }
        if self.issues.total > 0 && self.issues.kept.is_empty() {
            self.issues.kept.push(Issue::here(super::Code::Strict, "expected plain JSON that fits the type exactly"));
        }
    }

    pub(crate) fn take_issues(&mut self) -> Option<Issues> {
        if self.issues.total == 0 {
            return None;
        }
        let omitted = self.issues.omitted();
        // A `from` type and its source may hold the same field, and both report it.
        let mut seen = std::collections::HashSet::new();
        let mut issues = std::mem::take(&mut self.issues.kept);
        issues.retain(|issue| seen.insert((issue.path.clone(), issue.to_string())));
        self.issues.total = 0;
        Some(Issues::new(issues, omitted))
    }
}
