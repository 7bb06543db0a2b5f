//! Fits a tree to a shape: mends what has one reading, and reports the rest.
//!
//! A value with an issue is replaced by [`Value::Invalid`], so that what stands beside it can still be decoded.

mod answer;
mod contender;
mod date;
mod leftovers;
mod list;
mod markup;
mod object;
mod plain;
mod remark;
mod rivals;
mod rules;
mod scalar;
mod union;
mod wrapper;

use fnv::{FnvHashMap, FnvHashSet};

pub(crate) use self::answer::{Chosen, NoAnswer};
pub(crate) use self::scalar::is_none_word;
use crate::model::issue::{Code, Findings, FixKind, Issue};
use crate::model::rules::{Locale, Unit};
use crate::model::schema::{Field, Framing, Id, Kind, Node, Shape};
use crate::parse::read::{Tree, Value, read_encoded};
use crate::parse::search::SearchIndex;
use crate::util::text::{cap, quote};

/// So many faults that a union never takes the variant for its closest.
const FAR_FROM_FITTING: usize = 1000;

/// How well a value fitted, by which readings are compared.
#[derive(Clone, Copy, Debug, Default)]
struct Score {
    /// Issues of structure.
    faults: usize,
    /// Issues at keys that serde would ignore.
    doubts: usize,
    broken_rules: usize,
    /// Fixes that serde could not do without.
    changes: usize,
    /// Keys with data that found no place.
    dropped: usize,
    /// Those of them that could be meant for a field.
    near_misses: usize,
    /// Keys and scalars that found their place.
    matched: usize,
    /// Values that serde will visit in vain, trying untagged variants.
    wasted: usize,
}

impl Score {
    fn add(&mut self, other: Self) {
        self.faults += other.faults;
        self.doubts += other.doubts;
        self.broken_rules += other.broken_rules;
        self.changes += other.changes;
        self.dropped += other.dropped;
        self.near_misses += other.near_misses;
        self.matched += other.matched;
        self.wasted = self.wasted.saturating_add(other.wasted);
    }

    fn visits(self) -> usize {
        self.matched.saturating_add(self.wasted)
    }

    fn issues(self) -> usize {
        self.faults + self.doubts + self.broken_rules
    }
}

/// A reading that was tried aside, and counts only once adopted.
#[derive(Clone, Debug)]
struct Trial {
    value: Value,
    findings: Findings,
    score: Score,
}

/// What later stages need to know of an alignment.
#[derive(Debug)]
pub(crate) struct Aligned {
    pub(crate) findings: Findings,
    /// The untagged variants that fitted values were taken for.
    pub(crate) choices: FnvHashSet<(Value, u64)>,
    /// The values of sensitive fields.
    pub(crate) secrets: Vec<Value>,
}

pub(crate) struct Aligner<'r, 't> {
    shape: &'r Shape,
    tree: &'r mut Tree<'t>,
    out: Aligned,
    score: Score,
    framing: Framing,
    locale: Locale,
    /// The text that the model has read.
    input: Option<&'r SearchIndex>,
    /// How many more levels JSON inside a string may have.
    depth_left: usize,
    /// Inside an opaque field, where no decoded value will run the stated rules.
    in_opaque: bool,
    /// For the objects being fitted, the member that each field was found in.
    slots: Vec<u32>,
    /// Unions inside unions are fitted once, however many outer variants hold them.
    fitted_unions: FnvHashMap<(Value, Id), Trial>,
    open_unions: usize,
    /// The only field of the root, if the reply may be that field's list by itself.
    bare_field: Option<&'r Field>,
}

impl<'r, 't> Aligner<'r, 't> {
    pub(crate) fn new(
        shape: &'r Shape,
        tree: &'r mut Tree<'t>,
        findings: Findings,
        depth: usize,
        framing: Framing,
        locale: Locale,
        input: Option<&'r SearchIndex>,
    ) -> Self {
        Self {
            shape,
            tree,
            out: Aligned { findings, choices: FnvHashSet::default(), secrets: Vec::new() },
            score: Score::default(),
            framing,
            locale,
            input,
            depth_left: depth,
            in_opaque: false,
            slots: Vec::new(),
            fitted_unions: FnvHashMap::default(),
            open_unions: 0,
            bare_field: None,
        }
    }

    /// Fits a value that has nothing around it.
    pub(crate) fn bare(&mut self, value: Value) -> Value {
        self.fit(value, self.shape.root)
    }

    pub(crate) fn finish(mut self, fitted: Value) -> Aligned {
        if self.tree.may_hold(b'<') {
            self.refuse_markup(fitted);
        }
        self.out
    }

    #[inline]
    fn fit(&mut self, value: Value, id: Id) -> Value {
        self.fit_within(value, id, id)
    }

    /// `outer` is the `Option` or reference that led to `id`, which is what an issue says was expected.
    #[inline]
    fn fit_within(&mut self, value: Value, id: Id, outer: Id) -> Value {
        let node = &self.shape[id];
        if self.has_own_rules(node) {
            return self.fit_with_rules(value, id, outer);
        }
        if self.is_plain_scalar(value, &node.kind) {
            self.score.matched += 1;
            return value;
        }
        self.fit_kind(value, id, outer)
    }

    #[inline(always)]
    fn has_own_rules(&self, node: &Node) -> bool {
        node.sensitive | node.opaque | self.in_opaque | !node.enforced.is_empty()
    }

