//! One source, from the front end to the files on disk.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ir::Coverage;
use serde::{Deserialize, Serialize};
use suite::{Framework, Style, Writer};

use crate::budget::Allowance;
use crate::cache::{Cached, Hashes};
use crate::draft::Draft;
use crate::kept::{Carried, Kept, Occasion};
use crate::native::Native;
use crate::output::{self, Batch, sha256};
use crate::plan::Job;
use crate::reporting::{Outputs, Reporter};
use crate::subject::{Subject, check_functions};
use crate::{CRITERIA, Earlier, Request, cache, findings, inclusion, name_of, paths, peers};

/// The share of a file's progress that its search stands for.
const SEARCH_SHARE: f64 = 0.8;

const LEFT: &str = "the earlier suite is left as it was";

#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// `None` if the source defines none of the functions that were asked for.
    pub report: Option<report::File>,
    pub defined: Vec<String>,
    /// The functions whose contracts it used.
    pub contracted: Vec<String>,
    /// Every file that was read.
    pub inputs: Hashes,
}

/// A suite that was written, and that a run with the same inputs may build on.
struct Written {
    text: String,
    /// As in [`Cached`].
    unfinished: Option<Vec<Coverage>>,
}

#[derive(Clone, Copy)]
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

impl Task<'_> {
    pub fn run(&self) -> Result<Finished> {
        let Self { request, job, .. } = *self;
        let measure_only = job.existing.as_ref().is_some_and(|existing| existing.measure_only);
        let path = request.out.join(job.suite());
        let old_suite = if measure_only { None } else { output::unsealed(&path)? };
        let reusable = old_suite.as_deref().filter(|_| request.earlier != Earlier::Discard);
        reusable.iter().try_for_each(|it| inclusion::check_owner(&path, it, &job.unit.source))?;
        let earlier = match reusable.and_then(|suite| cache::fetch(request, job, suite)) {
            Some(cached) if cached.unfinished.is_none() || self.is_late() => {
                return Ok(cached.finished);
            }
            earlier => earlier,
        };
        ensure!(!self.is_interrupted(), "the run was interrupted before this file");
        ensure!(!self.allowance.run_is_over(), "--total-time ran out before this file");

        (self.progress)("compiling", 0.0);
        let source = job.read()?;
        let subject = Subject::compile(job, &request.goal)?;
        let known = match earlier {
            // With no time to search, this run could only lose the proofs that the last one found.
            Some(cached) if self.is_late() => return Ok(cached.finished),
            earlier => earlier.and_then(|cached| cached.unfinished),
        };
        let mut finished = Finished {
            report: None,
            defined: subject.defined(),
            contracted: subject.contracted(job),
            inputs: cache::hashes(&subject.dependencies)?,
        };
        if self.is_alone {
            check_functions(&request.goal.functions, &finished.defined)
                .with_context(|| job.name.clone())?;
        }
        if subject.entries.is_empty() && !request.goal.functions.is_empty() {
            return Ok(finished);
        }
        let is_as_measured = job.existing.as_ref().is_none_or(|it| it.sha256 == sha256(&source));
        ensure!(is_as_measured, "it has changed since its tests were run");
        let reporter = Reporter {
            job,
            subject: &subject,
            source: &source,
            export_proofs: request.export_proofs,
        };
        if measure_only {
            let (report, _) = reporter.report(&mut Draft::default(), &[]);
            let report = report::File { suite: String::new(), ..report };
            return Ok(Finished { report: Some(report), ..finished });
        }

        let (report, written) =
            self.write_suite(&reporter, &finished.inputs, old_suite.as_deref(), known)?;
        finished.report = Some(report);
        let Some(Written { text, unfinished }) = written else { return Ok(finished) };
        let cached = Cached { finished, unfinished };
        cache::store((request, job), &text, &cached)?;
        Ok(cached.finished)
    }

    /// `known` is what the tests of `old_suite` cover, if nothing has changed since they were found.
    fn write_suite(
        &self,
        reporter: &Reporter,
        inputs: &Hashes,
        old_suite: Option<&str>,
        known: Option<Vec<Coverage>>,
    ) -> Result<(report::File, Option<Written>)> {
        let (Self { request, job, .. }, subject) = (*self, reporter.subject);
        let writer = Writer::new(&subject.program);
        let native = Native::new(job, &subject.program, &writer, self.allowance.confirm_until);
        let style = self.style(&job.folder, request.framework)?;
        let kept = old_suite.and_then(|text| Kept::load(&request.out, &job.suite(), text));
        let old_outputs = kept.as_ref().map(|kept| kept.outputs.clone()).unwrap_or_default();
        let is_reusable = old_suite.is_some() && request.earlier != Earlier::Discard;
        let kept = kept.filter(|kept| is_reusable && kept.include == style.include);
        let is_unchecked = is_reusable && kept.is_none();
        let occasion = Occasion { request, job, subject, inputs };
        let (mut carried, is_resumed) = (Carried::default(), known.is_some());
        if let Some(kept) = kept {
            (self.progress)("running earlier tests", 0.0);
            carried = kept.carry(occasion, &native, known)?;
        }
        // Earlier tests must not give way to a search that was cut off.
        let keeps_some = carried.draft.cases.iter().any(|case| subject.is_entry(case.entry));
        let replaces_all = old_suite.is_some() && !keeps_some && !is_resumed;
        ensure!(!(replaces_all && self.allowance.run_is_over()), "--total-time ran out, so {LEFT}");
        carried.findings.retain(|found| request.out.join(&found.reproducer).exists());
        if carried.is_held() {
            let report = reporter.changed(carried.draft, &carried.findings, carried.unchecked);
            return Ok((report::File { outputs: old_outputs, ..report }, None));
        }

        let new_findings = self.search(subject, &writer, &mut carried);
        let interrupted = self.is_interrupted();
        ensure!(!(replaces_all && interrupted), "the run was interrupted, so {LEFT}");
        let Carried { mut draft, findings: mut found, have_passed, .. } = carried;
        self.confirm(subject, &native, &mut draft, have_passed)?;
        let mut outputs = Outputs::new();
        if !new_findings.is_empty() {
            let style = self.style(&Path::new("findings").join(&job.folder), Framework::Plain)?;
            outputs =
                findings::add(&mut found, &new_findings, (job, &subject.program), &writer, &style);
        }
        let (mut report, scripts) = reporter.report(&mut draft, &found);
        outputs.extend(scripts);
        if peers::is_test_comp(&subject.program) {
            let faults =
                new_findings.iter().map(|f| peers::test_case(&subject.program, &f.reproducer));
            let cases = draft.cases.iter().filter_map(|case| case.xml.clone()).chain(faults);
            outputs.extend(peers::test_suite((job, &subject.program), &report.sha256, cases)?);
        }
        let blocks = draft.blocks();
        let files = writer.render(&blocks, &style);
        if report.confirmed
            && let Some(cause) = native.syntax_error(&blocks, &style)
        {
            if self.allowance.run_is_over() {
                report
                    .warnings
                    .push("time ran out before the suite's final text was checked".into());
            } else {
                report.confirmed = false;
                report.unconfirmed =
                    Some(format!("the suite does not compile as written: {cause}"));
            }
        }
        let suite = files[0].text.clone();
        if is_unchecked && old_suite != Some(&suite) {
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

        let mut kept = Kept::new(occasion, &draft, &report, found, interrupted);
        (kept.include, kept.suite) = (style.include, sha256(&suite));
        let mut batch = Batch::within(&request.out);
        outputs.iter().try_for_each(|(path, text)| batch.seal(request.out.join(path), text))?;
        kept.stage(&mut batch, &request.out, &job.suite())?;
        batch.commit()?;
        for path in old_outputs.iter().filter(|path| report.outputs.binary_search(path).is_err()) {
            output::remove(&request.out.join(path))?;
        }
        // A suite that should have been run and was not gets another chance next time.
        let is_due =
            request.confirm && !report.confirmed && suite::can_run(&subject.program.target);
        let unfinished = (is_due || draft.is_unfinished)
            .then(|| draft.cases.into_iter().map(|case| case.coverage).collect());
        Ok((report, (!self.is_interrupted()).then_some(Written { text: suite, unfinished })))
    }

    /// Whether the search's share of `--total-time` is gone.
    fn is_late(&self) -> bool {
        self.allowance.search_until.is_some_and(|end| Instant::now() >= end)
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
            include: paths::include(source, &folder).with_context(|| self.job.name.clone())?,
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
            draft.drop_scenario(subject);
            outcome = search(draft, &[]);
        }
        draft.add(&subject.program, writer, outcome.tests);
        draft.sort(subject);
        draft.proofs = outcome.proofs;
        draft.misses.extend(outcome.misses);
        draft.cut_short = outcome.cut_short;
        draft.is_unfinished = outcome.cut_short && self.is_late();
        outcome.findings
    }

    fn confirm(
        &self,
        subject: &Subject,
        native: &Native,
        draft: &mut Draft,
        kept_passed: bool,
    ) -> Result<()> {
        let has_just_run =
            kept_passed && !draft.cases.is_empty() && draft.cases.iter().all(|case| case.kept);
        if !self.request.confirm {
            draft.unconfirmed = Some("--no-confirm".into());
        } else if self.allowance.run_is_over() && !has_just_run {
            draft.unconfirmed = Some("--total-time ran out".into());
        } else if !has_just_run {
            (self.progress)("confirming", SEARCH_SHARE);
            // The compilers need the memory that the search has freed and glibc would keep.
            // SAFETY: it only returns free pages to the system.
            #[cfg(target_env = "gnu")]
            unsafe {
                libc::malloc_trim(0)
            };
            native.confirm(subject, draft)?;
        }
        Ok(())
    }
}
