//! One step of any process, and any number of steps by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A group touches nothing above its top level, so it is applied to the parts of a diagram that start there. Each
//! part is closed under the groups below before one above is tried. Sets then stay close to their final, regular
//! shape, where breadth-first search would have to count the steps of all processes together.

use std::collections::VecDeque;

use kindred_products::bdd::Bdd;
use kindred_source::Limit;
use rustc_hash::FxHashMap;

use super::System;
use super::steps::Inside;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// By set, the states that steps may start in, and tier.
type Results = FxHashMap<(Bdd, Bdd, u32), Bdd>;

impl System<'_> {
    fn fire(&mut self, group: usize, direction: Direction, states: Bdd, within: Bdd) -> Result<Bdd, Limit> {
        if direction == Direction::Forward {
            let sources = self.dd.and(states, within);
            return Ok(self.spread(group, sources)?.0);
        }
        let leading = self.gather(group, states, Inside::default())?;
        Ok(self.dd.and(leading, within))
    }

    fn fire_timeouts(&mut self, direction: Direction, states: Bdd, within: Bdd) -> Result<Bdd, Limit> {
        let mut found = Bdd::FALSE;
        let sources = match direction {
            Direction::Forward if !self.timeouts.is_empty() => {
                let sources = self.dd.and(states, within);
                self.timed_out(sources)?
            }
            _ => within,
        };
        for &group in self.timeouts.clone().iter() {
            let more = self.fire(group, direction, states, sources)?;
            self.dd.include(&mut found, more);
        }
        if direction == Direction::Forward { Ok(found) } else { self.timed_out(found) }
    }

    /// The states one step away, by the steps that start in `within`.
    pub fn step(&mut self, direction: Direction, states: Bdd, within: Bdd) -> Result<Bdd, Limit> {
        let found = self.descend::<false>(direction, (states, within, 0), &mut Results::default())?;
        let more = self.fire_timeouts(direction, states, within)?;
        let found = self.dd.or(found, more);
        self.dd.check().map(|()| found)
    }

    /// The states any number of steps away, by the steps that start in `within`.
    pub fn closure(&mut self, direction: Direction, mut states: Bdd, within: Bdd) -> Result<Bdd, Limit> {
        let mut results = Results::default();
        loop {
            states = self.descend::<true>(direction, (states, within, 0), &mut results)?;
            let more = self.fire_timeouts(direction, states, within)?;
            if self.dd.add(&mut states, more) == Bdd::FALSE {
                return self.dd.check().map(|()| states);
            }
        }
    }

    /// Applies the groups from a tier on: once, or until nothing changes.
    fn descend<const SATURATES: bool>(
        &mut self,
        direction: Direction,
        key: (Bdd, Bdd, u32),
        results: &mut Results,
    ) -> Result<Bdd, Limit> {
        let ((states, within, tier), tiers) = (key, self.tiers.clone());
        let Some((top, groups)) = tiers.get(tier as usize).filter(|_| states != Bdd::FALSE && within != Bdd::FALSE)
        else {
            return Ok(if SATURATES { states } else { Bdd::FALSE });
        };
        if let Some(&known) = results.get(&key) {
            return Ok(known);
        }
        self.dd.spend(1)?;
        let (level, of_states, of_within) = self.dd.split(states, within);
        let found = if level < *top {
            let low = self.descend::<SATURATES>(direction, (of_states[0], of_within[0], tier), results)?;
            let high = self.descend::<SATURATES>(direction, (of_states[1], of_within[1], tier), results)?;
            self.dd.branch(level, low, high)
        } else {
            let mut found = states;
            loop {
                let below = self.descend::<SATURATES>(direction, (found, within, tier + 1), results)?;
                found = below;
                let (mut sweep, mut following) = (groups.iter().copied(), VecDeque::new());
                while let Some(group) = sweep.next().or_else(|| following.pop_front()) {
                    let more = self.fire(group, direction, if SATURATES { found } else { states }, within)?;
                    let grown = self.dd.or(found, more);
                    if std::mem::replace(&mut found, grown) != grown && SATURATES {
                        following.extend(&self.neighbours[group][direction as usize]);
                    }
                }
                if !SATURATES || found == below {
                    break found;
                }
            }
        };
        self.dd.check()?;
        results.insert(key, found);
        results.extend(SATURATES.then_some(((found, within, tier), found)));
        Ok(found)
    }
}
