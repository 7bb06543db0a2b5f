//! Every shape that serde has: rules run in each, and issues use the JSON's names.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::num::NonZeroU8;

use repair_core::{Code, Layer, Parser, Repairable, parse, schema, validate};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Person, issues};

macro_rules! shapes {
    ($($item:item)*) => {$(
        #[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)]
        $item
    )*};
}

const MOST_SEATS: u8 = 9;

shapes! {
    pub(crate) struct Percent(#[range(0, 100)] u8);

    pub(crate) struct Pair(#[range(min = 1)] i32, #[non_blank] String);

    pub(crate) struct Unit;

    #[serde(transparent)]
    pub(crate) struct Sku {
        #[pattern("^[A-Z]{2}[0-9]+$")]
        code: String,
    }

    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    pub(crate) struct Renamed {
        #[range(1, MOST_SEATS)]
        seat_count: u8,
        #[serde(rename = "e-mail", alias = "mail")]
        #[email]
        address: String,
        #[one_of("aisle", "window")]
        r#type: String,
        #[serde(default)]
        #[length(max = 2)]
        extra_bags: Vec<Percent>,
        #[serde(skip)]
        cache: u64,
    }

    #[serde(rename_all = "snake_case", rename_all_fields = "UPPERCASE")]
    pub(crate) enum External {
        Nothing,
        One(#[range(0, 9)] u8),
        Two(u8, #[length(1, 3)] String),
        #[cross(low < high)]
        Named { low: i32, high: i32 },
    }

    #[serde(tag = "kind")]
    pub(crate) enum Internal {
        Circle { #[range(gt = 0)] radius: f64 },
        #[serde(alias = "Human")]
        Owner(Person),
        #[serde(other)]
        Unknown,
    }

    #[serde(tag = "t", content = "c")]
    pub(crate) enum Adjacent {
        Off,
        Level(Percent),
        Span { #[range(min = 0)] from: i8, to: Option<i8> },
    }

    #[serde(untagged)]
    pub(crate) enum Untagged {
        Count(#[range(1, 5)] u8),
        Card { #[length(4, 4)] digits: String, holder: String },
        Bank { #[non_blank] iban: String, bic: Option<String> },
        Many(Vec<Percent>),
    }

    pub(crate) struct Page<T> {
        #[length(min = 1)]
        items: Vec<T>,
        next: Option<Box<Page<T>>>,
    }

    pub(crate) struct Flat {
        #[range(min = 1)]
        id: u32,
        #[serde(flatten)]
        person: Person,
        #[serde(flatten)]
        state: Adjacent,
    }

    pub(crate) struct Open {
        name: String,
        #[serde(flatten)]
        rest: BTreeMap<String, Percent>,
    }

    #[serde(default)]
    #[derive(Default)]
    pub(crate) struct Defaults {
        #[range(0, 5)]
        retries: u8,
        #[url]
        home: Option<String>,
    }

    pub(crate) struct Containers {
        #[unique_items]
        #[each(length(1, 4))]
        tags: Vec<String>,
        #[each(range(-1, 1))]
        weights: HashMap<String, f32>,
        by_number: BTreeMap<u16, Percent>,
        set: BTreeSet<u8>,
        queue: VecDeque<Option<Percent>>,
        fixed: [Percent; 2],
        tuple: (bool, Sku, char),
        count: NonZeroU8,
        wide: u64,
        anything: serde_json::Value,
    }

    pub(crate) struct Foreign {
        day: chrono::NaiveDate,
        at: chrono::DateTime<chrono::Utc>,
        civil: jiff::civil::Date,
        stamp: jiff::Timestamp,
        id: uuid::Uuid,
        link: url::Url,
        #[range(0, 100)]
        price: Decimal,
        ip: std::net::Ipv4Addr,
    }

    #[serde(try_from = "u8", into = "u8")]
    #[derive(Clone)]
    pub(crate) struct Even(u8);

    #[serde(from = "Person")]
    struct Greeting(String);

    struct Custom {
        #[serde(with = "as_text")]
        #[schemars(with = "String")]
        #[range(1, 10)]
        count: u32,
        #[repair(opaque)]
        other: Outside,
    }

    #[check(has_room, context = Capacity)]
    struct Party {
        #[repair(range(1, 99, message = "a party has 1 to 99 guests"), check(is_lucky))]
        guests: u8,
        #[repair(sensitive, length(4, 4))]
        pin: String,
    }
}

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        number.is_multiple_of(2).then_some(Self(number)).ok_or("must be even")
    }
}

impl From<Even> for u8 {
    fn from(even: Even) -> Self {
        even.0
    }
}

impl From<Person> for Greeting {
    fn from(person: Person) -> Self {
        Self(format!("Hello, {}", person.name))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
struct Outside {
    #[schemars(range(max = 3))]
    level: u8,
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(number: &u32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

struct Capacity(u8);

fn has_room(party: &Party, capacity: &Capacity) -> Result<(), String> {
    if party.guests <= capacity.0 { Ok(()) } else { Err(format!("the room holds {}", capacity.0)) }
}

fn is_lucky(guests: &u8) -> Result<(), &'static str> {
    if *guests == 13 { Err("not thirteen") } else { Ok(()) }
}

fn paths<T: Repairable>(reply: &str) -> Vec<String> {
    let mut paths: Vec<_> =
        parse::<T>(reply).err().into_iter().flatten().map(|issue| issue.path().to_string()).collect();
    paths.sort();
    paths
}

#[test]
fn structs_without_names() {
    assert_eq!(issues::<Percent>("101"), "expected an integer from 0 to 100, got 101");
    assert_eq!(paths::<Pair>(r#"[0, " "]"#), ["[0]", "[1]"]);
    assert_eq!(parse::<Unit>("null").unwrap().value, Unit);
    assert_eq!(paths::<Vec<Sku>>(r#"["AB1", "ab1"]"#), ["[1]"]);
}

#[test]
fn paths_use_serdes_names() {
    let reply = r#"{"seat_count": 10, "mail": "x", "type": "roof", "extraBags": [1, 200, 3], "cache": 1}"#;
    assert_eq!(paths::<Renamed>(reply), ["cache", "e-mail", "extraBags", "extraBags[1]", "seatCount", "type"]);
    let issues = parse::<Open>(r#"{"name": "n", "a/b": 101}"#).unwrap_err();
    assert_eq!(issues.iter().next().unwrap().path().pointer(), "/a~1b");
}

#[test]
fn all_four_enum_representations() {
    let external = r#"["nothing", {"one": 10}, {"two": [1, ""]}, {"named": {"LOW": 2, "HIGH": 1}}, "some"]"#;
    assert_eq!(paths::<Vec<External>>(external), ["[1].one", "[2].two[1]", "[3].named", "[4]"]);
    let internal =
        r#"[{"kind": "circle", "radius": 0}, {"kind": "Human", "name": "M", "age": 121}, {"kind": "Star"}, {}]"#;
    assert_eq!(paths::<Vec<Internal>>(internal), ["[0].radius", "[1].age", "[3].kind"]);
    let adjacent = r#"[{"t": "Off"}, {"t": "Level", "c": 101}, {"t": "Span", "c": {"from": -1, "to": "x"}}]"#;
    assert_eq!(paths::<Vec<Adjacent>>(adjacent), ["[1].c", "[2].c.from", "[2].c.to"]);
}

#[test]
fn an_untagged_enum_reports_its_closest_variant() {
    assert_eq!(paths::<Untagged>(r#"{"digits": "12", "holder": []}"#), ["digits", "holder"]);
    assert_eq!(paths::<Untagged>(r#"{"iban": " ", "bic": null}"#), ["iban"]);
    assert_eq!(paths::<Vec<Untagged>>("[9, [1, 101]]"), ["[0]", "[1][1]"]);
}

#[test]
fn rules_run_through_generics_and_recursion() {
    let reply = r#"{"items": [5], "next": {"items": [101], "next": {"items": []}}}"#;
    assert_eq!(paths::<Page<Percent>>(reply), ["next.items[0]", "next.next.items"]);
}

#[test]
fn flattened_fields_are_mended_and_checked() {
    let parsed = parse::<Flat>(r#"{"ID": "7", "Name": "M", "age": "34", "T": "level", "c": "5"}"#).unwrap();
    assert_eq!(json!(parsed.value), json!({"id": 7, "name": "M", "age": 34, "t": "Level", "c": 5}));
    assert_eq!(
        paths::<Flat>(r#"{"id": 0, "name": [], "age": 121, "t": "Level", "c": 101}"#),
        ["age", "c", "id", "name"]
    );
}

#[test]
fn defaults_fill_in_for_absent_and_null() {
    assert_eq!(parse::<Defaults>(r#"{"retries": null, "home": null}"#).unwrap().value, Defaults::default());
    assert_eq!(paths::<Defaults>(r#"{"retries": 6, "home": "/about"}"#), ["home", "retries"]);
}

#[test]
fn containers_point_at_the_item() {
    let reply = json!({
        "tags": ["a", "toolong", "a"], "weights": {"x": 2}, "by_number": {"1": 101, "one": 1}, "set": [1, 1],
        "queue": [null, 101], "fixed": [1], "tuple": [true, "no", "ab"], "count": 0, "wide": -1, "anything": [],
    });
    let wanted = [
        "by_number.1",
        "by_number.one",
        "count",
        "fixed",
        "queue[1]",
        "set[1]",
        "tags[1]",
        "tags[2]",
        "tuple[1]",
        "tuple[2]",
        "weights.x",
        "wide",
    ];
    assert_eq!(paths::<Containers>(&reply.to_string()), wanted);
}

#[test]
fn field_types_of_other_crates() {
    let reply = json!({"day": "soon", "at": "2024-01-01", "civil": 5, "stamp": "x", "id": "1", "link": "a b", "price": "100.01", "ip": "::1"});
    assert_eq!(paths::<Foreign>(&reply.to_string()), ["at", "civil", "day", "id", "ip", "link", "price", "stamp"]);
    assert_eq!(
        parse::<Vec<Decimal>>("[0.12345678901234567890123]").unwrap().value[0].to_string(),
        "0.12345678901234567890123"
    );
}

#[test]
fn conversions_run_the_rules_of_their_source() {
    assert_eq!(issues::<Vec<Even>>("[2, 3, 5]"), "[1]: must be even, got 3\n[2]: must be even, got 5");
    assert_eq!(paths::<Greeting>(r#"{"name": "M", "age": 121}"#), ["age"]);
    assert_eq!(parse::<Greeting>(crate::support::GOOD).unwrap().value.0, "Hello, Mira");
    assert_eq!(paths::<Custom>(r#"{"count": "11", "other": {"level": 4}}"#), ["count", "other.level"]);
}

#[test]
fn checks_get_their_context_or_say_that_it_is_missing() {
    let (reply, parser) = (r#"{"guests": 13, "pin": "1234"}"#, Parser::<Party>::new().context(Capacity(12)));
    assert_eq!(parser.parse(reply).unwrap_err().to_string(), "guests: not thirteen\nthe room holds 12");
    let party = Party { guests: 2, pin: "1234".into() };
    assert_eq!(parser.validate(&party), Ok(()));
    assert_eq!(
        validate(&party).unwrap_err().iter().map(|issue| issue.code()).collect::<Vec<_>>(),
        [Code::MissingContext]
    );
}

#[test]
fn a_sensitive_value_shows_nowhere() {
    let parser = Parser::<Party>::new().context(Capacity(12));
    for pin in [json!("7654321"), json!([7654321, 1]), json!({"7654321": 1})] {
        let issues = parser.parse(&json!({"guests": 0, "pin": pin}).to_string()).unwrap_err();
        let shown = format!("{issues} {issues:?} {}", json!(issues));
        assert!(
            shown.contains("pin") && shown.contains("a party has 1 to 99 guests") && !shown.contains("7654321"),
            "{shown}"
        );
    }
}

#[test]
fn every_layer_reports_in_one_round() {
    let reply = r#"{"id": 7, "items": [{"name": "", "quantity": "some", "price": 1}], "subtotal": 5, "discount": 6, "total": 1}"#;
    let issues = parse::<repair_tests::types::Order>(reply).unwrap_err();
    let found: Vec<_> = issues.iter().map(|issue| (issue.path().to_string(), issue.layer())).collect();
    let semantic = ["items[0].name", "id", "discount", ""].map(|path| (path.to_owned(), Layer::Semantic));
    assert_eq!(found, [&[("items[0].quantity".to_owned(), Layer::Structure)], &semantic[..]].concat());
}

#[test]
fn the_schema_keeps_declaration_order_and_plugs_into_schemars() {
    let text = schema::<Renamed>().to_string();
    assert!(
        ["seatCount", "e-mail", "\"type\":{", "extraBags"].map(|key| text.find(key).unwrap()).is_sorted(),
        "{text}"
    );
    assert_eq!(schemars::schema_for!(Renamed).to_value(), schema::<Renamed>().to_value());
}

#[test]
fn a_check_on_an_option_takes_the_value_or_the_option() {
    fn is_short(text: &str) -> Result<(), &'static str> {
        if text.len() < 3 { Ok(()) } else { Err("too long") }
    }

    fn is_listed(text: &str, list: &[&str]) -> Result<(), &'static str> {
        if list.contains(&text) { Ok(()) } else { Err("unlisted") }
    }

    fn is_given(number: &Option<u8>) -> Result<(), &'static str> {
        number.map(drop).ok_or("absent")
    }

    #[derive(Debug, Deserialize, Repairable)]
    struct Checked {
        #[check(is_short)]
        #[check(is_listed, context = Vec<&'static str>)]
        code: Option<String>,
        #[check(is_given)]
        #[check(|number| if *number > 0 { Ok(()) } else { Err("zero") })]
        number: Option<u8>,
    }

    let parser = repair_core::Parser::<Checked>::new().context(vec!["ab"]);
    let found = |reply| parser.parse(reply).unwrap_err().to_string();
    assert_eq!(found(r#"{"code": "abc", "number": 0}"#), "code: too long\ncode: unlisted\nnumber: zero");
    assert_eq!(found("{}"), "number: absent");
}
