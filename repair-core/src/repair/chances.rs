//! From a reply's tokens to the chance of each value in it.

use std::ops::Range;

use memchr::memmem;

use crate::client::{Reply, Token};
use crate::model::path::Path;
use crate::model::schema::{Framing, Shape};
use crate::parse::answer::Chance;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::parse::read::Extent;

/// How far ahead a token is sought, where the tokens do not spell the text.
const MOST_SKIPPED: usize = 64;
/// So much of the text's start shows where its tokens start.
const OPENING: usize = 12;

/// For each leaf of the value that `answer` holds, by `shape`. Empty for a reply without tokens.
pub(super) fn chances<T: Repairable>(
    parser: &Parser<T>,
    shape: &Shape,
    reply: &Reply,
    answer_text: &str,
    framing: Framing,
) -> Vec<(Path, Chance)> {
    if reply.tokens().is_empty() {
        return Vec::new();
    }
    let placed = Placed::new(reply.tokens(), answer_text.as_bytes());
    let origins = parser.origins(shape, answer_text, framing);
    origins.into_iter().filter_map(|(path, extent)| Some((path, placed.chance(&extent)?))).collect()
}

/// The tokens of a text, each with its bytes in it, in order.
struct Placed<'a> {
    text: &'a [u8],
    tokens: Vec<(Range<usize>, &'a Token)>,
}

impl<'a> Placed<'a> {
    fn new(tokens: &'a [Token], text: &'a [u8]) -> Self {
        let spelt: Vec<u8> = tokens.iter().flat_map(Token::bytes).copied().collect();
        // Reasoning, or the frame of a tool call, may come before the answer.
        let opening = &text[..text.len().min(OPENING)];
        let mut to_skip = memmem::rfind(&spelt, text).or_else(|| memmem::find(&spelt, opening)).unwrap_or(0);
        let mut placed = Self { text, tokens: Vec::new() };
        let mut at = 0;
        for (index, token) in tokens.iter().enumerate() {
            let skipped = to_skip.min(token.bytes().len());
            to_skip -= skipped;
            let bytes = &token.bytes()[skipped..];
            if bytes.is_empty() || at == text.len() {
                continue;
            }
            match placed.find(at, bytes, tokens.get(index + 1)) {
                Some(place) => {
                    at = place.end;
                    placed.tokens.push((place, token));
                }
                // Without its bytes, a part of a character comes as some stand-in.
                None if !text[at].is_ascii() => placed.tokens.push((at..at + 1, token)),
                None => {}
            }
        }
        placed
    }

    /// Where a token stands, from `at` on. Some servers leave tokens out, or add ones that are not in the text.
    fn find(&self, at: usize, bytes: &[u8], next: Option<&Token>) -> Option<Range<usize>> {
        let rest = &self.text[at..];
        if rest.starts_with(bytes) || bytes.starts_with(rest) {
            return Some(at..at + bytes.len().min(rest.len()));
        }
        let next = next.map_or(&[][..], Token::bytes);
        let is_there = |skipped: &usize| {
            let (before, from) = rest.split_at(*skipped);
            let is_after_characters = !before.iter().any(u8::is_ascii);
            from.strip_prefix(bytes).is_some_and(|after| is_after_characters || after.starts_with(next))
        };
        let skipped = (1..rest.len().min(MOST_SKIPPED)).find(is_there)?;
        Some(at + skipped..at + skipped + bytes.len())
    }

    /// The index of the first token that ends after `at`.
    fn first_after(&self, at: usize) -> usize {
        self.tokens.partition_point(|(place, _)| place.end <= at)
    }

    fn chance(&self, extent: &Extent) -> Option<Chance> {
        let from = &self.tokens[self.first_after(extent.content.start)..];
        let overlapping = from.iter().take_while(|(place, _)| place.start < extent.content.end);
        let of_value = overlapping.map(|(_, token)| token.log_probability()).reduce(|a, b| a + b)?.exp();
        let is_null = self.text.get(extent.start..extent.content.end) == Some(b"null");
        Some(Chance { of_value, of_null: if is_null { Some(of_value) } else { self.chance_of_null(extent.start) } })
    }

    /// `null` may have been the value's first token, or a part of the punctuation before it, as in `":null`.
    fn chance_of_null(&self, start: usize) -> Option<f64> {
        let index = self.first_after(start);
        let (_, first) = self.tokens.get(index).filter(|(_, token)| !token.alternatives().is_empty())?;
        let before = self.tokens[..index].last().map(|(_, token)| *token);
        let before = before.filter(|token| token.bytes().iter().all(is_punctuation));
        let alternatives = before.into_iter().chain([*first]).flat_map(Token::alternatives);
        let nulls = alternatives.filter(|token| starts_null(token.bytes()));
        Some(nulls.fold(0.0, |sum, token| sum + token.log_probability().exp()).min(1.0))
    }
}

fn is_punctuation(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"\":,[".contains(byte)
}

fn starts_null(bytes: &[u8]) -> bool {
    let (before, word) = bytes.split_at(bytes.iter().take_while(|byte| is_punctuation(byte)).count());
    !word.is_empty() && !before.ends_with(b"\"") && (word.starts_with(b"null") || b"null".starts_with(word))
}
