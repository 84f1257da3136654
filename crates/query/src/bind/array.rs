//! PostgreSQL's arrays. What asks about elements is spelt out for each of the first few.

use sqlparser::ast::{AccessExpr, BinaryOperator as Operator, Expr as Sql, Subscript};

use super::coerce::literal;
use super::{Binder, Bound, unsupported};
use crate::datum::Datum;
use crate::function::{Function, array};
use crate::plan::{Expr, Type, Typed};

/// No rows are found in which such an array is longer.
const MOST_ELEMENTS: i128 = 6;

/// The places of an array, each with whether it has an element there.
pub struct Elements {
    pub places: Vec<(Expr, Typed)>,
    /// An error if there are elements beyond the places; `None` if all are known.
    pub beyond: Option<Expr>,
}

impl Elements {
    /// Of an array whose length is not known.
    pub fn of(length: &Expr, element: impl Fn(i128) -> Typed) -> Self {
        let has = |index| Expr::whole(index).less(length.clone());
        let beyond = has(MOST_ELEMENTS).choose(Expr::Error, Expr::whole(0)).typed(Type::Bool);
        Self {
            places: (0..MOST_ELEMENTS).map(|index| (has(index), element(index))).collect(),
            beyond: Some(beyond.approximate().expr),
        }
    }
}

fn element(array: &Typed, ty: &Type, place: Expr) -> Typed {
    Expr::Call(Function::Element(ty.clone()), vec![array.expr.clone(), place])
        .typed(ty.clone())
        .approximate()
}

fn cardinality(array: &Typed) -> Expr {
    Expr::Call(Function::Cardinality, vec![array.expr.clone()])
}

