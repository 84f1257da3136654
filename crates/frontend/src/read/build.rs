//! Making typed, folded nodes.

use ir::*;

use super::Reader;
use crate::ast::*;

impl Reader<'_, '_> {
    pub(super) fn node(&mut self) -> NodeId {
        let (cursor, location) = self.frame.at.expect("nodes are made within a cursor");
        self.frame.cursors.push(cursor);
        self.frame.locations.push(location);
        self.frame.cursors.len() as NodeId - 1
    }

    pub(super) fn make(&mut self, kind: Kind, ty: TypeId) -> Expr {
        let node = self.node();
        let kind = match (self.linker.types.fold(&kind, ty, self.options.wraps), kind) {
            (Some(value), kind @ Kind::Logical { counted: true, .. }) => {
                self.frame.folded.push(Expr { kind, ty, node, acts: false });
                Kind::Constant(value)
            }
            (folded, kind) => folded.map_or(kind, Kind::Constant),
        };
        let mut acts = matches!(
            kind,
            Kind::Assign(..)
                | Kind::Update { .. }
                | Kind::Call { .. }
                | Kind::Block(_)
                | Kind::Initialise(..)
        );
        if !acts {
            kind.each_operand(&mut |operand| acts |= operand.acts);
        }
        Expr { kind, ty, node, acts }
    }

    pub(super) fn effect(&mut self, kind: Kind) -> Expr {
        let void = self.linker.types.void();
        self.make(kind, void)
    }

    pub(super) fn unsupported(
        &mut self,
        what: impl Into<String>,
        operands: Vec<Expr>,
        ty: TypeId,
    ) -> Expr {
        self.make(Kind::Unsupported(what.into(), operands), ty)
    }

    /// A whole number as a constant of any scalar type.
    pub(super) fn number(&mut self, value: Word, ty: TypeId) -> Expr {
        match self.linker.types[ty].scalar() {
            Some(Scalar::Float(_)) => self.real(value as f64, ty),
            Some(Scalar::Int(int)) => self.make(Kind::Constant(int.wrap(value)), ty),
            Some(Scalar::Pointer) => self.make(Kind::Constant(value), ty),
            None => self.unsupported_type(Vec::new(), ty, ty),
        }
    }

    pub(super) fn real(&mut self, value: f64, ty: TypeId) -> Expr {
        match self.linker.types[ty].scalar() {
            Some(Scalar::Float(float)) => self.make(Kind::Constant(float.word(value)), ty),
            _ => self.unsupported_type(Vec::new(), ty, ty),
        }
    }

    pub(super) fn int(&mut self, value: Word) -> Expr {
        let int = self.linker.types.int();
        self.number(value, int)
    }

    pub(super) fn unsupported_type(
        &mut self,
        operands: Vec<Expr>,
        culprit: TypeId,
        ty: TypeId,
    ) -> Expr {
        let name = self.linker.types[culprit].spelling.as_deref().unwrap_or("an unnamed type");
        self.unsupported(format!("arithmetic on {name}"), operands, ty)
    }

    /// The value of an expression: a place is read, and an array or function decays.
    pub(super) fn load(&mut self, place: Expr) -> Expr {
        if !place.is_place() {
            return place;
        }
        let ty = self.linker.types.decayed(place.ty);
        let constant = match place.kind {
            _ if ty != place.ty => return self.address_as(place, ty),
            Kind::Variable(variable) => self.frame.variables[variable].constant,
            Kind::Global(global) => self.constants.get(&global).copied(),
            _ => None,
        };
        self.make(constant.map_or_else(|| Kind::Load(place.into()), Kind::Constant), ty)
    }

    pub(super) fn address(&mut self, place: Expr) -> Expr {
        let ty = self.linker.types.pointer(place.ty);
        self.address_as(place, ty)
    }

    fn address_as(&mut self, place: Expr, ty: TypeId) -> Expr {
        match place.whole().kind {
            Kind::Variable(variable) => self.frame.variables[variable].in_memory = true,
            Kind::Function(function) => {
                self.linker.program.functions[function].address_taken = true
            }
            _ => {}
        }
        self.make(Kind::Address(place.into()), ty)
    }

    pub(super) fn deref(&mut self, pointer: Expr) -> Expr {
        match self.linker.types[pointer.ty].pointee() {
            Some(pointee) => self.make(Kind::Deref(pointer.into()), pointee),
            None => {
                let (culprit, int) = (pointer.ty, self.linker.types.int());
                self.unsupported_type(vec![pointer], culprit, int)
            }
        }
    }

    /// An implicit conversion, which adds no node if nothing changes.
    pub(super) fn convert(&mut self, mut value: Expr, ty: TypeId) -> Expr {
        let types = &self.linker.types;
        if types[value.ty].canonical != types[ty].canonical {
            return self.cast(value, ty);
        }
        value.ty = ty;
        value
    }

