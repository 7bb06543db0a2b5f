//! Reads the answer for one part of a long text, which is no value of the type yet.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::{Given, Options, Parser};
use crate::model::issue::{Code, Findings, Issue};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::{Framing, Reach, Schema};
use crate::parse::check::Repairable;
use crate::parse::search::SearchIndex;

/// Rules that run on the fitted JSON, beside those of a parser's own type.
pub(super) type FurtherRules = dyn Fn(&Json, &mut Findings) + Send + Sync;

impl<T: Repairable> Parser<T> {
    /// A parser by the relaxed schema. Of the type's rules, it keeps those that no other part could change.
    pub(crate) fn for_parts(&self) -> Parser<Value> {
        let whole = self.clone();
        let further_rules = move |json: &Json, findings: &mut Findings| {
            let framing = Framing { nulls: true, ..Framing::default() };
            let known: Vec<_> = findings.issues.kept.iter().map(|issue| issue.path.clone()).collect();
            for issue in whole.read_uncontained(Given::Value(json), framing).issues() {
                if is_local(issue, json) && !known.iter().any(|known| issue.path.starts_with(known)) {
                    findings.issues.push(|| issue.clone());
                }
            }
        };
        let options = Options { further_rules: Some(Arc::new(further_rules)), ..self.options.clone() };
        Parser::with(Cow::Owned(self.schema.relaxed(Reach::Everywhere)), options)
    }

    /// The same parser, with another text to look for values in.
    pub(crate) fn with_source(&self, source: SearchIndex) -> Self {
        let mut parser = self.clone();
        parser.options.input = Some(Arc::new(source));
        parser
    }

    /// A parser of the structure of `schema` alone.
    pub(crate) fn by_schema(&self, schema: &Schema) -> Parser<Value> {
        Parser::with(Cow::Owned(schema.clone()), Options { further_rules: None, ..self.options.clone() })
    }
}

/// Whether the fault would stay whatever the other parts add. The others are judged on the whole.
fn is_local(issue: &Issue, json: &Json) -> bool {
    let steps = &issue.path.0;
    let is_stated = json.at(&issue.path).is_some_and(|value| !value.is_container() && *value != Json::Null);
    if is_stated && !matches!(issue.code, Code::Cross | Code::UniqueItems) {
        return true;
    }
    let Some(depth) = steps.iter().position(|step| step.index().is_some()) else { return false };
    let Some(Json::List(items)) = json.at(&Path(steps[..depth].to_vec())) else { return false };
    let may_be_cut = steps[depth].index().is_some_and(|index| index == 0 || index + 1 >= items.len());
    let is_repeat = issue.code == Code::UniqueItems && depth + 1 == steps.len();
    !may_be_cut && !is_repeat
}
