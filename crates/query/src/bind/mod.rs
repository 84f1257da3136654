//! From sqlparser's syntax tree to a plan: names are resolved, and each dialect's rules spelt out.

mod arithmetic;
mod array;
mod call;
mod coerce;
mod common;
mod compare;
mod expression;
mod from;
mod grouping;
mod json;
mod parameters;
mod predicate;
mod select;
mod strings;
mod summary;
mod time;

use std::cell::RefCell;
use std::rc::Rc;

use sql::Dialect;
use sqlparser::ast::{self, Ident, Spanned};

use crate::catalog::{Catalog, Column};
use crate::datum::{Collation, Datum};
use crate::plan::{Aggregate, Expr, INPUTS, Type, Typed, Window, simplify};
use crate::scope::Place;
use crate::text::Fault;
pub use call::signature;
pub use common::is_recursive;
pub use from::join_kind;
pub use grouping::group_keys;
pub use summary::is_aggregate;
pub use time::seconds;

/// A view or a common table is bound anew at each use, and an operand at each of its uses in a
/// function that we spell out. Both can double a plan at every level.
const MOST_STEPS: usize = 400_000;
/// Of operators within one another, apart from chains of AND and OR.
const DEEPEST: usize = 200;

type Bound<T = Typed> = Result<T, Fault>;

/// A column that an expression can name.
#[derive(Clone)]
struct Name {
    table: Rc<str>,
    column: Rc<str>,
    value: Typed,
    /// A USING clause has replaced it, so only its full name reaches it.
    merged: bool,
    nullable: bool,
    /// `None` for a column of a derived table.
    place: Option<Place>,
}

/// What is in sight in one SELECT.
#[derive(Default)]
struct Scope {
    base: usize,
    names: Vec<Name>,
    aliases: Vec<(String, ast::Expr)>,
    /// Aliases that hide the columns of their name, as in MySQL's HAVING.
    hiding: Vec<String>,
    /// `None` in the clauses that allow none.
    aggregates: Option<Vec<Aggregate>>,
    windows: Vec<Window>,
    named_windows: Vec<ast::NamedWindowDefinition>,
}

pub struct Binder<'a> {
    catalog: &'a Catalog<'a>,
    dialect: Dialect,
    scopes: Vec<Scope>,
    common: Vec<common::Common>,
    next_source: usize,
    /// The text of each [`Expr::Part`].
    parts: Vec<String>,
    last_was_nullable: bool,
    /// What each parameter's uses tell of its type, while that is what the binder is for.
    guesses: Option<RefCell<Vec<parameters::Guess>>>,
    steps: usize,
    depth: usize,
}

/// A condition that is ready to be solved.
#[derive(Clone)]
pub struct Goal {
    pub expr: Expr,
    pub parts: Vec<String>,
    /// What the rows must also meet, though no proof may rest on it.
    pub guard: Option<Expr>,
}

impl Goal {
    pub fn guarded(&self) -> Expr {
        Expr::And([self.expr.clone()].into_iter().chain(self.guard.clone()).collect())
    }
}

impl<'a> Binder<'a> {
    pub fn new(catalog: &'a Catalog<'a>) -> Self {
        let (scopes, common, parts) = Default::default();
        Self {
            catalog,
            dialect: catalog.dialect,
            scopes,
            common,
            next_source: 1,
            parts,
            last_was_nullable: false,
            guesses: None,
            steps: 0,
            depth: 0,
        }
    }

    /// For the expressions of a table's definition, which read its row as the inputs.
    pub fn of_row(catalog: &'a Catalog<'a>, table: usize) -> Self {
        let mut binder = Self::new(catalog);
        let names = binder.columns_of(table, INPUTS, &catalog.tables[table].name);
        binder.scopes.push(Scope { names, ..Scope::default() });
        binder
    }

    pub fn goal(mut self, condition: &ast::Expr) -> Bound<Goal> {
        let expr = Expr::And(self.labelled(condition)?);
        let expr = finish(expr.typed(Type::Bool), condition)?.expr;
        Ok(Goal { guard: common::recursions_end(&expr), expr, parts: self.parts })
    }

    pub fn value(&mut self, expr: &ast::Expr) -> Bound {
        finish(self.expr(expr)?, expr)
    }

    pub fn test(&mut self, expr: &ast::Expr) -> Bound<Expr> {
        Ok(finish(self.condition(expr)?.typed(Type::Bool), expr)?.expr)
    }

