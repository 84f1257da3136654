//! A function's words, control flow and calls.

#![allow(non_upper_case_globals)]

use std::collections::HashMap;
use std::ops::Range;

use clang::Cursor;
use clang::sys::*;

use super::read::{declaration, is_function, pattern, spell};
use super::source::Source;
use super::{Body, CallSite, Region, Unit, UnitKind, Word};

struct Walk<'a, 'tu> {
    source: &'a Source<'tu>,
    /// The index in the file of the body's first word.
    first: usize,
    body: Body,
    locals: HashMap<Cursor<'tu>, usize>,
    /// Code from a macro all has one place, so it cannot be told which parts of it ran.
    in_macro: bool,
}

/// Reads `function`, whose parameter list starts `bytes`.
pub fn read<'tu>(function: Cursor<'tu>, source: &Source<'tu>, bytes: &Range<usize>) -> Body {
    let tokens = source.token_range(bytes);
    let word = |token: &clang::Token| Word {
        text: token.text.clone(),
        point: source.point(token.offset),
        local: None,
    };
    let words = source.tokens[tokens.clone()].iter().map(word).collect();
    let start = source.point(bytes.start);
    let body = Body {
        words,
        regions: vec![Region { span: start..start, after: None }],
        ..Body::default()
    };
    let mut walk =
        Walk { source, first: tokens.start, body, locals: HashMap::new(), in_macro: false };
    for child in function.children() {
        if child.is_statement() {
            walk.statement(child, 0);
        } else {
            walk.expression(child, 0);
        }
    }
    walk.body
}

fn is_from_macro(cursor: Cursor) -> bool {
    let start = cursor.extent().0;
    start.spelled() != start.expanded()
}

/// What is written, without the conversions and temporaries around it.
fn as_written(mut cursor: Cursor) -> Cursor {
    while let Some(&inner) =
        cursor.operands().first().filter(|inner| inner.extent() == cursor.extent())
    {
        cursor = inner;
    }
    cursor
}

