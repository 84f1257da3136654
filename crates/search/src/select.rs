//! Choosing the few inputs that become tests, and what each is there to show.

use std::collections::{BTreeMap, BTreeSet};

use ir::*;
use logic::{Independence, Need, Vector};

use crate::ledger::{Goal, branch_goal, decision_of};
use crate::search::Context;

/// A wide decision has more pairs than are worth weighing.
const MOST_PAIRS: usize = 48;

pub struct Candidate {
    pub entry: FunctionId,
    pub input: Input,
    pub coverage: Coverage,
    pub steps: i64,
}

/// What a chosen input must keep doing.
#[derive(Default)]
pub struct Duty {
    pub events: BTreeSet<Event>,
    /// The branches whose comparisons it is about.
    pub branches: Vec<Goal>,
}

/// The obligations that can be met, over facts that index `events`, each with the condition that it is about.
fn needs(
    context: &Context,
    events: &[&Event],
    proofs: &[Proof],
    counted: &Table<FunctionId, bool>,
) -> Vec<(Need, Option<ConditionId>)> {
    let (program, options) = (context.program, context.options);
    let mut plain = Vec::new();
    let mut vectors: BTreeMap<DecisionId, (Vec<Vector>, Vec<usize>)> = BTreeMap::new();
    for (fact, &event) in
        events.iter().enumerate().filter(|(_, event)| counted[program.site(event).function])
    {
        match (event, options.criterion) {
            (Event::Vector(decision, vector), Criterion::Mcdc) => {
                let (known, facts) = vectors.entry(*decision).or_default();
                known.push(vector.clone());
                facts.push(fact);
            }
            (Event::Vector(..), _) | (Event::Branch(..) | Event::Case(_), Criterion::Statement) => {
            }
            (Event::Branch(condition, _), _) => plain.push((vec![vec![fact]], Some(*condition))),
            _ => plain.push((vec![vec![fact]], None)),
        }
    }
    let proved: BTreeSet<DecisionId> =
        proofs.iter().filter_map(|proof| decision_of(program, &proof.event)).collect();
    let mut needs = Vec::new();
    for (id, (known, facts)) in vectors {
        let decision = &program.decisions[id];
        for (index, &condition) in decision.conditions.iter().enumerate() {
            let ways = |kind| -> Need {
                decision
                    .logic
                    .pairs(&known, index, kind)
                    .take(MOST_PAIRS)
                    .map(|(a, b)| vec![facts[a], facts[b]])
                    .collect()
            };
            let mut need = ways(Independence::UniqueCause);
            if need.is_empty() && proved.contains(&id) && !options.unique_cause_only {
                need = ways(Independence::Masking);
            }
            needs.push((need, Some(condition)));
        }
    }
    needs.extend(plain);
    needs
}

/// The chosen candidates by index. Calls of static functions get only what others leave.
pub fn select(
    context: &Context,
    candidates: &[Candidate],
    proofs: &[Proof],
    counted: &Table<FunctionId, bool>,
) -> BTreeMap<usize, Duty> {
    let covered = &context.options.covered;
    let events: BTreeSet<&Event> =
        candidates.iter().flat_map(|candidate| &candidate.coverage).chain(covered).collect();
    let events: Vec<&Event> = events.into_iter().collect();
    let fact = |event: &Event| events.binary_search(&event).expect("every event is listed");
    let facts: Vec<Vec<usize>> =
        candidates.iter().map(|candidate| candidate.coverage.iter().map(fact).collect()).collect();
    let needs = needs(context, &events, proofs, counted);

    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_key(|&index| candidates[index].steps + 20 * candidates[index].input.len() as i64);
    // The test that answers for each fact; `Some(None)` if one that exists already does.
    let mut owners: Vec<Option<Option<usize>>> =
        events.iter().map(|&event| covered.contains(event).then_some(None)).collect();
    let mut duties = BTreeMap::new();
    for public_only in [true, false] {
        let pool: Vec<usize> = order
            .iter()
            .copied()
            .filter(|&index| !public_only || context.is_public(candidates[index].entry))
            .collect();
        let lacking = |facts: &Vec<usize>| -> Vec<usize> {
            facts.iter().copied().filter(|&fact| owners[fact].is_none()).collect()
        };
        let left: Vec<Need> = needs
            .iter()
            .map(|(need, _)| need.iter().map(lacking).collect::<Need>())
            .filter(|need| need.iter().all(|way| !way.is_empty()))
            .collect();
        let tests: Vec<Vec<usize>> = pool.iter().map(|&index| lacking(&facts[index])).collect();
        for index in logic::minimise(&tests, &left).into_iter().map(|chosen| pool[chosen]) {
            facts[index].iter().for_each(|&fact| owners[fact] = owners[fact].or(Some(Some(index))));
            duties.insert(index, Duty::default());
        }
    }

    // A branch is best shown by the test that is about its condition anyway.
    let mut shown_by: BTreeMap<Goal, usize> = BTreeMap::new();
    for (need, condition) in &needs {
        let Some(way) = need.iter().find(|way| way.iter().all(|&fact| owners[fact].is_some()))
        else {
            continue;
        };
        for (event, owner) in way.iter().filter_map(|&fact| Some((events[fact], owners[fact]??))) {
            let value = match event {
                Event::Vector(_, vector) => condition
                    .and_then(|condition| vector[context.program.conditions[condition].index]),
                Event::Branch(_, value) => Some(*value),
                _ => None,
            };
            let branch = condition.zip(value).filter(|&(condition, value)| {
                candidates[owner].coverage.contains(&Event::Branch(condition, value))
            });
            let branch = branch.map(|(condition, value)| branch_goal(condition, value));
            let owner = match (event, branch) {
                (Event::Branch(..), Some(branch)) => *shown_by.entry(branch).or_insert(owner),
                (_, branch) => {
                    shown_by.extend(branch.map(|branch| (branch, owner)));
                    owner
                }
            };
            let duty = duties.entry(owner).or_default();
            duty.events.insert(event.clone());
            duty.branches.extend(branch.filter(|branch| !duty.branches.contains(branch)));
        }
    }
    duties.retain(|_, duty| !duty.events.is_empty());
    duties
}
