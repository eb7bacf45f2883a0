//! The settings of selection, priority and the scheduler's passes.

use cloud_types::Span;

use super::lines::{Entries, Entry};
use super::partitions::default_memory;
use crate::read::unmodelled::Unmodelled;
use crate::read::values::{self, Parsed, count, is_one_of};
use crate::read::{ReadError, Version};
use crate::{Backfill, FairShare, Multifactor, Scheduling, Selection, Unit};

/// These bound the time that a pass takes, which matters only to a controller that falls behind.
const OF_A_PASS: &str = "bf_continue bf_max_time bf_yield_interval bf_yield_sleep \
    bf_yield_rpc_cnt max_rpc_cnt max_sched_time sched_min_interval build_queue_timeout";
/// These concern no job's start.
const HARMLESS_PARAMETERS: &str = "max_script_size max_submit_line_size max_array_tasks \
    no_env_cache salloc_wait_nodes sbatch_wait_nodes nohold_on_prolog_fail enable_user_top \
    kill_invalid_depend step_retry_count step_retry_time disable_job_shrink no_backup_scheduling";

/// The file's global settings, and the account of what is assumed and left out.
pub(super) struct Policy<'a> {
    pub(super) keys: &'a mut Entries,
    pub(super) version: Version,
    pub(super) assumed: &'a mut Vec<String>,
    pub(super) unmodelled: &'a mut Unmodelled,
    pub(super) notes: &'a mut Vec<String>,
}

