//! Several samples of one extraction, and the value that they agree on.

use futures_util::future::join_all;

use super::Route;
use super::run::{Done, Run};
use crate::align::Framing;
use crate::check::Repairable;
use crate::issue::Path;
use crate::json::Json;
use crate::repair::{Ending, Error, ErrorKind, Extracted, Report, Tally};

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn vote(&self, route: &Route) -> Done<T> {
        let votes = match self.settings().votes {
            0 => return Err(self.error(Ending::config("`votes` must be at least 1"))),
            1 => return self.drive(route, &mut self.sample_loop(route, 0), None).await,
            votes => votes,
        };
        let sample = |sample| async move {
            let mut repair = self.sample_loop(route, sample);
            match self.drive(route, &mut repair, None).await {
                Ok(done) => (Ok(repair.take_json().unwrap_or(Json::Null)), done.report),
                Err(error) => {
                    let (ending, report) = error.into_parts();
                    (Err(ending), report)
                }
            }
        };
        let (mut values, mut endings, mut report) = (Vec::new(), Vec::new(), Report::default());
        for (result, own) in join_all((0..votes).map(sample)).await {
            report = own.after(report);
            match result {
                Ok(json) => values.push(json),
                Err(ending) => endings.push(ending),
            }
        }
        report.forget_value();
        let tally = Tally::new(self.job.parser.schema().shape(), &values, votes as usize);
        match self.elect(&tally, endings, &mut report).await {
            Ok(value) => Ok(Extracted { value, report }),
            Err(ending) => Err(Error::new(ending, report)),
        }
    }

    async fn elect(&self, tally: &Tally<'_>, endings: Vec<Ending>, report: &mut Report) -> Result<T, Ending> {
        if let Some(ending) = endings.iter().find(|ending| ending.is_callers && !tally.has_quorum()) {
            return Err(ending.clone());
        }
        if !tally.has_quorum() {
            let alike = |kind| endings.iter().filter(|other| other.kind == kind).count();
            let commonest = endings.iter().rev().max_by_key(|ending| alike(ending.kind));
            let decisive = commonest
                .filter(|it| tally.is_majority(alike(it.kind)) || tally.is_empty() || it.kind == ErrorKind::Budget);
            return Err(decisive.cloned().unwrap_or_else(|| no_majority(&Path::default())));
        }
        let merged = tally.majority().map_err(|path| no_majority(&path))?;
        // Majorities from different samples may break a rule together; a sample alone never does.
        for json in [&merged, tally.closest_to(&merged)] {
            let reading = self.job.parser.read_json(json, Framing::default());
            let Ok(value) = reading.result else { continue };
            if !tally.holds(json) {
                let checking = self.start_checks(&value, &self.id);
                if !self.in_time(self.await_checks(checking)).await.flatten()?.is_empty() {
                    continue;
                }
            }
            let (policy, agreement) = (&self.settings().policy, tally.agreement(json));
            let raw = reading
                .observed
                .confidence
                .unwrap_or_else(|| agreement.iter().map(|(_, share)| *share).fold(1.0, f64::min));
            let (figure, thresholds) = (policy.calibrated(raw), policy.thresholds);
            report.agreement = agreement;
            report.rate(raw, figure, thresholds);
            if figure < thresholds.retry.max(thresholds.reject) {
                return Err(thresholds.rejection(figure));
            }
            report.locate(reading.observed.located);
            return Ok(value);
        }
        Err(no_majority(&Path::default()))
    }
}

fn no_majority(path: &Path) -> Ending {
    let place = if path.is_root() { String::new() } else { format!(" at {}", path.masked()) };
    Ending::new(ErrorKind::LowConfidence, format!("the votes have no majority{place}"))
}
