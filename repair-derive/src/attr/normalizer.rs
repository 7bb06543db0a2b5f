//! An attribute that changes a value before the rules see it.

use proc_macro2::Span;
use syn::{Error, Expr, Meta, Result};

const NAMES: [&str; 4] = ["trim", "lowercase", "uppercase", "normalize"];

pub(crate) enum Normalizer {
    /// `trim`, `lowercase` or `uppercase`.
    Text(syn::Ident),
    /// With the span of the attribute's name.
    Function(Box<Expr>, Span),
}

impl Normalizer {
    pub(super) fn is_named(path: &syn::Path) -> bool {
        NAMES.iter().any(|name| path.is_ident(name))
    }

    pub(super) fn parse(meta: &Meta) -> Result<Self> {
        let name = meta.path().require_ident()?;
        match meta {
            Meta::Path(_) if name != "normalize" => Ok(Self::Text(name.clone())),
            _ if name != "normalize" => Err(Error::new_spanned(meta, format!("write `{name}`"))),
            Meta::NameValue(pair) => match &pair.value {
                Expr::Lit(literal) => Err(Error::new_spanned(literal, "name the function without quotes")),
                function => Ok(Self::Function(function.clone().into(), name.span())),
            },
            _ => Err(Error::new_spanned(meta, "write `normalize = function`, for a `fn(V) -> V`")),
        }
    }

    pub(crate) fn sets_case(&self) -> bool {
        matches!(self, Self::Text(name) if name != "trim")
    }

    pub(crate) fn span(&self) -> Span {
        match self {
            Self::Text(name) => name.span(),
            Self::Function(_, span) => *span,
        }
    }
}
