//! What a reply comes to. Nothing here has state.

use std::sync::Arc;

use super::arrival::{self, Unread};
use super::chances::chances;
use super::passages::Passages;
use super::{ListItem, Policy};
use crate::client::{Reply, Request};
use crate::evidence::Rating;
use crate::model::issue::{Capped, Code, Fix, FixKind, Issue, Issues, Layer};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::{Framing, WRAPPER};
use crate::parse::answer::{Answer, Chance};
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Panicked, Parser, Reading, fragment, loose_json};
use crate::repair::combine::{Kept, Patch};
use crate::repair::prompt::{Echo, Rejected, Remedy};
use crate::repair::report::Verdict;

pub(super) enum Judgement<T> {
    Valid(T, ValidAnswer),
    Unsure(Rating, ValidAnswer),
    Invalid(WrongAnswer),
    Unread(Unread),
}

impl<T> Judgement<T> {
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Unread(Unread::Empty))
    }

    pub(super) fn answer(&self) -> Option<&Answer> {
        match self {
            Self::Valid(_, valid) | Self::Unsure(_, valid) => Some(&valid.answer),
            Self::Invalid(wrong) => wrong.rejected.answer.as_deref(),
            Self::Unread(_) => None,
        }
    }
}

/// An answer that has passed every rule.
pub(super) struct ValidAnswer {
    pub(super) answer: Arc<Answer>,
    pub(super) rating: Option<Rating>,
    pub(super) fixes: Capped<Fix>,
    /// In case the caller rejects it.
    pub(super) echo: Echo,
}

pub(super) struct WrongAnswer {
    pub(super) rejected: Rejected,
    pub(super) fixes: Capped<Fix>,
    /// The answer in a form that is the same when the model repeats it.
    pub(super) canonical: String,
}

/// What was asked.
pub(super) struct Judge<'a, T> {
    pub(super) parser: &'a Parser<T>,
    pub(super) policy: &'a Policy,
    pub(super) framing: Framing,
    /// The value of the attempt before.
    pub(super) last: Option<&'a Answer>,
    /// For a merged value, all that the model sees of the input.
    pub(super) passages: Option<&'a Passages>,
}

/// A reply to a request for some fields.
struct Patching<'a> {
    reply: &'a Reply,
    patch: &'a Patch,
    base: &'a Answer,
}

