//! Sources, flags and compile commands as people and build tools really write them.

use serde_json::json;

use crate::harness::Project;

const SOURCE: &str = "\
/* Caf\u{e9} */
#define OVER(x) \\
    ((x) > 10)
int valve(int a, int b)
{
    return OVER(a) && b ? 1 : 0;
} // end";

#[test]
fn line_ends_marks_and_code_pages_change_nothing() {
    let latin1 = SOURCE.chars().map(|c| c as u8).collect();
    let variants: [Vec<u8>; 4] = [
        SOURCE.into(),
        format!("\u{feff}{}", SOURCE.replace('\n', "\r\n")).into(),
        SOURCE.replace('\n', "\r").into(),
        latin1,
    ];
    let project = Project::new(&[("casewright.toml", "function.valve.requires = ['a > 0']")]);
    let seen = variants.map(|text| {
        project.write("my valve.c", text);
        project.casewright("gen 'my valve.c' --fresh --fail-under 100").exits(0);
        let report = project.report();
        assert_eq!(report["warnings"], json!([]));
        (report["obligations"].clone(), project.read("casewright-out/test_my valve.c"))
    });
    assert!(seen.iter().all(|each| *each == seen[0]), "{seen:#?}");
}

#[test]
fn what_is_no_c_source_or_is_past_a_limit_is_refused_by_name() {
    let project = Project::new(&[("src/a.c", SOURCE), ("b.cpp", "")]);
    project.run("truncate", "--size 2G huge.c compile_commands.json huge.toml").exits(0);
    project.run("mkfifo", "pipe.c").exits(0);
    project.write("latin.toml", b"\n# Caf\xe9\n");
    project.write("lost.c", "#include \"lost.h\"\n");
    for (arguments, message) in [
        ("src", "src is a folder"),
        ("b.cpp", "b.cpp is C++"),
        ("pipe.c", "pipe.c is not a file"),
        ("huge.c", "huge.c: it is larger than the limit of 64 MiB"),
        ("lost.c", "as in `-- -Iinclude`"),
        ("-p .", "limit of 1024 MiB"),
        ("-p src", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
        ("src/a.c --config huge.toml", "limit of 16 MiB"),
        ("src/a.c --config latin.toml", "latin.toml:2: this is not UTF-8"),
        ("src/a.c -- '-DA -DB'", "`-DA -DB` holds several words"),
        ("src/a.c -- -DA \u{2013}DB", "is not a compiler flag"),
        ("src/a.c -- @absent.rsp", "no such response file"),
    ] {
        project.casewright(&format!("gen {arguments}")).exits(2).says(message);
    }
}

#[test]
fn flags_that_may_be_lost_or_are_not_followed_are_pointed_out() {
    let project = Project::new(&[("a.c", SOURCE)]);
    for (file, command, warning) in [
        ("a.c", "cc @gone.rsp", "gone.rsp is gone"),
        ("a.c", "cc `pkg-config --cflags z`", "a shell computes"),
        ("a.c", "cc -fsingle-precision-constant", "read without -fsingle-precision-constant"),
        ("a.c", "/opt/xtensa-esp32-elf-gcc", "built for xtensa-esp32-elf"),
        ("b.c", "cc", "does not list it"),
    ] {
        let entries = json!([{ "directory": ".", "file": file, "command": command }]);
        project.write("compile_commands.json", entries.to_string());
        project.casewright("gen a.c -p . --no-confirm").exits(0).says(warning);
    }
}

#[test]
fn a_cmake_build_with_response_files_a_precompiled_header_and_a_dollar() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n\
                 set(CMAKE_C_USE_RESPONSE_FILE_FOR_INCLUDES 1)\nadd_library(p a.c)\n\
                 target_include_directories(p PRIVATE \"my headers\")\n\
                 target_precompile_headers(p PRIVATE <all.h>)\n\
                 target_compile_definitions(p PRIVATE \"NAME=\\\"a $b\\\"\")\n";
    let project = Project::new(&[
        ("CMakeLists.txt", lists),
        ("my headers/all.h", "#define STEP 100\n"),
        ("a.c", "int a(int x) { return x == STEP + sizeof NAME ? 1 : 0; }\n"),
    ]);
    for compiler in ["gcc", "clang-19"] {
        let options = format!("-DCMAKE_C_COMPILER={compiler} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
        project.run("cmake", &format!("-B {compiler} {options}")).exits(0);
        project.run("cmake", &format!("--build {compiler}")).exits(0);
        project.casewright(&format!("gen -p {compiler} --fresh")).exits(0).says("passing natively");
        assert_eq!(project.report()["warnings"], json!([]));
        assert!(project.read("casewright-out/test_a.c").contains("a(105)"));
    }
}

#[test]
fn suites_get_no_suites_of_their_own() {
    let project = Project::new(&[("a.c", SOURCE)]);
    project.casewright("gen a.c --no-confirm --out .").exits(0);
    let ran = project.casewright("gen a.c test_a.c --no-confirm --out .").exits(0);
    assert!(!ran.stdout.contains("test_test_a.c"));
    project.casewright("gen test_a.c").exits(2).says("that Casewright wrote");
}

#[test]
fn settings_that_would_do_nothing_are_pointed_out() {
    let project = Project::new(&[
        ("casewright.toml", "[[files]]\npath = 'b/*.c'\n[[files]]\npath = 'scr/*.c'\n"),
        ("a/casewright.toml", ""),
        ("a/a.c", "int a(unsigned n) { return n > 3 ? 1 : 2; }\n"),
        ("b/b.c", ""),
        ("c/c.c", ""),
    ]);
    let ran = project.casewright("gen a/a.c c/c.c --no-confirm").exits(0);
    assert!(!ran.stdout.contains("b/*.c"));
    ran.says("casewright.toml:4: `scr/*.c` matches no file").says("a/casewright.toml was not read");

    // C turns the -5 into a large unsigned number.
    project.write("a/casewright.toml", "function.a.ranges.n = [-5, 10]");
    let ran = project.casewright("gen a/a.c --no-confirm --time 1m --emit junit");
    ran.exits(1).says("no input of a meets");
    assert!(project.read("casewright-out/junit.xml").contains("<failure message=\"no input"));
}
