//! Waits by partition, account, user and month, simulated beside recorded.

use std::borrow::Cow;
use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use cloudlab_core::{Table, Value};
use itertools::Itertools;
use job_sched::Spread;

use super::served::{Served, View};

/// So many rows of a table are shown with the metrics.
const MOST_SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grouping {
    Partition,
    Account,
    User,
    Month,
    Class,
}

impl Grouping {
    pub(super) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Partition => ("partition", "partitions"),
            Self::Account => ("account", "accounts"),
            Self::User => ("user", "users"),
            Self::Month => ("month", "months"),
            Self::Class => ("class", "classes"),
        }
    }
}

/// One group's sums over the seeds so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    seeds: f64,
    jobs: f64,
    wait_s: f64,
    p95_s: f64,
    cpu_hours: f64,
    pub(super) real: Option<Spread>,
}

impl Group {
    pub(super) fn mean_wait_s(&self) -> Option<f64> {
        (self.jobs > 0.0).then(|| self.wait_s / self.jobs)
    }

    /// In one seed.
    pub(super) fn jobs(&self) -> f64 {
        self.jobs / self.seeds.max(1.0)
    }
}

#[derive(Default)]
pub(super) struct Groups(pub(super) BTreeMap<Grouping, BTreeMap<String, Group>>);

impl Groups {
    /// Adds one seed.
    pub(super) fn add(&mut self, view: &View) {
        let jobs = &view.setup.jobs;
        self.add_by(view, Grouping::Partition, |it| {
            it.job.request.partition.as_deref().map(Cow::from)
        });
        self.add_by(view, Grouping::Account, |it| {
            it.job.request.account.as_deref().map(Cow::from)
        });
        self.add_by(view, Grouping::User, |it| {
            Some(Cow::from(&*it.job.request.user))
        });
        self.add_by(view, Grouping::Month, |it| {
            let arrival = jobs.arrival(it.index, it.job);
            let mut date = view
                .setup
                .zone
                .format(jobs.zero_date? + (arrival - Time::ZERO));
            date.truncate("2026-03".len());
            Some(date.into())
        });
        if !view
            .served
            .iter()
            .map(|it| it.job.request.class)
            .all_equal()
        {
            self.add_by(view, Grouping::Class, |it| {
                let class = it.job.request.class;
                Some(
                    jobs.log
                        .as_ref()
                        .map_or_else(|| class.to_string(), |log| log.class_name(class))
                        .into(),
                )
            });
        }
    }

    fn add_by<'a>(
        &mut self,
        view: &View<'a>,
        grouping: Grouping,
        key: impl Fn(&Served<'a>) -> Option<Cow<'a, str>>,
    ) {
        let mut members = BTreeMap::<Cow<str>, (Vec<Span>, Vec<Span>, f64)>::new();
        for it in view.measured() {
            let Some(key) = key(it) else { continue };
            let (waits, real, cpu_hours) = members.entry(key).or_default();
            real.extend(view.setup.jobs.real_wait(it.index));
            if let (Ok(times), Ok(run)) = (it.times, &it.record.run) {
                waits.push(times.wait);
                *cpu_hours += times.run.as_hours_f64()
                    * run
                        .shares
                        .iter()
                        .map(|share| f64::from(share.cpus))
                        .sum::<f64>();
            }
        }
        for (name, (mut waits, mut real, cpu_hours)) in members {
            let group = self
                .0
                .entry(grouping)
                .or_default()
                .entry(name.into_owned())
                .or_default();
            group.real = Spread::of(&mut real);
            if let Some(spread) = Spread::of(&mut waits) {
                group.seeds += 1.0;
                group.jobs += waits.len() as f64;
                group.wait_s += spread.total_s;
                group.p95_s += spread.p95.as_secs_f64();
                group.cpu_hours += cpu_hours;
            }
        }
    }

    /// A table for each grouping. Of a long one, the groups with the most jobs are shown, and
    /// `all_NAME` has them all.
    pub(super) fn tables(&self, has_real: bool, detail: bool) -> Vec<Table> {
        let mut tables = Vec::new();
        for (grouping, groups) in &self.0 {
            let (one, many) = grouping.names();
            let mut columns = vec![one, "jobs", "cpu_hours", "mean_wait_s", "p95_wait_s"];
            if has_real {
                columns.extend(["real_mean_wait_s", "real_p95_wait_s"]);
            }
            let cells =
                |(name, group): (&String, &Group)| row(name, group)[..columns.len()].to_vec();
            let most = if *grouping == Grouping::Month {
                usize::MAX
            } else {
                MOST_SHOWN
            };
            let busiest = groups
                .iter()
                .sorted_by(|a, b| b.1.jobs.total_cmp(&a.1.jobs))
                .take(most);
            let shown = busiest.sorted_by_key(|group| group.0).map(cells);
            tables.push(
                Table::new(many, columns.clone())
                    .with_rows(shown)
                    .headline(),
            );
            if detail && groups.len() > most {
                tables.push(
                    Table::new(format!("all_{many}"), columns.clone())
                        .with_rows(groups.iter().map(cells)),
                );
            }
        }
        tables
    }

    /// Says which tables are cut short.
    pub(super) fn note(&self) -> Option<String> {
        let long = self
            .0
            .iter()
            .filter(|(it, groups)| **it != Grouping::Month && groups.len() > MOST_SHOWN);
        let names = long.map(|(grouping, _)| grouping.names().1).join(" and ");
        (!names.is_empty()).then(|| {
            format!(
                "The {MOST_SHOWN} {names} with the most jobs are shown. `--out` writes them all."
            )
        })
    }
}

/// A mean over seeds, as an integer if it is one.
pub(super) fn exact(number: f64) -> Value {
    if number.fract() == 0.0 {
        Value::from(number as i64)
    } else {
        number.into()
    }
}

fn row(name: &str, group: &Group) -> [Value; 7] {
    [
        name.into(),
        exact(group.jobs()),
        (group.cpu_hours / group.seeds.max(1.0)).into(),
        group.mean_wait_s().into(),
        (group.seeds > 0.0)
            .then(|| exact(group.p95_s / group.seeds))
            .into(),
        group.real.map(|real| real.mean_s).into(),
        group.real.map(|real| exact(real.p95.as_secs_f64())).into(),
    ]
}
