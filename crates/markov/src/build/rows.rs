//! The row of one state for one product, the witness, and the set of all products that have the same row.
//!
//! The step function lists each branch alone. Branches that move together write different variables, so their
//! joint successor is the source with the changed bits of each.

use std::ops::Range;

use kindred_model::MarkovKind;
use kindred_products::Sets;
use kindred_semantics::{Problem, ProblemKind, Record, Stepper};
use kindred_source::{Budget, Limit, Span};
use rustc_hash::FxHashMap;

use super::Graph;
use super::plan::{CONDITIONS, Compiled, INTEGERS, Item, Plan, Site, Term};
use crate::numbers::{Num, Numbers};
use crate::sparse::NONE;

/// Probabilities whose sum is this near to 1 are taken as rounded, and scaled.
const SUM_TOLERANCE: f64 = 1.000_001e-5;
/// After this many rows, machine code repays its compilation. Both grow with the commands that a row tests.
const NATIVE_ROWS: u64 = 6000;
/// Steps are kept for the other variants of their states until they take this many words.
const KEPT_WORDS: usize = 1 << 18;
const LARGE_ROW: usize = 1 << 16;

#[derive(Debug)]
pub enum Fault {
    /// The model is wrong at this place.
    Model(Box<(String, Span)>),
    Limit(Limit),
}

impl Fault {
    pub(super) fn new(message: impl Into<String>, span: Span) -> Self {
        Fault::Model((message.into(), span).into())
    }
}

impl From<Problem> for Fault {
    fn from(Problem { kind, span }: Problem) -> Self {
        Fault::new(
            if kind == ProblemKind::ValueOutOfRange { "a value is out of range".into() } else { kind.to_string() },
            span,
        )
    }
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        Fault::Limit(limit)
    }
}

#[derive(Clone, Copy)]
struct Offer<'p, Set> {
    site: &'p Site<'p>,
    record: Record,
    products: Set,
    /// A position among the stepper's failures, or [`NONE`].
    failure: u32,
}

type Offers<'p, Set> = Vec<Offer<'p, Set>>;

/// An enabled command, with its outcomes of positive weight.
struct Command<'p> {
    site: &'p Site<'p>,
    outcomes: Range<usize>,
    total: Num,
    failure: u32,
}

pub struct Expander<'p, S: Sets> {
    pub(super) compiled: &'p Compiled<'p>,
    pub(super) plan: &'p Plan,
    pub(super) stepper: Stepper<'p, S>,
    pub(super) budget: &'p Budget,
    pub numbers: Numbers,
    pub(super) scope: S::Set,
    witness: S::Set,
    /// The products of the scope for which all has been the same as for the witness.
    pub alike: S::Set,
    /// The targets of the entries that have been added, one state after another.
    pub successors: Vec<u64>,
    rows_made: u64,
    native_after: u64,
    truths: Vec<S::Set>,
    split: Vec<(Result<i32, Problem>, S::Set)>,
    offers: Offers<'p, S::Set>,
    /// By stored state, while the stepper's buffer lasts: its record and its offers for all products.
    listed: FxHashMap<usize, (Record, Offers<'p, S::Set>)>,
    commands: Vec<Command<'p>>,
    outcomes: Vec<(Num, Record)>,
    /// For each party, the command that is taken and the range of its own.
    picks: Vec<(usize, Range<usize>)>,
    /// By choice and kind of reward: what the step earns.
    earned: Vec<Num>,
    /// Where each choice ends among the entries.
    choice_ends: Vec<usize>,
}

