//! The report as one page that needs no script and no other file: a section for each cause.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use judge::Opinions;
use quick_xml::escape::escape;
use report::style::count;
use similar::{ChangeTag, TextDiff};
use stale::{Change, Excerpt, Group, Report, Side, Test, Verdict};

use crate::align;
use crate::diagram::Diagram;

pub const SIGNATURE: &str = r#"<meta name="generator" content="casewright">"#;

/// For each cause. They keep the page of a large project small enough to open.
const MOST_DIAGRAMS: usize = 8;
const MOST_CHANGES: usize = 12;

pub fn render(report: &Report, opinions: &Opinions) -> String {
    Page { report, opinions }.to_string()
}

struct Page<'a> {
    report: &'a Report,
    opinions: &'a Opinions,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let report = self.report;
        let (before, after) = (escape(&report.before), escape(&report.after));
        writeln!(
            out,
            r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">{SIGNATURE}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Stale tests: {before} to {after}</title><style>{}</style></head>
<body><h1>Stale tests</h1><p>From <code>{before}</code> to <code>{after}</code>: {}.</p><p>"#,
            include_str!("page.css"),
            count(report.tests.len(), "test")
        )?;
        for (verdict, total) in report.totals() {
            let class = if total > 0 { verdict } else { Verdict::Valid };
            writeln!(out, r#"<span class="badge {class}">{total} {verdict}</span>"#)?;
        }
        writeln!(out, "</p>")?;
        if !report.ran {
            writeln!(
                out,
                "<p>Nothing was built or run. Calls are those that the source names.</p>"
            )?;
        }
        if let Some(error) = &self.opinions.error {
            writeln!(out, "<p>The judge failed: {}</p>", escape(error))?;
        }
        report.groups.iter().try_for_each(|group| self.write_group(group, out))?;
        self.write_unaffected(out)?;
        writeln!(out, "</body></html>")
    }
}

