//! Random C functions, and what native runs of them show. They have aliasing, wrap-around, NaN,
//! volatile reads, external calls, jumps and long loops.
//!
//! Each condition stands alone on its line, so the probes here owe nothing to the front end.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

const DECLARATIONS: &str = "\
typedef unsigned char u8;
u8 g; volatile u8 port; u8 external(u8 *);
static const u8 table[8] = {0, 1, 1, 2, 3, 5, 200, 255};
union mixed { unsigned short half; u8 bytes[2]; struct { unsigned low : 3; int high : 6; } bits; };
";

/// It stays on one line. `seen` holds each decision's values so far, one digit for a condition.
const PROBES: &str = "int printf(const char *, ...); u8 noise(void); \
static char seen[20000][27], now[20000]; \
static int probe(int line, int index, int value) { int first = line - index; \
now[first] = (index ? now[first] : 0) + (value + 1) * (index == 2 ? 9 : index ? 3 : 1); \
seen[first][(int)now[first]] = 1; return value; } \
__attribute__((destructor)) static void dump(void) { for (int i = 0; i < 20000; i++) \
for (int j = 0; j < 27; j++) if (seen[i][j]) printf(\"\\nseen %d %d\\n\", i, j); }";

/// Every pair of the two integer arguments, with random memory, aliasing and floats.
const DRIVER: &str = "
static unsigned long long state = 1;
static u8 *kept;
u8 noise(void) { state = state * 6364136223846793005ull + 1; return state >> 56 >> (state >> 40 & 4); }
u8 external(u8 *p) { if (noise() & 1) *kept = noise(); if (noise() & 1) g = noise(); kept = p; return noise(); }
static void drive(int (*f)(u8, signed char, u8 *, u8 *, float)) {
    static const float floats[8] = {0, -0.0f, 1, 2.5f, -3, 1e30f, __builtin_inff(), __builtin_nanf(\"\")};
    static u8 cells[4];
    u8 *places[4] = {cells, cells + 1, cells + 2, &g};
    for (int i = 0; i < 65536; i++) {
        for (int j = 0; j < 4; j++) *places[j] = noise();
        kept = cells + (noise() & 1);
        f(i, i >> 8, places[noise() % 3], places[noise() & 3], floats[noise() & 7]);
    }
}
";

/// The line of a decision's first condition, and the values of its conditions up to some point.
pub type Prefix = (u32, [Option<bool>; 3]);

pub struct Sample {
    /// With `«index` and `»` round each condition.
    text: String,
    functions: usize,
}

impl Sample {
    pub fn new(seed: u64, functions: usize) -> Self {
        let mut writer = Writer { rng: fastrand::Rng::with_seed(seed), callee: None, labels: 0 };
        let text = (0..functions).map(|number| writer.function(number)).collect();
        Self { text, functions }
    }

    pub fn plain(&self) -> String {
        let strip = |text: String, index| text.replace(&format!("«{index}"), "(");
        let text = (0..3).fold(self.text.replace('»', ")"), strip);
        format!("{DECLARATIONS}\n{text}")
    }

    /// The same lines, in a program that prints what its conditions did when it ends.
    pub fn probed(&self) -> String {
        let wrap =
            |text: String, i| text.replace(&format!("«{i}"), &format!("probe(__LINE__, {i}, !!("));
        let text = (0..3).fold(self.text.replace('»', "))"), wrap);
        format!("{DECLARATIONS}{PROBES}\n{text}")
    }

    pub fn run_exhaustively(&self, folder: &Path) -> BTreeSet<Prefix> {
        let calls: String = (0..self.functions).map(|n| format!("drive(f{n});")).collect();
        let changing = self.probed().replace("(port)", "noise()");
        let source = folder.join("exhaustive.c");
        std::fs::write(&source, format!("{changing}{DRIVER}int main(void) {{ {calls} }}")).unwrap();
        observe(&source)
    }
}

/// Builds and runs a program that holds probed code.
pub fn observe(source: &Path) -> BTreeSet<Prefix> {
    let program = source.with_extension("bin");
    let flags = ["-O1", "-w", "-fwrapv", "-fno-strict-aliasing", "-o"];
    assert!(Command::new("cc").args(flags).args([&program, source]).status().unwrap().success());
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let prefix = |line: &str| {
        let (first, code) = line.strip_prefix("seen ")?.split_once(' ')?;
        let digit = |place: u32| (code.parse::<u32>().unwrap() / place % 3).checked_sub(1);
        Some((first.parse().unwrap(), [1, 3, 9].map(|place| digit(place).map(|value| value == 1))))
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(prefix).collect()
}

struct Writer {
    rng: fastrand::Rng,
    callee: Option<usize>,
    labels: usize,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn function(&mut self, number: usize) -> String {
        let locals = "u8 u = a & 7, m = 1, row[4] = {1, 2}, *r = p; int v = b; unsigned w = 0;\n\
                      union mixed z = {0};\n";
        let parameters = "(u8 a, signed char b, u8 *p, u8 *q, float x)";
        self.callee = None;
        let (inner, result) = (self.block(2, 1, false), self.value(1));
        self.callee = Some(number);
        let outer = self.block(8, 2, false);
        format!(
            "static int h{number}{parameters} {{\n{locals}{inner}return {result};\n}}\n\
             int f{number}{parameters} {{\n{locals}{outer}return v;\n}}\n"
        )
    }

    fn place(&mut self) -> &'static str {
        self.pick(&[
            "u",
            "u",
            "u",
            "v",
            "v",
            "w",
            "w",
            "a",
            "m",
            "m",
            "g",
            "*p",
            "*p",
            "p[1]",
            "*q",
            "*r",
            "row[1]",
            "row[u & 3]",
            "z.half",
            "z.bytes[1]",
            "z.bytes[a & 1]",
            "z.bits.low",
            "z.bits.high",
        ])
    }

    fn number(&mut self) -> &'static str {
        self.pick(&["0", "0", "1", "1", "2", "3", "7", "8", "100", "200", "255", "(-1)", "300"])
    }

    fn value(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 8 } else { 15 }) {
            0 => self.number().into(),
            1 => self.pick(&["b", "b", "a", "(port)", "table[u & 7]"]).into(),
            2..8 => format!("({})", self.place()),
            8..11 => {
                let (left, right) = (self.value(depth - 1), self.value(depth - 1));
                format!("({left} {} {right})", self.pick(&["+", "+", "-", "-", "&", "|", "^"]))
            }
            11..14 => {
                let tails = [
                    "& 3",
                    "* 3",
                    "/ 2",
                    "/ -3",
                    "% 5",
                    ">> 2",
                    "+ 1",
                    "- 1u",
                    "* 0x1000000u",
                    "+ 2147483600",
                ];
                format!("({} {})", self.value(depth - 1), self.pick(&tails))
            }
            _ => format!(
                "({}){}",
                self.pick(&["u8", "signed char", "unsigned"]),
                self.value(depth - 1)
            ),
        }
    }

    fn condition(&mut self) -> String {
        let relation = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
        match self.rng.u32(..14) {
            0 | 1 => format!("x {relation} {}", self.pick(&["x", "1.0f", "0.0", "2.5", "b"])),
            2 => format!(
                "r {} {}",
                self.pick(&["==", "!="]),
                self.pick(&["p", "q", "&m", "&g", "0"])
            ),
            3..6 => format!("{} {relation} {}", self.value(1), self.place()),
            6..9 => format!("{} {relation} {}", self.place(), self.number()),
            _ => format!("({} | u) {relation} {}", self.value(2), self.number()),
        }
    }

    fn decision(&mut self) -> String {
        let mut text = format!("\n«0{}»", self.condition());
        for index in 1..self.rng.u32(1..4) {
            text += &format!(" {}\n«{index}{}»", self.pick(&["&&", "||"]), self.condition());
        }
        text + "\n"
    }

    fn block(&mut self, length: u32, depth: u32, in_loop: bool) -> String {
        (0..length).map(|_| self.statement(depth, in_loop) + "\n").collect()
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        let pointer = self.pick(&["p", "q", "&m", "&m", "&g", "row + 1", "z.bytes"]);
        match (self.rng.u32(..if depth == 0 { 13 } else { 24 }), self.callee) {
            (5, _) => format!("({}){};", self.place(), self.pick(&["++", "--", " += 3", " &= 1"])),
            (6, _) => format!("r = {pointer};"),
            (7, _) => {
                format!("u = external({});", if self.callee.is_some() { pointer } else { "q" })
            }
            (8, Some(callee)) => format!("v = h{callee}({}, b, row, {pointer}, x);", self.number()),
            (9, _) => format!("x = {};", self.pick(&["-x", "x - x", "b", "2.5f"])),
            (10..13, _) => {
                let leave = self.pick(if in_loop {
                    &["break", "continue", "w++"]
                } else {
                    &["return v", "w++"]
                });
                format!("if ({}) {leave};", self.decision())
            }
            (13..18, _) => {
                let (test, then) = (self.decision(), self.block(2, depth - 1, in_loop));
                format!("if ({test}) {{\n{then}}} else {{\n{}}}", self.block(1, depth - 1, in_loop))
            }
            (18..22, _) => {
                let short = ["3", "(a & 3)"];
                let bound = self.pick(if depth == 2 {
                    &["4", "(a & 7)", "(b & 15)", "90"]
                } else {
                    &short
                });
                let body = self.block(3, depth - 1, true);
                format!("for (int i = 0, n = {bound};\n«0i < n»\n; i++) {{\n{body}}}")
            }
            (22, _) => {
                let (value, [a, b, c]) =
                    (self.value(1), [(); 3].map(|()| self.block(1, 0, in_loop)));
                format!("switch ({value}) {{\ncase 0: {a}case 1: case 3: {b}break;\ndefault: {c}}}")
            }
            (23, _) => {
                self.labels += 1;
                let (n, test, [a, b]) =
                    (self.labels, self.decision(), [(); 2].map(|()| self.block(1, 0, false)));
                format!(
                    "{{ int turns = 0; if ({test}) goto middle{n};\ntop{n}: {a}middle{n}: {b}\
                     if (\n«0turns++ < (a & 3)»\n) goto top{n}; }}"
                )
            }
            _ => format!("{} = {};", self.place(), self.value(2)),
        }
    }
}
