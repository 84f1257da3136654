//! `cover`: the tests that a project has, under the builds that projects have.

use serde_json::Value;

use crate::harness::{Project, obligations};

const HEADER: &str = "\
#ifndef DOOR_H
#define DOOR_H
struct door { int locked; };
int opens(const struct door *door, int key, int force);
#endif
";

const SOURCE: &str = "\
#include <stddef.h>
#include \"door.h\"
int opens(const struct door *door, int key, int force)
{
    if (door == NULL)
        return 0;
    switch (key) {
    case 7:
        return 7;
    }
    if (!door->locked || (key && force))
        return 1;
    return 0;
}
";

/// Shows a pair for `door->locked` and for no other condition.
const TEST: &str = "\
#include \"door.h\"
int main(void)
{
    struct door open = {0}, shut = {1};
    return !opens(&open, 0, 0) || opens(&shut, 0, 0);
}
";

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(&[&[("door.h", HEADER), ("door.c", SOURCE), ("test.c", TEST)], files].concat())
}

/// The conditions for which the project's own tests hold a pair.
fn pairs(report: &Value) -> Vec<&str> {
    let covered = obligations(report, "covered").into_iter();
    let own = covered.filter(|it| it["kind"] == "mcdc" && it["existing"] == true);
    own.map(|it| it["text"].as_str().unwrap().trim_start_matches('!')).collect()
}

/// Each file with its time, but for Casewright's output.
fn listing(project: &Project) -> String {
    project.run("find", ". -name casewright-out -prune -o -type f -printf '%p %T@\n'").stdout
}

#[test]
fn only_the_missing_tests_are_written_and_the_tree_is_left_alone() {
    let rules = "CFLAGS = -std=c89 -pedantic -Wall -Wextra -Wconversion -Werror -O2\n\
                 check: test\n\t./test\ntest: test.o door.o\n";
    for compiler in ["gcc", "clang-19"] {
        let project = project(&[("Makefile", rules)]);
        project.run("make", "check").exits(0);
        let before = listing(&project);
        let cover = format!("cover door.c --run 'make CC={compiler} check' --fail-under 100");

        project.casewright(&format!("{cover} --measure-only")).exits(1).says("MC/DC 1 of 3");
        assert!(!project.path("casewright-out/test_door.c").exists());
        project.casewright(&cover).exits(0).says("4 tests in").says("passing natively");
        let report = project.report();
        assert_eq!(pairs(&report), ["door->locked"]);
        assert_eq!(report["test_cases"][4]["name"], "test");
        assert_eq!(listing(&project), before);
        project.build_and_run("casewright-out/test_door.c").exits(0);

        // Once the project's tests do less, the suite makes up for it.
        project.edit("test.c", "!opens(&open, 0, 0)", "open.locked");
        project.casewright(&cover).exits(0).says("5 tests in").says("MC/DC 0 of 3");
    }
}

#[test]
fn a_configured_cmake_build_with_a_cpp_test_that_includes_the_source() {
    let lists = "cmake_minimum_required(VERSION 3.13)\nproject(p C CXX)\nenable_testing()\n\
                 add_library(door SHARED door.c)\nadd_executable(plain test.c)\n\
                 target_link_libraries(plain door)\nadd_executable(inner inner.cc)\n\
                 add_test(NAME plain COMMAND plain)\nadd_test(NAME inner COMMAND inner)\n";
    let inner = "#include <cstdlib>\nextern \"C\" {\n#include \"door.h\"\n#define static\n\
                 #include \"door.c\"\n}\nint main() { door shut{1}; std::exit(!opens(&shut, 1, 1)); }\n";
    let project = Project::new(&[
        ("my door/CMakeLists.txt", lists),
        ("my door/door.h", HEADER),
        ("my door/door.c", SOURCE),
        ("my door/test.c", TEST),
        ("my door/inner.cc", inner),
    ]);
    project.run("cmake", "-S 'my door' -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").exits(0);
    project.run("cmake", "--build build").exits(0);
    let before = listing(&project);
    let run = "--run 'cmake --build build && ctest --test-dir build' --measure-only";
    project.casewright(&format!("cover 'my door/door.c' -p build {run}")).exits(0);
    // The pair for `key` has one row from each program.
    assert_eq!(pairs(&project.report()), ["door->locked", "key"]);
    assert_eq!(listing(&project), before);
}

#[test]
fn threads_children_and_crashes_all_count_and_a_failure_is_reported() {
    let test = "\
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include \"door.h\"
static struct door open_door = {0}, shut = {1};
static void *work(void *door) { for (int i = 0; i < 10000; i++) opens(door, 0, 0); return 0; }
int main(void)
{
    pthread_t one, other;
    pthread_create(&one, 0, work, &open_door);
    pthread_create(&other, 0, work, &shut);
    pthread_join(one, 0);
    pthread_join(other, 0);
    if (!fork())
        _exit(opens(&shut, 1, 1));
    wait(0);
    opens(&shut, 1, 0);
    fputs(\"the hinge broke\\n\", stderr);
    raise(SIGKILL);
}
";
    let project = project(&[("test.c", test)]);
    let ran =
        project.casewright("cover door.c --measure-only --run 'cc *.c -pthread && env -i ./a.out'");
    ran.exits(1).says("failed").says("the hinge broke");
    assert_eq!(pairs(&project.report()), ["door->locked", "key", "force"]);
}

#[test]
fn a_command_that_measures_nothing_or_other_code_is_pointed_out() {
    let project = project(&[]);
    project.casewright("cover door.c --run true").exits(2).says("must build the tests");
    project.casewright("cover door.c --run 'cc missing.c'").exits(2).says("missing.c");
    project.casewright("cover door.c --run 'sleep 600' --total-time 2s").exits(2).says("ran out");
    project.edit("door.c", "    switch", "#ifdef STRICT\n    force = 0;\n#endif\n    switch");
    let cover = "cover door.c --measure-only --run 'cc -DSTRICT *.c && ./a.out'";
    project.casewright(cover).exits(0).says("the tests build it with STRICT");
    project.casewright(&format!("{cover} -- -DSTRICT")).exits(0);
    assert_eq!(project.report()["warnings"], serde_json::json!([]));
}

#[test]
fn conditions_beside_and_behind_constants_are_counted_as_llvm_cov_counts_them() {
    let source = "\
int f(int a, int b)
{
    if (sizeof a > 99 && a)
        return a || b;
    if (sizeof a > 1 && b)
        return 2;
    if (a > 5 && sizeof a > 99)
        return 3;
    if (a == 7)
        goto inside;
    if (0)
        while (a > 0 && b == 0) {
        inside:
            a--;
        }
    return 0;
}
";
    let test = "int f(int, int); int main(void) { return f(0, 1) + f(0, 0) + f(6, 0) - 2; }";
    let project = Project::new(&[("f.c", source), ("test.c", test)]);
    project.casewright("cover f.c --measure-only --run 'cc *.c && ./a.out'").exits(0);
    let report = project.report();
    let places = |status| -> Vec<String> {
        let pairs = obligations(&report, status).into_iter().filter(|it| it["kind"] == "mcdc");
        pairs.map(|it| format!("{}: {}", it["line"], it["text"].as_str().unwrap())).collect()
    };
    assert_eq!(places("covered"), ["5: b"]);
    // The loop's conditions can be reached through its label, so nothing is claimed of them.
    assert_eq!(places("infeasible"), ["3: a", "4: a", "4: b", "7: a > 5"]);
}