impl<'tu> Walk<'_, 'tu> {
    fn words(&self, cursor: Cursor<'tu>) -> Range<usize> {
        let tokens = self.source.extent(cursor).map(|bytes| self.source.token_range(&bytes));
        let own = |index: usize| index.saturating_sub(self.first).min(self.body.words.len());
        tokens.map_or(0..0, |tokens| own(tokens.start)..own(tokens.end))
    }

    fn unit(&mut self, kind: UnitKind, cursor: Cursor<'tu>, region: usize) {
        let words = self.words(cursor);
        if !words.is_empty() && !self.in_macro {
            self.body.units.push(Unit { kind, words, region });
        }
    }

    /// A region that starts with `cursor` and runs only if `after` has.
    fn region(&mut self, cursor: Cursor<'tu>, after: usize) -> usize {
        let Some(bytes) = self.source.extent(cursor).filter(|_| !self.in_macro) else {
            return after;
        };
        self.body.regions.push(Region { span: self.source.points(&bytes), after: Some(after) });
        self.body.regions.len() - 1
    }

    fn branch(&mut self, cursor: Cursor<'tu>, after: usize) {
        let first = if cursor.kind() == CXCursor_CompoundStmt {
            cursor.children().first().copied()
        } else {
            Some(cursor)
        };
        if let Some(first) = first {
            let region = self.region(first, after);
            self.statement(cursor, region);
        }
    }

    /// Returns whether what follows it may fail to run.
    fn statement(&mut self, cursor: Cursor<'tu>, mut region: usize) -> bool {
        let children = cursor.children();
        let is_block = cursor.kind() == CXCursor_CompoundStmt;
        if let Some(bytes) = self.source.extent(cursor).filter(|_| !is_block && region > 0) {
            let span = &mut self.body.regions[region].span;
            span.end = span.end.max(self.source.point(bytes.end));
        }
        if !self.in_macro && is_from_macro(cursor) {
            self.unit(UnitKind::Statement, cursor, region);
            self.in_macro = true;
            let loops = self.body.loops;
            self.statement(cursor, region);
            (self.in_macro, self.body.loops) = (false, loops);
            // A macro that is a statement may hide a `return`.
            return cursor.is_statement();
        }
        match cursor.kind() {
            CXCursor_CompoundStmt => {
                let (outer, mut may_leave) = (region, false);
                for child in children {
                    if matches!(
                        child.kind(),
                        CXCursor_CaseStmt | CXCursor_DefaultStmt | CXCursor_LabelStmt
                    ) {
                        region = self.region(child, self.body.regions[outer].after.unwrap_or(0));
                    } else if may_leave {
                        region = self.region(child, region);
                    }
                    may_leave = self.statement(child, region);
                }
                may_leave || region != outer
            }
            CXCursor_CaseStmt | CXCursor_DefaultStmt | CXCursor_LabelStmt => {
                let Some((&inner, labels)) = children.split_last() else { return false };
                for &label in labels {
                    self.condition(UnitKind::Condition, label, region);
                }
                self.statement(inner, region)
            }
            CXCursor_IfStmt | CXCursor_SwitchStmt => {
                let follows_else = |child| {
                    let before = self.words(child).start.checked_sub(1);
                    before.is_some_and(|before| self.body.words[before].text == "else")
                };
                let arms = 1 + usize::from(
                    children.len() > 2 && children.last().is_some_and(|&last| follows_else(last)),
                );
                let (head, arms) = children.split_at(children.len().saturating_sub(arms));
                head.iter().for_each(|&part| self.condition(UnitKind::Condition, part, region));
                arms.iter().for_each(|&arm| self.branch(arm, region));
                true
            }
            CXCursor_ForStmt | CXCursor_WhileStmt | CXCursor_DoStmt | CXCursor_CXXForRangeStmt => {
                self.body.loops += 1;
                let inner = if cursor.kind() == CXCursor_DoStmt {
                    0
                } else {
                    children.len().saturating_sub(1)
                };
                for (index, &child) in children.iter().enumerate() {
                    if index == inner {
                        self.branch(child, region);
                    } else if child.is_expression()
                        && (cursor.kind() != CXCursor_ForStmt
                            || child.ty().kind() == CXType_Bool
                            || self.compares(child))
                    {
                        self.condition(UnitKind::LoopCondition, child, region);
                    } else {
                        self.expression(child, region);
                    }
                }
                true
            }
            CXCursor_CXXTryStmt | CXCursor_CXXCatchStmt => {
                for (index, &child) in children.iter().enumerate() {
                    match (cursor.kind(), child.is_statement()) {
                        (_, false) => self.expression(child, region),
                        (CXCursor_CXXTryStmt, _) if index > 0 => self.branch(child, region),
                        _ => drop(self.statement(child, region)),
                    }
                }
                true
            }
            CXCursor_NullStmt => false,
            _ => {
                self.unit(UnitKind::Statement, cursor, region);
                self.visit(cursor, region);
                matches!(
                    cursor.kind(),
                    CXCursor_ReturnStmt
                        | CXCursor_BreakStmt
                        | CXCursor_ContinueStmt
                        | CXCursor_GotoStmt
                )
            }
        }
    }

    fn compares(&self, cursor: Cursor<'tu>) -> bool {
        let words = &self.body.words[self.words(cursor)];
        words.iter().any(|word| ["<", "<=", ">", ">=", "!=", "=="].contains(&word.text.as_str()))
    }

    fn condition(&mut self, kind: UnitKind, cursor: Cursor<'tu>, region: usize) {
        self.unit(kind, cursor, region);
        self.expression(cursor, region);
    }

    fn expression(&mut self, cursor: Cursor<'tu>, region: usize) {
        match cursor.kind() {
            // A lambda's body.
            CXCursor_CompoundStmt => self.branch(cursor, 0),
            _ => self.visit(cursor, region),
        }
    }

    fn visit(&mut self, cursor: Cursor<'tu>, region: usize) {
        let children = cursor.children();
        let mut is_conditional = false;
        match cursor.kind() {
            // A name of a structured binding has no kind of its own.
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_UnexposedDecl => {
                let number = *self.locals.entry(cursor).or_insert(self.body.locals.len());
                if number == self.body.locals.len() {
                    self.body.locals.push(self.words(cursor));
                }
                self.name_local(cursor, number);
            }
            CXCursor_DeclRefExpr | CXCursor_VariableRef => {
                match cursor.referenced().and_then(|named| self.locals.get(&named).copied()) {
                    Some(number) => self.name_local(cursor, number),
                    None => self.number(cursor),
                }
            }
            CXCursor_CallExpr => self.call(cursor, &children, region),
            CXCursor_ConditionalOperator => {
                is_conditional = true;
                children
                    .iter()
                    .take(1)
                    .for_each(|&test| self.unit(UnitKind::Condition, test, region));
            }
            CXCursor_BinaryOperator => {
                is_conditional = matches!(
                    cursor.binary_operator(),
                    CXBinaryOperator_LAnd | CXBinaryOperator_LOr
                );
                if is_conditional {
                    self.unit(UnitKind::Condition, cursor, region);
                } else {
                    self.number(cursor);
                }
            }
            CXCursor_IntegerLiteral
            | CXCursor_FloatingLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_UnaryOperator => {
                self.number(cursor);
            }
            _ => {}
        }
        for (index, child) in children.into_iter().enumerate() {
            let is_optional = is_conditional && index > 0 && !is_from_macro(cursor);
            let own = if is_optional { self.region(child, region) } else { region };
            if is_optional && cursor.kind() == CXCursor_ConditionalOperator {
                self.unit(UnitKind::Arm, child, own);
            }
            self.expression(child, own);
        }
    }

    fn name_local(&mut self, cursor: Cursor<'tu>, number: usize) {
        let Some(at) = cursor.location().written().filter(|at| at.file == self.source.file) else {
            return;
        };
        let index = self.source.token_range(&(at.offset..at.offset)).start.checked_sub(self.first);
        let word = index.and_then(|index| self.body.words.get_mut(index));
        if let Some(word) = word.filter(|word| word.text == cursor.spelling()) {
            word.local = Some(number);
        }
    }

    fn number(&mut self, cursor: Cursor<'tu>) {
        // Not the line numbers and flags that a library's macro brings along.
        let start = cursor.extent().0;
        if !self.in_macro || start.spelled() == start.written() {
            let number = cursor.evaluate().filter(|number| !self.body.numbers.contains(number));
            self.body.numbers.extend(number);
        }
    }

    fn call(&mut self, cursor: Cursor<'tu>, children: &[Cursor<'tu>], region: usize) {
        let callee = cursor.referenced().filter(|&callee| is_function(callee));
        let start = cursor.extent().0;
        let is_foreign = callee.is_none_or(|callee| callee.location().is_in_system_header());
        if is_foreign && start.spelled() != start.written() {
            return;
        }
        let callee = callee.map(|callee| declaration(pattern(callee)));
        let words = self.words(cursor);
        let Some(point) = self.body.words.get(words.start).map(|word| word.point) else { return };
        let is_named = callee.as_ref().is_none_or(|callee| callee.is_ordinary());
        let target = children.first().filter(|_| is_named).map(|&first| as_written(first));
        let path = target.map_or(0..0, |target| self.words(target));
        let text = |index: usize| self.body.words[index].text.as_str();
        // In `a->f<T>` the name follows the last `.` or `->`.
        let access = path.clone().rev().find(|&index| matches!(text(index), "." | "->"));
        let name = (access.map_or(path.start, |access| access + 1)..path.end)
            .take_while(|&index| text(index) != "<")
            .last();
        let Some(name) = callee
            .as_ref()
            .map(|callee| callee.name.clone())
            .or(name.map(|index| text(index).to_owned()))
        else {
            return;
        };
        let receiver = access
            .map(|access| path.start..access)
            .filter(|words| words.len() > 1 || text(words.start) != "this");
        let object = target.and_then(|target| target.operands().first().copied());
        let type_of = |cursor| spell(as_written(cursor).ty());
        self.body.calls.push(CallSite {
            name,
            callee,
            point: access
                .and_then(|access| self.body.words.get(access + 1))
                .map_or(point, |word| word.point),
            words,
            receiver: receiver.unwrap_or(0..0),
            receiver_type: object.map(type_of).unwrap_or_default(),
            argument_types: cursor.arguments().into_iter().map(type_of).collect(),
        });
        if is_named {
            self.unit(UnitKind::Call, cursor, region);
        }
    }
}
