//! What is still wanted of a file: the account that all of its entries share.

use std::sync::Arc;

use ir::*;
use logic::{Vector, extends};

use crate::Options;
use crate::findings::State;
use crate::recipe::Recipe;
use crate::strategy::Experience;

/// Something that a run can hit. The first numbers are the program's branches, cases and
/// statements; a [`Feedback`](crate::feedback::Feedback) numbers more of its own after them.
pub type Goal = usize;

pub fn branch_goal(condition: ConditionId, value: bool) -> Goal {
    2 * condition.index() + usize::from(value)
}

pub fn first_case(program: &Program) -> Goal {
    2 * program.conditions.len()
}

pub fn first_statement(program: &Program) -> Goal {
    first_case(program) + program.cases.len()
}

pub fn plain_goals(program: &Program) -> usize {
    first_statement(program) + program.statements.len()
}

/// `None` for a vector, which has no fixed number.
pub fn plain_goal(program: &Program, event: &Event) -> Option<Goal> {
    match *event {
        Event::Branch(condition, value) => Some(branch_goal(condition, value)),
        Event::Case(case) => Some(first_case(program) + case.index()),
        Event::Statement(statement) => Some(first_statement(program) + statement.index()),
        Event::Vector(..) => None,
    }
}

pub fn plain_event(program: &Program, goal: Goal) -> Event {
    if let Some(index) = goal.checked_sub(first_statement(program)) {
        Event::Statement(StatementId::new(index))
    } else if let Some(index) = goal.checked_sub(first_case(program)) {
        Event::Case(CaseId::new(index))
    } else {
        Event::Branch(ConditionId::new(goal / 2), goal % 2 == 1)
    }
}

/// The progress of one decision towards MC/DC.
#[derive(Clone, Debug, Default)]
pub struct Pairing {
    known: Vec<Vector>,
    /// For each condition, the known vectors in which it decides the outcome.
    decided_by: Vec<Vec<usize>>,
    /// Prefixes, and single values of conditions, that are proved never to occur.
    impossible: Vec<Vector>,
    unpaired: Vec<bool>,
}

impl Pairing {
    pub fn unpaired(&self) -> usize {
        self.unpaired.iter().filter(|&&unpaired| unpaired).count()
    }

    /// Whether `prefix` fits one of the first `most` vectors that `condition` decides.
    fn has_partner(&self, prefix: &Vector, condition: usize, most: usize) -> bool {
        self.decided_by[condition].iter().take(most).map(|&index| &self.known[index]).any(|other| {
            other[condition] != prefix[condition]
                && logic::Decision::agree_apart_from(other, prefix, condition)
        })
    }

    /// Whether a run through `prefix` could help a condition to its pair. A wide decision has too
    /// many vectors to collect, so past a quota only partners of the first few count.
    pub fn could_use(&self, logic: &logic::Decision, prefix: &Vector) -> bool {
        let roomy = self.known.len() < if logic.conditions() <= 12 { 128 } else { 24 };
        let helps = |&condition: &usize| {
            let is_first = prefix[condition].is_some() && self.decided_by[condition].is_empty();
            self.unpaired[condition]
                && (roomy || is_first || self.has_partner(prefix, condition, 3))
        };
        !self.impossible.iter().any(|impossible| extends(prefix, impossible))
            && logic.deciders(prefix).iter().any(helps)
    }

    pub fn has_seen(&self, prefix: &Vector) -> bool {
        self.known.iter().any(|known| extends(known, prefix))
    }

    pub fn wants(&self, logic: &logic::Decision, prefix: &Vector) -> bool {
        self.could_use(logic, prefix) && !self.has_seen(prefix)
    }

    pub fn add(&mut self, logic: &logic::Decision, vector: &Vector) {
        if self.wants(logic, vector) {
            for condition in logic.deciders(vector) {
                self.unpaired[condition] =
                    self.unpaired[condition] && !self.has_partner(vector, condition, usize::MAX);
                self.decided_by[condition].push(self.known.len());
            }
            self.known.push(vector.clone());
        }
    }

