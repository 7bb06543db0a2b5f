//! The arguments of a rule: values, then `key = value` pairs.

use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, LitStr, Meta, MetaList, Result, Token, Type};

use super::items::with_iterators;
use crate::errors::suggest;

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) values: Vec<Expr>,
    named: Vec<(Ident, Expr)>,
    context: Option<(Ident, Type)>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut arguments = Self::default();
        while !input.is_empty() {
            if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let key: Ident = input.parse()?;
                input.parse::<Token![=]>()?;
                if arguments.keys().any(|earlier| *earlier == key) {
                    return Err(Error::new(key.span(), format!("`{key}` is given twice")));
                } else if key == "context" {
                    arguments.context = Some((key, input.parse()?));
                } else {
                    arguments.named.push((key, input.parse()?));
                }
            } else {
                arguments.values.push(input.parse()?);
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(arguments)
    }
}

impl Arguments {
    /// `keys` are those that the rule takes beside `message`.
    pub(super) fn of(meta: &Meta, keys: &[&str], usage: &str) -> Result<Self> {
        let arguments: Self = match meta {
            Meta::Path(_) => Self::default(),
            Meta::List(list) if list.path.is_ident("cross") => {
                MetaList { tokens: with_iterators(list.tokens.clone())?, ..list.clone() }.parse_args()?
            }
            Meta::List(list) => list.parse_args()?,
            Meta::NameValue(_) => return Err(Error::new_spanned(meta, format!("write `{usage}`"))),
        };
        let known = || keys.iter().copied().chain(["message"]);
        let unknown = arguments.keys().find(|key| !known().any(|name| *key == name)).cloned();
        match unknown {
            Some(key) if meta.path().is_ident("cross") && arguments.values.is_empty() => {
                Err(Error::new(key.span(), format!("`=` assigns; write `{key} == …` to compare")))
            }
            Some(key) => {
                Err(Error::new(key.span(), format!("unknown key `{key}`; {}", suggest(&key.to_string(), known()))))
            }
            None => Ok(arguments),
        }
    }

    fn keys(&self) -> impl Iterator<Item = &Ident> {
        self.named.iter().map(|(key, _)| key).chain(self.context.as_ref().map(|(key, _)| key))
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Expr> {
        self.named.iter().position(|(name, _)| name == key).map(|at| self.named.remove(at).1)
    }

    pub(super) fn context(&mut self) -> Option<Type> {
        self.context.take().map(|(_, context)| context)
    }

    pub(super) fn message(&mut self) -> Result<Option<LitStr>> {
        self.take("message").map(|message| string(&message)).transpose()
    }
}

pub(super) fn string(expr: &Expr) -> Result<LitStr> {
    syn::parse2(quote::quote!(#expr)).map_err(|_| Error::new_spanned(expr, "expected a string literal"))
}
