//! The copies of the two revisions, in which all building and running happens.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::cache::{Cache, Held};
use crate::{Request, Revisions, Side, Sides, git};

pub struct Revision {
    /// What the user calls it.
    pub name: String,
    /// Holds `root`, and all that is made from it.
    pub home: PathBuf,
    pub root: PathBuf,
    /// The folder of `root` that is built.
    pub project: PathBuf,
    /// Relative to `root`.
    pub files: BTreeSet<PathBuf>,
}

pub struct Copies {
    pub revisions: Sides<Revision>,
    /// The files that differ, or are in one revision only.
    pub changed: BTreeSet<String>,
    _folder: Held,
}

/// The file in `home` that says that the build and the traces there are those of `root`.
const CURRENT: &str = "current.json";

/// The folders of the two copies. They are of one length, so that `__FILE__` is too.
const HOMES: [&str; 2] = ["one", "two"];

/// The file in `home` that lists what was copied.
const COPIED: &str = "files.txt";

impl Revision {
    pub fn current(&self) -> PathBuf {
        self.home.join(CURRENT)
    }

    /// The name in the project of a file of this copy.
    pub fn relative(&self, path: &Path) -> Option<String> {
        Some(normal(path).strip_prefix(&self.root).ok()?.to_string_lossy().into_owned())
    }

    /// Empty if there is no such file.
    pub fn read(&self, file: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(file)).unwrap_or_default()).into_owned()
    }

    /// A tool's message, with the paths that the user knows.
    pub fn localise(&self, message: &str) -> String {
        message.replace(&format!("{}/", self.root.display()), "")
    }
}

/// `path` without `.` and `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut kept = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(kept.pop()),
            Component::CurDir => {}
            _ => kept.push(part),
        }
    }
    kept
}

/// Copies both revisions. Builds are reused only while `tools` stays the same.
pub fn make(request: &Request, cache: &Cache, tools: &Path) -> Result<Copies> {
    let hold = |origin: &Path| {
        cache.hold("projects", (origin, &request.build, &request.cmake_arguments, tools))
    };
    let exported = tempfile::tempdir()?;
    let listed = |folder: &Path| (folder.to_owned(), files_under(folder, cache.path()));
    let (folder, names, origins, within) = match &request.revisions {
        Revisions::Folders { before, after } => {
            let given = Sides { before, after };
            let folders = Sides::of(|side| {
                ensure!(given[side].is_dir(), "{} is not a folder", given[side].display());
                Ok(given[side].canonicalize()?)
            });
            let folders = folders.both()?;
            let names = Sides::of(|side| given[side].display().to_string());
            (hold(&folders.after)?, names, Sides::of(|side| listed(&folders[side])), PathBuf::new())
        }
        Revisions::Git { folder, base } => {
            let (root, folder) = (git::root(folder)?, folder.canonicalize()?);
            git::export(&root, &git::commit(&root, base)?, exported.path())?;
            let whole = request.build.is_none() && root.join("CMakeLists.txt").exists();
            let within = if whole { Path::new("") } else { folder.strip_prefix(&root)? };
            let mut files = git::working_files(&root)?;
            let builds: Vec<_> = (files.iter().filter(|file| file.ends_with("CMakeCache.txt")))
                .filter_map(|file| Some(file.parent()?.to_owned()))
                .filter(|folder| !folder.as_os_str().is_empty())
                .collect();
            files.retain(|file| {
                !root.join(file).starts_with(cache.path())
                    && !builds.iter().any(|build| file.starts_with(build))
            });
            let names = Sides { before: base.clone(), after: "the working tree".to_owned() };
            let origins = Sides { before: listed(exported.path()), after: (root.clone(), files) };
            (hold(&root.join(within))?, names, origins, within.to_owned())
        }
    };
    let revision = |side: Side, home: &str| {
        let home = folder.path.join(home);
        let root = home.join("source");
        let files = origins[side].1.iter().cloned().collect();
        let project = normal(&root.join(&within));
        Revision { name: names[side].clone(), home, project, root, files }
    };
    // Yesterday's working tree is often today's base.
    let is_base = |home: &&str| {
        let base = revision(Side::Before, home);
        base.current().exists() && Outdated::of(&origins.before.0, &base).is_nothing()
    };
    let base = HOMES.iter().position(is_base).unwrap_or(0);
    let revisions = Sides::in_parallel(|side| {
        let revision = revision(side, HOMES[if side == Side::Before { base } else { 1 - base }]);
        // A hand-written build may not know which objects a header affects.
        synchronise(&origins[side].0, &revision, request.build.is_some())
            .with_context(|| format!("cannot copy {}", revision.name))?;
        anyhow::Ok(revision)
    });
    let revisions = revisions.both()?;
    let differs = |file: &&PathBuf| {
        differ(&revisions.before.root.join(file), &revisions.after.root.join(file))
    };
    let changed = revisions.before.files.union(&revisions.after.files).filter(differs);
    let changed = changed.map(|file| file.to_string_lossy().into_owned()).collect();
    Ok(Copies { revisions, changed, _folder: folder })
}

