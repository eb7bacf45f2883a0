//! The requests, the hosts and the meter that every policy faces.

use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error};
use power_model::{Meter, Tariff};
use vm_allocation::read::opendc::Topology;
use vm_allocation::{Host, Node, Overcommit, Synthetic};

use super::settings::{Generate, Settings, WhenFull};
use crate::parts::allocation::hosts::{HostList, enough_for};
use crate::parts::allocation::opendc;
use crate::parts::allocation::requests::Requests;
use crate::parts::checks::{above_zero, not_both, out_of_range};
use crate::parts::energy::{Accounting, TariffFiles};
use crate::parts::shifting::{EmptyHosts, Horizon};

const GENERATED_HOSTS: usize = 40;
/// Grams a kilowatt-hour in each hour of a made-up day, on a grid with much solar power.
const SUNNY_DAY: [u16; 24] = [
    420, 410, 400, 400, 410, 430, 440, 400, 330, 260, 200, 170, 160, 170, 200, 260, 340, 440, 510,
    530, 510, 480, 450, 430,
];

pub(super) struct Setup {
    /// Its `energy` has what a topology adds.
    pub(super) settings: Settings,
    pub(super) hosts: Vec<Host>,
    pub(super) requests: Requests,
    /// They have a meter if every host has a power curve.
    pub(super) rules: vm_allocation::Settings,
    pub(super) tariffs: TariffFiles,
    pub(super) horizon: Horizon,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(mut settings: Settings, context: &Context) -> Result<Self, Error> {
        settings.check()?;
        let read = settings.requests.as_deref().map(|path| {
            Requests::read(
                context,
                path,
                settings.fragments.as_deref(),
                settings.split_above,
            )
        });
        let read = read.transpose()?;
        if settings.split_above.is_some() && read.as_ref().is_none_or(|read| read.is_opendc) {
            return Err(Error::setting(
                "split_above",
                "it applies only to a table of requests",
            ));
        }
        let topology = (settings.topology.as_deref()).map(|path| opendc::topology(context, path));
        let topology = topology.transpose()?;
        let HostList { hosts, mut notes } =
            settings.hosts(context, topology.as_deref(), read.as_ref())?;
        let requests = match read {
            Some(read) => read,
            None => Requests::generate(context, &settings.generate.to_synthetic(), &hosts)?,
        };
        let mut requests = requests.with_terms(settings.slack, settings.interruptible);
        if let Some(path) = &settings.typical_requests {
            requests.mix = Requests::trace(context, path, settings.split_above)?.mix();
        }
        notes.splice(0..0, requests.notes.clone());

        let horizon = Horizon::new(settings.horizon, requests.last_arrival)?;
        let (meter, tariffs) = settings.meter(
            context,
            &hosts,
            topology.as_deref(),
            horizon.longest,
            &mut notes,
        )?;
        let mut rules = settings.rules(requests.is_opendc || topology.is_some())?;
        (rules.meter, rules.mix) = (meter, Some(Arc::clone(&requests.mix)));
        rules.warm_up = context.warm_up();
        if rules.warm_up > requests.last_arrival - Time::ZERO {
            let range = format!("over by the last arrival, at {}", requests.last_arrival);
            return Err(out_of_range("warm_up", rules.warm_up, &range));
        }
        let detail = context.wants_detail();
        (rules.keeps_records, rules.keeps_samples) = (detail, detail);
        Ok(Self {
            settings,
            hosts,
            requests,
            rules,
            tariffs,
            horizon,
            notes,
            detail,
        })
    }
}

impl Settings {
    fn check(&self) -> Result<(), Error> {
        let sources = [
            ("host_list", self.host_list.is_some()),
            ("topology", self.topology.is_some()),
            match self.fleet {
                Some(_) => ("fleet", true),
                None => ("hosts", self.hosts.is_some()),
            },
        ];
        let mut given = sources
            .into_iter()
            .filter_map(|(key, is)| is.then_some(key));
        if let (Some(first), Some(second)) = (given.next(), given.next()) {
            return Err(not_both(second, first));
        }
        if self.requests.is_some() && self.generate != Generate::default() {
            return Err(not_both("generate", "requests"));
        }
        if self.requests.is_none() && self.fragments.is_some() {
            return Err(Error::setting(
                "fragments",
                "give their tasks too, as `requests`",
            ));
        }
        self.slack
            .map(|span| above_zero("slack", span))
            .transpose()?;
        Ok(())
    }

