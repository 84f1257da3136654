//! The cases of a scenario: rows, inputs and expected values.

mod mcdc;
mod output;

use anyhow::Result;
use sql::{DataSet, Value};

use crate::bind::{Binder, Goal};
use crate::catalog::Catalog;
use crate::find::{self, Failure, Fresh};
use crate::meaning::Tables;
use crate::plan::Typed;
use crate::scope::Scope;
use crate::spec::{Scenario, Spec};
use crate::text::{self, Strings};
use crate::workshop::{self, RETRIES, Workshop};
pub use mcdc::Side;
pub use output::{Report, ScenarioReport};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// One case, in which the precondition holds.
    Given,
    /// Also the cases on both sides of each of its conditions.
    Mcdc,
}

pub struct Case {
    /// Whether the precondition is true.
    pub holds: bool,
    /// One for each of the specification's inputs.
    pub inputs: Vec<Value>,
    pub expect: Vec<(String, Value)>,
    pub data: DataSet,
    /// Whether an engine has confirmed all of this.
    pub checked: bool,
    tables: Tables,
}

pub struct Solution {
    /// The first satisfies the precondition; an error tells why none can.
    pub cases: Result<Vec<Case>, Failure>,
    pub sides: Vec<Side>,
}

/// Solves each scenario. All are checked for faults before any is solved.
pub fn solve(spec: &Spec, criterion: Criterion, workshop: &mut Workshop) -> Result<Vec<Solution>> {
    let catalog = spec.catalog();
    let has_engine = workshop.engine.is_some();
    let tasks =
        spec.scenarios.iter().map(|scenario| Task::new(spec, &catalog, scenario, has_engine));
    let solve = |task: Task| {
        let cases =
            task.case(workshop, &task.given, &task.scenario.given.text).map(|first| vec![first]);
        let mut solution = Solution { cases, sides: Vec::new() };
        if let (Ok(cases), Criterion::Mcdc) = (&mut solution.cases, criterion) {
            solution.sides = mcdc::extend(&task, workshop, cases)?;
        }
        Ok(solution)
    };
    tasks.collect::<Result<Vec<_>>>()?.into_iter().map(solve).collect()
}

struct Task<'a> {
    spec: &'a Spec,
    scenario: &'a Scenario,
    scope: Scope<'a>,
    given: Goal,
    /// `None` where only the engine can compute it.
    expected: Vec<Option<Typed>>,
}

impl<'a> Task<'a> {
    fn new(
        spec: &'a Spec,
        catalog: &'a Catalog<'a>,
        scenario: &'a Scenario,
        has_engine: bool,
    ) -> Result<Self> {
        let given = workshop::goal(catalog, &scenario.given.text)
            .map_err(|fault| spec.error(&scenario.given, &fault))?;
        let bind = |sql: &crate::spec::Sql, optional: bool| match text::expression(
            catalog.dialect,
            &sql.text,
            Strings::Read,
        )
        .and_then(|tree| Binder::new(catalog).value(&tree))
        {
            Err(fault) if fault.unsupported && optional => Ok(None),
            bound => bound.map(Some).map_err(|fault| spec.error(sql, &fault)),
        };
        let expected = scenario
            .expect
            .iter()
            .map(|(_, sql)| bind(sql, has_engine))
            .collect::<Result<Vec<_>>>()?;
        for rows in [&scenario.then, &scenario.otherwise]
            .into_iter()
            .flatten()
            .filter_map(|then| then.rows.as_ref())
        {
            bind(rows, true)?;
        }
        let scope = Scope::new(
            catalog,
            expected.iter().flatten().map(|value| &value.expr).chain([&given.expr]),
        );
        Ok(Self { spec, scenario, scope, given, expected })
    }

    /// A case that meets `goal`, whose SQL is `condition`.
    fn case(&self, workshop: &mut Workshop, goal: &Goal, condition: &str) -> Result<Case, Failure> {
        let mut rejection = String::new();
        for retry in 0..RETRIES {
            let mut fresh = Fresh::new(workshop.seed.wrapping_add(retry));
            let tables = workshop.search(&self.scope, &mut fresh, true, retry).find(goal)?;
            match self.finish(workshop, tables, condition, &mut fresh) {
                Ok(case) => return Ok(case),
                Err(why) => rejection = why,
            }
        }
        Err(Failure::Unknown(rejection))
    }

    fn finish(
        &self,
        workshop: &mut Workshop,
        tables: Tables,
        condition: &str,
        fresh: &mut Fresh,
    ) -> Result<Case, String> {
        let (scope, scenario) = (&self.scope, self.scenario);
        let (data, inputs) = find::complete(scope, &tables, fresh)?;
        let mut machine = scope.machine(&tables);
        let holds = machine.satisfies(&self.given.expr);
        let mut compute =
            |value: &Typed| Some(scope.catalog.value(&machine.evaluate(&value.expr)?, &value.ty));
        let values = self
            .expected
            .iter()
            .map(|value| value.as_ref().and_then(&mut compute).unwrap_or_default());
        let mut expect: Vec<_> =
            scenario.expect.iter().map(|(name, _)| name.clone()).zip(values).collect();

        let spelt = |sql: &str| {
            let tree = text::expression(scope.catalog.dialect, sql, Strings::Kept)
                .map_err(|fault| fault.cause)?;
            Ok::<_, String>(text::with_inputs(
                scope.catalog.dialect,
                tree,
                &self.spec.inputs,
                &inputs,
            ))
        };
        let test = |sql: &str| {
            Ok::<_, String>(format!("SELECT CASE WHEN {} THEN 1 ELSE 0 END", spelt(sql)?))
        };
        let mut queries = vec![test(condition)?, test(&scenario.given.text)?];
        for (_, sql) in &scenario.expect {
            queries.push(format!("SELECT {}", spelt(&sql.text)?));
        }
        let answers = workshop.ask(scope, &data, &queries).transpose()?;
        let checked = answers.is_some();
        if let Some(answers) = answers {
            let answers: Vec<Option<String>> = answers.into_iter().map(Option::flatten).collect();
            let is_true = |index: usize| answers[index].as_deref() == Some("1");
            if !is_true(0) || is_true(1) != holds {
                return Err("the engine does not find the condition true of the rows that were solved for it".into());
            }
            // The engine has the last word, as on the digits of a quotient. Bytes do not survive as text.
            for (((_, value), answer), bound) in
                expect.iter_mut().zip(&answers[2..]).zip(&self.expected)
            {
                let shown = |text: &String| {
                    bound
                        .as_ref()
                        .and_then(|bound| scope.catalog.shown(text, &bound.ty))
                        .unwrap_or(Value::Text(text.clone()))
                };
                if !matches!(value, Value::Bytes(_)) {
                    *value = answer.as_ref().map_or(Value::Null, shown);
                }
            }
        }
        Ok(Case { holds, inputs, expect, data, checked, tables })
    }
}
