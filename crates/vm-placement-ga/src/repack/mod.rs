//! Improving a placement that is already running, with few migrations.
//!
//! Each trial takes a few VMs off their hosts and puts them back greedily. It is kept if the cost
//! does not rise and the VMs away from home stay within the allowance.

mod matching;
mod survey;

pub(crate) use matching::closest_to;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::Random;
use crate::budget::Budget;
use crate::greedy::first_least;
use crate::model::Model;
use crate::packing::{NOWHERE, Packing};
use crate::record::Record;
use crate::shortlist::{OUT_OF_REACH, first_least_of};
use survey::{Quote, Survey};

/// A migration must save this share of the costliest host's cost to be worth making.
const LEAST_SAVING: f64 = 1e-3;
/// The most VMs that one trial pushes aside to make room for larger ones.
const MAX_EVICTIONS: usize = 4;
/// The VMs that are looked at for one to push aside.
const SAMPLE: usize = 512;
const TICKS_PER_SHIFT: usize = 40;

/// A search outwards from the present placement.
pub(crate) struct Repacking<'a, 's, 'p> {
    packing: Packing<'a>,
    home: &'s [usize],
    survey: Survey,
    allowance: usize,
    moved: usize,
    /// What the trial in hand has added to the cost so far.
    added_cost: f64,
    /// Each VM that the trial has shifted, and where it was.
    undo: Vec<(usize, usize)>,
    random: Random,
    budget: &'s mut Budget<'p>,
}

/// What one trial does before the VMs are put back.
#[derive(Default)]
struct Trial {
    /// Hosts to empty and keep empty.
    vacate: Vec<usize>,
    /// A host to treat as if its opening were already paid for.
    invite: Option<usize>,
    /// A host whose VMs come home, which frees allowance for something better.
    recall: Option<usize>,
    /// More VMs to place again.
    loosen: Vec<usize>,
}

impl<'a, 's, 'p> Repacking<'a, 's, 'p> {
    pub(crate) fn new(
        model: &'a Model<'a>,
        home: &'s [usize],
        allowance: usize,
        seed: u64,
        budget: &'s mut Budget<'p>,
    ) -> Self {
        let packing = Packing::of(model, home);
        Self {
            survey: Survey::new(&packing),
            packing,
            home,
            allowance,
            moved: 0,
            added_cost: 0.0,
            undo: Vec::new(),
            random: Random::seed_from_u64(seed),
            budget,
        }
    }

    /// Searches until step `end`, or until it has long found nothing.
    pub(crate) fn improve(mut self, record: &mut Record, end: u64) {
        // The hosts that save most for each migration get the first claim on the allowance.
        let packing = &self.packing;
        let saving = |host: usize| {
            packing.model.cost_terms[host].opening / packing.guests(host).len() as f64
        };
        let mut hosts = packing.used_hosts();
        hosts.sort_by(|&a, &b| saving(a).total_cmp(&saving(b)));
        let mut stalled = 0;
        while stalled < self.patience(record) && !self.budget.is_past(end) {
            let trial = match hosts.pop() {
                Some(host) => Trial {
                    vacate: vec![host],
                    ..Trial::default()
                },
                None => self.random_trial(),
            };
            stalled += 1;
            if self.attempt(&trial) {
                record.prefer(&self.packing, self.budget);
                self.budget
                    .spend(self.home.len() + 3 * self.packing.model.hosts());
                stalled = 0;
            }
        }
    }

    /// The trials that may fail in a row. Once the cost is least, only migrations can be saved.
    fn patience(&self, record: &Record) -> usize {
        match record.is_optimal() {
            true => 20 * self.moved,
            false => 2000 + 100 * self.home.len(),
        }
    }

    fn random_trial(&mut self) -> Trial {
        let (packing, random, vms) = (&self.packing, &mut self.random, self.home.len());
        let mut trial = Trial::default();
        for _ in 0..*[0, 1, 1, 1, 2, 2, 3].choose(random).unwrap_or(&1) {
            let rivals = self.survey.used.sample(random, 2).copied();
            trial
                .vacate
                .extend(rivals.min_by_key(|&host| packing.guests(host).len()));
        }
        if random.random_bool(0.3) {
            trial.invite = Some(random.random_range(0..packing.model.hosts()));
        }
        if self.moved > 0 && random.random_bool(0.4) {
            trial.recall = Some(self.home[self.survey.away[random.random_range(0..self.moved)]]);
        }
        trial.loosen = (0..random.random_range(0..=3))
            .map(|_| random.random_range(0..vms))
            .collect();
        self.budget.spend(200 + vms + 2 * packing.model.hosts());
        trial
    }

