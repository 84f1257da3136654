//! Queries over relations in which each row is present under some condition.

use super::{Domain, Index, Machine, Row, align};
use crate::plan::{
    Aggregate, Comparison, Expr, Fold, From, Grouping, Join, JoinKind, Query, Sort, Typed,
};

/// One row of a FROM clause: a row of each of its sources.
pub struct Binding<D: Domain> {
    pub present: D::Bool,
    pub rows: Vec<(usize, Option<Row<D>>)>,
}

impl<D: Domain> Binding<D> {
    pub fn of(source: usize, (present, row): (D::Bool, Row<D>)) -> Self {
        Self { present, rows: vec![(source, Some(row))] }
    }

    pub fn nulls(from: &From) -> Self {
        let rows = from.sources().into_iter().map(|source| (source, None)).collect();
        Self { present: D::TRUE, rows }
    }

    pub fn beside(&self, other: &Self, present: D::Bool) -> Self {
        Self { present, rows: [&self.rows[..], &other.rows].concat() }
    }
}

/// For each binding, the values of some expressions.
pub(super) type Columns<D> = Vec<Vec<<D as Domain>::Value>>;

impl<D: Domain> Machine<D> {
    pub fn enter(&mut self, binding: &Binding<D>) {
        binding.rows.iter().for_each(|(source, row)| self.set_row(*source, row.clone()));
    }

    pub fn first_row(&mut self, query: &Query) -> (D::Bool, D::Value) {
        let (mut found, mut first) = (D::FALSE, self.null());
        let scalar = query.outputs.first().is_some_and(|o| o.expr != Expr::NULL);
        for (present, row) in self.query(query) {
            if scalar {
                let second = self.domain.and(found, present);
                self.domain.fail(self.domain.and(self.reached, second));
                first = self.domain.choose(present, &row[0], &first);
            }
            found = self.domain.or(found, present);
        }
        (found, first)
    }

    pub fn query(&mut self, query: &Query) -> Vec<(D::Bool, Row<D>)> {
        let mut bindings = self.groups(query);
        if let Some(grouping) = &query.grouping {
            self.keep(&mut bindings, &grouping.having);
        }
        if !query.windows.is_empty() {
            let values: Vec<_> = query.windows.iter().map(|w| self.window(&bindings, w)).collect();
            for (index, binding) in bindings.iter_mut().enumerate() {
                let row = values.iter().map(|window| window[index].clone()).collect();
                binding.rows.push((query.window_source(), Some(row)));
            }
            self.keep(&mut bindings, &query.picks);
        }
        let outputs = self.columns(&bindings, &query.outputs);
        let mut present: Vec<_> = bindings.iter().map(|binding| binding.present).collect();
        if query.distinct {
            present = self.firsts(&present, &query.outputs, &outputs);
        }
        if query.is_cut() {
            present = self.cut(query, &bindings, &present);
        }
        let rows = present.into_iter().zip(outputs).filter(|row| row.0 != D::FALSE);
        rows.map(|(present, row)| (present, row.into())).collect()
    }

    /// The rows that pass WHERE, or their groups before HAVING.
    pub fn groups(&mut self, query: &Query) -> Vec<Binding<D>> {
        let mut bindings = self.rows_of(&query.from);
        self.keep(&mut bindings, &query.filter);
        match &query.grouping {
            Some(grouping) => self.group(query, grouping, &bindings),
            None => bindings,
        }
    }

    pub fn keep(&mut self, bindings: &mut Vec<Binding<D>>, conjuncts: &[Expr]) {
        bindings.retain_mut(|binding| {
            self.enter(binding);
            let holds = self.when(binding.present, |machine| machine.holds(conjuncts));
            binding.present = self.domain.and(binding.present, holds);
            binding.present != D::FALSE && !self.domain.exhausted()
        });
    }

    pub fn rows_of(&mut self, from: &From) -> Vec<Binding<D>> {
        let (source, rows) = match from {
            From::Unit => return vec![Binding { present: D::TRUE, rows: Vec::new() }],
            From::Join(join) => return self.join(join),
            From::Table { source, table } => (source, self.domain.table(*table)),
            From::Latest { source, .. } => (source, self.latest.clone()),
            From::Derived { source, branches } => {
                let mut rows = Vec::new();
                for branch in branches {
                    match branch.recursion {
                        Some(how) => rows = self.recur(how, rows, branch),
                        None => rows.extend(self.query(branch)),
                    }
                }
                (source, rows)
            }
        };
        rows.into_iter().map(|row| Binding::of(*source, row)).collect()
    }

