//! Choosing few tests that meet every need.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The ways to meet one obligation. Each way lists facts that must all be shown, by any tests:
/// one for a branch, two for an independence pair.
pub type Need = Vec<Vec<usize>>;

/// Picks a small subset of `tests`, each given as the facts that it shows, that meets every need
/// which all of them together meet. Earlier tests win ties. The result is in ascending order.
pub fn minimise(tests: &[Vec<usize>], needs: &[Need]) -> Vec<usize> {
    let facts = tests.iter().chain(needs.iter().flatten()).flatten().max().map_or(0, |f| f + 1);
    let mut supply = vec![0usize; facts];
    tests.iter().flatten().for_each(|&fact| supply[fact] += 1);

    // Settle on the way whose facts are wanted already, or else are the commonest.
    let mut wanted = vec![false; facts];
    let mut order: Vec<&Need> = needs.iter().collect();
    order.sort_by_key(|need| need.len());
    for need in order {
        let cost = |way: &&Vec<usize>| {
            let new = way.iter().filter(|&&fact| !wanted[fact]);
            (new.clone().count(), Reverse(new.map(|&fact| supply[fact]).min()))
        };
        let possible = need.iter().filter(|way| way.iter().all(|&fact| supply[fact] > 0));
        if let Some(way) = possible.min_by_key(cost) {
            way.iter().for_each(|&fact| wanted[fact] = true);
        }
    }

    // Greedy cover in which rare facts weigh more. Gains only shrink, so stale ones are upper bounds.
    let gain = |test: usize, wanted: &[bool]| -> usize {
        tests[test].iter().filter(|&&f| wanted[f]).map(|&f| 64 + 4096 / supply[f]).sum()
    };
    let mut queue: BinaryHeap<_> =
        (0..tests.len()).map(|t| (gain(t, &wanted), Reverse(t))).collect();
    let mut chosen = Vec::new();
    while let Some((promised, Reverse(test))) = queue.pop() {
        match gain(test, &wanted) {
            0 => {}
            now if now < promised => queue.push((now, Reverse(test))),
            _ => {
                tests[test].iter().for_each(|&fact| wanted[fact] = false);
                chosen.push(test);
            }
        }
    }
    chosen.sort_unstable();
    drop_redundant(chosen, tests, needs, facts)
}

fn drop_redundant(
    mut chosen: Vec<usize>,
    tests: &[Vec<usize>],
    needs: &[Need],
    facts: usize,
) -> Vec<usize> {
    let mut shown = vec![0usize; facts];
    chosen.iter().flat_map(|&test| &tests[test]).for_each(|&fact| shown[fact] += 1);
    let met =
        |need: &Need, shown: &[usize]| need.iter().any(|way| way.iter().all(|&f| shown[f] > 0));
    let mut users: Vec<Vec<&Need>> = vec![Vec::new(); facts];
    for need in needs.iter().filter(|need| met(need, &shown)) {
        need.iter().flatten().for_each(|&fact| users[fact].push(need));
    }
    for position in (0..chosen.len()).rev() {
        let test = &tests[chosen[position]];
        test.iter().for_each(|&fact| shown[fact] -= 1);
        let mut lost = test.iter().filter(|&&fact| shown[fact] == 0);
        if lost.all(|&fact| users[fact].iter().all(|need| met(need, &shown))) {
            chosen.remove(position);
        } else {
            test.iter().for_each(|&fact| shown[fact] += 1);
        }
    }
    chosen
}
