//! The tables of WITH clauses.

use std::rc::Rc;

use sql::Dialect;
use sql::walk::{Part, Tree};
use sqlparser::ast::{self, SetExpr, SetOperator};

use super::from::{last_word, rename};
use super::select::refuse;
use super::{Binder, Bound};
use crate::catalog::Catalog;
use crate::plan::{Arithmetic, Expr, From, INPUTS, JoinKind, Query, Recursion, Type, Typed};

type Columns = Vec<(String, Typed)>;

#[derive(Clone)]
pub struct Common {
    table: Rc<ast::Cte>,
    is_recursive: bool,
    /// Its columns, while its own recursive step is being bound.
    latest: Option<Vec<(String, Type)>>,
}

/// Whether a table of `with` reads itself. SQLite needs no keyword for that.
pub fn is_recursive(dialect: Dialect, with: &ast::With, table: &ast::Cte) -> bool {
    let is_own = |word: &str| word.eq_ignore_ascii_case(&table.alias.name.value);
    let mut reads_itself = false;
    if with.recursive || dialect == Dialect::Sqlite {
        table.query.walk(&mut |part| {
            reads_itself |= matches!(part, Part::Table(name) if name.0.len() == 1 && last_word(name).is_some_and(is_own));
        });
    }
    reads_itself
}

/// The condition that each recursion in `expr` ends, as an engine may run one whose rows it then
/// does not need. `None` if there is none.
pub fn recursions_end(expr: &Expr) -> Option<Expr> {
    let mut tests = Vec::new();
    for leaf in expr.queries().into_iter().flat_map(|query| query.from.parts().1) {
        if let From::Derived { source, branches } = leaf
            && branches.iter().any(|branch| branch.recursion.is_some())
            && branches.iter().flat_map(Query::outer_reads).all(|read| read.0 == INPUTS)
        {
            let all = Query { base: source - 2, from: leaf.clone(), ..Query::default() };
            tests.push(Expr::Exists(Box::new(all)).evaluated());
        }
    }
    (!tests.is_empty()).then_some(Expr::And(tests))
}

/// Whether a branch plainly gives no NULL in a column, if the rows before it have none there.
pub fn never_null(catalog: &Catalog, branch: &Query, output: usize) -> bool {
    fn is_inner(from: &From) -> bool {
        let From::Join(join) = from else { return true };
        join.kind == JoinKind::Inner && is_inner(&join.left) && is_inner(&join.right)
    }
    let mut plain = is_inner(&branch.from) && branch.grouping.is_none();
    branch.outputs[output].expr.visit(&mut |expr| {
        plain &= match *expr {
            Expr::Column { source, column } if Some(source) == branch.from.latest() => {
                column == output
            }
            Expr::Column { source, column } => branch
                .from
                .tables()
                .iter()
                .any(|&(own, table)| own == source && !catalog.column((table, column)).nullable),
            Expr::Constant(_) => *expr != Expr::NULL,
            Expr::Arithmetic(how, _) => how != Arithmetic::Divide,
            _ => matches!(expr, Expr::Within(..)),
        }
    });
    plain
}

impl Common {
    pub fn all(dialect: Dialect, with: &ast::With) -> Vec<Self> {
        let common = |table: &ast::Cte| Self {
            table: table.clone().into(),
            is_recursive: is_recursive(dialect, with, table),
            latest: None,
        };
        with.cte_tables.iter().map(common).collect()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.table.alias.name.value.eq_ignore_ascii_case(name)
    }
}

fn columns(source: usize, named: &[(String, Type)]) -> Columns {
    let column = |(column, (name, ty)): (usize, &(String, Type))| {
        (name.clone(), Expr::Column { source, column }.typed(ty.clone()))
    };
    named.iter().enumerate().map(column).collect()
}

impl Binder<'_> {
    /// A common table is bound anew wherever it is used, in sight of those before it.
    pub(super) fn common_table(&mut self, at: usize, source: usize) -> Bound<(From, Columns)> {
        let own = self.common[at].clone();
        if let Some(named) = &own.latest {
            let types = named.iter().map(|column| column.1.clone()).collect();
            return Ok((From::Latest { source, types }, columns(source, named)));
        }
        let (later, hidden, query) =
            (self.common.split_off(at), self.scopes.pop(), &own.table.query);
        let ((start, mut names), recursion) = match &*query.body {
            _ if !own.is_recursive => (self.query(query, false)?, None),
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right }
                if query.with.is_none() && query.limit_clause.is_none() =>
            {
                let all = *set_quantifier == ast::SetQuantifier::All;
                // A second step would meet the table before it has columns.
                let start = self.body(left, &[], false).or_else(|fault| {
                    match fault.cause.ends_with(&own.table.alias.name.value) {
                        true => refuse(&own.table.alias),
                        false => Err(fault),
                    }
                })?;
                (start, Some((right, if all { Recursion::All } else { Recursion::Distinct })))
            }
            _ => return refuse(&**query),
        };
        rename(names.iter_mut(), &own.table.alias);
        let named: Vec<_> =
            names.into_iter().zip(start.outputs.iter().map(|output| output.ty.clone())).collect();
        let mut branches = vec![start];
        if let Some((step, how)) = recursion {
            self.common.push(Common { latest: Some(named.clone()), ..own.clone() });
            let mut step = self.body(step, &[], false)?.0;
            self.common.pop();
            // SQLite lets the step give other types than the start.
            let fits = |(output, (_, ty)): (&Typed, &(String, Type))| {
                output.ty == Type::Null
                    || *ty != Type::Null
                        && (self.dialect != Dialect::Sqlite
                            || output.ty.is_text() == ty.is_text()
                                && output.ty.is_whole() == ty.is_whole())
            };
            if step.outputs.len() != named.len() || !step.outputs.iter().zip(&named).all(fits) {
                return refuse(&**query);
            }
            let cast = |(output, (_, ty)): (Typed, &(String, Type))| self.cast(output, ty);
            step.outputs = step.outputs.into_iter().zip(&named).map(cast).collect();
            step.recursion = Some(how);
            branches.push(step);
        }
        self.scopes.extend(hidden);
        self.common.extend(later);
        Ok((From::Derived { source, branches }, columns(source, &named)))
    }
}
