//! The reading policy, case by case.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use repair_core::{Code, FixKind, Parser, Repairable, parse};
use repair_tests::types::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{fixture, issues};

#[derive(Deserialize)]
struct Case {
    id: String,
    kind: String,
    #[serde(rename = "type")]
    type_name: String,
    reply: String,
    expect: Expect,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Expect {
    Value(Value),
    Issues(BTreeSet<String>),
    Code(Code),
    Either(Vec<Expect>),
}

type Outcome = Result<(Value, usize), repair_core::Issues>;

impl Expect {
    fn is_met_by(&self, outcome: &Outcome) -> bool {
        match (self, outcome) {
            (Self::Either(options), _) => options.iter().any(|option| option.is_met_by(outcome)),
            (Self::Value(wanted), Ok((value, _))) => is_same(value, wanted),
            (Self::Issues(paths), Err(issues)) => {
                *paths == issues.iter().map(|issue| issue.path().to_string()).collect()
            }
            (Self::Code(code), Err(issues)) => issues.iter().any(|issue| issue.code() == *code),
            _ => false,
        }
    }
}

/// As `==`, but 5 and 5.0 are the same number.
fn is_same(got: &Value, wanted: &Value) -> bool {
    match (got, wanted) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => got == wanted,
    }
}

fn read<T: Repairable + Serialize>(reply: &str) -> Outcome {
    parse::<T>(reply).map(|parsed| (json!(parsed.value), parsed.fixes.len()))
}

fn read_as(type_name: &str, reply: &str) -> Outcome {
    macro_rules! by_name {
        ($($name:ident)*) => {
            match type_name {
                $(stringify!($name) => read::<$name>(reply),)*
                other => panic!("no type {other}"),
            }
        };
    }
    by_name!(Contact Order Item Ticket Priority Note Action Outline Contacts Scores Value)
}

