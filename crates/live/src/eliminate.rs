//! Takes past values out of constraints, so that a chain such as `0 < a`, `a < b`, `b < c` stays short.
//!
//! It is Fourier and Motzkin's elimination, where that is exact for integers and adds no constraint.

use dashu_int::IBig;
use kindred_model::{BinaryOp, Sort};
use rustc_hash::FxHashSet;

use crate::term::{Op, Symbol, Term};

const MOST_TRIED: usize = 4;

/// What an integer lies beyond on one side. Each symbol comes with the least distance from it.
#[derive(Default)]
struct Side {
    number: Option<IBig>,
    symbols: Vec<(Term, i32)>,
}

fn is_whole(term: &Term) -> bool {
    matches!(term, Term::Int(_))
        || matches!(term, Term::Symbol(it) if matches!(it.ty.sort(), None | Some(Sort::Integer)))
}

/// What must hold for some value of the symbol to meet its constraints, if that is as simple as they are.
fn without(symbol: Symbol, constraints: &[&Term]) -> Option<Vec<Term>> {
    let (own, [mut below, mut above], mut has_holes) = (Term::Symbol(symbol), <[Side; 2]>::default(), false);
    for constraint in constraints {
        let (gap, pair) = match constraint.parts()? {
            (Op::Binary(BinaryOp::Less), pair) => (Some(1), pair),
            (Op::Binary(BinaryOp::LessOrEqual), pair) => (Some(0), pair),
            (Op::Not, [inner]) if let (Op::Binary(BinaryOp::Equal), pair) = inner.parts()? => (None, pair),
            _ => return None,
        };
        (pair.iter().all(is_whole) && pair[0] != pair[1]).then_some(())?;
        match (gap, pair) {
            (None, _) => has_holes = true,
            (Some(gap), [Term::Int(low), _]) => below.number = below.number.into_iter().chain([low + gap]).max(),
            (Some(gap), [_, Term::Int(high)]) => above.number = above.number.into_iter().chain([high - gap]).min(),
            (Some(gap), _) if pair[0] == own => above.symbols.push((pair[1].clone(), gap)),
            (Some(gap), _) => below.symbols.push((pair[0].clone(), gap)),
        }
    }
    if [&below, &above].iter().any(|side| side.number.is_none() && side.symbols.is_empty()) {
        return Some(Vec::new());
    }
    (!has_holes && (below.symbols.is_empty() || above.symbols.is_empty())).then_some(())?;
    let [lows, highs] =
        [below, above].map(|side| [side.symbols, Vec::from_iter(side.number.map(|it| (it.into(), 0)))].concat());
    let mut rest = Vec::new();
    for ((low, before), (high, after)) in lows.iter().flat_map(|low| highs.iter().map(move |high| (low, high))) {
        let least = low.clone().binary(BinaryOp::Add, (before + after).into());
        least.binary(BinaryOp::LessOrEqual, high.clone()).conjoin_to(&mut rest);
    }
    Some(rest)
}

/// Eliminates unbounded integers that share no constraint with a `live` symbol, and gives how many.
///
/// The neighbours of live symbols stay. Otherwise their bounds would tell states apart that a search takes for one.
pub fn eliminate_past(constraints: &mut Vec<Term>, live: &FxHashSet<u32>) -> usize {
    let (mut near, mut past) = (FxHashSet::default(), Vec::new());
    for constraint in constraints.iter() {
        let is_near = constraint.mentions(|symbol| live.contains(&symbol.id));
        constraint.for_each_symbol(&mut |it| if is_near { _ = near.insert(it.id) } else { past.push(it) });
    }
    past.retain(|symbol| symbol.ty.sort() == Some(Sort::Integer) && near.insert(symbol.id));
    // Those that could not go when they were new seldom can now, and trying them all would make each step slow.
    let recent = past.into_iter().rev().take(MOST_TRIED).rev();
    let is_eliminated = |&symbol: &Symbol| {
        let is_own = |constraint: &&Term| constraint.mentions(|it| it == symbol);
        let Some(rest) = without(symbol, &Vec::from_iter(constraints.iter().filter(is_own))) else { return false };
        constraints.retain(|constraint| !is_own(&constraint));
        constraints.extend(rest);
        true
    };
    recent.filter(is_eliminated).count()
}

#[cfg(test)]
mod tests {
    use kindred_model::Type;

    use super::*;

    const VALUES: std::ops::RangeInclusive<i32> = -12..=12;

    fn symbol(id: u32) -> Symbol {
        Symbol { id, ty: Type::unbounded(Sort::Integer), is_tag: false }
    }

    fn value(term: &Term, values: [i32; 3]) -> Term {
        match (term, term.parts()) {
            (Term::Symbol(symbol), _) => values[symbol.id as usize].into(),
            (_, Some((Op::Binary(op), [a, b]))) => value(a, values).binary(*op, value(b, values)),
            (_, Some((Op::Not, [inner]))) => !value(inner, values),
            _ => term.clone(),
        }
    }

    #[test]
    fn what_is_left_holds_exactly_when_the_symbol_has_a_value() {
        let (rng, mut kept) = (&mut fastrand::Rng::with_seed(0), 0);
        for _ in 0..1000 {
            let constraint = |_| {
                let other = if rng.bool() { Term::Symbol(symbol(rng.u32(1..3))) } else { rng.i32(-3..4).into() };
                let ops = [
                    BinaryOp::Less,
                    BinaryOp::LessOrEqual,
                    BinaryOp::Greater,
                    BinaryOp::GreaterOrEqual,
                    BinaryOp::NotEqual,
                ];
                Term::Symbol(symbol(0)).binary(ops[rng.usize(..5)], other)
            };
            let constraints: Vec<Term> = (0..4).map(constraint).collect();
            let Some(rest) = without(symbol(0), &Vec::from_iter(&constraints)) else { continue };
            kept += usize::from(!rest.is_empty());
            let holds = |all: &[Term], values| all.iter().all(|it| value(it, values) == Term::TRUE);
            for (a, b) in (-4..5).flat_map(|a| (-4..5).map(move |b| (a, b))) {
                let is_possible = VALUES.clone().any(|own| holds(&constraints, [own, a, b]));
                assert_eq!(holds(&rest, [99, a, b]), is_possible, "{constraints:?}");
            }
        }
        assert!(kept > 100);
    }

    #[test]
    fn a_rising_chain_keeps_its_last_link_and_a_bound() {
        let [a, b, c] = [0, 1, 2].map(|id| Term::Symbol(symbol(id)));
        let less = |low: &Term, high: &Term| low.clone().binary(BinaryOp::Less, high.clone());
        let mut chain = vec![less(&0.into(), &a), less(&a, &b), less(&b, &c)];
        assert_eq!(eliminate_past(&mut chain, &FxHashSet::from_iter([2])), 1);
        assert_eq!(chain, [less(&b, &c), Term::from(2).binary(BinaryOp::LessOrEqual, b)]);
    }
}
