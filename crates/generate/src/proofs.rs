//! Proofs as the report lists them.

use std::path::Path;

use ir::Proof;
use report::Obligation;

use crate::assess::claim;
use crate::plan::Job;
use crate::subject::Subject;

/// Lists the proofs that `obligations` rest on, and renumbers those to match. With `export`, also
/// returns each solver proof's script by path.
pub fn cite(
    (job, subject): (&Job, &Subject),
    proofs: &[Proof],
    obligations: &mut [Obligation],
    export: bool,
) -> (Vec<report::Proof>, Vec<(String, String)>) {
    let (mut cited, mut scripts) = (Vec::new(), Vec::new());
    let mut numbers = vec![None; proofs.len()];
    for index in obligations.iter_mut().flat_map(|obligation| &mut obligation.proofs) {
        let proof = &proofs[*index];
        *index = *numbers[*index].get_or_insert_with(|| {
            let site = subject.program.site(&proof.event);
            let script = proof.script.as_ref().filter(|_| export).map(|text| {
                let name = format!("{}-{:03}.smt2", job.stem, cited.len());
                let path = Path::new("proofs").join(&job.folder).join(name).display().to_string();
                scripts.push((path.clone(), text.clone()));
                path
            });
            cited.push(report::Proof {
                function: subject.name(site.function).to_owned(),
                line: site.location.line,
                claim: format!("never {}", claim(&subject.program, &proof.event)),
                reason: proof.reason.clone(),
                entries: proof.entries.iter().map(|&id| subject.name(id).to_owned()).collect(),
                preconditions: proof.preconditions.clone(),
                script,
            });
            cited.len() - 1
        });
    }
    (cited, scripts)
}

/// What to tell the user of a proof that a test refutes.
pub fn refutation(subject: &Subject, proof: &Proof) -> String {
    format!(
        "A PROOF IS WRONG for this build: line {}: a test shows {}, although \"{}\". \
         It counts as covered, and none of this file's proofs count",
        subject.program.site(&proof.event).location.line,
        claim(&subject.program, &proof.event),
        proof.reason,
    )
}
