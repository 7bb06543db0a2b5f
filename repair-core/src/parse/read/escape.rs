//! What the backslashes of a string mean.
//!
//! An escape that no language knows shows a writer who escaped nothing, as in a path, a regex or LaTeX. In such a string
//! the valid escapes are in doubt too.

pub(super) struct Unescaped {
    pub(super) text: String,
    /// The offsets of the backslashes that JSON does not allow.
    pub(super) mended: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Escaped,
    Raw,
    /// Raw, and with a drive letter.
    Path,
}

/// The error is the offset of an escape with two readings.
pub(super) fn unescape(raw: &str, is_key: bool, in_double_quotes: bool) -> Result<Unescaped, usize> {
    let style = style_of(raw, is_key);
    let mut text = String::with_capacity(raw.len());
    let mut mended = Vec::new();
    let mut rest = raw;
    while let Some((before, escape)) = rest.split_once('\\') {
        text.push_str(before);
        let at = raw.len() - escape.len() - 1;
        if may_be_text(escape, style) {
            return Err(at);
        }
        // Nobody means a backspace or a form feed.
        let is_text = style != Style::Escaped && escape.starts_with(['b', 'f']);
        let (c, len) = match json_escape(escape) {
            Some(decoded) if !is_text => decoded,
            _ => {
                if in_double_quotes || !escape.starts_with('\'') {
                    mended.push(at);
                }
                other_escape(escape, is_key, style).unwrap_or(('\\', 0))
            }
        };
        text.push(c);
        rest = &escape[len..];
    }
    text.push_str(rest);
    Ok(Unescaped { text, mended })
}

fn style_of(raw: &str, is_key: bool) -> Style {
    let has_drive = raw.match_indices(":\\").any(|(at, _)| {
        let mut before = raw[..at].chars().rev();
        before.next().is_some_and(|c| c.is_ascii_alphabetic()) && !before.next().is_some_and(char::is_alphanumeric)
    });
    let trial = if has_drive { Style::Path } else { Style::Escaped };
    let mut rest = raw;
    while let Some((_, escape)) = rest.split_once('\\') {
        match json_escape(escape).or_else(|| other_escape(escape, is_key, trial)) {
            Some((_, len)) => rest = &escape[len..],
            None if has_drive => return Style::Path,
            None => return Style::Raw,
        }
    }
    Style::Escaped
}

/// Whether a tab or a line break could also be the start of `\theta`, `\rho` or `\notes`.
fn may_be_text(escape: &str, style: Style) -> bool {
    let Some(after) = escape.strip_prefix(['t', 'n', 'r']) else { return false };
    match style {
        Style::Escaped => false,
        Style::Raw => after.starts_with(char::is_lowercase),
        Style::Path => after.starts_with(|c: char| c.is_alphanumeric() || "_-.".contains(c)),
    }
}

/// The character that the text after a backslash stands for, and the length of that text.
fn json_escape(escape: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::try_from(hex(escape.get(at..at + 4)?)?).ok();
    let c = match escape.chars().next()? {
        c @ ('"' | '\\' | '/') => c,
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' => {
            let second = if escape.get(5..7) == Some("\\u") { unit(7) } else { None };
            let c = char::decode_utf16([unit(1)?].into_iter().chain(second)).next()?.ok()?;
            return Some((c, c.len_utf16() * 6 - 1));
        }
        _ => return None,
    };
    Some((c, 1))
}

/// The escapes of Python, JavaScript and Markdown. In a raw string, `\x64` may be a folder.
fn other_escape(escape: &str, is_key: bool, style: Style) -> Option<(char, usize)> {
    match escape.chars().next()? {
        '\'' => Some(('\'', 1)),
        '_' if is_key => Some(('_', 1)),
        _ if style != Style::Escaped => None,
        'x' => byte_escapes(escape),
        'U' => Some((char::from_u32(hex(escape.get(1..9)?)?)?, 9)),
        'u' => {
            let inside = escape.strip_prefix("u{")?;
            let len = inside.bytes().take(7).position(|byte| byte == b'}')?;
            Some((char::from_u32(hex(&inside[..len])?)?, len + 3))
        }
        _ => None,
    }
}

/// `xe9`, or the UTF-8 of one character as in `xc3\xa9`.
fn byte_escapes(escape: &str) -> Option<(char, usize)> {
    let byte = |index: usize| {
        let prefix = if index == 0 { "x" } else { "\\x" };
        let digits = escape.get((4 * index).saturating_sub(1)..4 * index + 3)?.strip_prefix(prefix)?;
        u8::try_from(hex(digits)?).ok()
    };
    let bytes: Vec<_> = (0..4).map_while(byte).collect();
    match bytes.utf8_chunks().next()?.valid().chars().next() {
        Some(c) => Some((c, 4 * c.len_utf8() - 1)),
        None => Some((char::from(bytes[0]), 3)),
    }
}

fn hex(digits: &str) -> Option<u32> {
    if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) { u32::from_str_radix(digits, 16).ok() } else { None }
}