impl Binder<'_> {
    pub(super) fn array(&self, elements: Vec<Typed>) -> Typed {
        let (elements, ty) = self.unify(elements);
        // It is not NULL when an element is, unlike a call in a formula.
        Expr::Call(Function::Array(ty.clone()), elements)
            .typed(Type::Array(Box::new(ty)))
            .approximate()
    }

    /// `None` if it is no array.
    pub(super) fn elements(&self, value: &Typed) -> Option<Elements> {
        let Type::Array(ty) = &value.ty else { return None };
        let known = |all: Vec<Expr>| Elements {
            places: all
                .into_iter()
                .map(|each| (Expr::whole(1), each.typed((**ty).clone())))
                .collect(),
            beyond: None,
        };
        if let Expr::Approximate(inner) = &value.expr
            && let Expr::Call(Function::Array(_), all) = &inner.expr
        {
            return Some(known(all.clone()));
        }
        if let Some(text) = literal(value) {
            let read = |each: Option<String>| {
                each.map_or(Some(Datum::Null), |text| Datum::read(&text, ty)).map(Expr::Constant)
            };
            return array::read(text)?.into_iter().map(read).collect::<Option<_>>().map(known);
        }
        Some(Elements::of(&cardinality(value), |index| element(value, ty, Expr::whole(index + 1))))
    }

    pub(super) fn cast_array(&self, value: Typed, to: &Type) -> Typed {
        let ty = Type::Array(Box::new(to.clone()));
        match self.elements(&value) {
            Some(Elements { places, beyond: None }) => {
                let all = places.into_iter().map(|place| self.cast(place.1, to).expr).collect();
                Expr::Call(Function::Array(to.clone()), all).typed(ty).approximate()
            }
            _ => value.expr.typed(ty),
        }
    }

    /// A literal or a parameter takes its type from what its elements are compared with.
    pub(super) fn array_like(&self, value: Typed, other: &Typed) -> Typed {
        self.guess_array(&value, other);
        match value.ty {
            Type::Array(_) => value,
            _ => self.cast(value, &Type::Array(Box::new(other.ty.clone()))),
        }
    }

    /// Whether any element passes `test`, or else all.
    pub(super) fn quantify(&self, array: &Typed, all: bool, test: &dyn Fn(Typed) -> Expr) -> Expr {
        let Some(Elements { places, beyond }) = self.elements(array) else {
            return unsupported(&"an array of this form").expr;
        };
        let orient = |expr: Expr| if all { expr.negated() } else { expr };
        let Some(beyond) = beyond else {
            let tests = places.into_iter().map(|place| test(place.1)).collect();
            return if all { Expr::And(tests) } else { Expr::Or(tests) };
        };
        let passes = |(present, element)| Expr::And(vec![present, orient(test(element))]);
        let any = Expr::Or(places.into_iter().map(passes).chain([beyond]).collect());
        orient(any.typed(Type::Bool).approximate().expr)
    }

    /// `@>` if `all`, else `&&`.
    pub(super) fn shares(&self, whole: Typed, part: Typed, all: bool) -> Expr {
        self.guess_alike(&whole, &part);
        let (whole, part) = match &whole.ty {
            Type::Array(_) if !matches!(part.ty, Type::Array(_)) => {
                (whole.clone(), self.cast(part, &whole.ty))
            }
            Type::Array(_) => (whole, part),
            _ => (self.cast(whole, &part.ty), part),
        };
        let has = |wanted: Typed| {
            self.quantify(&whole, false, &|own| self.compare(&Operator::Eq, own, wanted.clone()))
                .tested_for_true()
        };
        let shared = self.quantify(&part, all, &has);
        let any_null = [&whole, &part].map(|array| match self.elements(array) {
            Some(Elements { beyond: None, .. }) => Expr::whole(0),
            _ => array.expr.clone().tested_for_null(),
        });
        Expr::Or(any_null.into()).choose(Expr::NULL, shared)
    }

    /// `t.tags[1]`, or `document['key']`.
    pub(super) fn access(&mut self, root: &Sql, chain: &[AccessExpr]) -> Bound {
        let word =
            |sql: &Sql| if let Sql::Identifier(word) = sql { Some(word.clone()) } else { None };
        let dotted = chain
            .iter()
            .map_while(|step| if let AccessExpr::Dot(name) = step { word(name) } else { None });
        let path: Vec<_> =
            word(root).map(|first| [first].into_iter().chain(dotted).collect()).unwrap_or_default();
        let mut value = if path.is_empty() { self.expr(root)? } else { self.column(&path)? };
        for step in &chain[path.len().saturating_sub(1)..] {
            let AccessExpr::Subscript(Subscript::Index { index }) = step else {
                return Ok(unsupported(&"a slice, or a field of a record,"));
            };
            let index = self.expr(index)?;
            value = match &value.ty {
                Type::Array(ty) => element(&value, ty, self.number(index).expr),
                _ => self.document_operator(&Operator::Arrow, value, index),
            };
        }
        Ok(value)
    }

    /// `None` if `name` is no function of arrays.
    pub(super) fn array_function(&self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let array = arguments.first().filter(|first| matches!(first.ty, Type::Array(_)))?;
        let length = cardinality(array);
        let if_any = |value| Expr::whole(0).less(length.clone()).choose(value, Expr::NULL);
        let is_first = |dimension: &Typed| dimension.expr == Expr::whole(1);
        let expr = match (name, &arguments[1..]) {
            ("cardinality", []) => return Some(length.typed(Type::INT)),
            ("array_length" | "array_upper", [dimension]) if is_first(dimension) => {
                if_any(length.clone())
            }
            ("array_ndims", []) => if_any(Expr::whole(1)),
            ("array_position", [wanted]) => {
                let places = self.elements(array)?.places.into_iter().enumerate();
                places.rfold(Expr::NULL, |rest, (index, (present, own))| {
                    Expr::And(vec![present, self.same(own, wanted.clone())])
                        .choose(Expr::whole(index as i128 + 1), rest)
                })
            }
            _ => return None,
        };
        // An array may have more dimensions than we give it.
        Some(expr.typed(Type::INT).approximate())
    }
}
