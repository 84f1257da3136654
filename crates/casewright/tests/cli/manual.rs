//! Runs the commands that the manual shows, on every page, beside a copy of `examples/`.
//!
//! In a `console` block, each command must succeed and print the lines that follow it; `...` stands
//! for whatever is left out. A `toml` block that is marked `casewright.toml` is the configuration.
//! Commands elsewhere need a reader's own files or servers, so they are held to the command line's
//! grammar.

use std::fs;
use std::path::Path;

use crate::harness::{CASEWRIGHT, Project, Ran, repository};

fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path: std::path::PathBuf| {
        (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
    };
    pages.chain([repository("README.md")]).map(read).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// Runs `script` as a reader would who has installed Casewright, and whose home is `project`.
fn shell(project: &Project, script: &str) -> Ran {
    let (installed, own) = (Path::new(CASEWRIGHT).parent().unwrap(), project.path("bin"));
    let path =
        format!("{}:{}:{}", installed.display(), own.display(), std::env::var("PATH").unwrap());
    let mut bash = project.command("bash");
    bash.args(["-ec", script]).env("PATH", path).env("HOME", project.path("."));
    Ran::of(bash.env("XDG_CACHE_HOME", project.path("cache")))
}

fn with_examples() -> Project {
    let project = Project::new(&[]);
    Ran::of(project.command("cp").arg("-r").arg(repository("examples")).arg(".")).exits(0);
    project
}

#[test]
fn the_commands_that_the_manual_shows_print_what_it_says() {
    let mut count = 0;
    for (name, page) in pages() {
        let project = with_examples();
        project.write("casewright.toml", blocks(&page, "toml casewright.toml").collect::<String>());
        for session in blocks(&page, "console").flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, output) = session.split_once('\n').unwrap_or((session, ""));
            println!("{name}: {command}");
            let expected = output.lines().flat_map(|line| line.split("...")).map(str::trim);
            expected.fold(shell(&project, command).exits(0), Ran::says);
            count += 1;
        }
    }
    assert!(count > 15, "only {count} commands were found");
}

/// The words of each `casewright` command in a page's blocks and inline code, up to any shell syntax.
fn commands(page: &str) -> Vec<Vec<String>> {
    let is_in_block =
        |line: &&str| line.starts_with("    casewright ") || line.starts_with("casewright ");
    let steps = page.lines().filter_map(|line| Some(line.split_once("- run: ")?.1));
    let inline = page.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
    let all = page.lines().filter(is_in_block).chain(steps).chain(inline);
    let words = all.filter_map(|text| text.trim().strip_prefix("casewright ")).map(|text| {
        let words = shell_words::split(&text.replace("${{ matrix.shard }}", "1")).expect(text);
        let is_end = |word: &String| word == "--" || word.starts_with(['>', '|', '&', ';', '[']);
        words.into_iter().take_while(|word| !is_end(word)).collect()
    });
    words.collect()
}

#[test]
fn every_other_command_in_the_manual_is_one_that_the_program_takes() {
    let (project, mut count) = (Project::new(&[]), 0);
    for (name, page) in pages() {
        for words in commands(&page) {
            println!("{name}: {words:?}");
            // Every word before `--help` is checked.
            Ran::of(project.command(CASEWRIGHT).args(words).arg("--help")).exits(0).says("Usage:");
            count += 1;
        }
    }
    assert!(count > 10, "only {count} commands were found");
    project.casewright("gen --no-such-option --help").exits(2);
}

#[test]
fn the_recipe_for_slurm_merges_every_shard() {
    let sbatch = "#!/bin/bash\n[[ $* =~ --array=1-([0-9]+) ]] && last=${BASH_REMATCH[1]}\n\
                  for id in $(seq \"${last:-1}\"); do SLURM_ARRAY_TASK_ID=$id sh -c \"${!#}\" >&2 || exit; done\n\
                  echo 7\n";
    let project = with_examples();
    project.write("bin/sbatch", sbatch);
    project.run("chmod", "+x bin/sbatch").exits(0);
    let entry = r#"[{ "directory": "..", "file": "examples/mid.c", "command": "cc" }]"#;
    project.write("build/compile_commands.json", entry);
    let page = fs::read_to_string(repository("docs/ci.md")).unwrap();
    shell(&project, blocks(&page, "sh").find(|block| block.contains("sbatch")).unwrap()).exits(0);
    project.build_and_run("tests/mcdc/test_mid.c").exits(0);
}

#[test]
fn links_lead_to_files_and_headings_and_the_readme_lists_every_page() {
    let (pages, readme) = (pages(), fs::read_to_string(repository("README.md")).unwrap());
    for (name, page) in &pages {
        let folder = repository(if name == "README.md" { "" } else { "docs" });
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "{name}");
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = folder.join(if file.is_empty() { name } else { file });
            assert!(path.exists(), "{name} links to {target}");
            let is_anchor = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && words.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let is_found =
                anchor.is_empty() || fs::read_to_string(path).unwrap().lines().any(is_anchor);
            assert!(is_found, "{name} links to {target}");
        }
    }
}
