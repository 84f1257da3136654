//! The file with its macros expanded, in a form that both clang and GCC compile.
//!
//! Each compiler rejects what the other makes of system headers, so those stay as `#include`
//! lines. The user's `#define`s stay too, for those headers and for the suite.

use std::process::Command;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{Input, clang_failure};
use crate::{Error, build_facts, lex};

/// Pragmas that must stand right before a loop, where a probe may go.
const LOOP_PRAGMAS: &[&str] =
    &["GCC unroll", "GCC ivdep", "GCC novector", "clang loop", "unroll", "nounroll", "omp"];

/// What becomes of the user's headers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Headers {
    #[default]
    Expanded,
    /// They stay `#include` lines, so that their guards hold for a test that includes them too.
    Included,
}

/// The macros that are defined at the end of a file.
pub type Defined = FxHashSet<String>;

pub fn expand(input: &Input, headers: Headers) -> Result<(Vec<u8>, Defined), Error> {
    let compiler = clang::compiler().map_err(|error| clang_failure(error, &input.path))?;
    let output = Command::new(&compiler)
        .args(build_facts::flags())
        .args(&input.flags)
        .args(["-E", "-dD", "-dI", "-w"])
        .arg(&input.path)
        .output();
    let output = output.map_err(|cause| Error::Io { path: compiler, cause })?;
    if !output.status.success() {
        return Err(Error::Compile(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    let mut filter = Filter { headers, ..Filter::default() };
    output.stdout.split_inclusive(|&byte| byte == b'\n').for_each(|line| filter.line(line));
    let defined = filter.macros.keys().map(|name| String::from_utf8_lossy(name).into_owned());
    Ok((filter.text, defined.collect()))
}

#[derive(Default)]
struct Filter<'a> {
    text: Vec<u8>,
    headers: Headers,
    /// How many braces are open. What is included within them may need probes.
    braces: isize,
    /// Each macro that is defined, and whether it takes arguments.
    macros: FxHashMap<&'a [u8], bool>,
    /// How deep the current file is in those that are left out.
    hidden: usize,
    /// The last `#include`, until it is known whether it leads to a system header.
    include: Option<&'a [u8]>,
}

impl<'a> Filter<'a> {
    fn line(&mut self, line: &'a [u8]) {
        let mut tokens = lex::tokens(line);
        match (tokens.next(), tokens.next()) {
            (Some(b"#"), Some([b'0'..=b'9', ..])) => {
                let (name, end) = (tokens.next().unwrap_or_default(), tokens.offset);
                self.marker(&line[..end], name, &tokens.collect::<Vec<_>>());
            }
            (Some(b"#"), Some(directive @ (b"define" | b"undef"))) => {
                let name = tokens.next().unwrap_or_default();
                match directive {
                    b"define" => self.macros.insert(name, line.get(tokens.offset) == Some(&b'(')),
                    _ => self.macros.remove(name),
                };
                self.keep(line);
            }
            _ if self.hidden > 0 => {}
            (Some(b"#"), Some(b"include" | b"include_next" | b"import")) => {
                self.include = Some(line);
                self.keep(b"\n");
            }
            (Some(b"#"), Some(b"pragma")) => {
                let rest = line[tokens.offset..].trim_ascii_start();
                self.keep(if LOOP_PRAGMAS.iter().any(|name| rest.starts_with(name.as_bytes())) {
                    b"\n"
                } else {
                    line
                });
            }
            (Some(b"#"), _) => self.keep(b"\n"),
            _ => self.code(line),
        }
    }

    fn keep(&mut self, line: &[u8]) {
        if self.hidden == 0 {
            self.text.extend(line);
        }
    }

    /// `# LINE "FILE" FLAGS`, where 1 enters a file, 2 returns to one, and 3 marks a system header.
    fn marker(&mut self, place: &[u8], name: &[u8], flags: &[&[u8]]) {
        let has = |flag: &[u8]| flags.contains(&flag);
        if has(b"1") {
            // What the command line defines and includes, it will again.
            let stays = self.headers == Headers::Included && self.braces == 0;
            let is_left_out = stays || has(b"3") || name.starts_with(b"\"<");
            let include = self.include.take().filter(|_| is_left_out && self.hidden == 0);
            self.text.extend(include.unwrap_or_default());
            self.hidden += usize::from(self.hidden > 0 || is_left_out);
        } else if has(b"2") {
            self.hidden = self.hidden.saturating_sub(1);
        }
        self.keep(&[b"#line", &place[1..], b"\n"].concat());
    }

    /// A macro's name that is left in expanded code, as by `#define x s.x`, must not expand again.
    fn code(&mut self, line: &[u8]) {
        let tokens: Vec<_> = lex::tokens(line).collect();
        let count = |brace: &[u8]| tokens.iter().filter(|&&token| token == brace).count() as isize;
        self.braces += count(b"{") - count(b"}");
        let expands = |&at: &usize| {
            let is_called = tokens.get(at + 1).is_none_or(|next| next == b"(");
            self.macros
                .get(tokens[at])
                .is_some_and(|&takes_arguments| is_called || !takes_arguments)
        };
        let mut names: Vec<_> = (0..tokens.len())
            .filter(expands)
            .map(|at| String::from_utf8_lossy(tokens[at]))
            .collect();
        names.sort();
        names.dedup();
        for name in &names {
            self.text.extend(format!("#pragma push_macro(\"{name}\")\n#undef {name}\n").bytes());
        }
        self.text.extend(line);
        for name in &names {
            self.text.extend(format!("#pragma pop_macro(\"{name}\")\n").bytes());
        }
    }
}
