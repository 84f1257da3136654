//! The types of a query's parameters, as their uses tell them.

use sqlparser::ast;

use super::Binder;
use crate::catalog::{Catalog, Input};
use crate::plan::{Expr, INPUTS, Type, Typed};
use crate::scope::Place;

#[derive(Clone)]
pub struct Guess {
    certainty: Certainty,
    ty: sql::Type,
    like: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    None,
    SomeNumber,
    Type,
    Column,
}

impl<'a> Binder<'a> {
    /// The catalog's inputs, each with the type that `condition` needs of it.
    pub fn parameters(catalog: &'a Catalog<'a>, condition: &ast::Expr) -> Vec<Input> {
        let columns = &catalog.tables[catalog.inputs].columns;
        let unknown = Guess { certainty: Certainty::None, ty: sql::Type::TEXT, like: None };
        let mut binder =
            Self { guesses: Some(vec![unknown; columns.len()].into()), ..Self::new(catalog) };
        // A fault shows again when the condition is bound with the types.
        let _ = binder.expr(condition);
        let guesses = binder.guesses.unwrap_or_default().into_inner();
        let input = |(column, Guess { ty, like, .. }): (&crate::catalog::Column, _)| Input {
            name: column.name.to_string(),
            ty,
            like,
            is_declared: false,
        };
        columns.iter().zip(guesses).map(input).collect()
    }

    fn guess(&self, value: &Typed, guess: impl FnOnce() -> Guess) {
        if let (Some(guesses), Expr::Column { source: INPUTS, column }) =
            (&self.guesses, &value.expr)
        {
            let (known, guess) = (&mut guesses.borrow_mut()[*column], guess());
            if known.certainty < guess.certainty {
                *known = guess;
            }
        }
    }

    pub(super) fn guess_number(&self, value: &Typed) {
        self.guess(value, || Guess {
            certainty: Certainty::SomeNumber,
            ty: sql::Type::signed(32),
            like: None,
        });
    }

    pub(super) fn guess_type(&self, value: &Typed, ty: &sql::Type) {
        self.guess(value, || Guess { certainty: Certainty::Type, ty: ty.clone(), like: None });
    }

    /// Each of two values that are compared is like the other.
    pub(super) fn guess_alike(&self, a: &Typed, b: &Typed) {
        self.guess(a, || self.guess_of(b));
        self.guess(b, || self.guess_of(a));
    }

    pub(super) fn guess_array(&self, value: &Typed, element: &Typed) {
        self.guess(value, || {
            let guess = self.guess_of(element);
            Guess {
                certainty: Certainty::Column,
                ty: sql::Type::Array(Box::new(guess.ty)),
                ..guess
            }
        });
    }

    fn guess_of(&self, other: &Typed) -> Guess {
        let like = self.place_of(other);
        let (certainty, ty) = match (like, &other.ty) {
            (Some(place), _) => (Certainty::Column, self.catalog.column(place).source.ty.clone()),
            (_, Type::Null) => (Certainty::None, sql::Type::TEXT),
            (_, Type::Json) if self.dialect != sql::Dialect::Postgres => {
                (Certainty::Type, sql::Type::TEXT)
            }
            (_, ty) => (Certainty::Type, ty.declared()),
        };
        Guess { certainty, ty, like }
    }
}
