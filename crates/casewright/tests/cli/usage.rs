//! Bad usage and bad input.

use crate::harness::Project;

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
