//! Takes several samples at once, and holds their election.

use futures_util::future::join_all;

use super::Route;
use super::run::{Done, Run};
use crate::check::Repairable;
use crate::repair::{Brief, Election, RepairLoop};
use crate::report::Ending;

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn vote(&self, route: &Route) -> Done<T> {
        let votes = match self.settings().votes {
            0 => return Err(self.error(Ending::config("`votes` must be at least 1"))),
            1 => return self.sample(route, 0).await,
            votes => votes,
        };
        let samples = (0..votes).map(|sample| async move { self.sample(route, sample).await.map(|done| done.report) });
        let election = Election::new(&self.job.parser, &self.id, join_all(samples).await);
        for candidate in election.candidates()? {
            let Some(nominee) = election.nominate(&candidate)? else { continue };
            if nominee.is_blend {
                let checking = self.check(&nominee.value, &self.id);
                let issues = self.clock.in_time(checking).await.flatten().map_err(|ending| election.failed(ending))?;
                if !issues.is_empty() {
                    continue;
                }
            }
            return election.elect(nominee, &self.settings().policy);
        }
        Err(election.undecided())
    }

    async fn sample(&self, route: &Route, sample: u32) -> Done<T> {
        let brief = Brief { sample, ..self.brief(route, self.job.parser.schema()) };
        self.drive(route, RepairLoop::briefed(self.job.parser.clone(), brief), None).await
    }
}
