//! Random programs without undefined behaviour, run by the machine and natively.

use std::fmt::Write;

use fastrand::Rng;

use crate::Sample;
use crate::native::agree;

const INTEGERS: &[&str] = &[
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long long",
    "__int128",
    "unsigned __int128",
];
const FIELDS: usize = 7;
const VARIABLES: usize = 6;

struct Writer(Rng);

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn constant(&mut self) -> String {
        match self.0.u8(..5) {
            0 => format!("{}u", self.0.u32(..)),
            1 => format!("({}ll)", self.0.i64(i64::MIN + 1..)),
            2 => self
                .pick(&["127", "128", "255", "256", "32767", "65535", "2147483647", "(-128)"])
                .into(),
            _ => format!("({})", self.0.i8(-4..9)),
        }
    }

    fn record(&mut self, name: &str) -> String {
        let mut text =
            format!("struct {} {name} {{", self.pick(&["", "", "__attribute__((packed))"]));
        for field in 0..FIELDS {
            match self.0.bool() {
                true => write!(
                    text,
                    " {} f{field} : {};",
                    self.pick(&["int", "unsigned"]),
                    self.0.u8(1..=32)
                ),
                false => write!(text, " {} f{field};", self.pick(INTEGERS)),
            }
            .unwrap();
        }
        text + &format!(" {} items[12]; }};\n", self.pick(INTEGERS))
    }

    fn initialiser(&mut self, constant: bool) -> String {
        let item = |writer: &mut Self| {
            let value = if constant {
                writer.constant()
            } else {
                format!("v{}", writer.0.usize(..VARIABLES))
            };
            match writer.0.u8(..8) {
                0 => format!(".f{} = {value}", writer.0.usize(..FIELDS)),
                1 => format!(".items[{}] = {value}", writer.0.u8(..2)),
                _ => value,
            }
        };
        format!("{{ {} }}", (0..self.0.u8(1..9)).map(|_| item(self)).collect::<Vec<_>>().join(", "))
    }

    fn place(&mut self, depth: u32) -> String {
        let record = self.pick(&["local.", "pointer->", "global."]);
        match self.0.u8(..6) {
            0 | 1 => format!("{record}f{}", self.0.usize(..FIELDS)),
            2 if depth > 0 => format!("{record}items[{} & 3]", self.integer(depth - 1)),
            _ => format!("v{}", self.0.usize(..VARIABLES)),
        }
    }

    fn real(&mut self, depth: u32) -> String {
        match self.0.u8(..if depth == 0 { 3 } else { 6 }) {
            0 => self.pick(&["single", "real", "0.1f", "2.5", "(-0.0)", "1e30"]).into(),
            1 => format!("(float)(long){}", self.integer(0)),
            2 => format!("(double){}", self.integer(0)),
            3 => format!("(- {})", self.real(depth - 1)),
            _ => format!(
                "({} {} {})",
                self.real(depth - 1),
                self.pick(&["+", "-", "*", "/"]),
                self.real(depth - 1)
            ),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.0.u8(..3) == 0 { self.constant() } else { self.place(0) };
        }
        let (left, right) = (self.integer(depth - 1), self.integer(depth - 1));
        let relation = self.pick(&["<", "<=", "==", "!=", ">", ">="]);
        match self.0.u8(..14) {
            0..=2 => format!("({left} {} {right})", self.pick(&["+", "-", "*", "&", "|", "^"])),
            3 => format!("({left} {} (({right} & 63) + 1))", self.pick(&["/", "%"])),
            4 => format!("({left} {} ({right} & 31))", self.pick(&["<<", ">>"])),
            5 | 6 => format!("({left} {relation} {right})"),
            7 | 8 => format!("({left} {} {right})", self.pick(&["&&", "||"])),
            9 => format!("({} {left})", self.pick(&["!", "~", "-", "+"])),
            10 => format!("(({}){left})", self.pick(INTEGERS)),
            11 => format!("({} ? {left} : {right})", self.integer(depth - 1)),
            12 => {
                format!("({}({} {relation} {}))", self.pick(&["", "!"]), self.real(2), self.real(1))
            }
            _ => self.place(depth - 1),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (place, value) = (self.place(1), self.integer(3));
        let mut body = || if depth == 0 { String::new() } else { self.statement(depth - 1) };
        let (first, second) = (body(), body());
        match self.0.u8(..if depth == 0 { 7 } else { 13 }) {
            0 | 1 => format!(
                "MIX({place} {}= {value});",
                self.pick(&["", "", "+", "-", "*", "&", "|", "^"])
            ),
            2 => {
                format!("MIX({place} {}= ({value} & 15) + 1);", self.pick(&["/", "%", "<<", ">>"]))
            }
            3 => format!("MIX({place}{});", self.pick(&["++", "--"])),
            4 => format!("MIX({}{place});", self.pick(&["++", "--"])),
            5 => format!(
                "{} = {}; MIX(single > real);",
                self.pick(&["single", "real"]),
                self.real(2)
            ),
            6 => self
                .pick(&["local = *pointer;", "pointer = &local;", "global = same(local);"])
                .into(),
            7 => format!("if ({value}) {{ {first} }} else {{ {second} }}"),
            8 => format!("if ({value}) if ({}) {{ {first} }}", self.integer(2)),
            9 => {
                format!("for (int i = 0; i < 3; i++) {{ {first} if ({value}) continue; {second} }}")
            }
            10 => format!(
                "switch ({value} & 7) {{ case 0: {first} case 2 ... 4: {second} break; case 5: ; }}"
            ),
            11 => format!("do {{ {first} if ({value}) break; {second} }} while (0);"),
            _ => format!("{{ {first} {second} }}"),
        }
    }

    fn check(&mut self, number: usize) -> String {
        let mut text = self.record(&format!("s{number}"));
        text += &format!("#define global g{number}\n#define same same{number}\n");
        text += &format!("static struct s{number} global = {};\n", self.initialiser(true));
        text +=
            &format!("static struct s{number} same(struct s{number} s) {{ s.f0++; return s; }}\n");
        text +=
            &format!("unsigned long long check_{number}(void) {{\nunsigned long long sum = 0;\n");
        for variable in 0..VARIABLES {
            writeln!(text, "{} v{variable} = {};", self.pick(INTEGERS), self.constant()).unwrap();
        }
        text +=
            &format!("struct s{number} local = {}, *pointer = &global;\n", self.initialiser(false));
        text += "float single = 1.5f; double real = -7.25;\n";
        for _ in 0..8 {
            text += &(self.statement(2) + "\n");
        }
        text + "return sum; }\n#undef global\n#undef same\n"
    }
}

#[test]
fn random_programs_agree_with_native_code() {
    let rounds =
        std::env::var("CASEWRIGHT_RANDOM_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        println!("seed {seed}");
        let mut writer = Writer(Rng::with_seed(seed));
        let mut text =
            String::from("#define MIX(x) (sum = sum * 1000003 + (unsigned long long)(x))\n");
        text.extend((0..15).map(|number| writer.check(number)));
        let mut sample = Sample::new(text);
        sample.unit.flags.push("-fwrapv".into());
        sample.unit.nested = seed % 2 == 1;
        agree(&sample, "clang-19");
    }
}
