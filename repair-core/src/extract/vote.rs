//! Takes several samples at once, and holds their election.

use std::sync::Arc;

use futures_util::future::join_all;

use super::Route;
use super::plan::Check;
use super::run::{Done, Run};
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::repair::{Brief, Election, RepairLoop, Sharing};

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn vote<V: Repairable + Send>(
        &self,
        route: &Route,
        parser: &Parser<V>,
        brief: Brief,
        checks: &[Arc<Check<V>>],
    ) -> Done<V> {
        let drive = |brief| self.drive(route, RepairLoop::briefed(parser.clone(), brief), None, checks);
        let votes = self.spec().votes();
        if votes == 1 {
            return drive(brief).await;
        }
        // A provider's cache has the prompt only once a call with it has been answered.
        let first_alone = u32::from(brief.is_worth_caching());
        let sharing = if first_alone > 0 { Sharing::Input } else { Sharing::Opening };
        let sample = |sample| {
            let driving = drive(Brief { sample, sharing, ..brief.clone() });
            async move { driving.await.map(|done| done.report) }
        };
        let mut samples = join_all((0..first_alone).map(sample)).await;
        samples.extend(join_all((first_alone..votes).map(sample)).await);
        let election = Election::new(parser, &self.id, samples);
        for candidate in election.candidates()? {
            let Some(nominee) = election.nominate(&candidate)? else { continue };
            if nominee.is_blend {
                let checking = self.check(checks, &nominee.value, &self.id);
                let issues = self.clock.in_time(checking).await.flatten().map_err(|ending| election.failed(ending))?;
                if !issues.is_empty() {
                    continue;
                }
            }
            return election.elect(nominee, self.policy());
        }
        Err(election.undecided())
    }
}