impl<'p, S: Sets> Expander<'p, S> {
    pub fn new(compiled: &'p Compiled<'p>, sets: S, budget: &'p Budget) -> Self {
        let (plan, all) = (compiled.plan, sets.all());
        Self {
            compiled,
            plan,
            stepper: Stepper::new(&compiled.program, sets, budget),
            budget,
            numbers: plan.numbers.clone(),
            scope: all,
            witness: all,
            alike: all,
            successors: Vec::new(),
            rows_made: 0,
            native_after: NATIVE_ROWS * compiled.program.sparseness(),
            truths: vec![S::EMPTY; plan.watched[CONDITIONS].len()],
            split: Vec::new(),
            offers: Vec::new(),
            listed: FxHashMap::default(),
            commands: Vec::new(),
            outcomes: Vec::new(),
            picks: Vec::new(),
            earned: Vec::new(),
            choice_ends: Vec::new(),
        }
    }

    pub fn sets(&mut self) -> &mut S {
        &mut self.stepper.sets
    }

    pub fn focus(&mut self, witness: S::Set, scope: S::Set) {
        (self.witness, self.scope, self.alike) = (witness, scope, scope);
    }

    /// Whether the witness is among the products. Only those stay alike for which the answer is the same.
    #[inline]
    pub(super) fn has(&mut self, products: S::Set) -> bool {
        if products == self.scope || products == S::EMPTY {
            return products != S::EMPTY;
        }
        let sets = &mut self.stepper.sets;
        let has = sets.has(products, self.witness);
        self.alike = if has { sets.and(self.alike, products) } else { sets.minus(self.alike, products) };
        has
    }

    pub(super) fn integer(&mut self, position: usize, source: Record) -> Result<i32, Fault> {
        self.stepper.evaluate((INTEGERS, position), source, self.scope, &mut self.split);
        let (sets, witness) = (&mut self.stepper.sets, self.witness);
        let own = self.split.iter().find(|part| part.1 == self.scope || sets.has(part.1, witness));
        let (value, products) = *own.ok_or(Limit::Memory)?;
        self.has(products);
        Ok(value?)
    }

    #[inline]
    fn number(&mut self, term: &Term, source: Record, span: Span) -> Result<Num, Fault> {
        if let Term::Known(known) = term { Ok(*known) } else { self.calculate(term, source, span) }
    }

    fn calculate(&mut self, term: &Term, source: Record, span: Span) -> Result<Num, Fault> {
        match term {
            Term::Known(known) => Ok(*known),
            Term::Integer(position) => self.integer(*position, source).map(|value| self.numbers.integer(value)),
            Term::Conditional(test, sides) => {
                let side = &sides[usize::from(self.integer(*test, source)? == 0)];
                self.number(side, source, span)
            }
            Term::Binary(op, sides) => {
                let (left, right) = (self.number(&sides[0], source, span)?, self.number(&sides[1], source, span)?);
                self.numbers
                    .apply(*op, left, right)
                    .ok_or_else(|| Fault::new("division by zero, or a result that is no number", span))
            }
        }
    }

    #[cold]
    fn negative(&self, what: &str, number: Num, span: Span) -> Fault {
        Fault::new(format!("a {what} is negative: {}", self.numbers.nearest(number)), span)
    }

    /// Adds what the items give to the last entries of `earned`, times a factor.
    #[inline]
    fn earn(&mut self, items: &[Item], factor: Num, source: Record) -> Result<(), Fault> {
        for item in items {
            if item.guard.is_none_or(|guard| self.has(self.truths[guard])) {
                let value = self.number(&item.value, source, item.span)?;
                if self.numbers.is_negative(value) {
                    return Err(self.negative("reward", value, item.span));
                }
                let (value, position) =
                    (self.numbers.times(value, factor), self.earned.len() - self.plan.reward_count() + item.slot);
                self.earned[position] = self.numbers.plus(self.earned[position], value);
            }
        }
        Ok(())
    }

    /// Adds the state's row to the graph. Its entries have no targets yet: those are added to the successors.
    ///
    /// If its number is given, the scope must be all products, and its steps are kept for another witness.
    pub fn add_row(&mut self, state: &[u64], number: Option<usize>, graph: &mut Graph) -> Result<(), Fault> {
        self.rows_made += 1;
        if self.rows_made == self.native_after {
            self.compiled.program.go_native();
        }
        if number.is_none() || self.rows_made == self.native_after || self.stepper.buffered() > KEPT_WORDS {
            self.clear();
        }
        let successors = self.successors.len();
        self.try_row(state, number, graph).inspect_err(|_| {
            graph.abandon_row(self.plan);
            self.successors.truncate(successors);
        })
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.stepper.clear();
        if !self.listed.is_empty() {
            self.listed.clear();
        }
    }

