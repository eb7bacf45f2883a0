//! Records of `sacct` that are not each a job of their own.

use std::collections::BTreeSet;

use super::{DropReason, Log};

/// Drops the records that overlapping exports both have. A requeued job's differ in their times.
pub(super) fn drop_repeats(log: &mut Log) {
    let identity = |position: usize| {
        let job = &log.jobs[position];
        let times = (job.submit, log.real_wait(position), job.run);
        (times, job.width, &log.names[position])
    };
    let mut order: Vec<usize> = (0..log.jobs.len()).collect();
    order.sort_by_key(|&position| identity(position));
    let pairs = order
        .windows(2)
        .filter(|pair| identity(pair[0]) == identity(pair[1]));
    let repeats: BTreeSet<usize> = pairs.map(|pair| pair[1]).collect();
    log.drop_where(|position, _| repeats.contains(&position).then_some(DropReason::Repeated));
}

/// Makes one job of the components `7+0`, `7+1` and so on, since they start together. It is as
/// wide as all of them and as long as the longest, and takes the place of the first in the file.
pub(super) fn join_components(log: &mut Log) {
    let component = |position: usize| {
        let (leader, offset) = log.names[position].split_once('+')?;
        let offset: u32 = offset.parse().ok()?;
        Some((
            leader.to_owned(),
            log.jobs[position].submit,
            offset,
            position,
        ))
    };
    let mut components: Vec<_> = (0..log.jobs.len()).filter_map(component).collect();
    components.sort();

    // A component that comes again belongs to the job's next run.
    let mut runs: Vec<(String, Vec<(u32, usize)>)> = Vec::new();
    for (leader, _, offset, position) in components {
        match runs.last_mut() {
            Some((name, run)) if *name == leader && run.iter().all(|&(seen, _)| seen != offset) => {
                run.push((offset, position));
            }
            _ => runs.push((leader, vec![(offset, position)])),
        }
    }
    let mut parts = BTreeSet::new();
    for (name, mut run) in runs.into_iter().filter(|(_, run)| run.len() > 1) {
        run.sort_unstable();
        let (mut whole, mut place) = (log.record(run[0].1), run[0].1);
        let start = whole.wait.map(|wait| whole.job.submit + wait);
        for &(_, position) in &run[1..] {
            let part = log.record(position);
            whole.job.width = whole.job.width.saturating_add(part.job.width);
            whole.job.submit = whole.job.submit.max(part.job.submit);
            whole.job.run = whole.job.run.max(part.job.run);
            whole.job.estimate = whole.job.estimate.max(part.job.estimate);
            parts.insert(place.max(position));
            place = place.min(position);
        }
        whole.wait = start.map(|start| start - whole.job.submit);
        log.replace(place, whole);
        log.names[place] = name.into();
    }
    log.drop_where(|position, _| parts.contains(&position).then_some(DropReason::JobPart));
}
