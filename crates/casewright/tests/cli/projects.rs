//! Several files: build systems, linking, targets, shards and interruption.

use std::process::Stdio;
use std::time::Duration;

use crate::harness::{CASEWRIGHT, Project, obligations};

#[test]
fn a_cmake_project_gets_a_suite_for_each_file_even_of_one_name() {
    let lists = "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(p net/util.c \"my disk/util.c\")\n\
                 target_include_directories(p PRIVATE inc)\ntarget_compile_definitions(p PRIVATE STEP=4)\n";
    let project = Project::new(&[
        ("CMakeLists.txt", lists),
        ("inc/limit.h", "#define LIMIT 7\n"),
        ("net/util.c", "#include \"limit.h\"\nint net(int x) { return x > LIMIT ? STEP : 0; }\n"),
        (
            "my disk/util.c",
            "\u{feff}int disk(int x)\r\n{\r\n    return x == STEP ? 1 : 0;\r\n}\r\n",
        ),
    ]);
    project.run("cmake", "-B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").exits(0);
    project.casewright("gen -p build --fail-under 100").exits(0);
    for folder in ["net", "my disk"] {
        project
            .build_and_run(&format!("-Iinc -DSTEP=4 'casewright-out/{folder}/test_util.c'"))
            .exits(0);
    }
}

#[test]
fn linked_code_replaces_a_stub() {
    let project = Project::new(&[
        ("a.c", "int twice(int);\nint a(short x) { return twice(x) == KEY ? 1 : 0; }\n"),
        ("b.c", "int twice(int x) { return 2 * x; }\n"),
    ]);
    project
        .casewright("gen a.c --link b.c --fail-under 100 -- -DKEY=842")
        .exits(0)
        .says("passing natively");
    assert!(project.read("casewright-out/test_a.c").contains("a(421)"));
    project.build_and_run("-DKEY=842 casewright-out/test_a.c b.c").exits(0);
}

#[test]
fn a_target_brings_its_own_types() {
    let project = Project::new(&[("t.c", "int negative(char c) { return c < 0 ? 1 : 0; }\n")]);
    project
        .casewright("gen t.c --target arm-linux-gnueabihf --time 1m")
        .exits(0)
        .says("passing natively");
    assert_eq!(obligations(&project.report(), "infeasible").len(), 1);
    project.casewright("gen t.c --target msp430").exits(0).says("unconfirmed");
    assert_eq!(project.report()["confirmed"], false);
}

#[test]
fn merged_shards_equal_one_run_on_any_number_of_jobs() {
    let project = Project::copying(&["examples/brake.c", "examples/mid.c", "examples/nested.c"]);
    let run = |options: &str| {
        project
            .casewright(&format!("gen brake.c mid.c nested.c --no-confirm --time 1m {options}"))
            .exits(0)
    };
    run("--out whole --jobs 2");
    for index in 1..=4 {
        run(&format!("--out parts/{index} --shard {index}/4 --jobs 1"));
    }
    project.casewright("merge parts/1 parts/2 parts/4").exits(2).says("shard 3/4 is missing");
    project.casewright("merge parts/1 parts/1").exits(2).says("given twice");
    project.casewright("merge whole").exits(2).says("not from a run with --shard");
    project
        .casewright("merge parts/4 parts/3 parts/2 parts/1 --out merged --fail-under 100")
        .exits(0);
    project.run("diff", "-r --exclude cache whole merged").exits(0);

    run("--out parts/1 --shard 1/4 --seed 9");
    project.casewright("merge parts/1 parts/2 parts/3 parts/4").exits(2).says("different options");
    project.edit("brake.c", "speed <= 0", "speed <= 1");
    run("--out parts/1 --shard 1/4");
    project.casewright("merge parts/1 parts/2 parts/3 parts/4").exits(2).says("different sources");
}

#[test]
fn merge_checks_what_no_one_shard_can_and_removes_what_is_obsolete() {
    let project = Project::new(&[
        ("a.c", "#include \"a.h\"\nint a(unsigned x) { return 9 / x; }\n"),
        ("b.c", "#include \"a.h\"\nint b(int x) { return x & 1; }\n"),
        ("a.h", ""),
    ]);
    let shard = |index: u8, options: &str| {
        let shard = format!("--shard {index}/2 --out s{index} {options}");
        project.casewright(&format!("gen a.c b.c --no-confirm --fresh {shard}")).exits(0);
    };
    let merged = |first, second| {
        shard(1, first);
        shard(2, second);
        project.casewright("merge s1 s2")
    };
    merged("-- -DA", "-- -DB").exits(2).says("different sources, flags");
    merged("--time 1s", "--time 2s").exits(2).says("different options");
    merged("--function c", "--function c").exits(2).says("no function `c`");

    merged("", "").exits(0);
    let reproducer = project.path("casewright-out/findings/a-a-division-by-zero.c");
    assert!(reproducer.exists());
    project.edit("a.c", "9 / x", "9 + x");
    merged("", "").exits(0);
    assert!(!reproducer.exists());

    project.write("a.h", "#define NEW\n");
    shard(2, "");
    project.casewright("merge s1 s2").exits(2).says("another a.h");
}

/// No search gets past the comparison, and no proof rules it out.
pub const LOCK: &str = "\
int unlock(unsigned long long key)
{
    for (int round = 0; round < 200; round++)
        key = key * key + (key >> 17) + 12345;
    return key == 0x1234567812345678 ? 1 : 0;
}
";

#[test]
fn ctrl_c_keeps_what_was_found() {
    let project = Project::new(&[("lock.c", LOCK)]);
    let mut command = project.command(CASEWRIGHT);
    let mut child =
        command.args(["gen", "lock.c", "--time", "1h"]).stdout(Stdio::null()).spawn().unwrap();
    // The folder appears between compiling and searching.
    while !project.path("casewright-out").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    project.run("sh", &format!("-c 'kill -INT {}'", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(project.json("casewright-out/report.json")["run"]["interrupted"], true);
    project.build_and_run("casewright-out/test_lock.c").exits(0);
}

#[test]
fn the_total_time_ends_a_search_that_could_go_on() {
    let project = Project::new(&[("lock.c", LOCK)]);
    project.casewright("gen lock.c --time 1h --total-time 3s --no-confirm").exits(0);
    assert_eq!(project.report()["cut_short"], true);
}

#[test]
fn the_total_time_stops_a_compiler_that_would_never_end() {
    let gcc = "#!/bin/sh\n[ \"$1\" = --version ] || exec sleep 1d\n";
    let project =
        Project::new(&[("one.c", "int one(int x) { return x ? 1 : 2; }\n"), ("gcc", gcc)]);
    project.run("chmod", "+x gcc").exits(0);
    let script = format!("PATH=$PWD:$PATH exec '{CASEWRIGHT}' gen one.c --total-time 8s");
    project.run("sh", &format!("-c \"{script}\"")).exits(0).says("time ran out");
    project.build_and_run("casewright-out/test_one.c").exits(0);
}