    fn hosts(
        &self,
        context: &Context,
        topology: Option<&Topology>,
        requests: Option<&Requests>,
    ) -> Result<HostList, Error> {
        let (list, source) = if let Some(path) = &self.host_list {
            (HostList::read(context, path)?, "host_list")
        } else if let Some(topology) = topology {
            let (hosts, notes) = (topology.hosts.clone(), Vec::new());
            (HostList { hosts, notes }, "topology")
        } else if let Some(fleet) = &self.fleet {
            let fleet = fleet.load(context)?.scaled(self.hosts);
            (HostList::of_fleet(context, &fleet)?, "fleet")
        } else {
            return self.like_hosts(context, requests);
        };
        self.host.complete(context, list, source)
    }

    fn like_hosts(
        &self,
        context: &Context,
        requests: Option<&Requests>,
    ) -> Result<HostList, Error> {
        let Some(requests) = requests else {
            let node = self.host.node(&Synthetic::hosts(1)[0].node)?;
            return self
                .host
                .alike(context, self.hosts.unwrap_or(GENERATED_HOSTS), &node);
        };
        let has_gpus = requests.mix.iter().any(|(size, _)| size.gpus > 0);
        let usual = Node::new(64_000, 512 << 10).with_gpus(if has_gpus { 8 } else { 0 }, "");
        let node = self
            .host
            .node(requests.suggested_node.as_ref().unwrap_or(&usual))?;
        let count = match self.hosts {
            Some(count) => count,
            None => {
                let allocated = self.overcommit()?.apply(&node);
                enough_for(requests.peak_demand()?, &allocated)
            }
        };
        self.host.alike(context, count, &node)
    }

    fn overcommit(&self) -> Result<Overcommit, Error> {
        let overcommit = Overcommit::new(self.cpu_overcommit, self.memory_overcommit);
        overcommit.map_err(|error| out_of_range(error.name, error.value, error.range))
    }

    fn rules(&self, is_opendc: bool) -> Result<vm_allocation::Settings, Error> {
        let mut rules = vm_allocation::Settings::default();
        rules.overcommit = self.overcommit()?;
        rules.when_full = match (self.when_full, is_opendc) {
            (Some(WhenFull::Reject), _) | (None, false) => vm_allocation::WhenFull::Reject,
            (Some(WhenFull::Wait), _) | (None, true) => vm_allocation::WhenFull::Wait,
            (Some(WhenFull::Overtake), _) => vm_allocation::WhenFull::Overtake,
        };
        rules.empty_hosts = match self.empty_hosts {
            EmptyHosts::Idle => vm_allocation::EmptyHosts::Idle,
            EmptyHosts::Off => vm_allocation::EmptyHosts::Off,
        };
        Ok(rules)
    }

    /// The meter, if every host has a power curve. A topology fills in what `energy` leaves out.
    fn meter(
        &mut self,
        context: &Context,
        hosts: &[Host],
        topology: Option<&Topology>,
        longest: Span,
        notes: &mut Vec<String>,
    ) -> Result<(Option<Meter>, TariffFiles), Error> {
        let energy = &mut self.energy;
        let unmetered = hosts.iter().find(|host| host.power.is_none());
        if let Some(host) = unmetered.filter(|_| *energy != Accounting::default()) {
            let cause = format!(
                "the host `{:.60}` has no power curve; give one, as with --set \
                 \"host.power=linear:idle=150 W:peak=600 W\"",
                host.name
            );
            return Err(Error::setting("energy", cause));
        }
        let has_carbon =
            |energy: &Accounting| energy.carbon.is_some() || energy.carbon_file.is_some();
        let mut battery = None;
        if let Some((topology, path)) = topology.zip(self.topology.as_deref()) {
            if !has_carbon(energy) {
                energy.carbon_file = opendc::carbon_file(topology, path)?;
            }
            if energy.power_cap.is_none() && topology.max_power.is_some() {
                energy.power_cap = topology.max_power;
                let note = "The power source's maxPower is kept by holding tasks back, not by slowing them.";
                notes.push(note.to_owned());
            }
            battery = topology
                .battery
                .clone()
                .filter(|_| energy.battery.is_none());
            if battery.is_some() && !has_carbon(energy) {
                let cause = "its battery follows a carbon trace; give one with --set energy.carbon_file=FILE";
                return Err(Error::input(path, cause));
            }
        }
        let is_example = self.requests.is_none() && unmetered.is_none() && !has_carbon(energy);
        if is_example {
            notes.push("The carbon intensity is that of a made-up sunny day; give your own with energy.carbon_file.".to_owned());
        }
        let (meter, files) = energy.to_meter_with(context, longest, is_example.then(sunny_day))?;
        let meter = battery.into_iter().fold(meter, Meter::with_battery);
        Ok((unmetered.is_none().then_some(meter), files))
    }
}

fn sunny_day() -> Tariff {
    let hours = (0..).map(Time::from_hours).zip(SUNNY_DAY.map(f64::from));
    let day = Tariff::series(hours).and_then(|day| day.repeating(Span::from_days(1)));
    day.expect("its hours rise, and fit in a day")
}