    /// Makes a trial and keeps or undoes it. Returns whether it was a gain.
    fn attempt(&mut self, trial: &Trial) -> bool {
        let moved_before = self.moved;
        self.added_cost = 0.0;
        let is_complete = self.rearrange(trial);
        let price = LEAST_SAVING * self.packing.model.max_host_cost;
        let change = self.added_cost + price * (self.moved as f64 - moved_before as f64);
        let is_kept = is_complete && self.moved <= self.allowance && change <= 1e-9 * price;
        if is_kept {
            let shifted = self.undo.iter().map(|&(vm, _)| vm);
            self.survey.keep(&self.packing, self.home, shifted);
        } else {
            self.take_back();
            self.moved = moved_before;
        }
        self.undo.clear();
        is_kept && change < -1e-6 * price
    }

    fn take_back(&mut self) {
        for &(vm, host) in self.undo.iter().rev() {
            if self.packing.host_of()[vm] != NOWHERE {
                self.packing.remove(vm);
            }
            if host != NOWHERE {
                self.packing.place(vm, host);
            }
        }
        self.survey.restore(&self.packing);
        self.budget.spend(TICKS_PER_SHIFT * self.undo.len());
    }

    fn rearrange(&mut self, trial: &Trial) -> bool {
        let mut waiting = trial.loosen.clone();
        waiting.extend(
            trial
                .vacate
                .iter()
                .flat_map(|&host| self.packing.guests(host)),
        );
        waiting.extend(
            trial
                .recall
                .iter()
                .flat_map(|&host| &self.survey.natives[host]),
        );
        waiting.sort_unstable();
        waiting.dedup();
        waiting.iter().for_each(|&vm| self.shift(vm, NOWHERE));
        let volumes = &self.survey.volumes;
        waiting.sort_by(|&a, &b| volumes[b].total_cmp(&volumes[a]));
        waiting.reverse();
        let mut evictions = 0;
        while let Some(vm) = waiting.pop() {
            let mut host = self.cheapest_host(vm, trial);
            let opens = host.is_none_or(|host| self.opening(host, trial) > 0.0);
            if opens
                && evictions < MAX_EVICTIONS
                && let Some(other) = self.smaller_in_the_way(vm)
            {
                host = Some(self.packing.host_of()[other]);
                self.shift(other, NOWHERE);
                waiting.push(other);
                evictions += 1;
            }
            match host {
                Some(host) if self.moved <= self.allowance => self.shift(vm, host),
                _ => return false,
            }
        }
        true
    }

    fn opening(&self, host: usize, trial: &Trial) -> f64 {
        match [trial.invite, trial.recall].contains(&Some(host)) {
            true => 0.0,
            false => self.survey.quotes[host].terms.opening,
        }
    }

    /// Where a VM adds least cost. Near ties go to its home, and then to the tightest fit.
    fn cheapest_host(&mut self, vm: usize, trial: &Trial) -> Option<usize> {
        let (packing, model, home) = (&self.packing, self.packing.model, self.home[vm]);
        if trial.recall == Some(home) && packing.accepts(vm, home) {
            return Some(home);
        }
        self.budget.spend(100 + 6 * model.hosts());
        let price = LEAST_SAVING * model.max_host_cost;
        let is_able = |host| !trial.vacate.contains(&host) && packing.accepts(vm, host);
        let at_home = self.opening(home, trial) + model.running_cost(vm, home);
        let mut floor = model.running_floor(vm) + price * (1.0 + self.survey.volumes[vm]);
        if is_able(home) {
            if at_home * OUT_OF_REACH < floor {
                return Some(home);
            }
            floor = floor.min(at_home);
        }
        let size = model.size(vm)[0] as f64;
        let costed = |host: usize| {
            let Quote { terms, free_volume } = self.survey.quotes[host];
            let opening = if terms.opening > 0.0 {
                self.opening(host, trial)
            } else {
                0.0
            };
            let away = opening + (terms.slope * size + terms.extra) + price * (1.0 + free_volume);
            (host, if host == home { at_home } else { away })
        };
        let hosts = self.survey.roomy(model.size(vm)).map(costed);
        first_least_of(hosts, floor, is_able).map(|(host, _)| host)
    }

