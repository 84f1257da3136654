//! Proofs that events cannot happen: by intervals where they suffice, else by a solver.

use ir::{Event, FunctionId, Program, Proof};
use smt::{Answer, Effort, Evaluator, Model, Session, Solver, Term};

use crate::encode::Encoder;
use crate::execute::{Executor, Mode};
use crate::goal::{Goals, Way};
use crate::graph::Node;
use crate::guard::Cause;
use crate::intervals::Intervals;
use crate::reason::{Refutation, label_of};
use crate::scope::{Plan, Scope};

/// The work, in instructions and nodes, after which a formula grows coarser instead of larger.
const BUDGET: usize = 24_000;
/// The same for a formula that takes in callers, which seldom pays and so must fail quickly.
const CALLERS_BUDGET: usize = 3_000;
/// The most work that intervals spend on one event, and the most attempts to shorten a reason.
const INTERVAL_WORK: usize = 150_000;
const MAX_TRIMS: usize = 40;
const MAX_SOLVER_TRIMS: usize = 10;
const MAX_MODELS: usize = 8;
/// The work of adding one node to a formula.
const BUILDING: usize = 6;
/// The in-process search for a solution gets less time than one exchange with the solver takes.
const GUESSWORK: u64 = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved(Proof),
    /// The formula has a solution, so more effort will not help. It admits more than real runs do.
    Possible,
    Unknown,
}

enum Unrefuted {
    Satisfiable,
    Undecided,
}

/// Answers questions on the events of one function. Its formulas are built at first need.
pub struct Prover<'p> {
    program: &'p Program,
    function: FunctionId,
    entries: Option<Vec<FunctionId>>,
    /// For any caller, then for the entries; the inner `None` where there is no sound formula.
    theories: [Option<Option<Theory>>; 2],
}

/// One formula, and what has been learnt of it.
struct Theory {
    goals: Goals,
    /// The entries that it assumes.
    entries: Vec<FunctionId>,
    encoder: Encoder,
    /// Done in this process since [`Prover::take_work`].
    work: usize,
    /// Sets of literals that the solver has refuted, and solutions that it has given.
    cores: Vec<Vec<Node>>,
    models: Vec<Model>,
}

impl<'p> Prover<'p> {
    pub fn new(program: &'p Program, function: FunctionId, scope: Scope) -> Self {
        let entries = match scope {
            Scope::AnyCaller => None,
            Scope::Entries(entries) => Some(entries.to_vec()),
        };
        Self { program, function, entries, theories: [None, None] }
    }

    /// Needs no solver, and takes microseconds once the formula is built.
    pub fn prove_by_intervals(&mut self, event: &Event) -> Option<Proof> {
        let program = self.program;
        (0..2).find_map(|level| self.theory(level, event)?.by_intervals(program, event))
    }

    /// The work done in this process since the last call, in steps of the interval analysis.
    pub fn take_work(&mut self) -> usize {
        self.theories
            .iter_mut()
            .flatten()
            .flatten()
            .map(|theory| std::mem::take(&mut theory.work))
            .sum()
    }

    /// A proof names entries only if it needs them.
    /// The solver reads the formula once for all of them, and keeps what it learns.
    pub fn prove_all(
        &mut self,
        events: &[Event],
        solver: &mut Solver,
        effort: Effort,
    ) -> Vec<Verdict> {
        let (program, mut verdicts) = (self.program, vec![Verdict::Unknown; events.len()]);
        for level in 0..2 {
            let mut session = solver.session();
            for (event, verdict) in events.iter().zip(&mut verdicts) {
                if matches!(verdict, Verdict::Proved(_)) {
                    continue;
                }
                if let Some(theory) = self.theory(level, event) {
                    *verdict = match theory.by_intervals(program, event) {
                        Some(proof) => Verdict::Proved(proof),
                        None => theory.by_solver(program, event, &mut session, effort),
                    };
                }
            }
        }
        verdicts
    }

