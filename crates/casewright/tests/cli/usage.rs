//! Bad usage and bad input.

use crate::harness::{CASEWRIGHT, Project, Ran};

#[test]
fn a_missing_file_is_named() {
    Project::new(&[]).casewright("gen absent.c").exits(2).says("absent.c");
}

#[test]
fn bad_option_values_are_refused() {
    let project = Project::copying(&["examples/brake.c"]);
    for option in ["--shard 3/2", "--fail-under 101", "--time soon", "--jobs 0", "--strategy luck"]
    {
        let name = option.split(' ').next().unwrap();
        project.casewright(&format!("gen brake.c {option}")).exits(2).says(name);
    }
    assert!(!project.path("casewright-out").exists());
}

#[test]
fn a_file_that_does_not_compile_gets_clangs_message() {
    let project = Project::new(&[("bad.c", "int f(void)\n{\n    return x;\n}\n")]);
    project.casewright("gen bad.c").exits(2).says("bad.c:3").says("undeclared identifier 'x'");
}

#[test]
fn an_unknown_function_gets_the_nearest_name() {
    let project = Project::copying(&["examples/brake.c", "examples/mid.c"]);
    for command in ["gen brake.c", "gen brake.c mid.c", "explain brake.c"] {
        project.casewright(&format!("{command} --function break")).exits(2).says("mean `brake`?");
    }
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let project = Project::copying(&["examples/mid.c"]);
    project.write("bad.c", "#include \"absent.h\"\n");
    let ran = project.casewright("gen bad.c mid.c --no-confirm").exits(2);
    assert!(ran.stdout.contains("failed bad.c") && ran.stdout.contains("absent.h"));
    assert_eq!(project.report()["source"], "mid.c");
    project.build_and_run("casewright-out/test_mid.c").exits(0);
}

#[test]
fn output_that_is_not_for_a_terminal_is_plain() {
    let ran = Project::copying(&["examples/mid.c"]).casewright("gen mid.c --no-confirm").exits(0);
    assert_eq!(ran.stderr, "");
    assert!(!ran.says("unconfirmed (--no-confirm)").stdout.contains('\x1b'));
}

#[test]
fn the_doctor_names_the_command_that_installs_a_missing_tool() {
    let project = Project::new(&[]);
    project.casewright("doctor").exits(0).says("z3");
    let mut bare = project.command(CASEWRIGHT);
    Ran::of(bare.arg("doctor").env("PATH", project.path("."))).exits(1).says("apt-get install z3");
}

#[test]
fn bash_completes_options_and_groff_reads_the_manual() {
    let project = Project::new(&[]);
    project.write("complete.bash", project.casewright("completions bash").exits(0).stdout);
    let script = "source complete.bash; COMP_WORDS=(casewright gen --crit); COMP_CWORD=2; \
                  _casewright casewright --crit gen; echo $COMPREPLY";
    project.run("bash", &format!("-c '{script}'")).says("--criterion");
    project.casewright("man pages").exits(0);
    project
        .run("groff", "-man -Tascii -P-cbou pages/casewright-gen.1")
        .exits(0)
        .says("--fail-under");
}
