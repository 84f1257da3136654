//! Reading the files that users name, each kind up to a size that docs/limits.md states.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Error;

/// Past `most_mib`, a file is refused unread, and a pipe or a device as soon as it gets there.
pub fn read_bytes(path: &Path, most_mib: u64) -> Result<Vec<u8>, Error> {
    let most = most_mib << 20;
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let fits = file.metadata()?.len() <= most
            && file.take(most + 1).read_to_end(&mut bytes)? as u64 <= most;
        Ok(fits.then_some(bytes))
    };
    read().map_err(|cause| Error::Io { path: path.into(), cause })?.ok_or_else(|| Error::Invalid {
        path: path.into(),
        cause: format!("it is larger than the limit of {most_mib} MiB"),
    })
}

/// UTF-8 text, without its byte-order mark.
pub fn read_text(path: &Path, most_mib: u64) -> Result<String, Error> {
    let mut text = String::from_utf8(read_bytes(path, most_mib)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Error::NotText { path: path.into(), line: valid.split(|&byte| byte == b'\n').count() }
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}