    /// Whether the last column that `expr` names may be NULL; `None` if a name is unknown.
    pub fn last_column_may_be_null(mut self, expr: &ast::Expr) -> Option<bool> {
        self.expr(expr).ok().map(|_| self.last_was_nullable)
    }

    /// The value that `expr` has once it is stored in a column of type `ty`.
    pub fn stored(&mut self, expr: &ast::Expr, ty: &Type) -> Bound {
        let value = self.expr(expr)?;
        finish(self.cast(value, ty), expr)
    }

    /// The conjuncts of a condition that must hold, each numbered. Those of an EXISTS that must
    /// hold are numbered as well, since leaving one out can only make it truer.
    fn labelled(&mut self, condition: &ast::Expr) -> Bound<Vec<Expr>> {
        let mut all = Vec::new();
        for conjunct in conjuncts(condition) {
            let expr = match conjunct {
                ast::Expr::Exists { subquery, negated: false } => {
                    Expr::Exists(Box::new(self.query(subquery, true)?.0))
                }
                _ => {
                    let inner = self.condition(conjunct)?;
                    self.parts.push(conjunct.to_string());
                    Expr::Part(self.parts.len() - 1, Box::new(inner))
                }
            };
            all.push(expr);
        }
        Ok(all)
    }

    fn scope(&mut self) -> &mut Scope {
        if self.scopes.is_empty() {
            self.scopes.push(Scope::default());
        }
        self.scopes.last_mut().expect("there is one now")
    }

    fn columns_of(&self, table: usize, source: usize, alias: &str) -> Vec<Name> {
        let alias: Rc<str> = alias.into();
        let name = |(column, field): (usize, &Column)| Name {
            table: alias.clone(),
            column: field.name.clone(),
            value: Expr::Column { source, column }.typed(field.ty.clone()),
            merged: false,
            nullable: field.nullable,
            place: Some((table, column)),
        };
        self.catalog.tables[table].columns.iter().enumerate().map(name).collect()
    }

    /// The column of a table that `value` is, if it is no more than that.
    fn place_of(&self, value: &Typed) -> Option<Place> {
        let names = self.scopes.iter().rev().flat_map(|scope| &scope.names);
        matches!(value.expr, Expr::Column { .. })
            .then_some(names)?
            .find(|name| name.value.expr == value.expr)?
            .place
    }

