//! A suite's C file: the runner, the source, its stubs and globals, the tests, and `main`.

mod globals;
mod harness;
mod runner;
mod stubs;
mod unity;

use std::collections::{BTreeSet, HashSet};

pub use globals::Use;
pub use harness::Harness;
use ir::*;
use runner::Pieces;
pub use runner::{is_constant, is_helper};
use stubs::Demand;
pub use stubs::definition;
pub use unity::OUTLINE as UNITY_OUTLINE;

use crate::block::RESET;
use crate::names::Names;
use crate::{Block, File, Style, Writer, text};

/// The processor time after which a test that is being confirmed counts as hung.
pub const HANG_SECONDS: u32 = 3;

/// Macros of the source that tests mean as macros.
const KEPT_MACROS: &[&str] = &["bool", "true", "false", "errno", "stdin", "stdout", "stderr"];

const QUIET: &str = "
#define CW_PRAGMA(text) _Pragma(#text)
#define CW_ALLOW(warning) CW_PRAGMA(GCC diagnostic ignored warning)
#pragma GCC diagnostic push
";

/// What generated code sets off although it is right.
const RUNNER_WARNINGS: &[&str] = &[
    "pragmas",
    "unknown-warning-option",
    "unused-function",
    "unused-variable",
    "cast-qual",
    "float-equal",
    "conversion",
    "sign-conversion",
    "missing-prototypes",
    "missing-declarations",
    "pedantic",
    "long-long",
    "variadic-macros",
];
const TEST_WARNINGS: &[&str] = &[
    "unused-parameter",
    "unused-result",
    "unused-but-set-variable",
    "missing-braces",
    "missing-field-initializers",
    "clobbered",
    "nonnull",
    "address",
    "address-of-packed-member",
    "array-bounds",
    "deprecated-declarations",
    "declaration-after-statement",
    "cast-align",
    "strict-aliasing",
    "unterminated-string-initialization",
    "misleading-indentation",
];

/// What newer compilers refuse in old code that the project's own compiler takes.
const SOURCE_WARNINGS: &[&str] = &[
    "pragmas",
    "implicit-function-declaration",
    "implicit-int",
    "int-conversion",
    "incompatible-pointer-types",
];

const UNOPTIMISED: &str = r#"
/* The source is compiled as its flags say. The tests gain nothing from optimisation. */
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC optimize("O0")
#endif
"#;

const REAL_CALLS: &str = "\
/* The library's headers must not put other calls in the place of those that are stubbed. */
#undef _FORTIFY_SOURCE
#ifndef __NO_INLINE__
#define __NO_INLINE__ 1
#endif
";

const FOREIGN_INSTRUCTIONS: &str = r#"#if defined __x86_64__ || defined __i386__ /* Here, a microcontroller's instructions do nothing. */
__asm__(".irp name, bkpt, clrex, clz, cpsid, cpsie, dmb, dsb, isb, ldrex, mrs, msr, rbit, rev, rev16, "
        "sev, strex, svc, wfe, wfi, yield, csrc, csrci, csrr, csrrc, csrrci, csrrs, csrrw, csrs, csrsi, "
        "csrw, ebreak, ecall, fence, dint, eint, sei, sleep, wdr\n"
        ".macro \\name operands:vararg\n.endm\n.endr");
#endif
"#;

pub struct Layout {
    pub text: String,
    /// For each block, the line of its head, then the first line of each of its own and of its end.
    pub lines: Vec<Vec<usize>>,
}

const SIGN_SHIFTS: &str = r#"/* The source has constants like 1 << 31, which GCC defines and sanitizers would stop at. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("shift-base"))), apply_to = function)
#endif
@INCLUDE@
#ifdef __clang__
#pragma clang attribute pop
#endif
"#;

