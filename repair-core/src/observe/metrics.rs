use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use metrics::{Label, counter, histogram};

use super::{Observation, Observer};
use crate::util::text::{cap, one_line};

const MOST_VALUES: usize = 32;

/// Reports to the [`metrics`](https://docs.rs/metrics) recorder. Needs the feature `metrics`.
///
/// Every series has the labels `type`, `model` and `label`; after 32 values of one, the rest are `other`.
///
/// | name | kind | further labels |
/// | --- | --- | --- |
/// | `repair_extractions_total` | counter | `outcome`, `first_pass` |
/// | `repair_attempts_total` | counter | |
/// | `repair_faults_total` | counter | `layer`, `code` |
/// | `repair_tokens_total` | counter | `direction` |
/// | `repair_duration_seconds` | histogram | |
#[derive(Debug, Default)]
pub struct Metrics {
    known: Mutex<[BTreeSet<String>; 3]>,
}

impl Metrics {
    /// An observer that has seen no label yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn labels(&self, values: [Option<&str>; 3]) -> Vec<Label> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let label = |((key, value), known): ((&'static str, Option<&str>), &mut BTreeSet<String>)| {
            let value = one_line(&cap(value.unwrap_or("none"), 100));
            if known.len() < MOST_VALUES {
                known.insert(value.clone());
            }
            Label::new(key, if known.contains(&value) { value } else { "other".into() })
        };
        ["type", "model", "label"].into_iter().zip(values).zip(known.iter_mut()).map(label).collect()
    }
}

impl Observer for Metrics {
    fn observe(&self, seen: &Observation<'_>) {
        let record = seen.record();
        let common = self.labels([Some(&record.type_name), record.model.as_deref(), record.label.as_deref()]);
        let with = |more: &[(&'static str, &'static str)]| {
            common.iter().cloned().chain(more.iter().map(Label::from)).collect::<Vec<_>>()
        };
        let first_pass = if record.first_pass { "true" } else { "false" };
        counter!("repair_extractions_total", with(&[("outcome", record.outcome.as_str()), ("first_pass", first_pass)]))
            .increment(1);
        counter!("repair_attempts_total", with(&[])).increment(record.attempts.into());
        for fault in &record.faults {
            counter!("repair_faults_total", with(&[("layer", fault.layer.as_str()), ("code", fault.code.as_str())]))
                .increment(1);
        }
        counter!("repair_tokens_total", with(&[("direction", "input")])).increment(record.input_tokens);
        counter!("repair_tokens_total", with(&[("direction", "output")])).increment(record.output_tokens);
        histogram!("repair_duration_seconds", with(&[])).record(record.latency_ms as f64 / 1000.0);
    }
}
