//! The type as a prompt shows it. Small models echo raw JSON Schema; they fill this form in.

use std::fmt::Write;

use super::shape::{Id, Keys, Kind, Object, Rest, Shape, Uses};
use super::words::quoted;

/// Which enums have their words in a comment. With no decoder to stop it, a small model copies `"a" | "b"` whole
/// when that stands in a list, or in a form that holds little else.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WordsAside {
    Never,
    InLists,
    Always,
}

/// The whole type, with descriptions and rules as comments.
pub(crate) fn compact(shape: &Shape, aside: WordsAside) -> String {
    let mut writer = FormWriter::new(shape, aside);
    let mut next = 0;
    if writer.is_named(shape.root) {
        writer.named.push(shape.root);
    } else {
        writer.definition(shape.root, "");
    }
    while let Some(&id) = writer.named.get(next) {
        writer.definition(id, &format!("{} = ", shape.name(id)));
        next += 1;
    }
    writer.text.trim_end().to_owned()
}

/// How much is said of a field. Each has what the one before has.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Detail {
    /// What no example can show: what an enum's other words mean, and how fields depend on each other or the input.
    Least,
    Description,
    Rules,
}

/// What is left to say to a model that has the shape from examples and a decoder. `detail_of` gets a field's name, or
/// `None` for the type itself. `None` unless the type is one object with no other inside it.
pub(crate) fn remarks(shape: &Shape, detail_of: impl Fn(Option<&str>) -> Detail) -> Option<String> {
    let mut writer = FormWriter { detail: detail_of(None), ..FormWriter::new(shape, WordsAside::Never) };
    let Kind::Object(Object { fields, rest: Rest::Dropped | Rest::Denied }) = shape.core(shape.root) else {
        return None;
    };
    let mut lines = vec![writer.spelt_out(shape.root).comment()];
    for field in fields {
        writer.detail = detail_of(Some(&field.name.text));
        let piece = writer.piece(field.shape);
        if piece.text.contains('\n') || !writer.named.is_empty() {
            return None;
        }
        if !piece.remarks.is_empty() {
            lines.push(format!("{}: {}", field.name.text, piece.comment()));
        }
    }
    Some(lines.join("\n").trim().to_owned())
}

struct FormWriter<'a> {
    shape: &'a Shape,
    uses: Vec<Uses>,
    aside: WordsAside,
    detail: Detail,
    /// Types that were referred to by name, and are defined after the root.
    named: Vec<Id>,
    text: String,
}

/// A type's text, and what is to be said of it in a comment.
#[derive(Default)]
struct Piece {
    text: String,
    remarks: Vec<String>,
}

impl Piece {
    fn comment(&self) -> String {
        let remarks = self.remarks.iter().flat_map(|remark| remark.lines()).map(str::trim);
        remarks.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The comment goes after the text if that is one line, else above it.
    fn write(&self, out: &mut String, indent: &str, before: &str, after: &str) {
        let comment = self.comment();
        let text = self.text.replace('\n', &format!("\n{indent}"));
        let _ = match (comment.is_empty(), text.contains('\n')) {
            (true, _) => writeln!(out, "{indent}{before}{text}{after}"),
            (false, false) => writeln!(out, "{indent}{before}{text}{after} // {comment}"),
            (false, true) => writeln!(out, "{indent}// {comment}\n{indent}{before}{text}{after}"),
        };
    }
}

impl<'a> FormWriter<'a> {
    fn new(shape: &'a Shape, aside: WordsAside) -> Self {
        Self { shape, uses: shape.uses(), aside, detail: Detail::Rules, named: Vec::new(), text: String::new() }
    }

    fn is_named(&self, id: Id) -> bool {
        let is_large = matches!(self.shape[id].kind, Kind::Object(_) | Kind::Tagged { .. } | Kind::AnyOf(_));
        self.uses[id].recursive || self.uses[id].count > 1 && is_large
    }

    fn definition(&mut self, id: Id, label: &str) {
        self.spelt_out(id).write(&mut self.text, "", label, "");
    }

