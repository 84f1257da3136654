//! A run that is killed, or that fills the disk, leaves earlier results whole.

use std::process::Stdio;
use std::time::Duration;

use crate::harness::{CASEWRIGHT, Project, Ran};
use crate::projects::LOCK;

/// Kills the process at its `KILL_AT`th rename, or fills the disk at its `FULL_AT`th write to a file.
const FAULTS: &str = r#"
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }
static int is_due(const char *name, int *count) { return getenv(name) && ++*count >= atoi(getenv(name)); }
int rename(const char *from, const char *to)
{
    static int count;
    if (is_due("KILL_AT", &count))
        raise(SIGKILL);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
ssize_t write(int file, const void *bytes, size_t length)
{
    static int count;
    struct stat found;
    if (fstat(file, &found) || !S_ISREG(found.st_mode) || !is_due("FULL_AT", &count))
        return syscall(SYS_write, file, bytes, length);
    syscall(SYS_write, file, bytes, length / 2);
    errno = ENOSPC;
    return -1;
}
"#;

const RESULTS: [&str; 5] =
    ["test_f.c", ".casewright/tests/test_f.json", "report.json", "report.html", "junit.xml"];

fn source(limit: u32) -> String {
    format!("int f(int a) {{ return a > {limit} ? 1 : 0; }}\n")
}

fn results(project: &Project) -> [String; 5] {
    RESULTS.map(|name| project.read(&format!("casewright-out/{name}")))
}

#[test]
fn wherever_writing_stops_each_file_is_whole_and_the_next_run_goes_on() {
    let project = Project::new(&[("faults.c", FAULTS)]);
    project.run("cc", "-shared -fPIC faults.c -o faults.so").exits(0);
    let generate = |limit, fault: Option<(&str, u32)>| {
        project.write("f.c", source(limit));
        let mut command = project.command(CASEWRIGHT);
        if let Some((name, at)) = fault {
            command.env("LD_PRELOAD", project.path("faults.so")).env(name, at.to_string());
        }
        Ran::of(command.args(["gen", "f.c", "--no-confirm", "--emit", "junit"]))
    };
    let [_, new, old] = [100, 200, 100].map(|limit| {
        generate(limit, None).exits(0);
        results(&project)
    });
    for (fault, code) in [("KILL_AT", None), ("FULL_AT", Some(2))] {
        for at in 1.. {
            let ran = generate(200, Some((fault, at)));
            let left = results(&project);
            // The suite that is left still has its state, by which changed results are found.
            assert!(!generate(100, None).exits(0).stdout.contains("unchecked"), "{fault} {at}");
            if ran.code == Some(0) {
                assert!(at > RESULTS.len() as u32, "{fault} had no effect");
                break;
            }
            assert_eq!(ran.code, code, "{fault} {at}: {}", ran.stderr);
            for (index, text) in left.iter().enumerate() {
                assert!([&old[index], &new[index]].contains(&text), "{fault} {at}: {text}");
            }
        }
    }
    project.run("git", "init -q").exits(0);
    assert!(!project.run("git", "status --short -uall").stdout.contains(".casewright-"));
}

#[test]
fn no_room_to_run_the_earlier_tests_does_not_replace_them() {
    let project = Project::new(&[("f.c", &source(100))]);
    project.casewright("gen f.c --emit junit").exits(0);
    let before = results(&project);
    project.write("f.c", source(200));
    // The results would fit, but no program with sanitizers does.
    let script = "trap '' XFSZ; ulimit -f 200; exec \"$0\" gen f.c";
    let ran = project.run("bash", &shell_words::join(["-c", script, CASEWRIGHT]));
    ran.exits(2).says("no room to run its tests");
    assert_eq!(results(&project)[..2], before[..2]);
}

#[test]
fn a_search_that_is_ended_by_a_signal_does_not_replace_a_finished_suite() {
    let project = Project::new(&[("f.c", LOCK)]);
    project.casewright("gen f.c --time 200ms --no-confirm --emit junit").exits(0);
    let before = results(&project);
    let mut command = project.command(CASEWRIGHT);
    command.args(["gen", "f.c", "--time", "1h", "--fresh"]).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    // Libclang is loaded after the handler of signals is set.
    let maps = format!("/proc/{}/maps", child.id());
    while std::fs::read_to_string(&maps).is_ok_and(|maps| !maps.contains("libclang"))
        && child.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    project.run("sh", &format!("-c 'kill {}'", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(results(&project), before);
}

#[test]
fn state_without_a_seal_is_read_and_damaged_state_is_not() {
    let project = Project::new(&[("f.c", &source(100))]);
    project.casewright("gen f.c").exits(0);
    let path = "casewright-out/.casewright/tests/test_f.json";
    let state = project.read(path);
    let lines: Vec<_> = state.lines().filter(|line| !line.contains("\"seal\"")).collect();
    project.write(path, lines.join("\r\n"));
    project.write("f.c", source(200));
    project.casewright("gen f.c").exits(1).says("has changed");

    project.write(path, state.replace("f(101)", "f(901)"));
    project.casewright("gen f.c --no-confirm").exits(0).says("replaced unchecked");
}
