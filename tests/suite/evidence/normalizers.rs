use std::collections::{BTreeMap, BTreeSet};

use repair_core::{Repairable, parse};
use serde::Deserialize;

use super::{doubts, extracted};
use crate::support::*;

fn digits(text: String) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

#[derive(Debug, Deserialize, Repairable)]
struct Account {
    #[repair(trim, uppercase, pattern("^[A-Z]{2}$"))]
    country: String,
    #[repair(grounded, normalize = digits, length(7, 7))]
    phone: String,
    #[repair(trim, lowercase)]
    mail: Option<String>,
}

const ACCOUNT: &str = r#"{"country": " de ", "phone": "555-01 23", "mail": "A@B.org "}"#;

#[tokio::test]
async fn rules_see_the_normal_form_and_grounding_the_written_one() {
    let done = extracted::<Account>("de, 555-01 23, A@B.org", ACCOUNT).await;
    let Account { country, phone, mail } = &done.value;
    assert_eq!([country, phone, mail.as_ref().unwrap()], ["DE", "5550123", "a@b.org"]);
    assert_eq!(done.report.field("phone").unwrap().span(), Some(4..13));
    assert!(doubts(&done.report).is_empty());
}

#[test]
fn a_normal_form_that_breaks_a_rule_is_an_issue_beside_other_faults() {
    let issues = issues::<Account>(r#"{"country": " de ", "phone": "555-01", "mail": {"a": 1}}"#);
    let paths: Vec<_> = issues.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(BTreeSet::from_iter(paths), ["mail", "phone"].into(), "{issues}");
}

#[test]
fn the_rules_behind_a_function_are_not_told() {
    let schema = repair_core::schema::<Account>().to_value();
    assert_eq!(schema["properties"]["phone"].get("minLength"), None);
    assert!(schema["properties"]["country"].get("pattern").is_some());
}

#[test]
fn normalizers_reach_into_containers_and_sets() {
    #[derive(Deserialize, Repairable)]
    struct Post {
        #[repair(trim, lowercase)]
        tags: BTreeSet<String>,
    }
    assert_eq!(parse::<Post>(r#"{"tags": [" B", "a "]}"#).unwrap().value.tags, ["a".into(), "b".into()].into());

    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Repairable)]
    struct Tag(#[repair(lowercase)] String);
    #[derive(Debug, PartialEq, Deserialize, Repairable)]
    enum Holder {
        Boxed(Box<Tag>),
        Listed {
            #[repair(trim)]
            words: Vec<String>,
        },
    }
    type All = (BTreeMap<String, Option<Tag>>, Vec<Holder>);

    let reply = r#"[{"K": "C"}, [{"Boxed": "D"}, {"Listed": {"words": [" e "]}}]]"#;
    let (map, holders) = parse::<All>(reply).unwrap().value;
    let tag = |text: &str| Tag(text.into());
    assert_eq!(parse::<BTreeSet<Tag>>(r#"["A"]"#).unwrap().value, [tag("a")].into());
    assert_eq!(map, [("K".into(), Some(tag("c")))].into());
    assert_eq!(holders, [Holder::Boxed(tag("d").into()), Holder::Listed { words: vec!["e".into()] }]);
}
