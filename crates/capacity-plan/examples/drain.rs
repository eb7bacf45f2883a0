//! Drains one host of a full cluster, where two VMs must change places to make room.

use capacity_plan::{Error, Estate, Host, Objective, Planner, Rules, Vm};

fn main() -> Result<(), Error> {
    let hosts = [("a", 64.0), ("b", 96.0), ("c", 96.0), ("old", 64.0)];
    let vms = [
        ("erp", 40.0, 0),
        ("wiki", 16.0, 0),
        ("mail", 32.0, 1),
        ("db", 56.0, 1),
        ("search", 60.0, 2),
        ("ci", 36.0, 3),
        ("git", 16.0, 3),
    ];
    let estate = Estate::new(
        ["cpu", "memory (GiB)"],
        (hosts.map(|(name, memory)| Host::new(name, [32.0, memory]))).to_vec(),
        (vms.map(|(name, memory, host)| Vm::new(name, [4.0, memory], Some(host)))).to_vec(),
    );
    let mut rules = Rules::default();
    rules.drain = vec![3];
    for step in Planner::new(Objective::Moves).plan(&estate, &rules)?.moves {
        let [from, to] = [step.from, step.to].map(|host| &estate.hosts[host].name);
        let remark = if step.is_temporary { ", for now" } else { "" };
        let vm = &estate.vms[step.vm].name;
        println!("{}. {vm} from {from} to {to}{remark}", step.step);
    }
    Ok(())
}