    fn try_row(&mut self, state: &[u64], number: Option<usize>, graph: &mut Graph) -> Result<(), Fault> {
        let (plan, first_entry) = (self.plan, graph.process.rows.entries.len());
        let source = match number.and_then(|number| self.listed.get(&number)) {
            Some((source, offers)) => {
                self.offers.clone_from(offers);
                *source
            }
            None => {
                let source = self.stepper.load(state);
                self.list_offers(source)?;
                self.listed.extend(number.map(|number| (number, (source, self.offers.clone()))));
                source
            }
        };
        self.observe(source, graph)?;
        self.require_uninterrupted()?;
        self.choice_ends.clear();
        let offers = std::mem::take(&mut self.offers);
        let together = |a: &Offer<_>, b: &Offer<_>| {
            a.site.port == b.site.port && (a.site.port != NONE || a.site.command == b.site.command)
        };
        let listed = offers.chunk_by(together).try_for_each(|group| self.add_choices(group, source, graph));
        self.offers = offers;
        listed?;

        let (kinds, rows, is_deadlock) = (plan.reward_count(), &mut graph.process.rows, self.choice_ends.is_empty());
        graph.labels.push(is_deadlock);
        if is_deadlock {
            rows.entries.push((NONE, Num::ONE));
            self.successors.extend_from_slice(state);
            self.choice_ends.push(rows.entries.len());
            self.earned.resize(2 * kinds, Num::ZERO);
        }
        let (own, steps) = self.earned.split_at(kinds);
        let mut blended = 0;
        if plan.kind == MarkovKind::Decisions || self.choice_ends.len() == 1 {
            rows.end_choices(&self.choice_ends);
            graph
                .rewards
                .extend(steps.iter().zip(own.iter().cycle()).map(|(&step, &own)| self.numbers.plus(own, step)));
        } else {
            let count = if plan.kind == MarkovKind::Chain {
                self.numbers.integer(self.choice_ends.len() as i32)
            } else {
                Num::ONE
            };
            rows.entries[first_entry..].iter_mut().for_each(|entry| entry.1 = self.numbers.over(entry.1, count));
            rows.end_choice();
            for (slot, &own) in own.iter().enumerate() {
                let each = steps[slot..].iter().step_by(kinds);
                blended |= if each.clone().any(|&step| step != steps[slot]) { Graph::bit(slot) } else { 0 };
                let sum = each.fold(Num::ZERO, |sum, &step| self.numbers.plus(sum, step));
                let average = self.numbers.over(sum, count);
                graph.rewards.push(self.numbers.plus(own, average));
            }
        }
        rows.end_state();
        graph.blended.push(blended);
        Ok(())
    }

    /// Adds the labels and columns, and starts `earned` with the state's own rewards.
    fn observe(&mut self, source: Record, graph: &mut Graph) -> Result<(), Fault> {
        let (plan, mut faults) = (self.plan, Vec::new());
        if !self.truths.is_empty() {
            self.truths.fill(S::EMPTY);
            let mut repeated = Vec::new();
            for seen in self.stepper.observe(CONDITIONS, source, self.scope) {
                match seen.fault {
                    Some(problem) => faults.push((problem, seen.products)),
                    None if self.truths[seen.condition] == S::EMPTY => self.truths[seen.condition] = seen.products,
                    None => repeated.push(*seen),
                }
            }
            repeated.into_iter().for_each(|it| {
                self.truths[it.condition] = self.stepper.sets.or(self.truths[it.condition], it.products)
            });
        }
        if let Some((problem, _)) = faults.into_iter().find(|fault| self.has(fault.1)) {
            return Err(problem.into());
        }
        for atom in 0..plan.label_count() - 1 {
            graph.labels.push(self.has(self.truths[atom]));
        }
        self.earned.clear();
        self.earned.resize(plan.reward_count(), Num::ZERO);
        self.earn(&plan.state_items, Num::ONE, source)?;
        graph.columns.extend(self.earned.iter().copied());
        for (term, span) in &plan.stored {
            graph.columns.push(self.number(term, source, *span)?);
        }
        Ok(())
    }

