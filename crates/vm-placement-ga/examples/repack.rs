//! An operator's fleet was filled by first fit. How much power do a few migrations win back?

use vm_placement_ga::{Error, Greedy, Sample, Solver};

fn main() -> Result<(), Error> {
    let problem = Sample::Irregular.generate(300, 1)?;
    let today = Greedy::FirstFit.place(&problem)?;
    let solver = Solver::default().with_steps(300_000);

    println!("allowed  moved  hosts  watts");
    let mut last_power_w = f64::INFINITY;
    for allowed in [0, 10, 30, 100, 300] {
        let placement = solver.repack(&problem, &today.host_of, allowed)?.placement;
        let moved = placement.moved_from(&today.host_of).count();
        println!(
            "{allowed:7} {moved:6} {:6} {:6.0}",
            placement.hosts_used, placement.power_w
        );
        assert!(moved <= allowed && placement.power_w < last_power_w);
        last_power_w = placement.power_w;
    }
    assert!(last_power_w < 0.85 * today.power_w);
    Ok(())
}
