//! LTL as an automaton whose states are sets of formulas still to be satisfied (after Couvreur, FM 1999).
//!
//! A formula is expanded under one known letter, so a choice that the letter decides never shows,
//! and a transition that demands and postpones more than another is dropped.

use indexmap::IndexSet;
use kindred_model::{ExprKind, Ltl};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Impasse, Numbers, Transition};
use crate::atoms::{Atoms, Letter, Literal, condition, is_temporal};

/// Negation is on literals only.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    True,
    False,
    Literal(Literal),
    And(u32, u32),
    Or(u32, u32),
    Next(u32),
    Until(u32, u32),
    Release(u32, u32),
}

const TRUE: u32 = 0;
const FALSE: u32 = 1;
/// Comparing the transitions of one state with each other is quadratic, so past this many it is given up.
const MOST_TRANSITIONS: usize = 8192;

pub struct Tableau {
    nodes: IndexSet<Node, FxBuildHasher>,
    root: u32,
}

struct Builder<'a> {
    nodes: IndexSet<Node, FxBuildHasher>,
    atoms: &'a mut Atoms,
    /// An equivalence needs both polarities of its sides, which without this would double at each level.
    known: FxHashMap<(*const Ltl, bool), u32>,
}

impl Builder<'_> {
    fn node(&mut self, node: Node) -> u32 {
        match node {
            Node::And(a, b) | Node::Or(a, b) | Node::Until(a, b) | Node::Release(a, b) if a == b => a,
            Node::And(TRUE, other) | Node::And(other, TRUE) | Node::Or(FALSE, other) | Node::Or(other, FALSE) => other,
            Node::And(FALSE, _) | Node::And(_, FALSE) => FALSE,
            Node::Or(TRUE, _) | Node::Or(_, TRUE) => TRUE,
            Node::Next(end @ (TRUE | FALSE))
            | Node::Until(_, end @ (TRUE | FALSE))
            | Node::Release(_, end @ (TRUE | FALSE)) => end,
            Node::Until(a, b) if matches!(self.nodes[b as usize], Node::Until(inner, _) if inner == a) => b,
            Node::Release(a, b) if matches!(self.nodes[b as usize], Node::Release(inner, _) if inner == a) => b,
            _ => self.nodes.insert_full(node).0 as u32,
        }
    }

    /// The node, or if it is not `positive` its dual, of operands that already have that polarity.
    fn polarised(&mut self, node: Node, positive: bool) -> u32 {
        self.node(match node {
            Node::And(a, b) if !positive => Node::Or(a, b),
            Node::Or(a, b) if !positive => Node::And(a, b),
            Node::Until(a, b) if !positive => Node::Release(a, b),
            Node::Release(a, b) if !positive => Node::Until(a, b),
            _ => node,
        })
    }

    fn normal(&mut self, formula: &Ltl, positive: bool) -> u32 {
        if let Some(&known) = self.known.get(&(formula, positive)) {
            return known;
        }
        let (yes, no) = if positive { (TRUE, FALSE) } else { (FALSE, TRUE) };
        let present = if is_temporal(formula) { None } else { condition(formula) };
        let node = match (formula, present) {
            (_, Some(expr)) => match expr.kind {
                ExprKind::Constant(value) => return if value != 0 { yes } else { no },
                _ => {
                    let literal = self.atoms.literal(&expr);
                    Node::Literal(Literal { is_true: literal.is_true == positive, ..literal })
                }
            },
            (Ltl::Atom(_), None) => unreachable!("an atom is a condition"),
            (Ltl::Not(a), _) => return self.normal(a, !positive),
            (Ltl::And(a, b), _) => Node::And(self.normal(a, positive), self.normal(b, positive)),
            (Ltl::Or(a, b), _) => Node::Or(self.normal(a, positive), self.normal(b, positive)),
            (Ltl::Implies(a, b), _) => Node::Or(self.normal(a, !positive), self.normal(b, positive)),
            (Ltl::Equivalent(a, b), _) => {
                let [both, neither] =
                    [positive, !positive].map(|side| Node::And(self.normal(a, side), self.normal(b, side)));
                Node::Or(self.polarised(both, positive), self.polarised(neither, positive))
            }
            (Ltl::Next(a), _) => Node::Next(self.normal(a, positive)),
            (Ltl::Always(a), _) => Node::Release(no, self.normal(a, positive)),
            (Ltl::Eventually(a), _) => Node::Until(yes, self.normal(a, positive)),
            (Ltl::Until(a, b), _) => Node::Until(self.normal(a, positive), self.normal(b, positive)),
            (Ltl::Release(a, b), _) => Node::Release(self.normal(a, positive), self.normal(b, positive)),
            (Ltl::WeakUntil(a, b), _) => {
                let (a, b) = (self.normal(a, positive), self.normal(b, positive));
                Node::Release(b, self.polarised(Node::Or(a, b), positive))
            }
        };
        let id = self.polarised(node, positive);
        self.known.insert((formula, positive), id);
        id
    }
}

