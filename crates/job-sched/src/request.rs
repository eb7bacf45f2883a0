use cloud_types::{Job, JobId, Span, Time};

/// What a scheduler is told of a job. It has no field for the true run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The job. No two jobs in one scheduler at one time may share an id.
    pub id: JobId,
    /// When it arrived. Ageing counts from here.
    pub submit: Time,
    /// How long its owner says that it runs.
    pub estimate: Span,
    /// The processors that it needs, all at once.
    pub width: u32,
    /// Its priority class. Lower numbers come first.
    pub priority: u32,
}

impl Request {
    /// A request for one processor, at priority 1.
    pub const fn new(id: JobId, submit: Time, estimate: Span) -> Self {
        Self {
            id,
            submit,
            estimate,
            width: 1,
            priority: 1,
        }
    }

    /// Sets the number of processors.
    pub const fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// Sets the priority class.
    pub const fn with_priority(self, priority: u32) -> Self {
        Self { priority, ..self }
    }
}

impl From<&Job> for Request {
    fn from(job: &Job) -> Self {
        Self::new(job.id, job.submit, job.estimate)
            .with_width(job.width)
            .with_priority(job.priority)
    }
}
