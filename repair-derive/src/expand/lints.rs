//! The lints that the expansion allows. Allowing one that the user's crate forbids is an error, so it allows only those
//! that the type itself calls for.

use syn::visit::Visit;
use syn::{Attribute, DeriveInput, Meta, Path, parse_quote};

use crate::attr::items_of;

pub(super) fn allowed(input: &DeriveInput) -> Vec<Path> {
    let mut finder = Finder(Vec::new());
    finder.visit_derive_input(input);
    finder.0
}

struct Finder(Vec<Path>);

impl Visit<'_> for Finder {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("deprecated") {
            self.0.push(parse_quote!(deprecated));
        }
        for item in ["allow", "expect"].iter().flat_map(|name| items_of(std::slice::from_ref(attribute), name)) {
            if let Meta::Path(lint) = item {
                self.0.push(lint);
            }
        }
    }
}
