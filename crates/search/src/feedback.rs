//! Watching a run: which goals it hits, and how near it comes to the open ones.

use ir::*;
use logic::Vector;
use rustc_hash::FxHashMap;
use vm::{Comparison, Observer, Point};

use crate::ledger::*;

/// Branches that are no obligations share this many counters.
const SITES: usize = 2048;
const LONGEST_LOG: usize = 6000;
const MOST_NODES: usize = 100_000;
const UNBUILT: u32 = u32::MAX;
const CLOSED: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counter {
    pub hits: u32,
    /// One more than its place among this run's misses.
    miss: u32,
    pub open: bool,
}

/// A moment at which the run could have hit `goal`, had a comparison gone the other way.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    pub goal: Goal,
    pub distance: f64,
    pub at: Point,
    pub comparison: Comparison,
    /// For a switch, the arm that is the goal; `Some(None)` is the default.
    pub arm: Option<Option<usize>>,
    /// How often the run had hit the goal before.
    pub hits: u32,
}

/// One prefix of a decision's vectors. The tree grows as runs walk it.
struct Node {
    decision: DecisionId,
    prefix: Vector,
    /// The child for false, with that for true after it.
    children: u32,
    whole: bool,
    /// Some completed run has been here, so it is no goal any more.
    seen: bool,
    /// Some vector that extends it is wanted. The tree of a wide decision grows only here.
    useful: bool,
    /// Short circuit really evaluates the last condition of the prefix.
    real: bool,
}

pub struct Feedback<'a> {
    program: &'a Program,
    ledger: &'a Ledger<'a>,
    /// Follow every decision, and not only those that still lack pairs.
    thorough: bool,
    pub counters: Vec<Counter>,
    first_case: Goal,
    first_statement: Goal,
    first_site: Goal,
    first_node: Goal,
    nodes: Vec<Node>,
    roots: Vec<u32>,
    /// The decisions that have been met, with their nodes.
    trees: FxHashMap<DecisionId, (Pairing, Vec<u32>)>,
    /// The decisions that are being evaluated, innermost last.
    walks: Vec<(DecisionId, u32)>,

    pub hit: Vec<Goal>,
    /// The nearest miss of each open goal.
    pub misses: Vec<Miss>,
    /// If set, every miss of any goal is appended.
    pub log: Option<Vec<Miss>>,
    /// While there is a log: how long it was when each of `hit` first happened.
    pub hit_times: Vec<usize>,
}

impl<'a> Feedback<'a> {
    pub fn new(ledger: &'a Ledger<'a>, thorough: bool) -> Self {
        let program = ledger.program;
        let first_site = plain_goals(program).next_multiple_of(2);
        let mut counters: Vec<Counter> =
            ledger.open.iter().map(|&open| Counter { open, ..Counter::default() }).collect();
        counters.resize(first_site + 2 * SITES, Counter::default());
        let root =
            |decision: &Decision| if decision.conditions.len() > 1 { UNBUILT } else { CLOSED };
        Self {
            program,
            ledger,
            thorough,
            first_case: first_case(program),
            first_statement: first_statement(program),
            first_site,
            first_node: counters.len(),
            counters,
            nodes: Vec::new(),
            roots: program.decisions.iter().map(root).collect(),
            trees: FxHashMap::default(),

            walks: Vec::new(),
            hit: Vec::new(),
            misses: Vec::new(),
            log: None,
            hit_times: Vec::new(),
        }
    }

    /// Forgets the last run.
    #[inline]
    pub fn clear(&mut self) {
        self.hit.drain(..).for_each(|goal| self.counters[goal].hits = 0);
        self.misses.drain(..).for_each(|miss| self.counters[miss.goal].miss = 0);
        self.walks.clear();
        self.hit_times.clear();
    }

    pub fn is_open(&self, goal: Goal) -> bool {
        self.counters[goal].open
    }

    /// Opens the goals of a function that others have covered, as guides to those behind them.
    pub fn open_guides(&mut self, function: FunctionId) {
        for goal in (0..self.ledger.covered.len()).filter(|&goal| self.ledger.covered[goal]) {
            self.counters[goal].open |= self.function(goal) == function;
        }
    }

    /// Whether a goal is open for its own sake, and not as a guide.
    pub fn is_wanted(&self, goal: Goal) -> bool {
        self.is_open(goal) && self.ledger.covered.get(goal) != Some(&true)
    }

    pub fn is_vector(&self, goal: Goal) -> bool {
        goal >= self.first_node
    }

    /// How far the last run was from an open goal: zero if it hit it.
    pub fn distance(&self, goal: Goal) -> Option<f64> {
        match self.counters[goal] {
            Counter { hits: 1.., .. } => Some(0.0),
            Counter { miss, .. } => Some(self.misses[miss.checked_sub(1)? as usize].distance),
        }
    }

