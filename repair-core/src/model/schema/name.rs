//! Which spellings mean a key or an enum word.

use unicode_normalization::UnicodeNormalization;

/// A key or enum word, with the other spellings that mean it.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) aliases: Vec<String>,
    folded: Vec<String>,
}

impl Name {
    pub(crate) fn new(text: &str, aliases: Vec<String>) -> Self {
        let folded = [text].into_iter().chain(aliases.iter().map(String::as_str)).map(fold).collect();
        Self { text: text.to_owned(), aliases, folded }
    }

    pub(super) fn folded(&self) -> &str {
        &self.folded[0]
    }

    /// The one name among `names` that `text` means: as written, by an alias, or but for case and separators.
    pub(crate) fn find<'a>(names: impl Iterator<Item = &'a Self> + Clone, text: &str) -> Option<usize> {
        let exact = || names.clone().position(|name| name.text == text);
        let alias = || names.clone().position(|name| name.aliases.iter().any(|alias| alias == text));
        exact().or_else(alias).or_else(|| {
            let folded = fold(text);
            let mut fitting = names.clone().enumerate().filter(|(_, name)| name.folded.contains(&folded));
            let (index, _) = fitting.next()?;
            (!folded.is_empty() && fitting.next().is_none()).then_some(index)
        })
    }
}

/// Lower case without separators. One that is a sign or parts two digits stays: `A-`, `-1` and `1-2` mean more.
pub(crate) fn fold(text: &str) -> String {
    // Markdown escapes an underscore.
    let chars: Vec<_> = text.trim().replace("\\_", "_").nfc().collect();
    let separates = |at: usize| {
        let before = at.checked_sub(1).map(|at| chars[at]);
        let after = chars.get(at + 1).copied();
        let between_digits = before.zip(after).is_some_and(|(a, b)| a.is_ascii_digit() && b.is_ascii_digit());
        let at_an_end = before.is_none() || after.is_none();
        !between_digits
            && (chars[at] == '_' || chars[at].is_whitespace() || matches!(chars[at], '-' | '.') && !at_an_end)
    };
    (0..chars.len()).filter(|at| !separates(*at)).flat_map(|at| chars[at].to_lowercase()).collect()
}
