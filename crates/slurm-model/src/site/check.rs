//! Settings that are out of range.

use cloud_types::Span;

use super::Site;
use crate::Error;

impl Site {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let fail = |message: String| Err(Error::Setting(message));
        if self.nodes.is_empty() || self.partitions.is_empty() {
            return fail("a site needs at least one node and one partition".to_owned());
        }
        let mut periods = vec![("sched_interval", self.scheduling.interval)];
        periods.extend((self.priority.iter()).map(|it| ("PriorityCalcPeriod", it.period)));
        if let Some(backfill) = &self.scheduling.backfill {
            periods.push(("bf_interval", backfill.interval));
            periods.push(("bf_resolution", backfill.resolution));
            periods.push(("bf_window", backfill.window));
        }
        for (name, period) in periods {
            if !(Span::from_secs(1)..=Span::from_days(3_650)).contains(&period) {
                return fail(format!(
                    "{name} is {period}, and must be from 1 s to 10 years"
                ));
            }
        }
        let mut delays = vec![("batch_sched_delay", self.scheduling.batch_delay)];
        if let Some(saving) = &self.power_saving {
            delays.push(("SuspendTimeout", saving.suspend_timeout));
            delays.push(("the resume time", saving.resume_time));
        }
        for (name, delay) in delays {
            if !(Span::ZERO..=Span::from_days(365)).contains(&delay) {
                return fail(format!("{name} is {delay}, and must be from 0 s to a year"));
            }
        }

        let billing = self.partitions.iter().flat_map(|it| it.billing.values());
        let weights = self.priority.iter().flat_map(|it| it.tres.values());
        let power = self.nodes.iter().filter_map(|node| node.power.as_ref());
        let watts = power.flat_map(|it| it.curve.iter().chain([&it.per_gpu, &it.off]));
        let (associations, qos) = (&self.accounting.associations, &self.accounting.qos);
        let amounts = (billing.map(|&it| ("a weight of TRESBillingWeights", it)))
            .chain(weights.map(|it| ("a weight of PriorityWeightTRES", it.abs())))
            .chain(associations.iter().map(|it| ("a user's usage", it.usage)))
            .chain(qos.iter().map(|it| ("a UsageFactor", it.usage_factor)))
            .chain(watts.map(|it| ("a node's power", it.0)))
            .chain(self.power_cap.map(|it| ("the power cap", it.0)));
        for (name, amount) in amounts {
            if !(0.0..f64::INFINITY).contains(&amount) {
                return fail(format!("{name} is {amount}, and must be zero or more"));
            }
        }
        Ok(())
    }
}
