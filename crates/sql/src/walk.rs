//! Walking `sqlparser`'s trees.
//!
//! Its own walk is compiled anew for each visitor, at a megabyte of code each. All walks here
//! share two visitors.

use std::convert::Infallible;
use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, ObjectName, Query, Select, SelectItem, SetExpr, Visit, VisitMut, Visitor, VisitorMut,
    With,
};

/// Each comes before the parts within it.
pub enum Part<'a> {
    Expr(&'a Expr),
    Table(&'a ObjectName),
    Query(&'a Query),
    EndOfQuery,
}

pub enum PartMut<'a> {
    /// It comes after its operands, so what replaces it is not walked.
    Expr(&'a mut Expr),
    /// It comes before the parts within it.
    Query(&'a mut Query),
}

pub trait Tree {
    fn walk(&self, visit: &mut dyn FnMut(Part));
    fn walk_mut(&mut self, visit: &mut dyn FnMut(PartMut));

    fn each_expr(&self, mut visit: impl FnMut(&Expr)) {
        self.walk(&mut |part| {
            if let Part::Expr(expr) = part {
                visit(expr);
            }
        });
    }

    fn each_expr_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        self.walk_mut(&mut |part| {
            if let PartMut::Expr(expr) = part {
                visit(expr);
            }
        });
    }
}

macro_rules! trees {
    ($($tree:ty),*) => {$(
        impl Tree for $tree {
            #[inline(never)]
            fn walk(&self, visit: &mut dyn FnMut(Part)) {
                let _ = Visit::visit(self, &mut Reader(visit));
            }

            #[inline(never)]
            fn walk_mut(&mut self, visit: &mut dyn FnMut(PartMut)) {
                let _ = VisitMut::visit(self, &mut Writer(visit));
            }
        }
    )*};
}
trees!(Expr, Option<Expr>, Vec<Expr>, Query, Select, SetExpr, Vec<SelectItem>, Option<With>);

type Flow = ControlFlow<Infallible>;

struct Reader<'v>(&'v mut dyn FnMut(Part));

impl Reader<'_> {
    fn tell(&mut self, part: Part) -> Flow {
        self.0(part);
        Flow::Continue(())
    }
}

impl Visitor for Reader<'_> {
    type Break = Infallible;

    fn pre_visit_expr(&mut self, expr: &Expr) -> Flow {
        self.tell(Part::Expr(expr))
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> Flow {
        self.tell(Part::Table(name))
    }

    fn pre_visit_query(&mut self, query: &Query) -> Flow {
        self.tell(Part::Query(query))
    }

    fn post_visit_query(&mut self, _: &Query) -> Flow {
        self.tell(Part::EndOfQuery)
    }
}

struct Writer<'v>(&'v mut dyn FnMut(PartMut));

impl VisitorMut for Writer<'_> {
    type Break = Infallible;

    fn post_visit_expr(&mut self, expr: &mut Expr) -> Flow {
        self.0(PartMut::Expr(expr));
        Flow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> Flow {
        self.0(PartMut::Query(query));
        Flow::Continue(())
    }
}
