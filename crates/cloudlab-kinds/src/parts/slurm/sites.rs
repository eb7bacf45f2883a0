//! The sites' folders, and what their nodes draw.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use cloud_types::Watts;
use cloudlab_core::{Context, Error};
use power_model::PowerCurve;
use slurm_model::read::{SiteFiles, SiteReader};
use slurm_model::{NodePower, Site};

use super::keys::{Keys, NodePowerKeys};

const CONF: &str = "slurm.conf";
const LISTINGS: [&str; 5] = [
    "accounts.cfg",
    "qos.txt",
    "reservations.txt",
    "events.txt",
    "submit.txt",
];
/// A power curve is sampled at every twentieth of the load.
const CURVE_STEPS: u32 = 20;

pub(super) struct NamedSite {
    pub(super) name: String,
    pub(super) files: SiteFiles,
}

pub(super) fn read(keys: &Keys, context: &Context) -> Result<Vec<NamedSite>, Error> {
    let mut reader = SiteReader::default().with_time_zone(context.time_zone().clone());
    if let Some(release) = &keys.release {
        reader = reader.with_version(release.version()?);
    }
    let mut sites = Vec::<NamedSite>::new();
    let folders = keys.folders.as_ref().map(|folders| folders.paths());
    for folder in folders.unwrap_or_default() {
        let real = folder
            .canonicalize()
            .map_err(|error| Error::input(folder, error))?;
        if !real.is_dir() {
            return Err(Error::input(
                folder,
                "this is a file; give the folder that holds slurm.conf",
            ));
        }
        let own_name = folder
            .file_name()
            .or(real.file_name())
            .unwrap_or_default()
            .display()
            .to_string();
        let names = (1..).map(|n| {
            if n == 1 {
                own_name.clone()
            } else {
                format!("{own_name}-{n}")
            }
        });
        let name = { names }
            .find(|name| sites.iter().all(|site| site.name != *name))
            .unwrap_or_default();
        let is_bare = !sites.is_empty() && LISTINGS.iter().all(|file| !folder.join(file).exists());
        let first = folders.and_then(<[_]>::first).filter(|_| is_bare);
        let mut files = read_folder(&reader, folder, first.map(|it| &**it), context)?;
        if first.is_some_and(|first| LISTINGS.iter().any(|file| first.join(file).exists())) {
            files.notes.push(format!(
                "It has only a configuration, so it shares the listings of {}.",
                sites[0].name
            ));
        }
        sites.push(NamedSite { name, files });
    }
    match folders {
        Some([]) => return Err(Error::setting("site", "give at least one folder")),
        Some(_) => {}
        None => sites.push(example()),
    }
    add_power(&mut sites, keys, context)?;
    Ok(sites)
}

fn example() -> NamedSite {
    let mut files = SiteFiles::example();
    for node in &mut files.site.nodes {
        let mut power = NodePower::linear(Watts(150.0), Watts(450.0));
        (power.per_gpu, power.off) = (Watts(300.0), Watts(10.0));
        node.power = Some(power);
    }
    files.notes = vec![
        "The example's nodes draw 150 to 450 W, 300 W for each busy GPU, and 10 W when off."
            .to_owned(),
    ];
    let name = "the example site".to_owned();
    NamedSite { name, files }
}

/// What `folder` lacks is looked for in `fallback`.
fn read_folder(
    reader: &SiteReader,
    folder: &Path,
    fallback: Option<&Path>,
    context: &Context,
) -> Result<SiteFiles, Error> {
    let locate = |name: &str| {
        let folders = [folder]
            .into_iter()
            .chain(fallback.filter(|_| name != CONF));
        folders
            .map(|folder| folder.join(name))
            .find(|path| path.exists())
    };
    let mut failure = None;
    let read = reader.read(|name| {
        let text = locate(name).map(|path| {
            // Names and reasons are in whatever encoding people typed them.
            context.read(&path, "site", |input| {
                let mut bytes = Vec::new();
                input.read_to_end(&mut bytes)?;
                io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
            })
        });
        let text = text
            .transpose()
            .map_err(|error| failure.insert(error).to_string())?;
        Ok(text.map(|text| String::clone(&text)))
    });
    read.map_err(|error| {
        let path = locate(&error.file).unwrap_or_else(|| folder.join(&error.file));
        failure.unwrap_or_else(|| Error::input(path, error.within_file()))
    })
}

fn add_power(sites: &mut [NamedSite], keys: &Keys, context: &Context) -> Result<(), Error> {
    let sample = |key: &str, text: &String| {
        let curve = context.build(key, text, |choice| {
            choice.build::<dyn PowerCurve>(choice.name())
        })?;
        let at = |step| curve.power(f64::from(step) / f64::from(CURVE_STEPS));
        Ok::<Vec<Watts>, Error>((0..=CURVE_STEPS).map(at).collect())
    };
    if let Some(text) = &keys.power {
        let curve = sample("power", text)?;
        for node in sites.iter_mut().flat_map(|site| &mut site.files.site.nodes) {
            node.power
                .get_or_insert(NodePower::linear(Watts::ZERO, Watts::ZERO))
                .curve
                .clone_from(&curve);
        }
    }
    for (index, entry) in keys.node_power.iter().enumerate() {
        let key = format!("node_power[{index}]");
        let curve = entry
            .power
            .as_ref()
            .map(|text| sample(&format!("{key}.power"), text))
            .transpose()?;
        let changed = sites
            .iter_mut()
            .map(|site| apply(entry, curve.as_deref(), &mut site.files.site));
        match changed.sum::<Option<usize>>() {
            None => {
                return Err(Error::setting(
                    key,
                    "give `power`, since these nodes have no curve yet",
                ));
            }
            Some(0) => {
                return Err(Error::setting(
                    format!("{key}.nodes"),
                    "no site has such a partition or node",
                ));
            }
            Some(_) => {}
        }
    }
    let nodes = || sites.iter().flat_map(|site| &site.files.site.nodes);
    match nodes().find(|node| node.power.is_none()) {
        Some(node) if keys.energy.is_some() || nodes().any(|node| node.power.is_some()) => {
            let cause = format!(
                "the node {} has no power curve; give one for all, such as `--power linear:idle=150W:peak=450W`",
                node.name
            );
            Err(Error::setting("power", cause))
        }
        _ => Ok(()),
    }
}

/// How many nodes it applies to. `None` if one of them is left without a curve.
fn apply(entry: &NodePowerKeys, curve: Option<&[Watts]>, site: &mut Site) -> Option<usize> {
    let names =
        entry.nodes.as_ref().map(
            |list| match site.partitions.iter().find(|it| it.name == *list) {
                Some(partition) => BTreeSet::from_iter(partition.nodes.clone()),
                None => BTreeSet::from_iter(cloud_tables::expand_hosts(list).unwrap_or_default()),
            },
        );
    let mut count = 0;
    for node in site.nodes.iter_mut().filter(|node| {
        names
            .as_ref()
            .is_none_or(|names| names.contains(&node.name))
    }) {
        if let Some(curve) = curve {
            node.power
                .get_or_insert(NodePower::linear(Watts::ZERO, Watts::ZERO))
                .curve = curve.to_vec();
        }
        let power = node.power.as_mut()?;
        (power.per_gpu, power.off) = (
            entry.gpu.unwrap_or(power.per_gpu),
            entry.off.unwrap_or(power.off),
        );
        count += 1;
    }
    Some(count)
}
