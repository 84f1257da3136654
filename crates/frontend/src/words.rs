//! The words of a command line: as a shell splits them, and with response files put in.

use std::path::{Path, PathBuf};

use crate::{Error, read_text};

const RESPONSE_FILE_MIB: u64 = 16;

/// How deep response files may name others.
const MOST_NESTED: usize = 16;

/// How many response files one command may name, through others too.
const MOST_FILES: usize = 1000;

/// `path` is the file that holds `command`.
pub fn split(command: &str, path: &Path) -> Result<Vec<String>, Error> {
    shell_words::split(&command.replace("\r\n", "\n")).map_err(|error| {
        let start: String = command.trim().chars().take(200).collect();
        Error::Invalid { path: path.into(), cause: format!("{error} in `{start}`") }
    })
}

/// A command line in which the words of each `@file` stand for it.
#[derive(Default)]
pub struct Expanded {
    pub words: Vec<String>,
    /// The response files that do not exist, as builds delete them after use.
    pub missing: Vec<PathBuf>,
    files: usize,
}

impl Expanded {
    pub fn new(words: Vec<String>, directory: &Path) -> Result<Self, Error> {
        let mut expanded = Self::default();
        expanded.add(words, directory, 0).map(|()| expanded)
    }

    fn add(&mut self, words: Vec<String>, directory: &Path, depth: usize) -> Result<(), Error> {
        for word in words {
            let Some(path) = word.strip_prefix('@').map(|name| directory.join(name)) else {
                self.words.push(word);
                continue;
            };
            self.files += 1;
            if depth == MOST_NESTED || self.files > MOST_FILES {
                let cause = "response files name each other without end".into();
                return Err(Error::Invalid { path, cause });
            } else if path.exists() {
                let words = split(&read_text(&path, RESPONSE_FILE_MIB)?, &path)?;
                self.add(words, directory, depth + 1)?;
            } else {
                self.missing.push(path);
            }
        }
        Ok(())
    }
}
