//! `__check_parts`: decodes field by field, then calls the same rules as for a whole value.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::{label, nested, normalize, place, rules};
use crate::attr::Rule;
use crate::check::{Container, Variant};
use crate::cross::binding;
use crate::model::{Field, Position, Tagging};

pub(super) fn check_parts(container: &Container<'_>) -> TokenStream {
    if let Some(source) = &container.source {
        return quote_spanned!(source.span()=> __parts.converted::<#source, Self>(__part));
    }
    let has_parts =
        |(_, variant): &(usize, &Variant<'_>)| !variant.is_skipped && !variant.is_custom && !variant.fields.is_empty();
    let variants = || container.variants.iter().enumerate().filter(has_parts);
    let branches = variants().map(|(index, variant)| {
        let body = variant_parts(container, variant, index);
        match is_variant(container, variant) {
            Some(is_it) => quote!(if #is_it { #body }),
            None => body,
        }
    });
    let whole = if container.variants.iter().any(|variant| variant.tagging == Tagging::Untagged) {
        let arms = variants().map(|(_, variant)| {
            let name = variant.original.map(|original| &original.ident);
            let is_it = is_variant(container, variant);
            quote!(Self::#name { .. } => #is_it,)
        });
        let is_checked = quote!(|__parts, __whole| match __whole { #(#arms)* _ => false });
        quote!(__parts.untagged::<Self>(__part, |__parts| { #(#branches)* }, #is_checked))
    } else {
        quote!({
            let __failures = __parts.failures();
            #(#branches)*
            __parts.whole::<Self>(__part, __failures)
        })
    };
    // A variant that a function decodes has no parts to go through; repeated issues are dropped later.
    let checks = if container.variants.iter().any(|variant| variant.is_custom) {
        quote!(__whole.iter().for_each(|__whole| __Repairable::__check(__whole, __checker));)
    } else {
        rules::on_type(container, &quote!(__whole.as_ref()))
    };
    quote! {
        let __whole = #whole;
        let __checker = &mut __parts.checker;
        #checks
        __whole
    }
}

/// Whether the part is fitted to this variant. `None` for a struct.
fn is_variant(container: &Container<'_>, variant: &Variant<'_>) -> Option<TokenStream> {
    let name = &variant.name;
    Some(match &variant.tagging {
        Tagging::Struct => return None,
        Tagging::External => quote!(__parts.has_key(__part, #name)),
        Tagging::Internal { tag } | Tagging::Adjacent { tag, .. } => quote!(__parts.has_tag(__part, #tag, #name)),
        Tagging::Untagged => {
            let label = label(container, variant);
            quote!(__parts.chose(__part, #label))
        }
    })
}

fn variant_parts(container: &Container<'_>, variant: &Variant<'_>, index: usize) -> TokenStream {
    let tag = if let Tagging::Internal { tag } = &variant.tagging { Some(tag) } else { None };
    let keys = variant
        .fields
        .iter()
        .filter_map(|field| if let Position::Key(key) = &field.position { Some(key) } else { None });
    let keys = keys.chain(tag);
    let shares_object =
        |field: &Field<'_>| field.position == Position::Flattened || field.position == Position::Whole && tag.is_some();
    let rest =
        variant.fields.iter().any(shares_object).then(|| quote!(let mut __rest = __part.without(&[#(#keys),*]);));

    let read = rules::read_fields(variant);
    let fields = variant
        .fields
        .iter()
        .enumerate()
        .filter(|(at, field)| field.position != Position::Skipped || read.contains(at));
    let fields = fields.map(|(at, field)| {
        let ty = &field.original.ty;
        let place = place(variant, Some(field));
        let default = default(container, field);
        let value =
            match field.option_of().filter(|_| field.position == Position::Flattened && field.decode_with.is_none()) {
                _ if field.position == Position::Skipped => {
                    quote!(::core::option::Option::map(#default, |__default: fn() -> #ty| __default()))
                }
                Some(inner) => {
                    let reader = reader(field, inner);
                    quote!(__parts.flattened_option(&mut __rest, #place, #reader))
                }
                None => {
                    let reader = reader(field, ty);
                    match (shares_object(field), &field.decode_with) {
                        (true, None) => quote!(__parts.flattened(&mut __rest, #place, #reader)),
                        (true, Some(_)) => quote!(__parts.field(&__rest, #place, #reader, #default)),
                        (false, _) => quote!(__parts.field(__part, #place, #reader, #default)),
                    }
                }
            };
        read_field(container, variant, at, &value)
    });
    let rules = rules::call(variant, index, |local| quote!(#local.as_ref()));
    quote! {
        #rest
        #(#fields)*
        let __checker = &mut __parts.checker;
        #rules
    }
}

/// Binds the field's local to `value`, as the rules are to see it, and runs those inside it that reading has not.
fn read_field(container: &Container<'_>, variant: &Variant<'_>, at: usize, value: &TokenStream) -> TokenStream {
    let field = &variant.fields[at];
    let local = binding(at);
    let ty = &field.original.ty;
    let is_rewritten = normalize::is_rewritten(container, field);
    if !is_rewritten && field.decode_with.is_none() {
        return quote!(let #local: ::core::option::Option<#ty> = #value;);
    }
    let written = if is_rewritten {
        let grounded = rules::on_field(variant, at, Rule::needs_input);
        quote!(__parts.as_written(|__parts| {
            let __written: ::core::option::Option<#ty> = #value;
            let #local = __written.as_ref();
            let __checker = &mut __parts.checker;
            #grounded
            __written
        }))
    } else {
        value.clone()
    };
    let inside = field.decode_with.as_ref().map(|_| normalize::inside(field, &local));
    let own = normalize::own(field, &local);
    let nested = nested(container, variant, field, &local);
    quote! {
        let mut #local: ::core::option::Option<#ty> = #written;
        if let ::core::option::Option::Some(#local) = &mut #local {
            #inside
            #own
            let #local = &*#local;
            let __checker = &mut __parts.checker;
            #nested
        }
    }
}

fn reader(field: &Field<'_>, ty: &syn::Type) -> TokenStream {
    match &field.decode_with {
        None if field.is_nested() => quote_spanned!(field.original.ty.span()=> <#ty as __Repairable>::__read_field),
        None => quote!(__p::TreeDecoder::opaque::<#ty>),
        Some(function) => quote!(|__parts, __part| __parts.decode_with(__part, |__decoder| #function(__decoder))),
    }
}

/// An `Option<fn() -> Field>`. A default that may need a bound which the impl lacks is left to the whole.
fn default(container: &Container<'_>, field: &Field<'_>) -> TokenStream {
    let member = &field.member;
    match (&field.default, &container.default) {
        _ if field.position == Position::Skipped && !container.input.generics.params.is_empty() => {
            quote!(::core::option::Option::None)
        }
        (Some(function), _) => quote!(::core::option::Option::Some(|| #function())),
        (None, Some(function)) => {
            quote!(::core::option::Option::Some(|| { let __default: Self = #function(); __default.#member }))
        }
        (None, None) => quote!(::core::option::Option::None),
    }
}
