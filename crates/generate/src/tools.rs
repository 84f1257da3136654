//! The other programs that `gen` uses.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use anyhow::Result;

use crate::{Observer, Request};

pub struct Tool {
    /// The commands that it goes by, the preferred one first.
    pub commands: &'static [&'static str],
    pub purpose: &'static str,
    /// The Debian package that has it, if any does.
    pub package: Option<&'static str>,
    pub required: bool,
}

const fn tool(
    commands: &'static [&'static str],
    purpose: &'static str,
    package: Option<&'static str>,
    required: bool,
) -> Tool {
    Tool { commands, purpose, package, required }
}

/// Those that a result can rest on.
pub const TOOLS: [Tool; 7] = [
    tool(&["clang-19", "clang"], "confirms suites under sanitizers", Some("clang-19"), true),
    tool(&["gcc"], "confirms suites with optimisation", Some("gcc"), true),
    tool(&["z3"], "solves path conditions and finds proofs", Some("z3"), true),
    tool(&["yices-smt2"], "solves faster than Z3", None, false),
    tool(&["bitwuzla"], "solves faster than Z3, floats too", None, false),
    tool(&["arm-linux-gnueabihf-gcc"], "builds ARM suites", Some("gcc-arm-linux-gnueabihf"), false),
    tool(&["qemu-arm"], "runs ARM suites", Some("qemu-user"), false),
];

impl Tool {
    /// The first line of its `--version`; `None` if it is not installed.
    pub fn version(&self) -> Option<String> {
        self.commands.iter().find_map(|command| {
            let output =
                Command::new(command).arg("--version").stdin(Stdio::null()).output().ok()?;
            let text = String::from_utf8_lossy(&output.stdout);
            Some(format!("{command}: {}", text.lines().next()?))
        })
    }
}

pub(crate) fn versions() -> Vec<String> {
    libclang_version().into_iter().chain(TOOLS.iter().filter_map(Tool::version)).collect()
}

/// As the code that it reads sees it. It need not be that of the clang on `PATH`.
fn libclang_version() -> Option<String> {
    let text = b"enum { a = __clang_major__, b = __clang_minor__, c = __clang_patchlevel__ };";
    let path = Path::new("/version.c");
    let unit = clang::TranslationUnit::parse(path, &[], &[(path, text)]).ok()?;
    let mut declared = unit.cursor().children().into_iter();
    let parts = declared.rfind(|it| it.kind() == clang::sys::CXCursor_EnumDecl)?.children();
    let parts: Vec<_> = parts.iter().map(|part| part.enumerator_value().to_string()).collect();
    Some(format!("libclang: {}", parts.join(".")))
}

/// What to tell the user if there is no solver. This only looks along `PATH`, once.
pub(crate) fn missing_solver() -> Option<&'static str> {
    static CAUSE: LazyLock<Option<String>> = LazyLock::new(|| {
        let cause = smt::Solver::new(&AtomicBool::new(false)).err()?;
        Some(format!("fewer tests and proofs are found, as {cause}"))
    });
    CAUSE.as_deref()
}

/// Writes and confirms a suite for a small file, and returns what stood in the way. That finds
/// what no `--version` shows: libclang, standard headers, the sanitizers' libraries, confinement.
pub fn try_out() -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let (source, config) = (folder.path().join("check.c"), folder.path().join("empty.toml"));
    fs::write(&source, "#include <stdio.h>\nint sign(int a) { return a < 0 ? EOF : 1; }\n")?;
    fs::write(&config, "")?;
    let mut request = Request::trial(source);
    request.sources.config = Some(config);
    let observer = Observer { interrupted: &AtomicBool::new(false), progress: &|_, _, _| () };
    let report = crate::run(&request, observer)?;
    let failures = report.failures.iter().map(|failure| failure.headline().to_owned());
    let notes =
        report.files.into_iter().flat_map(|it| it.unconfirmed.into_iter().chain(it.warnings));
    let advised = |note: String| match note.contains("libclang_rt") {
        true => "clang lacks its sanitizers: sudo apt-get install libclang-rt-19-dev".into(),
        false => note,
    };
    Ok(failures.chain(notes).map(advised).collect())
}
