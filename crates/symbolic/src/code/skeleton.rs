//! The places in the code at which a step starts or goes on, and which of them follow which.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use kindred_semantics::Program;
use kindred_semantics::listing::{Block, Holder, Site, Then};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Footprint, Slots};

/// One location of one process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub holder: Holder,
    pub counter: usize,
    /// Whether the step is already under way.
    pub is_inner: bool,
    pub timeout: bool,
}

impl Spot {
    /// There is none if the process has no move here.
    pub fn code<'p>(self, program: &'p Program) -> Option<&'p Block> {
        program.arms(self.holder).get(self.counter)
    }

    /// Where the step goes on after a record of this site.
    pub fn after(self, site: &Site, program: &Program) -> Option<Spot> {
        let Then::Continue(holder) = site.then else { return None };
        let timeout = self.timeout && holder.is_indivisible;
        Some(Spot { holder, counter: program.counter_after(site), is_inner: true, timeout })
    }
}

/// The steps that start at one spot.
pub struct Group {
    /// The spots that they pass, each after those that it leads to unless they form a loop.
    pub spots: Vec<usize>,
    pub has_loop: bool,
    pub slots: BTreeSet<usize>,
}

pub struct Skeleton {
    /// Those at which steps start come first, so a group has the number of its spot.
    pub spots: IndexSet<Spot, FxBuildHasher>,
    pub footprints: Vec<Footprint>,
    pub groups: Vec<Group>,
}

impl Skeleton {
    pub fn new(program: &Program, slots: &Slots) -> Self {
        let footprint = |spot: Spot| {
            let mut found = spot.code(program).map_or_else(Footprint::default, |it| Footprint::of(it, program, slots));
            found.slots.extend(slots.of_field(program.counter(spot.holder.process.into())));
            found
        };
        let mut starts = Vec::new();
        for process in 0..program.processes() {
            let holder = Holder { process: process as u8, is_indivisible: false };
            for counter in 0..program.arms(holder).len() {
                let spot = Spot { holder, counter, is_inner: false, timeout: false };
                let found = footprint(spot);
                if found.reads_timeout {
                    starts.push((Spot { timeout: true, ..spot }, footprint(spot)));
                }
                starts.push((spot, found));
            }
        }
        // Sites are numbered as the locations were discovered, which is a good order to take steps in.
        starts.retain(|(_, found)| !found.sites.is_empty());
        starts.sort_by_key(|(spot, found)| (spot.holder.process, found.sites[0].0));

        let count = starts.len();
        let (mut spots, mut footprints): (IndexSet<Spot, FxBuildHasher>, Vec<_>) = starts.into_iter().unzip();
        let mut successors: Vec<Vec<usize>> = Vec::new();
        while let Some(&spot) = spots.get_index(successors.len()) {
            let sites = footprints[successors.len()].sites.iter();
            let next = sites.filter_map(|&site| spot.after(program.site(site), program));
            successors.push(next.map(|next| spots.insert_full(next).0).collect());
            footprints.extend(spots.iter().skip(footprints.len()).map(|&spot| footprint(spot)));
        }
        let groups = (0..count).map(|start| Group::new(start, &successors, &footprints)).collect();
        Self { spots, footprints, groups }
    }

    /// The groups that start where a step of this one can leave its last mover.
    pub fn groups_after(&self, group: usize, program: &Program) -> BTreeSet<usize> {
        let sites = self.groups[group].spots.iter().flat_map(|&spot| &self.footprints[spot].sites);
        let start = |site: &Site| {
            let holder = Holder { process: site.moves.last()?.process as u8, is_indivisible: false };
            let spot = Spot { holder, counter: program.counter_after(site), is_inner: false, timeout: false };
            self.spots.get_index_of(&spot)
        };
        sites.filter_map(|&site| start(program.site(site))).collect()
    }
}

impl Group {
    fn new(start: usize, successors: &[Vec<usize>], footprints: &[Footprint]) -> Self {
        let mut group = Self { spots: Vec::new(), has_loop: false, slots: BTreeSet::new() };
        let (mut path, mut entered, mut left) = (vec![(start, 0)], FxHashSet::default(), FxHashSet::default());
        while let Some((spot, edge)) = path.pop() {
            let Some(&next) = successors[spot].get(edge) else {
                left.insert(spot);
                group.spots.push(spot);
                group.slots.extend(&footprints[spot].slots);
                continue;
            };
            path.push((spot, edge + 1));
            if entered.insert(next) {
                path.push((next, 0));
            } else {
                group.has_loop |= !left.contains(&next);
            }
        }
        group
    }
}