    /// Takes in a proof about this decision.
    pub fn exclude(&mut self, program: &Program, event: &Event) {
        match event {
            Event::Vector(_, prefix) => self.impossible.push(prefix.clone()),
            Event::Branch(condition, value) => {
                let Condition { decision, index, .. } = program.conditions[*condition];
                if index < self.unpaired.len() && !program.decisions[decision].logic.is_held(index)
                {
                    let mut pattern = vec![None; self.unpaired.len()];
                    pattern[index] = Some(*value);
                    self.impossible.push(pattern);
                    self.unpaired[index] = false;
                }
            }
            _ => {}
        }
    }
}

pub fn decision_of(program: &Program, event: &Event) -> Option<DecisionId> {
    match event {
        Event::Vector(decision, _) => Some(*decision),
        Event::Branch(condition, _) => Some(program.conditions[*condition].decision),
        _ => None,
    }
}

#[derive(Clone)]
pub struct Ledger<'p> {
    pub program: &'p Program,
    pub open: Vec<bool>,
    pub covered: Vec<bool>,
    pub pairings: Table<DecisionId, Pairing>,
    /// For each condition, its decision and whether that starts with it.
    pub places: Table<ConditionId, (DecisionId, bool)>,
    pub recipes: Vec<Arc<Recipe>>,
    pub experience: Experience,
    pub state: Arc<State>,
}

impl<'p> Ledger<'p> {
    /// `counted` marks the functions whose obligations count.
    pub fn new(program: &'p Program, options: &Options, counted: &Table<FunctionId, bool>) -> Self {
        let open = (0..plain_goals(program))
            .map(|goal| counted[program.site(&plain_event(program, goal)).function]);
        let pairing = |decision: &Decision| {
            let wanted = options.criterion == Criterion::Mcdc
                && decision.conditions.len() > 1
                && counted[decision.site.function];
            let count = if wanted { decision.conditions.len() } else { 0 };
            Pairing {
                unpaired: vec![true; count],
                decided_by: vec![Vec::new(); count],
                ..Pairing::default()
            }
        };
        let place = |condition: &Condition| {
            let logic = &program.decisions[condition.decision].logic;
            (condition.decision, logic.next(&logic.start()) == Some(condition.index))
        };
        Self {
            program,
            open: open.collect(),
            covered: vec![false; plain_goals(program)],
            pairings: program.decisions.iter().map(pairing).collect(),
            places: program.conditions.iter().map(place).collect(),
            recipes: Vec::new(),
            experience: Experience::default(),
            state: Arc::new(State::of(program)),
        }
    }

    pub fn wants(&self, event: &Event) -> bool {
        match event {
            Event::Vector(id, vector) => {
                self.pairings[*id].unpaired() > 0
                    && self.pairings[*id].wants(&self.program.decisions[*id].logic, vector)
            }
            _ => plain_goal(self.program, event).is_some_and(|goal| self.open[goal]),
        }
    }

    pub fn cover(&mut self, coverage: &Coverage) {
        for event in coverage {
            match (event, plain_goal(self.program, event)) {
                (_, Some(goal)) => (self.open[goal], self.covered[goal]) = (false, true),
                (Event::Vector(id, vector), _) if self.pairings[*id].unpaired() > 0 => {
                    self.pairings[*id].add(&self.program.decisions[*id].logic, vector);
                }
                _ => {}
            }
        }
    }

    pub fn exclude(&mut self, event: &Event) {
        if let Some(goal) = plain_goal(self.program, event) {
            self.open[goal] = false;
        }
        if let Some(decision) = decision_of(self.program, event) {
            self.pairings[decision].exclude(self.program, event);
        }
    }

    /// How many obligations each function has left.
    pub fn left(&self) -> Table<FunctionId, usize> {
        let program = self.program;
        let mut left: Table<FunctionId, usize> = program.functions.iter().map(|_| 0).collect();
        for goal in (0..self.open.len()).filter(|&goal| self.open[goal]) {
            left[program.site(&plain_event(program, goal)).function] += 1;
        }
        for (id, pairing) in self.pairings.entries() {
            left[program.decisions[id].site.function] += pairing.unpaired();
        }
        left
    }
}
