//! What `explain` prints.

use std::collections::BTreeMap;
use std::fmt;

use logic::Vector;

use crate::style::{self, HEADING, count, paint};
use crate::table::{letter, truth_table};
use crate::{Decision, Obligation, Status, Tally};

pub struct Explanation {
    pub function: String,
    pub tests: Vec<Test>,
    /// How many of `tests`, from the start, concolic search found when it aimed only at branches.
    pub first_pass: usize,
    pub tables: Vec<Table>,
    pub obligations: Vec<Obligation>,
    /// The line that was asked about, and what reaching it needs; `None` if nothing can.
    pub line: Option<(u32, Option<Ranges>)>,
    /// Parts of the input domain, each with the path that its samples took.
    pub parts: Vec<(Ranges, Vec<String>)>,
    pub unsettled_parts: usize,
}

/// Inputs, each with the values that it may have.
pub type Ranges = Vec<(String, String)>;

pub struct Test {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub path: Vec<String>,
    pub formula: String,
}

pub struct Table {
    pub decision: Decision,
    /// The rows that make up one pair for each condition that can have one.
    pub needed: Vec<Vector>,
    /// How many conditions have a pair among the tests of the first pass.
    pub first_pass_pairs: usize,
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, test) in self.tests.iter().enumerate() {
            if index == self.first_pass {
                heading(out, "Tests added to meet the criterion")?;
            } else if index == 0 {
                heading(out, format_args!("Tests of {} from concolic search", self.function))?;
            }
            writeln!(out, "  test {}", index + 1)?;
            writeln!(out, "    inputs   {}", list(&test.inputs))?;
            writeln!(out, "    output   {}", list(&test.outputs))?;
            writeln!(out, "    path     {}", list(&test.path))?;
            writeln!(out, "    formula  {}", test.formula)?;
        }
        self.tables.iter().try_for_each(|table| self.table(out, table))?;
        self.domain(out)?;
        heading(out, "Obligations")?;
        for gap in self.obligations.iter().filter(|o| o.status != Status::Covered) {
            let status = paint(style::of(gap.status), gap.status);
            writeln!(out, "  {status} at line {}: {}: {}", gap.line, gap.demand(), gap.reason)?;
        }
        writeln!(out, "  {}", self.obligations.iter().map(|o| o.status).collect::<Tally>())
    }
}

fn heading(out: &mut fmt::Formatter, text: impl fmt::Display) -> fmt::Result {
    writeln!(out, "\n{}", paint(HEADING, text))
}

fn list(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

fn ranges(ranges: &Ranges) -> String {
    let range = |(input, values): &(String, String)| match values.starts_with('[') {
        true => format!("{input} in {values}"),
        false if values == "any" => format!("any {input}"),
        false => format!("{input} = {values}"),
    };
    match ranges.as_slice() {
        [] => "any input".to_owned(),
        all => all.iter().map(range).collect::<Vec<_>>().join(", "),
    }
}

/// A row's number in the full truth table, from all true; `None` if it skips a condition.
fn row_number(values: &Vector) -> Option<u64> {
    let bit =
        |number: u64, value: &Option<bool>| number.checked_mul(2)?.checked_add((!(*value)?).into());
    values.iter().try_fold(0, bit)?.checked_add(1)
}

impl Explanation {
    fn table(&self, out: &mut fmt::Formatter, table: &Table) -> fmt::Result {
        let Table { decision, needed, first_pass_pairs } = table;
        let rows = &decision.rows;
        let is_full =
            rows.iter().map(|row| &row.values).chain(needed).all(|v| row_number(v).is_some());
        let label = |values: &Vector| {
            let position =
                || rows.iter().position(|row| row.values == *values).map(|at| at as u64 + 1);
            let number = if is_full { row_number(values) } else { position() };
            number.map_or_else(|| values.iter().map(|&v| letter(v)).collect(), |n| n.to_string())
        };
        heading(out, format_args!("Decision at line {}: {}", decision.line, decision.text))?;
        let text =
            truth_table(decision, |row| label(&rows[row].values), |test| (test + 1).to_string());
        out.write_str(&text)?;
        if needed.is_empty() {
            return Ok(());
        }
        writeln!(
            out,
            "  MC/DC needs rows {}.",
            needed.iter().map(label).collect::<Vec<_>>().join(", ")
        )?;
        let all_pairs =
            decision.conditions.iter().filter(|condition| condition.pair.is_some()).count();
        let mut stages = vec![(self.first_pass, *first_pass_pairs), (self.tests.len(), all_pairs)];
        stages.dedup();
        for (tests, pairs) in stages {
            let held =
                rows.iter().filter(|row| row.tests[0] < tests && needed.contains(&row.values));
            let held = held.count();
            writeln!(
                out,
                "  With {}: {held} of {} rows ({}%), {pairs} of {} conditions.",
                count(tests, "test"),
                needed.len(),
                100 * held / needed.len(),
                decision.conditions.len(),
            )?;
        }
        Ok(())
    }

    fn domain(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some((line, needs)) = &self.line {
            heading(out, format_args!("Inputs that line {line} needs"))?;
            writeln!(out, "  {}", needs.as_ref().map_or("no input reaches it".into(), ranges))?;
        }
        if self.parts.is_empty() {
            return Ok(());
        }
        heading(out, "Partition of the input domain, by sampling")?;
        let mut by_path = BTreeMap::<&[String], Vec<&Ranges>>::new();
        self.parts.iter().for_each(|(part, path)| by_path.entry(path).or_default().push(part));
        for (path, parts) in by_path {
            writeln!(out, "  path {}", list(path))?;
            parts.into_iter().try_for_each(|part| writeln!(out, "    {}", ranges(part)))?;
        }
        match self.unsettled_parts {
            0 => Ok(()),
            more => {
                writeln!(out, "  and {} whose samples may take several paths", count(more, "part"))
            }
        }
    }
}
