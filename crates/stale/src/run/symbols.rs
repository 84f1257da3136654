//! Addresses in a built program as places in the source.

use std::collections::{BTreeSet, HashMap};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::build::tools::symbolizer;
use crate::copy::Revision;

/// A module of a [`Modules`], and an offset in it.
pub type Address = (usize, u64);

/// A compiled function of the project.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol {
    /// Demangled, with template arguments and parameter types.
    pub name: String,
    pub file: String,
    pub line: u32,
}

/// A line and a column.
pub type Point = (u32, u32);

pub struct Place {
    pub function: Symbol,
    pub point: Point,
}

/// The programs and libraries that traces have named.
#[derive(Default)]
pub struct Modules {
    paths: Vec<PathBuf>,
    /// As the process whose trace is being read numbers them.
    local: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    #[serde(default)]
    symbol: Vec<Frame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Frame {
    function_name: String,
    file_name: String,
    line: u32,
    column: u32,
}

impl Modules {
    /// Takes in a line of a trace, in case it starts a process or names a module.
    pub fn note(&mut self, line: &str) {
        if line == "p" {
            self.local.clear();
        } else if let Some(path) = line.strip_prefix("m ").map(Path::new) {
            let known = self.paths.iter().position(|known| known == path);
            self.local.push(known.unwrap_or(self.paths.len()));
            self.paths.extend(known.is_none().then(|| path.to_owned()));
        }
    }

    pub fn address(&self, word: &str) -> Option<Address> {
        let (module, offset) = word.split_once(':')?;
        Some((
            *self.local.get(module.parse::<usize>().ok()?)?,
            u64::from_str_radix(offset, 16).ok()?,
        ))
    }

    /// The places of those `addresses` that are in the project's own code.
    pub fn resolve(
        &self,
        addresses: BTreeSet<Address>,
        revision: &Revision,
    ) -> Result<HashMap<Address, Place>> {
        let is_ours = |(module, _): &Address| self.paths[*module].starts_with(&revision.home);
        let addresses: Vec<_> = addresses.into_iter().filter(is_ours).collect();
        let question = |&(module, offset): &Address| {
            format!("\"{}\" {offset:#x}\n", self.paths[module].display())
        };
        let mut questions = tempfile::tempfile()?;
        questions.write_all(addresses.iter().map(question).collect::<String>().as_bytes())?;
        questions.rewind()?;
        let mut command = Command::new(symbolizer()?);
        let output =
            command.args(["--output-style=JSON", "--no-debuginfod"]).stdin(questions).output()?;
        ensure!(
            output.status.success(),
            "llvm-symbolizer: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let mut places = HashMap::new();
        let mut files = HashMap::new();
        for (address, line) in
            addresses.into_iter().zip(String::from_utf8_lossy(&output.stdout).lines())
        {
            // The last frame is the function that any others were inlined into.
            let Some(frame) = serde_json::from_str::<Answer>(line)?.symbol.pop() else { continue };
            let file = files
                .entry(frame.file_name)
                .or_insert_with_key(|file| revision.relative(Path::new(file)));
            if let Some(file) = file.clone() {
                let function = Symbol { name: frame.function_name, file, line: frame.line };
                places.insert(address, Place { function, point: (frame.line, frame.column) });
            }
        }
        Ok(places)
    }
}
