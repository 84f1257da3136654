//! The functions of texts and of bytes.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::Binder;
use super::coerce::{literal, unless_null};
use crate::datum::Collation;
use crate::function::{Function, Syntax};
use crate::plan::{Arithmetic, Expr, Type, Typed};

impl Binder<'_> {
    /// All as bytes if one is, and else as texts. SQLite reads bytes as text.
    pub(super) fn alike_strings<const N: usize>(&self, values: [Typed; N]) -> [Typed; N] {
        let bytes =
            self.dialect != Dialect::Sqlite && values.iter().any(|value| value.ty == Type::Bytes);
        values.map(|value| if bytes { self.cast(value, &Type::Bytes) } else { self.text(value) })
    }

    pub(super) fn concat(&self, parts: Vec<Typed>) -> Typed {
        let is_other = |part: &Typed| matches!(part.ty, Type::Array(_) | Type::Json);
        if self.dialect == Dialect::Postgres && parts.iter().any(is_other) {
            let ty = parts.into_iter().find(is_other).map_or(Type::Null, |part| part.ty);
            return Expr::Unsupported("|| on arrays and JSON".into()).typed(ty);
        }
        let join = |a: Typed, b: Typed| {
            let [a, b] = self.alike_strings([a, b]);
            let ty = if a.ty == Type::Bytes {
                Type::Bytes
            } else {
                self.result_type(self.collation(&a, &b))
            };
            Expr::Call(Function::Concat, vec![a.expr, b.expr]).typed(ty)
        };
        let joined = parts.into_iter().reduce(join).unwrap_or_else(|| self.string(""));
        self.alike_strings([joined]).into_iter().next().expect("there is one")
    }

    /// Only MySQL hands a collation on to a function's result.
    fn result_type(&self, argument: Option<Collation>) -> Type {
        match argument {
            Some(collation) if self.dialect == Dialect::Mysql => Type::Text(collation),
            _ => self.text_type(),
        }
    }

    /// The parts that are not NULL, with `separator` between them.
    fn separated(&self, separator: &Typed, parts: &[Typed]) -> Typed {
        let join = |a: Typed, b: Typed| {
            let both = self.concat(vec![a.clone(), separator.clone(), b.clone()]);
            self.coalesce(vec![both, a, b])
        };
        let all = parts.iter().map(|part| self.text(part.clone())).reduce(join);
        let Typed { expr, ty } = self.coalesce(all.into_iter().chain([self.string("")]).collect());
        unless_null(&separator.expr, expr).typed(ty)
    }

    /// `None` if `name` is no function of texts that we know.
    pub(super) fn string_function(&self, name: &str, values: &[Typed]) -> Option<Typed> {
        let with =
            |name: &str, more: &str| self.plain(name, &[values, &[self.string(more)]].concat());
        let bytes = |value: &Typed| vec![self.cast(value.clone(), &Type::Bytes).expr];
        let hex = |value| Expr::Call(Function::Hex, bytes(value)).typed(self.text_type());
        match (name, values) {
            ("concat", _) if self.dialect == Dialect::Mysql => Some(self.concat(values.to_vec())),
            ("concat", _) => {
                let or_empty =
                    |value: &Typed| self.coalesce(vec![self.text(value.clone()), self.string("")]);
                Some(self.concat(values.iter().map(or_empty).collect()))
            }
            ("concat_ws", [separator, parts @ ..]) if parts.len() <= 5 => {
                Some(self.separated(separator, parts))
            }
            ("trim" | "btrim" | "ltrim" | "rtrim", [_]) | ("lpad" | "rpad", [_, _]) => {
                with(name, " ")
            }
            ("locate", [part, text]) => self.plain("instr", &[text.clone(), part.clone()]),
            ("starts_with", [_, _]) => {
                Some(self.plain("instr", values)?.expr.equals(Expr::whole(1)).typed(Type::Bool))
            }
            ("bit_length", [_]) => {
                Some(self.plain("octet_length", values)?.expr.times(8).typed(Type::INT))
            }
            ("find_in_set", [member, list]) => {
                let between = |value: &Typed| {
                    self.concat(vec![self.string(","), value.clone(), self.string(",")])
                };
                let list = between(list);
                let start = self.plain(
                    "left",
                    &[list.clone(), self.plain("instr", &[list, between(member)])?],
                )?;
                let bare =
                    self.plain("replace", &[start.clone(), self.string(","), self.string("")])?;
                let [all, others] =
                    [start, bare].map(|text| Expr::Call(Function::Length, vec![text.expr]));
                Some(all.apply(Arithmetic::Subtract, others).typed(Type::INT).approximate())
            }
            ("strcmp", [a, b]) => {
                let [more, less] = [Operator::Gt, Operator::Lt]
                    .map(|how| self.compare(&how, self.text(a.clone()), self.text(b.clone())));
                Some(more.apply(Arithmetic::Subtract, less).typed(Type::INT))
            }
            ("regexp_like", [text, pattern]) => Some(
                self.like(text.clone(), pattern.clone(), Syntax::Regex, false).typed(Type::Bool),
            ),
            ("regexp_replace", [text, pattern, new, flags @ ..]) => {
                let flags = flags.first().map_or(Some(""), literal)?;
                let ignore_case =
                    flags.contains('i') || text.ty.collation().is_some_and(Collation::ignores_case);
                let function = Function::Rewrite {
                    all: flags.contains('g') || self.dialect == Dialect::Mysql,
                    ignore_case,
                };
                let arguments = [text, pattern, new].map(|value| self.text(value.clone()).expr);
                Some(
                    Expr::Call(function, arguments.into())
                        .typed(self.result_type(text.ty.collation())),
                )
            }
            ("hex", [value]) if value.ty.is_text() => {
                let digits = self.plain("upper", &[hex(value)])?;
                Some(if self.dialect == Dialect::Sqlite {
                    self.coalesce(vec![digits, self.string("")])
                } else {
                    digits
                })
            }
            ("encode", [value, how]) if literal(how) == Some("hex") => Some(hex(value)),
            ("decode", [_, how]) if literal(how) == Some("hex") => {
                self.string_function("unhex", &values[..1])
            }
            ("unhex", [digits]) => Some(
                Expr::Call(Function::Unhex, vec![self.text(digits.clone()).expr])
                    .typed(Type::Bytes),
            ),
            // MySQL leaves the case of bytes as it is.
            ("upper" | "lower", [value])
                if value.ty == Type::Bytes && self.dialect == Dialect::Mysql =>
            {
                Some(value.clone())
            }
            _ => self.plain(name, values),
        }
    }

    /// A function that the plan keeps as a call.
    fn plain(&self, name: &str, values: &[Typed]) -> Option<Typed> {
        let first = values.first()?;
        let keeps_bytes = self.dialect != Dialect::Sqlite
            || name.ends_with("length")
            || name.starts_with("substr");
        let on_bytes = first.ty == Type::Bytes && keeps_bytes;
        // Each letter is a parameter: text or number.
        let (function, parameters) = match name {
            "length" if self.dialect == Dialect::Mysql && !on_bytes => (Function::Bytes, "t"),
            "octet_length" if !on_bytes => (Function::Bytes, "t"),
            "length" | "char_length" | "character_length" | "octet_length" => {
                (Function::Length, "t")
            }
            "upper" | "ucase" => (Function::Upper, "t"),
            "lower" | "lcase" => (Function::Lower, "t"),
            "reverse" => (Function::Reverse, "t"),
            "ascii" | "unicode" => (Function::Code, "t"),
            "trim" | "btrim" | "ltrim" | "rtrim" => {
                (Function::Trim { start: name != "rtrim", end: name != "ltrim" }, "tt")
            }
            "substr" | "substring" | "mid" if !values.get(1)?.ty.is_text() => {
                (Function::Substring(self.dialect), if values.len() == 2 { "tn" } else { "tnn" })
            }
            "left" => (Function::Left, "tn"),
            "right" => (Function::Right, "tn"),
            "repeat" => (Function::Repeat, "tn"),
            "lpad" | "rpad" => (Function::Pad { start: name == "lpad" }, "tnt"),
            "replace" => (Function::Replace, "ttt"),
            "split_part" => (Function::SplitPart, "ttn"),
            "substring_index" => (Function::SubstringIndex, "ttn"),
            "instr" | "strpos" => {
                let ignore_case = self.dialect != Dialect::Sqlite
                    && first.ty.collation().is_some_and(Collation::ignores_case);
                (Function::Position { ignore_case }, "tt")
            }
            _ => return None,
        };
        let ty = match function.gives_text() {
            true if on_bytes => Type::Bytes,
            true => self.result_type(first.ty.collation()),
            false => Type::INT,
        };
        let convert = |(value, kind): (&Typed, char)| match kind {
            't' if on_bytes => self.cast(value.clone(), &Type::Bytes).expr,
            't' => self.text(value.clone()).expr,
            _ => self.number(value.clone()).expr,
        };
        let arguments = values.iter().zip(parameters.chars()).map(convert).collect();
        (values.len() == parameters.len()).then(|| Expr::Call(function, arguments).typed(ty))
    }
}
