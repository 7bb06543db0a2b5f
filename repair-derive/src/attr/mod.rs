//! Attributes to raw rules and options.

mod arguments;
mod items;
mod normalizer;
mod rule;

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Meta, Token};

pub(crate) use self::normalizer::Normalizer;
pub(crate) use self::rule::{Bound, Kind, Rule, literal_number};
use crate::errors::Errors;

/// What may stand in `#[repair(…)]` beside the rules that may also stand bare.
const OPTIONS: [&str; 9] =
    ["sensitive", "opaque", "confidence", "inferred", "warn", "trim", "lowercase", "uppercase", "normalize"];

#[derive(Default)]
pub(crate) struct Attrs {
    pub(crate) rules: Vec<Rule>,
    pub(crate) sensitive: Option<Span>,
    pub(crate) opaque: Option<Span>,
    pub(crate) inferred: Option<Span>,
    /// In the order written.
    pub(crate) normalizers: Vec<Normalizer>,
    /// Where the user's program has `repair_core`, if not under that name.
    pub(crate) krate: Option<syn::Path>,
}

impl Attrs {
    pub(crate) fn parse(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut attrs = Self::default();
        for attribute in attributes {
            if attribute.path().is_ident("repair") {
                let metas = errors.take(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
                metas.iter().flatten().for_each(|meta| attrs.add(meta, errors));
            } else if rule::RULES.iter().any(|(name, _)| attribute.path().is_ident(name)) {
                attrs.add(&attribute.meta, errors);
            }
        }
        attrs
    }

    pub(crate) fn crate_path(&self) -> syn::Path {
        self.krate.clone().unwrap_or_else(|| syn::parse_quote!(::repair_core))
    }

    /// A model that knew the rules of such a field would write the function's result, not what the input states.
    pub(crate) fn hides_rules(&self) -> bool {
        self.normalizers.iter().any(|normalizer| matches!(normalizer, Normalizer::Function(..)))
    }

    fn add(&mut self, meta: &Meta, errors: &mut Errors) {
        let path = meta.path();
        if path.is_ident("sensitive") {
            self.sensitive = errors.take(meta.require_path_only()).map(Spanned::span);
        } else if path.is_ident("opaque") {
            self.opaque = errors.take(meta.require_path_only()).map(Spanned::span);
        } else if path.is_ident("inferred") {
            self.inferred = errors.take(meta.require_path_only()).map(Spanned::span);
        } else if Normalizer::is_named(path) {
            self.normalizers.extend(errors.take(Normalizer::parse(meta)));
        } else if path.is_ident("crate") {
            self.krate =
                errors.take(meta.require_name_value().and_then(|pair| arguments::string(&pair.value)?.parse()));
        } else if path.is_ident("message") {
            errors.at(path, "`message` goes inside its rule: `range(0, 120, message = \"…\")`");
        } else {
            self.rules.extend(errors.take(Rule::parse_all(meta, &OPTIONS)).into_iter().flatten());
        }
    }
}

/// The items of every `#[name(…)]`. The derive that owns the name reports those that do not parse.
pub(crate) fn items_of(attributes: &[Attribute], name: &str) -> Vec<Meta> {
    let named = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    named.filter_map(|it| it.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()).flatten().collect()
}
