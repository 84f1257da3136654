//! Complete solving, by another program.

mod backend;
mod integers;
mod process;
mod session;
mod smtlib;

use std::ffi::OsStr;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::{Answer, Binary, Evaluator, Model, Node, Term, Terms};
use backend::Backend;
pub use backend::Error;
pub use integers::Integers;
use process::{Failure, Patience};
pub use session::Session;
use smtlib::Writer;
pub use smtlib::script;

/// The cache starts afresh once its queries take this many bytes.
const CACHE_CAP: usize = 16 << 20;

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// In Z3's units of work, which do not depend on the machine or its load. A second is a few
    /// million.
    pub work: u32,
    /// The process is killed after this long, whatever work is left.
    pub ceiling: Duration,
    /// [`Solver::check`] does not attempt a larger circuit.
    pub gates: u64,
}

impl Effort {
    /// With a ceiling that only a solver that hangs should meet.
    pub const fn work(work: u32) -> Self {
        Self { work, ceiling: Duration::from_micros(5_000_000 + 10 * work as u64), gates: u64::MAX }
    }

    /// The same work, given up after `time` at the latest.
    pub fn within(self, time: Duration) -> Self {
        Self { ceiling: self.ceiling.min(time), ..self }
    }
}

/// What a solver has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Those that went to a process.
    pub queries: u64,
    pub cached: u64,
    /// Their size as circuits. Building those is work that no solver counts.
    pub gates: u64,
    /// Queries that the clock or an interrupt ended, so that another run may answer them.
    pub stopped: u64,
    /// Queries on which a process died or broke the protocol.
    pub failed: u64,
}

/// An earlier answer, with values in the order of the query's variables.
enum Cached {
    Sat(Vec<u128>),
    Unsat,
    Unknown { work: u32 },
}

/// An SMT solver in a child process, which starts at the first query and is replaced if it hangs
/// or dies. The process ends with the thread that started it, at the latest.
pub struct Solver<'a> {
    backends: Vec<Backend>,
    interrupted: &'a AtomicBool,
    cache: FxHashMap<String, Cached>,
    cache_bytes: usize,
    statistics: Statistics,
}

impl<'a> Solver<'a> {
    /// Uses the program that `CASEWRIGHT_SOLVER` names, or else Yices, Bitwuzla and Z3 as far as
    /// they are on `PATH`. Once `interrupted` is set, every answer is [`Answer::Unknown`].
    pub fn new(interrupted: &'a AtomicBool) -> Result<Self, Error> {
        Ok(Self::with(Backend::find()?, interrupted))
    }

    pub fn named(program: impl AsRef<OsStr>, interrupted: &'a AtomicBool) -> Result<Self, Error> {
        Ok(Self::with(vec![Backend::named(program.as_ref())?], interrupted))
    }

    fn with(backends: Vec<Backend>, interrupted: &'a AtomicBool) -> Self {
        let (cache, statistics) = Default::default();
        Self { backends, interrupted, cache, cache_bytes: 0, statistics }
    }

