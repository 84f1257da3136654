//! Loops: unrolled where that ends, and otherwise, in a proof, run once from any later round.

use std::collections::BTreeSet;

use ir::{Int, Reg, Relation, Scalar};

use super::invariants::Carried;
use super::memory::{Change, Checkpoint};
use super::{Edge, Executor, Frame, Mode, Pass, State};
use crate::flow::Loop;
use crate::guard::Cause;

/// The most rounds of a counted loop that are unrolled.
const PROOF_ROUNDS: u32 = 65;
const WITNESS_ROUNDS: u32 = 1100;
/// The first rounds that are run one by one where paths or def-use pairs tell them apart.
const PEELED_ROUNDS: u32 = 4;
/// How often the set of places that a loop changes may grow before it is taken to be all of them.
const GUESSES: usize = 2;

impl Executor<'_> {
    /// Returns the edges that leave the loop.
    pub(super) fn run_loop(
        &mut self,
        frame: &Frame,
        of: &Loop,
        mut entering: Vec<Edge>,
    ) -> Vec<Edge> {
        if let Mode::Witness { unroll } = self.mode {
            return self.unroll(frame, of, entering, WITNESS_ROUNDS, unroll).0;
        }
        let name = (frame.function, *of.span.start());
        if self.has_budget() && !self.open_ended.contains(&name) {
            let start = self.checkpoint();
            let (exits, ended) = self.unroll(frame, of, entering.clone(), PROOF_ROUNDS, 0);
            if ended {
                return exits;
            }
            self.open_ended.insert(name);
            self.roll_back(&start);
        }
        let mut exits = Vec::new();
        for _ in 0..if self.program.derived_cases > 0 { PEELED_ROUNDS } else { 0 } {
            if !self.has_budget() {
                break;
            }
            let ([again, leaving], _) = self.round(frame, of, entering);
            exits.extend(leaving);
            if again.is_empty() {
                return exits;
            }
            entering = again;
        }
        exits.extend(self.summarise(frame, of, &entering));
        exits
    }

    /// Returns the edges that repeat the loop, then those that leave it.
    fn round(&mut self, frame: &Frame, of: &Loop, edges: Vec<Edge>) -> ([Vec<Edge>; 2], bool) {
        let mut pass = Pass { span: of.span.clone(), is_counted: false };
        let (mut again, exits): (Vec<Edge>, _) = (self.pass(frame, &mut pass, &of.inner, edges))
            .into_iter()
            .partition(|edge| edge.repeats && of.heads.contains(&edge.target));
        again.iter_mut().for_each(|edge| edge.repeats = false);
        ([again, exits], pass.is_counted)
    }

    /// Returns the exits so far, and whether no path is still in the loop.
    fn unroll(
        &mut self,
        frame: &Frame,
        of: &Loop,
        mut edges: Vec<Edge>,
        rounds: u32,
        mut uncounted: u32,
    ) -> (Vec<Edge>, bool) {
        // Half of what is left stays for the code that follows.
        let limit = self.spent() + self.budget.saturating_sub(self.spent()) / 2;
        let mut exits = Vec::new();
        for round in 0..rounds {
            let ([again, leaving], is_counted) = self.round(frame, of, edges);
            exits.extend(leaving);
            edges = again;
            if edges.is_empty()
                || !is_counted && uncounted == 0
                || round > 0 && self.spent() > limit
            {
                break;
            }
            uncounted -= u32::from(!is_counted);
        }
        (exits, edges.is_empty())
    }

    /// Runs one round from a state that stands for the start of every round: all that the loop
    /// changes is arbitrary. What it changes is guessed, and the guess checked by the round itself.
    fn summarise(&mut self, frame: &Frame, of: &Loop, entering: &[Edge]) -> Vec<Edge> {
        let before = self.merge(entering.iter().map(|edge| edge.state.clone()).collect(), None);
        let code = frame.code;
        let assigned: BTreeSet<Reg> =
            of.span.clone().filter_map(|at| code.written(&code.insts[at as usize])).collect();
        let is_live = |reg: &Reg| {
            let mut live = of.heads.iter().filter_map(|&head| frame.flow.live(head));
            live.any(|live| live.contains(reg.0 as usize))
        };
        let carried: Vec<Reg> = assigned.iter().copied().filter(is_live).collect();
        let mut changes = BTreeSet::new();
        for guess in 0.. {
            let is_last = guess == GUESSES || !self.has_budget();
            if is_last {
                changes = self.expose_all();
            }
            self.escape_carried(&before, &carried);
            let start = self.checkpoint();
            changes.iter().for_each(|&change| self.scramble(before.guard, change));
            let mut state = State { observed: Vec::new(), ..before.clone() };
            assigned.iter().for_each(|reg| state.registers[reg.0 as usize] = None);
            let mut variables = Vec::new();
            for &reg in &carried {
                let variable = self.arbitrary(code.registers[reg].ty);
                state.registers[reg.0 as usize] = Some(variable);
                variables.push(Carried { reg, variable });
            }
            let starts = self.starts(of, entering, &state);
            let ([again, exits], _) = self.round(frame, of, starts);
            again.iter().for_each(|edge| self.escape_carried(&edge.state, &carried));
            if is_last || !self.grow(&mut changes, &start) {
                self.confine(frame, of, &variables, &before, &again);
                return exits;
            }
            self.roll_back(&start);
        }
        unreachable!("the last guess is always kept")
    }

    /// A pointer that is carried into the next round is there of unknown origin.
    fn escape_carried(&mut self, state: &State, carried: &[Reg]) {
        let values = carried.iter().filter_map(|reg| state.registers[reg.0 as usize]);
        values.for_each(|value| self.escape(value));
    }

    /// Adds what has changed since `start`; true if the round that ran since then missed any of it.
    fn grow(&self, changes: &mut BTreeSet<Change>, start: &Checkpoint) -> bool {
        let known = changes.len();
        changes.extend(self.changes_since(start));
        changes.len() > known || self.has_escaped_since(start)
    }

    /// Every way in which a round can begin: at each head, or by a jump into the body.
    fn starts(&mut self, of: &Loop, entering: &[Edge], later: &State) -> Vec<Edge> {
        let at_head = |&target| Edge { target, repeats: false, state: later.clone() };
        let sideways = entering.iter().filter(|edge| !of.heads.contains(&edge.target)).cloned();
        let mut starts: Vec<Edge> = of.heads.iter().map(at_head).chain(sideways).collect();
        if starts.len() > 1 {
            let choice = self.arbitrary(Scalar::Int(Int { bits: 32, signed: false }));
            for (number, Edge { state, .. }) in (0..).zip(&mut starts) {
                let chosen = self.trace.graph.compare_with(Relation::Eq, choice, number);
                let guard = self.trace.guards.extend(state.guard, chosen, Cause::Given, None);
                state.guard = guard.expect("a fresh variable can have any value");
            }
        }
        starts
    }
}
