//! Calls of functions, aggregates and window functions.

use sql::Dialect;
use sqlparser::ast::{
    self, BinaryOperator as Operator, FunctionArg, FunctionArgExpr, FunctionArguments,
};

use super::coerce::to_scale;
use super::{Binder, Bound, unsupported};
use crate::datum::Collation;
use crate::function::Function;
use crate::plan::{Aggregate, Arithmetic, Expr, Fold, Frame, Rounding, Type, Typed, Window};

/// A call's name in lower case, its arguments, and whether they follow DISTINCT. `*` is no
/// argument; `None` stands for forms that are not understood.
pub fn signature(call: &ast::Function) -> Option<(String, Vec<&ast::Expr>, bool)> {
    let name = call.name.0.last()?.as_ident()?.value.to_lowercase();
    let list = match &call.args {
        FunctionArguments::None => return Some((name, Vec::new(), false)),
        FunctionArguments::List(list) => list,
        FunctionArguments::Subquery(_) => return None,
    };
    let mut arguments = Vec::new();
    for argument in &list.args {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => arguments.push(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => {}
            _ => return None,
        }
    }
    Some((name, arguments, list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct)))
}

pub fn is_aggregate(name: &str, arguments: usize) -> bool {
    const NAMES: &str = "count sum total avg min max bool_and bool_or every group_concat string_agg \
        array_agg json_agg jsonb_agg json_object_agg jsonb_object_agg json_arrayagg json_objectagg \
        json_group_array json_group_object stddev stddev_pop stddev_samp std variance var_pop \
        var_samp bit_and bit_or bit_xor percentile_cont percentile_disc mode corr";
    NAMES.split(' ').any(|known| known == name) && (arguments < 2 || !matches!(name, "min" | "max"))
}

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &ast::Function) -> Bound {
        let Some((name, arguments, distinct)) = signature(call) else {
            return Ok(unsupported(call));
        };
        if call.over.is_some() || is_aggregate(&name, arguments.len()) {
            return self.summary(call, &name, &arguments, distinct);
        }
        let unit = arguments.first().filter(|_| name == "timestampdiff");
        let mut values: Vec<_> = unit.iter().map(|word| self.string(&word.to_string())).collect();
        values.extend(self.all(arguments.iter().copied().skip(values.len()))?);
        Ok(self.function(&name, values))
    }

    /// An aggregate of a group or of a window.
    fn summary(
        &mut self,
        call: &ast::Function,
        name: &str,
        arguments: &[&ast::Expr],
        distinct: bool,
    ) -> Bound {
        let window = match &call.over {
            None => None,
            Some(ast::WindowType::WindowSpec(spec)) if spec.window_name.is_none() => {
                let frame = match spec
                    .window_frame
                    .as_ref()
                    .map(|f| (f.units, &f.start_bound, &f.end_bound))
                {
                    None => Frame::UpToPeers,
                    Some((
                        units,
                        ast::WindowFrameBound::Preceding(None),
                        None | Some(ast::WindowFrameBound::CurrentRow),
                    )) => {
                        if units == ast::WindowFrameUnits::Rows {
                            Frame::UpToRow
                        } else {
                            Frame::UpToPeers
                        }
                    }
                    _ => return Ok(unsupported(call)),
                };
                let (partition, order) =
                    (self.all(&spec.partition_by)?, self.order(&spec.order_by, &[])?);
                Some(Window { aggregate: None, partition, order, frame })
            }
            Some(_) => return Ok(unsupported(call)),
        };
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
        let numeric = if matches!(argument.ty, Type::Text(_)) {
            self.number(argument.clone())
        } else {
            argument.clone()
        };
        let mut fold = |fold, argument: &Typed, distinct| {
            let aggregate = Aggregate { fold, argument: argument.clone(), distinct };
            self.register(Some(aggregate), window.clone())
        };
        Ok(match (name, &window) {
            ("count", _) => fold(Fold::Count, &argument, distinct).typed(Type::BIGINT),
            ("min" | "max", _) if matches!(argument.ty, Type::Enum(_)) => {
                fold(Fold::Min, &unsupported(call), false).typed(argument.ty)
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
                    ty => {
                        if ty.is_whole() {
                            Type::BIGINT
                        } else {
                            ty
                        }
                    }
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
            ("row_number", Some(over)) => self
                .register(None, Some(Window { frame: Frame::UpToRow, ..over.clone() }))
                .typed(Type::BIGINT),
            ("rank", Some(over)) => {
                let before =
                    self.register(None, Some(Window { frame: Frame::Before, ..over.clone() }));
                before.apply(Arithmetic::Add, Expr::whole(1)).typed(Type::BIGINT)
            }
            ("dense_rank", Some(over)) if over.order.len() == 1 => {
                let key = &over.order[0].key;
                let values = fold(Fold::Count, key, true);
                let nulls =
                    fold(Fold::Max, &key.expr.clone().tested_for_null().typed(Type::Bool), false);
                values.apply(Arithmetic::Add, nulls).typed(Type::BIGINT)
            }
            // It still makes its query a grouped one.
            _ => fold(Fold::Min, &unsupported(call), false).typed(Type::Null),
        })
    }

    /// The column that holds an aggregate's or a window's value.
    fn register(&mut self, aggregate: Option<Aggregate>, window: Option<Window>) -> Expr {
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

    pub(super) fn concat(&self, parts: Vec<Typed>) -> Typed {
        let join = |a: Typed, b: Typed| {
            let ty = self.collation(&a, &b).map_or_else(|| self.text_type(), Type::Text);
            Expr::Call(Function::Concat, vec![a.expr, b.expr]).typed(self.computed(ty))
        };
        parts
            .into_iter()
            .map(|part| self.text(part))
            .reduce(join)
            .unwrap_or_else(|| self.string(""))
    }

    pub(super) fn round(&self, value: Typed, digits: i32, how: Rounding) -> Typed {
        let value = self.number(value);
        let ty = match &value.ty {
            _ if self.dialect == Dialect::Sqlite && how == Rounding::Nearest => Type::Float,
            Type::Decimal(_) => Type::Decimal(Some(digits.max(0) as u32)),
            Type::Integer(..) if self.dialect == Dialect::Postgres => Type::Float,
            ty => ty.clone(),
        };
        let inexact = value.ty.scale().is_none();
        to_scale(value.expr, digits, how).typed(ty).approximate_if(inexact)
    }

    fn coalesce(&self, values: Vec<Typed>) -> Typed {
        let tests = values
            .iter()
            .rev()
            .skip(1)
            .rev()
            .map(|value| value.expr.clone().tested_for_null().negated());
        self.case(tests.collect(), values)
    }

    /// PostgreSQL passes over NULLs; the others give NULL.
    fn extreme(&self, operator: &Operator, a: Typed, b: Typed) -> Typed {
        let missing = if self.dialect == Dialect::Postgres { &b } else { &a };
        let takes_a = vec![
            missing.expr.clone().tested_for_null(),
            self.compare(operator, a.clone(), b.clone()),
        ];
        self.case(vec![Expr::Or(takes_a)], vec![a, b])
    }

    pub(super) fn function(&self, name: &str, values: Vec<Typed>) -> Typed {
        let constant = |expr: &Expr| match expr {
            Expr::Constant(datum) => i32::try_from(datum.as_whole()?).ok(),
            _ => None,
        };
        let one = |test: Expr| test.choose(Expr::whole(1), Expr::whole(0));
        let known = match (name, &values[..]) {
            ("coalesce" | "ifnull", [_, ..]) => Some(self.coalesce(values.clone())),
            ("isnull", [value]) => Some(value.expr.clone().tested_for_null().typed(Type::Bool)),
            ("nullif", [a, b]) => {
                let equal = self.compare(&Operator::Eq, a.clone(), b.clone());
                Some(equal.choose(Expr::NULL, a.expr.clone()).typed(self.computed(a.ty.clone())))
            }
            ("if" | "iif", [test, a, b]) => {
                Some(self.case(vec![self.number(test.clone()).expr], vec![a.clone(), b.clone()]))
            }
            ("greatest" | "max" | "least" | "min", [_, ..]) if values.len() <= 6 => {
                let operator =
                    if matches!(name, "greatest" | "max") { Operator::Gt } else { Operator::Lt };
                values.iter().cloned().reduce(|a, b| self.extreme(&operator, a, b))
            }
            ("num_nulls" | "num_nonnulls", _) => {
                let test = |value: &Typed| value.expr.clone().tested_for_null();
                let counts = values
                    .iter()
                    .map(|v| one(if name == "num_nulls" { test(v) } else { test(v).negated() }));
                counts.reduce(|a, b| a.apply(Arithmetic::Add, b)).map(|sum| sum.typed(Type::INT))
            }
            ("abs" | "sign", [value]) => {
                let Typed { expr, ty } = self.number(value.clone());
                let (negative, positive) =
                    (expr.clone().less(Expr::whole(0)), Expr::whole(0).less(expr.clone()));
                Some(match name {
                    "abs" => negative.choose(expr.clone().times(-1), expr).typed(ty),
                    _ => positive.apply(Arithmetic::Subtract, negative).typed(ty),
                })
            }
            ("mod", [a, b]) => Some(
                self.arithmetic(&Operator::Modulo, a.clone(), b.clone())
                    .approximate_if(self.dialect == Dialect::Sqlite),
            ),
            ("ceiling", [value]) => Some(self.round(value.clone(), 0, Rounding::Up)),
            ("round" | "trunc" | "truncate", [value, digits @ ..]) => {
                let how = if name == "round" { Rounding::Nearest } else { Rounding::TowardZero };
                let digits = digits.first().map_or(Some(0), |digits| constant(&digits.expr));
                digits.map(|digits| self.round(value.clone(), digits, how))
            }
            ("sqrt", [value]) => {
                Some(self.function(
                    "pow",
                    vec![value.clone(), Expr::whole(1).over(2).typed(Type::Float)],
                ))
            }
            ("concat", _) if self.dialect == Dialect::Mysql => Some(self.concat(values.clone())),
            ("concat", _) => {
                let or_empty =
                    |value: &Typed| self.coalesce(vec![self.text(value.clone()), self.string("")]);
                Some(self.concat(values.iter().map(or_empty).collect()))
            }
            ("trim" | "btrim" | "ltrim" | "rtrim", [text]) => {
                Some(self.function(name, vec![text.clone(), self.string(" ")]))
            }
            ("locate", [part, text]) => {
                Some(self.function("instr", vec![text.clone(), part.clone()]))
            }
            ("starts_with", [_, _]) => Some(
                self.function("instr", values.clone())
                    .expr
                    .equals(Expr::whole(1))
                    .typed(Type::Bool),
            ),
            _ => self.plain(name, &values).or_else(|| self.time_function(name, &values)),
        };
        known.unwrap_or_else(|| unsupported(&format!("the function {name}")))
    }

    /// A function that the plan keeps as a call.
    fn plain(&self, name: &str, values: &[Typed]) -> Option<Typed> {
        let collation = values.first()?.ty.collation().unwrap_or(Collation::usual(self.dialect));
        // Each letter is a parameter: text or number.
        let (function, parameters) = match name {
            "length" if self.dialect == Dialect::Mysql => (Function::Bytes, "t"),
            "octet_length" => (Function::Bytes, "t"),
            "length" | "char_length" | "character_length" => (Function::Length, "t"),
            "upper" | "ucase" => (Function::Upper, "t"),
            "lower" | "lcase" => (Function::Lower, "t"),
            "reverse" => (Function::Reverse, "t"),
            "trim" | "btrim" | "ltrim" | "rtrim" => {
                (Function::Trim { start: name != "rtrim", end: name != "ltrim" }, "tt")
            }
            "substr" | "substring" | "mid" if values.get(1)?.ty.is_whole() => {
                (Function::Substring(self.dialect), if values.len() == 2 { "tn" } else { "tnn" })
            }
            "left" => (Function::Left, "tn"),
            "right" => (Function::Right, "tn"),
            "replace" => (Function::Replace, "ttt"),
            "split_part" => (Function::SplitPart, "ttn"),
            "instr" | "strpos" => {
                (Function::Position { ignore_case: collation == Collation::NoCasePadded }, "tt")
            }
            "bitand" => (Function::BitAnd, "nn"),
            "bitor" => (Function::BitOr, "nn"),
            "pow" | "power" => (Function::Power, "nn"),
            _ => return None,
        };
        let ty = match function {
            Function::Power => Type::Float,
            _ if function.gives_text() => self.computed(Type::Text(collation)),
            _ => Type::INT,
        };
        let convert = |(value, kind): (&Typed, char)| match kind {
            't' => self.text(value.clone()).expr,
            _ => self.number(value.clone()).expr,
        };
        let arguments = values.iter().zip(parameters.chars()).map(convert).collect();
        (values.len() == parameters.len()).then(|| Expr::Call(function, arguments).typed(ty))
    }
}
