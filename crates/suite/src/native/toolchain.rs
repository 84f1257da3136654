//! The compilers that can build a suite for a target, and how its programs run here.

use std::path::PathBuf;

use ir::Target;

pub struct Toolchain {
    /// As reports name it.
    pub name: &'static str,
    pub compiler: PathBuf,
    /// They come after the user's, and so overrule them.
    pub flags: Vec<String>,
    pub mode: Mode,
    /// It builds the probed source.
    pub probed: bool,
}

pub enum Mode {
    Native,
    Emulated(PathBuf),
    SyntaxOnly,
}

const SANITIZERS: &str =
    "-O0 -g0 -fsanitize=address,undefined -fno-sanitize-recover=all -ferror-limit=0";

/// The builds for `target`, and why none of them runs the suite if none does.
pub fn toolchains(target: &Target) -> (Vec<Toolchain>, Option<String>) {
    let find = |names: &[&str]| names.iter().find_map(|name| which::which(name).ok());
    let toolchain = |name, compiler, flags: &str, mode, probed| Toolchain {
        name,
        compiler,
        flags: flags.split(' ').map(Into::into).collect(),
        mode,
        probed,
    };
    let clang = find(&["clang-19", "clang"]);
    let processor = processor(&target.triple);
    if is_host(target) {
        let gcc = find(&["gcc"]);
        let gcc =
            gcc.map(|gcc| toolchain("gcc -O2", gcc, "-O2 -g0", Mode::Native, clang.is_none()));
        let clang = clang
            .map(|clang| toolchain("clang with sanitizers", clang, SANITIZERS, Mode::Native, true));
        let found: Vec<_> = clang.into_iter().chain(gcc).collect();
        let missing =
            found.is_empty().then(|| "no C compiler is installed: apt install clang-19".into());
        return (found, missing);
    }

    let reason = match emulated_system(target) {
        None => format!("programs for {} cannot be run on this machine", target.triple),
        Some(system) => {
            match (find(&[&format!("{system}-gcc")]), find(&[&format!("qemu-{processor}")])) {
                (Some(gcc), Some(qemu)) => {
                    let emulated = |name, flags, probed| {
                        toolchain(name, gcc.clone(), flags, Mode::Emulated(qemu.clone()), probed)
                    };
                    let plain = emulated("gcc -O0 under qemu", "-O0 -g0 -static", true);
                    return (
                        vec![plain, emulated("gcc -O2 under qemu", "-O2 -g0 -static", false)],
                        None,
                    );
                }
                _ => format!(
                    "running it needs a cross compiler and an emulator: apt install gcc-{system} qemu-user"
                ),
            }
        }
    };
    let flags = format!("--target={} -fsyntax-only -ffreestanding -ferror-limit=0", target.triple);
    let check = clang
        .map(|clang| toolchain("clang's syntax check", clang, &flags, Mode::SyntaxOnly, false));
    (check.into_iter().collect(), Some(reason))
}

/// Whether this machine can run programs for `target`, once it has the tools.
pub fn can_run(target: &Target) -> bool {
    is_host(target) || emulated_system(target).is_some()
}

fn is_host(target: &Target) -> bool {
    let is_alike = processor(&target.triple) == std::env::consts::ARCH
        && usize::from(target.pointer_bytes) == size_of::<usize>();
    is_alike && !target.triple.contains("windows") || target.triple.is_empty()
}

fn emulated_system(target: &Target) -> Option<String> {
    match processor(&target.triple) {
        "arm" => Some("arm-linux-gnueabihf".into()),
        processor @ ("aarch64" | "riscv64") => Some(format!("{processor}-linux-gnu")),
        _ => None,
    }
}

fn processor(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        "arm64" => "aarch64",
        arm if (arm.starts_with("arm") || arm.starts_with("thumb")) && !arm.ends_with("eb") => {
            "arm"
        }
        other => other,
    }
}

impl Toolchain {
    /// The user's flags without those that write files, or that a runnable program cannot have.
    pub fn usable(&self, flags: &[String]) -> Vec<String> {
        const WITH_VALUE: &[&str] = &["-o", "-MF", "-MT", "-MQ", "-MJ", "-target", "-T"];
        const WHOLE: &[&str] =
            &["-c", "-S", "-E", "-pg", "--coverage", "-ffreestanding", "-nostartfiles"];
        const STARTS: &[&str] = &[
            "-M",
            "-Wp,-M",
            "-Wl,",
            "-Werror",
            "-pedantic",
            "-save-temps",
            "-flto",
            "-fprofile",
            "-fcoverage",
            "-ftest-coverage",
            "-fsanitize",
            "-fdump",
            "-fstack-usage",
            "-fdiagnostics",
            "-fcolor",
            "-fmax-errors",
            "-Wfatal",
            "-nostdlib",
            "-nodefaultlibs",
            "-static",
            "-shared",
            "--specs",
            "-specs",
            "--target",
        ];
        let is_emulated = matches!(self.mode, Mode::Emulated(_));
        let mut kept = Vec::new();
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let is_for_the_board = flag.starts_with("-m") || flag.starts_with("--sysroot=");
            if WITH_VALUE.contains(&flag.as_str()) {
                flags.next();
            } else if !(WHOLE.contains(&flag.as_str())
                || STARTS.iter().any(|start| flag.starts_with(start))
                || (is_emulated && is_for_the_board))
            {
                kept.push(flag.clone());
            }
        }
        kept
    }
}
