//! Reading statements.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::Reader;
use crate::ast::*;
use crate::lex;

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn stmt(&mut self, cursor: Cursor<'tu>) -> Stmt {
        let children = if cursor.is_expression() { Vec::new() } else { cursor.children() };
        // A statement with attributes, or with a pragma before it.
        if let (CXCursor_UnexposedStmt, &[.., inner]) = (cursor.kind(), &children[..]) {
            return self.stmt(inner);
        }
        self.within(cursor, |reader| {
            let kind = reader.read_stmt(cursor, &children);
            Stmt {
                kind,
                node: reader.node(),
                counted: !reader.source.is_from_system(cursor.extent().0),
            }
        })
    }

    fn boxed(&mut self, cursor: Cursor<'tu>) -> Box<Stmt> {
        Box::new(self.stmt(cursor))
    }

    fn read_stmt(&mut self, cursor: Cursor<'tu>, children: &[Cursor<'tu>]) -> StmtKind {
        match (cursor.kind(), children) {
            _ if cursor.is_expression() => StmtKind::Expr(self.value(cursor)),
            (CXCursor_NullStmt, _) => StmtKind::Empty,
            (CXCursor_BreakStmt, _) => StmtKind::Break,
            (CXCursor_ContinueStmt, _) => StmtKind::Continue,
            (CXCursor_CompoundStmt, _) => {
                StmtKind::Block(children.iter().map(|&child| self.stmt(child)).collect())
            }
            (CXCursor_DeclStmt, _) => {
                let mut steps = Vec::new();
                for &child in children {
                    self.within(child, |reader| reader.declaration(child, &mut steps));
                }
                StmtKind::Declare(steps)
            }
            (CXCursor_IfStmt, &[test, then, ref otherwise @ ..]) => StmtKind::If {
                test: self.test(test),
                then: self.boxed(then),
                otherwise: otherwise.first().map(|&otherwise| self.boxed(otherwise)),
            },
            (CXCursor_WhileStmt, &[test, body]) => StmtKind::Loop {
                start: None,
                test: Some(self.test(test)),
                step: None,
                body: self.boxed(body),
            },
            (CXCursor_DoStmt, &[body, test]) => {
                StmtKind::DoWhile { body: self.boxed(body), test: self.test(test) }
            }
            (CXCursor_ForStmt, &[ref header @ .., body]) => self.for_loop(cursor, header, body),
            (CXCursor_SwitchStmt, &[value, body]) => {
                let value = self.value(value);
                let int = self.linker.types.as_int(value.ty).unwrap_or(Int::I64);
                self.frame.switches.push((int, Vec::new()));
                let body = self.boxed(body);
                let cases = self.frame.switches.pop().map(|(_, cases)| cases).unwrap_or_default();
                StmtKind::Switch { value, cases, body }
            }
            (CXCursor_CaseStmt | CXCursor_DefaultStmt, &[ref bounds @ .., body]) => {
                let bounds: Vec<_> =
                    bounds.iter().filter_map(|&bound| self.whole_number(bound)).collect();
                let (label, node) = (self.new_label(), self.node());
                if let Some((int, cases)) = self.frame.switches.last_mut() {
                    let range = bounds.first().zip(bounds.last());
                    cases.push(Case {
                        range: range.map(|(&a, &b)| (int.wrap(a), int.wrap(b))),
                        label,
                        node,
                    });
                }
                StmtKind::Labelled(label, self.boxed(body))
            }
            (CXCursor_LabelStmt, &[.., body]) => {
                StmtKind::Labelled(self.label(cursor), self.boxed(body))
            }
            (CXCursor_GotoStmt, &[label]) => StmtKind::Goto(self.label(label)),
            (CXCursor_IndirectGotoStmt, &[target]) => StmtKind::ComputedGoto(self.value(target)),
            (CXCursor_ReturnStmt, _) => StmtKind::Return(children.first().map(|&value| {
                self.note_returned(value);
                let value = self.value(value);
                self.convert(value, self.frame.result)
            })),
            (CXCursor_AsmStmt, _) => StmtKind::Expr(self.assembly(cursor, children)),
            _ => StmtKind::Expr(self.unknown(cursor, "this kind of statement")),
        }
    }

    fn note_returned(&mut self, value: Cursor<'tu>) {
        match (value.kind(), &value.operands()[..]) {
            (CXCursor_ParenExpr | CXCursor_UnexposedExpr, arms @ [_])
            | (CXCursor_ConditionalOperator, [_, arms @ ..]) => {
                arms.iter().for_each(|&arm| self.note_returned(arm));
            }
            (CXCursor_DeclRefExpr, _) => {
                let named = value.referenced().filter(|name| {
                    name.kind() == CXCursor_EnumConstantDecl && self.is_in_scope(*name)
                });
                let named = named.map(|name| (name.spelling(), name.enumerator_value().into()));
                self.frame.returned.extend(named);
            }
            _ => {}
        }
    }

    /// The plain integer result of the function just read, with names for the values that have just one.
    pub(super) fn named_result(&mut self) -> Option<TypeId> {
        let Type { kind: TypeKind::Int(int), spelling, size, align, .. } =
            self.linker.types[self.frame.result].clone()
        else {
            return None;
        };
        let returned = &self.frame.returned;
        let is_clear = |(name, value): &&(String, Word)| {
            int.wrap(*value) == *value
                && returned.iter().all(|other| other.1 != *value || other.0 == *name)
        };
        let names: Vec<_> = returned.iter().filter(is_clear).cloned().collect();
        (!names.is_empty())
            .then(|| self.linker.types.fresh(spelling, TypeKind::Enum { int, names }, size, align))
    }

    /// libclang leaves out the absent parts of the header, so its text says which are there.
    fn for_loop(
        &mut self,
        cursor: Cursor<'tu>,
        header: &[Cursor<'tu>],
        body: Cursor<'tu>,
    ) -> StmtKind {
        let present: Vec<bool> = match header.len() {
            0 | 3 => vec![!header.is_empty(); 3],
            _ => {
                let parts = lex::bracketed(self.source.spelled_from(cursor), b";");
                let mut present: Vec<_> = parts.iter().map(|part| !part.is_empty()).collect();
                // A part that is one macro, which the tree has nothing of, expands to nothing.
                if present.iter().filter(|&&is| is).count() > header.len() {
                    let starts: Vec<_> =
                        header.iter().filter_map(|part| part.extent().0.written()).collect();
                    let starts: Vec<_> =
                        starts.into_iter().map(|at| self.source.split(at).1.as_ptr()).collect();
                    let has_start = |part: &Vec<&[u8]>| {
                        part.iter().any(|token| starts.contains(&token.as_ptr()))
                    };
                    present = parts.iter().map(has_start).collect();
                }
                present
            }
        };
        if present.len() != 3 || present.iter().filter(|&&is| is).count() != header.len() {
            let void = self.linker.types.void();
            let stop = self.unsupported(
                "a `for` whose header is pieced together by macros",
                Vec::new(),
                void,
            );
            let stop = Stmt { kind: StmtKind::Expr(stop), node: self.node(), counted: false };
            return StmtKind::Loop {
                start: Some(stop.into()),
                test: None,
                step: None,
                body: self.boxed(body),
            };
        }
        let mut header = header.iter().copied();
        let [start, test, step] =
            [0, 1, 2].map(|part| present[part].then(|| header.next()).flatten());
        StmtKind::Loop {
            start: start.map(|start| self.boxed(start)),
            test: test.map(|test| self.test(test)),
            step: step.map(|step| self.value(step)),
            body: self.boxed(body),
        }
    }

    fn new_label(&mut self) -> LabelId {
        self.frame.labels += 1;
        self.frame.labels - 1
    }

    /// `cursor` is the labelled statement or a reference to it. Local labels may share a name.
    fn label(&mut self, cursor: Cursor<'tu>) -> LabelId {
        let statement = cursor.referenced().filter(|_| cursor.kind() == CXCursor_LabelRef);
        let key = statement.unwrap_or(cursor).location();
        let label = self.frame.named_labels.get(&key).copied().unwrap_or_else(|| self.new_label());
        self.frame.named_labels.insert(key, label);
        label
    }

    pub(super) fn label_address(&mut self, cursor: Cursor<'tu>) -> Expr {
        let label = self.label(cursor.children().first().copied().unwrap_or(cursor));
        self.frame.computed_labels.push(label);
        let ty = self.value_type(cursor);
        self.number(label_address(label), ty)
    }

    pub(super) fn statement_expression(&mut self, cursor: Cursor<'tu>) -> Expr {
        fn yield_last(stmt: &mut Stmt) {
            match std::mem::replace(&mut stmt.kind, StmtKind::Empty) {
                StmtKind::Expr(value) => stmt.kind = StmtKind::Yield(value),
                StmtKind::Labelled(label, mut inner) => {
                    yield_last(&mut inner);
                    stmt.kind = StmtKind::Labelled(label, inner);
                }
                other => stmt.kind = other,
            }
        }
        let Some(&block) = cursor.children().first() else {
            return self.unknown(cursor, "this block");
        };
        let (mut block, ty) = (self.boxed(block), self.value_type(cursor));
        if let StmtKind::Block(all) = &mut block.kind
            && self.linker.types[ty].kind != TypeKind::Void
        {
            all.iter_mut().rfind(|stmt| !matches!(stmt.kind, StmtKind::Empty)).map(yield_last);
        }
        self.make(Kind::Block(block), ty)
    }
}