    fn theory(&mut self, level: usize, event: &Event) -> Option<&mut Theory> {
        let (program, function) = (self.program, self.function);
        // That the code has no instruction for an event proves nothing about it.
        label_of(program, function, event)?;
        let build = || {
            let entries = if level == 0 { Vec::new() } else { self.entries.clone()? };
            let plan = match level {
                0 => Plan::alone(function),
                _ => Plan::from_entries(program, function, &entries)?,
            };
            let goals = over_approximate(program, function, plan)?;
            Some(Theory {
                work: BUILDING * goals.trace.graph.size(),
                goals,
                entries,
                encoder: Encoder::new(true),
                cores: vec![],
                models: vec![],
            })
        };
        self.theories[level].get_or_insert_with(build).as_mut()
    }
}

/// A formula that every run of `function` under `plan` satisfies.
pub fn over_approximate(program: &Program, function: FunctionId, plan: Plan) -> Option<Goals> {
    let is_alone = plan.roots.iter().all(|root| root.0 == function);
    let budget = if is_alone { BUDGET } else { CALLERS_BUDGET };
    let mut executor = Executor::new(program, Mode::Proof(function), budget);
    executor.route = plan.route;
    for (root, with_preconditions) in plan.roots {
        executor.run(root, with_preconditions);
    }
    (!executor.trace.incomplete).then(|| Goals::new(executor.trace))
}

impl Theory {
    fn by_intervals(&mut self, program: &Program, event: &Event) -> Option<Proof> {
        let ways = self.goals.ways(program, event)?;
        let (graph, mut work) = (&self.goals.trace.graph, 0);
        let total = &mut self.work;
        let mut refutes = |causes: &[Cause]| {
            ways.iter().all(|way| {
                let (literals, mut intervals) = (way.restricted(causes), Intervals::new(graph));
                let is_refuted = literals.contains(&Node::FALSE)
                    || work < INTERVAL_WORK && !intervals.assume(&literals);
                work += intervals.work;
                *total += intervals.work + literals.len();
                is_refuted
            })
        };
        let causes = causes_of(&ways);
        let core = match () {
            _ if refutes(&[Cause::Goal]) => vec![Cause::Goal],
            _ if refutes(&causes) => trim(causes, MAX_TRIMS, refutes),
            _ => return None,
        };
        Some(self.proof(program, event, &ways, &core, None))
    }

    fn by_solver(
        &mut self,
        program: &Program,
        event: &Event,
        session: &mut Session,
        effort: Effort,
    ) -> Verdict {
        let Some(ways) = self.goals.ways(program, event) else { return Verdict::Unknown };
        let core = match self.recall(&ways) {
            Some(core) => core,
            None => match self.check(&ways, &causes_of(&ways), session, effort) {
                Ok(core) => {
                    let effort = Effort { work: effort.work / 2, ..effort };
                    trim(core, MAX_SOLVER_TRIMS, |fewer| {
                        self.check(&ways, fewer, session, effort).is_ok()
                    })
                }
                Err(Unrefuted::Satisfiable) => return Verdict::Possible,
                Err(Unrefuted::Undecided) => return Verdict::Unknown,
            },
        };
        if let [way] = &ways[..] {
            self.cores.push(way.restricted(&core));
        }
        let assertions = self.assertions(&ways, &core);
        let script = smt::script(&self.encoder.terms, &assertions);
        Verdict::Proved(self.proof(program, event, &ways, &core, Some(script)))
    }

    /// The causes of a core that is already known to refute the only way.
    fn recall(&self, ways: &[Way]) -> Option<Vec<Cause>> {
        let [way] = ways else { return None };
        let cause = |node: &Node| Some(way.literals.iter().rfind(|literal| literal.0 == *node)?.1);
        let needed: Vec<Cause> =
            self.cores.iter().find_map(|core| core.iter().map(cause).collect())?;
        Some(causes_of(ways).into_iter().filter(|cause| needed.contains(cause)).collect())
    }