impl Writer<'_> {
    /// The suite's files, the main one first. Stateful blocks run in the order given.
    pub fn render(&self, blocks: &[Block], style: &Style) -> Vec<File> {
        let blocks: Vec<&Block> = blocks.iter().collect();
        let harness = Harness::of(style.framework);
        let text = self.lay_out(&blocks, style, harness).text;
        let main = File { name: format!("{}.c", style.name), text };
        let second = (harness == Harness::Gtest)
            .then(|| harness::gtest_file(&style.name, &blocks, &self.names));
        [main].into_iter().chain(second).collect()
    }

    /// A program of its own, for the plain framework, that runs into the fault.
    pub fn reproducer(&self, finding: &Finding, style: &Style) -> File {
        let step = |(test, number)| self.block(&format!("prepare_{number}"), &[], test);
        let mut blocks: Vec<Block> = finding.preparation.iter().zip(1..).map(step).collect();
        blocks.push(Block { stateful: !blocks.is_empty(), ..self.faulting_block(finding) });
        let text = self.lay_out(&Vec::from_iter(&blocks), style, Harness::Plain).text;
        File { name: format!("{}.c", style.name), text }
    }

    pub(crate) fn lay_out(&self, blocks: &[&Block], style: &Style, harness: Harness) -> Layout {
        let names = &self.names;
        let (tests, mut lines) = tests(blocks, harness, names);
        let ending = harness.ending(blocks, names);
        let in_tests: HashSet<&str> = text::identifiers(&tests).collect();
        let stubs = self.stubs(&Demand {
            scripted: blocks.iter().flat_map(|block| &block.stubs).map(String::as_str).collect(),
            writing: blocks.iter().flat_map(|block| block.writing_stubs()).collect(),
            writes_extras: in_tests.contains("THEN_WRITE_EXTRA"),
            allocations_fail: in_tests.contains("FAIL_ALLOCATION"),
            linked: style.linked,
        });
        let globals = self.globals(blocks, style.linked);

        let mut support = String::new();
        if !globals.definitions.is_empty() {
            support += &format!(
                "\n/* Globals that the source leaves to other files. */\n{}",
                globals.definitions
            );
        }
        support += &stubs.definitions;
        let (inline, restoring) = (self.external_definitions(), globals.restoring.join(" "));
        let used = [&inline, &support, &restoring, &ending]
            .into_iter()
            .flat_map(|code| text::identifiers(code));
        let implied = self.implied_pieces(harness).into_iter().map(|name| names.spell(name));
        let implied: Vec<String> = implied.collect();
        let used = used.chain(in_tests.iter().copied()).chain(implied.iter().map(String::as_str));
        let used: BTreeSet<&str> = used.collect();
        let meant: Vec<String> = used.iter().filter_map(|name| names.meaning(name)).collect();
        let pieces = Pieces::defining(meant.iter().map(String::as_str));

        let mut text = text::comment(&style.comment);
        text += &heading("The runner. The source, its stubs and the tests follow");
        text += &names.respell(QUIET);
        text += &self.ignoring(RUNNER_WARNINGS);
        text += &names.respell(&self.filled_in(pieces.code(), blocks, style.linked));
        text += "\n#pragma GCC diagnostic pop\n";
        text += &heading("The source and its stubs");
        text += &self.inclusion(style, &stubs.bindings, harness);
        text.extend(blocks.iter().map(|block| block.preamble.as_str()));
        text += &self.macro_repairs(&used, &pieces, &stubs.renamed);
        if harness == Harness::Unity {
            text += &unity::inclusion(names);
        }
        text += &inline;
        text += UNOPTIMISED;
        text += &self.ignoring(&[RUNNER_WARNINGS, TEST_WARNINGS].concat());
        text += &names.respell(&pieces.macros());
        text += &support;
        text += &self.reset(&pieces, &globals.restoring);
        text += &heading("The tests");
        let above = text.matches('\n').count();
        lines.iter_mut().flatten().for_each(|line| *line += above);
        Layout { text: text + &tests + &ending, lines }
    }

    fn external_definitions(&self) -> String {
        let names =
            self.program.inline_functions.iter().map(|&id| &self.program.functions[id].name);
        let declarations: String =
            names.map(|name| format!("extern __typeof__({name}) {name};\n")).collect();
        if declarations.is_empty() {
            return declarations;
        }
        format!(
            "\n/* These are inline, and calls that are not inlined need a definition. */\n{declarations}"
        )
    }

    fn implied_pieces(&self, harness: Harness) -> Vec<&str> {
        let functions = &self.program.functions;
        let allocates = functions.iter().any(|function| {
            use Intrinsic::*;
            matches!(function.body, Body::Intrinsic(Malloc | Calloc | Realloc | Free))
        });
        let lacks = |name: &str| {
            let mut own =
                functions.iter().filter(|function| function.provenance != Provenance::Library);
            harness == Harness::Plain && !own.any(|function| function.name == name)
        };
        let optional = [
            ("cw_leaks", allocates),
            ("cw_memset", lacks("memset")),
            ("cw_memcpy", lacks("memcpy")),
        ];
        let optional = optional.into_iter().filter(|(_, wanted)| *wanted).map(|(name, _)| name);
        optional.chain(harness.pieces().iter().copied()).collect()
    }

    /// The runner with tables as large as the blocks need.
    fn filled_in(&self, runner: String, blocks: &[&Block], linked: bool) -> String {
        let program = self.program;
        let most = |start: &str| {
            let count =
                |block: &&Block| block.statements().filter(|line| line.starts_with(start)).count();
            blocks.iter().map(count).max().unwrap_or(0).max(1).next_multiple_of(16)
        };
        let scripted: HashSet<&String> = blocks.iter().flat_map(|block| &block.stubs).collect();
        let signatures = self.stubs.iter().filter(|(_, name)| scripted.contains(name));
        let signatures = signatures.map(|(&id, _)| program.signature(id));
        let arguments = signatures.clone().map(|signature| signature.parameters.len()).max();
        let result = signatures.map(|signature| program.types[signature.result].size).max();
        let has_own_write = program.globals.iter().any(|global| global.name == "write")
            || program.functions.iter().any(|function| {
                function.name == "write"
                    && (linked || function.is_static || function.body != Body::Stub)
            });
        runner
            .replace("@WRITE@", if has_own_write { "__write" } else { "write" })
            .replace("@CALLS@", &most("EXPECT_").to_string())
            .replace("@WRITES@", &most("THEN_").to_string())
            .replace("@FAILINGS@", &most("FAIL_ALLOCATION").to_string())
            .replace("@ARGUMENTS@", &arguments.unwrap_or(0).max(1).to_string())
            .replace("@RESULT@", &result.unwrap_or(0).max(16).to_string())
            .replace("@SECONDS@", &HANG_SECONDS.to_string())
    }

    /// What the suite calls the source's `main`.
    pub(crate) fn source_main(&self) -> String {
        text::unique("source_main", |name| self.taken.contains(name))
    }

    fn ignoring(&self, warnings: &[&str]) -> String {
        let allow = self.names.spell("CW_ALLOW");
        let allowed: Vec<_> =
            warnings.iter().map(|name| format!("{allow}(\"-W{name}\")")).collect();
        text::fill(allowed.iter().map(String::as_str), text::WIDTH).join("\n") + "\n"
    }

    fn inclusion(&self, style: &Style, bindings: &str, harness: Harness) -> String {
        let functions = &self.program.functions;
        let mut text = format!("\n{}\n", self.ignoring(SOURCE_WARNINGS));
        let library_stub = |id: &FunctionId| functions[*id].provenance == Provenance::Library;
        if self.stubs.keys().any(library_stub) {
            text += REAL_CALLS;
        }
        if !bindings.is_empty() {
            text += "/* The source's calls of these reach the stubs below, and never the real functions. */\n";
            text += &format!("{bindings}\n");
        }
        if self.program.has_assembly {
            text += FOREIGN_INSTRUCTIONS;
        }
        if harness == Harness::Unity {
            text += &unity::hooks_moved_aside(&self.names);
        }
        let path = &style.include;
        let mut include = if path.contains('"') {
            format!("#include <{path}>\n")
        } else {
            format!("#include \"{path}\"\n")
        };
        if self.program.shifts_into_sign {
            include = SIGN_SHIFTS.replace("@INCLUDE@\n", &include);
        }
        if functions.iter().any(|function| function.name == "main") {
            text + &format!("#define main {}\n{include}#undef main\n", self.source_main())
        } else {
            text + &include
        }
    }

    /// Removes the source's macros that would change the tests, and adds standard ones it lacks.
    fn macro_repairs(&self, used: &BTreeSet<&str>, pieces: &Pieces, renamed: &[&str]) -> String {
        let names = &self.names;
        let mut used = used.clone();
        used.extend(pieces.macro_names());
        let mut text = String::new();
        for name in used {
            let is_meant = KEPT_MACROS.contains(&name)
                || renamed.contains(&name)
                || text::KEYWORDS.split(' ').any(|keyword| keyword == name)
                || name.starts_with("__");
            let standard = names.meaning(name).and_then(|meant| runner::standard(&meant));
            match (standard, names.is_macro(name)) {
                (Some(standard), true) if !names.is_macro(standard.companion) => {
                    text += &format!("#undef {name}\n#define {name} {}\n", standard.value)
                }
                (Some(standard), false) => {
                    text += &format!("#ifndef {name}\n#define {name} {}\n#endif\n", standard.value)
                }
                (None, true) if !is_meant => text += &format!("#undef {name}\n"),
                _ => {}
            }
        }
        if text.is_empty() { text } else { format!("\n{text}") }
    }

    fn reset(&self, pieces: &Pieces, restoring: &[String]) -> String {
        let counters = ["cw_scripted", "cw_writes_planned", "cw_any_calls", "cw_failings"];
        let counters = counters.into_iter().filter(|counter| pieces.define(counter));
        let zeroed = counters.chain(self.has_errno.then_some("errno"));
        let zeroed = zeroed.map(|name| format!("{} = 0;", self.names.spell(name)));
        let body: Vec<String> = zeroed.chain(restoring.iter().cloned()).collect();
        "\n/* Runs before each test. */".to_owned()
            + &definition(&self.names.respell("static void cw_reset(void)"), &body)
    }
}

fn heading(title: &str) -> String {
    format!("\n/* {:=<width$} */\n", format!("==== {title} "), width = text::WIDTH - 2)
}

/// The blocks as functions, and their lines as in [`Layout::lines`].
fn tests(blocks: &[&Block], harness: Harness, names: &Names) -> (String, Vec<Vec<usize>>) {
    let (mut text, mut next_line) = (String::new(), 1);
    let mut append = |piece: String| {
        let start = next_line;
        next_line += piece.matches('\n').count();
        text += &piece;
        start
    };
    let lines = blocks.iter().map(|block| {
        let storage = if block.stateful { "static " } else { harness.storage() };
        append(format!("\n{}", text::comment(&block.comment)));
        let mut lines = vec![append(format!("{storage}void {}(void)\n{{\n", block.name))];
        for line in &block.lines {
            let statement = match line.text() {
                reset if reset.trim_start() == RESET => names.respell(reset),
                other => harness.statement(other),
            };
            lines.push(append(text::indent(&statement) + "\n"));
        }
        lines.push(append("}\n".into()));
        lines
    });
    let lines = lines.collect();
    (text, lines)
}
