//! What a type declares, a line for each node. Recordings store these lines, so their form must not change.

use std::collections::HashMap;
use std::fmt::Write;

use super::keywords::keywords_of;
use super::shape::{Id, Kind, Rest, Shape};
use super::words::quoted;

impl Shape {
    pub(crate) fn outline(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut places = HashMap::new();
        let mut open = vec![(self.root, "$".to_owned())];
        while let Some((id, place)) = open.pop() {
            if let Some(first) = places.get(&id) {
                lines.push(format!("{place}: as {first}"));
                continue;
            }
            let words = self.declared_at(id);
            if !words.is_empty() {
                lines.push(format!("{place}:{words}"));
            }
            open.extend(self.steps(id).into_iter().rev().map(|(child, step)| (child, format!("{place}{step}"))));
            places.insert(id, place);
        }
        lines
    }

    fn declared_at(&self, id: Id) -> String {
        let node = &self[id];
        let mut words = match &node.kind {
            Kind::Any => " any".into(),
            Kind::Never => " never".into(),
            Kind::Null => " null".into(),
            Kind::Bool => " boolean".into(),
            Kind::Integer { min, max } => format!(" integer {min}..={max}"),
            Kind::Float { .. } | Kind::Decimal => " number".into(),
            Kind::Text { format } => format!(" {}", format.as_deref().unwrap_or("string")),
            Kind::Words(words) => words.iter().map(|word| format!(" {}", quoted(&word.name.text))).collect(),
            Kind::Nullable(_) => " optional".into(),
            Kind::Object(_) => " object".into(),
            Kind::List(_) | Kind::Tuple(_) | Kind::Tagged { .. } | Kind::AnyOf(_) | Kind::Ref(_) => String::new(),
        };
        for (keyword, value) in node.rules().flat_map(|rule| keywords_of(rule, node.kind.unit())) {
            let _ = write!(words, " {keyword}={value}");
        }
        for sentence in node.description.iter().chain(&node.says).cloned().chain(node.word_sentences()) {
            let _ = write!(words, " {}", quoted(&sentence));
        }
        words
    }

    /// The nodes inside `id`, each with what it adds to the place.
    fn steps(&self, id: Id) -> Vec<(Id, String)> {
        match &self[id].kind {
            Kind::Nullable(inner) | Kind::Ref(inner) => vec![(*inner, String::new())],
            Kind::List(item) => vec![(*item, "[]".into())],
            Kind::Object(object) => {
                let mut steps = Vec::new();
                for field in &object.fields {
                    let mark = if field.required { "" } else { "?" };
                    steps.push((field.shape, format!(".{}{mark}", field.name.text)));
                }
                if let Rest::Kept { values, .. } = object.rest {
                    steps.push((values, ".*".into()));
                }
                steps
            }
            _ => self.children(id).into_iter().enumerate().map(|(at, child)| (child, format!("({at})"))).collect(),
        }
    }
}