/// The files under `folder`, but for repositories, products of builds, and `skipped`.
pub fn files_under(folder: &Path, skipped: &Path) -> Vec<PathBuf> {
    let wanted = |entry: &DirEntry| {
        let path = entry.path();
        let built =
            path.join("CMakeCache.txt").exists() || path.extension().is_some_and(|e| e == "o");
        entry.depth() == 0 || !(built || entry.file_name() == ".git" || path == skipped)
    };
    // Links are followed, so that nothing in a copy leads back to the user's files.
    (WalkDir::new(folder).follow_links(true).into_iter().filter_entry(wanted).flatten())
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()))
        .collect()
}

/// The files in which a copy differs from its origin.
struct Outdated<'a> {
    gone: Vec<String>,
    written: Vec<&'a PathBuf>,
}

impl<'a> Outdated<'a> {
    fn of(origin: &Path, revision: &'a Revision) -> Self {
        let Revision { home, root, files, .. } = revision;
        let listed = fs::read(home.join(COPIED)).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let gone = listed.lines().filter(|file| !files.contains(Path::new(file)));
        let written = files.iter().filter(|file| differ(&origin.join(file), &root.join(file)));
        Self { gone: gone.map(str::to_owned).collect(), written: written.collect() }
    }

    fn is_nothing(&self) -> bool {
        self.gone.is_empty() && self.written.is_empty()
    }
}

fn differ(first: &Path, second: &Path) -> bool {
    fs::read(first).ok() != fs::read(second).ok()
}

/// Writes only the files that differ, so that a build system redoes only what it must.
fn synchronise(origin: &Path, revision: &Revision, afresh: bool) -> Result<()> {
    let Revision { home, root, files, .. } = revision;
    let outdated = Outdated::of(origin, revision);
    let is_current = outdated.is_nothing();
    let Outdated { gone, mut written } = outdated;
    if !is_current {
        if afresh && home.exists() {
            fs::remove_dir_all(home)?;
            written = files.iter().collect();
        }
        let outdated = gone.iter().map(|file| root.join(file)).chain([revision.current()]);
        outdated.filter(|path| path.is_file()).try_for_each(fs::remove_file)?;
    }
    fs::create_dir_all(&revision.project)?;
    fs::write(
        home.join(COPIED),
        files.iter().map(|file| format!("{}\n", file.display())).collect::<String>(),
    )?;
    for file in written {
        let (from, to) = (origin.join(file), root.join(file));
        if to.is_dir() {
            fs::remove_dir_all(&to)?;
        }
        fs::create_dir_all(to.parent().unwrap_or(root))?;
        fs::copy(&from, &to).with_context(|| from.display().to_string())?;
        let mode = fs::metadata(&to)?.permissions().mode();
        fs::set_permissions(&to, fs::Permissions::from_mode(mode | 0o600))?;
    }
    Ok(())
}
