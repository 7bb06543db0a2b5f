//! `sum(lines[].amount)`, as a schema writes it, becomes `lines.iter().map(|item| item.amount).sum::<f64>()`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote_spanned};
use syn::{Error, Result};

/// Rewrites each `sum`, `all` and `any` over `[]`.
pub(super) fn with_iterators(tokens: TokenStream) -> Result<TokenStream> {
    let mut rewritten = Vec::<TokenTree>::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            rewritten.push(token);
            continue;
        };
        let is_method = matches!(rewritten.iter().nth_back(1), Some(TokenTree::Punct(dot)) if dot.as_char() == '.');
        match rewritten.last() {
            Some(TokenTree::Ident(name))
                if ["sum", "all", "any"].iter().any(|it| name == it) && !is_method && has_items(group.stream()) =>
            {
                let call = over_items(name, group)?;
                rewritten.pop();
                rewritten.extend(call);
            }
            Some(TokenTree::Ident(name))
                if is_items(&token) && !["in", "if", "else"].iter().any(|word| name == word) =>
            {
                return Err(Error::new(
                    group.span(),
                    "`[]` stands for a list's items only inside `sum(…)`, `all(…)` or `any(…)`",
                ));
            }
            _ => rewritten.push(regrouped(group, with_iterators(group.stream())?)),
        }
    }
    Ok(rewritten.into_iter().collect())
}

fn over_items(function: &Ident, arguments: &Group) -> Result<TokenStream> {
    let span = function.span();
    let item = format_ident!("item", span = span);
    let mut lists = Vec::new();
    let body = with_item(arguments.stream(), &item, &mut lists);
    let list = &lists[0];
    if lists.iter().any(|other| other.to_string() != list.to_string()) {
        return Err(Error::new(
            span,
            "`[]` takes one list here; for others, write `list.iter().map(|item| …).sum::<f64>()`",
        ));
    }
    Ok(match function.to_string().as_str() {
        "sum" => quote_spanned!(span=> #list.iter().map(|#item| #body).sum::<f64>()),
        _ => quote_spanned!(span=> #list.iter().#function(|#item| #body)),
    })
}

/// Puts `item` in the place of each `a.b[]`, and adds `a.b` to `lists`.
fn with_item(tokens: TokenStream, item: &Ident, lists: &mut Vec<TokenStream>) -> TokenStream {
    let mut rewritten = Vec::<TokenTree>::new();
    let is_in_path = |token: &&TokenTree| match token {
        TokenTree::Punct(mark) => mark.as_char() == '.',
        other => matches!(other, TokenTree::Ident(_)),
    };
    for token in tokens {
        match &token {
            _ if is_items(&token) => {
                let start = rewritten.len() - rewritten.iter().rev().take_while(is_in_path).count();
                lists.push(rewritten.drain(start..).collect());
                rewritten.push(item.clone().into());
            }
            TokenTree::Group(group) => rewritten.push(regrouped(group, with_item(group.stream(), item, lists))),
            _ => rewritten.push(token),
        }
    }
    rewritten.into_iter().collect()
}

fn is_items(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket && group.stream().is_empty())
}

fn has_items(tokens: TokenStream) -> bool {
    tokens
        .into_iter()
        .any(|token| is_items(&token) || matches!(token, TokenTree::Group(group) if has_items(group.stream())))
}

fn regrouped(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut new = Group::new(group.delimiter(), tokens);
    new.set_span(group.span());
    new.into()
}