fn cases() -> Vec<Case> {
    let text = std::fs::read_to_string(fixture("reply-cases.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn assert_all(variant: impl Fn(&Case) -> Option<String>) {
    let (mut misses, mut count) = (Vec::new(), 0);
    for case in cases() {
        let Some(reply) = variant(&case) else { continue };
        let outcome = read_as(&case.type_name, &reply);
        count += 1;
        if !case.expect.is_met_by(&outcome) {
            misses.push(format!("{}: {reply:?}\n  wanted {:?}\n  got {outcome:?}", case.id, case.expect));
        }
    }
    assert!(count > 20 && misses.is_empty(), "{} of {count}:\n{}", misses.len(), misses.join("\n"));
}

#[test]
fn every_case_gives_what_the_policy_says() {
    assert_all(|case| Some(case.reply.clone()));
}

#[test]
fn a_clean_reply_has_no_fixes() {
    for case in cases().iter().filter(|case| case.kind == "clean") {
        assert_eq!(read_as(&case.type_name, &case.reply).unwrap().1, 0, "{}", case.id);
    }
}

#[test]
fn windows_line_ends_change_nothing() {
    let has_break_in_value = |case: &Case| format!("{:?}", case.expect).contains("\\n");
    assert_all(|case| (!has_break_in_value(case)).then(|| case.reply.replace("\r\n", "\n").replace('\n', "\r\n")));
}

#[test]
fn reasoning_and_blank_lines_around_a_reply_change_nothing() {
    assert_all(|case| Some(format!("\u{feff}\n\n  {}  \n\n", case.reply)));
    assert_all(|case| Some(format!("<think>Maybe {{\"name\": \"x\"}} or [1, 2].</think>\n{}", case.reply)));
}

#[test]
fn numbers_in_other_spellings_convert_exactly_or_not_at_all() {
    let float = |text: &str| parse::<Vec<f64>>(&json!([text]).to_string()).ok().map(|parsed| parsed.value[0]);
    for text in [
        "1234.5",
        "1,234.50",
        "1.234,50",
        "1 234,50",
        "1\u{a0}234,5",
        "1'234.50",
        "$1,234.50",
        "1.234,50 €",
        "１２３４．５",
    ] {
        assert_eq!(float(text), Some(1234.5), "{text}");
    }
    for text in ["1,234", "45%", "1.2k", "12,34,5", "1/2", "10²", "3-4", "NaN", "1e999", "$5 €"] {
        assert_eq!(float(text), None, "{text}");
    }
    assert_eq!(parse::<Vec<u64>>(r#"["18446744073709551615", 1e3]"#).unwrap().value, [u64::MAX, 1000]);
    assert_eq!(parse::<Vec<f32>>("[1e39]").unwrap_err().len(), 1);
}

#[test]
fn dates_in_other_spellings_convert_when_they_have_one_reading() {
    let date =
        |text: &str| parse::<Vec<NaiveDate>>(&json!([text]).to_string()).map(|parsed| parsed.value[0].to_string());
    for text in [
        "March 25th, 2024",
        "25 Mar 2024",
        "25.03.2024",
        "3/25/2024",
        "2024.3.25",
        "2024年3月25日",
        "Monday, 25 March 2024",
    ] {
        assert_eq!(date(text).as_deref(), Ok("2024-03-25"), "{text}");
    }
    for text in ["March 2024", "25/03/24", "2024-02-30", "Tuesday, 25 March 2024", "tomorrow"] {
        assert!(date(text).is_err(), "{text}");
    }
    assert!(date("03/05/2024").unwrap_err().to_string().contains("2024-03-05 or 2024-05-03"));
}

#[test]
fn a_fix_has_a_kind_and_a_place() {
    let parsed = parse::<Contacts>("Here:\n[{'name': \"Ян\", \"Age\": \"34\", \"email\": \"a@b.io\",}]").unwrap();
    let fixes: Vec<_> = parsed.fixes.iter().map(ToString::to_string).collect();
    let wanted = [
        "line 2, column 1: fixed text around the JSON",
        "line 2, column 3: fixed single or curly quotes",
        "line 2, column 47: fixed a trailing comma",
        "[0].age: fixed another spelling of the key",
        "[0].age: fixed a value in another type or notation",
    ];
    assert_eq!(fixes, wanted);
    assert_eq!(parsed.fixes[4].kind(), FixKind::Converted);
}

#[test]
fn a_strict_parser_turns_every_fix_into_an_issue() {
    for case in cases().iter().filter(|case| case.type_name == "Contact") {
        let strict = Parser::<Contact>::new().strict().parse(&case.reply);
        match parse::<Contact>(&case.reply) {
            Ok(parsed) if parsed.fixes.is_empty() => assert!(strict.is_ok(), "{}", case.id),
            Ok(_) => assert!(strict.unwrap_err().iter().all(|issue| issue.code() == Code::Strict), "{}", case.id),
            Err(_) => assert!(strict.is_err(), "{}", case.id),
        }
    }
}

#[test]
fn limits_refuse_or_count() {
    let code = |parser: Parser<Value>, reply: &str| {
        parser.parse(reply).err().and_then(|issues| Some(issues.iter().next()?.code()))
    };
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    assert_eq!(code(Parser::new(), &nested(128)), None);
    assert_eq!(code(Parser::new(), &nested(129)), Some(Code::TooDeep));
    assert_eq!(code(Parser::new().max_depth(2), &nested(3)), Some(Code::TooDeep));
    assert_eq!(code(Parser::new(), &" ".repeat((16 << 20) + 1)), Some(Code::TooLarge));
    assert_eq!(code(Parser::new().max_reply_bytes(3), "[ 1]"), Some(Code::TooLarge));

    let issues = parse::<Vec<u8>>(&json!(vec!["x"; 250]).to_string()).unwrap_err();
    assert_eq!((issues.len(), issues.omitted()), (100, 150));
    let parsed = parse::<Vec<u8>>(&json!(vec!["7"; 250]).to_string()).unwrap();
    assert_eq!((parsed.fixes.len(), parsed.omitted_fixes, parsed.value.len()), (100, 150, 250));
}

/// With quadratic or exponential work, none of these would finish.
#[test]
fn degenerate_replies_get_an_answer() {
    let note = r#"{"title": "t", "body": "b"}"#;
    assert!(parse::<Note>(&"{".repeat(200_000)).is_err());
    assert!(parse::<Note>(&format!("{}{note}", "use {x} or [y] ".repeat(20_000))).is_ok());
    assert!(parse::<Note>(&format!("{}{note}", r#"{"n": 1} "#.repeat(20_000))).is_ok());
    assert!(parse::<Note>(&format!(r#"{{"title": "t", "body": "{}"#, r#"a", b"#.repeat(40_000))).is_err());

    #[derive(Debug, Deserialize, Repairable)]
    #[serde(untagged)]
    enum Chain {
        Left { next: Box<Chain>, left: u8 },
        Right { next: Box<Chain>, right: u8 },
        End(u8),
    }
    let chain = |end: &str| r#"{"next": "#.repeat(60) + end + &r#", "right": 1}"#.repeat(60);
    assert_eq!(issues::<Chain>(&chain("1")), "");
    assert!(issues::<Chain>(&chain("true")).starts_with(&"next.".repeat(59)));
}
