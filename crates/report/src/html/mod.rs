//! Reports as web pages. A page is one file that holds its data and draws a view only when that
//! is opened, so it is as quick to write as JSON and stays quick to read at any size.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use crate::Report;

pub const SIGNATURE: &str = r#"<meta name="generator" content="Casewright report">"#;

/// Nothing is fetched, whatever the data holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// More data than this is compressed, as a browser reads HTML far more slowly than it inflates.
const PLAIN_BYTES: usize = 2 << 20;

pub fn render(report: &Report) -> String {
    let views = [include_str!("code.js"), include_str!("flow.js"), include_str!("coverage.js")];
    // Half of a report is sources and their flows, each of which is read only when it is opened.
    let mut report = report.clone();
    let code = report.files.iter_mut().map(|file| {
        json(&(std::mem::take(&mut file.listing.source), std::mem::take(&mut file.listing.flows)))
    });
    let code: Vec<String> = code.collect();
    page(&[vec![json(&report)], code].concat(), &views)
}

/// `report` is what `db solve` or `db cover` writes as JSON.
pub fn render_sql(report: &impl Serialize) -> String {
    page(&[json(report)], &[include_str!("sql.js")])
}

fn json(data: &impl Serialize) -> String {
    serde_json::to_string(data).expect("every key is a string")
}

fn packed(json: &str) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    let bytes = encoder.write_all(json.as_bytes()).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(bytes.expect("writing to memory cannot fail"))
}

/// A page whose `scripts` build on `page.js`. They find the first of the JSON `blocks` in
/// `report`, and `unpack` the others.
fn page(blocks: &[String], scripts: &[&str]) -> String {
    let is_large = blocks.iter().map(String::len).sum::<usize>() > PLAIN_BYTES;
    let element = |(number, json): (usize, &String)| {
        // Without a `<`, no text of the user's can end the element that holds it.
        let (kind, text) =
            if is_large { ("gzip", packed(json)) } else { ("json", json.replace('<', "\\u003c")) };
        format!("<script id=\"data-{number}\" type=\"application/{kind}\">{text}</script>\n")
    };
    let data: String = blocks.iter().enumerate().map(element).collect();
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
{data}<script>
{parts}
unpack(0, (report) => {{
{scripts}}});
</script>
</html>
"#
    )
}
