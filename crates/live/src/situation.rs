//! A symbolic state with what is known about its symbols, and a key that is the same for equal ones.

use std::hash::{Hash, Hasher};

use kindred_model::BinaryOp;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eliminate::eliminate_past;
use crate::relevance::Relevance;
use crate::system::{State, System};
use crate::term::{Op, Term};

#[derive(Clone, Debug)]
pub struct Situation {
    pub state: State,
    /// They have a solution, as far as is known. Those that cannot matter again are left out.
    pub constraints: Vec<Term>,
    /// How many past symbols the constraints also stand for.
    eliminated: usize,
}

/// Terms as bytes, with symbols numbered by their first appearance.
#[derive(Default)]
pub struct Key {
    pub bytes: Vec<u8>,
    numbers: FxHashMap<u32, u32>,
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &self.bytes)
    }
}

impl Key {
    pub fn add(&mut self, term: &Term) {
        match term {
            Term::Int(_) if let Some(small) = term.small() => (0u8, small).hash(self),
            Term::Symbol(symbol) => {
                let count = self.numbers.len() as u32;
                let number = *self.numbers.entry(symbol.id).or_insert(count);
                (1u8, number, (number == count).then_some(symbol.ty)).hash(self);
            }
            Term::Node(node) => {
                (2u8, &node.op).hash(self);
                node.operands.iter().for_each(|operand| self.add(operand));
            }
            other => (3u8, other).hash(self),
        }
    }

    fn knows(&self, term: &Term) -> bool {
        !term.mentions(|symbol| !self.numbers.contains_key(&symbol.id))
    }
}

/// The constraints that share a symbol with these, directly or through others.
pub fn connected(constraints: &[Term], mut symbols: FxHashSet<u32>) -> Vec<&Term> {
    let mut is_taken = vec![false; constraints.len()];
    loop {
        let count = symbols.len();
        for (constraint, is_taken) in constraints.iter().zip(&mut is_taken).rev().filter(|it| !*it.1) {
            if constraint.mentions(|symbol| symbols.contains(&symbol.id)) {
                *is_taken = true;
                constraint.for_each_symbol(&mut |symbol| _ = symbols.insert(symbol.id));
            }
        }
        if symbols.len() == count {
            return constraints.iter().zip(is_taken).filter(|it| it.1).map(|it| it.0).collect();
        }
    }
}

pub fn symbols_of<'t>(terms: impl IntoIterator<Item = &'t Term>) -> FxHashSet<u32> {
    let mut symbols = FxHashSet::default();
    terms.into_iter().for_each(|term| term.for_each_symbol(&mut |symbol| _ = symbols.insert(symbol.id)));
    symbols
}

impl State {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.values.iter().chain(self.queues.iter().flatten())
    }

    /// Those that can still change anything.
    pub(crate) fn live_terms<'s>(&'s self, system: &'s System) -> impl Iterator<Item = &'s Term> {
        self.relevant(system, &system.live).map(|it| it.1).chain(self.queues.iter().flatten())
    }

    /// The values that matter, each with its position.
    pub(crate) fn relevant<'s>(
        &'s self,
        system: &'s System,
        relevance: &'s Relevance,
    ) -> impl Iterator<Item = (usize, &'s Term)> {
        self.values.iter().enumerate().filter(|&(slot, _)| {
            let (process, variable) = system.slots[slot];
            let process = process.unwrap_or(0);
            relevance.matters(variable, system.model.processes[process].machine, self.places[process])
        })
    }
}

impl Situation {
    pub fn start(system: &System) -> Self {
        Self { state: system.start(), constraints: Vec::new(), eliminated: 0 }
    }

    /// `conditions` are the parts of those of the step that led to `state`.
    pub fn after(&self, system: &System, mut state: State, conditions: &[Term]) -> Self {
        let mut constraints = self.constraints.clone();
        for condition in conditions.iter().filter(|it| it.size() > 0 && !self.constraints.contains(it)) {
            constraints.push(condition.clone());
        }
        let pinned = |constraint: &Term| match constraint.parts()? {
            (Op::Binary(BinaryOp::Equal), [Term::Symbol(symbol), value]) if value.is_value() => {
                Some((*symbol, value.clone()))
            }
            _ => None,
        };
        while let Some((symbol, value)) = constraints.iter().find_map(pinned) {
            let pin = |term: &Term| system.evaluator.substituted(term, &|it| (it == symbol).then(|| value.clone()));
            state.values.iter_mut().chain(state.queues.iter_mut().flatten()).for_each(|term| *term = pin(term));
            std::mem::take(&mut constraints).iter().for_each(|constraint| pin(constraint).conjoin_to(&mut constraints));
        }
        let mut eliminated = self.eliminated;
        if !constraints.is_empty() {
            let live = symbols_of(state.live_terms(system));
            constraints = connected(&constraints, live.clone()).into_iter().cloned().collect();
            eliminated += eliminate_past(&mut constraints, &live);
        }
        Self { state, eliminated: if constraints.is_empty() { 0 } else { eliminated }, constraints }
    }

    /// About how many conditions on the way here must be solved together.
    pub fn tangle(&self) -> usize {
        self.constraints.len() + self.eliminated
    }

    /// Unless `is_exact`, it leaves out the constraints that have a symbol which the state has not, and says if it did.
    pub(crate) fn key(&self, system: &System, relevance: &Relevance, is_exact: bool) -> (Key, bool) {
        let mut key = Key::default();
        self.state.places.hash(&mut key);
        self.state.relevant(system, relevance).for_each(|(_, value)| key.add(value));
        for queue in &self.state.queues {
            queue.len().hash(&mut key);
            queue.iter().for_each(|field| key.add(field));
        }
        if self.constraints.is_empty() {
            return (key, false);
        }
        let constraints = connected(&self.constraints, key.numbers.keys().copied().collect());
        let (known, others): (Vec<&Term>, _) = constraints.into_iter().partition(|it| key.knows(it));
        let state = std::mem::take(&mut key.bytes);
        let encode = |constraint: &Term| {
            key.add(constraint);
            std::mem::take(&mut key.bytes)
        };
        let mut parts: Vec<Vec<u8>> = known.into_iter().map(encode).collect();
        parts.sort_unstable();
        parts.dedup();
        key.bytes = [state, parts.concat()].concat();
        others.iter().filter(|_| is_exact).for_each(|constraint| key.add(constraint));
        (key, !is_exact && !others.is_empty())
    }
}
