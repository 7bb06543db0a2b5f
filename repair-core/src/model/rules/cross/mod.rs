//! What a `cross` expression runs on.
//!
//! The derive rewrites each operator as a call on an [`Evaluation`]. Terms are `Option`s, and `None` is unknown.

mod amount;
mod operand;
mod time;
#[cfg(feature = "json-schema")]
pub(crate) mod written;

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

pub use self::amount::Amount;
use self::operand::{FromTerm, Plain, Summand};
pub use self::operand::{Leaf, LiftOperand, LiftOption, LiftPlain, Operand};
use self::time::Elapsed;
use super::Number;

/// A result, or what made it impossible.
type Outcome<T> = Result<T, &'static str>;

#[diagnostic::on_unimplemented(message = "`cross` cannot add these", label = "add numbers, or a duration to a date")]
pub trait Add<Right> {
    type Output;
    fn add(self, right: Right) -> Outcome<Self::Output>;
}

#[diagnostic::on_unimplemented(
    message = "`cross` cannot subtract these",
    label = "subtract numbers, dates or durations"
)]
pub trait Subtract<Right> {
    type Output;
    fn subtract(self, right: Right) -> Outcome<Self::Output>;
}

#[diagnostic::on_unimplemented(message = "`cross` cannot compare these", label = "both sides must be of one kind")]
pub trait Equate<Right> {
    fn equals(&self, right: &Right, tolerance: Option<Amount>) -> Outcome<bool>;
}

#[diagnostic::on_unimplemented(
    message = "`cross` cannot order these",
    label = "both sides must be of one ordered kind"
)]
pub trait Order<Right> {
    fn order(&self, right: &Right, tolerance: Option<Amount>) -> Outcome<Option<Ordering>>;
}

/// A term that a message can show.
pub trait Show {
    fn show(&self) -> Option<String> {
        None
    }
}

impl Add<Self> for Amount {
    type Output = Self;

    #[inline]
    fn add(self, right: Self) -> Outcome<Self> {
        Ok(self.plus(right))
    }
}

impl Subtract<Self> for Amount {
    type Output = Self;

    #[inline]
    fn subtract(self, right: Self) -> Outcome<Self> {
        Ok(self.plus(right.negated()))
    }
}

impl Equate<Self> for Amount {
    #[inline]
    fn equals(&self, right: &Self, tolerance: Option<Amount>) -> Outcome<bool> {
        Ok(self.compare(*right, tolerance) == Some(Ordering::Equal))
    }
}

impl Order<Self> for Amount {
    #[inline]
    fn order(&self, right: &Self, tolerance: Option<Amount>) -> Outcome<Option<Ordering>> {
        Ok(self.compare(*right, tolerance))
    }
}

