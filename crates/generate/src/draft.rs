//! A suite in the making: its tests, and all else that is known of the file so far.

use std::collections::BTreeMap;

use ir::{Coverage, Event, FunctionId, Proof};
use report::Status;
use suite::Block;

use crate::assess::{Assessment, Evidence, Witness, assess};
use crate::doubts::Doubts;
use crate::naming::Roles;
use crate::peers;
use crate::subject::Subject;

/// One whose function is no entry of this run stays in the suite, and covers nothing.
pub struct Case {
    pub entry: FunctionId,
    pub block: Block,
    pub coverage: Coverage,
    /// In Test-Comp's format, for a program that takes that.
    pub xml: Option<String>,
    /// An earlier run wrote it, so its name stands.
    pub kept: bool,
    /// How its result has changed.
    pub failure: Option<String>,
    /// How a native run of it differed from the VM's.
    pub doubt: Option<String>,
    /// It was found for another goal, and stays only until its function is an entry again.
    pub is_outdated: bool,
}

impl Case {
    pub fn new(entry: FunctionId, block: Block, coverage: Coverage) -> Self {
        let (xml, failure, doubt) = (None, None, None);
        Self { entry, block, coverage, xml, kept: false, failure, doubt, is_outdated: false }
    }
}

#[derive(Default)]
pub struct Draft {
    pub cases: Vec<Case>,
    /// The user's own test programs, by name. As tests, they are numbered after the cases.
    pub existing: BTreeMap<String, Coverage>,
    pub proofs: Vec<Proof>,
    pub misses: BTreeMap<Event, String>,
    pub unconfirmed: Option<String>,
    pub cut_short: bool,
    /// The run's deadline ended the search, so the next run should go on with it.
    pub is_unfinished: bool,
    pub doubts: Doubts,
    pub warnings: Vec<String>,
}

impl Draft {
    pub fn add(&mut self, program: &ir::Program, writer: &suite::Writer, tests: Vec<ir::Test>) {
        let is_test_comp = peers::is_test_comp(program);
        for test in tests {
            let xml = is_test_comp.then(|| peers::test_case(program, &test));
            let block = writer.block(&format!("test_casewright_{}", self.cases.len()), &[], &test);
            self.cases.push(Case { xml, ..Case::new(test.function, block, test.coverage) });
        }
    }

    /// Removes the steps of the scenario, which only stands whole.
    pub fn drop_scenario(&mut self, subject: &Subject) {
        for step in self.cases.extract_if(.., |case| case.block.stateful) {
            if subject.is_passed_over(step.entry) {
                let name = step.block.name;
                self.warnings.push(format!("{name} was removed with the scenario that it was in"));
            }
        }
    }

    /// By entry, with the steps of the scenario last. Kept tests stay ahead of new ones.
    pub fn sort(&mut self, subject: &Subject) {
        self.cases.sort_by_key(|case| {
            let place = subject.program.functions[case.entry].location;
            (case.block.stateful, (!case.block.stateful).then_some(place))
        });
    }

    pub fn blocks(&self) -> Vec<Block> {
        self.cases.iter().map(|case| case.block.clone()).collect()
    }

    pub fn assess(&self, subject: &Subject) -> Assessment {
        let witnesses = self.cases.iter().map(|case| Witness {
            coverage: &case.coverage,
            direct: subject.program.functions[case.entry].is_static,
            existing: false,
        });
        let existing = self.existing.values().map(|coverage| Witness {
            coverage,
            direct: false,
            existing: true,
        });
        let tests = &witnesses.chain(existing).collect::<Vec<_>>();
        let evidence = Evidence { tests, proofs: &self.proofs, misses: &self.misses };
        let mut assessment = assess(&subject.program, &subject.scope, evidence);
        if !self.existing.is_empty() {
            let evidence = Evidence { tests: &tests[self.cases.len()..], ..evidence };
            let alone = assess(&subject.program, &subject.scope, evidence).obligations;
            for (obligation, alone) in assessment.obligations.iter_mut().zip(alone) {
                obligation.existing = [obligation.status, alone.status] == [Status::Covered; 2];
            }
        }
        assessment
    }

    /// Names the new tests, and gives a comment to each that has none.
    pub fn name(&mut self, subject: &Subject, assessment: &Assessment) {
        let mut entries: Vec<&str> =
            self.cases.iter().map(|case| subject.name(case.entry)).collect();
        entries.extend(self.existing.keys().map(String::as_str));
        let roles = Roles::new(assessment, &entries);
        let given: Vec<_> =
            self.cases.iter().map(|case| case.kept.then_some(case.block.name.as_str())).collect();
        let functions = subject.program.functions.iter().map(|function| &function.name);
        let symbols = functions.chain(subject.program.globals.iter().map(|global| &global.name));
        let taken = symbols.filter(|name| name.starts_with("test_")).cloned().collect();
        let mut names = roles.names(&given, taken);
        names.extend(self.existing.keys().map(|program| {
            format!(
                "the tests in `{}`",
                program.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_")
            )
        }));
        for (index, case) in self.cases.iter_mut().enumerate() {
            case.block.name.clone_from(&names[index]);
            if case.block.comment.is_empty() {
                case.block.comment = roles.purpose(index, &names);
                let postconditions = &subject.program.functions[case.entry].postconditions;
                let ids: Vec<_> =
                    postconditions.iter().flat_map(|p| p.requirement.as_deref()).collect();
                if !ids.is_empty() {
                    case.block.comment.push(format!("Meets {}.", ids.join(", ")));
                }
            }
        }
    }
}
