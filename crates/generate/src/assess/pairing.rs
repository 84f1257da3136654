//! Whether a pair can exist among the vectors that proofs leave, without listing those vectors.
//!
//! One vector, or both of a unique-cause pair in step, grow condition by condition. What can
//! follow a prefix depends only on the next condition and on which ruled-out prefixes it may still
//! grow into, so each such state is tried once.

use std::collections::BTreeSet;

use logic::{Decision, Independence, Vector, extends};
use rustc_hash::FxHashSet;

/// How many states one question may visit. Past this the answer is "not proved".
const STATE_LIMIT: usize = 100_000;

/// What is ruled out in one decision, each with the proofs that do so.
pub struct RuledOut<'a> {
    /// For each condition, being reached and false, and being reached and true.
    pub branches: Vec<[Option<&'a [usize]>; 2]>,
    pub prefixes: &'a [(&'a Vector, usize)],
}

impl RuledOut<'_> {
    /// The proofs by which no pair of this kind exists for `condition`; `None` if one may.
    pub fn forbid(
        &self,
        decision: &Decision,
        condition: usize,
        kind: Independence,
    ) -> Option<Vec<usize>> {
        let side = |values: &[bool]| self.forbid_vectors(decision, condition, values);
        let masking = side(&[true]).or_else(|| side(&[false]));
        match kind {
            Independence::Masking => masking,
            Independence::UniqueCause => masking.or_else(|| side(&[true, false])),
        }
    }

    /// Looks for one vector for each of `values`, in which `condition` has that value and decides,
    /// and which agree wherever else both are known.
    fn forbid_vectors(
        &self,
        decision: &Decision,
        condition: usize,
        values: &[bool],
    ) -> Option<Vec<usize>> {
        if !decision.is_held(condition)
            && let Some(proofs) = values.iter().find_map(|&v| self.branches[condition][v as usize])
        {
            return Some(proofs.to_vec());
        }
        let holds = (0..decision.conditions()).any(|index| decision.is_held(index));
        let (mut blamed, mut tried) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = vec![vec![decision.start(); values.len()]];
        while let Some(vectors) = pending.pop() {
            let next: Vec<_> = vectors.iter().map(|vector| decision.next(vector)).collect();
            let lost = |(vector, next): (&Vector, &Option<usize>)| {
                let skipped = vector[condition].is_none() && next.is_none_or(|n| n > condition);
                skipped || !decision.may_decide(vector, condition)
            };
            if vectors.iter().zip(&next).any(lost) {
                continue;
            }
            if let Some(proofs) = vectors.iter().find_map(|v| self.proofs_against(decision, v)) {
                blamed.extend(proofs);
                continue;
            }
            let index = next.iter().flatten().copied().min()?;
            // Held conditions are known off the evaluated path too, so there the past matters.
            let past = if holds { vectors.clone() } else { Vec::new() };
            let threats: Vec<_> =
                vectors.iter().zip(&next).map(|(v, next)| self.threats(v, *next)).collect();
            if !tried.insert((next.clone(), threats, past)) {
                continue;
            }
            if tried.len() > STATE_LIMIT {
                return None;
            }
            let choices: &[bool] = if index == condition { &[true] } else { &[false, true] };
            pending.extend(choices.iter().map(|&choice| {
                let mut longer = vectors.clone();
                for lane in (0..values.len()).filter(|&lane| next[lane] == Some(index)) {
                    longer[lane][index] =
                        Some(if index == condition { values[lane] } else { choice });
                }
                longer
            }));
        }
        Some(blamed.into_iter().collect())
    }

    fn proofs_against(&self, decision: &Decision, vector: &Vector) -> Option<Vec<usize>> {
        let mut evaluated = decision.evaluated(vector).into_iter();
        let branch = evaluated.find_map(|(index, value)| self.branches[index][usize::from(value)]);
        branch.map(<[usize]>::to_vec).or_else(|| {
            let prefix = self.prefixes.iter().find(|(prefix, _)| extends(vector, prefix));
            prefix.map(|&(_, proof)| vec![proof])
        })
    }

    /// The ruled-out prefixes that `vector`, whose next condition is `next`, may still grow into.
    fn threats(&self, vector: &Vector, next: Option<usize>) -> Vec<usize> {
        let settled = next.unwrap_or(vector.len());
        let matches = |prefix: &Vector| {
            (0..settled).all(|index| prefix[index].is_none() || prefix[index] == vector[index])
        };
        self.prefixes.iter().filter(|(prefix, _)| matches(prefix)).map(|&(_, p)| p).collect()
    }
}
