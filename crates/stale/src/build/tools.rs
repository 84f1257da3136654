//! The compiler as every build sees it: clang, with tracing, behind scripts that log each call.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;

use super::succeed;
use crate::cache::{Cache, modified};

const RUNTIME: [(&str, &str); 7] = [
    ("ignored.txt", include_str!("../../runtime/ignored.txt")),
    ("modules.h", include_str!("../../runtime/modules.h")),
    ("trace.c", include_str!("../../runtime/trace.c")),
    ("driver.c", include_str!("../../runtime/driver.c")),
    ("heap.h", include_str!("../../runtime/heap.h")),
    ("driver.h", include_str!("../../runtime/driver.h")),
    ("framework.h", "#include <gtest/gtest.h>\n"),
];

/// Flags that follow the project's own, and so overrule them.
const TRACING: [&str; 14] = [
    "-O0",
    "-gline-tables-only",
    "-fno-omit-frame-pointer",
    "-fno-lto",
    "-w",
    "-Wno-c++11-narrowing",
    "-Qunused-arguments",
    "-fno-color-diagnostics",
    "-fno-sanitize=all",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,array-bounds,float-cast-overflow",
    "-fsanitize-minimal-runtime",
    "-fsanitize-recover=all",
    "-fno-sanitize-link-runtime",
    "-fsanitize-coverage=bb,no-prune,trace-pc,trace-pc-guard,pc-table",
];

pub const STANDARD: &str = "-std=c++17";

pub fn symbolizer() -> Result<PathBuf> {
    let beside = clang::compiler()?.canonicalize()?.with_file_name("llvm-symbolizer");
    which::which(beside).or_else(|_| which::which("llvm-symbolizer-19")).map_err(|_| {
        anyhow!("llvm-symbolizer is missing; install it with `sudo apt-get install llvm-19`")
    })
}

pub struct Tools {
    clang: PathBuf,
    /// Holds the runtime's sources and objects.
    pub folder: PathBuf,
    precompiled: OnceLock<Option<PathBuf>>,
}

impl Tools {
    pub fn find(cache: &Cache) -> Result<Self> {
        let clang = clang::compiler()?;
        let held = cache.hold("tools", (&clang, modified(&clang), RUNTIME, TRACING))?;
        for (name, text) in RUNTIME {
            if fs::read(held.path.join(name)).ok().as_deref() != Some(text.as_bytes()) {
                fs::write(held.path.join(name), text)?;
            }
        }
        Ok(Self { clang, folder: held.path, precompiled: OnceLock::new() })
    }

    /// Compiles the runtime, unless an earlier run has.
    pub fn prepare(&self) -> Result<()> {
        let objects = [
            ("program.o", "trace.c", "-DPROGRAM"),
            ("library.o", "trace.c", "-UPROGRAM"),
            ("driver.o", "driver.c", "-fexceptions"),
        ];
        objects.into_par_iter().try_for_each(|(object, source, flag)| {
            let mut compile = Command::new(&self.clang);
            compile.args(["-c", "-O2", "-fPIC", "-fno-omit-frame-pointer", flag, source]);
            self.make(object, compile).map(drop).context("cannot compile the tracing runtime")
        })
    }

    /// GoogleTest's header, precompiled for C++17. It takes most of a small file's time.
    pub fn precompiled(&self) -> Option<&Path> {
        let make = || {
            let mut compile = self.compiler();
            compile.args([STANDARD, "-pthread", "-fpch-instantiate-templates", "-xc++-header"]);
            compile.arg(self.folder.join("framework.h")).args(self.flags());
            self.make("framework.pch", compile).ok()
        };
        self.precompiled.get_or_init(make).as_deref()
    }

    fn make(&self, name: &str, mut command: Command) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if !path.exists() {
            let partial = tempfile::NamedTempFile::new_in(&self.folder)?.into_temp_path();
            command.current_dir(&self.folder).arg("-o").arg(&partial);
            succeed(command)?;
            partial.persist(&path)?;
        }
        Ok(path)
    }

    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.arg("--driver-mode=g++");
        command
    }

    pub fn flags(&self) -> Vec<String> {
        let list = self.folder.join("ignored.txt");
        let lists = ["-fsanitize-coverage-ignorelist", "-fsanitize-ignorelist"];
        let lists = lists.map(|flag| format!("{flag}={}", list.display()));
        TRACING.map(String::from).into_iter().chain(lists).collect()
    }

    /// Fills `bin` with a script under each usual name of a compiler. Each call of one leaves
    /// in `log` a file of its folder and arguments, and another of the headers that it read.
    pub fn install(&self, bin: &Path, log: &Path) -> Result<()> {
        fs::create_dir_all(bin)?;
        fs::create_dir_all(log)?;
        let quote = |path: &Path| shell_words::quote(&path.to_string_lossy()).into_owned();
        let (clang, tools, log) =
            (quote(&self.clang.canonicalize()?), quote(&self.folder), quote(log));
        let flags = shell_words::join(self.flags());
        for name in ["cc", "gcc", "clang", "c++", "g++", "clang++"] {
            let mode = if name.ends_with("++") { "g++" } else { "gcc" };
            let script = format!(
                r#"#!/bin/sh
[ $# -le 1 ] && case "$1" in -*|"") exec {clang} --driver-mode={mode} "$@";; esac
entry=$(mktemp {log}/XXXXXXXX) || exit
printf '%s\0' "$(pwd -P)" {mode} "$@" > "$entry"
export CC_PRINT_HEADERS=1 CC_PRINT_HEADERS_FILE="$entry.headers"
runtime=program
for argument do
  case "$argument" in
    -c|-E|-S|-M|-MM|-r|-fsyntax-only) runtime=none; break;;
    -shared) runtime=library;;
  esac
done
case $runtime in
  program) set -- {tools}/program.o -Wl,--wrap=main "$@";;
  library) set -- {tools}/library.o "$@";;
esac
exec {clang} --driver-mode={mode} "$@" {flags}
"#
            );
            let path = bin.join(name);
            if fs::read_to_string(&path).ok().as_ref() != Some(&script) {
                fs::write(&path, script)?;
                fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(())
    }
}
