//! The chaining approach (Ferguson and Korel), across calls. Where no input turns a comparison, its
//! operands were settled earlier: find the statements that could define them otherwise, and steer
//! the run through one of those and back.

mod course;
mod plans;
mod steering;

use ir::*;

use super::Tactic;
use super::agenda::Agenda;
use crate::archive::Seed;
use crate::atlas::Atlas;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search};
use course::{Course, Way};
use steering::Steering;

/// How many definitions may wait on each other.
const DEPTH: u32 = 6;
const MOST_TRIES: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Means {
    Solve,
    Force,
    Define((FunctionId, Label)),
    /// Go round the loop that the call at this depth is in.
    Repeat(u32),
    /// Whichever was tried.
    Any,
}

pub type Lesson = (Way, Means);

pub struct Chaining<'a> {
    agenda: Agenda,
    atlas: Atlas<'a>,
}

impl<'a> Chaining<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { agenda: Agenda::default(), atlas: Atlas::new(program) }
    }
}

/// An input of the corpus that completes and misses the goal.
fn other_start(search: &mut Search, goal: Goal) -> Option<std::sync::Arc<Seed>> {
    (0..12).find_map(|_| {
        let known = search.archive.corpus.len();
        let seed =
            search.archive.corpus[search.rng.usize(..known).max(search.rng.usize(..known))].clone();
        (seed.failure.is_none() && search.misses_of(&seed).iter().any(|miss| miss.goal == goal))
            .then_some(seed)
    })
}

impl<'a> Tactic<'a> for Chaining<'a> {
    fn step(&mut self, search: &mut Search<'a>) -> bool {
        let Some((goal, witness, tries)) =
            self.agenda.next_gate(search).filter(|next| next.2 < MOST_TRIES)
        else {
            return false;
        };
        let is_sound = witness.comparison.is_some() && witness.seed.failure.is_none();
        let other = (!is_sound || tries % 2 == 1).then(|| other_start(search, goal)).flatten();
        let seed = other.unwrap_or(witness.seed);
        let misses = search.misses_of(&seed);
        let Some(miss) = search.rng.choice(
            misses.iter().rev().filter(|miss| miss.goal == goal).take(2).collect::<Vec<_>>(),
        ) else {
            return true;
        };
        let course = Course::new(
            search,
            Seed { input: seed.input.clone(), reads: seed.reads.clone(), ..*seed },
        );
        let end = search.spent + search.stride().min((30 * MILLISECOND) << search.rng.u8(..5));
        let mut steering =
            Steering { search, atlas: &mut self.atlas, goal, end, pending: Vec::new() };
        let turned = steering.turn(&course.place_of(miss), miss, 0, DEPTH);
        if let Some(end) = turned.filter(|end| end.course.end.is_some()) {
            end.course.traced(search).rescue(search, goal, 8);
        }
        true
    }
}
