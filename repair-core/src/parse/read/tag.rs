//! Tags around an answer, and those that set reasoning apart from it.

const REASONING_NAMES: [&str; 5] = ["think", "thinking", "thought", "reasoning", "scratchpad"];

/// Marks of reasoning that are not in the form of XML, as `(opening, closing)`.
const OTHER_MARKS: [(&str, &[&str]); 6] = [
    ("[THINK]", &["[/THINK]"]),
    ("<|channel|>analysis", &["<|channel|>final", "<|channel|>commentary"]),
    ("<|begin_of_thought|>", &["<|end_of_thought|>"]),
    ("<|channel>thought", &["<channel|>"]),
    ("<|START_THINKING|>", &["<|END_THINKING|>"]),
    ("◁think▷", &["◁/think▷"]),
];

/// What is left of gpt-oss's marks where a server has taken the special tokens out.
const FLAT_OPENING: &str = "analysis";
const FLAT_CLOSINGS: [&str; 2] = ["assistantfinal", "assistantcommentary"];

/// The bytes that a tag may start with.
pub(super) const TAG_STARTS: [u8; 3] = [b'<', b'[', 0xE2];

const LONGEST_TAG: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tag {
    /// With which of the known marks.
    OpensReasoning(usize),
    ClosesReasoning(usize),
    Other,
}

/// The tag that `text` starts with, such as `<answer>`, `</think>` or `<|im_end|>`, and its length.
pub(super) fn tag_at(text: &str) -> Option<(Tag, usize)> {
    for (kind, (opening, closings)) in (REASONING_NAMES.len()..).zip(OTHER_MARKS) {
        if text.starts_with(opening) {
            return Some((Tag::OpensReasoning(kind), opening.len()));
        }
        if let Some(closing) = closings.iter().find(|closing| text.starts_with(**closing)) {
            return Some((Tag::ClosesReasoning(kind), closing.len()));
        }
    }
    let inside = text.strip_prefix('<')?;
    let inside = &inside[..inside.bytes().take(LONGEST_TAG).position(|byte| byte == b'>')?];
    let in_name = |c: char| c.is_ascii_alphanumeric() || "/|_-:".contains(c);
    let (name, attributes) = inside.split_at(inside.find(|c| !in_name(c)).unwrap_or(inside.len()));
    let local_name = name.rsplit(['/', ':']).next()?;
    let tag = match REASONING_NAMES.iter().position(|known| local_name.eq_ignore_ascii_case(known)) {
        Some(_) if !attributes.is_empty() && !attributes.contains('=') => return None,
        Some(kind) if name.starts_with('/') => Tag::ClosesReasoning(kind),
        Some(kind) if !attributes.ends_with('/') => Tag::OpensReasoning(kind),
        _ if name.is_empty() || !attributes.is_empty() => return None,
        _ => Tag::Other,
    };
    Some((tag, inside.len() + 2))
}

/// The offset after the tag that closes reasoning. A pair of another kind inside it does not.
pub(super) fn reasoning_end(text: &str, opened: Option<usize>) -> Option<usize> {
    let mut inner = [false; REASONING_NAMES.len() + OTHER_MARKS.len()];
    memchr::memchr3_iter(TAG_STARTS[0], TAG_STARTS[1], TAG_STARTS[2], text.as_bytes()).find_map(|at| {
        match tag_at(&text[at..])? {
            (Tag::ClosesReasoning(kind), len) if Some(kind) == opened || !inner[kind] => Some(at + len),
            (Tag::OpensReasoning(kind), _) => {
                inner[kind] = true;
                None
            }
            _ => None,
        }
    })
}

/// Whether a reply that starts like this starts in reasoning. The word runs straight into the first sentence.
pub(super) fn opens_flat_reasoning(text: &str) -> bool {
    let runs_on = |c: char| c.is_alphabetic() && !c.is_lowercase() || c == '{';
    text.strip_prefix(FLAT_OPENING).is_some_and(|rest| rest.starts_with(runs_on))
}

pub(super) fn flat_reasoning_end(text: &str) -> Option<usize> {
    if text.len() < FLAT_CLOSINGS[0].len() {
        return None;
    }
    memchr::memchr_iter(b'a', text.as_bytes()).find_map(|at| {
        let closing = FLAT_CLOSINGS.iter().find(|closing| text[at..].starts_with(**closing))?;
        Some(at + closing.len())
    })
}
