//! What came of a list's items once they were handed on.

use std::sync::Arc;

use super::{ListItem, Policy};
use crate::evidence::{Evidence, Field, Preceding, Rating};
use crate::model::issue::Issue;
use crate::model::json::Json;
use crate::model::path::Segment;
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::repair::report::{Attempt, Ending, Error, Report, Transcript};

pub(crate) struct Delivered {
    answer: Answer,
    lowest_rating: Option<Rating>,
    /// Of the items as first written, with the list's paths.
    pub(super) issues: Vec<Issue>,
    repairs: Transcript,
    first_loss: Option<Ending>,
    pub(crate) preceding: Preceding,
}

impl Delivered {
    pub(crate) fn new() -> Self {
        Self {
            answer: Answer::new(Json::List(Vec::new())),
            lowest_rating: None,
            issues: Vec::new(),
            repairs: Transcript::default(),
            first_loss: None,
            preceding: Preceding { is_item: true, ..Preceding::default() },
        }
    }

    pub(crate) fn add(&mut self, item: &ListItem, outcome: Result<&Report, &Error>) {
        let report = outcome.unwrap_or_else(Error::report);
        for issue in report.attempts().first().and_then(Attempt::issues).into_iter().flatten() {
            let mut issue = issue.clone();
            issue.path.prefix(&Segment::Index(item.index));
            self.issues.push(issue);
        }
        self.repairs.append_item(item.index, report.transcript());
        self.answer.push_item(report.answer().map(Arc::as_ref));
        match outcome {
            Ok(report) => self.lowest_rating = Rating::lowest(self.lowest_rating, report.rating()),
            Err(error) => drop(self.first_loss.get_or_insert_with(|| error.ending().clone())),
        }
    }

    /// Keeps the place of an item that nobody wants a report of.
    pub(crate) fn add_unreported(&mut self) {
        self.answer.push_item(None);
    }

    /// The report of the list that these calls gave, with the repairs of its items.
    pub(crate) fn report<T: Repairable>(
        &self,
        id: &str,
        mut calls: Transcript,
        parser: &Parser<T>,
        policy: &Policy,
    ) -> Report {
        calls.append(self.repairs.clone());
        let evidence = Evidence::new(Arc::new(self.answer.clone()), policy.evidence_context(parser));
        Report::new(id, calls).rated(self.lowest_rating).about(evidence)
    }

    /// Moves past the item's first value only, since another of them may stand far ahead.
    pub(crate) fn advance_past(&mut self, report: &Report) {
        let Preceding { position, spans, .. } = &mut self.preceding;
        *spans = report.fields().iter().filter_map(Field::span).collect();
        *position = spans.iter().map(|span| span.end).filter(|end| end > position).min().unwrap_or(*position);
    }

    /// Why the first lost item was lost.
    pub(crate) fn first_loss(self) -> Option<Ending> {
        self.first_loss
    }
}
