//! A workload as it might have been.

use std::ops::Range;

use cloud_types::Span;
use sim_core::Streams;

use super::Workload;
use crate::{After, Array, Dependency, Job};

impl Workload {
    /// Some consecutive jobs alone, with no notes. A dependency on any other job counts as met.
    ///
    /// # Panics
    ///
    /// If there are no such jobs.
    pub fn stretch(&self, rows: Range<usize>) -> Self {
        let mut jobs = self.jobs[rows.clone()].to_vec();
        for job in &mut jobs {
            let count = job.dependencies.len();
            job.dependencies.retain(|it| rows.contains(&it.job));
            if job.any_dependency && job.dependencies.len() < count {
                job.dependencies.clear();
            }
            (job.dependencies.iter_mut()).for_each(|it| it.job -= rows.start);
        }
        Self {
            jobs,
            positions: self.positions[rows].to_vec(),
            notes: Vec::new(),
        }
    }

    /// The workload with `factor` times as many jobs. The added ones come last. Each is a copy of a
    /// random job, free of its dependencies, and is submitted when another random job was. The tasks
    /// of an array make another array.
    pub fn with_demand(mut self, factor: f64, seed: u64) -> Self {
        let (count, mut random) = (self.jobs.len(), Streams::new(seed).stream("demand", 0));
        let mut order: Vec<usize> = (0..count).collect();
        random.shuffle(&mut order);
        let added = (count as f64 * (factor - 1.0)).round() as usize;
        let arrays = self.jobs.iter().filter_map(|job| job.request.array);
        let unused_id = arrays
            .map(|array| array.id)
            .max()
            .unwrap_or(0)
            .saturating_add(1);
        for (number, &original) in order.iter().cycle().take(added).enumerate() {
            let mut job = Job {
                submit: self.jobs[random.below(count)].submit,
                begin: None,
                dependencies: Vec::new(),
                ..self.jobs[original].clone()
            };
            let offset = unused_id.wrapping_mul((1 + number / count) as u64);
            let renumbered =
                |array: Array| Array::new(array.id.wrapping_add(offset), array.throttle);
            job.request.array = job.request.array.map(renumbered);
            job.request.reservation = None;
            self.jobs.push(job);
            self.positions.push(self.positions[original]);
        }
        self
    }

    /// The workload with no time limit above `limit`. A job that runs for longer becomes a chain of
    /// jobs, which loses no work. Its later parts come last, and what depended on it depends on them.
    ///
    /// # Panics
    ///
    /// If `limit` is not positive.
    pub fn with_time_limit(mut self, limit: Span) -> Self {
        assert!(limit > Span::ZERO, "a time limit must be positive");
        let count = self.jobs.len();
        let mut last_parts: Vec<usize> = (0..count).collect();
        for (index, last) in last_parts.iter_mut().enumerate() {
            let job = &mut self.jobs[index];
            let Some(asked) = job.request.time_limit.filter(|&asked| asked > limit) else {
                continue;
            };
            let (mut left, mut asked) = (job.run_time.min(asked) - limit, asked - limit);
            (job.run_time, job.request.time_limit) = (job.run_time.min(limit), Some(limit));
            while left > Span::ZERO {
                let mut part = self.jobs[index].clone();
                (part.run_time, part.request.time_limit) =
                    (left.min(limit), Some(asked.min(limit)));
                (part.dependencies, part.any_dependency) =
                    (vec![Dependency::new(*last, After::Any)], false);
                (left, asked, *last) = (left - limit, asked - limit, self.jobs.len());
                self.jobs.push(part);
                self.positions.push(self.positions[index]);
            }
        }
        let dependencies = self.jobs[..count]
            .iter_mut()
            .flat_map(|job| &mut job.dependencies);
        for dependency in dependencies.filter(|dependency| dependency.after != After::Start) {
            dependency.job = last_parts[dependency.job];
        }
        self
    }
}
