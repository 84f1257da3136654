//! How obligations read in reports: as the user wrote them or, inside a macro, as it expands.

use clang::sys::*;
use clang::{Cursor, Position};

use super::source::Source;
use crate::ast::NodeId;
use crate::lex;

/// Longer expansions and statements are cut.
const LONGEST: usize = 100;

pub struct Texts<'a, 'tu> {
    pub(super) source: &'a mut Source<'tu>,
    pub(super) cursors: &'a [Cursor<'tu>],
}

fn cut(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST) {
        text.replace_range(end.., "...");
    }
    text
}

impl<'tu> Texts<'_, 'tu> {
    fn between(
        &mut self,
        start: Option<Position<'tu>>,
        end: Option<Position<'tu>>,
    ) -> Option<&'tu [u8]> {
        let (start, end) = start.zip(end).filter(|(start, end)| start.file == end.file)?;
        self.source.contents(start.file).get(start.offset..end.offset)
    }

    /// The place after a node, outside macro bodies.
    fn end(&mut self, cursor: Cursor<'tu>) -> Option<Position<'tu>> {
        let end = cursor.extent().1;
        let at = end.written()?;
        if end.spelled() == Some(at) {
            return Some(at);
        }
        // The last token has passed through a macro's argument, and `at` is the name of the
        // macro that it came from.
        let mut call = lex::tokens(self.source.split(at).1);
        call.next();
        if call.clone().next() == Some(b"(") {
            let mut depth = 0;
            call.find(|token| {
                depth += lex::nesting(token);
                depth == 0
            });
        }
        Some(Position { offset: at.offset + call.offset, ..at })
    }

    /// Where a node starts, outside macro bodies.
    pub fn start(
        &mut self,
        node: NodeId,
        files: &mut ir::Table<ir::FileId, std::path::PathBuf>,
    ) -> ir::Location {
        let start = self.cursors[node as usize].extent().0;
        let location = self.source.locate(start.written(), files);
        // An `#include` in a function's body is the only way for it to be in another file.
        if location.file == ir::FileId(0) {
            location
        } else {
            self.source.locate(start.expanded(), files)
        }
    }

    /// Whether the node's first token stands in the user's text, not in a macro's body.
    pub fn starts_in_place(&mut self, node: NodeId) -> bool {
        let start = self.cursors[node as usize].extent().0;
        start.spelled() == start.written()
    }

    /// Whether `operator` stands in the user's text between two nodes.
    pub fn joins(&mut self, left: NodeId, operator: u8, right: NodeId) -> bool {
        let (end, start) =
            (self.end(self.cursors[left as usize]), self.cursors[right as usize].extent().0);
        let gap = self.between(end, start.written());
        gap.is_some_and(|gap| lex::tokens(gap).any(|token| token == [operator]))
    }

    /// `is_whole` says that the node is no mere part of a macro's expansion.
    pub fn expression(&mut self, node: NodeId, is_whole: bool) -> String {
        let cursor = self.cursors[node as usize];
        if let Some(text) =
            self.as_argument(cursor).or_else(|| is_whole.then(|| self.as_written(cursor)))
        {
            return text;
        }
        let call = cursor.extent().0.expanded().map_or(&[][..], |at| self.source.split(at).1);
        let name = String::from_utf8_lossy(lex::tokens(call).next().unwrap_or_default());
        format!("{} (in {name})", cut(self.expansion(cursor)))
    }

    /// The start of a statement: up to its body, or its end.
    pub fn statement(&mut self, node: NodeId) -> String {
        let start = self.cursors[node as usize].extent().0;
        let text = start.written().map_or(&[][..], |at| self.source.split(at).1);
        let (mut tokens, mut depth, mut end) = (lex::tokens(text), 0, 0);
        let first = tokens.clone().next().unwrap_or_default();
        let has_header = matches!(first, b"if" | b"for" | b"while" | b"switch");
        let stop: &[u8] = if matches!(first, b"case" | b"default") { b":" } else { b";" };
        while let Some(token) = tokens.next().filter(|_| end < 8 * LONGEST) {
            depth += lex::nesting(token);
            if depth < 0 || depth == 0 && token == stop {
                break;
            }
            end = tokens.offset;
            if token == b"do" || has_header && depth == 0 && token == b")" {
                break;
            }
        }
        cut(lex::one_line(&text[..end]))
    }

    /// A `case` or `default` label.
    pub fn label(&mut self, node: NodeId) -> String {
        let cursor = self.cursors[node as usize];
        match cursor.operands().first() {
            _ if cursor.kind() == CXCursor_DefaultStmt => "default".into(),
            Some(&value) if !self.starts_in_place(node) => {
                format!("case {}", cut(self.expansion(value)))
            }
            _ => self.statement(node),
        }
    }

    /// The user's text for a node, widened to the whole of each macro call that it starts or ends in.
    fn as_written(&mut self, cursor: Cursor<'tu>) -> String {
        let (start, end) = (cursor.extent().0, self.end(cursor));
        let unmatched = |text: &[u8]| {
            lex::tokens(text).fold((0, 0), |(lowest, depth), token| {
                let depth = depth + lex::nesting(token);
                (depth.min(lowest), depth)
            })
        };
        let near = self.between(start.written(), end).filter(|text| unmatched(text).0 == 0);
        let first = if near.is_some() { start.written() } else { start.expanded() };
        let (Some(first), Some(text)) = (first, self.between(first, end)) else {
            return cut(self.expansion(cursor));
        };
        let (rest, mut depth) = (self.source.split(first).1, unmatched(text).1);
        let mut tail = lex::tokens(&rest[text.len()..]);
        while depth > 0 {
            depth += tail.next().map_or(-depth, lex::nesting);
        }
        lex::one_line(&rest[..text.len() + tail.offset])
    }

    /// The text of a node that lies in place, or within one argument of a macro.
    fn as_argument(&mut self, cursor: Cursor<'tu>) -> Option<String> {
        let (start, end) = (cursor.extent().0, self.end(cursor));
        let is_inside = start.spelled() == start.written() && start.written() != start.expanded();
        let text = self.between(start.written(), end).filter(|_| is_inside)?;
        let mut depth = 0;
        let is_one = lex::tokens(text).all(|token| {
            depth += lex::nesting(token);
            depth > 0 || depth == 0 && token != b","
        });
        (is_one && depth == 0 && !text.is_empty()).then(|| lex::one_line(text))
    }

    /// Prints a node, without casts and without brackets around what is plainly one operand.
    fn expansion(&mut self, cursor: Cursor<'tu>) -> String {
        if let Some(text) = self.as_argument(cursor) {
            return text;
        }
        let operands = cursor.operands();
        let mut parts: Vec<_> =
            operands.iter().map(|&operand| cut(self.expansion(operand))).collect();
        match (cursor.kind(), &mut parts[..]) {
            (CXCursor_DeclRefExpr | CXCursor_StringLiteral, _) => cursor.spelling(),
            (CXCursor_ParenExpr, [inner]) if inner == "*__errno_location()" => "errno".into(),
            (CXCursor_ParenExpr, [inner]) => {
                let mut depth = 0;
                let is_one = inner.bytes().all(|byte| {
                    depth += lex::nesting(&[byte]);
                    depth > 0 || !matches!(byte, b' ' | b'*' | b'&' | b'!')
                });
                if is_one { std::mem::take(inner) } else { format!("({inner})") }
            }
            (CXCursor_UnexposedExpr, [inner]) | (CXCursor_CStyleCastExpr, [.., inner]) => {
                std::mem::take(inner)
            }
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, [left, right]) => {
                format!("{left} {} {right}", cursor.operator_spelling())
            }
            (CXCursor_UnaryOperator, [inner]) => match cursor.unary_operator() {
                CXUnaryOperator_PostInc | CXUnaryOperator_PostDec => {
                    format!("{inner}{}", cursor.operator_spelling())
                }
                CXUnaryOperator_Extension => std::mem::take(inner),
                _ => format!("{}{inner}", cursor.operator_spelling()),
            },
            (CXCursor_MemberRefExpr, [record]) => {
                let is_pointer = operands[0].ty().canonical().kind() != CXType_Record;
                format!(
                    "{record}{}{}",
                    if is_pointer { "->" } else { "." },
                    super::types::member_name(cursor)
                )
            }
            (CXCursor_ArraySubscriptExpr, [array, index]) => format!("{array}[{index}]"),
            (CXCursor_CallExpr, [callee, arguments @ ..]) => {
                format!("{callee}({})", arguments.join(", "))
            }
            (CXCursor_ConditionalOperator, [test, then, otherwise]) => {
                format!("{test} ? {then} : {otherwise}")
            }
            (CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral, _) => {
                cursor.location().token()
            }
            (CXCursor_UnaryExpr, _) => format!("{}(...)", cursor.location().token()),
            _ => "...".into(),
        }
    }
}