impl Page<'_> {
    fn write_group(&self, group: &Group, out: &mut Formatter) -> fmt::Result {
        let Group { verdict, category, .. } = *group;
        let tests: Vec<&Test> = group.tests.iter().filter_map(|it| self.report.test(it)).collect();
        let open = if verdict == Verdict::Valid { "" } else { " open" };
        writeln!(
            out,
            r#"<details class="cause {verdict}"{open}><summary><span class="badge {verdict}">{verdict}</span> <b title="{}">{category}</b> <span class="quiet">{}</span><span class="why">{}</span></summary>"#,
            escape(category.rule()),
            count(tests.len(), "test"),
            escape(&group.cause)
        )?;
        if let Some(test) = tests.iter().find(|test| !test.witness.is_empty()) {
            writeln!(out, "<h2>Witness</h2><p><code>{}</code></p>", escape(&test.witness))?;
            if !test.case.is_empty() {
                writeln!(out, "<h2>A test that pins the old behaviour</h2>")?;
                writeln!(out, r#"<pre class="paste">{}</pre>"#, escape(&test.case))?;
            }
        }
        let changes: BTreeSet<usize> = tests.iter().flat_map(|it| &it.changes).copied().collect();
        if !changes.is_empty() {
            writeln!(out, "<h2>Changed code</h2>")?;
        }
        for &index in changes.iter().take(MOST_CHANGES) {
            write_change(&self.report.changes[index], changes.len() <= 3, out)?;
        }
        if changes.len() > MOST_CHANGES {
            writeln!(out, "<p>and {} more</p>", changes.len() - MOST_CHANGES)?;
        }
        writeln!(out, "<h2>Tests</h2>")?;
        for (rank, test) in tests.iter().enumerate() {
            self.write_test(test, group, rank, out)?;
        }
        writeln!(out, "</details>")
    }

    fn write_test(
        &self,
        test: &Test,
        group: &Group,
        rank: usize,
        out: &mut Formatter,
    ) -> fmt::Result {
        let place = test.location.as_ref().map(ToString::to_string).unwrap_or_default();
        writeln!(
            out,
            r#"<details{}><summary><code>{}</code> <span class="quiet">{}</span></summary>"#,
            if rank == 0 { " open" } else { "" },
            escape(&test.name),
            escape(place)
        )?;
        if test.evidence != group.cause {
            writeln!(out, r#"<p class="why">{}</p>"#, escape(&test.evidence))?;
        }
        writeln!(out, "<ul>")?;
        for related in &test.related {
            let side = if related.side == Side::Before { "before" } else { "after" };
            let (label, place) = (escape(&related.label), escape(related.location.to_string()));
            writeln!(out, "<li>{label}: <code>{place}</code> ({side})</li>")?;
        }
        if let Some(effort) = test.effort.filter(|_| test.verdict == Verdict::Valid) {
            writeln!(out, "<li>{effort}</li>")?;
        }
        if self.report.ran {
            let (before, after) = (test.assertions.before, test.assertions.after);
            writeln!(out, "<li>Assertions executed: {before} before, {after} after.</li>")?;
        }
        if let Some(opinion) = self.opinions.second(test) {
            writeln!(out, "<li><b>Second opinion:</b> {}</li>", escape(opinion.to_string()))?;
        }
        writeln!(out, "</ul>")?;
        if rank < MOST_DIAGRAMS {
            write_diagrams(test, out)?;
        }
        writeln!(out, "</details>")
    }

    fn write_unaffected(&self, out: &mut Formatter) -> fmt::Result {
        let total = self.report.count(Verdict::Unaffected);
        if total == 0 {
            return Ok(());
        }
        writeln!(
            out,
            r#"<details class="cause"><summary><span class="badge">unaffected</span> <span class="quiet">{}</span></summary><ul>"#,
            count(total, "test")
        )?;
        for test in self.report.tests.iter().filter(|test| test.verdict == Verdict::Unaffected) {
            writeln!(out, "<li><code>{}</code></li>", escape(&test.name))?;
        }
        writeln!(out, "</ul></details>")
    }
}

fn write_diagrams(test: &Test, out: &mut Formatter) -> fmt::Result {
    let rows = align::rows(&test.calls);
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        r#"<div class="sides"><figure class="before"><figcaption>Calls before</figcaption>{}</figure><figure class="after"><figcaption>Calls after</figcaption>{}</figure></div>
<p class="quiet">Bold: <b class="before">only before</b>, <b class="after">only after</b>, <b class="changed">in both, to a function that changed</b>. Point at a call for its file and line.</p>"#,
        Diagram::new(&test.calls.before, &rows, Side::Before),
        Diagram::new(&test.calls.after, &rows, Side::After)
    )
}

fn write_change(change: &Change, open: bool, out: &mut Formatter) -> fmt::Result {
    let [old, new] = [&change.before, &change.after]
        .map(|side| side.as_ref().map_or(Vec::new(), |it| it.text.lines().collect()));
    let diff = TextDiff::from_slices(&old, &new);
    let side = |class, excerpt: &Option<Excerpt>, foreign| {
        let lines = diff.iter_all_changes().filter(|line| line.tag() != foreign);
        let lines = lines.map(|line| match line.tag() {
            ChangeTag::Equal => format!("{}\n", escape(line.value())),
            _ => format!("<mark>{}</mark>\n", escape(line.value())),
        });
        let place = excerpt.as_ref().map_or("absent".to_owned(), |it| it.location.to_string());
        format!(
            r#"<figure class="{class}"><figcaption>{class}: {}</figcaption><pre>{}</pre></figure>"#,
            escape(place),
            lines.collect::<String>()
        )
    };
    writeln!(
        out,
        r#"<details{}><summary><code>{}</code></summary><div class="sides">{}{}</div></details>"#,
        if open { " open" } else { "" },
        escape(&change.name),
        side("before", &change.before, ChangeTag::Insert),
        side("after", &change.after, ChangeTag::Delete)
    )
}