impl<T: Repairable> Judge<'_, T> {
    pub(super) fn reply(&self, reply: &Reply, request: &Request, remedy: &Remedy) -> Judgement<T> {
        let shape = self.parser.schema().shape();
        let answer_text = match arrival::answer(reply, request, shape, self.policy.spec.may_decline()) {
            Ok(answer_text) => answer_text,
            Err(unread) => return Judgement::Unread(unread),
        };
        if let Remedy::Continue(kept) = remedy {
            return self.conclude(self.read_rest(reply, &answer_text, kept));
        }
        let patching = match remedy {
            Remedy::Fields(patch, Rejected { answer: Some(base), .. }) => Some((patch.clone(), base)),
            Remedy::Correct(Rejected { issues, answer: Some(base), .. }) if reply.answers_fields => {
                Patch::for_issues(issues, &base.json, shape).map(|patch| (patch, base))
            }
            _ => None,
        };
        let read = match patching {
            Some((patch, base)) => self.read_patch(&Patching { reply, patch: &patch, base }, &answer_text),
            None => self.read_whole(reply, &answer_text, self.framing),
        };
        self.conclude(read)
    }

    pub(super) fn item(&self, item: &ListItem) -> Judgement<T> {
        let mut reading = self.parser.read(Given::Item(item.written.json()), self.framing);
        if let Ok(Reading { answer: Some(answer), .. }) = &mut reading {
            answer.add_facts(&item.facts);
            answer.add_chances(item.chances.iter().cloned());
        }
        self.conclude(reading.map(|reading| (reading, Echo::Text(item.written.text.clone()))))
    }

    /// Gives the passages of the value too. A dispute that they can decide counts as an issue.
    pub(super) fn merged(&self, merged: &Answer, text: Arc<str>, part_bytes: usize) -> (Judgement<T>, Passages) {
        let mut passages = Passages { text, answer: Arc::new(Answer::new(Json::Null)), part_bytes };
        let mut reading = self.parser.read(Given::Value(&merged.json), self.framing);
        if let Ok(reading) = &mut reading
            && let Some(answer) = &mut reading.answer
        {
            answer.add_merged(merged);
            passages.answer = Arc::new(answer.clone());
            self.add_disputes(reading, &passages);
        }
        (self.conclude(reading.map(|reading| (reading, Echo::Text(String::new())))), passages)
    }

    fn add_disputes(&self, reading: &mut Reading<T>, passages: &Passages) {
        let Some(answer) = &reading.answer else { return };
        let (mut issues, omitted) = passages.disputes(answer, self.parser.schema().shape(), self.parser.issue_limit());
        if !issues.is_empty() {
            issues.extend(reading.issues().cloned());
            reading.result = Err(Issues::new(issues, omitted));
        }
    }

    fn read_rest(&self, reply: &Reply, answer_text: &str, kept: &Kept) -> Result<(Reading<T>, Echo), Panicked> {
        let rest = self.parser.fit(self.parser.schema().shape(), answer_text, self.framing);
        let whole = match self.whole_with(kept, &rest) {
            Ok(whole) => whole,
            Err(issues) => return Ok((Reading::refused(issues), Echo::Reply(reply.clone(), 0))),
        };
        let text = format!("{whole:#}");
        let mut reading = self.parser.read(Given::Reply(&text), Framing { wrapped: false, ..self.framing })?;
        if let Some((answer, rest)) = reading.answer.as_mut().zip(rest.answer) {
            answer.is_doubtful |= rest.is_doubtful;
        }
        Ok((reading, Echo::Text(text)))
    }

    /// Whether a cut reply spent its room on keys that the type lacks, so that more room alone would not end it.
    pub(super) fn has_stray_keys(&self, cut: &Reply) -> bool {
        let Some(fragment) = fragment(&cut.answer()) else { return false };
        let reading = self.parser.fit(self.parser.schema().shape(), &fragment.json.to_string(), self.framing);
        reading.fixes.kept.iter().any(|fix| fix.kind == FixKind::UnknownKey)
            || reading.issues().any(|issue| issue.code == Code::UnknownKey)
    }

    fn read_whole(&self, reply: &Reply, answer_text: &str, framing: Framing) -> Result<(Reading<T>, Echo), Panicked> {
        let mut reading = self.parser.read(Given::Reply(answer_text), framing)?;
        if let Some(answer) = &mut reading.answer {
            answer.add_chances(chances(self.parser, self.parser.schema().shape(), reply, answer_text, framing));
            if self.passages.is_some() {
                answer.facts.entry(&Path::default()).is_disputed = true;
            }
        }
        let call = reading.written.as_ref().map_or(0, |written| call_that_gave(reply, written));
        Ok((reading, Echo::Reply(reply.clone(), call)))
    }

    /// An answer of just the asked keys is merged in. One that is the whole value again replaces the base, if it
    /// loses nothing. Of any other, only the asked values are taken.
    fn read_patch(&self, patching: &Patching<'_>, answer_text: &str) -> Result<(Reading<T>, Echo), Panicked> {
        let Patching { reply, patch, base } = *patching;
        let shape = self.parser.schema().shape();
        let patch_shape = patch.shape(shape);
        let patch_framing = Framing { is_patch: true, ..self.framing };
        let as_patch = self.parser.fit(&patch_shape, answer_text, patch_framing);
        let by_key = match &as_patch.written {
            Some(written) if !has_syntax_issue(&as_patch) => patch.values_by_key(written),
            _ => None,
        };
        let merge_by_key = |values: &[&Json]| {
            let chances = chances(self.parser, &patch_shape, reply, answer_text, patch_framing).into_iter();
            let chances = chances.filter_map(|(path, chance)| Some((patch.in_whole(&path)?, chance)));
            self.read_merged(patching, values, &as_patch, chances.collect())
        };
        let keys_written = as_patch.written.as_ref().map_or(0, |written| written.children().len());
        if let Some(values) = by_key.as_ref().filter(|values| values.len() == keys_written) {
            return merge_by_key(values);
        }

        let framing = Framing { wrapped: true, ..self.framing };
        let as_whole = self.parser.fit(shape, answer_text, framing);
        if self.passages.is_none()
            && as_whole.answer.as_ref().is_some_and(|whole| patch.loses_nothing(&base.json, &whole.json))
        {
            return self.read_whole(reply, answer_text, framing);
        }
        if let Some(values) = by_key {
            return merge_by_key(&values);
        }
        if !has_syntax_issue(&as_patch)
            && !has_syntax_issue(&as_whole)
            && let Some(written) = &as_whole.written
            && let Some(values) = patch.values_by_path(&base.json, written)
        {
            let mut chances = chances(self.parser, shape, reply, answer_text, framing);
            chances.retain(|(path, _)| patch.covers(path));
            return self.read_merged(patching, &values, &as_whole, chances);
        }
        let issues = if has_syntax_issue(&as_patch) { as_patch.result.err() } else { None };
        Ok(no_patch(reply, issues))
    }

    /// `source` is the reading of the text that the new values came from.
    fn read_merged(
        &self,
        patching: &Patching<'_>,
        values: &[&Json],
        source: &Reading<()>,
        chances: Vec<(Path, Chance)>,
    ) -> Result<(Reading<T>, Echo), Panicked> {
        let Patching { reply, patch, base } = *patching;
        let Some(merged) = patch.apply(&base.json, values) else { return Ok(no_patch(reply, None)) };
        let mut reading = self.parser.read(Given::Value(&merged), self.framing)?;
        let mut fixes = Capped::default();
        for fix in source.fixes.kept.iter().filter(|fix| fix.position.is_some()) {
            fixes.push(|| fix.clone());
        }
        fixes.append(reading.fixes);
        reading.fixes = fixes;
        if let Some(answer) = &mut reading.answer {
            answer.is_doubtful |= source.answer.as_ref().is_some_and(|source| source.is_doubtful);
            answer.inherit(base, |path| patch.covers(path));
            answer.add_chances(chances);
        }
        if let Some(passages) = self.passages {
            self.add_disputes(&mut reading, passages);
        }
        Ok((reading, Echo::Text(format!("{merged:#}"))))
    }

    fn conclude(&self, read: Result<(Reading<T>, Echo), Panicked>) -> Judgement<T> {
        let (Reading { result, fixes, written, mut answer }, echo) = match read {
            Ok(read) => read,
            Err(panicked) => return Judgement::Unread(Unread::Final(Verdict::Invalid, panicked.into())),
        };
        if let Some((answer, last)) = answer.as_mut().zip(self.last) {
            answer.follow(last, self.parser.schema().shape());
        }
        let answer = answer.map(Arc::new);
        let value = match result {
            Ok(value) => value,
            Err(issues) => {
                let canonical = written.map_or_else(|| echo.text(), |json| json.canonical());
                return Judgement::Invalid(WrongAnswer {
                    rejected: Rejected { echo, issues, answer },
                    fixes,
                    canonical,
                });
            }
        };
        let answer = answer.unwrap_or_else(|| Arc::new(Answer::new(Json::Null)));
        let rating = answer.stated_confidence.map(|stated| self.policy.spec.rate(stated));
        let valid = ValidAnswer { answer, rating, fixes, echo };
        match rating {
            Some(rating) if rating.is_unsure() => Judgement::Unsure(rating, valid),
            _ => Judgement::Valid(value, valid),
        }
    }
}

fn has_syntax_issue(reading: &Reading<()>) -> bool {
    reading.issues().any(|issue| issue.layer == Layer::Syntax)
}

fn no_patch<T>(reply: &Reply, issues: Option<Issues>) -> (Reading<T>, Echo) {
    let lacks_keys = || Issue::here(Code::Missing, "expected an object with the keys that were asked for").into();
    (Reading::refused(issues.unwrap_or_else(lacks_keys)), Echo::Reply(reply.clone(), 0))
}

/// The index of the tool call whose arguments were read, or else of the first.
fn call_that_gave(reply: &Reply, written: &Json) -> usize {
    let calls = reply.tool_calls();
    if calls.len() < 2 {
        return 0;
    }
    let is_read = |json: Json| json == *written || json.get(WRAPPER) == Some(written);
    calls.iter().position(|call| loose_json(&call.arguments).is_some_and(is_read)).unwrap_or(0)
}
