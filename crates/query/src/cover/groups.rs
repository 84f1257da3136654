//! The targets of GROUP BY, HAVING, aggregates and DISTINCT.

use sqlparser::ast::{Distinct, Expr, Select, SelectItem};

use super::targets::{Context, Kind, Targets, bracketed, filter, list, projected, rows};
use crate::bind::{group_keys, is_aggregate, signature};
use crate::decision::all;
use crate::text;

/// The aggregate calls outside subqueries, each with its argument.
fn aggregates(tree: &impl sql::walk::Tree) -> Vec<(String, Option<Expr>)> {
    let mut found = Vec::new();
    text::outside_subqueries(tree, |expr| {
        if let Expr::Function(call) = expr
            && let Some((name, arguments, _)) = signature(call)
            && is_aggregate(&name, arguments.len())
            && call.over.is_none()
        {
            found.push((
                expr.to_string(),
                arguments.first().copied().filter(|a| !matches!(a, Expr::Value(_))).cloned(),
            ));
        }
    });
    found
}

pub fn summarises(expr: &Expr) -> bool {
    !aggregates(expr).is_empty()
}

impl Targets<'_> {
    /// What a key stands for, if it is the number or the name of an output.
    fn key<'s>(&self, select: &'s Select, context: &Context, key: &'s Expr) -> &'s Expr {
        let output = match key {
            Expr::Value(number) => number
                .to_string()
                .parse()
                .ok()
                .and_then(|n: usize| select.projection.get(n.checked_sub(1)?)),
            Expr::Identifier(word) if self.probe(context, &list(&select.from), key).is_none() => {
                let named = |item: &&SelectItem| matches!(item, SelectItem::ExprWithAlias { alias, .. } if alias.value.eq_ignore_ascii_case(&word.value));
                select.projection.iter().find(named)
            }
            _ => None,
        };
        output.and_then(projected).unwrap_or(key)
    }

    pub fn groups(&mut self, select: &Select, context: &Context) {
        let written = group_keys(&select.group_by);
        let mut keys: Vec<&Expr> =
            written.iter().map(|key| self.key(select, context, key)).collect();
        let calls = [aggregates(&select.projection), aggregates(&select.having)].concat();
        let (from, passing) = (list(&select.from), all(bracketed(filter(select))));
        let by = |keys: String| if keys.is_empty() { keys } else { format!(" GROUP BY {keys}") };
        if let Some(having) = &select.having {
            let start = format!(
                "SELECT {} FROM {from} WHERE {passing}{}",
                list(&select.projection),
                if written.is_empty() { String::new() } else { format!(" {}", select.group_by) }
            );
            self.decision(having, context, &from, &|conditions| {
                format!("{start} HAVING {}", all(conditions))
            });
        }
        if let (Some(Distinct::On(on)), true) =
            (&select.distinct, keys.is_empty() && calls.is_empty())
        {
            keys = on.iter().map(|key| self.key(select, context, key)).collect();
        }
        if keys.is_empty() && calls.is_empty() && select.distinct == Some(Distinct::Distinct) {
            let outputs: Option<Vec<_>> = select.projection.iter().map(projected).collect();
            keys = outputs
                .unwrap_or_default()
                .into_iter()
                .filter(|output| !matches!(output, Expr::Value(_)))
                .collect();
        }
        let group = |keys: &[&Expr], having: &str| {
            context.around(&format!(
                "SELECT count(*) FROM {from} WHERE {passing}{} HAVING {having}",
                by(list(keys))
            ))
        };
        if !keys.is_empty() {
            self.add(Kind::Group, list(&keys), "repeated values", group(&keys, "count(*) > 1"));
        }
        for (index, key) in keys.iter().enumerate() {
            let rest = [&keys[..index], &keys[index + 1..]].concat();
            self.add(
                Kind::Group,
                key,
                "distinct values",
                group(&rest, &format!("count(DISTINCT {key}) > 1")),
            );
            if self.has_nullable_column(context, &from, key) {
                let sql =
                    context.around(&rows(&from, [passing.clone(), format!("({key}) IS NULL")]));
                self.add(Kind::Group, key, "a NULL value", sql);
            }
        }
        for (call, argument) in &calls {
            let Some(value) = argument else {
                self.add(Kind::Aggregate, call, "several rows", group(&keys, "count(*) > 1"));
                continue;
            };
            let distinct = format!("count(DISTINCT {value}) > 1");
            let mut wanted =
                vec![("repeated values", format!("count({value}) > count(DISTINCT {value})"))];
            if self.has_nullable_column(context, &from, value) {
                wanted.push(("a NULL value", format!("count(*) > count({value})")));
            }
            for (shows, having) in wanted {
                let target = self.add(Kind::Aggregate, call, shows, group(&keys, &having));
                target.richer = Some(group(&keys, &format!("{having} AND {distinct}")));
            }
            self.add(Kind::Aggregate, call, "distinct values", group(&keys, &distinct));
        }
    }
}
