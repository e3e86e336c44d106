//! Constraints as a circuit for the SAT solver. What it cannot compute, such as a test on a text, is a free value.

use dashu_int::ops::Gcd;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use kindred_model::{BinaryOp, DataOp, Model, Sort, Type};
use kindred_products::Lit;
use rustc_hash::FxHashMap;

use super::bits::{Bits, Circuit, sign};
use super::width::{Widths, bits_for};
use super::{Answer, Assignment, Solver, symbols_in};
use crate::term::{Op, Symbol, Term};

const MAX_WIDTH: usize = 256;
const MAX_GATES: usize = 400_000;
const MAX_CONFLICTS: u64 = 10_000;
/// A conflict costs more in a larger circuit.
const MAX_CONFLICTS_TIMES_GATES: u64 = 100_000_000;
/// About as many take as long as a step of a search.
const PROPAGATIONS_FOR_A_STEP: u64 = 20;
/// For each wish.
const WISH_CONFLICTS: u64 = 100;
const MOST_WISHES: usize = 40;
/// Solutions of the circuit that evaluation rejects.
const MOST_REJECTED: usize = 16;

struct Blaster<'b> {
    model: &'b Model,
    circuit: Circuit,
    widths: &'b Widths,
    width: usize,
    /// Every number is multiplied by this, which makes the fractions whole.
    scale: IBig,
    /// Before scaling, unless they are fractions.
    symbols: Vec<(Symbol, Bits)>,
    numbers: FxHashMap<Term, Bits>,
    truths: FxHashMap<Term, Lit>,
    /// Whether the bound on widths does not hold for what was made free.
    is_rough: bool,
}

/// The sort of a term, or none for a bounded number.
pub fn sort(model: &Model, term: &Term) -> Option<Sort> {
    let of = |ty: Type| ty.sort();
    match term {
        Term::Ratio(_) => Some(Sort::Rational),
        Term::Text(_) => Some(Sort::Text),
        Term::Symbol(symbol) => of(symbol.ty),
        Term::Node(node) => match &node.op {
            Op::Data(DataOp::Construct(id)) => Some(Sort::Data(id.ty)),
            Op::Data(DataOp::Field(id, field)) => of(model[*id].fields[*field].1),
            Op::Data(DataOp::Apply(id)) => of(model[*id].result),
            Op::Data(DataOp::FromText(ty)) => of(*ty),
            Op::Data(DataOp::Concatenate | DataOp::CharacterAt | DataOp::Split { .. } | DataOp::ToText(_)) => {
                Some(Sort::Text)
            }
            Op::Choice | Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) => {
                let sorts = node.operands.iter().rev().take(2).map(|operand| sort(model, operand));
                sorts.flatten().max_by_key(|&sort| sort != Sort::Integer)
            }
            _ => None,
        },
        _ => None,
    }
}

pub fn is_numeric(sort: Option<Sort>) -> bool {
    !matches!(sort, Some(Sort::Text | Sort::Data(_)))
}

/// Makes the constants whole, and leaves room for all symbols between any two of them.
fn scale(constraints: &[Term], symbols: &[Symbol]) -> IBig {
    let dense = symbols.iter().filter(|symbol| symbol.ty.sort() == Some(Sort::Rational)).count();
    let mut common = UBig::ONE;
    for constraint in constraints {
        constraint.walk(&mut |_, operands| {
            for denominator in
                operands.iter().filter_map(|it| if let Term::Ratio(it) = it { Some(it.denominator()) } else { None })
            {
                common = &common * denominator / (&common).gcd(denominator);
            }
        });
    }
    (common * (dense + 1).next_power_of_two()).into()
}

