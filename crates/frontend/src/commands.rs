//! `compile_commands.json`, as CMake, Meson and Bear write it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::{Error, Unit};

/// Programs that run the compiler for a build.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

/// How deep response files may name others.
const MOST_NESTED: usize = 16;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The C files of a `compile_commands.json`.
pub struct CompileCommands(Vec<Unit>);

fn read(path: &Path) -> Result<String, Error> {
    let text =
        std::fs::read_to_string(path).map_err(|source| Error::Io { path: path.into(), source })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn split(command: &str, path: &Path) -> Result<Vec<String>, Error> {
    shell_words::split(command).map_err(|error| Error::Invalid {
        path: path.into(),
        cause: format!("{error} in `{command}`"),
    })
}

/// Replaces each `@file` by the words in it. A build may have deleted the file; then it has none.
fn expand(words: Vec<String>, directory: &Path, depth: usize) -> Result<Vec<String>, Error> {
    let mut all = Vec::new();
    for word in words {
        match word.strip_prefix('@').map(|name| directory.join(name)) {
            Some(path) if depth == MOST_NESTED => {
                return Err(Error::Invalid {
                    path,
                    cause: "response files name each other without end".into(),
                });
            }
            Some(path) if path.exists() => {
                all.extend(expand(split(&read(&path)?, &path)?, directory, depth + 1)?)
            }
            Some(_) => {}
            None => all.push(word),
        }
    }
    Ok(all)
}

fn program_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

/// The target in a cross compiler's name, such as `arm-none-eabi-gcc-12`.
fn cross_target(compiler: &str) -> Option<String> {
    let (triple, _) = ["-gcc", "-clang", "-cc"]
        .iter()
        .find_map(|name| program_name(compiler).rsplit_once(name))?;
    let architectures =
        ["arm", "thumb", "aarch64", "avr", "msp430", "riscv", "i686", "x86_64", "mips", "powerpc"];
    let is_host = triple.starts_with(std::env::consts::ARCH) && triple.contains("linux");
    (!is_host && architectures.iter().any(|known| triple.starts_with(known))).then(|| triple.into())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Entry {
    /// `None` if the file is not compiled as C.
    fn unit(self, database: &Path) -> Result<Option<Unit>, Error> {
        let directory = real(&database.parent().unwrap_or(database).join(&self.directory));
        let words = match (self.arguments, self.command) {
            (Some(arguments), _) => arguments,
            (None, Some(command)) => split(&command, database)?,
            (None, None) => {
                let cause =
                    format!("{} has neither `command` nor `arguments`", self.file.display());
                return Err(Error::Invalid { path: database.into(), cause });
            }
        };
        let is_setting = |word: &str| word.contains('=') && !word.starts_with('-');
        let mut words = (expand(words, &directory, 0)?.into_iter())
            .skip_while(|word| LAUNCHERS.contains(&program_name(word)) || is_setting(word));
        let (compiler, mut flags) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        let apart = flags.windows(2).find(|pair| pair[0] == "-x").map(|pair| &*pair[1]);
        let is_c = match apart.or_else(|| flags.iter().find_map(|flag| flag.strip_prefix("-x"))) {
            Some(language) => language == "c",
            None => {
                self.file.extension().is_some_and(|extension| extension == "c")
                    && !compiler.contains("++")
            }
        };
        let target = cross_target(&compiler);
        // GCC's default for bare ARM, and not clang's.
        if compiler.contains("-none-eabi-gcc") {
            flags.insert(0, "-fshort-enums".into());
        }
        let mut unit =
            Unit { source: real(&directory.join(&self.file)), directory, flags, ..Unit::default() };
        unit.target = unit.triple().map(String::from).or(target);
        Ok(is_c.then_some(unit))
    }
}

impl CompileCommands {
    /// `path` is the build folder or the file itself.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = if path.is_file() { path.into() } else { path.join("compile_commands.json") };
        let entries: Vec<Entry> = serde_json::from_str(&read(&path)?)
            .map_err(|error| Error::Invalid { path: path.clone(), cause: error.to_string() })?;
        let (mut units, mut seen) = (Vec::new(), FxHashSet::default());
        for entry in entries {
            units.extend(entry.unit(&real(&path))?.filter(|unit| seen.insert(unit.source.clone())));
        }
        Ok(Self(units))
    }

    /// One for each C file, with an absolute `source`. Of a file's several commands, the first counts.
    pub fn units(&self) -> &[Unit] {
        &self.0
    }

    pub fn find(&self, source: &Path) -> Option<&Unit> {
        let source = real(source);
        self.0.iter().find(|unit| unit.source == source)
    }
}
