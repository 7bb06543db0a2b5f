//! Picks the answer among the JSON values of a reply.

use super::{Aligner, Trial};
use crate::issue::{Code, FixKind, Issue};
use crate::read::{Candidate, Fault, Found, Member, Value};
use crate::schema::{Kind, Name};

/// How many values serde may visit in vain, beyond this many for each that counts.
const WASTE_ALLOWED: (usize, usize) = (1 << 20, 50);

const TYPE_NAMES: [&str; 12] =
    ["string", "str", "integer", "int", "number", "float", "boolean", "bool", "any", "array", "object", "yyyy"];

/// The value of a reply.
pub(crate) struct Answer<'d> {
    /// As it was written, without any wrapper.
    pub(crate) source: Value,
    pub(crate) fitted: Value,
    /// The candidates that it was read from.
    pub(crate) candidates: &'d [Candidate],
}

pub(crate) enum NoAnswer {
    Broken(Fault),
    Other(Box<Issue>),
}

/// One candidate, or a row of them, read as the type.
struct Contender<'d> {
    candidates: &'d [Candidate],
    source: Value,
    trial: Trial,
    fault: Option<Fault>,
}

impl Contender<'_> {
    fn resembles(&self) -> bool {
        self.trial.score.matched > 0 || self.trial.score.faults == 0 && is_empty(self.source)
    }

    fn fits(&self) -> bool {
        self.trial.score.faults == 0 && self.resembles()
    }

    /// Whether it is a whole answer with faulty values, rather than a fragment or a template.
    fn is_faulty_answer(&self) -> bool {
        let is_of_value = |issue: &Issue| match issue.code {
            Code::Missing | Code::UnknownKey | Code::SchemaEcho => false,
            _ => !issue.got().is_some_and(|got| is_placeholder(got) || got.contains('|')),
        };
        self.resembles() && self.trial.findings.issues.kept.iter().all(is_of_value)
    }

    /// Whether it could be the answer that `fitting` is only an example of, or a part of.
    fn rivals(&self, fitting: &Self, wants_list: bool) -> bool {
        let is_later = self.candidates[0].extent.start > fitting.candidates[0].extent.start;
        let is_adjacent = if is_later { self.candidates[0].in_a_row } else { fitting.candidates[0].in_a_row };
        let loses_items = wants_list && is_later && self.resembles() && (is_adjacent || is_empty(fitting.source));
        loses_items || (is_later || is_adjacent) && self.is_faulty_answer()
    }
}

fn is_empty(value: Value) -> bool {
    matches!(value, Value::List(members) | Value::Object(members) if members.len() == 0) || value == Value::Null
}

/// Whether the text starts with what a template has for a value: `...`, `<name>` or a type's name.
fn is_placeholder(text: &str) -> bool {
    let text = text.trim_start_matches('"');
    let word = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    text.starts_with(['.', '…', '<', '?', '_']) || TYPE_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name))
}

fn is_container(candidate: &Candidate) -> bool {
    matches!(candidate.value, Value::List(_) | Value::Object(_))
}

