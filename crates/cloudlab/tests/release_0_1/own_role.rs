//! A program that lists decisions of its own in the registry, beside the built-in ones.

use cloudlab::{Registry, Role, Runner, Scenario};

trait Forecast {}

struct LastValue;

impl Forecast for LastValue {}

impl Role for dyn Forecast {
    const NAME: &'static str = "load forecast";
    const USED_BY: &'static [&'static str] = &["consolidate"];
}

struct Quota;

impl Role for Quota {
    const NAME: &'static str = "quota";
    const USED_BY: &'static [&'static str] = &[];
}

#[test]
fn its_policies_are_listed_and_disturb_no_run() -> Result<(), cloudlab::Error> {
    let mut registry = Registry::new();
    registry
        .register::<dyn Forecast>("Last", "The last sample", |_| Ok(Box::new(LastValue)))
        .register::<Quota>("fcfs", "First come", |_| Ok(Box::new(Quota)));

    let last = registry
        .policies()
        .find(|policy| policy.name == "last")
        .unwrap();
    assert_eq!(
        (last.role, last.used_by),
        ("load forecast", &["consolidate"][..])
    );
    assert_eq!(
        registry
            .policies()
            .filter(|policy| policy.name == "fcfs")
            .count(),
        2
    );

    let outcome = Runner::new(&registry).run(&Scenario::new("jobs")?)?;
    assert_eq!(
        outcome.run("fcfs").unwrap().number("mean_wait_s"),
        Some(21.7)
    );
    Ok(())
}
