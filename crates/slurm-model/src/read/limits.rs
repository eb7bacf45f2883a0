//! The settings of a QOS and of an association, under each name that `sacctmgr` has for them.

use super::unmodelled::Unmodelled;
use super::values::{self, Parsed, is_one_of, limit};
use crate::{Association, GroupLimits, JobLimits, Qos};

/// `Fairshare=parent`, as a dump writes it.
const PARENTS_SHARES: u32 = 0x7fff_ffff;

const HARMLESS: &str = "AdminLevel Classification Comment Coordinator DefaultWCKey Description \
    Flags GraceTime ID Organization PreemptExemptTime PreemptMode QOS QosLevel WCKeys";
const NOT_MODELLED: &str = "GrpJobsAccrue GrpTRESMins GrpCPUMins GrpWall LimitFactor MaxJobsAccrue \
    MaxJobsAccruePA MaxJobsAccruePU MaxJobsAccruePerAccount MaxJobsAccruePerUser MaxTRESRunMins \
    MinPrioThres MinPrioThresh MinPrioThreshold Preempt UsageThres UsageThreshold";

/// One setting, and whose it is.
pub(super) struct Setting<'a> {
    /// "a QOS" or "an association".
    pub(super) owner: &'static str,
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    pub(super) unmodelled: &'a mut Unmodelled,
}

impl Setting<'_> {
    pub(super) fn apply_to_qos(&mut self, qos: &mut Qos) -> Parsed<()> {
        let key = self.key.to_lowercase();
        let per = |ends: [&str; 2]| {
            ends.iter()
                .find_map(|end| key.strip_suffix(end)?.strip_prefix("max"))
        };
        let is_known = if let Some(what) = per(["pu", "peruser"]) {
            self.set_group(what, &mut qos.per_user)?
        } else if let Some(what) = per(["pa", "peraccount"]) {
            self.set_group(what, &mut qos.per_account)?
        } else {
            match key.as_str() {
                "priority" => qos.priority = values::count(self.value)?,
                "usagefactor" => qos.usage_factor = values::number(self.value)?,
                "flags" => self.set_flags(qos),
                _ => return self.set_common(&key, &mut qos.group, &mut qos.per_job),
            }
            true
        };
        if is_known { Ok(()) } else { self.leave_out() }
    }

    pub(super) fn apply_to_association(&mut self, it: &mut Association) -> Parsed<()> {
        let (key, value) = (self.key.to_lowercase(), self.value);
        match key.as_str() {
            "fairshare" | "share" | "shares" if is_one_of(value, "parent") => it.shares = None,
            "fairshare" | "share" | "shares" => {
                it.shares = Some(limit(value)?.unwrap_or(1)).filter(|&n| n != PARENTS_SHARES);
            }
            "priority" => it.priority = limit(value)?,
            "defaultqos" => it.default_qos = Some(value.to_lowercase()),
            "defaultaccount" => it.default = value.eq_ignore_ascii_case(&it.account),
            "partition" => it.partition = Some(value.to_owned()),
            "maxjobs" => it.max_jobs = limit(value)?,
            "maxsubmit" | "maxsubmitjobs" => it.max_submitted = limit(value)?,
            _ => return self.set_common(&key, &mut it.group, &mut it.per_job),
        }
        Ok(())
    }

    fn set_common(
        &mut self,
        key: &str,
        group: &mut GroupLimits,
        job: &mut JobLimits,
    ) -> Parsed<()> {
        match key.strip_suffix("perjob").unwrap_or(key) {
            "maxwall" | "maxwallduration" => job.wall = values::time_limit(self.value)?,
            "maxtres" => job.tres.extend(self.tres("")?),
            "maxcpus" => job.tres.extend(self.tres("cpu=")?),
            "maxnodes" => job.tres.extend(self.tres("node=")?),
            "maxtrespernode" => job.tres_per_node = self.tres("")?,
            "maxtresmins" => job.tres_minutes = self.tres("")?,
            "mintres" => job.min_tres = self.tres("")?,
            _ if self.set_group(key.strip_prefix("grp").unwrap_or_default(), group)? => {}
            _ => return self.leave_out(),
        }
        Ok(())
    }

    /// Whether `what` is a limit on a group of jobs.
    fn set_group(&mut self, what: &str, group: &mut GroupLimits) -> Parsed<bool> {
        match what {
            "jobs" => group.jobs = limit(self.value)?,
            "submit" | "submitjobs" => group.submitted = limit(self.value)?,
            "tres" => group.tres.extend(self.tres("")?),
            "cpus" => group.tres.extend(self.tres("cpu=")?),
            "nodes" => group.tres.extend(self.tres("node=")?),
            "mem" | "memory" => group.tres.extend(self.tres("mem=")?),
            "tresrunmins" => group.running_minutes = self.tres("")?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn tres(&mut self, prefix: &str) -> Parsed<crate::TresCounts> {
        let (owner, key) = (self.owner, self.key);
        let mut other = |name: &str| self.unmodelled.add(format!("{owner}'s {key} of {name}"));
        values::tres_counts(&format!("{prefix}{}", self.value), &mut other)
    }

    fn set_flags(&mut self, qos: &mut Qos) {
        for flag in values::list(self.value) {
            match flag.to_lowercase().as_str() {
                "overpartqos" => qos.over_partition_qos = true,
                "partitiontimelimit" => qos.over_partition_time = true,
                "partitionmaxnodes" => qos.over_partition_max_nodes = true,
                "partitionminnodes" => qos.over_partition_min_nodes = true,
                "noreserve" => qos.no_reserve = true,
                "denyonlimit" => {}
                _ => self.unmodelled.add(format!("a QOS's flag {flag}")),
            }
        }
    }

    fn leave_out(&mut self) -> Parsed<()> {
        if is_one_of(self.key, NOT_MODELLED) {
            self.unmodelled
                .add(format!("{}'s {}", self.owner, self.key));
        } else if !is_one_of(self.key, HARMLESS) {
            return Err(format!("is not a setting of {}", self.owner));
        }
        Ok(())
    }
}
