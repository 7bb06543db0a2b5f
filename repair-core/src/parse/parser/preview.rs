//! An unfinished reply as its type has it: with the declared keys, and with nothing sensitive or half written.

use super::layers::Layers;
use super::{Options, Parser, fragment};
use crate::model::json::Json;
use crate::model::path::Segment;
use crate::model::rules::Locale;
use crate::model::schema::{Framing, Kind, Node, Schema, Spot, WRAPPER};
use crate::parse::check::Repairable;
use crate::parse::read::Tree;

/// Put after a string that is still open. With it, half a number or half an enum's word fits nothing.
const UNFINISHED: &str = "\u{ffff}unfinished";

#[derive(Clone)]
pub(crate) struct Previewer {
    schema: Schema,
    locale: Locale,
    framing: Framing,
}

impl<T: Repairable> Parser<T> {
    pub(crate) fn previewer(&self, framing: Framing) -> Previewer {
        Previewer { schema: self.schema().clone(), locale: self.options.locale, framing }
    }
}

impl Previewer {
    /// The value as it is written so far. Where it may hold a secret, only the type's keys can tell which.
    pub(crate) fn as_written(&self, reply: &str) -> Option<Json> {
        if self.schema.shape().needs.secrecy {
            return self.aligned(reply);
        }
        let json = fragment(reply)?.json;
        if self.framing.wrapped { json.get(WRAPPER).cloned() } else { Some(json) }
    }

    /// The value before anything of it is written.
    pub(crate) fn nothing(&self) -> Json {
        let shape = self.schema.shape();
        match shape.core(shape.root) {
            Kind::List(_) => Json::List(Vec::new()),
            Kind::Object(_) => Json::object([]),
            _ => Json::Null,
        }
    }

    pub(crate) fn aligned(&self, reply: &str) -> Option<Json> {
        let mut fragment = fragment(reply)?;
        if fragment.ends_in_scalar
            && let Some(holder) = fragment.open_at(fragment.open.saturating_sub(1))
        {
            match holder.last_mut() {
                // An enum with `#[serde(other)]` would take any half of a word.
                Some(Json::String(text)) if !self.schema.shape().may_begin_open_enum(text) => text.push_str(UNFINISHED),
                _ => holder.pop(),
            }
        }
        let json = if self.framing.wrapped { fragment.json.get(WRAPPER)? } else { &fragment.json };
        let text = format!("{json:#}");
        let shape = self.schema.shape();
        let options = Options { locale: self.locale, max_issues: 1, max_fixes: 0, ..Options::default() };
        let mut tree = Tree::new(&text);
        let framing = Framing { wrapped: false, ..self.framing };
        let fitted = Layers::new(shape, &options).fit(&mut tree, framing).ok()?.fitted;
        let mut json = tree.to_valid_json(fitted)?;
        may_show(&mut json, &shape.root_spot()).then_some(json)
    }
}

/// Takes out of the value what must not be shown, and says whether that leaves it.
fn may_show(json: &mut Json, spot: &Spot<'_>) -> bool {
    if spot.is_sensitive() {
        return false;
    }
    let is_free_text = |node: &Node| matches!(node.kind, Kind::Text { format: None } | Kind::Any);
    match json {
        Json::String(text) if text.ends_with(UNFINISHED) => {
            text.truncate(text.len() - UNFINISHED.len());
            spot.has(is_free_text) || spot.is_open()
        }
        Json::List(items) => {
            let mut indexes = 0..;
            items.retain_mut(|item| {
                let segment = Segment::Index(indexes.next().unwrap_or_default());
                may_show(item, &spot.step(&Json::Null, &segment))
            });
            true
        }
        Json::Object(_) => {
            let spots: Vec<_> = json.children().iter().map(|(segment, _)| spot.step(json, segment)).collect();
            let mut spots = spots.iter();
            if let Json::Object(members) = json {
                members.retain_mut(|(_, member)| spots.next().is_some_and(|spot| may_show(member, spot)));
            }
            true
        }
        _ => true,
    }
}
