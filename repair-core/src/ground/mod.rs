//! Finds values in the input's text.

mod index;

use std::sync::OnceLock;

use self::index::Index;
pub(crate) use self::index::words_of;

/// The text that values come from. It is indexed when the first value is looked up.
#[derive(Debug)]
pub(crate) struct Source {
    text: String,
    index: OnceLock<Index>,
}

impl Source {
    pub(crate) fn new(text: String) -> Self {
        Self { text, index: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.text))
    }
}
