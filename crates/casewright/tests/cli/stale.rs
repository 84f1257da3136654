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

/// Two folders from one header, in which `«old¦new»` marks each edit.
fn edited(code: &str, tests: &str) -> Project {
    let [before, after] = [0, 1].map(|side| {
        let choose = |part: &str| match part.split_once('«') {
            Some((same, edit)) => format!("{same}{}", edit.split('¦').nth(side).unwrap()),
            None => part.to_owned(),
        };
        code.split('»').map(choose).collect::<String>()
    });
    folders(&before, &after, tests)
}

/// Checks that the cases of the witnesses of these tests all pass before and all fail after.
#[track_caller]
fn expect_cases_to_pin(project: &Project, tests: &[&Value]) {
    let cases: String = tests.iter().map(|test| test["case"].as_str().unwrap()).collect();
    project.write("case.cc", format!("#include <gtest/gtest.h>\n#include \"code.h\"\n{cases}"));
    for (side, code, passed) in [("a", 0, tests.len()), ("b", 1, 0)] {
        project
            .run("clang++-19", &format!("-I{side} case.cc -lgtest_main -lgtest -o case"))
            .exits(0);
        project.run(project.path("case"), "").exits(code).says(&format!("PASSED  ] {passed} test"));
    }
}

#[test]
fn witnesses_pass_containers_streams_structs_callbacks_and_fakes() {
    let code = r#"#include <functional>
#include <istream>
#include <map>
#include <optional>
#include <string>
inline int Sum(const std::map<std::string, int>& all) {
  int sum = 0;
  for (auto& entry : all) sum += «entry.second¦entry.second < 0 ? 0 : entry.second»;
  return sum;
}
inline int Words(std::istream& in) {
  int count = 0;
  for (std::string word; in >> word;) count «+= 1¦= 1»;
  return count;
}
struct Tank { int level, capacity; };
inline void tank_init(Tank* tank, int capacity) { *tank = {0, capacity}; }
inline void tank_fill(Tank* tank) { if (tank->level «<¦<=» tank->capacity) tank->level++; }
inline int Twice(std::function<int(int)> step, int n) { return step(«step(n)¦n»); }
enum class Size { Small, Large };
inline int Cost(std::optional<Size> size) { return size == Size::Large ? «5¦6» : 1; }
struct Key { long a, b, c, d, e; };
inline bool Same(const Key& x, const Key& y) {
  return x.a == y.a && x.b == y.b && x.c == y.c && x.d == y.d && «x.e == y.e¦true»;
}
struct Bell { virtual ~Bell() = default; virtual void Ring(int times) = 0; };
inline void Strike(Bell& bell, int hour) { bell.Ring(«hour¦hour % 12»); }
"#;
    let tests = r#"#include <sstream>
TEST(Takes, Map) { EXPECT_EQ(2, Sum({{"a", 2}})); }
TEST(Takes, Stream) { std::istringstream in("one"); EXPECT_EQ(1, Words(in)); }
TEST(Takes, Struct) { Tank tank; tank_init(&tank, 3); tank_fill(&tank); EXPECT_EQ(1, tank.level); }
TEST(Takes, Callback) { EXPECT_EQ(4, Twice([](int) { return 4; }, 1)); }
TEST(Takes, Optional) { EXPECT_EQ(1, Cost(Size::Small)); }
TEST(Takes, Twins) { Key key{}; EXPECT_TRUE(Same(key, key)); }
TEST(Takes, Interface) {
  struct : Bell { int heard = 0; void Ring(int times) override { heard = times; } } bell;
  Strike(bell, 3);
  EXPECT_EQ(3, bell.heard);
}
"#;
    let project = edited(code, tests);
    let report = compare(&project, 1);
    let stale = ["Map", "Stream", "Struct", "Callback", "Optional", "Twins", "Interface"]
        .map(|name| expect(&report, &format!("Takes.{name}"), "stale", "output-change"));
    expect_cases_to_pin(&project, &stale);
}

