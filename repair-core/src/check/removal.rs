//! Takes the values that `grounded(or_none)` rejected out of the tree.

use std::collections::HashMap;

use super::Located;
use crate::issue::Path;
use crate::read::{Member, Tree, Value};

/// `None` if the value itself goes. `depth` is how many segments of the paths lead to it.
pub(crate) fn remove(tree: &mut Tree<'_>, value: Value, removals: &[&(Path, Located)], depth: usize) -> Option<Value> {
    let mut below = HashMap::<_, Vec<_>>::new();
    for removal in removals {
        match removal.0.0.get(depth) {
            Some(segment) => below.entry(segment.name()).or_default().push(*removal),
            None => return (removal.1 == Located::Nulled).then_some(Value::Null),
        }
    }
    let (Value::List(span) | Value::Object(span)) = value else { return Some(value) };
    let mut kept = Vec::new();
    for (index, at) in span.range().enumerate() {
        let member = tree.member(at);
        let key = tree.text(member.key).to_owned();
        let name = if matches!(value, Value::List(_)) { Err(index) } else { Ok(key.as_str()) };
        let value =
            below.get(&name).map_or(Some(member.value), |removals| remove(tree, member.value, removals, depth + 1));
        kept.extend(value.map(|value| Member { value, ..member }));
    }
    let span = tree.collect(kept);
    Some(if matches!(value, Value::List(_)) { Value::List(span) } else { Value::Object(span) })
}
