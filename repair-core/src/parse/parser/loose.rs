//! A reply's JSON, whatever its type.

use super::Options;
use crate::model::issue::Code;
use crate::model::json::Json;
use crate::parse::read::{self, Candidate, Found, Tree};

/// A list or object that may be unfinished.
pub(crate) struct Fragment {
    /// With its brackets closed.
    pub(crate) json: Json,
    /// How many containers were still open. Each is the last member of the one before.
    pub(crate) open: usize,
    /// The last member of the innermost is a string or a number that may go on.
    pub(crate) ends_in_scalar: bool,
    /// It is the reply's only value, has no quotes that were guessed at, and breaks off only where the reply does.
    pub(crate) is_only_cut: bool,
    pub(crate) is_mended: bool,
}

impl Fragment {
    /// The open container at this depth, from 0.
    pub(crate) fn open_at(&mut self, depth: usize) -> Option<&mut Json> {
        (0..depth).try_fold(&mut self.json, |holder, _| holder.last_mut())
    }
}

/// The last list or object of a reply, if it is whole, whatever its type.
pub(crate) fn loose_json(reply: &str) -> Option<Json> {
    let (tree, found) = read_loosely(reply)?;
    let last = last_container(&found)?;
    last.fault.is_none().then(|| tree.to_json(last.value))
}

/// A reply that is still being written or was cut off, as far as it goes.
pub(crate) fn fragment(reply: &str) -> Option<Fragment> {
    let (tree, found) = read_loosely(reply)?;
    let last = last_container(&found)?;
    let is_cut = last.fault.is_some_and(|fault| fault.code == Code::Truncated);
    let mut fragment = Fragment {
        json: tree.to_json(last.value),
        open: last.open,
        ends_in_scalar: false,
        is_only_cut: is_cut && found.candidates.len() == 1 && !last.has_mended_quotes && !tree.has_remarks(),
        is_mended: last.repairs.1 > 0,
    };
    let innermost = last.open.saturating_sub(1);
    if !last.fault.is_some_and(|fault| fault.is_in_string()) {
        let last_member = fragment.open_at(innermost).and_then(Json::last_mut);
        fragment.ends_in_scalar = is_cut && matches!(last_member, Some(Json::Number(text)) if reply.ends_with(&**text));
        return Some(fragment);
    }
    let closed = format!("{}\"", without_half_escape(reply));
    let (tree, found) = read_loosely(&closed)?;
    if let Some(with_string) = last_container(&found).filter(|closed| closed.open == last.open) {
        let json = tree.to_json(with_string.value);
        fragment.ends_in_scalar = json != fragment.json;
        fragment.json = json;
    }
    Some(fragment)
}

/// Half an escape would show as text, and so would the first of a pair of surrogates.
fn without_half_escape(mut text: &str) -> &str {
    for _ in 0..2 {
        let Some((before, escape)) = text.rsplit_once('\\') else { break };
        let is_escaped_itself = (before.len() - before.trim_end_matches('\\').len()) % 2 == 1;
        let is_half = match escape.as_bytes() {
            [] | [b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _] => true,
            [b'u', digits @ ..] => digits.len() < 4 && digits.iter().all(u8::is_ascii_hexdigit),
            _ => false,
        };
        if is_half && !is_escaped_itself {
            text = before;
        }
    }
    text
}

fn read_loosely(reply: &str) -> Option<(Tree<'_>, Found)> {
    let Options { max_reply_bytes, max_depth, .. } = Options::default();
    if reply.len() > max_reply_bytes {
        return None;
    }
    let mut tree = Tree::new(reply);
    let found = read::read(&mut tree, max_depth, 0);
    Some((tree, found))
}

fn last_container(found: &Found) -> Option<&Candidate> {
    found.candidates.iter().rfind(|candidate| candidate.value.is_container())
}
