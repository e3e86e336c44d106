//! Very many steps of a small chain at once, by squaring its matrix.
//!
//! Nothing is subtracted here either. Squaring doubles the relative error so far, and adds that of one sum.

use crate::meter::{Halt, Meter};
use crate::sparse::Sparse;

/// A less likely way is dropped, so that no product underflows. All of them together are far less than the omitted tails.
const NEGLIGIBLE: f64 = 1e-150;
const MOST_STATES: usize = 2000;

/// By state: a lower and an upper value.
type Values = Vec<[f64; 2]>;

/// The work for so many steps. A product of dense rows is several times as quick as a sparse one.
pub fn work(states: usize, steps: f64) -> f64 {
    if states > MOST_STATES { f64::INFINITY } else { (states as f64).powi(3) * steps.max(2.0).log2() / 4.0 }
}

/// The probabilities of some number of steps, row by row.
struct Power {
    states: usize,
    entries: Vec<f64>,
}

impl Power {
    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.entries.chunks(self.states)
    }

    /// The roundings in one entry of a product.
    fn roundings(&self) -> usize {
        2 + self.rows().map(|row| row.iter().filter(|&&entry| entry > 0.0).count()).max().unwrap_or(0)
    }

    fn times(&self, values: &Values, plus: Option<&Values>) -> Values {
        let entry = |(state, row): (usize, &[f64])| {
            let start = plus.map_or([0.0; 2], |plus| plus[state]);
            row.iter().zip(values).fold(start, |sum, (share, it)| [sum[0] + share * it[0], sum[1] + share * it[1]])
        };
        self.rows().enumerate().map(entry).collect()
    }

    fn squared(&self, meter: &mut Meter) -> Result<Self, Halt> {
        let mut entries = vec![0.0; self.entries.len()];
        for (sums, row) in entries.chunks_mut(self.states).zip(self.rows()) {
            meter.spend(self.entries.len() as u64 / 4)?;
            for (share, further) in row.iter().zip(self.rows()).filter(|it| *it.0 > 0.0) {
                sums.iter_mut().zip(further).for_each(|(sum, entry)| *sum += share * entry);
            }
            sums.iter_mut().filter(|sum| **sum < NEGLIGIBLE).for_each(|sum| *sum = 0.0);
        }
        Ok(Self { states: self.states, entries })
    }
}

pub struct Leap {
    pub after: Values,
    /// The sum of the values before each step.
    pub passed: Values,
    /// How many there are in each of these numbers, at most.
    pub roundings: usize,
}

/// `own_roundings` are those that each entry of `uniform` comes with.
pub fn leap(
    uniform: &Sparse<f64>,
    own_roundings: usize,
    values: Values,
    steps: usize,
    meter: &mut Meter,
) -> Result<Leap, Halt> {
    let states = values.len();
    let mut power = Power { states, entries: vec![0.0; states * states] };
    for (state, row) in power.entries.chunks_mut(states).enumerate() {
        uniform.row(state).iter().for_each(|&(target, share)| row[target as usize] += share);
    }
    // `stride` is the sum of the values before each of the power's steps, and has no more roundings than the power.
    let (mut stride, mut roundings) = (values.clone(), own_roundings);
    let mut leap = Leap { after: values, passed: vec![[0.0; 2]; states], roundings: 0 };
    for bit in 0..usize::BITS - steps.leading_zeros() {
        if bit > 0 {
            roundings = 2 * roundings + power.roundings();
            (stride, power) = (power.times(&stride, Some(&stride)), power.squared(meter)?);
        }
        if steps >> bit & 1 == 1 {
            leap.after = power.times(&leap.after, None);
            leap.passed = power.times(&leap.passed, Some(&stride));
            leap.roundings += roundings + power.roundings();
        }
    }
    Ok(leap)
}
