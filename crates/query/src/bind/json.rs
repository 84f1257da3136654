//! The operators and functions of JSON documents.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::array::Elements;
use super::coerce::literal;
use super::{Binder, unsupported};
use crate::datum::{Collation, Datum};
use crate::function::{Function, Json, json};
use crate::plan::{Expr, Type, Typed};

pub fn is_operator(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        Arrow
            | LongArrow
            | HashArrow
            | HashLongArrow
            | AtArrow
            | ArrowAt
            | PGOverlap
            | Question
            | QuestionAnd
            | QuestionPipe
    )
}

fn apply(how: Json, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::Call(Function::Json(how), arguments.into())
}

impl Binder<'_> {
    /// The text of a whole document, or of a part.
    fn document(&self, value: &Typed) -> Expr {
        self.guess_type(value, &sql::Type::Json);
        match value.ty {
            Type::Json => value.expr.clone(),
            _ => self.text(value.clone()).expr,
        }
    }

    pub(super) fn unquoted(&self, document: Expr) -> Typed {
        let collation = if self.dialect == Dialect::Mysql {
            Collation::Padded
        } else {
            Collation::usual(self.dialect)
        };
        apply(Json::Unquote(self.dialect), [document]).typed(Type::Text(collation))
    }

    fn member(&self, document: &Typed, steps: impl IntoIterator<Item = Typed>) -> Typed {
        let step =
            |document, step: Typed| match step.expr.constant().and_then(|place| place.as_whole()) {
                Some(place) => {
                    apply(Json::Member, [document, self.string(&format!("[{place}]")).expr])
                }
                None => apply(Json::Member, [document, self.text(step).expr]),
            };
        steps.into_iter().fold(self.document(document), step).typed(Type::Json)
    }

    /// What a path such as `$.a[0]` leads to. With no path, the whole.
    fn at(&self, document: &Typed, path: Option<&Typed>) -> Typed {
        match path.map_or(Some(Vec::new()), |path| json::steps(literal(path)?)) {
            Some(steps) => self.member(document, steps.into_iter().map(|step| self.string(&step))),
            None => unsupported(&"a JSON path that varies or has a wildcard"),
        }
    }

    /// MySQL and SQLite give a value whose type shows only when it is used. JSON's null is SQLite's.
    fn extracted(&self, part: Typed) -> Typed {
        let is_null = self.unquoted(part.expr.clone()).expr.tested_for_null();
        match self.dialect {
            Dialect::Sqlite => is_null.choose(Expr::NULL, part.expr).typed(Type::Json),
            _ => part,
        }
    }

    pub(super) fn document_operator(&self, operator: &Operator, a: Typed, b: Typed) -> Typed {
        use Operator::*;
        let is_array = [&a, &b].iter().any(|value| matches!(value.ty, Type::Array(_)));
        let is_document = [&a, &b].iter().any(|value| value.ty == Type::Json);
        let keys = || self.array_like(b.clone(), &self.string(""));
        let has = |key: Typed| apply(Json::Has, [self.document(&a), self.text(key).expr]);
        let part = match operator {
            ArrowAt => return self.document_operator(&AtArrow, b, a),
            AtArrow if is_document => {
                return apply(Json::Contains, [self.document(&a), self.document(&b)])
                    .typed(Type::Bool);
            }
            AtArrow | PGOverlap if is_array => {
                return self.shares(a, b, *operator == AtArrow).typed(Type::Bool);
            }
            Question if is_document => return has(b).typed(Type::Bool),
            QuestionAnd | QuestionPipe if is_document => {
                return self.quantify(&keys(), *operator == QuestionAnd, &has).typed(Type::Bool);
            }
            Arrow | LongArrow if self.dialect == Dialect::Postgres => match a.ty {
                Type::Json | Type::Null => self.member(&a, [b]),
                _ => return unsupported(&format!("{operator} on anything but JSON")),
            },
            Arrow | LongArrow if literal(&b).is_some_and(|path| path.starts_with('$')) => {
                self.at(&a, Some(&b))
            }
            Arrow | LongArrow => self.member(&a, [b]),
            HashArrow | HashLongArrow => match self.elements(&keys()) {
                Some(Elements { places, beyond: None }) => {
                    self.member(&a, places.into_iter().map(|place| place.1))
                }
                _ => return unsupported(&"a JSON path that varies"),
            },
            _ => return unsupported(&format!("{operator} on anything but arrays and JSON")),
        };
        match (self.dialect, matches!(operator, LongArrow | HashLongArrow)) {
            (Dialect::Sqlite, true) => self.extracted(part),
            (Dialect::Sqlite, false) => part.expr.typed(self.text_type()),
            (_, true) => self.unquoted(part.expr),
            (_, false) => part,
        }
    }

    /// The elements of a JSON array, as `json_each` and its kin give them.
    pub(super) fn json_elements(&self, document: &Typed, path: Option<&Typed>) -> Elements {
        let array = self.at(document, path);
        // SQLite also walks over objects and lone values, which we avoid.
        let length = apply(Json::Length(Dialect::Postgres), [array.expr.clone()]);
        Elements::of(&length, |index| {
            self.extracted(self.member(&array, [self.string(&format!("[{index}]"))]))
        })
    }

    /// `None` if `name` is no function of JSON that we know.
    pub(super) fn json_function(&self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let name = name.strip_prefix("jsonb").or(name.strip_prefix("json"))?;
        let (first, rest) = arguments.split_first()?;
        let at = |path| self.at(first, path).expr;
        Some(match (name, rest) {
            ("", []) => apply(Json::Normal, [at(None)]).typed(self.text_type()),
            ("_valid", []) => apply(Json::Valid, [at(None)]).typed(Type::Bool),
            ("_extract", [path]) => self.extracted(self.at(first, Some(path))),
            ("_extract_path", _) => self.member(first, rest.to_vec()),
            ("_extract_path_text", _) => self.unquoted(self.member(first, rest.to_vec()).expr),
            ("_unquote", []) => self.unquoted(at(None)),
            ("_value", [path]) => self.unquoted(at(Some(path))),
            ("_quote", []) => match first.expr.constant()? {
                Datum::Text(text) => self.string(&serde_json::Value::from(&*text).to_string()),
                _ => self.text(first.clone()),
            },
            ("_type" | "_typeof", [] | [_]) => {
                apply(Json::Kind(self.dialect), [at(rest.first())]).typed(self.text_type())
            }
            ("_length" | "_array_length", [] | [_]) => {
                apply(Json::Length(self.dialect), [at(rest.first())]).typed(Type::INT)
            }
            ("_contains", [part] | [part, _]) => {
                apply(Json::Contains, [at(rest.get(1)), self.document(part)]).typed(Type::Bool)
            }
            ("_exists", [key]) if self.dialect == Dialect::Postgres => {
                self.document_operator(&Operator::Question, first.clone(), key.clone())
            }
            ("_exists", [path]) | ("_contains_path", [_, path]) => {
                super::coerce::unless_null(&first.expr, at(Some(path)).tested_for_null().negated())
                    .typed(Type::Bool)
            }
            _ => return None,
        })
    }
}