    /// A smaller VM whose place `vm` could take: the smallest in a random sample.
    fn smaller_in_the_way(&mut self, vm: usize) -> Option<usize> {
        let (packing, model, vms) = (&self.packing, self.packing.model, self.home.len());
        let start = self.random.random_range(0..vms);
        self.budget.spend(8 * vms.min(SAMPLE));
        let (volumes, size) = (&self.survey.volumes, model.size(vm));
        if volumes[vm] <= self.survey.least_volume {
            return None;
        }
        let gives_way = |&other: &usize| {
            let host = packing.host_of()[other];
            if volumes[other] >= volumes[vm] || host == NOWHERE {
                return false;
            }
            let amounts = packing.free(host).iter().zip(model.size(other));
            (amounts.zip(size)).all(|((free, freed), &size)| size <= free + freed)
                && packing.permits(vm, host, &[other])
        };
        let end = start + vms.min(SAMPLE);
        let sample = (start..end.min(vms)).chain(0..end.saturating_sub(vms));
        first_least(sample.filter(gives_way).take(4), |other| volumes[other])
    }

    /// Moves a VM from wherever it is to a host, or to none, and keeps the accounts.
    fn shift(&mut self, vm: usize, to: usize) {
        let from = self.packing.host_of()[vm];
        self.undo.push((vm, from));
        if from != NOWHERE {
            self.packing.remove(vm);
            self.survey.touch(&self.packing, from);
            self.added_cost -= self.packing.added_cost(vm, from);
            self.moved -= usize::from(from != self.home[vm]);
        }
        if to != NOWHERE {
            self.added_cost += self.packing.added_cost(vm, to);
            self.packing.place(vm, to);
            self.survey.touch(&self.packing, to);
            self.moved += usize::from(to != self.home[vm]);
        }
        self.budget.spend(TICKS_PER_SHIFT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fits;
    use crate::{Greedy, Sample};

    fn cheapest_by_scanning(search: &Repacking, vm: usize, trial: &Trial) -> Option<usize> {
        let (packing, model, home) = (&search.packing, search.packing.model, search.home[vm]);
        if trial.recall == Some(home) && packing.accepts(vm, home) {
            return Some(home);
        }
        let able = (0..model.hosts())
            .filter(|&host| packing.accepts(vm, host) && !trial.vacate.contains(&host));
        first_least(able, |host| {
            let nudge =
                LEAST_SAVING * model.max_host_cost * (1.0 + model.volume(packing.free(host)));
            search.opening(host, trial)
                + model.running_cost(vm, host)
                + nudge * f64::from(host != home)
        })
    }

    #[test]
    fn the_survey_agrees_with_a_scan() {
        for sample in [Sample::Paper, Sample::Irregular, Sample::Vectors] {
            let problem = sample.generate(200, 1).unwrap();
            let home = Greedy::FirstFit.place(&problem).unwrap().host_of;
            let (model, budget) = (Model::new(&problem), &mut Budget::new(u64::MAX, None));
            let mut search = Repacking::new(&model, &home, 40, 1, budget);
            for vm in (0..model.vms()).cycle().take(600) {
                let trial = search.random_trial();
                search.attempt(&trial);
                let host = search.packing.host_of()[vm];
                search.shift(vm, NOWHERE);
                assert_eq!(
                    search.cheapest_host(vm, &trial),
                    cheapest_by_scanning(&search, vm, &trial)
                );
                search.shift(vm, host);
                search.attempt(&Trial::default());

                let (survey, packing) = (&search.survey, &search.packing);
                assert_eq!(survey.used, packing.used_hosts());
                let away = (0..model.vms()).filter(|&vm| packing.host_of()[vm] != home[vm]);
                assert!(away.eq(survey.away.iter().copied()));
                let quotes = (0..model.hosts()).map(|host| Quote::of(packing, host));
                assert!(quotes.eq(survey.quotes.iter().copied()));
                let has_room = |&host: &usize| fits(model.size(vm), packing.free(host));
                let found = survey.roomy(model.size(vm)).filter(has_room);
                assert!(found.eq((0..model.hosts()).filter(has_room)));
            }
        }
    }
}
