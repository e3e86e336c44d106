//! The models of a circuit that lie in a decision diagram, without listing the diagram's paths.
//!
//! A part of the circuit gives values to its variables, and each way to do so leaves some rest of the diagram to the
//! other parts. So a part is counted by rest. The work is small where the diagram has few different rests.

use std::rc::Rc;

use dashu_int::UBig;
use kindred_source::Limit;
use rustc_hash::FxHashMap;

use super::ConditionedCounts;
use crate::bdd::{Bdd, Bdds, Level};
use crate::reduce::Image;
use crate::{Lit, Var};

/// By the rest of the diagram, which is never empty: the ways to leave it.
type Rests = FxHashMap<Bdd, UBig>;

struct Walk<'a> {
    counts: &'a ConditionedCounts<'a>,
    bdds: &'a mut Bdds,
    /// By literal of the circuit: the values that it stands for.
    values: FxHashMap<Lit, Vec<(Level, bool)>>,
    /// By sum and term: the values that its literals stand for.
    cubes: Vec<Vec<Bdd>>,
    known: FxHashMap<(usize, Bdd), Rc<Rests>>,
}

impl ConditionedCounts<'_> {
    /// The number of models in a set over `vars`, those it was prepared for.
    pub(crate) fn count_within(&self, set: Bdd, vars: &[(Var, Level)], bdds: &mut Bdds) -> Result<UBig, Limit> {
        let Some(reduced) = self.reduced else { return Ok(UBig::ZERO) };
        let (mut fixed, mut values) = (Vec::new(), FxHashMap::<Lit, Vec<_>>::default());
        for (&(var, level), value) in vars.iter().flat_map(|var| [(var, false), (var, true)]) {
            match reduced.image(var.lit(value)) {
                Image::Constant(holds) => fixed.extend(holds.then_some((level, value))),
                Image::Lit(lit) => values.entry(lit).or_default().push((level, value)),
            }
        }
        let mut cube = |lits: &[Lit]| bdds.cube(&Vec::from_iter(lits.iter().flat_map(|lit| &values[lit]).copied()));
        let cubes = self.sums.iter().map(|sum| sum.iter().map(|term| cube(&term.lits)).collect()).collect();
        let fixed = bdds.cube(&fixed);
        let set = bdds.simplify(set, fixed);
        let rests =
            Walk { counts: self, bdds, values, cubes, known: FxHashMap::default() }.sum(self.sums.len() - 1, set)?;
        Ok(rests.get(&Bdd::TRUE).cloned().unwrap_or_default())
    }
}

fn add(rests: &mut Rests, rest: Bdd, ways: UBig) {
    if rest != Bdd::FALSE {
        *rests.entry(rest).or_default() += ways;
    }
}

impl Walk<'_> {
    fn sum(&mut self, sum: usize, set: Bdd) -> Result<Rc<Rests>, Limit> {
        if let Some(known) = self.known.get(&(sum, set)) {
            return Ok(known.clone());
        }
        let mut total = Rests::default();
        for (position, term) in self.counts.sums[sum].iter().enumerate() {
            let mut rests = Rests::default();
            add(&mut rests, self.bdds.simplify(set, self.cubes[sum][position]), term.factor.clone());
            for var in &term.free {
                let cubes = [false, true].map(|value| self.bdds.cube(&self.values[&var.lit(value)]));
                for (rest, ways) in std::mem::take(&mut rests) {
                    cubes.iter().for_each(|&cube| add(&mut rests, self.bdds.simplify(rest, cube), ways.clone()));
                }
            }
            // This is the order of `walk`, which the levels follow.
            for &child in term.children.iter().rev() {
                for (rest, ways) in std::mem::take(&mut rests) {
                    let further = self.sum(child, rest)?;
                    self.bdds.spend(1 + further.len())?;
                    further.iter().for_each(|(&rest, more)| add(&mut rests, rest, &ways * more));
                }
            }
            rests.into_iter().for_each(|(rest, ways)| add(&mut total, rest, ways));
        }
        self.bdds.check()?;
        Ok(self.known.entry((sum, set)).or_insert(total.into()).clone())
    }
}
