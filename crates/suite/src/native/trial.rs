//! One toolchain's build of a suite, without the blocks that it cannot compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::toolchain::{Mode, Toolchain};
use super::{Build, Confirmation, Probes, Verdict, run};
use crate::file::{Harness, Layout, UNITY_OUTLINE};
use crate::{Block, Style, Writer, text};

pub const SUITE: &str = "casewright_suite.c";
pub const PROGRAM: &str = "casewright_suite";

const BUILD_TIME: Duration = Duration::from_secs(1800);

/// The most tests in one probed build. Under the sanitizers, each takes the compiler 400 kB.
const BATCH: usize = 1200;

/// Each attempt but the last removes at least one cause of failure.
const ATTEMPTS: usize = 8;

pub struct Trial<'a> {
    pub writer: &'a Writer<'a>,
    pub blocks: &'a [Block],
    pub build: &'a Build<'a>,
    pub toolchain: &'a Toolchain,
}

impl Trial<'_> {
    /// An error is a cause that no block is to blame for.
    pub fn outcome(&self) -> Result<Confirmation, String> {
        let stubs = self.writer.stubs.values().map(String::as_str).collect();
        let verdict = |block| self.writer.obsolete(block, &stubs).unwrap_or(Verdict::Passed);
        let verdicts = self.blocks.iter().map(verdict).collect();
        let mut outcome = Confirmation { verdicts, ..Confirmation::default() };
        let (steps, mut alone): (Vec<_>, Vec<_>) =
            (0..self.blocks.len()).partition(|&index| self.blocks[index].stateful);
        while self.toolchain.probed && alone.len() > BATCH {
            self.try_blocks(alone.drain(..BATCH).collect(), &mut outcome)?;
        }
        // A crash restarts the program, which must not happen between steps.
        self.try_blocks([alone, steps].concat(), &mut outcome)?;
        Ok(outcome)
    }

    /// Builds and runs these blocks as one program, and adds what that shows to `outcome`.
    fn try_blocks(&self, mut order: Vec<usize>, outcome: &mut Confirmation) -> Result<(), String> {
        let scratch = scratch()?;
        let mut flags = self.toolchain.usable(self.build.flags);
        // Probes that failed once are left out from then on.
        let mut probes =
            self.build.probes.filter(|_| self.toolchain.probed && outcome.skipped.is_empty());
        let mut cause = String::new();
        for _ in 0..ATTEMPTS {
            order.retain(|&index| outcome.verdicts[index] == Verdict::Passed);
            let (layout, errors) = self.compile(scratch.path(), &order, &flags, probes)?;
            let Some(errors) = errors else {
                if !matches!(self.toolchain.mode, Mode::SyntaxOnly) {
                    let probe_variable = probes.map(|probes| probes.variable);
                    let runs = run::Runs {
                        build: self.build,
                        toolchain: self.toolchain,
                        folder: scratch.path(),
                        layout: &layout,
                        probe_variable,
                    };
                    for (&index, verdict) in order.iter().zip(runs.verdicts()?) {
                        outcome.verdicts[index] = verdict;
                    }
                    if let Some(seen) = runs.probes() {
                        outcome.probes.get_or_insert_default().push_str(&seen);
                    }
                }
                return Ok(());
            };
            cause = first_error(&errors, scratch.path());
            let flag_count = flags.len();
            flags.retain(|flag| !is_refused(flag, &errors));
            if flags.len() < flag_count {
                continue;
            }
            let blamed = self.blame(&errors, &layout, &order);
            if blamed.is_empty() {
                if probes.take().is_none() {
                    break;
                }
                outcome.skipped.push(format!("probes: {cause}"));
                outcome.probes = None;
            }
            for (index, error) in blamed {
                outcome.verdicts[index].add(Verdict::DoesNotCompile(error));
            }
        }
        Err(format!("the suite does not build: {cause}"))
    }

    /// The suite that was compiled, and the compiler's complaints if it failed.
    fn compile(
        &self,
        folder: &Path,
        order: &[usize],
        flags: &[String],
        probes: Option<Probes>,
    ) -> Result<(Layout, Option<String>), String> {
        let (mut command, source) = self.command(folder, flags)?;
        let write = |name, bytes| write(folder, name, bytes);
        let included = match probes {
            Some(probes) => {
                command.arg("-iquote").arg(source.with_file_name(""));
                command.arg(write("casewright_probes.c", probes.runtime.as_bytes())?);
                write("casewright_probed.c", probes.source)?
            }
            // By another name than the VM knew, so that no test passes for the value of `__FILE__`.
            None => source.with_file_name(".").join(source.file_name().unwrap_or_default()),
        };
        let include = included.to_string_lossy().into_owned();
        let style = Style { include, linked: !self.build.linked.is_empty(), ..Style::default() };
        let blocks: Vec<&Block> = order.iter().map(|&index| &self.blocks[index]).collect();
        let layout = self.writer.lay_out(&blocks, &style, Harness::Confirming(order));
        command.arg(write(SUITE, layout.text.as_bytes())?).args(self.build.linked);
        command.args(["-lm", "-o"]).arg(folder.join(PROGRAM));
        let errors = self.complaints(command)?;
        Ok((layout, errors))
    }

    /// Reads the suite as `style` has it, and builds nothing.
    pub fn check_syntax(&self, style: &Style) -> Result<(), String> {
        let scratch = scratch()?;
        let folder = scratch.path();
        let mut flags = self.toolchain.usable(self.build.flags);
        write(folder, "unity.h", UNITY_OUTLINE.as_bytes())?;
        loop {
            let (mut command, source) = self.command(folder, &flags)?;
            let style = Style { include: source.to_string_lossy().into_owned(), ..style.clone() };
            let file = self.writer.render(self.blocks, &style).remove(0);
            command.arg("-fsyntax-only").arg(write(folder, &file.name, file.text.as_bytes())?);
            let Some(errors) = self.complaints(command)? else { return Ok(()) };
            if flags.extract_if(.., |flag| is_refused(flag, &errors)).count() == 0 {
                return Err(first_error(&errors, folder));
            }
        }
    }

    /// The compiler with its flags, and the absolute path of the source.
    fn command(&self, scratch: &Path, flags: &[String]) -> Result<(Command, PathBuf), String> {
        let directory = std::path::absolute(Path::new(".").join(self.build.directory))
            .map_err(|cause| cause.to_string())?;
        let mut command = Command::new(&self.toolchain.compiler);
        command.current_dir(&directory).env("LC_ALL", "C").env("TMPDIR", scratch);
        command.args(flags).args(&self.toolchain.flags).args(["-w", "-pipe"]);
        Ok((command, directory.join(self.build.source)))
    }

    /// What the compiler says if it fails.
    fn complaints(&self, command: Command) -> Result<Option<String>, String> {
        let output = confine::run_trusted(command, self.build.time_for(BUILD_TIME)?)
            .map_err(|cause| cause.to_string())?;
        // A compiler that was stopped has not blamed anything, and would be no faster next time.
        output.status.ok_or("time ran out")?;
        Ok((!output.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    /// The blocks that the compiler's or the linker's errors are about.
    fn blame(&self, errors: &str, layout: &Layout, order: &[usize]) -> Vec<(usize, String)> {
        let mut blamed = Vec::new();
        let mut error = "";
        for line in errors.lines() {
            if let Some((_, message)) = line.split_once("error: ") {
                error = message;
            } else if let Some((_, rest)) = line.split_once("undefined reference to `") {
                let symbol = rest.trim_end_matches('\'');
                let names_it = |index: &&usize| {
                    self.blocks[**index]
                        .statements()
                        .flat_map(text::identifiers)
                        .any(|name| name == symbol)
                };
                blamed.extend(
                    order
                        .iter()
                        .filter(names_it)
                        .map(|&index| (index, format!("{symbol} is not defined"))),
                );
                continue;
            } else if !line.contains("note: in expansion of macro") {
                continue;
            }
            if let Some((position, _)) =
                run::position(line).and_then(|number| layout.locate(number))
            {
                blamed.push((order[position], error.into()));
            }
        }
        blamed
    }
}

fn scratch() -> Result<tempfile::TempDir, String> {
    tempfile::tempdir().map_err(|cause| format!("no scratch folder: {cause}"))
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf, String> {
    let path = folder.join(name);
    fs::write(&path, bytes).map_err(|cause| format!("{}: {cause}", path.display()))?;
    Ok(path)
}

/// Whether the compiler's driver says that it does not know `flag`.
fn is_refused(flag: &str, errors: &str) -> bool {
    const COMPLAINTS: &[&str] =
        &["unknown argument", "unrecognized", "unsupported", "invalid value"];
    let quoted = format!("'{flag}'");
    let complains =
        |line: &str| line.contains(&quoted) && COMPLAINTS.iter().any(|words| line.contains(words));
    flag.starts_with('-') && errors.lines().any(complains)
}

fn first_error(errors: &str, scratch: &Path) -> String {
    const SIGNS: [&str; 3] = ["error", "undefined reference", "link failed"];
    let is_cause = |line: &&str| SIGNS.iter().any(|sign| line.to_lowercase().contains(sign));
    let line = errors.lines().find(is_cause).or(errors.lines().last());
    line.unwrap_or("the compiler was stopped").replace(&format!("{}/", scratch.display()), "")
}
