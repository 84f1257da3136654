//! Output files that are written as a stream. One is replaced whole or not at all, and only if Casewright wrote it.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use generate::output::is_replaceable;

/// Near the start of every script and JUnit report that we write.
pub const SIGNATURE: &str = "Written by Casewright.";

/// Fails if there is a file at `path` that lacks the signature of ours.
pub fn check(path: &Path, signature: &str) -> Result<()> {
    ensure!(
        is_replaceable(path, signature)?,
        "{} was not written by `casewright db`, so it is left as it is; move it away or use another --out",
        path.display()
    );
    Ok(())
}

/// Gives `write` a stream that becomes the file at `path` if it succeeds.
pub fn stream<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let context = || format!("cannot write {}", path.display());
    // A device or a pipe is written to, never replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return buffered(File::options().write(true).open(path).with_context(context)?, write);
    }
    check(path, SIGNATURE)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).with_context(context)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".casewright-").permissions(Permissions::from_mode(0o666));
    let file = builder.tempfile_in(folder).with_context(context)?;
    let is_ours =
        |error: &anyhow::Error| error.chain().count() == 1 && error.is::<std::io::Error>();
    let result = buffered(file.as_file(), write)
        .map_err(|error| if is_ours(&error) { error.context(context()) } else { error })?;
    file.persist(path).with_context(context)?;
    Ok(result)
}

pub fn buffered<T>(out: impl Write, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = write(&mut out)?;
    out.flush()?;
    Ok(result)
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    stream(path, |out| Ok(out.write_all(text.as_bytes())?))
}
