//! The C library's headers for a target without an operating system, where clang knows of none.

use std::path::{Path, PathBuf};

/// Where [`HEADERS`] seem to be.
pub const FOLDER: &str = "/casewright/include";

/// The common declarations, for when the target's own library is not installed.
pub const HEADERS: &[(&str, &str)] = &[
    ("/casewright/include/assert.h", include_str!("../headers/assert.h")),
    ("/casewright/include/ctype.h", include_str!("../headers/ctype.h")),
    ("/casewright/include/errno.h", include_str!("../headers/errno.h")),
    ("/casewright/include/inttypes.h", include_str!("../headers/inttypes.h")),
    ("/casewright/include/math.h", include_str!("../headers/math.h")),
    ("/casewright/include/stdio.h", include_str!("../headers/stdio.h")),
    ("/casewright/include/stdlib.h", include_str!("../headers/stdlib.h")),
    ("/casewright/include/string.h", include_str!("../headers/string.h")),
];

/// The headers that come with the target's GCC, as its makers and Debian lay them out.
fn installed(triple: &str) -> Option<PathBuf> {
    let compiler = which::which(format!("{triple}-gcc")).ok()?.canonicalize().ok()?;
    let prefix = compiler.ancestors().nth(2)?;
    let folders =
        [prefix.join(triple), prefix.join("lib").join(triple)].map(|root| root.join("include"));
    folders.into_iter().find(|folder| folder.join("string.h").exists())
}

/// The flags that find headers for `triple`, and keep out this machine's own.
pub fn flags(triple: &str, given: &[String]) -> Vec<String> {
    let has_root =
        given.iter().any(|flag| flag.starts_with("--sysroot") || flag.starts_with("-isysroot"));
    if triple.contains("linux") {
        return Vec::new();
    }
    // Debian's libclang finds its own `stdint.h` only for Linux.
    let own = clang::own_headers().map(|folder| format!("-isystem{}", folder.display()));
    let mut flags = Vec::from_iter(own);
    if !has_root {
        let folder = installed(triple).unwrap_or_else(|| Path::new(FOLDER).into());
        flags.extend(["-nostdlibinc".into(), format!("-idirafter{}", folder.display())]);
    }
    flags
}
