//! `casewright doctor`

use anyhow::Result;
use generate::tools::{TOOLS, try_out};
use report::style::{ERROR, GOOD, NOTE, paint};

use super::Exit;
use crate::terminal::print;

pub fn run() -> Result<Exit> {
    let (ok, missing) = (paint(GOOD, "ok      "), paint(ERROR, "missing "));
    let problems = try_out()?;
    problems.iter().try_for_each(|problem| print(format_args!("{missing} {problem}\n")))?;
    let mut healthy = problems.is_empty();
    if healthy {
        print(format_args!("{ok} a small file gets a suite that passes under both compilers\n"))?;
    }
    for tool in &TOOLS {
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
    for stale::Need { name, purpose, package, is_met } in stale::needs() {
        let (label, install) = match is_met {
            true => (ok.clone(), String::new()),
            false => (paint(NOTE, "optional"), format!(": sudo apt-get install {package}")),
        };
        print(format_args!("{label} {name}, which {purpose} for `stale`{install}\n"))?;
    }
    Ok(if healthy { Exit::Done } else { Exit::CheckFailed })
}
