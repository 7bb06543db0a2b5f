//! What is kept of a reply that was cut off inside a list, and how the rest is joined to it.

use std::collections::{HashMap, HashSet};

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::fold;

/// How many readings of a repeat are weighed beside the longest, which keeps the work linear.
const MOST_WEIGHED: usize = 8;

/// All as the model wrote it, so that the reading of the whole still sees every fault.
#[derive(Clone)]
pub(crate) struct Kept {
    pub(crate) json: Json,
    /// The list that goes on.
    pub(crate) list: Path,
}

impl Kept {
    pub(crate) fn items(&self) -> &[Json] {
        if let Some(Json::List(items)) = self.json.at(&self.list) { items } else { &[] }
    }

    /// The whole value. `None` if `rest` lacks the list. `misplaced` counts the items of a list of a value that do not
    /// stand after the one before them in the input.
    pub(crate) fn join(&self, rest: &Json, misplaced: impl Fn(&Self) -> usize) -> Option<Json> {
        let more = match rest {
            Json::List(more) => more,
            _ => self.list.0.iter().try_fold(rest, member)?.as_list()?,
        };
        let without = |repeated: usize| {
            let mut json = self.json.clone();
            if let Some(Json::List(items)) = json.slot_at(&self.list) {
                items.extend_from_slice(&more[repeated..]);
            }
            Self { json, list: self.list.clone() }
        };
        // An item that is written again is a repeat, unless the input has a further place for it.
        let repeats = repeats(self.items(), more);
        let longest = without(repeats.last().copied().unwrap_or(0));
        let mut joined = match repeats.split_last() {
            Some((_, shorter)) => {
                let least = misplaced(&longest);
                let mut readings = [0].iter().chain(shorter).take(MOST_WEIGHED).map(|repeated| without(*repeated));
                readings.find(|reading| misplaced(reading) <= least).unwrap_or(longest).json
            }
            None => longest.json,
        };
        add_absent(&mut joined, rest);
        Some(joined)
    }

    /// After a reply that was cut off again. `None` if it has got no further.
    pub(crate) fn extend(&self, later: Self, misplaced: impl Fn(&Self) -> usize) -> Option<Self> {
        let has_started_over = later.items().len() <= self.items().len() && self.items().starts_with(later.items());
        let json = self.join(&later.json, misplaced)?;
        let is_next_list = later.list.0.iter().try_fold(&self.json, member).is_none() && json.at(&later.list).is_some();
        if is_next_list {
            return Some(Self { json, list: later.list });
        }
        let kept = Self { json, list: self.list.clone() };
        (!has_started_over && kept.items().len() > self.items().len()).then_some(kept)
    }
}

/// The next reply may spell a key otherwise.
fn member<'a>(holder: &'a Json, segment: &Segment) -> Option<&'a Json> {
    let Json::Object(members) = holder else { return holder.child(segment) };
    let wanted = fold(segment.key()?);
    holder.child(segment).or_else(|| members.iter().find(|(key, _)| fold(key) == wanted).map(|(_, value)| value))
}

/// Each count for which `more` begins as `kept` ends, in rising order.
fn repeats(kept: &[Json], more: &[Json]) -> Vec<usize> {
    let most = kept.len().min(more.len());
    let has_them_all = most == kept.len();
    let [kept, more] =
        [&kept[kept.len() - most..], &more[..most]].map(|items| items.iter().map(Json::canonical).collect::<Vec<_>>());
    let mut counts = (1..=most).filter(|count| kept[most - count..] == more[..*count]);
    let mut repeats: Vec<_> = counts.clone().take(MOST_WEIGHED).collect();
    repeats.extend(counts.next_back());
    repeats.dedup();
    // A model that starts over may word some items anew.
    let equal: HashSet<_> = kept.iter().zip(&more).filter(|(a, b)| a == b).map(|(item, _)| item).collect();
    if has_them_all && most > 2 && 2 * equal.len() > most && repeats.last() != Some(&most) {
        repeats.push(most);
    }
    repeats
}

/// What was written before the cut stands, and the rest fills what it lacks.
fn add_absent(kept: &mut Json, rest: &Json) {
    let (Json::Object(own), Json::Object(others)) = (kept, rest) else { return };
    let places: HashMap<_, _> = own.iter().enumerate().map(|(at, (key, _))| (fold(key), at)).collect();
    for (key, value) in others {
        match places.get(&fold(key)) {
            Some(at) if own[*at].1.is_blank() => own[*at].1 = value.clone(),
            Some(at) => add_absent(&mut own[*at].1, value),
            None => own.push((key.clone(), value.clone())),
        }
    }
}
