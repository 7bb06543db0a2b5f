//! Binds the names in an expression to sibling fields.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Member, parse_quote_spanned};

use super::binding;
use crate::errors::{Errors, suggest};
use crate::model::Field;

/// The expression with its fields bound, and which those are. `None` if it has a mistake.
pub(super) fn resolve(condition: &Expr, fields: &[Field<'_>], errors: &mut Errors) -> Option<(Expr, Vec<usize>)> {
    let name = |field: &Field<'_>| match &field.member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => format!("_{}", index.index),
    };
    let before = errors.len();
    let mut resolver =
        Resolver { fields: fields.iter().map(name).collect(), locals: Vec::new(), used: Vec::new(), errors };
    let mut condition = condition.clone();
    resolver.visit_expr_mut(&mut condition);
    (resolver.errors.len() == before).then_some((condition, resolver.used))
}

struct Resolver<'a> {
    fields: Vec<String>,
    /// Names that closures and patterns have bound, which hide fields.
    locals: Vec<Ident>,
    used: Vec<usize>,
    errors: &'a mut Errors,
}

impl Resolver<'_> {
    fn field(&mut self, name: &str, span: proc_macro2::Span) -> Option<TokenStream> {
        let index = self.fields.iter().position(|field| field == name)?;
        if !self.used.contains(&index) {
            self.used.push(index);
        }
        let mut local = binding(index);
        local.set_span(local.span().located_at(span));
        Some(quote_spanned!(span=> (*#local)))
    }

    fn expect_field(&mut self, name: &str, tokens: &impl ToTokens, expr: &mut Option<Expr>) {
        let span = syn::spanned::Spanned::span(tokens);
        match self.field(name, span) {
            Some(bound) => *expr = Some(parse_quote_spanned!(span=> #bound)),
            None => {
                let advice = suggest(name, self.fields.iter().map(String::as_str));
                self.errors.at(tokens, format!("no field `{name}` here; {advice}"));
            }
        }
    }

    /// A macro's arguments need not be expressions, so its names are bound token by token.
    fn in_macro(&mut self, tokens: TokenStream) -> TokenStream {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_punct = |at: Option<usize>, marks: &str| matches!(at.and_then(|at| tokens.get(at)), Some(TokenTree::Punct(mark)) if marks.contains(mark.as_char()));
        let token = |(at, token): (usize, &TokenTree)| match token {
            TokenTree::Group(group) => {
                let mut bound = Group::new(group.delimiter(), self.in_macro(group.stream()));
                bound.set_span(group.span());
                bound.into_token_stream()
            }
            TokenTree::Ident(name)
                if !self.locals.contains(name)
                    && !is_punct(at.checked_sub(1), ".:")
                    && !is_punct(Some(at + 1), ":") =>
            {
                self.field(&name.unraw().to_string(), name.span()).unwrap_or_else(|| name.to_token_stream())
            }
            other => other.to_token_stream(),
        };
        tokens.iter().enumerate().map(token).collect()
    }
}

impl VisitMut for Resolver<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (scope, mut bound) = (self.locals.len(), None);
        match expr {
            Expr::Path(path) => {
                // Constants and variants start with a capital.
                let is_name = |name: &Ident| !name.unraw().to_string().starts_with(char::is_uppercase);
                if let Some(name) = path.path.get_ident().filter(|name| !self.locals.contains(name)).cloned()
                    && (is_name(&name) || self.fields.contains(&name.to_string()))
                {
                    self.expect_field(&name.unraw().to_string(), &name, &mut bound);
                }
            }
            Expr::Field(access) if matches!(&*access.base, Expr::Path(base) if base.path.is_ident("self")) => {
                let name = match &access.member {
                    Member::Named(ident) => ident.unraw().to_string(),
                    Member::Unnamed(index) => format!("_{}", index.index),
                };
                self.expect_field(&name, &access.member, &mut bound);
            }
            Expr::Call(call) => call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument)),
            Expr::MethodCall(call) => {
                self.visit_expr_mut(&mut call.receiver);
                let takes_function = ["map", "all", "any", "filter", "is_some_and", "is_none_or", "and_then"];
                for argument in &mut call.args {
                    let is_field =
                        matches!(argument, Expr::Path(path) if self.fields.iter().any(|it| path.path.is_ident(it)));
                    if is_field
                        || !(matches!(argument, Expr::Path(_)) && takes_function.iter().any(|it| call.method == it))
                    {
                        self.visit_expr_mut(argument);
                    }
                }
            }
            Expr::Binary(binary)
                if matches!(
                    binary.op,
                    BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
                ) =>
            {
                for side in [&mut binary.left, &mut binary.right] {
                    match &**side {
                        Expr::Path(path) if path.path.is_ident("None") => {
                            self.errors.at(side, "`None` is unknown in `cross`; write `.is_none()` or `.is_some()`");
                        }
                        Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if path.path.is_ident("Some")) => {
                            self.errors.at(
                                side,
                                "compare with the value itself, without `Some`; add `.is_some()` to demand one",
                            );
                        }
                        _ => self.visit_expr_mut(side),
                    }
                }
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                return self.visit_pat_mut(&mut binding.pat);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        // What `if let` binds lasts to the end of its `if`.
        if !matches!(expr, Expr::Binary(_)) {
            self.locals.truncate(scope);
        }
        if let Some(bound) = bound {
            *expr = bound;
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let scope = self.locals.len();
        visit_mut::visit_arm_mut(self, arm);
        self.locals.truncate(scope);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.locals.push(pattern.ident.clone());
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = self.in_macro(std::mem::take(&mut call.tokens));
    }
}
