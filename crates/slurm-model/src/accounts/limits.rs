//! The limits of associations and qualities of service, and what running jobs count against them.

use std::sync::Arc;

use cloud_types::{Span, Time};
use rustc_hash::FxHashMap;

use super::amounts::Amounts;
use super::tree::Tree;
use crate::{GroupLimits, JobLimits, Never, Reason, Share, Tres, TresCounts};

#[derive(Debug, Default)]
pub(crate) struct Limits {
    counters: Vec<Counter>,
    by_scope: FxHashMap<(Scope, Measure), usize>,
    /// By association, QOS and partition's QOS.
    rules: FxHashMap<(usize, usize, Option<usize>), Arc<Rules>>,
}

/// Whose jobs a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Scope {
    Qos(usize),
    QosAndUser(usize, usize),
    QosAndAccount(usize, usize),
    Group(usize),
    User(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Measure {
    Jobs,
    Submitted,
    Held(Tres),
    Minutes(Tres),
}

#[derive(Debug)]
struct Counter {
    measure: Measure,
    limit: u64,
    used: u64,
    /// For minutes, the sum of each job's amount times the second at which its limit ends.
    ends: i128,
    /// For nodes, how many jobs are on each.
    nodes: FxHashMap<usize, u32>,
}

/// The limits on the jobs of one association and QOS in one partition.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// The counters that they add to.
    counted: Vec<usize>,
    /// Those that can hold them back: a limit that another overrides does not.
    on_jobs: Vec<(usize, Reason)>,
    on_amounts: Vec<(usize, Reason)>,
    on_submission: Vec<(usize, Reason)>,
    /// The limits on each job, those that come first first.
    per_job: Vec<(JobLimits, Never)>,
}

impl Limits {
    pub(crate) fn rules(
        &mut self,
        tree: &Tree,
        association: usize,
        qos: usize,
        partition_qos: Option<usize>,
    ) -> Arc<Rules> {
        let key = (association, qos, partition_qos);
        if let Some(rules) = self.rules.get(&key) {
            return Arc::clone(rules);
        }
        let order = match partition_qos.filter(|&other| other != qos) {
            Some(other) if tree.qos[qos].over_partition_qos => vec![qos, other],
            Some(other) => vec![other, qos],
            None => vec![qos],
        };
        let (user, account) = (
            tree.user(association),
            tree.parents[association].unwrap_or(0),
        );
        let mut rules = Rules::default();
        // The limits that a QOS has set so far: on the group, per user and per account.
        let mut set: [Vec<Measure>; 3] = Default::default();
        for at in order {
            let qos = &tree.qos[at];
            let scopes = [
                (Scope::Qos(at), &qos.group),
                (Scope::QosAndUser(at, user), &qos.per_user),
                (Scope::QosAndAccount(at, account), &qos.per_account),
            ];
            for ((scope, limits), set) in scopes.into_iter().zip(&mut set) {
                for (measure, limit) in measures(limits) {
                    let reason = (!set.contains(&measure)).then_some(Reason::QosLimit);
                    self.add(&mut rules, scope, measure.clone(), limit, reason);
                    set.push(measure);
                }
            }
            rules.per_job.push((qos.per_job.clone(), Never::QosLimit));
        }
        for at in tree.lineage(association) {
            let it = &tree.associations[at];
            for (measure, limit) in measures(&it.group) {
                let reason = (!set[0].contains(&measure)).then_some(Reason::AssociationLimit);
                self.add(&mut rules, Scope::Group(at), measure, limit, reason);
            }
            (rules.per_job).push((it.per_job.clone(), Never::AssociationLimit));
        }
        let own = GroupLimits {
            jobs: tree.inherited(association, |it| it.max_jobs),
            submitted: tree.inherited(association, |it| it.max_submitted),
            ..GroupLimits::default()
        };
        for (measure, limit) in measures(&own) {
            let is_overridden = set[1..].iter().any(|set| set.contains(&measure));
            let reason = (!is_overridden).then_some(Reason::AssociationLimit);
            self.add(&mut rules, Scope::User(association), measure, limit, reason);
        }
        rules.per_job.retain(|(it, _)| *it != JobLimits::default());
        Arc::clone(self.rules.entry(key).or_insert(Arc::new(rules)))
    }

