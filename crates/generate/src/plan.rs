//! From a request to one job for each source: how it is compiled, and where its suite goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Error, Result, bail, ensure};
use frontend::{CompileCommands, Unit};
use glob::Pattern;

use crate::config::{Config, Justification};
use crate::cover::Existing;
use crate::naming::{Taken, unique};
use crate::output::sha256;
use crate::{Goal, Sources};

#[derive(Debug)]
pub struct Job {
    /// The source as reports name it.
    pub name: String,
    /// Its `source` is absolute.
    pub unit: Unit,
    /// The suite's folder within the output folder; empty unless sources share a stem.
    pub folder: PathBuf,
    pub stem: String,
    pub bytes: u64,
    pub excluded: Vec<Pattern>,
    pub justifications: Vec<Justification>,
    /// What the user's own tests cover, once `cover` has run them.
    pub existing: Option<Existing>,
}

impl Job {
    /// The suite's main file within the output folder.
    pub fn suite(&self) -> PathBuf {
        self.folder.join(format!("test_{}.c", self.stem))
    }
}

/// `path` from the root. Only its folder is resolved: a source that is a link includes files
/// from beside the link.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let full = std::path::absolute(path).with_context(|| format!("`{}`", path.display()))?;
    let resolved =
        full.parent().and_then(|folder| folder.canonicalize().ok()).zip(full.file_name());
    Ok(resolved.map_or_else(|| full.clone(), |(folder, name)| folder.join(name)))
}

/// An absolute path as people want to read it: from the current folder, if it is under that.
pub fn shown(path: &Path) -> String {
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(path).display().to_string()
}

pub fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf> + Clone) -> &'a Path {
    let mut above = files.clone().take(1).flat_map(|file| file.ancestors().skip(1));
    above
        .find(|folder| files.clone().all(|file| file.starts_with(folder)))
        .unwrap_or(Path::new("/"))
}

/// The jobs, largest first.
pub fn jobs(sources: &Sources, goal: &Goal) -> Result<Vec<Job>> {
    let commands =
        sources.build.as_deref().map(CompileCommands::load).transpose().map_err(Error::msg)?;
    let mut paths: Vec<PathBuf> = match &commands {
        Some(all) if sources.files.is_empty() => {
            all.units().iter().map(|unit| absolute(&unit.source)).collect::<Result<_>>()?
        }
        _ => sources.files.iter().map(|file| absolute(file)).collect::<Result<_>>()?,
    };
    paths.sort();
    paths.dedup();
    let config = match &sources.config {
        Some(path) => Config::load(path)?,
        None => Config::find(&[common_folder(paths.iter()), &env::current_dir()?])?,
    };
    ensure!(!paths.is_empty(), "compile_commands.json lists no C files");
    paths.retain(|path| !config.excludes_file(path));
    ensure!(!paths.is_empty(), "the configuration excludes every source");

    let flags = Unit { flags: sources.flags.clone(), ..Unit::default() }.portable_flags();
    let unit_of = |path: &Path| {
        let listed = commands.as_ref().and_then(|commands| commands.find(path));
        let mut unit = Unit { source: path.into(), ..listed.cloned().unwrap_or_default() };
        unit.flags.extend(config.flags(path).into_iter().chain(flags.iter().cloned()));
        unit.target = sources.target.clone().or(config.target.clone()).or(unit.target);
        unit
    };
    let mut jobs = Vec::new();
    for (path, (folder, stem)) in paths.iter().zip(places(&paths)) {
        let mut unit =
            Unit { nested: goal.nested, contracts: config.contracts(path), ..unit_of(path) };
        for link in sources.links.iter().chain(&config.links(path)) {
            let link = absolute(link)?;
            if link != *path && unit.links.iter().all(|linked| linked.source != link) {
                unit.links.push(unit_of(&link));
            }
        }
        jobs.push(Job {
            name: shown(path),
            unit,
            folder,
            stem,
            bytes: fs::metadata(path).map_or(0, |metadata| metadata.len()).max(1),
            excluded: config.excluded_functions(),
            justifications: config.justifications(path),
            existing: None,
        });
    }
    jobs.sort_by_key(|job| Reverse(job.bytes));
    Ok(jobs)
}

/// The folder and stem of each source's suite. Sources that share a stem, in any letter case,
/// keep the folders that tell them apart.
fn places(paths: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut namesakes = BTreeMap::<String, Vec<&PathBuf>>::new();
    paths.iter().for_each(|p| namesakes.entry(stem(p).to_lowercase()).or_default().push(p));
    let mut taken = BTreeMap::<PathBuf, Taken>::new();
    let place = |path: &PathBuf| {
        let root = common_folder(namesakes[&stem(path).to_lowercase()].iter().copied());
        let below = path.parent().and_then(|folder| folder.strip_prefix(root).ok());
        let folder = below.map(Path::to_owned).unwrap_or_default();
        let stem = unique(&stem(path), taken.entry(folder.clone()).or_default());
        (folder, stem)
    };
    paths.iter().map(place).collect()
}

/// The jobs of shard `index` of `count`: each in turn goes to the shard with least to do.
pub fn shard(jobs: Vec<Job>, index: usize, count: usize) -> (Vec<Job>, report::Shard) {
    let sources: Vec<_> = jobs.iter().map(|job| (&job.name, job.bytes)).collect();
    let plan = sha256(format!("{sources:?}"));
    let mut loads = vec![0; count.min(jobs.len())];
    let is_mine = |job: &Job| {
        let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or(0);
        loads[lightest] += job.bytes;
        lightest + 1 == index
    };
    (jobs.into_iter().filter(is_mine).collect(), report::Shard { index, count, plan })
}

/// What an `#include` in `folder`, which must exist, says to reach the absolute `source`.
pub fn include(source: &Path, folder: &Path) -> Result<String> {
    let folder = folder.canonicalize().with_context(|| folder.display().to_string())?;
    match pathdiff::diff_paths(source, folder).as_deref().and_then(Path::to_str) {
        Some(path) if !path.contains(['"', '\n', '\r']) => Ok(path.to_owned()),
        _ => bail!("C cannot include a path that has a quote or a line break, or is not UTF-8"),
    }
}
