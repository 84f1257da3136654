//! Dates, times and intervals.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::coerce::literal;
use super::{Binder, unsupported};
use crate::datum::{DAY, Datum};
use crate::function::{Field, Function};
use crate::plan::{Arithmetic, Expr, Rounding, Type, Typed};

/// The length of a unit, in seconds or in months.
fn unit(word: &str) -> Option<(i128, Type)> {
    Some(match word.to_lowercase().trim_end_matches('s') {
        "second" | "sec" => (1, Type::Seconds),
        "minute" | "min" => (60, Type::Seconds),
        "hour" | "h" => (3600, Type::Seconds),
        "day" | "d" => (DAY, Type::Seconds),
        "week" => (7 * DAY, Type::Seconds),
        "month" | "mon" => (1, Type::Months),
        "quarter" => (3, Type::Months),
        "year" => (12, Type::Months),
        _ => return None,
    })
}

/// Reads `3 days 04:00:00`. Months and seconds do not mix.
fn read_interval(text: &str) -> Option<Typed> {
    let (mut words, mut total) = (text.split_whitespace(), None::<Typed>);
    while let Some(word) = words.next() {
        let part = match Datum::decimal(word) {
            Some(count) => {
                let (length, ty) = unit(words.next().unwrap_or("second"))?;
                Expr::Constant(count).times(length).typed(ty)
            }
            None => Expr::Constant(Datum::parse_time(word)?).typed(Type::Seconds),
        };
        total = Some(match total {
            None => part,
            Some(sum) if sum.ty == part.ty => {
                sum.expr.apply(Arithmetic::Add, part.expr).typed(sum.ty)
            }
            Some(_) => return None,
        });
    }
    total
}

fn remainder(value: Expr, modulus: i128) -> Expr {
    value
        .clone()
        .apply(Arithmetic::Subtract, value.over(modulus).rounded(Rounding::Down).times(modulus))
}

