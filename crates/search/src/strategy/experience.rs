//! What has worked in a file so far. All of its entries learn from it.

use rustc_hash::FxHashMap;

use super::chaining::Lesson;
use crate::search::{Search, Work};

#[derive(Clone, Default)]
pub struct Experience {
    /// How often each means to turn a comparison has failed, and worked.
    lessons: FxHashMap<Lesson, [u64; 2]>,
    /// By its place in the schedule, the work that each tactic has had and the goals that it has closed.
    returns: FxHashMap<usize, [u64; 2]>,
}

fn add<K: Eq + std::hash::Hash>(totals: &mut FxHashMap<K, [u64; 2]>, key: K, more: [u64; 2]) {
    let known = totals.entry(key).or_default();
    *known = [known[0] + more[0], known[1] + more[1]];
}

impl Experience {
    pub fn merge(&mut self, other: Experience) {
        other.lessons.into_iter().for_each(|(key, more)| add(&mut self.lessons, key, more));
        other.returns.into_iter().for_each(|(key, more)| add(&mut self.returns, key, more));
    }
}

impl Search<'_> {
    fn recall(&self, find: impl Fn(&Experience) -> Option<&[u64; 2]>) -> [u64; 2] {
        let [shared, own] = [&self.ledger.experience, &self.experience]
            .map(|experience| find(experience).copied().unwrap_or_default());
        [shared[0] + own[0], shared[1] + own[1]]
    }

    /// The chance that a means works, which is a half until it has been tried.
    pub(super) fn credit(&self, lesson: Lesson) -> f64 {
        let [failed, worked] = self.recall(|experience| experience.lessons.get(&lesson));
        (1 + 3 * worked) as f64 / (2 + 3 * worked + failed) as f64
    }

    pub(super) fn learn(&mut self, lesson: Lesson, worked: bool) {
        add(&mut self.experience.lessons, lesson, [u64::from(!worked), u64::from(worked)]);
    }

    pub(super) fn note_return(&mut self, tactic: usize, work: Work, closed: usize) {
        add(&mut self.experience.returns, tactic, [work, closed as u64]);
    }

    /// What a tactic has cost in this file for each goal, if its next step closes one.
    pub(super) fn price(&self, tactic: usize) -> Work {
        let [work, closed] = self.recall(|experience| experience.returns.get(&tactic));
        work / (closed + 1)
    }
}
