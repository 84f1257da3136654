//! One table's rows, one at a time. A row is drawn; if it breaks a constraint it is repaired by
//! local search; only if that fails is the solver asked.

use std::hash::Hasher;

use fastrand::Rng;
use query::RowRules;
use rustc_hash::FxHashSet;
use sql::{ColumnId, Row, Table, TableId, Value};

use super::Job;
use super::checks::{Condition, Move};
use super::layout::{Draw, Layout, Unique, Unit};
use super::parents::Parents;

/// One value in this many of an optional column is NULL.
const NULL_ODDS: u8 = 10;
/// After this many rows from the solver, their values are used again.
const SOLVED_ROWS: usize = 40;
/// How often the solver may fail on a table before it is no longer asked.
const SOLVER_FAILURES: usize = 3;
/// What a failed repair costs, where a draw that merely repeats a key costs 1.
const FAILED_REPAIR: u64 = 100;
/// After failures that cost this much, any part of a key may be changed.
const PATIENCE: u64 = 20;

struct Test<'a> {
    condition: &'a Condition,
    /// `None` if it is not understood.
    rules: Option<RowRules<'a>>,
    units: Vec<Unit>,
    moves: Vec<Move<'a>>,
}

/// A row, and for each reference the parent that it was given.
#[derive(Clone)]
pub struct Draft {
    pub row: Row,
    pub chosen: Vec<Option<usize>>,
}

pub struct Maker<'a> {
    job: &'a Job<'a>,
    id: TableId,
    table: &'a Table,
    layout: Layout,
    rules: RowRules<'a>,
    tests: Vec<Test<'a>>,
    /// For each unique key, the hashes of the values that rows have taken.
    taken: Vec<FxHashSet<u64>>,
    rng: Rng,
    /// How many rows were there, or have been drawn.
    counter: u64,
    solved: Vec<Row>,
    solver_failures: usize,
    /// The engine refuses rows as they are planned, so all that can vary does.
    pub varied: bool,
}

