//! A copy of the user's folders that a build can change freely.
//!
//! Each file stands at its own absolute path under a scratch folder. Configured builds hold
//! absolute paths, which would lead back to the originals, so text that names a copied folder gets
//! the scratch folder in front. Times are kept, so that only what is probed is built again.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use walkdir::{DirEntry, WalkDir};

const MOST_GIB: u64 = 16;

/// A file is text if it has no zero byte within this.
const SAMPLE_BYTES: u64 = 4096;

pub struct Mirror {
    scratch: PathBuf,
    /// Real paths, none within another.
    roots: Vec<PathBuf>,
    /// The roots as files may spell them.
    spellings: Vec<String>,
}

impl Mirror {
    /// Copies `roots`, which are real paths, into `scratch`.
    pub fn copy(mut roots: Vec<PathBuf>, scratch: PathBuf) -> Result<Self> {
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        let advice = "run in the project's folder, or name it with --root";
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for root in &roots {
            ensure!(!scratch.starts_with(root), "{} is too much to copy; {advice}", root.display());
            let mut walk = WalkDir::new(root).into_iter();
            while let Some(entry) = walk.next().transpose()? {
                if is_shared(&entry) {
                    walk.skip_current_dir();
                }
                bytes += entry.metadata()?.len();
                let name = root.display();
                ensure!(bytes >> 30 < MOST_GIB, "{name} holds over {MOST_GIB} GiB; {advice}");
                entries.push(entry);
            }
        }
        let aliases: Vec<_> = roots.iter().filter_map(|root| alias(root)).collect();
        let names = roots.iter().chain(aliases.iter().map(|(alias, _)| alias));
        // As they are, and as Make and Ninja escape them.
        let spellings = names.flat_map(|name| {
            [" ", "\\ ", "$ "].map(|space| name.to_string_lossy().replace(' ', space))
        });
        let mirror = Self { scratch, spellings: spellings.collect(), roots };
        for entry in entries {
            mirror
                .add(&entry)
                .with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        for (alias, root) in aliases {
            let link = mirror.path(&alias);
            if !link.exists() {
                fs::create_dir_all(link.parent().unwrap_or(&link))?;
                symlink(mirror.path(&root), link)?;
            }
        }
        Ok(mirror)
    }

    /// Where the copy of an absolute path is.
    pub fn path(&self, original: &Path) -> PathBuf {
        self.scratch.join(original.strip_prefix("/").unwrap_or(original))
    }

    pub fn holds(&self, original: &Path) -> bool {
        self.roots.iter().any(|root| original.starts_with(root))
    }

    /// `text`, with its paths leading into the copy.
    pub fn redirect(&self, text: &[u8]) -> Vec<u8> {
        let mut starts = Vec::new();
        for name in &self.spellings {
            let is_whole = |&at: &usize| {
                starts_path(&text[..at]) && !text.get(at + name.len()).is_some_and(is_in_name)
            };
            starts.extend(memmem::find_iter(text, name).filter(is_whole));
        }
        starts.sort_unstable();
        starts.dedup();
        let bounds = [&[0], &starts[..], &[text.len()]].concat();
        let pieces: Vec<_> = bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
        pieces.join(self.scratch.as_os_str().as_bytes())
    }

    pub fn redirect_word(&self, word: &OsStr) -> OsString {
        OsString::from_vec(self.redirect(word.as_bytes()))
    }

    /// `text`, with its paths leading to the originals.
    pub fn restore(&self, text: &str) -> String {
        text.replace(&*self.scratch.to_string_lossy(), "")
    }

    /// Puts a new file in the place of `original`'s copy, which may be a link or read-only.
    pub fn replace(&self, original: &Path, text: &[u8]) -> Result<()> {
        let path = self.path(original);
        if path.symlink_metadata().is_ok() {
            fs::remove_file(&path)?;
        }
        fs::write(&path, self.redirect(text)).with_context(|| path.display().to_string())
    }

    fn add(&self, entry: &DirEntry) -> io::Result<()> {
        let (original, copy) = (entry.path(), self.path(entry.path()));
        if is_shared(entry) {
            symlink(original, copy)
        } else if entry.file_type().is_dir() {
            fs::create_dir_all(copy)
        } else if entry.path_is_symlink() {
            let written = fs::read_link(original)?;
            let target = match original.canonicalize() {
                Ok(real) if !self.holds(&real) => real,
                Ok(real) if written.is_absolute() => self.path(&real),
                _ => self.redirect_word(written.as_os_str()).into(),
            };
            symlink(target, copy)
        } else if entry.file_type().is_file() {
            let (mut from, mut to) = (File::open(original)?, File::create(&copy)?);
            let mut bytes = Vec::new();
            from.by_ref().take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
            if !bytes.contains(&0) {
                from.read_to_end(&mut bytes)?;
                bytes = self.redirect(&bytes);
            }
            io::Write::write_all(&mut to, &bytes)?;
            io::copy(&mut from, &mut to)?;
            let metadata = from.metadata()?;
            to.set_modified(metadata.modified()?)?;
            to.set_permissions(metadata.permissions())
        } else {
            Ok(())
        }
    }
}

/// Git's objects are large and never change, so the copy only links to them.
fn is_shared(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && entry.path().ends_with(".git/objects")
}

/// The shell's name for `root`, with `root`, if it came there through a link. CMake stores that.
fn alias(root: &Path) -> Option<(PathBuf, PathBuf)> {
    let here = PathBuf::from(env::var_os("PWD")?);
    let is_alias = |name: &&Path| *name != root && name.canonicalize().is_ok_and(|it| it == root);
    here.ancestors().find(is_alias).map(|name| (name.into(), root.into()))
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte) || !byte.is_ascii()
}

/// Whether a slash after `before` starts a path, as after `-I` and not after `lib` or `$(TOP)`.
fn starts_path(before: &[u8]) -> bool {
    let word = before.iter().rev().take_while(|byte| is_in_name(byte)).count();
    match before.split_at(before.len() - word) {
        ([.., b')' | b'}'], _) => false,
        (_, []) => true,
        (rest, word) => word[0] == b'-' && !rest.ends_with(b"/"),
    }
}
