//! Tests chosen by how the system is used (after Devroey et al., SoSyM 2017).
//!
//! Probabilities are floating point while they are far apart. A near tie, or a near bound, is settled exactly.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use dashu_ratio::{RBig, Relaxed};
use kindred_formats::suite::{Actions, Suite};
use kindred_formats::usage::UsageModel;
use kindred_products::ProductSet;
use kindred_source::{Budget, Diagnostic, Error, Limit};

use crate::algebra::Set;
use crate::generate::Generated;
use crate::run::{Front, Runner};
use crate::system::Label;
use crate::tester::{Case, Tester};

/// Far more than the rounding of any product of probabilities.
const NEAR: f64 = 1e-9;
const MOST_BEHAVIOURS: usize = 1_000_000;
/// How many walks may fail for each that is asked for.
const ATTEMPTS: usize = 100;

/// All are inclusive.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub longest: usize,
    pub lowest: RBig,
    pub highest: RBig,
}

/// A way from the start of a usage model to its first return there.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Positions in the usage model.
    pub transitions: Vec<u32>,
    pub probability: f64,
}

/// Behaviours, and what the family makes of them.
pub struct Weighed {
    /// Those that some product runs, in their order, with those products.
    pub executable: Vec<(Behaviour, ProductSet)>,
    pub running_some: ProductSet,
}

impl Behaviour {
    pub fn actions<'u>(&self, usage: &'u UsageModel) -> impl Iterator<Item = &'u str> {
        self.transitions.iter().filter_map(|&it| usage.transitions[it as usize].action.as_deref())
    }

    fn exactly(&self, usage: &UsageModel) -> Relaxed {
        self.transitions
            .iter()
            .fold(Relaxed::ONE, |all, &it| all * usage.transitions[it as usize].probability.as_relaxed())
    }
}

fn compare(a: f64, b: f64, exactly: impl FnOnce() -> Ordering) -> Ordering {
    if (a - b).abs() > NEAR * a.max(b) + f64::MIN_POSITIVE { a.total_cmp(&b) } else { exactly() }
}

struct Chain {
    leaving: Vec<Vec<u32>>,
    probabilities: Vec<f64>,
}

impl Chain {
    fn new(usage: &UsageModel) -> Self {
        let probabilities: Vec<f64> = usage.transitions.iter().map(|it| it.probability.to_f64().value()).collect();
        let mut leaving = vec![Vec::new(); usage.states.len()];
        usage.transitions.iter().zip(0..).for_each(|(it, position)| leaving[it.source].push(position));
        leaving
            .iter_mut()
            .for_each(|it| it.sort_by(|&a: &u32, &b| probabilities[b as usize].total_cmp(&probabilities[a as usize])));
        Self { leaving, probabilities }
    }

    /// For each state, the fewest steps and the highest probability of a way to the start.
    fn ways_home(&self, usage: &UsageModel) -> (Vec<usize>, Vec<f64>) {
        let mut entering = vec![Vec::new(); usage.states.len()];
        usage.transitions.iter().zip(&self.probabilities).for_each(|(it, &p)| entering[it.target].push((it.source, p)));
        let (mut steps, mut waiting) = (vec![usize::MAX; entering.len()], VecDeque::from([(usage.start, 0)]));
        while let Some((state, distance)) = waiting.pop_front() {
            if steps[state] == usize::MAX {
                steps[state] = distance;
                waiting.extend(entering[state].iter().map(|&(source, _)| (source, distance + 1)));
            }
        }
        // The bits of numbers that are not negative sort as the numbers do.
        let (mut best, mut heap) = (vec![0.0; entering.len()], BinaryHeap::from([(1f64.to_bits(), usage.start)]));
        while let Some((bits, state)) = heap.pop() {
            if f64::from_bits(bits) > best[state] {
                best[state] = f64::from_bits(bits);
                heap.extend(entering[state].iter().map(|&(source, p)| ((p * best[state]).to_bits(), source)));
            }
        }
        (steps, best)
    }
}

/// All behaviours within the bounds, from the most probable or from the least. Ties go by the names of the actions.
pub fn behaviours(
    usage: &UsageModel,
    bounds: &Bounds,
    least_first: bool,
    budget: &Budget,
) -> Result<Vec<Behaviour>, Error> {
    usage.check_probabilities()?;
    let chain = Chain::new(usage);
    let (steps_home, best_home) = chain.ways_home(usage);
    let (mut found, mut path) = (Vec::new(), Vec::new());
    let [lowest, highest] = [&bounds.lowest, &bounds.highest].map(|bound| (bound, bound.to_f64().value()));
    let (mut open, floor) = (vec![(chain.leaving[usage.start].iter(), 1.0)], lowest.1 * (1.0 - NEAR));
    let mut work = 0u32;
    while let Some((ways, so_far)) = open.last_mut() {
        let way = ways.next().map(|&way| (way, *so_far * chain.probabilities[way as usize]));
        let Some((way, probability)) = way.filter(|&(_, probability)| probability >= floor) else {
            open.pop();
            path.pop();
            continue;
        };
        work = work.wrapping_add(1);
        if work.is_multiple_of(1024) {
            budget.check()?;
        }
        let target = usage.transitions[way as usize].target;
        if steps_home[target] >= bounds.longest.saturating_sub(path.len()) || probability * best_home[target] < floor {
            continue;
        }
        if target != usage.start {
            path.push(way);
            open.push((chain.leaving[target].iter(), probability));
            continue;
        }
        let behaviour = Behaviour { transitions: [&path[..], &[way]].concat(), probability };
        let against = |(exact, near): (&RBig, f64)| {
            compare(probability, near, || behaviour.exactly(usage).cmp(exact.as_relaxed()))
        };
        if against(lowest).is_ge() && against(highest).is_le() {
            found.push(behaviour);
        }
        if found.len() > MOST_BEHAVIOURS {
            let error = Diagnostic::error(format!("more than {MOST_BEHAVIOURS} behaviours are within the bounds"));
            return Err(error.help("raise --min or lower --max-steps, or draw some with --random").into());
        }
    }
    found.sort_by(|a, b| {
        let order = compare(a.probability, b.probability, || a.exactly(usage).cmp(&b.exactly(usage)));
        (if least_first { order } else { order.reverse() }).then_with(|| a.actions(usage).cmp(b.actions(usage)))
    });
    Ok(found)
}

