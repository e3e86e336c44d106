//! Wide sums, which the search adds up itself instead of walking their gates.
//!
//! What is left of a sum is known by its open terms and its slack. Deciding the terms in a fixed order therefore
//! leaves one component for each partial sum, and each costs only as much as there are terms.

use crate::cnf::WideSum;
use crate::reduce::{Image, Reduced};
use crate::{Cnf, Propagator, Var};

/// The formula with the gates of its wide sums cut off. Each sum's output is left free, and its other gates false.
pub(super) fn without_gates(cnf: &Cnf) -> Cnf {
    let mut rest = Cnf::new(cnf.var_count());
    let mut is_kept = vec![true; cnf.clause_count()];
    for sum in &cnf.wide_sums {
        is_kept[sum.definitions.clone()].fill(false);
        let inner = sum.gates.clone().map(Var::new).filter(|&gate| gate != sum.output.var());
        inner.for_each(|gate| rest.add_clause([gate.negative()]));
    }
    cnf.clauses().zip(is_kept).filter(|&(_, kept)| kept).for_each(|(clause, _)| rest.add_clause(clause.to_vec()));
    rest
}

/// A wide sum over the variables of a reduced formula.
pub(super) struct Sum {
    output: Image,
    terms: Vec<(i128, Image)>,
    bound: i128,
}

impl Sum {
    pub fn new(sum: &WideSum, reduced: &Reduced) -> Sum {
        let terms = sum.terms.iter().map(|&(weight, lit)| (weight, reduced.image(lit))).collect();
        Sum { output: reduced.image(sum.output), terms, bound: sum.bound }
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        let images = std::iter::once(self.output).chain(self.terms.iter().map(|&(_, term)| term));
        images.filter_map(var_of)
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// The weight that may still be added, and the weight of the open terms.
    fn balance(&self, propagator: &Propagator) -> (i128, i128) {
        self.terms.iter().fold((self.bound, 0), |(slack, open), &(weight, term)| match value(term, propagator) {
            Some(true) => (slack - weight, open),
            Some(false) => (slack, open),
            None => (slack, open + weight),
        })
    }

    /// Whether the sum keeps its bound, once the open terms cannot change that.
    pub fn outcome(&self, propagator: &Propagator) -> Option<bool> {
        let (slack, open) = self.balance(propagator);
        (!(0..open).contains(&slack)).then_some(slack >= 0)
    }

    /// With the open variables, this tells what is left of the sum.
    pub fn write_key(&self, propagator: &Propagator, key: &mut Vec<u8>) {
        key.push(u8::from(value(self.output, propagator) == Some(true)));
        key.extend(self.balance(propagator).0.to_le_bytes());
    }
}

fn var_of(image: Image) -> Option<Var> {
    if let Image::Lit(lit) = image { Some(lit.var()) } else { None }
}

fn value(image: Image, propagator: &Propagator) -> Option<bool> {
    match image {
        Image::Constant(value) => Some(value),
        Image::Lit(lit) => propagator.value(lit.var()).map(|value| value == lit.is_positive()),
    }
}

/// Gives each sum that has an outcome its output. False on a conflict.
pub(super) fn settle(sums: &[Sum], propagator: &mut Propagator) -> bool {
    loop {
        let mark = propagator.mark();
        let consistent = sums.iter().all(|sum| match (sum.outcome(propagator), sum.output) {
            (None, _) => true,
            (Some(outcome), Image::Constant(output)) => outcome == output,
            (Some(outcome), Image::Lit(output)) => propagator.assume(if outcome { output } else { !output }),
        });
        if !consistent || propagator.mark() == mark {
            return consistent;
        }
    }
}

/// In which order the terms of the sums are decided.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TermOrder {
    /// The bits of numbers have few partial sums this way.
    HeaviestFirst,
    /// The tree then leaves few features half decided.
    AsDeclared,
}

