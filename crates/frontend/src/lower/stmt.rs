//! Statements.

use ir::*;

use super::Lowering;
use crate::ast::*;

const BREAK: usize = 0;
const CONTINUE: usize = 1;

impl Lowering<'_> {
    pub(super) fn stmt(&mut self, stmt: &Stmt) {
        let outer =
            std::mem::replace(&mut self.location, self.definition.locations[stmt.node as usize]);
        if let Some(reached) = self.definition.marks.statements.get(&stmt.node) {
            self.emit(Inst::Reach { statement: reached.id });
        }
        match &stmt.kind {
            StmtKind::Empty => {}
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Yield(expr) => self.yielded = Some(self.value(expr)),
            StmtKind::Declare(steps) => steps.iter().for_each(|step| self.discard(step)),
            StmtKind::Block(all) => all.iter().for_each(|inner| self.stmt(inner)),
            StmtKind::If { test, then, otherwise } => self.choice(test, then, otherwise.as_deref()),
            StmtKind::Loop { start, test, step, body } => {
                start.iter().for_each(|start| self.stmt(start));
                let [top, inside, next, end] = [(); 4].map(|()| self.label());
                self.bind(top);
                test.iter().for_each(|test| self.branch(test, [end, inside]));
                self.bind(inside);
                self.loop_body(body, [end, next]);
                step.iter().for_each(|step| self.discard(step));
                self.jump(top);
                self.bind(end);
            }
            StmtKind::DoWhile { body, test } => {
                let [top, next, end] = [(); 3].map(|()| self.label());
                self.bind(top);
                self.loop_body(body, [end, next]);
                self.branch(test, [end, top]);
                self.bind(end);
            }
            StmtKind::Switch { value, cases, body } => self.switch(value, cases, body),
            StmtKind::Labelled(label, inner) => {
                self.bind(*label);
                self.stmt(inner);
            }
            StmtKind::Goto(label) => self.jump(*label),
            StmtKind::ComputedGoto(target) => self.computed_goto(target),
            StmtKind::Break | StmtKind::Continue => {
                match self.exits
                    [if matches!(stmt.kind, StmtKind::Break) { BREAK } else { CONTINUE }]
                {
                    Some(target) => self.jump(target),
                    None => self.unsupported("a jump out of a loop's header".into()),
                }
            }
            StmtKind::Return(value) => self.finish(value.as_ref()),
        }
        self.location = outer;
    }

    fn choice(&mut self, test: &Expr, mut then: &Stmt, otherwise: Option<&Stmt>) {
        if let Some(truth) = self
            .linker
            .types
            .truth(test)
            .filter(|_| !self.definition.marks.decisions.contains_key(&test.node))
        {
            let (live, dead) =
                if truth { (Some(then), otherwise) } else { (otherwise, Some(then)) };
            if !dead.is_some_and(Stmt::has_label) {
                return live.into_iter().for_each(|live| self.stmt(live));
            }
        }
        let [on_false, on_true, end] = [(); 3].map(|()| self.label());
        match self.definition.marks.decisions.get(&test.node) {
            Some(decided) => {
                let mut parts = vec![test];
                while let Some((inner, body)) =
                    then.as_lone_if().filter(|_| parts.len() < decided.parts.len())
                {
                    parts.push(inner);
                    then = body;
                }
                self.decide(decided, &parts, [on_false, on_true]);
            }
            None => self.branch(test, [on_false, on_true]),
        }
        self.bind(on_true);
        self.stmt(then);
        self.jump(end);
        self.bind(on_false);
        otherwise.into_iter().for_each(|otherwise| self.stmt(otherwise));
        self.bind(end);
    }

    fn loop_body(&mut self, body: &Stmt, exits: [Label; 2]) {
        let outer = (self.exits, self.repeats);
        (self.exits, self.repeats) = (exits.map(Some), true);
        self.stmt(body);
        (self.exits, self.repeats) = outer;
        self.bind(exits[CONTINUE]);
    }

    fn switch(&mut self, tested: &Expr, cases: &[Case], body: &Stmt) {
        let switched = self.definition.marks.switches.get(&tested.node);
        let ty = self.linker.types.as_int(tested.ty).unwrap_or(Int::I64);
        let (value, end) = (self.value(tested), self.label());
        let arm = |(index, case): (usize, &Case)| {
            let (low, high) = case.range.filter(|(low, high)| low <= high)?;
            Some(Arm {
                low,
                high,
                target: case.label,
                case: switched.map(|switched| switched.cases[index].1),
            })
        };
        let arms = cases.iter().enumerate().filter_map(arm).collect();
        let default = cases.iter().find(|case| case.range.is_none()).map_or(end, |case| case.label);
        self.dispatch(
            value,
            JumpTable {
                ty,
                arms,
                default,
                default_case: switched.map(|switched| switched.default),
            },
        );
        let outer = self.exits[BREAK].replace(end);
        self.stmt(body);
        self.exits[BREAK] = outer;
        self.bind(end);
    }

    fn dispatch(&mut self, value: Operand, mut table: JumpTable) {
        table.arms.sort_by_key(|arm| arm.low);
        table.arms.dedup();
        let (value, table) =
            (self.convert(value, Scalar::Int(table.ty)), self.code.tables.add(table));
        self.emit(Inst::Switch { value, table });
    }

    fn computed_goto(&mut self, target: &Expr) {
        let (address, default) = (self.value(target), self.label());
        let arm = |&label| Arm {
            low: label_address(label),
            high: label_address(label),
            target: label,
            case: None,
        };
        let arms = self.definition.computed_labels.iter().map(arm).collect();
        self.dispatch(
            address,
            JumpTable { ty: self.linker.types.address_int(), arms, default, default_case: None },
        );
        self.bind(default);
        self.fault(Fault::BadCall);
        self.emit(Inst::Return { value: None });
    }

    fn finish(&mut self, expr: Option<&Expr>) {
        let (ty, record) = self.result;
        let value = match (expr, record, self.linker.types[ty].scalar()) {
            (None, ..) => None,
            (Some(expr), Some(to), _) => {
                let from = self.value(expr);
                self.emit(Inst::CopyObject { to: to.into(), from, ty });
                None
            }
            (Some(expr), _, Some(scalar)) => {
                let value = self.value(expr);
                Some(self.convert(value, scalar))
            }
            (Some(expr), ..) => {
                self.discard(expr);
                None
            }
        };
        self.emit(Inst::Return { value });
    }
}
