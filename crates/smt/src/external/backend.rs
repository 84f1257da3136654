//! The solver programs, and how each is spoken to.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use super::process::{Failure, Patience, Process};
use super::smtlib::{self, Writer};
use crate::{Answer, Effort};

const OVERRIDE: &str = "CASEWRIGHT_SOLVER";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no SMT solver found: install Z3 with `sudo apt-get install z3` or `pip install z3-solver`"
    )]
    Missing,
    #[error(
        "the SMT solver `{0}` was not found: {OVERRIDE} must name a program, such as the `z3` that \
         `sudo apt-get install z3` installs"
    )]
    NotFound(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Z3,
    Yices,
    /// Bitwuzla, or any program that reads plain SMT-LIB from its standard input.
    Standard,
}

/// One program, and its process if that is running.
pub(super) struct Backend {
    program: PathBuf,
    dialect: Dialect,
    process: Option<Process>,
    /// The logic that the process is set to.
    logic: Option<&'static str>,
    /// Whether the process has been asked anything since it was reset.
    used: bool,
}

impl Backend {
    /// In order of preference.
    pub fn find() -> Result<Vec<Backend>, Error> {
        if let Some(program) = std::env::var_os(OVERRIDE).filter(|name| !name.is_empty()) {
            return Ok(vec![Self::named(&program)?]);
        }
        let names = ["yices-smt2", "bitwuzla", "z3"].map(OsStr::new);
        let found: Vec<_> = names.into_iter().filter_map(|name| Self::named(name).ok()).collect();
        if found.is_empty() { Err(Error::Missing) } else { Ok(found) }
    }

    pub fn named(name: &OsStr) -> Result<Backend, Error> {
        let program =
            which::which(name).map_err(|_| Error::NotFound(name.display().to_string()))?;
        let dialect = match program.file_name().unwrap_or_default().to_string_lossy() {
            file if file.contains("z3") => Dialect::Z3,
            file if file.contains("yices") => Dialect::Yices,
            _ => Dialect::Standard,
        };
        Ok(Backend { program, dialect, process: None, logic: None, used: false })
    }

    pub fn has_floats(&self) -> bool {
        self.dialect != Dialect::Yices
    }

    /// The running process, ready for `logic`, with nothing asserted.
    pub fn prepare(&mut self, logic: &'static str) -> Result<&mut Process, Failure> {
        if self.process.is_none() {
            let mut command = Command::new(&self.program);
            command.args(match self.dialect {
                Dialect::Z3 => Some("-in"),
                Dialect::Yices => Some("--incremental"),
                Dialect::Standard => None,
            });
            self.process = Some(Process::start(command).map_err(|_| Failure::Broken)?);
        }
        let process = self.process.as_mut().ok_or(Failure::Broken)?;
        if self.logic != Some(logic) {
            let reset = if self.used || self.logic.is_some() { "(reset)" } else { "" };
            process.tell(&format!(
                "{reset}(set-option :produce-models true)\
                 (set-option :produce-unsat-assumptions true)(set-logic {logic})(push 1)\n"
            ))?;
            self.logic = Some(logic);
            self.used = false;
        }
        Ok(process)
    }

    /// Makes the next query start as in a new process.
    pub fn forget(&mut self) {
        if self.used {
            self.logic = None;
        }
    }

    pub fn stop(&mut self) {
        (self.process, self.logic, self.used) = (None, None, false);
    }

    pub fn ask(&mut self, commands: &str, patience: Patience) -> Result<String, Failure> {
        self.used = true;
        self.process.as_mut().ok_or(Failure::Broken)?.ask(commands, patience)
    }

    pub fn version(&mut self, patience: Patience) -> Result<String, Failure> {
        self.prepare(smtlib::logic(false))?;
        let mut info = |key| {
            let reply = self.ask(&format!("(get-info {key})\n"), patience)?;
            reply.split('"').nth(1).map(str::to_owned).ok_or(Failure::Broken)
        };
        Ok(format!("{} {}", info(":name")?, info(":version")?))
    }

    /// Only Z3 counts its work. The others get about the time that Z3 would take over it.
    pub fn limit<'a>(&self, effort: Effort, patience: Patience<'a>) -> Patience<'a> {
        if self.dialect == Dialect::Z3 {
            return patience;
        }
        let time = Duration::from_micros(effort.work.into()) + Duration::from_secs(1);
        Patience { deadline: patience.deadline.min(Instant::now() + time), ..patience }
    }

    /// The command `check`, held to this much work where the program can count it.
    pub fn limited(&self, check: &str, work: u32) -> String {
        match self.dialect {
            Dialect::Z3 => {
                format!("(set-option :rlimit {}){check}(set-option :rlimit 0)", work.max(1))
            }
            _ => check.to_owned(),
        }
    }

    /// Sends `commands` and then `check`, and reads the answer with the values of the variables.
    pub fn decide(
        &mut self,
        commands: &str,
        check: &str,
        writer: &Writer,
        work: u32,
        patience: Patience,
    ) -> Result<Answer, Failure> {
        let limited = self.limited(check, work);
        match self.ask(&format!("{commands}{limited}\n"), patience)?.as_str() {
            "unsat" => return Ok(Answer::Unsat),
            "unknown" => return Ok(Answer::Unknown),
            "sat" => {}
            _ => return Err(Failure::Broken),
        }
        let (keys, names): (Vec<u32>, Vec<&str>) =
            writer.variables.iter().map(|(key, name)| (*key, name.as_str())).unzip();
        let mut values = Vec::new();
        if !keys.is_empty() {
            let reply = self.ask(&format!("(get-value ({}))\n", names.join(" ")), patience)?;
            values =
                smtlib::values(&reply).filter(|v| v.len() == keys.len()).ok_or(Failure::Broken)?;
        }
        Ok(Answer::Sat(keys.into_iter().zip(values).collect()))
    }

    /// Decides a query on its own, and leaves nothing asserted.
    pub fn check(
        &mut self,
        commands: &str,
        writer: &Writer,
        effort: Effort,
        patience: Patience,
    ) -> Result<Answer, Failure> {
        let patience = self.limit(effort, patience);
        self.prepare(smtlib::logic(writer.has_floats))?;
        let check = match self.dialect {
            Dialect::Z3 if writer.has_floats => "(check-sat-using qffpbv)",
            Dialect::Z3 => "(check-sat-using qfbv)",
            _ => "(check-sat)",
        };
        let answer = self.decide(commands, check, writer, effort.work, patience)?;
        self.prepare(smtlib::logic(writer.has_floats))?.tell("(pop 1)(push 1)\n")?;
        Ok(answer)
    }
}
