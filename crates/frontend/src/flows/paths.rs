//! Paths from a function's start to its ends. A register walks the tree of their outcomes.

use std::collections::{BTreeMap, BTreeSet};

use ir::*;

use super::Edge;
use super::weave::{Probe, Weave};

/// How many paths of one function are listed.
pub const MOST_PATHS: usize = 1000;

/// How many instructions may be visited to list them.
const MOST_STEPS: usize = 2_000_000;

/// A path, or the start of one.
#[derive(Clone, Default)]
pub struct Path {
    at: usize,
    outcomes: Vec<Edge>,
    /// How often it has gone back to the head of each loop since it entered that loop.
    rounds: BTreeMap<usize, u32>,
}

/// `None` if there are too many.
pub fn list(weave: &Weave, loop_bound: u32) -> Option<Vec<Path>> {
    let (mut paths, mut pending) = (Vec::new(), vec![Path::default()]);
    for _ in 0..MOST_STEPS {
        let Some(path) = pending.pop() else { return Some(paths) };
        let (at, exits) = (path.at, weave.exits(path.at));
        if exits.is_empty() {
            // A failed assertion is a finding, and no way for a test to end.
            let fails = |callee: &Function| callee.body == Body::Intrinsic(Intrinsic::AssertFail);
            paths.extend((!weave.callee(at).is_some_and(fails)).then_some(path));
            if paths.len() > MOST_PATHS {
                return None;
            }
            continue;
        }
        let copies = std::iter::repeat_n(path, exits.len());
        for ((index, exit), mut path) in exits.into_iter().enumerate().zip(copies) {
            path.at = exit.target;
            path.outcomes.extend(exit.event.map(|_| (at, index)));
            if exit.target <= at {
                path.rounds.retain(|&head, _| head <= exit.target);
                let rounds = path.rounds.entry(exit.target).or_default();
                *rounds += 1;
                if *rounds > loop_bound {
                    continue;
                }
            }
            pending.push(path);
        }
    }
    None
}

pub fn add(weave: &mut Weave, paths: &[Path], loop_bound: u32) {
    let state = weave.register(0);
    let (mut moves, mut nodes) = (BTreeMap::<Edge, BTreeMap<usize, usize>>::new(), 0);
    let (mut cases, mut ends) = (BTreeMap::new(), BTreeMap::<usize, BTreeMap<_, _>>::new());
    for path in paths {
        let node = path.outcomes.iter().fold(0, |node, &edge| {
            *moves.entry(edge).or_default().entry(node).or_insert_with(|| {
                nodes += 1;
                nodes
            })
        });
        let case = *cases.entry(node).or_insert_with(|| {
            let text = describe(weave, path);
            weave.case(weave.program.functions[weave.function].location, text)
        });
        ends.entry(path.at).or_default().insert(node, case);
    }
    // An outcome that is on no listed path leads astray too.
    for at in 0..weave.code.insts.len() {
        for (index, _) in weave.exits(at).iter().enumerate().filter(|(_, e)| e.event.is_some()) {
            let moves = moves.remove(&(at, index)).into_iter().flatten().collect();
            weave.on_edge.insert((at, index), vec![Probe::Step(state, moves)]);
        }
    }
    count_rounds(weave, state, loop_bound);
    for (at, cases) in ends {
        weave.before.insert(at, vec![Probe::Report(state, cases.into_iter().collect())]);
    }
}

/// Counts as [`list`] does. It shows a proof at once that later rounds are on no listed path.
fn count_rounds(weave: &mut Weave, state: Reg, loop_bound: u32) {
    let mut backward = Vec::new();
    for at in 0..weave.code.insts.len() {
        let exits = weave.exits(at).into_iter().enumerate().filter(|(_, exit)| exit.target <= at);
        backward.extend(exits.map(|(index, exit)| ((at, index), exit.target)));
    }
    let heads: BTreeSet<usize> = backward.iter().map(|&(_, head)| head).collect();
    let counters: BTreeMap<_, _> =
        heads.into_iter().map(|head| (head, weave.register(0))).collect();
    for (edge, head) in backward {
        let probes = weave.on_edge.entry(edge).or_default();
        probes.extend(counters.range(head + 1..).map(|(_, &inner)| Probe::Set(inner, 0)));
        probes.push(Probe::Round { rounds: counters[&head], most: loop_bound as usize, state });
    }
}

fn describe(weave: &Weave, path: &Path) -> String {
    let events = path.outcomes.iter().filter_map(|&(at, exit)| weave.exits(at).remove(exit).event);
    let outcomes: Vec<String> = events.map(|event| weave.describe(&event)).collect();
    if outcomes.is_empty() { "straight through".into() } else { outcomes.join(", ") }
}
