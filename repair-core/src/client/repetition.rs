//! Tells a reply that has fallen into a loop from one that is only long.

/// The end of the reply must be one piece, at least so many times over and of at least so many bytes in all.
const LEAST_TURNS: usize = 4;
const LEAST_BYTES: usize = 240;
const LONGEST_PIECE: usize = 1024;

/// Whether a reply ends in a loop that the input does not account for, as it would with twenty equal rows of its own.
pub(crate) fn repeats_itself(reply: &str, input: &str) -> bool {
    let bytes = reply.as_bytes();
    (1..=LONGEST_PIECE.min(bytes.len() / LEAST_TURNS)).any(|length| {
        let earlier = bytes[..bytes.len() - length].iter().rev();
        let looped = length + bytes.iter().rev().zip(earlier).take_while(|(a, b)| a == b).count();
        looped >= LEAST_BYTES.max(LEAST_TURNS * length)
            && is_unaccounted(&bytes[bytes.len() - 2 * length..], looped / length, input)
    })
}

/// `twice` is the piece two times over, so that it has each of its words whole.
fn is_unaccounted(twice: &[u8], turns: usize, input: &str) -> bool {
    let twice = String::from_utf8_lossy(twice);
    let mut words: Vec<_> = twice.split(|c: char| !c.is_alphanumeric()).collect();
    words.pop();
    let is_often = |word: &&str| !word.is_empty() && input.matches(*word).nth(turns - 1).is_some();
    let is_rare = |word: &&str| {
        word.len() > 2 && input.contains(*word) && !is_often(word) && !twice.contains(&format!("\"{word}\":"))
    };
    let words = words.get(1..).unwrap_or_default();
    words.iter().any(is_rare) || !words.iter().any(is_often)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_one_only_if_the_input_lacks_its_turns() {
        let reply = format!("[{}", r#"{"name": "Tea", "price": 3}, "#.repeat(12));
        assert!(repeats_itself(&reply, "Tea 3\nCake 5"));
        assert!(!repeats_itself(&reply, &"Tea 3\n".repeat(30)));
        let long: String = (0..100).map(|n| format!(r#"{{"name": "Tea", "price": {n}}}, "#)).collect();
        assert!(!repeats_itself(&long, "Tea"));
    }
}
