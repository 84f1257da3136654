//! Reports as web pages. A page is one file that holds its data and draws a view only when that
//! is opened, so it is as quick to write as JSON and stays quick to read at any size.

use serde::Serialize;

use crate::Report;

pub const SIGNATURE: &str = r#"<meta name="generator" content="Casewright report">"#;

/// Nothing is fetched, whatever the data holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn render(report: &Report) -> String {
    let views = [include_str!("code.js"), include_str!("flow.js"), include_str!("coverage.js")];
    page(report, &views)
}

/// `report` is what `db solve` or `db cover` writes as JSON.
pub fn render_sql(report: &impl Serialize) -> String {
    page(report, &[include_str!("sql.js")])
}

/// A page whose `scripts` find `data` in `report`, and build on the parts in `page.js`.
fn page(data: &impl Serialize, scripts: &[&str]) -> String {
    // Without a `<`, no text of the user's can end the element that holds it.
    let data = serde_json::to_string(data).expect("every key is a string").replace('<', "\\u003c");
    let (style, parts) = (include_str!("page.css"), include_str!("page.js"));
    let scripts = scripts.concat();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
{SIGNATURE}
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Casewright report</title>
<style>
{style}</style>
<body>
<noscript>This page needs JavaScript. The same results are in report.json.</noscript>
<script id="report" type="application/json">{data}</script>
<script>
{parts}{scripts}</script>
</html>
"#
    )
}
