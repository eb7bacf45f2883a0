use slurm_model::*;

use crate::common::*;

fn one_node(cpus: u32) -> Shape {
    Shape::tasks(cpus).with(|it| it.nodes = Some(1))
}

fn cpus(schedule: &Schedule, job: usize) -> Vec<u32> {
    let shares = &schedule.jobs[job].run.as_ref().unwrap().shares;
    shares.iter().map(|share| share.cpus).collect()
}

#[test]
fn memory_can_run_out_before_cpus() {
    let asking = |memory| job(0, 10, one_node(1).with(|it| it.memory = Some(memory)));
    let jobs = [20_000, 20_000, 12_000, 0].map(Memory::PerNode).map(asking);
    let schedule = run(&site(2), &jobs);
    assert_eq!(starts(&schedule), [0, 0, 0, 10]);
    assert_eq!([0, 1, 2].map(|job| nodes(&schedule, job)[0]), [1, 2, 1]);
    assert_eq!(
        schedule.jobs[3].run.as_ref().unwrap().shares[0].memory,
        32_000
    );

    let uncounted = site(1).with(|it| it.selection.memory = false);
    assert_eq!(starts(&run(&uncounted, &jobs)), [0; 4]);
}

#[test]
fn memory_for_each_cpu_spreads_a_job() {
    let shape = Shape::tasks(6).with(|it| it.memory = Some(Memory::PerCpu(8_000)));
    assert_eq!(cpus(&run(&site(2), &[job(0, 1, shape)]), 0), [4, 2]);
}

#[test]
fn early_nodes_are_filled_and_tasks_stay_whole() {
    let uneven = Shape::tasks(12).with(|it| it.nodes = Some(3));
    assert_eq!(cpus(&run(&site(3), &[job(0, 1, uneven)]), 0), [8, 3, 1]);
    let fat = Shape::tasks(3).with(|it| it.cpus_per_task = 3);
    assert_eq!(cpus(&run(&site(3), &[job(0, 1, fat)]), 0), [6, 3]);
}

#[test]
fn the_smallest_run_of_neighbours_that_is_enough_is_taken() {
    let on = |node: &str, cpus| one_node(cpus).with(|it| it.only_nodes = vec![node.into()]);
    // That leaves 2 and 8 CPUs on the first two nodes, and 6 on the fourth.
    let shapes = [on("n1", 6), on("n3", 8), on("n4", 2), one_node(2)];
    assert_eq!(
        nodes(&run(&site(4), &shapes.map(|it| job(0, 9, it))), 3),
        [4]
    );
}

#[test]
fn nodes_go_by_weight_and_then_by_the_numbers_in_their_names() {
    let mut site = site(10).with(|it| it.nodes.reverse());
    let name = |site: &Site| {
        let schedule = run(site, &[job(0, 1, whole(2))]);
        site.nodes[nodes(&schedule, 0)[1] - 1].name.clone()
    };
    assert_eq!(name(&site), "n2");
    site.nodes[3].weight = 0;
    // After n7, the three that follow it are a smaller run than the six before.
    assert_eq!(name(&site), "n8");
}

#[test]
fn the_unit_of_selection_rounds_a_job_up() {
    for (unit, held) in [
        (Unit::Cpu, 1),
        (Unit::Core, 2),
        (Unit::Socket, 4),
        (Unit::Node, 8),
    ] {
        let mut site = site(1).with(|it| it.selection.unit = unit);
        (site.nodes[0].cpus_per_core, site.nodes[0].sockets) = (2, 2);
        assert_eq!(cpus(&run(&site, &[job(0, 1, one_node(1))]), 0), [held]);
    }
}

#[test]
fn least_loaded_spreads_jobs() {
    let site = site(2).with(|it| it.partitions[0].least_loaded = true);
    let schedule = run(&site, &[2, 1, 1].map(|cpus| job(0, 9, one_node(cpus))));
    assert_eq!([0, 1, 2].map(|job| nodes(&schedule, job)[0]), [1, 2, 2]);
}

#[test]
fn gpus_are_of_the_model_asked_for() {
    let mut site = site(2);
    site.nodes[0].gpus = vec![Gpus::new(Some("v100"), 2)];
    site.nodes[1].gpus = vec![Gpus::new(Some("v100"), 1), Gpus::new(Some("a100"), 1)];
    let asking = |model, count| {
        job(
            0,
            10,
            one_node(1).with(|it| it.gpus = Some(Gpus::new(model, count))),
        )
    };
    let jobs = [
        asking(Some("a100"), 1),
        asking(None, 2),
        asking(Some("a100"), 1),
        asking(Some("h100"), 1),
    ];
    let schedule = run(&site, &jobs[..3]);
    assert_eq!(starts(&schedule), [0, 0, 10]);
    assert_eq!([0, 1, 2].map(|job| nodes(&schedule, job)[0]), [2, 1, 2]);
    assert_eq!(never(&run(&site, &jobs), 3), Some(Never::TooLarge));
}

#[test]
fn features_and_exclusions_narrow_the_choice() {
    let mut site = site(3);
    (site.nodes[1..].iter_mut()).for_each(|node| node.features = vec!["ib".into()]);
    let mut shape = whole(1).with(|it| it.features = vec![vec!["none".into()], vec!["ib".into()]]);
    shape.excluded_nodes = vec!["n2".into()];
    assert_eq!(nodes(&run(&site, &[job(0, 1, shape)]), 0), [3]);
}

#[test]
fn a_partition_holds_only_so_many_cpus_of_a_node() {
    let site = site(1).with(|it| it.partitions[0].max_cpus_per_node = Some(6));
    assert_eq!(
        starts(&run(&site, &[4, 2, 1].map(|it| job(0, 5, one_node(it))))),
        [0, 0, 5]
    );
}

#[test]
fn a_job_that_its_partition_refuses_has_its_reason() {
    let refused = |change: fn(&mut Partition)| {
        let site = site(2).with(|it| change(&mut it.partitions[0]));
        never(&run(&site, &[job(0, 10, whole(2))]), 0)
    };
    assert_eq!(refused(|_| {}), None);
    assert_eq!(
        refused(|it| it.default = false),
        Some(Never::UnknownPartition)
    );
    assert_eq!(refused(|it| it.up = false), Some(Never::PartitionDown));
    assert_eq!(
        refused(|it| it.max_nodes = Some(1)),
        Some(Never::PartitionNodeLimit)
    );
    assert_eq!(refused(|it| it.nodes.truncate(1)), Some(Never::TooLarge));
    assert_eq!(
        refused(|it| it.max_time = Some(at(9) - at(0))),
        Some(Never::PartitionTimeLimit)
    );
    assert_eq!(
        refused(|it| it.accounts = Access::Only(vec![])),
        Some(Never::PartitionAccess)
    );
    let no_normal = |it: &mut Partition| it.allowed_qos = Access::Except(vec!["normal".into()]);
    assert_eq!(refused(no_normal), Some(Never::PartitionAccess));
}
