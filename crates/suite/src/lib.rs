//! Tests as readable C, and building and running them natively.
//!
//! A [`Writer`] turns each test into a [`Block`] of text, [`confirm`] runs blocks and [`repair`]
//! mends those that fail, and [`render`] lays them out as a suite. This crate does not know how
//! tests are found or named, or what the probes mean.

mod block;
mod file;
mod literal;
mod names;
mod native;
mod spelling;
mod test;
mod text;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

pub use block::Block;
use ir::{FunctionId, GlobalId, Program, TypeId};
use names::Names;
pub use native::{Build, Confirmation, Failure, Probes, Repair, Verdict, can_run, repair};
pub use text::unique;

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

/// A test's inputs and outputs as short C-like text: `a = 1`, `bus->retries = 2`, `returns 3`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// Writes the tests of one program. Make one and use it for all of them.
pub struct Writer<'a> {
    program: &'a Program,
    names: Names<'a>,
    /// Identifiers that no local may have.
    taken: HashSet<String>,
    /// Names for the canonical forms of records.
    nameless: HashMap<TypeId, String>,
    stubs: HashMap<FunctionId, String>,
    /// What the code may do to each global that it does more with than read.
    uses: OnceLock<HashMap<GlobalId, file::Use>>,
    has_true: bool,
    has_errno: bool,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program) -> Self {
        let names = Names::new(program);
        Self {
            program,
            taken: spelling::taken_names(program),
            nameless: spelling::nameless_types(program),
            stubs: spelling::stub_names(program, &names),
            uses: OnceLock::new(),
            has_true: names.is_macro("true") && names.is_macro("false"),
            has_errno: names.is_macro("errno"),
            names,
        }
    }
}
