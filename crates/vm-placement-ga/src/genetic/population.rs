//! Who breeds and who is replaced.

use rand::seq::IndexedRandom;

use crate::Random;
use crate::packing::Packing;

/// Small, because each member has had a long local search.
const SIZE: usize = 8;
/// A host's worth of overload counts as this many of the costliest hosts.
const OVERLOAD_PENALTY: f64 = 3.0;

#[derive(Debug, Default)]
pub(super) struct Population {
    members: Vec<Member>,
}

#[derive(Debug)]
struct Member {
    host_of: Vec<usize>,
    /// Cost plus the penalty for overload. Less is fitter.
    score: f64,
}

impl Population {
    /// The fitter of two members drawn at random.
    pub(super) fn select(&self, random: &mut Random) -> Option<&[usize]> {
        let rivals = [self.members.choose(random)?, self.members.choose(random)?];
        let fitter = rivals
            .into_iter()
            .min_by(|a, b| a.score.total_cmp(&b.score))?;
        Some(&fitter.host_of)
    }

    /// Any member but `parent`.
    pub(super) fn select_other(&self, parent: &[usize], random: &mut Random) -> Option<&[usize]> {
        let others: Vec<&Member> = self
            .members
            .iter()
            .filter(|member| member.host_of != parent)
            .collect();
        others.choose(random).map(|member| &member.host_of[..])
    }

    /// A newcomer competes with the member that scores the same, which is probably its twin, or
    /// else with the least fit.
    pub(super) fn admit(&mut self, packing: &Packing, overload: f64) {
        let score = packing.cost() + OVERLOAD_PENALTY * packing.model.max_host_cost * overload;
        let newcomer = Member {
            host_of: packing.host_of().to_vec(),
            score,
        };
        if let Some(twin) = self
            .members
            .iter_mut()
            .find(|member| (member.score - score).abs() <= 1e-11 * score)
        {
            *twin = newcomer;
        } else if self.members.len() < SIZE {
            self.members.push(newcomer);
        } else if let Some(worst) = self
            .members
            .iter_mut()
            .max_by(|a, b| a.score.total_cmp(&b.score))
            && score < worst.score
        {
            *worst = newcomer;
        }
    }
}
