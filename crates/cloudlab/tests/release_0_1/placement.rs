//! A placement of least power.

use cloudlab::vm_placement_ga::{Host, Problem, Solver, Vm};

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    // Two resources: MIPS and MB. Power follows the first.
    let hosts = vec![
        Host::new([3720, 4096]).with_power(70.2, 117.0),
        Host::new([5320, 4096]).with_power(81.0, 135.0),
        Host::new([5320, 4096]).with_power(81.0, 135.0),
    ];
    let vms = vec![
        Vm::new([2500, 870]).with_group(7), // a primary and its backup
        Vm::new([2500, 870]).with_group(7),
        Vm::new([2000, 1740]),
    ];
    let problem = Problem::new(hosts, vms)?;
    let solution = Solver::default().solve(&problem)?;

    assert_eq!(solution.placement.hosts_used, 2);
    assert!(solution.is_optimal());
    assert_eq!(
        problem.check(&solution.placement.host_of)?,
        solution.placement
    );
    Ok(())
}
