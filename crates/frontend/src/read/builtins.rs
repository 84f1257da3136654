//! The compilers' builtins, written out as plain operations.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::Reader;
use super::types::member_name;
use crate::ast::*;
use crate::types::Arity;

impl<'tu> Reader<'_, 'tu> {
    /// A builtin that has syntax of its own, which libclang leaves unexposed.
    pub(super) fn keyword_builtin(
        &mut self,
        cursor: Cursor<'tu>,
        operands: &[Cursor<'tu>],
    ) -> Expr {
        let name = cursor.extent().0.token();
        let found = match (&*name, operands) {
            ("__builtin_va_arg", &[.., list]) => Some(self.next_argument(cursor, list)),
            ("__builtin_choose_expr", &[test, then, otherwise]) => self
                .whole_number(test)
                .map(|value| self.expr(if value != 0 { then } else { otherwise })),
            ("__builtin_offsetof", _) => {
                self.evaluated(cursor).or_else(|| self.variable_offset(cursor))
            }
            ("__builtin_types_compatible_p" | "__builtin_LINE" | "__builtin_COLUMN", _) => {
                self.evaluated(cursor)
            }
            _ => self.atomic_expression(cursor, &name, operands),
        };
        found.unwrap_or_else(|| self.unknown(cursor, &name))
    }

    /// `offsetof` with an index that is not constant.
    fn variable_offset(&mut self, cursor: Cursor<'tu>) -> Option<Expr> {
        let (children, result) = (cursor.children(), self.value_type(cursor));
        let (record, steps) =
            children.split_first().filter(|(first, _)| first.kind() == CXCursor_TypeRef)?;
        let (mut ty, mut sum) = (self.ty(record.ty()), self.number(0, result));
        for &step in steps {
            if let TypeKind::Array { element, .. } = self.linker.types[ty].kind {
                let (size, index) = (self.size_of(element), self.value(step));
                let distance = self.binary(Op::Mul, size, index);
                (ty, sum) = (element, self.binary(Op::Add, sum, distance));
            } else if !member_name(step).is_empty() {
                for index in self.linker.types.path_to(ty, &member_name(step))? {
                    let Field { ty: inner, offset, .. } = self.linker.types.fields(ty)[index];
                    (ty, sum) = (inner, self.binary_with(Op::Add, sum, offset.into()));
                }
            }
        }
        Some(sum)
    }

    /// A builtin that is called like a function; `None` if `name` is not one that is known here.
    pub(super) fn builtin(
        &mut self,
        cursor: Cursor<'tu>,
        name: &str,
        arguments: &[Cursor<'tu>],
    ) -> Option<Expr> {
        let ty = self.value_type(cursor);
        let Some(name) = name.strip_prefix("__builtin_").or((name == "alloca").then_some(name))
        else {
            return self.atomic_call(name, arguments);
        };
        Some(match (name, arguments) {
            (
                "expect" | "expect_with_probability" | "unpredictable" | "assume_aligned",
                &[value, ..],
            ) => {
                let value = self.value(value);
                self.cast(value, ty)
            }
            ("unreachable" | "trap" | "debugtrap", _) => {
                let never = self.int(0);
                self.require(
                    never,
                    if name == "unreachable" { Fault::Unreachable } else { Fault::FailedAssertion },
                )
            }
            ("assume", _) => self.sequence(Vec::new()),
            ("prefetch" | "va_end", &[first, ..]) => {
                let value = self.expr(first);
                let operands = if value.acts { vec![self.load(value)] } else { Vec::new() };
                self.sequence(operands)
            }
            ("constant_p", _) => self.evaluated(cursor).unwrap_or_else(|| self.int(0)),
            ("object_size" | "dynamic_object_size", &[_, mode]) => {
                self.evaluated(cursor).unwrap_or_else(|| {
                    let is_minimum = self.whole_number(mode).is_some_and(|mode| mode & 2 != 0);
                    self.number(if is_minimum { 0 } else { -1 }, ty)
                })
            }
            ("inf" | "inff" | "infl" | "huge_val" | "huge_valf" | "huge_vall", _) => {
                self.real(f64::INFINITY, ty)
            }
            ("nan" | "nanf" | "nanl" | "classify_type", _) => self.evaluated(cursor)?,
            ("flt_rounds", _) => self.int(1),
            ("alloca" | "alloca_with_align", &[size, ..]) => {
                let size = self.value(size);
                self.make(Kind::Alloca(size.into()), ty)
            }
            ("va_start" | "c23_va_start", &[list, ..]) => {
                let place = self.argument_pointer(list);
                let start = self.make(Kind::VarArgs, place.ty);
                self.assign(place, start)
            }
            ("va_copy", &[to, from]) => {
                let (to, from) = (self.argument_pointer(to), self.argument_pointer(from));
                let from = self.load(from);
                self.assign(to, from)
            }
            (_, &[left, right, result]) if name.ends_with("_overflow") => {
                self.overflow(name, [left, right, result])?
            }
            (_, &[.., last])
                if name.starts_with("is")
                    || name.starts_with("signbit")
                    || name == "fpclassify" =>
            {
                let operand = self.value_type(last);
                let Some(Scalar::Float(float)) = self.linker.types[operand].scalar() else {
                    return None;
                };
                self.classify(name, float, arguments)?
            }
            (_, &[value]) => self.bits(name, value)?,
            _ => return None,
        })
    }

    /// The pointer to the next argument, which is kept at the start of a `va_list`.
    fn argument_pointer(&mut self, list: Cursor<'tu>) -> Expr {
        let list = self.expr(list);
        let address = if list.is_place() { self.address(list) } else { list };
        let byte = self.linker.types.integer(Int::U8);
        let pointer = self.linker.types.pointer(byte);
        self.make(Kind::Deref(address.into()), pointer)
    }

    fn next_argument(&mut self, cursor: Cursor<'tu>, list: Cursor<'tu>) -> Expr {
        let ty = self.value_type(cursor);
        let (place, stride) = (self.argument_pointer(list), self.int(ARGUMENT_STRIDE.into()));
        let mut address =
            self.update(place, stride, true, |reader, next, stride| reader.offset(next, stride, 1));
        if self.linker.types.is_aggregate(ty) {
            let pointer = self.linker.types.pointer(ty);
            let slot = self.make(Kind::Deref(address.into()), pointer);
            address = self.load(slot);
        }
        let argument = self.make(Kind::Deref(address.into()), ty);
        self.load(argument)
    }

    /// Computes in twice the width. Only a product of two large unsigned values can wrap there,
    /// and it wraps to a negative number that fits no narrower type.
    fn overflow(&mut self, name: &str, arguments: [Cursor<'tu>; 3]) -> Option<Expr> {
        let ops = [("add", Op::Add), ("sub", Op::Sub), ("mul", Op::Mul)];
        let (_, op) = ops.into_iter().find(|(word, _)| name.contains(word))?;
        let [left, right, pointer] = arguments.map(|argument| self.value_type(argument));
        let result = self.linker.types[pointer].pointee()?;
        let widths = [left, right, result]
            .map(|ty| self.linker.types.as_int(ty).map_or(128, |int| int.bits));
        let bits = widths.into_iter().max().filter(|&bits| bits <= 64)?.max(32) * 2;
        let signed = self.linker.types.integer(Int { bits, signed: true });
        let unsigned = self.linker.types.integer(Int { bits, signed: false });

        let (mut steps, [left, right, pointer]) =
            (Vec::new(), arguments.map(|argument| self.value(argument)));
        let left = self.convert(left, unsigned);
        let exact = self.binary(op, left, right);
        let exact = self.convert(exact, signed);
        let exact = self.keep(exact, &mut steps);
        let (place, value) = (self.deref(pointer), self.get(exact));
        let (stored, value) = (self.assign(place, value), self.get(exact));
        steps.push(self.compare(Relation::Ne, value, stored));
        Some(self.sequence(steps))
    }

    fn classify(&mut self, name: &str, float: Float, arguments: &[Cursor<'tu>]) -> Option<Expr> {
        let relation = match name {
            "isgreater" => Some(Relation::Gt),
            "isgreaterequal" => Some(Relation::Ge),
            "isless" => Some(Relation::Lt),
            "islessequal" => Some(Relation::Le),
            _ => None,
        };
        let mut steps = Vec::new();
        let kept: Vec<_> =
            self.values(arguments).into_iter().map(|value| self.keep(value, &mut steps)).collect();
        let (first, x) = (kept[0], kept[kept.len() - 1]);
        let ty = self.frame.variables[x].ty;
        let between = |reader: &mut Self, relation, left, right| {
            let (left, right) = (reader.get(left), reader.get(right));
            reader.compare(relation, left, right)
        };
        // `(x >= bound) op (x <= -bound)`
        let beyond = |reader: &mut Self, bound: f64, op| {
            let [above, below] =
                [(Relation::Ge, bound), (Relation::Le, -bound)].map(|(relation, bound)| {
                    let (value, bound) = (reader.get(x), reader.real(bound, ty));
                    reader.compare(relation, value, bound)
                });
            reader.binary(op, above, below)
        };
        let least =
            if float == Float::Single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let result = match (name, relation) {
            (_, Some(relation)) => between(self, relation, first, x),
            ("isnan" | "isunordered", _) => {
                let [a, b] = [first, x].map(|value| between(self, Relation::Ne, value, value));
                if name == "isnan" { a } else { self.binary(Op::Or, a, b) }
            }
            ("islessgreater", _) => {
                let [a, b] =
                    [Relation::Lt, Relation::Gt].map(|relation| between(self, relation, first, x));
                self.binary(Op::Or, a, b)
            }
            ("isinf", _) => beyond(self, f64::INFINITY, Op::Or),
            ("isinf_sign", _) => beyond(self, f64::INFINITY, Op::Sub),
            ("isfinite" | "isnormal", _) => {
                let large = beyond(self, if name == "isfinite" { 0.0 } else { least }, Op::Or);
                let infinite = beyond(self, f64::INFINITY, Op::Or);
                self.binary(Op::Xor, large, infinite)
            }
            ("signbit" | "signbitf" | "signbitl", _) => {
                let suffix = match float {
                    Float::Single => "f",
                    Float::Double => "",
                    Float::Extended => "l",
                };
                let signature = self.linker.types.function(ty, vec![ty, ty], Arity::Fixed);
                let copysign =
                    self.linker.library_function(&format!("copysign{suffix}"), signature);
                let arguments = vec![self.number(1, ty), self.get(x)];
                let (sign, zero) =
                    (self.call_function(copysign, arguments, ty), self.number(0, ty));
                self.compare(Relation::Lt, sign, zero)
            }
            ("fpclassify", _) if kept.len() == 6 => {
                let tests = [
                    between(self, Relation::Ne, x, x),
                    beyond(self, f64::INFINITY, Op::Or),
                    beyond(self, least, Op::Or),
                    self.get(x),
                ];
                let zero = self.get(kept[4]);
                tests.into_iter().zip(kept).rfold(zero, |otherwise, (test, class)| {
                    let class = self.get(class);
                    self.choose(test, class, otherwise)
                })
            }
            _ => return None,
        };
        steps.push(result);
        Some(self.sequence(steps))
    }

    /// Counting and swapping bits, without branches so that a solver sees one formula.
    fn bits(&mut self, name: &str, argument: Cursor<'tu>) -> Option<Expr> {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, 'l' | 'g'));
        if !matches!(name, "clz" | "ctz" | "ffs" | "popcount" | "parity" | "bswap" | "bitreverse") {
            return None;
        }
        let ty = self.value_type(argument);
        let int = Int { signed: false, ..self.linker.types.as_int(ty)? };
        let (mut steps, value, ty) =
            (Vec::new(), self.value(argument), self.linker.types.integer(int));
        if value.constant().is_some_and(|word| word != 0) {
            return self.frame.at.and_then(|(call, _)| self.evaluated(call));
        }
        let value = self.convert(value, ty);
        let original = self.keep(value, &mut steps);
        let with = |reader: &mut Self, op, variable, constant: Word| {
            let value = reader.get(variable);
            reader.binary_with(op, value, constant)
        };
        // Each span of bits, with the mask of every other group of that many.
        let spans = (0..int.bits.ilog2()).map(|power| 1 << power);
        let spans = spans.map(|span: Word| (span, (u128::MAX / ((1 << span) + 1)) as Word));
        if matches!(name, "clz" | "ctz") {
            let (value, zero) = (self.get(original), self.number(0, ty));
            let nonzero = self.compare(Relation::Ne, value, zero);
            steps.push(self.require(nonzero, Fault::BadShift));
        }
        let mut x = original;
        if name == "clz" {
            for (span, _) in spans.clone() {
                let (shifted, value) = (with(self, Op::Shr, x, span), self.get(x));
                let smeared = self.binary(Op::Or, value, shifted);
                x = self.keep(smeared, &mut steps);
            }
            let leading = with(self, Op::Xor, x, -1);
            x = self.keep(leading, &mut steps);
        } else if matches!(name, "ctz" | "ffs") {
            let (below, inverse) = (with(self, Op::Sub, x, 1), with(self, Op::Xor, x, -1));
            let trailing = self.binary(Op::And, below, inverse);
            x = self.keep(trailing, &mut steps);
        }
        for (span, mask) in spans.filter(|&(span, _)| name != "bswap" || span >= 8) {
            let (mut low, high) = (with(self, Op::And, x, mask), with(self, Op::Shr, x, span));
            let high = self.binary_with(Op::And, high, mask);
            if matches!(name, "bswap" | "bitreverse") {
                low = self.binary_with(Op::Shl, low, span);
            }
            let merged = self.binary(Op::Add, low, high);
            x = self.keep(merged, &mut steps);
        }
        let result = match name {
            "parity" => with(self, Op::And, x, 1),
            "ffs" => {
                let (value, position, zero) =
                    (self.get(original), with(self, Op::Add, x, 1), self.int(0));
                self.choose(value, position, zero)
            }
            _ => self.get(x),
        };
        steps.push(result);
        Some(self.sequence(steps))
    }
}
