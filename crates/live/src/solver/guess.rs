//! Trying values one symbol at a time. It solves most guards, and spreads the values evenly.

use dashu_int::IBig;
use dashu_ratio::RBig;
use fastrand::Rng;
use kindred_model::{BinaryOp, DataOp, Sort};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{Assignment, Solver};
use crate::fresh::USUAL;
use crate::term::{Op, Symbol, Term};

const TRIES_PER_SYMBOL: usize = 12;
/// More tries where there is no other way to a solution.
const TRIES_WITH_TEXTS: usize = 200;
/// How much longer than its shortest a repetition in a pattern gets.
const MORE_REPEATS: u32 = 6;

/// A bound, and whether it is itself allowed.
type Bound = Option<(RBig, bool)>;

fn bounds(symbol: Symbol, constraints: &[Term]) -> [Bound; 2] {
    let of_type = |value: i32| symbol.ty.sort().is_none().then(|| (RBig::from(value), true));
    let (mut low, mut high) = (of_type(symbol.ty.min), of_type(symbol.ty.max));
    for (op, sides) in constraints.iter().filter_map(Term::parts) {
        let (Op::Binary(op @ (BinaryOp::Less | BinaryOp::LessOrEqual | BinaryOp::Equal)), [left, right]) = (op, sides)
        else {
            continue;
        };
        let (is_left, is_closed) = (*left == Term::Symbol(symbol), *op != BinaryOp::Less);
        let Some(value) =
            (if is_left { right.number() } else { left.number().filter(|_| *right == Term::Symbol(symbol)) })
        else {
            continue;
        };
        if (is_left || *op == BinaryOp::Equal) && high.as_ref().is_none_or(|old| (&value, is_closed) < (&old.0, old.1))
        {
            high = Some((value.clone(), is_closed));
        }
        if (!is_left || *op == BinaryOp::Equal)
            && low.as_ref().is_none_or(|old| (&value, !is_closed) > (&old.0, !old.1))
        {
            low = Some((value, is_closed));
        }
    }
    [low, high]
}

fn whole_bounds([low, high]: &[Bound; 2]) -> (Option<IBig>, Option<IBig>) {
    let first = low.as_ref().map(|(it, is_closed)| if *is_closed { it.ceil() } else { it.floor() + 1 });
    (first, high.as_ref().map(|(it, is_closed)| if *is_closed { it.floor() } else { it.ceil() - 1 }))
}

/// The least and the greatest value of an integer, by its type and the constants that it is compared with.
pub fn whole_range(symbol: Symbol, constraints: &[Term]) -> Option<(i32, i32)> {
    let is_whole = matches!(symbol.ty.sort(), None | Some(Sort::Integer));
    let (first, last) = whole_bounds(&is_whole.then(|| bounds(symbol, constraints))?);
    Some((first?.try_into().ok()?, last?.try_into().ok()?))
}

/// Any integer between two bounds. With one bound or none, a usual one if that is possible.
fn between(bounds @ [low, high]: &[Bound; 2], is_dense: bool, rng: &mut Rng) -> Option<Term> {
    let (first, last) = whole_bounds(bounds);
    let (start, end, width) = (IBig::from(*USUAL.start()), IBig::from(*USUAL.end()), USUAL.end() - USUAL.start());
    let (first, last) = match (first, last) {
        (Some(first), Some(last)) => (first, last),
        (Some(first), None) => (first.clone().max(start), if first < IBig::ZERO { end } else { first + width / 2 }),
        (None, Some(last)) => (if last > IBig::ZERO { start } else { &last - width / 2 }, last.min(end)),
        (None, None) => (start, end),
    };
    if first <= last {
        let count = last - &first + IBig::ONE;
        return Some((first + IBig::from(rng.u128(..)) % count).into());
    }
    low.as_ref().zip(high.as_ref()).filter(|_| is_dense).map(|(low, high)| ((&low.0 + &high.0) / RBig::from(2)).into())
}

