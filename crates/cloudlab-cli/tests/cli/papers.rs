//! The papers' own methods, their other readings, and their rivals.

use crate::sandbox::{Sandbox, metric};

#[test]
fn the_hybrid_has_two_names_and_beats_the_plain_genetic_algorithm() {
    let sandbox = Sandbox::new();
    let [hybrid, genetic, plain] = ["hybrid", "genetic", "plain-genetic"].map(|method| {
        let results = sandbox.json(&format!("place --steps 20000 --method {method}"));
        metric(&results, "place", "cost")
    });
    assert!(hybrid == genetic && hybrid < plain);
    sandbox.refuses(
        "place --method plain-genetic --max-migrations 3",
        &["hybrid"],
    );
}

#[test]
fn counting_the_job_makes_the_configurator_act_at_one_unit() {
    let [left_out, counted] = ["reconfigure:job_load=1", "reconfigure:count_job=true"];
    let results = Sandbox::new().json(&format!(
        "balance --jobs 1000 --policy {left_out},{counted}"
    ));
    assert!(metric(&results, left_out, "mean_slowdown") > 1.2);
    assert!(metric(&results, counted, "mean_slowdown") < 1.05);
}

#[test]
fn migrating_vms_helps_until_it_costs_too_much() {
    let sandbox = Sandbox::new();
    let command = "balance --jobs 1000 --policy unaware,migrate";
    let free = sandbox.json(command);
    assert!(metric(&free, "migrate", "mean_slowdown") < 1.05);
    assert!(metric(&free, "migrate", "vm_migrations") > 100.0);
    assert_eq!(metric(&free, "unaware", "vm_migrations"), 0.0);

    let dear = sandbox.json(&format!("{command} --set migration_cost=20s"));
    assert!(metric(&dear, "migrate", "mean_slowdown") > metric(&dear, "unaware", "mean_slowdown"));
    sandbox.refuses("balance --set migration_cost=2d", &["migration_cost"]);
    sandbox.refuses("cloud --policy full+migrate", &["pinned"]);
}

#[test]
fn light_jobs_share_a_core_and_offer_the_load_that_was_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", "id,arrival,burst\na,0,60\nb,0,60\nc,10,60\n");
    let command = "balance jobs.csv --cores 1 --vms-per-core 1 --policy unaware --demands 0.25";
    let results = sandbox.json(command);
    assert_eq!(metric(&results, "unaware", "max_slowdown"), 1.0);
    assert_eq!(metric(&results, "unaware", "max_demand"), 0.75);
    assert!(
        sandbox
            .run(&format!("{command},1 --load 0.5"))
            .contains("a load of 0.50")
    );

    sandbox.refuses("balance --demands 0.5,2", &["demands", "0.001 to 1"]);
    sandbox.refuses("balance --set demands=[]", &["demands", "1 to 16"]);
}

#[test]
fn classes_arrive_as_often_as_their_frequencies_say() {
    let sandbox = Sandbox::new();
    let command = "jobs --synthetic 1000 --policy k-backfill --set synthetic.frequencies";
    sandbox.run(&format!("{command}=[0,1,9,0] --out out"));
    let classes = sandbox.read("out/k-backfill/classes.csv");
    let counts = classes
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(1).unwrap());
    let counts: Vec<u32> = counts.map(|count| count.parse().unwrap()).collect();
    assert!(
        counts.len() == 2 && (70..130).contains(&counts[0]),
        "{classes}"
    );
    sandbox.refuses(&format!("{command}=[1,2]"), &["frequencies", "classes"]);
}

#[test]
fn prices_are_listed_and_drawn_as_they_change() {
    let sandbox = Sandbox::new();
    sandbox.run("lease --set scheduling.pricing=constant:rate=0.1 --out still");
    let still = sandbox.read("still/lease/prices.csv");
    assert!(
        still.starts_with("time_s,class,price,per\n0,1,10,VM\n0,2,24,VM\n0,3,52,VM\n"),
        "{still}"
    );
    // The classes' prices stand still. Only a lease that preempts others is quoted more.
    assert_eq!(still.matches(",VM\n").count(), 3, "{still}");
    assert!(still.ends_with(",,0.1,VM-hour\n"), "{still}");

    sandbox.run("lease --set economy.surge=1 --out moving");
    assert!(sandbox.read("moving/lease/prices.csv").lines().count() > 40);
    assert!(
        sandbox
            .read("moving/report.html")
            .contains("Prices of the classes")
    );
}