impl Aligner<'_, '_> {
    pub(crate) fn answer<'d>(&mut self, found: &'d Found, text: &str) -> Result<Answer<'d>, NoAnswer> {
        let answer = match &found.candidates[..] {
            _ if found.cut_in_reasoning => {
                return Err(NoAnswer::Broken(Fault { code: Code::Truncated, at: text.len(), expected: "an answer" }));
            }
            candidates @ [only] if only.fault.or(only.unfinished_row).is_none() && is_container(only) => {
                let is_plain = !self.framing.wrapped && self.is_plain(only.value, self.shape.root);
                let (source, fitted) = if is_plain { (only.value, only.value) } else { self.root(only.value) };
                Answer { source, fitted, candidates }
            }
            _ => self.among_several(found, text)?,
        };
        if self.score.wasted > WASTE_ALLOWED.0 + WASTE_ALLOWED.1 * self.score.matched {
            let message = "expected less nesting: these untagged variants would take too long to tell apart";
            return Err(NoAnswer::Other(Issue::here(Code::TooDeep, message).into()));
        }
        Ok(answer)
    }

    fn among_several<'d>(&mut self, found: &'d Found, text: &str) -> Result<Answer<'d>, NoAnswer> {
        let root = self.shape.root;
        let wants_list = matches!(self.shape.core(root), Kind::List(_));
        let is_object = |candidate: &Candidate| matches!(candidate.value, Value::Object(_));
        let rows = found.candidates.chunk_by(|a, b| wants_list && b.in_a_row && is_object(a) && is_object(b));
        // A line of prose may happen to be a number or a quotation.
        let has_container = found.candidates.iter().any(is_container);
        let takes_any = matches!(self.shape.core(root), Kind::Any);
        let counts_scalars = self.wants_scalar(root) || !has_container && (takes_any || !found.has_prose);

        let (mut best, mut meaning) = (None::<Contender<'d>>, None);
        let (mut broken, mut lookalikes) = (Vec::new(), 0);
        for candidates in rows {
            let is_encoded = matches!(candidates[0].value, Value::String(text) if self.tree.text(text).trim_start().starts_with(['{', '[']));
            if !(is_container(&candidates[0]) || counts_scalars || is_encoded || candidates[0].fault.is_some()) {
                continue;
            }
            let contender = self.contender(candidates, wants_list);
            let broke_at_once =
                contender.fault.is_some_and(|fault| self.broke_at_first_value(&candidates[0], fault, text));
            let resembles = contender.resembles() || broke_at_once;
            lookalikes += usize::from(resembles && is_object(&candidates[0]));
            if let Some(fault) = contender.fault {
                let is_empty = is_empty(contender.source) && !broke_at_once;
                // A lone `[` cannot be the start of an object.
                let is_stray = is_empty && !wants_list && matches!(candidates[0].value, Value::List(_));
                broken.push((fault, &candidates[0], resembles && !is_stray, is_empty, is_stray));
                continue;
            }
            match &best {
                Some(first) if first.fits() && contender.fits() => {
                    let first = meaning.get_or_insert_with(|| self.tree.to_json(first.trial.value).canonical());
                    if *first != self.tree.to_json(contender.trial.value).canonical() {
                        return Err(ambiguous());
                    }
                    lookalikes -= usize::from(is_object(&candidates[0]));
                }
                Some(first) if first.fits() && contender.rivals(first, wants_list) => return Err(ambiguous()),
                Some(first) if contender.fits() && first.rivals(&contender, wants_list) => return Err(ambiguous()),
                Some(first)
                    if first.fits()
                        || !contender.fits() && first.trial.score.matched > contender.trial.score.matched => {}
                _ => best = Some(contender),
            }
        }

        let chosen = best.as_ref().filter(|best| best.resembles());
        for &(fault, candidate, resembles, is_empty, is_stray) in broken.iter().rev() {
            let is_beside_the_point = chosen.is_some_and(|chosen| {
                let between = text.get(candidate.extent.end..chosen.candidates[0].extent.start);
                let is_superseded = between.is_some_and(|text| {
                    let near = text.trim_start().bytes().take(200);
                    candidate.is_template() || !chosen.candidates[0].in_a_row && near.clone().all(|byte| byte != b'"')
                });
                let could_be_it = resembles || is_empty && !is_stray && !candidate.is_template();
                fault.code != Code::TooDeep && (is_superseded || !could_be_it || candidate.is_template() && is_empty)
            });
            if !is_beside_the_point {
                return Err(NoAnswer::Broken(fault));
            }
        }
        let Some(best) = best else { return self.bare_word(found, text) };
        // One of several objects, made a list by itself, would be a list with items lost.
        if wants_list && lookalikes > 1 && best.fits() && matches!(best.candidates[0].value, Value::Object(_)) {
            return Err(ambiguous());
        }
        Ok(Answer { source: best.source, candidates: best.candidates, fitted: self.adopt(best.trial) })
    }

    fn contender<'d>(&mut self, candidates: &'d [Candidate], wants_list: bool) -> Contender<'d> {
        let mut source = candidates[0].value;
        let trial = self.attempt(|aligner| {
            if candidates.len() > 1 {
                aligner.fix(FixKind::Wrapped);
                source = Value::List(aligner.tree.collect(candidates.iter().map(|part| Member::from(part.value))));
            }
            let fitted;
            (source, fitted) = aligner.root(source);
            fitted
        });
        let last = &candidates[candidates.len() - 1];
        // A comma after a whole list promises nothing, but an ellipsis does.
        let is_row = matches!(last.value, Value::Object(_));
        let unfinished = last.unfinished_row.filter(|fault| wants_list && (is_row || fault.code == Code::Syntax));
        Contender { candidates, source, trial, fault: candidates.iter().find_map(|part| part.fault).or(unfinished) }
    }

    /// Whether an object broke at the value of one of the type's keys, with nothing read that would show its likeness.
    fn broke_at_first_value(&self, candidate: &Candidate, fault: Fault, text: &str) -> bool {
        let read = text.get(candidate.extent.start..fault.at).filter(|_| is_empty(candidate.value));
        let key = read.unwrap_or_default().trim_matches(|c: char| !c.is_alphanumeric());
        candidate.is_template() && self.is_own_key(self.shape.root, key) && !is_placeholder(&text[fault.at..])
    }

    /// A reply that is nothing but one of an enum's words.
    fn bare_word<'d>(&mut self, found: &Found, text: &str) -> Result<Answer<'d>, NoAnswer> {
        let shape = self.shape;
        let line = found.lone_line.clone().and_then(|line| text.get(line)).unwrap_or_default();
        let line = line.trim_matches(|c: char| c.is_whitespace() || "*`\"'.。".contains(c));
        let word = shape.alternatives(shape.root).into_iter().find_map(|kind| {
            let Kind::Words(words) = kind else { return None };
            Name::find(words.iter().map(|word| &word.name), line).map(|index| &words[index].name.text)
        });
        let Some(word) = word else {
            let message = format!("found no JSON; expected {}", shape.expects(shape.root));
            return Err(NoAnswer::Other(Issue::here(Code::NoJson, message).into()));
        };
        let source = Value::String(self.tree.add_text(word));
        self.fix(FixKind::Unquoted);
        Ok(Answer { source, fitted: self.fit(source, shape.root), candidates: &[] })
    }
}

fn ambiguous() -> NoAnswer {
    NoAnswer::Other(
        Issue::here(Code::Ambiguous, "expected one JSON value, but the reply holds several that differ").into(),
    )
}