/// `depths`, with the terms of the sums moved to the front, and each output just before its first term.
pub(super) fn terms_first(sums: &[Sum], order: TermOrder, depths: &[u32]) -> Vec<u32> {
    let place = |&(weight, term): &(i128, Image)| {
        var_of(term).map(|var| (if order == TermOrder::HeaviestFirst { -weight } else { 0 }, var))
    };
    let mut places = Vec::new();
    for sum in sums {
        let terms = sum.terms.iter().filter_map(place);
        places.extend(terms.clone().min().zip(var_of(sum.output)).map(|(first, output)| (first, false, output)));
        places.extend(terms.map(|place| (place, true, place.1)));
    }
    places.sort_unstable();
    let mut ranks: Vec<u32> = depths.iter().map(|depth| depth + places.len() as u32).collect();
    places.iter().enumerate().rev().for_each(|(rank, (.., var))| ranks[var.index()] = rank as u32);
    ranks
}

#[cfg(test)]
mod tests {
    use dashu_int::UBig;
    use kindred_source::{Budget, Span};

    use crate::{Circuit, FeatureModel, Formula, Threshold, Var, random_models};

    #[test]
    fn sums_agree_with_the_truth_table() {
        let budget = Budget::default();
        let mut with_sums = 0;
        for seed in 0..1500 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let names = (0..8).map(|at| format!("F{at}"));
            let mut model = if rng.bool() { random_models::model(rng, 8) } else { FeatureModel::free(names) };
            let vars: Vec<Var> = model.feature_vars().collect();
            for _ in 0..rng.usize(1..4) {
                let mut sum = || {
                    let term = |_| (rng.i128(-3..8), random_models::formula(rng, &vars, seed as usize % 2));
                    Threshold::formula((0..6).map(term).collect::<Vec<_>>(), rng.i128(0..12))
                };
                let (first, second) = (sum(), sum());
                let rule = match rng.u8(..4) {
                    0 => first,
                    1 => first.iff(second),
                    2 => Formula::from(vars[rng.usize(..8)]).implies(!first),
                    _ => Formula::at_most(1, [first, second, vars[1].into(), vars[2].into()]),
                };
                model.add_constraint(rule, Span::default());
            }
            let cnf = model.encode_with_every_sum_wide();
            with_sums += usize::from(!cnf.wide_sums.is_empty());
            let circuit = Circuit::compile(&cnf, &budget).unwrap();
            let mut listed: Vec<Vec<bool>> = circuit.models().map(|model| model[..8].to_vec()).collect();
            let mut expected = random_models::products(&model, None);
            listed.sort();
            expected.sort();
            assert_eq!(listed, expected, "seed {seed}");
            let having = UBig::from(expected.iter().filter(|product| product[3]).count());
            assert_eq!(circuit.counts_per_var(&budget).unwrap()[3], having);
            assert_eq!(circuit.count_assuming(&[vars[3].positive()]), having);
        }
        assert!(with_sums > 1000);
    }

    #[test]
    fn the_bits_of_large_numbers_are_decided_from_the_top() {
        let model = FeatureModel::free((0..48).map(|at| format!("F{at}")));
        let bit = |var: Var| ([3, 7, -10][var.index() / 16] << (var.index() % 16), var.into());
        let count = |bound| {
            let cnf = model.encode(Some(&Threshold::formula(model.feature_vars().map(bit), bound))).unwrap().cnf;
            Circuit::compile_within(&cnf, &Budget::default(), 10_000_000).unwrap().count().clone()
        };
        // Complementing every bit negates the sum, so as many sums are over 0 as under it.
        assert_eq!(count(0) + count(-1), UBig::ONE << 48);
    }

    #[test]
    fn half_of_two_hundred_is_a_binomial() {
        let model = FeatureModel::free((0..200).map(|at| format!("F{at}")));
        let members = || model.feature_vars().map(Formula::from);
        let half = Formula::and([Formula::at_least(100, members()), Formula::at_most(100, members())]);
        let count = crate::count::count(&model.encode(Some(&half)).unwrap().cnf, &Budget::default());
        assert_eq!(count, Ok((0..100u32).fold(UBig::ONE, |ways, taken| ways * (200 - taken) / (taken + 1))));
    }
}
