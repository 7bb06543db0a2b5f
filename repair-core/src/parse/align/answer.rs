//! Picks the answer among the JSON values of a reply.

use super::Aligner;
use super::contender::Contender;
use super::rivals::prose_after;
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::json::Json;
use crate::model::schema::{Field, Kind, Name, Object, Rest};
use crate::parse::read::{Candidate, Expected, Fault, Found, Lead, Value, is_placeholder};

/// How many values serde may visit in vain: this many, and some more for each that counts.
const WASTE_ALLOWED: usize = 1 << 20;
const WASTE_A_VALUE: usize = 50;

/// The value of a reply.
pub(crate) struct Chosen<'d> {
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

/// The best whole contender so far.
struct Leader<'d> {
    contender: Contender<'d>,
    /// Its fitted value and that value's canonical text, made once however many others it is compared with.
    meaning: Option<(Json, String)>,
}

/// A candidate that is not whole JSON.
struct BrokenCandidate<'d> {
    fault: Fault,
    candidate: &'d Candidate,
    /// It has something of the type, or it broke too early to tell.
    could_be_answer: bool,
}

impl BrokenCandidate<'_> {
    /// Whether the answer may be taken in spite of it: it is something else, a template, or a draft that the answer follows.
    fn is_beside(&self, answer: &Candidate, text: &str) -> bool {
        let is_superseded = text.get(self.candidate.extent.end..answer.extent.start).is_some_and(|between| {
            let is_next_item = between.trim_end().strip_suffix(',').is_some_and(|it| it.ends_with(['}', ']']));
            let is_apart = !answer.in_a_row && !between.trim_start().bytes().take(200).any(|byte| byte == b'"');
            !is_next_item && (self.candidate.is_template() || is_apart)
        });
        self.fault.code != Code::TooDeep && (is_superseded || !self.could_be_answer)
    }
}

