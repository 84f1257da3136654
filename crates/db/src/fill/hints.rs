//! Values that the text of a check suggests for its columns. A suggestion may be wrong: the check
//! is always evaluated afterwards.

use query::{Pattern, Syntax, conjuncts};
use sql::sqlparser::ast::{
    BinaryOperator as Op, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, InTarget,
};
use sql::walk::Tree;
use sql::{ColumnId, Dialect, KeyPart, Table, Type, Value};

use super::source::{Limits, of_ordinal, ordinal};

const LIKE: Syntax = Syntax::Like { escape: Some('\\') };

#[derive(Clone)]
pub enum Hint {
    /// This value, or one a little above or below.
    Near(Value),
    NearColumn(ColumnId),
    /// The same, of an expression over the row.
    NearExpr(Box<Expr>),
    Pattern(Pattern),
    Length(u32),
    /// JSON of this kind: `array`, `string`, `number`.
    Json(String),
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Nested(expr) | Expr::Cast { expr, .. } | Expr::Collate { expr, .. } => bare(expr),
        _ => expr,
    }
}

/// The name and first argument of a call.
fn call(expr: &Expr) -> Option<(String, &Expr)> {
    if let Expr::Trim { expr, .. } = bare(expr) {
        return Some(("trim".into(), expr));
    }
    let Expr::Function(function) = bare(expr) else { return None };
    let FunctionArguments::List(list) = &function.args else { return None };
    let FunctionArg::Unnamed(FunctionArgExpr::Expr(first)) = list.args.first()? else {
        return None;
    };
    Some((function.name.0.last()?.to_string().to_lowercase(), first))
}

fn text(expr: &Expr) -> Option<String> {
    Value::of_literal(expr, &Type::TEXT).map(|value| value.to_string())
}

/// `left op right` in both directions; `BETWEEN` gives two comparisons.
fn comparisons(expr: &Expr) -> Vec<(&Expr, Op, &Expr)> {
    match expr {
        Expr::Between { expr, negated: false, low, high } => {
            vec![(expr, Op::GtEq, low), (expr, Op::LtEq, high)]
        }
        Expr::BinaryOp { left, op, right } => {
            let mirrored = match op {
                Op::Lt => Op::Gt,
                Op::LtEq => Op::GtEq,
                Op::Gt => Op::Lt,
                Op::GtEq => Op::LtEq,
                Op::Eq | Op::NotEq => op.clone(),
                _ => return Vec::new(),
            };
            vec![(left, op.clone(), right), (right, mirrored, left)]
        }
        _ => Vec::new(),
    }
}

/// The two sides of `IN (...)`, `= ANY (ARRAY[...])` or their negations, and whether it is positive.
fn membership(expr: &Expr) -> Option<(&Expr, &[Expr], bool)> {
    match expr {
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            Some((expr, list, !negated))
        }
        Expr::AnyOp { left, compare_op, right, .. } | Expr::AllOp { left, compare_op, right } => {
            let Expr::Array(array) = bare(right) else { return None };
            Some((left, &array.elem, *compare_op == Op::Eq))
        }
        _ => None,
    }
}

fn matching(expr: &Expr) -> Option<(&Expr, Pattern)> {
    Some(match expr {
        Expr::Like { expr, pattern, .. } | Expr::ILike { expr, pattern, .. } => {
            (expr, Pattern::new(LIKE, &text(pattern)?)?)
        }
        Expr::SimilarTo { expr, pattern, .. } => {
            (expr, Pattern::new(Syntax::Similar, &text(pattern)?)?)
        }
        Expr::RLike { expr, pattern, .. } => (expr, Pattern::new(Syntax::Regex, &text(pattern)?)?),
        Expr::BinaryOp { left, op, right } => match op {
            Op::PGRegexMatch | Op::PGRegexIMatch | Op::Regexp => {
                (left, Pattern::new(Syntax::Regex, &text(right)?)?)
            }
            Op::PGLikeMatch | Op::PGILikeMatch => (left, Pattern::new(LIKE, &text(right)?)?),
            Op::Glob => (left, Pattern::new(Syntax::Glob, &text(right)?)?),
            _ => return None,
        },
        Expr::Function(function) => {
            // SQLite keeps dates as text, and checks that its functions can read them.
            const DATE: &str = "202[45]-0[1-9]-[12][0-8]";
            const TIME: &str = "1[0-9]:[0-5][0-9]:00";
            let (name, subject) = call(expr)?;
            match &*name {
                "regexp_like" => {}
                "date" | "julianday" => return Some((subject, Pattern::new(Syntax::Regex, DATE)?)),
                "time" => return Some((subject, Pattern::new(Syntax::Regex, TIME)?)),
                "datetime" => {
                    return Some((
                        subject,
                        Pattern::new(Syntax::Regex, &format!("{DATE} {TIME}"))?,
                    ));
                }
                _ => return None,
            }
            let FunctionArguments::List(list) = &function.args else { return None };
            let FunctionArg::Unnamed(FunctionArgExpr::Expr(pattern)) = list.args.get(1)? else {
                return None;
            };
            (subject, Pattern::new(Syntax::Regex, &text(pattern)?)?)
        }
        _ => return None,
    })
}

pub struct Reader<'a> {
    pub dialect: Dialect,
    pub table: &'a Table,
}