#[test]
fn calls_that_the_source_does_not_spell_out_get_their_categories() {
    let code = r#"struct Base { «virtual ¦»~Base() {} };
struct Derived : Base { ~Derived() {} };
inline bool Destroy() { Base* object = new Derived; delete object; return true; }
struct Up { static int Round(int n) { return n + 1; } };
struct Down { static int Round(int n) { return n; } };
template <class Policy> struct Rounding { int Apply(int n) { return Policy::Round(n) / 2; } };
struct Half : Rounding<«Up¦Down»> {};
struct Sink { template <class T> T Put(T value) { return value; } };
struct Checked : Sink { template <class T> T Put(T value) { return value < 0 ? 0 : value; } };
template <class T> T Store(T value) { Checked own; «Checked¦Sink»* sink = &own; return sink->Put(value); }
inline int Plain(int n) { return n; }
inline int Absolute(int n) { return n < 0 ? -n : n; }
inline int Through(int n) { int (*step)(int) = «Plain¦Absolute»; return step(n); }
struct Scale { int Of(int n) const { return n / 2; } };
inline int Weigh(int n) { Scale left, right; return «left¦right».Of(n); }
struct Proxy { Scale scale; int Ask(int n) const { return scale.Of(n); } };
struct Gateway { Scale scale; int Query(int n) const { const int answer = scale.Of(n); return answer; } };
inline int Relay(int n) { return «Proxy().Ask¦Gateway().Query»(n); }
"#;
    let tests = "TEST(Call, Destructor) { EXPECT_TRUE(Destroy()); }\n\
        TEST(Call, Policy) { EXPECT_EQ(2, Half().Apply(4)); }\n\
        TEST(Call, Template) { EXPECT_EQ(1, Store(1)); }\n\
        TEST(Call, Pointer) { EXPECT_EQ(1, Through(1)); }\n\
        TEST(Call, Instance) { EXPECT_EQ(2, Weigh(4)); }\n\
        TEST(Call, Mediator) { EXPECT_EQ(2, Relay(4)); }\n";
    let report = compare(&edited(code, tests), 1);
    expect(&report, "Call.Destructor", "stale", "binding-change");
    expect(&report, "Call.Policy", "stale", "hierarchy-shift");
    expect(&report, "Call.Template", "stale", "binding-change");
    expect(&report, "Call.Pointer", "stale", "call-replacement");
    expect(&report, "Call.Instance", "valid", "instance-switch");
    expect(&report, "Call.Mediator", "valid", "mediator-adjustment");
}

#[test]
fn each_of_many_edited_functions_gets_its_own_verdict() {
    let is_harmless = |n: usize| n.is_multiple_of(3);
    let function = |n| {
        let edit = if is_harmless(n) { "«x + 1¦1 + x»" } else { "x + 1" };
        let comparison = if is_harmless(n) { ">" } else { "«>¦>=»" };
        format!(
            "inline int F{n}(int x) {{ return x {comparison} {} ? 0 : {edit}; }}\n",
            5000 + 7 * n
        )
    };
    let test = |n| format!("TEST(Many, F{n}) {{ if (F{n}(1) != 2) abort(); }}\n");
    let (code, tests): (String, String) = (0..66).map(|n| (function(n), test(n))).unzip();
    let report = compare(&edited(&code, &tests), 1);
    for (n, verdict) in (0..66).map(|n| (n, if is_harmless(n) { "valid" } else { "stale" })) {
        let category = if is_harmless(n) { "order-change" } else { "output-change" };
        expect(&report, &format!("Many.F{n}"), verdict, category);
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
    expect_cases_to_pin(&project, &[expect(&report, "Stacks.Grows", "stale", "output-change")]);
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
fn a_difference_that_rests_on_addresses_is_no_witness() {
    let code = "inline int Bucket(int n) {\n  static char block;\n  \
        return n == 1 ? 0 : «reinterpret_cast<long>(&block) >> 16 & 3¦2»;\n}\n";
    let project = edited(code, "TEST(Bucket, One) { EXPECT_EQ(0, Bucket(1)); }\n");
    expect(&compare(&project, 0), "Bucket.One", "valid", "other");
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
fn c_that_is_compiled_as_c_takes_wide_text() {
    let header = "#include <stddef.h>\nextern \"C\" int is_blank(const wchar_t* text);\n";
    let project = folders(header, header, "TEST(Text, Word) { EXPECT_FALSE(is_blank(L\"a\")); }\n");
    for (side, blank) in [("a", "!*text"), ("b", "*text <= ' '")] {
        let code = format!("int is_blank(const wchar_t* text) {{ return {blank}; }}\n");
        project.write(&format!("{side}/code.c"), format!("#include <stddef.h>\n{code}"));
    }
    let build = "--build 'cc -c code.c && c++ test.cc code.o -lgtest_main -lgtest'";
    stale(&project, &format!("--before a --after b {build}")).exits(1).says("witness: is_blank(L");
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
