//! Runs a draft's tests natively, so that only what a real run shows counts.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, mem};

use anyhow::{Result, ensure};
use ir::{Coverage, Program};
use suite::{Block, Build, Confirmation, Probes, Repair, Style, Verdict, Writer};

use crate::doubts;
use crate::draft::Draft;
use crate::plan::Job;
use crate::subject::Subject;

/// How compilers and the system say that a disk is full.
const NO_ROOM: [&str; 4] = [
    "No space left on device",
    "Disk quota exceeded",
    "File too large",
    "File size limit exceeded",
];

pub struct Native<'a> {
    job: &'a Job,
    program: &'a Program,
    writer: &'a Writer<'a>,
    deadline: Option<Instant>,
    probed: OnceCell<Result<Vec<u8>, frontend::Error>>,
}

pub struct Trial {
    /// Why nothing could be run.
    pub unconfirmed: Option<String>,
    pub verdicts: Vec<Verdict>,
    /// Builds that were left out, each with the reason.
    skipped: Vec<String>,
    /// For each block, what the probes saw; `None` if they did not run.
    pub coverage: Option<Vec<Coverage>>,
}

impl<'a> Native<'a> {
    pub fn new(
        job: &'a Job,
        program: &'a Program,
        writer: &'a Writer<'a>,
        deadline: Option<Instant>,
    ) -> Self {
        Self { job, program, writer, deadline, probed: OnceCell::new() }
    }

    fn with_build<T>(&self, probes: Option<Probes>, work: impl FnOnce(&Build) -> T) -> T {
        let unit = &self.job.unit;
        let linked: Vec<PathBuf> = unit.links.iter().map(|link| link.source.clone()).collect();
        let here = unit.directory.as_os_str().is_empty();
        work(&Build {
            source: &unit.source,
            directory: if here { Path::new(".") } else { &unit.directory },
            flags: &unit.portable_flags(),
            linked: &linked,
            deadline: self.deadline,
            probes,
        })
    }

    /// Why the suite does not compile as it will be written.
    pub fn syntax_error(&self, blocks: &[Block], style: &Style) -> Option<String> {
        self.with_build(None, |build| self.writer.syntax_error(blocks, style, build))
    }

    /// A full disk is an error, as it says nothing about the tests.
    pub fn run(&self, blocks: &[Block]) -> Result<Trial> {
        let probed = self.probed.get_or_init(|| frontend::probed(&self.job.unit, self.program));
        let probes = probed.as_ref().ok().map(|source| Probes {
            source,
            runtime: frontend::PROBE_RUNTIME,
            variable: frontend::PROBE_FILE_VARIABLE,
        });
        let Confirmation { unconfirmed, verdicts, probes, skipped } =
            self.with_build(probes, |build| self.writer.confirm(blocks, build));
        let is_cut_short = probes.as_ref().is_some_and(|it| !it.is_empty() && !it.ends_with('\n'));
        let mut causes = unconfirmed.iter().chain(&skipped);
        ensure!(
            !is_cut_short && !causes.any(|it| NO_ROOM.iter().any(|words| it.contains(words))),
            "there is no room to run its tests in {}; free some, or set TMPDIR",
            env::temp_dir().display()
        );
        let coverage = probes.filter(|text| !text.is_empty()).map(|text| {
            let mut coverage = vec![Coverage::new(); blocks.len()];
            for (tag, events) in frontend::read_probes(&text, self.program) {
                if let Some(block) = usize::try_from(tag).ok().and_then(|tag| coverage.get_mut(tag))
                {
                    block.extend(events);
                }
            }
            coverage
        });
        Ok(Trial { unconfirmed, verdicts, skipped, coverage })
    }

    /// Mends or drops the tests that fail, and puts the probes' coverage in place of the VM's.
    pub fn confirm(&self, subject: &Subject, draft: &mut Draft) -> Result<()> {
        let mut trial = self.run(&draft.blocks())?;
        if trial.unconfirmed.is_none() && trial.coverage.is_none() && !draft.cases.is_empty() {
            let cause = match self.probed.get() {
                Some(Err(error)) => error.to_string(),
                _ => "they did not build or run".to_owned(),
            };
            draft.warnings.push(format!("coverage is the VM's, as there were no probes: {cause}"));
        }
        draft.unconfirmed = trial.unconfirmed;
        draft
            .warnings
            .extend(trial.skipped.iter().map(|build| format!("a build was left out: {build}")));
        for (index, mut case) in mem::take(&mut draft.cases).into_iter().enumerate() {
            let entry = subject.name(case.entry);
            if let Some(how) = trial.verdicts[index].difference() {
                let why = format!("a test of {entry} does not run natively as in the VM: {how}");
                doubts::cast(&mut draft.doubts, self.program, &case.coverage, &why);
                case.doubt = Some(why);
            }
            let mut lose = |events: Coverage, why: &str| {
                draft.misses.extend(events.into_iter().map(|event| (event, why.to_owned())));
            };
            match suite::repair(&mut case.block, &trial.verdicts[index]) {
                Repair::Unchanged => {}
                Repair::Weakened(lost) => draft.warnings.push(format!(
                    "a test of {entry} lost assertions that do not hold natively: {}",
                    lost.join("; ")
                )),
                Repair::Dropped(cause) => {
                    lose(case.coverage, &format!("the test that reached it was dropped: {cause}"));
                    draft.warnings.push(format!("a test of {entry} was dropped: {cause}"));
                    continue;
                }
            }
            if let Some(native) = trial.coverage.as_mut().filter(|_| subject.is_entry(case.entry)) {
                let expected = mem::replace(&mut case.coverage, mem::take(&mut native[index]));
                // Probes do not see def-use pairs and paths, which count if all else is as expected.
                let (derived, probed): (Coverage, Coverage) =
                    expected.iter().cloned().partition(|event| self.program.is_derived(event));
                if probed.is_subset(&case.coverage) {
                    case.coverage.extend(derived);
                }
                lose(&expected - &case.coverage, "a test reaches it in the VM, but not natively");
            }
            draft.cases.push(case);
        }
        Ok(())
    }
}
