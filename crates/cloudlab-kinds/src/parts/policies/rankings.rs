//! Rankings of hosts by name.

use cloudlab_core::PolicyTable;
use fr_supply::{Blind, FailedFlag, Hazard, Ranking};

use super::role::{Register, Role};

impl Role for dyn Ranking {
    const NAME: &str = "host ranking";
    const USED_BY: &[&str] = &["supply", "cloud"];
}

pub(super) fn register(registry: &mut PolicyTable) {
    let about = "Liu et al.'s FR: hosts that have failed come last, until they are pardoned \
                 or have been up for expiry (never)";
    registry.register::<dyn Ranking>("fr", about, |given| {
        Ok(Box::new(match given.optional("expiry")? {
            Some(expiry) => FailedFlag::default().with_expiry(expiry)?,
            None => FailedFlag::default(),
        }))
    });
    let about =
        "Hosts by their learnt chance of failing, in classes that are risk_ratio (1.25) apart";
    registry.register::<dyn Ranking>("fr-hazard", about, |given| {
        let ratio = given.get("risk_ratio", Hazard::DEFAULT_RISK_RATIO)?;
        Ok(Box::new(Hazard::default().with_risk_ratio(ratio)?))
    });
    let about = "The same packing as fr, with no failure history";
    registry.register::<dyn Ranking>("blind", about, |_| Ok(Box::new(Blind)));
}
