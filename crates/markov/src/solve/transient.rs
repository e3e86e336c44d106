//! Values after a span of continuous time, by uniformisation (Jensen, 1953).
//!
//! The chain is seen as one in discrete time whose number of steps has a Poisson distribution. Nothing is
//! subtracted in a step, so the rounding error is relative and is bounded beforehand, as are the omitted tails.
//!
//! Over a long time the values may settle before any step counts. Then all later ones lie in a narrow range.
//! If they do not, a small chain leaps to the steps that count by [`squaring`].

use super::{Solver, squaring};
use crate::meter::Halt;
use crate::sparse::Sparse;
use crate::value::{Interval, Value, above, below, slack};

/// A number of steps is left out if it is this much less likely than the likeliest.
const UNLIKELY: f64 = 1e-50;
/// The uniform rate over the greatest exit rate. The margin keeps the digits of the probability of staying.
const MARGIN: f64 = 1.1;
/// With this many steps on average, fewer than half as many are far less likely than [`UNLIKELY`].
const LONG: f64 = 10_000.0;
/// How much work is spent on waiting for values to settle, where taking all steps is out of reach.
const SETTLING_WORK: f64 = 2e9;

/// The expected value after one step, from each state. `next` is only room to work in.
fn step_back<const N: usize>(uniform: &Sparse<f64>, now: &mut Vec<[f64; N]>, next: &mut Vec<[f64; N]>) {
    for (state, next) in next.iter_mut().enumerate() {
        *next = uniform.row(state).iter().fold([0.0; N], |sum, &(target, share)| {
            let it = now[target as usize];
            std::array::from_fn(|lane| sum[lane] + share * it[lane])
        });
    }
    std::mem::swap(now, next);
}

fn accumulate<const N: usize>(sums: &mut [[f64; 2]], weight: f64, values: &[[f64; N]]) {
    sums.iter_mut().zip(values).for_each(|(sum, it)| *sum = [sum[0] + weight * it[0], sum[1] + weight * it[1]]);
}

/// The steps that come before any that is likely to be the last.
struct Prelude<'a> {
    uniform: &'a Sparse<f64>,
    open: Vec<usize>,
    /// By state: the lower and the upper value, and the probability of being in an open state.
    now: Vec<[f64; 3]>,
    /// By state: the sum of the values before, if the integral is wanted.
    sums: Vec<[f64; 2]>,
    /// Of the values at the start, which no later one exceeds.
    greatest: f64,
}

impl Prelude<'_> {
    /// Adds `weight` times the range of all later values to the sums, if that widens none by more than `tolerance`.
    ///
    /// A later value is an average of those now, and differs from the state's own only by the runs that are still open.
    /// Those end on a value from the start, so they can move it by far more than the greatest value now.
    fn settled(&self, weight: f64, tolerance: f64, negligible: f64) -> Option<Vec<[f64; 2]>> {
        let mut sums = self.sums.clone();
        for lane in 0..2 {
            let entries = self.open.iter().flat_map(|&state| self.uniform.row(state));
            let values = entries.map(|entry| self.now[entry.0 as usize][lane]);
            let (least, most) = values.fold((f64::INFINITY, 0.0), |(least, most), it| (it.min(least), it.max(most)));
            for &state in &self.open {
                // Twice, to cover the rounding of the difference.
                let (own, drift) = (self.now[state][lane], 2.0 * self.now[state][2] * self.greatest);
                let range = [least.max(own - drift), most.min(own + drift)].map(|it| sums[state][lane] + weight * it);
                sums[state][lane] = (range[1] <= range[0] * (1.0 + tolerance) + negligible).then_some(range[lane])?;
            }
        }
        Some(sums)
    }
}

/// The first number of steps that counts, and the probabilities from it on.
fn poisson(mean: f64) -> (usize, Vec<f64>) {
    let (mode, mut weights) = (mean as usize, vec![1.0]);
    while weights.len() <= mode && weights[weights.len() - 1] > UNLIKELY {
        weights.push(weights[weights.len() - 1] * (mode + 1 - weights.len()) as f64 / mean);
    }
    let first = mode + 1 - weights.len();
    weights.reverse();
    while weights[weights.len() - 1] > UNLIKELY {
        weights.push(weights[weights.len() - 1] * mean / (first + weights.len()) as f64);
    }
    let total: f64 = weights.iter().sum();
    (first, weights.into_iter().map(|weight| weight / total).collect())
}

impl Solver<'_, '_> {
    /// [`after`](Self::after), for values that are probabilities.
    pub fn probability_after<V: Value>(&mut self, time: f64, values: Vec<V>, moving: &[bool]) -> Result<Vec<V>, Halt> {
        let mut values = self.after(time, values, moving, false)?;
        // Bounds that were computed are never one point.
        values.iter_mut().filter(|it| **it != V::ZERO && **it != V::ONE).for_each(V::keep_between);
        Ok(values)
    }

