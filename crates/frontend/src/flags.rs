//! Choosing, from a build's flags, those that bear on what the code means.

use std::path::{Path, PathBuf};

use crate::Unit;

/// Flags that are followed by a path, joined or apart.
const WITH_PATH: &[&str] =
    &["-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot=", "--sysroot", "-I"];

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

const PLAIN: &str = "-ansi -pthread -nostdinc -trigraphs -undef -m32 -m64 -mthumb -marm";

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

impl Unit {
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
            let mut valued = |names: &[&'static str]| {
                let (name, joined) =
                    names.iter().find_map(|&name| Some((name, word.strip_prefix(name)?)))?;
                Some((name, if joined.is_empty() { words.next()? } else { joined }))
            };
            let feature = word.strip_prefix("-f").map(|rest| rest.trim_start_matches("no-"));
            let feature = feature.and_then(|rest| rest.split('=').next());
            if WITH_VALUE.contains(&word) {
                words.next();
            } else if let Some((name, value)) = valued(&["-D", "-U"]) {
                // Fortified headers swap library functions for checked ones.
                kept.extend(
                    (!value.starts_with("_FORTIFY_SOURCE")).then(|| format!("{name}{value}")),
                );
            } else if let Some((name, value)) = valued(WITH_PATH) {
                let name = if name == "--sysroot" { "--sysroot=" } else { name };
                kept.push(format!("{name}{}", self.resolve(value).display()));
            } else if let Some((name, value)) = valued(WITH_HEADER) {
                let local = Some(self.resolve(value)).filter(|path| path.exists());
                kept.extend([
                    name.into(),
                    local.map_or(value.into(), |path| path.display().to_string()),
                ]);
            } else if word.starts_with("-std=")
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
