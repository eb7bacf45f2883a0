use cloud_types::{HostSpec, Span, Time};
use sim_core::{Stream, Streams};

use crate::{Error, Lifetime, Outage, Racks, Scope, merge};

/// The most outages that [`generate`] draws, counting those before time zero.
pub const MAX_OUTAGES: usize = 5_000_000;

/// Draws the outages of `hosts` that begin before `until`, from independent `causes`.
///
/// A host is down while any cause has it down. Each cause and each host, rack or subnet has its
/// own random stream, so a later `until`, more hosts or a further cause leave the rest unchanged.
///
/// # Errors
///
/// If a cause fails its [check](Cause::check), or there would be more than [`MAX_OUTAGES`]. For
/// [`Scope::FleetRack`], use [`Machines`](crate::Machines).
pub fn generate(
    causes: &[Cause],
    hosts: &[HostSpec],
    until: Time,
    streams: &Streams,
) -> Result<Vec<Outage>, Error> {
    generate_in_racks(causes, hosts, None, until, streams)
}

pub(crate) fn generate_in_racks(
    causes: &[Cause],
    hosts: &[HostSpec],
    racks: Option<&Racks>,
    until: Time,
    streams: &Streams,
) -> Result<Vec<Outage>, Error> {
    let mut outages = Vec::new();
    let mut drawn = 0;
    for (number, cause) in causes.iter().enumerate() {
        cause.check()?;
        let purpose = format!("failures/{number}");
        for (group, members) in cause.scope.groups(hosts, racks)? {
            let cycles = cause.cycles(streams.stream(&purpose, group));
            for (down, up) in cycles.take_while(|&(down, _)| down < until) {
                drawn += members.len();
                if drawn > MAX_OUTAGES {
                    return Err(Error::TooManyOutages { limit: MAX_OUTAGES });
                }
                if up >= Time::ZERO {
                    let down = down.max(Time::ZERO);
                    outages.extend(members.iter().map(|&host| Outage::new(host, down, up)));
                }
            }
        }
    }
    Ok(merge(outages))
}

/// One way in which hosts fail: how long they stay up, how long they stay down, and how many go
/// together.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cause {
    /// The time from a repair to the next failure.
    pub uptime: Lifetime,
    /// The time from a failure to its repair.
    pub repair: Lifetime,
    /// What one failure takes down.
    #[cfg_attr(feature = "serde", serde(default))]
    pub scope: Scope,
    /// How long the hosts have been in service, failing and being repaired, at time zero.
    #[cfg_attr(feature = "serde", serde(default))]
    pub age: Span,
}

impl Cause {
    /// Failures of single hosts, which are new at time zero.
    pub const fn new(uptime: Lifetime, repair: Lifetime) -> Self {
        Self {
            uptime,
            repair,
            scope: Scope::Host,
            age: Span::ZERO,
        }
    }

    /// The Failure Trace Archive's published fit to the whole Los Alamos log: Weibull uptimes of
    /// shape 0.48 and scale 817 h, and lognormal repairs of median 63 min and sigma 1.42.
    pub const fn los_alamos() -> Self {
        let (scale, median) = (Span::from_hours(817), Span::from_mins(63));
        let (shape, sigma) = (0.48, 1.42);
        let uptime = Lifetime::Weibull { shape, scale };
        Self::new(uptime, Lifetime::Lognormal { median, sigma })
    }

    /// Sets what one failure takes down.
    pub const fn with_scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Sets how long the hosts have been in service at time zero.
    ///
    /// With a falling rate, a new fleet begins with a burst of failures that an old one lacks.
    pub const fn with_age(self, age: Span) -> Self {
        Self { age, ..self }
    }

    /// Checks the settings.
    ///
    /// # Errors
    ///
    /// If a distribution's parameters are out of range, the repair time is a bathtub or software
    /// curve, the age is negative, or a rack has no hosts.
    pub fn check(&self) -> Result<(), Error> {
        self.uptime.check()?;
        self.repair.check()?;
        if self.repair.follows_service_age() {
            return Err(Error::NotARepairTime(self.repair.name()));
        }
        if self.age < Span::ZERO {
            let (name, value) = ("age", self.age);
            return Err(Error::Length { name, value });
        }
        match self.scope {
            Scope::Rack(0) => Err(Error::EmptyRack),
            _ => Ok(()),
        }
    }

    /// The endless failures and returns of one host, rack or subnet, from its installation.
    fn cycles(&self, mut stream: Stream) -> impl Iterator<Item = (Time, Time)> {
        let installed = Time::ZERO - self.age;
        let mut up = installed;
        std::iter::repeat_with(move || {
            let (origin, age) = match self.uptime.follows_service_age() {
                true => (installed, up - installed),
                false => (up, Span::ZERO),
            };
            let down = origin + self.uptime.draw_end(age, &mut stream);
            up = down + self.repair.draw_end(Span::ZERO, &mut stream);
            (down, up)
        })
    }
}
