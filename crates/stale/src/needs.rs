//! What a comparison needs of the machine.

use std::fs;
use std::process::Command;

use crate::build::attempt;
use crate::build::tools::symbolizer;

pub struct Need {
    pub name: &'static str,
    pub purpose: &'static str,
    /// The Debian package that has it.
    pub package: &'static str,
    pub is_met: bool,
}

/// Looks for each.
pub fn needs() -> Vec<Need> {
    let need = |name, purpose, package, is_met| Need { name, purpose, package, is_met };
    let is_installed = |command| which::which(command).is_ok();
    let framework = |library: &str| {
        let source =
            format!("#if __has_include(<{library}/{library}.h>)\nint main() {{}}\n#endif\n");
        links(&source, &[&format!("-l{library}"), "-lgtest", "-pthread"])
    };
    vec![
        need(
            "clang's C++ library",
            "builds tests",
            "g++",
            links("#include <new>\nint main() {}\n", &[]),
        ),
        need("llvm-symbolizer", "reads traces", "llvm-19", symbolizer().is_ok()),
        need("GoogleTest", "runs tests", "libgtest-dev", framework("gtest")),
        need("GoogleMock", "runs tests with mocks", "libgmock-dev", framework("gmock")),
        need("cmake", "configures CMake projects", "cmake", is_installed("cmake")),
        need("make", "builds CMake projects", "make", is_installed("make")),
        need("git", "reads the base revision", "git", is_installed("git")),
    ]
}

/// Whether clang makes a program of this C++.
fn links(source: &str, libraries: &[&str]) -> bool {
    let build = || {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("check.cc"), source)?;
        let mut command = Command::new(clang::compiler()?);
        command.current_dir(folder.path()).args(["--driver-mode=g++", "check.cc"]).args(libraries);
        attempt(command)
    };
    matches!(build(), Ok(Ok(())))
}
