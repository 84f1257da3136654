//! `casewright.toml`, as docs/configuration.md describes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use frontend::{Claim, Stated, Unit};
use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::suggest;

pub const FILE_NAME: &str = "casewright.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    flags: Vec<String>,
    pub target: Option<String>,
    exclude: Vec<Glob>,
    exclude_functions: Vec<Glob>,
    files: Vec<Files>,
    function: BTreeMap<String, Function>,
    justify: Vec<Spanned<Justification>>,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    text: String,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Glob(Pattern);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Files {
    path: Glob,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    link: Vec<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Function {
    file: Option<Glob>,
    ranges: BTreeMap<String, Range>,
    sizes: BTreeMap<String, Term>,
    requires: Vec<String>,
    ensures: Vec<Postcondition>,
}

/// A number, or a C expression in a string.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
struct Term(String);

#[derive(Debug, Deserialize)]
#[serde(try_from = "Vec<Term>")]
struct Range([Term; 2]);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Postcondition {
    id: String,
    holds: String,
}

/// Why a gap is acceptable. It names code by its text, so it follows that code through edits.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Justification {
    file: PathBuf,
    pub function: String,
    /// `None` for every gap in the function.
    pub text: Option<String>,
    /// Which of the places in the function that have this text, from 1; `None` for all.
    pub occurrence: Option<usize>,
    pub kind: Option<report::Kind>,
    pub value: Option<bool>,
    pub reason: String,
    /// The file and line where it is written.
    #[serde(skip)]
    pub place: String,
}

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Pattern::new(text.trim_start_matches("./").trim_end_matches('/')).map(Self)
    }
}

impl TryFrom<Value> for Term {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(expression) => Ok(Self(expression)),
            Value::Integer(number) => Ok(Self(number.to_string())),
            Value::Float(number) if number.is_finite() => Ok(Self(format!("{number:?}"))),
            _ => Err("expected a finite number, or a C expression in quotes"),
        }
    }
}

impl TryFrom<Vec<Term>> for Range {
    type Error = &'static str;

    fn try_from(ends: Vec<Term>) -> Result<Self, Self::Error> {
        let ends: [Term; 2] = ends.try_into().map_err(|_| "a range is [lowest, highest]")?;
        match ends.each_ref().map(|end| end.0.parse::<f64>()) {
            [Ok(low), Ok(high)] if low > high => Err("this range is empty: the lowest comes first"),
            _ => Ok(Self(ends)),
        }
    }
}

impl Term {
    fn operand(&self) -> String {
        let plain = self.0.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        if plain { self.0.clone() } else { format!("({})", self.0) }
    }
}

impl Config {
    /// The nearest configuration at or above the first of `folders` that has one.
    pub fn find(folders: &[&Path]) -> Result<Self> {
        let above = folders.iter().flat_map(|folder| folder.ancestors());
        let found = above.map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file());
        found.map_or_else(|| Ok(Self::default()), |path| Self::load(&path))
    }

    pub fn load(path: &Path) -> Result<Self> {
        let name = || path.display().to_string();
        let text = fs::read_to_string(path).with_context(name)?;
        let folder = crate::plan::absolute(path)?.with_file_name("");
        let path = crate::plan::shown(&folder.join(path.file_name().unwrap_or_default())).into();
        let place = Self { path, folder, text, ..Self::default() };
        let config: Self = toml::from_str(&place.text).map_err(|error| {
            let at = place.locate(error.span().map_or(0, |span| span.start));
            anyhow!("{at}: {}", explain(error.message()))
        })?;
        let config = Self { path: place.path, folder: place.folder, text: place.text, ..config };
        for entry in &config.justify {
            let (at, entry) = (config.locate(entry.span().start), entry.get_ref());
            ensure!(!entry.reason.trim().is_empty(), "{at}: a justification needs a reason");
            if !config.folder.join(&entry.file).is_file() {
                bail!("{at}: this justification is for {}, which is gone", entry.file.display());
            }
        }
        Ok(config)
    }

    fn locate(&self, offset: usize) -> String {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }

    /// Whether `glob` matches the absolute `source` or a folder that holds it.
    fn matches(&self, glob: &Glob, source: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let relative = pathdiff::diff_paths(source, &self.folder).unwrap_or_default();
        relative.ancestors().any(|path| glob.0.matches_path_with(path, options))
    }

    pub fn excludes_file(&self, source: &Path) -> bool {
        self.exclude.iter().any(|glob| self.matches(glob, source))
    }

    pub fn excluded_functions(&self) -> Vec<Pattern> {
        self.exclude_functions.iter().map(|glob| glob.0.clone()).collect()
    }

    fn sections(&self, source: &Path) -> impl Iterator<Item = &Files> {
        self.files.iter().filter(move |files| self.matches(&files.path, source))
    }

    /// With absolute paths.
    pub fn flags(&self, source: &Path) -> Vec<String> {
        let own = self.sections(source).flat_map(|files| &files.flags);
        let flags = self.flags.iter().chain(own).cloned().collect();
        Unit { directory: self.folder.clone(), flags, ..Unit::default() }.portable_flags()
    }

    pub fn links(&self, source: &Path) -> Vec<PathBuf> {
        let links = self.sections(source).flat_map(|files| &files.link);
        links.map(|link| self.folder.join(link)).collect()
    }

    pub fn contracts(&self, source: &Path) -> Vec<Stated> {
        let mut contracts = Vec::new();
        for (name, function) in &self.function {
            if function.file.as_ref().is_some_and(|glob| !self.matches(glob, source)) {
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

    pub fn justifications(&self, source: &Path) -> Vec<Justification> {
        let is_for_source = |entry: &&Spanned<Justification>| {
            let file = self.folder.join(&entry.get_ref().file);
            crate::plan::absolute(&file).is_ok_and(|file| file == source)
        };
        let placed = |entry: &Spanned<Justification>| Justification {
            place: self.locate(entry.span().start),
            ..entry.get_ref().clone()
        };
        self.justify.iter().filter(is_for_source).map(placed).collect()
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn explain(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next() {
        Some(key) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`{}", suggest::hint(key, names))
        }
        _ => message.to_owned(),
    }
}
