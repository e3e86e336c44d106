//! A smaller formula with the same models: constants are removed and equivalent literals merged.

use kindred_source::{Budget, Limit};

use crate::cnf::is_tautology;
use crate::finder::Finder;
use crate::strong_components::strong_components;
use crate::{Cnf, Lit, Propagator, Var};

/// What a literal of the original formula has become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Image {
    Constant(bool),
    Lit(Lit),
}

/// The models of `cnf` and of the original correspond one to one. `cnf` has no unit clause.
#[derive(Clone, Debug)]
pub(crate) struct Reduced {
    pub cnf: Cnf,
    /// By original literal.
    images: Vec<Image>,
}

impl Reduced {
    /// `None` if the formula has no model. Every constant among the first `examined` variables is found.
    pub fn new(original: &Cnf, examined: usize, budget: &Budget) -> Result<Option<Reduced>, Limit> {
        let Some(mut finder) = Finder::new(original, budget)? else { return Ok(None) };
        finder.fix_backbone(examined)?;
        let same = (0..2 * original.var_count()).map(|index| Image::Lit(Lit::from_index(index)));
        let mut reduced = Reduced { cnf: Cnf::default(), images: same.collect() };
        reduced.substitute(original, |var| finder.propagator().value(var).map(Image::Constant));
        loop {
            budget.check()?;
            if reduced.cnf.clauses().any(|clause| clause.len() == 1) {
                let cnf = std::mem::take(&mut reduced.cnf);
                let propagator = Propagator::new(&cnf);
                reduced.substitute(&cnf, |var| propagator.value(var).map(Image::Constant));
            }
            let classes = equivalence_classes(&reduced.cnf);
            let earlier = |var: Var| Some(classes[var.positive().index()]).filter(|lit| lit.var() != var);
            if reduced.cnf.vars().all(|var| earlier(var).is_none()) {
                reduced.cnf = without_subsumed(&reduced.cnf, budget)?;
                return Ok(Some(reduced));
            }
            let cnf = std::mem::take(&mut reduced.cnf);
            reduced.substitute(&cnf, |var| earlier(var).map(Image::Lit));
        }
    }

    pub fn image(&self, original: Lit) -> Image {
        self.images[original.index()]
    }

    pub fn original_vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.images.len() / 2).map(Var::new)
    }

    /// The model of the original formula that corresponds to a model of the reduced one.
    pub fn expand(&self, values: &[bool]) -> Vec<bool> {
        let value = |var: Var| match self.image(var.positive()) {
            Image::Constant(value) => value,
            Image::Lit(lit) => lit.holds(values),
        };
        self.original_vars().map(value).collect()
    }

    /// Replaces variables by constants or by literals of earlier variables, and renumbers the rest.
    fn substitute(&mut self, from: &Cnf, replacement: impl Fn(Var) -> Option<Image>) {
        self.cnf = Cnf::default();
        let mut step: Vec<Image> = Vec::with_capacity(2 * from.var_count());
        for var in from.vars() {
            let images = match replacement(var) {
                Some(Image::Constant(value)) => [value, !value].map(Image::Constant),
                Some(Image::Lit(lit)) => [lit, !lit].map(|lit| step[lit.index()]),
                None => {
                    let kept = self.cnf.new_var();
                    [kept.positive(), kept.negative()].map(Image::Lit)
                }
            };
            step.extend(images);
        }
        for image in &mut self.images {
            if let Image::Lit(lit) = *image {
                *image = step[lit.index()];
            }
        }
        let mut lits = Vec::new();
        'clauses: for clause in from.clauses() {
            lits.clear();
            for lit in clause {
                match step[lit.index()] {
                    Image::Constant(true) => continue 'clauses,
                    Image::Constant(false) => {}
                    Image::Lit(lit) => lits.push(lit),
                }
            }
            lits.sort_unstable();
            if !is_tautology(&lits) {
                self.cnf.add_clause(lits.iter().copied());
            }
        }
    }
}

/// By literal, the least literal that binary clauses make equivalent to it.
pub(crate) fn equivalence_classes(cnf: &Cnf) -> Vec<Lit> {
    let mut implied = vec![Vec::new(); 2 * cnf.var_count()];
    for clause in cnf.clauses() {
        if let [a, b] = *clause {
            implied[(!a).index()].push(b.index());
            implied[(!b).index()].push(a.index());
        }
    }
    strong_components(&implied).into_iter().map(Lit::from_index).collect()
}

/// Drops the long clauses that hold another clause. Each kept clause is listed under its rarest literal.
fn without_subsumed(cnf: &Cnf, budget: &Budget) -> Result<Cnf, Limit> {
    let mut frequency = vec![0u32; 2 * cnf.var_count()];
    cnf.clauses().filter(|clause| clause.len() > 2).flatten().for_each(|lit| frequency[lit.index()] += 1);
    let mut by_length: Vec<&[Lit]> = cnf.clauses().collect();
    by_length.sort_by_key(|clause| clause.len());
    let mut listed: Vec<Vec<&[Lit]>> = vec![Vec::new(); frequency.len()];
    let mut present = vec![false; frequency.len()];
    let mut kept = Cnf::new(cnf.var_count());
    for (index, clause) in by_length.into_iter().enumerate() {
        if clause.len() > 2 {
            if index % 256 == 0 {
                budget.check()?;
            }
            clause.iter().for_each(|lit| present[lit.index()] = true);
            let mut candidates = clause.iter().flat_map(|lit| &listed[lit.index()]);
            let subsumed = candidates.any(|other| other.iter().all(|lit| present[lit.index()]));
            clause.iter().for_each(|lit| present[lit.index()] = false);
            if subsumed {
                continue;
            }
        }
        let rarest = clause.iter().min_by_key(|lit| frequency[lit.index()]);
        if let Some(rarest) = rarest.filter(|lit| frequency[lit.index()] > 0) {
            listed[rarest.index()].push(clause);
        }
        kept.add_clause(clause.iter().copied());
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_cnf::{models, random_cnf};

    #[test]
    fn the_models_correspond_one_to_one() {
        let (mut rng, budget) = (fastrand::Rng::with_seed(4), Budget::default());
        for _ in 0..2000 {
            let cnf = random_cnf(&mut rng, 9);
            let mut expected = models(&cnf);
            let reduced = Reduced::new(&cnf, rng.usize(..12), &budget).unwrap();
            assert!(reduced.iter().flat_map(|it| it.cnf.clauses()).all(|clause| clause.len() > 1));
            let mut expanded: Vec<_> =
                reduced.iter().flat_map(|it| models(&it.cnf).into_iter().map(|model| it.expand(&model))).collect();
            expected.sort();
            expanded.sort();
            assert_eq!(expanded, expected, "{cnf:?}");
        }
    }
}
