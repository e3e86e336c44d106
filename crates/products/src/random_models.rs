//! Seeded random formulas and feature models, small enough for truth tables.

use fastrand::Rng;
use kindred_source::Span;

use crate::{FeatureModel, Formula, GroupKind, Threshold, Var};

pub fn formula(rng: &mut Rng, vars: &[Var], depth: usize) -> Formula {
    if depth == 0 {
        return rng.choice(vars).map_or(Formula::Constant(rng.bool()), |var| var.lit(rng.bool()).into());
    }
    let mut operands: Vec<Formula> =
        (0..rng.usize(2..5)).map(|at| formula(rng, vars, (depth - 1) >> (at / 2))).collect();
    match rng.usize(..8) {
        0 | 1 => Formula::and(operands),
        2 | 3 => Formula::or(operands),
        4 => !Formula::or(operands),
        5 => operands.remove(0).implies(operands.remove(0)),
        6 => operands.remove(0).iff(operands.remove(0)),
        _ => {
            let bound = rng.i128(-2..6);
            Threshold::formula(operands.into_iter().map(|operand| (rng.i128(-3..5), operand)), bound)
        }
    }
}

pub fn model(rng: &mut Rng, features: usize) -> FeatureModel {
    let mut model = FeatureModel::free((0..features).map(|at| format!("F{at}")));
    let vars: Vec<Var> = model.feature_vars().collect();
    model.set_root(vars[0]);
    let mut placed = 1;
    while placed < features {
        let children = vars[placed..features.min(placed + rng.usize(1..5))].to_vec();
        let cardinality = GroupKind::Cardinality { min: rng.usize(..3), max: rng.usize(2..4) };
        let kinds = [GroupKind::Mandatory, GroupKind::Or, GroupKind::Alternative, cardinality];
        let kind = kinds.get(rng.usize(..8)).copied().unwrap_or(GroupKind::Optional);
        let parent = vars[rng.usize(..placed)];
        placed += children.len();
        model.add_group(parent, kind, children, Span::default());
    }
    for _ in 0..rng.usize(..3) {
        let premise = formula(rng, &vars, 0);
        model.add_constraint(premise.implies(formula(rng, &vars, 2)), Span::default());
    }
    model
}

pub fn assignments(var_count: usize) -> impl Iterator<Item = Vec<bool>> {
    (0..1u32 << var_count).map(move |bits| (0..var_count).map(|var| bits >> var & 1 == 1).collect())
}

pub fn products(model: &FeatureModel, selection: Option<&Formula>) -> Vec<Vec<bool>> {
    let rules = model.rules(selection);
    assignments(model.var_count()).filter(|values| rules.iter().all(|rule| rule.formula.holds(values))).collect()
}
