//! Whether the unescaped quotes inside a string are text, or the remains of structure that it has swallowed.

use super::token;

/// A string's content, and the offsets of the quotes in it. There is at least one.
pub(super) struct InnerQuotes<'t> {
    pub(super) text: &'t str,
    pub(super) offsets: Vec<usize>,
    pub(super) in_list: bool,
}

impl InnerQuotes<'_> {
    pub(super) fn may_be_structure(&self) -> bool {
        self.holds_key()
            || self.is_inverted()
            || self.joins_literals()
            || self.lost_two_quotes()
            || self.offsets.windows(2).any(|pair| self.is_doubled(pair[0], pair[1]))
            || self.is_odd() && self.has_stray()
    }

    fn before(&self, quote: usize) -> &str {
        &self.text[..quote]
    }

    fn after(&self, quote: usize) -> &str {
        &self.text[quote + token::quote(self.text.as_bytes(), quote).map_or(1, |(_, len)| len)..]
    }

    fn first(&self) -> usize {
        self.offsets[0]
    }

    fn last(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    fn is_odd(&self) -> bool {
        self.offsets.len() % 2 == 1
    }

    fn opens(&self, quote: usize) -> bool {
        quote == 0 || self.before(quote).ends_with([' ', '\n', '\t', '(', '[', '{', '=', ':', '：', '，'])
    }

    fn follows_comma(&self, quote: usize) -> bool {
        self.before(quote).trim_end_matches([' ', '\t', '\r']).ends_with([',', '，', '\n', ';'])
    }

    fn is_inch_mark(&self, quote: usize) -> bool {
        self.before(quote).ends_with(char::is_numeric)
    }

    /// `"key":` outside any braces of the string's own, after a comma or where the quotes do not pair off.
    fn holds_key(&self) -> bool {
        let mut depth = 0isize;
        let mut has_left = false;
        let mut scanned = 0;
        self.offsets.windows(2).any(|pair| {
            for brace in self.text[scanned..pair[0]].matches(['{', '}']) {
                depth += if brace == "{" { 1 } else { -1 };
                has_left |= depth < 0;
            }
            scanned = pair[0];
            let is_key = self.after(pair[1]).trim_start_matches(' ').starts_with([':', '：']);
            let is_unpaired = self.is_odd() || pair[0] != self.first() && !self.opens(self.first());
            is_key && (has_left || depth == 0 && (self.follows_comma(pair[0]) || is_unpaired))
        })
    }

    /// `"a" or "b"`, `"a", b"`: the first quote closes, as the string's own would.
    fn is_inverted(&self) -> bool {
        let after_first = self.after(self.first());
        let closes =
            !self.opens(self.first()) && after_first.starts_with([' ', ',', ';', ':', '\n', '\r', '\t', '+', '|']);
        let precedes_comma = after_first.trim_start_matches([' ', '\t']).starts_with([',', ';', ':', '\n', '\r']);
        let reopens =
            self.offsets.len() > 1 && self.before(self.last()).ends_with([' ', '\n', '\t', ',', '+', '|', ':']);
        closes && (reopens || precedes_comma && !self.is_inch_mark(self.first()))
    }

    /// `"a " + "b"`, `"a " + name + " b"`, `"a " "b"`: what the quotes enclose is code.
    fn joins_literals(&self) -> bool {
        self.offsets.chunks_exact(2).any(|pair| {
            let rest = self.after(pair[0]);
            let between = &rest[..rest.len() - (self.text.len() - pair[1])];
            let code = between.trim();
            let is_operator =
                code.starts_with('+') && code.ends_with('+') || ["", "||", "&", ".", "\\"].contains(&code);
            // `press "+" to zoom` quotes one character.
            let is_quoted_sign =
                between.len() == 1 && self.opens(pair[0]) && !self.after(pair[1]).starts_with(char::is_alphanumeric);
            // `"a" / "b"`, `"a"/"b"`.
            let parts_two = ["/", "|"].contains(&code) && !(self.opens(pair[0]) && between.len() == 1);
            parts_two || is_operator && !between.is_empty() && !is_quoted_sign
        })
    }

    /// `"a, "b, "c"`: a quote that should close stands where one opens.
    fn lost_two_quotes(&self) -> bool {
        self.offsets.chunks_exact(2).any(|pair| self.opens(pair[1]) && self.follows_comma(pair[1]))
    }

    /// `"a""b"`: a comma is missing, or the quotes are another language's.
    fn is_doubled(&self, quote: usize, next: usize) -> bool {
        next == quote + 1 && (quote == 0 || !self.opens(quote))
    }

    /// A quote without a partner is text only as an inch mark or a part of a word, and with no sign of a lost one.
    fn has_stray(&self) -> bool {
        // `"a, "b"`, `"a, key: "b"`: the quote before the comma is missing.
        let lacks_quote = self.follows_comma(self.first()) || self.before(self.first()).trim_end().ends_with(':');
        // `"Use {"a": "b"}`: the bracket that would close the document is the string's own.
        let before_last = self.before(self.last());
        let is_open = |opener, closer| before_last.matches(opener).count() > before_last.matches(closer).count();
        lacks_quote
            || is_open('{', '}')
            || is_open('[', ']')
            || !self.offsets.iter().any(|quote| self.may_stand_alone(*quote))
    }

    fn may_stand_alone(&self, quote: usize) -> bool {
        let before = self.before(quote);
        let after = self.after(quote);
        let is_hebrew = |c: char| ('א'..='ת').contains(&c);
        let is_apostrophe = self.text[quote..].starts_with(['\'', '’', '‘']) && {
            let is_at_edge = before.is_empty() || after.is_empty();
            before.ends_with('s') || !(is_at_edge || self.in_list && after.starts_with(' '))
        };
        self.is_inch_mark(quote) || is_apostrophe || before.ends_with(is_hebrew) && after.starts_with(is_hebrew)
    }
}
