//! The idioms of vendors' libraries: weak hooks, aliases, barriers and register masks.

use crate::harness::{Project, obligations};

/// Every obligation is covered, by tests that all passed natively as they were first written.
#[track_caller]
fn assert_complete(project: &Project) {
    let report = project.report();
    assert_eq!(report["confirmed"], true, "{report}");
    assert!(report["warnings"].as_array().is_none_or(Vec::is_empty), "{report}");
    assert_eq!(
        obligations(&report, "covered").len(),
        report["obligations"].as_array().unwrap().len(),
        "{report}"
    );
}

#[test]
fn macros_aliases_and_masks_get_tests() {
    let source = r#"#include <stdatomic.h>
        #define __ASM __asm
        #define ENABLE (1 << 31)
        void default_handler(void) {}
        void timer_handler(void) __attribute__((weak, alias("default_handler")));
        void trace(float value), log(float value);
        int enabled(unsigned control) { __ASM volatile ("nop"); return control & ENABLE ? 1 : 0; }
        int hidden(int v) { __asm__("" : "+r"(v)); if (v > 3) timer_handler(); return v; }
        int wrapped(atomic_int *count) { int before = (*count)++; return before > *count ? 1 : 0; }
        int logged(float v) { log(v); return v > 1 ? 1 : 0; }"#;
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c -- -fno-builtin").exits(0);
    assert_complete(&project);
    assert_eq!(project.report()["findings"].as_array().unwrap().len(), 0);
    project.referee("f.c", "casewright-out/test_f.c", &["-fno-builtin"]);
}

#[test]
fn a_linked_definition_replaces_a_weak_one() {
    let weak = "__attribute__((weak)) int hook(int x) { return 0; }
        __attribute__((weak)) int limit = 0;
        int f(int x) { if (hook(x) && x < limit) return 1; return 0; }";
    let strong = "int limit = 9; int hook(int x) { return x != 3; }";
    let project = Project::new(&[("f.c", weak), ("board.c", strong)]);
    project.casewright("gen f.c --link board.c").exits(0);
    assert_complete(&project);
}

#[test]
fn math_functions_set_errno() {
    let source = "#include <errno.h>
        #include <math.h>
        int f(double x) { errno = 0; double y = log(x); return errno == EDOM ? -1 : errno ? -2 : y > 1; }";
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c").exits(0);
    assert_complete(&project);
}

#[test]
fn a_function_that_no_test_can_call_may_still_be_called() {
    let source = "#include <stdarg.h>
        int vlog(int level, va_list values) { return level > 3 ? va_arg(values, int) : 0; }
        int note(int first, ...) { va_list v; va_start(v, first); first = vlog(1, v); va_end(v); return first; }";
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c --time 1s --no-confirm").exits(0);
    let report = project.report();
    assert_eq!(
        (obligations(&report, "infeasible").len(), obligations(&report, "open").len()),
        (0, 1)
    );
}
