//! The edges and labels of the states that a search has expanded. All temporal properties share them.

use std::ops::Range;

use indexmap::IndexSet;
use kindred_products::Sets;
use kindred_semantics::{Observation, Problem};
use kindred_source::{Limit, prefetch, reserve_large};
use kindred_store::StateId;
use rustc_hash::FxBuildHasher;

/// Where an edge leads: a state, or one of a few outcomes, in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(u32);

pub enum Outcome {
    State(StateId),
    /// There is no step.
    Stuck,
    /// The problem at this position of [`Graph::problems`].
    Problem(usize),
}

impl Target {
    pub const STUCK: Target = Target(u32::MAX);
    /// State ids are below this.
    const FIRST_PROBLEM: u32 = 1 << 31;

    pub fn state(state: StateId) -> Self {
        Self(state.0)
    }

    #[inline(always)]
    pub fn outcome(self) -> Outcome {
        match self.0.checked_sub(Self::FIRST_PROBLEM) {
            None => Outcome::State(StateId(self.0)),
            Some(_) if self == Self::STUCK => Outcome::Stuck,
            Some(problem) => Outcome::Problem(problem as usize),
        }
    }
}

/// For fairness: a process that takes part in a step. A step of several is one edge for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mover {
    pub process: u8,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nobody is named.
    #[default]
    Unknown,
    Starter,
    Partner,
    /// The starter of a step that never ends, during which nobody else is enabled.
    Endless,
}

#[derive(Clone, Copy)]
pub struct Edge<Set> {
    pub target: Target,
    pub products: Set,
    pub mover: Mover,
}

#[derive(Clone, Copy, Default)]
struct Node {
    first_edge: u32,
    edges: u32,
    /// The label's position plus one, or 0 until the state is expanded.
    label: u32,
}

pub struct Graph<S: Sets> {
    nodes: Vec<Node>,
    targets: Vec<Target>,
    /// Empty if there is only one product, and likewise the next without fairness.
    products: Vec<S::Set>,
    movers: Vec<Mover>,
    all: S::Set,
    pub is_fair: bool,
    /// The atoms that are true in a state, each with the products for which it is.
    pub labels: IndexSet<Vec<Observation<S::Set>>, FxBuildHasher>,
    pub problems: IndexSet<Problem, FxBuildHasher>,
}

impl<S: Sets> Graph<S> {
    pub fn new(all: S::Set, is_fair: bool) -> Self {
        let (labels, problems) = Default::default();
        Self {
            nodes: Vec::new(),
            targets: Vec::new(),
            products: Vec::new(),
            movers: Vec::new(),
            all,
            is_fair,
            labels,
            problems,
        }
    }

    pub fn problem(&mut self, problem: Problem) -> Target {
        Target(Target::FIRST_PROBLEM + self.problems.insert_full(problem).0 as u32)
    }

    #[inline(always)]
    pub fn label(&self, state: StateId) -> Option<usize> {
        (self.nodes.get(state.index())?.label as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn prefetch(&self, state: StateId) {
        prefetch(self.nodes.as_ptr().wrapping_add(state.index()));
    }

    /// The state must have a label.
    #[inline(always)]
    pub fn edges(&self, state: StateId) -> impl Iterator<Item = Edge<S::Set>> {
        self.positions(state).map(|position| self.edge(position))
    }

    #[inline(always)]
    fn positions(&self, state: StateId) -> Range<usize> {
        let node = self.nodes[state.index()];
        node.first_edge as usize..(node.first_edge + node.edges) as usize
    }

    #[inline(always)]
    fn edge(&self, position: usize) -> Edge<S::Set> {
        Edge {
            target: self.targets[position],
            products: if S::WORDS == 0 { self.all } else { self.products[position] },
            mover: if self.is_fair { self.movers[position] } else { Mover::default() },
        }
    }

    #[inline(always)]
    fn push(&mut self, edge: Edge<S::Set>) {
        reserve_large(&mut self.targets, 1);
        self.targets.push(edge.target);
        if S::WORDS > 0 {
            reserve_large(&mut self.products, 1);
            self.products.push(edge.products);
        }
        if self.is_fair {
            self.movers.push(edge.mover);
        }
    }

    /// Adds the edges of one expansion. Those of an earlier one stay, joined with the same new ones.
    #[inline]
    pub fn add(&mut self, state: StateId, label: usize, edges: &[Edge<S::Set>], sets: &mut S) -> Result<(), Limit> {
        if state.index() >= self.nodes.len() {
            let len = state.index() + 1024;
            let more = len - self.nodes.len();
            reserve_large(&mut self.nodes, more);
            self.nodes.resize(len, Node::default());
        }
        let mut own = self.positions(state);
        if own.is_empty() {
            own = self.targets.len()..self.targets.len() + edges.len();
            edges.iter().for_each(|&edge| self.push(edge));
        } else {
            // Successors come in the same order every time, so the search starts after the last match.
            let (old, mut from) = (own.len(), 0);
            for &edge in edges {
                let is_same = |&offset: &usize| {
                    let other = self.edge(own.start + offset);
                    other.target == edge.target && other.mover == edge.mover
                };
                match (from..old).chain(0..from).find(is_same) {
                    Some(offset) if S::WORDS > 0 => {
                        self.products[own.start + offset] = sets.or(self.products[own.start + offset], edge.products);
                        from = offset + 1;
                    }
                    Some(_) => {}
                    None => {
                        if own.end != self.targets.len() {
                            let start = self.targets.len();
                            own.for_each(|position| self.push(self.edge(position)));
                            own = start..self.targets.len();
                        }
                        self.push(edge);
                        own.end += 1;
                    }
                }
            }
        }
        u32::try_from(own.end).map_err(|_| Limit::Memory)?;
        self.nodes[state.index()] =
            Node { first_edge: own.start as u32, edges: own.len() as u32, label: label as u32 + 1 };
        Ok(())
    }
}