impl Show for Amount {
    fn show(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Equate<Self> for bool {
    fn equals(&self, right: &Self, _: Option<Amount>) -> Outcome<bool> {
        Ok(self == right)
    }
}

impl Show for bool {}

impl<A: PartialEq<B> + ?Sized, B: ?Sized> Equate<Plain<'_, B>> for Plain<'_, A> {
    fn equals(&self, right: &Plain<'_, B>, _: Option<Amount>) -> Outcome<bool> {
        Ok(self.0 == right.0)
    }
}

impl<A: PartialOrd<B> + ?Sized, B: ?Sized> Order<Plain<'_, B>> for Plain<'_, A> {
    fn order(&self, right: &Plain<'_, B>, _: Option<Amount>) -> Outcome<Option<Ordering>> {
        Ok(self.0.partial_cmp(right.0))
    }
}

impl<T: ?Sized> Show for Plain<'_, T> {}

/// One run of one rule.
#[derive(Debug, Default)]
pub struct Evaluation {
    tolerance: Option<Amount>,
    fault: Cell<Option<&'static str>>,
    /// Set when plain Rust was handed a stand-in for an unknown term, which makes the whole rule unknown.
    guessed: Cell<bool>,
    /// What the calculated sides of a failed `==` came to.
    sides: RefCell<Vec<String>>,
}

const BY_ZERO: &str = "a division by zero";

type Term = Option<Amount>;

impl Evaluation {
    #[inline]
    pub fn new(tolerance: Option<Number>) -> Self {
        Self { tolerance: tolerance.map(Amount::from), ..Self::default() }
    }

    /// `None` if the rule holds; else what there is to say beside its operands.
    #[inline]
    pub(crate) fn verdict(self, truth: Option<bool>) -> Option<(Option<&'static str>, Vec<String>)> {
        let fault = self.fault.get();
        (fault.is_some() || truth == Some(false) && !self.guessed.get()).then(|| (fault, self.sides.into_inner()))
    }

    fn known<T>(&self, outcome: Outcome<T>) -> Option<T> {
        outcome.inspect_err(|fault| self.fault.set(Some(fault))).ok()
    }

    pub fn add<A: Add<B>, B>(&self, a: Option<A>, b: Option<B>) -> Option<A::Output> {
        self.known(a?.add(b?))
    }

    pub fn sub<A: Subtract<B>, B>(&self, a: Option<A>, b: Option<B>) -> Option<A::Output> {
        self.known(a?.subtract(b?))
    }

    pub fn mul(&self, a: Term, b: Term) -> Term {
        Some(a?.times(b?))
    }

    pub fn div(&self, a: Term, b: Term) -> Term {
        self.known(a?.over(b?).ok_or(BY_ZERO))
    }

    pub fn rem(&self, a: Term, b: Term) -> Term {
        self.known(a?.remainder(b?).ok_or(BY_ZERO))
    }

    pub fn neg(&self, a: Term) -> Term {
        a.map(Amount::negated)
    }

    pub fn abs(&self, a: Term) -> Term {
        a.map(Amount::magnitude)
    }

    pub fn whole(&self, a: Term, round: fn(f64) -> f64) -> Term {
        Some(a?.whole(round))
    }

    /// The smaller for `Ordering::Less`, the larger for `Ordering::Greater`.
    pub fn extreme(&self, a: Term, b: Term, side: Ordering) -> Term {
        if b?.compare(a?, None) == Some(side) { b } else { a }
    }

    /// A duration in whole units of so many seconds.
    pub fn in_units(&self, elapsed: Option<Elapsed>, seconds: i128) -> Term {
        self.known(elapsed?.in_units(seconds))
    }

    pub fn summand<T: Summand>(&self, item: &T) -> Term {
        item.amount()
    }

    /// A truth for plain Rust, as in `filter`: like SQL's `WHERE`, it takes only a definite true.
    pub fn holds(&self, truth: Option<bool>) -> bool {
        truth == Some(true)
    }

    pub fn sum(&self, mut terms: impl Iterator<Item = Term>) -> Term {
        terms.try_fold(Amount::integer(0), |sum, term| Some(sum.plus(term?)))
    }

    /// `names` holds the text of each side that a message should work out.
    pub fn eq<A, B>(&self, a: Option<A>, b: Option<B>, names: [Option<&str>; 2]) -> Option<bool>
    where
        A: Equate<B> + Show,
        B: Show,
    {
        let (a, b) = (a?, b?);
        let equal = self.known(a.equals(&b, self.tolerance))?;
        if !equal {
            let sides = names.into_iter().zip([&a as &dyn Show, &b]);
            let shown = sides.filter_map(|(name, side)| Some(format!("{} = {}", name?, side.show()?)));
            self.sides.borrow_mut().extend(shown);
        }
        Some(equal)
    }

    pub fn order<A: Order<B>, B>(&self, a: Option<A>, b: Option<B>, holds: fn(Ordering) -> bool) -> Option<bool> {
        Some(self.known(a?.order(&b?, self.tolerance))?.is_some_and(holds))
    }

    pub fn not(&self, a: Option<bool>) -> Option<bool> {
        a.map(|truth| !truth)
    }

    /// `||` if `decisive` is true, `&&` if it is false.
    pub fn join(&self, decisive: bool, a: Option<bool>, b: impl FnOnce() -> Option<bool>) -> Option<bool> {
        self.quantify(decisive, std::iter::once(a).chain(std::iter::once_with(b)))
    }

    /// `any` if `decisive` is true, `all` if it is false.
    pub fn quantify(&self, decisive: bool, truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
        let mut result = Some(!decisive);
        for truth in truths {
            match truth {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    /// Hands a term to plain Rust. `_witness` is never called: it names the type that Rust would have given it.
    pub fn lower<T: FromTerm<A>, A>(&self, term: Option<A>, _witness: impl FnOnce() -> T) -> T {
        self.cast(term)
    }

    pub fn cast<T: FromTerm<A>, A>(&self, term: Option<A>) -> T {
        let lowered = term.and_then(|term| self.known(T::from_term(term).ok_or("a result that its type cannot hold")));
        self.guessed.set(self.guessed.get() || lowered.is_none());
        lowered.unwrap_or_default()
    }
}