    fn piece(&mut self, id: Id) -> Piece {
        if !self.is_named(id) {
            return self.spelt_out(id);
        }
        if !self.named.contains(&id) {
            self.named.push(id);
        }
        Piece { text: self.shape.name(id), remarks: Vec::new() }
    }

    fn spelt_out(&mut self, id: Id) -> Piece {
        let node = &self.shape[id];
        let mut remarks = Vec::new();
        if self.detail >= Detail::Description {
            remarks.extend(node.description.clone());
        }
        if self.detail == Detail::Rules {
            remarks.extend(node.rule_sentences());
        }
        remarks.extend(node.word_sentences());
        let mut inner = |writer: &mut Self, id, lead: &str| {
            let piece = writer.piece(id);
            if !piece.remarks.is_empty() {
                remarks.push(format!("{lead}{}", piece.remarks.join(" ")));
            }
            piece.text
        };
        let text = match &node.kind {
            Kind::Any => "any".into(),
            Kind::Never | Kind::Null => "null".into(),
            Kind::Bool => "boolean".into(),
            Kind::Integer { .. } => "integer".into(),
            Kind::Float { .. } | Kind::Decimal => "number".into(),
            Kind::Text { .. } => "string".into(),
            Kind::Words(words) => {
                let words: Vec<_> = words.iter().map(|word| quoted(&word.name.text)).collect();
                if self.aside == WordsAside::Always && words.len() > 1 {
                    remarks.push(format!("One of: {}.", words.join(", ")));
                    "string".into()
                } else {
                    words.join(" | ")
                }
            }
            Kind::Ref(id) => inner(self, *id, ""),
            Kind::Nullable(id) => format!("{} | null", inner(self, *id, "")),
            Kind::List(item) => {
                let outside = self.aside;
                if outside == WordsAside::InLists && matches!(self.shape.core(*item), Kind::Words(_)) {
                    self.aside = WordsAside::Always;
                }
                let text = format!("[{}]", inner(self, *item, "Each item: "));
                self.aside = outside;
                text
            }
            Kind::Tuple(items) => {
                let item = |(index, id): (usize, &Id)| inner(self, *id, &format!("Item {}: ", index + 1));
                format!("[{}]", items.iter().enumerate().map(item).collect::<Vec<_>>().join(", "))
            }
            Kind::Object(object) => self.object(object),
            Kind::AnyOf(variants) | Kind::Tagged { variants, .. } => self.union(variants),
        };
        remarks.extend(node.says.iter().cloned());
        Piece { text, remarks }
    }

    fn union(&mut self, variants: &[Id]) -> String {
        let pieces: Vec<_> = variants.iter().map(|id| self.piece(*id)).collect();
        if pieces.iter().all(|piece| piece.remarks.is_empty()) {
            return pieces.into_iter().map(|piece| piece.text).collect::<Vec<_>>().join(" | ");
        }
        let mut text = String::from("(\n");
        for (index, piece) in pieces.iter().enumerate() {
            piece.write(&mut text, "  ", if index == 0 { "" } else { "| " }, "");
        }
        text + ")"
    }

    fn object(&mut self, object: &Object) -> String {
        let fields = object.fields.iter().filter(|field| !matches!(self.shape[field.shape].kind, Kind::Never));
        let mut members = Vec::new();
        for field in fields {
            let mut piece = self.piece(field.shape);
            let says_nothing_itself = matches!(self.shape.core(field.shape), Kind::List(_));
            if !field.required && !self.shape.takes_null(field.shape) && !says_nothing_itself {
                piece.remarks.push("Optional.".into());
            }
            members.push((quoted(&field.name.text), piece));
        }
        if let Rest::Kept { keys, values } = &object.rest {
            let key = match keys {
                Keys::Any => "<key>".into(),
                Keys::Integer => "<integer key>".into(),
                Keys::Matching(rule) => format!("<key: {}>", rule.words()),
            };
            members.push((key, self.piece(*values)));
        }
        let mut text = String::from("{\n");
        for (index, (key, piece)) in members.iter().enumerate() {
            piece.write(&mut text, "  ", &format!("{key}: "), if index + 1 < members.len() { "," } else { "" });
        }
        text + "}"
    }
}
