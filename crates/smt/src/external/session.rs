//! Many queries on one formula.

use super::process::{Failure, Patience};
use super::smtlib::{self, Writer};
use super::{Backend, Effort, Solver, validated};
use crate::{Answer, Term, Terms};

/// Keeps what the solver has learnt from one query to the next. Each condition is sent once.
///
/// A query that involves floats is decided on its own, which is far quicker for them.
pub struct Session<'s, 'a> {
    solver: &'s mut Solver<'a>,
    assertions: Vec<Term>,
    /// What the first program's process holds, if it holds this session.
    sent: Option<Sent>,
    core: Vec<Term>,
}

#[derive(Default)]
struct Sent {
    writer: Writer,
    assertions: usize,
}

impl<'s, 'a> Session<'s, 'a> {
    pub(super) fn new(solver: &'s mut Solver<'a>) -> Self {
        Self { solver, assertions: Vec::new(), sent: None, core: Vec::new() }
    }

    /// Adds a Boolean that holds in all later queries.
    pub fn assert(&mut self, assertion: Term) {
        self.assertions.push(assertion);
    }

    /// After [`Answer::Unsat`], some of the assumptions that are enough for that answer, in their
    /// order. It need not be minimal; with floats it is all of them.
    pub fn core(&self) -> &[Term] {
        &self.core
    }

    /// Whether the assertions and the Booleans `assumptions` can all hold.
    pub fn check(&mut self, terms: &Terms, assumptions: &[Term], effort: Effort) -> Answer {
        if assumptions.contains(&Term::FALSE) {
            self.core = vec![Term::FALSE];
            return Answer::Unsat;
        }
        self.core = assumptions.iter().copied().filter(|&term| term != Term::TRUE).collect();
        let all = [&self.assertions, assumptions].concat();
        let is_sent = |term| self.sent.as_ref().is_some_and(|sent| sent.writer.knows(term));
        if terms.cone_until(&all, is_sent).into_iter().any(|term| terms.sort(term).is_float()) {
            self.release();
            return self.solver.check(terms, &all, effort);
        }
        let patience = self.solver.patience(effort);
        let mut sent = self.sent.take().unwrap_or_default();
        let Self { solver, assertions, core, .. } = self;
        let query =
            |backend: &mut Backend| sent.check(backend, terms, assertions, core, effort, patience);
        let Ok(answer) = solver.attempt(0, patience, query) else { return Answer::Unknown };
        self.sent = Some(sent);
        match answer {
            Answer::Sat(model) => validated(terms, &all, model),
            _ => answer,
        }
    }

    fn release(&mut self) {
        if self.sent.take().is_some() {
            self.solver.backends[0].forget();
        }
    }
}

impl Drop for Session<'_, '_> {
    fn drop(&mut self) {
        self.release();
    }
}

impl Sent {
    /// On [`Answer::Unsat`], leaves only the core in `assumptions`.
    fn check(
        &mut self,
        backend: &mut Backend,
        terms: &Terms,
        assertions: &[Term],
        assumptions: &mut Vec<Term>,
        effort: Effort,
        patience: Patience,
    ) -> Result<Answer, Failure> {
        let patience = backend.limit(effort, patience);
        backend.prepare(smtlib::logic(false))?;
        let added = &assertions[self.assertions..];
        self.assertions = assertions.len();
        let mut commands = self.writer.define(terms, &[added, assumptions].concat());
        let name = |&term: &Term| self.writer.name(terms, term);
        commands.extend(added.iter().map(|term| format!("(assert {})\n", name(term))));
        let names: Vec<String> = assumptions.iter().map(name).collect();
        let check = format!("(check-sat-assuming ({}))", names.join(" "));
        let answer = backend.decide(&commands, &check, &self.writer, effort.work, patience)?;
        if answer == Answer::Unsat && !names.is_empty() {
            let reply = backend.ask("(get-unsat-assumptions)\n", patience)?;
            let needed: Vec<&str> = smtlib::words(&reply).collect();
            if needed.iter().all(|word| names.iter().any(|name| name == word)) {
                assumptions.retain(|term| needed.contains(&name(term).as_str()));
            }
        }
        Ok(answer)
    }
}
