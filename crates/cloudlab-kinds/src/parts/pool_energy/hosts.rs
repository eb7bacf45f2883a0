//! The hosts behind the pool, and their meter.

use std::sync::Arc;

use cloud_types::{Job, Time};
use cloudlab_core::{Context, Error};
use job_sched::PoolPower;
use power_model::{Meter, PowerCurve};

use super::Keys;
use crate::parts::energy::{Accounting, TariffFiles};
use crate::parts::shifting::{EmptyHosts, Horizon};

pub(super) struct Metering {
    pub(super) pool: PoolPower,
    pub(super) hosts: usize,
    /// Under a power cap, the most processors that may be busy.
    pub(super) most_busy: Option<u32>,
    pub(super) energy: Accounting,
    pub(super) meter: Meter,
    pub(super) files: TariffFiles,
    pub(super) horizon: Horizon,
    pub(super) note: Option<String>,
}

impl Metering {
    /// `None` if a host has no power curve, and no key asks for one.
    pub(super) fn new(
        keys: &Keys,
        jobs: &[Job],
        origin: Time,
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let Some((pool, hosts)) = pool(keys, context)? else {
            let needy = [
                ("energy", keys.energy.is_some()),
                ("horizon", keys.horizon.is_some()),
                ("empty_hosts", keys.empty_hosts.is_some()),
            ];
            let cause = "this needs a power curve for each processor, such as `--power \
                         linear:idle=3W:peak=9W`, or for each host of a `--fleet`";
            let needy = needy.into_iter().find(|key| key.1);
            return needy.map_or(Ok(None), |(key, _)| Err(Error::setting(key, cause)));
        };
        let pool = pool.with_empty_hosts_off(keys.empty_hosts == Some(EmptyHosts::Off));
        let last_arrival = jobs.last().map_or(origin, |job| job.submit);
        let horizon = Horizon::new(keys.horizon, Time::ZERO + (last_arrival - origin))?;
        let energy = keys.energy.cloned().unwrap_or_default();
        let (meter, files) = energy.to_unchecked_meter(context, horizon.longest)?;
        files.check_start()?;
        let most_busy = (energy.power_cap).map(|cap| pool.most_busy(keys.processors, cap));
        let widest = jobs.iter().map(|job| job.width).max().unwrap_or(0);
        if most_busy.is_some_and(|most| most < widest) {
            let cause = format!(
                "the machine draws {:.0} W with the widest job alone; raise the cap, or set \
                 empty_hosts=off",
                pool.power(widest).0.ceil()
            );
            return Err(Error::setting("energy.power_cap", cause));
        }
        let note = keys.fleet.is_none().then(|| {
            let [idle, full] = [0, keys.processors].map(|busy| pool.power(busy).0 / 1000.0);
            format!(
                "`power` is each processor's curve, so the machine draws {idle:.3} to {full:.3} kW."
            )
        });
        Ok(Some(Self {
            pool,
            hosts,
            most_busy,
            energy,
            meter,
            files,
            horizon,
            note,
        }))
    }
}

/// The hosts and their number, if each has a curve. Without a fleet, each processor is one.
fn pool(keys: &Keys, context: &Context) -> Result<Option<(PoolPower, usize)>, Error> {
    let usual = keys.power.map(|text| {
        context.build("power", text, |choice| {
            choice.build::<dyn PowerCurve>(choice.name())
        })
    });
    let usual: Option<Arc<dyn PowerCurve>> = usual.transpose()?.map(Arc::from);
    let mut pool = PoolPower::default();
    let Some(fleet) = &keys.fleet else {
        let with_each = |curve| pool.with_hosts(keys.processors, 1, curve);
        return Ok(usual.map(with_each).zip(Some(keys.processors as usize)));
    };
    let curves = fleet.curves(context)?;
    if usual.is_some() && curves.iter().all(Option::is_some) {
        let cause = "every host of the fleet has its own curve";
        return Err(Error::setting("power", cause));
    }
    let sizes = fleet.each(|group, key| Ok((group.count as u32, group.cores(key)?)))?;
    for ((hosts, cores), curve) in sizes.into_iter().zip(curves) {
        let Some(curve) = curve.or_else(|| usual.clone()) else {
            return Ok(None);
        };
        pool = pool.with_hosts(hosts, cores, curve);
    }
    Ok(Some((pool, fleet.count()?)))
}
