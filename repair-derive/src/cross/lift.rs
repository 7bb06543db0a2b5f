//! Rewrites operators as calls on the runtime's `Evaluation`, which neither panic nor wrap.
//!
//! A *term* is an `Option`, with `None` for unknown. Calls, casts and indexing stay *plain* Rust, and a term that is
//! handed to them is lowered to the type that Rust would have given it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprBinary, ExprIf, ExprLit, ExprMethodCall, Lit, Stmt, UnOp, parse_quote};

use super::Cross;
use crate::attr::literal_number;

/// Methods of durations that count whole units, with the seconds in one.
const UNITS: [(&str, i128); 6] = [
    ("num_weeks", 604_800),
    ("num_days", 86_400),
    ("get_days", 86_400),
    ("num_hours", 3600),
    ("num_minutes", 60),
    ("num_seconds", 1),
];

/// An `Option<bool>`, given an `Evaluation` named `__x`.
pub(crate) fn truth(cross: &Cross) -> TokenStream {
    Lifter(cross).truth(&cross.condition)
}

#[derive(Clone, Copy)]
struct Lifter<'a>(&'a Cross);

impl Lifter<'_> {
    fn truth(self, expr: &Expr) -> TokenStream {
        let term = self.term(expr);
        quote_spanned!(expr.span()=> ::core::convert::identity::<::core::option::Option<bool>>(#term))
    }

    fn term(self, expr: &Expr) -> TokenStream {
        self.calculated(expr).or_else(|| self.branched(expr)).unwrap_or_else(|| {
            let plain = match bare(expr) {
                Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) if number.suffix().is_empty() => {
                    syn::parse_quote_spanned!(number.span()=> ::core::convert::identity::<i128>(#number))
                }
                Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) if number.suffix().is_empty() => {
                    syn::parse_quote_spanned!(number.span()=> ::core::convert::identity::<f64>(#number))
                }
                _ => self.plain(expr),
            };
            quote_spanned!(expr.span()=> (&&&__p::cross::Leaf(&(#plain))).lift())
        })
    }

    /// The term of an expression that the runtime calculates, or `None` for a plain one.
    fn calculated(self, expr: &Expr) -> Option<TokenStream> {
        match bare(expr) {
            Expr::Binary(binary) => self.binary(binary),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let inner = self.term(&unary.expr);
                Some(quote_spanned!(expr.span()=> __x.neg(#inner)))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                let inner = self.truth(&unary.expr);
                Some(quote_spanned!(expr.span()=> __x.not(#inner)))
            }
            Expr::MethodCall(call) => self.method(call),
            _ => None,
        }
    }

    /// The term of an `if`, a `match` or a block that ends in a calculation, so that it means there what it does outside.
    fn branched(mut self, expr: &Expr) -> Option<TokenStream> {
        if !self.ends_in_calculation(expr) {
            return None;
        }
        Some(match bare(expr) {
            Expr::If(ExprIf { cond, then_branch, else_branch: Some((_, otherwise)), .. }) => {
                let (then, otherwise) = (self.term(&parse_quote!(#then_branch)), self.term(otherwise));
                if binds(cond) {
                    let cond = self.plain(cond);
                    return Some(quote!((if #cond { #then } else { #otherwise })));
                }
                let cond = self.truth(cond);
                quote!(#cond.and_then(|__is_met| if __is_met { #then } else { #otherwise }))
            }
            Expr::Match(choice) => {
                let (subject, mut arms) = (self.plain(&choice.expr), choice.arms.clone());
                for arm in &mut arms {
                    let term = self.term(&arm.body);
                    self.visit_pat_mut(&mut arm.pat);
                    if !never_returns(&arm.body) {
                        *arm.body = parse_quote!({ #term });
                    }
                }
                quote!((match #subject { #(#arms)* }))
            }
            Expr::Block(block) => {
                let mut statements = block.block.stmts.clone();
                let Some(Stmt::Expr(last, None)) = statements.pop() else { return None };
                statements.iter_mut().for_each(|statement| self.visit_stmt_mut(statement));
                let last = self.term(&last);
                quote!(({ #(#statements)* #last }))
            }
            _ => return None,
        })
    }

    fn ends_in_calculation(self, expr: &Expr) -> bool {
        let of_block = |block: &syn::Block| matches!(block.stmts.last(), Some(Stmt::Expr(last, None)) if self.ends_in_calculation(last));
        match bare(expr) {
            Expr::If(ExprIf { then_branch, else_branch: Some((_, otherwise)), .. }) => {
                of_block(then_branch) || self.ends_in_calculation(otherwise)
            }
            Expr::Match(choice) => choice.arms.iter().any(|arm| self.ends_in_calculation(&arm.body)),
            Expr::Block(block) => of_block(&block.block),
            other => self.calculated(other).is_some(),
        }
    }

    fn binary(self, binary: &ExprBinary) -> Option<TokenStream> {
        let span = binary.op.span();
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            let (left, right) = (self.truth(&binary.left), self.truth(&binary.right));
            let decisive = matches!(binary.op, BinOp::Or(_));
            return Some(quote_spanned!(span=> __x.join(#decisive, #left, || #right)));
        }
        let (left, right) = (self.term(&binary.left), self.term(&binary.right));
        let order = |holds| quote_spanned!(span=> __x.order(#left, #right, ::core::cmp::Ordering::#holds));
        Some(match binary.op {
            BinOp::Add(_) => quote_spanned!(span=> __x.add(#left, #right)),
            BinOp::Sub(_) => quote_spanned!(span=> __x.sub(#left, #right)),
            BinOp::Mul(_) => quote_spanned!(span=> __x.mul(#left, #right)),
            BinOp::Div(_) => quote_spanned!(span=> __x.div(#left, #right)),
            BinOp::Rem(_) => quote_spanned!(span=> __x.rem(#left, #right)),
            BinOp::Eq(_) => {
                let names = [&binary.left, &binary.right].map(|side| self.name_if_worked_out(side));
                quote_spanned!(span=> __x.eq(#left, #right, [#(#names),*]))
            }
            BinOp::Ne(_) => quote_spanned!(span=> __x.not(__x.eq(#left, #right, [::core::option::Option::None; 2]))),
            BinOp::Lt(_) => order(quote!(is_lt)),
            BinOp::Le(_) => order(quote!(is_le)),
            BinOp::Gt(_) => order(quote!(is_gt)),
            BinOp::Ge(_) => order(quote!(is_ge)),
            _ => return None,
        })
    }

    /// A field or a literal shows its own value; of any other side, a message says what it came to.
    fn name_if_worked_out(self, side: &Expr) -> TokenStream {
        let text = self.0.text_of(side);
        if literal_number(side).is_some() || self.0.names.contains(&text) {
            return quote!(::core::option::Option::None);
        }
        quote!(::core::option::Option::Some(#text))
    }

    fn method(self, call: &ExprMethodCall) -> Option<TokenStream> {
        let (span, name) = (call.method.span(), call.method.to_string());
        let arguments: Vec<_> = call.args.iter().collect();
        match (name.as_str(), &arguments[..]) {
            ("sum", []) => {
                let terms = match bare(&call.receiver) {
                    Expr::MethodCall(map) if map.method == "map" => self.mapped(map, Self::term),
                    _ => None,
                };
                let items = self.plain(&call.receiver);
                let terms = terms.unwrap_or_else(|| quote_spanned!(span=> #items.map(|__item| __x.summand(&__item))));
                return Some(quote_spanned!(span=> __x.sum(#terms)));
            }
            ("all" | "any", [_]) => {
                let (truths, decisive) = (self.mapped(call, Self::truth)?, name == "any");
                return Some(quote_spanned!(span=> __x.quantify(#decisive, #truths)));
            }
            _ => {}
        }
        let receiver = self.calculated(&call.receiver)?;
        let method = &call.method;
        Some(match (name.as_str(), &arguments[..]) {
            ("abs", []) => quote_spanned!(span=> __x.abs(#receiver)),
            ("round" | "floor" | "ceil" | "trunc", []) => quote_spanned!(span=> __x.whole(#receiver, f64::#method)),
            ("min" | "max", [other]) => {
                let (other, side) = (self.term(other), if name == "min" { quote!(Less) } else { quote!(Greater) });
                quote_spanned!(span=> __x.extreme(#receiver, #other, ::core::cmp::Ordering::#side))
            }
            (_, []) => {
                let (_, seconds) = UNITS.iter().find(|(unit, _)| *unit == name)?;
                quote_spanned!(span=> __x.in_units(#receiver, #seconds))
            }
            _ => return None,
        })
    }

    /// `receiver.map(closure)`, where the call's closure gives what `lift` makes of its body.
    fn mapped(self, call: &ExprMethodCall, lift: fn(Self, &Expr) -> TokenStream) -> Option<TokenStream> {
        let Expr::Closure(closure) = call.args.first()? else { return None };
        let (items, inputs, body) = (self.plain(&call.receiver), &closure.inputs, lift(self, &closure.body));
        Some(quote_spanned!(call.method.span()=> #items.map(|#inputs| #body)))
    }

    fn plain(mut self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        self.visit_expr_mut(&mut expr);
        expr
    }
}

impl VisitMut for Lifter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let span = expr.span();
        let lowered = match bare(expr) {
            constant if is_constant(constant) => return,
            // Here `!` may be of bits, and `&&` may chain `let`s.
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Neg(_)) => None,
            Expr::Binary(ExprBinary { op: BinOp::And(_) | BinOp::Or(_), .. }) => None,
            Expr::Cast(cast) => {
                let ty = &cast.ty;
                self.calculated(&cast.expr)
                    .filter(|_| !is_truth(&cast.expr))
                    .map(|term| quote_spanned!(span=> __x.cast::<#ty, _>(#term)))
            }
            other if is_truth(other) => self.calculated(other).map(|term| quote_spanned!(span=> __x.holds(#term))),
            other => self.calculated(other).map(|term| quote_spanned!(span=> __x.lower(#term, || #other))),
        };
        match lowered.and_then(|tokens| syn::parse2(tokens).ok()) {
            Some(lowered) => *expr = lowered,
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// The expression without parentheses or a block around it.
fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        Expr::Block(block) => match &block.block.stmts[..] {
            [syn::Stmt::Expr(inner, None)] => bare(inner),
            _ => expr,
        },
        _ => expr,
    }
}

/// Whether a condition has a `let`.
fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => binds(&binary.left) || binds(&binary.right),
        other => matches!(other, Expr::Let(_)),
    }
}

fn never_returns(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Macro(call) if ["panic", "todo", "unreachable"].iter().any(|name| call.mac.path.is_ident(name)))
}

/// Literals take their type from their place, so in plain Rust they are left as they are.
fn is_constant(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => is_constant(&unary.expr),
        Expr::Binary(binary) => is_constant(&binary.left) && is_constant(&binary.right),
        _ => false,
    }
}

fn is_truth(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Binary(binary) => {
            !matches!(binary.op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_))
        }
        Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)),
        Expr::MethodCall(call) => call.method == "all" || call.method == "any",
        _ => false,
    }
}
