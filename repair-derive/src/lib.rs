//! The derive macro of [`repair-core`](https://docs.rs/repair-core). Use it through that crate.

mod attr;
mod check;
mod cross;
mod errors;
mod expand;
mod fallback;
mod model;

use proc_macro::TokenStream;

/// Derives a type's JSON Schema, validators and messages from one declaration.
///
/// It also implements `schemars::JsonSchema`.
#[proc_macro_derive(
    Repairable,
    attributes(
        repair,
        range,
        length,
        pattern,
        email,
        url,
        non_blank,
        one_of,
        unique_items,
        each,
        cross,
        check,
        serde,
        schemars
    )
)]
pub fn derive_repairable(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    let mut errors = errors::Errors::default();
    let resolved = model::resolve_self(&input);
    let raw = model::Container::new(&resolved, &mut errors);
    let expansion = match raw.and_then(|raw| check::check(raw, &mut errors)) {
        Some(container) => expand::expand(&container),
        None => fallback::stubs(&input),
    };
    let errors = errors.into_compile_errors();
    quote::quote!(#errors #expansion).into()
}
