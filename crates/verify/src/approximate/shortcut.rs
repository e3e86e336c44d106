//! Shortening the winding way that a depth-first search has come.

use indexmap::IndexMap;
use kindred_products::Sets;
use kindred_source::Budget;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pairs::{Pair, Pairs};
use crate::halt::Halt;

/// The words of the pairs that the first search for a shortcut may find. Each later one gets half as many.
const FIRST_WORDS: usize = 1 << 18;
/// No search expands fewer pairs than this.
const LEAST_EXPANSIONS: usize = 16;

/// A way with the same ends, without its first pair. It is a shortest one if the graph is small.
pub fn shorten<S: Sets>(
    pairs: &mut Pairs<S>,
    way: &[&Pair],
    witness: S::Set,
    budget: &Budget,
) -> Result<Vec<Box<Pair>>, Halt> {
    let positions: FxHashMap<&Pair, usize> = way.iter().copied().zip(0..).collect();
    let (mut shorter, mut here, mut room) = (Vec::new(), 0, FIRST_WORDS / way[0].len());
    while here + 1 < way.len() {
        // Breadth first, each pair with its parent. The start is none of them, since a cycle returns to it.
        let mut found: IndexMap<Box<Pair>, Option<usize>, FxBuildHasher> = IndexMap::default();
        let (mut best, mut parent): (Option<(usize, usize)>, Option<usize>) = (None, None);
        loop {
            budget.check()?;
            pairs.expand(
                parent.and_then(|index| found.get_index(index)).map_or(way[here], |(pair, _)| pair),
                witness,
                false,
            )?;
            for &link in &pairs.links {
                let pair: Box<Pair> = pairs.target(link).collect();
                let (position, entry) = (positions.get(&*pair).copied(), found.entry(pair));
                best = best.max(position.map(|position| (position, entry.index())));
                entry.or_insert(parent);
            }
            let next = parent.map_or(0, |index| index + 1);
            let is_spent = found.len() >= room && next >= LEAST_EXPANSIONS;
            if is_spent || next == found.len() || best.is_some_and(|(position, _)| position + 1 == way.len()) {
                break;
            }
            parent = Some(next);
        }
        let Some((position, index)) = best.filter(|&(position, _)| position > here) else {
            here += 1;
            shorter.push(way[here].into());
            continue;
        };
        let first = shorter.len();
        let back = std::iter::successors(found.get_index(index), |(_, parent)| found.get_index((**parent)?));
        shorter.extend(back.map(|(pair, _)| pair.clone()));
        shorter[first..].reverse();
        (here, room) = (position, room / 2);
    }
    Ok(shorter)
}
