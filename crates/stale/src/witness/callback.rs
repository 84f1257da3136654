//! The lambda that stands for an argument that is a function.

use super::shape::Shape;
use crate::names::{decayed, numbered};

/// Its text. If `is_heard`, it shows the driver what it is given, so that the order of calls
/// counts; but equivalent algorithms ask a predicate or a comparison different things.
pub fn lambda(signature: Option<&(String, Vec<String>)>, is_heard: bool) -> String {
    let hear =
        |name: &str| if is_heard { format!("casewright::hear({name}); ") } else { String::new() };
    let Some((result, parameters)) = signature else {
        return format!(
            "[](auto x, auto... y) {{ if constexpr (sizeof...(y) > 0) return ((x < y) && ...); \
             else {{ {}if constexpr (std::is_arithmetic_v<decltype(x)>) return x / 2; else return x; }} }}",
            hear("x")
        );
    };
    let types: Vec<_> = parameters.iter().map(|ty| decayed(ty)).collect();
    let is_number = |ty: &str| Shape::number(ty).is_some();
    let value = match (result.as_str(), &types[..]) {
        ("void", _) => "",
        ("bool", [a, b]) if a == b && (is_number(a) || *a == "std::string") => "a0 < a1",
        ("bool", [a, ..]) if is_number(a) => "a0 > 1",
        (_, [a, b, ..]) if is_number(result) && is_number(a) && is_number(b) => "a0 - a1",
        (_, [a, ..]) if is_number(result) && is_number(a) => "a0 / 2 + 1",
        (_, [a, ..]) if *a == result => "a0",
        _ => "{}",
    };
    let is_effect = result == "void" || result != "bool" && types.len() == 1;
    let heard = (0..types.len()).filter(|_| is_effect).map(|index| hear(&format!("a{index}")));
    format!(
        "[]({}) -> {result} {{ {}return {value}; }}",
        numbered(parameters),
        heard.collect::<String>()
    )
}
