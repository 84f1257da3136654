//! Queries on a formula over the integers.

use rustc_hash::FxHashSet;

use super::process::{Failure, Patience};
use super::{Backend, Effort, Solver, smtlib};
use crate::integer::{Answer, Formula, Model, Term};

const LOGIC: &str = "QF_NIA";

/// Assertions accumulate until this is dropped.
pub struct Integers<'s, 'a> {
    solver: &'s mut Solver<'a>,
    formula: &'s Formula,
    declared: FxHashSet<Term>,
    unsent: String,
    /// The process died, and the assertions with it.
    lost: bool,
}

impl<'a> Solver<'a> {
    pub fn integers<'s>(&'s mut self, formula: &'s Formula) -> Integers<'s, 'a> {
        let (declared, unsent) = Default::default();
        Integers { solver: self, formula, declared, unsent, lost: false }
    }
}

impl Integers<'_, '_> {
    pub fn assert(&mut self, term: Term) {
        self.unsent += &self.formula.assertion(term, &mut self.declared);
    }

    /// Z3, the last choice for bit-vectors, is the first here.
    fn backend(&self) -> usize {
        self.solver.backends.len() - 1
    }

    /// Whether the assertions can hold while the Boolean variables `assumptions` are true.
    pub fn check(&mut self, assumptions: &[Term], effort: Effort) -> Answer {
        if self.lost {
            return Answer::Unknown;
        }
        let (patience, index) = (self.solver.patience(effort), self.backend());
        let (commands, declared) = (std::mem::take(&mut self.unsent), &self.declared);
        let query = |backend: &mut Backend| {
            decide(backend, &commands, declared, assumptions, effort, patience)
        };
        let answer = self.solver.attempt(index, patience, query);
        self.lost = answer.is_err();
        answer.unwrap_or(Answer::Unknown)
    }
}

impl Drop for Integers<'_, '_> {
    fn drop(&mut self) {
        let index = self.backend();
        let backend = &mut self.solver.backends[index];
        if !self.lost && backend.prepare(LOGIC).and_then(|p| p.tell("(pop 1)(push 1)\n")).is_err() {
            backend.stop();
        }
    }
}

fn decide(
    backend: &mut Backend,
    commands: &str,
    declared: &FxHashSet<Term>,
    assumptions: &[Term],
    effort: Effort,
    patience: Patience,
) -> Result<Answer, Failure> {
    let patience = backend.limit(effort, patience);
    backend.prepare(LOGIC)?;
    let assumed = assumptions.iter().copied().filter(|term| declared.contains(term));
    let names: Vec<String> = assumed.clone().map(Term::name).collect();
    let check =
        backend.limited(&format!("(check-sat-assuming ({}))", names.join(" ")), effort.work);
    match backend.ask(&format!("{commands}{check}\n"), patience)?.as_str() {
        "unknown" => Ok(Answer::Unknown),
        "unsat" if names.is_empty() => Ok(Answer::Unsat(Vec::new())),
        "unsat" => {
            let reply = backend.ask("(get-unsat-assumptions)\n", patience)?;
            let needed: FxHashSet<&str> = smtlib::words(&reply).collect();
            Ok(Answer::Unsat(assumed.filter(|term| needed.contains(&*term.name())).collect()))
        }
        "sat" if declared.is_empty() => Ok(Answer::Sat(Model::default())),
        "sat" => {
            let names: Vec<String> = declared.iter().map(|term| term.name()).collect();
            let reply = backend.ask(&format!("(get-value ({}))\n", names.join(" ")), patience)?;
            let mut words = smtlib::words(&reply);
            let values = declared.iter().map(|&term| {
                let value = match words.nth(1)? {
                    "true" => 1,
                    "false" => 0,
                    "-" => -words.next()?.parse::<i128>().ok()?,
                    digits => digits.parse().ok()?,
                };
                Some((term, value))
            });
            Ok(values.collect::<Option<_>>().map(Model).map_or(Answer::Unknown, Answer::Sat))
        }
        _ => Err(Failure::Broken),
    }
}
