//! Which rules a walk runs.

/// What a walk over the value is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Only builds the value.
    Decoding,
    /// Finds what `grounded(or_none)` takes out, before the other rules see the value.
    Grounding,
    /// As `Grounding`, inside the source of a conversion, which may rely on that source's checks.
    GuardedGrounding,
    /// Runs every rule on the finished value.
    Rules,
}

impl Pass {
    /// A user's check may be costly or count its calls, so it runs only where its answer is needed.
    pub(super) fn runs_checks(self) -> bool {
        matches!(self, Self::GuardedGrounding | Self::Rules)
    }

    pub(super) fn may_remove(self) -> bool {
        matches!(self, Self::Grounding | Self::GuardedGrounding)
    }

    pub(super) fn with_checks(self) -> Self {
        if self.may_remove() { Self::GuardedGrounding } else { Self::Rules }
    }
}

/// A field with a normaliser is seen twice: by `grounded` as it was written, and then by the other rules.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// Outside any such field.
    Only,
    Written,
    Normalized,
}
