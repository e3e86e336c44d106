//! A step gives way to one of a higher rank where that one exists: where it passes its guard and the invariants after it.

use std::cmp::Reverse;

use kindred_products::Sets;
use kindred_source::Limit;

use super::{Bound, Jump, Jumps, Network, Stays, Update};

/// The priority of a step's synchronisation, and then the highest rank of its processes.
type Rank = (i32, u32);

/// What a bound after the updates asks of the clocks before them.
fn before(bound: Bound, updates: &[Update]) -> Bound {
    let origin = |clock| updates.iter().find(|it| it.clock == clock).map_or((clock, 0), |it| (it.source, it.value));
    let ((left, added), (right, taken)) = (origin(bound.left), origin(bound.right));
    Bound { left, right, limit: bound.limit - added + taken, ..bound }
}

fn implies(tight: Bound, loose: Bound) -> bool {
    (tight.left, tight.right) == (loose.left, loose.right)
        && (tight.limit, !tight.is_strict) <= (loose.limit, !loose.is_strict)
}

impl<S: Sets> Network<'_, S> {
    /// Narrows the jumps of a state, each of which has its rank, and sorts them from the highest down.
    pub(super) fn give_way(
        &mut self,
        state: &[u64],
        products: S::Set,
        ranks: &[Rank],
        jumps: &mut Jumps<S::Set>,
    ) -> Result<(), Limit> {
        let mut ranked = Vec::from_iter(ranks.iter().zip(jumps.list.drain(..)));
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));
        let (mut here, mut rivals, mut news) = (Stays::default(), Vec::new(), Vec::new());
        self.stays_by_locations(state, products, &mut here);
        let mut peers = ranked.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(equals) = peers.next() {
            for (_, jump) in equals {
                let listed = jumps.list.len();
                self.combiner.narrow(jump, &rivals, jumps, &mut self.stepper.sets)?;
                if jumps.list.len() > listed && peers.peek().is_some() {
                    self.add_rivals(jump, jumps, &here, &mut news);
                }
            }
            rivals.append(&mut news);
        }
        Ok(())
    }

    /// Where the jump exists or faults, without what the invariants `here` ensure anyway.
    fn add_rivals(
        &mut self,
        jump: &Jump<S::Set>,
        jumps: &Jumps<S::Set>,
        here: &Stays<S::Set>,
        rivals: &mut Vec<(S::Set, Vec<Bound>)>,
    ) {
        if jump.problem.is_some() {
            return rivals.push((jump.products, jumps.guard(jump).to_vec()));
        }
        let mut there = Stays::default();
        self.stays_by_locations(jumps.target(jump), jump.products, &mut there);
        for (from, to) in here.list.iter().flat_map(|from| there.list.iter().map(move |to| (from, to))) {
            let (products, mut guard) = (self.stepper.sets.and(from.products, to.products), jumps.guard(jump).to_vec());
            let mut can_pass = products != S::EMPTY;
            for &bound in there.invariant(to).iter().filter(|_| to.fault.is_none()) {
                let bound = before(bound, jumps.updates(jump));
                if bound.left == bound.right {
                    can_pass &= implies(Bound { limit: 0, is_strict: false, ..bound }, bound);
                } else if !here.invariant(from).iter().chain(&guard).any(|&known| implies(known, bound)) {
                    guard.push(bound);
                }
            }
            rivals.extend(can_pass.then_some((products, guard)));
        }
    }
}
