//! Finding the decisions, cases and statements of one function, as llvm-cov counts them.

mod decisions;

use ir::*;
use rustc_hash::FxHashMap;

use crate::ast::*;
use crate::read::Texts;
use crate::types::Types;

/// Which nodes stand for which obligations. Lowering and probing both follow it.
#[derive(Default)]
pub struct Marks {
    /// By the node of the first part.
    pub decisions: FxHashMap<NodeId, Decided>,
    pub statements: FxHashMap<NodeId, Reached>,
    /// By the node of the value.
    pub switches: FxHashMap<NodeId, Switched>,
    /// The function's body.
    pub root: NodeId,
}

pub struct Decided {
    pub id: DecisionId,
    /// The whole expression, or the test of each folded `if`.
    pub parts: Vec<NodeId>,
    /// For each condition.
    pub leaves: Vec<NodeId>,
    /// It is the `a` of `a ?: b`.
    pub keeps_value: bool,
}

pub struct Reached {
    pub id: StatementId,
    /// Another statement may be put before it.
    pub in_block: bool,
}

pub struct Switched {
    /// For each label, in order: its range, or `None` for `default`.
    pub cases: Vec<(Option<(Word, Word)>, CaseId)>,
    /// Written or implied.
    pub default: CaseId,
}

/// Whether control can get to a place. The greatest wins where paths join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    /// It follows a jump. Such code is an obligation, for a proof to find dead.
    Left,
    /// A constant condition has switched it off, so it is no obligation.
    Off,
    Live,
}

/// How a `break` or a `continue` is reached, if at all.
type Exit = Option<Flow>;

struct Walker<'a, 'b, 'tu> {
    program: &'a mut Program,
    types: &'a Types,
    function: FunctionId,
    definition: &'a Definition,
    texts: &'a mut Texts<'b, 'tu>,
    nested: bool,
    marks: Marks,
    flow: Flow,
    /// The next statement starts a straight-line run.
    starts_run: bool,
    /// The enclosing statement comes from a system header's macro.
    in_system: bool,
    broken: Exit,
    continued: Exit,
    /// How each `case` label that has been met is reached from its switch.
    cases: FxHashMap<LabelId, Flow>,
}

pub fn mark(
    program: &mut Program,
    types: &Types,
    function: FunctionId,
    definition: &Definition,
    texts: &mut Texts,
    nested: bool,
) -> Marks {
    let mut walker = Walker {
        program,
        types,
        function,
        definition,
        texts,
        nested,
        marks: Marks { root: definition.root.node, ..Marks::default() },
        flow: Flow::Live,
        starts_run: true,
        in_system: false,
        broken: None,
        continued: None,
        cases: FxHashMap::default(),
    };
    walker.stmt(&definition.root, false);
    definition.folded.iter().for_each(|decision| walker.switch_off(decision, false));
    walker.marks
}

