//! The words by which a document may call each field: those of its name, title, aliases and description.

use std::collections::{HashMap, HashSet};

use crate::model::path::{Path, Segment};
use crate::model::schema::{Field, Id, Kind, Shape};
use crate::parse::search::words_of;

/// How much a word says, by where the type has it.
const WHOLE_NAME: f32 = 1.0;
const PART_OF_NAME: f32 = 0.7;
const IN_DESCRIPTION: f32 = 0.6;
const IN_PASSING: f32 = 0.3;
/// What is left of that for a word that is cut short, misspelt or has an ending.
const LOOSELY: f32 = 0.8;

/// A field with one of these in its name identifies its object, and so goes by the object's name too.
const IDENTIFIERS: [&str; 6] = ["number", "no", "nr", "num", "id", "#"];
const MOST_FIELDS: usize = 5000;
const MOST_DEPTH: usize = 8;

/// What a scalar field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sort {
    Number,
    Date,
    Text,
    /// A boolean or an enum's word.
    Choice,
}

/// A scalar field of the type. All items of a list share one.
#[derive(Debug)]
pub(crate) struct LabelledField {
    pub(crate) sort: Sort,
    pub(crate) is_in_list: bool,
    pub(crate) is_identifier: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Labels {
    pub(crate) fields: Vec<LabelledField>,
    by_pattern: HashMap<String, usize>,
    /// By their first letter.
    terms: HashMap<char, Vec<Term>>,
}

#[derive(Debug)]
struct Term {
    /// In lower case, without spaces.
    text: String,
    field: usize,
    weight: f32,
}

impl Sort {
    pub(crate) fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal => Some(Self::Number),
            Kind::Text { format: Some(format) } if format.contains("date") => Some(Self::Date),
            Kind::Text { .. } => Some(Self::Text),
            Kind::Bool | Kind::Words(_) => Some(Self::Choice),
            _ => None,
        }
    }
}

impl Labels {
    pub(crate) fn new(shape: &Shape) -> Self {
        let mut builder = Builder { shape, labels: Self::default(), path: Path::default(), described: Vec::new() };
        builder.visit(shape.root, None, &[]);
        let Builder { mut labels, described, .. } = builder;
        let names: HashSet<_> = labels.terms.values().flatten().map(|term| term.text.clone()).collect();
        let mut users = HashMap::<_, HashSet<_>>::new();
        for term in &described {
            users.entry(term.text.clone()).or_default().insert(term.field);
        }
        for term in described {
            // In "The amount before tax", the tax is another field. In "The gross total", nothing else is a total.
            if !names.contains(&term.text) {
                let weight = if users[&term.text].len() > 1 { term.weight.min(IN_PASSING) } else { term.weight };
                labels.add(term.text, term.field, weight);
            }
        }
        labels
    }

    /// The index of the field at a pattern such as `items[].price`.
    pub(crate) fn field_at(&self, pattern: &str) -> Option<usize> {
        self.by_pattern.get(pattern).copied()
    }

    /// Each field that a word may name, and how surely. `is_joined` says that it is made of several words.
    pub(super) fn named_by(&self, word: &str, is_joined: bool) -> Vec<(usize, f32)> {
        let terms = word.chars().next().and_then(|first| self.terms.get(&first)).into_iter().flatten();
        let weigh = |term: &Term| {
            if term.text == word {
                return Some((term.field, term.weight));
            }
            (!is_joined && is_loosely(word, &term.text)).then_some((term.field, term.weight * LOOSELY))
        };
        terms.filter_map(weigh).collect()
    }

    /// The field of a list that a column's heading names best.
    #[cfg(feature = "local")]
    pub(crate) fn item_field_named(&self, heading: &str) -> Option<usize> {
        let words = words_of(heading);
        let whole = self.named_by(&words.concat(), words.len() > 1);
        let by_word = words.iter().flat_map(|word| self.named_by(word, false));
        let named = by_word.map(|(field, weight)| (field, weight / words.len() as f32)).chain(whole);
        let of_items = named.filter(|(field, weight)| self.fields[*field].is_in_list && *weight > IN_PASSING);
        of_items.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(field, _)| field)
    }

    fn add(&mut self, text: String, field: usize, weight: f32) {
        if let Some(first) = text.chars().next() {
            self.terms.entry(first).or_default().push(Term { text, field, weight });
        }
    }
}

