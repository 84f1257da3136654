//! Puts the output folders of all shards of a run together, as one run would have written them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use report::export::{Export, JSON};
use report::{Report, Run, Shard};

use crate::kept::Kept;
use crate::output::{self, Batch, sha256};
use crate::{paths, peers};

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
        ensure!(
            same_plan,
            "{folder} and {other} are shards of different sources, entries or counts"
        );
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
    let warnings = first.warnings.clone();
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for (folder, (report, _)) in folders.iter().zip(shards) {
        report.files.iter().try_for_each(|file| copy(file, folder, out, &mut batch))?;
        peers::copy_headers(folder, out, &mut batch)?;
        run.interrupted |= report.run.interrupted;
        let new: Vec<_> = report.run.tools.into_iter().filter(|t| !run.tools.contains(t)).collect();
        run.tools.extend(new);
        files.extend(report.files);
        failures.extend(report.failures);
    }
    let mut seen = BTreeSet::new();
    let mut sources = files.iter().map(|it| &it.source).chain(failures.iter().map(|it| &it.source));
    if let Some(source) = sources.find(|&source| !seen.insert(source)) {
        bail!("{source} is in more than one shard");
    }
    let report = Report { warnings, ..Report::new(run, files, failures) };
    batch.report(out, &report, exports)?;
    batch.commit()?;
    Ok(report)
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

fn copy(file: &report::File, from: &Path, to: &Path, batch: &mut Batch) -> Result<()> {
    let source = paths::absolute(Path::new(&file.source))?;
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
        let new = include.as_ref().map_or_else(|| old.clone(), |path| with_include(&old, path));
        if *name == file.suite
            && let Some(mut kept) = Kept::load(from, Path::new(name), &old)
        {
            (kept.include, kept.suite) = (include.unwrap_or(kept.include), sha256(&new));
            kept.stage(batch, to, Path::new(name))?;
        }
        batch.seal(target, &new)?;
    }
    Ok(())
}

/// `text`, with `path` in its `#include` of the file of that name.
fn with_include(text: &str, path: &str) -> String {
    let included =
        text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
    let mut namesakes =
        included.filter(|old| Path::new(old).file_name() == Path::new(path).file_name());
    namesakes.next().map_or_else(
        || text.to_owned(),
        |old| text.replace(&format!("#include \"{old}\""), &format!("#include \"{path}\"")),
    )
}
