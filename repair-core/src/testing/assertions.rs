use std::collections::BTreeSet;

use crate::model::issue::Issues;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;

/// Asserts that a reply is a valid `T`, and gives the value.
///
/// # Panics
///
/// If the reply has issues, listing them.
#[track_caller]
pub fn assert_valid<T: Repairable>(reply: &str) -> T {
    valid(&Parser::new(), reply)
}

/// As [`assert_valid`], for a reply to this input. A type with `grounded` needs that.
///
/// # Panics
///
/// If the reply has issues, listing them.
#[track_caller]
pub fn assert_valid_for<T: Repairable>(input: &str, reply: &str) -> T {
    valid(&Parser::new().input(input), reply)
}

#[track_caller]
fn valid<T: Repairable>(parser: &Parser<T>, reply: &str) -> T {
    match parser.parse(reply) {
        Ok(parsed) => parsed.value,
        Err(issues) => panic!("expected a valid {}, but the reply has issues:\n{issues}", parser.schema().title()),
    }
}

/// Asserts that a reply is rejected at exactly these paths, in any order, and gives the issues. The root is `""`.
///
/// # Panics
///
/// If the reply is valid, or has issues at other paths.
#[track_caller]
pub fn assert_rejected<T: Repairable>(reply: &str, paths: &[&str]) -> Issues {
    rejected(&Parser::<T>::new(), reply, paths)
}

/// As [`assert_rejected`], for a reply to this input. A type with `grounded` needs that.
///
/// # Panics
///
/// If the reply is valid, or has issues at other paths.
#[track_caller]
pub fn assert_rejected_for<T: Repairable>(input: &str, reply: &str, paths: &[&str]) -> Issues {
    rejected(&Parser::<T>::new().input(input), reply, paths)
}

#[track_caller]
fn rejected<T: Repairable>(parser: &Parser<T>, reply: &str, paths: &[&str]) -> Issues {
    let Err(issues) = parser.parse(reply) else { panic!("expected issues at {paths:?}, but the reply is valid") };
    let found: BTreeSet<_> = issues.iter().map(|issue| issue.path().to_string()).collect();
    let is_as_expected = found == paths.iter().map(|path| (*path).to_owned()).collect();
    assert!(is_as_expected, "expected issues at {paths:?}, but they are at {found:?}:\n{issues}");
    issues
}
