//! The output folder. A file is replaced whole or not at all, and only if Casewright wrote it and
//! nobody has edited it since.
//!
//! Suites, reproducers and proofs end in a *seal*, a hash of their own text, so this holds in a
//! fresh checkout too. Reports are known by a signature near their start.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use report::Report;
use report::export::{ALWAYS, Export};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::state;

const STAGED_PREFIX: &str = ".casewright-";

/// A staged file that is older than this was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

const SEAL: &str = "Written by Casewright, which will not replace this file once edited:";
const SEAL_DIGITS: usize = 16;
const SIGNATURE_WITHIN: u64 = 512;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| path.display().to_string())
}

/// A JSON file of an earlier run; `None` if it is missing or in another format.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn sealed(path: &Path, body: &str) -> String {
    let hash = &sha256(body)[..SEAL_DIGITS];
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("smt2") => format!("{body}\n; {SEAL} {hash}\n"),
        Some("xml") => format!("{body}\n<!-- {SEAL} {hash} -->\n"),
        _ => format!("{body}\n/* {SEAL} {hash} */\n"),
    }
}

/// The text of a sealed file without its seal; `None` if there is no such file.
pub fn unsealed(path: &Path) -> Result<Option<String>> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // Git may have changed the line ends, which is no edit.
        bytes => String::from_utf8_lossy(&bytes.with_context(|| path.display().to_string())?)
            .replace("\r\n", "\n"),
    };
    let body = text.trim_end().rsplit_once('\n').map_or("", |(body, _)| body);
    if sealed(path, body) == text {
        return Ok(Some(body.to_owned()));
    }
    refuse(
        path,
        if text.contains(SEAL) { "has been edited" } else { "was not written by Casewright" },
    )
}

/// Whether the file ends in a seal, as a suite or a reproducer does.
pub(crate) fn is_sealed(path: &Path) -> bool {
    let ends_in_seal = || {
        let (mut file, mut end) = (fs::File::open(path)?, Vec::new());
        file.seek(SeekFrom::End(-2 * SEAL.len() as i64))?;
        file.read_to_end(&mut end).map(|_| String::from_utf8_lossy(&end).contains(SEAL))
    };
    path.is_file() && ends_in_seal().unwrap_or(false)
}

fn refuse<T>(path: &Path, why: &str) -> Result<T> {
    bail!("{} {why}, so it is left as it is; move it away or use another --out", path.display())
}

/// Removes a sealed file, unless it has been edited.
pub fn remove(path: &Path) -> Result<()> {
    match unsealed(path) {
        Ok(Some(_)) => fs::remove_file(path).with_context(|| path.display().to_string()),
        _ => Ok(()),
    }
}

/// Fails if `export` would replace a file of the user's.
pub fn check_export(out: &Path, export: &Export) -> Result<()> {
    let path = out.join(export.file);
    match is_replaceable(&path, export.signature)? {
        true => Ok(()),
        false => refuse(&path, "is not a report that this command wrote"),
    }
}

/// Whether there is nothing to lose at `path`: no file, an empty one, or a report of ours.
pub fn is_replaceable(path: &Path, signature: &str) -> Result<bool> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Ok(false);
    }
    let mut start = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(SIGNATURE_WITHIN).read_to_end(&mut start))
    {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(error) => Err(error).with_context(|| path.display().to_string()),
        Ok(length) => Ok(length == 0 || String::from_utf8_lossy(&start).contains(signature)),
    }
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Files that belong together. None is replaced until all are written, so a full disk leaves the
/// earlier ones as they were.
#[derive(Default)]
pub struct Batch {
    /// Where files wait; beside their places if there is none.
    stage: Option<PathBuf>,
    files: Vec<(TempPath, PathBuf)>,
    /// Those that take their places last.
    last: Vec<(PathBuf, PathBuf)>,
}

impl Batch {
    /// For the output folder of `gen`, where what a killed run leaves stays out of Git's sight.
    pub(crate) fn within(out: &Path) -> Self {
        Self { stage: Some(state::cache_folder(out)), ..Self::default() }
    }

    pub fn seal(&mut self, path: PathBuf, body: &str) -> Result<()> {
        let body = body.replace("\r\n", "\n");
        // An unchanged file keeps its time, which spares the user's build system.
        if unsealed(&path)?.is_some_and(|old| old == body) {
            return Ok(());
        }
        let text = sealed(&path, &body);
        self.stage(path, text.as_bytes())
    }

    pub fn report(&mut self, out: &Path, report: &Report, exports: &[Export]) -> Result<()> {
        exports.iter().chain(&ALWAYS).try_for_each(|export| {
            check_export(out, export)?;
            self.stage(out.join(export.file), (export.render)(report).as_bytes())
        })
    }

    /// Adds a file without asking whose the one that it replaces is.
    pub fn stage(&mut self, path: PathBuf, bytes: &[u8]) -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new(""));
        create_folder(folder)?;
        let write = || {
            if let Some(stage) = self.stage.as_ref().filter(|_| self.files.is_empty()) {
                hide_from_git(stage)?;
            }
            let mut file = tempfile::Builder::new()
                .prefix(STAGED_PREFIX)
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(self.stage.as_deref().unwrap_or(folder))?;
            file.as_file_mut().write_all(bytes).map(|()| file.into_temp_path())
        };
        let staged = write().with_context(|| format!("cannot write {}", path.display()))?;
        self.files.push((staged, path));
        Ok(())
    }

    /// Adds a file that is at `early` before any other is replaced, and at `path` after all are.
    /// Whenever a run is killed, one of the two is then true of the others.
    pub(crate) fn stage_around(
        &mut self,
        early: PathBuf,
        path: PathBuf,
        bytes: &[u8],
    ) -> Result<()> {
        create_folder(path.parent().unwrap_or(&path))?;
        self.stage(early.clone(), bytes)?;
        let end = self.files.len() - 1;
        self.files.swap(self.last.len(), end);
        self.last.push((early, path));
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        let place = |from: &Path, path: &Path| {
            fs::rename(from, path).with_context(|| format!("cannot write {}", path.display()))
        };
        for (staged, path) in self.files {
            place(&staged, &path)?;
            staged.keep()?;
        }
        self.last.iter().try_for_each(|(early, path)| place(early, path))
    }
}

fn hide_from_git(folder: &Path) -> io::Result<()> {
    let rules = folder.join(".gitignore");
    fs::create_dir_all(folder)?;
    match rules.metadata().is_ok_and(|found| found.len() > 0) {
        true => Ok(()),
        false => fs::write(rules, "*\n"),
    }
}

/// Removes the files that killed runs had staged for `out`.
pub(crate) fn sweep(out: &Path) {
    for entry in fs::read_dir(state::cache_folder(out)).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(STAGED_PREFIX)
            && age().is_some_and(|age| age > ABANDONED_AFTER)
        {
            // It does no harm where it is.
            _ = fs::remove_file(entry.path());
        }
    }
}
