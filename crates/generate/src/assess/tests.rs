use fastrand::Rng;
use logic::{Decision, Expr, Independence, Vector, extends};

use super::pairing::RuledOut;

fn random_expr(rng: &mut Rng, size: usize, next: &mut usize) -> Expr {
    let expr = if size > 1 {
        let left = rng.usize(1..size);
        let parts = vec![random_expr(rng, left, next), random_expr(rng, size - left, next)];
        if rng.bool() { Expr::And(parts) } else { Expr::Or(parts) }
    } else if rng.u8(..12) == 0 {
        Expr::Constant(rng.bool())
    } else {
        *next += 1;
        Expr::Condition(*next - 1)
    };
    if rng.u8(..5) == 0 { Expr::Not(Box::new(expr)) } else { expr }
}

#[test]
fn a_pair_is_forbidden_exactly_when_the_whole_table_holds_none() {
    let mut rng = Rng::with_seed(1);
    let mut verdicts = [0; 2];
    for _ in 0..1500 {
        let size = rng.usize(2..8);
        let held = if rng.u8(..3) == 0 { rng.u8(..) } else { 0 };
        let decision =
            Decision::new(random_expr(&mut rng, size, &mut 0)).holding(|at| held >> at & 1 == 1);
        let count = decision.conditions();
        let all = decision.completions(decision.start(), usize::MAX, |_| false).unwrap();
        let cut = |rng: &mut Rng| -> Vector {
            let (whole, length) = (&all[rng.usize(..all.len())], rng.usize(count / 2..=count));
            (0..count).map(|at| whole[at].filter(|_| at < length)).collect()
        };
        let prefixes: Vec<Vector> = (0..rng.usize(..4)).map(|_| cut(&mut rng)).collect();
        let prefixes: Vec<_> = prefixes.iter().zip(1..).collect();
        let mut ban = || (rng.u8(..14) == 0).then_some(&[0][..]);
        let branches = (0..count).map(|_| [ban(), ban()]).collect();
        let ruled_out = RuledOut { branches, prefixes: &prefixes };
        let possible = |vector: &&Vector| {
            let banned =
                |&(at, value): &(usize, bool)| ruled_out.branches[at][value as usize].is_some();
            !decision.evaluated(vector).iter().any(banned)
                && !prefixes.iter().any(|(prefix, _)| extends(vector, prefix))
        };
        let left: Vec<Vector> = all.iter().filter(possible).cloned().collect();
        for condition in 0..count {
            for kind in [Independence::UniqueCause, Independence::Masking] {
                let none = decision.pairs(&left, condition, kind).next().is_none();
                let forbidden = ruled_out.forbid(&decision, condition, kind).is_some();
                assert_eq!(forbidden, none, "{decision:?} {condition} {kind:?} {left:?}");
                verdicts[usize::from(none)] += 1;
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

#[test]
fn a_decision_with_a_billion_vectors_is_settled() {
    let either = |at: usize| Expr::Or(vec![Expr::Condition(2 * at), Expr::Condition(2 * at + 1)]);
    let decision = Decision::new(Expr::And((0..30).map(either).collect()));
    let mut branches = vec![[None; 2]; 60];
    branches[58][1] = Some(&[7][..]);
    branches[59][1] = Some(&[8][..]);
    let ruled_out = RuledOut { branches, prefixes: &[] };
    assert_eq!(ruled_out.forbid(&decision, 0, Independence::UniqueCause), Some(vec![7, 8]));
}