    fn list_offers(&mut self, source: Record) -> Result<(), Fault> {
        let earlier_failures = self.stepper.failures.len();
        self.stepper.steps.clear();
        self.stepper.expand(source, self.scope);
        self.require_uninterrupted()?;
        let (stepper, sites) = (&self.stepper, &self.compiled.sites);
        let offer = |record, products, failure| Offer { site: &sites[stepper.site(record)], record, products, failure };
        self.offers.clear();
        self.offers.extend(stepper.steps.iter().map(|step| offer(step.successor, step.products, NONE)));
        let faults =
            (0..).zip(&stepper.failures).skip(earlier_failures).filter(|(_, failure)| failure.problem.kind.is_fault());
        self.offers.extend(faults.map(|(position, failure)| offer(failure.record, failure.products, position)));
        self.offers.sort_unstable_by_key(|offer| offer.site.rank);
        Ok(())
    }

    pub(super) fn require_uninterrupted(&mut self) -> Result<(), Limit> {
        match self.stepper.interruption() {
            Err(kindred_semantics::Interruption::Limit(limit)) => Err(limit),
            Err(_) => unreachable!("no process starts later"),
            Ok(()) if self.stepper.sets.is_exhausted() => Err(Limit::Memory),
            Ok(()) => Ok(()),
        }
    }

