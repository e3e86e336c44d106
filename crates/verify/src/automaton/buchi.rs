//! A recogniser with acceptance on its states, built only as far as runs take it.
//!
//! A place is a state of the recogniser with the promises that every edge since the last accepting
//! place has postponed. It accepts when there are none, so a run that accepts again and again
//! postpones no promise for ever.

use indexmap::IndexSet;
use kindred_products::Sets;
use kindred_semantics::Observation;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Numbers, Recogniser};
use crate::atoms::Letter;

pub struct Buchi<'a> {
    pub recogniser: &'a Recogniser,
    places: IndexSet<(Numbers, Numbers), FxBuildHasher>,
    letters: IndexSet<Letter, FxBuildHasher>,
    /// By place and letter.
    targets: FxHashMap<(u32, u32), Vec<u32>>,
}

impl<'a> Buchi<'a> {
    pub const START: u32 = 0;

    pub fn new(recogniser: &'a Recogniser) -> Self {
        let places = IndexSet::from_iter([(recogniser.initial(), Vec::new())]);
        Self { recogniser, places, letters: IndexSet::default(), targets: FxHashMap::default() }
    }

    /// Divides the products by the letter that they read, given by its number.
    pub fn read<S: Sets>(
        &mut self,
        label: &[Observation<S::Set>],
        products: S::Set,
        sets: &mut S,
    ) -> Vec<(u32, S::Set)> {
        let letters = Letter::split(label, &self.recogniser.atoms, products, sets).into_iter();
        letters.map(|(letter, products)| (self.letters.insert_full(letter).0 as u32, products)).collect()
    }

    pub fn letter(&self, number: u32) -> &Letter {
        &self.letters[number as usize]
    }

    pub fn accepts(&self, place: u32) -> bool {
        self.places[place as usize].1.is_empty()
    }

    /// Whether the run is recognised whatever follows.
    pub fn is_final(&self, place: u32) -> bool {
        self.places[place as usize].0.is_empty()
    }

    /// There are none if it has to read an atom that faults.
    pub fn targets(&mut self, place: u32, letter: u32) -> Vec<u32> {
        let Self { recogniser, places, letters, targets } = self;
        let find = || {
            let (state, owed) = places[place as usize].clone();
            if state.is_empty() {
                return vec![place];
            }
            let transitions = recogniser.transitions(&state, &letters[letter as usize]).unwrap_or_default();
            let number = |mut transition: super::Transition| {
                transition.postponed.retain(|promise| owed.is_empty() || owed.contains(promise));
                places.insert_full((transition.target, transition.postponed)).0 as u32
            };
            transitions.into_iter().map(number).collect()
        };
        targets.entry((place, letter)).or_insert_with(find).clone()
    }

    /// Where the word can lead from a place, and whether it passes an accepting one on the way.
    pub fn follow(&mut self, start: u32, word: &[u32]) -> Vec<(u32, bool)> {
        word.iter().fold(vec![(start, false)], |ends, &letter| {
            let mut next = Vec::new();
            for (place, has_accepted) in ends {
                let has_accepted = has_accepted || self.accepts(place);
                next.extend(self.targets(place, letter).into_iter().map(|target| (target, has_accepted)));
            }
            next.sort_unstable();
            next.dedup();
            next
        })
    }

    /// Whether it recognises `stem` and then `cycle` for ever. With no cycle: `stem`, whatever follows.
    pub fn recognises(&mut self, stem: &[u32], cycle: &[u32]) -> bool {
        let mut waiting: Vec<u32> = self.follow(Self::START, stem).into_iter().map(|(place, _)| place).collect();
        let mut rounds = FxHashMap::default();
        while let Some(place) = waiting.pop() {
            if self.is_final(place) {
                return true;
            }
            rounds.entry(place).or_insert_with(|| {
                let ends = self.follow(place, cycle);
                waiting.extend(ends.iter().map(|&(end, _)| end));
                ends
            });
        }
        rounds.keys().any(|&start| {
            let (mut seen, mut waiting) = (FxHashSet::default(), vec![(start, false)]);
            while let Some((place, has_accepted)) = waiting.pop() {
                let ends = rounds[&place].iter().map(|&(end, accepts)| (end, accepts || has_accepted));
                waiting.extend(ends.filter(|&end| seen.insert(end)));
            }
            seen.contains(&(start, true))
        })
    }
}
