use crate::model::issue::{Code, Issue};

/// What a length counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Characters,
    Items,
    Entries,
}

impl Unit {
    /// JSON Schema's names for the least and the most.
    pub(crate) fn keywords(self) -> [&'static str; 2] {
        match self {
            Self::Characters => ["minLength", "maxLength"],
            Self::Items => ["minItems", "maxItems"],
            Self::Entries => ["minProperties", "maxProperties"],
        }
    }

    pub(crate) fn count(self, count: usize) -> String {
        let (one, many) = match self {
            Self::Characters => ("character", "characters"),
            Self::Items => ("item", "items"),
            Self::Entries => ("entry", "entries"),
        };
        format!("{count} {}", if count == 1 { one } else { many })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Length {
    pub min: usize,
    pub max: Option<usize>,
}

impl Length {
    #[inline]
    pub(crate) fn contains(&self, size: usize) -> bool {
        size >= self.min && self.max.is_none_or(|max| size <= max)
    }

    pub(crate) fn words(&self, unit: Unit) -> String {
        self.span(|size| unit.count(size))
    }

    pub(crate) fn span(&self, count: impl Fn(usize) -> String) -> String {
        match (self.min, self.max) {
            (min, None) => format!("at least {}", count(min)),
            (min, Some(max)) if min == max => format!("exactly {}", count(max)),
            (0, Some(max)) => format!("at most {}", count(max)),
            (min, Some(max)) => format!("{min} to {}", count(max)),
        }
    }

    #[inline]
    pub(crate) fn breach(&self, unit: Unit, size: usize) -> Option<Issue> {
        if self.contains(size) { None } else { Some(self.issue(unit, size)) }
    }

    #[cold]
    fn issue(&self, unit: Unit, size: usize) -> Issue {
        Issue::expected(Code::Length, self.words(unit), size.to_string())
    }
}
