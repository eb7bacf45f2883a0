//! Where the hosts, the VMs and their current placement come from.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::read::{self, Instance, Inventory, List, ReadError};
use vm_placement_ga::{self as ga, Objective, Placement, Sample};

use super::Settings;
use crate::{Context, Error, TomlFile};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GeneratedPlacement")]
pub(super) struct Generate {
    /// The kind of problem.
    sample: Sample,
    /// The number of VMs. The hosts follow from it.
    vms: usize,
}

impl Default for Generate {
    fn default() -> Self {
        Self {
            sample: Sample::Catalogue,
            vms: 200,
        }
    }
}

/// A problem, ready to solve.
pub(super) struct Source {
    pub(super) instance: Instance,
    /// Where the VMs are now, if that is known and valid.
    pub(super) current: Option<Placement>,
    pub(super) limits_migrations: bool,
    pub(super) notes: Vec<String>,
    path: Option<PathBuf>,
}

impl Source {
    pub(super) fn load(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let instance = match (&settings.instance, settings.generate) {
            (Some(_), Some(_)) => {
                return Err(Error::setting(
                    "generate",
                    "give this or `instance`, not both",
                ));
            }
            (Some(path), None) => read_instance(path, settings, context)?,
            (None, generate) => {
                refuse_table_keys(settings)?;
                generate.unwrap_or_default().instance(context)?
            }
        };
        let mut source = Self {
            instance,
            current: None,
            limits_migrations: settings.max_migrations.is_some(),
            notes: Vec::new(),
            path: settings.instance.clone(),
        };
        if !source.instance.unread_columns.is_empty() {
            source.notes.push(format!(
                "Columns not read: {:.300}. Name any that is a resource in `resources`.",
                source.instance.unread_columns.join(", ")
            ));
        }
        if let Some(objective) = settings.objective {
            if objective == Objective::Power && !source.has_power() {
                let cause = "the hosts give no `idle_w` and `max_w`, so only they can be counted";
                return Err(Error::setting("objective", cause));
            }
            source.instance.problem = source.instance.problem.with_objective(objective);
        }
        source.find_current(settings, context)?;
        Ok(source)
    }

    pub(super) fn has_power(&self) -> bool {
        let hosts = self.instance.problem.hosts();
        hosts.iter().any(|host| host.max_w() > 0.0)
    }

    pub(super) fn counts_hosts(&self) -> bool {
        self.instance.problem.objective() == Objective::HostCount
    }

    pub(super) fn summary(&self) -> String {
        let problem = &self.instance.problem;
        let aim = match self.counts_hosts() {
            true => "the number of hosts",
            false => "power",
        };
        let origin = match self.path.as_deref().and_then(Path::file_name) {
            Some(name) => format!("VMs from {}", name.display()),
            None => "generated VMs".to_owned(),
        };
        let (vms, hosts) = (problem.vms().len(), problem.hosts().len());
        format!("{vms} {origin} and {hosts} hosts to choose from, minimising {aim}")
    }

    /// A proof that nothing fits is a fault of the input. A search that ends empty-handed is not.
    pub(super) fn error(&self, error: &ga::Error) -> Error {
        let cause = self.instance.explain(error);
        match (error, &self.path) {
            (ga::Error::NoneFound, _) => Error::failed(cause),
            (_, Some(path)) => Error::input(path, cause),
            (_, None) => Error::setting("generate", cause),
        }
    }

    fn find_current(&mut self, settings: &Settings, context: &Context) -> Result<(), Error> {
        let problem = &self.instance.problem;
        if let Some(path) = &settings.current {
            let vms = problem.vms().len();
            let host_of =
                context.read(path, &vms.to_string(), |text| read::placement(text, vms))?;
            let checked = problem.check(&host_of).map_err(ga::Error::InvalidStart);
            self.current =
                Some(checked.map_err(|e| Error::input(path, self.instance.explain(&e)))?);
            return Ok(());
        }
        let known = &self.instance.current;
        let obstacle = match known.iter().position(Option::is_none) {
            Some(vm) => format!("VM {} has no current `host`", self.instance.vm_name(vm)),
            None => match problem.check(&known.iter().flatten().copied().collect::<Vec<_>>()) {
                Ok(current) => {
                    self.current = Some(current);
                    return Ok(());
                }
                Err(violation) => self.instance.explain(&ga::Error::InvalidStart(violation)),
            },
        };
        if self.limits_migrations {
            let cause = format!("this needs a valid placement to start from, but {obstacle}");
            return Err(Error::setting("max_migrations", cause));
        }
        if known.iter().any(Option::is_some) {
            let note = format!("The VMs are placed afresh, because {obstacle}.");
            self.notes.push(note);
        }
        Ok(())
    }
}

