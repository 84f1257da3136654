//! Probes, which make a native run report the same events as the machine.
//!
//! They go into the file with its macros expanded. That text has the same syntax tree as the
//! original, so a node's number finds it in both.

mod expand;
pub mod log;
pub mod standalone;
mod wrap;

use ir::*;

use crate::compile::{Input, subject_options, with_deep_stack};
use crate::read::Reader;
use crate::{Error, Unit, build_facts};
use expand::{Defined, Headers};

/// C text, to be compiled as a file of its own. It defines `void casewright_probe_flush(int tag)`,
/// which appends the events since the last flush to the file named by [`PROBE_FILE_VARIABLE`].
pub const PROBE_RUNTIME: &str = include_str!("runtime.c");

/// The environment variable that names the probes' output.
pub const PROBE_FILE_VARIABLE: &str = "CASEWRIGHT_PROBES";

/// The unit's source with probes, to stand in for the original under clang or GCC with the same
/// flags. It is bytes, as literals may be in any code page. Link it with [`PROBE_RUNTIME`].
pub fn probed(unit: &Unit, program: &Program) -> Result<Vec<u8>, Error> {
    with_probes(unit, program, 0, Headers::Expanded).map(|(text, _)| text)
}

/// `key` tells this file's events from another's, when several are linked together.
fn with_probes(
    unit: &Unit,
    program: &Program,
    key: usize,
    headers: Headers,
) -> Result<(Vec<u8>, Defined), Error> {
    with_deep_stack(|| {
        let (input, parsed) = Input::open(unit, unit.triple())?;
        let changed = |cause: String| Error::Invalid { path: input.path.clone(), cause };
        let mut original = input.linker(&parsed)?;
        let linked = program.functions.iter().filter(|it| it.provenance == Provenance::Project);
        let linked = linked.filter(|it| it.code().is_some() && !unit.links.is_empty());
        original.overridden = linked.map(|it| it.name.clone()).collect();
        Reader::new(&mut original, &parsed, subject_options(unit)).read_all();
        drop(parsed);
        let found = &original.program;
        let counts = |of: &Program| {
            (of.conditions.len(), of.cases.len() - of.derived_cases, of.statements.len())
        };
        if counts(found) != counts(program) {
            return Err(changed("it has changed since it was read".into()));
        }

        let file = |id: FunctionId| program.functions[id].location.file;
        let is_one_file = program.subjects().all(|id| program.files.ids().next() == Some(file(id)));
        let headers = if is_one_file { headers } else { Headers::Expanded };
        let (text, defined) = expand::expand(&input, headers)?;
        let parsed = input.parse_checked(&text)?;
        let mut subjects = std::mem::take(&mut original.definitions);
        subjects.retain(|(id, _)| found.functions[*id].provenance == Provenance::Subject);
        let names: rustc_hash::FxHashSet<_> =
            subjects.iter().map(|(id, _)| &*found.functions[*id].name).collect();
        let mut scratch = input.linker(&parsed)?;
        let spans = Reader::new(&mut scratch, &parsed, subject_options(unit))
            .spans(|name| names.contains(name));

        let mut wraps = Vec::new();
        for (id, definition) in &subjects {
            let name = &found.functions[*id].name;
            let spans = spans.get(name).filter(|spans| spans.len() == definition.locations.len());
            let spans = spans.ok_or_else(|| {
                changed(format!("{name} reads differently once its macros are expanded"))
            })?;
            wrap::Prober { program: found, key, text: &text, spans, wraps: &mut wraps }
                .function(&definition.marks);
        }
        Ok((build_facts::restore(wrap::apply(&text, wraps)), defined))
    })
}
