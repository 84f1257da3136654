//! The search for one entry, for one slice of work: what every strategy works through.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;
use ir::*;
use smt::Solver;
use vm::{Halt, History, Inputs, Machine, Run, Setting, Statics, Trace};

use crate::Options;
use crate::archive::{Archive, Seed, Witness};
use crate::feedback::{Feedback, Miss};
use crate::findings::Suspects;
use crate::ledger::{Goal, Ledger};
use crate::repair::Sequence;
use crate::replay::{MOST_FUEL, is_portable};
use crate::strategy::Experience;

/// Effort, in nanoseconds of a typical machine as estimated from what was done. Budgets count this
/// and never the clock, so that a seed always gives the same result.
pub type Work = u64;
pub const MILLISECOND: Work = 1_000_000;

pub fn work_in(time: Duration) -> Work {
    time.as_nanos().min(1 << 50) as Work
}

/// What a solver takes for each gate of a formula, before it starts to count its work.
const GATE: Work = 400;
const USUAL_FUEL: i64 = 5_000;

/// What stays the same for all entries of a file.
pub struct Context<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub interrupted: &'a AtomicBool,
    /// The functions that tests may call, in order of number.
    pub entries: Vec<FunctionId>,
    /// Those and all others that may be called from outside, which a proof must allow for.
    pub called: Vec<FunctionId>,
}

impl<'a> Context<'a> {
    pub fn new(
        program: &'a Program,
        options: &'a Options,
        interrupted: &'a AtomicBool,
        mut entries: Vec<FunctionId>,
    ) -> Self {
        entries.sort_unstable();
        let is_open = |&id: &FunctionId| {
            let function = &program.functions[id];
            let is_own = matches!(function.provenance, Provenance::Subject | Provenance::Project);
            is_own
                && function.code().is_some()
                && (!function.is_static || entries.binary_search(&id).is_ok())
        };
        let called = match options.entries.is_empty() {
            true => program
                .functions
                .ids()
                .filter(is_open)
                .chain(options.excluded.iter().copied())
                .collect(),
            false => options.entries.clone(),
        };
        Self { program, options, interrupted, entries, called }
    }

    pub fn is_entry(&self, function: FunctionId) -> bool {
        self.entries.binary_search(&function).is_ok()
    }

