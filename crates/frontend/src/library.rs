//! The C library: what the machine runs itself, and what is modelled in C. The rest are stubs.

use std::sync::LazyLock;

use ir::{Intrinsic, MATH_FUNCTIONS};
use rustc_hash::FxHashMap;

/// Names and texts. Each uses only itself, [`MODEL_HEADER`], intrinsics and later ones.
pub const MODELS: &[(&str, &str)] = &[
    ("scanf.c", include_str!("../models/scanf.c")),
    ("printf.c", include_str!("../models/printf.c")),
    ("numbers.c", include_str!("../models/numbers.c")),
    ("stdlib.c", include_str!("../models/stdlib.c")),
    ("math.c", include_str!("../models/math.c")),
    ("string.c", include_str!("../models/string.c")),
    ("ctype.c", include_str!("../models/ctype.c")),
    ("errno.c", include_str!("../models/errno.c")),
];

pub const MODEL_HEADER: (&str, &str) = ("model.h", include_str!("../models/model.h"));

/// The index in [`MODELS`] of the file that defines `name`.
pub fn model(name: &str) -> Option<usize> {
    /// A public definition starts its line, and has its name before the first bracket.
    fn defined(line: &str) -> Option<&str> {
        let is_public =
            line.starts_with(|c: char| c.is_ascii_alphabetic()) && !line.starts_with("static");
        let (head, _) = line.split_once('(').filter(|_| is_public && !line.ends_with(';'))?;
        head.rsplit([' ', '*']).next()
    }
    static INDEX: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
        let names = |(index, &(_, text)): (usize, &(&str, &'static str))| {
            text.lines().filter_map(defined).map(move |name| (name, index))
        };
        MODELS.iter().enumerate().flat_map(names).collect()
    });
    INDEX.get(name).copied()
}

fn math(name: &str) -> Option<&'static str> {
    let fits = |known: &&str| matches!(name.strip_prefix(known), Some("" | "f" | "l"));
    MATH_FUNCTIONS.iter().copied().find(fits)
}

/// The intrinsic that has this name, and the numbers of parameters that it may have.
fn named(name: &str) -> Option<(Intrinsic, std::ops::RangeInclusive<usize>)> {
    Some(match name {
        "malloc" => (Intrinsic::Malloc, 1..=1),
        "calloc" => (Intrinsic::Calloc, 2..=2),
        "realloc" => (Intrinsic::Realloc, 2..=2),
        "free" => (Intrinsic::Free, 1..=1),
        "memcpy" => (Intrinsic::Memcpy, 3..=3),
        "memmove" => (Intrinsic::Memmove, 3..=3),
        "memset" => (Intrinsic::Memset, 3..=3),
        "memcmp" => (Intrinsic::Memcmp, 3..=3),
        "strcmp" => (Intrinsic::Strcmp, 2..=2),
        "strncmp" => (Intrinsic::Strncmp, 3..=3),
        "exit" | "_exit" | "_Exit" | "quick_exit" | "abort" => (Intrinsic::Exit, 0..=1),
        "__assert_fail"
        | "__assert_perror_fail"
        | "__assert_func"
        | "__assert"
        | "__assert_rtn" => (Intrinsic::AssertFail, 0..=4),
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => (Intrinsic::Setjmp, 1..=2),
        "longjmp" | "_longjmp" | "siglongjmp" => (Intrinsic::Longjmp, 2..=2),
        "casewright_assume" | "klee_assume" | "__VERIFIER_assume" => (Intrinsic::Assume, 1..=1),
        "casewright_format_float" => (Intrinsic::FormatFloat, 4..=4),
        "casewright_parse_float" => (Intrinsic::ParseFloat, 2..=2),
        _ => {
            let name = math(name)?;
            let count = match name {
                "fma" => 3,
                "atan2" | "copysign" | "fmax" | "fmin" | "fmod" | "hypot" | "pow" => 2,
                _ => 1,
            };
            (Intrinsic::Math(name), count..=count)
        }
    })
}

/// The types tell the library's function from one of the user's with the same name, such as a
/// `log` that takes a message.
pub fn intrinsic(name: &str, parameters: &[ir::Scalar], result: ir::Scalar) -> Option<Intrinsic> {
    let (intrinsic, counts) = named(name)?;
    let takes_floats =
        matches!(result, ir::Scalar::Float(_)) && parameters.iter().all(|&it| it == result);
    let fits = takes_floats || !matches!(intrinsic, Intrinsic::Math(_));
    (fits && counts.contains(&parameters.len())).then_some(intrinsic)
}

/// Whether `__builtin_` before `name` means the library's function.
pub fn is_builtin(name: &str) -> bool {
    named(name).is_some() || model(name).is_some() || matches!(name, "printf" | "puts" | "putchar")
}
