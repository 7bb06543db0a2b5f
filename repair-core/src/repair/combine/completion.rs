//! Gives a merged value the form that its type wants: no `null` where it takes none, and the keys that it requires.

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Kind, Spot};

/// A type that requires itself has no value, and must not be built without end.
const MOST_MADE_LEVELS: usize = 8;

pub(super) fn complete(json: &mut Json, spot: &Spot<'_>) {
    complete_below(json, spot, 0);
}

fn complete_below(json: &mut Json, spot: &Spot<'_>, made_levels: usize) {
    let Some(object) = spot.object_of(json) else { return };
    for field in &object.fields {
        let name = &field.name.text;
        let segment = Segment::Key(name.clone());
        let inner = spot.step(json, &segment);
        let mut levels = 0;
        let is_stated = match json.get(name) {
            None => false,
            Some(Json::Null) => inner.takes_null(),
            // A part may write out an optional record of which it knows nothing.
            Some(value) => !(states_nothing(value) && inner.object_of(value).is_some_and(|it| !it.keeps_rest())),
        };
        if !is_stated {
            json.remove(name);
            if !field.required {
                continue;
            } else if inner.takes_null() {
                json.insert(name, Json::Null);
            } else if inner.has(|node| matches!(node.kind, Kind::List(_))) {
                json.insert(name, Json::List(Vec::new()));
            } else if inner.is_object() && made_levels < MOST_MADE_LEVELS {
                json.insert(name, Json::object([]));
                levels = made_levels + 1;
            } else {
                continue;
            }
        }
        if let Some(value) = json.slot_at(&Path(vec![segment])) {
            complete_below(value, &inner, levels);
        }
    }
}

fn states_nothing(json: &Json) -> bool {
    match json {
        Json::Object(members) => members.iter().all(|(_, value)| states_nothing(value)),
        other => other.is_blank(),
    }
}
