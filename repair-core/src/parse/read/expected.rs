//! What the reader wanted at the place where a reply's syntax broke.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Expected {
    Value,
    Key,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    OpeningBrace,
    ClosingQuote,
    ClosingBracketLast,
    EscapedQuotes,
    EscapedBackslashes,
    ItemsNotEllipsis,
    ItemsNotComment,
    LessNesting,
    More,
}

impl Expected {
    /// As the model is told it, after "expected".
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Key => "a key in double quotes",
            Self::Colon => "`:`",
            Self::CommaOrBrace => "`,` or `}`",
            Self::CommaOrBracket => "`,` or `]`",
            Self::OpeningBrace => "an opening `{` before the first key",
            Self::ClosingQuote => "a closing quote",
            Self::ClosingBracketLast => "the last closing bracket after every key and item",
            Self::EscapedQuotes => "a string that ends in one place only, with \\\" for each quote inside it",
            Self::EscapedBackslashes => "\\\\ for each backslash that is text",
            Self::ItemsNotEllipsis => "every item written out, not an ellipsis",
            Self::ItemsNotComment => "every item written out, not a comment",
            Self::LessNesting => "less nesting",
            Self::More => "more",
        }
    }
}
