//! Builds a suite, runs it confined, and mends the tests that fail.

mod run;
mod toolchain;
mod trial;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

pub use toolchain::can_run;
use trial::Trial;

use crate::block::Line;
use crate::{Block, Style, Writer};

/// How the source is built. The target is the program's.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    pub source: &'a Path,
    /// Where the compiler runs.
    pub directory: &'a Path,
    pub flags: &'a [String],
    pub linked: &'a [PathBuf],
    pub probes: Option<Probes<'a>>,
    /// A build that has not run by then is left out.
    pub deadline: Option<Instant>,
}

impl Build<'_> {
    /// How long a step may take that needs at most `ceiling`. An error once the deadline has come.
    fn time_for(&self, ceiling: Duration) -> Result<Duration, String> {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        match left {
            Some(Duration::ZERO) => Err("time ran out".into()),
            left => Ok(left.map_or(ceiling, |left| left.min(ceiling))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Probes<'a> {
    /// Stands in for the source.
    pub source: &'a [u8],
    /// A C file that defines `void casewright_probe_flush(int tag)`.
    pub runtime: &'a str,
    /// The environment variable that names the file which the runtime writes.
    pub variable: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct Confirmation {
    /// Why the suite could not be run. All verdicts are then `Passed`, or `DoesNotCompile`.
    pub unconfirmed: Option<String>,
    /// One for each block.
    pub verdicts: Vec<Verdict>,
    /// What the probes wrote, if they ran. Each tag is the index of a block.
    pub probes: Option<String>,
    /// Builds that were left out, each with the reason.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// It ran to its end, but these assertions failed in some build.
    Failed(Vec<Failure>),
    /// It crashed, hung, or did not call its stubs as scripted; with the cause.
    Broke(String),
    DoesNotCompile(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// As the suite prints it: "mid(1, 2, 3) is 3, expected 2".
    pub message: String,
    /// The builds in which it failed.
    builds: Vec<&'static str>,
    /// Which of the block's lines holds the assertion.
    line: Option<usize>,
}

/// What [`repair`] made of a block.
#[derive(Clone, Debug, PartialEq)]
pub enum Repair {
    Unchanged,
    /// These assertions were dropped.
    Weakened(Vec<String>),
    /// The block must be left out, for this reason.
    Dropped(String),
}

impl Writer<'_> {
    /// Builds the blocks with clang's sanitizers and with `gcc -O2`, and runs them confined.
    pub fn confirm(&self, blocks: &[Block], build: &Build) -> Confirmation {
        let (toolchains, cannot_run) = toolchain::toolchains(&self.program.target);
        let trials =
            toolchains.iter().map(|toolchain| Trial { writer: self, blocks, build, toolchain });
        let outcomes: Vec<_> = thread::scope(|scope| {
            let running: Vec<_> =
                trials.map(|trial| scope.spawn(move || trial.outcome())).collect();
            running.into_iter().map(|trial| trial.join().expect("a trial does not panic")).collect()
        });
        let mut whole = Confirmation {
            verdicts: vec![Verdict::Passed; blocks.len()],
            ..Confirmation::default()
        };
        let mut failed = Vec::new();
        for (outcome, toolchain) in outcomes.into_iter().zip(&toolchains) {
            match outcome {
                Ok(part) => {
                    whole
                        .verdicts
                        .iter_mut()
                        .zip(part.verdicts)
                        .for_each(|(all, one)| all.add(one));
                    whole.probes = whole.probes.or(part.probes);
                    whole.skipped.extend(part.skipped);
                }
                Err(cause) => failed.push(format!("{}: {cause}", toolchain.name)),
            }
        }
        let none_ran = failed.len() == toolchains.len();
        let reasons = cannot_run.iter().chain(failed.first().filter(|_| none_ran));
        whole.unconfirmed = reasons.cloned().reduce(|one, other| format!("{one}; {other}"));
        whole.skipped.extend(failed.into_iter().filter(|_| !none_ran));

        // Without a step, the later ones would start from another state.
        let mut steps = whole.verdicts.iter_mut().zip(blocks).filter(|(_, block)| block.stateful);
        if let Some((_, lost)) = steps.find(|(verdict, block)| !verdict.is_repairable(block)) {
            steps.for_each(|(verdict, _)| {
                *verdict = Verdict::Broke(format!("it follows {}", lost.name))
            });
        }
        whole
    }

    /// Why the file that [`Self::render`] makes does not compile, if no compiler accepts it.
    /// [`Self::confirm`] builds the same blocks with a runner of its own.
    pub fn syntax_error(&self, blocks: &[Block], style: &Style, build: &Build) -> Option<String> {
        let (toolchains, _) = toolchain::toolchains(&self.program.target);
        let mut error = None;
        // GCC comes last, and starts fastest.
        for toolchain in toolchains.iter().rev() {
            let trial = Trial { writer: self, blocks, build, toolchain };
            error = Some(trial.check_syntax(style).err()?);
        }
        error
    }

    /// The verdict on a block that expects a call which the source no longer makes anywhere.
    fn obsolete(&self, block: &Block, stubs: &HashSet<&str>) -> Option<Verdict> {
        let gone = block.expected_stubs().find(|name| !stubs.contains(name))?;
        Some(match self.program.functions.iter().any(|function| function.name == gone) {
            true => Verdict::DoesNotCompile(format!("{gone} is no longer a stub")),
            false => Verdict::Broke(format!("missing call of {gone}")),
        })
    }
}

impl Verdict {
    /// What a build did that the test does not expect.
    pub fn difference(&self) -> Option<String> {
        match self {
            Verdict::Passed | Verdict::DoesNotCompile(_) => None,
            Verdict::Failed(failures) => {
                failures.first().map(|it| format!("{} ({})", it.message, it.builds.join(", ")))
            }
            Verdict::Broke(cause) => Some(cause.clone()),
        }
    }

    fn add(&mut self, other: Verdict) {
        match (&mut *self, other) {
            (Verdict::Broke(_) | Verdict::DoesNotCompile(_), _) | (_, Verdict::Passed) => {}
            (Verdict::Failed(known), Verdict::Failed(failures)) => {
                for failure in failures {
                    let same = |known: &&mut Failure| {
                        known.line == failure.line && known.argument() == failure.argument()
                    };
                    match known.iter_mut().find(same) {
                        Some(known) if known.builds.ends_with(&failure.builds) => {}
                        Some(known) => known.builds.extend(failure.builds),
                        None => known.push(failure),
                    }
                }
            }
            (_, other) => *self = other,
        }
    }

    fn is_repairable(&self, block: &Block) -> bool {
        !matches!(repair(&mut block.clone(), self), Repair::Dropped(_))
    }
}

impl Failure {
    /// The parameter of a stub that got another value than the script's.
    fn argument(&self) -> Option<&str> {
        self.message.strip_prefix("argument ")?.split(' ').next()
    }
}

/// Makes `block` pass by dropping the assertions that failed, if that is enough. No rebuild is needed.
pub fn repair(block: &mut Block, verdict: &Verdict) -> Repair {
    let failures = match verdict {
        Verdict::Passed => return Repair::Unchanged,
        Verdict::Broke(cause) | Verdict::DoesNotCompile(cause) => {
            return Repair::Dropped(cause.clone());
        }
        Verdict::Failed(failures) => failures,
    };
    let mut lines: Vec<Vec<Line>> = block.lines.iter().map(|line| vec![line.clone()]).collect();
    for failure in failures {
        match (
            failure.line.and_then(|index| Some((index, block.lines.get(index)?))),
            failure.argument(),
        ) {
            (Some((index, Line::Check { without, .. })), _) => {
                lines[index] = without.iter().cloned().map(Line::Plain).collect();
            }
            (Some((index, Line::Plain(_))), Some(argument)) => {
                lines[index].push(Line::Plain(format!("    IGNORE_ARGUMENT({argument});")));
            }
            _ => return Repair::Dropped(failure.message.clone()),
        }
    }
    block.lines = lines.concat();
    Repair::Weakened(failures.iter().map(|failure| failure.message.clone()).collect())
}