    /// The expected value after `time`, or its integral until then, if only the `moving` states can be left.
    pub fn after<V: Value>(
        &mut self,
        time: f64,
        values: Vec<V>,
        moving: &[bool],
        is_integral: bool,
    ) -> Result<Vec<V>, Halt> {
        if time == 0.0 {
            return Ok(if is_integral { vec![V::ZERO; values.len()] } else { values });
        }
        let differs =
            |from: V| self.process.can_reach(&values.iter().map(|it| *it != from).collect::<Vec<_>>(), Some(moving));
        let (not_zero, not_one) =
            (differs(V::ZERO), if is_integral { vec![true; values.len()] } else { differs(V::ONE) });
        let is_open = |state: usize| not_zero[state] && not_one[state] && (moving[state] || is_integral);
        if !(0..values.len()).any(is_open) {
            return Ok(values);
        }
        V::within(Interval::ZERO)?;

        let (rows, numbers) = (&self.process.rows, self.numbers);
        let leaving = |state: usize| {
            let entries = rows
                .row(state)
                .iter()
                .filter(move |entry| entry.0 as usize != state && moving[state] && is_open(state));
            entries.map(|&(target, rate)| (target, numbers.nearest(rate)))
        };
        let exits: Vec<f64> = (0..values.len()).map(|state| leaving(state).map(|entry| entry.1).sum()).collect();
        let rate = exits.iter().fold(1.0 / time, |most, exit| most.max(exit * MARGIN));
        let (mut uniform, mut longest) = (Sparse::default(), 0);
        for (state, exit) in exits.iter().enumerate() {
            uniform.entries.extend(leaving(state).map(|(target, own)| (target, own / rate)));
            uniform.entries.push((state as u32, 1.0 - exit / rate));
            uniform.end_choice();
            longest = longest.max(uniform.row(state).len());
        }
        let mean = rate * time;
        let (size, own_roundings) = (uniform.size() as f64, 7 * (longest + 4));
        let leap_work =
            Some(squaring::work(values.len(), mean)).filter(|&work| mean >= LONG && work < mean * size / 4.0);
        // About 30 standard deviations of the number of steps count.
        let affordable = match self.meter.afford(leap_work.map_or(mean * size, |work| work + 30.0 * mean.sqrt() * size))
        {
            Ok(()) if mean > 1e12 => {
                Err(Halt::Declined("the time bound is more than 10^12 times the shortest stay in a state"))
            }
            other => other.map_err(Halt::from),
        };
        let roundings = |steps: usize| (steps + 10) * own_roundings;
        let greatest = values.iter().fold(0.0, |most, it| it.bounds().upper.max(most));
        let bounded = |sums: Vec<[f64; 2]>, slack: f64, omitted: f64| {
            if slack > 0.01 || !(omitted + sums.iter().map(|it| it[1]).sum::<f64>()).is_finite() {
                return Err(Halt::Imprecise);
            }
            let value = |(state, [lower, upper]): (usize, [f64; 2])| match is_open(state) {
                true => {
                    V::within(Interval { lower: below(lower - omitted, slack), upper: above(upper + omitted, slack) })
                }
                false => Ok(values[state].clone()),
            };
            sums.into_iter().enumerate().map(value).collect()
        };

        let start = |(state, it): (usize, &V)| [it.bounds().lower, it.bounds().upper, u8::from(is_open(state)).into()];
        let (open, now) = ((0..values.len()).filter(|&it| is_open(it)), values.iter().enumerate().map(start));
        let sums = vec![[0.0; 2]; values.len()];
        let mut prelude = Prelude { uniform: &uniform, open: open.collect(), now: now.collect(), sums, greatest };
        let early = if mean < LONG { 0.0 } else { mean / 2.0 };
        let patience =
            if affordable.is_ok() { leap_work.map(|work| work.max(LONG * size)) } else { Some(SETTLING_WORK) };
        let mut early = patience.map_or(early, |work| early.min(work / size)) as usize;
        let mut next = prelude.now.clone();
        for step in 0..early {
            if step.is_multiple_of(256) {
                let weight = if is_integral { time - step as f64 / rate } else { 1.0 };
                let omitted = UNLIKELY * greatest * weight;
                if let Some(sums) = prelude.settled(weight, slack(roundings(step)), omitted) {
                    return bounded(sums, slack(roundings(step)), omitted);
                }
            }
            self.meter.spend(uniform.size())?;
            if is_integral {
                accumulate(&mut prelude.sums, 1.0 / rate, &prelude.now);
            }
            step_back(&uniform, &mut prelude.now, &mut next);
        }
        affordable?;

        let (first, mut weights) = poisson(mean);
        let steps = first + weights.len();
        if is_integral {
            // The expected time spent after exactly so many steps.
            let mut later = 0.0;
            weights.iter_mut().rev().for_each(|weight| (*weight, later) = (later / rate, later + *weight));
        }

        let (mut now, mut sums) = (Vec::from_iter(prelude.now.iter().map(|it| [it[0], it[1]])), prelude.sums);
        let (mut next, mut rounded) = (now.clone(), roundings(steps));
        if leap_work.is_some() {
            let leap = squaring::leap(&uniform, own_roundings, now, first - early, self.meter)?;
            accumulate(&mut sums, if is_integral { 1.0 / rate } else { 0.0 }, &leap.passed);
            (now, rounded) = (leap.after, roundings(early + weights.len()) + leap.roundings);
            early = first;
        }
        for step in early..steps {
            self.meter.spend(uniform.size())?;
            let weight = step.checked_sub(first).map_or(if is_integral { 1.0 / rate } else { 0.0 }, |it| weights[it]);
            if weight > 0.0 {
                accumulate(&mut sums, weight, &now);
            }
            step_back(&uniform, &mut now, &mut next);
        }
        // Each tail has at most `steps` terms, or falls off faster than that many would add up to.
        let omitted = 4.0
            * UNLIKELY
            * (steps + 2) as f64
            * greatest
            * if is_integral { 2.0 * (steps + 2) as f64 / rate } else { 1.0 };
        bounded(sums, slack(rounded), omitted)
    }
}
