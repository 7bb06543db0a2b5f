use std::fmt;

use super::{Code, Issue, Layer};
use crate::model::path::Path;
use crate::util::named::named_enum;

named_enum! {
    /// What a [`Fix`] did.
    FixKind {
        /// Prose, a fence or reasoning around the JSON was left out.
        Surroundings = "surroundings",
        /// A comma before a closing bracket was left out.
        TrailingComma = "trailing_comma",
        /// A comma was supplied.
        MissingComma = "missing_comma",
        /// A comment was left out.
        Comment = "comment",
        /// Single, curly or triple quotes, or backticks, were read as double quotes.
        Quotes = "quotes",
        /// A key or word without quotes was read as a string.
        Unquoted = "unquoted",
        /// `True`, `False` or `None` was read as JSON's word.
        Literal = "literal",
        /// Full-width punctuation or unusual white space was read as ASCII.
        Punctuation = "punctuation",
        /// A raw line break or tab in a string was kept.
        ControlCharacter = "control_character",
        /// An invalid escape was kept as text, or read as in Python, JavaScript or Markdown.
        Escape = "escape",
        /// An unescaped quote in a string was kept as text.
        InnerQuote = "inner_quote",
        /// Brackets left open before a closing fence were closed.
        ClosedBrackets = "closed_brackets",
        /// A key was matched to a field by case, separators or an alias.
        KeyMatched = "key_matched",
        /// A word was matched to a variant by case, separators, an alias or `#[serde(other)]`.
        VariantMatched = "variant_matched",
        /// An unknown key was dropped.
        UnknownKey = "unknown_key",
        /// A key that stood twice with equal values was kept once.
        DuplicateKey = "duplicate_key",
        /// A number, string, boolean or date was converted without loss.
        Converted = "converted",
        /// A word such as `"N/A"` was read as `None`.
        Nulled = "nulled",
        /// `null` was replaced by the field's default.
        Defaulted = "defaulted",
        /// One value, or objects in a row, became a list.
        Wrapped = "wrapped",
        /// A wrapper key or a list of one was removed.
        Unwrapped = "unwrapped",
        /// JSON inside a string was read.
        Decoded = "decoded",
        /// A `grounded(or_none)` value that is not in the input was removed.
        Ungrounded = "ungrounded",
        /// A tuple in round brackets was read as a list.
        Tuple = "tuple",
    }
}

impl FixKind {
    /// The fault that the fix mends, and what to write in its place.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Surroundings => ("text around the JSON", "the JSON alone"),
            Self::TrailingComma => ("a trailing comma", "no comma before a closing bracket"),
            Self::MissingComma => ("a missing comma", "a comma"),
            Self::Comment => ("a comment", "no comments"),
            Self::Quotes => ("single or curly quotes", "double quotes"),
            Self::Unquoted => ("a word without quotes", "double quotes"),
            Self::Literal => ("a capitalised literal", "true, false or null"),
            Self::Punctuation => ("non-ASCII punctuation or space", "ASCII punctuation"),
            Self::ControlCharacter => ("a raw line break or tab in a string", "an escape such as \\n"),
            Self::Escape => ("an invalid escape", "\\\\ for a backslash"),
            Self::InnerQuote => ("an unescaped quote in a string", "\\\" for a quote"),
            Self::ClosedBrackets => ("brackets left open", "every bracket closed"),
            Self::KeyMatched => ("another spelling of the key", "the key exactly as given"),
            Self::VariantMatched => ("a word not spelt as listed", "an allowed value exactly as given"),
            Self::UnknownKey => ("an unknown key", "only the keys given"),
            Self::DuplicateKey => ("a repeated key", "each key once"),
            Self::Converted => ("a value in another type or notation", "the type given"),
            Self::Nulled => ("a word in place of null", "null"),
            Self::Defaulted => ("null in place of the default", "a value, or no key"),
            Self::Wrapped => ("items without their list", "a list"),
            Self::Unwrapped => ("a wrapper around the value", "the value alone"),
            Self::Decoded => ("JSON inside a string", "the JSON itself"),
            Self::Tuple => ("round brackets", "square brackets for a list"),
            Self::Ungrounded => ("a value that is not in the input", "a value from the input, or none"),
        }
    }
}

/// A line and a column of a reply, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Something in a reply that had one reading, and so was mended without a model call.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Fix {
    pub(crate) kind: FixKind,
    pub(crate) path: Option<Path>,
    pub(crate) position: Option<Position>,
}

impl Fix {
    pub(crate) fn at_path(kind: FixKind, path: Path) -> Self {
        Self { kind, path: Some(path), position: None }
    }

    pub(crate) fn at_position(kind: FixKind, position: Position) -> Self {
        Self { kind, path: None, position: Some(position) }
    }

    /// What was done.
    pub fn kind(&self) -> FixKind {
        self.kind
    }

    /// The value that was fitted to the type. A fix has either a path or a position.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_ref()
    }

    /// The place where the text was mended.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    pub(crate) fn into_issue(self) -> Issue {
        let (fault, wanted) = self.kind.words();
        Issue {
            layer: if self.position.is_some() { Layer::Syntax } else { Layer::Structure },
            path: self.path.unwrap_or_default(),
            position: self.position,
            ..Issue::expected(Code::Strict, wanted, fault)
        }
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.position) {
            (Some(path), _) if !path.is_root() => write!(f, "{path}: ")?,
            (_, Some(position)) => write!(f, "{position}: ")?,
            _ => {}
        }
        write!(f, "fixed {}", self.kind.words().0)
    }
}
