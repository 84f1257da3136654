//! Reading a checkout. Nothing here writes to it, or to its repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub fn root(folder: &Path) -> Result<PathBuf> {
    which::which("git").context("git is missing; install it, or use --before and --after")?;
    let found = output(git(folder).args(["rev-parse", "--show-toplevel"]))
        .context("this is not a git checkout; to compare two folders, use --before and --after")?;
    Ok(path(found.trim_ascii_end()).canonicalize()?)
}

pub fn commit(root: &Path, revision: &str) -> Result<String> {
    let name = format!("{revision}^{{commit}}");
    let found = output(git(root).args(["rev-parse", "--verify", "--end-of-options", &name]))
        .with_context(|| format!("git knows no revision `{revision}`"))?;
    Ok(String::from_utf8_lossy(found.trim_ascii_end()).into_owned())
}

/// The files of the working tree that git does not ignore, those of submodules too.
pub fn working_files(root: &Path) -> Result<Vec<PathBuf>> {
    let listed = output(git(root).args(["ls-files", "-z", "-co", "--exclude-standard"]))?;
    let mut files = Vec::new();
    for name in listed.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path) {
        let whole = root.join(&name);
        if whole.join(".git").exists() {
            files.extend(working_files(&whole)?.into_iter().map(|inner| name.join(inner)));
        } else if whole.is_dir() {
            let inner = crate::copy::files_under(&whole, Path::new(""));
            files.extend(inner.into_iter().map(|inner| name.join(inner)));
        } else if whole.is_file() {
            files.push(name);
        }
    }
    Ok(files)
}

/// Makes `target` hold the files of `commit`, through an index of its own.
pub fn export(root: &Path, commit: &str, target: &Path) -> Result<()> {
    fs::create_dir_all(target)?;
    let scratch = tempfile::tempdir()?;
    let mut read = git(root);
    read.env("GIT_INDEX_FILE", scratch.path().join("index")).arg("--work-tree").arg(target);
    for setting in ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse"]
    {
        read.args(["-c", &format!("{setting}=false")]);
    }
    output(read.args(["read-tree", "--reset", "-u", commit]))?;
    let tree = output(git(root).args(["ls-tree", "-r", "-z", commit]))?;
    for link in tree.split(|&byte| byte == 0).filter_map(|row| row.strip_prefix(b"160000 commit "))
    {
        let tab = link.iter().position(|&byte| byte == b'\t').context("git listed no path")?;
        let name = path(&link[tab + 1..]);
        if root.join(&name).join(".git").exists() {
            export(&root.join(&name), &String::from_utf8_lossy(&link[..tab]), &target.join(&name))
                .with_context(|| format!("cannot read the submodule {}", name.display()))?;
        }
    }
    Ok(())
}
