//! `allocate` scenarios against what two peers recorded.

use anyhow::Result;

use super::{lets_wait_awhile, opendc};
use crate::conformance::Checks;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    opendc::check(checks)?;
    lets_wait_awhile::check(checks)
}
