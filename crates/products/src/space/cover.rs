//! A factored formula from an irredundant sum of prime cubes.
//!
//! The cubes come from Minato's recursion (1992), and are factored by algebraic division (Brayton, 1987).

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kindred_source::Limit;
use rustc_hash::FxHashSet;

use super::Order;
use crate::Formula;
use crate::bdd::{Bdd, Bdds, Level};

/// Factoring does not bring a longer sum down to a readable length.
const MAX_LITERALS: usize = 16_000;

/// In the order of the levels.
type Cube = Vec<(Level, bool)>;

/// A formula that is true in `inside` and false in `outside`, which are disjoint.
pub(super) fn factored_cover(bdds: &mut Bdds, inside: Bdd, outside: Bdd, order: &Order) -> Result<Formula, Limit> {
    let mut cover = Cover { bdds, cubes: Vec::new(), prefix: Vec::new(), literals: 0 };
    let covered = cover.add(inside, outside);
    cover.bdds.spend(cover.literals / 2)?;
    covered?;
    Ok(factor(cover.cubes, order))
}

struct Cover<'a> {
    bdds: &'a mut Bdds,
    cubes: Vec<Cube>,
    prefix: Cube,
    literals: usize,
}

impl Cover<'_> {
    /// Adds cubes that start with the prefix, and returns what they cover below it.
    fn add(&mut self, inside: Bdd, outside: Bdd) -> Result<Bdd, Limit> {
        self.bdds.check()?;
        if inside == Bdd::FALSE {
            return Ok(Bdd::FALSE);
        }
        if outside == Bdd::FALSE {
            self.literals += self.prefix.len();
            self.cubes.push(self.prefix.clone());
            return if self.literals > MAX_LITERALS { Err(Limit::Work) } else { Ok(Bdd::TRUE) };
        }
        let (level, insides, outsides) = self.bdds.split(inside, outside);
        let mut covered = [Bdd::FALSE; 2];
        for side in [1, 0] {
            let needs_literal = self.bdds.and(insides[side], outsides[1 - side]);
            self.prefix.push((level, side == 1));
            covered[side] = self.add(needs_literal, outsides[side])?;
            self.prefix.pop();
        }
        let left = [0, 1].map(|side| self.bdds.minus(insides[side], covered[side]));
        let mut either = self.bdds.or(left[0], left[1]);
        if either != Bdd::FALSE {
            let outside = self.bdds.or(outsides[0], outsides[1]);
            either = self.add(either, outside)?;
        }
        let [low, high] = covered.map(|covered| self.bdds.or(covered, either));
        Ok(self.bdds.branch(level, low, high))
    }
}

pub(super) fn conjunction(cube: &[(Level, bool)], order: &Order) -> Formula {
    Formula::and(cube.iter().map(|&(level, value)| order.var(level).lit(value).into()))
}

fn without(cube: &Cube, removed: &Cube) -> Cube {
    cube.iter().copied().filter(|literal| removed.binary_search(literal).is_err()).collect()
}

fn product(a: &Cube, b: &Cube) -> Cube {
    let mut cube = [&a[..], b].concat();
    cube.sort_unstable();
    cube
}

/// No cube contains another.
fn factor(mut cubes: Vec<Cube>, order: &Order) -> Formula {
    let mut terms = Vec::new();
    while let Some(kernel) = kernel(&cubes) {
        let known: FxHashSet<&Cube> = cubes.iter().collect();
        let candidates = cubes.iter().map(|cube| (without(cube, &kernel[0]), cube.len()));
        let quotient: Vec<Cube> = candidates
            .filter(|(rest, length)| rest.len() + kernel[0].len() == *length)
            .map(|(rest, _)| rest)
            .filter(|rest| kernel.iter().all(|member| known.contains(&product(rest, member))))
            .collect();
        let divided: FxHashSet<Cube> =
            quotient.iter().flat_map(|rest| kernel.iter().map(|member| product(rest, member))).collect();
        cubes.retain(|cube| !divided.contains(cube));
        terms.push(Formula::and([factor(quotient, order), factor(kernel, order)]));
    }
    Formula::or(terms.into_iter().chain(cubes.iter().map(|cube| conjunction(cube, order))))
}

/// The cubes with the most frequent literal, less all that they share. There are none if no literal repeats.
fn kernel(cubes: &[Cube]) -> Option<Vec<Cube>> {
    let mut counts: BTreeMap<(Level, bool), usize> = BTreeMap::new();
    cubes.iter().flatten().for_each(|&literal| *counts.entry(literal).or_default() += 1);
    let (literal, _) = counts.into_iter().filter(|&(_, count)| count > 1).min_by_key(|&(_, count)| Reverse(count))?;
    let having: Vec<&Cube> = cubes.iter().filter(|cube| cube.binary_search(&literal).is_ok()).collect();
    let mut shared = having[0].clone();
    shared.retain(|literal| having.iter().all(|cube| cube.binary_search(literal).is_ok()));
    Some(having.into_iter().map(|cube| without(cube, &shared)).collect())
}