impl Walker<'_, '_, '_> {
    fn site(&mut self, node: NodeId, text: String) -> Site {
        Site {
            function: self.function,
            location: self.texts.start(node, &mut self.program.files),
            text,
        }
    }

    /// The flow on the `side` of a test whose outcome, if it is fixed, is `outcome`.
    fn side(&self, outcome: Option<bool>, side: bool) -> Flow {
        if outcome == Some(!side) { Flow::Off } else { self.flow }
    }

    fn go(&mut self, flow: Flow) {
        (self.flow, self.starts_run) = (flow, true);
    }

    fn leave(&mut self) -> Exit {
        let flow = self.flow;
        self.go(if flow == Flow::Off { flow } else { Flow::Left });
        Some(flow)
    }

    fn reach(&mut self, stmt: &Stmt, in_block: bool) {
        let executes = match &stmt.kind {
            StmtKind::Empty | StmtKind::Block(_) | StmtKind::Labelled(..) => false,
            StmtKind::Declare(steps) => {
                steps.iter().any(|step| !matches!(step.kind, Kind::Forget(_)))
            }
            StmtKind::Break => self.flow == Flow::Live,
            _ => true,
        };
        if executes
            && self.starts_run
            && self.flow != Flow::Off
            && (stmt.counted || !self.in_system)
        {
            let text = self.texts.statement(stmt.node);
            let site = self.site(stmt.node, text);
            let id = self.program.statements.add(site);
            self.marks.statements.insert(stmt.node, Reached { id, in_block });
            self.starts_run = false;
        }
    }

    fn stmt(&mut self, stmt: &Stmt, in_block: bool) {
        self.reach(stmt, in_block);
        let outer = std::mem::replace(&mut self.in_system, !stmt.counted);
        // A jump into a loop that is switched off leads round to its start.
        let is_loop = matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::DoWhile { .. });
        let is_live = |label: &LabelId| self.cases.get(label) != Some(&Flow::Off);
        if is_loop && self.flow == Flow::Off && stmt.entrances().iter().any(is_live) {
            self.go(Flow::Live);
        }
        match &stmt.kind {
            StmtKind::Empty => {}
            StmtKind::Expr(expr) | StmtKind::Yield(expr) => {
                self.expr(expr);
                if self.never_returns(expr) {
                    self.leave();
                }
            }
            StmtKind::Declare(steps) => steps.iter().for_each(|step| self.expr(step)),
            StmtKind::Block(all) => all.iter().for_each(|inner| self.stmt(inner, true)),
            StmtKind::If { test, then, otherwise } => {
                self.branch(stmt, test, then, otherwise.as_deref())
            }
            StmtKind::Loop { start, test, step, body } => {
                start.iter().for_each(|start| start.each_expr(&mut |expr| self.expr(expr)));
                let outcome = test.as_ref().map_or(Some(true), |test| self.test(stmt, test));
                let skipped = if test.is_some() { self.side(outcome, false) } else { Flow::Left };
                self.go(self.side(outcome, true));
                let broken = self.loop_body(body);
                step.iter().for_each(|step| self.expr(step));
                self.go(skipped.max(broken.unwrap_or(Flow::Left)));
            }
            StmtKind::DoWhile { body, test } => {
                let broken = self.loop_body(body);
                let outcome = self.test(stmt, test);
                // `do { ... } while (0)` is only a pair of braces.
                if outcome != Some(false) || broken.is_some() {
                    self.go(self.side(outcome, false).max(broken.unwrap_or(Flow::Left)));
                }
            }
            StmtKind::Switch { value, cases, body } => self.switch(stmt, value, cases, body),
            StmtKind::Labelled(label, inner) => {
                self.go(self.flow.max(self.cases.get(label).copied().unwrap_or(Flow::Live)));
                self.stmt(inner, in_block);
            }
            StmtKind::Break => self.broken = self.broken.max(self.leave()),
            StmtKind::Continue => self.continued = self.continued.max(self.leave()),
            StmtKind::Goto(_) | StmtKind::ComputedGoto(_) | StmtKind::Return(_) => {
                stmt.each_expr(&mut |expr| self.expr(expr));
                self.leave();
            }
        }
        self.in_system = outer;
    }

    fn never_returns(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Call { callee, .. } => {
                callee.function().is_some_and(|id| self.program.functions[id].never_returns)
            }
            Kind::Convert(inner) => self.never_returns(inner),
            _ => false,
        }
    }

    fn branch(&mut self, stmt: &Stmt, test: &Expr, mut then: &Stmt, otherwise: Option<&Stmt>) {
        let mut parts = vec![test];
        let folds = self.nested && stmt.counted && otherwise.is_none();
        while let Some((inner, body)) = then.as_lone_if().filter(|_| folds) {
            parts.push(inner);
            then = body;
        }
        let outcome = match parts[..] {
            [_] => self.test(stmt, test),
            _ => {
                let is_whole = self.texts.starts_in_place(stmt.node);
                self.decision(&parts, is_whole, false)
            }
        };
        let (before, on_false) = (self.starts_run, self.side(outcome, false));
        self.go(self.side(outcome, true));
        self.stmt(then, false);
        let after_then = self.flow;
        self.go(on_false);
        otherwise.iter().for_each(|otherwise| self.stmt(otherwise, false));
        self.go(self.flow.max(after_then));
        self.starts_run = before || stmt.counted;
    }

    /// Leaves the flow as it is at the loop's step, and returns how the loop is broken out of.
    fn loop_body(&mut self, body: &Stmt) -> Exit {
        let outer = (self.broken.take(), self.continued.take());
        self.stmt(body, false);
        if let Some(continued) = self.continued {
            self.go(self.flow.max(continued));
        }
        let broken = self.broken;
        (self.broken, self.continued) = outer;
        broken
    }

    fn switch(&mut self, stmt: &Stmt, value: &Expr, cases: &[Case], body: &Stmt) {
        self.expr(value);
        let int = self.types.as_int(value.ty).unwrap_or(Int::I64);
        let default = cases.iter().find(|case| case.range.is_none()).map(|case| case.label);
        let chosen = value.constant().map(|word| {
            let holds = |(low, high)| {
                int.compare(Relation::Le, low, word) && int.compare(Relation::Le, word, high)
            };
            cases
                .iter()
                .find(|case| case.range.is_some_and(holds))
                .map(|case| case.label)
                .or(default)
        });
        let entry = self.flow;
        let towards =
            |label| if chosen.is_none_or(|chosen| chosen == label) { entry } else { Flow::Off };
        self.cases.extend(cases.iter().map(|case| (case.label, towards(Some(case.label)))));
        if stmt.counted && chosen.is_none() && entry != Flow::Off {
            let labelled: Vec<_> =
                cases.iter().map(|case| (case.range, self.case(case.node, None))).collect();
            let written = labelled.iter().find(|(range, _)| range.is_none()).map(|&(_, id)| id);
            let default = written.unwrap_or_else(|| self.case(stmt.node, Some("default")));
            self.marks.switches.insert(value.node, Switched { cases: labelled, default });
        }
        let outer = self.broken.take();
        self.leave();
        self.stmt(body, false);
        let skipped = default.is_none().then(|| towards(None));
        self.go(self.flow.max(self.broken.max(skipped).unwrap_or(Flow::Left)));
        self.broken = outer;
    }

    fn case(&mut self, node: NodeId, text: Option<&str>) -> CaseId {
        let text = text.map_or_else(|| self.texts.label(node), String::from);
        let site = self.site(node, text);
        self.program.cases.add(site)
    }

    /// Walks the controlling expression of `stmt`, and returns its outcome if that is fixed.
    fn test(&mut self, stmt: &Stmt, test: &Expr) -> Option<bool> {
        let is_whole = self.texts.starts_in_place(stmt.node);
        self.control(test, stmt.counted, is_whole, false)
    }

    fn control(
        &mut self,
        test: &Expr,
        counted: bool,
        is_whole: bool,
        keeps_value: bool,
    ) -> Option<bool> {
        if counted {
            return self.decision(&[test], is_whole, keeps_value);
        }
        self.expr(test);
        self.types.truth(test)
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            _ if expr.is_decision() => _ = self.decision(&[expr], false, false),
            Kind::Conditional { test, then, otherwise, counted } => {
                let is_whole = *counted
                    && self.texts.joins(test.node, b'?', then.as_ref().unwrap_or(otherwise).node);
                let outcome = self.control(test, *counted, is_whole, then.is_none());
                for (arm, side) in [(then.as_ref(), true), (Some(otherwise), false)] {
                    let outer = self.flow;
                    self.flow = self.side(outcome, side);
                    arm.iter().for_each(|arm| self.expr(arm));
                    self.flow = outer;
                }
            }
            Kind::Block(block) => {
                let (flow, starts_run) = (self.flow, std::mem::replace(&mut self.starts_run, true));
                self.stmt(block, false);
                (self.flow, self.starts_run) = (flow, starts_run || block.counted);
            }
            other => other.each_operand(&mut |operand| self.expr(operand)),
        }
    }
}
