//! Aggregates and window functions.

use sql::Dialect;
use sqlparser::ast::{self, WindowFrameBound as Edge, WindowFrameUnits as Units};

use super::coerce::ordinal;
use super::{Binder, Bound, unsupported};
use crate::datum::Datum;
use crate::plan::{Aggregate, Arithmetic, Expr, Fold, Frame, Rounding, Type, Typed, Window};

pub fn is_aggregate(name: &str, arguments: usize) -> bool {
    const NAMES: &str = "count sum total avg min max bool_and bool_or every group_concat string_agg \
        array_agg json_agg jsonb_agg json_object_agg jsonb_object_agg json_arrayagg json_objectagg \
        json_group_array json_group_object stddev stddev_pop stddev_samp std variance var_pop \
        var_samp bit_and bit_or bit_xor percentile_cont percentile_disc mode corr";
    NAMES.split(' ').any(|known| known == name) && (arguments < 2 || !matches!(name, "min" | "max"))
}

/// `None` for a frame that goes by values or by groups, other than the usual one.
fn frame(frame: Option<&ast::WindowFrame>) -> Option<Frame> {
    let Some(frame) = frame else { return Some(Frame::UpToPeers) };
    let offset = |edge: &Edge| match edge {
        Edge::CurrentRow => Some(Some(0)),
        Edge::Preceding(None) | Edge::Following(None) => Some(None),
        Edge::Preceding(Some(rows)) => {
            rows.to_string().parse::<u32>().ok().map(|rows| Some(-i128::from(rows)))
        }
        Edge::Following(Some(rows)) => {
            rows.to_string().parse::<u32>().ok().map(|rows| Some(rows.into()))
        }
    };
    let end = frame.end_bound.as_ref().unwrap_or(&Edge::CurrentRow);
    match (frame.units, offset(&frame.start_bound)?, offset(end)?) {
        (Units::Rows, None, Some(0)) => Some(Frame::UpToRow),
        (_, None, Some(0)) => Some(Frame::UpToPeers),
        (Units::Rows, from, to) | (_, from @ None, to @ None) => Some(Frame::Rows(from, to)),
        _ => None,
    }
}