impl Policy<'_> {
    /// The plugin that `key` names, which must be one of `known`.
    fn plugin(&mut self, key: &str, known: &str, default: &str) -> Result<String, ReadError> {
        match self.keys.take(key) {
            Some(entry) if is_one_of(&entry.value, known) => Ok(entry.value.to_lowercase()),
            Some(entry) => Err(entry.error(&format!("is none of {}", known.replace(' ', ", ")))),
            None => {
                self.assumed.push(format!("{key}={default}"));
                Ok(default.to_owned())
            }
        }
    }

    fn items(&mut self, key: &str) -> Entries {
        self.keys
            .take(key)
            .as_ref()
            .map(Entry::items)
            .unwrap_or_default()
    }

    fn leave_out(&mut self, key: &str, items: Entries) {
        for item in items.0 {
            self.unmodelled.add(format!("{key}={}", item.shown()));
        }
    }

    pub(super) fn selection(&mut self) -> Result<Selection, ReadError> {
        let default = match self.version < Version::SHARED_NODES {
            true => "select/linear",
            false => "select/cons_tres",
        };
        let known = "select/cons_tres select/cons_res select/linear select/cray_aries select/cray";
        let plugin = self.plugin("SelectType", known, default)?;
        let mut items = self.items("SelectTypeParameters");
        let shares = plugin.contains("cons_") || items.has("OTHER_CONS_RES OTHER_CONS_TRES");
        let units =
            "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory";
        let unit = items.take(units).map(|unit| unit.key.to_lowercase());
        if shares && unit.is_none() {
            self.assumed
                .push("SelectTypeParameters=CR_Core_Memory".to_owned());
        }
        let mut selection = Selection {
            memory: unit
                .as_ref()
                .map_or(shares, |unit| unit.ends_with("memory")),
            least_loaded: items.has("CR_LLN LLN"),
            default_memory: default_memory(self.keys)?,
            ..Selection::default()
        };
        selection.unit = match unit.unwrap_or_default() {
            _ if !shares => Unit::Node,
            unit if unit.starts_with("cr_cpu") => Unit::Cpu,
            unit if unit.starts_with("cr_socket") => Unit::Socket,
            unit if unit == "cr_memory" => {
                self.unmodelled
                    .add("SelectTypeParameters=CR_Memory (CPUs are still not shared)");
                Unit::Cpu
            }
            _ => Unit::Core,
        };
        items.take("CR_CORE_DEFAULT_DIST_BLOCK");
        let known = "CR_ONE_TASK_PER_CORE CR_Pack_Nodes ENFORCE_BINDING_GRES LL_SHARED_GRES \
                     MULTIPLE_SHARING_GRES_PJ ONE_TASK_PER_SHARING_GRES CR_NO_DIST_TOPO_BLOCK \
                     NHC_NO NHC_NO_STEPS NHC_ABSOLUTELY_NO";
        if let Some(item) = items.0.iter().find(|item| !is_one_of(&item.key, known)) {
            return Err(item.error("is not one of SelectTypeParameters"));
        }
        self.leave_out("SelectTypeParameters", items);
        Ok(selection)
    }

    pub(super) fn priority(&mut self) -> Result<Option<Multifactor>, ReadError> {
        let default = match self.version < Version::SHARED_NODES {
            true => "priority/basic",
            false => "priority/multifactor",
        };
        let plugin = self.plugin(
            "PriorityType",
            "priority/basic priority/multifactor",
            default,
        )?;
        let (mut it, mut flags) = (Multifactor::default(), self.items("PriorityFlags"));
        let keys = &mut *self.keys;
        keys.set("PriorityWeightAge", &mut it.age, count)?;
        keys.set("PriorityWeightAssoc", &mut it.association, count)?;
        keys.set("PriorityWeightFairshare", &mut it.fair_share, count)?;
        keys.set("PriorityWeightJobSize", &mut it.job_size, count)?;
        keys.set("PriorityWeightPartition", &mut it.partition, count)?;
        keys.set("PriorityWeightQOS", &mut it.qos, count)?;
        let mut other = |name: &str| self.unmodelled.add(format!("PriorityWeightTRES of {name}"));
        keys.set("PriorityWeightTRES", &mut it.tres, |text| {
            values::tres_weights(text, &mut other)
        })?;
        keys.set("PriorityMaxAge", &mut it.max_age, finite)?;
        keys.set("PriorityDecayHalfLife", &mut it.half_life, finite)?;
        keys.set("PriorityCalcPeriod", &mut it.period, |text| {
            match finite(text)? {
                period if period < Span::from_mins(1) => Err("must be a minute or more".into()),
                period => Ok(period),
            }
        })?;
        keys.set("PriorityFavorSmall", &mut it.favor_small, values::yes)?;
        let dampening = keys
            .get("FairShareDampeningFactor", values::positive)?
            .unwrap_or(1);
        if plugin == "priority/basic" {
            return Ok(None);
        }

        let is_depth_oblivious = flags.0.iter().any(|flag| flag.is("DEPTH_OBLIVIOUS"));
        let is_tree = flags.has("FAIR_TREE");
        if flags.has("NO_FAIR_TREE") || is_depth_oblivious {
            it.algorithm = FairShare::Classic { dampening };
        } else if !is_tree && self.version < Version::FAIR_TREE {
            self.assumed.push("PriorityFlags=NO_FAIR_TREE".to_owned());
            it.algorithm = FairShare::Classic { dampening };
        } else if !is_tree && it.fair_share > 0 {
            self.assumed.push("Fair Tree".to_owned());
        }
        it.size_relative_to_time = flags.has("SMALL_RELATIVE_TO_TIME");
        it.accrue_always = flags.has("ACCRUE_ALWAYS");
        it.bill_largest = flags.has("MAX_TRES");
        let normalizes = !flags.has("NO_NORMAL_ALL");
        it.normalize_association = !flags.has("NO_NORMAL_ASSOC") && normalizes;
        it.normalize_partition = !flags.has("NO_NORMAL_PART") && normalizes;
        it.normalize_qos = !flags.has("NO_NORMAL_QOS") && normalizes;
        it.normalize_tres = !flags.has("NO_NORMAL_TRES") && normalizes;
        self.leave_out("PriorityFlags", flags);
        Ok(Some(it))
    }

    pub(super) fn scheduling(&mut self) -> Result<Scheduling, ReadError> {
        let plugin = self.plugin(
            "SchedulerType",
            "sched/backfill sched/builtin",
            "sched/backfill",
        )?;
        let (mut it, mut items) = (Scheduling::default(), self.items("SchedulerParameters"));
        let backfill = backfill(&mut items)?;
        it.backfill = backfill.filter(|_| plugin == "sched/backfill");
        items.set("sched_interval", &mut it.interval, period)?;
        items.set("default_queue_depth", &mut it.queue_depth, values::positive)?;
        items.set("partition_job_depth", &mut it.partition_depth, unless_zero)?;
        items.set("sched_max_job_start", &mut it.max_starts, unless_zero)?;
        items.set("batch_sched_delay", &mut it.batch_delay, values::seconds)?;
        it.limit_stops = items.has("assoc_limit_stop");
        let of_a_pass = items
            .0
            .extract_if(.., |item| is_one_of(&item.key, OF_A_PASS));
        let of_a_pass = Vec::from_iter(of_a_pass.map(|item| item.shown())).join(", ");
        if !of_a_pass.is_empty() {
            self.notes.push(format!(
                "A pass of the scheduler takes no time here, so these do nothing: {of_a_pass}."
            ));
        }
        items
            .0
            .retain(|item| !is_one_of(&item.key, HARMLESS_PARAMETERS));
        self.leave_out("SchedulerParameters", items);
        self.keys
            .set("OverTimeLimit", &mut it.over_time_limit, |text| {
                Ok(values::duration(text)?.unwrap_or(Span::MAX))
            })?;
        self.keys.set("JobRequeue", &mut it.requeue, values::yes)?;
        Ok(it)
    }

    pub(super) fn enforces_limits(&mut self) -> Result<bool, ReadError> {
        let mut items = self.items("AccountingStorageEnforce");
        let enforces = items.has("limits safe all 2");
        items.take("associations qos wckeys nojobs nosteps none 0 1");
        match items.0.first() {
            Some(item) => Err(item.error("is not one of AccountingStorageEnforce")),
            None => Ok(enforces),
        }
    }
}

