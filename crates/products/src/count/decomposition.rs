//! A tree decomposition by approximate minimum degree (after Amestoy, Davis and Duff, 1996).
//!
//! The graph is kept as a set of cliques, so a long clause costs its length and not its square. Eliminating a
//! variable merges its cliques into a bag. Deciding the variables nearest the centre of the tree first splits the
//! formula soonest. Only speed depends on any of this.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use kindred_source::{Budget, Limit};

use super::min_fill;
use crate::Var;

const TRIALS: usize = 3;
/// A part between two centres has twice the border, which pays only in a tree this many times as deep as it is wide.
const SLENDER: usize = 20;

struct Bag {
    vars: Vec<Var>,
    /// How many of `vars` are in no later bag.
    own: usize,
    parent: Option<usize>,
}

/// For each variable, the distance from the centre to its nearest bag.
pub(super) fn quick_depths(var_count: usize, cliques: Vec<Vec<Var>>) -> Vec<u32> {
    depths(var_count, &eliminate(var_count, cliques, &[]))
}

/// The same for the best of a few decompositions by minimum fill-in.
pub(super) fn careful_depths(var_count: usize, cliques: Vec<Vec<Var>>, budget: &Budget) -> Result<Vec<u32>, Limit> {
    let mut rng = Rng::with_seed(0);
    let mut best = (f64::INFINITY, Vec::new());
    for _ in 0..TRIALS {
        let bags = eliminate(var_count, cliques.clone(), &min_fill::order(var_count, &cliques, &mut rng, budget)?);
        let cost: f64 = bags.iter().map(|bag| (bag.vars.len() as f64).exp2()).sum();
        if cost <= best.0 {
            best = (cost, bags);
        }
    }
    Ok(depths(var_count, &best.1))
}

fn depths(var_count: usize, bags: &[Bag]) -> Vec<u32> {
    let mut weights: Vec<usize> = bags.iter().map(|bag| bag.own).collect();
    let mut children = vec![Vec::new(); bags.len()];
    for (index, bag) in bags.iter().enumerate() {
        if let Some(parent) = bag.parent {
            weights[parent] += weights[index];
            children[parent].push(index);
        }
    }
    let mut depths = vec![u32::MAX; var_count];
    let mut stack = Vec::new();
    for root in (0..bags.len()).filter(|&bag| bags[bag].parent.is_none()) {
        let mut centre = root;
        while let Some(&heavy) = children[centre].iter().find(|&&child| 2 * weights[child] > weights[root]) {
            centre = heavy;
        }
        stack.push((centre, centre, 0));
        while let Some((bag, from, depth)) = stack.pop() {
            let mut brings_news = false;
            for var in &bags[bag].vars {
                if depths[var.index()] == u32::MAX {
                    depths[var.index()] = depth;
                    brings_news = true;
                }
            }
            let next = children[bag].iter().copied().chain(bags[bag].parent).filter(|&next| next != from);
            stack.extend(next.map(|next| (next, bag, depth + u32::from(brings_news))));
        }
    }
    let widest = bags.iter().map(|bag| bag.vars.len()).max().unwrap_or(0);
    let is_slender = depths.iter().any(|&depth| depth as usize > SLENDER * widest);
    if is_slender { nested_depths(var_count, bags, &children) } else { depths }
}

/// Each part that a centre leaves gets a centre of its own, so that a chain is halved and not peeled.
fn nested_depths(var_count: usize, bags: &[Bag], children: &[Vec<usize>]) -> Vec<u32> {
    let (mut depths, mut is_cut, mut sizes) = (vec![u32::MAX; var_count], vec![false; bags.len()], vec![0; bags.len()]);
    let mut parts = Vec::from_iter((0..bags.len()).filter(|&bag| bags[bag].parent.is_none()).map(|top| (top, 0)));
    while let Some((top, depth)) = parts.pop() {
        let below = |bag: usize| children[bag].iter().copied().filter(|&child| !is_cut[child]);
        let (mut members, mut next) = (vec![top], 0);
        while let Some(&bag) = members.get(next) {
            members.extend(below(bag));
            next += 1;
        }
        for &bag in members.iter().rev() {
            sizes[bag] = 1 + below(bag).map(|child| sizes[child]).sum::<usize>();
        }
        let mut centre = top;
        while let Some(heavy) = below(centre).find(|&child| 2 * sizes[child] > sizes[top]) {
            centre = heavy;
        }
        bags[centre].vars.iter().for_each(|var| depths[var.index()] = depths[var.index()].min(depth));
        parts.extend(below(centre).chain((centre != top).then_some(top)).map(|part| (part, depth + 1)));
        is_cut[centre] = true;
    }
    depths
}