    #[inline(never)]
    fn fit_with_rules(&mut self, value: Value, id: Id, outer: Id) -> Value {
        let node = &self.shape[id];
        let mark = self.out.findings.mark();
        let was_opaque = self.in_opaque;
        self.in_opaque |= node.opaque;
        let fitted = self.fit_kind(value, id, outer);
        let fitted = self.enforce(fitted, node);
        self.in_opaque = was_opaque;
        if node.sensitive {
            self.out.findings.mask(mark);
            self.out.secrets.extend([value, fitted]);
        }
        fitted
    }

    fn fit_kind(&mut self, value: Value, id: Id, outer: Id) -> Value {
        let shape = self.shape;
        match (&shape[id].kind, value) {
            (Kind::Ref(inner), _) => self.fit_within(value, *inner, outer),
            (Kind::Object(object), Value::Object(members)) => self.object(members, object, id),
            (Kind::List(item), Value::List(items)) => self.list(items, *item, id),
            (Kind::Nullable(_), Value::Null) => value,
            (Kind::Nullable(inner), _) if self.means_none(value, *inner) => self.mended(FixKind::Nulled, Value::Null),
            (Kind::Nullable(inner), _) => self.fit_within(value, *inner, outer),
            (Kind::Tuple(shapes), Value::List(items)) if items.len() == shapes.len() => self.tuple(items, shapes),
            // A run-time schema's validator knows how short a tuple may be.
            (Kind::Tuple(shapes), Value::List(items)) if items.len() < shapes.len() && !shape.is_derived => {
                self.tuple(items, shapes)
            }
            (Kind::Tagged { tag, words, variants }, Value::Object(members)) => {
                self.tagged(members, tag, words, variants)
            }
            (Kind::AnyOf(variants), _) => self.union(value, variants, id, outer),
            (Kind::Any, _) => self.any(value, id),
            (Kind::Never, _) => {
                self.score.faults += FAR_FROM_FITTING;
                self.mismatch(value, outer)
            }
            _ => self.reshape(value, id, outer),
        }
    }

    /// Fits a value that is a scalar, or not of the kind wanted.
    fn reshape(&mut self, value: Value, id: Id, outer: Id) -> Value {
        let kind = &self.shape[id].kind;
        let wants_container = matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Object(_) | Kind::Tagged { .. });
        if wants_container && let Some(decoded) = self.decoded(value) {
            self.fix(FixKind::Decoded);
            return self.fit_kind(decoded, id, outer);
        }
        match (kind, value) {
            (Kind::List(item), _) => self.wrap(value, *item, outer),
            (Kind::Tuple(_), _) => self.mismatch(value, outer),
            (_, Value::List(items)) if items.len() == 1 => {
                self.fix(FixKind::Unwrapped);
                self.fit_kind(self.tree.members(items)[0].value, id, outer)
            }
            _ => self.scalar(value, id, outer),
        }
    }

    fn decoded(&mut self, value: Value) -> Option<Value> {
        let Value::String(text) = value else { return None };
        read_encoded(self.tree, text, self.depth_left)
    }

    /// Runs `fit` one level further down.
    #[inline]
    fn deeper(&mut self, fit: impl FnOnce(&mut Self) -> Value) -> Value {
        let depth_left = self.depth_left;
        self.depth_left = depth_left.saturating_sub(1);
        let value = fit(self);
        self.depth_left = depth_left;
        value
    }

    fn attempt(&mut self, fit: impl FnOnce(&mut Self) -> Value) -> Trial {
        let fresh = self.out.findings.fresh();
        let findings = std::mem::replace(&mut self.out.findings, fresh);
        let score = std::mem::take(&mut self.score);
        let value = fit(self);
        let findings = std::mem::replace(&mut self.out.findings, findings);
        Trial { value, findings, score: std::mem::replace(&mut self.score, score) }
    }

    fn adopt(&mut self, trial: Trial) -> Value {
        self.out.findings.append(trial.findings);
        self.score.add(trial.score);
        trial.value
    }

    fn fix(&mut self, kind: FixKind) {
        self.score.changes += usize::from(kind != FixKind::UnknownKey);
        self.out.findings.fix(kind);
    }

    fn mended(&mut self, kind: FixKind, value: Value) -> Value {
        self.fix(kind);
        self.score.matched += 1;
        value
    }

    /// Reports a fault of structure, and gives what stands for the value from now on.
    #[cold]
    fn reject(&mut self, value: Option<Value>, issue: impl FnOnce(&Shape, &Tree<'_>) -> Issue) -> Value {
        self.score.faults += 1;
        self.out.findings.issues.push(|| issue(self.shape, self.tree));
        self.tree.invalid(value)
    }

    fn mismatch(&mut self, value: Value, id: Id) -> Value {
        self.reject(Some(value), |shape, tree| {
            let holds_more = |kind: &&Kind| matches!(kind, Kind::Object(_) | Kind::List(_) | Kind::Tuple(_));
            let issue = Issue::expected(Code::Type, shape.expects(id), describe(tree, value));
            // Text in place of an object may hold that object's sensitive fields.
            if shape.needs.secrecy && shape.alternatives(id).iter().any(holds_more) {
                issue.without_value()
            } else {
                issue
            }
        })
    }
}

/// The words after "got".
pub(crate) fn describe(tree: &Tree<'_>, value: Value) -> String {
    match value {
        Value::Null | Value::Invalid(_) => "null".into(),
        Value::True => "true".into(),
        Value::False => "false".into(),
        Value::Number(text) | Value::Word(text) => cap(tree.text(text), 45).into_owned(),
        Value::String(text) => quote(tree.text(text)),
        Value::List(items) => format!("a list of {}", Unit::Items.count(items.len())),
        Value::Object(_) => "an object".into(),
    }
}
