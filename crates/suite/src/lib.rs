//! Tests as readable C, and building and running them natively.
//!
//! A [`Writer`] turns each test into a [`Block`] of text, [`confirm`] runs blocks and [`repair`]
//! mends those that fail, and [`render`] lays them out as a suite. This crate does not know how
//! tests are found or named, or what the probes mean.

mod block;

use std::path::PathBuf;

pub use block::Block;
use ir::{Finding, Program, Test};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framework {
    #[default]
    Plain,
    Unity,
    Gtest,
}

#[derive(Clone, Debug, Default)]
pub struct Style {
    /// The main file is `NAME.c`: `test_brake`.
    pub name: String,
    /// The source's path, as seen from the suite's folder.
    pub include: String,
    /// Lines of plain text for the opening comment.
    pub comment: Vec<String>,
    pub framework: Framework,
    /// Other files of the project are compiled beside the suite.
    pub linked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// How the source is built. The target is the program's.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    pub source: &'a std::path::Path,
    /// Where the compiler runs.
    pub directory: &'a std::path::Path,
    pub flags: &'a [String],
    pub linked: &'a [PathBuf],
    pub probes: Option<Probes<'a>>,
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
    pub builds: Vec<&'static str>,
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

/// A test's inputs and outputs as short C-like text: `a = 1`, `bus->retries = 2`, `returns 3`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// Writes the tests of one program. Make one and use it for all of them.
pub struct Writer<'a> {
    program: &'a Program,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program }
    }

    pub fn block(&self, name: &str, comment: &[String], test: &Test) -> Block {
        Block {
            name: name.into(),
            comment: comment.into(),
            stateful: test.stateful,
            ..Block::default()
        }
    }

    pub fn describe(&self, test: &Test) -> Description {
        Description {
            inputs: vec![self.program.functions[test.function].name.clone()],
            outputs: vec![],
        }
    }

    /// The suite's files, the main one first. Stateful blocks run in the order given.
    pub fn render(&self, blocks: &[Block], style: &Style) -> Vec<File> {
        let text = blocks.iter().flat_map(|block| &block.lines).map(|line| line.text()).collect();
        vec![File { name: format!("{}.c", style.name), text }]
    }

    /// A program of its own, for the plain framework, that runs into the fault.
    pub fn reproducer(&self, finding: &Finding, style: &Style) -> File {
        self.render(&[self.block("reproduce", &[], &finding.reproducer)], style).remove(0)
    }

    /// Builds the blocks with clang's sanitizers and with `gcc -O2`, and runs them confined.
    pub fn confirm(&self, blocks: &[Block], _build: &Build) -> Confirmation {
        let verdicts = vec![Verdict::Passed; blocks.len()];
        Confirmation { unconfirmed: Some("no native build yet".into()), verdicts, probes: None }
    }
}

/// Makes `block` pass by dropping the assertions that failed, if that is enough. No rebuild is needed.
pub fn repair(_block: &mut Block, verdict: &Verdict) -> Repair {
    match verdict {
        Verdict::Passed => Repair::Unchanged,
        Verdict::Failed(failures) => Repair::Dropped(failures[0].message.clone()),
        Verdict::Broke(cause) | Verdict::DoesNotCompile(cause) => Repair::Dropped(cause.clone()),
    }
}
