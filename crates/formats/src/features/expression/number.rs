//! Exact arithmetic on numbers that depend on the product.
//!
//! A number is linear in some conditions, piece by piece. Sums stay linear, so `sum(Price) < 12`
//! becomes one threshold however many values it can take. Only the other operations split into cases.
//! An operation gives `None` when its result would be too large.

use std::collections::BTreeSet;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use indexmap::IndexMap;
use kindred_products::{Formula, Threshold};

use super::Relation;

/// The operators and atoms that one value may take.
pub const MAX_SIZE: usize = 1 << 20;
const MAX_CASES: usize = 4096;

/// The sum of the weights whose conditions hold. The constant has the condition `true`.
#[derive(Clone, Debug, Default)]
struct Linear(Vec<(RBig, Formula)>);

impl Linear {
    fn constant(value: RBig) -> Linear {
        Linear(vec![(value, Formula::TRUE)])
    }

    fn scaled(&self, factor: &RBig) -> Linear {
        Linear(self.0.iter().map(|(weight, condition)| (weight * factor, condition.clone())).collect())
    }

    fn size(&self) -> usize {
        self.0.iter().map(|(weight, condition)| condition.size() + weight.numerator().as_sign_words().1.len()).sum()
    }

    /// How the sum relates to zero.
    fn is(&self, relation: Relation) -> Option<Formula> {
        let mut merged: IndexMap<&Formula, RBig> = IndexMap::new();
        for (weight, condition) in &self.0 {
            *merged.entry(condition).or_default() += weight;
        }
        let scale = merged.values().fold(UBig::ONE, |scale, weight| (weight * &scale).denominator() * scale);
        let whole = |(condition, weight): (&&Formula, &RBig)| {
            let weight = i64::try_from((weight * &scale).numerator()).ok()?;
            Some((i128::from(weight), (*condition).clone()))
        };
        let terms: Vec<(i128, Formula)> = merged.iter().map(whole).collect::<Option<_>>()?;
        let at_most = |bound| Threshold::formula(terms.iter().cloned(), bound);
        Some(match relation {
            Relation::AtMost => at_most(0),
            Relation::Less => at_most(-1),
            Relation::Greater => !at_most(0),
            Relation::AtLeast => !at_most(-1),
            Relation::Equal => Formula::and([at_most(0), !at_most(-1)]),
            Relation::Unequal => Formula::or([at_most(-1), !at_most(0)]),
        })
    }

    /// Every value that it can take, and perhaps more.
    fn values(&self) -> Option<BTreeSet<RBig>> {
        let mut values = BTreeSet::from([RBig::ZERO]);
        for (weight, condition) in self.0.iter().filter(|(_, condition)| *condition != Formula::FALSE) {
            let with = values.iter().map(|value| value + weight);
            let without = values.iter().filter(|_| *condition != Formula::TRUE).cloned();
            values = with.chain(without).collect();
            if values.len() > MAX_CASES {
                return None;
            }
        }
        Some(values)
    }
}

#[derive(Clone, Debug)]
pub struct Number {
    /// Where the number is defined, exactly one guard holds.
    pieces: Vec<(Formula, Linear)>,
    /// False where a division by zero was needed. Every comparison is false there.
    defined: Formula,
}

impl Number {
    pub fn constant(value: impl Into<RBig>) -> Number {
        Number::sum([(value.into(), Formula::TRUE)])
    }

    /// The sum of the weights whose conditions hold.
    pub fn sum(terms: impl IntoIterator<Item = (RBig, Formula)>) -> Number {
        Number { pieces: vec![(Formula::TRUE, Linear(terms.into_iter().collect()))], defined: Formula::TRUE }
    }

    pub fn size(&self) -> usize {
        self.defined.size() + self.pieces.iter().map(|(guard, linear)| guard.size() + linear.size()).sum::<usize>()
    }

    pub fn as_constant(&self) -> Option<RBig> {
        let values = self.values().filter(|values| values.len() == 1 && self.defined == Formula::TRUE)?;
        values.into_iter().next()
    }

    /// Every value that it can take, and perhaps more.
    pub fn values(&self) -> Option<BTreeSet<RBig>> {
        self.pieces.iter().try_fold(BTreeSet::new(), |all, (_, linear)| Some(&all | &linear.values()?))
    }

