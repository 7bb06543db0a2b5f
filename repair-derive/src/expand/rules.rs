//! Each rule twice: as a call that enforces it, and as a remark that states it in the schema.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, LitStr};

use super::normalize::is_rewritten;
use super::place;
use crate::attr::{Bound, Kind, Rule, literal_number};
use crate::check::{Container, Variant};
use crate::cross::{self, Cross, binding};
use crate::model::{Field, Position};

/// The fields that some rule of the variant reads.
pub(super) fn read_fields(variant: &Variant<'_>) -> Vec<usize> {
    let is_read = |at: &usize| {
        let has_rule = variant.fields[*at].attrs.rules.iter().any(|rule| !matches!(rule.kind, Kind::Cross { .. }));
        has_rule || variant.crosses.iter().any(|cross| cross.operands.contains(at))
    };
    (0..variant.fields.len()).filter(is_read).collect()
}

/// `None` if the variant has no rules.
fn function_name(variant: &Variant<'_>, index: usize) -> Option<Ident> {
    let has_rules = !variant.is_skipped && (!variant.crosses.is_empty() || !read_fields(variant).is_empty());
    has_rules.then(|| format_ident!("__repair_rules_{index}"))
}

/// The variant's rules as one function, which takes `None` for a field that could not be decoded.
pub(super) fn function(container: &Container<'_>, variant: &Variant<'_>, index: usize) -> Option<TokenStream> {
    let name = function_name(variant, index)?;
    let parameters = read_fields(variant).into_iter().map(|at| {
        let (local, ty) = (binding(at), &variant.fields[at].original.ty);
        quote!(#local: ::core::option::Option<&#ty>)
    });
    let crosses_on =
        |field| variant.crosses.iter().filter(move |it| it.field == field).map(|it| cross_rule(variant, it));
    let on_fields = variant.fields.iter().enumerate().map(|(at, field)| {
        let mut rules = on_field(variant, at, |_| true);
        if is_rewritten(container, field) {
            rules = quote!(__checker.normalized(|__checker| { #rules }););
        }
        let crosses = crosses_on(Some(at));
        quote!(#rules #(#crosses)*)
    });
    let on_object = crosses_on(None);
    Some(quote! {
        #[inline]
        fn #name(__checker: &mut __p::Checker<'_>, #(#parameters),*) {
            #(#on_fields)*
            #(#on_object)*
        }
    })
}

/// The field's own rules that `is_wanted` picks, on its local.
pub(super) fn on_field(variant: &Variant<'_>, at: usize, is_wanted: fn(&Rule) -> bool) -> TokenStream {
    let field = &variant.fields[at];
    let place = place(variant, Some(field));
    let wanted = field.attrs.rules.iter().filter(|rule| is_wanted(rule));
    wanted.map(|rule| enforce(rule, &place, &subject(field, rule, &binding(at)))).collect()
}

/// The other rules see through an `Option` by themselves. A check takes the value inside, or the `Option` itself.
fn subject(field: &Field<'_>, rule: &Rule, local: &Ident) -> TokenStream {
    match (&rule.kind, field.option_of()) {
        (Kind::Check { function, .. }, Some(_)) if matches!(**function, Expr::Closure(_)) => {
            quote!(#local.and_then(::core::option::Option::as_ref))
        }
        (Kind::Check { .. }, Some(_)) => quote_spanned!(rule.span=> #local.and_then(__p::Argument::argument)),
        _ => quote!(#local),
    }
}

pub(super) fn call(
    variant: &Variant<'_>,
    index: usize,
    argument: impl Fn(Ident) -> TokenStream,
) -> Option<TokenStream> {
    let name = function_name(variant, index)?;
    let arguments = read_fields(variant).into_iter().map(binding).map(argument);
    Some(quote!(Self::#name(__checker, #(#arguments),*);))
}

pub(super) fn on_type(container: &Container<'_>, value: &TokenStream) -> TokenStream {
    container.attrs.rules.iter().map(|rule| enforce(rule, &quote!(__p::Place::HERE), value)).collect()
}

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn as_warning_if(is_warning: bool, rule: TokenStream) -> TokenStream {
    if is_warning { quote!(__checker.warn(|__checker| { #rule });) } else { rule }
}

fn enforce(rule: &Rule, place: &TokenStream, value: &TokenStream) -> TokenStream {
    as_warning_if(rule.is_warning, checker_call(rule, place, value))
}

fn checker_call(rule: &Rule, place: &TokenStream, value: &TokenStream) -> TokenStream {
    let span = rule.span;
    let message = optional(rule.message.as_ref());
    // The compiler blames this argument for a wrong type, and would point at the derive for a name of our own.
    let value = quote_spanned!(span=> ::core::convert::identity(#value));
    match &rule.kind {
        Kind::Range { low, high } => {
            let range = range(low.as_ref(), high.as_ref());
            quote_spanned!(span=> __checker.range(#place, #value, #range, #message);)
        }
        Kind::Days { low, high } => {
            let days = days(low.as_ref(), high.as_ref());
            quote_spanned!(span=> __checker.days(#place, #value, #days, #message);)
        }
        Kind::Length { min, max } => {
            let length = length(min.as_deref(), max.as_deref());
            quote_spanned!(span=> __checker.length(#place, #value, #length, #message);)
        }
        Kind::Pattern(_) | Kind::Email | Kind::Url | Kind::NonBlank => {
            let text = text_rule(&rule.kind);
            quote_spanned!(span=> {
                static __RULE: __p::TextRule = #text;
                __checker.text(#place, #value, &__RULE, #message);
            })
        }
        Kind::OneOf(choices) => {
            let (first, all) = (widened(&choices[0]), listed(choices));
            quote_spanned!(span=> __checker.one_of(#place, #value, #first, &#all, #message);)
        }
        Kind::UniqueItems => quote_spanned!(span=> __checker.unique_items(#place, #value, #message);),
        Kind::Each(rules) => {
            let rules = rules.iter().map(|rule| enforce(rule, &quote!(__p::Place::HERE), &quote!(__item)));
            let parameters = quote!(__checker, __item);
            quote_spanned!(span=> __checker.each(#place, #value, |#parameters| { #(#rules)* });)
        }
        // Through a closure, so that a function of `&str` takes a `String`.
        Kind::Check { function, context } => {
            let (method, call) = match context {
                None if matches!(**function, Expr::Closure(_)) => (quote!(check), quote!(#function)),
                None => (quote!(check), quote_spanned!(function.span()=> |__value| (#function)(__value))),
                Some(context) => (
                    quote!(check_with),
                    quote_spanned!(function.span()=> |__value, __context: &#context| (#function)(__value, __context)),
                ),
            };
            quote_spanned!(span=> __checker.#method(#place, #value, #call, #message);)
        }
        Kind::Grounded { or_none: false } => quote_spanned!(span=> __checker.grounded(#place, #value, #message);),
        Kind::Grounded { or_none: true } => {
            quote_spanned!(span=> __checker.grounded_or_none(#place, #value, #message);)
        }
        Kind::Confidence => quote_spanned!(span=> __checker.confidence(#place, #value, #message);),
        Kind::Cross { .. } => TokenStream::new(),
    }
}

fn cross_rule(variant: &Variant<'_>, cross: &Cross) -> TokenStream {
    let fields = || cross.operands.iter().map(|at| (*at, &variant.fields[*at]));
    let locals: Vec<_> = cross.operands.iter().copied().map(binding).collect();
    let operands = fields().map(|(at, field)| {
        let (name, place) = (&cross.names[at], place(variant, Some(field)));
        quote!((#name, #place))
    });
    let shown =
        locals.iter().map(|local| quote!({ use __p::{Nested as _, Unchecked as _}; (&__p::Foreign(#local)).scalar() }));
    let (place, message) =
        (place(variant, cross.field.map(|at| &variant.fields[at])), optional(cross.message.as_ref()));
    let (text, truth) = (cross.text_of(&cross.condition), cross::truth(cross));
    let tolerance = optional(cross.tolerance.as_deref().map(number));
    let evaluation = Ident::new("__x", cross.span);
    let rule = quote! {
        if let (#(::core::option::Option::Some(#locals),)*) = (#(#locals,)*) {
            use __p::cross::{LiftOperand as _, LiftOption as _, LiftPlain as _};
            let #evaluation = __p::cross::Evaluation::new(#tolerance);
            let __truth = #truth;
            let __rule = &__p::CrossRule { place: #place, text: #text, message: #message, operands: &[#(#operands),*] };
            __checker.cross(__rule, #evaluation, __truth, || [#(#shown),*]);
        }
    };
    as_warning_if(cross.is_warning, rule)
}

/// Calls on a `Note` that state the rules. With `in_words`, they add no keywords.
pub(super) fn remarks(rules: &[Rule], in_words: bool) -> TokenStream {
    let remark = |rule: &Rule| {
        let stated = match &rule.kind {
            Kind::Range { low, high } => stated(quote!(Range), range(low.as_ref(), high.as_ref())),
            Kind::Length { min, max } => stated(quote!(Length), length(min.as_deref(), max.as_deref())),
            Kind::Pattern(_) | Kind::Email | Kind::Url | Kind::NonBlank => stated(quote!(Text), text_rule(&rule.kind)),
            Kind::OneOf(choices) => {
                let all = listed(choices);
                stated(quote!(OneOf), quote!(#all.into()))
            }
            Kind::UniqueItems => quote!(__p::Rule::UniqueItems),
            Kind::Each(rules) if !in_words => {
                let inner = remarks(rules, false);
                return quote!(.each(__p::Note::new("each") #inner));
            }
            Kind::Check { .. } => return rule.message.iter().map(|message: &LitStr| quote!(.says(#message))).collect(),
            Kind::Days { low, high } => {
                let days = days(low.as_ref(), high.as_ref());
                return quote!(.says(&#days.sentence()));
            }
            Kind::Confidence => return quote!(.confidence()),
            Kind::Grounded { or_none: false } => return quote!(.says("As the input states it.")),
            Kind::Each(_) | Kind::Cross { .. } | Kind::Grounded { .. } => return TokenStream::new(),
        };
        let message = optional(rule.message.as_ref());
        if in_words { quote!(.in_words(#stated)) } else { quote!(.rule(#stated, #message)) }
    };
    rules.iter().filter(|rule| !rule.is_warning).map(remark).collect()
}

fn stated(variant: TokenStream, rule: TokenStream) -> TokenStream {
    quote!(__p::Rule::#variant(#rule))
}

fn range(low: Option<&Bound>, high: Option<&Bound>) -> TokenStream {
    let [low, high] = [low, high].map(|bound| match bound.map(|bound| (number(&bound.value), bound.inclusive)) {
        None => quote!(__p::Bound::Open),
        Some((number, true)) => quote!(__p::Bound::Inclusive(#number)),
        Some((number, false)) => quote!(__p::Bound::Exclusive(#number)),
    });
    quote!(__p::Range { low: #low, high: #high })
}

fn days(low: Option<&Bound>, high: Option<&Bound>) -> TokenStream {
    let end = |bound: Option<&Bound>| optional(bound.map(|Bound { value, inclusive }| quote!((#value, #inclusive))));
    let [first, last] = [low, high].map(end);
    quote!(__p::Days { first: #first, last: #last })
}

fn length(min: Option<&Expr>, max: Option<&Expr>) -> TokenStream {
    let (min, max) = (min.map_or(quote!(0), |min| quote!(#min)), optional(max));
    quote!(__p::Length { min: #min, max: #max })
}

fn text_rule(kind: &Kind) -> TokenStream {
    match kind {
        Kind::Pattern(regex) => quote!(__p::TextRule::Pattern(__p::Pattern::new(#regex))),
        Kind::Email => quote!(__p::TextRule::Email),
        Kind::Url => quote!(__p::TextRule::Url),
        _ => quote!(__p::TextRule::NonBlank),
    }
}

fn listed(choices: &[Expr]) -> TokenStream {
    let choices = choices.iter().map(widened);
    quote!([#(__p::Listed::scalar(#choices)),*])
}

fn number(expr: &Expr) -> TokenStream {
    let expr = widened(expr);
    quote!(__p::ToNumber::to_number(#expr))
}

/// An expression of literals alone, in the widest type: as an `i32`, `5_000_000_000` would not compile.
fn widened(expr: &Expr) -> Expr {
    struct Widener {
        has_names: bool,
    }

    impl VisitMut for Widener {
        fn visit_lit_mut(&mut self, literal: &mut syn::Lit) {
            match literal {
                syn::Lit::Int(it) if it.suffix().is_empty() => {
                    *it = syn::LitInt::new(&format!("{}i128", it.base10_digits()), it.span())
                }
                syn::Lit::Float(it) if it.suffix().is_empty() => {
                    *it = syn::LitFloat::new(&format!("{}f64", it.base10_digits()), it.span())
                }
                _ => self.has_names = true,
            }
        }

        fn visit_path_mut(&mut self, path: &mut syn::Path) {
            self.has_names = true;
            visit_mut::visit_path_mut(self, path);
        }
    }

    let (mut wide, mut widener) = (expr.clone(), Widener { has_names: false });
    widener.visit_expr_mut(&mut wide);
    if widener.has_names { expr.clone() } else { wide }
}

/// Has the compiler check what the tokens do not show, such as the order of bounds that are not both literals.
pub(super) fn assertions(container: &Container<'_>) -> TokenStream {
    // A constant cannot name a type's parameters.
    if !container.input.generics.params.is_empty() {
        return TokenStream::new();
    }
    let rules = container.fields().flat_map(|field| &field.attrs.rules).flat_map(Rule::and_inner);
    let assertion = |rule: &Rule| {
        let (low, high) = match &rule.kind {
            Kind::Range { low: Some(low), high: Some(high) } => (&low.value, &high.value),
            Kind::Length { min: Some(min), max: Some(max) } => (min, max),
            _ => return None,
        };
        let span = literal_number(low).and(literal_number(high)).is_none().then(|| low.span())?;
        let (low, high) = (widened(low), widened(high));
        Some(quote_spanned! {span=>
            const _: () = ::core::assert!(
                __p::Constant(#low).approximate() <= __p::Constant(#high).approximate(),
                "no value lies between these bounds; write the lower one first",
            );
        })
    };
    // serde makes `None` of a flattened `Option` that has a fault, which is caught only where the derive sees it.
    let hides_option = |field: &Field<'_>| {
        let ty = &field.original.ty;
        (field.position == Position::Flattened && field.is_nested() && field.option_of().is_none()).then(|| {
            quote_spanned! {ty.span()=>
                const _: () = ::core::assert!(!<#ty as __Repairable>::__IS_OPTION, "write this flattened type as `Option<…>`");
            }
        })
    };
    rules.filter_map(assertion).chain(container.fields().filter_map(hides_option)).collect()
}
