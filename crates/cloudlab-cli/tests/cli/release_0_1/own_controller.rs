//! A controller that holds an `Rc`, and so cannot move to another thread.

use std::cell::Cell;
use std::num::NonZero;
use std::rc::Rc;

use cloudlab::datacenter_sim::{Controller, Datacenter, RequestId};
use cloudlab::{Registry, Runner, Scenario};
use cloudlab_study::{Study, Sweep, Verdict};

/// Gives each VM the next host in turn that has room.
struct RoundRobin {
    turn: Rc<Cell<usize>>,
}

impl Controller for RoundRobin {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        let mut hosts: Vec<_> = datacenter.fleet().ids().collect();
        for vm in datacenter.unplaced(request) {
            let turn = self.turn.replace(self.turn.get() + 1) % hosts.len();
            hosts.rotate_left(turn);
            let _ = hosts.iter().any(|&host| datacenter.place(vm, host).is_ok());
            hosts.rotate_right(turn);
        }
    }
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.register::<dyn Controller>("turns", "Each host in turn", |given| {
        let turn = Rc::new(Cell::new(given.get("first", 0)?));
        Ok(Box::new(RoundRobin { turn }))
    });
    registry
}

#[test]
fn it_is_checked_and_run() -> Result<(), cloudlab::Error> {
    let registry = registry();
    let runner = Runner::new(&registry);
    for text in [
        "kind = 'consolidate'\nhosts = 12\ngenerate = { vms = 12, duration = '2 h' }",
        "kind = 'supply'\nhosts = 12\ntasks = 12",
    ] {
        let scenario = Scenario::from_toml(text)?.with("policies", ["dvfs", "turns"])?;
        runner.check(&scenario)?;
        let outcome = runner.run(&scenario)?;
        let energy = |label| outcome.run(label).unwrap().number("energy_kwh").unwrap();
        assert!(energy("turns") > energy("dvfs"));

        let misspelt = scenario.with("policies", ["turns:first=one"])?;
        assert!(runner.check(&misspelt).unwrap_err().is_bad_input());
    }
    Ok(())
}

#[test]
fn it_is_swept_on_threads() -> Result<(), Box<dyn std::error::Error>> {
    let study = Study::from_toml(
        "scenario = { kind = 'consolidate', hosts = 12, generate = { vms = 12, duration = '2 h' } }
         policies = ['dvfs', 'turns']
         seeds = 4",
    )?;
    let registry = registry();
    let runner = Runner::new(&registry).with_detail(false);
    study.check(&runner)?;
    let folder = tempfile::tempdir()?;
    let mut sweep = Sweep::open(&study, &folder)?;
    sweep.run(&runner, NonZero::new(2).unwrap(), &|_| {})?;
    assert_eq!(sweep.counts().done, 8);

    let results = sweep.results()?;
    let energy = results.metric("energy_kwh").unwrap();
    let setting = results.settings()?.next().unwrap()?;
    assert_eq!(setting.summaries[1][energy].verdict, Some(Verdict::Worse));
    Ok(())
}
