//! The values that a test passed, as far as a trace shows them.

use super::shape::Shape;
use super::value::Value;
use crate::code::{Declaration, Kind};
use crate::names::{Name, decayed};

/// The arguments of a traced call that were in its registers.
pub fn arguments(registers: &[u64], name: &Name, declaration: &Declaration) -> Vec<Option<Value>> {
    // An object that is returned may take a register too.
    let result = decayed(&declaration.result);
    let is_simple = result == "void"
        || result.ends_with('*')
        || declaration.result.ends_with('&')
        || Shape::number(result).is_some();
    let mut is_known = is_simple && registers.len() == 10;
    let (integers, reals) = registers.split_at(registers.len().min(6));
    let mut integers =
        integers.iter().skip(usize::from(!matches!(declaration.kind, Kind::Free | Kind::Static)));
    let mut reals = reals.iter();
    let mut argument = |ty: &String| match Shape::number(ty) {
        _ if !is_known => None,
        Some(Shape::Real) if ty == "float" => {
            Some(Value::Real(f32::from_bits(*reals.next()? as u32).into()))
        }
        Some(Shape::Real) if ty == "double" => Some(Value::Real(f64::from_bits(*reals.next()?))),
        Some(shape) if shape != Shape::Real => {
            Some(Value::fitted((*integers.next()?).into(), &shape))
        }
        _ if ty.ends_with(['*', '&']) => (*integers.next()? == 0).then_some(Value::Null),
        _ => {
            is_known = false;
            None
        }
    };
    name.parameters.iter().map(&mut argument).collect()
}
