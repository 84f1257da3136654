//! What a table's constraints mean.

use super::{Domain, Machine, Row};
use crate::catalog::{Reference, Unique};
use crate::plan::{Comparison, Expr, INPUTS};

/// Whether a unique key applies to a row, and the row's values in it, followed by its period's.
pub type Entry<D> = (<D as Domain>::Bool, Vec<<D as Domain>::Value>);

impl<D: Domain> Machine<D> {
    /// Evaluates expressions of a table's definition on one of its rows.
    pub fn on_row<T>(&mut self, row: &(D::Bool, Row<D>), work: impl FnOnce(&mut Self) -> T) -> T {
        let inputs = self.rows[INPUTS].replace(row.1.clone());
        let result = self.when(row.0, work);
        self.rows[INPUTS] = inputs;
        result
    }

    /// A check passes unless it is false.
    pub fn passes(&mut self, row: &(D::Bool, Row<D>), check: &Expr) -> D::Bool {
        let no = self.on_row(row, |machine| machine.truth(check).no);
        self.domain.not(self.domain.and(row.0, no))
    }

    pub fn entry(&mut self, row: &(D::Bool, Row<D>), unique: &Unique) -> Entry<D> {
        self.on_row(row, |machine| {
            let values: Vec<_> = unique.keys.iter().map(|key| machine.value(&key.expr)).collect();
            let (applies, domain) = (machine.holds(&unique.filter), &machine.domain);
            let counted = values.iter().filter(|_| unique.nulls_distinct);
            let known = |all, value| domain.and(all, domain.not(domain.is_null(value)));
            let applies = counted.fold(domain.and(row.0, applies), known);
            let ends = unique.period.iter().flatten().map(|&end| row.1[end].clone());
            (applies, values.into_iter().chain(ends).collect())
        })
    }

    pub fn clash(&mut self, unique: &Unique, a: &Entry<D>, b: &Entry<D>) -> D::Bool {
        let mut clash = self.alike(self.domain.and(a.0, b.0), &unique.keys, &a.1, &b.1);
        let start = unique.keys.len();
        for (early, late) in [(a, b), (b, a)].into_iter().filter(|_| unique.period.is_some()) {
            let (end, next) = (&early.1[start + 1], &late.1[start]);
            let before = self.compare(Comparison::Less, None, end, next);
            let endless = self.domain.or(self.domain.is_null(end), self.domain.is_null(next));
            clash = self.domain.and(clash, self.domain.or(endless, self.domain.not(before)));
        }
        clash
    }

    /// Whether a row must have a parent.
    pub fn refers(&self, reference: &Reference, row: &(D::Bool, Row<D>)) -> D::Bool {
        let domain = &self.domain;
        let known =
            reference.pairs.iter().map(|pair| domain.not(domain.is_null(&row.1[pair.child])));
        let needed =
            known.reduce(|a, b| if reference.full { domain.or(a, b) } else { domain.and(a, b) });
        domain.and(row.0, needed.unwrap_or(D::FALSE))
    }

    pub fn is_parent(
        &mut self,
        reference: &Reference,
        child: &Row<D>,
        parent: &(D::Bool, Row<D>),
    ) -> D::Bool {
        let mut all = parent.0;
        for pair in &reference.pairs {
            let (a, b) = (&child[pair.child], &parent.1[pair.parent]);
            let equal = self.compare(Comparison::Equal, pair.collation, a, b);
            let domain = &self.domain;
            all = domain.and(
                all,
                domain.and(equal, domain.not(domain.or(domain.is_null(a), domain.is_null(b)))),
            );
        }
        all
    }

    pub fn has_parent<'p>(
        &mut self,
        reference: &Reference,
        child: &Row<D>,
        parents: impl Iterator<Item = &'p (D::Bool, Row<D>)>,
    ) -> D::Bool
    where
        D::Bool: 'p,
        D::Value: 'p,
    {
        let mut any = D::FALSE;
        for parent in parents {
            let is = self.is_parent(reference, child, parent);
            any = self.domain.or(any, is);
            if any == D::TRUE {
                break;
            }
        }
        any
    }
}
