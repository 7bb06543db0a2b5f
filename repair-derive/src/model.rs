//! The type as serde sees it, with its rules as they were written.
//! The only module that knows `serde_derive_internals`.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use serde_derive_internals::attr::{Default as SerdeDefault, TagType};
use serde_derive_internals::{Ctxt, Derive, ast};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, ExprPath, Member, Type};

use crate::attr::{Attrs, Kind, Rule};
use crate::errors::Errors;

pub(crate) struct Container<'a, V = Variant<'a>> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) name: String,
    pub(crate) attrs: Attrs,
    /// A struct has one, without an identifier.
    pub(crate) variants: Vec<V>,
    /// The type that `from` or `try_from` builds it from.
    pub(crate) source: Option<Type>,
    pub(crate) default: Option<DefaultValue>,
}

pub(crate) struct Variant<'a> {
    pub(crate) original: Option<&'a syn::Variant>,
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) tagging: Tagging,
    pub(crate) attrs: Attrs,
    pub(crate) fields: Vec<Field<'a>>,
    pub(crate) is_unit: bool,
    pub(crate) is_other: bool,
    pub(crate) is_skipped: bool,
    /// Whether a function of the user's decodes it.
    pub(crate) is_custom: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Tagging {
    Struct,
    External,
    Internal { tag: String },
    Adjacent { tag: String, content: String },
    Untagged,
}

pub(crate) struct Field<'a> {
    pub(crate) original: &'a syn::Field,
    pub(crate) member: Member,
    pub(crate) position: Position,
    pub(crate) aliases: Vec<String>,
    pub(crate) attrs: Attrs,
    pub(crate) default: Option<DefaultValue>,
    pub(crate) decode_with: Option<ExprPath>,
}

/// Where serde takes a default from. Its tokens are the function that gives it.
pub(crate) enum DefaultValue {
    Trait,
    Function(ExprPath),
}

impl ToTokens for DefaultValue {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Trait => tokens.extend(quote!(::core::default::Default::default)),
            Self::Function(path) => path.to_tokens(tokens),
        }
    }
}

/// Where a field stands in its variant's JSON.
#[derive(Clone, PartialEq)]
pub(crate) enum Position {
    Key(String),
    Index(usize),
    /// The only field of a newtype or a transparent struct.
    Whole,
    Flattened,
    Skipped,
}

impl<'a> Container<'a> {
    /// `None` if serde cannot read the type either. A rule that does not parse is left out.
    pub(crate) fn new(input: &'a DeriveInput, errors: &mut Errors) -> Option<Self> {
        if let syn::Data::Union(data) = &input.data {
            errors.at(data.union_token, "`Repairable` cannot be derived for a union; use an enum");
            return None;
        }
        let context = Ctxt::new();
        let parsed =
            ast::Container::from_ast(&context, input, Derive::Deserialize, &Ident::new("__private", Span::call_site()));
        // serde's own derive reports these.
        let serde = context.check().ok().and(parsed)?;

        let name = serde.attrs.name().deserialize_name().value.clone();
        let mut attrs = Attrs::parse(&input.attrs, errors);
        let variants = match &serde.data {
            ast::Data::Enum(variants) => variants.iter().map(|variant| Variant::new(variant, &serde, errors)).collect(),
            ast::Data::Struct(style, fields) => {
                let is_cross = |rule: &Rule| matches!(rule.kind, Kind::Cross { .. });
                let crosses = attrs.rules.extract_if(.., |rule| is_cross(rule)).collect();
                vec![Variant {
                    original: None,
                    name: name.clone(),
                    aliases: Vec::new(),
                    tagging: Tagging::Struct,
                    attrs: Attrs { rules: crosses, ..Attrs::default() },
                    fields: Field::all(fields, *style, serde.attrs.transparent(), errors),
                    is_unit: false,
                    is_other: false,
                    is_skipped: false,
                    is_custom: false,
                }]
            }
        };
        let source = serde.attrs.type_from().or(serde.attrs.type_try_from()).cloned();
        let default = default_of(serde.attrs.default());
        Some(Self { input, name, attrs, variants, source, default })
    }
}

