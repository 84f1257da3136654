//! The alternating variable method (Korel): probe one input by a step, and while the distance to
//! the goal falls, double the step.

use ir::*;
use rustc_hash::FxHashMap;

use super::Tactic;
use crate::archive::Seed;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};
use crate::values::neighbour;

/// Only the inputs that were read last before the comparison are probed.
const MOST_VARIABLES: usize = 32;
const LONGEST_DESCENT: Work = MILLISECOND;

#[derive(Default)]
pub struct Avm {
    /// For each goal, the witness that its last descent ended on.
    ended_on: FxHashMap<Goal, u64>,
}

impl Tactic<'_> for Avm {
    fn step(&mut self, search: &mut Search) -> bool {
        let witnesses = search
            .archive
            .witnesses
            .iter()
            .filter(|(_, witness)| witness.comparison.is_some_and(|c| c.ty != Scalar::Pointer));
        let fresh =
            witnesses.filter(|(goal, witness)| self.ended_on.get(goal) != Some(&witness.serial));
        let Some((&goal, witness)) = fresh.min_by_key(|(goal, _)| self.ended_on.get(goal)) else {
            return false;
        };
        let witness = witness.clone();
        let reads = witness.seed.reads[..witness.reads.min(witness.seed.reads.len())].iter().rev();
        let mut values: Input =
            reads.take(MOST_VARIABLES).map(|read| (read.slot, read.value)).collect();
        values.retain(|(slot, _)| search.machine.shape().slots[*slot].scalar() != Scalar::Pointer);

        let mut descent = Descent {
            seed: &witness.seed,
            goal,
            distance: witness.score.0,
            moved: Input::new(),
            end: search.spent + LONGEST_DESCENT,
        };
        let mut stuck = 0;
        for index in (0..values.len()).cycle() {
            stuck = if descent.descend(search, &mut values[index]) { 0 } else { stuck + 1 };
            if stuck == values.len() || descent.is_over(search) {
                break;
            }
        }
        self.ended_on
            .insert(goal, search.archive.witnesses.get(&goal).map_or(0, |witness| witness.serial));
        true
    }
}

struct Descent<'s> {
    seed: &'s Seed,
    goal: Goal,
    distance: f64,
    moved: Input,
    end: Work,
}

impl Descent<'_> {
    fn is_over(&self, search: &Search) -> bool {
        self.distance == 0.0 || search.spent >= self.end
    }

    /// Keeps the new value if it comes nearer.
    fn probe(&mut self, search: &mut Search, variable: &mut (SlotId, Word), value: Word) -> bool {
        if value == variable.1 || self.is_over(search) {
            return false;
        }
        self.moved.push((variable.0, value));
        search.attempt(self.seed, &self.moved);
        self.moved.pop();
        let Some(distance) =
            search.feedback.distance(self.goal).filter(|&distance| distance < self.distance)
        else {
            return false;
        };
        (self.distance, variable.1) = (distance, value);
        self.moved.retain(|moved| moved.0 != variable.0);
        self.moved.push(*variable);
        true
    }

    /// Moves one variable as far as it helps; false if it does not help at all.
    fn descend(&mut self, search: &mut Search, variable: &mut (SlotId, Word)) -> bool {
        let (ty, start) = (search.machine.shape().slots[variable.0].scalar(), variable.1);
        let shifted = |word: Word, step: f64| match ty {
            Scalar::Int(int) => word.saturating_add(step as Word).clamp(int.min(), int.max()),
            Scalar::Float(float) if step == 0.0 => {
                neighbour(Scalar::Float(float), word, step.is_sign_positive())
            }
            Scalar::Float(float) => float.word(float.value(word) + step),
            Scalar::Pointer => word,
        };
        // A division or a coarse float can hide a small step. Zero is a float's smallest.
        let firsts: &[f64] = if matches!(ty, Scalar::Int(_)) {
            &[1.0, 64.0]
        } else {
            &[1.0, 1e-3, 1e-6, 1e-9, 1e-12, 0.0]
        };
        for mut step in firsts.iter().flat_map(|&first| [first, -first]) {
            let first = step;
            while self.probe(search, variable, shifted(variable.1, step)) {
                step *= 2.0;
            }
            // The best value now lies within the last step, either way.
            while step.abs() > first.abs() {
                step /= 2.0;
                let _ = self.probe(search, variable, shifted(variable.1, step))
                    || self.probe(search, variable, shifted(variable.1, -step));
            }
        }
        variable.1 != start
    }
}
