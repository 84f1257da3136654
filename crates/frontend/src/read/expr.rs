//! Reading expressions.

use clang::sys::*;
use clang::{Cursor, Number};
use ir::*;

use super::types::{enumerator, member_name};
use super::{Binding, Reader};
use crate::ast::*;
use crate::{build_facts, lex};

/// In lines, for a macro.
const LONGEST_CALL: Word = 100;

impl<'tu> Reader<'_, 'tu> {
    /// A place or a value, as the source has it.
    pub(super) fn expr(&mut self, cursor: Cursor<'tu>) -> Expr {
        self.within(cursor, |reader| reader.read_expr(cursor))
    }

    pub(super) fn value(&mut self, cursor: Cursor<'tu>) -> Expr {
        self.within(cursor, |reader| {
            let expr = reader.read_expr(cursor);
            reader.load(expr)
        })
    }

    pub(super) fn values(&mut self, cursors: &[Cursor<'tu>]) -> Vec<Expr> {
        cursors.iter().map(|&cursor| self.value(cursor)).collect()
    }

    /// A value that is used for its truth.
    pub(super) fn test(&mut self, cursor: Cursor<'tu>) -> Expr {
        let value = self.value(cursor);
        let ty = value.ty;
        let folded = match &value.kind {
            _ if self.linker.types[ty].scalar().is_none() => {
                let int = self.linker.types.int();
                return self.within(cursor, |reader| reader.unsupported_type(vec![value], ty, int));
            }
            Kind::Constant(_) => None,
            Kind::Address(place) if matches!(place.kind, Kind::Text(_)) => Some(Number::Int(1)),
            _ if self.is_closed(&value) && !self.depends_on_build(&value) => cursor.evaluate(),
            _ => None,
        };
        match folded {
            Some(Number::Int(number)) => {
                self.within(cursor, |reader| reader.int((number != 0).into()))
            }
            _ => value,
        }
    }

    /// Whether it reads what another build would have otherwise.
    pub(super) fn depends_on_build(&self, expr: &Expr) -> bool {
        let mut depends = match &expr.kind {
            Kind::Text(bytes) => build_facts::is_in(bytes, &self.linker.program),
            Kind::Global(global) => self.linker.varying.contains(global),
            Kind::Variable(variable) => self.frame.varying.contains(variable),
            _ => false,
        };
        expr.kind.each_operand(&mut |operand| depends = depends || self.depends_on_build(operand));
        depends
    }

    /// Whether clang's folding of `expr`, if it succeeds, hides no effect and no fault.
    fn is_closed(&self, expr: &Expr) -> bool {
        let program = &self.linker.program;
        let mut closed = match &expr.kind {
            Kind::Load(place) => match place.whole().kind {
                Kind::Global(global) => program.globals[global].read_only,
                Kind::Variable(variable) => {
                    self.linker.types[self.frame.variables[variable].ty].is_const
                }
                Kind::Text(_) => true,
                _ => false,
            },
            Kind::Call { callee, .. } => callee.function().is_some_and(|function| {
                matches!(&*program.functions[function].name, "strlen" | "strcmp" | "memcmp")
            }),
            Kind::Binary(op, ..) => matches!(op, Op::And | Op::Or | Op::Xor),
            Kind::Variable(_) | Kind::Global(_) | Kind::Function(_) | Kind::Text(_) => true,
            Kind::Member { .. } | Kind::Element { .. } | Kind::Address(_) | Kind::Constant(_) => {
                true
            }
            Kind::Convert(_) | Kind::Not(_) | Kind::Compare(..) => true,
            _ => false,
        };
        expr.kind.each_operand(&mut |operand| closed = closed && self.is_closed(operand));
        closed
    }

    /// The type of an expression that cannot be an array or a function, whatever libclang says.
    pub(super) fn value_type(&mut self, cursor: Cursor<'tu>) -> TypeId {
        let ty = self.ty(cursor.ty());
        self.linker.types.decayed(ty)
    }

    /// The value of what the language requires to be constant.
    pub(super) fn evaluated(&mut self, cursor: Cursor<'tu>) -> Option<Expr> {
        let ty = self.value_type(cursor);
        Some(match cursor.evaluate()? {
            Number::Int(value) => self.number(value, ty),
            Number::Float(value) => self.real(value, ty),
        })
    }

    /// An operand of the syntax, such as a `case` value, which leaves no node.
    pub(super) fn whole_number(&mut self, cursor: Cursor<'tu>) -> Option<Word> {
        match cursor.evaluate()? {
            Number::Int(value) => Some(value),
            Number::Float(_) => None,
        }
    }

    pub(super) fn unknown(&mut self, cursor: Cursor<'tu>, what: &str) -> Expr {
        let (operands, ty) = (self.values(&cursor.operands()), self.value_type(cursor));
        self.unsupported(what, operands, ty)
    }

    fn literal(&mut self, cursor: Cursor<'tu>) -> Expr {
        let Some(value) = self.evaluated(cursor) else {
            return self.unknown(cursor, "this literal");
        };
        // libclang does not say which macro made a number, but only `__LINE__` makes the line's.
        if let Some(number @ 1..) = value.constant().filter(|_| cursor.location().is_made_up()) {
            let first =
                self.source.locate(cursor.location().expanded(), &mut self.linker.program.files);
            if value.ty == self.linker.types.int()
                && (0..LONGEST_CALL).contains(&(number - Word::from(first.line)))
            {
                let global = self.linker.line_number(number, value.ty);
                // It stays one node, as it is in the expanded text that gets the probes.
                let place = Expr { kind: Kind::Global(global), ..value };
                return Expr { kind: Kind::Load(place.into()), ..value };
            }
        }
        value
    }

    fn read_expr(&mut self, cursor: Cursor<'tu>) -> Expr {
        match cursor.kind() {
            CXCursor_DeclRefExpr => return self.reference(cursor),
            CXCursor_StringLiteral => return self.string(cursor),
            CXCursor_StmtExpr => return self.statement_expression(cursor),
            CXCursor_AddrLabelExpr => return self.label_address(cursor),
            CXCursor_IntegerLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_FloatingLiteral
            | CXCursor_CXXBoolLiteralExpr => {
                return self.literal(cursor);
            }
            _ => {}
        }
        let operands = cursor.operands();
        match (cursor.kind(), &operands[..]) {
            (CXCursor_ParenExpr, &[inner]) => self.expr(inner),
            (CXCursor_UnexposedExpr, &[inner]) if inner.location() == cursor.location() => {
                self.implicit_cast(cursor, inner)
            }
            (CXCursor_UnexposedExpr, &[test, second, _, otherwise])
                if test.extent() == second.extent() =>
            {
                self.conditional(cursor, test, None, otherwise)
            }
            (CXCursor_UnexposedExpr, _) => self.keyword_builtin(cursor, &operands),
            (CXCursor_CStyleCastExpr, &[.., inner]) => {
                let (value, ty) = (self.value(inner), self.value_type(cursor));
                self.cast(value, ty)
            }
            (CXCursor_MemberRefExpr, &[record]) => self.member(cursor, record),
            (CXCursor_ArraySubscriptExpr, &[left, right]) => self.subscript(cursor, left, right),
            (CXCursor_UnaryOperator, &[operand]) => self.unary(cursor, operand),
            (CXCursor_BinaryOperator, &[left, right]) => self.operation(cursor, left, right),
            (CXCursor_CompoundAssignOperator, &[left, right]) => self.compound(cursor, left, right),
            (CXCursor_ConditionalOperator, &[test, then, otherwise]) => {
                self.conditional(cursor, test, Some(then), otherwise)
            }
            (CXCursor_CallExpr, &[callee, ref arguments @ ..]) => {
                self.call(cursor, callee, arguments)
            }
            (CXCursor_CompoundLiteralExpr, &[.., list]) => self.compound_literal(cursor, list),
            (CXCursor_UnaryExpr, _) => {
                self.evaluated(cursor).unwrap_or_else(|| self.variable_size(cursor))
            }
            (CXCursor_GenericSelectionExpr, &[control, ref arms @ ..]) => {
                self.generic(cursor, control, arms)
            }
            (CXCursor_CXXNullPtrLiteralExpr, _) => {
                let void = self.linker.types.void();
                let pointer = self.linker.types.pointer(void);
                self.number(0, pointer)
            }
            (CXCursor_ImaginaryLiteral, _) => self.unknown(cursor, "a complex number"),
            _ => self.unknown(cursor, "this kind of expression"),
        }
    }

    fn implicit_cast(&mut self, cursor: Cursor<'tu>, inner: Cursor<'tu>) -> Expr {
        let expr = self.read_expr(inner);
        // `__func__` looks like a cast of its text to the same array type.
        if matches!(expr.kind, Kind::Text(_)) && cursor.ty().canonical().length().is_some() {
            return expr;
        }
        let (value, ty) = (self.load(expr), self.value_type(cursor));
        // The decayed type that was worked out here keeps track of variable lengths.
        let is_decay =
            matches!(&value.kind, Kind::Address(place) if self.is_variable_length(place.ty));
        if is_decay && self.linker.types[ty].pointee().is_some() {
            value
        } else {
            self.convert(value, ty)
        }
    }

    fn reference(&mut self, cursor: Cursor<'tu>) -> Expr {
        let ty = self.ty(cursor.ty());
        let Some(declaration) = cursor.referenced() else {
            return self.unknown(cursor, "this name");
        };
        match (declaration.kind(), self.frame.bindings.get(&declaration)) {
            (_, Some(&Binding::Variable(variable))) => self.variable(variable),
            (_, Some(&Binding::Indirect(pointer))) => self.pointee(pointer),
            (CXCursor_EnumConstantDecl, _) => {
                let int = self.linker.types.as_int(ty).unwrap_or(Int::I64);
                self.number(enumerator(declaration, int), ty)
            }
            (CXCursor_FunctionDecl, _) => {
                let function = self.function(declaration);
                self.make(Kind::Function(function), ty)
            }
            (CXCursor_VarDecl, _)
                if declaration.has_global_storage()
                    && declaration.storage_class() != CX_SC_Register =>
            {
                let global = self.global(declaration);
                self.make(Kind::Global(global), ty)
            }
            _ => self.unknown(cursor, "a variable that is bound to a machine register"),
        }
    }

    pub(super) fn string(&mut self, cursor: Cursor<'tu>) -> Expr {
        let ty = self.ty(cursor.ty());
        let types = &self.linker.types;
        let TypeKind::Array { element, .. } = types[ty].kind else {
            return self.unknown(cursor, "this string");
        };
        let mut bytes = lex::string_bytes(&cursor.spelling(), types[element].size as usize);
        bytes.resize(types[ty].size as usize, 0);
        self.make(Kind::Text(bytes), ty)
    }

    /// libclang shows some of the anonymous members on the way and hides others, so all are
    /// passed over and the named one is looked up.
    fn member(&mut self, cursor: Cursor<'tu>, record: Cursor<'tu>) -> Expr {
        let (name, mut place) = (member_name(cursor), self.expr(record));
        if name.is_empty() {
            return place;
        }
        if self.linker.types[place.ty].pointee().is_some() {
            let pointer = self.load(place);
            place = self.deref(pointer);
        }
        let Some(path) = self.linker.types.path_to(place.ty, &name) else {
            let ty = self.value_type(cursor);
            return self.unsupported(format!("the member `{name}`"), vec![place], ty);
        };
        path.into_iter().fold(place, |record, index| {
            let types = &mut self.linker.types;
            let Field { ty, offset, bits, .. } = types.fields(record.ty)[index];
            let ty = types.qualified(ty, false, types[record.ty].is_volatile);
            self.make(Kind::Member { record: record.into(), offset, bits }, ty)
        })
    }

    fn subscript(&mut self, cursor: Cursor<'tu>, left: Cursor<'tu>, right: Cursor<'tu>) -> Expr {
        let (mut pointer, mut index) = (self.value(left), self.value(right));
        if self.linker.types[index.ty].pointee().is_some() {
            std::mem::swap(&mut pointer, &mut index);
        }
        if self.linker.types[pointer.ty].pointee().is_none() {
            let (culprit, ty) = (pointer.ty, self.value_type(cursor));
            return self.unsupported_type(vec![pointer, index], culprit, ty);
        }
        let element = self.element(pointer, index);
        if element.is_place() { element } else { self.deref(element) }
    }

    /// `pointer + index`, which must stay within an array or just past it.
    fn add(&mut self, pointer: Expr, index: Expr) -> Expr {
        let element = self.element(pointer, index);
        if element.is_place() { self.address(element) } else { element }
    }

    /// The element if `pointer` is an array that has decayed, and otherwise its address.
    fn element(&mut self, pointer: Expr, index: Expr) -> Expr {
        let types = &self.linker.types;
        let element = types[pointer.ty].pointee().unwrap_or(pointer.ty);
        let is_plain = |ty: TypeId| {
            types[ty].canonical == types[element].canonical
                && (1..1 << 31).contains(&types[ty].size)
        };
        let length = match &pointer.kind {
            Kind::Address(array) => match types[array.ty].kind {
                TypeKind::Array { element, length } if is_plain(element) => Some(length),
                _ => None,
            },
            _ => None,
        };
        match (length, pointer.kind) {
            (Some(length), Kind::Address(array)) => {
                // A member of one element, or of none, is the old way to write a flexible array.
                let is_real =
                    |&length: &u64| length > 1 || !matches!(array.kind, Kind::Member { .. });
                let length = length.filter(is_real).and_then(|length| u32::try_from(length).ok());
                self.make(Kind::Element { array, index: index.into(), length }, element)
            }
            (_, kind) => self.offset(Expr { kind, ..pointer }, index, 1),
        }
    }

    fn unary(&mut self, cursor: Cursor<'tu>, operand: Cursor<'tu>) -> Expr {
        let operator = cursor.unary_operator();
        match operator {
            CXUnaryOperator_Extension => self.expr(operand),
            CXUnaryOperator_AddrOf => {
                let place = self.expr(operand);
                self.address(place)
            }
            CXUnaryOperator_Deref => {
                let pointer = self.value(operand);
                self.deref(pointer)
            }
            CXUnaryOperator_LNot => {
                let (value, int) = (self.test(operand), self.linker.types.int());
                self.make(Kind::Not(value.into()), int)
            }
            CXUnaryOperator_Plus => {
                let (value, ty) = (self.value(operand), self.value_type(cursor));
                self.cast(value, ty)
            }
            CXUnaryOperator_Not => {
                let value = self.value(operand);
                self.binary_with(Op::Xor, value, -1)
            }
            CXUnaryOperator_Minus => {
                let value = self.value(operand);
                match (self.linker.types[value.ty].scalar(), value.constant()) {
                    (Some(Scalar::Float(float)), Some(word)) => {
                        self.real(-float.value(word), value.ty)
                    }
                    (Some(Scalar::Float(_)), None) => self.binary_with(Op::Mul, value, -1),
                    _ => {
                        let zero = self.number(0, value.ty);
                        self.binary(Op::Sub, zero, value)
                    }
                }
            }
            CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec => {
                let place = self.expr(operand);
                let adds = matches!(operator, CXUnaryOperator_PostInc | CXUnaryOperator_PreInc);
                let yields_old =
                    matches!(operator, CXUnaryOperator_PostInc | CXUnaryOperator_PostDec);
                let (one, ty) = (self.int(1), self.promoted(&place));
                self.modify(place, if adds { Op::Add } else { Op::Sub }, one, ty, yields_old)
            }
            _ => self.unknown(cursor, "a complex number"),
        }
    }

    /// `place op= operand`, computed in the type `ty` unless the place is a pointer.
    fn modify(&mut self, place: Expr, op: Op, operand: Expr, ty: TypeId, yields_old: bool) -> Expr {
        // Atomic arithmetic wraps.
        let wraps = self.linker.types.atomic.contains(&place.ty) && matches!(op, Op::Add | Op::Sub);
        let ty = match self.linker.types.as_int(ty).filter(|_| wraps) {
            Some(int) => self.linker.types.integer(Int { signed: false, ..int }),
            None => ty,
        };
        self.update(place, operand, yields_old, |reader, current, operand| {
            if reader.linker.types[current.ty].pointee().is_some() {
                return reader.offset(current, operand, if op == Op::Add { 1 } else { -1 });
            }
            let current = reader.convert(current, ty);
            reader.binary(op, current, operand)
        })
    }

    fn compound(&mut self, cursor: Cursor<'tu>, left: Cursor<'tu>, right: Cursor<'tu>) -> Expr {
        let Some(op) = arithmetic(cursor.binary_operator()) else {
            return self.unknown(cursor, "this operator");
        };
        let (place, operand) = (self.expr(left), self.value(right));
        // Clang has converted the right operand to the type of the computation.
        let ty = if matches!(op, Op::Shl | Op::Shr) { self.promoted(&place) } else { operand.ty };
        self.modify(place, op, operand, ty, false)
    }

    fn operation(&mut self, cursor: Cursor<'tu>, left: Cursor<'tu>, right: Cursor<'tu>) -> Expr {
        let operator = cursor.binary_operator();
        match operator {
            CXBinaryOperator_Assign => {
                let (place, value) = (self.expr(left), self.value(right));
                return self.assign(place, value);
            }
            CXBinaryOperator_LAnd | CXBinaryOperator_LOr => {
                let is_and = operator == CXBinaryOperator_LAnd;
                let counted =
                    !self.source.follows_system_operator(right, if is_and { "&&" } else { "||" });
                let (left, right, int) =
                    (self.test(left).into(), self.test(right).into(), self.linker.types.int());
                return self.make(Kind::Logical { is_and, left, right, counted }, int);
            }
            _ => {}
        }
        let (left, right) = (self.value(left), self.value(right));
        if let Some(relation) = relation(operator) {
            return self.compare(relation, left, right);
        }
        let is_pointer = |expr: &Expr| self.linker.types[expr.ty].pointee().is_some();
        match (arithmetic(operator), is_pointer(&left), is_pointer(&right)) {
            (None, ..) => self.sequence(vec![left, right]),
            (Some(_), true, true) => {
                let ty = self.value_type(cursor);
                self.difference(left, right, ty)
            }
            (Some(Op::Add), true, _) => self.add(left, right),
            (Some(_), true, _) => self.offset(left, right, -1),
            (Some(_), _, true) => self.add(right, left),
            (Some(op), ..) => self.binary(op, left, right),
        }
    }

    fn conditional(
        &mut self,
        cursor: Cursor<'tu>,
        test: Cursor<'tu>,
        then: Option<Cursor<'tu>>,
        otherwise: Cursor<'tu>,
    ) -> Expr {
        let ty = self.value_type(cursor);
        let counted = !self.source.follows_system_operator(otherwise, ":")
            && !then.is_some_and(|then| self.source.follows_system_operator(then, "?"));
        let test = match then {
            Some(_) => self.test(test),
            // The value is the result too, so it is one condition whatever is in it.
            None => self.within(test, |reader| {
                let value = reader.value(test);
                let own = value.ty;
                reader.cast(value, own)
            }),
        };
        if then.is_none() && self.linker.types.truth(&test) == Some(true) {
            return self.cast(test, ty);
        }
        let mut arm = |cursor| {
            let value = self.value(cursor);
            Box::new(self.convert(value, ty))
        };
        let (then, otherwise) = (then.map(&mut arm), arm(otherwise));
        self.make(Kind::Conditional { test: test.into(), then, otherwise, counted }, ty)
    }

    /// `sizeof` of a variable-length array.
    fn variable_size(&mut self, cursor: Cursor<'tu>) -> Expr {
        let result = self.value_type(cursor);
        let size = match cursor.children()[..] {
            [only] if only.kind() == CXCursor_TypeRef => {
                let ty = self.ty(only.ty());
                self.size_of(ty)
            }
            [only] if only.is_expression() => match self.expr(only) {
                place if self.is_variable_length(place.ty) && !place.acts => self.size_of(place.ty),
                other => {
                    self.unsupported("the size of this variable-length array", vec![other], result)
                }
            },
            _ => self.unsupported("the size of a variable-length array type", Vec::new(), result),
        };
        self.convert(size, result)
    }
}

