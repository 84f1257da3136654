//! `casewright doctor`

use anyhow::Result;
use generate::tools::{TOOLS, check_front_end};
use report::style::{ERROR, GOOD, NOTE, paint};

use super::Exit;
use crate::terminal::print;

pub fn run() -> Result<Exit> {
    let (ok, missing) = (paint(GOOD, "ok      "), paint(ERROR, "missing "));
    let front_end = check_front_end();
    match &front_end {
        Ok(()) => print(format_args!("{ok} libclang and the standard headers\n"))?,
        Err(error) => print(format_args!("{missing} {error:#}\n"))?,
    }
    let mut healthy = front_end.is_ok();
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
    Ok(if healthy { Exit::Done } else { Exit::CheckFailed })
}
