//! The learned reader's answer beside the model's: where they agree, and whom to believe where they do not.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::cues::Hints;
use super::reader::LearnedReader;
use super::regression::Regression;
use super::{Signals, signals};
use crate::evidence::Context;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::Framing;
use crate::parse::answer::{Answer, Opinion};
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser};

/// An item's partner in the other list is sought so many places from its own.
const NEAR: usize = 8;

/// A reader, and what tuning has measured of it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RatedReader {
    pub(crate) reader: std::sync::Arc<LearnedReader>,
    /// That a field of its answer is right: by itself, and once the model has answered too.
    pub(crate) alone: Regression,
    pub(crate) beside_model: Regression,
    /// If each field has at least this chance, no model is asked.
    pub(crate) suffices_from: Option<f64>,
    /// When a model is asked, a field of the root with at least this chance throughout is left out of the question.
    pub(crate) keeps_from: Option<f64>,
}

/// By the path of each leaf, its chance of being right.
pub(crate) type Chances = HashMap<Path, f64>;

/// With what is known of the whole answer, since a document that is hard in one place is often so in another.
pub(crate) fn signals_of_reader(answer: &Answer, context: &Context, familiarity: f64) -> (Vec<Signals>, bool) {
    let (mut leaves, is_incomplete) = signals(answer, context);
    let weakest = leaves.iter().filter_map(|leaf| leaf.chance).fold(1.0, f64::min);
    for leaf in &mut leaves {
        leaf.of_whole = vec![
            ("weakest", weakest - 0.5),
            ("familiarity", familiarity - 0.5),
            ("incomplete", f64::from(is_incomplete)),
        ];
    }
    (leaves, is_incomplete)
}

/// For each field of the root, the least chance of its leaves.
pub(crate) fn least_by_field(chances: &Chances) -> HashMap<&str, f64> {
    let mut least = HashMap::<&str, f64>::new();
    for (path, chance) in chances {
        if let Some(name) = path.0.first().and_then(Segment::key) {
            least.entry(name).and_modify(|least| *least = least.min(*chance)).or_insert(*chance);
        }
    }
    least
}

pub(crate) fn chances(regression: &Regression, leaves: &[Signals]) -> Chances {
    leaves.iter().map(|leaf| (leaf.path.clone(), regression.chance(&leaf.features(Hints::default())))).collect()
}

/// Notes at each leaf of `own` what `other` has there.
pub(crate) fn note_opinions(own: &mut Answer, other: &Answer) {
    let mut opinions = Vec::new();
    compare(&own.json, Some((&other.json, Path::default())), &Path::default(), other, &mut opinions);
    for (path, opinion) in opinions {
        own.facts.entry(&path).opinion = Some(opinion);
    }
}

fn compare(
    own: &Json,
    theirs: Option<(&Json, Path)>,
    path: &Path,
    other: &Answer,
    opinions: &mut Vec<(Path, Opinion)>,
) {
    let children = own.children();
    if children.is_empty() {
        let chance = theirs.as_ref().and_then(|(_, path)| other.facts.get(path)?.chance).map(|chance| chance.of_value);
        let agrees = theirs.is_some_and(|(theirs, _)| is_same(own, theirs));
        return opinions.push((path.clone(), Opinion { agrees, chance }));
    }
    for (segment, child) in children {
        let partner = theirs.as_ref().and_then(|(holder, place)| match (&segment, holder) {
            (Segment::Index(index), Json::List(items)) => {
                partner(child, *index, items).map(|at| (&items[at], place.join(Segment::Index(at))))
            }
            (Segment::Index(_), _) => None,
            _ => Some((holder.child(&segment).unwrap_or(&Json::Null), place.join(segment.clone()))),
        });
        compare(child, partner, &path.join(segment), other, opinions);
    }
}

pub(crate) fn is_same(a: &Json, b: &Json) -> bool {
    let plain = |json: &Json| json.canonical().to_lowercase().replace(' ', "");
    a == b || plain(a) == plain(b) || a.is_blank() && b.is_blank()
}