    /// Conditions that exclude each other, with the value under each.
    fn cases(&self) -> Option<Vec<(Formula, RBig)>> {
        let mut cases = Vec::new();
        let mut size = 0;
        for (guard, linear) in &self.pieces {
            for value in linear.values()? {
                let mut difference = linear.clone();
                difference.0.push((-&value, Formula::TRUE));
                let condition = Formula::and([guard.clone(), difference.is(Relation::Equal)?]);
                size += condition.size();
                if size > MAX_SIZE {
                    return None;
                }
                cases.push((condition, value));
            }
        }
        Some(cases)
    }

    fn flattened(pieces: Vec<(Formula, Linear)>) -> Option<Linear> {
        let mut flat = Vec::new();
        let mut size = 0;
        for (guard, linear) in pieces {
            size += guard.size() * linear.0.len();
            if size > MAX_SIZE {
                return None;
            }
            flat.extend(linear.0.into_iter().map(|(weight, each)| (weight, Formula::and([guard.clone(), each]))));
        }
        Some(Linear(flat))
    }

    /// This number where `condition` holds, and 0 elsewhere.
    pub fn when(self, condition: &Formula) -> Option<Number> {
        let pieces = vec![(condition.clone(), Number::flattened(self.pieces)?)];
        let defined = condition.clone().implies(self.defined);
        Some(Number { defined, ..Number::sum(Number::flattened(pieces)?.0) })
    }

    pub fn negated(self) -> Number {
        let pieces = self.pieces.into_iter().map(|(guard, linear)| (guard, linear.scaled(&RBig::NEG_ONE)));
        Number { pieces: pieces.collect(), defined: self.defined }
    }

    pub fn plus(self, other: Number) -> Option<Number> {
        let (mut split, flat) = if self.pieces.len() >= other.pieces.len() { (self, other) } else { (other, self) };
        let addend = Number::flattened(flat.pieces)?;
        if addend.size() * split.pieces.len() > MAX_SIZE {
            return None;
        }
        split.pieces.iter_mut().for_each(|(_, linear)| linear.0.extend(addend.0.iter().cloned()));
        Some(Number { pieces: split.pieces, defined: Formula::and([split.defined, flat.defined]) })
    }

    /// Multiplies by `factor` of the value of `other`. The result is undefined where there is no factor.
    fn scaled_by(self, other: Number, factor: impl Fn(RBig) -> Option<RBig>) -> Option<Number> {
        let cases = other.cases()?;
        if cases.len() * self.size() + self.pieces.len() * cases.iter().map(|case| case.0.size()).sum::<usize>()
            > MAX_SIZE
        {
            return None;
        }
        let mut pieces = Vec::new();
        let mut defined = vec![self.defined, other.defined];
        for (condition, value) in cases {
            let Some(factor) = factor(value) else {
                defined.push(!condition);
                continue;
            };
            for (guard, linear) in &self.pieces {
                pieces.push((Formula::and([guard.clone(), condition.clone()]), linear.scaled(&factor)));
            }
        }
        Some(Number { pieces, defined: Formula::and(defined) })
    }

    pub fn times(self, other: Number) -> Option<Number> {
        let variety = |number: &Number| number.values().map_or(usize::MAX, |values| values.len());
        if variety(&other) <= variety(&self) { self.scaled_by(other, Some) } else { other.scaled_by(self, Some) }
    }

    pub fn divided_by(self, other: Number) -> Option<Number> {
        self.scaled_by(other, |divisor| (divisor != RBig::ZERO).then(|| RBig::ONE / divisor))
    }

    pub fn rounded(self, round: impl Fn(&RBig) -> IBig) -> Option<Number> {
        let pieces = self.cases()?.into_iter().map(|(guard, value)| (guard, Linear::constant(round(&value).into())));
        Some(Number { pieces: pieces.collect(), defined: self.defined })
    }

    /// Undefined wherever `condition` is false.
    pub fn requiring(self, condition: Formula) -> Number {
        Number { pieces: self.pieces, defined: Formula::and([self.defined, condition]) }
    }

    pub fn defined(&self) -> Formula {
        self.defined.clone()
    }

    pub fn compare(self, relation: Relation, other: Number) -> Option<Formula> {
        let difference = self.plus(other.negated())?;
        let pieces = difference.pieces.into_iter();
        let pieces: Option<Vec<_>> =
            pieces.map(|(guard, sum)| Some(Formula::and([guard, sum.is(relation)?]))).collect();
        Some(Formula::and([difference.defined, Formula::or(pieces?)]))
    }
}
