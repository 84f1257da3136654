//! What `casewright.toml` says of each source.

mod format;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use frontend::{Claim, Stated};
use glob::{MatchOptions, Pattern};

use crate::{output, paths, suggest};
pub use format::Justification;
use format::{Document, Files, Function, Glob, Postcondition, Range};

const FILE_NAME: &str = "casewright.toml";
const MOST_MIB: u64 = 16;

#[derive(Debug, Default)]
pub struct Config {
    /// Its flags have absolute paths, and its justifications have moved out.
    document: Document,
    /// By the absolute path of their source.
    justifications: BTreeMap<PathBuf, Vec<Justification>>,
    folder: PathBuf,
    /// The file as messages name it.
    name: String,
    /// The file and its SHA-256.
    pub hashed: Option<(PathBuf, String)>,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
}

impl Config {
    /// The nearest configuration at or above the first of `folders` that has one.
    pub fn find(folders: &[&Path]) -> Result<Self> {
        let above = folders.iter().flat_map(|folder| folder.ancestors());
        let found = above.map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file());
        found.map_or_else(|| Ok(Self::default()), |path| Self::load(&path))
    }

    pub fn load(path: &Path) -> Result<Self> {
        let path = paths::absolute(path)?;
        let config = Self::parse(&frontend::read_text(&path, MOST_MIB)?, &path)?;
        Ok(Self { hashed: Some((path.clone(), output::sha256(output::read(&path)?))), ..config })
    }

    /// `text` is that of the file at the absolute `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut config = Self {
            folder: path.with_file_name(""),
            name: paths::shown(path),
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            ..Self::default()
        };
        let mut document: Document = toml::from_str(text).map_err(|error| {
            let at = config.locate(error.span().map_or(0, |span| span.start));
            anyhow!("{at}: {}", explain(error.message()))
        })?;
        let own = document.files.iter_mut().map(|files| &mut files.flags);
        for flags in own.chain([&mut document.flags]).flatten() {
            let stated = frontend::stated_flags(flags.get_ref(), &config.folder);
            *flags.get_mut() = stated.with_context(|| config.locate(flags.span().start))?;
        }
        for entry in document.justify.drain(..) {
            let (place, entry) = (config.locate(entry.span().start), entry.into_inner());
            ensure!(!entry.reason.trim().is_empty(), "{place}: a justification needs a reason");
            let (source, name) = (config.folder.join(&entry.file), entry.file.display());
            ensure!(source.is_file(), "{place}: this justification is for {name}, which is gone");
            let known = config.justifications.entry(paths::absolute(&source)?).or_default();
            known.push(Justification { place, ..entry });
        }
        Ok(Self { document, ..config })
    }

    fn locate(&self, offset: usize) -> String {
        format!("{}:{}", self.name, self.line_ends.partition_point(|&end| end < offset) + 1)
    }

    /// Whether `glob` matches the absolute `source` or a folder that holds it.
    fn matches(&self, glob: &Glob, source: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let path = match glob.0.as_str().starts_with('/') {
            true => source.into(),
            false => pathdiff::diff_paths(source, &self.folder).unwrap_or_default(),
        };
        glob.0.as_str() == "." || path.ancestors().any(|it| glob.0.matches_path_with(it, options))
    }

    /// A warning for each pattern that chooses settings and matches no file, in this run or not.
    pub fn idle_patterns(&self, sources: &[PathBuf]) -> Vec<String> {
        let folder = PathBuf::from(Pattern::escape(&self.folder.to_string_lossy()));
        let is_idle = |glob: &Glob| {
            let on_disk = || glob::glob(&folder.join(glob.0.as_str()).to_string_lossy());
            !sources.iter().any(|source| self.matches(glob, source))
                && on_disk().is_ok_and(|mut found| found.next().is_none())
        };
        let Document { files, function, .. } = &self.document;
        (files.iter().map(|files| &files.path).chain(function.values().flat_map(|it| &it.file)))
            .filter(|glob| is_idle(glob.get_ref()))
            .map(|it| {
                format!("{}: `{}` matches no file", self.locate(it.span().start), it.get_ref().0)
            })
            .collect()
    }

    /// A warning for each configuration that is nearer to one of `sources` than this one.
    pub fn passed_over(&self, sources: &[PathBuf]) -> Vec<String> {
        let is_below = |folder: &&Path| !self.folder.starts_with(folder);
        let above = sources.iter().flat_map(|it| it.ancestors().skip(1).take_while(is_below));
        (BTreeSet::from_iter(above).into_iter().map(|folder| folder.join(FILE_NAME)))
            .filter(|path| path.is_file())
            .map(|path| paths::shown(&path))
            .map(|name| {
                format!("{name} was not read: a run has one configuration, above all sources")
            })
            .collect()
    }

    pub fn target(&self) -> Option<String> {
        self.document.target.clone()
    }

    pub fn excludes_file(&self, source: &Path) -> bool {
        self.document.exclude.iter().any(|glob| self.matches(glob, source))
    }

    pub fn excluded_functions(&self) -> Vec<Pattern> {
        self.document.exclude_functions.iter().map(|glob| glob.0.clone()).collect()
    }

    fn sections(&self, source: &Path) -> impl Iterator<Item = &Files> {
        self.document.files.iter().filter(move |files| self.matches(files.path.get_ref(), source))
    }

    /// With absolute paths.
    pub fn flags(&self, source: &Path) -> impl Iterator<Item = &String> {
        let own = self.sections(source).flat_map(|files| &files.flags);
        self.document.flags.iter().chain(own).flat_map(|flags| flags.get_ref())
    }

    pub fn links(&self, source: &Path) -> Vec<PathBuf> {
        let links = self.sections(source).flat_map(|files| &files.link);
        links.map(|link| self.folder.join(link)).collect()
    }

    pub fn contracts(&self, source: &Path) -> Vec<Stated> {
        let mut contracts = Vec::new();
        for (name, function) in &self.document.function {
            if function.file.as_ref().is_some_and(|glob| !self.matches(glob.get_ref(), source)) {
                continue;
            }
            let mut state = |claim, expression| {
                contracts.push(Stated { function: name.clone(), claim, expression });
            };
            for (input, Range([low, high])) in &function.ranges {
                let (low, high) = (low.operand(), high.operand());
                state(Claim::Precondition, format!("{input} >= {low} && {input} <= {high}"));
            }
            for (parameter, size) in &function.sizes {
                state(Claim::Length { parameter: parameter.clone() }, size.0.clone());
            }
            function.requires.iter().for_each(|text| state(Claim::Precondition, text.clone()));
            for Postcondition { id, holds } in &function.ensures {
                state(Claim::Postcondition { requirement: Some(id.clone()) }, holds.clone());
            }
        }
        contracts
    }

    /// How a message names the contract of each function that has one.
    pub fn contract_titles(&self) -> BTreeMap<String, String> {
        let title = |(name, function): (&String, &Function)| {
            let ids: Vec<&str> = function.ensures.iter().map(|it| it.id.as_str()).collect();
            let ids = if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) };
            (name.clone(), format!("the contract of `{name}`{ids}"))
        };
        let has_contract = |(_, it): &(&String, &Function)| {
            it.ranges.len() + it.sizes.len() + it.requires.len() + it.ensures.len() > 0
        };
        self.document.function.iter().filter(has_contract).map(title).collect()
    }

    pub fn justifications(&self, source: &Path) -> Vec<Justification> {
        self.justifications.get(source).cloned().unwrap_or_default()
    }
}

/// Serde's message in the terms of TOML, with a suggestion for an unknown key or value.
fn explain(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = [("unknown field", "key"), ("unknown variant", "value")];
    match (unknown.iter().find(|(start, _)| message.starts_with(start)), names.next()) {
        (Some((_, what)), Some(name)) => {
            format!("unknown {what} `{name}`{}", suggest::hint(name, names))
        }
        _ => (message.replace("missing field", "missing key"))
            .replace("map, expected a sequence", "[table], expected [[table]] or a list")
            .replace("a sequence", "a list in [ ]"),
    }
}
