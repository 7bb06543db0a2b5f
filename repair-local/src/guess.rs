//! What a reply will say next, by what the prompt says after the same words.

use std::ops::Range;

use memchr::{memmem, memrchr};

/// How much of the reply's end is sought, the longest first.
const ENDINGS: [usize; 3] = [16, 8, 4];
/// More than the tokens of one guess can spell.
const GUESS_BYTES: usize = 32;

pub(super) struct Guesser {
    prompt: Vec<u8>,
    /// The last turn, in the prompt.
    input: Range<usize>,
}

impl Guesser {
    pub(super) fn new(prompt: String, input: &str) -> Self {
        let input = input.trim();
        let input = prompt.rfind(input).map_or(0..prompt.len(), |start| start..start + input.len());
        Self { prompt: prompt.into_bytes(), input }
    }

    /// A string that has begun goes on as it does in the input. Keys and punctuation go on as in the examples.
    pub(super) fn after(&self, reply: &[u8]) -> &[u8] {
        let ending = |length: usize| &reply[reply.len().saturating_sub(length)..];
        let longest = ending(ENDINGS[0]);
        let begun = &longest[memrchr(b'"', longest).map_or(0, |quote| quote + 1)..];
        let input = &self.prompt[self.input.clone()];
        let copied = if begun.iter().any(u8::is_ascii_alphanumeric) { following(input, begun) } else { None };
        copied
            .or_else(|| ENDINGS.iter().find_map(|length| following(&self.prompt, ending(*length))))
            .unwrap_or_default()
    }
}

fn following<'a>(text: &'a [u8], words: &[u8]) -> Option<&'a [u8]> {
    let rest = &text[memmem::rfind(text, words)? + words.len()..];
    Some(&rest[..rest.len().min(GUESS_BYTES)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_follows_the_input_and_punctuation_follows_the_examples() {
        let input = "The Mill is a pub.";
        let guesser = Guesser::new(format!("{{\"name\": \"The Eagle\", \"kind\": null}}\n{input}\n"), input);
        assert_eq!(guesser.after(b"{\"name\": \"The"), b" Mill is a pub.");
        assert!(guesser.after(b"{\"name\": \"The Mill\", \"kind\":").starts_with(b" null}"));
        assert_eq!(guesser.after(b"{\"other\": 12345"), b"");
    }
}
