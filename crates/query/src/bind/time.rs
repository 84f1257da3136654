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
            None if value.ty == Type::Null => Some(self.cast(value, &Type::Seconds)),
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
        for (value, other) in [(a, b), (b, a)] {
            let is_step = point(&other.ty);
            match (operator, &other.ty) {
                (Operator::Multiply, _) | (_, Type::Date) => self.guess_number(value),
                _ => self.guess_type(
                    value,
                    &if is_step { Type::Seconds } else { Type::Timestamp }.declared(),
                ),
            }
        }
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
            (_, Type::Null, other) | (_, other, Type::Null) => {
                x.apply(Arithmetic::Add, y).typed(other.clone())
            }
            _ => unsupported(&format!("{operator} on a date, time or interval of this kind")),
        })
    }

    pub(super) fn extract(&self, word: &str, value: Typed) -> Typed {
        let word = word.to_lowercase();
        let is_span = value.ty == Type::Seconds;
        // MySQL's TIME is also a span, of either sign and more than a day.
        let may_be_span = value.ty == Type::Time && self.dialect == Dialect::Mysql;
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
            "year" if is_span => {
                return moment
                    .over(360 * DAY)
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
            "isodow" => remainder(field(Field::Weekday).apply(Arithmetic::Add, Expr::whole(6)), 7)
                .apply(Arithmetic::Add, Expr::whole(1)),
            "week" if self.dialect == Dialect::Postgres => field(Field::Week),
            "weekofyear" => field(Field::Week),
            // MySQL's weeks start on Sunday, and the days before the first are week 0.
            "week" => {
                let days =
                    field(Field::DayOfYear).apply(Arithmetic::Subtract, field(Field::Weekday));
                return days
                    .apply(Arithmetic::Add, Expr::whole(6))
                    .over(7)
                    .rounded(Rounding::Down)
                    .typed(Type::INT)
                    .approximate();
            }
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
            .approximate_if(may_be_span)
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
        let (start, modifiers) = match arguments {
            [] => (self.now(&Type::Timestamp), arguments),
            [seconds, word, rest @ ..] if literal(word) == Some("unixepoch") => {
                (self.of_epoch(seconds), rest)
            }
            [first, rest @ ..] => (self.moment(first.clone()), rest),
        };
        modifiers.iter().fold(start, |moment, modifier| match literal(modifier) {
            Some("localtime" | "utc") => moment.approximate(),
            Some(text) if text.starts_with("start of ") => {
                self.start_of(&text["start of ".len()..], moment)
            }
            _ => self.shift(moment, self.interval(modifier.clone(), None)),
        })
    }

    fn of_epoch(&self, seconds: &Typed) -> Typed {
        self.number(seconds.clone()).expr.typed(Type::Timestamp).approximate()
    }

    /// Seconds since year 0 in a calendar whose months all have `days` days.
    fn on_even_calendar(&self, moment: &Typed, days: i128) -> Expr {
        let [year, month] = ["year", "month"].map(|field| self.extract(field, moment.clone()).expr);
        let rest = self
            .moment(moment.clone())
            .expr
            .apply(Arithmetic::Subtract, self.start_of("month", moment.clone()).expr);
        year.times(12).apply(Arithmetic::Add, month).times(days * DAY).apply(Arithmetic::Add, rest)
    }

    /// Two periods, each of which we take to begin with its earlier end.
    pub(super) fn overlaps(&self, a: [&Typed; 2], b: [&Typed; 2]) -> Expr {
        let end = |[start, end]: [&Typed; 2]| match end.ty {
            Type::Seconds | Type::Months => self.shift(start.clone(), end.clone()),
            _ => end.clone(),
        };
        let before =
            |start: &Typed, period| self.compare(&Operator::Lt, start.clone(), end(period));
        let ordered = Expr::And(vec![before(a[0], a), before(b[0], b)]);
        let shared = Expr::And(vec![before(a[0], b), before(b[0], a)]);
        ordered.negated().choose(Expr::Error, shared).typed(Type::Bool).approximate().expr
    }

    fn format(&self, moment: Typed, format: &Typed) -> Typed {
        let text =
            Expr::Call(Function::Format, vec![self.moment(moment).expr, self.strftime(format)]);
        text.typed(self.text_type())
    }

    /// The dialect's format of dates, as `strftime` spells it.
    fn strftime(&self, format: &Typed) -> Expr {
        let Some(format) = literal(format) else {
            return unsupported(&"a date format that varies").expr;
        };
        let spellings: &[_] = match self.dialect {
            Dialect::Mysql => &[
                ("%M", "%B"),
                ("%i", "%M"),
                ("%s", "%S"),
                ("%W", "%A"),
                ("%c", "%-m"),
                ("%e", "%-d"),
                ("%h", "%I"),
                ("%v", "%V"),
                ("%x", "%G"),
            ],
            Dialect::Postgres => &[
                ("YYYY", "%Y"),
                ("yyyy", "%Y"),
                ("MM", "%m"),
                ("mm", "%m"),
                ("DD", "%d"),
                ("dd", "%d"),
                ("HH24", "%H"),
                ("MI", "%M"),
                ("SS", "%S"),
                ("Mon", "%b"),
                ("IW", "%V"),
            ],
            Dialect::Sqlite => &[("%f", "%S%.3f")],
        };
        self.string(
            &spellings.iter().fold(format.to_owned(), |text, (from, to)| text.replace(from, to)),
        )
        .expr
    }

    /// `None` if `name` is no function of time.
    pub(super) fn time_function(&self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let days =
            |value: &Typed| self.cast(self.moment(value.clone()), &Type::Date).expr.over(DAY);
        Some(match (name, arguments) {
            (
                "now"
                | "current_timestamp"
                | "localtimestamp"
                | "sysdate"
                | "utc_timestamp"
                | "clock_timestamp"
                | "transaction_timestamp"
                | "statement_timestamp",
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
            ("strftime", [format, rest @ ..]) => self.format(self.modified(rest), format),
            ("date_format" | "to_char", [moment, format]) if !moment.ty.is_numeric() => {
                self.format(moment.clone(), format)
            }
            ("str_to_date" | "to_date" | "to_timestamp", [text, format]) => {
                let moment = Expr::Call(
                    Function::Parse,
                    vec![self.text(text.clone()).expr, self.strftime(format)],
                );
                self.cast(
                    moment.typed(Type::Timestamp),
                    if name == "to_date" { &Type::Date } else { &Type::Timestamp },
                )
            }
            ("from_unixtime" | "to_timestamp", [seconds]) => self.of_epoch(seconds),
            ("timezone", [zone, moment]) if literal(zone)?.eq_ignore_ascii_case("utc") => {
                self.moment(moment.clone())
            }
            ("last_day", [moment]) => {
                let next = self.shift(
                    self.start_of("month", moment.clone()),
                    Expr::whole(1).typed(Type::Months),
                );
                next.expr.apply(Arithmetic::Subtract, Expr::whole(DAY)).typed(Type::Date)
            }
            ("age", [from]) => self.time_function(name, &[self.now(&Type::Date), from.clone()])?,
            ("age", [to, from]) => {
                let [to, from] = [to, from].map(|moment| self.on_even_calendar(moment, 30));
                to.apply(Arithmetic::Subtract, from).typed(Type::Seconds).approximate()
            }
            ("timestampadd", [word, count, moment]) => {
                self.shift(moment.clone(), self.interval(count.clone(), Some(literal(word)?)))
            }
            ("current_time" | "curtime", _) => self.now(&Type::Time),
            ("date_part", [word, value]) => {
                self.extract(literal(word)?, value.clone()).expr.typed(Type::Float)
            }
            ("date_trunc", [word, value]) => self.start_of(literal(word)?, value.clone()),
            (
                "year" | "quarter" | "month" | "day" | "dayofmonth" | "dayofweek" | "dayofyear"
                | "weekday" | "week" | "weekofyear" | "hour" | "minute" | "second",
                [value],
            ) => self.extract(name, value.clone()),
            ("datediff", [a, b]) => days(a).apply(Arithmetic::Subtract, days(b)).typed(Type::INT),
            ("to_days", [a]) => {
                days(a).apply(Arithmetic::Add, Expr::whole(719_528)).typed(Type::INT)
            }
            ("timestampdiff", [word, from, to]) => {
                let (length, ty) = unit(literal(word)?)?;
                let (length, [to, from]) = match ty {
                    Type::Months => (
                        length * 31 * DAY,
                        [to, from].map(|moment| self.on_even_calendar(moment, 31)),
                    ),
                    _ => (length, [to, from].map(|moment| self.moment(moment.clone()).expr)),
                };
                let count =
                    to.apply(Arithmetic::Subtract, from).over(length).rounded(Rounding::TowardZero);
                count.typed(Type::BIGINT).approximate_if(ty == Type::Months)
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
