//! Atomic builtins. A test has one thread, so they are plain operations.

use clang::Cursor;
use ir::*;

use super::Reader;
use crate::ast::*;

impl<'tu> Reader<'_, 'tu> {
    /// Another thread may change the place at any time, which a proof has to allow for.
    fn contended(&mut self, place: Expr) -> Expr {
        Expr { ty: self.linker.types.qualified(place.ty, false, true), ..place }
    }

    /// The `__atomic` and `__c11_atomic` builtins that take a pointer to any type. Their operands
    /// come as the pointer, the memory order, the first value, the order on failure, the second.
    pub(super) fn atomic_expression(
        &mut self,
        cursor: Cursor<'tu>,
        name: &str,
        operands: &[Cursor<'tu>],
    ) -> Option<Expr> {
        let c11 = name.strip_prefix("__c11_atomic_");
        let operation = c11.or(name.strip_prefix("__atomic_"))?;
        let by_value = c11.is_some() || operation.ends_with("_n");
        let (mut steps, ty) = (vec![self.effect(Kind::Barrier)], self.value_type(cursor));
        let pointer = self.value(*operands.first()?);
        let place = self.deref(pointer);
        let place = self.contended(place);
        let argument = |reader: &mut Self, cursor| {
            let value = reader.value(cursor);
            if by_value {
                return value;
            }
            let place = reader.deref(value);
            reader.load(place)
        };
        let result = match (operation.trim_end_matches("_n"), &operands[1..]) {
            ("load", [_]) => self.load(place),
            ("load", &[_, to]) => {
                let (value, to) = (self.load(place), self.value(to));
                let to = self.deref(to);
                self.assign(to, value)
            }
            ("init", &[value]) | ("store", &[_, value]) => {
                let value = argument(self, value);
                self.assign(place, value)
            }
            ("exchange", &[_, value, ref to @ ..]) => {
                let value = argument(self, value);
                let old = self.update(place, value, true, |_, _, value| value);
                match to {
                    &[to] => {
                        let to = self.value(to);
                        let to = self.deref(to);
                        self.assign(to, old)
                    }
                    _ => old,
                }
            }
            (_, &[_, expected, _, desired, ..]) => {
                let (expected, desired) = (self.value(expected), argument(self, desired));
                let expected = self.keep(expected, &mut steps);
                let wanted = self.pointee(expected);
                let wanted = self.load(wanted);
                let (old, swapped) = self.compare_and_swap(place, wanted, desired, &mut steps);
                let (to, old) = (self.pointee(expected), self.get(old));
                let (test, report) = (self.get(swapped), self.assign(to, old));
                let nothing = self.sequence(Vec::new());
                steps.push(self.choose(test, nothing, report));
                self.get(swapped)
            }
            (_, &[_, value]) => self.fetch(operation, place, value, c11.is_some())?,
            _ => return None,
        };
        steps.push(self.convert(result, ty));
        Some(self.sequence(steps))
    }

    /// The `__sync` builtins, and those `__atomic` ones that are ordinary calls.
    pub(super) fn atomic_call(&mut self, name: &str, arguments: &[Cursor<'tu>]) -> Option<Expr> {
        let prefixes = ["__sync_", "__atomic_", "__c11_atomic_"];
        let operation = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let operation = operation.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        match operation {
            "synchronize" | "thread_fence" | "signal_fence" => {
                return Some(self.effect(Kind::Barrier));
            }
            "is_lock_free" | "always_lock_free" => {
                return self.frame.at.and_then(|(call, _)| self.evaluated(call));
            }
            _ => {}
        }
        let (mut steps, pointer) =
            (vec![self.effect(Kind::Barrier)], self.value(*arguments.first()?));
        let place = match operation {
            "test_and_set" | "clear" => {
                let byte = self.linker.types.integer(Int::U8);
                self.make(Kind::Deref(pointer.into()), byte)
            }
            _ => self.deref(pointer),
        };
        let place = self.contended(place);
        let result = match (operation, &arguments[1..]) {
            ("lock_release" | "clear", _) => {
                let zero = self.int(0);
                self.assign(place, zero)
            }
            ("test_and_set" | "lock_test_and_set" | "swap", &[value]) => {
                let value =
                    if operation == "test_and_set" { self.int(1) } else { self.value(value) };
                self.update(place, value, true, |_, _, value| value)
            }
            ("val_compare_and_swap" | "bool_compare_and_swap", &[wanted, desired]) => {
                let (wanted, desired) = (self.value(wanted), self.value(desired));
                let (old, swapped) = self.compare_and_swap(place, wanted, desired, &mut steps);
                self.get(if operation.starts_with("val") { old } else { swapped })
            }
            (_, &[value]) => {
                self.fetch(&operation.replacen("_and_", "_", 1), place, value, false)?
            }
            _ => return None,
        };
        steps.push(result);
        Some(self.sequence(steps))
    }

    /// Returns the variables that hold the old value and whether it was replaced.
    fn compare_and_swap(
        &mut self,
        place: Expr,
        wanted: Expr,
        desired: Expr,
        steps: &mut Vec<Expr>,
    ) -> (VariableId, VariableId) {
        let address = self.address(place);
        let [address, wanted, desired] =
            [address, wanted, desired].map(|value| self.keep(value, steps));
        let place = self.pointee(address);
        let old = self.load(place);
        let old = self.keep(old, steps);
        let (found, wanted) = (self.get(old), self.get(wanted));
        let same = self.compare(Relation::Eq, found, wanted);
        let same = self.keep(same, steps);
        let (test, place, desired) = (self.get(same), self.pointee(address), self.get(desired));
        let (store, old_value) = (self.assign(place, desired), self.get(old));
        steps.push(self.choose(test, store, old_value));
        (old, same)
    }

    /// `fetch_add`, `add_fetch` and so on. They wrap, and only C11's scale what is added to a pointer.
    fn fetch(
        &mut self,
        operation: &str,
        place: Expr,
        value: Cursor<'tu>,
        scales: bool,
    ) -> Option<Expr> {
        let before = operation.strip_prefix("fetch_");
        let name = before.or(operation.strip_suffix("_fetch"))?;
        let op = match name {
            "add" => Op::Add,
            "sub" => Op::Sub,
            "and" | "nand" => Op::And,
            "or" => Op::Or,
            "xor" => Op::Xor,
            _ => return None,
        };
        let value = self.value(value);
        Some(self.update(place, value, before.is_some(), |reader, current, value| {
            let types = &mut reader.linker.types;
            let int = match types[current.ty].scalar() {
                Some(Scalar::Int(int)) => Int { signed: false, bits: int.bits.max(8) },
                Some(Scalar::Pointer) if scales => {
                    return reader.offset(current, value, if op == Op::Add { 1 } else { -1 });
                }
                Some(Scalar::Pointer) => types.address_int(),
                _ => return reader.binary(op, current, value),
            };
            let unsigned = types.integer(int);
            let current = reader.convert(current, unsigned);
            let result = reader.binary(op, current, value);
            if name == "nand" { reader.binary_with(Op::Xor, result, -1) } else { result }
        }))
    }
}
