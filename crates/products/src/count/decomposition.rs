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