impl Reader<'_> {
    fn column(&self, expr: &Expr) -> Option<ColumnId> {
        let Expr::Identifier(ident) = bare(expr) else { return None };
        self.table.column(self.dialect, &self.dialect.name(ident))
    }

    /// The column in `lower(trim(column))` and the like.
    fn subject(&self, expr: &Expr) -> Option<ColumnId> {
        let keeps = ["lower", "upper", "trim", "btrim", "coalesce", "ifnull", "abs"];
        self.column(expr)
            .or_else(|| self.subject(call(expr).filter(|(name, _)| keeps.contains(&&**name))?.1))
    }

    fn literal(&self, column: ColumnId, expr: &Expr) -> Option<Value> {
        Value::of_literal(expr, &self.table.columns[column].ty).filter(|value| !value.is_null())
    }

    /// The column and the number in `length(column) op number`.
    fn length(&self, left: &Expr, right: &Expr) -> Option<(ColumnId, u32)> {
        let (_, inner) =
            call(left).filter(|(name, _)| name.ends_with("length") && name != "bit_length")?;
        Some((self.subject(inner)?, text(right)?.parse().ok().filter(|&n| n <= 1 << 24)?))
    }

    pub fn hints(&self, check: &Expr) -> Vec<(ColumnId, Hint)> {
        let mut found = Vec::new();
        check.each_expr(|expr| {
            for (left, _, right) in comparisons(expr) {
                found.extend(self.compared(left, right));
            }
            if let Some((left, list, _)) = membership(expr) {
                found.extend(list.iter().filter_map(|right| self.compared(left, right)));
            }
            if let Some((subject, pattern)) = matching(expr) {
                found.extend(self.subject(subject).map(|column| (column, Hint::Pattern(pattern))));
            }
        });
        found
    }

    fn compared(&self, left: &Expr, right: &Expr) -> Option<(ColumnId, Hint)> {
        if let Some((column, length)) = self.length(left, right) {
            return Some((column, Hint::Length(length)));
        }
        if let Some((name, inner)) = call(left).filter(|(name, _)| name.starts_with("json")) {
            let kind =
                if name.contains("array") { "array".into() } else { text(right)?.to_lowercase() };
            return Some((self.column(inner)?, Hint::Json(kind)));
        }
        let column = self.subject(left)?;
        let ty = |id: ColumnId| std::mem::discriminant(&self.table.columns[id].ty);
        let alike = self.column(right).filter(|&other| ty(other) == ty(column));
        let plain = self.literal(column, right).map(Hint::Near).or(alike.map(Hint::NearColumn));
        Some((column, plain.unwrap_or_else(|| Hint::NearExpr(Box::new(right.clone())))))
    }

    /// Narrows `limits` by a condition that every row must meet.
    pub fn narrow(&self, conjunct: &Expr, limits: &mut [Limits]) {
        match conjunct {
            Expr::IsNotNull(inner) => {
                self.column(inner).into_iter().for_each(|column| limits[column].required = true);
            }
            // `x IS NULL OR ...` limits the values of x as the rest alone would.
            Expr::BinaryOp { left, op: Op::Or, right }
                if matches!(bare(left), Expr::IsNull(_))
                    && self.table.columns_in(self.dialect, conjunct).len() == 1 =>
            {
                let parts =
                    conjuncts(right).into_iter().filter(|e| !matches!(e, Expr::IsNotNull(_)));
                parts.for_each(|part| self.narrow(part, limits));
            }
            _ => {}
        }
        if let Some((left, list, true)) = membership(conjunct)
            && let Some(column) = self.column(left)
            && let Some(choices) = list.iter().map(|item| self.literal(column, item)).collect()
        {
            limits[column].choices = Some(choices);
        }
        for (left, op, right) in comparisons(conjunct) {
            self.bound(left, &op, right, limits);
        }
    }

    /// Values must differ within the prefix that a key looks at, so they are kept that short.
    pub fn narrow_to_prefix(&self, part: &KeyPart, limits: &mut [Limits]) {
        if let KeyPart::Expr(expr) = part
            && let Expr::Substring { expr, substring_for: Some(length), .. } = &**expr
            && let Some(column) = self.column(expr)
            && let Some(length) = text(length).and_then(|length| length.parse().ok())
        {
            let longest = &mut limits[column].longest;
            *longest = Some(longest.map_or(length, |known| known.min(length)));
        }
    }

    fn bound(&self, left: &Expr, op: &Op, right: &Expr, limits: &mut [Limits]) -> Option<()> {
        let (below, above) = (matches!(op, Op::Lt | Op::LtEq), matches!(op, Op::Gt | Op::GtEq));
        if let Some((column, length)) = self.length(left, right) {
            let limits = &mut limits[column];
            if above || *op == Op::Eq {
                limits.shortest = limits.shortest.max(length + u32::from(*op == Op::Gt));
            }
            if below || *op == Op::Eq {
                let longest = length.saturating_sub(u32::from(*op == Op::Lt));
                limits.longest = Some(limits.longest.map_or(longest, |known| known.min(longest)));
            }
            return Some(());
        }
        let column = self.column(left)?;
        let (value, ty) = (self.literal(column, right)?, &self.table.columns[column].ty);
        let limits = &mut limits[column];
        if *op == Op::Eq {
            limits.choices = Some(vec![value]);
            return Some(());
        }
        let place = ordinal(&value, ty)?;
        let exact = of_ordinal(place, ty).is_none_or(|same| same == value);
        if above {
            limits.low = limits.low.max(Some(place + i128::from(*op == Op::Gt || !exact)));
        } else if below {
            let high = place - i128::from(*op == Op::Lt && exact);
            limits.high = Some(limits.high.map_or(high, |known| known.min(high)));
        }
        Some(())
    }
}