    pub(super) fn cast(&mut self, value: Expr, ty: TypeId) -> Expr {
        let (from, into) = (&self.linker.types[value.ty], &self.linker.types[ty]);
        match (from.scalar(), into.scalar()) {
            (Some(_), Some(_)) => self.make(Kind::Convert(value.into()), ty),
            _ if into.kind == TypeKind::Void => self.make(Kind::Convert(value.into()), ty),
            _ if from.canonical == into.canonical => value,
            (_, None) if into.is_record() => self.unsupported("a cast to a union", vec![value], ty),
            (_, None) => self.unsupported_type(vec![value], ty, ty),
            (None, _) => {
                let culprit = value.ty;
                self.unsupported_type(vec![value], culprit, ty)
            }
        }
    }

    /// The type that the integer promotions give to a place or a value.
    pub(super) fn promoted(&mut self, expr: &Expr) -> TypeId {
        let types = &mut self.linker.types;
        let Some(int) = types.as_int(expr.ty) else { return expr.ty };
        let bits = match expr.kind {
            Kind::Member { bits: Some(bits), .. } => bits.width,
            _ => int.bits,
        };
        match bits.cmp(&types.target.int_bits) {
            std::cmp::Ordering::Less => types.int(),
            std::cmp::Ordering::Equal => types.integer(Int { bits, ..int }),
            std::cmp::Ordering::Greater => expr.ty,
        }
    }

    /// Arithmetic in the type of `left`.
    pub(super) fn binary(&mut self, op: Op, left: Expr, right: Expr) -> Expr {
        let ty = left.ty;
        let right = if matches!(op, Op::Shl | Op::Shr) { right } else { self.convert(right, ty) };
        if let Some(value) = self.linker.types.shifted_into_sign(op, &left, &right) {
            self.linker.program.shifts_into_sign = true;
            return self.number(value, ty);
        }
        match (self.linker.types[ty].scalar(), self.linker.types[right.ty].scalar()) {
            (Some(Scalar::Int(_) | Scalar::Float(_)), Some(_)) => {
                let is_disputed = self.is_wide_field(&left) || self.is_wide_field(&right);
                let result = self.make(Kind::Binary(op, left.into(), right.into()), ty);
                if is_disputed { self.unprovable(result) } else { result }
            }
            _ => self.unsupported_type(vec![left, right], ty, ty),
        }
    }

    /// Whether it reads a bit-field wider than `int`. GCC computes in the field's width, and clang in its type's.
    fn is_wide_field(&self, value: &Expr) -> bool {
        let (types, Kind::Load(place)) = (&self.linker.types, &value.kind) else { return false };
        matches!(place.kind, Kind::Member { bits: Some(Bits { width, .. }), .. }
            if width > types.target.int_bits && u64::from(width) < 8 * types[place.ty].size)
    }

    /// The same value, by way of a volatile variable so that no proof rests on it.
    fn unprovable(&mut self, value: Expr) -> Expr {
        let (ty, volatile) = (value.ty, self.linker.types.qualified(value.ty, false, true));
        let variable = self.new_variable(String::new(), volatile);
        let steps = vec![self.set(variable, value), self.get(variable)];
        self.make(Kind::Sequence(steps), ty)
    }

    pub(super) fn binary_with(&mut self, op: Op, left: Expr, right: Word) -> Expr {
        let right = self.number(right, left.ty);
        self.binary(op, left, right)
    }

    /// Compares in the type of `left`.
    pub(super) fn compare(&mut self, relation: Relation, left: Expr, right: Expr) -> Expr {
        let (ty, int) = (left.ty, self.linker.types.int());
        match (self.linker.types[ty].scalar(), self.linker.types[right.ty].scalar()) {
            (None, _) => self.unsupported_type(vec![left, right], ty, int),
            (own, other) => {
                let right = if own == other { right } else { self.convert(right, ty) };
                self.make(Kind::Compare(relation, left.into(), right.into()), int)
            }
        }
    }

    /// `pointer + index`, or with a `sign` of -1 `pointer - index`.
    pub(super) fn offset(&mut self, pointer: Expr, index: Expr, sign: i32) -> Expr {
        let ty = pointer.ty;
        let size = self.stride(ty);
        let (index, stride) = match size.constant().and_then(|size| i32::try_from(size).ok()) {
            Some(stride) => (index, stride),
            None => {
                let signed = self.linker.types.integer(Int::I64);
                let index = self.convert(index, signed);
                (self.binary(Op::Mul, index, size), 1)
            }
        };
        self.make(
            Kind::Offset { pointer: pointer.into(), index: index.into(), stride: stride * sign },
            ty,
        )
    }

    pub(super) fn difference(&mut self, left: Expr, right: Expr, ty: TypeId) -> Expr {
        let size = self.stride(left.ty);
        let fixed =
            size.constant().and_then(|size| u32::try_from(size).ok()).filter(|&size| size > 0);
        let kind =
            Kind::Difference { left: left.into(), right: right.into(), stride: fixed.unwrap_or(1) };
        let difference = self.make(kind, ty);
        if fixed.is_some() { difference } else { self.binary(Op::Div, difference, size) }
    }

