//! Seeding the population from the relaxations, which take turns with breeding.

use rand::RngExt;

use super::Evolution;
use crate::packing::Packing;
use crate::relax::{Classes, HostMix, Patterns};

/// The share of room that the first host mix leaves spare.
const FIRST_MARGIN: f64 = 0.008;

pub(super) struct Seeding<'a> {
    mix: Option<HostMix<'a>>,
    margin: f64,
    /// The steps that host mixes get for each step of breeding.
    mix_share: f64,
    mix_steps: u64,
    patterns: Option<Patterns<'a>>,
    pattern_steps: u64,
}

impl<'a> Seeding<'a> {
    pub(super) fn new(classes: &'a Classes, evolution: &mut Evolution<'a, '_, '_>) -> Self {
        let (model, record) = (evolution.model, &mut *evolution.record);
        let mut mix = HostMix::new(model, classes);
        if let Some(mix) = &mut mix {
            record.raise_bound(model, mix.bound(evolution.budget));
        }
        let known = Packing::of(model, record.best.as_deref().unwrap_or_default());
        let patterns = Patterns::new(model, classes, &known);
        let mix_share = match &patterns {
            _ if model.kinds.len() > 1 => 1.0,
            // Pooled room says little about like hosts that hold only a few VMs.
            Some(patterns) if patterns.vms_per_host() < 5 => 0.0,
            None if model.vms() > 1000 => 1.0,
            _ => 0.1,
        };
        Self {
            mix,
            margin: FIRST_MARGIN,
            mix_share,
            mix_steps: 0,
            patterns,
            // Patterns for many classes take long to yield anything, so breeding gets a head start.
            pattern_steps: (classes.len() as u64).pow(2) / 2,
        }
    }

    /// Gives a turn to a relaxation that has had less than its share of the steps, if one has.
    pub(super) fn take_turn(
        &mut self,
        breeding_steps: u64,
        evolution: &mut Evolution<'a, '_, '_>,
    ) -> bool {
        let start = evolution.budget.steps();
        let share = pattern_share(evolution);
        if self.patterns.is_some() && self.pattern_steps as f64 <= share * breeding_steps as f64 {
            self.work_on_patterns(evolution);
            self.pattern_steps += 1 + evolution.budget.steps() - start;
        } else if self.mix.is_some()
            && (self.mix_steps as f64) < self.mix_share * (breeding_steps + 1) as f64
        {
            self.try_a_mix(evolution);
            self.mix_steps += 1 + evolution.budget.steps() - start;
        } else {
            return false;
        }
        true
    }

    fn work_on_patterns(&mut self, evolution: &mut Evolution<'a, '_, '_>) {
        let Some(patterns) = &mut self.patterns else {
            return;
        };
        if !patterns.is_settled() {
            patterns.refine(evolution.budget);
            evolution
                .record
                .raise_bound(evolution.model, patterns.bound());
        } else if let Some(draft) = patterns.dive(
            evolution.record.cost,
            &mut evolution.random,
            evolution.budget,
        ) {
            evolution.raise(draft, None);
        }
    }

    /// The margin shrinks after a mix that could be packed or was too dear, and grows after one
    /// that could not, so it hovers around the tightest that works.
    fn try_a_mix(&mut self, evolution: &mut Evolution<'a, '_, '_>) {
        let Some(mix) = &mut self.mix else { return };
        let draft = mix.draft(
            self.margin,
            evolution.record.cost,
            &mut evolution.random,
            evolution.budget,
        );
        let was_loose = draft.is_none_or(|draft| evolution.raise(draft, None));
        let factor = evolution.random.random_range(1.5..3.0);
        self.margin = if was_loose {
            self.margin / factor
        } else {
            self.margin * factor
        }
        .clamp(1e-4, 0.3);
    }
}

/// The steps that patterns get for each step of breeding. On mixed hosts, a cost near the bound
/// shows that pooling the room is a good guide, and patterns then have little to add.
fn pattern_share(evolution: &Evolution) -> f64 {
    let is_near = evolution.record.cost < 1.05 * evolution.record.bound;
    if evolution.model.kinds.len() > 1 && is_near {
        0.3
    } else {
        2.0
    }
}
