//! Cancelling in comparisons of sums. A SAT solver takes very long to see that `(100 - a - b) + (a + b)` is 100.

use dashu_ratio::RBig;
use indexmap::IndexMap;
use kindred_model::BinaryOp::{Add, Multiply, Subtract};
use rustc_hash::FxBuildHasher;

use crate::term::{Op, Term};

#[derive(Default)]
struct Sum<'t> {
    factors: IndexMap<&'t Term, RBig, FxBuildHasher>,
    constant: RBig,
}

impl<'t> Sum<'t> {
    fn add(&mut self, term: &'t Term, factor: RBig) {
        match (term.number(), term.parts()) {
            (Some(number), _) => self.constant += number * factor,
            (_, Some((Op::Binary(op @ (Add | Subtract)), [left, right]))) => {
                self.add(left, factor.clone());
                self.add(right, if *op == Add { factor } else { -factor });
            }
            (_, Some((Op::Binary(Multiply), [left, right]))) if let Some(number) = right.number() => {
                self.add(left, factor * number);
            }
            _ => *self.factors.entry(term).or_default() += factor,
        }
    }
}

/// Two sides that compare as these do, if some part cancels. Neither may be able to fault.
pub fn cancelled(sides: [&Term; 2]) -> Option<[Term; 2]> {
    let is_sum = |side: &Term| matches!(side.parts(), Some((Op::Binary(Add | Subtract | Multiply), _)));
    if !sides.into_iter().any(is_sum) || sides.contains(&&Term::Unknown) {
        return None;
    }
    let mut sum = Sum::default();
    sum.add(sides[0], RBig::ONE);
    sum.add(sides[1], RBig::NEG_ONE);
    sum.factors.values().find(|factor| factor.is_zero())?;
    let mut sides = [Term::from(0), (-sum.constant).into()];
    for (part, factor) in sum.factors.into_iter().filter(|(_, factor)| !factor.is_zero()) {
        let (side, factor) = if factor > RBig::ZERO { (&mut sides[0], factor) } else { (&mut sides[1], -factor) };
        let part = if factor.is_one() { part.clone() } else { part.clone().binary(Multiply, factor.into()) };
        *side = side.clone().binary(Add, part);
    }
    Some(sides)
}

#[cfg(test)]
mod tests {
    use kindred_model::{BinaryOp, Type};

    use super::*;
    use crate::term::Symbol;

    /// A random sum of three unknowns, and its value if they are these.
    fn sum(rng: &mut fastrand::Rng, values: [i32; 3], depth: u32) -> (Term, i32) {
        let (id, number) = (rng.u32(..3), rng.i32(-2..=2));
        match rng.u8(..if depth == 0 { 3 } else { 8 }) {
            0 => (number.into(), number),
            1 | 2 => (Term::Symbol(Symbol { id, ty: Type::INT, is_tag: false }), values[id as usize]),
            kind => {
                let (op, left) = ([Add, Subtract, Multiply][usize::from(kind % 3)], sum(rng, values, depth - 1));
                let right = sum(rng, values, if op == Multiply { 0 } else { depth - 1 });
                (left.0.binary(op, right.0), op.apply(left.1, right.1).unwrap())
            }
        }
    }

    fn value(term: &Term, values: [i32; 3]) -> i32 {
        match (term, term.parts()) {
            (Term::Symbol(symbol), _) => values[symbol.id as usize],
            (_, Some((Op::Binary(op), [left, right]))) => op.apply(value(left, values), value(right, values)).unwrap(),
            _ => term.small().unwrap(),
        }
    }

    #[test]
    fn what_is_moved_from_one_total_to_another_cancels() {
        let [a, b] = [0, 1].map(|id| Term::Symbol(Symbol { id, ty: Type::INT, is_tag: false }));
        let balance = Term::from(100).binary(Subtract, a.clone()).binary(Subtract, b.clone());
        assert_eq!(balance.binary(Add, a.binary(Add, b)).equals(100.into()), Term::TRUE);
    }

    #[test]
    fn a_comparison_keeps_its_truth() {
        let (mut rng, mut cancellations) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..20_000 {
            let values = [(); 3].map(|()| rng.i32(-3..=3));
            let [(left, a), (right, b)] = [(); 2].map(|()| sum(&mut rng, values, 3));
            cancellations += u32::from(cancelled([&left, &right]).is_some());
            for op in [BinaryOp::Equal, BinaryOp::Less, BinaryOp::GreaterOrEqual] {
                assert_eq!(Some(value(&left.clone().binary(op, right.clone()), values)), op.apply(a, b));
            }
        }
        assert!(cancellations > 1000);
    }
}