/// Follows `order` as far as it goes. Every variable is in some bag, and a bag comes before its parent.
fn eliminate(var_count: usize, mut cliques: Vec<Vec<Var>>, order: &[Var]) -> Vec<Bag> {
    let given = cliques.len();
    let mut cliques_of = vec![Vec::new(); var_count];
    let mut degrees = vec![0; var_count];
    for (index, clique) in cliques.iter().enumerate() {
        for var in clique {
            cliques_of[var.index()].push(index);
            degrees[var.index()] += clique.len() - 1;
        }
    }
    let mut heap: BinaryHeap<_> = degrees.iter().enumerate().map(|(var, &degree)| Reverse((degree, var))).collect();
    let mut bags: Vec<Bag> = Vec::new();
    let mut eliminated = vec![false; var_count];
    let mut last_bag = vec![usize::MAX; var_count];
    // By clique: a bag, and how many of the clique's variables lie outside that bag.
    let mut outside = vec![(usize::MAX, 0); given + var_count];
    let mut order = order.iter().map(|var| var.index());
    while let Some((degree, pivot)) = order.next().map(|var| (degrees[var], var)).or_else(|| Some(heap.pop()?.0)) {
        if eliminated[pivot] || degree != degrees[pivot] {
            continue;
        }
        let bag = bags.len();
        let members = cliques_of[pivot].iter().flat_map(|&clique| &cliques[clique]).copied().chain([Var::new(pivot)]);
        let vars: Vec<Var> = members.filter(|var| std::mem::replace(&mut last_bag[var.index()], bag) != bag).collect();
        for &clique in vars.iter().flat_map(|var| &cliques_of[var.index()]) {
            if outside[clique].0 != bag {
                outside[clique] = (bag, cliques[clique].len());
            }
            outside[clique].1 -= 1;
            if outside[clique].1 == 0 && clique >= given {
                bags[clique - given].parent = Some(bag);
            }
        }
        let mut rest = Vec::new();
        for &var in &vars {
            cliques_of[var.index()].retain(|&clique| outside[clique].1 > 0);
            eliminated[var.index()] = cliques_of[var.index()].is_empty();
            rest.extend((!eliminated[var.index()]).then_some(var));
        }
        for var in rest.iter().map(|var| var.index()) {
            degrees[var] = rest.len() - 1 + cliques_of[var].iter().map(|&clique| outside[clique].1).sum::<usize>();
            cliques_of[var].push(given + bag);
            heap.push(Reverse((degrees[var], var)));
        }
        bags.push(Bag { own: vars.len() - rest.len(), vars, parent: None });
        cliques.push(rest);
    }
    bags
}

#[cfg(test)]
mod tests {
    use dashu_int::UBig;

    use super::*;
    use crate::{Circuit, Cnf};

    #[test]
    fn a_chain_is_halved_and_counted_right() {
        let (length, mut cnf) = (1000, Cnf::default());
        let vars = Vec::from_iter((0..length).map(|_| cnf.new_var()));
        let depths = quick_depths(length, vars.windows(2).map(<[Var]>::to_vec).collect());
        assert!(depths.iter().all(|&depth| depth <= 10), "{depths:?}");

        vars.windows(2).for_each(|pair| cnf.add_clause([pair[0].positive(), pair[1].positive()]));
        let fibonacci = (0..length).fold((UBig::ONE, UBig::ONE), |(a, b), _| (b.clone(), a + b)).1;
        assert_eq!(Circuit::compile(&cnf, &Budget::default()).unwrap().count(), &fibonacci);
    }
}
