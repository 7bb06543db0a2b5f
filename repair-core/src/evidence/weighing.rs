//! From an answer and its document to each field's span, confidence and doubts.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use super::claims::Claims;
use super::labels::Labels;
use super::statements::Statements;
use super::{Context, Doubt, Field, Leaf, Leaves, Survey, misplaced, unclaimed};
use crate::model::issue::{Code, Excerpt, Issue};
use crate::model::path::Segment;
use crate::parse::answer::Answer;
use crate::parse::search::Sought;

/// A value with two readings is settled if one of its first so many places has just one.
const PLACES_COMPARED: usize = 8;

pub(crate) struct Weighed {
    pub(crate) fields: Vec<Field>,
    pub(crate) warnings: Vec<Issue>,
}

pub(crate) fn weigh(answer: &Answer, context: &Context) -> Weighed {
    let is_item = context.preceding.is_item;
    let labels = Labels::new(context.schema.shape());
    let leaves = Leaves::new(&answer.json, context.schema.shape(), &labels);
    // Each of many items would go through the whole text again.
    let statements = if is_item { Statements::default() } else { Statements::new(&context.source, &labels) };
    let survey = Survey { source: &context.source, labels: &labels, statements };
    // A value from a part of a long text has its place already, and the whole is searched only for others.
    let searched = LazyCell::new(|| context.place(&survey, &leaves));
    let span_of = |(index, leaf): (usize, &Leaf)| match answer.facts.get(&leaf.path).and_then(|it| it.origin.as_ref()) {
        Some(origin) => origin.span.clone(),
        None if leaf.sought.is_some() => searched[index].clone(),
        None => None,
    };
    let spans: Vec<_> = leaves.all.iter().enumerate().map(span_of).collect();
    let mut fields: Vec<_> =
        leaves.all.iter().zip(&spans).map(|(leaf, span)| field(leaf, span.clone(), context)).collect();
    add_history(&mut fields, &leaves, answer, context);
    add_confidence(&mut fields, &leaves, answer, context);
    if is_item {
        return Weighed { fields, warnings: Vec::new() };
    }
    let claims = Claims::new(spans.iter().flatten().cloned());
    let check =
        misplaced::Check { survey: &survey, leaves: &leaves, spans: &spans, claims: &claims, locale: context.locale };
    for index in check.misplaced() {
        fields[index].add_doubt(Doubt::Misplaced);
    }
    Weighed { fields, warnings: incomplete_lists(&survey, &leaves, &spans, &claims, answer) }
}

/// With the doubts that its own span gives.
fn field(leaf: &Leaf<'_>, span: Option<Range<usize>>, context: &Context) -> Field {
    let source = &context.source;
    let document = source.document();
    let shown = if leaf.is_sensitive { None } else { span.clone() };
    let mut field = Field {
        path: leaf.path.clone(),
        quote: shown.and_then(|span| document.text().get(span)).map(Box::from),
        place: span.clone().and_then(|span| document.place(span)),
        span: span.clone(),
        confidence: None,
        chance_of_null: None,
        doubts: Vec::new(),
        is_sure: None,
    };
    let has_text = || !source.text().trim_start().is_empty();
    let doubts = match &span {
        Some(span) => [
            document.is_hard_to_read(span.clone()).then_some(Doubt::HardToRead),
            is_ambiguous(leaf, span, context).then_some(Doubt::Ambiguous),
        ],
        None if has_text() => [leaf.is_expected.then_some(Doubt::NotInInput), None],
        None => [(!leaf.is_inferred).then_some(Doubt::Unchecked), None],
    };
    for doubt in doubts.into_iter().flatten().chain(leaf.is_rounded.then_some(Doubt::Repaired)) {
        field.add_doubt(doubt);
    }
    field
}

fn is_ambiguous(leaf: &Leaf<'_>, span: &Range<usize>, context: &Context) -> bool {
    let Context { source, locale, .. } = context;
    let sought = match leaf.sought {
        // A plain string may hold a date.
        Some(Sought::Text(text)) if source.text().get(span.clone()) != Some(text) && super::placing::is_day(text) => {
            Sought::Date(text)
        }
        Some(sought) => sought,
        None => return false,
    };
    let is_ambiguous = |span: &Range<usize>| source.is_ambiguous(sought, span, *locale, leaf.is_whole);
    let is_said_plainly =
        || matches!(sought, Sought::Date(_)) && !source.find(sought, *locale, PLACES_COMPARED).iter().all(is_ambiguous);
    is_ambiguous(span) && !is_said_plainly()
}

