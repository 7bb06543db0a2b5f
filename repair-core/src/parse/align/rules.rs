//! Runs rules on the tree, where no decoded value will be there to run them.

use super::Aligner;
use crate::model::issue::Issue;
use crate::model::path::Segment;
use crate::model::rules::{Number, Rule, Scalar, Unit, one_of_breach, unique_items_breaches};
use crate::model::schema::{Id, Kind, Node, Rest};
use crate::parse::read::Value;

impl Aligner<'_, '_> {
    /// The rules of a set, a `NonZero`, an opaque field or a run-time schema.
    pub(super) fn enforce(&mut self, value: Value, node: &Node) -> Value {
        let before = self.score.broken_rules;
        for rule in &node.enforced {
            self.run(rule, None, value, node);
        }
        if self.in_opaque {
            self.run_stated(value, node);
        }
        // The type may be unable to hold a value that breaks its own rules.
        if self.score.broken_rules > before { self.tree.invalid(Some(value)) } else { value }
    }

    /// A list or map with one bad item is never decoded, yet its `length` and `each` rules belong in this round.
    #[cold]
    pub(super) fn enforce_for_undecodable(&mut self, value: Value, id: Id) {
        let shape = self.shape;
        let (members, item) = match (&shape[id].kind, value) {
            (Kind::List(item), Value::List(members)) => (members, *item),
            (Kind::Object(object), Value::Object(members)) if object.fields.is_empty() => match object.rest {
                Rest::Kept { values, .. } => (members, values),
                _ => return,
            },
            _ => return,
        };
        if self.in_opaque {
            return;
        }
        // These are the derive's rules, so they say nothing of which variant or candidate fits.
        let score = self.score;
        self.run_stated(value, &shape[id]);
        for (index, at) in members.range().enumerate() {
            let (mark, member) = (self.out.findings.mark(), self.tree.member(at));
            shape.layers(item).for_each(|node| self.run_stated(member.value, node));
            if shape.layers(item).any(|node| node.sensitive) {
                self.out.findings.mask(mark);
            }
            let key = || Segment::Key(self.tree.text(member.key).to_owned());
            self.out
                .findings
                .nest(mark, || if matches!(value, Value::List(_)) { Segment::Index(index) } else { key() });
        }
        self.score = score;
    }

    fn run_stated(&mut self, value: Value, node: &Node) {
        for stated in &node.stated {
            self.run(&stated.rule, stated.message.as_deref(), value, node);
        }
    }

    fn run(&mut self, rule: &Rule, message: Option<&str>, value: Value, node: &Node) {
        for issue in self.breaches(rule, value, node) {
            self.score.broken_rules += 1;
            self.out.findings.issues.push(|| issue.worded(message));
        }
    }

    fn breaches(&self, rule: &Rule, value: Value, node: &Node) -> Vec<Issue> {
        let scalar = match (value, &node.kind) {
            (Value::Number(text), _) | (Value::String(text), Kind::Decimal) => {
                Number::parse(self.tree.text(text)).map(Scalar::Number)
            }
            (Value::String(text), _) => Some(Scalar::Text(self.tree.text(text).into())),
            (Value::True | Value::False, _) => Some(Scalar::Bool(value == Value::True)),
            _ => None,
        };
        let size = || match value {
            Value::String(text) => Some((Unit::Characters, self.tree.text(text).chars().count())),
            Value::List(items) => Some((Unit::Items, items.len())),
            Value::Object(members) => Some((Unit::Entries, members.len())),
            _ => None,
        };
        let issue = match (rule, &scalar, value) {
            (Rule::Range(range), Some(Scalar::Number(number)), _) => {
                let noun = if matches!(node.kind, Kind::Integer { .. }) { "an integer" } else { "a number" };
                range.breach(noun, *number)
            }
            (Rule::Length(length), ..) => size().and_then(|(unit, size)| length.breach(unit, size)),
            (Rule::Text(rule), Some(Scalar::Text(text)), _) => rule.breach(text),
            (Rule::OneOf(choices), Some(scalar), _) => one_of_breach(choices, scalar),
            (Rule::UniqueItems, _, Value::List(items)) => {
                let keyed = self.tree.members(items).iter().map(|item| (self.tree.to_json(item.value).canonical(), ()));
                return unique_items_breaches(keyed);
            }
            _ => None,
        };
        issue.into_iter().collect()
    }
}
