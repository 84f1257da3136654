//! What a build asked of the compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cache::modified;
use crate::copy::normal;

#[derive(Clone, Debug)]
pub struct Invocation {
    pub folder: PathBuf,
    pub is_cxx: bool,
    /// Without the output, and without requests for lists of dependencies.
    pub arguments: Vec<String>,
    pub output: PathBuf,
    pub headers: BTreeSet<PathBuf>,
}

pub fn is_source(path: &Path) -> bool {
    has_extension(path, &["c", "cc", "cpp", "cxx", "c++"])
}

pub fn is_header(path: &Path) -> bool {
    has_extension(path, &["h", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tpp", "tcc", "inc"])
}

pub fn is_code(path: &Path) -> bool {
    is_source(path) || is_header(path)
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

impl Invocation {
    pub fn path(&self, argument: &str) -> PathBuf {
        normal(&self.folder.join(argument))
    }

    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.arguments.iter().filter(|argument| !argument.starts_with('-'));
        files.filter(|file| is_source(Path::new(file))).map(|file| self.path(file))
    }

    pub fn links_program(&self) -> bool {
        let stops = ["-c", "-E", "-S", "-M", "-MM", "-r", "-fsyntax-only", "-shared"];
        !self.arguments.iter().any(|argument| stops.contains(&argument.as_str()))
    }

    /// The arguments that bear on how a source is read.
    pub fn flags(&self) -> Vec<String> {
        let is_input = |argument: &str| {
            let path = Path::new(argument);
            !argument.starts_with('-')
                && (is_source(path) || has_extension(path, &["o", "a", "so"]))
        };
        self.arguments.iter().filter(|a| *a != "-c" && !is_input(a)).cloned().collect()
    }

    /// Whether its output is newer than all that went into it.
    pub fn is_current(&self) -> bool {
        let made = modified(&self.output);
        let mut inputs = self.sources().chain(self.headers.iter().cloned());
        inputs.all(|input| modified(&input).is_some_and(|changed| Some(changed) < made))
    }

    fn read(entry: &Path) -> Option<Self> {
        let text = String::from_utf8_lossy(&fs::read(entry).ok()?).into_owned();
        let mut words = text.split_terminator('\0');
        let (folder, is_cxx) = (PathBuf::from(words.next()?), words.next()? == "g++");
        let (mut arguments, mut output) = (Vec::new(), None);
        while let Some(word) = words.next() {
            match word {
                "-o" => output = words.next().map(PathBuf::from),
                "-MF" | "-MT" | "-MQ" => drop(words.next()),
                "-MD" | "-MMD" | "-MP" => {}
                _ if word.starts_with("-o") => output = Some(word[2..].into()),
                _ => arguments.push(word.to_owned()),
            }
        }
        let headers = fs::read_to_string(entry.with_extension("headers")).unwrap_or_default();
        let headers = headers.lines().map(|header| normal(&folder.join(header))).collect();
        let mut call = Self { folder, is_cxx, arguments, output: PathBuf::new(), headers };
        let object = || Some(Path::new(call.sources().next()?.file_name()?).with_extension("o"));
        let output =
            output.or_else(|| if call.links_program() { Some("a.out".into()) } else { object() });
        call.output = normal(&call.folder.join(output?));
        Some(call)
    }
}

/// The latest call for each output that still has its sources. Other entries are removed.
pub fn read(log: &Path) -> Result<Vec<Invocation>> {
    let mut entries: Vec<_> = fs::read_dir(log)?.flatten().map(|entry| entry.path()).collect();
    entries.retain(|entry| entry.extension().is_none());
    entries.sort_by_cached_key(|entry| std::cmp::Reverse(modified(entry)));
    let mut latest = BTreeMap::new();
    for entry in entries {
        let call = Invocation::read(&entry).filter(|call| call.output.is_file());
        match call.filter(|call| !latest.contains_key(&call.output)) {
            Some(call) if call.sources().all(|source| source.exists()) => {
                latest.insert(call.output.clone(), call);
            }
            _ => {
                let files = [entry.with_extension("headers"), entry];
                files.iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?;
            }
        }
    }
    Ok(latest.into_values().collect())
}