impl Generate {
    fn instance(self, context: &Context) -> Result<Instance, Error> {
        if self.vms == 0 {
            return Err(Error::setting("generate.vms", "give at least 1"));
        }
        let problem = (self.sample.generate(self.vms, context.streams().seed()))
            .map_err(|error| Error::setting("generate.vms", error))?;
        Ok(Instance::new(problem, ["cpu", "ram", "storage"]))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Csv,
    Toml,
    Json,
    Vbp,
    Bpplib,
}

impl Format {
    /// The extension decides, except that `.txt` is used for tables as well as by BPPLIB.
    fn of(path: &Path, text: &str) -> Self {
        let name = path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit('.').next();
        let is_heading =
            |line: &str| line.contains(char::is_alphabetic) && line.contains([',', ';', '\t', '|']);
        match extension.unwrap_or_default() {
            "csv" | "tsv" => Self::Csv,
            "toml" => Self::Toml,
            "json" => Self::Json,
            "vbp" => Self::Vbp,
            _ if text.trim_start().starts_with('{') => Self::Json,
            _ if text.lines().take(100).any(is_heading) => Self::Csv,
            _ => Self::Bpplib,
        }
    }
}

fn read_instance(path: &Path, settings: &Settings, context: &Context) -> Result<Instance, Error> {
    let text = context.read_text(path, "", |text| Ok::<_, Infallible>(text.to_owned()))?;
    let format = Format::of(path, &text);
    if format != Format::Csv {
        refuse_table_keys(settings)?;
    }
    let instance = match format {
        Format::Csv => return read_tables(path, &text, settings, context),
        Format::Toml => return read_toml(&TomlFile::parse(text.as_str(), path)?),
        Format::Json => read::json(&text).and_then(Inventory::into_instance),
        Format::Vbp => read::vbp(&text),
        Format::Bpplib => read::bpplib(&text),
    };
    instance.map_err(|error| Error::input(path, error))
}

fn read_toml(file: &TomlFile) -> Result<Instance, Error> {
    let instance = file.read::<Inventory>()?.into_instance();
    instance.map_err(|error| file.locate(Error::setting(error.key().unwrap_or("."), error.cause())))
}

fn read_tables(
    path: &Path,
    text: &str,
    settings: &Settings,
    context: &Context,
) -> Result<Instance, Error> {
    let (further, host_list) = (&settings.resources, settings.host_list.as_deref());
    let mut inventory = read::csv(text.as_bytes(), host_list.map(|_| List::Vms), further)
        .map_err(|error| Error::input(path, error))?;
    if let Some(host_list) = host_list {
        let hosts = context.read(host_list, &format!("{further:?}"), |text| {
            read::csv(text, Some(List::Hosts), further)
        })?;
        inventory = Inventory::clone(&hosts).with(inventory);
    }
    let file_of = |error: &ReadError| {
        let is_about_hosts = error.key().is_some_and(|key| key.starts_with("hosts"));
        host_list.filter(|_| is_about_hosts).unwrap_or(path)
    };
    (inventory.into_instance()).map_err(|error| Error::input(file_of(&error), error))
}

fn refuse_table_keys(settings: &Settings) -> Result<(), Error> {
    let key = match (&settings.host_list, settings.resources.is_empty()) {
        (Some(_), _) => "host_list",
        (None, false) => "resources",
        (None, true) => return Ok(()),
    };
    Err(Error::setting(
        key,
        "this needs an `instance` that is a CSV file",
    ))
}
