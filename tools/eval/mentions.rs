//! A list task: the diseases that an abstract mentions, read whole or in parts.

use std::collections::BTreeSet;
use std::ops::Range;

use repair_core::{ErrorKind, Extractor, Repairable};
use serde::{Deserialize, Serialize};

use crate::tasks::read_lines;
use crate::{Failure, Rows};

/// The tokens that a reply may have. A small model that is not stopped repeats its last mention without end.
const WHOLE_LIMIT: u32 = 600;
const PART_LIMIT: u32 = 300;

/// Every mention of a disease, abbreviations too, in order, repeats included.
#[derive(Serialize, Deserialize, Repairable)]
struct Diseases {
    mentions: Vec<Disease>,
}

#[derive(Serialize, Deserialize, Repairable)]
struct Disease {
    /// As written.
    #[length(min = 1)]
    text: String,
    kind: Kind,
}

#[derive(Serialize, Deserialize, Repairable)]
#[serde(rename_all = "snake_case")]
enum Kind {
    SpecificDisease,
    /// A family of diseases.
    DiseaseClass,
    /// A disease's name that qualifies another noun, such as a gene or patients.
    Modifier,
    /// Several diseases in one phrase.
    CompositeMention,
}

#[derive(Deserialize)]
struct Row {
    id: String,
    text: String,
    gold: Diseases,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    bytes: [usize; 2],
}

#[derive(Debug, Default)]
struct Counts {
    right: usize,
    labelled: usize,
    found: usize,
}

impl Counts {
    fn add<T: Ord>(&mut self, labelled: &BTreeSet<T>, found: &BTreeSet<T>, found_in_all: usize) {
        self.right += labelled.intersection(found).count();
        self.labelled += labelled.len();
        self.found += found_in_all;
    }

    fn cells(&self) -> String {
        let percent = |whole: usize| 100.0 * self.right as f64 / whole as f64;
        format!("{:.0}% | {:.0}%", percent(self.labelled), percent(self.found))
    }
}

pub(crate) async fn run(rows: &Rows, part_bytes: Option<usize>) -> Result<String, Failure> {
    let all: Vec<Row> = read_lines(&rows.tasks.join("diseases.jsonl"))?;
    let example =
        all.iter().skip(90).min_by_key(|row| row.text.len()).ok_or("the example comes from rows 91 to 100")?;
    let limit = if part_bytes.is_some() { PART_LIMIT } else { WHOLE_LIMIT };
    let mut extractor =
        Extractor::new(rows.client()?).temperature(0.0).max_output_tokens(limit).output_token_ceiling(limit);
    if let Some(bytes) = part_bytes {
        extractor = extractor.chunked(bytes);
    }
    let mut texts = Counts::default();
    let mut spans = Counts::default();
    let mut whole_rows = 0;
    let mut calls = 0;
    for row in rows.chosen(&all)? {
        let call = extractor.extract::<Diseases>(&row.text).example(&example.text, &example.gold);
        let (mentions, report) = match call.best_effort().await {
            Ok(draft) => {
                whole_rows += usize::from(draft.issues.is_empty());
                (draft.value.mentions, draft.report)
            }
            Err(error) if matches!(error.kind(), ErrorKind::Transport | ErrorKind::Config) => return Err(error.into()),
            Err(error) => (Vec::new(), error.report().clone()),
        };
        calls += report.attempts().len();
        let distinct = |mentions: &[Disease]| mentions.iter().map(|it| it.text.to_lowercase()).collect::<BTreeSet<_>>();
        let found = distinct(&mentions);
        texts.add(&distinct(&row.gold.mentions), &found, found.len());
        let span_of = |index| report.field(&format!("mentions[{index}].text"))?.span();
        let found = (0..mentions.len()).filter_map(span_of).map(|Range { start, end }| [start, end]).collect();
        spans.add(&row.spans.iter().map(|span| span.bytes).collect(), &found, mentions.len());
        eprintln!("{}: so far {texts:?} of texts, {spans:?} of spans", row.id);
    }
    let head = "| valid | calls | texts: recall | precision | spans: recall | precision |";
    Ok(format!("{head}\n|{}\n| {whole_rows} | {calls} | {} | {} |", " --- |".repeat(6), texts.cells(), spans.cells()))
}
