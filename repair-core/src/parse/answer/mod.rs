//! A model's answer: its JSON, with what is known of each place in it.

mod diff;
mod losses;
mod removals;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

pub use self::diff::Change;
use self::removals::Removals;
use crate::model::issue::Issue;
use crate::model::json::Json;
use crate::model::path::{Path, PathMap, Segment};
use crate::model::schema::Shape;
use crate::parse::check::Located;

#[derive(Clone)]
pub(crate) struct Answer {
    /// After fixes. Values with issues stand as they were written.
    pub(crate) json: Json,
    pub(crate) facts: PathMap<Facts>,
    /// The lowest of the value's confidence fields.
    pub(crate) stated_confidence: Option<f64>,
    /// The texts of its sensitive fields, to be kept out of messages.
    pub(crate) secrets: Vec<String>,
    /// It was read by dropping keys or mending quotes, so a part without an issue may yet be misread.
    pub(crate) is_doubtful: bool,
    pub(crate) warnings: Vec<Issue>,
    /// The sums that a `null` has turned off.
    pub(crate) unchecked: Vec<Issue>,
    /// How it differs from the value of the attempt before.
    pub(crate) changes: Vec<Change>,
    /// With votes, the share of them that gave a value at all.
    pub(crate) valid_share: Option<f64>,
    /// Under a profile.
    pub(crate) estimates: Option<Estimates>,
    pub(crate) removals: Removals,
}

/// Each leaf's chance of being right. A leaf without one needs review.
#[derive(Clone, Default)]
pub(crate) struct Estimates {
    pub(crate) chances: HashMap<Path, f64>,
    /// The chance from which a leaf needs no review.
    pub(crate) threshold: Option<f64>,
    /// Only so many stated leaves are accepted, the likeliest, so that one huge document cannot outweigh the others.
    pub(crate) most_accepted: usize,
    /// The names of the doubts whose worth tuning has measured. A leaf with another needs review.
    pub(crate) known_doubts: BTreeSet<String>,
    pub(crate) is_unfamiliar: bool,
    /// No promise was asked for, so the ordinary doubts decide.
    pub(crate) leaves_it_to_doubts: bool,
    /// Items that only the learned reader has seen, each with its list.
    pub(crate) lacking_items: Vec<(Path, Range<usize>)>,
}

/// What the other of the model and the learned reader has for a leaf.
#[derive(Clone, Copy)]
pub(crate) struct Opinion {
    pub(crate) agrees: bool,
    /// How sure it is of its own value.
    pub(crate) chance: Option<f64>,
}

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// The share of the votes that gave this value.
    pub(crate) agreement: Option<f64>,
    pub(crate) chance: Option<Chance>,
    pub(crate) opinion: Option<Opinion>,
    /// It changed from some attempt to the next. The place may be gone since.
    pub(crate) is_repaired: bool,
    /// The model gave it when it was asked again for a `null`.
    pub(crate) is_second_answer: bool,
    /// It is `null` for a value that was taken out, or a list that lost an item.
    pub(crate) is_removed: bool,
    /// In a long text, where it was read.
    pub(crate) origin: Option<Origin>,
    /// Parts of a long text state different values.
    pub(crate) is_disputed: bool,
    /// Those values, until a call has decided among them.
    pub(crate) rivals: Vec<(Json, Origin)>,
}

/// Both ranges are bytes of the whole text.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) part: Range<usize>,
    pub(crate) span: Option<Range<usize>>,
}

/// How likely the model found what it wrote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chance {
    pub(crate) of_value: f64,
    /// That it would have written `null` instead.
    pub(crate) of_null: Option<f64>,
}

impl Answer {
    pub(crate) fn new(json: Json) -> Self {
        Self {
            json,
            facts: PathMap::default(),
            stated_confidence: None,
            secrets: Vec::new(),
            is_doubtful: false,
            warnings: Vec::new(),
            unchecked: Vec::new(),
            changes: Vec::new(),
            valid_share: None,
            estimates: None,
            removals: Removals::default(),
        }
    }

    /// Takes in which values were taken out.
    pub(crate) fn add_located(&mut self, located: Vec<(Path, Located)>) {
        let mut shortened = Vec::new();
        for (path, located) in located {
            match located {
                Located::Removed => {
                    self.removals.add_item(&path);
                    shortened.push(path.parent());
                }
                Located::Nulled | Located::Dropped => {
                    self.removals.add_nulled(path.clone());
                    shortened.push(path);
                }
                Located::Unchecked(rule) => self.unchecked.push(rule.under(&path)),
                Located::Found | Located::Warned(_) => {}
            }
        }
        for path in shortened.iter().filter_map(|path| self.removals.place(path)) {
            self.facts.entry(&path).is_removed = true;
        }
    }

