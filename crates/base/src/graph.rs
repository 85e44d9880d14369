//! Strongly connected components.

/// The components of the graph on `0..count`, each before those that it leads to. The first node of
/// each is the one that a depth-first search, started at the least nodes, meets first.
pub fn components<I: IntoIterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    let mut found = Vec::new();
    visit_components(count, successors, |members| found.push(members.to_vec()));
    found.reverse();
    found
}

/// Shows `visit` the [`components`] from the last to the first, without storing them (Tarjan).
pub fn visit_components<I: IntoIterator<Item = usize>>(
    count: usize,
    mut successors: impl FnMut(usize) -> I,
    mut visit: impl FnMut(&[usize]),
) {
    const NEW: usize = usize::MAX - 1;
    const DONE: usize = usize::MAX;
    // For a node on `open`: the least position there that it is known to reach.
    let mut lowest = vec![NEW; count];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in 0..count {
        let mut entering = Some(root).filter(|&root| lowest[root] == NEW);
        loop {
            if let Some(node) = entering.take() {
                lowest[node] = open.len();
                path.push((node, open.len(), successors(node).into_iter()));
                open.push(node);
            }
            let Some((node, position, rest)) = path.last_mut() else { break };
            let (node, position) = (*node, *position);
            match rest.next() {
                Some(next) if lowest[next] == NEW => entering = Some(next),
                Some(next) => lowest[node] = lowest[node].min(lowest[next]),
                None => {
                    path.pop();
                    if lowest[node] == position {
                        visit(&open[position..]);
                        open.drain(position..).for_each(|member| lowest[member] = DONE);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn components_come_in_order_with_their_entries_first() {
        let edges = [vec![2], vec![2, 3], vec![1], vec![3]];
        assert_eq!(
            super::components(4, |node| edges[node].clone()),
            [vec![0], vec![2, 1], vec![3]]
        );
    }
}
