//! Programs that were written for other generators: the headers that they include, and their
//! tests in Test-Comp's exchange format.

use std::fs;
use std::path::Path;

use anyhow::Result;
use ir::{Program, Test, Value};
use quick_xml::escape::escape;

use crate::output::{self, Batch};
use crate::plan::Job;

const HEADERS: [(&str, &str); 2] = [
    ("crest.h", include_str!("../include/crest.h")),
    ("klee/klee.h", include_str!("../include/klee/klee.h")),
];

const FOLDER: &str = "include";

const NONDET: &str = "__VERIFIER_nondet_";
const ERRORS: [&str; 2] = ["reach_error", "__VERIFIER_error"];

/// Writes the headers that the source names under `out`, and puts them last on its include path,
/// so that the user's own win.
pub fn supply_headers(job: &mut Job, out: &Path) -> Result<()> {
    // A source that cannot be read is reported when its turn comes.
    let source = job.read().unwrap_or_default();
    let source = String::from_utf8_lossy(&source);
    let is_named = |(name, _): &&(&str, &str)| {
        source.contains(&format!("<{name}>")) || source.contains(&format!("\"{name}\""))
    };
    let named: Vec<_> = HEADERS.iter().filter(is_named).collect();
    if named.is_empty() {
        return Ok(());
    }
    let (folder, mut batch) = (std::path::absolute(out.join(FOLDER))?, Batch::default());
    named.iter().try_for_each(|(name, text)| batch.seal(folder.join(name), text))?;
    job.unit.flags.push(format!("-idirafter{}", folder.display()));
    batch.commit()
}

/// Whether `path` is one of the headers that the absolute folder `out` was supplied with.
pub fn is_supplied(path: &Path, out: &Path) -> bool {
    HEADERS.iter().any(|(name, _)| path == out.join(FOLDER).join(name))
}

/// Gives the output folder `to` the headers that `from` was supplied with.
pub fn copy_headers(from: &Path, to: &Path, batch: &mut Batch) -> Result<()> {
    for (name, _) in HEADERS {
        if let Some(text) = output::unsealed(&from.join(FOLDER).join(name))? {
            batch.seal(to.join(FOLDER).join(name), &text)?;
        }
    }
    Ok(())
}

/// Whether the program takes its inputs as Test-Comp's tasks do.
pub fn is_test_comp(program: &Program) -> bool {
    program.whole.is_some() && program.functions.iter().any(|f| f.name.starts_with(NONDET))
}

fn document(root: &str, attributes: &str, children: &[(&str, String)]) -> String {
    let child = |(name, text): &(&str, String)| format!("  <{name}>{}</{name}>\n", escape(text));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n\
         <{root}{attributes}>\n{}</{root}>\n",
        children.iter().map(child).collect::<String>()
    )
}

/// What each `__VERIFIER_nondet_` call returns, in order.
pub fn test_case(program: &Program, test: &Test) -> String {
    let name = |function| program.functions[function].name.as_str();
    let calls = test.stub_calls.iter().filter(|call| name(call.function).starts_with(NONDET));
    let inputs = calls.map(|call| match call.result {
        Some(Value::Int(value)) => ("input", value.to_string()),
        Some(Value::Float(value)) => ("input", format!("{value:e}")),
        _ => ("input", "0".into()),
    });
    let ran = test.coverage.iter().map(|event| program.site(event).function);
    let mut called = ran.chain(test.stub_calls.iter().map(|call| call.function));
    let is_error = called.any(|function| ERRORS.contains(&name(function)));
    let attributes = if is_error { " coversError=\"true\"" } else { "" };
    document("testcase", attributes, &inputs.collect::<Vec<_>>())
}

/// The files of a test suite, by their paths within the output folder.
pub fn test_suite(
    (job, program): (&Job, &Program),
    source_hash: &str,
    cases: impl Iterator<Item = String>,
) -> Result<Vec<(String, String)>> {
    // The source's time, and not the clock's, so that a second run writes the same bytes.
    let time = fs::metadata(&job.unit.source)?.modified()?.max(std::time::UNIX_EPOCH);
    let metadata = [
        ("sourcecodelang", "C".into()),
        ("producer", format!("Casewright {}", env!("CARGO_PKG_VERSION"))),
        ("specification", "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )".into()),
        ("programfile", job.name.clone()),
        ("programhash", source_hash.into()),
        ("entryfunction", "main".into()),
        ("architecture", format!("{}bit", 8 * program.target.pointer_bytes)),
        ("creationtime", humantime::format_rfc3339_seconds(time).to_string()),
    ];
    let metadata = ("metadata.xml".to_owned(), document("test-metadata", "", &metadata));
    let cases = cases.zip(1..).map(|(text, number)| (format!("testcase-{number}.xml"), text));
    let folder = Path::new("test-suite").join(&job.folder).join(&job.stem);
    let files = [metadata].into_iter().chain(cases);
    Ok(files.map(|(name, text)| (folder.join(name).display().to_string(), text)).collect())
}
