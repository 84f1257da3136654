//! From a request to one job for each source: how it is compiled, and where its suite goes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use frontend::{CompileCommands, Unit};
use glob::Pattern;
use report::Roll;

use crate::config::{Config, Justification};
use crate::cover::Existing;
use crate::naming::{Taken, unique};
use crate::paths::{absolute, common_folder, shown};
use crate::{Goal, Sources, output};

const SOURCE_MIB: u64 = 64;

pub struct Plan {
    /// Largest first.
    pub jobs: Vec<Job>,
    /// About the run as a whole.
    pub warnings: Vec<String>,
    /// With no function found yet.
    pub roll: Roll,
    /// The configuration and its SHA-256.
    pub config: Option<(PathBuf, String)>,
}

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

    /// The text of the source, if that is a C file within the limit.
    pub fn read(&self) -> Result<Vec<u8>> {
        let (path, name) = (&self.unit.source, &self.name);
        match fs::metadata(path) {
            Err(error) => bail!("{name}: {error}"),
            Ok(found) if found.is_dir() => {
                bail!("{name} is a folder; name the C files in it, or give a build folder to -p")
            }
            Ok(found) => ensure!(found.is_file(), "{name} is not a file that a suite can include"),
        }
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_cpp = ["cc", "cpp", "cxx", "c++", "hpp"].contains(&extension);
        ensure!(!is_cpp, "{name} is C++, and this command reads only C");
        ensure!(extension != "json", "{name} is not C; give compile commands to -p");
        Ok(frontend::read_bytes(path, SOURCE_MIB)?)
    }
}

pub fn plan(sources: &Sources, goal: &Goal) -> Result<Plan> {
    let commands = sources.build.as_deref().map(CompileCommands::load).transpose()?;
    let mut paths: Vec<PathBuf> = match &commands {
        Some(all) if sources.files.is_empty() => {
            all.units().iter().map(|unit| absolute(&unit.source)).collect::<Result<_>>()?
        }
        _ => sources.files.iter().map(|file| absolute(file)).collect::<Result<_>>()?,
    };
    paths.sort();
    paths.dedup();
    ensure!(!paths.is_empty(), "compile_commands.json lists no C files");
    // A project builds the suites that it has committed, and `find` lists them.
    paths.retain(|path| !output::is_sealed(path));
    ensure!(!paths.is_empty(), "every source is a file that Casewright wrote");
    let config = match &sources.config {
        Some(path) => Config::load(path)?,
        None => Config::find(&[common_folder(paths.iter()), &env::current_dir()?])?,
    };
    paths.retain(|path| !config.excludes_file(path));
    ensure!(!paths.is_empty(), "the configuration excludes every source");

    let mut warnings = config.idle_patterns(&paths);
    if sources.config.is_none() {
        warnings.extend(config.passed_over(&paths));
    }

    let flags = frontend::stated_flags(&sources.flags, Path::new("")).context("after `--`")?;
    let unit_of = |path: &Path| {
        let listed = commands.as_ref().map(|commands| commands.find(path));
        let mut unit =
            Unit { source: path.into(), ..listed.flatten().cloned().unwrap_or_default() };
        if listed == Some(None) {
            unit.lost_flags.push("compile_commands.json does not list it as a C file".into());
        }
        unit.flags.extend(config.flags(path).chain(&flags).cloned());
        unit.target = sources.target.clone().or(config.target()).or(unit.target);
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
    let is_whole = commands.is_some() && sources.files.is_empty();
    let stated = jobs.iter().flat_map(|job| &job.unit.contracts);
    let stated: BTreeSet<&String> = stated.map(|contract| &contract.function).collect();
    let mut contracts = config.contract_titles();
    // A contract that names its `file` is plainly not for a run of other files.
    contracts.retain(|function, _| is_whole || stated.contains(function));
    let roll = Roll { is_whole, contracts, ..Roll::default() };
    Ok(Plan { jobs, warnings, roll, config: config.hashed })
}

/// The folder and stem of each source's suite. Sources that share a stem, in any letter case,
/// keep the folders that tell them apart.
fn places(paths: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut namesakes = BTreeMap::<String, Vec<&PathBuf>>::new();
    paths.iter().for_each(|p| namesakes.entry(stem(p).to_lowercase()).or_default().push(p));
    let root = |(stem, paths): (String, Vec<_>)| (stem, common_folder(paths.into_iter()));
    let roots: BTreeMap<String, &Path> = namesakes.into_iter().map(root).collect();
    let mut taken = BTreeMap::<PathBuf, Taken>::new();
    let place = |path: &PathBuf| {
        let root = roots[&stem(path).to_lowercase()];
        let below = path.parent().and_then(|folder| folder.strip_prefix(root).ok());
        let folder = below.map(Path::to_owned).unwrap_or_default();
        let stem = unique(&stem(path), taken.entry(folder.clone()).or_default());
        (folder, stem)
    };
    paths.iter().map(place).collect()
}