fn union(a: &[u32], b: &[u32]) -> Numbers {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all.dedup();
    all
}

fn add_unless_dominated(transitions: &mut Vec<Transition>, new: Transition) {
    let is_subset = |a: &[u32], b: &[u32]| a.len() <= b.len() && a.iter().all(|item| b.binary_search(item).is_ok());
    let dominates =
        |a: &Transition, b: &Transition| is_subset(&a.target, &b.target) && is_subset(&a.postponed, &b.postponed);
    if !transitions.iter().any(|old| dominates(old, &new)) {
        transitions.retain(|old| !dominates(&new, old));
        transitions.push(new);
    }
}

fn either(mut first: Vec<Transition>, second: Vec<Transition>) -> Vec<Transition> {
    second.into_iter().for_each(|transition| add_unless_dominated(&mut first, transition));
    first
}

fn both(first: &[Transition], second: &[Transition]) -> Result<Vec<Transition>, Impasse> {
    if first.len() * second.len() > MOST_TRANSITIONS {
        return Err(Impasse::TooLarge);
    }
    let mut all = Vec::new();
    for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
        let joined = Transition { target: union(&a.target, &b.target), postponed: union(&a.postponed, &b.postponed) };
        add_unless_dominated(&mut all, joined);
    }
    Ok(all)
}

fn demanding(target: Numbers, postponed: Numbers) -> Vec<Transition> {
    vec![Transition { target, postponed }]
}

type Expansions = FxHashMap<u32, Vec<Transition>>;

impl Tableau {
    pub fn new(formula: &Ltl, positive: bool, atoms: &mut Atoms) -> Self {
        let mut builder =
            Builder { nodes: IndexSet::from_iter([Node::True, Node::False]), atoms, known: FxHashMap::default() };
        let root = builder.normal(formula, positive);
        Self { nodes: builder.nodes, root }
    }

    pub fn literals(&self) -> Vec<Literal> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Literal(literal) = node { Some(*literal) } else { None })
            .collect()
    }

    /// A literal that every state of a recognised run satisfies.
    pub fn invariant(&self) -> Option<Literal> {
        self.conjuncts(self.root).into_iter().find_map(|formula| match self.nodes[formula as usize] {
            Node::Release(FALSE, body) if let Node::Literal(literal) = self.nodes[body as usize] => Some(literal),
            _ => None,
        })
    }

    fn conjuncts(&self, formula: u32) -> Numbers {
        match self.nodes[formula as usize] {
            Node::True => Vec::new(),
            Node::And(a, b) => union(&self.conjuncts(a), &self.conjuncts(b)),
            _ => vec![formula],
        }
    }

    pub fn initial(&self) -> Numbers {
        self.without_implied(self.conjuncts(self.root))
    }

    /// Leaves out what an `always` in the set will demand again anyway.
    fn without_implied(&self, mut state: Numbers) -> Numbers {
        let always = state.iter().filter_map(|&formula| match self.nodes[formula as usize] {
            Node::Release(FALSE, body) => Some(self.conjuncts(body)),
            _ => None,
        });
        let implied: Numbers = always.flatten().collect();
        state.retain(|formula| !implied.contains(formula));
        state
    }

    pub fn transitions(&self, state: &[u32], letter: &Letter) -> Result<Vec<Transition>, Impasse> {
        let (mut all, mut known) = (demanding(Vec::new(), Vec::new()), Expansions::default());
        for &formula in state {
            if !all.is_empty() {
                all = both(&all, &self.expand(formula, letter, &mut known)?)?;
            }
        }
        Ok(all.into_iter().map(|it| Transition { target: self.without_implied(it.target), ..it }).collect())
    }

    fn expand(&self, formula: u32, letter: &Letter, known: &mut Expansions) -> Result<Vec<Transition>, Impasse> {
        if let Some(known) = known.get(&formula) {
            return Ok(known.clone());
        }
        let mut expand = |operand| self.expand(operand, letter, known);
        let transitions = match self.nodes[formula as usize] {
            Node::Literal(literal) if !letter.holds(literal)? => Vec::new(),
            Node::False => Vec::new(),
            Node::True | Node::Literal(_) => demanding(Vec::new(), Vec::new()),
            Node::And(a, b) => match expand(a)? {
                none if none.is_empty() => none,
                first => both(&first, &expand(b)?)?,
            },
            Node::Or(a, b) => either(expand(a)?, expand(b)?),
            Node::Next(a) => demanding(self.conjuncts(a), Vec::new()),
            Node::Until(a, b) => either(expand(b)?, both(&expand(a)?, &demanding(vec![formula], vec![formula]))?),
            Node::Release(a, b) => both(&expand(b)?, &either(expand(a)?, demanding(vec![formula], Vec::new())))?,
        };
        known.insert(formula, transitions.clone());
        Ok(transitions)
    }
}