/// `disc` for `discount`, `changed` for `change`, `ttl` for `total`, `servise` for `service`.
fn is_loosely(word: &str, term: &str) -> bool {
    let is_cut_short = word.len() >= 4 && term.starts_with(word);
    let has_ending = term.len() >= 4 && word.strip_prefix(term).is_some_and(|ending| ending.len() <= 2);
    let mut letters = term.chars();
    let is_contracted = word.is_ascii()
        && (word.len() >= 3 || word.len() == 2 && term.ends_with(&word[1..]))
        && term.len() >= 3
        && word.chars().skip(1).filter(|c| "aeiou".contains(*c)).count() <= word.len() / 6
        && word.chars().all(|c| letters.any(|own| own == c));
    let is_misspelt = term.len() >= 6 && word.len().abs_diff(term.len()) <= 1 && strsim::osa_distance(word, term) <= 1;
    is_cut_short || has_ending || is_contracted || is_misspelt
}

struct Builder<'a> {
    shape: &'a Shape,
    labels: Labels,
    path: Path,
    described: Vec<Term>,
}

impl Builder<'_> {
    /// `holder` has the words of the name of the object that the field is in.
    fn visit(&mut self, id: Id, field: Option<&Field>, holder: &[String]) {
        let shape = self.shape;
        let is_inferred = shape.layers(id).any(|node| node.inferred || node.confidence);
        if is_inferred || self.path.0.len() > MOST_DEPTH || self.labels.fields.len() >= MOST_FIELDS {
            return;
        }
        match shape.core(id) {
            Kind::Object(object) => {
                let own_name = shape.layers(id).find_map(|node| node.name.as_deref());
                let name = words_of(field.map(|field| field.name.text.as_str()).or(own_name).unwrap_or_default());
                for field in &object.fields {
                    self.path.0.push(Segment::Field(field.name.text.clone()));
                    self.visit(field.shape, Some(field), &name);
                    self.path.0.pop();
                }
            }
            Kind::List(item) => {
                self.path.0.push(Segment::Index(0));
                self.visit(*item, field, holder);
                self.path.0.pop();
            }
            kind => {
                if let Some((sort, field)) = Sort::of(kind).zip(field) {
                    self.add_field(sort, field, holder);
                }
            }
        }
    }

    fn add_field(&mut self, sort: Sort, field: &Field, holder: &[String]) {
        let index = self.labels.fields.len();
        let node = &self.shape[field.shape];
        let is_identifier = words_of(&field.name.text).last().is_some_and(|last| IDENTIFIERS.contains(&last.as_str()));
        let is_in_list = !self.path.is_declared();
        self.labels.fields.push(LabelledField { sort, is_in_list, is_identifier });
        self.labels.by_pattern.insert(self.path.pattern(), index);
        for name in [&field.name.text].into_iter().chain(&field.name.aliases).chain(&node.title) {
            let words = words_of(name);
            // "Estimate number" is not the label of a field that is only called `number`.
            let is_common = is_identifier && words.len() == 1 && IDENTIFIERS.contains(&words[0].as_str());
            self.labels.add(words.concat(), index, if is_common { IN_DESCRIPTION } else { WHOLE_NAME });
            if words.len() > 1 {
                let initials = words.iter().filter_map(|word| word.chars().next()).collect();
                self.labels.add(initials, index, IN_PASSING);
                words.into_iter().for_each(|word| self.labels.add(word, index, PART_OF_NAME));
            }
        }
        if is_identifier {
            IDENTIFIERS.iter().for_each(|word| self.labels.add((*word).to_owned(), index, IN_PASSING));
            if words_of(&field.name.text).len() == 1 {
                holder.iter().for_each(|word| self.labels.add(word.clone(), index, PART_OF_NAME));
            }
        }
        if sort == Sort::Date {
            self.labels.add("date".into(), index, IN_PASSING);
        }
        self.add_description(node.description.as_deref().unwrap_or_default(), index);
    }

    /// In "Cash handed over (Tunai), if any", `Tunai` is a name, and `any` is said in passing.
    fn add_description(&mut self, description: &str, field: usize) {
        for sentence in description.split(['.', '\n']) {
            let mut is_first_word = true;
            for (clause, words) in sentence.split([',', ';']).enumerate() {
                for word in words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                    let is_name = !is_first_word && word.len() > 1 && word.starts_with(char::is_uppercase);
                    is_first_word = false;
                    let weight = match (is_name, clause) {
                        (true, _) => WHOLE_NAME,
                        _ if word.len() <= 3 || !word.starts_with(char::is_alphabetic) => continue,
                        (_, 0) => IN_DESCRIPTION,
                        _ => IN_PASSING,
                    };
                    self.described.push(Term { text: word.to_lowercase(), field, weight });
                }
            }
        }
    }
}
