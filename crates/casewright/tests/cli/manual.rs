//! Runs the `console` blocks of the manual. Each command must succeed and print the lines that
//! follow it; `...` stands for whatever is left out. A page's `toml` block is its configuration.

use std::fs;
use std::path::Path;

use crate::harness::{CASEWRIGHT, Project, Ran, repository};

const PAGES: [&str; 6] = [
    "README.md",
    "docs/gen.md",
    "docs/cover.md",
    "docs/configuration.md",
    "docs/mcdc.md",
    "docs/ci.md",
];

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_commands_that_the_manual_shows_print_what_it_says() {
    let folder = Path::new(CASEWRIGHT).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    for name in PAGES {
        let (page, project) = (fs::read_to_string(repository(name)).unwrap(), Project::new(&[]));
        Ran::of(project.command("cp").arg("-r").arg(repository("examples")).arg(".")).exits(0);
        project.write("casewright.toml", blocks(&page, "toml").collect::<String>());
        let sessions = blocks(&page, "console").flat_map(|block| block.split("\n$ ").skip(1));
        let sessions: Vec<_> = sessions.collect();
        assert!(!sessions.is_empty(), "{name} shows no command");
        for session in sessions {
            let (command, output) = session.split_once('\n').unwrap_or((session, ""));
            let ran = Ran::of(project.command("bash").args(["-ec", command]).env("PATH", &path));
            output
                .lines()
                .flat_map(|line| line.split("..."))
                .map(str::trim)
                .fold(ran.exits(0), Ran::says);
        }
    }
}
