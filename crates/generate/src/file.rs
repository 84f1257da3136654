//! One source, from the front end to the files on disk.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use report::listing::Listing;
use serde::{Deserialize, Serialize};
use suite::{Framework, Style, Writer};

use crate::budget::Allowance;
use crate::draft::Draft;
use crate::findings::{self, Found};
use crate::kept::{self, Carried, Kept};
use crate::native::Native;
use crate::output::{self, Batch, sha256};
use crate::plan::{self, Job};
use crate::subject::{Subject, check_functions};
use crate::{CRITERIA, Earlier, Request, cache, flow, name_of, peers, proofs};

/// The share of a file's progress that its search stands for.
const SEARCH_SHARE: f64 = 0.8;

#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// `None` if the source defines none of the functions that were asked for.
    pub report: Option<report::File>,
    pub defined: Vec<String>,
}

pub struct Task<'a> {
    pub request: &'a Request,
    pub job: &'a Job,
    /// No other source could define a function that was asked for.
    pub is_alone: bool,
    pub allowance: Allowance,
    pub interrupted: &'a AtomicBool,
    /// Told what is being done, and how far along the file is, from 0 to 1.
    pub progress: &'a (dyn Fn(&str, f64) + Sync),
}

/// Files by their paths within the output folder.
type Outputs = Vec<(String, String)>;

