//! `cross` expressions: which fields they name, how they read in a message, and what they compile to.

mod lift;
mod resolve;

use proc_macro2::{Ident, Span};
use quote::format_ident;
use syn::{Expr, LitStr, parse_quote};

pub(crate) use self::lift::truth;
use crate::attr::{Kind, Rule};
use crate::errors::Errors;
use crate::model::{Position, Variant};

pub(crate) struct Cross {
    /// The field that it is written on.
    pub(crate) field: Option<usize>,
    /// With each field as `(*__repair_N_)`.
    pub(crate) condition: Expr,
    pub(crate) tolerance: Option<Box<Expr>>,
    pub(crate) message: Option<LitStr>,
    /// The fields that it names, in the order of their first mention.
    pub(crate) operands: Vec<usize>,
    /// The JSON name of every field of the variant.
    pub(crate) names: Vec<String>,
    pub(crate) span: Span,
    pub(crate) is_warning: bool,
}

/// The local that holds the field at `index`. The last `_` keeps one name from being the start of another.
pub(crate) fn binding(index: usize) -> Ident {
    format_ident!("__repair_{index}_")
}

impl Cross {
    /// The cross rules of a variant and its fields, but for those with a mistake.
    pub(crate) fn all(variant: &Variant<'_>, errors: &mut Errors) -> Vec<Self> {
        let name = |field: &crate::model::Field<'_>| match (&field.position, &field.member) {
            (Position::Key(name), _) => name.clone(),
            (_, syn::Member::Named(ident)) => syn::ext::IdentExt::unraw(ident).to_string(),
            (Position::Index(index), _) => format!("[{index}]"),
            _ => "value".into(),
        };
        let names: Vec<_> = variant.fields.iter().map(name).collect();
        let on_fields = variant
            .fields
            .iter()
            .enumerate()
            .flat_map(|(at, field)| field.attrs.rules.iter().map(move |it| (Some(at), it)));
        let cross = |(field, rule): (Option<usize>, &Rule)| {
            let Kind::Cross { condition, tolerance } = &rule.kind else { return None };
            let (condition, operands) = resolve::resolve(condition, &variant.fields, errors)?;
            let (tolerance, message, names) = (tolerance.clone(), rule.message.clone(), names.clone());
            Some(Self {
                field,
                condition,
                tolerance,
                message,
                operands,
                names,
                span: rule.span,
                is_warning: rule.is_warning,
            })
        };
        on_fields.chain(variant.attrs.rules.iter().map(|rule| (None, rule))).filter_map(cross).collect()
    }

    /// An expression on one line, in the JSON's names.
    pub(crate) fn text_of(&self, expr: &Expr) -> String {
        let printed = prettyplease::unparse(&parse_quote!(fn f() { #expr }));
        let body = printed.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}')).map_or("", |(body, _)| body);
        let mut text = String::new();
        for line in body.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if line.starts_with([')', ']']) && text.ends_with(',') {
                text.pop();
            }
            let is_joined = text.is_empty() || text.ends_with(['(', '[']) || line.starts_with(['.', ')', ']']);
            text = text + if is_joined { "" } else { " " } + line;
        }
        let rename =
            |text: String, (index, name): (usize, &String)| text.replace(&format!("(*{})", binding(index)), name);
        self.names.iter().enumerate().fold(text, rename)
    }

    /// As a schema's `x-cross` would have it.
    pub(crate) fn expression(&self) -> String {
        let tolerance = self.tolerance.as_ref().map(|tolerance| format!(", tolerance = {}", self.text_of(tolerance)));
        self.text_of(&self.condition) + &tolerance.unwrap_or_default()
    }

    /// What the schema's description says.
    pub(crate) fn sentence(&self) -> String {
        let within = self.tolerance.as_ref().map(|tolerance| format!(", within {}", self.text_of(tolerance)));
        format!("Must satisfy {}{}.", self.text_of(&self.condition), within.unwrap_or_default())
    }
}
