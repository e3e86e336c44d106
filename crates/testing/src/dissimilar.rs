//! Tests that differ as much as possible (after Devroey et al., VaMoS 2016).

use dashu_int::UBig;
use dashu_ratio::Relaxed;
use kindred_formats::suite::Suite;
use kindred_source::Limit;
use rustc_hash::FxHashMap;

use crate::algebra::Set;
use crate::system::Label;
use crate::tester::{Case, Tester, Trial};

/// Distances that differ by less are a tie, so that rounding never decides an order.
const TIE: f64 = 1e-10;

/// Each is between 0 and 1. The first four compare sets of actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionDistance {
    Hamming,
    Jaccard,
    Dice,
    AntiDice,
    /// Compares how often each action occurs.
    Counting,
    /// Compares sequences.
    Levenshtein,
}

/// How the Jaccard distance of the tests' products comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WithProducts {
    Times,
    Mean,
    Alone,
}

#[derive(Clone, Copy, Debug)]
pub struct Dissimilarity {
    pub actions: ActionDistance,
    pub products: Option<WithProducts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The farthest pair of those left, again and again.
    Local,
    /// The farthest pair, and then the test that is farthest in sum from those taken.
    Global,
}

pub struct Ranking {
    /// Positions from 0.
    pub order: Vec<usize>,
    /// Between each two tests, in the suite's own order.
    pub distances: Vec<Vec<f64>>,
}

struct Profile {
    labels: Vec<Label>,
    sorted: Vec<Label>,
    distinct: Vec<Label>,
    products: Set,
}

