//! An estate, its rules, and what is asked of it.

use capacity_plan::read::Source;
use capacity_plan::{Estate, Objective, Rules};
use cloudlab_core::{Context, Error};

use super::growth::GrowthQuestion;
use super::keys::PlanKeys;
use super::rules;
use super::usage::Usage;
use super::year::YearMeter;
use crate::parts::inventory::Inventory;

/// All that a plan is made from.
pub(crate) struct Question {
    pub(crate) inventory: Inventory,
    pub(crate) objective: Objective,
    pub(super) rules: Rules,
    /// Whether a cluster that cannot keep its spares goes on with fewer.
    pub(super) may_keep_fewer_spares: bool,
    pub(super) growth: GrowthQuestion,
    pub(super) usage: Option<Usage>,
    /// There is none without the hosts' power.
    pub(super) meter: Option<YearMeter>,
    /// The most of the processor and of memory that a host has given out today, for each that it has.
    pub(super) ratios_today: Vec<f64>,
}

impl Question {
    pub(crate) fn new(
        mut inventory: Inventory,
        keys: &PlanKeys,
        objective: Option<Objective>,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut rules = rules::of(keys, &mut inventory)?;
        let usage = Usage::apply(keys, &mut inventory, &mut rules, context)?;
        let growth = GrowthQuestion::new(keys, &inventory)?;
        let needs_power = [
            ("objective", objective == Some(Objective::Power)),
            ("energy", keys.energy.is_some()),
        ];
        if let Some(advice) = &inventory.power_advice
            && let Some((key, _)) = needs_power.into_iter().find(|(_, is_asked)| *is_asked)
        {
            let cause = format!("the hosts give no `idle_w` and `max_w`; {advice}");
            return Err(Error::setting(key, cause));
        }
        let energy = keys.energy.clone().unwrap_or_default();
        let meter =
            (inventory.has_power()).then(|| YearMeter::new(&energy, usage.as_ref(), context));
        let overcommitted = 0..inventory.resources.len().min(2);
        Ok(Self {
            objective: objective.unwrap_or(match inventory.has_power() {
                _ if !rules.drain.is_empty() || growth.is_asked() => Objective::Moves,
                true => Objective::Power,
                false => Objective::HostCount,
            }),
            may_keep_fewer_spares: keys.spare_where_possible || growth.is_asked(),
            meter: meter.transpose()?,
            ratios_today: overcommitted.map(|at| inventory.ratio_today(at)).collect(),
            inventory,
            rules,
            growth,
            usage,
        })
    }

    pub(super) fn estate(&self) -> &Estate {
        &self.inventory.estate
    }

    /// Whether any VM runs on a known host.
    pub(super) fn has_today(&self) -> bool {
        self.estate().vms.iter().any(|vm| vm.host.is_some())
    }

    /// Whether each host is on today. An export lists hosts that are, but a plain list may have
    /// ones that could be, so there an empty host is off.
    pub(super) fn is_on_today(&self) -> Vec<bool> {
        let hosts = self.estate().hosts.iter();
        let is_export = self.inventory.source != Source::Lists;
        let mut is_on: Vec<bool> = hosts.map(|host| is_export && host.is_on()).collect();
        for host in self.estate().vms.iter().filter_map(|vm| vm.host) {
            is_on[host] = true;
        }
        is_on
    }
}