fn arithmetic(operator: CXBinaryOperatorKind) -> Option<Op> {
    Some(match operator {
        CXBinaryOperator_Add | CXBinaryOperator_AddAssign => Op::Add,
        CXBinaryOperator_Sub | CXBinaryOperator_SubAssign => Op::Sub,
        CXBinaryOperator_Mul | CXBinaryOperator_MulAssign => Op::Mul,
        CXBinaryOperator_Div | CXBinaryOperator_DivAssign => Op::Div,
        CXBinaryOperator_Rem | CXBinaryOperator_RemAssign => Op::Rem,
        CXBinaryOperator_And | CXBinaryOperator_AndAssign => Op::And,
        CXBinaryOperator_Or | CXBinaryOperator_OrAssign => Op::Or,
        CXBinaryOperator_Xor | CXBinaryOperator_XorAssign => Op::Xor,
        CXBinaryOperator_Shl | CXBinaryOperator_ShlAssign => Op::Shl,
        CXBinaryOperator_Shr | CXBinaryOperator_ShrAssign => Op::Shr,
        _ => return None,
    })
}

fn relation(operator: CXBinaryOperatorKind) -> Option<Relation> {
    Some(match operator {
        CXBinaryOperator_EQ => Relation::Eq,
        CXBinaryOperator_NE => Relation::Ne,
        CXBinaryOperator_LT => Relation::Lt,
        CXBinaryOperator_LE => Relation::Le,
        CXBinaryOperator_GT => Relation::Gt,
        CXBinaryOperator_GE => Relation::Ge,
        _ => return None,
    })
}
