//! One query on one graph, with as much precision as its answer needs.

mod formula;
mod window;

use dashu_ratio::RBig;
use kindred_model::{Amount, Query, Summary};
use kindred_source::Budget;

use crate::build::{Graph, Plan};
use crate::meter::{Halt, Meter};
use crate::numbers::Numbers;
use crate::value::{Exact, Interval, Value};
use formula::Checker;
pub use formula::decide;
pub use window::{count, whole_steps};

/// A value is within this factor of its bounds, or they are both within the next of 0.
const PRECISION: f64 = 1e-6;
const NEGLIGIBLE: f64 = 1e-30;
/// What iteration may lose in one component, at each attempt.
const TOLERANCES: [f64; 2] = [4e-7, 1e-10];
/// The work allowed for fractions that nobody asked for, unless there is a time limit.
const UNASKED_EXACT_WORK: u64 = 20_000_000_000;

pub enum Outcome {
    /// There is none if the bounds do not tell.
    Truth(Option<bool>),
    /// One for each initial state, with its fraction if that was asked for and exists.
    Values(Vec<(Interval, Option<RBig>)>),
}

impl Outcome {
    pub fn is_precise(&self) -> bool {
        let is_narrow = |Interval { lower, upper }: Interval| {
            let (least, most) = (lower.abs().min(upper.abs()), lower.abs().max(upper.abs()));
            lower == upper || upper - lower <= PRECISION * least || most <= NEGLIGIBLE
        };
        match self {
            Outcome::Truth(truth) => truth.is_some(),
            Outcome::Values(values) => values.iter().all(|(bounds, fraction)| fraction.is_some() || is_narrow(*bounds)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub query: &'a Query,
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub numbers: &'a Numbers,
    pub wants_fractions: bool,
}

impl Question<'_> {
    /// Tries floating point, then more of its digits, and then fractions. The last outcome may still be imprecise.
    pub fn answer(self, budget: &Budget) -> Result<Outcome, Halt> {
        let mut meter = Meter::new(budget);
        if self.wants_fractions || self.numbers.is_extreme {
            match self.attempt::<Exact>(0.0, &mut meter) {
                Err(Halt::Irrational) if !self.numbers.is_extreme => {}
                other => return other,
            }
        }
        let mut best = Err(Halt::Imprecise);
        for tolerance in TOLERANCES {
            match self.attempt::<Interval>(tolerance, &mut meter) {
                Ok(outcome) if outcome.is_precise() => return Ok(outcome),
                Ok(outcome) => best = Ok(outcome),
                Err(Halt::Imprecise) => {}
                Err(Halt::Limit(_)) if best.is_ok() => return best,
                Err(halt) => return Err(halt),
            }
        }
        let work = if budget.time_limit().is_some() { u64::MAX } else { UNASKED_EXACT_WORK };
        match meter.turn(work, |meter| self.attempt::<Exact>(0.0, meter)) {
            Ok(Some(outcome)) => Ok(outcome),
            Err(halt @ (Halt::Wrong(_) | Halt::Declined(_))) => Err(halt),
            _ => best,
        }
    }

    fn attempt<V: Value>(self, tolerance: f64, meter: &mut Meter) -> Result<Outcome, Halt> {
        let Question { graph, plan, numbers, .. } = self;
        let mut checker = Checker { graph, plan, numbers, meter, tolerance, needed: graph.initial, picked: None };
        let values: Vec<V> = match self.query {
            Query::Truth(formula) => {
                return Ok(Outcome::Truth(formula::all(checker.truth::<V>(formula)?[..graph.initial].iter().copied())));
            }
            Query::Amount(Amount::Filter(Summary::Each, parts, span)) => checker.filtered(parts, *span, false)?,
            Query::Amount(amount) => checker.amount(amount)?.into_iter().take(graph.initial).collect(),
            Query::Faulty(error) => return Err(error.clone().into()),
        };
        let shows_fractions = self.wants_fractions && !numbers.is_rounded;
        Ok(Outcome::Values(
            values.iter().map(|it| (it.bounds(), it.fraction().filter(|_| shows_fractions).cloned())).collect(),
        ))
    }
}
