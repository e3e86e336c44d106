//! The search: decide a variable, propagate, split what is left, and look each component up before counting it.
//!
//! No clause is learnt, so a cached count never depends on where its component was met.

use std::ops::Range;

use dashu_int::UBig;
use kindred_source::{Budget, Limit};
use rustc_hash::FxHashMap;

use super::DEFAULT_COUNT_WORK;
use super::circuit::{Branch, Decision, Trace};
use super::components::{Component, Splitter};
use super::decomposition::{careful_depths, quick_depths};
use super::gates::Gates;
use super::sums::{Sum, TermOrder, settle, terms_first};
use crate::reduce::Reduced;
use crate::work::Meter;
use crate::{Cnf, Propagator};

/// What storing one decision costs, in steps. It keeps the memory of a count that is given up in bounds.
const STEPS_PER_DECISION: u64 = 400;
/// How much the centre of a decomposition counts against its rim, in open clauses, and the same for a strict order.
const DEPTH_WEIGHT: f32 = 1e3;
const RANK_WEIGHT: f32 = 1e7;

/// Searches `reduced`, which must come from `original` without the gates of its wide sums.
///
/// After `first_work` steps it starts again in other orders, and keeps the components that it has counted.
pub(super) fn trace(
    original: &Cnf,
    reduced: &Reduced,
    budget: &Budget,
    first_work: u64,
    work: u64,
) -> Result<Trace, Limit> {
    let cnf = &reduced.cnf;
    let mut search = Search {
        propagator: Propagator::new(cnf),
        splitter: Splitter::new(cnf, original.wide_sums.iter().map(|sum| Sum::new(sum, reduced)).collect()),
        cache: FxHashMap::default(),
        key: Vec::new(),
        results: Vec::new(),
        trace: Trace::default(),
        term_order: TermOrder::HeaviestFirst,
        meter: Meter::new(budget, first_work.min(work)),
    };
    debug_assert!(search.propagator.trail().is_empty() && !search.propagator.is_refuted());
    let mut root = search.attempt(&quick_depths(cnf.var_count(), search.splitter.scopes()), DEPTH_WEIGHT);
    let may_retry = |root: &Result<Branch, Limit>| matches!(root, Err(Limit::Work)) && work > first_work;
    if may_retry(&root)
        && original.wide_sums.is_empty()
        && let gates = Gates::of(original)
        && let Some(ranks) = gates.input_ranks(reduced)
    {
        let is_mostly_gates = 10 * gates.first < original.var_count();
        search.meter = Meter::new(budget, if is_mostly_gates { work } else { work.min(DEFAULT_COUNT_WORK) / 2 });
        root = search.attempt(&ranks, RANK_WEIGHT);
    }
    if may_retry(&root) {
        search.meter = Meter::new(budget, work);
        search.term_order = TermOrder::AsDeclared;
        root = search.attempt(&careful_depths(cnf.var_count(), search.splitter.scopes(), budget)?, DEPTH_WEIGHT);
    }
    search.store([root?, Branch::default()]);
    Ok(search.trace)
}

struct Search<'a> {
    propagator: Propagator,
    splitter: Splitter,
    /// Keys are stored whole: a collision of hashes must not change a count.
    cache: FxHashMap<Box<[u8]>, u32>,
    key: Vec<u8>,
    /// The decisions of the components counted so far, for every branch under way.
    results: Vec<u32>,
    trace: Trace,
    term_order: TermOrder,
    meter: Meter<'a>,
}

impl Search<'_> {
    fn attempt(&mut self, depths: &[u32], weight: f32) -> Result<Branch, Limit> {
        self.propagator.undo_to(0);
        self.results.clear();
        match self.splitter.sums() {
            [] => self.splitter.start(depths, weight),
            sums => self.splitter.start(&terms_first(sums, self.term_order, depths), RANK_WEIGHT),
        }
        if !settle(self.splitter.sums(), &mut self.propagator) {
            return Ok(Branch::default());
        }
        self.branch(0..depths.len(), 0)
    }

    fn component(&mut self, component: &Component) -> Result<u32, Limit> {
        self.splitter.write_key(component, &self.propagator, &mut self.key);
        if let Some(&known) = self.cache.get(&self.key[..]) {
            return Ok(known);
        }
        let key = self.key[..].into();
        let stored = self.trace.decisions.len() as u64 * STEPS_PER_DECISION + self.trace.lits.len() as u64 * 8;
        self.meter.check(self.splitter.work() + self.propagator.work() + stored)?;
        if self.trace.lits.len().max(self.trace.free.len()).max(self.trace.children.len()) > i32::MAX as usize {
            return Err(Limit::Memory);
        }
        let mut branches = [Branch::default(), Branch::default()];
        for (branch, value) in branches.iter_mut().zip([false, true]) {
            let mark = self.propagator.mark();
            if self.propagator.assume(component.best.lit(value)) && settle(self.splitter.sums(), &mut self.propagator) {
                *branch = self.branch(component.vars.clone(), mark)?;
            } else {
                self.splitter.note_conflict(&self.propagator);
            }
            self.propagator.undo_to(mark);
        }
        let decision = self.store(branches);
        self.cache.insert(key, decision);
        Ok(decision)
    }

    /// Counts what is left of `vars` after the assignments since `mark`.
    fn branch(&mut self, vars: Range<usize>, mark: usize) -> Result<Branch, Limit> {
        let split = self.splitter.split(vars, &self.propagator);
        let first_result = self.results.len();
        let mut branch = Branch { count: UBig::ONE, ..Branch::default() };
        for index in split.components.clone() {
            let child = self.component(&self.splitter.component(index))?;
            self.results.push(child);
            branch.count *= &self.trace.decisions[child as usize].count;
            if branch.count.is_zero() {
                break;
            }
        }
        if !branch.count.is_zero() {
            branch.count <<= split.free.len();
            branch.lits = append(&mut self.trace.lits, &self.propagator.trail()[mark..]);
            branch.free = append(&mut self.trace.free, self.splitter.vars(split.free.clone()));
            branch.children = append(&mut self.trace.children, &self.results[first_result..]);
        }
        self.results.truncate(first_result);
        self.splitter.discard(split);
        Ok(branch)
    }

    fn store(&mut self, branches: [Branch; 2]) -> u32 {
        self.trace.decisions.push(Decision { count: &branches[0].count + &branches[1].count, branches });
        self.trace.root() as u32
    }
}

fn append<T: Copy>(all: &mut Vec<T>, items: &[T]) -> Range<u32> {
    all.extend_from_slice(items);
    (all.len() - items.len()) as u32..all.len() as u32
}
