//! Nothing that a native run shows may be proved impossible.

use casewright_prove::{Prover, Scope, Verdict};
use ir::Event;
use smt::Effort;

use crate::random::Sample;
use crate::{compile, solver};

/// `PROOF_SEEDS=0..500` tries more programs.
fn seeds() -> std::ops::Range<u64> {
    let text = std::env::var("PROOF_SEEDS").unwrap_or("0..2".into());
    let (first, end) = text.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_proof_contradicts_a_native_run() {
    let (mut solver, mut unseen, mut proved) = (solver(), 0, 0);
    for seed in seeds() {
        let sample = Sample::new(seed, 8);
        let seen = sample.run_exhaustively(tempfile::tempdir().unwrap().path());
        let program = compile(&sample.plain(), vec![]);
        let entries: Vec<_> =
            program.subjects().filter(|&id| !program.functions[id].is_static).collect();
        for function in program.subjects() {
            let (mut events, mut witnessed) = (Vec::new(), Vec::new());
            for (id, decision) in
                program.decisions.entries().filter(|it| it.1.site.function == function)
            {
                let line = program.conditions[decision.conditions[0]].site.location.line;
                let mut pending = vec![decision.logic.start()];
                while let Some(prefix) = pending.pop() {
                    let Some(index) = decision.logic.next(&prefix) else { continue };
                    for value in [false, true] {
                        let mut longer = prefix.clone();
                        longer[index] = Some(value);
                        let padded = [0, 1, 2].map(|index: usize| *longer.get(index)?);
                        witnessed.push(seen.contains(&(line, padded)));
                        events.push(match index {
                            0 => Event::Branch(decision.conditions[0], value),
                            _ => Event::Vector(id, longer.clone()),
                        });
                        pending.push(longer);
                    }
                }
            }
            let mut prover = Prover::new(&program, function, Scope::Entries(&entries));
            let verdicts = prover.prove_all(&events, &mut solver, Effort::work(50_000));
            for (verdict, is_witnessed) in verdicts.into_iter().zip(witnessed) {
                unseen += usize::from(!is_witnessed);
                if let Verdict::Proved(proof) = verdict {
                    let site = program.site(&proof.event);
                    assert!(!is_witnessed, "{}\nseed {seed}: {site:?} {proof:?}", sample.plain());
                    proved += 1;
                }
            }
        }
    }
    println!("{proved} proofs for {unseen} outcomes that no run showed");
    assert!(proved * 2 > unseen, "only {proved} of {unseen} were proved");
}
