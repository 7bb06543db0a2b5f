//! Our own words to a model. The messages of issues, and the words for a type, stand with their rules and shapes.

use std::fmt::Display;

use super::Reminder;
use crate::model::issue::Issues;
use crate::model::path::Path;
use crate::model::rules::DayOrder;
use crate::repair::Spec;

/// Raised whenever a first request is worded otherwise, since a profile's promise holds only for the words it was tuned on.
pub(crate) const WORDING_VERSION: u32 = 2;

const MOST_ISSUES_SENT: usize = 20;

pub(super) const REPLY_WITH_JSON: &str = "Reply with JSON only";
pub(super) const CALL_THE_TOOL: &str = "Call the tool with JSON arguments";
pub(super) const THINK_FIRST: &str = "Think inside <think></think> tags, then reply with JSON";
pub(super) const MAY_DECLINE: &str = "If the input holds no such thing, give \"no_answer\". Never make one up.";
pub(super) const ONE_PART: &str =
    "The input is one part of a longer text. Give only what this part states, and null for the rest.";
pub(super) const CUE: &str = "Give the JSON.";

pub(super) const ABOUT_DECLINING: &str = "Why the input does not hold it.";
pub(super) const ABOUT_REASONING: &str = "Think it through here first.";
pub(super) const EXAMPLE_REASONING: &str = "I take each value from the input.";
pub(super) const EXAMPLE_ACCEPTED: &str = "Accepted.";

pub(super) const NOT_VALID: &str = "That is not valid.";
pub(super) const ONE_CALL_ONLY: &str = "Not run. Make one call only.";

const IN_THIS_FORM: &str = ", in this form:";
const FROM_THE_INPUT: &str = "Take values from the input only; never make one up to pass a rule.";
const WHOLE_AGAIN: &str = "Give the whole JSON again, corrected.";

pub(super) fn in_form(lead: &str, form: &str) -> String {
    format!("{lead}{IN_THIS_FORM}\n{form}")
}

pub(crate) fn in_table(header: &str, part: &str) -> String {
    format!("(This goes on with a table whose columns are: {header})\n{part}")
}

/// Empty if nothing is set.
pub(super) fn about_locale(spec: &Spec) -> String {
    let numbers = spec.decimal_mark.map(|mark| match mark {
        ',' => "The input writes a decimal comma: 1.234,5 is 1234.5.",
        _ => "The input writes a decimal point: 1,234.5 is 1234.5.",
    });
    let dates = spec.day_order.map(|order| match order {
        DayOrder::DayFirst => "The input writes the day first: 05/03/2024 is 5 March.",
        DayOrder::MonthFirst => "The input writes the month first: 05/03/2024 is 3 May.",
    });
    numbers.into_iter().chain(dates).collect::<Vec<_>>().join(" ")
}

pub(super) fn only_this_item(item: &str) -> String {
    format!("Give this one item only, corrected: {item}")
}

pub(super) fn last_answer(answer: &str) -> String {
    format!("Your last answer was:\n{answer}")
}

pub(super) fn arguments_sent(arguments: &str, result: &str) -> String {
    format!("You sent:\n{arguments}\n{result}")
}

pub(super) fn invalid_answer(issues: &Issues) -> String {
    format!("That is not valid:\n{issues}\n{WHOLE_AGAIN} {FROM_THE_INPUT}")
}

pub(crate) fn invalid_arguments(issues: &Issues) -> String {
    let issues = capped(issues);
    format!("These arguments are not valid:\n{issues}\nCall the tool again with them corrected. {FROM_THE_INPUT}")
}

pub(super) fn annotated_answer(annotated: &str) -> String {
    format!("An earlier answer has the faults noted in it:\n{annotated}\n{WHOLE_AGAIN} {FROM_THE_INPUT}")
}

pub(super) fn start_afresh(issues: &Issues) -> String {
    format!("Earlier answers had these faults:\n{issues}\nWork out the JSON afresh. {FROM_THE_INPUT}")
}

pub(super) fn faulty_fields(issues: &Issues, landmarks: &str) -> String {
    format!("An earlier answer had these faults:\n{issues}\n{landmarks}{FROM_THE_INPUT}")
}

pub(super) fn landmark(place: impl Display, neighbours: &str) -> String {
    format!("{place} is the one with {neighbours}\n")
}

pub(super) fn only_these_values(form: &str) -> String {
    in_form("Give only these values", form)
}

pub(super) fn the_rest(list: &Path, count: usize, last_items: &str) -> String {
    let list = if list.is_root() { "the list".into() } else { format!("`{list}`") };
    format!(
        "Your reply was cut off after {count} items of {list}, which I have kept. They end with:\n{last_items}\n\
         Give the JSON in the same form, with only the items after those in {list}."
    )
}

pub(super) fn reminder(reminder: Reminder) -> &'static str {
    match reminder {
        Reminder::Empty => "Your last reply was empty. Give the JSON.",
        Reminder::StrayKeys => "Your last reply was too long. Give only the keys of the form, once each.",
        Reminder::WhiteSpace => "Your last reply ran on in white space. Give the JSON on one line.",
        Reminder::Repeated => "Your last reply repeated itself. Give each item once, and then end.",
        Reminder::Unsure => "Read the input again with care, then give the JSON.",
    }
}

/// As many issues as a model is told of.
pub(super) fn capped(issues: &Issues) -> Issues {
    let more = issues.omitted() + issues.len().saturating_sub(MOST_ISSUES_SENT);
    Issues::new(issues.iter().take(MOST_ISSUES_SENT).cloned().collect(), more)
}
