//! Strongly connected components, by Kosaraju's two searches.

/// The components of a graph, each before those that it leads to.
pub fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (source, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(source));
    }
    let mut seen = vec![false; successors.len()];
    let finished: Vec<usize> = (0..seen.len()).flat_map(|root| postorder(successors, root, &mut seen)).collect();
    seen.fill(false);
    let components = finished.iter().rev().map(|&root| postorder(&predecessors, root, &mut seen));
    components.filter(|component| !component.is_empty()).collect()
}

/// The nodes that `root` reaches and that were not seen before, in the order in which a search leaves them.
fn postorder(successors: &[Vec<usize>], root: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[root], true) {
        stack.push((root, successors[root].iter()));
    }
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => stack.push((next, successors[next].iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}
