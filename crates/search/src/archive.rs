//! The inputs worth keeping, which all strategies share.

use std::collections::BTreeMap;
use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashMap;
use vm::{Comparison, Halt, Machine, Read, Run};

use crate::feedback::Feedback;
use crate::ledger::Goal;

const LARGEST_CORPUS: usize = 1500;

/// An input, with what its run showed.
#[derive(Debug, Default)]
pub struct Seed {
    pub input: Input,
    pub reads: Vec<Read>,
    pub steps: i64,
    /// Why a test could not repeat the run, and where.
    pub failure: Option<(Halt, vm::Point)>,
}

/// The best input so far for an open goal.
#[derive(Clone, Debug)]
pub struct Witness {
    pub seed: Arc<Seed>,
    pub score: Score,
    /// `None` if the run hit the goal and failed later.
    pub comparison: Option<Comparison>,
    /// How many slots the run had read when it came nearest.
    pub reads: usize,
    /// Grows with each better witness in the archive, so strategies can tell what they have tried.
    pub serial: u64,
}

/// Lower is better: the distance, then the length of a run that completed, or how little one that
/// failed got done first.
pub type Score = (f64, u32);

#[derive(Default)]
pub struct Archive {
    /// Inputs that did something new in this entry.
    pub corpus: Vec<Arc<Seed>>,
    pub witnesses: BTreeMap<Goal, Witness>,
    scores: Vec<Score>,
    /// For each goal, the classes of hit counts seen: in the low half by completed runs, in the high by any.
    seen: Vec<u32>,
    /// For each goal, how many completed runs of the corpus hit it.
    pub on_completed: Vec<u16>,
    pub serial: u64,
    /// Ranks runs that fail behind all that complete, since their way to a goal may be a dead end.
    pub wary: bool,
    /// For an equality, the side from which runs could get no nearer: whether `left` was greater.
    dead_ends: FxHashMap<Goal, bool>,
}

const WARINESS: f64 = 1e30;
/// How much further a miss counts that comes from a dead end.
const SHUNNING: f64 = 1e10;
const UNAPPROACHED: Score = (f64::INFINITY, 0);

/// Small counts are told apart exactly, and large ones by their magnitude.
fn class(hits: u32) -> u32 {
    1 << if hits <= 6 { hits - 1 } else { (4 + hits.ilog2()).min(15) }
}

impl Archive {
    /// Whether a run that hits `goal` this often would be new.
    pub fn is_novel(&self, goal: Goal, hits: u32) -> bool {
        self.seen.get(goal).is_none_or(|seen| seen >> 16 & class(hits) == 0)
    }

    pub fn is_unseen(&self, goal: Goal) -> bool {
        self.seen.get(goal).is_none_or(|&seen| seen == 0)
    }

    /// Keeps the last run if it is new or nearer to a goal. `usable` is whether a test could repeat it.
    #[inline]
    pub fn offer(
        &mut self,
        machine: &Machine,
        feedback: &Feedback,
        run: &Run,
        usable: bool,
    ) -> Option<Arc<Seed>> {
        if self.seen.len() < feedback.counters.len() {
            self.seen.resize(feedback.counters.len(), 0);
            self.on_completed.resize(feedback.counters.len(), 0);
            self.scores.resize(feedback.counters.len(), UNAPPROACHED);
        }
        let shortfall = if usable {
            (run.steps.max(1) as u64).ilog2()
        } else {
            u32::MAX - feedback.hit.len() as u32
        };
        let handicap = if self.wary && !usable { WARINESS } else { 0.0 };
        let mut kept: Option<Arc<Seed>> = None;
        let mut keep = || {
            let failure = (!usable).then(|| (run.end.err().unwrap_or(Halt::Rejected), run.at));
            let new = || {
                Arc::new(Seed {
                    input: machine.input(),
                    reads: machine.reads().to_vec(),
                    steps: run.steps,
                    failure,
                })
            };
            kept.get_or_insert_with(new).clone()
        };

        let mut novel = false;
        for &goal in &feedback.hit {
            let counter = feedback.counters[goal];
            let classes = match usable {
                _ if feedback.is_vector(goal) => 0,
                true => class(counter.hits) * 0x1_0001,
                false if self.seen[goal] == 0 => class(counter.hits) << 16,
                false => 0,
            };
            novel |= classes & !self.seen[goal] != 0;
            self.seen[goal] |= classes;
            if counter.open && (handicap, shortfall) < self.scores[goal] {
                self.improve(goal, keep(), (handicap, shortfall), None, machine.reads().len());
            }
        }
        for miss in &feedback.misses {
            if (miss.distance + handicap, shortfall) >= self.scores[miss.goal] {
                continue;
            }
            let side = miss.comparison.left > miss.comparison.right;
            let factor = if self.dead_ends.get(&miss.goal) == Some(&side) { SHUNNING } else { 1.0 };
            let score = (miss.distance * factor + handicap, shortfall);
            if score < self.scores[miss.goal] {
                self.improve(
                    miss.goal,
                    keep(),
                    score,
                    Some(miss.comparison),
                    miss.at.reads as usize,
                );
            }
        }
        if self.corpus.is_empty() || novel && self.corpus.len() < LARGEST_CORPUS {
            self.corpus.push(keep());
            feedback.hit.iter().for_each(|&goal| self.on_completed[goal] += u16::from(usable));
        }
        kept
    }

    fn improve(
        &mut self,
        goal: Goal,
        seed: Arc<Seed>,
        score: Score,
        comparison: Option<Comparison>,
        reads: usize,
    ) {
        self.serial += 1;
        self.scores[goal] = score;
        self.witnesses
            .insert(goal, Witness { seed, score, comparison, reads, serial: self.serial });
    }

    /// The path of a goal's witness cannot lead to it, as two digits cannot make 127. If the goal is
    /// an equality, runs that miss it on the other side come first from now on.
    pub fn note_dead_end(&mut self, goal: Goal) {
        let Some(missed) = self.witnesses.get(&goal).and_then(|witness| witness.comparison) else {
            return;
        };
        let wanted = if missed.holds { missed.relation.negated() } else { missed.relation };
        let side = missed.left > missed.right;
        let is_equality = wanted == Relation::Eq && matches!(missed.ty, Scalar::Int(_));
        if is_equality && self.dead_ends.insert(goal, side) != Some(side) {
            self.scores[goal].0 *= SHUNNING;
        }
    }

    /// Drops the witnesses of goals that have been closed.
    pub fn prune(&mut self, feedback: &Feedback) {
        self.witnesses.retain(|&goal, _| {
            if !feedback.is_open(goal) {
                self.scores[goal] = UNAPPROACHED;
            }
            feedback.is_open(goal)
        });
    }
}
