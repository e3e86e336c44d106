//! Formulas and amounts, from the inside out, with a value for each state.

use std::cmp::Ordering;

use dashu_ratio::RBig;
use kindred_model::{
    Accumulation, Amount, BinaryOp, Deadline, Extreme, MarkovKind, Objective, Pctl, RealOp, RewardsId, Summary,
};
use kindred_source::{Diagnostic, Span};

use crate::build::{Column, Graph, Plan};
use crate::meter::{Halt, Meter};
use crate::numbers::{Num, Numbers};
use crate::solve::Solver;
use crate::value::Value;

/// There is none where the bounds do not tell.
pub type Truth = Option<bool>;

pub struct Checker<'a, 'b> {
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub numbers: &'a Numbers,
    pub meter: &'a mut Meter<'b>,
    pub tolerance: f64,
    /// Only the first so many states need true values.
    pub needed: usize,
    /// Inside a filter, only its states do. Arithmetic need not be defined in the others.
    pub picked: Option<Vec<bool>>,
}

pub fn all(truths: impl Iterator<Item = Truth>) -> Truth {
    truths.fold(Some(true), both)
}

fn both(left: Truth, right: Truth) -> Truth {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

/// The outcome of a comparison, if it is the same for all orders from the first to the second.
pub fn decide(op: BinaryOp, [least, greatest]: [Ordering; 2]) -> Truth {
    let mut outcomes = (least as i32..=greatest as i32).map(|order| op.apply(order, 0) == Some(1));
    outcomes.next().filter(|&first| outcomes.all(|other| other == first))
}

impl<'a, 'b> Checker<'a, 'b> {
    fn label(&self, atom: usize) -> impl Iterator<Item = Truth> {
        self.graph.labels[atom..].iter().step_by(self.plan.label_count()).map(|&it| Some(it))
    }

    fn everywhere<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.needed, self.graph.states()), self.picked.take());
        let result = evaluate(self);
        (self.needed, self.picked) = outer;
        result
    }

    pub fn truth<V: Value>(&mut self, formula: &Pctl) -> Result<Vec<Truth>, Halt> {
        let states = self.graph.states();
        Ok(match formula {
            Pctl::Atom(atom) => self.label(self.plan.atom(atom)).collect(),
            Pctl::Deadlock => self.label(self.plan.label_count() - 1).collect(),
            Pctl::Initial => (0..states).map(|state| Some(state < self.graph.initial)).collect(),
            Pctl::Not(inner) => self.truth::<V>(inner)?.into_iter().map(|truth| truth.map(|it| !it)).collect(),
            Pctl::All(parts) | Pctl::Any(parts) => {
                let (flips, mut result) = (matches!(formula, Pctl::Any(_)), vec![Some(true); states]);
                for part in parts {
                    result
                        .iter_mut()
                        .zip(self.truth::<V>(part)?)
                        .for_each(|(all, own)| *all = both(*all, own.map(|it| it != flips)));
                }
                result.into_iter().map(|truth| truth.map(|it| it != flips)).collect()
            }
            Pctl::Everywhere(inner) => vec![all(self.everywhere(|this| this.truth::<V>(inner))?.into_iter()); states],
            Pctl::Compare(op, sides) => {
                let (left, right) = (self.amount::<V>(&sides[0])?, self.amount::<V>(&sides[1])?);
                let [is_left_known, is_right_known] = sides.each_ref().map(|side| {
                    if let Amount::Expected(_, it, _) = side {
                        Some(!matches!(**it, Objective::Reward(..)))
                    } else {
                        None
                    }
                });
                // An expected value is 0, and a probability is 1, only if the graph says so.
                let order = |kind: Option<bool>, value: &V, bound: &V| match kind {
                    Some(_) if *bound == V::ZERO && value != bound => Some(Ordering::Greater),
                    Some(true) if *bound == V::ONE && value != bound => Some(Ordering::Less),
                    _ => None,
                };
                let compare = |(left, right): (&V, &V)| {
                    let known =
                        order(is_left_known, left, right).or(order(is_right_known, right, left).map(Ordering::reverse));
                    decide(*op, known.map_or_else(|| left.compare(right), |order| [order; 2]))
                };
                left.iter().zip(&right).map(compare).collect()
            }
        })
    }

    /// The states that satisfy a formula, which must be decided in all.
    pub(super) fn states<V: Value>(&mut self, formula: &Pctl) -> Result<Vec<bool>, Halt> {
        let truths = self.everywhere(|this| this.truth::<V>(formula))?;
        if truths.contains(&None) {
            Err(Halt::Imprecise)
        } else {
            Ok(truths.into_iter().map(|it| it == Some(true)).collect())
        }
    }

    fn column(&self, column: Column, state: usize) -> Num {
        match column {
            Column::Known(known) => known,
            Column::Stored(position) => self.graph.columns[state * self.plan.column_count() + position],
        }
    }

    fn values<V: Value>(&self, column: Column) -> Vec<V> {
        match column {
            Column::Known(known) => vec![V::of(self.numbers.exact(known)); self.graph.states()],
            _ => (0..self.graph.states()).map(|state| V::known(self.numbers, self.column(column, state))).collect(),
        }
    }

    pub(super) fn deadline(&self, deadline: &Deadline) -> Result<&'a RBig, Halt> {
        let number = self.column(self.plan.column(&deadline.value), 0);
        if self.numbers.is_negative(number) {
            let error =
                Diagnostic::error("a bound cannot be negative").label(deadline.span, "this is, for some products");
            return Err(error.help("use 0 or more").into());
        }
        Ok(self.numbers.exact(number))
    }

    /// By choice.
    pub(super) fn rewards(&self, rewards: Option<RewardsId>) -> Vec<Num> {
        match rewards {
            None => vec![Num::ONE; self.graph.process.rows.choice_count()],
            Some(id) => {
                self.graph.rewards[self.plan.slot(id)..].iter().step_by(self.plan.reward_count()).copied().collect()
            }
        }
    }

    pub(super) fn solver(&mut self, extreme: Extreme) -> Solver<'_, 'b> {
        Solver {
            process: &self.graph.process,
            numbers: self.numbers,
            meter: self.meter,
            extreme,
            tolerance: self.tolerance,
        }
    }

    /// The values in the states that the formula picks.
    pub fn filtered<V: Value>(
        &mut self,
        (amount, states): &(Amount, Pctl),
        span: Span,
        may_be_empty: bool,
    ) -> Result<Vec<V>, Halt> {
        let states = self.states::<V>(states)?;
        let values = self.everywhere(|this| {
            this.picked = Some(states.clone());
            this.amount::<V>(amount)
        })?;
        if !may_be_empty && !states.contains(&true) {
            return Err(Diagnostic::error("no state passes the filter")
                .label(span, "here")
                .help("widen its last argument")
                .into());
        }
        Ok(values.into_iter().zip(states).filter(|it| it.1).map(|it| it.0).collect())
    }

    pub fn amount<V: Value>(&mut self, amount: &Amount) -> Result<Vec<V>, Halt> {
        match amount {
            Amount::Number(number, _) => Ok(self.values(self.plan.column(number))),
            Amount::Indicator(formula) => Ok(indicator(&self.states::<V>(formula)?)),
            Amount::Binary(op, sides) => {
                let (left, right) = (self.amount::<V>(&sides[0])?, self.amount::<V>(&sides[1])?);
                let matters = |state: usize| state < self.needed && self.picked.as_ref().is_none_or(|it| it[state]);
                let result = |state| if matters(state) { left[state].apply(*op, &right[state]) } else { Ok(V::ZERO) };
                (0..left.len()).map(result).collect()
            }
            Amount::Filter(Summary::Each, parts, _) => self.amount(&parts.0),
            Amount::Filter(summary, parts, span) => {
                let values = self.filtered::<V>(parts, *span, *summary == Summary::Sum)?;
                if *summary == Summary::Only && values.len() > 1 {
                    let error = Diagnostic::error(format!("{} states pass the filter, not one", values.len()));
                    return Err(error.label(*span, "here").help("use `min`, `max` or `avg`").into());
                }
                let (count, mut values) = (V::of(&values.len().into()), values.into_iter());
                let op = match summary {
                    Summary::Min => RealOp::Min,
                    Summary::Max => RealOp::Max,
                    _ => RealOp::Add,
                };
                let first = values.next().unwrap_or(V::ZERO);
                let mut result = values
                    .try_fold(first, |all, value| self.meter.spend(all.cost()).and_then(|()| all.apply(op, &value)))?;
                if *summary == Summary::Mean && result != V::INFINITE {
                    result = result.apply(RealOp::Divide, &count)?;
                }
                Ok(vec![result; self.graph.states()])
            }
            Amount::Expected(None, _, span) if !self.graph.process.rows.is_chain() => {
                let error = Diagnostic::error("the value depends on a scheduler")
                    .label(*span, "some state has several choices");
                Err(error.help("ask for the least or the greatest, as in `Pmin=?` or `R{\"energy\"}max=?`").into())
            }
            Amount::Expected(extreme, objective, _) => self.expected(extreme.unwrap_or(Extreme::Infimum), objective),
        }
    }

    fn expected<V: Value>(&mut self, extreme: Extreme, objective: &Objective) -> Result<Vec<V>, Halt> {
        let (graph, numbers) = (self.graph, self.numbers);
        match objective {
            Objective::Next(formula) => {
                let values = indicator(&self.states::<V>(formula)?);
                self.solver(extreme).steps(1, values, |_| None, None)
            }
            Objective::Until { stay, goal, window, is_negated } => {
                let (stay, goal) = (self.states::<V>(stay)?, self.states::<V>(goal)?);
                self.until(extreme, &stay, &goal, window, *is_negated)
            }
            Objective::Share(formula) => {
                let states = self.states::<V>(formula)?;
                let rewards = graph
                    .process
                    .backward()
                    .owner
                    .iter()
                    .map(|&it| if states[it as usize] { Num::ONE } else { Num::ZERO });
                self.solver(extreme).long_run(&rewards.collect::<Vec<_>>(), true)
            }
            Objective::Reward(id, accumulation) => {
                let (rewards, is_continuous) = (self.rewards(*id), self.plan.kind == MarkovKind::Rates);
                let (end, values): (_, Vec<V>) = match accumulation {
                    Accumulation::LongRun => return self.solver(extreme).long_run(&rewards, false),
                    Accumulation::Until(goal) => {
                        let goal = self.states::<V>(goal)?;
                        return self.solver(extreme).reward_until(&goal, &rewards);
                    }
                    Accumulation::At(end) => {
                        (end, self.values(id.map_or(Column::Known(Num::ONE), |id| Column::Stored(self.plan.slot(id)))))
                    }
                    Accumulation::Within(end) if is_continuous => {
                        (end, rewards.iter().map(|&it| V::known(numbers, it)).collect())
                    }
                    Accumulation::Within(end) => (end, vec![V::ZERO; graph.states()]),
                };
                let (time, is_sum) = (self.deadline(end)?, matches!(accumulation, Accumulation::Within(_)));
                match is_continuous {
                    true => {
                        self.solver(extreme).after(time.to_f64().value(), values, &vec![true; graph.states()], is_sum)
                    }
                    false => self.solver(extreme).steps(
                        super::window::count(time, end)?,
                        values,
                        |_| None,
                        is_sum.then_some(&rewards),
                    ),
                }
            }
        }
    }
}

pub(super) fn indicator<V: Value>(states: &[bool]) -> Vec<V> {
    states.iter().map(|&holds| if holds { V::ONE } else { V::ZERO }).collect()
}