    /// `None` for a branch that is no obligation.
    pub fn event(&self, goal: Goal) -> Option<Event> {
        match goal.checked_sub(self.first_node) {
            Some(node) => {
                Some(Event::Vector(self.nodes[node].decision, self.nodes[node].prefix.clone()))
            }
            None => (goal < plain_goals(self.program)).then(|| plain_event(self.program, goal)),
        }
    }

    /// The function that an obligation's goal is in.
    pub fn function(&self, goal: Goal) -> FunctionId {
        match goal.checked_sub(self.first_node) {
            Some(node) => self.program.decisions[self.nodes[node].decision].site.function,
            None => self.program.site(&plain_event(self.program, goal)).function,
        }
    }

    /// The goals of the last run that are events, which a prefix is not.
    pub fn events(&self) -> impl Iterator<Item = (Goal, Event)> {
        let whole = |&goal: &Goal| {
            goal.checked_sub(self.first_node).is_none_or(|node| self.nodes[node].whole)
        };
        self.hit.iter().copied().filter(whole).filter_map(|goal| Some((goal, self.event(goal)?)))
    }

    /// Closes what the last run hit.
    pub fn close_hits(&mut self) {
        for index in 0..self.hit.len() {
            let goal = self.hit[index];
            let was_open = std::mem::take(&mut self.counters[goal].open);
            let mut node = goal.checked_sub(self.first_node).map(|node| &mut self.nodes[node]);
            node.iter_mut().for_each(|node| node.seen = true);
            if let Some(Node { decision, prefix, whole: true, .. }) = node.filter(|_| was_open) {
                let decision = *decision;
                if let Some((pairing, _)) = self.trees.get_mut(&decision) {
                    pairing.add(&self.program.decisions[decision].logic, prefix);
                }
                self.review(decision);
            }
        }
    }

    /// Closes a goal that is proved impossible, and the vectors that need it.
    pub fn exclude(&mut self, goal: Goal, event: &Event) {
        self.counters[goal].open = false;
        if let Some(decision) = decision_of(self.program, event) {
            let tree = self
                .trees
                .entry(decision)
                .or_insert_with(|| (self.ledger.pairings[decision].clone(), Vec::new()));
            tree.0.exclude(self.program, event);
            self.review(decision);
        }
    }

    fn review(&mut self, decision: DecisionId) {
        let (logic, (pairing, nodes)) =
            (&self.program.decisions[decision].logic, &self.trees[&decision]);
        let done = pairing.unpaired() == 0;
        for &node in nodes {
            let Node { prefix, seen, useful, .. } = &mut self.nodes[node as usize];
            *useful = !done && pairing.could_use(logic, prefix);
            self.counters[self.first_node + node as usize].open = *useful && !*seen;
        }
        if done && !self.must_follow(decision) {
            self.roots[decision.index()] = CLOSED;
        }
    }

    /// Only the tree tells whether a held condition was really evaluated.
    fn must_follow(&self, decision: DecisionId) -> bool {
        let logic = &self.program.decisions[decision].logic;
        self.thorough || (0..logic.conditions()).any(|condition| logic.is_held(condition))
    }

    fn add_node(&mut self, decision: DecisionId, prefix: Vector, real: bool) -> u32 {
        let logic = &self.program.decisions[decision].logic;
        let (pairing, nodes) = self
            .trees
            .entry(decision)
            .or_insert_with(|| (self.ledger.pairings[decision].clone(), Vec::new()));
        let is_root = prefix.iter().all(Option::is_none);
        let seen = is_root || pairing.has_seen(&prefix);
        let useful = is_root || pairing.unpaired() > 0 && pairing.could_use(logic, &prefix);
        let open = useful && !seen;
        nodes.extend((!is_root).then_some(self.nodes.len() as u32));
        self.counters.push(Counter { open, ..Counter::default() });
        self.nodes.push(Node {
            decision,
            whole: logic.next(&prefix).is_none(),
            prefix,
            seen,
            useful,
            children: UNBUILT,
            real,
        });
        self.nodes.len() as u32 - 1
    }

    #[cold]
    fn plant(&mut self, decision: DecisionId) {
        let needed = self.ledger.pairings[decision].unpaired() > 0 || self.must_follow(decision);
        let start = self.program.decisions[decision].logic.start();
        self.roots[decision.index()] =
            if needed { self.add_node(decision, start, true) } else { CLOSED };
    }