    /// Where a place from before the removals is now. `None` if it went with an item.
    pub(crate) fn moved(&self, path: &Path) -> Option<Path> {
        self.removals.place(path)
    }

    /// The paths are those of the value as it was written.
    pub(crate) fn add_chances(&mut self, chances: impl IntoIterator<Item = (Path, Chance)>) {
        for (path, chance) in chances {
            if let Some(path) = self.removals.value(&path) {
                self.facts.entry(&path).chance = Some(chance);
            }
        }
    }

    /// Takes over what is known of the value that this one was read from. The paths are that value's.
    pub(crate) fn add_facts<'a>(&mut self, known: impl IntoIterator<Item = &'a (Path, Facts)>) {
        for (path, old) in known {
            if let Some(path) = self.removals.value(path) {
                let facts = self.facts.entry(&path);
                *facts = Facts { is_removed: facts.is_removed || old.is_removed, ..old.clone() };
            }
        }
    }

    pub(crate) fn add_merged(&mut self, merged: &Self) {
        self.valid_share = merged.valid_share;
        self.add_facts(merged.facts.iter());
    }

    /// Keeps what was known of the parts of `base` that a patch has left alone, and where a chosen rival stands.
    pub(crate) fn inherit(&mut self, base: &Self, is_patched: impl Fn(&Path) -> bool) {
        self.valid_share = base.valid_share;
        self.add_facts(base.facts.iter().filter(|(path, _)| !is_patched(path)));
        for (path, old) in base.facts.iter().filter(|(path, facts)| facts.is_disputed && is_patched(path)) {
            let Some(path) = self.removals.place(path) else { continue };
            let chosen = self.json.at(&path).map(Json::canonical);
            let rival = old.rivals.iter().find(|(rival, _)| Some(rival.canonical()) == chosen);
            let facts = self.facts.entry(&path);
            facts.is_disputed = true;
            facts.origin = rival.map(|(_, origin)| origin.clone());
        }
    }

    /// Notes how it differs from the value of the attempt before.
    pub(crate) fn follow(&mut self, last: &Self, shape: &Shape) {
        self.changes = diff::changes(&last.json, &self.json, shape);
        let earlier = last.facts.iter().filter(|(_, facts)| facts.is_repaired).map(|(path, _)| path);
        for path in earlier.chain(self.changes.iter().map(Change::path)) {
            self.facts.entry(path).is_repaired = true;
        }
    }

    /// Notes each place where an earlier reply, which may be cut or have other keys, held what this answer lacks.
    pub(crate) fn note_losses(&mut self, earlier: &Json) {
        for path in losses::losses(earlier, &self.json) {
            self.facts.entry(&path).is_repaired = true;
        }
    }

    /// Notes each list in which a vote had more items than the majority has kept.
    pub(crate) fn note_outvoted(&mut self, sample: &Self) {
        for path in losses::losses(&sample.json, &self.json) {
            if self.json.at(&path).is_some_and(|value| value.as_list().is_some()) {
                self.facts.entry(&path).is_disputed = true;
            }
        }
    }

    /// Keeps what happened to a sample, wherever that has this answer's value.
    pub(crate) fn add_history_of(&mut self, sample: &Self) {
        for (path, theirs) in sample.facts.iter().filter(|(_, facts)| facts.is_repaired || facts.is_removed) {
            let [own_value, their_value] = [&self.json, &sample.json].map(|json| json.at(path).map(Json::canonical));
            if own_value == their_value {
                let facts = self.facts.entry(path);
                facts.is_repaired |= theirs.is_repaired;
                facts.is_removed |= theirs.is_removed;
            }
        }
    }

    /// Adds an item to a list. One that was lost stands as `null`, so that the others keep their indexes.
    pub(crate) fn push_item(&mut self, item: Option<&Self>) {
        let Json::List(items) = &mut self.json else { return };
        let place = Path(vec![Segment::Index(items.len())]);
        let Some(item) = item else { return items.push(Json::Null) };
        items.push(item.json.clone());
        for (path, facts) in item.facts.iter() {
            *self.facts.entry(&path.under(&place)) = facts.clone();
        }
        self.unchecked.extend(item.unchecked.iter().map(|rule| rule.clone().under(&place)));
        self.warnings.extend(item.warnings.iter().map(|warning| warning.clone().under(&place)));
    }
}
