//! Sets aside the proofs that a native run has cast doubt on.
//!
//! A proof is about the code as the VM reads it. Where a real build behaves otherwise, so may the
//! code that the proof calls dead.

use std::collections::BTreeMap;

use ir::{Coverage, FunctionId, Program};
use report::Status;

use crate::assess::Assessment;
use crate::draft::Draft;
use crate::proofs;
use crate::subject::Subject;

/// Why the proofs in each of these functions do not count.
pub type Doubts = BTreeMap<FunctionId, String>;

/// Doubts each function that a test with this coverage runs.
pub fn cast(doubts: &mut Doubts, program: &Program, coverage: &Coverage, why: &str) {
    for event in coverage {
        doubts.entry(program.site(event).function).or_insert_with(|| why.to_owned());
    }
}

/// Assesses `draft` without the proofs that are in doubt. What they would have closed is open, and
/// says why. Afterwards, `draft.doubts` has only the functions that lost a proof.
pub fn assess(draft: &mut Draft, subject: &Subject) -> Assessment {
    let (program, trusting) = (&subject.program, draft.assess(subject));
    let owner = |proof: &ir::Proof| program.site(&proof.event).function;
    let mut doubts = std::mem::take(&mut draft.doubts);
    for case in &draft.cases {
        case.doubt.iter().for_each(|why| cast(&mut doubts, program, &case.coverage, why));
    }
    for &refuted in &trusting.refuted {
        let proof = &draft.proofs[refuted];
        draft.warnings.push(proofs::refutation(subject, proof));
        let why =
            format!("a test refutes a proof on line {}", program.site(&proof.event).location.line);
        for proof in &draft.proofs {
            doubts.entry(owner(proof)).or_insert_with(|| why.clone());
        }
    }
    let reasons: Vec<_> = draft.proofs.iter().map(|proof| doubts.get(&owner(proof))).collect();
    for proof in draft.proofs.extract_if(.., |proof| doubts.contains_key(&owner(proof))) {
        draft.doubts.insert(owner(&proof), doubts[&owner(&proof)].clone());
    }
    if draft.doubts.is_empty() {
        return trusting;
    }
    let mut wary = draft.assess(subject);
    for (obligation, before) in wary.obligations.iter_mut().zip(trusting.obligations) {
        let why = before.proofs.iter().find_map(|&proof| reasons[proof]);
        if let Some(why) = why.filter(|_| obligation.status == Status::Open) {
            obligation.reason = format!("its proof does not count, as {why}");
        }
    }
    wary
}
