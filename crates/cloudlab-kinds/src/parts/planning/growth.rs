//! Questions of growth: how many more VMs fit, and how many more hosts it takes.

use capacity_plan::read::Size;
use capacity_plan::{Estate, Growth, Host, Planner, Rules, Vm};
use cloudlab_core::Error;
use itertools::Itertools;

use super::keys::PlanKeys;
use super::usage::VCPUS;
use crate::parts::inventory::Inventory;
use crate::parts::progress::part;

#[derive(Default)]
pub(super) struct GrowthQuestion {
    vm: Option<Vm>,
    /// The share more VMs, and the host to add for them.
    hosts: Option<(f64, Host)>,
}

/// Each answer for each cluster, with what was added in words.
#[derive(Default)]
pub(super) struct GrowthAnswer {
    pub(super) more_vms: Option<(String, Vec<Growth>)>,
    pub(super) more_hosts: Option<(f64, String, Vec<Growth>)>,
}

impl GrowthQuestion {
    pub(super) fn new(keys: &PlanKeys, inventory: &Inventory) -> Result<Self, Error> {
        let vm = keys
            .grow_vm
            .as_ref()
            .map(|text| new_vm(text, keys, inventory));
        let is_asked = keys.grow_by.is_some() || keys.new_host.is_some();
        let share = keys.grow_by.unwrap_or(0.0);
        if is_asked {
            (inventory.estate.grown_by(share)).map_err(|error| Error::setting("grow_by", error))?;
        }
        let host = is_asked.then(|| new_host(keys, inventory)).transpose()?;
        Ok(Self {
            vm: vm.transpose()?,
            hosts: host.map(|host| (share, host)),
        })
    }

    pub(super) fn is_asked(&self) -> bool {
        self.vm.is_some() || self.hosts.is_some()
    }

    pub(super) fn answer(
        &self,
        planner: &Planner,
        estate: &Estate,
        rules: &Rules,
        progress: &dyn Fn(f64),
    ) -> Result<GrowthAnswer, Error> {
        let middle = match (&self.vm, &self.hosts) {
            (Some(_), Some(_)) => 0.5,
            (vm, _) => f64::from(vm.is_some()),
        };
        let mut answer = GrowthAnswer::default();
        if let Some(vm) = &self.vm {
            let found =
                planner.more_vms_with_progress(estate, rules, vm, part(progress, 0.0..middle));
            let found = found.map_err(|error| Error::setting("grow_vm", error))?;
            answer.more_vms = Some((vm.name.clone(), found));
        }
        if let Some((share, host)) = &self.hosts {
            let grown = estate.grown_by(*share);
            let progress = part(progress, middle..1.0);
            let found = grown
                .and_then(|grown| planner.more_hosts_with_progress(&grown, rules, host, progress));
            let found = found.map_err(|error| Error::setting("new_host", error))?;
            answer.more_hosts = Some((*share, host.name.clone(), found));
        }
        Ok(answer)
    }
}

/// The amounts in `text`, which must give the processor, and memory if the estate has any.
fn amounts(key: &str, text: &str, inventory: &Inventory) -> Result<Vec<Option<f64>>, Error> {
    let amounts = (text.parse::<Size>()).and_then(|size| size.amounts(&inventory.resources));
    let amounts = amounts.map_err(|error| Error::setting(key, error))?;
    let is_used = |at: usize| inventory.estate.vms.iter().any(|vm| vm.demand[at] > 0.0);
    match (0..amounts.len().min(2)).find(|&at| amounts[at].is_none() && is_used(at)) {
        None => Ok(amounts),
        Some(at) => {
            let name = &inventory.resources[at].name;
            let cause = format!("`{text:.60}` gives no `{name}`; write a size such as `4,16GiB`");
            Err(Error::setting(key, cause))
        }
    }
}

/// Nothing is measured of a new VM, so beside measured ones it uses a core for each vCPU, or fewer
/// by the overcommit that is given.
fn new_vm(text: &str, keys: &PlanKeys, inventory: &Inventory) -> Result<Vm, Error> {
    let amounts = amounts("grow_vm", text, inventory)?;
    let each = amounts.iter().zip(&inventory.resources);
    let each = each.map(|(amount, of)| amount.unwrap_or(f64::from(of.name == "pods")));
    let mut demand = each.collect_vec();
    if has_vcpus(inventory) {
        demand.push(demand[0]);
        demand[0] /= keys.cpu_overcommit.unwrap_or(1.0);
    }
    Ok(Vm::new(format!("of size {}", text.trim()), demand, None))
}

/// What a size leaves out is as on the commonest host.
fn new_host(keys: &PlanKeys, inventory: &Inventory) -> Result<Host, Error> {
    let hosts = &inventory.estate.hosts;
    let size = |host: &Host| {
        host.capacity
            .iter()
            .map(|each| each.to_bits())
            .collect_vec()
    };
    let counts = hosts.iter().map(size).counts();
    let commonest = (hosts.iter().rev()).max_by_key(|host| (counts[&size(host)], size(host)));
    let like = |model: &Host| {
        let mut host = Host::new(format!("like {}", model.name), model.capacity.clone());
        (host.idle_w, host.max_w) = (model.idle_w, model.max_w);
        host
    };
    let mut host = like(commonest.unwrap_or(&hosts[0]));
    let Some(text) = &keys.new_host else {
        return Ok(host);
    };
    if let Some(&model) = inventory.host_names.matching(text).first() {
        return Ok(like(&hosts[model]));
    } else if !text.contains([',', '=']) && text.parse::<f64>().is_err() {
        (inventory.host_names).select("new_host", std::slice::from_ref(text))?;
    }
    for (own, amount) in (host.capacity.iter_mut()).zip(amounts("new_host", text, inventory)?) {
        *own = amount.unwrap_or(*own);
    }
    if has_vcpus(inventory) {
        host.capacity.pop();
        (host.capacity).push(host.capacity[0] * keys.cpu_overcommit.unwrap_or(1.0));
    }
    host.name = format!("of size {}", text.trim());
    Ok(host)
}

fn has_vcpus(inventory: &Inventory) -> bool {
    (inventory.estate.resources.get(inventory.resources.len())).is_some_and(|name| name == VCPUS)
}