impl Tester<'_> {
    /// The label of each transition. One that the family lacks gets a label that no step has.
    fn usage_labels(&mut self, usage: &UsageModel) -> Vec<Option<Label>> {
        let actions = Actions::of(&self.subject.model);
        let steps = usage.transitions.iter().map(|it| actions.step(it.action.as_deref()?, None));
        steps.map(|step| Some(self.labels.insert_full(step?.to_string()).0 as Label)).collect()
    }

    fn usage_cases<'b>(&mut self, usage: &UsageModel, behaviours: impl Iterator<Item = &'b Behaviour>) -> Vec<Case> {
        let labels = self.usage_labels(usage);
        behaviours
            .map(|it| Vec::from_iter(it.transitions.iter().filter_map(|&way| labels[way as usize])).into())
            .collect()
    }

    /// Drops the behaviours that no product runs.
    pub fn weigh(&mut self, usage: &UsageModel, behaviours: Vec<Behaviour>) -> Result<Weighed, Limit> {
        let cases = self.usage_cases(usage, behaviours.iter());
        let (scopes, mut known) = (self.scopes(&cases)?, rustc_hash::FxHashMap::default());
        let some = self.sets.union(scopes.iter().copied());
        self.sets.trust()?;
        let executable = behaviours.into_iter().zip(scopes).filter(|(_, scope)| !scope.is_empty());
        let export =
            |(it, scope): (_, Set)| (it, known.entry(scope).or_insert_with(|| self.sets.export(scope)).clone());
        Ok(Weighed { executable: executable.map(export).collect(), running_some: self.sets.export(some) })
    }

    /// Walks that follow the probabilities. One that no product runs, or that is too long, is drawn again.
    pub fn follow(
        &mut self,
        usage: &UsageModel,
        walks: usize,
        longest: usize,
        seed: u64,
    ) -> Result<Vec<Behaviour>, Error> {
        usage.check_probabilities()?;
        let (chain, labels) = (Chain::new(usage), self.usage_labels(usage));
        let (mut runner, mut random) = (Runner::new(&self.system, &mut self.sets)?, fastrand::Rng::with_seed(seed));
        let (mut found, mut next) = (Vec::new(), Front::new());
        for _ in 0..walks.saturating_mul(ATTEMPTS).max(ATTEMPTS * ATTEMPTS) {
            if found.len() == walks {
                break;
            }
            let mut behaviour = Behaviour { transitions: Vec::new(), probability: 1.0 };
            let (mut state, mut front) = (usage.start, runner.start.clone());
            while behaviour.transitions.len() < longest && !front.is_empty() {
                self.sets.tick()?;
                let chance = |way: &u32| chain.probabilities[*way as usize];
                let mut left = random.f64() * chain.leaving[state].iter().map(chance).sum::<f64>();
                let is_drawn = |way: &&u32| {
                    left -= chance(way);
                    left < 0.0
                };
                let Some(&way) = chain.leaving[state].iter().find(is_drawn) else { break };
                behaviour.transitions.push(way);
                behaviour.probability *= chance(&way);
                state = usage.transitions[way as usize].target;
                if let Some(label) = labels[way as usize] {
                    runner.advance(&front, label, &mut next, &mut self.sets)?;
                    std::mem::swap(&mut front, &mut next);
                }
                if state == usage.start && !front.is_empty() {
                    found.push(behaviour);
                    break;
                }
            }
        }
        Ok(found)
    }

    /// A suite of behaviours that some product runs.
    pub fn usage_suite(&mut self, usage: &UsageModel, behaviours: &[(Behaviour, ProductSet)]) -> Result<Suite, Error> {
        let cases = self.usage_cases(usage, behaviours.iter().map(|(behaviour, _)| behaviour));
        let reach = self.system.reach(&mut self.sets)?;
        let Generated { mut suite, .. } = self.finish(&cases, Vec::new(), None, &reach)?;
        suite.tests.iter_mut().zip(behaviours).for_each(|(test, (it, _))| test.probability = Some(it.probability));
        Ok(suite)
    }
}