    fn join(&mut self, join: &Join) -> Vec<Binding<D>> {
        let lefts = self.rows_of(&join.left);
        let mut rights = if join.lateral { Vec::new() } else { self.rows_of(&join.right) };
        let mut right_matched = vec![D::FALSE; rights.len()];
        let equated = join.equated();
        let key = |machine: &mut Self, side: usize| {
            let (columns, collation) = equated?;
            let value = machine.value(columns[side]);
            machine.key([(&value, collation)])
        };
        let mut index = Index::new(rights.len(), |row| {
            self.enter(&rights[row]);
            key(self, 1)
        });
        let mut joined = Vec::new();
        for left in &lefts {
            if self.domain.exhausted() {
                break;
            }
            self.enter(left);
            if join.lateral {
                rights = self.rows_of(&join.right);
                right_matched = vec![D::FALSE; rights.len()];
                index = Index::new(rights.len(), |_| None);
            }
            let (mut left_matched, start) = (D::FALSE, joined.len());
            for row in index.rows(|| key(self, 0)) {
                let (right, right_matched) = (&rights[row], &mut right_matched[row]);
                self.enter(right);
                let both = self.domain.and(left.present, right.present);
                let on = self.when(both, |machine| machine.holds(&join.on));
                let present = self.domain.and(both, on);
                if present != D::FALSE {
                    joined.push(left.beside(right, present));
                }
                if join.kind != JoinKind::Inner {
                    left_matched = self.domain.or(left_matched, present);
                    *right_matched = self.domain.or(*right_matched, present);
                }
            }
            if join.kind != JoinKind::Inner
                && let Some(alone) = self.alone(left, left_matched, &join.right)
            {
                match joined.get_mut(start) {
                    Some(first) => self.share(first, &alone),
                    None => joined.push(alone),
                }
            }
        }
        if join.kind == JoinKind::Full {
            let pairs = rights.iter().zip(right_matched);
            joined.extend(pairs.filter_map(|(row, matched)| self.alone(row, matched, &join.left)));
        }
        joined
    }

    /// Lets a row with a partner stand for the same row without one too, since they are never both
    /// present. A chain of outer joins would otherwise double the rows at each step.
    fn share(&mut self, paired: &mut Binding<D>, alone: &Binding<D>) {
        let null = self.null();
        for (own, other) in paired.rows.iter_mut().zip(&alone.rows) {
            if let (Some(row), None) = (&mut own.1, &other.1) {
                *row = row
                    .iter()
                    .map(|value| self.domain.choose(paired.present, value, &null))
                    .collect();
            }
        }
        paired.present = self.domain.or(paired.present, alone.present);
    }

    fn alone(&self, row: &Binding<D>, matched: D::Bool, other: &From) -> Option<Binding<D>> {
        let present = self.domain.and(row.present, self.domain.not(matched));
        (present != D::FALSE).then(|| row.beside(&Binding::nulls(other), present))
    }