impl Task<'_> {
    pub fn run(&self) -> Result<Finished> {
        let Self { request, job, .. } = *self;
        let measure_only = job.existing.as_ref().is_some_and(|existing| existing.measure_only);
        let old_suite =
            if measure_only { None } else { output::unsealed(&request.out.join(job.suite()))? };
        let reusable = old_suite.as_deref().filter(|_| request.earlier != Earlier::Discard);
        if let Some(finished) = reusable.and_then(|suite| cache::fetch(request, job, suite)) {
            return Ok(finished);
        }
        ensure!(!self.is_interrupted(), "the run was interrupted before this file");
        ensure!(!self.allowance.run_is_over(), "--total-time ran out before this file");

        (self.progress)("compiling", 0.0);
        let source = output::read(Path::new(&job.name))?;
        let subject = Subject::compile(job, &request.goal)?;
        let inputs = cache::hashes(&subject.dependencies)?;
        let defined = subject.defined();
        if self.is_alone {
            check_functions(&request.goal.functions, &defined).with_context(|| job.name.clone())?;
        }
        if subject.entries.is_empty() && !request.goal.functions.is_empty() {
            return Ok(Finished { report: None, defined });
        }
        let is_as_measured = job.existing.as_ref().is_none_or(|it| it.sha256 == sha256(&source));
        ensure!(is_as_measured, "it has changed since its tests were run");
        if measure_only {
            let report = self.report(&subject, &mut Draft::default(), &[], &mut Outputs::new());
            let report = with_source(report::File { suite: String::new(), ..report }, &source);
            return Ok(Finished { report: Some(report), defined });
        }

        let writer = Writer::new(&subject.program);
        let native = Native::new(job, &subject.program, &writer, self.allowance.confirm_until);
        let style = self.style(&job.folder, request.framework)?;
        let state = kept::path(&request.out, &job.suite());
        let kept = old_suite.as_deref().and_then(|suite| Kept::load(&state, suite));
        let old_outputs = kept.as_ref().map(|kept| kept.outputs.clone()).unwrap_or_default();
        let kept = kept.filter(|kept| reusable.is_some() && kept.include == style.include);
        let is_unchecked = reusable.is_some() && kept.is_none();
        let mut carried = kept.map_or_else(Carried::default, |kept| {
            (self.progress)("running earlier tests", 0.0);
            kept.carry((request, job), &subject, &native)
        });
        // Earlier tests that there was no time to run must not be lost.
        let is_unheard = old_suite.is_some() && carried.draft.cases.is_empty();
        ensure!(
            !(is_unheard && self.allowance.run_is_over()),
            "--total-time ran out, so the earlier suite is left as it was"
        );
        carried.findings.retain(|found| request.out.join(&found.reproducer).exists());
        if carried.draft.cases.iter().any(|case| case.failure.is_some()) {
            let report = report::File { outputs: old_outputs, ..self.changed(&subject, carried) };
            return Ok(Finished { report: Some(with_source(report, &source)), defined });
        }

        let new_findings = self.search(&subject, &writer, &mut carried);
        let Carried { mut draft, findings: mut found, .. } = carried;
        self.confirm(&subject, &native, &mut draft);
        let mut outputs = Outputs::new();
        if !new_findings.is_empty() {
            let style = self.style(&Path::new("findings").join(&job.folder), Framework::Plain)?;
            outputs =
                findings::add(&mut found, &new_findings, (job, &subject.program), &writer, &style);
        }
        if peers::is_test_comp(&subject.program) {
            let faults =
                new_findings.iter().map(|f| peers::test_case(&subject.program, &f.reproducer));
            let cases = draft.cases.iter().filter_map(|case| case.xml.clone()).chain(faults);
            outputs.extend(peers::test_suite((job, &subject.program), &sha256(&source), cases)?);
        }
        let mut report =
            with_source(self.report(&subject, &mut draft, &found, &mut outputs), &source);
        let files = writer.render(&draft.blocks(), &style);
        let suite = files[0].text.clone();
        if is_unchecked && old_suite.as_ref() != Some(&suite) {
            let lost = "the earlier suite was replaced unchecked: it has no state for this source";
            report.warnings.push(lost.into());
        }
        outputs.extend(
            files.into_iter().map(|f| (job.folder.join(f.name).display().to_string(), f.text)),
        );
        let paths = outputs.iter().map(|(path, _)| path).chain(found.iter().map(|f| &f.reproducer));
        report.outputs = paths.cloned().collect();
        report.outputs.sort();
        report.outputs.dedup();

        let mut batch = Batch::default();
        outputs.iter().try_for_each(|(path, text)| batch.seal(request.out.join(path), text))?;
        let mut kept =
            Kept::new((request, job), &subject, &draft, &report, found, self.is_interrupted());
        (kept.include, kept.suite) = (style.include, sha256(&suite));
        batch.state(state, &kept)?;
        // A suite that should have been run and was not gets another chance next time.
        let is_final = !self.is_interrupted()
            && (report.confirmed || !request.confirm || job.unit.target.is_some());
        let finished = Finished { report: Some(report), defined };
        if is_final {
            cache::store(&mut batch, (request, job), inputs, &suite, &finished)?;
        }
        batch.commit()?;
        for path in old_outputs.iter().filter(|path| !kept.outputs.contains(path)) {
            output::remove(&request.out.join(path))?;
        }
        Ok(finished)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// For a file in `folder` of the output folder, which this creates.
    fn style(&self, folder: &Path, framework: Framework) -> Result<Style> {
        let folder = self.request.out.join(folder);
        output::create_folder(&folder)?;
        let criterion = name_of(CRITERIA, &self.request.goal.criterion).replace("mcdc", "MC/DC");
        let source = &self.job.unit.source;
        let name = source.file_name().unwrap_or_default().display();
        Ok(Style {
            name: format!("test_{}", self.job.stem),
            include: plan::include(source, &folder).with_context(|| self.job.name.clone())?,
            comment: vec![format!("Tests of {name} for {criterion} coverage.")],
            framework,
            linked: !self.job.unit.links.is_empty(),
        })
    }

    /// Adds tests for the gaps that the kept ones leave, and returns the findings.
    fn search(
        &self,
        subject: &Subject,
        writer: &Writer,
        carried: &mut Carried,
    ) -> Vec<ir::Finding> {
        let progress = |closed: usize, all: usize| {
            (self.progress)("searching", SEARCH_SHARE * closed as f64 / all.max(1) as f64);
        };
        let control = search::Control { interrupted: self.interrupted, progress: &progress };
        let search = |draft: &Draft, settled: &[ir::FunctionId]| {
            let mut options = subject.options(&self.request.goal, self.request.time);
            options.deadline = self.allowance.search_until;
            options.excluded.extend(settled);
            options.covered = draft.cases.iter().flat_map(|case| &case.coverage).cloned().collect();
            let existing = self.job.existing.iter().flat_map(|it| it.coverage.values());
            options.covered.extend(existing.flatten().cloned());
            search::generate(&subject.program, &options, control)
        };
        let draft = &mut carried.draft;
        let mut outcome = search(draft, &carried.settled);
        // A suite has one scenario, and new steps start from fresh state.
        if outcome.tests.iter().any(|test| test.stateful)
            && draft.cases.iter().any(|c| c.block.stateful)
        {
            draft.cases.retain(|case| !case.block.stateful);
            outcome = search(draft, &[]);
        }
        draft.add(&subject.program, writer, outcome.tests);
        draft.sort(subject);
        draft.proofs = outcome.proofs;
        draft.misses.extend(outcome.misses);
        draft.cut_short = outcome.cut_short;
        outcome.findings
    }

    fn confirm(&self, subject: &Subject, native: &Native, draft: &mut Draft) {
        let has_just_run = !draft.cases.is_empty() && draft.cases.iter().all(|case| case.kept);
        if !self.request.confirm {
            draft.unconfirmed = Some("--no-confirm".into());
        } else if self.allowance.run_is_over() && !has_just_run {
            draft.unconfirmed = Some("--total-time ran out".into());
        } else if !has_just_run {
            (self.progress)("confirming", SEARCH_SHARE);
            native.confirm(subject, draft);
        }
    }

    /// The report of a suite that stays as it is, because results have changed.
    fn changed(&self, subject: &Subject, carried: Carried) -> report::File {
        let Carried { mut draft, findings, .. } = carried;
        draft.warnings.clear();
        let mut report = self.report(subject, &mut draft, &findings, &mut Outputs::new());
        for obligation in report.obligations.iter_mut().filter(|o| o.status == report::Status::Open)
        {
            obligation.reason = "not searched while results have changed".into();
        }
        for test in &report.test_cases {
            report
                .errors
                .extend(test.failure.iter().map(|why| format!("{} has changed: {why}", test.name)));
        }
        report.errors.push(
            "the suite is left as it was; if this is intended, run again with --accept".into(),
        );
        report
    }

    /// Assesses the draft and names its tests. Exported proofs are added to `outputs`.
    fn report(
        &self,
        subject: &Subject,
        draft: &mut Draft,
        found: &[Found],
        outputs: &mut Outputs,
    ) -> report::File {
        let job = self.job;
        if let Some(existing) = &job.existing {
            draft.existing.clone_from(&existing.coverage);
            draft.warnings.extend_from_slice(&existing.warnings);
        }
        let mut assessment = draft.assess(subject);
        draft.name(subject, &assessment);
        let export = self.request.export_proofs;
        let (proofs, scripts) =
            proofs::cite((job, subject), &draft.proofs, &mut assessment.obligations, export);
        outputs.extend(scripts);
        let refuted =
            assessment.refuted.iter().map(|&at| proofs::refutation(subject, &draft.proofs[at]));
        let warnings = refuted.chain(subject.misspelt_contracts(job)).chain(draft.warnings.clone());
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
        report::File {
            source: job.name.clone(),
            flags: job.unit.portable_flags(),
            target: subject.program.target.triple.clone(),
            suite: job.suite().display().to_string(),
            tests: draft.cases.len(),
            confirmed: draft.unconfirmed.is_none(),
            unconfirmed: draft.unconfirmed.clone(),
            cut_short: draft.cut_short,
            listing: Listing {
                source: String::new(),
                tests: draft.cases.iter().map(|case| case.block.body()).collect(),
                flows: flow::flows(
                    subject.plain.as_ref().unwrap_or(&subject.program),
                    &assessment.obligations,
                ),
            },
            functions: assessment.functions,
            test_cases: test_cases.collect(),
            obligations: assessment.obligations,
            decisions: assessment.decisions,
            proofs,
            findings,
            requirements: findings::requirements(subject, draft, found),
            warnings: warnings.collect(),
            ..report::File::default()
        }
    }
}

fn with_source(mut report: report::File, source: &[u8]) -> report::File {
    report.sha256 = sha256(source);
    report.listing.source = String::from_utf8_lossy(source).into_owned();
    report
}
