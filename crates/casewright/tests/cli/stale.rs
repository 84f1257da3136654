//! `casewright stale`, with real builds and real GoogleTest programs.

use serde_json::Value;

use crate::harness::{Project, Ran, repository};

const GRADE: &str = "inline int Grade(int points) { return points >= 50 ? 1 : 0; }\n";
const STRICTER: &str = "inline int Grade(int points) { return points > 50 ? 1 : 0; }\n";
const GRADE_TEST: &str = "#include <gtest/gtest.h>\n#include \"code.h\"\n\
    TEST(Grade, Passes) { EXPECT_EQ(1, Grade(70)); }\nTEST(Other, Adds) { EXPECT_EQ(2, 1 + 1); }\n";

/// All tests share a cache, and so its precompiled header.
#[track_caller]
fn stale(project: &Project, arguments: &str) -> Ran {
    let cache = shell_words::quote(concat!(env!("CARGO_TARGET_TMPDIR"), "/stale"));
    project.casewright(&format!("stale --cache {cache} {arguments}"))
}

/// Two folders that differ in one header.
fn folders(before: &str, after: &str, tests: &str) -> Project {
    let tests = format!("#include <gtest/gtest.h>\n#include \"code.h\"\n{tests}");
    Project::new(&[
        ("a/code.h", before),
        ("b/code.h", after),
        ("a/test.cc", &tests),
        ("b/test.cc", &tests),
    ])
}

#[track_caller]
fn compare(project: &Project, code: i32) -> Value {
    json(stale(project, "--before a --after b --json --timeout 10s").exits(code))
}

fn json(ran: Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap()
}

/// Checks a test's verdict and category, and returns all that is said of it.
#[track_caller]
fn expect<'a>(report: &'a Value, name: &str, verdict: &str, category: &str) -> &'a Value {
    let tests = report["tests"].as_array().unwrap();
    let test =
        tests.iter().find(|test| test["name"] == name).unwrap_or_else(|| panic!("no {name}"));
    assert!(test["verdict"] == verdict && test["category"] == category, "{test:#}");
    test
}

#[test]
fn labelled_cases_get_their_verdicts_and_categories() {
    for name in ["account-binding-change", "digits-condition-change", "account-mediator-adjustment"]
    {
        let case = repository("benchmarks/stale/cases").join(name);
        let label: Value =
            serde_json::from_slice(&std::fs::read(case.join("label.json")).unwrap()).unwrap();
        let [before, after] = ["before", "after"].map(|side| case.join(side).display().to_string());
        let arguments = shell_words::join(["--json", "--before", &before, "--after", &after]);
        let report =
            json(stale(&Project::new(&[]), &arguments).exits((label["verdict"] == "stale").into()));
        let [test, verdict, category] =
            ["test", "verdict", "category"].map(|key| label[key].as_str().unwrap());
        expect(&report, test, verdict, category);
        for other in label["unaffected"].as_array().unwrap() {
            expect(&report, other.as_str().unwrap(), "unaffected", "unaffected");
        }
    }
}

#[test]
fn the_case_for_a_witness_passes_before_and_fails_after() {
    let stack = |limit: &str| {
        format!(
            "template <class T> class Stack {{\n public:\n  void Push(const T& item) {{ {limit} top_ = item; size_++; }}\n\
             int size() const {{ return size_; }}\n private:\n  T top_{{}};\n  int size_ = 0;\n}};\n"
        )
    };
    let tests = "template <class T> struct Stacks : testing::Test { Stack<T> stack; };\n\
        using Items = testing::Types<int, double>;\nTYPED_TEST_SUITE(Stacks, Items);\n\
        TYPED_TEST(Stacks, Grows) { this->stack.Push(1); EXPECT_EQ(1, this->stack.size()); }\n\
        TYPED_TEST(Stacks, StartsEmpty) { EXPECT_EQ(0, this->stack.size()); }\n";
    let project = folders(&stack(""), &stack("if (size_ == 300) return;"), tests);
    let report = compare(&project, 1);
    expect(&report, "Stacks.StartsEmpty", "unaffected", "unaffected");
    let case = expect(&report, "Stacks.Grows", "stale", "output-change")["case"].as_str().unwrap();
    project.write("case.cc", format!("#include <gtest/gtest.h>\n#include \"code.h\"\n{case}"));
    for (side, code) in [("a", 0), ("b", 1)] {
        project
            .run("clang++-19", &format!("-I{side} case.cc -lgtest_main -lgtest -o case"))
            .exits(0);
        project.run(project.path("case"), "").exits(code);
    }
}