impl<'r> Aligner<'r, '_> {
    pub(crate) fn answer<'d>(&mut self, found: &'d Found, text: &str) -> Result<Chosen<'d>, NoAnswer> {
        let answer = match &found.candidates[..] {
            _ if found.cut_in_reasoning => {
                return Err(NoAnswer::Broken(Fault {
                    code: Code::Truncated,
                    at: text.len(),
                    expected: Expected::More,
                }));
            }
            candidates @ [only]
                if only.fault.or(only.unfinished_row).is_none()
                    && only.value.is_container()
                    && !(found.has_surroundings
                        && self.has_rival(only.value, prose_after(text, only.extent.end, &[]))) =>
            {
                if !self.framing.wrapped && !self.tree.has_remarks() && self.is_plain(only.value, self.shape.root) {
                    return Ok(Chosen { source: only.value, fitted: only.value, candidates });
                }
                self.bare_field = self.bare_field_for(found);
                let (source, fitted) = self.root(only.value);
                Chosen { source, fitted, candidates }
            }
            _ => {
                self.bare_field = self.bare_field_for(found);
                self.among_several(found, text)?
            }
        };
        if self.score.wasted > WASTE_ALLOWED + WASTE_A_VALUE * self.score.matched {
            let message = "expected less nesting: these untagged variants would take too long to tell apart";
            return Err(NoAnswer::Other(Issue::here(Code::TooDeep, message).into()));
        }
        Ok(answer)
    }

    /// The root's only field, if it is a list and the reply never names it.
    fn bare_field_for(&self, found: &Found) -> Option<&'r Field> {
        let shape = self.shape;
        let Kind::Object(Object { fields, rest: Rest::Dropped | Rest::Denied }) = shape.core(shape.root) else {
            return None;
        };
        let [field] = &fields[..] else { return None };
        let is_list = matches!(shape.core(field.shape), Kind::List(_));
        let is_named = || found.candidates.iter().any(|candidate| self.names_root_field(candidate.value));
        (is_list && !self.framing.is_patch && !self.is_own_key(field.shape, &field.name.text) && !is_named())
            .then_some(field)
    }

    fn names_root_field(&self, value: Value) -> bool {
        let (Value::List(members) | Value::Object(members)) = value else { return false };
        let is_field = |key| value.is_object() && self.shape.has_field(self.shape.root, self.tree.text(key));
        self.tree.members(members).iter().any(|member| is_field(member.key) || self.names_root_field(member.value))
    }

    /// The answer is the one value that fits the type, or failing that the one most like it. It is taken only if nothing
    /// that is passed over could be the answer instead, or more of it.
    fn among_several<'d>(&mut self, found: &'d Found, text: &str) -> Result<Chosen<'d>, NoAnswer> {
        let wants_list = matches!(self.shape.core(self.shape.root), Kind::List(_)) || self.bare_field.is_some();
        let is_row =
            |a: &Candidate, b: &Candidate| wants_list && b.in_a_row && a.value.is_object() && b.value.is_object();
        let counts_scalars = self.counts_scalars(found);

        let mut leader = None;
        let mut broken_ones = Vec::new();
        let mut distinct_objects = 0;
        let mut last_copy_end = 0;
        for candidates in found.candidates.chunk_by(is_row) {
            // Items joined in a string are no answer, but show that a list before them was only a draft.
            let may_overrule = wants_list
                && leader.as_ref().is_some_and(|leader: &Leader<'_>| leader.contender.fits())
                && candidates[0].lead == Lead::Declared
                && matches!(candidates[0].value, Value::String(_));
            if !counts_scalars && !may_overrule && !self.may_be_container(&candidates[0]) {
                continue;
            }
            let contender = self.contender(candidates, wants_list);
            let broke_at_once =
                contender.fault.is_some_and(|fault| self.broke_at_first_value(&candidates[0], fault, text));
            let is_lookalike = candidates[0].value.is_object() && (contender.resembles() || broke_at_once);
            let is_copy = match contender.fault {
                Some(fault) => {
                    let could_be_answer = broke_at_once || self.could_be_answer(&contender, fault, wants_list, text);
                    broken_ones.push(BrokenCandidate { fault, candidate: &candidates[0], could_be_answer });
                    false
                }
                None => self.challenge(&mut leader, contender, wants_list)?,
            };
            if is_copy {
                last_copy_end = candidates[0].extent.end;
            }
            distinct_objects += usize::from(is_lookalike && !is_copy);
        }

        let best = leader.map(|leader| leader.contender);
        let chosen = best.as_ref().filter(|best| best.resembles());
        if let Some(broken) =
            broken_ones.iter().rfind(|broken| !chosen.is_some_and(|chosen| broken.is_beside(chosen.first(), text)))
        {
            return Err(NoAnswer::Broken(broken.fault));
        }
        let Some(best) = best else { return self.bare_word(found, text) };
        // One of several objects, made a list by itself, would be a list with items lost.
        let loses_items = wants_list && distinct_objects > 1 && best.first().value.is_object();
        let end = best.candidates.last().map_or(0, |last| last.extent.end).max(last_copy_end);
        let has_rival =
            || found.has_surroundings && self.has_rival(best.source, prose_after(text, end, &found.candidates));
        if best.fits() && (loses_items || has_rival()) {
            return Err(ambiguous());
        }
        self.out.findings.is_doubtful |= distinct_objects > 1 && !best.fits();
        Ok(Chosen { source: best.source, candidates: best.candidates, fitted: self.adopt(best.trial) })
    }

    /// A line of prose may happen to be a number or a quotation.
    fn counts_scalars(&self, found: &Found) -> bool {
        let has_container = found.candidates.iter().any(|candidate| candidate.value.is_container());
        let takes_any = matches!(self.shape.core(self.shape.root), Kind::Any);
        self.wants_scalar(self.shape.root) || !has_container && (takes_any || !found.has_prose)
    }

    /// Whether a candidate is a container, is one in a string, or says that there is none.
    fn may_be_container(&self, candidate: &Candidate) -> bool {
        match candidate.value {
            _ if candidate.fault.is_some() => true,
            Value::String(text) => self.tree.text(text).trim_start().starts_with(['{', '[']),
            Value::Null => {
                candidate.lead.is_announced() || candidate.lead == Lead::Alone && self.shape.takes_null(self.shape.root)
            }
            other => other.is_container(),
        }
    }

    /// Makes the better of the two the leader, and says whether they are the same answer.
    fn challenge<'d>(
        &self,
        leader: &mut Option<Leader<'d>>,
        later: Contender<'d>,
        wants_list: bool,
    ) -> Result<bool, NoAnswer> {
        let is_better = match leader {
            None => true,
            Some(Leader { contender: earlier, meaning }) if earlier.fits() => {
                let (json, canonical) = meaning.get_or_insert_with(|| {
                    let json = self.tree.to_json(earlier.trial.value);
                    let canonical = json.canonical();
                    (json, canonical)
                });
                if later.fits() {
                    let is_same = *canonical == self.tree.to_json(later.trial.value).canonical();
                    // A copy may have left over what the first has not.
                    if is_same && later.trial.score.doubts > earlier.trial.score.doubts {
                        *earlier = later;
                    }
                    return if is_same { Ok(true) } else { Err(ambiguous()) };
                }
                if self.rivals(&later, earlier, json, wants_list) {
                    return Err(ambiguous());
                }
                false
            }
            Some(Leader { contender: earlier, .. }) => {
                if later.fits() && self.rivals(earlier, &later, &Json::Null, wants_list) {
                    return Err(ambiguous());
                }
                later.fits() || later.trial.score.matched >= earlier.trial.score.matched
            }
        };
        if is_better {
            *leader = Some(Leader { contender: later, meaning: None });
        }
        Ok(false)
    }

    /// Whether broken JSON has something of the type, is called the answer, or broke too early to tell.
    fn could_be_answer(&self, broken: &Contender<'_>, fault: Fault, wants_list: bool, text: &str) -> bool {
        let candidate = broken.first();
        if candidate.lead.is_announced() && !is_placeholder(&text[fault.at..]) {
            return true;
        }
        if !self.holds_nothing(broken.source) {
            return broken.resembles();
        }
        // A lone `[` cannot be the start of an object.
        let is_stray = !wants_list && matches!(candidate.value, Value::List(items) if items.len() == 0);
        !is_stray && !candidate.is_template()
    }

    /// Whether a value is no more than brackets.
    fn holds_nothing(&self, value: Value) -> bool {
        match value {
            Value::List(members) | Value::Object(members) => self
                .tree
                .members(members)
                .iter()
                .all(|member| member.value.is_container() && self.holds_nothing(member.value)),
            other => other == Value::Null,
        }
    }

    /// Whether an object broke at the value of one of the type's keys, with nothing read that would show its likeness.
    fn broke_at_first_value(&self, candidate: &Candidate, fault: Fault, text: &str) -> bool {
        let read = text.get(candidate.extent.start..fault.at).unwrap_or_default();
        let key = read.trim_matches(|c: char| !c.is_alphanumeric());
        self.holds_nothing(candidate.value)
            && candidate.is_template()
            && self.is_own_key(self.shape.root, key)
            && !is_placeholder(&text[fault.at..])
    }

    /// A reply that is nothing but one of an enum's words.
    fn bare_word<'d>(&mut self, found: &Found, text: &str) -> Result<Chosen<'d>, NoAnswer> {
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
        Ok(Chosen { source, fitted: self.fit(source, shape.root), candidates: &[] })
    }
}

fn ambiguous() -> NoAnswer {
    NoAnswer::Other(
        Issue::here(Code::Ambiguous, "expected one JSON value, but the reply holds several that differ").into(),
    )
}
