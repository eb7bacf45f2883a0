use cloud_types::{HostId, Span, Time, require};

use super::{Ranking, entry};
use crate::Error;

/// The policy `fr`, from Liu et al.: hosts that have failed (the flag NF) come last.
///
/// When a tier of flagged hosts is scanned and does not satisfy a request, its flags are cleared.
/// Without that amnesty every host would be flagged in the end.
#[derive(Debug, Clone, Default)]
pub struct FailedFlag {
    /// When each flagged host's flag runs out, which may be never.
    flagged_until: Vec<Option<Time>>,
    expiry: Option<Span>,
}

impl FailedFlag {
    /// Also clears the flag of a host that has been up for `expiry` since its repair. The paper's
    /// flags never expire, which is the default.
    ///
    /// # Errors
    ///
    /// If `expiry` is not above zero.
    pub fn with_expiry(self, expiry: Span) -> Result<Self, Error> {
        require(expiry > Span::ZERO, "the flag's expiry", expiry, "above 0")?;
        let expiry = Some(expiry);
        Ok(Self { expiry, ..self })
    }
}

impl Ranking for FailedFlag {
    fn classify(&mut self, now: Time, _: Span, classes: &mut [u32]) {
        for (class, until) in classes.iter_mut().zip(&self.flagged_until) {
            *class = until.is_some_and(|until| now < until).into();
        }
    }

    fn host_failed(&mut self, _: Time, host: HostId) {
        *entry(&mut self.flagged_until, host) = Some(Time::MAX);
    }

    fn host_repaired(&mut self, now: Time, host: HostId) {
        if let (Some(until), Some(expiry)) = (entry(&mut self.flagged_until, host), self.expiry) {
            *until = now + expiry;
        }
    }

    fn fell_short(&mut self, hosts: &mut dyn Iterator<Item = HostId>) {
        for host in hosts {
            *entry(&mut self.flagged_until, host) = None;
        }
    }
}