    fn column_of(&self, value: &Typed) -> Option<&'a Column> {
        Some(self.catalog.column(self.place_of(value)?))
    }

    /// SQLite's `rowid`, where a column stands for it.
    fn row_id(&self, path: &[Ident]) -> Option<Typed> {
        let within = |name: &&Name| {
            path.iter()
                .rev()
                .nth(1)
                .is_none_or(|table| name.table.eq_ignore_ascii_case(&table.value))
        };
        let mut names = self.scopes.iter().rev().flat_map(|scope| &scope.names).filter(within);
        let counted =
            names.find(|name| name.place.is_some_and(|place| self.catalog.column(place).counted));
        Some(counted?.value.clone())
    }

    fn find(&self, path: &[Ident]) -> Bound<Option<&Name>> {
        let (column, qualifiers) = path.split_last().expect("a name has a part");
        for scope in self.scopes.iter().rev() {
            let mut found: Vec<_> = (scope.names.iter())
                .filter(|name| name.column.eq_ignore_ascii_case(&column.value))
                .filter(|name| match qualifiers.last() {
                    Some(table) => name.table.eq_ignore_ascii_case(&table.value),
                    None => !name.merged,
                })
                .collect();
            if found.len() > 1 && self.dialect == Dialect::Postgres {
                let folded = column.value.to_lowercase();
                let exact = if column.quote_style.is_some() { &column.value } else { &folded };
                found.retain(|name| *name.column == **exact);
            }
            match found[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                _ => return Err(Fault::at(column.span, format!("column {column} is ambiguous"))),
            }
        }
        Ok(None)
    }

    fn column(&mut self, path: &[Ident]) -> Bound {
        let is_hidden =
            matches!(path, [word] if self.scope().hiding.contains(&word.value.to_lowercase()));
        if !is_hidden && let Some(name) = self.find(path)?.cloned() {
            self.last_was_nullable = name.nullable;
            return Ok(name.value);
        }
        if let [word] = path {
            let aliases = &mut self.scope().aliases;
            if let Some(at) = aliases.iter().position(|a| a.0.eq_ignore_ascii_case(&word.value)) {
                // An alias is out of sight in its own definition.
                let alias = aliases.remove(at);
                let value = self.without_hiding(&alias.1);
                self.scope().aliases.insert(at, alias);
                return value;
            }
            if word.quote_style == Some('"') && self.dialect != Dialect::Postgres {
                return Ok(self.string(&word.value));
            }
        }
        let name = path.iter().map(Ident::to_string).collect::<Vec<_>>().join(".");
        let word = path[path.len() - 1].value.to_lowercase();
        // The engine gives these a value, though no table has them.
        let is_special = match self.dialect {
            Dialect::Sqlite if ["rowid", "oid", "_rowid_"].contains(&&*word) => {
                return Ok(self.row_id(path).unwrap_or_else(|| unsupported(&name)));
            }
            Dialect::Sqlite => word == "rank",
            Dialect::Postgres => ["ctid", "xmin", "xmax", "tableoid"].contains(&&*word),
            Dialect::Mysql => name.starts_with('@'),
        };
        let is_row = self
            .scopes
            .iter()
            .flat_map(|scope| &scope.names)
            .any(|own| own.table.eq_ignore_ascii_case(&word));
        if is_special || is_row && self.dialect != Dialect::Mysql {
            return Ok(unsupported(&name));
        }
        Err(Fault::at(path[0].span, format!("there is no column {name}")))
    }

    fn without_hiding(&mut self, expr: &ast::Expr) -> Bound {
        let hiding = std::mem::take(&mut self.scope().hiding);
        let value = self.expr(expr);
        self.scope().hiding = hiding;
        value
    }

    fn input(&self, value: &ast::ValueWithSpan, placeholder: &str) -> Bound {
        let inputs = &self.catalog.tables[self.catalog.inputs].columns;
        let column = inputs.iter().position(|input| Some(&*input.name) == placeholder.get(1..));
        let column = column
            .ok_or_else(|| Fault::at(value.span(), format!("there is no input {placeholder}")))?;
        let ty = if self.guesses.is_some() { Type::Null } else { inputs[column].ty.clone() };
        Ok(Expr::Column { source: INPUTS, column }.typed(ty))
    }

    /// Binds by `work`, unless the plan grows past what can be solved.
    fn bounded<T>(&mut self, work: impl FnOnce(&mut Self) -> Bound<T>) -> Bound<T> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return Err(Fault::unsupported(
                sqlparser::tokenizer::Span::empty(),
                "SQL that is this large, or nested this deeply,",
            ));
        }
        let bound = work(self);
        self.depth -= 1;
        bound
    }

    fn text_type(&self) -> Type {
        Type::Text(Collation::usual(self.dialect))
    }

    fn string(&self, text: &str) -> Typed {
        Expr::Constant(Datum::text(text)).typed(self.text_type())
    }
}

impl Collation {
    pub fn usual(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Sqlite => Collation::Binary,
            Dialect::Postgres => Collation::Locale,
            Dialect::Mysql => Collation::NoCasePadded,
        }
    }

    pub fn named(name: &str, dialect: Dialect) -> Self {
        let name = name.trim_matches(['"', '`', '\'']).to_lowercase();
        match (dialect, name.as_str()) {
            (Dialect::Sqlite, "nocase") => Collation::NoCase,
            (Dialect::Sqlite, "rtrim") => Collation::Padded,
            (_, "binary" | "c" | "posix") => Collation::Binary,
            (Dialect::Mysql, _) if !name.ends_with("_ci") => Collation::Padded,
            _ => Collation::usual(dialect),
        }
    }
}

fn finish(mut value: Typed, source: &ast::Expr) -> Bound {
    simplify(&mut value.expr);
    match value.expr.unsupported() {
        Some(what) => Err(Fault::unsupported(source.span(), what)),
        None => Ok(value),
    }
}

fn unsupported(what: &dyn ToString) -> Typed {
    Expr::Unsupported(what.to_string()).typed(Type::Null)
}

pub fn conjuncts(condition: &ast::Expr) -> Vec<&ast::Expr> {
    operands(condition, &ast::BinaryOperator::And)
}

/// The operands of a chain of `operator`, whatever its brackets.
pub fn operands<'e>(chain: &'e ast::Expr, operator: &ast::BinaryOperator) -> Vec<&'e ast::Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![chain]);
    while let Some(expr) = pending.pop() {
        match expr {
            ast::Expr::Nested(inner) => pending.push(inner),
            ast::Expr::BinaryOp { left, op, right } if op == operator => {
                pending.extend([&**right, left])
            }
            _ => found.push(expr),
        }
    }
    found
}
