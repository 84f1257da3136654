//! The obligations of one decision: both values of each condition, and its independence pair.

use std::cmp::Reverse;

use ir::{ConditionId, Criterion, DecisionId, Event};
use logic::{Expr, Independence, Vector};
use report::{Kind, Obligation, Pair, Row, Status};
use rustc_hash::FxHashMap;

use super::pairing::RuledOut;
use super::{Assessment, Assessor, Shown, listed};

/// The vectors that tests evaluate in each decision, true before false, with those tests.
pub type Vectors = FxHashMap<DecisionId, Vec<(Vector, Vec<usize>)>>;

pub fn vectors(shown: &Shown) -> Vectors {
    let mut vectors = Vectors::default();
    for (event, tests) in shown {
        if let Event::Vector(decision, vector) = event {
            vectors.entry(*decision).or_default().push((vector.clone(), listed(tests)));
        }
    }
    vectors.values_mut().for_each(|rows| rows.sort_by_cached_key(|row| Reverse(row.0.clone())));
    vectors
}

/// One decision, with what is known of it.
struct Table<'a> {
    decision: &'a ir::Decision,
    vectors: Vec<Vector>,
    rows: &'a [Row],
    ruled_out: RuledOut<'a>,
}

impl Assessor<'_> {
    pub(super) fn decision(
        &self,
        id: DecisionId,
        seen: &[(Vector, Vec<usize>)],
        assessment: &mut Assessment,
    ) {
        let decision = &self.program.decisions[id];
        let has_table = !matches!(decision.logic.expr(), Expr::Condition(_));
        let place = |index| has_table.then_some((assessment.decisions.len(), index));
        for (index, &condition) in decision.conditions.iter().enumerate() {
            assessment.obligations.extend([true, false].map(|value| Obligation {
                condition: place(index),
                ..self.event(&Event::Branch(condition, value))
            }));
        }
        if !has_table {
            return;
        }
        let row = |(values, tests): &(Vector, Vec<usize>)| {
            let outcome = decision.logic.outcome(values)?;
            Some(Row { values: values.clone(), outcome, tests: tests.clone() })
        };
        // Beside constants, one condition is the whole vector, and no event repeats that.
        let alone = |value| {
            let [only] = decision.conditions[..] else { return None };
            Some((vec![Some(value)], listed(self.shown.get(&Event::Branch(only, value))?)))
        };
        let alone: Vec<_> = [true, false].into_iter().filter_map(alone).collect();
        let rows: Vec<Row> =
            if alone.is_empty() { seen } else { &alone }.iter().filter_map(row).collect();
        let proved =
            |&id: &ConditionId| [false, true].map(|v| self.exclusions.of(&Event::Branch(id, v)));
        let table = Table {
            decision,
            vectors: rows.iter().map(|row| row.values.clone()).collect(),
            rows: &rows,
            ruled_out: RuledOut {
                branches: decision.conditions.iter().map(proved).collect(),
                prefixes: self.exclusions.prefixes(id),
            },
        };
        let mut conditions = Vec::new();
        for index in 0..decision.conditions.len() {
            let obligation = Obligation { condition: place(index), ..self.pair(&table, index) };
            conditions.push(report::Condition {
                text: obligation.text.clone(),
                held: decision.logic.is_held(index),
                pair: obligation.pair,
            });
            if self.scope.criterion == Criterion::Mcdc {
                assessment.obligations.push(obligation);
            }
        }
        assessment.decisions.push(report::Decision {
            function: self.program.functions[decision.site.function].name.clone(),
            line: decision.site.location.line,
            column: decision.site.location.column,
            text: decision.site.text.clone(),
            expression: decision.logic.expr().clone(),
            conditions,
            rows,
        });
    }

    fn pair(&self, table: &Table, index: usize) -> Obligation {
        let (id, logic) = (table.decision.conditions[index], &table.decision.logic);
        let open = self.open(Kind::Mcdc, &self.program.conditions[id].site);
        if let Some(covered) = self.covered(table, index, Independence::UniqueCause, &open) {
            return covered;
        }
        let forbid = |kind| table.ruled_out.forbid(logic, index, kind);
        let why = |proofs: &[usize]| self.exclusions.reason(proofs, "nothing lets it decide");
        let infeasible = |reason, proofs| Obligation {
            status: Status::Infeasible,
            reason,
            proofs,
            ..open.clone()
        };
        let Some(proofs) = forbid(Independence::UniqueCause) else {
            return Obligation { reason: self.gap(table, index), ..open };
        };
        if let Some(proofs) = forbid(Independence::Masking) {
            return infeasible(why(&proofs), proofs);
        }
        let coupled = format!("no unique-cause pair exists: {}", why(&proofs));
        if self.scope.unique_cause_only {
            return infeasible(coupled, proofs);
        }
        match self.covered(table, index, Independence::Masking, &open) {
            Some(covered) => Obligation { reason: coupled, proofs, ..covered },
            None => {
                let reason = format!("{}; {coupled}", self.gap(table, index));
                Obligation { reason, proofs, ..open }
            }
        }
    }

    /// `open` as covered, if tests hold a pair of this kind.
    fn covered(
        &self,
        table: &Table,
        index: usize,
        independence: Independence,
        open: &Obligation,
    ) -> Option<Obligation> {
        let tests = |rows: [usize; 2]| rows.map(|row| table.rows[row].tests[0]);
        let direct = |rows| tests(rows).iter().any(|&test| self.evidence.tests[test].direct);
        let pairs = table.decision.logic.pairs(&table.vectors, index, independence);
        let mut pairs = pairs.map(<[usize; 2]>::from).peekable();
        let first = *pairs.peek()?;
        let rows = pairs.find(|&rows| !direct(rows)).unwrap_or(first);
        Some(Obligation {
            status: Status::Covered,
            tests: tests(rows).into(),
            hits: if tests(rows)[0] == tests(rows)[1] { 1 } else { 2 },
            pair: Some(Pair { independence, rows }),
            direct_call_only: direct(rows),
            ..open.clone()
        })
    }

    /// Why the tests hold no pair.
    fn gap(&self, table: &Table, index: usize) -> String {
        let decides = |value| {
            let shows =
                |v: &Vector| v[index] == Some(value) && table.decision.logic.decides(v, index);
            table.vectors.iter().any(shows)
        };
        let Some(value) = [true, false].into_iter().find(|&value| !decides(value)) else {
            return "only a masking pair was found, and a unique-cause pair is not proved impossible"
                .to_owned();
        };
        let branch = Event::Branch(table.decision.conditions[index], value);
        match self.shown.contains_key(&branch) {
            true => format!("wherever a test makes it {value}, another condition decides"),
            false => format!("no test makes it {value}: {}", self.miss(&branch)),
        }
    }
}