    /// For the offers at one port, or of one command that has none.
    #[inline]
    fn add_choices(&mut self, group: &[Offer<'p, S::Set>], source: Record, graph: &mut Graph) -> Result<(), Fault> {
        let parties = self.plan.parties.get(group[0].site.port as usize).map_or(1, |&parties| parties as usize);
        if parties > 1 && !self.can_meet(group, parties) {
            return Ok(());
        }
        self.commands.clear();
        self.outcomes.clear();
        self.picks.clear();
        for offers in group.chunk_by(|a, b| a.site.command == b.site.command) {
            self.add_command(offers, source)?;
        }
        let mut first = 0;
        for own in self.commands.chunk_by(|a, b| a.site.process == b.site.process) {
            self.picks.push((first, first..first + own.len()));
            first += own.len();
        }
        if self.picks.len() < parties {
            return Ok(());
        }
        if let Some(command) = self.commands.iter().find(|command| command.failure != NONE) {
            return Err(self.stepper.failures[command.failure as usize].problem.into());
        }
        loop {
            self.add_choice(source, graph)?;
            let Some(party) = self.picks.iter().rposition(|(pick, own)| pick + 1 < own.end) else { return Ok(()) };
            self.picks[party].0 += 1;
            self.picks[party + 1..].iter_mut().for_each(|(pick, own)| *pick = own.start);
        }
    }

    /// Offers that cannot be taken must not tell products apart.
    #[inline]
    fn can_meet(&mut self, group: &[Offer<S::Set>], parties: usize) -> bool {
        let by_process = || group.chunk_by(|a, b| a.site.process == b.site.process);
        if group.len() < parties || by_process().count() < parties {
            return false;
        }
        let (sets, mut meeting) = (&mut self.stepper.sets, self.scope);
        for offers in by_process() {
            let ready = offers.iter().fold(S::EMPTY, |ready, offer| sets.or(ready, offer.products));
            meeting = sets.and(meeting, ready);
        }
        self.has(meeting)
    }

    #[inline]
    fn add_command(&mut self, offers: &[Offer<'p, S::Set>], source: Record) -> Result<(), Fault> {
        let (site, first, kind) = (offers[0].site, self.outcomes.len(), self.plan.kind);
        let (mut total, mut failure, mut is_enabled) = (Num::ZERO, NONE, false);
        for offer in offers {
            if !self.has(offer.products) {
                continue;
            }
            is_enabled = true;
            let mut weight = Num::ONE;
            for branch in offer.site.branches.iter().flatten() {
                let own = self.number(&branch.weight, source, branch.span)?;
                if self.numbers.is_negative(own) {
                    let what = if kind == MarkovKind::Rates {
                        "rate"
                    } else if self.plan.has_modules {
                        "probability"
                    } else {
                        "weight"
                    };
                    return Err(self.negative(what, own, branch.span));
                }
                weight = self.numbers.times(weight, own);
            }
            if weight != Num::ZERO {
                (total, failure) = (self.numbers.plus(total, weight), failure.min(offer.failure));
                self.outcomes.push((weight, offer.record));
            }
        }
        if is_enabled && total != Num::ONE && kind != MarkovKind::Rates {
            if self.plan.has_modules && (self.numbers.nearest(total) - 1.0).abs() > SUM_TOLERANCE {
                let message =
                    format!("the probabilities of a command add up to {}, not 1", self.numbers.nearest(total));
                return Err(Fault::new(message, site.branches[0].map(|it| it.span).unwrap_or_default()));
            }
            self.outcomes[first..].iter_mut().for_each(|outcome| outcome.0 = self.numbers.over(outcome.0, total));
            total = Num::ONE;
        }
        if self.outcomes.len() > first {
            self.commands.push(Command { site, outcomes: first..self.outcomes.len(), total, failure });
        }
        Ok(())
    }

    /// The choice that takes the picked command of each party.
    #[inline]
    fn add_choice(&mut self, source: Record, graph: &mut Graph) -> Result<(), Fault> {
        let (plan, entries, state) = (self.plan, &mut graph.process.rows.entries, self.stepper.state(source));
        let (first, start, words, mut rate) = (entries.len(), self.successors.len(), state.len(), Num::ONE);
        entries.push((NONE, Num::ONE));
        state.iter().for_each(|&word| self.successors.push(word));
        for (pick, _) in &self.picks {
            let (command, count) = (&self.commands[*pick], entries.len() - first);
            let outcomes = &self.outcomes[command.outcomes.clone()];
            if count * outcomes.len() >= LARGE_ROW {
                self.budget.check_room((count * outcomes.len() * (words + 1) * 16) as u64)?;
            }
            rate = self.numbers.times(rate, command.total);
            for _ in 1..outcomes.len() {
                (first..first + count).for_each(|it| entries.push(entries[it]));
                (start..start + count * words).for_each(|it| self.successors.push(self.successors[it]));
            }
            let (mut entry, mut word) = (first, start);
            for &(weight, record) in outcomes {
                let changed = self.stepper.state(record);
                for _ in 0..count {
                    entries[entry].1 = self.numbers.times(entries[entry].1, weight);
                    let successor = self.successors[word..word + words].iter_mut();
                    successor.zip(changed.iter().zip(state)).for_each(|(word, (new, old))| *word ^= new ^ old);
                    (entry, word) = (entry + 1, word + words);
                }
            }
        }
        self.choice_ends.push(entries.len());
        if entries.len() > NONE as usize / 2 {
            return Err(Limit::Memory.into());
        }
        if self.choice_ends.len().is_multiple_of(LARGE_ROW) {
            self.budget.check()?;
        }
        if plan.reward_count() > 0 {
            let site = self.commands[self.picks[0].0].site;
            self.earned.resize(self.earned.len() + plan.reward_count(), Num::ZERO);
            self.earn(&plan.step_items[site.action], rate, source)?;
            site.branches.iter().flatten().try_for_each(|branch| self.earn(&branch.costs, rate, source))?;
        }
        Ok(())
    }
}
