//! Texts made from the pattern that they must match.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

#[derive(Clone)]
pub struct Pattern(Hir);

impl Pattern {
    pub fn regex(pattern: &str) -> Option<Self> {
        regex_syntax::parse(&pattern.replace("\\Z", "\\z")).ok().map(Self)
    }

    pub fn like(pattern: &str) -> Option<Self> {
        let (mut regex, mut chars) = (String::new(), pattern.chars());
        while let Some(c) = chars.next() {
            match c {
                '%' => regex += "[a-z]*",
                '_' => regex += "[a-z0-9]",
                '\\' => regex += &regex_syntax::escape(&chars.next()?.to_string()),
                _ => regex += &regex_syntax::escape(&c.to_string()),
            }
        }
        Self::regex(&regex)
    }

    pub fn similar(pattern: &str) -> Option<Self> {
        Self::regex(&pattern.replace('.', "\\.").replace('%', "[a-z]*").replace('_', "[a-z]"))
    }

    pub fn glob(pattern: &str) -> Option<Self> {
        let plain = |c: char| match c {
            '*' => "[a-z]*".to_owned(),
            '?' => "[a-z]".to_owned(),
            '[' | ']' | '-' | '^' => c.to_string(),
            _ => regex_syntax::escape(&c.to_string()),
        };
        Self::regex(&pattern.chars().map(plain).collect::<String>())
    }

    pub fn instance(&self, rng: &mut Rng) -> String {
        let mut text = String::new();
        // Mostly long enough to differ from the others, sometimes as short as can be.
        let slack = if rng.u8(..4) == 0 { rng.u32(..3) } else { 8 };
        write(&self.0, slack, rng, &mut text);
        text
    }
}

fn write(tree: &Hir, slack: u32, rng: &mut Rng, text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(bytes) => text.push_str(&String::from_utf8_lossy(&bytes.0)),
        HirKind::Class(Class::Bytes(class)) => {
            text.extend(class.ranges().first().map(|range| char::from(range.start())));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|r| (r.start()..=r.end()).contains(c));
            // Letters of one case and digits, where the class has them, read best.
            let mut among = |alphabet: &[u8]| {
                (0..60).map(|_| char::from(alphabet[rng.usize(..alphabet.len())])).find(has)
            };
            let found = among(b"abcdefghijklmnopqrstuvwxyz0123456789");
            let capital = found.filter(|_| has(&'a') || !has(&'A'));
            let found = capital.or_else(|| among(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"));
            text.extend(found.or_else(|| {
                let range = rng.choice(class.ranges())?;
                Some(rng.char(range.start().max(' ').min(range.end())..=range.end()))
            }));
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min + slack);
            for _ in 0..rng.u32(repeat.min..=most) {
                write(&repeat.sub, slack / 2, rng, text);
            }
        }
        HirKind::Capture(group) => write(&group.sub, slack, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, slack, rng, text)),
        HirKind::Alternation(ways) => write(&ways[rng.usize(..ways.len())], slack, rng, text),
    }
}
