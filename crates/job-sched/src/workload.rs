//! Jobs that need no file.

use cloud_types::{Job, JobId, OutOfRange, Span, Time, require};
use sim_core::{Distribution, Stream, Streams};

use crate::{Error, Replay};

/// The K-Backfill paper's ten jobs, A to J, numbered from 1. All arrive at zero.
pub fn paper_jobs() -> Vec<Job> {
    let bursts = [5, 6, 2, 4, 9, 1, 7, 3, 10, 1];
    let priorities = [2, 3, 1, 4, 3, 1, 2, 4, 3, 1];
    let rows = (1..).zip(bursts).zip(priorities);
    rows.map(|((id, burst), priority)| {
        Job::new(JobId(id), Time::ZERO, Span::from_secs(burst)).with_priority(priority)
    })
    .collect()
}

/// A stream of jobs that offers a machine a given load.
///
/// Arrivals are Poisson and run times exponential, in milliseconds. Each power of two up to half
/// the machine is as likely a width as any other, and so is each priority.
///
/// | setting | default | range |
/// |---|---|---|
/// | load | 0.8 | 0.001 to 1,000 |
/// | mean run time | 1 h | 1 ms to 365 d |
/// | classes | 4 | at least 1 |
/// | overestimate | 3 | 1 to 1,000 |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Synthetic {
    jobs: usize,
    processors: u32,
    load: f64,
    mean_run: Span,
    classes: u32,
    overestimate: f64,
}

impl Synthetic {
    /// So many jobs, for a machine of this size.
    pub fn new(jobs: usize, processors: u32) -> Self {
        Self {
            jobs,
            processors,
            load: 0.8,
            mean_run: Span::from_hours(1),
            classes: 4,
            overestimate: 3.0,
        }
    }

    /// Sets the work that arrives, as a share of what the machine can do.
    pub fn with_load(self, load: f64) -> Self {
        Self { load, ..self }
    }

    /// Sets the mean run time.
    pub fn with_mean_run(self, mean_run: Span) -> Self {
        Self { mean_run, ..self }
    }

    /// Sets the number of priority classes.
    pub fn with_classes(self, classes: u32) -> Self {
        Self { classes, ..self }
    }

    /// An estimate is the run time multiplied by a uniform factor from 1 to this.
    pub fn with_overestimate(self, overestimate: f64) -> Self {
        Self {
            overestimate,
            ..self
        }
    }

    /// The jobs for this seed, in order of arrival.
    ///
    /// # Errors
    ///
    /// If a setting is out of range.
    pub fn generate(&self, seed: u64) -> Result<Vec<Job>, Error> {
        self.check().map_err(refusal)?;
        Ok(self.draw(seed, |random| random.below(self.classes as usize)))
    }

    /// The same jobs as [`generate`](Self::generate) gives, but in classes whose shares are in
    /// proportion to `frequencies`, highest class first.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, or unless each class has a frequency from 0 to 10¹², and not
    /// all are 0.
    pub fn generate_with_frequencies(
        &self,
        frequencies: &[f64],
        seed: u64,
    ) -> Result<Vec<Job>, Error> {
        self.check()
            .and_then(|()| self.check_frequencies(frequencies))
            .map_err(refusal)?;
        let mut total = 0.0;
        let running_total = |frequency: &f64| {
            total += frequency;
            total
        };
        let ends: Vec<f64> = frequencies.iter().map(running_total).collect();
        Ok(self.draw(seed, |random| {
            let drawn = random.uniform() * total;
            ends.partition_point(|&end| end <= drawn && end < total)
        }))
    }

