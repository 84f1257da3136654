//! Faults that valid inputs cause, their reproducers, and the requirements that they break.

use std::path::Path;

use ir::Program;
use report::style::shorten;
use serde::{Deserialize, Serialize};
use suite::{Style, Writer};

use crate::draft::Draft;
use crate::naming::{Taken, unique};
use crate::paths;
use crate::plan::Job;
use crate::subject::Subject;

/// A finding in a form that stays true when its lines move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    /// The function that the reproducer calls.
    pub entry: String,
    kind: String,
    function: String,
    /// The first of the function's instructions that is at the fault's place; `None` if that is
    /// the function as a whole.
    instruction: Option<usize>,
    message: String,
    /// The id and text of the postcondition that broke.
    requirement: Option<(String, String)>,
    pub reproducer: String,
}

/// Adds those of `new` that are not known already, and returns their reproducers by path.
pub fn add(
    known: &mut Vec<Found>,
    new: &[ir::Finding],
    (job, program): (&Job, &Program),
    writer: &Writer,
    style: &Style,
) -> Vec<(String, String)> {
    let folder = Path::new("findings").join(&job.folder);
    let stem =
        |found: &Found| Path::new(&found.reproducer).file_stem()?.to_str().map(str::to_owned);
    let mut taken: Taken = known.iter().filter_map(stem).collect();
    let mut reproducers = Vec::new();
    for finding in new {
        let function = &program.functions[finding.function];
        let (kind, entry) =
            (finding.fault.name(), &program.functions[finding.reproducer.function].name);
        let contract = finding.contract.as_ref();
        let requirement =
            contract.map(|c| (c.requirement.clone().unwrap_or_default(), c.text.clone()));
        let fault = match &requirement {
            Some((id, text)) => format!("{id} `{text}` does not hold"),
            None => kind.replace('-', " "),
        };
        let inputs = shorten(&writer.describe(&finding.reproducer).inputs.join(", "), 120);
        let call =
            if *entry == function.name { String::new() } else { format!(", called from {entry}") };
        let with = if inputs.is_empty() { inputs } else { format!(", with {inputs}") };
        let mut found = Found {
            entry: entry.clone(),
            kind: kind.into(),
            function: function.name.clone(),
            instruction: function
                .code()
                .and_then(|code| code.locations.iter().position(|&at| at == finding.location)),
            message: format!("{fault} in {}{call}{with}", function.name),
            requirement,
            reproducer: String::new(),
        };
        if known.iter().any(|other| other.identity() == found.identity()) {
            continue;
        }
        let name = unique(&format!("{}-{}-{kind}", job.stem, function.name), &mut taken);
        let comment = vec![format!("Reproduces a finding: {}.", found.message)];
        let file = writer.reproducer(finding, &Style { name, comment, ..style.clone() });
        found.reproducer = folder.join(file.name).display().to_string();
        reproducers.push((found.reproducer.clone(), file.text));
        known.push(found);
    }
    reproducers
}

impl Found {
    fn identity(&self) -> impl PartialEq {
        (&self.kind, &self.function, self.instruction, &self.requirement)
    }

    /// `None` if its function is gone.
    pub fn locate(&self, job: &Job, program: &Program) -> Option<report::Finding> {
        let function = program.functions.iter().find(|function| function.name == self.function)?;
        let place = self.instruction.and_then(|index| function.code()?.locations.get(index));
        let at = *place.unwrap_or(&function.location);
        let in_source = at.file == ir::FileId(0);
        Some(report::Finding {
            kind: self.kind.clone(),
            function: self.function.clone(),
            file: if in_source { job.name.clone() } else { paths::shown(&program.files[at.file]) },
            line: at.line,
            column: at.column,
            message: self.message.clone(),
            reproducer: self.reproducer.clone(),
            requirement: self.requirement.as_ref().map(|(id, _)| id.clone()),
        })
    }
}

/// Each postcondition of an entry, traced to the tests that call that entry.
pub fn requirements(
    subject: &Subject,
    draft: &Draft,
    findings: &[Found],
) -> Vec<report::Requirement> {
    let mut requirements = Vec::new();
    for entry in subject.program.subjects().filter(|&id| subject.is_entry(id)) {
        for contract in &subject.program.functions[entry].postconditions {
            let stated = (contract.requirement.clone().unwrap_or_default(), contract.text.clone());
            let function = subject.name(entry).to_owned();
            let breaks =
                |f: &Found| f.function == function && f.requirement.as_ref() == Some(&stated);
            let violated = findings.iter().any(breaks);
            let shows = |&test: &usize| {
                draft.cases[test].entry == entry && draft.cases[test].failure.is_none()
            };
            let tests = (0..draft.cases.len()).filter(shows).collect();
            requirements.push(report::Requirement {
                id: stated.0,
                function,
                text: stated.1,
                violated,
                tests,
            });
        }
    }
    requirements
}
