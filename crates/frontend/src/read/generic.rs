//! `_Generic`, of which libclang shows neither the type names nor the chosen arm.

use clang::Cursor;
use clang::sys::*;

use super::Reader;
use crate::ast::Expr;
use crate::lex;

/// The words of a type name in a form that is the same for each way to write the type.
fn normal_form(words: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut levels: Vec<Vec<&[u8]>> =
        words.split(|&word| word == b"*").map(<[_]>::to_vec).collect();
    let base = &mut levels[0];
    let is_char = base.contains(&&b"char"[..]);
    base.retain(|&word| word != b"int" && (is_char || word != b"signed"));
    base.iter_mut().filter(|word| **word == b"bool").for_each(|word| *word = b"_Bool");
    levels.iter_mut().for_each(|level| level.sort_unstable());
    levels.into_iter().map(|level| level.join(&b' ')).collect()
}

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn generic(
        &mut self,
        cursor: Cursor<'tu>,
        control: Cursor<'tu>,
        arms: &[Cursor<'tu>],
    ) -> Expr {
        let fitting: Vec<_> =
            (0..arms.len()).filter(|&arm| arms[arm].ty() == cursor.ty()).collect();
        let chosen = match fitting[..] {
            [only] => Some(only),
            _ => self.association(cursor, control, arms.len()).filter(|arm| fitting.contains(arm)),
        };
        match chosen {
            Some(arm) => self.expr(arms[arm]),
            None => {
                let ty = self.value_type(cursor);
                self.unsupported("this _Generic selection", Vec::new(), ty)
            }
        }
    }

    /// The arm whose type name, as it is spelled, is the type of `control`.
    fn association(
        &mut self,
        cursor: Cursor<'tu>,
        control: Cursor<'tu>,
        arms: usize,
    ) -> Option<usize> {
        let wanted = control.ty().canonical().unqualified().spelling();
        let wanted = normal_form(&lex::tokens(wanted.as_bytes()).collect::<Vec<_>>());
        let parts = lex::bracketed(self.source.spelled_from(cursor), b",");
        let (mut default, mut all_known) = (None, true);
        for (arm, part) in parts.get(1..).filter(|rest| rest.len() == arms)?.iter().enumerate() {
            let name = part.split(|&token| token == b":").next()?;
            match self.without_typedefs(name) {
                _ if name == [b"default"] => default = Some(arm),
                Some(plain) if normal_form(&lex::tokens(&plain).collect::<Vec<_>>()) == wanted => {
                    return Some(arm);
                }
                plain => all_known &= plain.is_some(),
            }
        }
        default.filter(|_| all_known && control.ty().canonical().kind() != CXType_Enum)
    }

    /// `None` if the name has a macro, a local typedef or a declarator in it.
    fn without_typedefs(&self, name: &[&[u8]]) -> Option<Vec<u8>> {
        const KEYWORDS: &str = "* _Bool bool char const double float int long short signed \
            struct union unsigned void volatile";
        let resolve = |(index, &word): (usize, &&[u8])| {
            let is_tag = index > 0 && matches!(name[index - 1], b"struct" | b"union");
            if is_tag || KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == word) {
                return Some(word.to_vec());
            }
            let typedef =
                self.typedefs.iter().find(|typedef| typedef.spelling().as_bytes() == word)?;
            let ty = typedef.ty().canonical();
            let is_simple =
                ty.kind() != CXType_Enum && (ty.kind() != CXType_Pointer || name.len() == 1);
            is_simple.then(|| ty.spelling().into_bytes())
        };
        Some(name.iter().enumerate().map(resolve).collect::<Option<Vec<_>>>()?.join(&b' '))
    }
}