impl<'a> Maker<'a> {
    pub fn new(job: &'a Job<'a>, id: TableId, layout: Layout) -> Self {
        let table = &job.schema.tables[id];
        let test = |condition: &'a Condition| Test {
            condition,
            rules: (job.catalog.unread(condition.probe).is_empty())
                .then(|| RowRules::new(job.catalog, condition.probe)),
            units: layout.units(table, &condition.columns),
            moves: condition.hints.iter().map(|hint| Move::new(job.catalog, hint)).collect(),
        };
        let mut maker = Self {
            job,
            id,
            table,
            rules: RowRules::new(job.catalog, id),
            tests: job.dissected.tables[id].conditions.iter().map(test).collect(),
            taken: vec![FxHashSet::default(); layout.uniques.len()],
            layout,
            rng: Rng::with_seed(Rng::with_seed(job.seed).u64(..).wrapping_add((id as u64) << 40)),
            counter: table.existing.len() as u64,
            solved: Vec::new(),
            solver_failures: 0,
            varied: false,
        };
        for row in &table.existing {
            let hashes = maker.hashes(row);
            maker.take(&hashes);
        }
        maker
    }

    /// An error is why there are no more rows.
    pub fn next(&mut self, parents: &[Parents]) -> Result<Draft, String> {
        let budget = 30 * FAILED_REPAIR + self.counter.min(1 << 20);
        let mut spent = 0;
        loop {
            let mut draft = self.draw(parents);
            self.counter += 1;
            match self.settle(&mut draft, parents, spent > PATIENCE) {
                Ok(()) => return Ok(draft),
                Err((cost, why)) if spent + cost > budget => return Err(why),
                Err((cost, _)) => spent += cost,
            }
        }
    }

    fn draw(&mut self, parents: &[Parents]) -> Draft {
        let (counter, varied, rng) = (self.counter, self.varied, &mut self.rng);
        let value = |(draw, source): (&Option<Draw>, &super::source::Source)| match draw {
            None => Value::Null,
            Some(Draw::Counting { stride }) => source.nth(counter / stride),
            Some(Draw::Fixed(_)) if varied && rng.bool() => source.any(rng),
            Some(Draw::Fixed(value)) => value.clone(),
            Some(Draw::Any { sparse: true }) if rng.u8(..NULL_ODDS) == 0 => Value::Null,
            Some(Draw::Any { .. }) if varied && rng.bool() => source.nth(rng.u64(..1000)),
            Some(Draw::Any { .. }) => source.any(rng),
        };
        let row = self.layout.draws.iter().zip(&self.layout.sources).map(value).collect();
        let mut draft = Draft { row, chosen: vec![None; self.layout.links.len()] };
        // A row may refer to itself, so its own key comes first.
        for to_self in [false, true] {
            for (index, key) in self.table.foreign_keys.iter().enumerate() {
                let link = self.layout.links[index].as_ref();
                let Some(link) = link.filter(|_| (key.parent == self.id) == to_self) else {
                    continue;
                };
                let count = parents[key.parent].count();
                let wanted = match link.draw {
                    _ if count == 0 => None,
                    Draw::Fixed(_) => None,
                    Draw::Counting { stride } if !varied => {
                        let place = (counter / stride) as usize;
                        Some(place.saturating_sub(usize::from(to_self)) % count)
                    }
                    Draw::Any { sparse: true }
                        if !link.optional.is_empty() && self.rng.u8(..NULL_ODDS) == 0 =>
                    {
                        None
                    }
                    _ => Some(self.rng.usize(..count)),
                };
                self.link(&mut draft, index, wanted, parents);
            }
        }
        // With a condition that cannot be evaluated, what its text suggests is the best guess.
        for test in self.tests.iter().filter(|test| test.rules.is_none()) {
            let Some(step) = self.rng.choice(&test.moves) else { continue };
            let column = step.suggestion.column;
            if step.is_shape()
                && test.units.contains(&Unit::Column(column))
                && !draft.row[column].is_null()
            {
                let value =
                    step.value(&draft.row, &self.layout.sources[column], true, &mut self.rng);
                value.into_iter().for_each(|value| draft.row[column] = value);
            }
        }
        draft
    }

    /// Points a reference at a parent row. If it shares columns with references already set, the
    /// next parent that agrees with them is taken.
    fn link(&self, draft: &mut Draft, index: usize, wanted: Option<usize>, parents: &[Parents]) {
        let (key, Some(link)) = (&self.table.foreign_keys[index], &self.layout.links[index]) else {
            return;
        };
        let (parents, pairs) = (&parents[key.parent], key.columns.iter().zip(&key.parent_columns));
        let to_self = key.parent == self.id;
        let held = |column: &ColumnId| {
            let mut others = self.table.foreign_keys.iter().zip(&draft.chosen).enumerate();
            others.any(|(at, (other, set))| {
                at != index && set.is_some() && other.columns.contains(column)
            })
        };
        let agrees = |&parent: &usize| {
            pairs.clone().all(|(own, &theirs)| {
                let kept = (link.shared.contains(own) && held(own)) || (to_self && *own == theirs);
                !kept || draft.row[*own] == *parents.value(parent, theirs)
            })
        };
        let count = parents.count();
        let found =
            wanted.and_then(|from| (from..from + count.min(2000)).map(|n| n % count).find(agrees));
        let found = found.or(wanted.filter(|_| link.optional.is_empty() && !to_self));
        draft.chosen[index] = found;
        for (&own, &theirs) in pairs {
            match found {
                Some(parent) => draft.row[own] = parents.value(parent, theirs).clone(),
                None if link.optional.contains(&own) => draft.row[own] = Value::Null,
                None if to_self && link.optional.is_empty() => {
                    draft.row[own] = draft.row[theirs].clone()
                }
                None => {}
            }
        }
    }

    /// A reference that another has overwritten, or whose parent's key does not suit its columns.
    fn broken_reference(&self, draft: &Draft, parents: &[Parents]) -> Option<usize> {
        self.table.foreign_keys.iter().zip(&draft.chosen).position(|(key, chosen)| {
            let mut pairs = key.columns.iter().zip(&key.parent_columns);
            chosen.is_some_and(|parent| {
                pairs.any(|(&own, &theirs)| match &draft.row[own] {
                    Value::Null => !self.table.columns[own].nullable,
                    value => {
                        value != parents[key.parent].value(parent, theirs)
                            || !super::source::fits(value, &self.table.columns[own].ty)
                    }
                })
            })
        })
    }

    /// Makes `draft` valid and takes its keys. An error is its cost and the constraint in the way.
    fn settle(
        &mut self,
        draft: &mut Draft,
        parents: &[Parents],
        bold: bool,
    ) -> Result<(), (u64, String)> {
        let mut why = String::new();
        for _ in 0..if bold { 30 } else { 8 } {
            self.meet_checks(draft, parents).map_err(|why| (FAILED_REPAIR, why))?;
            let hashes = self.hashes(&draft.row);
            let clash =
                |at: &usize| hashes[*at].is_some_and(|hash| self.taken[*at].contains(&hash));
            let mut units = if let Some(index) = self.broken_reference(draft, parents) {
                why = format!("no parent row suits {}", self.table.foreign_keys[index].name);
                (0..self.layout.links.len()).map(Unit::Reference).collect()
            } else if let Some(at) = (0..hashes.len()).find(clash) {
                why = format!("no further value was found for {}", self.layout.uniques[at].name);
                self.layout.uniques[at].units.clone()
            } else {
                self.take(&hashes);
                if self.table.stored().count() < draft.row.len() {
                    self.rules.generate(&mut draft.row);
                }
                return Ok(());
            };
            units.retain(|&unit| {
                bold || matches!(self.layout.draw_of(unit), Some(Draw::Any { .. }))
            });
            let Some(unit) = self.rng.choice(units) else { return Err((1, why)) };
            self.change(draft, unit, parents, bold, true);
        }
        Err((if bold { 10 } else { 2 }, why))
    }

    fn hashes(&self, row: &[Value]) -> Vec<Option<u64>> {
        let hash = |unique: &Unique| {
            if let Some(index) = unique.computed {
                return self.rules.key(index, row);
            }
            // A clash of two 64-bit hashes only costs another draw.
            let mut state = std::hash::DefaultHasher::new();
            for &column in &unique.columns {
                let value =
                    Some(&row[column]).filter(|value| unique.nulls_equal || !value.is_null())?;
                value.hash_under(&self.table.columns[column].collation, &mut state);
            }
            Some(state.finish())
        };
        self.layout.uniques.iter().map(hash).collect()
    }

    /// Frees the keys of a row that the engine refused.
    pub fn release(&mut self, row: &[Value]) {
        let hashes = self.hashes(row);
        for (taken, hash) in self.taken.iter_mut().zip(hashes) {
            hash.map(|hash| taken.remove(&hash));
        }
    }

    fn take(&mut self, hashes: &[Option<u64>]) {
        self.taken.iter_mut().zip(hashes).for_each(|(taken, hash)| taken.extend(hash));
    }

    /// Gives `unit` another value at random: from all of its type if `widely`, else a usual one.
    fn change(
        &mut self,
        draft: &mut Draft,
        unit: Unit,
        parents: &[Parents],
        nulls: bool,
        widely: bool,
    ) {
        let null = nulls && self.rng.u8(..3) == 0;
        match unit {
            Unit::Column(column) => {
                let source = &self.layout.sources[column];
                draft.row[column] = if null && self.layout.may_be_null(self.table, column) {
                    Value::Null
                } else if widely {
                    source.nth(self.rng.u64(..1000 + 4 * self.job.rows))
                } else {
                    source.any(&mut self.rng)
                };
            }
            Unit::Reference(index) => {
                let Some(link) = &self.layout.links[index] else { return };
                let count = parents[self.table.foreign_keys[index].parent].count();
                let without = count == 0 || (null && !link.optional.is_empty());
                let in_step = self.job.plan.aligned[self.id] && draft.chosen[index].is_none();
                let next = (self.counter - 1) as usize;
                let wanted = (!without)
                    .then(|| if in_step { next % count } else { self.rng.usize(..count) });
                self.link(draft, index, wanted, parents);
            }
        }
    }

    fn meet_checks(&mut self, draft: &mut Draft, parents: &[Parents]) -> Result<(), String> {
        if self.tests.is_empty() || self.rules.broken_check(&draft.row).is_none() {
            return Ok(());
        }
        if self.solved.len() >= SOLVED_ROWS && self.reuse(&mut draft.row) {
            return Ok(());
        }
        let Some(broken) = self.search(draft, parents) else { return Ok(()) };
        if self.solve(&mut draft.row) {
            return Ok(());
        }
        Err(format!("no further row was found that passes {}", self.tests[broken].condition.name))
    }

    /// Changes one column of a false condition at a time, and seldom keeps a change that makes more
    /// of them false. Returns one that is still false in the end.
    fn search(&mut self, draft: &mut Draft, parents: &[Parents]) -> Option<usize> {
        let broken_in = |tests: &[Test], row: &Row, known: &[usize], changed: Option<Unit>| {
            let is_broken = |at: &usize| match &tests[*at] {
                test if changed.is_some_and(|unit| !test.units.contains(&unit)) => {
                    known.contains(at)
                }
                test => test.rules.as_ref().is_some_and(|rules| rules.broken_check(row).is_some()),
            };
            (0..tests.len()).filter(is_broken).collect::<Vec<_>>()
        };
        let mut broken = broken_in(&self.tests, &draft.row, &[], None);
        for step in 0..150 + 40 * broken.len() {
            let test = &self.tests[*self.rng.choice(&broken)?];
            let before = draft.clone();
            let free = |step: &&Move| test.units.contains(&Unit::Column(step.suggestion.column));
            let hinted = self.rng.choice(&test.moves).filter(free).filter(|_| self.rng.u8(..3) > 0);
            let unit = if let Some(step) = hinted {
                let column = step.suggestion.column;
                let value =
                    step.value(&draft.row, &self.layout.sources[column], false, &mut self.rng);
                value.into_iter().for_each(|value| draft.row[column] = value);
                None
            } else {
                let Some(&unit) = self.rng.choice(&test.units) else { break };
                // A column on its own is seldom best mended by leaving it out.
                let nulls = test.units.len() > 1 || test.moves.is_empty() || step > 30;
                self.change(draft, unit, parents, nulls, false);
                Some(unit).filter(|unit| matches!(unit, Unit::Column(_)))
            };
            let after = broken_in(&self.tests, &draft.row, &broken, unit);
            if after.len() <= broken.len() || self.rng.u8(..8) == 0 {
                broken = after;
            } else {
                *draft = before;
            }
        }
        broken.first().copied()
    }

    fn linked_columns(&self) -> Vec<ColumnId> {
        self.table.foreign_keys.iter().flat_map(|key| key.columns.clone()).collect()
    }

    /// The columns that make a row differ from the others.
    fn fixed_columns(&self) -> Vec<ColumnId> {
        let counts = |&id: &ColumnId| matches!(self.layout.draws[id], Some(Draw::Counting { .. }));
        (0..self.table.columns.len()).filter(counts).chain(self.linked_columns()).collect()
    }

    fn solve(&mut self, row: &mut Row) -> bool {
        if self.solver_failures >= SOLVER_FAILURES + self.solved.len() {
            return false;
        }
        let mut solver = self.job.solver.borrow_mut();
        let Some(solver) = solver.as_mut() else { return false };
        let seed = self.rng.u64(..);
        let mut mend = |fixed: Vec<_>| self.rules.mend(solver, row, &fixed, seed);
        let mended = mend(self.fixed_columns()) || mend(self.linked_columns());
        if !mended {
            self.solver_failures += 1;
        } else if self.solved.len() < SOLVED_ROWS {
            self.solved.push(row.clone());
        }
        mended
    }

    fn reuse(&mut self, row: &mut Row) -> bool {
        let (model, fixed) =
            (&self.solved[self.rng.usize(..self.solved.len())], self.fixed_columns());
        for column in self.rules.checked_columns().filter(|column| !fixed.contains(column)) {
            row[column] = model[column].clone();
        }
        self.rules.broken_check(row).is_none()
    }
}
