use cloud_types::{HostId, Span, Time};

use super::{Ranking, entry};

/// The policy `fr`, from Liu et al.: hosts that have failed (the flag NF) come last.
///
/// When a tier of flagged hosts is scanned and does not satisfy a request, its flags are cleared.
/// Without that amnesty every host would be flagged in the end.
#[derive(Debug, Clone, Default)]
pub struct FailedFlag {
    flagged: Vec<bool>,
}

impl Ranking for FailedFlag {
    fn classify(&mut self, _: Time, _: Span, classes: &mut [u32]) {
        for (class, &flagged) in classes.iter_mut().zip(&self.flagged) {
            *class = flagged.into();
        }
    }

    fn host_failed(&mut self, _: Time, host: HostId) {
        *entry(&mut self.flagged, host) = true;
    }

    fn fell_short(&mut self, hosts: &mut dyn Iterator<Item = HostId>) {
        for host in hosts {
            *entry(&mut self.flagged, host) = false;
        }
    }
}