impl Blaster<'_> {
    fn scaled(&mut self, bits: Bits) -> Bits {
        let scale = self.circuit.constant(&self.scale);
        if self.scale.is_one() { bits } else { self.circuit.product(&bits, &scale) }
    }

    fn free_number(&mut self) -> Bits {
        self.circuit.free_bits(self.width + self.circuit.constant(&self.scale).len() - 2)
    }

    fn symbol(&mut self, symbol: Symbol) -> Bits {
        let is_dense = symbol.ty.sort() == Some(Sort::Rational);
        let bits = match self.widths.bounded.get(&symbol.id) {
            Some(&bound) => self.circuit.free_bits(bits_for(bound).min(MAX_GATES)),
            None if is_dense => self.free_number(),
            None => self.circuit.free_bits(self.width),
        };
        if symbol.ty.sort().is_none() {
            let [min, max] = [symbol.ty.min, symbol.ty.max].map(|end| self.circuit.constant(&end.into()));
            for is_outside in [self.circuit.less(&bits, &min), self.circuit.less(&max, &bits)] {
                self.circuit.sat.add_clause([!is_outside]);
            }
        }
        self.symbols.push((symbol, bits.clone()));
        if is_dense { bits } else { self.scaled(bits) }
    }

    fn truth(&mut self, term: &Term) -> Lit {
        if let Some(&known) = self.truths.get(term) {
            return known;
        }
        let lit = match term.parts() {
            Some((Op::Not, [inner])) => !self.truth(inner),
            Some((Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), [a, b])) => {
                let (a, b) = (self.truth(a), self.truth(b));
                if *op == BinaryOp::And { self.circuit.and(a, b) } else { self.circuit.or(a, b) }
            }
            Some((Op::Choice, [test, yes, no])) => {
                let (test, yes, no) = (self.truth(test), self.truth(yes), self.truth(no));
                self.circuit.choice(test, yes, no)
            }
            Some((Op::Binary(BinaryOp::Equal), sides)) if !sides.iter().all(|it| is_numeric(sort(self.model, it))) => {
                self.circuit.free()
            }
            Some((Op::Data(DataOp::Is(_) | DataOp::Matches(_)), _)) => self.circuit.free(),
            Some((Op::Binary(op @ (BinaryOp::Equal | BinaryOp::Less | BinaryOp::LessOrEqual)), [a, b])) => {
                let (a, b) = (self.number(a), self.number(b));
                match op {
                    BinaryOp::Equal => !self.circuit.differ(&a, &b),
                    BinaryOp::Less => self.circuit.less(&a, &b),
                    _ => !self.circuit.less(&b, &a),
                }
            }
            _ => {
                let bits = self.number(term);
                self.circuit.differ(&bits, &[!self.circuit.one])
            }
        };
        self.truths.insert(term.clone(), lit);
        lit
    }

    fn number(&mut self, term: &Term) -> Bits {
        use BinaryOp::*;
        if let Some(value) = term.number() {
            return self.circuit.constant(&(value * RBig::from(self.scale.clone())).floor());
        }
        if let Some(known) = self.numbers.get(term) {
            return known.clone();
        }
        let bits = match (term, term.parts()) {
            (Term::Symbol(symbol), _) => self.symbol(*symbol),
            _ if self.circuit.gates > MAX_GATES => vec![self.circuit.one],
            (
                _,
                Some((
                    Op::Not
                    | Op::Binary(And | Or | Equal | Less | LessOrEqual)
                    | Op::Data(DataOp::Is(_) | DataOp::Matches(_)),
                    _,
                )),
            ) => {
                let bits = vec![self.truth(term), !self.circuit.one];
                self.scaled(bits)
            }
            (_, Some((Op::Choice, [test, yes, no]))) => {
                let (test, yes, no) = (self.truth(test), self.number(yes), self.number(no));
                self.circuit.bitwise(&yes, &no, |circuit, yes, no| circuit.choice(test, yes, no))
            }
            (_, Some((op @ (Op::Binary(_) | Op::Data(DataOp::Quotient | DataOp::Modulo)), [a, b]))) => {
                self.arithmetic(op, a, b).unwrap_or_else(|| {
                    self.is_rough = true;
                    self.free_number()
                })
            }
            (_, parts) => {
                let bits = self.free_number();
                if let Some((Op::Data(DataOp::Length), _)) = parts {
                    self.circuit.sat.add_clause([!sign(&bits)]);
                }
                bits
            }
        };
        self.numbers.insert(term.clone(), bits.clone());
        bits
    }

    fn arithmetic(&mut self, op: &Op, left: &Term, right: &Term) -> Option<Bits> {
        use BinaryOp::*;
        let (a, b, circuit) = (self.number(left), self.number(right), &mut self.circuit);
        let shift = right.small().map(|count| count as usize & 31);
        Some(match op {
            Op::Binary(op @ (Add | Subtract)) => circuit.sum(&a, &b, *op == Subtract),
            _ if a.len() * b.len() > MAX_GATES / 4 => return None,
            Op::Binary(Multiply) if let Term::Int(factor) = right => circuit.product(&a, &circuit.constant(factor)),
            _ if !self.scale.is_one() => return None,
            Op::Binary(Multiply) => circuit.product(&a, &b),
            Op::Binary(BitAnd) => circuit.bitwise(&a, &b, Circuit::and),
            Op::Binary(BitOr) => circuit.bitwise(&a, &b, Circuit::or),
            Op::Binary(BitXor) => circuit.bitwise(&a, &b, Circuit::xor),
            Op::Binary(ShiftLeft) => [vec![!circuit.one; shift?], a].concat(),
            Op::Binary(ShiftRight) => a[shift?.min(a.len() - 1)..].to_vec(),
            _ => {
                let [quotient, rest] = circuit.division(&a, &b, matches!(op, Op::Data(_)));
                if matches!(op, Op::Binary(Divide) | Op::Data(DataOp::Quotient)) { quotient } else { rest }
            }
        })
    }

    fn solution(&self) -> Assignment {
        let value = |(symbol, bits): &(Symbol, Bits)| {
            let scale = if symbol.ty.sort() == Some(Sort::Rational) { self.scale.clone() } else { IBig::ONE };
            (symbol.id, RBig::from_parts_signed(self.circuit.read(bits), scale).into())
        };
        self.symbols.iter().map(value).collect()
    }
}

