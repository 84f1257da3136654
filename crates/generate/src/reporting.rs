//! From a draft to its source's part of the report.

use report::Status;
use report::listing::Listing;
use report::style::count;

use crate::draft::Draft;
use crate::findings::{self, Found};
use crate::output::sha256;
use crate::plan::Job;
use crate::subject::Subject;
use crate::{doubts, flow, proofs};

/// Files by their paths within the output folder.
pub type Outputs = Vec<(String, String)>;

pub struct Reporter<'a> {
    pub job: &'a Job,
    pub subject: &'a Subject,
    pub source: &'a [u8],
    pub export_proofs: bool,
}

impl Reporter<'_> {
    /// The report of a suite that stays as it is, because results have changed or may have.
    pub fn changed(&self, mut draft: Draft, found: &[Found], unchecked: usize) -> report::File {
        draft.warnings.clear();
        let (mut report, _) = self.report(&mut draft, found);
        for obligation in report.obligations.iter_mut().filter(|o| o.status == Status::Open) {
            obligation.reason = "not searched while results have changed".into();
        }
        for test in &report.test_cases {
            report
                .errors
                .extend(test.failure.iter().map(|why| format!("{} has changed: {why}", test.name)));
        }
        if unchecked > 0 {
            let tests = count(unchecked, "earlier test");
            report.errors.push(format!("the code has changed, and {tests} of it cannot be run"));
        }
        report.errors.push(
            "the suite is left as it was; if this is intended, run again with --accept".into(),
        );
        report
    }

    /// Assesses the draft and names its tests. Also returns the proofs that are exported.
    pub fn report(&self, draft: &mut Draft, found: &[Found]) -> (report::File, Outputs) {
        let Self { job, subject, source, export_proofs: export } = *self;
        if let Some(existing) = &job.existing {
            draft.existing.clone_from(&existing.coverage);
            draft.warnings.extend_from_slice(&existing.warnings);
        }
        let mut assessment = doubts::assess(draft, subject);
        draft.name(subject, &assessment);
        let (proofs, scripts) =
            proofs::cite((job, subject), &draft.proofs, &mut assessment.obligations, export);
        let warnings = job.unit.doubts().into_iter().chain(draft.warnings.clone());
        let mut findings: Vec<_> =
            found.iter().filter_map(|f| f.locate(job, &subject.program)).collect();
        findings.sort_by_key(|finding| (finding.line, finding.column));
        let test_cases = draft.cases.iter().map(|case| report::TestCase {
            name: case.block.name.clone(),
            function: subject.name(case.entry).to_owned(),
            purpose: case.block.comment.clone(),
            failure: case.failure.clone(),
        });
        let test_cases = test_cases.chain(draft.existing.keys().map(|program| report::TestCase {
            name: program.clone(),
            function: "main".into(),
            purpose: vec!["One of the project's own test programs.".into()],
            failure: None,
        }));
        let report = report::File {
            source: job.name.clone(),
            sha256: sha256(source),
            flags: job.unit.portable_flags(),
            target: subject.program.target.triple.clone(),
            suite: job.suite().display().to_string(),
            tests: draft.cases.len(),
            confirmed: draft.unconfirmed.is_none(),
            unconfirmed: draft.unconfirmed.clone(),
            cut_short: draft.cut_short,
            listing: Listing {
                source: String::from_utf8_lossy(source).into_owned(),
                tests: draft.cases.iter().map(|case| case.block.body()).collect(),
                flows: flow::flows(
                    subject.plain.as_ref().unwrap_or(&subject.program),
                    &assessment.obligations,
                ),
            },
            errors: unmet_preconditions(subject, &assessment.obligations, &proofs),
            functions: assessment.functions,
            test_cases: test_cases.collect(),
            obligations: assessment.obligations,
            decisions: assessment.decisions,
            proofs,
            findings,
            requirements: findings::requirements(subject, draft, found),
            warnings: warnings.collect(),
            ..report::File::default()
        };
        (report, scripts)
    }
}

/// Preconditions that no input meets make all of a function infeasible, which must not read as done.
fn unmet_preconditions(
    subject: &Subject,
    obligations: &[report::Obligation],
    proofs: &[report::Proof],
) -> Vec<String> {
    let stated = subject.program.functions.iter().filter(|it| !it.preconditions.is_empty());
    let error = |function: &ir::Function| {
        let mut own = obligations.iter().filter(|o| o.function == function.name).peekable();
        let given = &proofs[*own.peek()?.proofs.first()?].preconditions;
        let is_own = |text: &String| function.preconditions.iter().any(|it| it.text == *text);
        let is_unmet = !given.is_empty()
            && given.iter().all(is_own)
            && own.all(|obligation| obligation.status == Status::Infeasible);
        is_unmet.then(|| format!("no input of {} meets `{}`", function.name, given.join("` and `")))
    };
    stated.filter_map(error).collect()
}
