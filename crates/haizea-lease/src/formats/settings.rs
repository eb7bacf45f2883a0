//! The keys of a configuration that make up the calendar's settings.

use super::ini::{GENERAL, Keys, SCHEDULING, SIMULATION, missing};
use super::{BOOLEAN, COUNT, NUMBER, RATE, ReadError, SECONDS, SIZE};
use crate::{Backfilling, Exclusion, Mechanism, Migration, Rules, Settings, Suspension, Transfers};

const TRANSFER: &str = "deploy-imagetransfer";

pub(super) fn settings(keys: &mut Keys<'_>) -> Result<Settings, ReadError> {
    let default = Settings::default();
    let backfilling = [
        ("off", Some(Backfilling::Off)),
        ("aggressive", Some(Backfilling::Aggressive)),
        ("conservative", Some(Backfilling::Conservative)),
        ("intermediate", None),
    ];
    let backfilling = match keys.word(SCHEDULING, "backfilling", &backfilling)? {
        Some(None) => Backfilling::Intermediate(keys.require(
            SCHEDULING,
            "backfilling-reservations",
            &COUNT,
        )?),
        chosen => chosen.flatten().unwrap_or_default(),
    };
    let suspension = [
        ("none", Suspension::None),
        ("serial-only", Suspension::SerialOnly),
        ("all", Suspension::All),
    ];
    let exclusion = [("local", Exclusion::Local), ("global", Exclusion::Global)];
    let migration = [
        ("no", Migration::No),
        ("yes", Migration::Yes),
        ("yes-notransfer", Migration::Free),
    ];
    let settings = Settings {
        rules: Rules::Haizea,
        backfilling,
        suspension: keys
            .word(SCHEDULING, "suspension", &suspension)?
            .unwrap_or_default(),
        suspend_rate: keys
            .get(SCHEDULING, "suspend-rate", &RATE)?
            .unwrap_or(default.suspend_rate),
        resume_rate: keys
            .get(SCHEDULING, "resume-rate", &RATE)?
            .unwrap_or(default.resume_rate),
        suspend_time: keys.get(SCHEDULING, "override-suspend-time", &SECONDS)?,
        resume_time: keys.get(SCHEDULING, "override-resume-time", &SECONDS)?,
        exclusion: keys
            .word(SCHEDULING, "suspendresume-exclusion", &exclusion)?
            .unwrap_or_default(),
        threshold_factor: keys
            .get(SCHEDULING, "scheduling-threshold-factor", &NUMBER)?
            .unwrap_or(default.threshold_factor),
        threshold: keys.get(SCHEDULING, "force-scheduling-threshold", &SECONDS)?,
        migration: keys
            .word(SCHEDULING, "migration", &migration)?
            .unwrap_or_default(),
        bandwidth: keys
            .get(SIMULATION, "imagetransfer-bandwidth", &RATE)?
            .unwrap_or(default.bandwidth),
        shutdown_time: keys
            .get(SCHEDULING, "shutdown-time", &SECONDS)?
            .unwrap_or_default(),
        enactment_overhead: keys
            .get(SCHEDULING, "enactment-overhead", &SECONDS)?
            .unwrap_or_default(),
        transfers: transfers(keys)?,
        ..default
    };
    settings
        .validate()
        .map_err(|error| ReadError::new(None, error))?;
    Ok(settings)
}

fn transfers(keys: &mut Keys<'_>) -> Result<Option<Transfers>, ReadError> {
    let wanted = keys.word(
        GENERAL,
        "lease-preparation",
        &[("unmanaged", false), ("imagetransfer", true)],
    )?;
    let mechanisms = [
        ("unicast", Mechanism::Unicast),
        ("multicast", Mechanism::Multicast),
    ];
    let mechanism = keys.word(TRANSFER, "transfer-mechanism", &mechanisms)?;
    let share = keys
        .get(TRANSFER, "avoid-redundant-transfers", &BOOLEAN)?
        .unwrap_or(true);
    let fixed_time = keys.get(TRANSFER, "force-imagetransfer-time", &SECONDS)?;
    let cached = keys.word(
        TRANSFER,
        "diskimage-reuse",
        &[("none", false), ("image-caches", true)],
    )?;
    let size = keys.get(TRANSFER, "diskimage-cache-size", &SIZE)?.flatten();
    if wanted != Some(true) {
        return Ok(None);
    }
    let mechanism = mechanism.ok_or_else(|| missing(TRANSFER, "transfer-mechanism"))?;
    let cache_mb = (cached == Some(true)).then_some(size.unwrap_or(u64::MAX));
    Ok(Some(Transfers {
        mechanism,
        share,
        cache_mb,
        fixed_time,
    }))
}
