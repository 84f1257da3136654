//! Building a folder that has no build system.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rayon::prelude::*;

use super::log::{self, Invocation, is_code, is_header, is_source};
use super::tools::STANDARD;
use super::{Site, succeed};
use crate::copy::Revision;

struct Source {
    path: PathBuf,
    text: String,
}

/// Whether a file's text defines GoogleTest tests.
pub fn defines_tests(text: &str) -> bool {
    let starts = ["TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P", "GTEST_TEST"];
    let mut calls = text.lines().filter_map(|line| line.split_once('('));
    calls.any(|(name, _)| starts.contains(&name.trim()))
}

/// Flags under which a file finds the project's headers.
pub fn include_flags(revision: &Revision) -> Vec<String> {
    let headers = revision.files.iter().filter(|file| is_header(file));
    let folders: BTreeSet<_> = headers.flat_map(|header| header.ancestors().skip(1)).collect();
    let flag = |folder: &Path| {
        let whole = revision.root.join(folder);
        // Only the usual folders may answer `#include <...>`, lest one hide a system header.
        let usual =
            whole == revision.project || folder.ends_with("include") || folder.ends_with("src");
        format!("{}{}", if usual { "-I" } else { "-iquote" }, whole.display())
    };
    folders.into_iter().map(flag).collect()
}

fn sources(revision: &Revision) -> Vec<Source> {
    let all: Vec<_> = (revision.files.iter().filter(|file| is_source(file)))
        .map(|file| Source { path: revision.root.join(file), text: revision.read(file) })
        .filter(|source| source.path.starts_with(&revision.project))
        .collect();
    let included: BTreeSet<_> = (all.iter().flat_map(|source| source.text.lines()))
        .filter(|line| line.starts_with("#include"))
        .filter_map(|line| Some(Path::new(line.split('"').nth(1)?).file_name()?.to_owned()))
        .collect();
    let is_wanted = |source: &Source| {
        let has_main = source.text.contains("int main(") || source.text.contains("int main (");
        let is_application = has_main && !source.text.contains("RUN_ALL_TESTS");
        !is_application && !source.path.file_name().is_some_and(|name| included.contains(name))
    };
    all.into_iter().filter(is_wanted).collect()
}

pub(super) fn build(site: &Site) -> Result<()> {
    let sources = sources(site.revision);
    if !sources.iter().any(|source| source.text.contains("TEST")) {
        return Ok(());
    }
    let is_c = |source: &Source| source.path.extension().is_some_and(|own| own == "c");
    let as_cxx = build_as(site, &sources, &|_| true);
    if as_cxx.is_err() && sources.iter().any(is_c) {
        return build_as(site, &sources, &|source| !is_c(source));
    }
    as_cxx
}

fn build_as(
    site: &Site,
    sources: &[Source],
    is_cxx: &(dyn Fn(&Source) -> bool + Sync),
) -> Result<()> {
    let earlier = log::read(&site.log)?;
    earlier
        .iter()
        .filter(|call| call.links_program())
        .try_for_each(|old| fs::remove_file(&old.output))?;
    let objects = sources.par_iter().map(|source| compile(site, source, is_cxx(source), &earlier));
    let objects: Vec<_> = objects.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    let uses_mocks = (site.revision.files.iter().filter(|file| is_code(file)))
        .any(|file| site.revision.read(file).contains("gmock/"));
    let link = |name: String, wanted: &dyn Fn(usize) -> bool| {
        let mut command = Command::new(site.bin.join("c++"));
        command.current_dir(&site.revision.project).arg("-o").arg(site.out.join(name));
        command
            .args((0..objects.len()).filter(|&index| wanted(index)).map(|index| &objects[index]));
        command.args(uses_mocks.then_some("-lgmock")).args(["-lgtest_main", "-lgtest", "-pthread"]);
        succeed(command)
    };
    let whole = link("tests".into(), &|_| true);
    let tests: Vec<_> = (0..sources.len()).filter(|&i| defines_tests(&sources[i].text)).collect();
    if whole.is_ok() || tests.len() < 2 {
        return whole;
    }
    // Each file of tests may have a `main` of its own.
    tests.iter().try_for_each(|&own| {
        let stem = sources[own].path.file_stem().unwrap_or_default().to_string_lossy();
        link(format!("tests-{stem}"), &|index| index == own || !tests.contains(&index))
    })
}

fn compile(site: &Site, source: &Source, is_cxx: bool, earlier: &[Invocation]) -> Result<PathBuf> {
    let name = site.revision.relative(&source.path).unwrap_or_default();
    let object = site.out.join("objects").join(format!("{name}.o"));
    if earlier
        .iter()
        .any(|call| call.output == object && call.is_cxx == is_cxx && call.is_current())
    {
        return Ok(object);
    }
    fs::create_dir_all(object.parent().unwrap_or(&site.out))?;
    let run = |header: Option<&Path>| {
        let mut command = Command::new(site.bin.join(if is_cxx { "c++" } else { "cc" }));
        command.current_dir(&site.revision.project).args(is_cxx.then_some(STANDARD));
        command.args(["-pthread", "-c"]).args(include_flags(site.revision));
        if let Some(header) = header {
            command.arg("-include-pch").arg(header);
        }
        command.arg(&source.path).arg("-o").arg(&object);
        succeed(command)
    };
    // A macro that is defined first may be meant for the headers.
    let opening = source.text.split_once("gtest/gtest.h").map(|(opening, _)| opening);
    let suits = is_cxx && opening.is_some_and(|opening| !opening.contains("#define"));
    match suits.then(|| site.tools.precompiled()).flatten() {
        Some(header) => run(Some(header)).or_else(|_| run(None))?,
        None => run(None)?,
    }
    Ok(object)
}
