//! A genetic algorithm for one goal at a time (GADGET).

use ir::*;

use super::Tactic;
use super::mutation::Mutator;
use crate::archive::Seed;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search};

const POPULATION: usize = 24;
const GENERATIONS: usize = 8;

#[derive(Default)]
pub struct Genetic {
    mutator: Mutator,
}

struct Individual {
    seed: Seed,
    /// Lower is fitter: the distance to the goal, then how little else the run hit.
    fitness: (f64, isize),
}

impl Tactic<'_> for Genetic {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((goal, witness)) = search.pick_witness() else { return false };
        let recent = search.archive.corpus.iter().rev().take(POPULATION / 2).cloned();
        let founders: Vec<_> = std::iter::once(witness.seed).chain(recent).collect();
        let mut population: Vec<Individual> =
            founders.iter().map(|seed| grow(search, goal, seed, &[])).collect();
        let end = search.spent + 3 * MILLISECOND;
        for _ in 0..GENERATIONS * POPULATION {
            if !search.feedback.is_open(goal) || search.spent >= end {
                break;
            }
            let [mother, father] = [(); 2].map(|()| tournament(search, &population));
            // One-point crossover in the order of reading keeps a working start whole.
            let cut = search.rng.usize(..=father.input.len());
            let mut changes: Input =
                if search.rng.bool() { father.input[cut..].to_vec() } else { Input::new() };
            for _ in 0..search.rng.usize(1..=3) {
                self.mutator.mutate(search, mother, usize::MAX, &mut changes);
            }
            let child = grow(search, goal, mother, &changes);
            // The child goes before its equals, so that the population drifts across plateaus.
            population.insert(
                population.iter().take_while(|other| other.fitness < child.fitness).count(),
                child,
            );
            population.truncate(POPULATION);
        }
        true
    }
}

fn tournament<'p>(search: &mut Search, population: &'p [Individual]) -> &'p Seed {
    let [a, b] = [(); 2].map(|()| &population[search.rng.usize(..population.len())]);
    if a.fitness <= b.fitness { &a.seed } else { &b.seed }
}

fn grow(search: &mut Search, goal: Goal, parent: &Seed, changes: &[(SlotId, Word)]) -> Individual {
    search.attempt(parent, changes);
    let fitness = (
        search.feedback.distance(goal).unwrap_or(f64::INFINITY),
        -(search.feedback.hit.len() as isize),
    );
    Individual { seed: search.last_seed(parent), fitness }
}
