//! `JsonSchema`, through a hidden copy of the type that `schemars` derives it for, with our notes on it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, parse_quote};

use super::{bounds, label, rules};
use crate::attr::{Kind, items_of};
use crate::check::{Container, Variant};
use crate::model::{DefaultValue, Field, Position, Tagging};

/// Container keys of serde that the mirror keeps as they are.
const KEPT: [&str; 7] =
    ["rename_all", "rename_all_fields", "deny_unknown_fields", "tag", "content", "untagged", "transparent"];

pub(super) fn json_schema(container: &Container<'_>) -> TokenStream {
    let predicates = bounds::schema_predicates(container);
    let generics = bounds::with(&container.input.generics, predicates.clone());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (real, mirror) = (bounds::real_type(container), mirror(container));
    let bound = quote!(#(#predicates,)*).to_string();
    let inner = quote!(<__Mirror #type_generics as __p::schemars::JsonSchema>);
    quote! {
        #[derive(__p::schemars::JsonSchema)]
        #[schemars(crate = "__p::schemars", bound = #bound)]
        #mirror

        #[automatically_derived]
        impl #impl_generics __p::schemars::JsonSchema for #real #where_clause {
            fn inline_schema() -> bool {
                #inner::inline_schema()
            }

            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                #inner::schema_name()
            }

            fn schema_id() -> ::std::borrow::Cow<'static, str> {
                ::std::borrow::Cow::Borrowed(::core::any::type_name::<Self>())
            }

            fn json_schema(__generator: &mut __p::schemars::SchemaGenerator) -> __p::schemars::Schema {
                __p::deliver(#inner::json_schema(__generator), __generator)
            }
        }
    }
}

