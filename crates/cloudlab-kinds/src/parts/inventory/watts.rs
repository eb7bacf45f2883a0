//! The power of hosts, which no export gives.

use capacity_plan::read::Import;
use cloud_types::Watts;
use cloudlab_core::{Error, unknown};
use glob::Pattern;
use itertools::Itertools;
use power_model::{PowerCurve, catalogue};
use vm_placement_ga::read::folded;

use super::names::Names;
use crate::parts::wording::some_of;

pub(super) const KEY: &str = "inventory.watts";
/// Far more than any rack.
const MAX_WATTS: f64 = 1e9;

/// Gives the hosts the power in `entries`. Afterwards all of them have some, or none.
pub(super) fn apply(import: &mut Import, names: &Names, entries: &[String]) -> Result<(), Error> {
    for entry in entries {
        let (hosts, power) = match entry.rsplit_once('=') {
            Some((name, power)) => (named(import, names, name)?, power),
            None => ((0..import.hosts.len()).collect(), entry.as_str()),
        };
        let watts = idle_and_max(power.trim())?;
        for at in hosts {
            let host = &mut import.estate.hosts[at];
            (host.idle_w, host.max_w) = watts;
            import.hosts[at].has_power = true;
        }
    }
    match import.hosts.iter().map(|host| host.has_power).all_equal() {
        true => Ok(()),
        false => Err(missing(import)),
    }
}

/// Names the hosts that have no power, and the flags that would give it.
pub(super) fn missing(import: &Import) -> Error {
    let hosts = import.estate.hosts.iter().zip(&import.hosts);
    let lacking = hosts.filter(|(_, details)| !details.has_power);
    let names = some_of(lacking.map(|(host, _)| &host.name));
    let cause = format!("no power is given for {names}; {}", advice(import));
    Error::setting(KEY, cause)
}

/// How to give the power of the hosts that have none.
pub(super) fn advice(import: &Import) -> String {
    const MOST_MODELS: usize = 4;
    let lacking = import.hosts.iter().filter(|host| !host.has_power);
    let models = lacking.filter_map(|host| host.model.as_ref()).unique();
    let mut flags =
        (models.take(MOST_MODELS)).map(|model| format!("--watts '{model:.60}=IDLE,MAX'"));
    let flags = match flags.join(" ") {
        none if none.is_empty() => "--watts [HOST=]IDLE,MAX".to_owned(),
        flags => flags,
    };
    format!("give the watts when idle and at full load with `{flags}`")
}

/// The hosts of this name, model or cluster.
fn named(import: &Import, names: &Names, text: &str) -> Result<Vec<usize>, Error> {
    let (wanted, pattern) = (folded(text), Pattern::new(&folded(text)).ok());
    let is_meant = |name: &String| {
        let name = folded(name);
        name == wanted || pattern.as_ref().is_some_and(|all| all.matches(&name))
    };
    let mut found = names.matching(text);
    let hosts = import.estate.hosts.iter().zip(&import.hosts);
    found.extend(
        hosts.positions(|(host, more)| more.model.iter().chain([&host.cluster]).any(is_meant)),
    );
    match found.is_empty() {
        false => Ok(found),
        true => {
            let cause = format!("no host has the name, model or cluster `{text:.80}`");
            Err(Error::setting(KEY, cause))
        }
    }
}

fn idle_and_max(text: &str) -> Result<(f64, f64), Error> {
    let Some((idle, max)) = text.split_once(',') else {
        let server = catalogue::find(text).map_err(|_| {
            let servers = unknown("server", text, catalogue::SERVERS.iter().map(|s| s.name));
            Error::setting(
                KEY,
                format!("give `IDLE,MAX` in watts, or a server: {servers}"),
            )
        })?;
        return Ok((server.curve.idle().0, server.curve.peak().0));
    };
    let watts = |text: &str| (text.trim().parse().ok()).or(text.parse().ok().map(|Watts(w)| w));
    match watts(idle).zip(watts(max)) {
        Some((idle, max)) if 0.0 <= idle && idle <= max && 0.0 < max && max <= MAX_WATTS => {
            Ok((idle, max))
        }
        _ => Err(Error::setting(
            KEY,
            format!("`{text:.60}` is not the watts when idle and at full load, such as `120,380`"),
        )),
    }
}
