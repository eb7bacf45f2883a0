//! Customers arrive at random at a row of servers: the M/M/c queue. Theory gives its mean wait and
//! its mean length, and the simulation should agree.

use std::collections::VecDeque;

use sim_core::{Distribution, Error, EventQueue, RealTime, RunningStats, Streams, TimeWeighted};

const SERVERS: u32 = 3;
const ARRIVAL_RATE: f64 = 2.4;
const MEAN_SERVICE: f64 = 1.0;
const HORIZON: f64 = 20_000.0;

enum Event {
    Arrival,
    Departure,
}

/// The mean wait and the mean number waiting, in one run.
fn simulate(seed: u64) -> Result<(f64, f64), Error> {
    let gap = Distribution::exponential(1.0 / ARRIVAL_RATE)?;
    let service = Distribution::exponential(MEAN_SERVICE)?;
    let mut arrivals = Streams::new(seed).stream("arrivals", 0);
    let mut services = Streams::new(seed).stream("services", 0);

    let mut waiting = VecDeque::new();
    let mut idle = SERVERS;
    let mut waits = RunningStats::new();
    let mut length = TimeWeighted::new(0.0, 0.0);
    let mut queue = EventQueue::<RealTime, Event>::new();
    queue.schedule_in(gap.sample(&mut arrivals), Event::Arrival);

    while let Some((now, event)) = queue.pop_until(HORIZON.into()) {
        match event {
            Event::Arrival => {
                waiting.push_back(*now);
                queue.schedule_in(gap.sample(&mut arrivals), Event::Arrival);
            }
            Event::Departure => idle += 1,
        }
        if idle > 0
            && let Some(arrived) = waiting.pop_front()
        {
            idle -= 1;
            waits.push(*now - arrived);
            queue.schedule_in(service.sample(&mut services), Event::Departure);
        }
        length.set(*now, waiting.len() as f64);
    }
    let wait = waits.mean().expect("someone was served");
    Ok((wait, length.mean_until(HORIZON).expect("time passed")))
}

/// The mean wait by Erlang's C formula.
fn erlang_wait() -> f64 {
    let offered = ARRIVAL_RATE * MEAN_SERVICE;
    let servers = f64::from(SERVERS);
    let blocked = (1..=SERVERS).fold(1.0, |b, n| offered * b / (f64::from(n) + offered * b));
    let delayed = servers * blocked / (servers - offered * (1.0 - blocked));
    delayed * MEAN_SERVICE / (servers - offered)
}

fn main() -> Result<(), Error> {
    let runs = (1..=20).map(simulate).collect::<Result<Vec<_>, _>>()?;
    let (waits, lengths): (RunningStats, RunningStats) = runs.into_iter().unzip();

    // Little's law gives the length from the wait.
    for (name, stats, theory) in [
        ("mean wait", waits, erlang_wait()),
        ("mean number waiting", lengths, ARRIVAL_RATE * erlang_wait()),
    ] {
        let (mean, margin) = stats.mean().zip(stats.margin_95()).expect("several runs");
        println!("{name}: simulated {mean:.3} ± {margin:.3}, theory {theory:.3}");
        assert!((mean - theory).abs() < margin && margin < 0.05 * theory);
    }
    Ok(())
}

#[test]
fn the_simulation_agrees_with_theory() -> Result<(), Error> {
    main()
}
