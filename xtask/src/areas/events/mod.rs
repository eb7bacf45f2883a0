//! `sim-core`'s event queue beside the `simcore` crate.
//!
//! The model is the classic hold test: each event schedules one more after an exponential delay,
//! so the number pending stays the same. Both sides use floating-point time and the same delays.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, ensure};
use cloudlab::sim_core::{Distribution, EventQueue, RealTime, Stream, Streams};

use super::Area;
use crate::bench::{Bench, cpu_seconds};

pub(super) const AREA: Area = Area {
    name: "events",
    figures: None,
    conformance: None,
    bench: Some(bench),
};

const EVENTS: u64 = 3_000_000;
const REPEATS: usize = 3;

fn bench(bench: &mut Bench) -> Result<()> {
    for pending in [1_000, 1_000_000] {
        let (ours, our_clock) = with_sim_core(pending)?;
        let (theirs, their_clock) = with_simcore(pending)?;
        let same_work = (our_clock - their_clock).abs() < 1e-6 * our_clock;
        ensure!(same_work, "the clocks end at {our_clock} and {their_clock}");
        let rate = |seconds: f64| EVENTS as f64 / seconds / 1e6;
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

struct Delays(Distribution, Stream);

impl Delays {
    fn new() -> Result<Self> {
        let stream = Streams::new(1).stream("delays", 0);
        Ok(Self(Distribution::exponential(1.0)?, stream))
    }

    fn next(&mut self) -> f64 {
        self.0.sample(&mut self.1)
    }
}

/// The CPU seconds for `EVENTS` events, and the clock at the end.
fn with_sim_core(pending: u32) -> Result<(f64, f64)> {
    let mut delays = Delays::new()?;
    let mut queue = EventQueue::<RealTime, Hold>::new();
    for entity in 0..pending {
        queue.schedule_in(delays.next(), Hold { entity });
    }
    let seconds = cpu_seconds(REPEATS, || {
        for _ in 0..EVENTS {
            let (_, event) = queue.pop().expect("each event schedules another");
            queue.schedule_in(delays.next(), event);
        }
        Ok(())
    })?;
    Ok((seconds, *queue.now()))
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

fn with_simcore(pending: u32) -> Result<(f64, f64)> {
    let mut delays = Delays::new()?;
    let mut simulation = simcore::Simulation::new(1);
    let context = simulation.create_context("holder");
    for entity in 0..pending {
        context.emit_self(Hold { entity }, delays.next());
    }
    simulation.add_handler("holder", Rc::new(RefCell::new(Holder { context, delays })));
    let seconds = cpu_seconds(REPEATS, || Ok(simulation.steps(EVENTS)))?;
    Ok((seconds, simulation.time()))
}
