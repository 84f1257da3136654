//! The suites that `gen` writes: they build, pass, fail when they should, and do no harm.

use crate::harness::{Project, repository};

const SOURCES: &str = "crates/casewright/tests/cli/suites";

/// A project with one source of the repository, and the suite that `gen` wrote for it in `out`.
fn generated(folder: &str, stem: &str, options: &str) -> Project {
    let project = Project::copying(&[&format!("{folder}/{stem}.c")]);
    project.casewright(&format!("gen {stem}.c --out out --time 2m {options}")).exits(0);
    project
}

/// Checks that nothing was dropped, and that the referee finds every branch and condition covered.
#[track_caller]
fn is_complete(project: &Project, stem: &str, flags: &[&str]) {
    let report = project.json("out/report.json");
    let warnings = report["files"][0]["warnings"].as_array();
    assert!(warnings.is_none_or(Vec::is_empty), "{stem}: {warnings:?}");
    let counts = project.referee(&format!("{stem}.c"), &format!("out/test_{stem}.c"), flags);
    for kind in ["branches", "mcdc"] {
        assert_eq!(counts[kind][0], counts[kind][1], "{kind} of {stem}");
    }
}

#[test]
fn awkward_files_get_complete_suites() {
    for entry in repository("benchmarks/awkward").read_dir().unwrap() {
        if let Some(stem) = entry.unwrap().file_name().to_str().unwrap().strip_suffix(".c") {
            is_complete(&generated("benchmarks/awkward", stem, ""), stem, &[]);
        }
    }
}

#[test]
fn odd_names_shapes_and_calls_get_complete_suites_that_build_without_warnings() {
    for stem in ["names", "shapes", "outside", "board"] {
        let project = generated(SOURCES, stem, "");
        is_complete(&project, stem, &[]);
        for compiler in ["gcc", "clang-19"] {
            let flags = "-O2 -Wall -Wextra -Werror -Wno-builtin-declaration-mismatch -Wno-unknown-warning-option";
            project.run(compiler, &format!("{flags} -c out/test_{stem}.c")).exits(0);
        }
    }
}

#[test]
fn tags_reused_buffers_and_casts_get_complete_suites() {
    is_complete(&generated(SOURCES, "layouts", ""), "layouts", &[]);
}

#[test]
fn no_test_depends_on_the_place_or_time_of_the_build() {
    for options in ["", "--no-confirm"] {
        let project = generated(SOURCES, "logging", options);
        project.write("logging.c", format!("\n\n{}", project.read("logging.c")));
        is_complete(&project, "logging", &[]);
        project.edit("logging.c", "code = 7", "code = 8");
        project.build_and_run("out/test_logging.c").exits(1).says("expected 7");
    }
}

#[test]
fn functions_that_no_header_declares_are_stubs_too() {
    is_complete(&generated(SOURCES, "legacy", ""), "legacy", &[]);
}

#[test]
fn neither_generating_nor_running_touches_files() {
    let project = Project::copying(&["benchmarks/awkward/destructive.c"]);
    project.write("settings.keep", "kept");
    project.casewright("gen destructive.c --out out").exits(0);
    project.run("gcc", "-O2 -D_FORTIFY_SOURCE=2 out/test_destructive.c -o suite").exits(0);
    project.run(project.path("suite"), "").exits(0);
    assert_eq!(project.read("settings.keep"), "kept");
    assert!(!project.path("rebooted").exists());
}

