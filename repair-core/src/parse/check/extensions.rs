//! Runs the `x-` keywords of a run-time schema, as the derive's output runs a type's rules.

use super::cross::CrossOperand;
use super::{Checker, Located, Place};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Scalar;
use crate::model::rules::cross::written::number_of;
use crate::model::schema::{Cross, Id, Kind, Shape, Spot};
use crate::parse::search::Sought;

impl Checker<'_> {
    pub(crate) fn extensions(&mut self, shape: &Shape, value: &Json) {
        self.visit_json(shape, value, &shape.root_spot(), None);
    }

    /// `of_list` is the `or_none` of a grounded list that the value is an item of.
    fn visit_json(&mut self, shape: &Shape, value: &Json, spot: &Spot<'_>, of_list: Option<bool>) {
        let entered = self.enter();
        let nodes = spot.nodes_of(value);
        let or_none =
            nodes.iter().find_map(|id| shape[*id].extensions.grounding.as_ref()).map(|it| it.or_none).or(of_list);
        if let Some(or_none) = or_none {
            self.ground_json(value, spot, or_none);
        }
        for (segment, child) in value.children() {
            let inner = spot.step(value, &segment);
            if inner.is_open() {
                continue;
            }
            let entered = self.enter();
            let is_item = segment.index().is_some();
            self.visit_json(shape, child, &inner, or_none.filter(|_| is_item));
            if !is_item && let [(path, located @ Located::Removed)] = &mut self.observed.located[entered.1..] {
                // A member is not taken out as an item is: its place stays.
                if path.is_root() {
                    *located = if inner.takes_null() { Located::Nulled } else { Located::Dropped };
                }
            }
            self.leave(entered, || Some(spot.named(segment)));
        }
        for id in nodes.into_iter().filter(|_| matches!(value, Json::Object(_))) {
            for cross in &shape[id].extensions.crosses {
                let run = |checker: &mut Self| checker.cross_json(shape, id, cross, value, spot);
                if cross.is_warning { self.warn(run) } else { run(self) }
            }
        }
        self.leave_place(entered, Place { steps: &[], sensitive: spot.is_sensitive() });
    }

    fn ground_json(&mut self, value: &Json, spot: &Spot<'_>, or_none: bool) {
        let Some(scalar @ (Scalar::Text(_) | Scalar::Number(_))) = scalar_of(value) else { return };
        if self.input.is_none() {
            return self.lacks(Place::HERE, "the input text");
        }
        let is_date = |kind: &Kind| matches!(kind, Kind::Text { format: Some(format) } if format.starts_with("date"));
        let is_time = |kind: &Kind| matches!(kind, Kind::Text { format: Some(format) } if format.ends_with("time"));
        match &scalar {
            Scalar::Text(date) if spot.has(|node| is_date(&node.kind)) => {
                self.seek(Sought::Date(date), &scalar, or_none)
            }
            Scalar::Text(time) if spot.has(|node| is_time(&node.kind)) => {
                self.seek(Sought::Time(time), &scalar, or_none)
            }
            _ => self.locate(Some(scalar), spot.has(|node| matches!(node.kind, Kind::Words(_))), or_none),
        }
    }

    fn cross_json(&mut self, shape: &Shape, id: Id, cross: &Cross, object: &Json, spot: &Spot<'_>) {
        let fields = |steps: &[_]| shape.operand(id, steps);
        let (evaluation, truth) = cross.condition.evaluate(object, &fields);
        let Some((fault, sides)) = evaluation.verdict(truth) else {
            if truth.is_none() {
                let path = |name: &str| Path(vec![Segment::Field(name.to_owned())]);
                self.unknown_cross(&cross.condition.to_string(), cross.condition.operands().into_iter().map(path));
            }
            return;
        };
        let operand = |name| {
            let segment = Segment::Field(str::to_owned(name));
            let inner = spot.step(object, &segment);
            let default = inner.nodes_of(&Json::Null).into_iter().find_map(|id| shape[id].default.as_ref());
            CrossOperand {
                name,
                path: Path(vec![segment]),
                is_sensitive: inner.is_sensitive(),
                value: scalar_of(object.get(name).or(default).unwrap_or(&Json::Null)),
            }
        };
        let operands = cross.condition.operands().into_iter().map(operand).collect();
        let issue = self.cross_issue(&cross.condition.to_string(), operands, fault, sides);
        self.findings.issues.push(|| issue);
    }
}

fn scalar_of(value: &Json) -> Option<Scalar<'_>> {
    match value {
        Json::Null => Some(Scalar::Null),
        Json::Bool(truth) => Some(Scalar::Bool(*truth)),
        Json::Number(digits) => number_of(digits).map(Scalar::Number),
        Json::String(text) => Some(Scalar::Text(text.into())),
        Json::List(_) | Json::Object(_) => None,
    }
}
