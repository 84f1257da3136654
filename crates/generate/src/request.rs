//! What a user asks for.

use std::path::PathBuf;
use std::time::Duration;

pub use ir::Criterion;
use report::export::Export;
pub use search::Strategy;
pub use suite::Framework;

/// The values of an option, each with the name that users and reports give it.
pub type Names<T> = &'static [(&'static str, T)];

pub const CRITERIA: Names<Criterion> = &[
    ("statement", Criterion::Statement),
    ("branch", Criterion::Branch),
    ("mcdc", Criterion::Mcdc),
    ("def-use", Criterion::DefUse),
    ("path", Criterion::Path),
];

pub const FRAMEWORKS: Names<Framework> =
    &[("plain", Framework::Plain), ("unity", Framework::Unity), ("gtest", Framework::Gtest)];

pub const STRATEGIES: Names<Strategy> = &[
    ("mutation", Strategy::Mutation),
    ("avm", Strategy::Avm),
    ("concolic", Strategy::Concolic),
    ("chaining", Strategy::Chaining),
    ("genetic", Strategy::Genetic),
    ("relaxation", Strategy::Relaxation),
    ("linear", Strategy::Linear),
    ("bounded", Strategy::Bounded),
    ("intervals", Strategy::Intervals),
    ("partition", Strategy::Partition),
];

pub(crate) fn name_of<T: PartialEq>(names: Names<T>, value: &T) -> String {
    let named = names.iter().find(|(_, other)| other == value);
    named.expect("every value has a name").0.to_owned()
}

/// The C files, and how they are compiled.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Empty for all in `build`.
    pub files: Vec<PathBuf>,
    /// The folder that holds `compile_commands.json`.
    pub build: Option<PathBuf>,
    pub links: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub target: Option<String>,
    /// `None` for the nearest `casewright.toml`.
    pub config: Option<PathBuf>,
}

/// Which tests are wanted. Tests that were found for other goals are not kept.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// Empty for every function.
    pub functions: Vec<String>,
    pub criterion: Criterion,
    /// How often a path may go round a loop.
    pub loop_bound: u32,
    pub nested: bool,
    pub unique_cause: bool,
    pub strategies: Vec<Strategy>,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub sources: Sources,
    pub goal: Goal,
    pub out: PathBuf,
    pub framework: Framework,
    /// The ceiling for each entry.
    pub time: Duration,
    pub total_time: Option<Duration>,
    /// `None` for one on each core.
    pub jobs: Option<usize>,
    pub confirm: bool,
    /// Which of how many, from 1.
    pub shard: Option<(usize, usize)>,
    pub earlier: Earlier,
    pub exports: Vec<Export>,
    pub export_proofs: bool,
}

impl Request {
    /// For one file of Casewright's own, with its results beside it.
    pub(crate) fn trial(source: PathBuf) -> Self {
        Self {
            out: source.with_extension("out"),
            sources: Sources { files: vec![source], ..Sources::default() },
            goal: Goal::default(),
            framework: Framework::Plain,
            time: Duration::from_secs(60),
            total_time: None,
            jobs: Some(1),
            confirm: true,
            shard: None,
            earlier: Earlier::Keep,
            exports: Vec::new(),
            export_proofs: false,
        }
    }
}

/// What becomes of the tests that an earlier run wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earlier {
    /// A test whose result has changed is an error, and the suite stays as it is.
    Keep,
    /// A test whose result has changed is replaced.
    AcceptChanges,
    Discard,
}
