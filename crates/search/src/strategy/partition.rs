//! Domain partitioning (CodeScroll): sample each part of the input domain, and split a part whose
//! samples take different paths.

use std::collections::VecDeque;

use ir::*;

use super::Tactic;
use crate::archive::Seed;
use crate::ledger::Goal;
use crate::search::Search;

const MOST_DIMENSIONS: usize = 8;
const MOST_PARTS: usize = 4000;
const SAMPLES: usize = 16;

/// For each dimension, the lowest and highest rank.
pub type Part = Vec<(Word, Word)>;

#[derive(Default)]
pub struct Partition {
    pub dimensions: Vec<(SlotId, Scalar)>,
    /// Parts that are still to be sampled, largest first.
    pub pending: VecDeque<Part>,
    /// Parts whose samples all took one path, with one of them.
    pub uniform: Vec<(Part, Input)>,
}

/// The value at a place in a type's order. A float's bits are in order once its sign is applied.
pub fn value_at(ty: Scalar, rank: Word) -> Word {
    match ty {
        Scalar::Float(float) if rank < 0 => float.word(-float.value(-rank)),
        _ => rank,
    }
}

impl Partition {
    fn start(&mut self, search: &Search) {
        let ends = |ty: Scalar| match ty {
            Scalar::Int(int) if int.bits <= 64 => Some((int.min(), int.max())),
            Scalar::Float(float) => Some((-float.word(f64::INFINITY), float.word(f64::INFINITY))),
            _ => None,
        };
        let slots = search.machine.shape().slots.entries().map(|(id, slot)| (id, slot.scalar()));
        self.dimensions =
            slots.filter(|&(_, ty)| ends(ty).is_some()).take(MOST_DIMENSIONS).collect();
        self.pending.push_back(self.dimensions.iter().filter_map(|&(_, ty)| ends(ty)).collect());
    }

    fn input(&self, point: &[Word]) -> Input {
        self.dimensions
            .iter()
            .zip(point)
            .map(|(&(slot, ty), &rank)| (slot, value_at(ty, rank)))
            .collect()
    }

    fn path(&self, search: &mut Search, point: &[Word]) -> Vec<Goal> {
        search.attempt(&Seed::default(), &self.input(point));
        search
            .feedback
            .hit
            .iter()
            .copied()
            .filter(|&goal| !search.feedback.is_vector(goal))
            .collect()
    }

    /// A dimension, and a rank after which the path changes on the way between two points.
    fn border(
        &self,
        search: &mut Search,
        mut point: Vec<Word>,
        path: &[Goal],
        other: &[Word],
    ) -> Option<(usize, Word)> {
        for dimension in 0..point.len() {
            let (mut same, mut different) = (point[dimension], other[dimension]);
            point[dimension] = different;
            if same == different || self.path(search, &point) == path {
                continue;
            }
            while same.abs_diff(different) > 1 {
                point[dimension] = same.midpoint(different);
                *(if self.path(search, &point) == path { &mut same } else { &mut different }) =
                    point[dimension];
            }
            return Some((dimension, same.min(different)));
        }
        None
    }
}

impl Tactic<'_> for Partition {
    fn step(&mut self, search: &mut Search) -> bool {
        if self.pending.is_empty() && self.uniform.is_empty() {
            self.start(search);
        }
        let room = self.uniform.len() + self.pending.len() < MOST_PARTS;
        let Some(part) = room.then(|| self.pending.pop_front()).flatten() else { return false };
        let plainest: Vec<Word> = part.iter().map(|&(low, high)| 0.clamp(low, high)).collect();
        let path = self.path(search, &plainest);
        for _ in 0..SAMPLES {
            let rng = &mut search.rng;
            let sample = |&(low, high): &(Word, Word)| match rng.u8(..4) {
                0 => [low, high][rng.usize(..2)],
                1 => (0.clamp(low, high) + rng.i128(-16..=16)).clamp(low, high),
                _ => rng.i128(low..=high),
            };
            let other: Vec<Word> = part.iter().map(sample).collect();
            let differs = self.path(search, &other) != path;
            if let Some((dimension, rank)) =
                differs.then(|| self.border(search, plainest.clone(), &path, &other)).flatten()
            {
                let (mut below, mut above) = (part.clone(), part);
                (below[dimension].1, above[dimension].0) = (rank, rank + 1);
                self.pending.extend([below, above]);
                return true;
            }
        }
        self.uniform.push((part, self.input(&plainest)));
        true
    }
}
