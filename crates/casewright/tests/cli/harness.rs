//! A scratch folder to run commands in, and ways to judge what they did.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const CASEWRIGHT: &str = env!("CARGO_BIN_EXE_casewright");

/// The absolute path of a file of this repository.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("the crate is in crates/").join(path)
}

/// A folder that is removed when the test ends. Commands run in it, and paths are relative to it.
pub struct Project(TempDir);

impl Project {
    /// A folder that holds `files`, each a path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A folder that holds a copy of each of these files of the repository, under its last name.
    pub fn copying(paths: &[&str]) -> Self {
        let project = Self::new(&[]);
        for path in paths {
            project.write(path.rsplit('/').next().unwrap(), fs::read(repository(path)).unwrap());
        }
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// Runs `program` with `arguments`, which are split as a shell would split them.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Ran {
        Ran::of(self.command(program).args(shell_words::split(arguments).unwrap()))
    }

    #[track_caller]
    pub fn casewright(&self, arguments: &str) -> Ran {
        self.run(CASEWRIGHT, arguments)
    }
}

/// A command that has ended. Each check shows all of its output when it fails.
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Checks that `text` is in the standard output or the standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "{text:?} is not in:\n{}{}", self.stdout, self.stderr);
        self
    }
}

/// For `gen` and the commands that share its report.
impl Project {
    /// The first source's part of `casewright-out/report.json`.
    #[track_caller]
    pub fn report(&self) -> Value {
        self.json("casewright-out/report.json")["files"][0].take()
    }

    /// What llvm-cov counts in `source` when `suite` has passed under both compilers and the
    /// sanitizers: `[covered, total]` for each of `lines`, `branches` and `mcdc`.
    #[track_caller]
    pub fn referee(&self, source: &str, suite: &str, flags: &[&str]) -> Value {
        let mut command = self.command("python3");
        command.arg(repository("benchmarks/referee.py")).args([source, suite]).args(flags);
        serde_json::from_str(&Ran::of(&mut command).exits(0).stdout).unwrap()
    }

    /// Runs Casewright with nothing on its `PATH` but these programs.
    #[track_caller]
    pub fn casewright_with_only(&self, programs: &[&str], arguments: &str) -> Ran {
        let script = "mkdir -p only; for it; do ln -sf \"$(command -v $it)\" only; done";
        Ran::of(self.command("sh").args(["-c", script, "sh"]).args(programs)).exits(0);
        let words = shell_words::split(arguments).unwrap();
        Ran::of(self.command(CASEWRIGHT).env("PATH", self.path("only")).args(words))
    }

    /// Builds a program with `cc ARGUMENTS -lm`, and runs it.
    #[track_caller]
    pub fn build_and_run(&self, arguments: &str) -> Ran {
        self.run("cc", &format!("{arguments} -lm -o built")).exits(0);
        self.run(self.path("built"), "")
    }

    /// Replaces the one place where `old` stands in a file.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(old).count(), 1, "{old:?} in:\n{text}");
        self.write(path, text.replace(old, new));
    }
}

/// Those of a source's obligations that have this status.
pub fn obligations<'a>(report: &'a Value, status: &str) -> Vec<&'a Value> {
    let all = report["obligations"].as_array().unwrap();
    all.iter().filter(|obligation| obligation["status"] == status).collect()
}
