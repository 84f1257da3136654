//! Inline assembly, of which only what has no visible effect is run.

use clang::Cursor;
use clang::sys::*;

use super::Reader;
use crate::ast::*;
use crate::lex;

/// Instructions that change nothing which a test can see.
const HARMLESS: &str = "nop rep pause yield mfence lfence sfence dmb dsb isb fence \
    sy st ish ishst ishld osh nsh 0xf 0xF 15 rw iorw";

fn is_harmless(token: &[u8]) -> bool {
    let text = lex::string_bytes(&String::from_utf8_lossy(token), 1);
    let mut words = text.split(|&byte| !lex::is_word(byte)).filter(|word| !word.is_empty());
    token.starts_with(b"\"")
        && words.all(|word| HARMLESS.split(' ').any(|known| known.as_bytes() == word))
}

/// The `asm` statements of a function, each with the text from its keyword on. Any part of one may
/// come from a macro, so that is the text which clang prints.
fn statements(function: Cursor) -> Vec<(Cursor, String)> {
    let (mut found, mut pending) = (Vec::new(), vec![function]);
    while let Some(cursor) = pending.pop() {
        found.extend((cursor.kind() == CXCursor_AsmStmt).then_some(cursor));
        pending.extend(cursor.children().into_iter().rev());
    }
    let printed = function.printed();
    let lines = printed.lines().map(str::trim_start).filter(|line| line.starts_with("asm "));
    let lines: Vec<String> = lines.map(String::from).collect();
    if lines.len() == found.len() { found.into_iter().zip(lines).collect() } else { Vec::new() }
}

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn assembly(&mut self, cursor: Cursor<'tu>, operands: &[Cursor<'tu>]) -> Expr {
        self.linker.program.has_assembly = true;
        let function = self.frame.function;
        let all =
            self.frame.assembly.get_or_insert_with(|| function.map(statements).unwrap_or_default());
        let text =
            all.iter().find(|(known, _)| known.extent() == cursor.extent()).map(|it| it.1.clone());
        let text = text.unwrap_or_default();
        // The instructions, then outputs, inputs, clobbers and labels.
        let parts = lex::bracketed(text.as_bytes(), b":");
        let part = |index: usize| parts.get(index).into_iter().flatten().copied();
        let does_nothing = !parts[0].is_empty() && part(0).all(is_harmless);
        let loses_a_value = part(1).any(|token| token.starts_with(b"\"="));
        let (mut steps, void) = (self.values(operands), self.linker.types.void());
        if !does_nothing || loses_a_value || parts.len() > 4 {
            return self.unsupported("inline assembly", steps, void);
        }
        if part(3).any(|token| token == b"\"memory\"") || part(1).next().is_some() {
            steps.push(self.effect(Kind::Barrier));
        }
        self.sequence(steps)
    }
}