fn mirror(container: &Container<'_>) -> DeriveInput {
    let (input, real) = (container.input, bounds::real_type(container));
    let mut mirror = DeriveInput { ident: parse_quote!(__Mirror), vis: syn::Visibility::Inherited, ..input.clone() };
    mirror.attrs.retain(|attribute| is_any(attribute, &["doc", "schemars"]));
    if !items_of(&input.attrs, "schemars").iter().any(|item| item.path().is_ident("rename")) {
        let name = container.name.replace('{', "{{").replace('}', "}}");
        mirror.attrs.push(parse_quote!(#[schemars(rename = #name)]));
    }
    let mut remarks = needs(container);

    if let Some(source) = &container.source {
        let own_field = container.variants.first().into_iter().flat_map(|variant| &variant.fields);
        let whole = own_field
            .filter(|field| field.position == Position::Whole && !field.attrs.hides_rules())
            .map(|field| rules::remarks(&field.attrs.rules, true));
        remarks.extend(whole);
        let id = format!("{}", input.ident);
        let source = source.to_token_stream().to_string();
        let DeriveInput { attrs, generics, .. } = mirror;
        let where_clause = &generics.where_clause;
        return parse_quote! {
            #(#attrs)*
            #[schemars(with = #source, transform = __p::Note::new(#id).flag(__p::Flag::ByParts) #remarks)]
            struct __Mirror #generics (::core::marker::PhantomData<#real>) #where_clause;
        };
    }

    let is_struct = matches!(input.data, Data::Struct(_));
    // A struct's `tag` is written but never read.
    let is_kept = |item: &syn::Meta| KEPT.iter().any(|key| item.path().is_ident(key) && !(is_struct && *key == "tag"));
    let kept = items_of(&input.attrs, "serde").into_iter().filter(is_kept);
    mirror.attrs.push(parse_quote!(#[serde(#(#kept),*)]));
    if let Some(default) = &container.default {
        // schemars only reads the fields of what this gives, so the real type will do.
        let function = match default {
            DefaultValue::Trait => quote!(<#real as ::core::default::Default>::default).to_string(),
            DefaultValue::Function(path) => quote!(#path).to_string(),
        };
        mirror.attrs.push(parse_quote!(#[serde(default = #function)]));
    }
    match &mut mirror.data {
        Data::Struct(data) => {
            fields(container, &container.variants[0], &mut data.fields);
            remarks.extend(variant_remarks(container, &container.variants[0]));
        }
        Data::Enum(data) => {
            for (copy, variant) in data.variants.iter_mut().zip(&container.variants) {
                copy.attrs.retain(|attribute| is_any(attribute, &["doc", "serde", "schemars"]));
                copy.discriminant = None;
                disown(&mut copy.ident);
                fields(container, variant, &mut copy.fields);
                let id = format!("{}::{}", input.ident, copy.ident);
                copy.attrs.extend(note(&id, &variant_remarks(container, variant)));
            }
        }
        Data::Union(_) => {}
    }
    mirror.attrs.extend(note(&input.ident.to_string(), &remarks));
    mirror
}

/// Marks a copied name as the macro's own, so that no lint calls it unused.
fn disown(name: &mut syn::Ident) {
    name.set_span(name.span().resolved_at(Span::call_site()));
}

fn is_any(attribute: &Attribute, names: &[&str]) -> bool {
    names.iter().any(|name| attribute.path().is_ident(name))
}

fn note(id: &str, remarks: &TokenStream) -> Option<Attribute> {
    (!remarks.is_empty()).then(|| parse_quote!(#[schemars(transform = __p::Note::new(#id) #remarks)]))
}

/// What the type's rules need of a call, and what its own checks say.
fn needs(container: &Container<'_>) -> TokenStream {
    let rules = container.fields().flat_map(|field| &field.attrs.rules).chain(&container.attrs.rules);
    let mut remarks: TokenStream = rules
        .flat_map(|rule| rule.and_inner())
        .filter_map(|rule| match &rule.kind {
            Kind::Check { context: Some(context), .. } => Some(quote!(.context::<#context>())),
            Kind::Grounded { or_none: true } => Some(quote!(.flag(__p::Flag::Grounded))),
            Kind::Grounded { or_none: false } => Some(quote!(.flag(__p::Flag::Grounded).flag(__p::Flag::NeedsText))),
            _ => None,
        })
        .collect();
    remarks.extend(rules::remarks(&container.attrs.rules, true));
    if container.fields().any(|field| !field.attrs.normalizers.is_empty()) {
        remarks.extend(quote!(.flag(__p::Flag::Normalizes)));
    }
    // The fields of a converted type are not in its schema, so all of it must count as sensitive.
    if container.source.is_some() && container.fields().any(|field| field.attrs.sensitive.is_some()) {
        remarks.extend(quote!(.flag(__p::Flag::Sensitive)));
    }
    remarks
}

fn variant_remarks(container: &Container<'_>, variant: &Variant<'_>) -> TokenStream {
    let is_on_object = |field: Option<usize>| field.is_none_or(|at| variant.fields[at].position == Position::Flattened);
    let sentences = variant
        .crosses
        .iter()
        .filter(|cross| is_on_object(cross.field) && !cross.is_warning)
        .map(|cross| cross.sentence());
    let mut remarks = quote!(#(.says(#sentences))*);
    remarks.extend(cross_remarks(variant));
    let (name, aliases) = (&variant.name, &variant.aliases);
    let other = variant.is_other.then(|| quote!(.flag(__p::Flag::Other)));
    let word = quote!(#(.word_alias(#aliases))* #other);
    remarks.extend(match &variant.tagging {
        Tagging::Untagged => {
            let label = label(container, variant);
            quote!(.label(#label))
        }
        _ if word.is_empty() => word,
        Tagging::Internal { tag } | Tagging::Adjacent { tag, .. } => {
            quote!(.property(#tag, __p::Note::new("tag") #word))
        }
        _ if variant.is_unit => word,
        _ => quote!(.property(#name, __p::Note::new("variant") #(.key_alias(#aliases))*)),
    });
    remarks
}

/// Notes the `cross` rules on the object that holds the variant's fields.
fn cross_remarks(variant: &Variant<'_>) -> Option<TokenStream> {
    if variant.crosses.is_empty() {
        return None;
    }
    let expressions = variant.crosses.iter().map(|cross| cross.expression());
    let are_warnings = variant.crosses.iter().map(|cross| cross.is_warning);
    let crosses = quote!(#(.cross(#expressions, #are_warnings))*);
    let holder = match &variant.tagging {
        Tagging::External => &variant.name,
        Tagging::Adjacent { content, .. } => content,
        Tagging::Struct | Tagging::Internal { .. } | Tagging::Untagged => return Some(crosses),
    };
    Some(quote!(.property(#holder, __p::Note::new("crosses") #crosses)))
}

fn fields(container: &Container<'_>, variant: &Variant<'_>, copies: &mut syn::Fields) {
    for (index, (copy, field)) in copies.iter_mut().zip(&variant.fields).enumerate() {
        copy.attrs.retain(|attribute| is_any(attribute, &["doc", "serde", "schemars"]));
        // A field without a name is known to lints by its first token.
        copy.vis = if variant.original.is_none() { parse_quote!(pub(self)) } else { syn::Visibility::Inherited };
        if let Some(name) = &mut copy.ident {
            disown(name);
        }
        let ty = &field.original.ty;
        let is_read_as_it_is = field.is_nested() && !variant.is_skipped && field.position != Position::Flattened;
        if is_read_as_it_is && container.input.generics.params.is_empty() && may_lack_the_derive(ty) {
            let is_repairable = quote!({
                use __p::Lacking as _;
                __p::Probe::<#ty>::IS_REPAIRABLE
            });
            copy.ty = parse_quote!(<#ty as __p::StandIn<#is_repairable>>::Type);
        }
        let id = format!("{}.{index}", container.input.ident);
        let order = index as u32;
        match field.position {
            _ if variant.is_skipped => copy.attrs = vec![parse_quote!(#[serde(skip)])],
            Position::Skipped => copy.attrs = vec![parse_quote!(#[serde(skip)])],
            Position::Flattened if field.decode_with.is_some() => {}
            Position::Flattened => {
                let (inner, optional) = (field.option_of().unwrap_or(&field.original.ty), field.option_of().is_some());
                let with = quote!(__p::Flattened<#inner, #order, #optional>).to_string();
                copy.attrs.push(parse_quote!(#[schemars(with = #with)]));
            }
            Position::Key(_) => {
                let remarks = field_remarks(container, variant, field, index);
                copy.attrs.push(parse_quote!(#[schemars(transform = __p::Note::field(#id, #order) #remarks)]));
            }
            Position::Index(_) | Position::Whole => {
                copy.attrs.extend(note(&id, &field_remarks(container, variant, field, index)))
            }
        }
    }
}

/// Asking costs build time, so it is left out for the usual types. `Self` and `PhantomData` must stay as they are written.
fn may_lack_the_derive(ty: &syn::Type) -> bool {
    const USUAL: &str = "Option Vec String bool f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 usize";
    let written = ty.to_token_stream().to_string();
    let names = || written.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty());
    let must_stay = names().any(|name| matches!(name, "Self" | "PhantomData"));
    !must_stay && names().any(|name| !USUAL.split(' ').any(|usual| usual == name))
}

fn field_remarks(container: &Container<'_>, variant: &Variant<'_>, field: &Field<'_>, index: usize) -> TokenStream {
    let is_custom = field.decode_with.is_some();
    let flags = [
        (field.attrs.sensitive.is_some(), quote!(Sensitive)),
        (field.attrs.inferred.is_some(), quote!(Inferred)),
        (field.attrs.opaque.is_some() || is_custom, quote!(Opaque)),
        (is_custom && field.default.is_none() && container.default.is_none(), quote!(KeyNeeded)),
    ];
    let flags = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag));
    let aliases = &field.aliases;
    let mut remarks = quote!(#(.flag(__p::Flag::#flags))* #(.key_alias(#aliases))*);
    if field.attrs.hides_rules() {
        let is_confidence = field.attrs.rules.iter().any(|rule| matches!(rule.kind, Kind::Confidence));
        remarks.extend(is_confidence.then(|| quote!(.flag(__p::Flag::Confidence))));
        return remarks;
    }
    // What `with` reads need not be of the field's type, so its rules cannot be keywords.
    remarks.extend(rules::remarks(&field.attrs.rules, is_custom));
    let crosses = variant.crosses.iter().filter(|cross| cross.field == Some(index) && !cross.is_warning);
    let sentences = crosses.map(|cross| cross.sentence());
    quote!(#remarks #(.says(#sentences))*)
}