    pub fn must_stop(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
            || self.options.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Whether any arguments are fair for the function: a static one has only the callers in its file.
    pub fn is_public(&self, function: FunctionId) -> bool {
        !self.program.functions[function].is_static || !self.options.entries.is_empty()
    }
}

/// What an entry has learnt that spares later slices work.
#[derive(Default)]
pub struct Lore {
    /// The work of its earlier slices.
    pub spent: Work,
    pub suspects: Suspects,
    /// The values with which completed runs stopped reading each sequence.
    pub terminators: rustc_hash::FxHashMap<Sequence, Vec<Word>>,
    /// Events that intervals, or with `true` the solver, will never refute.
    pub unprovable: rustc_hash::FxHashSet<(Event, bool)>,
}

pub struct Search<'a> {
    pub context: &'a Context<'a>,
    pub program: &'a Program,
    pub ledger: &'a Ledger<'a>,
    pub entry: FunctionId,
    pub machine: Machine<'a>,
    pub feedback: Feedback<'a>,
    pub archive: Archive,
    pub rng: Rng,
    pub spent: Work,
    /// What this slice may spend, and when the clock ends it.
    pub budget: Work,
    pub ceiling: Instant,
    /// How many goals have been closed.
    pub closed: usize,
    /// The inputs that closed them.
    pub closers: Vec<Input>,
    pub proofs: Vec<Proof>,
    pub lore: Lore,
    /// What this slice has learnt about steering.
    pub experience: Experience,
    /// The open goals of functions that this entry can reach, vectors aside.
    pub targets: Vec<Goal>,
    solver: Option<Solver<'a>>,
    paid_for: smt::Statistics,
    lacks_pairs: bool,
    spent_on_long_runs: Work,
    pub met_statics: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        context: &'a Context<'a>,
        ledger: &'a Ledger<'a>,
        entry: FunctionId,
        inputs: Inputs,
        statics: Statics,
        seed: u64,
    ) -> Self {
        let program = context.program;
        let mut machine = Machine::new(program, entry, inputs);
        machine.set_statics(statics);
        let (mut feedback, reachable) = (Feedback::new(ledger, false), program.reachable(&[entry]));
        feedback.open_guides(entry);
        let targets = (0..ledger.open.len())
            .filter(|&goal| ledger.open[goal] && reachable[feedback.function(goal)])
            .collect();
        Self {
            context,
            program,
            ledger,
            entry,
            machine,
            feedback,
            archive: Archive::default(),
            rng: Rng::with_seed(seed),
            spent: 0,
            budget: 0,
            ceiling: Instant::now(),
            closed: 0,
            closers: Vec::new(),
            proofs: Vec::new(),
            lore: Lore::default(),
            experience: Experience::default(),
            targets,
            solver: None,
            paid_for: smt::Statistics::default(),
            lacks_pairs: ledger.pairings.entries().any(|(id, pairing)| {
                program.decisions[id].site.function == entry && pairing.unpaired() > 0
            }),
            spent_on_long_runs: 0,
            met_statics: false,
        }
    }

    /// Whether a strategy should return to the scheduler for good.
    pub fn exhausted(&self) -> bool {
        self.spent >= self.budget || self.context.must_stop() || Instant::now() >= self.ceiling
    }

    /// The most that one step should take. It grows with what the entry has had, so that no dear
    /// step holds up a search that quick ones were about to finish.
    pub fn stride(&self) -> Work {
        (MILLISECOND + (self.lore.spent + self.spent) / 3).min(self.budget / 3)
    }

    /// Takes the solver, which starts at its first query. Hand it back with [`Search::keep_solver`].
    pub fn take_solver(&mut self) -> Option<Solver<'a>> {
        let solver = self.solver.take().or_else(|| Solver::new(self.context.interrupted).ok())?;
        self.paid_for = solver.statistics();
        Some(solver)
    }

    pub fn keep_solver(&mut self, solver: Solver<'a>) {
        let (now, paid) = (solver.statistics(), self.paid_for);
        let started = paid.queries == 0 && now.queries > 0;
        self.spent += MILLISECOND * (8 * Work::from(started) + 2 * (now.queries - paid.queries))
            + GATE * (now.gates - paid.gates);
        self.solver = Some(solver);
    }

    /// A solver effort that the clock cannot carry past this slice's ceiling.
    pub fn effort(&self, work: u32) -> smt::Effort {
        smt::Effort::work(work).within(self.ceiling.saturating_duration_since(Instant::now()))
    }

    /// The same, for a formula that is worth one stride at most, unless no other strategy waits.
    pub fn modest_effort(&self, work: u32) -> smt::Effort {
        let alone = !self.context.options.strategies.is_empty();
        smt::Effort {
            gates: if alone { u64::MAX } else { self.stride() / GATE },
            ..self.effort(work)
        }
    }

    fn charge(&mut self, run: &Run) {
        self.spent += cost(run, &self.machine);
        self.met_statics |= run.stateful;
    }

    /// Runs an input without keeping it.
    #[inline]
    pub fn run(&mut self, layers: &[&[(SlotId, Word)]], fuel: i64) -> Run {
        self.feedback.clear();
        let run = self.machine.run(
            layers,
            Setting { fuel, exact: false, perturbed: false },
            &mut self.feedback,
        );
        self.charge(&run);
        run
    }

    /// Runs `parent` with `changes`, mends the pointers that it trips over, and keeps it if it
    /// has any merit. The feedback then describes that run.
    pub fn attempt(&mut self, parent: &Seed, changes: &[(SlotId, Word)]) -> Option<Arc<Seed>> {
        let fuel = fuel_for(parent);
        let mut run = self.run(&[&parent.input, changes], fuel);
        if let Err(Halt::Fault(fault)) = run.end {
            self.suspect(fault);
            run = self.repair(run, &parent.input, changes, fuel);
        }
        if matches!(run.end, Err(Halt::OutOfFuel | Halt::TooLarge)) {
            run = self.terminate(run, fuel);
        }
        if run.end == Err(Halt::OutOfFuel) && self.deserves_more_fuel() {
            let (before, input) = (self.spent, self.machine.input());
            run = self.run(&[&parent.input, changes, &input], (fuel * 16).min(MOST_FUEL));
            if run.end == Err(Halt::OutOfFuel)
                && self.archive.corpus.iter().all(|seed| seed.failure.is_some())
            {
                run = self.run(&[&parent.input, changes, &input], MOST_FUEL);
            }
            if run.end == Err(Halt::OutOfFuel) {
                self.suspect(Fault::EndlessLoop);
            }
            self.spent_on_long_runs += self.spent - before;
        }

        let mut usable = run.completed();
        let closes = usable && self.hits_open_goal();
        if closes {
            let input = self.machine.input();
            if run.fragile {
                self.spent += 20_000 + 10 * run.steps as Work;
                usable = is_portable(&mut self.machine, &mut self.feedback, &input, run.steps);
            }
            if usable {
                let gain =
                    self.feedback.hit.iter().filter(|&&goal| self.feedback.is_wanted(goal)).count();
                self.closed += gain;
                self.feedback.close_hits();
                self.archive.prune(&self.feedback);
                // A new vector makes its partners goals, and this input is their first witness.
                self.run(&[&input], 2 * run.steps + 100);
                self.closers.extend((gain > 0).then_some(input));
            }
        }
        let known = self.archive.corpus.len();
        let kept = self.archive.offer(&self.machine, &self.feedback, &run, usable);
        if usable && self.archive.corpus.len() > known {
            self.note_terminators();
        }
        kept
    }

    /// The last run, a child of `parent`, as something to go on from though the archive did not keep it.
    pub fn last_seed(&self, parent: &Seed) -> Seed {
        Seed {
            input: self.machine.input(),
            reads: self.machine.reads().to_vec(),
            steps: parent.steps,
            failure: None,
        }
    }

    fn hits_open_goal(&self) -> bool {
        self.feedback.hit.iter().any(|&goal| self.feedback.is_open(goal))
    }

    fn deserves_more_fuel(&self) -> bool {
        self.spent_on_long_runs <= self.spent / 5
            && (self.hits_open_goal() || self.archive.corpus.is_empty())
    }

    /// Runs a seed again, and returns every miss in order.
    pub fn misses_of(&mut self, seed: &Seed) -> Vec<Miss> {
        self.feedback.log = Some(Vec::new());
        self.run(&[&seed.input], fuel_for_replay(seed));
        let log = self.feedback.log.take().unwrap_or_default();
        self.spent += 25 * log.len() as Work;
        log
    }

    /// Runs a seed with `changes`, and returns its path condition and every miss in order.
    pub fn trace(&mut self, seed: &Seed, changes: &[(SlotId, Word)]) -> (Trace, Vec<Miss>) {
        self.feedback.clear();
        self.feedback.log = Some(Vec::new());
        let setting = Setting { fuel: fuel_for_replay(seed), exact: false, perturbed: false };
        let (run, trace) = self.machine.trace(&[&seed.input, changes], setting, &mut self.feedback);
        self.charge(&run);
        self.spent += 3_000 + 25 * run.steps as Work + 250 * trace.terms.count() as Work;
        (trace, self.feedback.log.take().unwrap_or_default())
    }

    /// Runs a seed, and returns its history and every miss in order.
    pub fn narrate(&mut self, seed: &Seed) -> (Run, History, Vec<Miss>) {
        self.feedback.clear();
        self.feedback.log = Some(Vec::new());
        let setting = Setting { fuel: fuel_for_replay(seed), exact: false, perturbed: false };
        let (run, history) = self.machine.narrate(&[&seed.input], setting, &mut self.feedback);
        self.charge(&run);
        self.spent += 3_000 + 30 * history.steps.len() as Work;
        (run, history, self.feedback.log.take().unwrap_or_default())
    }

    /// An open goal that some run came near, more often one in the entry itself.
    pub fn pick_witness(&mut self) -> Option<(Goal, Witness)> {
        let witnesses = &self.archive.witnesses;
        let mut picks =
            (0..3).filter_map(|_| witnesses.iter().nth(self.rng.usize(..witnesses.len().max(1))));
        let first = picks.next()?;
        let (&goal, witness) = std::iter::once(first)
            .chain(picks)
            .find(|pick| self.feedback.function(*pick.0) == self.entry)
            .unwrap_or(first);
        Some((goal, witness.clone()))
    }

    pub fn accept_proof(&mut self, goal: Goal, proof: Proof) {
        self.feedback.exclude(goal, &proof.event);
        self.archive.prune(&self.feedback);
        self.closed += 1;
        self.proofs.push(proof);
    }

    /// Whether the entry lacks pairs in a decision that this search may not have reached yet.
    fn seeks_vectors(&self) -> bool {
        self.lacks_pairs && !self.archive.witnesses.is_empty()
    }

    /// Whether anything that this entry could still do is wanted.
    pub fn has_open_goals(&mut self) -> bool {
        while self.targets.pop_if(|goal| !self.feedback.is_open(*goal)).is_some() {}
        let statements = crate::ledger::first_statement(self.program);
        match self.context.options.criterion {
            Criterion::Statement => self.targets.last().is_some_and(|&goal| goal >= statements),
            _ => {
                !self.targets.is_empty()
                    || self
                        .archive
                        .witnesses
                        .keys()
                        .next_back()
                        .is_some_and(|&goal| self.feedback.is_vector(goal))
                    || self.seeks_vectors()
            }
        }
    }
}

/// What the machine's last run took.
pub fn cost(run: &Run, machine: &Machine) -> Work {
    120 + 6 * run.steps.max(0) as Work + 70 * machine.reads().len() as Work
}

fn fuel_for(parent: &Seed) -> i64 {
    match parent.failure {
        Some((Halt::OutOfFuel, _)) => USUAL_FUEL,
        _ => (USUAL_FUEL + 2 * parent.steps).min(MOST_FUEL),
    }
}

fn fuel_for_replay(seed: &Seed) -> i64 {
    fuel_for(seed).min(100_000)
}