#[test]
fn a_changed_result_or_call_fails_with_both_values() {
    let project = generated("benchmarks/awkward", "destructive", "");
    project.edit("destructive.c", "return -1", "return -7");
    project.edit("destructive.c", "touch rebooted", "true");
    project.run("gcc", "out/test_destructive.c -o suite").exits(0);
    let ran = project.run(project.path("suite"), "").exits(1).says("is -7, expected -1");
    ran.says(r#"is "true", expected "touch rebooted""#);

    project.edit("destructive.c", "return 0;", "return system(\"true\");");
    project.run("gcc", "out/test_destructive.c -o suite").exits(0);
    project.run(project.path("suite"), "").exits(1).says("unexpected call of system");
}

#[test]
fn a_unity_suite_runs_under_unity() {
    let unity = repository("target/unity/src");
    assert!(unity.exists(), "run scripts/install-unity");
    let project = generated(SOURCES, "outside", "--framework unity");
    let build = format!("-I '{0}' '{0}/unity.c' out/test_outside.c -lm -o suite", unity.display());
    project.run("gcc", &build).exits(0);
    project.run(project.path("suite"), "").exits(0).says(" 0 Failures");
    project.edit("outside.c", "sample(2)", "sample(3)");
    project.edit("outside.c", "return -1", "return -7");
    project.run("gcc", &build).exits(0);
    project
        .run(project.path("suite"), "")
        .says("Expected -1 Was -7")
        .says("channel is 3, expected 2");
}

#[test]
fn a_gtest_suite_runs_under_googletest() {
    let project = generated("benchmarks/awkward", "cpp_keywords", "--framework gtest");
    project.run("g++", "-c out/test_cpp_keywords_gtest.cc -o registry.o").exits(0);
    let run = || {
        project.run("gcc", "-c out/test_cpp_keywords.c -o tests.o").exits(0);
        project.run("g++", "registry.o tests.o -lgtest -pthread -o suite").exits(0);
        project.run(project.path("suite"), "")
    };
    run().exits(0).says("[  PASSED  ]");
    project.edit("cpp_keywords.c", "!=", "==");
    run().exits(1).says("[  FAILED  ]").says("is 0, expected 1");
}

#[test]
fn no_name_of_the_source_disturbs_any_framework() {
    let unity = repository("target/unity/src");
    let unity = format!("-I '{0}' '{0}/unity.c' out/test_clashes.c", unity.display());
    let project = generated(SOURCES, "clashes", "");
    is_complete(&project, "clashes", &[]);
    let reporter = "#include <stdlib.h>\nvoid casewright_run(void (*)(void)), TEST(void);\n\
                    void casewright_report(const char *f, int l, const char *m) { exit(1); }\n\
                    int main(void) { casewright_run(TEST); }\n";
    project.write("reporter.c", reporter);
    let gtest = "-DTEST=test_AT_a_eq_run_true reporter.c out/test_clashes.c";
    for (framework, build) in [("plain", "out/test_clashes.c"), ("unity", &unity), ("gtest", gtest)]
    {
        let command = format!("gen clashes.c --out out --time 2m --framework {framework}");
        project.casewright(&command).exits(0).says("passing natively");
        let build = format!("-Werror -fno-builtin {build}");
        project.build_and_run(&build).exits(0);
        project.edit("clashes.c", "11 : 22", "12 : 22");
        project.build_and_run(&build).exits(1);
        project.edit("clashes.c", "12 : 22", "11 : 22");
    }
}

#[test]
fn a_suite_that_does_not_compile_as_written_is_not_called_passing() {
    let project = Project::new(&[("f.c", "int Unity;\nint f(int a) { return a & 1; }\n")]);
    let ran = project.casewright("gen f.c --framework unity").exits(0);
    ran.says("unconfirmed (the suite does not compile as written");
}

/// Start-up code for Linux on ARM that uses no library.
const BARE_START: &str = r#"
int main(void);
static void trap(long number, long a, const void *b, long c)
{
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = (long)b, r2 __asm__("r2") = c, r7 __asm__("r7") = number;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r7) : "memory");
}
void casewright_putchar(char c) { trap(4, 1, &c, 1); }
void _start(void) { trap(1, main(), 0, 0); }
"#;

#[test]
fn a_plain_suite_runs_with_no_library() {
    let project = generated("benchmarks/awkward", "nested_callback", "--target arm-none-eabi");
    project.write("start.c", BARE_START);
    let build =
        "-O2 -marm -ffreestanding -nostdlib -static start.c out/test_nested_callback.c -o suite";
    project.run("arm-linux-gnueabihf-gcc", build).exits(0);
    project.run("qemu-arm", "suite").exits(0).says("tests, 0 failed");
}

#[test]
fn suites_for_other_targets_are_run_where_they_can_be() {
    let source =
        "int fits(char c, unsigned n) { return c > 200 || n + 1 == 0 ? sizeof(long) : 0; }";
    let project = Project::new(&[("fits.c", source)]);
    let ran = project.casewright("gen fits.c --out arm --target arm-linux-gnueabihf").exits(0);
    assert!(!ran.stdout.contains("unconfirmed"), "{}", ran.stdout);
    assert!(project.read("arm/test_fits.c").contains("CHECK_INT(4, fits("));
    project.casewright("gen fits.c --out small --target msp430").exits(0).says("unconfirmed");
}

#[test]
fn linked_files_reach_the_same_stubs() {
    let caller =
        "int wipe(int really);\nint reset(int code) { return code == 9 && wipe(code) == 4; }";
    let linked = "#include <stdio.h>\nint beep(void);\nint wipe(int really) { return remove(\"kept\") ? beep() : really; }";
    let project = Project::new(&[("reset.c", caller), ("wipe.c", linked), ("kept", "text")]);
    project.casewright("gen reset.c --link wipe.c --out out").exits(0);
    is_complete(&project, "reset", &[project.path("wipe.c").to_str().unwrap()]);
    project.run("gcc", "out/test_reset.c wipe.c -o suite").exits(0);
    project.run(project.path("suite"), "").exits(0);
    assert_eq!(project.read("kept"), "text");
}

#[test]
fn stand_ins_are_named_for_what_holds_them_and_a_main_may_have_no_return() {
    let source = "struct port { int (*send)(char); };\nint seen;\n\
                  int ping(struct port *port, long (*now)(void)) { return port->send(1) && now() > 5; }\n\
                  int main(void) { seen = 1; }\n";
    let project = Project::new(&[("ping.c", source)]);
    project.casewright("gen ping.c --out out").exits(0);
    is_complete(&project, "ping", &[]);
    let suite = project.read("out/test_ping.c");
    assert!(suite.contains("stub_send") && suite.contains("stub_now"), "{suite}");
    assert!(!suite.lines().any(|line| line.contains("CHECK") && line.contains("main(")), "{suite}");
}

#[test]
fn a_suite_too_large_for_one_build_is_confirmed_whole() {
    let cases: String = (0..25).map(|n| format!("case {n}: return {};", n + 1)).collect();
    let source: String = (0..50)
        .map(|n| format!("int f{n}(int a) {{ switch (a) {{ {cases} }} return 0; }}\n"))
        .collect();
    let project = Project::new(&[("f.c", &source)]);
    project
        .casewright("gen f.c --fail-under 100")
        .exits(0)
        .says("1300 tests")
        .says("passing natively");
}
