//! Decides what a quote means by the text after it. Every byte looked at is charged to the reader's allowance.
//!
//! Running into the end of the text always counts as going on validly, so a cut reply is never read as a whole one.

use super::token::{self, Quote, comment_len, is_ellipsis, is_fence, mark, word_len};
use super::value::Reader;

impl Reader<'_, '_> {
    /// Whether the allowance covered the cost.
    pub(super) fn charge(&mut self, bytes: usize) -> bool {
        self.allowance = self.allowance.saturating_sub(bytes);
        self.allowance > 0
    }

    /// The offset of the next mark that is not white space or a comment.
    pub(super) fn skip_blank(&mut self, from: usize) -> usize {
        let mut at = from;
        while let Some((next, len)) = mark(self.bytes, at) {
            // Straight after a quote, `#fff` and `//cdn` are text.
            let set_apart =
                at > from || matches!(&self.bytes[at..], [b'/', b'*', ..] | [b'/', b'/', b' ', ..] | [b'#', b' ', ..]);
            let comment = if set_apart && self.allowance > 0 { comment_len(self.bytes, at) } else { None };
            match comment {
                Some(len) => at += len,
                _ if next.is_ascii_whitespace() => at += len,
                _ => break,
            }
            if self.allowance == 0 {
                break;
            }
        }
        self.charge(at - from);
        at
    }

    /// Whether the document goes on validly if the current string ends just before `after`.
    pub(super) fn is_valid_after(&mut self, after: usize, is_first_quote: bool) -> bool {
        let Some(&container) = self.open.last() else { return true };
        if self.allowance == 0 {
            return true;
        }
        let at = self.skip_blank(after);
        let Some((next, len)) = mark(self.bytes, at) else { return true };
        match next {
            b'}' | b']' if is_first_quote => true,
            b'}' | b']' => self.closes_validly(at),
            b')' if container.closer == b')' => self.closes_validly(at),
            b',' => {
                let at = self.skip_blank(at + len);
                match mark(self.bytes, at) {
                    None => true,
                    Some((b'}' | b']', _)) => is_first_quote || self.closes_validly(at),
                    Some((b')', _)) if container.closer == b')' => self.closes_validly(at),
                    Some(_) if is_first_quote && token::quote(self.bytes, at).is_some() => true,
                    Some(_) if is_first_quote && self.is_loose_member_at(at, container.is_object()) => true,
                    Some(_) => self.is_member_at(at, container.is_object()),
                }
            }
            // A comma is missing.
            _ if container.is_object() => self.is_member_at(at, true),
            _ => {
                at > after
                    && (self.bytes[after..at].contains(&b'\n') || token::quote(self.bytes, at).is_some())
                    && self.is_member_at(at, false)
            }
        }
    }

    fn is_member_at(&mut self, at: usize, in_object: bool) -> bool {
        let rest = &self.text[at..];
        // "yes"... in a sentence is text, but an ellipsis before a bracket or a comma stands for members.
        let elides = is_ellipsis(rest) && {
            let dots = rest.bytes().take(9).take_while(|byte| !byte.is_ascii() || *byte == b'.').count();
            let after = self.skip_blank(at + dots);
            mark(self.bytes, after).is_none_or(|(next, _)| matches!(next, b'}' | b']' | b','))
        };
        elides || is_fence(rest) && self.in_fence || if in_object { self.is_key_at(at) } else { self.is_value_at(at) }
    }

    /// Whether a member starts at `at` whose value is a bare word, a tuple or in backticks. Prose may look like that.
    pub(super) fn is_loose_member_at(&mut self, mut at: usize, in_object: bool) -> bool {
        if in_object {
            let Some(len) = self.bare_key_len(at) else { return false };
            self.charge(len);
            let colon = self.skip_blank(at + len);
            let Some((b':', len)) = mark(self.bytes, colon) else { return false };
            at = self.skip_blank(colon + len);
        }
        let rest = &self.text[at..];
        self.charge(word_len(rest));
        token::bare_word(rest).is_some()
            || ["('", "(\"", "({", "()"].iter().any(|it| rest.starts_with(it))
            || in_object && token::opens_backticks(rest)
    }

    /// Whether the closing brackets at `at` match those that are open, and something valid follows them.
    fn closes_validly(&mut self, mut at: usize) -> bool {
        for depth in (0..self.open.len()).rev() {
            let container = self.open[depth];
            match mark(self.bytes, at) {
                Some((next, len)) if next == container.closer => at = self.skip_blank(at + len),
                Some((b'}' | b']', _)) => return false,
                None | Some((b',', _)) => return true,
                Some(_) => return self.is_member_at(at, container.is_object()) && !self.quote_closes_at(at),
            }
        }
        // The whole value would end here, unless a quote and a bracket straight after it are the true end.
        !self.quote_closes_at(at)
    }

    fn quote_closes_at(&mut self, at: usize) -> bool {
        token::quote(self.bytes, at).is_some_and(|(_, len)| {
            let after = self.skip_blank(at + len);
            mark(self.bytes, after).is_some_and(|(next, _)| matches!(next, b'}' | b']' | b','))
        })
    }

    /// Whether a key and its colon start at `at`.
    pub(super) fn is_key_at(&mut self, at: usize) -> bool {
        let quote = token::quote(self.bytes, at);
        let end = match quote {
            Some((kind, len)) => self.next_quote(at + len, kind).map(|(_, after)| after),
            None => self.bare_key_len(at).map(|len| at + len),
        };
        let Some(end) = end else {
            // An unclosed quote is a key that was cut, unless the document's last bracket follows it.
            let is_cut = quote.is_some() && !self.quote_closes_at(at);
            self.charge(if quote.is_some() { self.bytes.len() - at } else { 0 });
            return is_cut;
        };
        self.charge(end - at);
        let colon = self.skip_blank(end);
        match mark(self.bytes, colon) {
            Some((b':', len)) if quote.is_none() => {
                let value = self.skip_blank(colon + len);
                self.is_value_at(value)
            }
            Some((next, _)) => next == b':',
            None => true,
        }
    }

    pub(super) fn is_value_at(&mut self, at: usize) -> bool {
        let Some((next, _)) = mark(self.bytes, at) else { return true };
        let rest = &self.text[at..];
        let word = &rest[..word_len(rest)];
        self.charge(word.len());
        matches!(next, b'{' | b'[' | b'-' | b'0'..=b'9')
            || token::quote(self.bytes, at).is_some()
            || token::literal(word).is_some()
            || token::is_non_number(word)
            || word.len() == rest.len()
    }

    /// After a string that holds an odd number of quotes: whether a later end would leave an even number.
    pub(super) fn has_even_end(&mut self, mut from: usize, kind: Quote) -> bool {
        let mut is_even = true;
        loop {
            let found = self.next_quote(from, kind);
            if !self.charge(found.map_or(self.bytes.len(), |(_, after)| after) - from) {
                return true;
            }
            let Some((_, after)) = found else { return false };
            // An empty string, or one that starts with a bracket, must not pass for an end here.
            if is_even && !self.opens_value(after) && self.is_valid_after(after, false) {
                return true;
            }
            from = after;
            is_even = !is_even;
        }
    }

    fn opens_value(&self, after_quote: usize) -> bool {
        let before = self.bytes[..after_quote - 1].iter().rev().take(80).find(|byte| !byte.is_ascii_whitespace());
        before == Some(&b':')
    }
}