    /// `class` draws the position of a job's class.
    fn draw(&self, seed: u64, class: impl Fn(&mut Stream) -> usize) -> Vec<Job> {
        let widths = self.processors.ilog2().max(1);
        let mean_width = ((1_u64 << widths) - 1) as f64 / f64::from(widths);
        let mean_run_s = self.mean_run.as_secs_f64();
        let mean_gap_s = mean_run_s * mean_width / (f64::from(self.processors) * self.load);

        let exponential = Distribution::exponential(1.0).expect("1 is a valid mean");
        let streams = Streams::new(seed);
        let [mut gaps, mut runs, mut sizes, mut errors, mut classes] =
            ["arrivals", "runs", "widths", "estimates", "priorities"]
                .map(|purpose| streams.stream(purpose, 0));
        let whole_ms = |seconds: f64| Span::from_micros(1000) * (seconds * 1e3).round() as i64;
        let mut clock_s = 0.0;
        let jobs = (1..=self.jobs as u64).map(|id| {
            let submit = Time::ZERO + whole_ms(clock_s);
            clock_s += mean_gap_s * exponential.sample(&mut gaps);
            let run_s = (mean_run_s * exponential.sample(&mut runs)).max(1e-3);
            let factor = 1.0 + (self.overestimate - 1.0) * errors.uniform();
            Job::new(JobId(id), submit, whole_ms(run_s))
                .with_estimate(whole_ms(run_s * factor))
                .with_width(1 << sizes.below(widths as usize))
                .with_priority(1 + class(&mut classes) as u32)
        });
        jobs.collect()
    }

    fn check_frequencies(&self, frequencies: &[f64]) -> Result<(), OutOfRange> {
        let count = frequencies.len();
        let is_one_each = count == self.classes as usize;
        require(
            is_one_each,
            "number of frequencies",
            count,
            "the number of `classes`",
        )?;
        for frequency in frequencies {
            let frequency_ok = (0.0..=1e12).contains(frequency);
            require(frequency_ok, "frequency of a class", frequency, "0 to 1e12")?;
        }
        let total: f64 = frequencies.iter().sum();
        require(total > 0.0, "sum of the frequencies", total, "above 0")
    }

    fn check(&self) -> Result<(), OutOfRange> {
        let Self {
            jobs,
            processors,
            load,
            mean_run,
            classes,
            overestimate,
        } = *self;
        let jobs_ok = (1..=Replay::MAX_JOBS).contains(&jobs);
        require(jobs_ok, "number of jobs", jobs, "1 to 20,000,000")?;
        require(processors > 0, "machine size", processors, "at least 1")?;
        let load_ok = (1e-3..=1e3).contains(&load);
        require(load_ok, "load", load, "0.001 to 1,000")?;
        let run_ok = (Span::from_micros(1000)..=Span::from_days(365)).contains(&mean_run);
        require(run_ok, "mean run time", mean_run, "1 ms to 365 d")?;
        require(classes > 0, "number of classes", classes, "at least 1")?;
        let factor_ok = (1.0..=1e3).contains(&overestimate);
        require(factor_ok, "overestimate", overestimate, "1 to 1,000")
    }
}

fn refusal(cause: OutOfRange) -> Error {
    Error::BadWorkload {
        what: cause.name,
        range: cause.range,
        value: cause.value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frequencies_change_the_classes_and_nothing_else() {
        let synthetic = Synthetic::new(10_000, 8);
        let jobs = (synthetic.generate_with_frequencies(&[1.0, 0.0, 4.0, 0.0], 1)).unwrap();
        let count = |class| jobs.iter().filter(|job| job.priority == class).count();
        assert!((1_880..2_120).contains(&count(1)));
        assert_eq!(count(1) + count(3), jobs.len());

        let classless = |jobs: Vec<Job>| jobs.into_iter().map(|job| job.with_priority(1));
        assert!(classless(jobs).eq(classless(synthetic.generate(1).unwrap())));
        for bad in [
            &[1.0][..],
            &[0.0; 4],
            &[1.0, 1.0, -1.0, 1.0],
            &[f64::NAN; 4],
        ] {
            assert!(synthetic.generate_with_frequencies(bad, 1).is_err());
        }
    }
}
