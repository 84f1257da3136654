//! Ways to visit a plan.

use std::collections::BTreeSet;

use super::{Comparison, Expr, From, Join, Query};
use crate::datum::Collation;

/// Writes a visitor for shared and for mutable references from one text.
macro_rules! children {
    ($operands:ident, $expressions:ident, $parts:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Expr {
            /// The direct operands; a subquery has none.
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Expr::Not(inner)
                    | Expr::IsNull(inner)
                    | Expr::IsTrue(inner)
                    | Expr::Round(_, inner)
 | Expr::Within(_, _, inner)
                    | Expr::Part(_, inner) => vec![inner],
                    Expr::Approximate(inner) => vec![&$($mutable)? inner.expr],
                    Expr::And(all) | Expr::Or(all) | Expr::Call(_, all) => all.$iter().collect(),
                    Expr::Compare(_, _, pair) | Expr::Arithmetic(_, pair) => pair.$iter().collect(),
                    Expr::If(three) => three.$iter().collect(),
                    _ => Vec::new(),
                }
            }
        }

        impl From {
            /// The join conditions, and the tables and derived tables.
            pub fn $parts(&$($mutable)? self) -> (Vec<&$($mutable)? Expr>, Vec<&$($mutable)? From>) {
                let From::Join(join) = self else { return (Vec::new(), vec![self]) };
                let (mut conditions, mut leaves) = join.left.$parts();
                let right = join.right.$parts();
                conditions.extend(right.0.into_iter().chain(join.on.$iter()));
                leaves.extend(right.1);
                (conditions, leaves)
            }
        }

        impl Query {
            /// The expressions of all clauses, apart from those inside derived tables.
            pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                let mut typed: Vec<_> = self.outputs.$iter().collect();
                let mut all = self.from.$parts().0;
                all.extend(self.filter.$iter().chain(self.picks.$iter()));
                typed.extend(self.order.$iter().map(|sort| &$($mutable)? sort.key));
                if let Some(grouping) = &$($mutable)? self.grouping {
                    all.extend(grouping.having.$iter());
                    typed.extend(grouping.keys.$iter());
                    typed.extend(grouping.aggregates.$iter().map(|a| &$($mutable)? a.argument));
                }
                for window in self.windows.$iter() {
                    typed.extend(window.partition.$iter());
                    typed.extend(window.order.$iter().map(|sort| &$($mutable)? sort.key));
                    typed.extend(window.aggregate.$iter().map(|a| &$($mutable)? a.argument));
                }
                all.extend(typed.into_iter().map(|typed| &$($mutable)? typed.expr));
                all
            }
        }
    };
}

children!(operands, expressions, parts, iter);
children!(operands_mut, expressions_mut, parts_mut, iter_mut, mut);

/// Pairs of a source and one of its columns.
pub type Reads = BTreeSet<(usize, usize)>;

impl Expr {
    pub fn subquery(&self) -> Option<&Query> {
        match self {
            Expr::Exists(query) | Expr::Scalar(query) => Some(query),
            _ => None,
        }
    }