impl<'a> Variant<'a> {
    fn new(variant: &ast::Variant<'a>, serde: &ast::Container<'a>, errors: &mut Errors) -> Self {
        let name = variant.attrs.name().deserialize_name().value.clone();
        let tagging = match serde.attrs.tag() {
            _ if variant.attrs.untagged() => Tagging::Untagged,
            TagType::External => Tagging::External,
            TagType::Internal { tag } => Tagging::Internal { tag: tag.clone() },
            TagType::Adjacent { tag, content } => Tagging::Adjacent { tag: tag.clone(), content: content.clone() },
            TagType::None => Tagging::Untagged,
        };
        Self {
            original: Some(variant.original),
            aliases: variant.attrs.aliases().iter().map(|alias| alias.value.clone()).filter(|it| *it != name).collect(),
            name,
            tagging,
            attrs: Attrs::parse(&variant.original.attrs, errors),
            fields: Field::all(&variant.fields, variant.style, false, errors),
            is_unit: matches!(variant.style, ast::Style::Unit),
            is_other: variant.attrs.other(),
            is_skipped: variant.attrs.skip_deserializing(),
            is_custom: variant.attrs.deserialize_with().is_some(),
        }
    }

    /// The key that the variant's fields stand under, if they are not in the value itself.
    pub(crate) fn content_key(&self) -> Option<&str> {
        match &self.tagging {
            Tagging::External => Some(&self.name),
            Tagging::Adjacent { content, .. } => Some(content),
            _ => None,
        }
    }
}

impl<'a> Field<'a> {
    fn all(fields: &[ast::Field<'a>], style: ast::Style, is_transparent: bool, errors: &mut Errors) -> Vec<Self> {
        let mut next_index = 0..;
        let field = |field: &ast::Field<'a>| {
            let serde = &field.attrs;
            let name = serde.name().deserialize_name().value.clone();
            let aliases = serde.aliases().iter().map(|alias| alias.value.clone()).filter(|it| *it != name).collect();
            let position = match style {
                _ if serde.skip_deserializing() || is_transparent && !serde.transparent() => Position::Skipped,
                _ if is_transparent => Position::Whole,
                _ if serde.flatten() => Position::Flattened,
                ast::Style::Newtype => Position::Whole,
                ast::Style::Tuple => Position::Index(next_index.next().unwrap_or_default()),
                ast::Style::Struct | ast::Style::Unit => Position::Key(name),
            };
            Self {
                original: field.original,
                member: field.member.clone(),
                position,
                aliases,
                attrs: Attrs::parse(&field.original.attrs, errors),
                default: default_of(serde.default()),
                decode_with: serde.deserialize_with().cloned(),
            }
        };
        fields.iter().map(field).collect()
    }

    /// Whether its type must be `Repairable`.
    pub(crate) fn is_nested(&self) -> bool {
        self.position != Position::Skipped && self.attrs.opaque.is_none() && self.decode_with.is_none()
    }

    /// The `T` of a type written as `Option<T>`.
    pub(crate) fn option_of(&self) -> Option<&Type> {
        let Type::Path(path) = &self.original.ty else { return None };
        let last = path.path.segments.last().filter(|segment| segment.ident == "Option")?;
        let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
        if let syn::GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
    }
}

fn default_of(default: &SerdeDefault) -> Option<DefaultValue> {
    match default {
        SerdeDefault::None => None,
        SerdeDefault::Default => Some(DefaultValue::Trait),
        SerdeDefault::Path(path) => Some(DefaultValue::Function(path.clone())),
    }
}

/// The input with `Self` spelt out in field types and rules, which are also used outside the type's own impls.
pub(crate) fn resolve_self(input: &DeriveInput) -> DeriveInput {
    struct Resolver(TokenStream);

    impl Resolver {
        fn resolved(&self, tokens: TokenStream) -> TokenStream {
            let token = |token| match token {
                TokenTree::Ident(ident) if ident == "Self" => self.0.clone(),
                TokenTree::Group(group) => {
                    let mut resolved = Group::new(group.delimiter(), self.resolved(group.stream()));
                    resolved.set_span(group.span());
                    resolved.into_token_stream()
                }
                other => other.into(),
            };
            tokens.into_iter().map(token).collect()
        }
    }

    impl VisitMut for Resolver {
        fn visit_meta_list_mut(&mut self, list: &mut syn::MetaList) {
            list.tokens = self.resolved(std::mem::take(&mut list.tokens));
        }

        fn visit_type_mut(&mut self, ty: &mut Type) {
            let tokens = ty.to_token_stream();
            if tokens.to_string().contains("Self")
                && let Ok(resolved) = syn::parse2(self.resolved(tokens))
            {
                *ty = resolved;
            }
        }
    }

    let name = &input.ident;
    let (_, generics, _) = input.generics.split_for_impl();
    let generics = generics.as_turbofish();
    let mut resolved = input.clone();
    Resolver(quote!(#name #generics)).visit_derive_input_mut(&mut resolved);
    resolved
}
