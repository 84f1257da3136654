//! `casewright doctor`

use anyhow::Result;
use generate::tools::{TOOLS, Tool, tool, try_out};
use report::style::{ERROR, GOOD, NOTE, paint};

use super::Exit;
use crate::terminal::print;

const FOR_STALE: [Tool; 3] = [
    tool(&["git"], "gives `stale` its revisions", Some("git"), false),
    tool(&["cmake"], "builds CMake projects for `stale`", Some("cmake"), false),
    tool(
        &["llvm-symbolizer-19", "llvm-symbolizer"],
        "shows `stale` what tests run",
        Some("llvm-19"),
        false,
    ),
];

pub fn run() -> Result<Exit> {
    let (ok, missing) = (paint(GOOD, "ok      "), paint(ERROR, "missing "));
    let problems = try_out()?;
    problems.iter().try_for_each(|problem| print(format_args!("{missing} {problem}\n")))?;
    let mut healthy = problems.is_empty();
    if healthy {
        print(format_args!("{ok} a small file gets a suite that passes under both compilers\n"))?;
    }
    for tool in TOOLS.iter().chain(&FOR_STALE) {
        if let Some(version) = tool.version() {
            print(format_args!("{ok} {version}\n"))?;
            continue;
        }
        healthy &= !tool.required;
        let label = if tool.required { missing.clone() } else { paint(NOTE, "optional") };
        let install =
            tool.package.map_or(String::new(), |name| format!(": sudo apt-get install {name}"));
        print(format_args!("{label} {}, which {}{install}\n", tool.commands[0], tool.purpose))?;
    }
    Ok(if healthy { Exit::Done } else { Exit::CheckFailed })
}