    fn add(
        &mut self,
        rules: &mut Rules,
        scope: Scope,
        measure: Measure,
        limit: u64,
        reason: Option<Reason>,
    ) {
        let checks = match measure {
            Measure::Jobs => &mut rules.on_jobs,
            Measure::Submitted => &mut rules.on_submission,
            Measure::Held(_) | Measure::Minutes(_) => &mut rules.on_amounts,
        };
        let at = *(self.by_scope.entry((scope, measure.clone()))).or_insert_with(|| {
            self.counters.push(Counter {
                measure,
                limit,
                used: 0,
                ends: 0,
                nodes: FxHashMap::default(),
            });
            self.counters.len() - 1
        });
        rules.counted.push(at);
        checks.extend(reason.map(|reason| (at, reason)));
    }

    /// Fails if the job would break a limit even with no other job there.
    pub(crate) fn admit(&self, rules: &Rules, job: &Amounts, limit: Span) -> Result<(), Never> {
        let checks = [&rules.on_jobs, &rules.on_submission, &rules.on_amounts];
        for &(at, reason) in checks.into_iter().flatten() {
            let counter = &self.counters[at];
            let alone = match &counter.measure {
                Measure::Jobs | Measure::Submitted => 1,
                Measure::Held(tres) => job.get(tres),
                Measure::Minutes(tres) => minutes(job.get(tres), limit),
            };
            if alone > counter.limit {
                return Err(match reason {
                    Reason::QosLimit => Never::QosLimit,
                    _ => Never::AssociationLimit,
                });
            }
        }
        if let Some((wall, never)) = rules.wall() {
            (limit <= wall).then_some(()).ok_or(never)?;
        }
        let per_node = |tres: &Tres| job.get(tres).div_ceil(job.nodes.max(1));
        rules.each(|it| &it.tres, |tres, most| job.get(tres) <= most)?;
        rules.each(|it| &it.tres_per_node, |tres, most| per_node(tres) <= most)?;
        rules.each(|it| &it.min_tres, |tres, least| job.get(tres) >= least)?;
        rules.each(
            |it| &it.tres_minutes,
            |tres, most| minutes(job.get(tres), limit) <= most,
        )
    }

    /// The kind of limit, if any, that lets no more of these jobs be submitted.
    pub(crate) fn refuses(&self, rules: &Rules) -> Option<Reason> {
        self.first_full(&rules.on_submission)
    }

    /// The kind of limit, if any, that lets no more of these jobs run.
    #[inline]
    pub(crate) fn holds_any(&self, rules: &Rules) -> Option<Reason> {
        self.first_full(&rules.on_jobs)
    }

    #[inline]
    fn first_full(&self, checks: &[(usize, Reason)]) -> Option<Reason> {
        let is_full = |at: usize| self.counters[at].used >= self.counters[at].limit;
        (checks.iter().find(|check| is_full(check.0))).map(|check| check.1)
    }

    /// The kind of limit, if any, that leaves no room for this job, and whether time alone may make
    /// some. Until its `shares` are known, it is taken to share every node that it can.
    #[inline]
    pub(crate) fn holds(
        &self,
        rules: &Rules,
        job: &Amounts,
        shares: Option<&[Share]>,
        (now, limit): (Time, Span),
    ) -> Option<(Reason, bool)> {
        rules.on_amounts.iter().find_map(|&(at, reason)| {
            let counter = &self.counters[at];
            let (used, added) = match (&counter.measure, shares) {
                (Measure::Held(Tres::Node), None) => (0, job.nodes),
                (Measure::Held(Tres::Node), Some(shares)) => {
                    let new = |share: &&Share| !counter.nodes.contains_key(&share.node);
                    (
                        counter.nodes.len() as u64,
                        shares.iter().filter(new).count() as u64,
                    )
                }
                (Measure::Held(tres), _) => (counter.used, job.get(tres)),
                (Measure::Minutes(tres), _) => {
                    let left = counter.ends - i128::from(counter.used) * i128::from(now.as_secs());
                    ((left.max(0) / 60) as u64, minutes(job.get(tres), limit))
                }
                (Measure::Jobs | Measure::Submitted, _) => return None,
            };
            let passes = matches!(counter.measure, Measure::Minutes(_));
            (added > 0 && used.saturating_add(added) > counter.limit).then_some((reason, passes))
        })
    }