/// The size of the intersection of two sorted lists.
fn shared(mut a: &[Label], mut b: &[Label]) -> f64 {
    let mut count = 0u32;
    while let ([x, ..], [y, ..]) = (a, b) {
        count += u32::from(x == y);
        (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
    }
    count.into()
}

impl ActionDistance {
    fn between(self, a: &Profile, b: &Profile, alphabet: usize) -> f64 {
        let both = shared(&a.distinct, &b.distinct);
        let either = (a.distinct.len() + b.distinct.len()) as f64 - 2.0 * both;
        let lengths = [a.labels.len() as f64, b.labels.len() as f64];
        let (part, whole) = match self {
            Self::Hamming => (either, alphabet as f64),
            Self::Jaccard => (either, both + either),
            Self::Dice => (either, 2.0 * both + either),
            Self::AntiDice => (2.0 * either, both + 2.0 * either),
            Self::Counting => (lengths[0] + lengths[1] - 2.0 * shared(&a.sorted, &b.sorted), lengths[0] + lengths[1]),
            Self::Levenshtein => (
                strsim::generic_levenshtein::<Vec<Label>, Vec<Label>, _, _>(&a.labels, &b.labels) as f64,
                lengths[0].max(lengths[1]),
            ),
        };
        if part == 0.0 { 0.0 } else { part / whole }
    }
}

struct Ruler<'t, 'm> {
    tester: &'t mut Tester<'m>,
    distance: Dissimilarity,
    counts: FxHashMap<Set, UBig>,
}

impl Ruler<'_, '_> {
    fn profiles(&mut self, cases: Vec<Case>) -> Result<Vec<Profile>, Limit> {
        let profile = |(products, Case { labels, .. })| {
            let mut sorted = Vec::clone(&labels);
            sorted.sort_unstable();
            let mut distinct = sorted.clone();
            distinct.dedup();
            Profile { labels, sorted, distinct, products }
        };
        Ok(self.tester.scopes(&cases)?.into_iter().zip(cases).map(profile).collect())
    }

    fn count(&mut self, set: Set) -> Result<UBig, Limit> {
        let (space, sets) = (&self.tester.subject.space, &self.tester.sets);
        if let Some(count) = self.counts.get(&set) {
            return Ok(count.clone());
        }
        let count = space.count(&sets.export(set), &sets.budget).ok_or(Limit::Work)?;
        Ok(self.counts.entry(set).or_insert(count).clone())
    }

    fn between(&mut self, a: &Profile, b: &Profile) -> Result<f64, Limit> {
        self.tester.sets.tick()?;
        let named = self.tester.subject.model.actions.iter().filter(|it| !it.parameters.is_empty()).count();
        let actions = self.distance.actions.between(a, b, self.tester.labels.len() - named);
        let Some(combination) = self.distance.products else { return Ok(actions) };
        let both = self.tester.sets.and(a.products, b.products);
        let both = self.count(both)?;
        let either = self.count(a.products)? + self.count(b.products)? - &both;
        let products =
            if either == both { 0.0 } else { Relaxed::from_parts((&either - both).into(), either).to_f64().value() };
        Ok(match combination {
            WithProducts::Times => actions * products,
            WithProducts::Mean => actions.midpoint(products),
            WithProducts::Alone => products,
        })
    }

    fn matrix(&mut self, profiles: &[Profile]) -> Result<Vec<Vec<f64>>, Limit> {
        self.tester.sets.budget.check_room(16 * (profiles.len() as u64).pow(2))?;
        let mut distances = vec![vec![0.0; profiles.len()]; profiles.len()];
        for (a, b) in pairs(profiles.len()) {
            distances[a][b] = self.between(&profiles[a], &profiles[b])?;
            distances[b][a] = distances[a][b];
        }
        self.tester.sets.trust().map(|()| distances)
    }
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}

/// The first of the greatest.
fn farthest<T>(candidates: impl Iterator<Item = (T, f64)>) -> Option<T> {
    candidates.reduce(|best, other| if other.1 > best.1 + TIE { other } else { best }).map(|(it, _)| it)
}

impl Order {
    fn of(self, distances: &[Vec<f64>]) -> Vec<usize> {
        let (count, mut order) = (distances.len(), indexmap::IndexSet::<usize, rustc_hash::FxBuildHasher>::default());
        match self {
            Order::Local => {
                let mut all: Vec<(u32, u32)> = pairs(count).map(|(a, b)| (a as u32, b as u32)).collect();
                all.sort_by_key(|&(a, b)| -(distances[a as usize][b as usize] / TIE).round() as i64);
                for pair in all.into_iter().map(|(a, b)| [a as usize, b as usize]) {
                    if !pair.iter().any(|test| order.contains(test)) {
                        order.extend(pair);
                    }
                }
            }
            Order::Global => {
                order.extend(farthest(pairs(count).map(|(a, b)| ([a, b], distances[a][b]))).into_iter().flatten());
                let (mut sums, mut summed) = (vec![0.0; count], 0);
                while let Some(&taken) = order.get_index(summed) {
                    sums.iter_mut().zip(&distances[taken]).for_each(|(sum, distance)| *sum += distance);
                    (sums[taken], summed) = (f64::NEG_INFINITY, summed + 1);
                    if summed == order.len() {
                        order.extend(farthest(sums.iter().copied().enumerate().filter(|it| it.1.is_finite())));
                    }
                }
            }
        }
        order.extend(0..count);
        order.into_iter().collect()
    }
}

impl Ranking {
    /// The sum of the distances between all pairs.
    pub fn fitness(&self) -> f64 {
        pairs(self.distances.len()).fold(0.0, |sum, (a, b)| sum + self.distances[a][b])
    }

    /// The first tests of the order, with the builds that are still of use.
    pub fn apply(&self, suite: &Suite, most: usize) -> Suite {
        let kept = &self.order[..most.min(self.order.len())];
        let mut sorted = Suite { tests: kept.iter().map(|&test| suite.tests[test].clone()).collect(), ..suite.clone() };
        let numbers: FxHashMap<usize, usize> = kept.iter().map(|test| test + 1).zip(1..).collect();
        for build in &mut sorted.builds {
            build.tests = build.tests.iter().filter_map(|test| numbers.get(test).copied()).collect();
            build.tests.sort_unstable();
        }
        sorted.builds.retain(|build| !build.tests.is_empty());
        sorted.builds.sort_by_key(|build| build.tests[0]);
        sorted
    }
}

impl Tester<'_> {
    pub fn prioritize(&mut self, trial: &Trial, distance: Dissimilarity, order: Order) -> Result<Ranking, Limit> {
        let cases = self.cases(trial);
        let mut ruler = Ruler { tester: self, distance, counts: FxHashMap::default() };
        let profiles = ruler.profiles(cases)?;
        let distances = ruler.matrix(&profiles)?;
        Ok(Ranking { order: order.of(&distances), distances })
    }

    /// A fresh test replaces the last of the order, unless that lowers the fitness. The result is in order.
    pub(crate) fn dissimilar(
        &mut self,
        tests: usize,
        attempts: usize,
        distance: Dissimilarity,
        order: Order,
        mut draw: impl FnMut(&mut Self) -> Result<Vec<Label>, Limit>,
    ) -> Result<Vec<Vec<Label>>, Limit> {
        let cases = (0..tests).map(|_| draw(self).map(Case::from)).collect::<Result<_, _>>()?;
        let mut ruler = Ruler { tester: self, distance, counts: FxHashMap::default() };
        let mut profiles = ruler.profiles(cases)?;
        let mut distances = ruler.matrix(&profiles)?;
        let mut ranked = order.of(&distances);
        for _ in 0..attempts {
            let (Some(&last), fresh) = (ranked.last(), draw(ruler.tester)?) else { break };
            let fresh = ruler.profiles(vec![fresh.into()])?.remove(0);
            let mut row: Vec<f64> = profiles.iter().map(|it| ruler.between(it, &fresh)).collect::<Result<_, _>>()?;
            row[last] = 0.0;
            if row.iter().sum::<f64>() + TIE >= distances[last].iter().sum() {
                distances.iter_mut().zip(&row).for_each(|(other, &distance)| other[last] = distance);
                (distances[last], profiles[last]) = (row, fresh);
                ranked = order.of(&distances);
            }
        }
        Ok(ranked.into_iter().map(|test| std::mem::take(&mut profiles[test].labels)).collect())
    }
}
