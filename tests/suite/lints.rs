//! The derive in a crate with strict lints, or with another name for ours.

use crate::support::issues;

mod strict {
    #![forbid(deprecated, non_snake_case, unreachable_patterns, unused_variables, unused_imports)]
    #![deny(warnings, elided_lifetimes_in_paths, trivial_casts)]

    #[derive(serde::Deserialize, repair_core::Repairable)]
    #[cross(low <= high)]
    pub(super) struct Span {
        #[range(0, 9)]
        pub(super) low: u8,
        pub(super) high: u8,
        pub(super) side: Option<Side>,
    }

    #[derive(Debug, PartialEq, serde::Deserialize, repair_core::Repairable)]
    pub(super) enum Side {
        Left,
        Right,
    }
}

mod excused {
    #![deny(warnings)]

    use repair_core as renamed;

    #[derive(serde::Deserialize, renamed::Repairable)]
    #[repair(crate = "renamed")]
    #[allow(non_snake_case)]
    pub(super) struct Legacy {
        #[range(1, 5)]
        pub(super) starCount: u8,
        #[deprecated]
        #[allow(dead_code)]
        pub(super) old: Option<u8>,
    }
}

#[test]
fn rules_run_under_forbidden_lints() {
    let span = repair_core::parse::<strict::Span>(r#"{"low": 1, "high": 2, "side": "Left"}"#).unwrap().value;
    assert_eq!((span.low, span.high, span.side), (1, 2, Some(strict::Side::Left)));
    assert_eq!(issues::<strict::Span>(r#"{"low": 3, "high": 2}"#), "must satisfy low <= high, got low = 3, high = 2");
}

#[test]
fn a_types_own_allowances_and_crate_path_reach_the_expansion() {
    assert_eq!(issues::<excused::Legacy>(r#"{"starCount": 6}"#), "starCount: expected an integer from 1 to 5, got 6");
}
