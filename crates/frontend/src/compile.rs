//! The path of a unit: parse, read, link, lower.

use std::path::{Path, PathBuf};

use clang::{Diagnostic, TranslationUnit};
use ir::Target;

use crate::contracts::Appendix;
use crate::link::Linker;
use crate::read::{Options, Reader, Role};
use crate::{Compiled, Error, Unit, build_facts, dump, flags, library, lower, sysroot};

/// Syntax trees are walked by recursion, and generated code nests thousands deep.
const STACK_BYTES: usize = 512 << 20;

const MOST_ERRORS: usize = 5;

/// How much of a line is shown on each side of an error.
const SHOWN_BYTES: usize = 120;

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn clang_failure(error: clang::Error, path: &Path) -> Error {
    match error {
        clang::Error::Missing(_) => Error::Missing(error.to_string()),
        clang::Error::Failed => Error::Invalid { path: path.into(), cause: error.to_string() },
    }
}

/// A message as clang prints it, with the line and a caret.
fn render(error: &Diagnostic) -> String {
    let Some(at) = error.location.written() else { return error.rendered.clone() };
    let (before, after) = at.file.contents().split_at_checked(at.offset).unwrap_or_default();
    // The file may be one long line, or no text at all.
    let shown = |bytes: &[u8]| {
        String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', " ")
    };
    let is_end = |byte: &u8| b"\r\n".contains(byte);
    let before = before.rsplit(is_end).next().unwrap_or_default();
    let before = shown(&before[before.len().saturating_sub(SHOWN_BYTES)..]);
    let after = after.split(is_end).next().unwrap_or_default();
    let after = shown(&after[..after.len().min(SHOWN_BYTES)]);
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    format!("{}\n  {before}{}\n  {indent}^", error.rendered, after.trim_end())
}

fn check(parsed: &TranslationUnit) -> Result<(), Error> {
    let errors = parsed.errors();
    let errors: Vec<_> =
        errors.iter().filter(|error| !error.is_promoted).take(MOST_ERRORS).map(render).collect();
    if errors.is_empty() { Ok(()) } else { Err(Error::Compile(errors.join("\n"))) }
}

/// A source file, and the flags that clang accepts for it.
pub struct Input {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

impl Input {
    /// Parses the unit, without the flags that choose a processor if clang does not know that one.
    pub fn open(unit: &Unit, target: Option<&str>) -> Result<(Self, TranslationUnit), Error> {
        let path = unit.resolve(&unit.source);
        std::fs::File::open(&path)
            .map_err(|cause| Error::Io { path: unit.source.clone(), cause })?;
        let mut input = Self { path, flags: unit.clang_flags(target) };
        let mut parsed = input.parse(None);
        let is_refused = parsed.as_ref().map_or(true, |parsed| {
            parsed
                .errors()
                .iter()
                .any(|error| error.location.expanded().is_none() && !error.is_promoted)
        });
        if is_refused && input.flags.iter().any(|flag| flags::is_machine(flag)) {
            input.flags.retain(|flag| !flags::is_machine(flag));
            parsed = input.parse(None);
        }
        let parsed = parsed?;
        check(&parsed)?;
        Ok((input, parsed))
    }

    /// Parses the file, or `text` in its place.
    pub fn parse(&self, text: Option<&[u8]>) -> Result<TranslationUnit, Error> {
        let mut overlays = Vec::from_iter(text.map(|text| (&*self.path, text)));
        if self.flags.iter().any(|flag| flag.ends_with(sysroot::FOLDER)) {
            overlays.extend(
                sysroot::HEADERS.iter().map(|(path, text)| (Path::new(path), text.as_bytes())),
            );
        }
        TranslationUnit::parse(
            &self.path,
            &[build_facts::flags(), self.flags.clone()].concat(),
            &overlays,
        )
        .map_err(|error| clang_failure(error, &self.path))
    }

    pub fn parse_checked(&self, text: &[u8]) -> Result<TranslationUnit, Error> {
        let parsed = self.parse(Some(text))?;
        check(&parsed).map(|()| parsed)
    }

    fn parse_with(
        &self,
        plain: TranslationUnit,
        appendix: &Appendix,
    ) -> Result<TranslationUnit, Error> {
        let text = plain.files().first().map(|file| file.contents()).unwrap_or_default();
        let parsed = self.parse(Some(&[text, appendix.text.as_bytes()].concat()))?;
        let main = parsed.files().first().copied();
        let blamed = parsed.errors().into_iter().find_map(|error| {
            let at = error.location.expanded().filter(|at| Some(at.file) == main)?;
            appendix.blame(at.offset.checked_sub(text.len())?, error.message)
        });
        blamed.map_or_else(|| check(&parsed), Err)?;
        Ok(parsed)
    }