    /// The names and versions of the programs in use that answer, such as `Z3 4.8.12`.
    pub fn version(&mut self) -> String {
        let patience = self.patience(Effort::work(0));
        let versions = self.backends.iter_mut().filter_map(|backend| {
            let version = backend.version(patience).inspect_err(|_| backend.stop());
            backend.forget();
            version.ok()
        });
        versions.collect::<Vec<_>>().join(", ")
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// For many queries on one large formula. The terms may grow, but not be cleared, meanwhile.
    pub fn session(&mut self) -> Session<'_, 'a> {
        Session::new(self)
    }

    /// Whether all of `assertions` can hold. A model gives every variable under them a value.
    ///
    /// The query is split into independent parts, each part goes to the cache and then to the
    /// process with the whole `effort`, and a model is checked by evaluation.
    pub fn check(&mut self, terms: &Terms, assertions: &[Term], effort: Effort) -> Answer {
        let patience = self.patience(effort);
        let conjuncts = terms.conjuncts(assertions);
        if conjuncts.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        let mut model = Some(Model::new());
        // Callers put what is in doubt last.
        for part in terms.independent(&conjuncts).iter().rev() {
            match self.cached(terms, part, effort, patience) {
                Answer::Sat(values) => model.iter_mut().for_each(|all| all.extend(values.iter())),
                Answer::Unsat => return Answer::Unsat,
                Answer::Unknown => model = None,
            }
        }
        model.map_or(Answer::Unknown, |model| validated(terms, &conjuncts, model))
    }

    fn cached(
        &mut self,
        terms: &Terms,
        part: &[Term],
        effort: Effort,
        patience: Patience,
    ) -> Answer {
        let gates = gates(terms, part);
        if gates > effort.gates {
            return Answer::Unknown;
        }
        let mut writer = Writer::default();
        let commands = writer.assert(terms, part);
        let keys = writer.variables.iter().map(|&(key, _)| key);
        let known = match self.cache.get(&commands) {
            Some(Cached::Sat(values)) => {
                Some(Answer::Sat(keys.clone().zip(values.clone()).collect()))
            }
            Some(Cached::Unsat) => Some(Answer::Unsat),
            Some(&Cached::Unknown { work }) if work >= effort.work => Some(Answer::Unknown),
            _ => None,
        };
        if let Some(answer) = known {
            self.statistics.cached += 1;
            return answer;
        }
        self.statistics.gates += gates;
        let Some(answer) = self.ask(&commands, &writer, effort, patience) else {
            return Answer::Unknown;
        };
        let entry = match &answer {
            Answer::Sat(model) => Cached::Sat(keys.filter_map(|key| model.get(key)).collect()),
            Answer::Unsat => Cached::Unsat,
            Answer::Unknown => Cached::Unknown { work: effort.work },
        };
        if self.cache_bytes > CACHE_CAP {
            self.cache.clear();
            self.cache_bytes = 0;
        }
        self.cache_bytes += commands.len();
        self.cache.insert(commands, entry);
        answer
    }

    /// The answer of the first program that can take the query and does not break on it.
    fn ask(
        &mut self,
        commands: &str,
        writer: &Writer,
        effort: Effort,
        patience: Patience,
    ) -> Option<Answer> {
        for index in 0..self.backends.len() {
            if writer.has_floats && !self.backends[index].has_floats() {
                continue;
            }
            let query = |backend: &mut Backend| backend.check(commands, writer, effort, patience);
            match self.attempt(index, patience, query) {
                Err(Failure::Broken) => {}
                result => return result.ok(),
            }
        }
        None
    }

    /// Runs one query, and ends the process if that fails.
    fn attempt<T>(
        &mut self,
        index: usize,
        patience: Patience,
        query: impl FnOnce(&mut Backend) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.statistics.queries += 1;
        let backend = &mut self.backends[index];
        let result = if patience.is_over() { Err(Failure::Stopped) } else { query(backend) };
        result.inspect_err(|failure| {
            backend.stop();
            match failure {
                Failure::Stopped => self.statistics.stopped += 1,
                Failure::Broken => self.statistics.failed += 1,
            }
        })
    }

    fn patience(&self, effort: Effort) -> Patience<'a> {
        let ceiling = effort.ceiling.min(Duration::from_secs(u32::MAX.into()));
        Patience { deadline: Instant::now() + ceiling, interrupted: self.interrupted }
    }
}

/// Roughly how large a circuit the assertions make.
fn gates(terms: &Terms, assertions: &[Term]) -> u64 {
    use Binary::*;
    let size = |term: Term| {
        let squared = |operand: Term| 6 * u64::from(terms.width(operand)).pow(2);
        match terms.node(term) {
            Node::Binary(Mul | MulOverflows, a, b)
                if terms.as_const(a).or(terms.as_const(b)).is_none() =>
            {
                squared(a)
            }
            Node::Binary(UDiv | URem | SDiv | SRem | FloatMul | FloatDiv, a, _) => squared(a),
            _ => terms.width(term).into(),
        }
    };
    terms.cone(assertions).into_iter().map(size).sum()
}

/// A solver may choose freely where a value is unspecified, and may be wrong.
fn validated(terms: &Terms, assertions: &[Term], model: Model) -> Answer {
    let mut evaluator = Evaluator::new(terms, &model);
    let holds = assertions.iter().all(|&assertion| evaluator.holds(assertion));
    if holds { Answer::Sat(model) } else { Answer::Unknown }
}
