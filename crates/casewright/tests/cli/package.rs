//! The Debian package, unpacked away from the checkout.

use crate::harness::{CASEWRIGHT, Project, Ran, repository};

#[test]
fn the_package_declares_its_needs_and_runs_on_its_own() {
    let project = Project::new(&[]);
    let mut build = project.command(repository("scripts/build-deb"));
    let package = Ran::of(build.args(["built here", CASEWRIGHT])).exits(0).stdout;
    let package = shell_words::quote(package.trim());

    let depends = project.run("dpkg-deb", &format!("--field {package} Depends")).exits(0);
    depends.says("libc6 (>=").says("libclang1-19").says("z3");
    project
        .run("dpkg-deb", &format!("--contents {package}"))
        .says("man1/casewright-gen.1.gz")
        .says("bash-completion/completions/casewright");

    project.run("dpkg-deb", &format!("--extract {package} .")).exits(0);
    let generate = "gen usr/share/doc/casewright/examples/brake.c";
    project.run(project.path("usr/bin/casewright"), generate).exits(0).says("passing natively");
}
