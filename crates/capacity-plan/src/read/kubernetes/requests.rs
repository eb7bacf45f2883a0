//! What the scheduler reserves for a pod.

use std::collections::BTreeMap;

use super::objects::{Container, Resources, Spec};

type Requests<'a> = BTreeMap<&'a str, f64>;

/// The greater of what its containers and sidecars ask for together, and the most that is asked for
/// while it starts. Requests of the pod as a whole replace those, and overhead is added.
pub(super) fn of(spec: &Spec) -> Requests<'_> {
    let (mut running, mut starting) = (Requests::new(), Requests::new());
    for container in &spec.init_containers {
        let mut with_sidecars = running.clone();
        add(&mut with_sidecars, requests(&container.resources));
        raise(&mut starting, &with_sidecars);
        if is_sidecar(container) {
            running = with_sidecars;
        }
    }
    for container in &spec.containers {
        add(&mut running, requests(&container.resources));
    }
    raise(&mut running, &starting);
    let whole = spec.resources.requests.iter();
    running.extend(whole.map(|(name, amount)| (name.as_str(), amount.0)));
    let overhead = spec.overhead.iter();
    add(
        &mut running,
        overhead
            .map(|(name, amount)| (name.as_str(), amount.0))
            .collect(),
    );
    running
}

pub(super) fn is_sidecar(container: &Container) -> bool {
    container.restart_policy == "Always"
}

/// A limit with no request is the request too.
fn requests(resources: &Resources) -> Requests<'_> {
    let amounts = resources.limits.iter().chain(&resources.requests);
    (amounts.map(|(name, amount)| (name.as_str(), amount.0))).collect()
}

fn add<'a>(sum: &mut Requests<'a>, more: Requests<'a>) {
    for (name, amount) in more {
        *sum.entry(name).or_default() += amount;
    }
}

fn raise<'a>(most: &mut Requests<'a>, other: &Requests<'a>) {
    for (name, &amount) in other {
        let most = most.entry(name).or_default();
        *most = most.max(amount);
    }
}
