//! Building a CMake project.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Site, succeed};

pub fn build(site: &Site, arguments: &[String]) -> Result<()> {
    which::which("cmake")
        .context("CMake is missing; install it with `sudo apt-get install cmake`")?;
    configure_and_make(site, arguments)?;
    if !site.collect()?.programs.is_empty() {
        return Ok(());
    }
    let settings = fs::read_to_string(site.out.join("CMakeCache.txt"))?;
    let switches = settings.lines().filter_map(test_switch).map(|name| format!("-D{name}=ON"));
    let switches: Vec<_> = switches.chain(arguments.iter().cloned()).collect();
    if switches.len() > arguments.len() { configure_and_make(site, &switches) } else { Ok(()) }
}

/// The name of an option that is off and that seems to build the tests.
fn test_switch(setting: &str) -> Option<&str> {
    let (name, value) = setting.split_once(":BOOL=")?;
    let upper = name.to_uppercase();
    let has = |words: &[&str]| upper.split(['_', '-']).any(|part| words.contains(&part));
    let is_off = ["OFF", "FALSE", "NO", "0", ""].contains(&value.to_uppercase().as_str());
    let about_tests = has(&["TEST", "TESTS", "TESTING", "UNITTEST", "UNITTESTS"]);
    let otherwise = has(&["NO", "DISABLE", "SKIP", "GTEST", "GMOCK", "FUZZ", "CUDA", "COVERAGE"]);
    (is_off && about_tests && !otherwise).then_some(name)
}

fn configure_and_make(site: &Site, arguments: &[String]) -> Result<()> {
    let cmake = || {
        let mut command = Command::new("cmake");
        command.current_dir(&site.out);
        command
    };
    let mut configure = cmake();
    configure.arg("-S").arg(&site.revision.project).args(["-B", ".", "-DCMAKE_BUILD_TYPE=Debug"]);
    for (language, script) in [("C", "cc"), ("CXX", "c++")] {
        configure.arg(format!("-DCMAKE_{language}_COMPILER={}", site.bin.join(script).display()));
    }
    configure.args(arguments);
    succeed(configure)?;
    let mut make = cmake();
    make.args(["--build", ".", "--parallel", &rayon::current_num_threads().to_string()]);
    succeed(make)
}