    /// The nodes that these jobs must keep to, if their limit on nodes has no room for `more`.
    pub(crate) fn nodes_held(
        &self,
        rules: &Rules,
        more: usize,
    ) -> Option<(impl Iterator<Item = usize>, Reason)> {
        rules.on_amounts.iter().find_map(|&(at, reason)| {
            let counter = &self.counters[at];
            let is_full = (counter.nodes.len() + more) as u64 > counter.limit;
            (counter.measure == Measure::Held(Tres::Node) && is_full)
                .then(|| (counter.nodes.keys().copied(), reason))
        })
    }

    /// Counts a job as submitted, or no longer so.
    pub(crate) fn count_submitted(&mut self, rules: &Rules, change: i64) {
        for &at in &rules.counted {
            let counter = &mut self.counters[at];
            if counter.measure == Measure::Submitted {
                counter.used = counter.used.saturating_add_signed(change);
            }
        }
    }

    /// Counts a job whose limit ends at `end` as running, with a `change` of 1, or no longer so.
    pub(crate) fn count_running(
        &mut self,
        rules: &Rules,
        (job, shares): (&Amounts, &[Share]),
        end: Time,
        change: i64,
    ) {
        for &at in &rules.counted {
            let counter = &mut self.counters[at];
            let amount = match &counter.measure {
                Measure::Submitted => 0,
                Measure::Jobs => change,
                Measure::Held(tres) | Measure::Minutes(tres) => change * job.get(tres) as i64,
            };
            counter.used = counter.used.saturating_add_signed(amount);
            counter.ends += i128::from(amount) * i128::from(end.as_secs());
            if counter.measure == Measure::Held(Tres::Node) {
                for share in shares {
                    let jobs = counter.nodes.entry(share.node).or_default();
                    *jobs = jobs.saturating_add_signed(change as i32);
                    if *jobs == 0 {
                        counter.nodes.remove(&share.node);
                    }
                }
            }
        }
    }
}

impl Rules {
    /// The `MaxWall` that applies.
    pub(crate) fn wall(&self) -> Option<(Span, Never)> {
        (self.per_job.iter()).find_map(|(limits, never)| Some((limits.wall?, *never)))
    }

    /// Tests, for each resource, the first limit of one kind that names it.
    fn each(
        &self,
        kind: impl Fn(&JobLimits) -> &TresCounts,
        is_kept: impl Fn(&Tres, u64) -> bool,
    ) -> Result<(), Never> {
        for (at, (limits, never)) in self.per_job.iter().enumerate() {
            for (tres, &limit) in kind(limits) {
                let mut earlier = self.per_job[..at].iter();
                if !earlier.any(|(it, _)| kind(it).contains_key(tres)) && !is_kept(tres, limit) {
                    return Err(*never);
                }
            }
        }
        Ok(())
    }
}

fn measures(limits: &GroupLimits) -> impl Iterator<Item = (Measure, u64)> {
    let counts = [
        (Measure::Jobs, limits.jobs),
        (Measure::Submitted, limits.submitted),
    ];
    let held = limits.tres.iter();
    let minutes = limits.running_minutes.iter();
    (counts
        .into_iter()
        .filter_map(|(measure, most)| Some((measure, most?.into()))))
    .chain(held.map(|(tres, &most)| (Measure::Held(tres.clone()), most)))
    .chain(minutes.map(|(tres, &most)| (Measure::Minutes(tres.clone()), most)))
}

fn minutes(amount: u64, limit: Span) -> u64 {
    amount.saturating_mul(limit.as_secs().unsigned_abs()) / 60
}
