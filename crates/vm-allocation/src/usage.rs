//! How much of its cores a request uses.

use std::sync::Arc;

use cloud_types::{Mips, Span};

/// How much of its cores and GPUs a request uses as it runs. That decides the power drawn, and never
/// the room taken or the lifetime.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage {
    /// Never empty. The last holds for ever.
    steps: Arc<[Step]>,
    peak: Step,
    /// If the steps are in MHz and not shares: the speed of one of the request's own cores, and of
    /// all its GPUs together.
    speeds: Option<(Mips, Mips)>,
}

/// Single precision halves the memory of a trace that has millions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    /// How long the request has run when this step ends.
    pub(crate) end: Span,
    pub(crate) cpu: f32,
    pub(crate) gpu: f32,
}

impl Step {
    /// All of its cores and GPUs, for ever.
    pub(crate) const FULL: Self = Self {
        end: Span::MAX,
        cpu: 1.0,
        gpu: 1.0,
    };
}

impl Usage {
    /// The same share of its cores throughout, from 0 to 1.
    pub fn constant(share: f64) -> Self {
        Self::steps([(Span::MAX, share)])
    }

    /// A share of its cores for each length of time in turn. The last holds until it ends, and with
    /// none it uses them all.
    pub fn steps(steps: impl IntoIterator<Item = (Span, f64)>) -> Self {
        let (mut end, mut all) = (Span::ZERO, Vec::new());
        for (length, share) in steps {
            end += length.max(Span::ZERO);
            let cpu = share as f32;
            all.push(Step { end, cpu, gpu: 1.0 });
        }
        if all.is_empty() {
            all.push(Step::FULL);
        }
        Self::new(all.into(), None)
    }

    /// Steps in MHz, of which there is at least one.
    #[cfg(feature = "readers")]
    pub(crate) fn in_megahertz(steps: Arc<[Step]>, core: Mips, gpus: Mips) -> Self {
        Self::new(steps, Some((core, gpus)))
    }

    fn new(steps: Arc<[Step]>, speeds: Option<(Mips, Mips)>) -> Self {
        let peak = steps.iter().fold(steps[0], |peak, step| Step {
            cpu: peak.cpu.max(step.cpu),
            gpu: peak.gpu.max(step.gpu),
            ..peak
        });
        Self {
            steps,
            peak,
            speeds,
        }
    }

    /// The most of its cores, and the most of its GPUs, that it ever uses.
    pub(crate) fn peak(&self) -> Step {
        self.peak
    }

    pub(crate) fn as_steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn speeds(&self) -> Option<(Mips, Mips)> {
        self.speeds
    }
}