/// The index of the item that has the most stated values in common with this one.
fn partner(item: &Json, index: usize, others: &[Json]) -> Option<usize> {
    let common = |other: &Json| match item.children() {
        none if none.is_empty() => usize::from(is_same(item, other)),
        members => members
            .iter()
            .filter(|(key, own)| !own.is_blank() && other.child(key).is_some_and(|it| is_same(own, it)))
            .count(),
    };
    let near = index.saturating_sub(NEAR)..others.len().min(index + NEAR);
    let scored = near.map(|at| (common(&others[at]), std::cmp::Reverse(at.abs_diff(index)), at));
    scored.max().filter(|(common, ..)| *common > 0).map(|(.., at)| at)
}

/// The model's answer with each field and each list in which the reader's differs and is likelier, if that passes the rules.
pub(crate) fn join<T: Repairable>(
    parser: &Parser<T>,
    model: (&Answer, &Chances),
    reader: (&Answer, &Chances),
) -> Option<(T, Answer, Chances)> {
    let unit = |path: &Path| Path(path.0.iter().take_while(|segment| segment.key().is_some()).cloned().collect());
    // For each field or list: the sum of its leaves' chances, and their count.
    let totals = |chances: &Chances| {
        let mut totals = HashMap::<Path, (f64, f64)>::new();
        for (path, chance) in chances {
            let (sum, count) = totals.entry(unit(path)).or_default();
            *sum += chance;
            *count += 1.0;
        }
        totals
    };
    let of_model = totals(model.1);
    let mut json = model.0.json.clone();
    let mut taken = Vec::new();
    for (path, (sum, count)) in totals(reader.1) {
        let Some((model_sum, model_count)) = of_model.get(&path).copied() else { continue };
        let own = reader.0.json.at(&path).unwrap_or(&Json::Null);
        // A leaf counts for its side as far as it is likelier right than wrong, so a longer list must earn its length.
        if 2.0 * sum - count > 2.0 * model_sum - model_count && !is_same(own, json.at(&path).unwrap_or(&Json::Null)) {
            *json.slot_at(&path)? = own.clone();
            taken.push(path);
        }
    }
    if taken.is_empty() {
        return None;
    }
    let reading = parser.read(Given::Value(&json), Framing { nulls: true, ..Framing::default() }).ok()?;
    let (value, mut answer) = reading.result.ok().zip(reading.answer)?;
    let is_taken = |path: &Path| taken.iter().any(|own| path.starts_with(own));
    answer.add_facts(model.0.facts.iter().filter(|(path, _)| !is_taken(path)));
    answer.add_facts(reader.0.facts.iter().filter(|(path, _)| is_taken(path)));
    let kept = model.1.iter().filter(|(path, _)| !is_taken(path));
    let chances = kept.chain(reader.1.iter().filter(|(path, _)| is_taken(path)));
    Some((value, answer, chances.map(|(path, chance)| (path.clone(), *chance)).collect()))
}

/// The path of each list in which the reader has an item that `answer` lacks, with the span of that item.
pub(crate) fn lacking_items(
    answer: &Answer,
    reader: &Answer,
    context: &Context,
) -> Vec<(Path, std::ops::Range<usize>)> {
    let mut lacking = HashMap::<(Path, usize), std::ops::Range<usize>>::new();
    for (path, (span, _)) in context.spans(&reader.json) {
        let Some(depth) = path.0.iter().position(|segment| segment.index().is_some()) else { continue };
        let list = Path(path.0[..depth].to_vec());
        let index = path.0[depth].index().unwrap_or_default();
        let [own, read] =
            [answer, reader].map(|it| it.json.at(&list).and_then(Json::as_list).map_or(&[][..], Vec::as_slice));
        if own.len() < read.len() && partner(&read[index], index, own).is_none() {
            let hull = lacking.entry((list, index)).or_insert(span.clone());
            *hull = hull.start.min(span.start)..hull.end.max(span.end);
        }
    }
    let mut lacking: Vec<_> = lacking.into_iter().map(|((list, _), span)| (list, span)).collect();
    lacking.sort_by_key(|(_, span)| span.start);
    lacking
}
