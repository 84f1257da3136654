//! Probes for a build and tests that are the user's own.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ir::Program;

use super::expand::Headers;
use super::with_probes;
use crate::{Error, Unit, lex};

const RUNTIME: &str = include_str!("standalone.c");

/// What `NULL` expands to in C, which C++ does not take for a pointer of any type.
const NULL: &[u8] = b"((void*)0)";

/// A probed source that needs nothing on the link line.
pub struct Standalone {
    /// To be included from where the source was, as C or C++. As a system header, it draws no
    /// warnings that the build would make errors of.
    pub text: Vec<u8>,
    /// The macros that its conditionals test, and whether each was defined when it was read.
    pub assumed: Vec<(String, bool)>,
}

/// The programs that are built from the result append their events to `log`, which must exist.
/// Each source that logs there needs a `key` of its own.
pub fn standalone(
    unit: &Unit,
    program: &Program,
    log: &Path,
    key: usize,
) -> Result<Standalone, Error> {
    let path = unit.resolve(&unit.source);
    let source = std::fs::read(&path).map_err(|cause| Error::Io { path, cause })?;
    let (probed, defined) = with_probes(unit, program, key, Headers::Included)?;
    let assumed: Vec<_> =
        tested(&source).into_iter().map(|name| (name.clone(), defined.contains(&name))).collect();

    let log: String = log.as_os_str().as_bytes().iter().map(|b| format!("\\{b:03o}")).collect();
    let start = format!("#pragma GCC system_header\n#define CASEWRIGHT_LOG \"{log}\"\n{RUNTIME}");
    let (mut text, mut copied, mut tokens) = (start.into_bytes(), 0, lex::tokens(&probed));
    while let Some(token) = tokens.next() {
        let at = tokens.offset - token.len();
        if probed[at..].starts_with(NULL) {
            text.extend(&probed[copied..at]);
            // The outer brackets may be those of a `sizeof`.
            text.extend(b"(CASEWRIGHT_NULL)");
            copied = at + NULL.len();
        }
    }
    text.extend(&probed[copied..]);
    text.extend(checks(key, &assumed).bytes());
    Ok(Standalone { text, assumed })
}

/// The names in the conditionals of `source`, but for those that belong to the compiler.
fn tested(source: &[u8]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for line in source.split(|&byte| byte == b'\n') {
        match &lex::tokens(line).collect::<Vec<_>>()[..] {
            [b"#", b"if" | b"ifdef" | b"ifndef" | b"elif", rest @ ..] => {
                let is_name = |token: &&&[u8]| token[0].is_ascii_uppercase() && token.is_ascii();
                let found = rest.iter().filter(is_name).map(|name| String::from_utf8_lossy(name));
                names.extend(found.filter(|name| !name.contains(['\'', '"'])).map(String::from));
            }
            [b"assert", b"(", ..] => _ = names.insert("NDEBUG".into()),
            _ => {}
        }
    }
    names
}

/// Code that logs each assumption which the build does not share.
fn checks(key: usize, assumed: &[(String, bool)]) -> String {
    let mut text =
        format!("\n__attribute__((constructor)) static void casewright_check_{key}(void) {{\n");
    for (index, (name, defined)) in assumed.iter().enumerate() {
        let differs = if *defined { "ifndef" } else { "ifdef" };
        _ = writeln!(
            text,
            "#{differs} {name}\ncasewright_probe_hit({key}ul, 'm', {index});\n#endif"
        );
    }
    text + "}\n"
}
