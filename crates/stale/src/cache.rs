//! The folder that holds copies and builds between runs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

const FOLDERS_KEPT: usize = 8;
const LOCK: &str = "casewright.lock";

pub struct Cache(PathBuf);

/// A folder of the cache that no other process changes while this lives.
pub struct Held {
    pub path: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn open(chosen: Option<&Path>) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        let home = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let path = chosen.map(Path::to_owned).or(home.map(|home| home.join("casewright/stale")));
        let path = path.context("HOME is not set; name a folder for builds with --cache")?;
        let made = fs::create_dir_all(&path).and_then(|()| path.canonicalize());
        made.map(Self).with_context(|| format!("cannot use {}; try --cache", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Waits for the folder of this `kind` and `key`, and removes the oldest others of its kind.
    pub fn hold(&self, kind: &str, key: impl Hash) -> Result<Held> {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let path = self.0.join(kind).join(format!("{:016x}", hasher.finish()));
        let lock = loop {
            fs::create_dir_all(&path)?;
            let lock = File::create(path.join(LOCK))?;
            anyhow::ensure!(acquire(&lock, 0), "cannot lock {}", path.display());
            // Another process may have removed the folder while this one waited.
            if path.join(LOCK).exists() {
                break lock;
            }
        };
        lock.set_modified(SystemTime::now())?;
        let mut used: Vec<_> = (fs::read_dir(self.0.join(kind))?.flatten())
            .filter_map(|entry| Some((modified(&entry.path().join(LOCK))?, entry.path())))
            .collect();
        used.sort();
        for (_, old) in used.iter().rev().skip(FOLDERS_KEPT) {
            let idle = File::open(old.join(LOCK)).ok().filter(|lock| acquire(lock, libc::LOCK_NB));
            if idle.is_some() {
                // What cannot be removed now will be tried again by the next run.
                let _ = fs::remove_dir_all(old);
            }
        }
        Ok(Held { path, _lock: lock })
    }
}

fn acquire(file: &File, options: libc::c_int) -> bool {
    // SAFETY: the descriptor is open.
    unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | options) == 0 }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}
