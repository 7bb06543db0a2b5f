//! Holds the `x-` keywords of a run-time schema against the fields that they name.

use super::shape::{Field, Id, Kind, Shape};
use crate::model::rules::cross::written::{Declared, Sort, Step};
use crate::util::text::{one_of, quote};

impl Shape {
    /// The error names the place of a keyword that could never run.
    pub(crate) fn check_extensions(&self) -> Result<(), String> {
        for (id, node) in self.nodes.iter().enumerate() {
            for cross in &node.extensions.crosses {
                let checked = cross.condition.check_sorts(&|steps| self.operand(id, steps));
                let text = quote(&cross.condition.to_string());
                checked.map_err(|fault| format!("at {}: in {text}: {fault}", cross.place))?;
            }
            if let Some(grounding) = &node.extensions.grounding
                && !self.can_be_sought(id, true)
            {
                let wanted = "a string, a number, a date or a list of them";
                return Err(format!("at {}: only {wanted} can be looked for in the input", grounding.place));
            }
            if let Kind::Object(object) = &node.kind {
                object.fields.iter().try_for_each(|field| self.check_removal(field))?;
            }
        }
        Ok(())
    }

    fn can_be_sought(&self, id: Id, may_be_list: bool) -> bool {
        self.alternatives(id).into_iter().all(|kind| match kind {
            Kind::List(item) => may_be_list && self.can_be_sought(*item, false),
            Kind::Object(_) | Kind::Tuple(_) | Kind::Bool => false,
            _ => true,
        })
    }

    fn check_removal(&self, field: &Field) -> Result<(), String> {
        let can_go = !field.required || self.takes_null(field.shape) || matches!(self.core(field.shape), Kind::List(_));
        match self.layers(field.shape).find_map(|node| node.extensions.grounding.as_ref()) {
            Some(grounding) if grounding.or_none && !can_go => {
                Err(format!("at {}: \"or_none\" needs a field that is optional, nullable or a list", grounding.place))
            }
            _ => Ok(()),
        }
    }

    /// The field that `steps` lead to from the object `id`.
    pub(crate) fn operand(&self, mut id: Id, steps: &[Step]) -> Result<Declared<'_>, String> {
        for step in steps {
            let kinds = self.alternatives(id);
            id = match step {
                Step::Key(name) => field_named(&kinds, name)?,
                Step::Each => {
                    let item = |kind: &&Kind| if let Kind::List(item) = kind { Some(*item) } else { None };
                    kinds.iter().find_map(item).ok_or("`[]` stands after a field that is no list")?
                }
            };
        }
        Ok(Declared { sort: self.sort(id), default: self.layers(id).find_map(|node| node.default.as_ref()) })
    }

    fn sort(&self, id: Id) -> Sort {
        let of_kind = |kind: &Kind| match kind {
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal => Sort::Number,
            Kind::Text { format: Some(format) } if format == "date" => Sort::Date,
            Kind::Text { format: Some(format) } if format == "date-time" => Sort::DateTime,
            Kind::Text { .. } | Kind::Words(_) => Sort::Text,
            Kind::Bool => Sort::Truth,
            Kind::List(_) | Kind::Tuple(_) => Sort::List,
            _ => Sort::Other,
        };
        let mut sorts: Vec<_> = self.alternatives(id).into_iter().map(of_kind).collect();
        sorts.dedup();
        match sorts[..] {
            [sort] => sort,
            // Pydantic's decimal.
            [Sort::Number, Sort::Text] => Sort::Number,
            _ => Sort::Other,
        }
    }
}

fn field_named(kinds: &[&Kind], name: &str) -> Result<Id, String> {
    let objects = kinds.iter().filter_map(|kind| if let Kind::Object(object) = kind { Some(object) } else { None });
    let fields: Vec<_> = objects.flat_map(|object| &object.fields).collect();
    match fields.iter().find(|field| field.name.text == name) {
        Some(field) => Ok(field.shape),
        None if fields.is_empty() => {
            Err(format!("there is no field `{name}`; a rule stands on the object that has its fields"))
        }
        None => {
            let known = one_of(fields.iter().map(|field| field.name.text.clone()));
            Err(format!("there is no field `{name}`; expected {known}"))
        }
    }
}