    #[cold]
    fn branch_out(&mut self, node: u32, condition: ConditionId) -> Option<u32> {
        let Condition { decision, index, .. } = self.program.conditions[condition];
        let (logic, prefix) =
            (&self.program.decisions[decision].logic, self.nodes[node as usize].prefix.clone());
        if self.nodes.len() > MOST_NODES || logic.next(&prefix) != Some(index) {
            return None;
        }
        let [first, _] = [false, true].map(|value| {
            let mut longer = prefix.clone();
            longer[index] = Some(value);
            let real = !logic.is_held(index) || logic.evaluated(&longer).contains(&(index, value));
            self.add_node(decision, longer, real)
        });
        self.nodes[node as usize].children = first;
        Some(first)
    }

    /// Moves down the decision's tree, and returns the children that the condition chooses between.
    #[inline]
    fn step(&mut self, condition: ConditionId, holds: bool) -> Option<u32> {
        let (decision, starts) = self.ledger.places[condition];
        if self.roots[decision.index()] == UNBUILT {
            self.plant(decision);
        }
        let node = match self.roots[decision.index()] {
            CLOSED => return None,
            root if starts => root,
            _ => {
                // A jump out of a condition leaves its walk behind.
                let depth = self.walks.iter().rposition(|walk| walk.0 == decision)?;
                self.walks.drain(depth..).next()?.1
            }
        };
        let children = match self.nodes[node as usize].children {
            UNBUILT if !self.nodes[node as usize].useful && !self.must_follow(decision) => {
                return None;
            }
            UNBUILT => self.branch_out(node, condition)?,
            children => children,
        };
        let next = children + u32::from(holds);
        if !self.nodes[next as usize].whole {
            self.walks.push((decision, next));
        }
        Some(children)
    }

    #[inline]
    fn count(&mut self, goal: Goal) {
        let counter = &mut self.counters[goal];
        counter.hits += 1;
        if counter.hits == 1 {
            self.hit.push(goal);
            self.hit_times.extend(self.log.as_ref().map(Vec::len));
        }
    }

    #[inline]
    fn miss(&mut self, goal: Goal, at: Point, comparison: &Comparison, arm: Option<Option<usize>>) {
        if self.counters[goal].open || self.log.is_some() {
            self.note_miss(goal, at, comparison, arm);
        }
    }

    #[inline(never)]
    fn note_miss(
        &mut self,
        goal: Goal,
        at: Point,
        comparison: &Comparison,
        arm: Option<Option<usize>>,
    ) {
        let (counter, distance) = (&mut self.counters[goal], comparison.distance());
        let miss = || Miss { goal, distance, at, comparison: *comparison, arm, hits: counter.hits };
        if let Some(log) = self.log.as_mut().filter(|log| log.len() < LONGEST_LOG) {
            log.extend((counter.open || goal < self.first_node).then(miss));
        }
        match counter.miss.checked_sub(1) {
            Some(known) if distance < self.misses[known as usize].distance => {
                self.misses[known as usize] = miss()
            }
            None if counter.open => {
                self.misses.push(miss());
                counter.miss = self.misses.len() as u32;
            }
            _ => {}
        }
    }

    #[inline]
    fn site(&self, at: Point, salt: usize) -> Goal {
        self.first_site + 2 * ((at.function.index() * 401 + at.label as usize + salt * 67) % SITES)
    }
}

impl Observer for Feedback<'_> {
    #[inline]
    fn statement(&mut self, statement: StatementId) {
        self.count(self.first_statement + statement.index());
    }

    #[inline]
    fn compared(&mut self, at: Point, condition: Option<ConditionId>, comparison: Comparison) {
        let side = usize::from(comparison.holds);
        let pair = match condition {
            Some(condition) => {
                if let Some(children) = self.step(condition, comparison.holds) {
                    self.count(self.first_node + children as usize + side);
                    self.miss(
                        self.first_node + children as usize + 1 - side,
                        at,
                        &comparison,
                        None,
                    );
                    if !self.nodes[children as usize].real {
                        return;
                    }
                }
                branch_goal(condition, false)
            }
            None => self.site(at, 0),
        };
        self.count(pair + side);
        self.miss(pair + 1 - side, at, &comparison, None);
    }

    fn switched(&mut self, at: Point, table: &JumpTable, value: Word, taken: Option<usize>) {
        let arms = table
            .arms
            .iter()
            .enumerate()
            .map(|(index, arm)| (Some(index), arm.case, value.clamp(arm.low, arm.high)));
        let beyond = table.arms.last().map_or(0, |arm| arm.high.wrapping_add(1));
        for (arm, case, right) in arms.chain([(None, table.default_case, beyond)]) {
            let goal = case.map_or_else(
                || self.site(at, arm.map_or(0, |arm| arm + 1)),
                |case| self.first_case + case.index(),
            );
            if arm == taken {
                self.count(goal);
            } else {
                let comparison = Comparison {
                    relation: Relation::Eq,
                    ty: Scalar::Int(table.ty),
                    left: value,
                    right,
                    holds: false,
                };
                self.miss(goal, at, &comparison, Some(arm));
            }
        }
    }
}
