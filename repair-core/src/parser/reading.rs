//! A reply's value, with all that the loop wants to know beside it.

use super::layers::{Build, Layers, undecodable};
use super::{Parser, Setup};
use crate::align::Framing;
use crate::check::{Observed, Repairable, scrub};
use crate::issue::{Fix, Issue, Issues};
use crate::json::Json;
use crate::read::{self, Fault, Tree, Value};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Want {
    pub(crate) framing: Framing,
    /// Keep the value as JSON, as written and as fitted.
    pub(crate) json: bool,
}

pub(crate) struct Reading<T> {
    pub(crate) result: Result<T, Issues>,
    pub(crate) fixes: Vec<Fix>,
    pub(crate) omitted_fixes: usize,
    /// As written, without any wrapper.
    pub(crate) source: Option<Json>,
    /// After fixes. Values with issues stand as they were written.
    pub(crate) fitted: Option<Json>,
    pub(crate) observed: Observed,
}

impl<T> Reading<T> {
    pub(crate) fn refused(issue: Issue) -> Self {
        let observed = Observed::default();
        Self { result: Err(issue.into()), fixes: Vec::new(), omitted_fixes: 0, source: None, fitted: None, observed }
    }
}

impl<T: Repairable> Parser<T> {
    pub(crate) fn read(&self, reply: &str, want: Want) -> Reading<T> {
        self.typed(|layers, build| layers.read(reply, want, build))
    }

    /// Reads a value that is JSON already, such as one merged from several replies.
    pub(crate) fn read_json(&self, json: &Json, framing: Framing) -> Reading<T> {
        self.typed(|layers, build| layers.read_json(json, framing, build))
    }

    /// Masks the sensitive values of `json` in issues that a caller found with it.
    pub(crate) fn scrub(&self, issues: &mut [Issue], json: &Json) {
        if self.schema.shape().needs.secrecy {
            scrub(issues, self.read_json(json, Framing::default()).observed.secrets);
        }
    }

    fn typed(&self, run: impl FnOnce(Layers<'_>, Build<'_>) -> Reading<()>) -> Reading<T> {
        let mut value = None;
        let Reading { result, fixes, omitted_fixes, source, fitted, observed } =
            run(self.layers(), &mut |parts, part| value = parts.value(part));
        let result = result.and_then(|()| value.ok_or_else(undecodable));
        Reading { result, fixes, omitted_fixes, source, fitted, observed }
    }
}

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
    let mut tree = Tree::new(Some(reply).filter(|reply| reply.len() <= max_reply_bytes)?);
    let document = read::read(&mut tree, max_depth, 0);
    let is_container = |candidate: &&read::Candidate| matches!(candidate.value, Value::List(_) | Value::Object(_));
    let last = document.candidates.iter().rfind(is_container)?;
    Some((tree.to_json(last.value), last.fault))
}
