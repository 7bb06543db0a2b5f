//! `__normalize`: applies the normalisers of a value and of all inside it.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::pattern;
use crate::attr::Normalizer;
use crate::check::Container;
use crate::cross::binding;
use crate::model::{Field, Position};

pub(super) fn normalize(container: &Container<'_>) -> TokenStream {
    let arms = container.variants.iter().filter(|variant| !variant.is_skipped).map(|variant| {
        let pattern = pattern(variant);
        let fields = variant.fields.iter().enumerate().map(|(at, field)| {
            let inside = inside(field, &binding(at));
            let own = own(field, &binding(at));
            quote!(#inside #own)
        });
        quote!(#pattern => { #(#fields)* })
    });
    quote! {
        match self {
            #(#arms)*
            _ => {}
        }
    }
}

/// Whether the rules see another value than was written. The fields of a converted type were never written.
pub(super) fn is_rewritten(container: &Container<'_>, field: &Field<'_>) -> bool {
    !field.attrs.normalizers.is_empty() && container.source.is_none()
}

/// Normalises what is inside the field, to which `local` is a `&mut`.
pub(super) fn inside(field: &Field<'_>, local: &Ident) -> TokenStream {
    let ty = &field.original.ty;
    if field.is_nested() {
        quote_spanned!(ty.span()=> <#ty as __Repairable>::__normalize(#local);)
    } else if field.position != Position::Skipped && field.attrs.opaque.is_none() {
        quote!({
            use __p::{NormalizeNested as _, NormalizeNothing as _};
            (&mut __p::ForeignMut(#local)).normalize();
        })
    } else {
        TokenStream::new()
    }
}

/// Applies the field's own normalisers.
pub(super) fn own(field: &Field<'_>, local: &Ident) -> TokenStream {
    let apply = |normalizer: &Normalizer| {
        // The compiler blames this argument for a wrong type.
        let mut local = local.clone();
        local.set_span(local.span().located_at(normalizer.span()));
        let value = quote_spanned!(normalizer.span()=> &mut *#local);
        match normalizer {
            Normalizer::Text(name) => quote_spanned!(name.span()=> __p::#name(#value);),
            Normalizer::Function(function, span) => quote_spanned!(*span=> __p::normalize(#value, #function);),
        }
    };
    field.attrs.normalizers.iter().map(apply).collect()
}