    pub(super) fn columns<'a>(
        &mut self,
        bindings: &[Binding<D>],
        expressions: impl IntoIterator<Item = &'a Typed> + Clone,
    ) -> Columns<D> {
        let row = |binding: &Binding<D>| {
            self.enter(binding);
            let each = expressions.clone().into_iter();
            self.when(binding.present, |m| each.map(|typed| m.value(&typed.expr)).collect())
        };
        bindings.iter().map(row).collect()
    }

    /// Whether `when` holds and two rows of values are alike.
    pub(super) fn alike(
        &mut self,
        when: D::Bool,
        types: &[Typed],
        a: &[D::Value],
        b: &[D::Value],
    ) -> D::Bool {
        let mut all = when;
        for (index, typed) in types.iter().enumerate() {
            if all == D::FALSE || self.domain.exhausted() {
                return D::FALSE;
            }
            let same = self.same(typed.ty.collation(), &a[index], &b[index]);
            all = self.domain.and(all, same);
        }
        all
    }

    /// Which rows are present and unlike every earlier one.
    pub(super) fn firsts(
        &mut self,
        present: &[D::Bool],
        types: &[Typed],
        rows: &Columns<D>,
    ) -> Vec<D::Bool> {
        let mut firsts = present.to_vec();
        let alike = Index::new(rows.len(), |row| self.key_of(&rows[row], types));
        for (index, first) in firsts.iter_mut().enumerate() {
            for earlier in
                alike.rows(|| self.key_of(&rows[index], types)).take_while(|&row| row < index)
            {
                if *first == D::FALSE || self.domain.exhausted() {
                    break;
                }
                let repeats = self.alike(present[earlier], types, &rows[earlier], &rows[index]);
                *first = self.domain.and(*first, self.domain.not(repeats));
            }
        }
        firsts
    }

    fn group(
        &mut self,
        query: &Query,
        grouping: &Grouping,
        rows: &[Binding<D>],
    ) -> Vec<Binding<D>> {
        let present: Vec<_> = rows.iter().map(|row| row.present).collect();
        let arguments: Vec<_> =
            grouping.aggregates.iter().map(|each| self.columns(rows, [&each.argument])).collect();
        let summary = |machine: &mut Self, members: &[D::Bool], present| {
            let each = grouping.aggregates.iter().zip(&arguments);
            let row = each.map(|(how, values)| machine.aggregate(how, members, values)).collect();
            Binding::of(query.aggregate_source(), (present, row))
        };
        if grouping.keys.is_empty() {
            let nulls = Binding::nulls(&query.from);
            let first = rows.first().filter(|row| row.present == D::TRUE).unwrap_or(&nulls);
            return vec![first.beside(&summary(self, &present, D::TRUE), D::TRUE)];
        }
        let keys = self.columns(rows, &grouping.keys);
        let firsts = self.firsts(&present, &grouping.keys, &keys);
        let alike = Index::new(rows.len(), |row| self.key_of(&keys[row], &grouping.keys));
        let mut groups = Vec::new();
        for (index, first) in firsts.into_iter().enumerate().filter(|row| row.1 != D::FALSE) {
            let mut members = vec![D::FALSE; rows.len()];
            members[index] = D::TRUE;
            for later in
                alike.rows(|| self.key_of(&keys[index], &grouping.keys)).filter(|&row| row > index)
            {
                members[later] =
                    self.alike(present[later], &grouping.keys, &keys[index], &keys[later]);
            }
            groups.push(rows[index].beside(&summary(self, &members, first), first));
        }
        groups
    }

    pub(super) fn aggregate(
        &mut self,
        how: &Aggregate,
        members: &[D::Bool],
        rows: &Columns<D>,
    ) -> D::Value {
        let domain = &self.domain;
        let counts =
            |(&member, row): (_, &Vec<_>)| domain.and(member, domain.not(domain.is_null(&row[0])));
        let mut counted: Vec<_> = members.iter().zip(rows).map(counts).collect();
        if how.distinct {
            counted = self.firsts(&counted, std::slice::from_ref(&how.argument), rows);
        }
        let values = counted.iter().zip(rows).filter(|row| *row.0 != D::FALSE);
        let values = values.map(|(&counts, row)| (counts, &row[0]));
        let domain = &self.domain;
        match how.fold {
            Fold::Count => self.count(values.map(|value| value.0)),
            Fold::Sum => {
                let (mut total, mut none) = ((domain.int(0), domain.int(1)), D::TRUE);
                for (counts, value) in values {
                    let (sum, part, denominator) = align(domain, total, domain.fraction(value));
                    let part = domain.choose_int(counts, part, domain.int(0));
                    total = (domain.sum(&[sum, part]), denominator);
                    none = domain.and(none, domain.not(counts));
                }
                domain.number(none, total)
            }
            Fold::Min | Fold::Max => {
                let mut best = self.null();
                for (counts, value) in values {
                    let (a, b) =
                        if how.fold == Fold::Min { (value, &best) } else { (&best, value) };
                    let better = self.compare(Comparison::Less, how.argument.ty.collation(), a, b);
                    let better = self.domain.or(self.domain.is_null(&best), better);
                    best = self.domain.choose(self.domain.and(counts, better), value, &best);
                }
                best
            }
        }
    }

    pub(super) fn count(&self, truths: impl Iterator<Item = D::Bool>) -> D::Value {
        let ones: Vec<_> = truths.map(|truth| self.domain.indicator(truth)).collect();
        self.domain.number(D::FALSE, (self.domain.sum(&ones), self.domain.int(1)))
    }

    /// Whether the keys `a` sort before `b`; `tie` is the answer if they are alike.
    pub(super) fn before(
        &mut self,
        order: &[Sort],
        a: &[D::Value],
        b: &[D::Value],
        tie: bool,
    ) -> D::Bool {
        let mut before = if tie { D::TRUE } else { D::FALSE };
        for (index, sort) in order.iter().enumerate().rev() {
            let (a, b, collation) = (&a[index], &b[index], sort.key.ty.collation());
            let (low, high) = if sort.descending { (b, a) } else { (a, b) };
            let less = self.compare(Comparison::Less, collation, low, high);
            let same = self.same(collation, a, b);
            let domain = &self.domain;
            let (early, late) = if sort.nulls_first { (a, b) } else { (b, a) };
            let (early, late) = (domain.is_null(early), domain.is_null(late));
            let strictly = domain.and(domain.not(late), domain.or(early, less));
            before = domain.or(strictly, domain.and(same, before));
        }
        before
    }

    fn cut(&mut self, query: &Query, rows: &[Binding<D>], present: &[D::Bool]) -> Vec<D::Bool> {
        let keys = self.columns(rows, query.order.iter().map(|sort| &sort.key));
        let keeps = |index: usize| {
            let mut earlier = Vec::new();
            for other in (0..rows.len()).filter(|&other| other != index) {
                if self.domain.exhausted() {
                    break;
                }
                let before = self.before(&query.order, &keys[other], &keys[index], other < index);
                earlier.push(self.domain.and(present[other], before));
            }
            let domain = &self.domain;
            let place = domain.fraction(&self.count(earlier.into_iter())).0;
            let below = |end| domain.compare(Comparison::Less, place, domain.int(end));
            let inside = query.limit.map_or(D::TRUE, |limit| below(query.offset + limit));
            domain.and(present[index], domain.and(domain.not(below(query.offset)), inside))
        };
        (0..rows.len()).map(keeps).collect()
    }
}