    /// The columns whose values it needs from outside.
    pub fn reads(&self) -> Reads {
        let (mut reads, mut pending) = (Reads::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Column { source, column } => drop(reads.insert((*source, *column))),
                Expr::Exists(query) | Expr::Scalar(query) => reads.extend(query.outer_reads()),
                _ => pending.extend(expr.operands()),
            }
        }
        reads
    }

    /// Visits this and every expression in it, those of subqueries too.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.inner().into_iter().for_each(|inner| inner.visit(visitor));
    }

    /// The operands, or the expressions of a subquery and of its derived tables.
    pub fn inner(&self) -> Vec<&Expr> {
        match self.subquery() {
            Some(query) => query.with_derived().into_iter().flat_map(Query::expressions).collect(),
            None => self.operands(),
        }
    }

    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Expr)) {
        visitor(self);
        match self {
            Expr::Exists(query) | Expr::Scalar(query) => query.visit_mut(visitor),
            _ => self.operands_mut().into_iter().for_each(|inner| inner.visit_mut(visitor)),
        }
    }

    /// Every query in it, at any depth.
    pub fn queries(&self) -> Vec<&Query> {
        let mut all = Vec::new();
        self.visit(&mut |expr| {
            all.extend(expr.subquery().into_iter().flat_map(Query::with_derived))
        });
        all
    }

    /// The tables and columns that are read in those expressions of a table's own query which pass `test`.
    pub fn columns_under(&self, test: impl Fn(&Expr) -> bool) -> BTreeSet<(usize, usize)> {
        let mut found = BTreeSet::new();
        for query in self.queries() {
            let (tables, mut pending) = (query.from.tables(), query.expressions());
            let place =
                |(source, column)| Some((tables.iter().find(|table| table.0 == source)?.1, column));
            while let Some(expr) = pending.pop() {
                match test(expr) {
                    true => found.extend(expr.reads().into_iter().filter_map(place)),
                    false => pending.extend(expr.operands()),
                }
            }
        }
        found
    }

    pub fn unsupported(&self) -> Option<&str> {
        let mut first = None;
        self.visit(&mut |expr| match expr {
            Expr::Unsupported(what) => drop(first.get_or_insert(what.as_str())),
            Expr::Grouping(_) => drop(first.get_or_insert("GROUPING in this place")),
            _ => {}
        });
        first
    }
}

impl From {
    pub fn sources(&self) -> Vec<usize> {
        let source = |leaf: &From| match leaf {
            From::Table { source, .. }
            | From::Derived { source, .. }
            | From::Latest { source, .. } => Some(*source),
            _ => None,
        };
        self.parts().1.into_iter().filter_map(source).collect()
    }

    /// The tables that it names itself, each with its source.
    pub fn tables(&self) -> Vec<(usize, usize)> {
        let table = |leaf: &From| match leaf {
            From::Table { source, table } => Some((*source, *table)),
            _ => None,
        };
        self.parts().1.into_iter().filter_map(table).collect()
    }

    /// The source of the latest rows of a recursion, if it names them itself.
    pub fn latest(&self) -> Option<usize> {
        self.parts().1.into_iter().find_map(|leaf| match leaf {
            From::Latest { source, .. } => Some(*source),
            _ => None,
        })
    }

    pub fn branches(&self) -> impl Iterator<Item = &Query> {
        self.parts().1.into_iter().flat_map(|leaf| match leaf {
            From::Derived { branches, .. } => &branches[..],
            _ => &[],
        })
    }
}

impl Join {
    /// Two columns that it requires to be equal, that of the right side last, and their collation.
    pub fn equated(&self) -> Option<([&Expr; 2], Option<Collation>)> {
        let right = self.right.sources();
        self.on.iter().find_map(|conjunct| {
            let Expr::Compare(Comparison::Equal, collation, pair) = conjunct else { return None };
            let [a @ Expr::Column { source: x, .. }, b @ Expr::Column { source: y, .. }] = &**pair
            else {
                return None;
            };
            (right.contains(x) != right.contains(y))
                .then(|| (if right.contains(y) { [a, b] } else { [b, a] }, *collation))
        })
    }
}

impl Query {
    fn with_derived(&self) -> Vec<&Query> {
        [self].into_iter().chain(self.from.branches().flat_map(Query::with_derived)).collect()
    }

    fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Expr)) {
        self.expressions_mut().into_iter().for_each(|expr| expr.visit_mut(visitor));
        for leaf in self.from.parts_mut().1 {
            if let From::Derived { branches, .. } = leaf {
                branches.iter_mut().for_each(|branch| branch.visit_mut(visitor));
            }
        }
    }

    /// The columns that it reads, of its own sources and of those around it.
    pub fn reads(&self) -> Reads {
        let own = self.expressions().into_iter().flat_map(Expr::reads);
        own.chain(self.from.branches().flat_map(Query::outer_reads)).collect()
    }

    pub fn outer_reads(&self) -> Reads {
        self.reads().into_iter().filter(|&(source, _)| source < self.base).collect()
    }
}
