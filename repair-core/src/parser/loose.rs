//! A reply's JSON, whatever its type.

use super::Setup;
use crate::json::Json;
use crate::read::{self, Fault, Tree, Value};

/// The last list or object of a reply, if it is whole, whatever its type.
pub(crate) fn loose_json(reply: &str) -> Option<Json> {
    last_value(reply).filter(|(_, fault)| fault.is_none()).map(|(json, _)| json)
}

/// A reply that is still being written, as far as it goes.
pub(crate) fn partial_json(reply: &str) -> Option<Json> {
    let (json, fault) = last_value(reply)?;
    if !fault.is_some_and(Fault::is_in_string) {
        return Some(json);
    }
    // Half an escape would show as text.
    let escape = reply.bytes().rev().take(12).rposition(|byte| byte == b'\\').map_or(0, |back| back + 1);
    Some(last_value(&format!("{}\"", &reply[..reply.len() - escape])).map_or(json, |(json, _)| json))
}

fn last_value(reply: &str) -> Option<(Json, Option<Fault>)> {
    let Setup { max_reply_bytes, max_depth, .. } = Setup::default();
    if reply.len() > max_reply_bytes {
        return None;
    }
    let mut tree = Tree::new(reply);
    let found = read::read(&mut tree, max_depth, 0);
    let is_container = |candidate: &&read::Candidate| matches!(candidate.value, Value::List(_) | Value::Object(_));
    let last = found.candidates.iter().rfind(is_container)?;
    Some((tree.to_json(last.value), last.fault))
}
