//! From the raw model to the checked one: finds the mistakes that take more than one attribute to see.

use std::ops::Deref;

use syn::{Attribute, Meta};

use crate::attr::{Attrs, Kind, Rule, items_of};
use crate::cross::Cross;
use crate::errors::Errors;
use crate::model::{self, Field, Position, Tagging};

/// A type whose rules all stand where they may.
pub(crate) type Container<'a> = model::Container<'a, Variant<'a>>;

/// A variant whose cross rules are bound to its fields.
pub(crate) struct Variant<'a> {
    raw: model::Variant<'a>,
    pub(crate) crosses: Vec<Cross>,
}

impl<'a> Deref for Variant<'a> {
    type Target = model::Variant<'a>;

    fn deref(&self) -> &Self::Target {
        &self.raw
    }
}

impl<'a> Container<'a> {
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().filter(|variant| !variant.is_skipped).flat_map(|variant| &variant.fields)
    }
}

/// `schemars` keys that would state a rule which nothing enforces, with the rule to write instead.
const SCHEMA_ONLY_RULES: [(&str, &str); 8] = [
    ("range", "range"),
    ("length", "length"),
    ("regex", "pattern"),
    ("pattern", "pattern"),
    ("contains", "pattern"),
    ("email", "email"),
    ("url", "url"),
    ("inner", "each"),
];

/// `schemars` keys that would make the schema disagree with serde.
const SERDE_KEYS: [&str; 11] = [
    "rename_all",
    "rename_all_fields",
    "deny_unknown_fields",
    "tag",
    "content",
    "untagged",
    "default",
    "skip",
    "skip_deserializing",
    "flatten",
    "transparent",
];

/// `None` if no sound expansion exists. A rule with a mistake is left out, so that the rest is still type-checked.
pub(crate) fn check<'a>(mut raw: model::Container<'a>, errors: &mut Errors) -> Option<Container<'a>> {
    let message = "this rule goes on a field; a type takes `check`, and a struct or variant `cross`";
    keep_rules(&mut raw.attrs, |kind| matches!(kind, Kind::Check { .. }), message, errors);
    for variant in &mut raw.variants {
        keep_rules(&mut variant.attrs, |kind| matches!(kind, Kind::Cross { .. }), message, errors);
        for field in &mut variant.fields {
            field_rules(field, errors);
        }
    }
    let is_supported = is_supported(&raw, errors);
    let model::Container { input, name, attrs, variants, source, default } = raw;
    let variants = variants.into_iter().map(|raw| Variant { crosses: Cross::all(&raw, errors), raw }).collect();
    is_supported.then_some(Container { input, name, attrs, variants, source, default })
}

fn is_supported(container: &model::Container<'_>, errors: &mut Errors) -> bool {
    let before = errors.len();
    if let Some(lifetime) = container.input.generics.lifetimes().next() {
        errors.at(lifetime, "a `Repairable` type cannot borrow; use owned types such as `String`");
    }
    for item in items_of(&container.input.attrs, "serde") {
        if ["remote", "field_identifier", "variant_identifier"].iter().any(|key| item.path().is_ident(key)) {
            errors.at(item.path(), "`Repairable` does not support this; derive it on a plain type of your own");
        }
    }
    schemars_keys(&container.input.attrs, true, errors);
    // The JSON of a converted type is its source's, so serde's attributes on its own fields mean nothing.
    for variant in container.variants.iter().filter(|variant| !variant.is_skipped && container.source.is_none()) {
        if let Some(original) = variant.original {
            schemars_keys(&original.attrs, false, errors);
            wire_type_is_given(&original.attrs, errors);
            if variant.tagging == Tagging::Untagged && variant.is_custom {
                errors.at(&original.ident, "an untagged variant cannot use `with`; put it on the variant's field");
            }
        }
        for field in variant.fields.iter().filter(|field| field.position != Position::Skipped) {
            schemars_keys(&field.original.attrs, false, errors);
            wire_type_is_given(&field.original.attrs, errors);
        }
    }
    errors.len() == before
}

fn keep_rules(attrs: &mut Attrs, allowed: fn(&Kind) -> bool, message: &str, errors: &mut Errors) {
    let options = [attrs.sensitive.take(), attrs.opaque.take(), attrs.inferred.take()];
    let normalizers = attrs.normalizers.drain(..).map(|normalizer| normalizer.span());
    let misplaced = attrs.rules.extract_if(.., |rule| !allowed(&rule.kind)).map(|rule| rule.span);
    for span in misplaced.chain(options.into_iter().flatten()).chain(normalizers) {
        errors.at_span(span, message);
    }
}

fn field_rules(field: &mut Field<'_>, errors: &mut Errors) {
    if let Some(path) = &field.attrs.krate {
        errors.at(path, "`crate` goes on the type");
    }
    if field.position == Position::Skipped {
        let normalizers = field.attrs.normalizers.drain(..).map(|normalizer| normalizer.span());
        for span in field.attrs.rules.drain(..).map(|rule| rule.span).chain(normalizers) {
            errors.at_span(span, "a model never fills a skipped field; remove the rule or the `skip`");
        }
    }
    if let Some(second) = field.attrs.normalizers.iter().filter(|normalizer| normalizer.sets_case()).nth(1) {
        errors.at_span(second.span(), "the case is set twice; keep one of `lowercase` and `uppercase`");
    }
    if let Some(span) = field.attrs.inferred {
        if field.attrs.rules.iter().any(Rule::needs_input) {
            errors.at_span(span, "a `grounded` value is copied from the input; remove `inferred` or `grounded`");
        } else if field.position == Position::Flattened {
            errors.at_span(span, "a flattened field cannot be `inferred`; mark the fields inside it");
        }
    }
    if field.position == Position::Flattened
        && let Some(span) = field.attrs.sensitive.take()
    {
        errors.at_span(span, "a flattened field cannot be `sensitive`; mark the fields inside it");
    }
}

fn wire_type_is_given(attributes: &[Attribute], errors: &mut Errors) {
    let find = |name, keys: [&str; 2]| {
        items_of(attributes, name).into_iter().find(|item: &Meta| keys.iter().any(|key| item.path().is_ident(key)))
    };
    if let (Some(with), None) = (find("serde", ["with", "deserialize_with"]), find("schemars", ["with", "schema_with"]))
    {
        errors
            .at(with.path(), "the schema cannot know what this function reads; add `#[schemars(with = \"WireType\")]`");
    }
}

fn schemars_keys(attributes: &[Attribute], on_type: bool, errors: &mut Errors) {
    for item in items_of(attributes, "schemars") {
        let is = |key: &&str| item.path().is_ident(key);
        if let Some((_, rule)) = SCHEMA_ONLY_RULES.iter().find(|(key, _)| is(key)) {
            errors.at(
                item.path(),
                format!("this would state a rule in the schema alone; write `#[{rule}]` to enforce it too"),
            );
        } else if SERDE_KEYS.iter().any(is) || !on_type && is(&"rename") {
            errors.at(item.path(), "this would make the schema disagree with serde; write it in `#[serde(…)]`");
        }
    }
}
