//! Gathers what the parts of a long text come to, in their order.

use std::ops::Range;
use std::sync::Arc;

use super::Policy;
use crate::check::Repairable;
use crate::document::{Document, Merged, Seam};
use crate::evidence::Setting;
use crate::ground::Source;
use crate::issue::{Code, Issue, Issues, Layer};
use crate::json::Json;
use crate::parser::{Given, Parser};
use crate::report::{Attempt, Call, Ending, Error, ErrorKind, Extracted, Report, Transcript, Verdict};
use crate::schema::Framing;
use crate::trust::Rating;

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
    lowest_turnout: Option<f64>,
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
            lowest_turnout: None,
            failure: None,
            gaps: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, part: Range<usize>, outcome: &Result<Report, Error>) {
        let report = outcome.as_ref().unwrap_or_else(Error::report);
        self.transcript.append(report.transcript().clone());
        let document = match outcome {
            Ok(report) => {
                self.lowest_rating = Rating::lowest(self.lowest_rating, report.rating());
                report.document()
            }
            Err(error) => {
                self.failure.get_or_insert_with(|| error.ending().clone().in_part(&part));
                self.add_gap(&part);
                best_of_failed(report)
            }
        };
        let Some(document) = document else { return };
        // A part that was split again may lie wholly inside the overlap.
        if part.end <= self.end {
            return;
        }
        self.lowest_turnout = self.lowest_turnout.into_iter().chain(document.turnout).reduce(f64::min);
        let later = placed(self.parser, self.policy, self.text, &part, document);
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
        format!("{:#}", self.document().json)
    }

    fn document(&self) -> Document {
        let shape = self.parser.schema().shape();
        let mut document = self.merged.as_ref().map_or_else(|| Document::new(Json::Null), |it| it.to_document(shape));
        document.turnout = self.lowest_turnout;
        document
    }

    /// The merged value, which no rule of the whole has seen yet.
    pub(crate) fn finish(&self) -> Result<Document, Error> {
        if let Some(ending) = &self.failure {
            let mut transcript = self.transcript.clone();
            if let Some(merge) = self.merge_with_gaps() {
                transcript.add_merge(merge);
            }
            return Err(Error::new(ending.clone(), Report::new(self.id, transcript)));
        }
        if self.policy.wording.may_decline && self.merged.as_ref().is_none_or(Merged::states_nothing) {
            let ending = Ending::new(ErrorKind::Declined, "no part of the input states any of it");
            return Err(Error::new(ending, Report::new(self.id, self.transcript.clone())));
        }
        Ok(self.document())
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
        let merged = self.document();
        let reading = self.parser.read(Given::Value(&merged.json), MERGED).ok()?;
        let gap =
            |gap: &Range<usize>| Issue::here(Code::Missing, format!("bytes {gap:?} of the input gave no valid value"));
        let issues = self.gaps.iter().map(gap).chain(reading.issues().cloned()).collect();
        let mut document = reading.document?;
        document.add_merged(&merged);
        Some(Attempt {
            issues: Some(Issues::new(issues, 0)),
            document: Some(Arc::new(document)),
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
    document: &Document,
) -> Merged {
    let source = Arc::new(Source::of_text(text[part.clone()].to_owned()));
    let spans = Setting { source, ..policy.setting(parser) }.spans(&document.json);
    Merged::of_part(document, &spans, parser.schema().shape(), part.clone())
}

/// One broken rule should not cost a draft all else that its part states.
fn best_of_failed(report: &Report) -> Option<&Arc<Document>> {
    let decodes =
        |attempt: &&Attempt| attempt.issues().is_some_and(|all| all.iter().all(|it| it.layer == Layer::Semantic));
    report.attempts().iter().filter(decodes).min_by_key(|attempt| attempt.issues().map(Issues::len))?.document.as_ref()
}
