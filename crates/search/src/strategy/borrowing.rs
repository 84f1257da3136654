//! Trying what other entries found, alone and laid over this entry's own witnesses.

use ir::*;

use super::Tactic;
use crate::archive::Seed;
use crate::search::{Search, Work};

#[derive(Default)]
pub struct Borrowing {
    /// The recipes that ran a function which this entry calls, the best last.
    queue: Option<Vec<usize>>,
    next: usize,
}

fn relevant(search: &mut Search) -> Vec<usize> {
    let (program, recipes) = (search.program, &search.ledger.recipes);
    let calls = |function: FunctionId| {
        program.functions[function].code().into_iter().flat_map(|code| code.calls.iter())
    };
    let mut callees: Vec<FunctionId> =
        calls(search.entry).filter_map(|call| program.callee(call)).collect();
    callees.extend(
        callees.clone().into_iter().flat_map(calls).filter_map(|call| program.callee(call)),
    );
    callees.push(search.entry);
    callees.sort_unstable();
    callees.dedup();
    let shared = |index: usize| {
        recipes[index].functions.iter().filter(|f| callees.binary_search(f).is_ok()).count()
    };
    let others = (0..recipes.len()).filter(|&index| recipes[index].entry != search.entry);
    let mut ranked: Vec<(usize, usize)> =
        others.map(|index| (shared(index), index)).filter(|ranked| ranked.0 > 0).collect();
    ranked.sort_unstable();
    search.spent += 100 * recipes.len() as Work;
    ranked.into_iter().map(|ranked| ranked.1).collect()
}

impl Tactic<'_> for Borrowing {
    fn step(&mut self, search: &mut Search) -> bool {
        let queue = self.queue.get_or_insert_with(|| relevant(search));
        // Every other one is drawn at random, since the best are much alike.
        let rank = if self.next.is_multiple_of(2) {
            self.next / 2
        } else {
            search.rng.usize(..queue.len().max(1))
        };
        let Some(&index) = queue.iter().rev().nth(rank) else { return false };
        self.next += 1;
        let recipe = &search.ledger.recipes[index];
        let input = recipe.serve(search.program, search.entry, &mut search.machine.inputs().shape);
        search.spent += 2_000 + 100 * recipe.len() as Work;
        let steps = 10_000;
        search.attempt(&Seed { steps, ..Seed::default() }, &input);
        if let Some((_, witness)) = search.pick_witness() {
            // Zeros in a recipe are mostly what it did not care about.
            let telling: Input = input.into_iter().filter(|entry| entry.1 != 0).collect();
            search.attempt(
                &Seed { input: witness.seed.input.clone(), steps, ..Seed::default() },
                &telling,
            );
        }
        true
    }
}
