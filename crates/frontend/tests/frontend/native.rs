//! The lowered code gives the results and the events that natively compiled code gives.

use std::fmt::Write;
use std::process::Command;

use casewright_frontend::{PROBE_FILE_VARIABLE, PROBE_RUNTIME, probed, read_probes};
use ir::*;
use logic::Vector;
use rustc_hash::FxHashMap;

use crate::{Sample, run};

/// Builds coverage from what the machine reports. No sample recurses from within a decision.
struct Events<'a> {
    program: &'a Program,
    open: FxHashMap<DecisionId, Vector>,
    coverage: Coverage,
}

impl vm::Observer for Events<'_> {
    fn statement(&mut self, statement: StatementId) {
        self.coverage.insert(Event::Statement(statement));
    }

    fn compared(
        &mut self,
        _: vm::Point,
        condition: Option<ConditionId>,
        comparison: vm::Comparison,
    ) {
        let Some(id) = condition else { return };
        let Condition { decision, index, .. } = self.program.conditions[id];
        let logic = &self.program.decisions[decision].logic;
        let mut vector =
            self.open.remove(&decision).filter(|_| index > 0).unwrap_or_else(|| logic.start());
        assert_eq!(logic.next(&vector), Some(index), "conditions report in order");
        vector[index] = Some(comparison.holds);
        if logic.evaluated(&vector).contains(&(index, comparison.holds)) {
            self.coverage.insert(Event::Branch(id, comparison.holds));
        }
        if logic.next(&vector).is_some() {
            self.open.insert(decision, vector);
        } else if vector.len() > 1 {
            self.coverage.insert(Event::Vector(decision, vector));
        }
    }

    fn switched(&mut self, _: vm::Point, table: &JumpTable, _: Word, arm: Option<usize>) {
        self.coverage
            .extend(arm.map_or(table.default_case, |arm| table.arms[arm].case).map(Event::Case));
    }
}

/// Holds each `unsigned long long check_NAME(void)` of the sample to the native run.
pub fn agree(sample: &Sample, compiler: &str) {
    let (program, folder) = (sample.program(), sample.folder.path());
    let checks: Vec<_> =
        program.subjects().filter(|&id| program.functions[id].name.starts_with("check_")).collect();
    assert!(!checks.is_empty());
    let mut main = String::from("#include \"probed.c\"\nint printf(const char *, ...);\n");
    main += "void casewright_probe_flush(int);\nint main(void) {\n";
    for &id in &checks {
        let name = &program.functions[id].name;
        writeln!(main, "printf(\"%llu\\n\", {name}()); casewright_probe_flush({});", id.0).unwrap();
    }
    sample.write("main.c", main + "return 0; }\n");
    sample.write("probed.c", probed(&sample.unit, &program).unwrap());
    sample.write("runtime.c", PROBE_RUNTIME);
    sample.write("events", "");
    let mut build = Command::new(compiler);
    build.args(sample.unit.portable_flags()).args([
        "-Wno-everything",
        "-w",
        "-ffp-contract=off",
        "main.c",
        "runtime.c",
        "-lm",
    ]);
    let built = build.current_dir(folder).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(folder.join("a.out"))
        .env(PROBE_FILE_VARIABLE, folder.join("events"))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");

    let results = String::from_utf8(ran.stdout).unwrap();
    let flushes = read_probes(&std::fs::read_to_string(folder.join("events")).unwrap(), &program);
    assert_eq!(flushes.len(), checks.len());
    let mut differences = String::new();
    for ((id, native), (_, coverage)) in checks.into_iter().zip(results.lines()).zip(flushes) {
        let mut events =
            Events { program: &program, open: FxHashMap::default(), coverage: Coverage::new() };
        let (name, ours) = (&program.functions[id].name, run(&program, id, false, &mut events));
        if ours != Ok(native.parse().ok()) {
            writeln!(differences, "{name} gives {ours:?}, and natively {native}").unwrap();
            differences.extend(
                program.functions[id]
                    .code()
                    .unwrap()
                    .unsupported
                    .iter()
                    .map(|what| format!("{what}\n")),
            );
        }
        if let Some(event) = events.coverage.symmetric_difference(&coverage).next() {
            writeln!(differences, "{name} differs in {event:?} at {:?}", program.site(event))
                .unwrap();
        }
    }
    assert!(differences.is_empty(), "under {compiler}:\n{differences}");
}

fn agree_under_both(text: &str, nested: bool) {
    let mut sample = Sample::new(text);
    sample.write("mix.h", include_str!("../programs/mix.h"));
    sample.unit.nested = nested;
    agree(&sample, "clang-19");
    agree(&sample, "gcc");
}

#[test]
fn the_language() {
    agree_under_both(include_str!("../programs/language.c"), false);
}

#[test]
fn the_language_with_nested_decisions() {
    agree_under_both(include_str!("../programs/language.c"), true);
}

#[test]
fn the_builtins() {
    agree_under_both(include_str!("../programs/builtins.c"), false);
}

#[test]
fn the_library() {
    agree_under_both(include_str!("../programs/library.c"), false);
}
