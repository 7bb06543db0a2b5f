//! Bounds for the type parameters that fields use.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Generics, Type, TypePath, WherePredicate, parse_quote};

use crate::check::Container;
use crate::model::{DefaultValue, Position};

/// The parameters in a type, with their associated types as in `T::Item`.
fn parameters_in(ty: &Type, generics: &Generics) -> Vec<TypePath> {
    struct Finder<'a>(&'a Generics, Vec<TypePath>);

    impl Visit<'_> for Finder<'_> {
        fn visit_type_path(&mut self, ty: &TypePath) {
            let is_parameter = |first: &syn::PathSegment| self.0.type_params().any(|it| it.ident == first.ident);
            if ty.path.leading_colon.is_none() && ty.path.segments.first().is_some_and(is_parameter) {
                self.1.push(ty.clone());
            } else if ty.path.segments.last().is_none_or(|last| last.ident != "PhantomData") {
                visit::visit_type_path(self, ty);
            }
        }
    }

    let mut finder = Finder(generics, Vec::new());
    finder.visit_type(ty);
    finder.1
}

/// The bounds of the mirror's and the type's `JsonSchema`.
pub(super) fn schema_predicates(container: &Container<'_>) -> Vec<WherePredicate> {
    let generics = &container.input.generics;
    let fields =
        || container.fields().filter(|field| field.position != Position::Skipped && container.source.is_none());
    let types =
        fields().filter(|field| field.decode_with.is_none()).map(|field| &field.original.ty).chain(&container.source);
    let mut predicates: Vec<WherePredicate> = types
        .flat_map(|ty| parameters_in(ty, generics))
        .map(|it| parse_quote!(#it: __p::schemars::JsonSchema))
        .collect();

    let defaulted =
        fields().filter(|field| matches!(field.default, Some(DefaultValue::Trait))).map(|field| &field.original.ty);
    let generic = defaulted.filter(|ty| !parameters_in(ty, generics).is_empty());
    predicates.extend(generic.map(|ty| -> WherePredicate { parse_quote!(#ty: ::core::default::Default) }));
    if matches!(container.default, Some(DefaultValue::Trait)) {
        let real = real_type(container);
        predicates.push(parse_quote!(#real: ::core::default::Default));
    }
    predicates
}

pub(super) fn real_type(container: &Container<'_>) -> TokenStream {
    let name = &container.input.ident;
    let (_, generics, _) = container.input.generics.split_for_impl();
    quote!(#name #generics)
}

pub(super) fn with(generics: &Generics, predicates: Vec<WherePredicate>) -> Generics {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(predicates);
    generics
}

pub(super) fn for_repairable(container: &Container<'_>, krate: &syn::Path) -> Generics {
    let generics = &container.input.generics;
    if generics.params.is_empty() {
        return generics.clone();
    }
    let mut predicates = schema_predicates(container);
    for field in container.fields().filter(|field| field.position != Position::Skipped) {
        let bound = if field.attrs.opaque.is_some() {
            quote!(__p::serde::de::DeserializeOwned)
        } else {
            quote!(#krate::Repairable)
        };
        predicates.extend(
            parameters_in(&field.original.ty, generics)
                .iter()
                .map(|it| -> WherePredicate { parse_quote!(#it: #bound) }),
        );
    }
    let in_source = container.source.iter().flat_map(|source| parameters_in(source, generics));
    predicates.extend(in_source.map(|it| -> WherePredicate { parse_quote!(#it: #krate::Repairable) }));
    predicates.push(parse_quote!(Self: __p::serde::de::DeserializeOwned + 'static));
    with(generics, predicates)
}