    /// One for each literal if there is one way, so that the solver can say which it needs.
    fn assertions(&mut self, ways: &[Way], causes: &[Cause]) -> Vec<Term> {
        let (graph, encoder) = (&self.goals.trace.graph, &mut self.encoder);
        if let [way] = ways {
            return way
                .restricted(causes)
                .into_iter()
                .map(|node| encoder.term(graph, node))
                .collect();
        }
        let each: Vec<Term> =
            ways.iter().map(|way| encoder.all(graph, &way.restricted(causes))).collect();
        vec![encoder.terms.any(each)]
    }

    /// Those of `causes` that suffice to refute every way, or else why they do not.
    fn check(
        &mut self,
        ways: &[Way],
        causes: &[Cause],
        session: &mut Session,
        effort: Effort,
    ) -> Result<Vec<Cause>, Unrefuted> {
        let assertions = self.assertions(ways, causes);
        let terms = &self.encoder.terms;
        let satisfies = |model: &Model| {
            let mut evaluator = Evaluator::new(terms, model);
            assertions.iter().all(|&assertion| evaluator.holds(assertion))
        };
        if self.models.iter().rev().take(MAX_MODELS).any(satisfies) {
            return Err(Unrefuted::Satisfiable);
        }
        let guess = self.encoder.guess(&assertions, GUESSWORK).map(Answer::Sat);
        match (guess.unwrap_or_else(|| session.check(terms, &assertions, effort)), ways) {
            (Answer::Sat(model), _) => {
                self.models.push(model);
                Err(Unrefuted::Satisfiable)
            }
            (Answer::Unknown, _) => Err(Unrefuted::Undecided),
            (Answer::Unsat, [way]) => {
                let (graph, encoder) = (&self.goals.trace.graph, &mut self.encoder);
                let is_needed = |cause: &Cause| {
                    let mut literals = way.literals.iter().filter(|literal| literal.1 == *cause);
                    literals.any(|literal| session.core().contains(&encoder.term(graph, literal.0)))
                };
                Ok(causes.iter().copied().filter(is_needed).collect())
            }
            (Answer::Unsat, _) => Ok(causes.to_vec()),
        }
    }

    fn proof(
        &self,
        program: &Program,
        event: &Event,
        ways: &[Way],
        core: &[Cause],
        script: Option<String>,
    ) -> Proof {
        let refutation = Refutation { program, trace: &self.goals.trace, event, ways, core };
        let (mut reason, preconditions) = (refutation.reason(), refutation.preconditions());
        let is_called = !self.goals.trace.reached.is_empty();
        if !self.entries.is_empty() && preconditions.is_empty() && is_called {
            let function = &program.functions[program.site(event).function].name;
            reason = format!("in every call of {function} that the entries make, {reason}");
        }
        Proof { event: event.clone(), reason, entries: self.entries.clone(), preconditions, script }
    }
}

/// Each once, outermost first, with the goal last.
fn causes_of(ways: &[Way]) -> Vec<Cause> {
    let mut seen = rustc_hash::FxHashSet::from_iter([Cause::Given, Cause::Goal]);
    let causes = ways.iter().flat_map(|way| &way.literals).map(|literal| literal.1);
    causes.filter(|&cause| seen.insert(cause)).chain([Cause::Goal]).collect()
}

/// Drops causes, many at a time and then singly, as long as the rest still `refutes`.
fn trim(
    mut core: Vec<Cause>,
    mut attempts: usize,
    mut refutes: impl FnMut(&[Cause]) -> bool,
) -> Vec<Cause> {
    // Often the last cause is impossible in itself.
    if core.len() > 2 && refutes(&core[core.len() - 1..]) {
        return core.split_off(core.len() - 1);
    }
    let mut width = if core.len() > 4 { core.len() / 2 } else { 1 };
    while width > 0 {
        let mut start = 0;
        while start < core.len() && core.len() > 1 && attempts > 0 {
            let end = core.len().min(start + width);
            let fewer = [&core[..start], &core[end..]].concat();
            attempts -= 1;
            if refutes(&fewer) {
                core = fewer;
            } else {
                start = end;
            }
        }
        width /= 2;
    }
    core
}
