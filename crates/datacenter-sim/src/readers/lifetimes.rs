//! When VMs arrive and leave, as far as the times of their samples tell.

use std::ops::Range;

use cloud_types::{Span, Time};

use super::remarks::Remarks;

/// Steps within this share of each other are the same step.
const SAME_STEP: f64 = 0.1;
/// A clock's jitter, as a share of the step: six seconds in five minutes.
const JITTER: f64 = 0.02;
/// Two rows further apart than this are taken for a VM's start and end, not for a monitor's step.
const LONGEST_UNPROVEN_STEP: Span = Span::from_hours(1);

/// The times of one VM's samples, in short.
pub(super) struct Rhythm {
    first: Time,
    last: Time,
    /// The step that it takes twice or more, and at least half of the time.
    regular: Option<Span>,
    shortest: Option<Span>,
    /// Whether every step is a multiple of the shortest.
    is_on_grid: bool,
    gaps: u64,
}

impl Rhythm {
    /// `None` if there is no sample.
    pub(super) fn of(samples: &[(Time, f32)]) -> Option<Self> {
        let mut steps: Vec<Span> = samples.windows(2).map(|two| two[1].0 - two[0].0).collect();
        steps.sort_unstable();
        let count = |test: &dyn Fn(Span) -> bool| steps.iter().filter(|&&step| test(step)).count();
        let (usual, shortest) = (median(&steps), steps.first().copied());
        let is_regular = |&usual: &Span| {
            let same = count(&|step| is_same(step, usual));
            same >= 2 && 2 * same >= steps.len()
        };
        let is_multiple = |ratio: f64| (ratio - ratio.round()).abs() <= SAME_STEP;
        Some(Self {
            first: samples.first()?.0,
            last: samples.last()?.0,
            regular: usual.filter(is_regular),
            shortest,
            is_on_grid: steps.iter().all(|&step| is_multiple(step / steps[0])),
            gaps: usual.map_or(0, |usual| count(&|step| step / usual > 1.5) as u64),
        })
    }

    /// The step for which its last sample holds, if there is reason to think that it has one.
    fn step(&self, shared: Option<Span>) -> Option<Span> {
        let fits =
            |&step: &Span| (self.shortest).is_none_or(|own| own > step || is_same(own, step));
        self.regular.or(shared.filter(fits))
    }
}

/// Each VM lives from its first sample to its last, and for one step more if it has a step. A lone
/// sample with none holds for `interval`.
///
/// Jitter is taken out at the two ends of the trace only, where it would leave a few seconds in
/// which the VMs come or go one by one. Intervals are counted from `zero`.
pub(super) fn lifetimes(
    rhythms: &[Rhythm],
    zero: Time,
    interval: Span,
    remarks: &mut Remarks,
) -> Vec<Range<Time>> {
    let mut steps: Vec<Span> = rhythms.iter().filter_map(|vm| vm.regular).collect();
    steps.sort_unstable();
    let shared = median(&steps).or_else(|| {
        let step = unproven_step(rhythms);
        remarks.assumed_step = step.filter(|&step| !is_same(step, interval));
        step
    });
    let mut lives = Vec::with_capacity(rhythms.len());
    for vm in rhythms {
        let step = vm.step(shared);
        let hold = step.or(vm.shortest.is_none().then_some(interval));
        remarks.gaps += vm.gaps;
        remarks.irregular_vms += u64::from(hold.is_none());
        let jitter = step.unwrap_or_default().min(interval).mul_f64(JITTER);
        lives.push((vm.first..vm.last + hold.unwrap_or_default(), jitter));
    }

    let start = lives.iter().map(|(life, _)| life.start).min();
    let latest = lives.iter().map(|(life, jitter)| (life.end, *jitter)).max();
    let (Some(start), Some((latest, slack))) = (start, latest) else {
        return Vec::new();
    };
    let distance = |a: Time, b: Time| a.max(b) - a.min(b);
    let whole = zero + interval * ((latest - zero) / interval).round() as i64;
    let end = if distance(whole, latest) <= slack {
        whole
    } else {
        latest
    };
    let steady = |(life, jitter): (Range<Time>, Span)| {
        let snap = |time, to| {
            if distance(time, to) <= jitter {
                to
            } else {
                time
            }
        };
        snap(life.start, start)..snap(life.end, end)
    };
    lives.into_iter().map(steady).collect()
}

/// The step of a trace too short for any VM to show one twice, if all its VMs agree on it.
fn unproven_step(rhythms: &[Rhythm]) -> Option<Span> {
    let step = rhythms.iter().filter_map(|vm| vm.shortest).min()?;
    let agrees = |vm: &Rhythm| vm.is_on_grid && vm.shortest.is_none_or(|own| is_same(own, step));
    (step <= LONGEST_UNPROVEN_STEP && rhythms.iter().all(agrees)).then_some(step)
}

fn is_same(step: Span, other: Span) -> bool {
    (step / other - 1.0).abs() <= SAME_STEP
}

fn median(sorted: &[Span]) -> Option<Span> {
    sorted.get(sorted.len().saturating_sub(1) / 2).copied()
}
