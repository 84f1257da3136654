//! The `#include` by which a file that Casewright wrote names its source.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::paths;

fn included(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next())
}

/// `text`, with `path` in its `#include` of the file of that name.
pub fn redirected(text: &str, path: &str) -> String {
    let mut namesakes =
        included(text).filter(|old| Path::new(old).file_name() == Path::new(path).file_name());
    namesakes.next().map_or_else(
        || text.to_owned(),
        |old| text.replace(&format!("#include \"{old}\""), &format!("#include \"{path}\"")),
    )
}

/// Fails if `text`, the suite at `path`, holds the tests of a file that is still there and is not
/// `source`.
pub fn check_owner(path: &Path, text: &str, source: &Path) -> Result<()> {
    let owner = included(text).next().and_then(|it| path.with_file_name(it).canonicalize().ok());
    let Some((owner, source)) = owner.zip(source.canonicalize().ok()) else { return Ok(()) };
    ensure!(
        owner == source,
        "{} holds the tests of {}, so it is left as it is; name both sources in one run, or use \
         another --out",
        path.display(),
        paths::shown(&owner)
    );
    Ok(())
}