impl Solver<'_> {
    pub(super) fn blast(&mut self, constraints: &[Term], values: &mut Assignment, wants_variety: bool) -> Answer {
        let symbols = symbols_in(constraints);
        let (widths, scale) = (Widths::new(constraints, &symbols), scale(constraints, &symbols));
        let enough = if widths.has_unbounded() { widths.complete(!scale.is_one()) } else { Some(0) };
        let (first, last) = (widths.least().min(MAX_WIDTH), enough.unwrap_or(2 * widths.least() + 8).min(MAX_WIDTH));
        for width in std::iter::once(first).chain((last > first).then_some(last)) {
            let (circuit, (symbols, numbers, truths)) = (Circuit::new(self.budget), Default::default());
            let (model, widths, scale) = (self.system.model, &widths, scale.clone());
            let mut blaster =
                Blaster { model, circuit, widths, width, scale, symbols, numbers, truths, is_rough: false };
            for constraint in constraints {
                let holds = blaster.truth(constraint);
                blaster.circuit.sat.add_clause([holds]);
            }
            let answer = match blaster.circuit.gates > MAX_GATES {
                true => Answer::Unknown,
                false => self.solve_circuit(&mut blaster, constraints, values, wants_variety),
            };
            self.work += blaster.circuit.gates as u64 / 4 + blaster.circuit.sat.work() / PROPAGATIONS_FOR_A_STEP;
            if answer != Answer::Impossible || !blaster.is_rough && enough.is_some_and(|enough| enough <= width) {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn solve_circuit(
        &mut self,
        blaster: &mut Blaster,
        constraints: &[Term],
        values: &mut Assignment,
        wants_variety: bool,
    ) -> Answer {
        let conflicts = MAX_CONFLICTS.min(MAX_CONFLICTS_TIMES_GATES / (blaster.circuit.gates as u64 + 1));
        for rejected in 0..MOST_REJECTED {
            blaster.circuit.sat.allow_conflicts(conflicts);
            match blaster.circuit.sat.solve(&[]) {
                Ok(true) => {}
                Ok(false) if rejected == 0 => return Answer::Impossible,
                _ => return Answer::Unknown,
            }
            let solution =
                if wants_variety || rejected > 0 { self.varied(blaster, values) } else { blaster.solution() };
            let scale = |symbol: &Symbol| {
                RBig::from(if symbol.ty.sort() == Some(Sort::Rational) { blaster.scale.clone() } else { IBig::ONE })
            };
            let scaled = |symbol: &Symbol| (solution[&symbol.id].number().unwrap_or_default() * scale(symbol)).floor();
            let other: Vec<Lit> =
                blaster.symbols.iter().flat_map(|(symbol, bits)| blaster.circuit.wish(bits, &scaled(symbol))).collect();
            if self.complete(constraints, solution, values) {
                return Answer::Solved;
            }
            blaster.circuit.sat.add_clause(other.into_iter().map(|lit| !lit));
        }
        Answer::Unknown
    }

    /// The SAT solver's own solutions are mostly zeros. This grants wishes or random values, whole or in their low bits.
    fn varied(&mut self, blaster: &mut Blaster, wishes: &Assignment) -> Assignment {
        let (mut solution, mut granted, mut symbols) = (blaster.solution(), Vec::new(), blaster.symbols.clone());
        self.rng.shuffle(&mut symbols);
        for (symbol, bits) in symbols.iter().take(MOST_WISHES) {
            let wish =
                wishes.get(&symbol.id).cloned().unwrap_or_else(|| self.system.shapes.random(symbol.ty, &mut self.rng));
            let scale = if symbol.ty.sort() == Some(Sort::Rational) { blaster.scale.clone() } else { IBig::ONE };
            let wish = blaster.circuit.wish(bits, &(wish.number().unwrap_or_default() * RBig::from(scale)).floor());
            for count in [wish.len(), 6, 3, 1].into_iter().filter(|&count| count <= wish.len()) {
                let assumptions = [&granted, &wish[..count]].concat();
                blaster.circuit.sat.allow_conflicts(WISH_CONFLICTS);
                if blaster.circuit.sat.solve(&assumptions) == Ok(true) {
                    (solution, granted) = (blaster.solution(), assumptions);
                    break;
                }
            }
        }
        solution
    }
}
