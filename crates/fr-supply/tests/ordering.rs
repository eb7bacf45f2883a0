//! The order of migrations, with no supplier.

use cloud_types::{Bytes, HostId, HostSpec, Mips, VmSpec};
use fr_supply::{MigrationHost, OrderError, Resident, order_migrations};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HOSTS: usize = 5;
const HOST: MigrationHost = MigrationHost::new(HostSpec::new(8, Mips(1000.0), Bytes::from_gib(4)));

fn resident(task: u64, gib: u64, host: u32) -> Resident {
    let spec = VmSpec::new(1, Mips(1.0), Bytes::from_gib(gib));
    Resident::new(task, spec, HostId(host))
}

/// Whether no host is overfilled or holds two copies of a task.
fn is_sound(vms: &[Resident]) -> bool {
    vms.iter().all(|vm| {
        let beside = || vms.iter().filter(|other| other.host == vm.host);
        beside().map(|other| other.spec.memory).sum::<Bytes>() <= HOST.spec.memory
            && beside().filter(|other| other.task == vm.task).count() == 1
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_wave_is_sound_and_the_last_reaches_the_targets(
        drawn in prop::collection::vec((0..6_u64, 1..4_u64, 0..4_u32, 0..4_u32), 0..12),
    ) {
        let (mut vms, mut targets) = (Vec::new(), Vec::new());
        for (task, gib, from, to) in drawn {
            vms.push(resident(task, gib, from));
            targets.push(resident(task, gib, to));
            if !(is_sound(&vms) && is_sound(&targets)) {
                vms.pop();
                targets.pop();
            }
        }
        let wanted: Vec<_> = targets.iter().map(|vm| vm.host).enumerate().collect();
        let waves = match order_migrations(&[HOST; HOSTS], &vms, &wanted) {
            Err(OrderError::Blocked(_)) => return Err(TestCaseError::reject("blocked")),
            waves => waves.unwrap(),
        };
        for wave in waves {
            let (before, mut during) = (vms.clone(), vms.clone());
            for step in wave {
                let vm = before.iter().position(|vm| (vm.task, vm.host) == (step.task, step.from));
                vms[vm.unwrap()].host = step.to;
                during.push(vms[vm.unwrap()]);
            }
            prop_assert!(is_sound(&during));
        }
        prop_assert_eq!(vms, targets);
    }
}

#[test]
fn a_swap_takes_the_best_pivot_that_accepts_vms() {
    let vms = [resident(0, 4, 0), resident(1, 4, 1)];
    let pivot = |spare: &[MigrationHost]| {
        let (hosts, swap) = (
            [&[HOST; 2], spare].concat(),
            [(0, HostId(1)), (1, HostId(0))],
        );
        order_migrations(&hosts, &vms, &swap).map(|waves| waves[0][0].to)
    };
    let (closed, late) = (HOST.with_accepts_vms(false), HOST.with_pivot_rank(1));
    assert_eq!(pivot(&[closed, late, HOST]), Ok(HostId(4)));
    assert_eq!(pivot(&[closed, late]), Ok(HostId(3)));
    assert_eq!(pivot(&[closed]), Err(OrderError::Blocked(vec![0, 1])));
}

#[test]
fn unknown_and_repeated_names_are_refused() {
    let refusal = |host, wanted: &[(usize, HostId)]| {
        let result = order_migrations(&[HOST; 2], &[resident(0, 1, host)], wanted);
        result.unwrap_err().to_string()
    };
    assert!(refusal(2, &[]).starts_with("a VM's host is 2"));
    assert!(refusal(0, &[(1, HostId(1))]).starts_with("a move's VM is 1"));
    assert!(refusal(0, &[(0, HostId(2))]).starts_with("a move's target is 2"));
    assert!(refusal(0, &[(0, HostId(1)); 2]).ends_with("in no other move"));
}
