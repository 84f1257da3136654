//! Building a revision's tests, whatever its build system.

mod cmake;
pub mod log;
pub mod plain;
pub mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use log::Invocation;
use tools::Tools;

use crate::Request;
use crate::copy::Revision;

const PATIENCE: Duration = Duration::from_secs(6 * 3600);
const MESSAGE_LINES: usize = 40;

pub struct Build {
    pub invocations: Vec<Invocation>,
    /// The links that made GoogleTest programs.
    pub programs: Vec<Invocation>,
}

impl Build {
    pub fn compilation_of(&self, source: &Path) -> Option<&Invocation> {
        self.invocations.iter().find(|call| call.sources().any(|own| own == source))
    }
}

/// A revision, and the scripts that compile it.
struct Site<'a> {
    revision: &'a Revision,
    tools: &'a Tools,
    bin: PathBuf,
    log: PathBuf,
    /// Where products go.
    out: PathBuf,
}

impl Site<'_> {
    fn collect(&self) -> Result<Build> {
        let invocations = log::read(&self.log)?;
        // A program whose sources are gone is left over from another revision.
        let is_known = |object: PathBuf| invocations.iter().any(|call| call.output == object);
        let is_whole = |link: &Invocation| {
            let objects = link.arguments.iter().filter(|argument| argument.ends_with(".o"));
            objects
                .map(|object| link.path(object))
                .filter(|o| o.starts_with(&self.out))
                .all(is_known)
        };
        let programs = (invocations.iter())
            .filter(|call| call.links_program() && is_whole(call) && holds_tests(&call.output));
        Ok(Build { programs: programs.cloned().collect(), invocations })
    }
}

pub fn build(revision: &Revision, request: &Request, tools: &Tools) -> Result<Build> {
    let at = |name| revision.home.join(name);
    let site = Site { revision, tools, bin: at("bin"), log: at("log"), out: at("build") };
    tools.install(&site.bin, &site.log)?;
    fs::create_dir_all(&site.out)?;
    let built = if revision.current().exists() {
        Ok(())
    } else if let Some(script) = &request.build {
        custom(&site, script)
    } else if revision.project.join("CMakeLists.txt").exists() {
        cmake::build(&site, &request.cmake_arguments)
    } else {
        plain::build(&site)
    };
    if let Err(error) = built {
        bail!("{} does not build:\n{}", revision.name, revision.localise(&format!("{error:#}")));
    }
    site.collect()
}

fn custom(site: &Site, script: &str) -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths([site.bin.clone()].into_iter().chain(std::env::split_paths(&path)))?;
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(&site.revision.project);
    command.env("PATH", path).env("CC", "cc").env("CXX", "c++");
    succeed(command)
}

fn holds_tests(program: &Path) -> bool {
    let (bytes, name) = (fs::read(program).unwrap_or_default(), b"MakeAndRegisterTestInfo");
    // SAFETY: each pointer comes with its slice's length.
    let found = unsafe {
        libc::memmem(bytes.as_ptr().cast(), bytes.len(), name.as_ptr().cast(), name.len())
    };
    !found.is_null()
}

/// Runs a tool, and returns all that it said if it fails.
pub fn attempt(mut command: Command) -> Result<Result<(), String>> {
    // A compiler cache would answer without calling the scripts.
    command.env("CCACHE_DISABLE", "1");
    let output = confine::run_trusted(command, PATIENCE)?;
    let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    Ok(if output.success() { Ok(()) } else { Err(said.concat()) })
}

/// Runs a tool. If it fails, the error is what it said from its first complaint on.
fn succeed(command: Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let Err(said) = attempt(command)? else { return Ok(()) };
    let lines: Vec<_> = said.lines().collect();
    ensure!(!lines.is_empty(), "{program} failed, and said nothing");
    let complaints = ["error:", "CMake Error", "undefined reference", "multiple definition"];
    let first = lines.iter().position(|line| complaints.iter().any(|word| line.contains(word)));
    let first = first.unwrap_or(lines.len().saturating_sub(MESSAGE_LINES));
    bail!("{}", lines[first..lines.len().min(first + MESSAGE_LINES)].join("\n"))
}
