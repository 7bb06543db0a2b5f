//! Takes the values that `grounded(or_none)` rejected out of the tree.

use std::collections::HashMap;

use super::Located;
use crate::model::path::{Path, Segment};
use crate::parse::read::{Member, Tree, Value};

/// `None` if the value itself goes. `depth` is how many segments of the paths lead to it.
pub(crate) fn remove(tree: &mut Tree<'_>, value: Value, removals: &[&(Path, Located)], depth: usize) -> Option<Value> {
    let mut below = HashMap::<_, Vec<_>>::new();
    for removal in removals {
        let (path, located) = removal;
        match path.0.get(depth) {
            Some(segment) => below.entry(segment).or_default().push(*removal),
            None => return (*located == Located::Nulled).then_some(Value::Null),
        }
    }
    let (Value::List(run) | Value::Object(run)) = value else { return Some(value) };
    let mut kept = Vec::new();
    for (index, at) in run.range().enumerate() {
        let member = tree.member(at);
        let segment = match value {
            Value::List(_) => Segment::Index(index),
            _ => Segment::Key(tree.text(member.key).to_owned()),
        };
        let left = match below.get(&segment) {
            Some(removals) => remove(tree, member.value, removals, depth + 1),
            None => Some(member.value),
        };
        kept.extend(left.map(|value| Member { value, ..member }));
    }
    let run = tree.collect(kept);
    Some(if matches!(value, Value::List(_)) { Value::List(run) } else { Value::Object(run) })
}
