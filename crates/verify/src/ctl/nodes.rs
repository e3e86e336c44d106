//! A formula with only existential operators, as a list in which operands come first.

use kindred_model::{Ctl, Quantifier};

use crate::atoms::Atoms;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    True,
    Atom(usize),
    Not(usize),
    And(usize, usize),
    Next(usize),
    Until(usize, usize),
    WeakUntil(usize, usize),
}

#[derive(Default)]
pub struct Nodes {
    pub list: indexmap::IndexSet<Node, rustc_hash::FxBuildHasher>,
    /// By node: whether it speaks only of the present state.
    pub is_present: Vec<bool>,
    pub root: usize,
}

impl Nodes {
    pub fn new(formula: &Ctl, atoms: &mut Atoms) -> Self {
        let mut nodes = Self::default();
        nodes.root = nodes.formula(formula, atoms);
        nodes
    }

    pub fn uses(&self, atom: usize) -> bool {
        self.list.contains(&Node::Atom(atom))
    }

    fn add(&mut self, node: Node) -> usize {
        let (position, is_new) = self.list.insert_full(node);
        let is_present = match node {
            Node::True | Node::Atom(_) => true,
            Node::Not(a) => self.is_present[a],
            Node::And(a, b) => self.is_present[a] && self.is_present[b],
            _ => false,
        };
        self.is_present.extend(is_new.then_some(is_present));
        position
    }

    fn not(&mut self, a: usize) -> usize {
        if let Node::Not(inner) = self.list[a] { inner } else { self.add(Node::Not(a)) }
    }

    fn add_negated(&mut self, node: Node) -> usize {
        let positive = self.add(node);
        self.not(positive)
    }

    fn formula(&mut self, formula: &Ctl, atoms: &mut Atoms) -> usize {
        use Quantifier::{All, Exists};
        if let Ctl::Atom(condition) = formula {
            let literal = atoms.literal(condition);
            let atom = self.add(Node::Atom(literal.atom));
            return if literal.is_true { atom } else { self.not(atom) };
        }
        let operands: Vec<usize> = formula.operands().into_iter().map(|operand| self.formula(operand, atoms)).collect();
        let (a, b, yes) = (operands[0], operands[operands.len() - 1], self.add(Node::True));
        let [not_a, not_b, no] = [a, b, yes].map(|node| self.not(node));
        match formula {
            Ctl::Atom(_) | Ctl::Not(_) => not_a,
            Ctl::And(..) => self.add(Node::And(a, b)),
            Ctl::Or(..) => self.add_negated(Node::And(not_a, not_b)),
            Ctl::Implies(..) => self.add_negated(Node::And(a, not_b)),
            Ctl::Equivalent(..) => {
                let both_ways = Node::And(self.add_negated(Node::And(a, not_b)), self.add_negated(Node::And(not_a, b)));
                self.add(both_ways)
            }
            Ctl::Next(Exists, _) => self.add(Node::Next(a)),
            Ctl::Next(All, _) => self.add_negated(Node::Next(not_a)),
            Ctl::Eventually(Exists, _) => self.add(Node::Until(yes, a)),
            Ctl::Always(All, _) => self.add_negated(Node::Until(yes, not_a)),
            Ctl::Always(Exists, _) => self.add(Node::WeakUntil(a, no)),
            Ctl::Eventually(All, _) => self.add_negated(Node::WeakUntil(not_a, no)),
            Ctl::Until(Exists, ..) => self.add(Node::Until(a, b)),
            Ctl::WeakUntil(Exists, ..) => self.add(Node::WeakUntil(a, b)),
            Ctl::Until(All, ..) | Ctl::WeakUntil(All, ..) => {
                let neither = self.add(Node::And(not_a, not_b));
                let dual = if matches!(formula, Ctl::Until(..)) { Node::WeakUntil } else { Node::Until };
                self.add_negated(dual(not_b, neither))
            }
        }
    }
}
