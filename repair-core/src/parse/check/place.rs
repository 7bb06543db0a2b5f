//! Paths that are known at compile time.

use crate::model::path::Segment;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Key(&'static str),
    Index(usize),
}

impl Step {
    pub(super) fn segment(self) -> Segment {
        match self {
            Self::Key(name) => Segment::Field(name.to_owned()),
            Self::Index(index) => Segment::Index(index),
        }
    }
}

/// Where a field stands in the JSON of the type that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub steps: &'static [Step],
    pub sensitive: bool,
}

impl Place {
    pub const HERE: Self = Self { steps: &[], sensitive: false };
}
