//! Runs a built suite, starting again after each test that kills it.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::toolchain::{Mode, Toolchain};
use super::trial::{PROGRAM, SUITE};
use super::{Build, Failure, Verdict};
use crate::file::{HANG_SECONDS, Layout};

const PROBE_FILE: &str = "probes";

/// The program limits each test's processor time itself. This is for one that waits.
const RUN_TIME: Duration = Duration::from_secs(300);

/// The signal that ends a test which is out of processor time.
const SIGPROF: i32 = 27;

pub struct Runs<'a> {
    pub build: &'a Build<'a>,
    pub toolchain: &'a Toolchain,
    pub folder: &'a Path,
    pub layout: &'a Layout,
    pub probe_variable: Option<&'a str>,
}

impl Runs<'_> {
    /// One for each block of the layout.
    pub fn verdicts(&self) -> Result<Vec<Verdict>, String> {
        let mut verdicts: Vec<Verdict> = Vec::new();
        while verdicts.len() < self.layout.lines.len() {
            let time = self.build.time_for(RUN_TIME)?;
            let output = self.run_from(verdicts.len(), time).map_err(|cause| cause.to_string())?;
            if output.status.is_none() {
                // A test that the deadline stopped has not hung.
                self.build.time_for(RUN_TIME)?;
            }
            let printed = String::from_utf8_lossy(&output.stdout);
            let tests: Vec<&str> = printed.split("\n#start ").skip(1).collect();
            if tests.is_empty() {
                return Err(format!("the suite does not start: {}", death(&output)));
            }
            for test in tests {
                let failures: Vec<Failure> =
                    test.lines().filter_map(|line| self.failure(line)).collect();
                verdicts.push(match failures.last() {
                    None if test.contains("\n#end\n") => Verdict::Passed,
                    Some(_) if test.contains("\n#end\n") => {
                        let mut distinct = Verdict::Failed(Vec::new());
                        distinct.add(Verdict::Failed(failures));
                        distinct
                    }
                    Some(last) if test.contains("\n#stopped\n") => self.broke(&last.message),
                    _ => self.broke(&death(&output)),
                });
            }
        }
        Ok(verdicts)
    }

    pub fn probes(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(PROBE_FILE)).ok()
    }

    fn broke(&self, cause: &str) -> Verdict {
        Verdict::Broke(format!("{cause} ({})", self.toolchain.name))
    }

    fn run_from(&self, first: usize, time: Duration) -> Result<confine::Output, confine::Error> {
        let program = self.folder.join(PROGRAM);
        let mut command = match &self.toolchain.mode {
            Mode::Emulated(emulator) => Command::new(emulator),
            _ => Command::new(&program),
        };
        if matches!(self.toolchain.mode, Mode::Emulated(_)) {
            command.arg(&program);
        }
        command.arg(first.to_string()).current_dir(self.folder).env_clear();
        command.env("ASAN_OPTIONS", "detect_leaks=0:symbolize=0:print_legend=0");
        command.envs(self.probe_variable.map(|variable| (variable, self.folder.join(PROBE_FILE))));
        confine::run(command, &[self.folder], time)
    }

    fn failure(&self, printed: &str) -> Option<Failure> {
        let (place, message) = printed.split_once(" #: ")?;
        let located = position(place).and_then(|number| self.layout.locate(number));
        let line = located.and_then(|(_, line)| line);
        Some(Failure { message: message.into(), builds: vec![self.toolchain.name], line })
    }
}

/// The line of the suite that a message starts with.
pub fn position(message: &str) -> Option<usize> {
    let (number, _) = message.split_once(SUITE)?.1.strip_prefix(':')?.split_once(':')?;
    number.parse().ok()
}

impl Layout {
    /// The block that holds a line of the file, and which of the block's own lines that is in.
    pub(super) fn locate(&self, number: usize) -> Option<(usize, Option<usize>)> {
        let block = self.lines.partition_point(|lines| lines[0] <= number).checked_sub(1)?;
        let lines = &self.lines[block];
        let line = lines[1..].partition_point(|&start| start <= number).checked_sub(1);
        (number <= lines[lines.len() - 1]).then_some((block, line))
    }
}

/// Why a program ended, without the addresses that differ from run to run.
fn death(output: &confine::Output) -> String {
    let complaints = String::from_utf8_lossy(&output.stderr);
    let report = complaints.lines().find_map(|line| {
        let summary = line
            .strip_prefix("SUMMARY: AddressSanitizer: ")
            .and_then(|rest| rest.split(' ').next());
        summary.or(Some(line.split_once("runtime error: ").or(line.split_once(": Assertion "))?.1))
    });
    match (report, output.status) {
        (Some(report), _) => {
            report.split(' ').filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ")
        }
        (None, Some(status)) if status.signal() == Some(SIGPROF) => {
            format!("it still ran after {HANG_SECONDS} s of processor time")
        }
        (None, Some(status)) => format!("it ended with {status}"),
        (None, None) => "it hung".into(),
    }
}
