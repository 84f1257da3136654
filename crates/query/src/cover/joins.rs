//! The targets of joins: their conditions, and rows with and without a partner.

use sqlparser::ast::{
    Expr, Ident, JoinConstraint, JoinOperator, Select, TableFactor, TableWithJoins,
};

use super::targets::{Context, Kind, Targets, bracketed, filter, list, rows};
use crate::bind::join_kind;
use crate::decision::all;
use crate::plan::JoinKind;
use crate::text;

/// The name by which a query knows a table.
fn alias(factor: &TableFactor) -> Option<&Ident> {
    match factor {
        TableFactor::Table { alias: Some(alias), .. }
        | TableFactor::Derived { alias: Some(alias), .. } => Some(&alias.name),
        TableFactor::Table { name, .. } => name.0.last()?.as_ident(),
        _ => None,
    }
}

/// Whether its rows may depend on those before it, so that it cannot stand alone.
fn is_lateral(factor: &TableFactor) -> bool {
    !matches!(
        factor,
        TableFactor::Table { args: None, .. }
            | TableFactor::Derived { lateral: false, .. }
            | TableFactor::NestedJoin { .. }
    )
}

fn title(factor: &TableFactor) -> String {
    alias(factor).map_or_else(|| factor.to_string(), Ident::to_string)
}

impl Targets<'_> {
    pub fn joins(&mut self, select: &Select, context: &Context) {
        for (item, tables) in select.from.iter().enumerate() {
            (0..tables.joins.len()).for_each(|index| self.join(select, context, item, index));
            if select.from.len() > 1 && !select.from.iter().any(|each| is_lateral(&each.relation)) {
                self.comma_join(select, context, item);
            }
        }
    }

    /// The conjuncts of WHERE that need no other tables than those of `from`.
    fn within<'s>(&self, select: &'s Select, context: &Context, from: &str) -> Vec<&'s Expr> {
        filter(select)
            .into_iter()
            .filter(|conjunct| self.probe(context, from, conjunct).is_some())
            .collect()
    }

    fn alone(
        &mut self,
        context: &Context,
        text: &str,
        name: &str,
        [own, other]: [&str; 2],
        kept: Vec<&Expr>,
        on: &str,
    ) {
        let lonely = format!("NOT EXISTS ({})", rows(other, [on.to_owned()]));
        let sql = context.around(&rows(own, bracketed(kept).into_iter().chain([lonely])));
        self.add(Kind::Join, text, format!("{name} without a partner"), sql);
    }

    fn comma_join(&mut self, select: &Select, context: &Context, item: usize) {
        let own = select.from[item].to_string();
        let others = list(
            select.from.iter().enumerate().filter(|other| other.0 != item).map(|other| other.1),
        );
        let (kept, theirs) =
            (self.within(select, context, &own), self.within(select, context, &others));
        let links = bracketed(
            filter(select)
                .into_iter()
                .filter(|each| !kept.contains(each) && !theirs.contains(each)),
        );
        if !links.is_empty() {
            let (on, name) = (all(links), title(&select.from[item].relation));
            self.alone(context, &on, &name, [&own, &others], kept, &on);
        }
    }

    fn join(&mut self, select: &Select, context: &Context, item: usize, index: usize) {
        let tables = &select.from[item];
        let join = &tables.joins[index];
        let Some((kind, swapped, constraint)) = join_kind(&join.join_operator) else { return };
        let earlier = TableWithJoins {
            relation: tables.relation.clone(),
            joins: tables.joins[..index].to_vec(),
        };
        let (left, right) = (earlier.to_string(), join.relation.to_string());
        let text = format!("the join of {}", title(&join.relation));

        // WHERE may ask for the NULLs of an outer join, which a row with a partner cannot have.
        let optional = if swapped { &left } else { &right };
        let reads_optional = |conjunct: &&Expr| {
            let is_there = |path| {
                self.probe(&context.only_tables(), optional, &Expr::CompoundIdentifier(path))
                    .is_some()
            };
            kind != JoinKind::Inner && text::columns(conjunct).into_iter().any(is_there)
        };
        let kept: Vec<_> =
            filter(select).into_iter().filter(|conjunct| !reads_optional(conjunct)).collect();
        let inner = |constraint: JoinConstraint| {
            let mut from = select.from.clone();
            from[item].joins[index].join_operator = JoinOperator::Join(constraint);
            list(from)
        };
        let paired = inner(constraint.clone());
        self.add(
            Kind::Join,
            &text,
            "with a partner",
            context.around(&rows(&paired, bracketed(kept.clone()))),
        );
        let on = match constraint {
            JoinConstraint::On(on) => {
                let with = |conditions| {
                    let on = Expr::Identifier(Ident::new(all(conditions)));
                    rows(&inner(JoinConstraint::On(on)), bracketed(kept.clone()))
                };
                self.decision(on, context, &format!("{left} CROSS JOIN {right}"), &with);
                Some(format!("({on})"))
            }
            JoinConstraint::Using(columns) => {
                let equal = |column: &sqlparser::ast::ObjectName| {
                    let column = column.0.last()?.as_ident()?;
                    let qualified = |factor| {
                        Some(Expr::CompoundIdentifier(vec![alias(factor)?.clone(), column.clone()]))
                    };
                    let factors = [&earlier.relation]
                        .into_iter()
                        .chain(earlier.joins.iter().map(|join| &join.relation));
                    let own = factors
                        .filter_map(qualified)
                        .find(|name| self.probe(context, &left, name).is_some())?;
                    Some(format!("{own} = {}", qualified(&join.relation)?))
                };
                columns.iter().map(equal).collect::<Option<Vec<_>>>().map(all)
            }
            _ => None,
        };
        let Some(on) = on.filter(|_| !is_lateral(&join.relation)) else {
            return;
        };
        let whole = list(&select.from);
        let sides = [
            ("a row before it", &left, &right, !swapped),
            (&*title(&join.relation), &right, &left, swapped),
        ]
        .map(|s| (s.0.to_owned(), s.1, s.2, s.3));
        for (name, own, other, is_preserved) in sides {
            if kind == JoinKind::Left && is_preserved {
                // The row is to reach the result.
                self.alone(context, &text, &name, [&whole, other], kept.clone(), &on);
            } else {
                let mut own_filter = self.within(select, context, own);
                own_filter.retain(|conjunct| kept.contains(conjunct));
                self.alone(context, &text, &name, [own, other], own_filter, &on);
            }
        }
    }
}
