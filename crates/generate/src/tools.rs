//! The other programs that `gen` uses.

use std::process::{Command, Stdio};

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
    TOOLS.iter().filter_map(Tool::version).collect()
}

/// Whether the front end can load libclang and parse C that includes standard headers.
pub fn check_front_end() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("check.c");
    std::fs::write(
        &source,
        "#include <stddef.h>\n#include <stdio.h>\nint one(void) { return 1; }\n",
    )?;
    frontend::compile(&frontend::Unit { source, ..frontend::Unit::default() })?;
    Ok(())
}
