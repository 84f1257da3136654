//! `compile_commands.json`, as CMake, Meson and Bear write it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::words::{Expanded, split};
use crate::{Error, Unit, read_text};

const DATABASE_MIB: u64 = 1024;

/// Programs that run the compiler for a build.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

/// The starts of the triples that clang has a target for, and that cross compilers are named by.
const ARCHITECTURES: &str = "arm thumb aarch64 avr msp430 riscv i386 i486 i586 i686 x86_64 \
    loongarch mips powerpc sparc s390x m68k wasm";

#[derive(Deserialize)]
#[serde(expecting = "an object with `directory`, `file`, and `command` or `arguments`")]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The C files of a `compile_commands.json`.
#[derive(Default)]
pub struct CompileCommands {
    units: Vec<Unit>,
    /// Positions in `units`, by the source's real path.
    positions: FxHashMap<PathBuf, usize>,
}

fn program_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

/// The target in a cross compiler's name, such as `arm-none-eabi-gcc-12`. The error is one that
/// clang lacks.
fn cross_target(compiler: &str) -> Result<Option<String>, String> {
    let named = ["-gcc", "-clang", "-cc"].iter().find_map(|name| compiler.rsplit_once(name));
    let is_host =
        |triple: &str| triple.starts_with(std::env::consts::ARCH) && triple.contains("linux");
    let is_known = |triple: &str| ARCHITECTURES.split(' ').any(|known| triple.starts_with(known));
    match named.map(|(triple, _)| triple).filter(|triple| !is_host(triple)) {
        Some(triple) if is_known(triple) => Ok(Some(triple.into())),
        // One word is a wrapper of this machine's compiler, as in `musl-gcc`.
        Some(triple) if triple.contains('-') => Err(triple.into()),
        _ => Ok(None),
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// The language that the last `-x` before the source names, unless that is `none`.
fn language<'a>(flags: &'a [String], source: &Path) -> Option<&'a str> {
    let mut before = flags.iter().take_while(|word| Path::new(word) != source);
    let mut language = None;
    while let Some(word) = before.next() {
        language = match word.strip_prefix("-x") {
            Some("") => before.next().map(String::as_str),
            // Intel's compilers name processors this way, as in `-xHost`.
            Some(joined) if !joined.contains(char::is_uppercase) => Some(joined),
            _ => language,
        };
    }
    language.filter(|&language| language != "none")
}

impl Entry {
    /// `None` if the file is not compiled as C.
    fn unit(self, directory: &Path, database: &Path) -> Result<Option<Unit>, Error> {
        let words = match (self.arguments, self.command) {
            (Some(arguments), _) => arguments,
            // CMake doubles a `$` here as it does for Make and Ninja.
            (None, Some(command)) => split(&command.replace("\\$$", "\\$"), database)?,
            (None, None) => {
                let cause =
                    format!("{} has neither `command` nor `arguments`", self.file.display());
                return Err(Error::Invalid { path: database.into(), cause });
            }
        };
        let Expanded { words, missing, .. } = Expanded::new(words, directory)?;
        let is_setting = |word: &str| word.contains('=') && !word.starts_with('-');
        let mut words = (words.into_iter())
            .skip_while(|word| LAUNCHERS.contains(&program_name(word)) || is_setting(word));
        let (compiler, mut flags) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        let compiler = program_name(&compiler);
        let is_c = match language(&flags, &self.file) {
            Some(language) => language == "c",
            None => self.file.extension().is_some_and(|it| it == "c") && !compiler.contains("++"),
        };
        if !is_c {
            return Ok(None);
        }

        let gone = |path: &PathBuf| format!("the response file {} is gone", path.display());
        let mut lost: Vec<_> = missing.iter().map(gone).collect();
        if flags.iter().any(|word| word.starts_with(['`', '$'])) {
            lost.push("a shell computes some of them".into());
        }
        let has = |flag: &str| flags.iter().any(|word| word == flag);
        if has("-include-pch") && !has("-include") {
            lost.push("a header is named only in its precompiled form; name it by -include".into());
        }
        // GCC's default for bare ARM, and not clang's.
        if compiler.contains("-none-eabi-gcc") {
            flags.insert(0, "-fshort-enums".into());
        }
        let (source, directory) = (directory.join(&self.file), directory.into());
        let mut unit = Unit { source, directory, flags, lost_flags: lost, ..Unit::default() };
        match unit.triple().map_or_else(|| cross_target(compiler), |it| Ok(Some(it.into()))) {
            Ok(target) => unit.target = target,
            Err(triple) => unit.unknown_target = Some(triple),
        }
        Ok(Some(unit))
    }
}

impl CompileCommands {
    /// `path` is the build folder or the file itself.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = if path.is_file() { path.into() } else { path.join("compile_commands.json") };
        if !path.exists() {
            let cause = "there is no such file; CMake writes it with \
                         -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` does for Make";
            return Err(Error::Invalid { path, cause: cause.into() });
        }
        let entries: Vec<Entry> = serde_json::from_str(&read_text(&path, DATABASE_MIB)?)
            .map_err(|error| Error::Invalid { path: path.clone(), cause: error.to_string() })?;
        let (mut all, beside) = (Self::default(), real(&path).with_file_name(""));
        for entry in entries {
            let directory = real(&beside.join(&entry.directory));
            if let Some(unit) = entry.unit(&directory, &path)? {
                all.positions.entry(real(&unit.source)).or_insert_with(|| {
                    all.units.push(unit);
                    all.units.len() - 1
                });
            }
        }
        Ok(all)
    }

    /// One for each C file, with an absolute `source`. Of a file's several commands, the first counts.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    pub fn find(&self, source: &Path) -> Option<&Unit> {
        self.positions.get(&real(source)).map(|&position| &self.units[position])
    }
}
