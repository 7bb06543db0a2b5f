//! Whether a reply holds an answer to read, and which text that is.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::client::{Finish, Reply, Request};
use crate::model::json::Json;
use crate::model::schema::{Kind, NO_ANSWER, Shape, WRAPPER, fold};
use crate::parse::align::is_none_word;
use crate::parse::parser::loose_json;
use crate::repair::report::{Ending, ErrorKind, Verdict};

/// So much white space at the end shows a model that is stuck in it, rather than one that was indenting.
const LEAST_RUN_ON_BYTES: usize = 256;

/// Why a reply is not read.
pub(super) enum Unread {
    /// It ran out of room.
    Cut,
    /// It ran out of room in white space, which more room would only prolong.
    RanOn,
    Empty,
    /// No further request would help.
    Final(Verdict, Ending),
}

pub(super) fn answer<'r>(
    reply: &'r Reply,
    request: &Request,
    shape: &Shape,
    may_decline: bool,
) -> Result<Cow<'r, str>, Unread> {
    let text = text_of(reply, shape);
    let runs_on = text.len() - text.trim_end().len() >= LEAST_RUN_ON_BYTES;
    // Some servers call a reply complete though it ran into the limit.
    let fills_its_room = match (reply.usage(), request.max_output_tokens()) {
        (Some(usage), Some(limit)) => usage.output_tokens() == u64::from(limit),
        _ => false,
    };
    let cut = if runs_on { Unread::RanOn } else { Unread::Cut };
    match reply.finish() {
        Finish::Refused => {
            return Err(Unread::Final(Verdict::Refused, Ending::in_words(ErrorKind::Refused, reply.content())));
        }
        Finish::Length | Finish::ContextFull if runs_on && is_whole(text.trim()) => {}
        Finish::ContextFull => {
            let ending = Ending::new(ErrorKind::Truncated, "the context window is full");
            return Err(Unread::Final(Verdict::Truncated, ending));
        }
        Finish::Length => return Err(cut),
        _ if fills_its_room && loose_json(&text).is_none() => return Err(cut),
        Finish::Malformed => return Err(Unread::Empty),
        Finish::Complete => {}
    }
    if text.trim().is_empty() {
        // Some servers send nothing for a call without arguments.
        let is_bare_call = !reply.tool_calls().is_empty() && needs_no_key(shape);
        return if is_bare_call { Ok("{}".into()) } else { Err(Unread::Empty) };
    }
    if may_decline && let Some(reason) = declined(&text) {
        return Err(Unread::Final(Verdict::Declined, Ending::in_words(ErrorKind::Declined, &reason)));
    }
    Ok(text)
}

/// For a list, a call for each item is a row of items. Calls that each hold a list stay rivals.
fn text_of<'r>(reply: &'r Reply, shape: &Shape) -> Cow<'r, str> {
    let calls = reply.tool_calls();
    if calls.len() < 2 || !matches!(shape.core(shape.root), Kind::List(_)) {
        return reply.answer();
    }
    let arguments: Vec<_> = calls.iter().map(|call| call.arguments.as_str()).collect();
    let is_item = |text: &&str| match loose_json(text) {
        Some(json @ Json::Object(_)) => !matches!(json.get(WRAPPER), Some(Json::List(_))),
        _ => false,
    };
    if arguments.iter().all(is_item) { arguments.join("\n").into() } else { reply.answer() }
}

fn is_whole(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok() || text.ends_with(['}', ']', '`']) && loose_json(text).is_some()
}

fn needs_no_key(shape: &Shape) -> bool {
    matches!(shape.core(shape.root), Kind::Object(object) if object.fields.iter().all(|field| !field.required))
}

/// The model's reason, if its answer is that there is none.
fn declined(answer: &str) -> Option<String> {
    let json = loose_json(answer)?;
    let inner = match json.get(WRAPPER).unwrap_or(&json) {
        Json::List(items) if items.len() == 1 => &items[0],
        inner => inner,
    };
    reason_to_decline(&json).or_else(|| reason_to_decline(inner))
}

pub(super) fn reason_to_decline(holder: &Json) -> Option<String> {
    let Json::Object(members) = holder else { return None };
    let (_, reason) = members.iter().find(|(key, _)| fold(key) == fold(NO_ANSWER))?;
    let is_alone = members.len() == 1;
    // Beside a value, "N/A" says that there is no reason to decline.
    let is_denial = |text: &str| is_none_word(text) || ["false", "no"].contains(&fold(text).as_str());
    match reason {
        Json::String(reason) if is_alone || !is_denial(reason) => Some(reason.clone()),
        flag => (is_alone || *flag == Json::Bool(true)).then(String::new),
    }
}