#[test]
fn inputs_that_the_old_code_does_not_define_are_no_witnesses() {
    let table = |body: &str| {
        format!(
            "struct Table {{\n  int* cells = new int[4]();\n  long At(int i) const {{ {body} }}\n}};\n"
        )
    };
    let old = table("return cells[i] + i * 1000000000;");
    let new = table("return i < 0 || i > 3 ? 0 : cells[i] + i * 1000000000L;");
    let report =
        compare(&folders(&old, &new, "TEST(Table, Reads) { EXPECT_EQ(0, Table().At(0)); }\n"), 0);
    let effort = &expect(&report, "Table.Reads", "valid", "other")["effort"];
    assert!(
        effort["sequences"].as_u64() > Some(0) && effort["ignored"].as_u64() > Some(0),
        "{effort}"
    );
}

#[test]
fn generated_calls_cannot_write_outside_their_folder() {
    let outside = Project::new(&[]);
    let path = outside.path("written");
    let code = |result: &str| {
        format!(
            "#include <cstdio>\ninline int Save(int n) {{\n  if (n != 1) if (FILE* f = fopen({path:?}, \"w\")) fclose(f);\n  return {result};\n}}\n"
        )
    };
    let project =
        folders(&code("n"), &code("n / 2 * 2 + 1"), "TEST(Save, One) { EXPECT_EQ(1, Save(1)); }\n");
    expect(&compare(&project, 1), "Save.One", "stale", "output-change");
    assert!(!path.exists());
}

#[test]
fn crashes_hangs_and_flaky_tests_are_reported_and_stop_nothing() {
    let code = |broken: bool| {
        format!(
            "{}inline bool Broken() {{ return {broken}; }}\n",
            if broken { STRICTER } else { GRADE }
        )
    };
    let tests = "#include <unistd.h>\n\
        TEST(Bad, Crashes) { if (Broken()) raise(SIGSEGV); }\n\
        TEST(Bad, Hangs) { while (Broken()) pause(); }\n\
        TEST(Bad, Fails) { EXPECT_FALSE(Broken()); }\n\
        TEST(Bad, Varies) { if (Broken() && remove(\"mark\") != 0) { fclose(fopen(\"mark\", \"w\")); FAIL(); } }\n\
        TEST(Grade, Passes) { EXPECT_EQ(1, Grade(70)); }\n";
    let report =
        compare(&folders(&code(false), &code(true), &format!("#include <csignal>\n{tests}")), 1);
    for (name, outcome) in
        [("Crashes", "crashed"), ("Hangs", "hung"), ("Fails", "failed"), ("Varies", "flaky")]
    {
        assert_eq!(
            expect(&report, &format!("Bad.{name}"), "failing", "failing")["outcome"],
            outcome
        );
    }
    assert_eq!(
        expect(&report, "Grade.Passes", "stale", "output-change")["witness"],
        "Grade(50) gives 1 before and 0 after"
    );
}

#[test]
fn a_cmake_checkout_is_compared_with_its_base_and_left_alone() {
    let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(grades CXX)\noption(WITH_TESTS \"\" OFF)\n\
        if(WITH_TESTS)\nadd_executable(tests test.cc)\ntarget_link_libraries(tests gtest_main gtest)\nendif()\n";
    let project =
        Project::new(&[("CMakeLists.txt", cmake), ("code.h", GRADE), ("test.cc", GRADE_TEST)]);
    for command in
        ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"]
    {
        project.run("git", command).exits(0);
    }
    project.write("code.h", STRICTER);
    stale(&project, "")
        .exits(1)
        .says("stale [output-change]")
        .says("Grade.Passes  test.cc:3")
        .says("1 stale, 1 unaffected");
    assert_eq!(project.run("git", "status --porcelain --ignored").stdout, " M code.h\n");
    project.write("code.h", GRADE);
    stale(&project, "").exits(0).says("0 stale, 2 unaffected");
    stale(&project, "--base nowhere").exits(2).says("git knows no revision `nowhere`");
}

#[test]
fn a_build_command_builds_folders_with_spaces_and_windows_line_ends() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project = Project::new(&[
        ("old one/code.h", GRADE),
        ("old one/test.cc", GRADE_TEST),
        ("new one/code.h", &saved(STRICTER)),
        ("new one/test.cc", &saved(GRADE_TEST)),
    ]);
    let build = "--build 'g++ test.cc -o tests -lgtest_main -lgtest'";
    let report = json(
        stale(&project, &format!("--before 'old one' --after 'new one' --json {build}")).exits(1),
    );
    expect(&report, "Grade.Passes", "stale", "output-change");
    expect(&report, "Other.Adds", "unaffected", "unaffected");
}

#[test]
fn bad_input_gets_its_cause() {
    let project =
        folders(GRADE, "inline int Grade(int) { return missing; }\n", "TEST(A, B) { Grade(1); }\n");
    stale(&project, "--before a --after b")
        .exits(2)
        .says("b does not build")
        .says("code.h:1:32: error: use of undeclared");
    stale(&project, "--before a --after absent").exits(2).says("absent is not a folder");
    project.write("empty/notes.txt", "");
    stale(&project, "--before empty --after empty").exits(2).says("empty has no GoogleTest tests");
}