impl Binder<'_> {
    /// The clock is read once, and no proof rests on it.
    pub(super) fn now(&self, ty: &Type) -> Typed {
        self.cast(Expr::whole(self.catalog.now).typed(Type::Timestamp), ty).approximate()
    }

    pub(super) fn interval(&self, value: Typed, word: Option<&str>) -> Typed {
        let read = match word {
            Some(word) => {
                unit(word).map(|(length, ty)| self.number(value).expr.times(length).typed(ty))
            }
            None if value.ty.is_text() => literal(&value).and_then(read_interval),
            None => Some(value),
        };
        read.unwrap_or_else(|| unsupported(&"an interval of this form"))
    }

    pub(super) fn moment(&self, value: Typed) -> Typed {
        match literal(&value) {
            Some("now") => self.now(&Type::Timestamp),
            Some(text) if text.len() == 10 => self.cast(value, &Type::Date),
            _ if value.ty.is_moment() || value.ty == Type::Time => value,
            _ => self.cast(value, &Type::Timestamp),
        }
    }

    fn shift(&self, moment: Typed, by: Typed) -> Typed {
        let moment = self.moment(moment);
        let ty = if moment.ty == Type::Time { Type::Time } else { Type::Timestamp };
        let spill = self.dialect == Dialect::Sqlite;
        match by.ty {
            Type::Months => {
                Expr::Call(Function::AddMonths { spill }, vec![moment.expr, by.expr]).typed(ty)
            }
            // A time of day wraps at midnight in PostgreSQL and SQLite.
            _ if ty == Type::Time => {
                remainder(moment.expr.apply(Arithmetic::Add, by.expr), DAY).typed(ty).approximate()
            }
            _ => moment.expr.apply(Arithmetic::Add, by.expr).typed(ty),
        }
    }

    /// `None` if neither operand is a date, a time or an interval.
    pub(super) fn time_arithmetic(
        &self,
        operator: &Operator,
        a: &Typed,
        b: &Typed,
    ) -> Option<Typed> {
        let span = |ty: &Type| matches!(ty, Type::Seconds | Type::Months);
        let point = |ty: &Type| ty.is_moment() || *ty == Type::Time;
        if ![&a.ty, &b.ty].into_iter().any(|ty| span(ty) || point(ty)) {
            return None;
        }
        let (x, y) = (a.expr.clone(), b.expr.clone());
        let postgres = self.dialect == Dialect::Postgres;
        let signed = |y: Expr| if *operator == Operator::Minus { y.times(-1) } else { y };
        Some(match (operator, &a.ty, &b.ty) {
            (Operator::Plus | Operator::Minus, p, q) if span(p) && p == q => {
                x.apply(Arithmetic::Add, signed(y)).typed(p.clone())
            }
            (Operator::Plus | Operator::Minus, p, q) if span(q) && !span(p) => {
                self.shift(a.clone(), signed(y).typed(q.clone()))
            }
            (Operator::Plus | Operator::Minus, Type::Date, q) if postgres && q.is_whole() => {
                x.apply(Arithmetic::Add, signed(y).times(DAY)).typed(Type::Date)
            }
            (Operator::Plus, Type::Date, Type::Time) if postgres => {
                x.apply(Arithmetic::Add, y).typed(Type::Timestamp)
            }
            (Operator::Plus, p, q) if !point(p) && point(q) => {
                return self.time_arithmetic(operator, b, a);
            }
            (Operator::Minus, p, Type::Text(_)) if postgres && point(p) => {
                return self.time_arithmetic(operator, a, &self.cast(b.clone(), p));
            }
            (Operator::Minus, Type::Date, Type::Date) if postgres => {
                x.apply(Arithmetic::Subtract, y).over(DAY).typed(Type::INT)
            }
            (Operator::Minus, p, q) if postgres && point(p) && point(q) => {
                x.apply(Arithmetic::Subtract, y).typed(Type::Seconds)
            }
            (Operator::Multiply, p, q) if span(p) && q.is_whole() => {
                x.apply(Arithmetic::Multiply, y).typed(p.clone())
            }
            (Operator::Multiply, p, q) if p.is_whole() && span(q) => {
                x.apply(Arithmetic::Multiply, y).typed(q.clone())
            }
            _ => unsupported(&format!("{operator} on a date, time or interval of this kind")),
        })
    }

    pub(super) fn extract(&self, word: &str, value: Typed) -> Typed {
        let word = word.to_lowercase();
        let is_span = value.ty == Type::Seconds;
        let moment = if is_span { value.expr } else { self.moment(value).expr };
        let whole = |length, modulus| {
            remainder(moment.clone(), modulus).over(length).rounded(Rounding::Down)
        };
        let field = |field| Expr::Call(Function::Field(field), vec![moment.clone()]);
        let expr = match word.as_str() {
            "epoch" => return moment.typed(Type::Decimal(Some(6))).approximate(),
            "day" if is_span => {
                return moment
                    .over(DAY)
                    .rounded(Rounding::TowardZero)
                    .typed(Type::INT)
                    .approximate();
            }
            _ if is_span => return unsupported(&format!("the {word} of an interval")),
            "year" => field(Field::Year),
            "quarter" => field(Field::Quarter),
            "month" => field(Field::Month),
            "day" | "dayofmonth" => field(Field::Day),
            "dow" => field(Field::Weekday),
            "dayofweek" => field(Field::Weekday).apply(Arithmetic::Add, Expr::whole(1)),
            "weekday" => remainder(field(Field::Weekday).apply(Arithmetic::Add, Expr::whole(6)), 7),
            "doy" | "dayofyear" => field(Field::DayOfYear),
            "hour" => whole(3600, DAY),
            "minute" => whole(60, 3600),
            "second" => return whole(1, 60).typed(Type::INT).approximate(),
            _ => return unsupported(&format!("the {word} of a date")),
        };
        let decimal = self.dialect == Dialect::Postgres;
        expr.typed(if decimal { Type::Decimal(Some(0)) } else { Type::INT })
    }

    fn start_of(&self, word: &str, value: Typed) -> Typed {
        let moment = self.moment(value).expr;
        let start = |field| Expr::Call(Function::StartOf(field), vec![moment.clone()]);
        let expr = match unit(word) {
            Some((1, Type::Months)) => start(Field::Month),
            Some((3, Type::Months)) => start(Field::Quarter),
            Some((_, Type::Months)) => start(Field::Year),
            Some((length, _)) => {
                // Weeks start on Monday, and the epoch was a Thursday.
                let from_monday = moment.clone().apply(Arithmetic::Add, Expr::whole(3 * DAY));
                moment.apply(Arithmetic::Subtract, remainder(from_monday, length))
            }
            None => return unsupported(&format!("the start of a {word}")),
        };
        expr.typed(Type::Timestamp)
    }

    /// A moment and SQLite's modifiers after it, such as `'+3 days'`.
    fn modified(&self, arguments: &[Typed]) -> Typed {
        let start = arguments
            .first()
            .map_or_else(|| self.now(&Type::Timestamp), |first| self.moment(first.clone()));
        arguments.iter().skip(1).fold(start, |moment, modifier| {
            match literal(modifier).and_then(|text| text.strip_prefix("start of ")) {
                Some(word) => self.start_of(word, moment),
                None => self.shift(moment, self.interval(modifier.clone(), None)),
            }
        })
    }

    fn format(&self, moment: Typed, format: &Typed, spellings: &[(&str, &str)]) -> Typed {
        let Some(format) = literal(format) else {
            return unsupported(&"a date format that varies");
        };
        let format =
            spellings.iter().fold(format.to_owned(), |text, (from, to)| text.replace(from, to));
        Expr::Call(Function::Format, vec![self.moment(moment).expr, self.string(&format).expr])
            .typed(self.text_type())
    }

    /// `None` if `name` is no function of time.
    pub(super) fn time_function(&self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let days =
            |value: &Typed| self.cast(self.moment(value.clone()), &Type::Date).expr.over(DAY);
        Some(match (name, arguments) {
            (
                "now" | "current_timestamp" | "localtimestamp" | "sysdate" | "utc_timestamp"
                | "clock_timestamp",
                _,
            ) => self.now(&Type::Timestamp),
            ("current_date" | "curdate" | "utc_date", _) => self.now(&Type::Date),
            ("date", _) => self.cast(self.modified(arguments), &Type::Date),
            ("time", _) => self.cast(self.modified(arguments), &Type::Time),
            ("datetime", _) => self.cast(self.modified(arguments), &Type::Timestamp).approximate(),
            ("julianday", _) => {
                let days = self.modified(arguments).expr.over(DAY);
                days.apply(Arithmetic::Add, Expr::whole(4_881_175).over(2))
                    .typed(Type::Float)
                    .approximate()
            }
            ("unixepoch" | "unix_timestamp", _) => {
                self.modified(arguments).expr.typed(Type::BIGINT).approximate()
            }
            ("strftime", [format, rest @ ..]) => self.format(self.modified(rest), format, &[]),
            ("date_format", [moment, format]) => self.format(
                moment.clone(),
                format,
                &[("%M", "%B"), ("%i", "%M"), ("%s", "%S"), ("%W", "%A"), ("%c", "%-m")],
            ),
            ("to_char", [moment, format]) if moment.ty.is_moment() => {
                let spellings = [
                    ("YYYY", "%Y"),
                    ("MM", "%m"),
                    ("DD", "%d"),
                    ("HH24", "%H"),
                    ("MI", "%M"),
                    ("SS", "%S"),
                    ("Mon", "%b"),
                ];
                self.format(moment.clone(), format, &spellings)
            }
            ("date_part", [word, value]) => {
                self.extract(literal(word)?, value.clone()).expr.typed(Type::Float)
            }
            ("date_trunc", [word, value]) => self.start_of(literal(word)?, value.clone()),
            (
                "year" | "quarter" | "month" | "day" | "dayofmonth" | "dayofweek" | "dayofyear"
                | "weekday" | "hour" | "minute" | "second",
                [value],
            ) => self.extract(name, value.clone()),
            ("datediff", [a, b]) => days(a).apply(Arithmetic::Subtract, days(b)).typed(Type::INT),
            ("to_days", [a]) => {
                days(a).apply(Arithmetic::Add, Expr::whole(719_528)).typed(Type::INT)
            }
            ("timestampdiff", [word, from, to]) => {
                let (length, _) = unit(literal(word)?).filter(|unit| unit.1 == Type::Seconds)?;
                let seconds = self
                    .moment(to.clone())
                    .expr
                    .apply(Arithmetic::Subtract, self.moment(from.clone()).expr);
                seconds.over(length).rounded(Rounding::TowardZero).typed(Type::BIGINT)
            }
            ("date_add" | "adddate" | "date_sub" | "subdate", [moment, by]) => {
                let by = self.interval(by.clone(), by.ty.is_whole().then_some("day"));
                let operator = if name.contains("add") { Operator::Plus } else { Operator::Minus };
                self.time_arithmetic(&operator, &self.moment(moment.clone()), &by)?
            }
            _ => return None,
        })
    }
}

/// The length of an interval that has no months in it.
pub fn seconds(text: &str) -> Option<Datum> {
    read_interval(text).filter(|interval| interval.ty == Type::Seconds)?.expr.constant()
}
