//! From what tests covered and what was proved to the state of each obligation. Pure.

mod exclusions;
mod mcdc;
mod pairing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use ir::{Coverage, Criterion, Event, FunctionId, Program, Proof, Site, Table};
use report::{Kind, Obligation, Status};
use rustc_hash::FxHashMap;

use exclusions::Exclusions;
pub use exclusions::claim;

/// How many of the tests that show a thing are listed.
const LISTED: usize = 5;

/// Which obligations there are.
pub struct Scope {
    pub criterion: Criterion,
    pub unique_cause_only: bool,
    /// The functions whose obligations count.
    pub counted: Table<FunctionId, bool>,
    /// The functions that have too many paths to list.
    pub unlisted: Vec<FunctionId>,
}

#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub coverage: &'a Coverage,
    /// The test calls a static function, which the program's real callers cannot.
    pub direct: bool,
    /// It is one of the user's own, which are cited ahead of generated ones.
    pub existing: bool,
}

#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub tests: &'a [Witness<'a>],
    pub proofs: &'a [Proof],
    pub misses: &'a BTreeMap<Event, String>,
}

/// Tests and proofs are named by their positions in the [`Evidence`].
#[derive(Debug, Default)]
pub struct Assessment {
    /// In source order.
    pub obligations: Vec<Obligation>,
    pub decisions: Vec<report::Decision>,
    pub functions: Vec<report::Function>,
    /// The proofs that a test refutes, which count for nothing.
    pub refuted: Vec<usize>,
}

/// For each event, the tests that show it: first those that are not direct.
type Shown<'a> = FxHashMap<&'a Event, Vec<usize>>;

struct Assessor<'a> {
    program: &'a Program,
    scope: &'a Scope,
    evidence: Evidence<'a>,
    shown: Shown<'a>,
    exclusions: Exclusions<'a>,
}

/// Every statement, branch and case, in an order that stored state relies on.
pub fn events(program: &Program) -> impl Iterator<Item = Event> {
    let branches =
        program.conditions.ids().flat_map(|id| [true, false].map(|value| Event::Branch(id, value)));
    let statements = program.statements.ids().map(Event::Statement);
    statements.chain(branches).chain(program.cases.ids().map(Event::Case))
}

pub fn assess(program: &Program, scope: &Scope, evidence: Evidence) -> Assessment {
    let mut order: Vec<usize> = (0..evidence.tests.len()).collect();
    order.sort_by_key(|&test| (evidence.tests[test].direct, !evidence.tests[test].existing));
    let mut shown = Shown::default();
    for test in order {
        for event in evidence.tests[test].coverage {
            shown.entry(event).or_default().push(test);
        }
    }
    let vectors = mcdc::vectors(&shown);
    let (exclusions, refuted) = Exclusions::new(program, evidence.proofs, &shown, &vectors);
    let assessor = Assessor { program, scope, evidence, shown, exclusions };

    let mut assessment = Assessment { refuted, ..Assessment::default() };
    let statements = program.statements.ids().map(Event::Statement);
    let cases = program.cases.ids().map(Event::Case).filter(|_| assessor.wants_branches());
    let events = statements.chain(cases).filter(|event| assessor.counts(program.site(event)));
    assessment.obligations.extend(events.map(|event| assessor.event(&event)));
    for (id, decision) in program.decisions.entries() {
        if assessor.wants_branches() && assessor.counts(&decision.site) {
            assessor.decision(id, vectors.get(&id).map_or(&[], |seen| seen), &mut assessment);
        }
    }
    if scope.criterion == Criterion::Mcdc {
        let sites = program.switched_off.iter().filter(|site| assessor.counts(site));
        assessment.obligations.extend(sites.map(|site| assessor.switched_off(site)));
    }
    assessment.obligations.extend(scope.unlisted.iter().map(|&id| assessor.unlisted(id)));
    assessment.obligations.sort_by_key(|o| (o.line, o.column, o.kind));
    assessment.functions = assessor.functions();
    assessment
}

impl Assessor<'_> {
    fn wants_branches(&self) -> bool {
        self.scope.criterion != Criterion::Statement
    }

    fn counts(&self, site: &Site) -> bool {
        self.scope.counted[site.function]
    }

    fn open(&self, kind: Kind, site: &Site) -> Obligation {
        Obligation {
            kind,
            function: self.program.functions[site.function].name.clone(),
            line: site.location.line,
            column: site.location.column,
            text: site.text.clone(),
            value: None,
            status: Status::Open,
            reason: String::new(),
            tests: Vec::new(),
            hits: 0,
            condition: None,
            pair: None,
            proofs: Vec::new(),
            direct_call_only: false,
            existing: false,
        }
    }

    /// The obligation to make a statement, a branch or a case happen.
    fn event(&self, event: &Event) -> Obligation {
        let kind = match event {
            Event::Statement(_) => Kind::Statement,
            _ if !self.program.is_derived(event) => Kind::Branch,
            _ if self.scope.criterion == Criterion::Path => Kind::Path,
            _ => Kind::DefUse,
        };
        let mut obligation = self.open(kind, self.program.site(event));
        if let Event::Branch(_, value) = event {
            obligation.value = Some(*value);
        }
        if let Some(tests) = self.shown.get(event) {
            obligation.status = Status::Covered;
            obligation.hits = tests.len();
            obligation.tests = listed(tests);
            obligation.direct_call_only = self.evidence.tests[tests[0]].direct;
        } else if let Some(proofs) = self.exclusions.of(event) {
            obligation.status = Status::Infeasible;
            obligation.reason = self.exclusions.reason(proofs, "no path leads here");
            obligation.proofs = proofs.to_vec();
        } else {
            obligation.reason = self.miss(event);
        }
        obligation
    }

    fn switched_off(&self, site: &Site) -> Obligation {
        let reason = "a constant condition keeps it from being evaluated".into();
        Obligation { status: Status::Infeasible, reason, ..self.open(Kind::Mcdc, site) }
    }

    /// One open obligation in the place of all of a function's paths.
    fn unlisted(&self, function: FunctionId) -> Obligation {
        let location = self.program.functions[function].location;
        let site = Site { function, location, text: "every path".into() };
        let limit = frontend::MOST_PATHS;
        let reason =
            format!("there are over {limit}, or they are too long; try a lower --loop-bound");
        Obligation { reason, ..self.open(Kind::Path, &site) }
    }

    fn miss(&self, event: &Event) -> String {
        let miss = self.evidence.misses.get(event);
        // The nearest miss of a derived case is about a register that is not in the source.
        let miss = miss.filter(|_| !self.program.is_derived(event));
        miss.map_or("no test reaches it, and no proof rules it out", String::as_str).to_owned()
    }

    fn functions(&self) -> Vec<report::Function> {
        let mut hits = FxHashMap::<FunctionId, usize>::default();
        for (event, tests) in &self.shown {
            let most = hits.entry(self.program.site(event).function).or_default();
            *most = tests.len().max(*most);
        }
        let counted = self.program.functions.entries().filter(|(id, _)| self.scope.counted[*id]);
        let mut functions: Vec<_> = counted
            .map(|(id, function)| report::Function {
                name: function.name.clone(),
                line: function.location.line,
                hits: hits.get(&id).copied().unwrap_or(0),
            })
            .collect();
        functions.sort_by_key(|function| function.line);
        functions
    }
}

fn listed(tests: &[usize]) -> Vec<usize> {
    tests.iter().copied().take(LISTED).collect()
}
