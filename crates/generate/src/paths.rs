//! Paths as they are compared, shown to people and written into C.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

/// Where the headers are that come with the machine and not with the project.
pub const SYSTEM: &str = "/usr";

/// `path` from the root. Only its folder is resolved: a source that is a link includes files
/// from beside the link.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let full = std::path::absolute(path).with_context(|| format!("`{}`", path.display()))?;
    let resolved =
        full.parent().and_then(|folder| folder.canonicalize().ok()).zip(full.file_name());
    Ok(resolved.map_or_else(|| full.clone(), |(folder, name)| folder.join(name)))
}

/// An absolute path as people want to read it: from the current folder, if it is under that.
pub fn shown(path: &Path) -> String {
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.filter(|it| it.file_name().is_some()).unwrap_or(path).display().to_string()
}

pub fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf> + Clone) -> &'a Path {
    let mut above = files.clone().take(1).flat_map(|file| file.ancestors().skip(1));
    above
        .find(|folder| files.clone().all(|file| file.starts_with(folder)))
        .unwrap_or(Path::new("/"))
}

/// What an `#include` in `folder`, which must exist, says to reach the absolute `source`.
pub fn include(source: &Path, folder: &Path) -> Result<String> {
    let folder = folder.canonicalize().with_context(|| folder.display().to_string())?;
    match pathdiff::diff_paths(source, folder).as_deref().and_then(Path::to_str) {
        Some(path) if !path.contains(['"', '\n', '\r']) => Ok(path.to_owned()),
        _ => bail!("C cannot include a path that has a quote or a line break, or is not UTF-8"),
    }
}
