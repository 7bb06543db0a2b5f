//! Gathers what the parts of a long text come to, in their order.

use std::ops::Range;
use std::sync::Arc;

use super::Policy;
use crate::evidence::{Context, Rating};
use crate::model::issue::{Code, Issue, Issues, Layer};
use crate::model::json::Json;
use crate::model::schema::Framing;
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser};
use crate::parse::search::SearchIndex;
use crate::repair::combine::{Merged, Seam};
use crate::repair::report::{Attempt, Call, Ending, Error, ErrorKind, Extracted, Report, Transcript, Verdict};

pub(crate) struct Assembly<'a, T> {
    parser: &'a Parser<T>,
    policy: &'a Policy,
    id: &'a str,
    text: &'a str,
    merged: Option<Merged>,
    /// Where the parts that are merged end.
    end: usize,
    transcript: Transcript,
    lowest_rating: Option<Rating>,
    lowest_valid_share: Option<f64>,
    /// Why the first failed part failed.
    failure: Option<Ending>,
    gaps: Vec<Range<usize>>,
}

impl<'a, T: Repairable> Assembly<'a, T> {
    pub(crate) fn new(parser: &'a Parser<T>, policy: &'a Policy, id: &'a str, text: &'a str) -> Self {
        Self {
            parser,
            policy,
            id,
            text,
            merged: None,
            end: 0,
            transcript: Transcript::default(),
            lowest_rating: None,
            lowest_valid_share: None,
            failure: None,
            gaps: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, part: Range<usize>, outcome: &Result<Report, Error>) {
        let report = outcome.as_ref().unwrap_or_else(Error::report);
        self.transcript.append(report.transcript().clone());
        let answer = match outcome {
            Ok(report) => {
                self.lowest_rating = Rating::lowest(self.lowest_rating, report.rating());
                report.answer()
            }
            Err(error) => {
                self.failure.get_or_insert_with(|| error.ending().clone().in_part(&part));
                self.add_gap(&part);
                best_of_failed(report)
            }
        };
        let Some(answer) = answer else { return };
        // A part that was split again may lie wholly inside the overlap.
        if part.end <= self.end {
            return;
        }
        self.lowest_valid_share = self.lowest_valid_share.into_iter().chain(answer.valid_share).reduce(f64::min);
        let later = placed(self.parser, self.policy, self.text, &part, answer);
        let end = std::mem::replace(&mut self.end, part.end);
        match &mut self.merged {
            Some(merged) => merged.join(later, &Seam { end, part }),
            None => self.merged = Some(later),
        }
    }

    fn add_gap(&mut self, part: &Range<usize>) {
        match self.gaps.last_mut() {
            Some(gap) if self.text.get(gap.end..part.start).is_none_or(|between| between.trim().is_empty()) => {
                gap.end = part.end;
            }
            _ => self.gaps.push(part.clone()),
        }
    }

    /// All that is merged so far, as JSON.
    pub(crate) fn snapshot(&self) -> String {
        format!("{:#}", self.answer().json)
    }

    fn answer(&self) -> Answer {
        let shape = self.parser.schema().shape();
        let mut answer = self.merged.as_ref().map_or_else(|| Answer::new(Json::Null), |it| it.to_answer(shape));
        answer.valid_share = self.lowest_valid_share;
        answer
    }

    /// The merged value, which no rule of the whole has seen yet.
    pub(crate) fn finish(&self) -> Result<Answer, Error> {
        if let Some(ending) = &self.failure {
            let mut transcript = self.transcript.clone();
            if let Some(merge) = self.merge_with_gaps() {
                transcript.add_merge(merge);
            }
            return Err(Error::new(ending.clone(), Report::new(self.id, transcript)));
        }
        if self.policy.spec.may_decline() && self.merged.as_ref().is_none_or(Merged::states_nothing) {
            let ending = Ending::new(ErrorKind::Declined, "no part of the input states any of it");
            return Err(Error::new(ending, Report::new(self.id, self.transcript.clone())));
        }
        Ok(self.answer())
    }

    /// Puts the parts' calls before those of the loop that judged the merged value.
    pub(crate) fn conclude(self, judged: Result<Extracted<T>, Error>) -> Result<Extracted<T>, Error> {
        let report = |report: &Report| {
            let rating = Rating::lowest(report.rating(), self.lowest_rating);
            report.with_merges_apart().after(self.transcript.clone()).rated(rating)
        };
        match judged {
            Ok(done) => Ok(Extracted { report: report(&done.report), value: done.value }),
            Err(error) => Err(Error::new(error.ending().clone(), report(error.report()))),
        }
    }

    /// What a draft is made from.
    fn merge_with_gaps(&self) -> Option<Attempt> {
        self.merged.as_ref()?;
        let merged = self.answer();
        let reading = self.parser.read(Given::Value(&merged.json), MERGED).ok()?;
        let gap =
            |gap: &Range<usize>| Issue::here(Code::Missing, format!("bytes {gap:?} of the input gave no valid value"));
        let issues = self.gaps.iter().map(gap).chain(reading.issues().cloned()).collect();
        let mut answer = reading.answer?;
        answer.add_merged(&merged);
        Some(Attempt {
            issues: Some(Issues::new(issues, 0)),
            answer: Some(Arc::new(answer)),
            ..Attempt::unread(Call::borrowed(""), Verdict::Invalid)
        })
    }
}

/// A part gives `null` for what it does not state.
pub(super) const MERGED: Framing = Framing { wrapped: false, nulls: true, is_patch: false };

/// A part's value with the place of each leaf.
pub(super) fn placed<T: Repairable>(
    parser: &Parser<T>,
    policy: &Policy,
    text: &str,
    part: &Range<usize>,
    answer: &Answer,
) -> Merged {
    let source = Arc::new(SearchIndex::new(text[part.clone()].into()));
    let spans = Context { source, ..policy.evidence_context(parser) }.spans(&answer.json);
    Merged::of_part(answer, &spans, parser.schema().shape(), part.clone())
}

/// One broken rule should not cost a draft all else that its part states.
fn best_of_failed(report: &Report) -> Option<&Arc<Answer>> {
    let decodes =
        |attempt: &&Attempt| attempt.issues().is_some_and(|all| all.iter().all(|it| it.layer == Layer::Semantic));
    report.attempts().iter().filter(decodes).min_by_key(|attempt| attempt.issues().map(Issues::len))?.answer.as_ref()
}
