//! The value that several samples of one extraction agree on.

use std::sync::Arc;

use super::Policy;
use crate::evidence::Evidence;
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::Framing;
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser};
use crate::repair::combine::Tally;
use crate::repair::report::{Blame, Ending, Error, ErrorKind, Extracted, Report, Transcript};

pub(crate) struct Election<'a, T> {
    parser: &'a Parser<T>,
    id: &'a str,
    transcript: Transcript,
    answers: Vec<Arc<Answer>>,
    endings: Vec<Ending>,
}

/// A value that has passed the type's rules.
pub(crate) struct Nominee<T> {
    pub(crate) value: T,
    /// No sample gave it whole, so the caller's checks have not seen it.
    pub(crate) is_blend: bool,
    answer: Answer,
}

impl<'a, T: Repairable> Election<'a, T> {
    pub(crate) fn new(parser: &'a Parser<T>, id: &'a str, samples: Vec<Result<Report, Error>>) -> Self {
        let mut election =
            Self { parser, id, transcript: Transcript::default(), answers: Vec::new(), endings: Vec::new() };
        for sample in samples {
            let report = sample.as_ref().unwrap_or_else(Error::report);
            election.transcript.append(report.transcript().clone());
            match &sample {
                Ok(report) => election.answers.extend(report.answer().cloned()),
                Err(error) => election.endings.push(error.ending().clone()),
            }
        }
        election
    }

    /// The majority at every path, and then the sample closest to it: majorities from different samples may break a
    /// rule together, and a sample alone never does.
    pub(crate) fn candidates(&self) -> Result<[Json; 2], Error> {
        let tally = self.tally();
        if !tally.is_majority(self.answers.len()) {
            return Err(self.failed(self.cause_of_no_quorum()));
        }
        let majority = tally.majority().map_err(|path| self.failed(no_majority(&path)))?;
        let closest = tally.closest_to(&majority).clone();
        Ok([majority, closest])
    }

    /// `None` if the candidate breaks a rule.
    pub(crate) fn nominate(&self, candidate: &Json) -> Result<Option<Nominee<T>>, Error> {
        let reading = self.parser.read(Given::Value(candidate), Framing::default());
        let reading = reading.map_err(|panicked| self.failed(panicked.into()))?;
        let is_blend = !self.tally().holds(candidate);
        Ok(reading.result.ok().zip(reading.answer).map(|(value, answer)| Nominee { value, is_blend, answer }))
    }

    pub(crate) fn elect(&self, nominee: Nominee<T>, policy: &Policy) -> Result<Extracted<T>, Error> {
        let Nominee { value, mut answer, .. } = nominee;
        let lowest_share = self.tally().note_agreement(&mut answer);
        for sample in &self.answers {
            answer.add_history_of(sample);
            answer.note_outvoted(sample);
        }
        let rating = policy.spec.rate(answer.stated_confidence.unwrap_or(lowest_share));
        let evidence = Evidence::new(Arc::new(answer), policy.evidence_context(self.parser));
        let report = Report::new(self.id, self.transcript.clone()).rated(Some(rating)).about(evidence);
        if rating.is_unsure() {
            return Err(Error::new(Ending::too_unsure(rating), report));
        }
        Ok(Extracted { value, report })
    }

    pub(crate) fn failed(&self, ending: Ending) -> Error {
        Error::new(ending, Report::new(self.id, self.transcript.clone()))
    }

    pub(crate) fn undecided(&self) -> Error {
        self.failed(no_majority(&Path::default()))
    }

    fn tally(&self) -> Tally<'_> {
        let values = self.answers.iter().map(|answer| &answer.json).collect();
        Tally::new(self.parser.schema().shape(), values, self.answers.len() + self.endings.len())
    }

    /// The caller's own limit if a sample hit one, or else how most samples failed.
    fn cause_of_no_quorum(&self) -> Ending {
        if let Some(ending) = self.endings.iter().find(|ending| ending.blame() == Blame::Caller) {
            return ending.clone();
        }
        let count = |ending: &Ending| self.endings.iter().filter(|other| other.kind() == ending.kind()).count();
        match self.endings.iter().rev().max_by_key(|ending| count(ending)) {
            Some(ending) if self.answers.is_empty() || self.tally().is_majority(count(ending)) => ending.clone(),
            _ => no_majority(&Path::default()),
        }
    }
}

fn no_majority(path: &Path) -> Ending {
    let place = if path.is_root() { String::new() } else { format!(" at {}", path.masked()) };
    Ending::new(ErrorKind::LowConfidence, format!("the votes have no majority{place}"))
}
