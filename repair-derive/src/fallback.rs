//! Stub impls beside an error, so that uses of the type add no errors of their own.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

use crate::attr::Attrs;
use crate::errors::Errors;

pub(crate) fn stubs(input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    // Mistakes in the attributes have been reported.
    let krate = Attrs::parse(&input.attrs, &mut Errors::default()).crate_path();
    let mut generics = input.generics.clone();
    // Under `for<>`, a bound that does not hold is no error here.
    let bound = parse_quote!(for<'__de> Self: #krate::__private::serde::Deserialize<'__de> + 'static);
    generics.make_where_clause().predicates.push(bound);
    let (impl_generics, type_generics, own_clause) = input.generics.split_for_impl();
    let where_clause = &generics.where_clause;
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::__private::schemars::JsonSchema for #name #type_generics #own_clause {
            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                ::core::unreachable!()
            }

            fn json_schema(
                _: &mut #krate::__private::schemars::SchemaGenerator,
            ) -> #krate::__private::schemars::Schema {
                ::core::unreachable!()
            }
        }

        #[automatically_derived]
        impl #impl_generics #krate::Repairable for #name #type_generics #where_clause {}
    }
}