    /// An empty program for the target that the file was parsed for.
    pub fn linker(&self, parsed: &TranslationUnit) -> Result<Linker, Error> {
        let (triple, pointer_bits) = parsed.target();
        let architecture = triple.split('-').next().unwrap_or_default();
        let is_big_endian = ["eb", "_be"].iter().any(|mark| architecture.contains(mark))
            || matches!(
                architecture,
                "powerpc"
                    | "powerpc64"
                    | "ppc"
                    | "ppc64"
                    | "mips"
                    | "mips64"
                    | "sparc"
                    | "sparcv9"
                    | "sparc64"
                    | "s390x"
                    | "m68k"
            );
        if is_big_endian {
            let cause =
                format!("{triple} is big-endian, and only little-endian targets are supported");
            return Err(Error::Invalid { path: self.path.clone(), cause });
        }
        let mut linker = Linker::default();
        let int_bits = pointer_bits.min(32) as u8;
        linker.types.target = Target { triple, pointer_bytes: (pointer_bits / 8) as u8, int_bits };
        linker.program.files.add(self.path.clone());
        Ok(linker)
    }
}

pub fn subject_options(unit: &Unit) -> Options {
    Options { role: Role::Subject, wraps: unit.wraps(), nested: unit.nested }
}

/// Reads the models of the library functions that are still undefined.
fn add_models(linker: &mut Linker, subject: &Input) -> Result<(), Error> {
    let folder = Path::new("/casewright/models");
    let signedness = subject.flags.iter().filter(|flag| flag.ends_with("signed-char")).cloned();
    let mut flags: Vec<_> = signedness.collect();
    flags.extend(["-xc", "-fno-builtin", "-nostdinc", "-Wno-everything"].map(String::from));
    flags.push(format!("--target={}", linker.types.target.triple));
    linker.hide_definitions();
    for (index, &(name, text)) in library::MODELS.iter().enumerate() {
        let undefined =
            linker.undefined().into_iter().map(|id| linker.program.functions[id].name.clone());
        let wanted: Vec<_> = undefined.filter(|name| library::model(name) == Some(index)).collect();
        if wanted.is_empty() {
            continue;
        }
        let (path, header) = (folder.join(name), folder.join(library::MODEL_HEADER.0));
        let overlays = [(&*path, text.as_bytes()), (&*header, library::MODEL_HEADER.1.as_bytes())];
        let parsed = TranslationUnit::parse(&path, &flags, &overlays)
            .map_err(|error| clang_failure(error, &path))?;
        check(&parsed)?;
        Reader::new(linker, &parsed, Options { role: Role::Model, wraps: false, nested: false })
            .read_named(&wanted);
    }
    Ok(())
}

/// Reads the subject and the files that are linked with it. Returns every file that this took.
fn read_sources(
    linker: &mut Linker,
    unit: &Unit,
    input: &Input,
    subject: &TranslationUnit,
) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let mut read = |parsed: &TranslationUnit, options| {
        files.extend(parsed.files().into_iter().map(|file| file.path()));
        Reader::new(linker, parsed, options).read_all();
    };
    read(subject, subject_options(unit));
    for link in unit.links.iter().filter(|link| link.resolve(&link.source) != input.path) {
        let options = Options { role: Role::Linked, wraps: link.wraps(), nested: false };
        read(&Input::open(link, unit.triple())?.1, options);
    }
    Ok(files)
}

pub fn compile(unit: &Unit) -> Result<Compiled, Error> {
    with_deep_stack(|| {
        let (input, mut parsed) = Input::open(unit, unit.triple())?;
        let mut appendix = Appendix::default();
        if !unit.contracts.is_empty() {
            appendix = Appendix::new(&parsed, &unit.contracts)?;
            parsed = input.parse_with(parsed, &appendix)?;
        }
        let mut linker = input.linker(&parsed)?;
        let mut dependencies = read_sources(&mut linker, unit, &input, &parsed)?;
        // Which weak definitions give way is known only once all files have been read.
        if !linker.overridden.is_empty() {
            let overridden = linker.overridden;
            linker = input.linker(&parsed)?;
            linker.overridden = overridden;
            read_sources(&mut linker, unit, &input, &parsed)?;
        }
        drop(parsed);
        add_models(&mut linker, &input)?;
        linker.spread_unreadable();
        linker.bind_intrinsics();
        let definitions = std::mem::take(&mut linker.definitions);
        lower::lower(&mut linker, &definitions);

        let mut program = linker.finish();
        appendix.attach(&mut program);
        for id in program.functions.ids() {
            program.functions[id].fingerprint = dump::fingerprint(&program, id);
        }
        dependencies.retain(|path| !path.starts_with(sysroot::FOLDER));
        dependencies.sort();
        dependencies.dedup();
        Ok(Compiled { program, dependencies })
    })
}
