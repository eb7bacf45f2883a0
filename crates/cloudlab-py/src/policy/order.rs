//! A queue order in Python.

use cloudlab::cloud_types::Time;
use cloudlab::job_sched::{QueueOrder, Rank, Request};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::callback::{Callback, fields, number, wrong_answer};

/// A waiting job, as a queue order sees it.
#[pyclass(frozen, get_all, module = "cloudlab")]
pub(super) struct Job {
    /// Its number.
    id: u64,
    /// When it arrived.
    submit_s: f64,
    /// How long its owner says that it runs.
    estimate_s: f64,
    /// The processors that it needs.
    width: u32,
    /// Its priority class; lower is more urgent.
    priority: u32,
}

#[pymethods]
impl Job {
    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        fields(slf)
    }
}

pub(super) struct Order(pub(super) Callback);

impl QueueOrder for Order {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        let job = Job {
            id: job.id.0,
            submit_s: job.submit.as_secs_f64(),
            estimate_s: job.estimate.as_secs_f64(),
            width: job.width,
            priority: job.priority,
        };
        self.0.with(Rank::default(), |order| {
            rank(&match self.changes_with_time() {
                true => order.call1((job, now.as_secs_f64()))?,
                false => order.call1((job,))?,
            })
        })
    }

    /// An order that is not told the time cannot depend on it.
    fn changes_with_time(&self) -> bool {
        self.0.arity > 1
    }
}

fn rank(answer: &Bound<'_, PyAny>) -> PyResult<Rank> {
    if !answer.is_instance_of::<PyTuple>() {
        return Ok(Rank::new(0, number(answer)?));
    }
    match answer.extract::<(u32, f64)>() {
        Ok((class, score)) if !score.is_nan() => Ok(Rank::new(class, score)),
        _ => Err(wrong_answer(
            answer,
            "a number, or a class from 0 and a number",
        )),
    }
}