/// `None` if `bf_interval=-1` turns it off.
fn backfill(items: &mut Entries) -> Result<Option<Backfill>, ReadError> {
    let mut it = Backfill::default();
    let interval = items.get("bf_interval", |text| {
        (text != "-1").then(|| period(text)).transpose()
    })?;
    items.set("bf_resolution", &mut it.resolution, period)?;
    items.set("bf_window", &mut it.window, |text| Ok(period(text)? * 60))?;
    items.set(
        "bf_max_job_test max_job_bf",
        &mut it.max_tested,
        values::positive,
    )?;
    items.set("bf_max_job_user", &mut it.max_per_user, unless_zero)?;
    items.set("bf_max_job_part", &mut it.max_per_partition, unless_zero)?;
    items.set(
        "bf_max_job_user_part",
        &mut it.max_per_user_and_partition,
        unless_zero,
    )?;
    items.set("bf_max_job_assoc", &mut it.max_per_association, unless_zero)?;
    items.set("bf_max_job_start", &mut it.max_starts, unless_zero)?;
    items.set(
        "bf_max_job_array_resv",
        &mut it.max_planned_per_array,
        count,
    )?;
    items.set(
        "bf_min_age_reserve",
        &mut it.min_age_to_plan,
        values::seconds,
    )?;
    items.set("bf_min_prio_reserve", &mut it.min_priority_to_plan, count)?;
    let interval = interval.unwrap_or(Some(it.interval));
    Ok(interval.map(|interval| Backfill { interval, ..it }))
}

fn period(text: &str) -> Parsed<Span> {
    values::positive(text).map(|seconds| Span::from_secs(seconds.into()))
}

fn unless_zero(text: &str) -> Parsed<Option<u32>> {
    Ok(Some(count(text)?).filter(|&count| count > 0))
}

fn finite(text: &str) -> Parsed<Span> {
    values::duration(text)?.ok_or_else(|| "cannot be unlimited".into())
}
