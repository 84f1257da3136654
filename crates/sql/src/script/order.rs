//! The order in which things that depend on one another can be made.

/// The strongly connected groups of the graph in which `needs[n]` lists what `n` depends on. Each
/// comes after those it depends on, and otherwise in the order of the nodes.
pub fn groups(needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    // Gabow's path-based algorithm, without recursion: a chain of rows can be long.
    const DONE: usize = usize::MAX;
    let mut place: Vec<Option<usize>> = vec![None; needs.len()];
    let (mut open, mut roots, mut found) = (Vec::new(), Vec::new(), Vec::new());
    let mut work: Vec<(usize, usize)> = (0..needs.len()).rev().map(|node| (node, 0)).collect();
    while let Some((node, edge)) = work.pop() {
        if edge == 0 {
            if let Some(seen) = place[node] {
                roots.truncate(roots.partition_point(|&root| root <= seen));
                continue;
            }
            place[node] = Some(open.len());
            roots.push(open.len());
            open.push(node);
        }
        if let Some(&next) = needs[node].get(edge) {
            work.extend([(node, edge + 1), (next, 0)]);
        } else if let Some(root) = roots.pop_if(|root| Some(*root) == place[node]) {
            let mut group = open.split_off(root);
            group.iter().for_each(|&member| place[member] = Some(DONE));
            group.sort_unstable();
            found.push(group);
        }
    }
    found
}
