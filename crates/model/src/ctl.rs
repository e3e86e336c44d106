//! Formulas about the tree of runs from a state.

use crate::{Expr, Ltl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Exists,
}

/// A state with no step is its own successor.
#[derive(Clone, Debug)]
pub enum Ctl {
    Atom(Expr),
    Not(Box<Ctl>),
    And(Box<Ctl>, Box<Ctl>),
    Or(Box<Ctl>, Box<Ctl>),
    Implies(Box<Ctl>, Box<Ctl>),
    Equivalent(Box<Ctl>, Box<Ctl>),
    Next(Quantifier, Box<Ctl>),
    Always(Quantifier, Box<Ctl>),
    Eventually(Quantifier, Box<Ctl>),
    Until(Quantifier, Box<Ctl>, Box<Ctl>),
    WeakUntil(Quantifier, Box<Ctl>, Box<Ctl>),
}

impl Ctl {
    /// The formulas directly inside this one.
    pub fn operands(&self) -> Vec<&Ctl> {
        match self {
            Ctl::Atom(_) => Vec::new(),
            Ctl::Not(a) | Ctl::Next(_, a) | Ctl::Always(_, a) | Ctl::Eventually(_, a) => vec![a],
            Ctl::And(a, b) | Ctl::Or(a, b) | Ctl::Implies(a, b) | Ctl::Equivalent(a, b) => vec![a, b],
            Ctl::Until(_, a, b) | Ctl::WeakUntil(_, a, b) => vec![a, b],
        }
    }

    pub fn atoms(&self) -> Vec<&Expr> {
        if let Ctl::Atom(expr) = self { vec![expr] } else { self.operands().into_iter().flat_map(Ctl::atoms).collect() }
    }

    /// An LTL formula that says the same, where dropping the quantifiers gives one (after Maidl, FOCS 2000).
    pub fn as_ltl(&self) -> Option<Ltl> {
        use Quantifier::All;
        let inner = |formula: &Ctl| formula.as_ltl().map(Box::new);
        Some(match self {
            Ctl::Atom(expr) => Ltl::Atom(expr.clone()),
            Ctl::Not(a) if a.is_present() => Ltl::Not(inner(a)?),
            Ctl::And(a, b) => Ltl::And(inner(a)?, inner(b)?),
            Ctl::Or(a, b) if a.is_present() || b.is_present() => Ltl::Or(inner(a)?, inner(b)?),
            Ctl::Implies(a, b) if a.is_present() => Ltl::Implies(inner(a)?, inner(b)?),
            Ctl::Equivalent(a, b) if self.is_present() => Ltl::Equivalent(inner(a)?, inner(b)?),
            Ctl::Next(All, a) => Ltl::Next(inner(a)?),
            Ctl::Always(All, a) => Ltl::Always(inner(a)?),
            Ctl::Eventually(All, a) if a.is_present() => Ltl::Eventually(inner(a)?),
            Ctl::Until(All, a, b) if a.is_present() && b.is_present() => Ltl::Until(inner(a)?, inner(b)?),
            Ctl::WeakUntil(All, a, b) if a.is_present() && b.is_present() => Ltl::WeakUntil(inner(a)?, inner(b)?),
            _ => return None,
        })
    }

    /// Whether it speaks only of the present state.
    pub fn is_present(&self) -> bool {
        matches!(self, Ctl::Atom(_) | Ctl::Not(_) | Ctl::And(..) | Ctl::Or(..) | Ctl::Implies(..) | Ctl::Equivalent(..))
            && self.operands().into_iter().all(Ctl::is_present)
    }
}