fn member(pattern: &Hir, rng: &mut Rng, text: &mut String) {
    match pattern.kind() {
        _ if text.len() > 1 << 16 => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let all = || class.iter().flat_map(|range| range.start()..=range.end());
            let printable: Vec<char> = all().take_while(char::is_ascii).filter(|it| !it.is_control()).collect();
            text.extend(rng.choice(printable).or_else(|| all().next()));
        }
        HirKind::Repetition(repeated) => {
            let most = repeated.max.unwrap_or(u32::MAX).min(repeated.min.saturating_add(MORE_REPEATS));
            (0..rng.u32(repeated.min..=most).min(1 << 12)).for_each(|_| member(&repeated.sub, rng, text));
        }
        HirKind::Capture(group) => member(&group.sub, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| member(part, rng, text)),
        HirKind::Alternation(options) => member(&options[rng.usize(..options.len())], rng, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

impl Solver<'_> {
    /// Adds a solution to `values`, if it finds one.
    pub(super) fn guess(&mut self, constraints: &[Term], values: &mut Assignment) -> bool {
        let symbols = super::symbols_in(constraints);
        let has_texts = symbols.iter().any(|symbol| matches!(symbol.ty.sort(), Some(Sort::Text | Sort::Data(_))));
        let mut tries = TRIES_PER_SYMBOL * symbols.len() + if has_texts { TRIES_WITH_TEXTS } else { 0 };
        constraints.iter().all(|it| it.size() > 0) && self.assign(constraints, &symbols, values, &mut tries)
    }

    fn assign(&mut self, constraints: &[Term], symbols: &[Symbol], values: &mut Assignment, tries: &mut usize) -> bool {
        let Some((&symbol, later)) = symbols.split_first() else { return constraints.is_empty() };
        let (own, others): (Vec<Term>, _) = constraints.iter().cloned().partition(|it| it.mentions(|it| it == symbol));
        self.work += constraints.len() as u64 / 16;
        let is_fitting = |value: &Term| {
            symbol.ty.sort().is_some() || value.small().is_some_and(|it| (symbol.ty.min..=symbol.ty.max).contains(&it))
        };
        for value in values.get(&symbol.id).cloned().into_iter().chain(self.candidates(symbol, &own)).filter(is_fitting)
        {
            let Some(left) = tries.checked_sub(1) else { return false };
            *tries = left;
            let mut rest = Vec::new();
            for constraint in &own {
                let known = self.system.evaluator.substituted(constraint, &|it| (it == symbol).then(|| value.clone()));
                known.holds().conjoin_to(&mut rest);
            }
            if rest.iter().all(|it| it.size() > 0)
                && self.assign(&[rest, others.clone()].concat(), later, values, tries)
            {
                values.insert(symbol.id, value);
                return true;
            }
        }
        false
    }

    fn candidates(&mut self, symbol: Symbol, constraints: &[Term]) -> Vec<Term> {
        let (rng, mut compared, mut patterns) = (&mut self.rng, Vec::new(), Vec::new());
        for constraint in constraints {
            constraint.walk(&mut |op, operands| match (op, operands) {
                (Op::Data(DataOp::Matches(pattern)), _) => patterns.extend(regex_syntax::parse(pattern).ok()),
                (Op::Binary(_), [Term::Symbol(own), value] | [value, Term::Symbol(own)])
                    if *own == symbol && value.is_value() =>
                {
                    compared.push(value.clone());
                }
                _ => {}
            });
        }
        rng.shuffle(&mut compared);
        let is_dense = symbol.ty.sort() == Some(Sort::Rational);
        if matches!(symbol.ty.sort(), Some(Sort::Text | Sort::Data(_))) {
            let mut found: Vec<Term> = (0..20)
                .map(|round| match patterns.get(round % (patterns.len() + 1)) {
                    Some(pattern) => {
                        let mut text = String::new();
                        member(pattern, rng, &mut text);
                        text.as_str().into()
                    }
                    None => self.system.shapes.random(symbol.ty, rng),
                })
                .collect();
            found.splice(2..2, compared);
            if symbol.ty.sort() == Some(Sort::Text) {
                found.extend([0, 1, 2, 3, 10, 20, 50, 100, 300].map(|length| "a".repeat(length).as_str().into()));
            }
            return found;
        }
        let bounds = bounds(symbol, constraints);
        let mut found: Vec<Term> = (0..2).filter_map(|_| between(&bounds, is_dense, rng)).collect();
        for offset in [0, 1, -1].into_iter().filter(|_| !found.is_empty()).collect::<Vec<_>>() {
            let whole = compared.iter().filter(|value| is_dense || matches!(value, Term::Int(_))).take(4);
            found.extend(whole.map(|value| value.clone().binary(BinaryOp::Add, offset.into())));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|value| seen.insert(value.clone()));
        found
    }
}
