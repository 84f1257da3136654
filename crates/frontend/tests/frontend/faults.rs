//! Undefined and unspecified behaviour stays visible in the lowered code.

use ir::*;
use vm::Halt;

use crate::{Sample, function, result, run};

fn outcome(body: &str) -> Result<Option<Word>, Halt> {
    result(
        &Sample::new(format!("#include <string.h>\nint f(void) {{ int one = 1; {body} }}"))
            .program(),
        "f",
    )
}

#[test]
fn faults_are_not_folded_away() {
    for (body, fault) in [
        ("return 2147483647 + 1;", Fault::SignedOverflow),
        ("if (1 / 0) return 1; return 0;", Fault::DivisionByZero),
        ("return (int)1e20;", Fault::BadConversion),
        ("return 3 << 31;", Fault::BadShift),
        ("int x; if (!one) x = 1; return x;", Fault::UninitialisedRead),
        ("goto in; { int x = 1; in: return x; }", Fault::UninitialisedRead),
        ("for (int i = 0;; i++) { int x; if (i) return x; x = 1; }", Fault::UninitialisedRead),
        ("struct { int a[2], b; } s = {0}; return s.a[one + 1];", Fault::OutOfBounds),
        ("struct { int a[2], b[2]; } s; return s.a + 3 * one != 0;", Fault::OutOfBounds),
        ("struct { int a; } *p = 0; return &p->a != 0;", Fault::NullDereference),
        ("char *p = 0; return memchr(p, 0, 0) != 0;", Fault::NullDereference),
        ("__builtin_unreachable();", Fault::Unreachable),
    ] {
        assert_eq!(outcome(body), Err(Halt::Fault(fault)), "{body}");
    }
}

#[test]
fn what_only_looks_like_a_fault_is_none() {
    for body in [
        "int x; if (one) x = 1; return x;",
        "int a[2]; return &a[one + 1] - a - 1;",
        "union { struct { int n, a[1]; } s; int all[4]; } u = { .all = {0, 0, 0, 1} }; return u.s.a[one + 1];",
        "signed char c = 127; c++; return c == -128;",
    ] {
        assert_eq!(outcome(body), Ok(Some(1)), "{body}");
    }
}

#[test]
fn operands_run_in_either_order_only_where_it_may_matter() {
    let program = Sample::new(
        "static int n; static int next(void) { return ++n; } static int pure(int a) { return a + n; }\n\
         static int digits(int a, int b, int c) { return a * 100 + b * 10 + c; }\n\
         int ordered(void) { return digits(next(), n, next()); }\n\
         int plain(void) { int a = 1; n = next() + a; return pure(1) + pure(n); }",
    )
    .program();
    let both = [false, true]
        .map(|reversed| run(&program, function(&program, "ordered"), reversed, &mut ()));
    assert_eq!(both, [Ok(Some(112)), Ok(Some(211))]);
    let plain = program.functions[function(&program, "plain")].code().unwrap();
    assert!(!plain.insts.iter().any(|inst| matches!(inst, Inst::JumpIfReversed { .. })));
}