impl Binder<'_> {
    /// A window with all that it takes over from named ones.
    fn window_spec(&mut self, over: &ast::WindowType) -> Option<ast::WindowSpec> {
        let mut spec = match over {
            ast::WindowType::WindowSpec(spec) => spec.clone(),
            ast::WindowType::NamedWindow(name) => ast::WindowSpec {
                window_name: Some(name.clone()),
                partition_by: Vec::new(),
                order_by: Vec::new(),
                window_frame: None,
            },
        };
        // Each can name only an earlier one.
        for ast::NamedWindowDefinition(name, named) in self.scope().named_windows.iter().rev() {
            if let ast::NamedWindowExpr::WindowSpec(base) = named
                && spec
                    .window_name
                    .as_ref()
                    .is_some_and(|own| own.value.eq_ignore_ascii_case(&name.value))
            {
                spec.partition_by.extend(base.partition_by.clone());
                spec.order_by.extend(base.order_by.clone());
                spec.window_frame = spec.window_frame.or(base.window_frame.clone());
                spec.window_name.clone_from(&base.window_name);
            }
        }
        spec.window_name.is_none().then_some(spec)
    }

    /// The functions that only a window has. `None` for one that we do not know.
    fn windowed(&mut self, name: &str, arguments: &[Typed], over: &Window) -> Option<Typed> {
        let mut within = |frame, fold: Option<(Fold, &Typed, bool)>| {
            let aggregate = fold.map(|(fold, argument, distinct)| Aggregate {
                fold,
                argument: argument.clone(),
                distinct,
            });
            self.register(aggregate, Some(Window { frame, ..over.clone() }))
        };
        let number = |value: &Typed| {
            value.expr.constant()?.as_whole().filter(|number| number.abs() < 1 << 32)
        };
        let from_start =
            matches!(over.frame, Frame::UpToPeers | Frame::UpToRow | Frame::Rows(None, None));
        Some(match (name, arguments) {
            ("row_number", []) => within(Frame::UpToRow, None).typed(Type::BIGINT),
            ("rank", []) => within(Frame::Before, None)
                .apply(Arithmetic::Add, Expr::whole(1))
                .typed(Type::BIGINT),
            ("dense_rank", []) if over.order.len() == 1 => {
                let key = &over.order[0].key;
                let is_null = key.expr.clone().tested_for_null().typed(Type::Bool);
                let values = within(Frame::UpToPeers, Some((Fold::Count, key, true)));
                values
                    .apply(
                        Arithmetic::Add,
                        within(Frame::UpToPeers, Some((Fold::Max, &is_null, false))),
                    )
                    .typed(Type::BIGINT)
            }
            ("first_value", [value]) if from_start => {
                within(Frame::Place(0), Some((Fold::Min, value, false))).typed(value.ty.clone())
            }
            ("lag" | "lead", [value, rest @ ..]) => {
                let by = rest.first().map_or(Some(1), number)? * if name == "lag" { -1 } else { 1 };
                let frame = Frame::Rows(Some(by), Some(by));
                let found = within(frame, Some((Fold::Min, value, false))).typed(value.ty.clone());
                let Some(otherwise) = rest.get(1) else { return Some(found) };
                let is_there = within(frame, None);
                self.case(vec![is_there], vec![found, otherwise.clone()])
            }
            ("ntile", [tiles]) => {
                // The first tiles take one row more, where the rows do not divide evenly.
                let (tiles, minus) =
                    (number(tiles).filter(|&tiles| tiles > 0)?, Arithmetic::Subtract);
                let rows = within(Frame::Rows(None, None), None);
                let place = within(Frame::UpToRow, None).apply(minus, Expr::whole(1));
                let size = rows.clone().over(tiles).rounded(Rounding::Down);
                let extra = rows.apply(minus, size.clone().times(tiles));
                let whole = |a: Expr, b| a.apply(Arithmetic::Divide, b).rounded(Rounding::Down);
                let early =
                    whole(place.clone(), size.clone().apply(Arithmetic::Add, Expr::whole(1)));
                let late = whole(place.apply(minus, extra.clone()), size);
                early
                    .clone()
                    .less(extra)
                    .choose(early, late)
                    .apply(Arithmetic::Add, Expr::whole(1))
                    .typed(Type::INT)
                    .approximate()
            }
            _ => return None,
        })
    }

    /// An aggregate of a group or of a window.
    pub(super) fn summary(
        &mut self,
        call: &ast::Function,
        name: &str,
        arguments: &[&ast::Expr],
        distinct: bool,
    ) -> Bound {
        let mut window = None;
        if let Some(over) = &call.over {
            let spec = self.window_spec(over);
            let framed = spec.and_then(|spec| Some((frame(spec.window_frame.as_ref())?, spec)));
            let Some((frame, spec)) = framed.filter(|_| self.scope().aggregates.is_some()) else {
                return Ok(unsupported(call));
            };
            let (partition, order) =
                (self.all(&spec.partition_by)?, self.order(&spec.order_by, &[])?);
            let over = window.insert(Window { aggregate: None, partition, order, frame });
            if !is_aggregate(name, arguments.len()) {
                let arguments = self.all(arguments.iter().copied())?;
                return Ok(self
                    .windowed(name, &arguments, over)
                    .unwrap_or_else(|| unsupported(call)));
            }
        }
        let mut argument = match arguments {
            [] => Expr::whole(1).typed(Type::INT),
            [only] => self.without_hiding(only)?,
            _ => unsupported(call),
        };
        if let Some(filter) = &call.filter {
            argument.expr = self.condition(filter)?.choose(argument.expr, Expr::NULL);
        }
        let reads = argument.expr.reads();
        let base = self.scope().base;
        let is_outer =
            reads.iter().any(|read| read.0 > 0) && reads.iter().all(|read| read.0 < base);
        if self.scope().aggregates.is_none() || is_outer {
            return Ok(unsupported(&format!("{call} in this place")));
        }
        let numeric = if matches!(argument.ty, Type::Text(_) | Type::Json) {
            self.number(argument.clone())
        } else {
            argument.clone()
        };
        let mut fold = |fold, argument: &Typed, distinct| {
            let aggregate = Aggregate { fold, argument: argument.clone(), distinct };
            self.register(Some(aggregate), window.clone())
        };
        Ok(match (name, &argument.ty.clone()) {
            ("count", _) => fold(Fold::Count, &argument, distinct).typed(Type::BIGINT),
            ("min" | "max", Type::Enum(labels)) => {
                let extreme = fold(
                    if name == "min" { Fold::Min } else { Fold::Max },
                    &ordinal(argument.clone()),
                    false,
                );
                let label = |rest, (index, label): (usize, &String)| {
                    extreme
                        .clone()
                        .equals(Expr::whole(index as i128 + 1))
                        .choose(Expr::Constant(Datum::text(label)), rest)
                };
                labels.iter().enumerate().fold(Expr::NULL, label).typed(argument.ty.clone())
            }
            ("min" | "bool_and" | "every", _) => {
                fold(Fold::Min, &argument, false).typed(argument.ty)
            }
            ("max" | "bool_or", _) => fold(Fold::Max, &argument, false).typed(argument.ty),
            ("sum", _) => {
                let (sum, inexact) =
                    (fold(Fold::Sum, &numeric, distinct), numeric.ty.scale().is_none());
                let wide = self.dialect == Dialect::Postgres && numeric.ty == Type::BIGINT;
                let ty = match numeric.ty {
                    _ if wide => Type::Decimal(Some(0)),
                    ty if ty.is_whole() => Type::BIGINT,
                    ty => ty,
                };
                sum.typed(ty).approximate_if(inexact)
            }
            ("total", _) => {
                let sum = fold(Fold::Sum, &numeric, distinct);
                sum.clone()
                    .tested_for_null()
                    .choose(Expr::whole(0), sum)
                    .typed(Type::Float)
                    .approximate()
            }
            ("avg", _) if numeric.ty.is_numeric() => {
                let (sum, count) =
                    (fold(Fold::Sum, &numeric, distinct), fold(Fold::Count, &numeric, distinct));
                self.divide(&numeric.ty, &Type::INT, sum.apply(Arithmetic::Divide, count))
            }
            ("avg", Type::Seconds) => {
                let (sum, count) =
                    (fold(Fold::Sum, &argument, distinct), fold(Fold::Count, &argument, distinct));
                sum.apply(Arithmetic::Divide, count).typed(Type::Seconds).approximate()
            }
            // It still makes its query a grouped one.
            _ => fold(Fold::Min, &unsupported(call), false).typed(Type::Null),
        })
    }

    /// The column that holds an aggregate's or a window's value.
    pub(super) fn register(
        &mut self,
        aggregate: Option<Aggregate>,
        window: Option<Window>,
    ) -> Expr {
        fn place<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
            all.iter().position(|known| *known == item).unwrap_or_else(|| {
                all.push(item);
                all.len() - 1
            })
        }
        let scope = self.scope();
        match (window, aggregate, &mut scope.aggregates) {
            (Some(window), aggregate, _) => {
                let column = place(&mut scope.windows, Window { aggregate, ..window });
                Expr::Column { source: scope.base + 1, column }
            }
            (None, Some(aggregate), Some(all)) => {
                Expr::Column { source: scope.base, column: place(all, aggregate) }
            }
            _ => unsupported(&"an aggregate in this place").expr,
        }
    }
}
