//! Choosing, from a build's flags, those that bear on what the code means.

use std::path::{Path, PathBuf};

use crate::words::Expanded;
use crate::{Error, Unit};

/// Flags that are followed by a path, joined or apart.
const WITH_PATH: &[&str] =
    &["-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot=", "--sysroot", "-I"];

const WITH_MACRO: &[&str] = &["-D", "-U"];

/// GCC's long names for flags, which take their value after `=` or as the next word.
const LONG_NAMES: &[(&str, &str)] = &[
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--std", "-std="),
];

/// Flags that are followed by a file which may be found on the include path.
const WITH_HEADER: &[&str] = &["-include", "-imacros"];

/// Dropped flags whose value is the next word.
const WITH_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-L",
    "-T",
    "-Xlinker",
    "-Xassembler",
    "-mllvm",
    "--param",
    "-target",
    "-arch",
    "-include-pch",
];

const PLAIN: &str = "-ansi -pthread -nostdinc -trigraphs -undef -m32 -m64 -mthumb -marm \
    -mbig-endian -mms-bitfields";

/// The starts of flags that change what the code means in a way that is not followed.
const NOT_FOLLOWED: &str = "-funsigned-bitfields -fsingle-precision-constant -fexec-charset= \
    -ffast-math -Ofast -fopenmp -mint8 -iwithprefix";

/// `-f` flags, which also have a `-fno-` form.
const FEATURES: &str = "signed-char unsigned-char short-enums short-wchar wrapv strict-overflow strict-aliasing \
    ms-extensions freestanding builtin gnu89-inline common pack-struct dollars-in-identifiers";

/// Flags that choose a processor and so define macros. Clang may not know their values.
const MACHINE: &[&str] = &[
    "-march=",
    "-mcpu=",
    "-mfpu=",
    "-mfloat-abi=",
    "-mmcu=",
    "-msse",
    "-mssse",
    "-mavx",
    "-mbmi",
    "-mfma",
    "-maes",
    "-mpclmul",
    "-mpopcnt",
];

/// GCC accepts much that clang only warns of, and makes errors of those warnings by default.
const LENIENT: [&str; 3] = ["-xc", "-Wno-everything", "-ferror-limit=0"];

pub fn is_machine(flag: &str) -> bool {
    MACHINE.iter().any(|prefix| flag.starts_with(prefix))
}

/// Finds the slips in flags that a person wrote which would otherwise pass unseen.
fn check(flags: &[String]) -> Result<(), Error> {
    let starts_whole_flag =
        |word: &str| ["-D", "-U", "-I", "-std=", "-O", "-W"].iter().any(|it| word.starts_with(it));
    let is_name = |word| [WITH_MACRO, WITH_PATH, WITH_HEADER].iter().any(|all| all.contains(&word));
    let mut before = "";
    for flag in flags {
        // A flag that is not known here may take the next word as its value.
        let may_be_value = is_name(before) || before.starts_with('-') && !starts_whole_flag(before);
        if !(flag.is_empty() || flag.starts_with(['-', '@']) || may_be_value) {
            return Err(Error::Flag { flag: flag.clone(), cause: "is not a compiler flag" });
        }
        let mut words = flag.split_whitespace();
        let is_apart = words.next().is_some_and(is_name);
        let is_literal = flag.contains(['"', '\'']);
        if words.any(|word| is_apart || starts_whole_flag(word) && !is_literal) {
            let cause = "holds several words; give each by itself";
            return Err(Error::Flag { flag: flag.clone(), cause });
        }
        before = flag;
    }
    Ok(())
}

/// [`Unit::portable_flags`] of flags that a person wrote in `directory`.
pub fn stated_flags(flags: &[String], directory: &Path) -> Result<Vec<String>, Error> {
    check(flags)?;
    let Expanded { words, missing, .. } = Expanded::new(flags.to_vec(), directory)?;
    if let Some(path) = missing.into_iter().next() {
        return Err(Error::Invalid { path, cause: "there is no such response file".into() });
    }
    let unit = Unit { directory: directory.into(), flags: words, ..Unit::default() };
    let triple = unit.triple().map(|triple| format!("--target={triple}"));
    let noted = unit.flags.iter().filter(|flag| is_not_followed(flag)).cloned();
    Ok(unit.portable_flags().into_iter().chain(triple).chain(noted).collect())
}

fn is_not_followed(flag: &str) -> bool {
    NOT_FOLLOWED.split(' ').any(|start| flag.starts_with(start))
}

