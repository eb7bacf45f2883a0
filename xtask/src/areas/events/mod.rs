//! `sim-core`'s event queue beside the `simcore` crate.
//!
//! The model is the classic hold test: each event schedules one more after an exponential delay,
//! so the number pending stays the same. Both sides use floating-point time and the same delays.
//! Those are drawn beforehand, so that only the handling of events is timed, and the sides take
//! turns, so that a slow spell of the machine falls on both.

use std::cell::RefCell;
use std::iter::Cycle;
use std::rc::Rc;
use std::vec::IntoIter;

use anyhow::{Result, ensure};
use cloudlab::sim_core::{Distribution, EventQueue, RealTime, Streams};

use super::Area;
use crate::bench::{Bench, cpu_seconds};

pub(super) const AREA: Area = Area {
    name: "events",
    figures: None,
    conformance: None,
    bench: &[("hold", bench)],
};

const EVENTS: u64 = 500_000;
const TURNS: usize = 15;
const DELAYS: usize = 1 << 16;

fn bench(bench: &mut Bench) -> Result<()> {
    for pending in [1_000, 1_000_000] {
        let (mut our_turn, mut their_turn) = (with_sim_core(pending)?, with_simcore(pending)?);
        let (mut ours, mut theirs) = (0.0, 0.0);
        for _ in 0..TURNS {
            let (mut our_clock, mut their_clock) = (0.0, 0.0);
            ours += cpu_seconds(1, || {
                our_clock = our_turn();
                Ok(())
            })?;
            theirs += cpu_seconds(1, || {
                their_clock = their_turn();
                Ok(())
            })?;
            let same_work = (our_clock - their_clock).abs() < 1e-6 * our_clock;
            ensure!(same_work, "the clocks are at {our_clock} and {their_clock}");
        }
        let rate = |seconds: f64| EVENTS as f64 * TURNS as f64 / seconds / 1e6;
        bench.row(
            format!("Million events a CPU second, {pending} pending"),
            format!(
                "{:.1}; simcore {:.2}; {:.1} times",
                rate(ours),
                rate(theirs),
                theirs / ours
            ),
            "2 times",
        );
    }
    Ok(())
}

#[derive(Clone, serde::Serialize)]
struct Hold {
    entity: u32,
}

struct Delays(Cycle<IntoIter<f64>>);

impl Delays {
    fn new() -> Result<Self> {
        let exponential = Distribution::exponential(1.0)?;
        let mut stream = Streams::new(1).stream("delays", 0);
        let drawn: Vec<f64> = (0..DELAYS)
            .map(|_| exponential.sample(&mut stream))
            .collect();
        Ok(Self(drawn.into_iter().cycle()))
    }

    fn next(&mut self) -> f64 {
        self.0.next().expect("a cycle has no end")
    }
}

/// Each call of the result handles `EVENTS` events, and gives the clock.
fn with_sim_core(pending: u32) -> Result<impl FnMut() -> f64> {
    let mut delays = Delays::new()?;
    let mut queue = EventQueue::<RealTime, Hold>::new();
    for entity in 0..pending {
        queue.schedule_in(delays.next(), Hold { entity });
    }
    Ok(move || {
        for _ in 0..EVENTS {
            let (_, event) = queue.pop().expect("each event schedules another");
            queue.schedule_in(delays.next(), event);
        }
        *queue.now()
    })
}

struct Holder {
    context: simcore::SimulationContext,
    delays: Delays,
}

impl simcore::EventHandler for Holder {
    fn on(&mut self, event: simcore::Event) {
        if let Some(hold) = event.data.downcast_ref::<Hold>() {
            self.context.emit_self(hold.clone(), self.delays.next());
        }
    }
}

fn with_simcore(pending: u32) -> Result<impl FnMut() -> f64> {
    let mut delays = Delays::new()?;
    let mut simulation = simcore::Simulation::new(1);
    let context = simulation.create_context("holder");
    for entity in 0..pending {
        context.emit_self(Hold { entity }, delays.next());
    }
    simulation.add_handler("holder", Rc::new(RefCell::new(Holder { context, delays })));
    Ok(move || {
        simulation.steps(EVENTS);
        simulation.time()
    })
}
