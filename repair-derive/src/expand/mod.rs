//! The checked model to code. The output is thin: the logic lives in `repair_core::__private`, here named `__p`.

mod bounds;
mod lints;
mod mirror;
mod normalize;
mod parts;
mod rules;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::check::{Container, Variant};
use crate::cross::binding;
use crate::model::{Field, Position, Tagging};

pub(crate) fn expand(container: &Container<'_>) -> TokenStream {
    let krate = container.attrs.crate_path();
    let name = &container.input.ident;
    let generics = bounds::for_repairable(container, &krate);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let schema = mirror::json_schema(container);
    let assertions = rules::assertions(container);
    let functions =
        container.variants.iter().enumerate().filter_map(|(index, variant)| rules::function(container, variant, index));
    let check = check(container);
    let check_parts = parts::check_parts(container);
    let normalize = normalize::normalize(container);
    let scalar = scalar(container);
    let groundable = is_unit_enum(container).then(|| {
        quote! {
            impl #impl_generics __p::Groundable for #name #type_generics #where_clause {
                fn ground(&self, __checker: &mut __p::Checker<'_>, __or_none: bool) {
                    __checker.locate(#krate::Repairable::__scalar(self), true, __or_none);
                }
            }
        }
    });
    let lints = lints::allowed(container.input);
    with_own_hygiene(quote! {
        #[allow(clippy::all, clippy::pedantic, #(#lints),*)]
        const _: () = {
            use #krate::{__private as __p, Repairable as __Repairable};

            #schema
            #assertions

            impl #impl_generics #name #type_generics #where_clause {
                #(#functions)*
            }

            #[automatically_derived]
            impl #impl_generics #krate::Repairable for #name #type_generics #where_clause {
                #[inline]
                fn __check(&self, __checker: &mut __p::Checker<'_>) {
                    #check
                }

                fn __check_parts(__part: &__p::Subtree, __parts: &mut __p::TreeDecoder<'_, '_>) -> ::core::option::Option<Self> {
                    #check_parts
                }

                fn __normalize(&mut self) {
                    #normalize
                }

                #scalar
            }

            #groundable
        };
    })
}

/// Our `__` names take the user's spans for the sake of errors. Under a `macro_rules!` they must still resolve as ours.
fn with_own_hygiene(tokens: TokenStream) -> TokenStream {
    let resolve = |token| match token {
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), with_own_hygiene(group.stream()));
            inner.set_span(group.span());
            inner.into()
        }
        TokenTree::Ident(mut name) if name.to_string().starts_with("__") => {
            name.set_span(name.span().resolved_at(Span::call_site()));
            name.into()
        }
        other => other,
    };
    tokens.into_iter().map(resolve).collect()
}

fn check(container: &Container<'_>) -> TokenStream {
    let arms =
        container.variants.iter().enumerate().filter(|(_, variant)| !variant.is_skipped).map(|(index, variant)| {
            let pattern = pattern(variant);
            let rules = rules::call(variant, index, |local| quote!(::core::option::Option::Some(#local)));
            let nested =
                variant.fields.iter().enumerate().map(|(at, field)| nested(container, variant, field, &binding(at)));
            quote!(#pattern => { #rules #(#nested)* })
        });
    let checks = rules::on_type(container, &quote!(::core::option::Option::Some(self)));
    quote! {
        match self {
            #(#arms)*
            _ => {}
        }
        #checks
    }
}

/// Runs the rules inside the field's value, which `local` refers to.
fn nested(container: &Container<'_>, variant: &Variant<'_>, field: &Field<'_>, local: &Ident) -> TokenStream {
    let place = place(variant, Some(field));
    let ty = &field.original.ty;
    let rules = if field.is_nested() {
        quote_spanned!(ty.span()=> <#ty as __Repairable>::__check_field(#local, __checker, #place);)
    } else if field.position != Position::Skipped && field.attrs.opaque.is_none() {
        quote!({
            use __p::{Nested as _, Unchecked as _};
            (&__p::Foreign(#local)).nested(__checker, #place);
        })
    } else {
        TokenStream::new()
    };
    if normalize::is_rewritten(container, field) {
        quote!(__checker.normalized(|__checker| { #rules });)
    } else {
        rules
    }
}

fn pattern(variant: &Variant<'_>) -> TokenStream {
    let path = variant.original.map(|original| &original.ident).into_iter();
    let members = variant.fields.iter().map(|field| &field.member);
    let locals = (0..variant.fields.len()).map(binding);
    quote!(Self #(::#path)* { #(#members: #locals),* })
}

/// The place of a field, or of the object that holds the variant's fields.
fn place(variant: &Variant<'_>, field: Option<&Field<'_>>) -> TokenStream {
    let content = variant.content_key().into_iter();
    let own = match field.map(|field| &field.position) {
        Some(Position::Key(key)) => quote!(__p::Step::Key(#key)),
        Some(Position::Index(index)) => quote!(__p::Step::Index(#index)),
        _ => TokenStream::new(),
    };
    let sensitive = field.is_some_and(|field| field.attrs.sensitive.is_some());
    quote!(__p::Place { steps: &[#(__p::Step::Key(#content),)* #own], sensitive: #sensitive })
}

fn is_unit_enum(container: &Container<'_>) -> bool {
    let is_word = |variant: &Variant<'_>| variant.is_unit && variant.tagging == Tagging::External;
    container.source.is_none() && container.variants.iter().all(|variant| variant.is_skipped || is_word(variant))
}

/// A unit variant is its word, and a newtype what it holds.
fn scalar(container: &Container<'_>) -> Option<TokenStream> {
    let arm = |variant: &Variant<'_>| {
        let (pattern, name) = (pattern(variant), &variant.name);
        if variant.is_unit {
            return Some(quote!(#pattern => ::core::option::Option::Some(__p::Scalar::Text(#name.into())),));
        }
        let is_shown = |field: &Field<'_>| {
            field.position == Position::Whole && field.is_nested() && field.attrs.sensitive.is_none()
        };
        if !matches!(variant.tagging, Tagging::Struct | Tagging::Untagged) {
            return None;
        }
        let at = variant.fields.iter().position(is_shown)?;
        let (local, ty) = (binding(at), &variant.fields[at].original.ty);
        Some(quote_spanned!(ty.span()=> #pattern => <#ty as __Repairable>::__scalar(#local),))
    };
    let arms: Vec<_> = container.variants.iter().filter(|variant| !variant.is_skipped).filter_map(arm).collect();
    (!arms.is_empty()).then(|| {
        quote! {
            fn __scalar(&self) -> ::core::option::Option<__p::Scalar<'_>> {
                match self {
                    #(#arms)*
                    _ => ::core::option::Option::None,
                }
            }
        }
    })
}

/// Names an untagged variant in the schema, for `align` to report its choice by.
fn label(container: &Container<'_>, variant: &Variant<'_>) -> TokenStream {
    let ident = variant.original.map_or_else(|| format_ident!("_"), |original| original.ident.clone());
    let name = format!("::{}::{ident}", container.input.ident);
    quote!(::core::concat!(::core::module_path!(), #name))
}
