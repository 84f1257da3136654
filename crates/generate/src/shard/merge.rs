//! Puts the output folders of all shards of a run together, as one run would have written them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use report::export::{Export, JSON};
use report::{Report, Run, Shard};

use crate::kept::Kept;
use crate::output::{self, Batch, sha256};
use crate::{inclusion, paths, peers, roll};

const REPORT_MIB: u64 = 4096;

pub fn merge(folders: &[PathBuf], out: &Path, exports: &[Export]) -> Result<Report> {
    let shards = folders.iter().map(|folder| read(folder)).collect::<Result<Vec<_>>>()?;
    let (first, first_shard) = shards.first().context("there is nothing to merge")?;
    let settings = |report: &Report| {
        let run = Run { shard: None, tools: Vec::new(), interrupted: false, ..report.run.clone() };
        (report.casewright.clone(), run)
    };
    for (at, (folder, (report, shard))) in folders.iter().zip(&shards).enumerate() {
        let (folder, other) = (folder.display(), folders[0].display());
        let same_plan = (shard.count, &shard.plan) == (first_shard.count, &first_shard.plan);
        ensure!(same_plan, "{folder} and {other} are shards of different sources, flags or counts");
        ensure!(
            settings(report) == settings(first),
            "{folder} and {other} were run with different options or versions"
        );
        let is_new = shards[..at].iter().all(|(_, earlier)| earlier.index != shard.index);
        ensure!(is_new, "{folder}: shard {}/{} is given twice", shard.index, shard.count);
    }
    let count = first_shard.count;
    if let Some(index) = (1..=count).find(|&index| shards.iter().all(|(_, s)| s.index != index)) {
        bail!("shard {index}/{count} is missing");
    }

    let (mut run, mut batch) = (settings(first).1, Batch::within(out));
    let mut roll = first_shard.roll.clone();
    let (mut files, mut failures, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let (mut inputs, mut orphans) = (BTreeMap::new(), Vec::new());
    for (folder, (report, shard)) in folders.iter().zip(shards) {
        for (path, hash) in report.inputs {
            let known = inputs.entry(path.clone()).or_insert_with(|| hash.clone());
            // Machines may differ in their own headers.
            let agrees = *known == hash || Path::new(&path).is_absolute();
            ensure!(agrees, "{} was run with another {path} than the rest", folder.display());
        }
        for file in &report.files {
            orphans.extend(copy(file, folder, out, &mut batch)?);
        }
        if let Some((all, own)) = roll.as_mut().zip(shard.roll) {
            all.defined.extend(own.defined);
            all.contracted.extend(own.contracted);
        }
        add_new(&mut warnings, report.warnings);
        peers::copy_headers(folder, out, &mut batch)?;
        run.interrupted |= report.run.interrupted;
        add_new(&mut run.tools, report.run.tools);
        files.extend(report.files);
        failures.extend(report.failures);
    }
    let mut seen = BTreeSet::new();
    let mut sources = files.iter().map(|it| &it.source).chain(failures.iter().map(|it| &it.source));
    if let Some(source) = sources.find(|&source| !seen.insert(source)) {
        bail!("{source} is in more than one shard");
    }
    let mut report = Report { warnings, inputs, ..Report::new(run, files, failures) };
    roll.iter().try_for_each(|roll| roll::call(roll, &mut report))?;
    batch.report(out, &report, exports)?;
    batch.commit()?;
    orphans.iter().try_for_each(|path| output::remove(path))?;
    Ok(report)
}

fn add_new(all: &mut Vec<String>, mut more: Vec<String>) {
    more.retain(|text| !all.contains(text));
    all.extend(more);
}

fn read(folder: &Path) -> Result<(Report, Shard)> {
    let path = folder.join(JSON.file);
    let name = path.display();
    let bytes = frontend::read_bytes(&path, REPORT_MIB)?;
    let report = Report::read(&bytes).map_err(|cause| anyhow!("{name} {cause}"))?;
    for file in report.files.iter().flat_map(|file| file.outputs.iter().chain([&file.suite])) {
        let stays_inside = Path::new(file).components().all(|c| matches!(c, Component::Normal(_)));
        ensure!(stays_inside, "{name} lists {file}, which is outside its folder");
    }
    let shard = report
        .run
        .shard
        .clone()
        .with_context(|| format!("{name} is not from a run with --shard"))?;
    Ok((report, shard))
}

/// Returns the files that an earlier run wrote in `to` for this source, and this one did not.
fn copy(file: &report::File, from: &Path, to: &Path, batch: &mut Batch) -> Result<Vec<PathBuf>> {
    let source = paths::absolute(Path::new(&file.source))?;
    let (suite, mut earlier) = (Path::new(&file.suite), Vec::new());
    if !file.suite.is_empty()
        && let Some(text) = output::unsealed(&to.join(suite))?
    {
        inclusion::check_owner(&to.join(suite), &text, &source)?;
        earlier.extend(Kept::load(to, suite, &text).into_iter().flat_map(|kept| kept.outputs));
    }
    for name in &file.outputs {
        let (origin, target) = (from.join(name), to.join(name));
        let old = output::unsealed(&origin)?
            .with_context(|| format!("{} is missing", origin.display()))?;
        // Without the source at hand, the path to it that the shard wrote is the best there is.
        let include = match target.parent().filter(|_| source.exists()) {
            Some(folder) => output::create_folder(folder)
                .and_then(|()| paths::include(&source, folder).map(Some))?,
            None => None,
        };
        let new =
            include.as_ref().map_or_else(|| old.clone(), |path| inclusion::redirected(&old, path));
        if *name == file.suite
            && let Some(mut kept) = Kept::load(from, Path::new(name), &old)
        {
            (kept.include, kept.suite) = (include.unwrap_or(kept.include), sha256(&new));
            kept.stage(batch, to, Path::new(name))?;
        }
        batch.seal(target, &new)?;
    }
    earlier.retain(|name| !file.outputs.contains(name));
    Ok(earlier.iter().map(|name| to.join(name)).collect())
}