    fn stride(&mut self, pointer: TypeId) -> Expr {
        let types = &self.linker.types;
        match types[pointer].pointee().map(|ty| (ty, &types[ty].kind)) {
            None | Some((_, TypeKind::Void | TypeKind::Function(_))) => self.int(1),
            Some((pointee, _)) => self.size_of(pointee),
        }
    }

    pub(super) fn is_variable_length(&self, ty: TypeId) -> bool {
        let ty = &self.linker.types[ty];
        matches!(ty.kind, TypeKind::Array { element, .. }
            if self.variable_arrays.contains(&ty.canonical) || self.is_variable_length(element))
    }

    pub(super) fn size_of(&mut self, ty: TypeId) -> Expr {
        let size_type = self.linker.types.integer(self.linker.types.address_int());
        let declared = &self.linker.types[ty];
        match (self.frame.sizes.get(&declared.canonical), &declared.kind) {
            _ if !self.is_variable_length(ty) => self.number(declared.size.into(), size_type),
            (Some(&size), _) => self.get(size),
            (None, &TypeKind::Array { element, length: Some(length) }) => {
                let each = self.size_of(element);
                self.binary_with(Op::Mul, each, length.into())
            }
            _ => self.unsupported(
                "a variable-length array type outside a declaration",
                vec![],
                size_type,
            ),
        }
    }

    pub(super) fn assign(&mut self, place: Expr, value: Expr) -> Expr {
        let ty = place.ty;
        if !place.is_place() {
            return self.make(Kind::Sequence(vec![value, place]), ty);
        }
        let value = self.convert(value, ty);
        self.make(Kind::Assign(place.into(), value.into()), ty)
    }

    /// Replaces what is in `place` by what `combine` makes of it and of `operand`.
    pub(super) fn update(
        &mut self,
        place: Expr,
        operand: Expr,
        yields_old: bool,
        combine: impl FnOnce(&mut Self, Expr, Expr) -> Expr,
    ) -> Expr {
        let ty = place.ty;
        if self.linker.types[ty].scalar().is_none() || !place.is_place() {
            return self.unsupported_type(vec![place, operand], ty, ty);
        }
        let (current, other) = (self.make(Kind::Current, ty), self.make(Kind::Operand, operand.ty));
        let result = combine(self, current, other);
        let result = self.convert(result, ty).into();
        self.make(
            Kind::Update { place: place.into(), operand: operand.into(), result, yields_old },
            ty,
        )
    }

    pub(super) fn sequence(&mut self, all: Vec<Expr>) -> Expr {
        let ty = all.last().map(|last| last.ty).unwrap_or_else(|| self.linker.types.void());
        self.make(Kind::Sequence(all), ty)
    }

    /// A choice that is no decision of the user's.
    pub(super) fn choose(&mut self, test: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty;
        let (test, then, otherwise) =
            (test.into(), Some(then.into()), self.convert(otherwise, ty).into());
        self.make(Kind::Conditional { test, then, otherwise, counted: false }, ty)
    }

    pub(super) fn require(&mut self, holds: Expr, fault: Fault) -> Expr {
        self.effect(Kind::Require(holds.into(), fault))
    }

    pub(super) fn new_variable(&mut self, name: String, ty: TypeId) -> VariableId {
        let in_memory =
            self.linker.types[ty].scalar().is_none() || self.linker.types[ty].is_volatile;
        self.frame.variables.push(Variable {
            name,
            ty,
            in_memory,
            initialised: false,
            constant: None,
        });
        self.frame.variables.len() - 1
    }

    pub(super) fn variable(&mut self, variable: VariableId) -> Expr {
        self.make(Kind::Variable(variable), self.frame.variables[variable].ty)
    }

    pub(super) fn get(&mut self, variable: VariableId) -> Expr {
        let place = self.variable(variable);
        self.load(place)
    }

    pub(super) fn set(&mut self, variable: VariableId, value: Expr) -> Expr {
        let place = self.variable(variable);
        self.assign(place, value)
    }

    /// Adds to `steps` one that keeps `value` in a new variable.
    pub(super) fn keep(&mut self, value: Expr, steps: &mut Vec<Expr>) -> VariableId {
        let ty = match self.linker.types[value.ty].pointee() {
            Some(pointee) => self.linker.types.pointer(pointee),
            None => self.linker.types[value.ty].canonical,
        };
        let variable = self.new_variable(String::new(), ty);
        steps.push(self.set(variable, value));
        variable
    }

    /// What the pointer in `variable` points to.
    pub(super) fn pointee(&mut self, variable: VariableId) -> Expr {
        let pointer = self.get(variable);
        self.deref(pointer)
    }
}