/// The doubts that come of how the answer was reached, and of its rules.
fn add_history(fields: &mut [Field], leaves: &Leaves<'_>, answer: &Answer, context: &Context) {
    // Many items may mark one list, whose leaves are then gone through once.
    let mut marks = HashSet::new();
    for (path, facts) in answer.facts.iter() {
        let under = leaves.under(path);
        if facts.is_disputed {
            marks.insert((under.clone(), Doubt::Disputed));
        } else if facts.is_repaired {
            marks.insert((under.clone(), Doubt::Repaired));
        }
        marks.extend(facts.is_removed.then_some((under, Doubt::Removed)));
    }
    let broken = answer.warnings.iter().chain(&context.issues).map(|issue| (issue, Doubt::Warned));
    for (issue, doubt) in broken.chain(answer.unchecked.iter().map(|rule| (rule, Doubt::Unchecked))) {
        marks.extend(read_by(issue, leaves).into_iter().map(|under| (under, doubt)));
    }
    for (under, doubt) in marks {
        fields[under].iter_mut().for_each(|field| field.add_doubt(doubt));
    }
}

/// The leaves that a rule has read. Of a list in `net == sum(lines[].amount)`, those are the amounts alone.
fn read_by(issue: &Issue, leaves: &Leaves<'_>) -> Vec<Range<usize>> {
    let rule = issue.rule.as_deref().unwrap_or_default();
    let members: HashSet<_> = rule
        .split('.')
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .collect();
    let mut read = Vec::new();
    for subject in issue.subjects() {
        let under = leaves.under(subject);
        let is_named = |index: &usize| {
            let inner = leaves.all[*index].path.0.iter().skip(subject.0.len());
            inner.filter_map(Segment::key).next_back().is_some_and(|key| members.contains(key))
        };
        let count = read.len();
        if !members.is_empty() {
            read.extend(under.clone().filter(is_named).map(|index| index..index + 1));
        }
        if read.len() == count {
            read.push(under);
        }
    }
    read
}

fn add_confidence(fields: &mut [Field], leaves: &Leaves<'_>, answer: &Answer, context: &Context) {
    for field in fields.iter_mut() {
        field.confidence = answer.valid_share;
    }
    for (path, facts) in answer.facts.iter() {
        let under = &mut fields[leaves.under(path)];
        if let Some(share) = facts.agreement {
            under.iter_mut().for_each(|field| field.confidence = field.confidence.map(|it| it.min(share)));
        } else if let (Some(chance), [field]) = (facts.chance, under) {
            field.confidence = field.confidence.or(Some(chance.of_value));
            field.chance_of_null = chance.of_null;
        }
    }
    for field in fields {
        let Some(confidence) = field.confidence else { continue };
        if answer.valid_share.is_some_and(|valid_share| confidence < valid_share) {
            field.add_doubt(Doubt::Disputed);
        }
        if context.thresholds.warns_of(confidence) {
            field.add_doubt(Doubt::Unlikely);
        }
    }
}

fn incomplete_lists(
    survey: &Survey<'_>,
    leaves: &Leaves<'_>,
    spans: &[Option<Range<usize>>],
    claims: &Claims,
    answer: &Answer,
) -> Vec<Issue> {
    let document = survey.source.document();
    let totals =
        leaves.root.placed(spans).filter_map(|(_, span)| document.text().get(span.clone())).map(unclaimed::digits);
    let search = unclaimed::Search { survey, spans, claims, totals: totals.collect() };
    let mut warnings = Vec::new();
    for list in &leaves.root.lists {
        let mut unclaimed = search.unclaimed(list);
        let read = answer
            .estimates
            .iter()
            .flat_map(|estimates| &estimates.lacking_items)
            .filter(|(path, _)| *path == list.path);
        for (_, span) in read.take(unclaimed::MOST_FINDINGS) {
            if !unclaimed.iter().any(|known| known.start < span.end && span.start < known.end) {
                unclaimed.push(span.clone());
            }
        }
        for span in unclaimed {
            let quote = if list.is_secret { None } else { document.text().get(span.clone()).map(Box::from) };
            let excerpt = Excerpt { quote, place: document.place(span.clone()), span };
            let issue = Issue::here(Code::Incomplete, "may lack an item: no item has this part of the document");
            warnings.push(Issue { path: list.path.clone(), excerpt: Some(excerpt.into()), ..issue });
        }
    }
    warnings
}