impl Unit {
    /// The ways in which the unit may be read otherwise than its build compiles it.
    pub fn doubts(&self) -> Vec<String> {
        let lost = self.lost_flags.iter().map(|why| format!("its flags may be incomplete: {why}"));
        let flags = (self.flags.iter().filter(|flag| is_not_followed(flag)))
            .map(|flag| format!("it was read without {flag}, which changes what C means"));
        let target = self.unknown_target.as_ref().filter(|_| self.triple().is_none()).map(|it| {
            format!(
                "it is built for {it} but was read for this machine; name a like one by --target"
            )
        });
        lost.chain(flags).chain(target).collect()
    }

    /// `path`, as seen from the unit's folder, made absolute.
    pub(crate) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.directory.join(path);
        std::path::absolute(&path).unwrap_or(path)
    }

    /// The flags that bear on the code's meaning, with absolute paths and without the target, as
    /// both clang and GCC take them. A suite is built with these.
    pub fn portable_flags(&self) -> Vec<String> {
        let unwrapped = self.flags.iter().flat_map(|flag| match flag.strip_prefix("-Wp,") {
            Some(list) => list.split(',').collect(),
            None => vec![flag.as_str()],
        });
        let mut words = unwrapped.filter(|&word| !matches!(word, "-Xclang" | "-Xpreprocessor"));
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let short = LONG_NAMES.iter().find(|(long, _)| *long == name).map(|(_, short)| {
                format!("{short}{}", value.or_else(|| words.next()).unwrap_or_default())
            });
            let word = short.as_deref().unwrap_or(word);
            let mut valued = |names: &[&'static str]| {
                let (name, joined) =
                    names.iter().find_map(|&name| Some((name, word.strip_prefix(name)?)))?;
                Some((name, if joined.is_empty() { words.next()? } else { joined }))
            };
            let feature = word.strip_prefix("-f").map(|rest| rest.trim_start_matches("no-"));
            let feature = feature.and_then(|rest| rest.split('=').next());
            if WITH_VALUE.contains(&word) {
                words.next();
            } else if let Some((name, value)) = valued(WITH_MACRO) {
                // Fortified headers swap library functions for checked ones.
                kept.extend(
                    (!value.starts_with("_FORTIFY_SOURCE")).then(|| format!("{name}{value}")),
                );
            } else if let Some((name, value)) = valued(WITH_PATH) {
                let name = if name == "--sysroot" { "--sysroot=" } else { name };
                kept.push(format!("{name}{}", self.resolve(value).display()));
            } else if let Some((name, value)) = valued(WITH_HEADER) {
                let local = Some(self.resolve(value)).filter(|path| path.exists());
                let header = local.map_or(value.into(), |path| path.display().to_string());
                // Clang's driver would swap in the precompiled header, which needs the build's flags.
                let is_precompiled =
                    ["pch", "gch"].iter().any(|end| Path::new(&format!("{header}.{end}")).exists());
                for word in [name.into(), header] {
                    kept.extend(is_precompiled.then(|| "-Xpreprocessor".into()));
                    kept.push(word);
                }
            // GCC only warns of a C++ standard for a C file, so builds do pass one.
            } else if word.starts_with("-std=") && !word.contains("++")
                || is_machine(word)
                || PLAIN.split(' ').any(|plain| plain == word)
                || feature.is_some_and(|feature| FEATURES.split(' ').any(|known| known == feature))
            {
                kept.push(word.into());
            }
        }
        kept
    }

    /// The target that the unit or its flags name.
    pub(crate) fn triple(&self) -> Option<&str> {
        let joined = self.flags.iter().rev().find_map(|flag| flag.strip_prefix("--target="));
        let apart = self.flags.windows(2).rfind(|pair| pair[0] == "-target").map(|pair| &*pair[1]);
        self.target.as_deref().or(joined).or(apart)
    }

    /// Whether signed arithmetic wraps.
    pub(crate) fn wraps(&self) -> bool {
        let said = self.flags.iter().rev().find_map(|flag| match &**flag {
            "-fwrapv" | "-fno-strict-overflow" => Some(true),
            "-fno-wrapv" | "-fstrict-overflow" => Some(false),
            _ => None,
        });
        said.unwrap_or(false)
    }

    /// All that clang is given, for `target`.
    pub(crate) fn clang_flags(&self, target: Option<&str>) -> Vec<String> {
        let mut flags = self.portable_flags();
        flags.extend(LENIENT.map(String::from));
        if let Some(triple) = target {
            flags.extend(crate::sysroot::flags(triple, &flags));
            flags.push(format!("--target={triple}"));
        }
        flags
    }
}
