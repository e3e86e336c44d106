//! A model as relations on sets of pairs of a state and a product, learned from its code as the search needs them.
//!
//! A relation is exact wherever it is known, and is learned for a set before it is applied to it. Narrow cells
//! are learned for all their values at once; wide ones only for the values that occur.
//!
//! Cells and features can be *hidden*: before and after each step they may have any value. The sets of such an
//! abstraction do not speak of them, and include every run of every product.

mod closure;
mod steps;
mod symptoms;

use std::collections::BTreeSet;
use std::rc::Rc;

use kindred_model::Control;
use kindred_products::bdd::{Bdd, Level};
use kindred_semantics::Program;
use kindred_source::{Budget, Diagnostic, Limit};
use kindred_verify::parts::Halt;

use crate::code::{Execution, Footprint, Record, Skeleton, Slots, Variables};
use crate::diagrams::Diagrams;
pub use closure::Direction;
pub use steps::Mover;
pub use symptoms::Symptom;

/// Operations recurse once for each bit.
const MAX_STATE_BITS: usize = 50_000;
/// A cell of up to this many bits is narrow.
const NARROW_BITS: u32 = 3;
/// A tier with more groups is too long to sweep again for each step that goes against its order.
const LONG_TIER: usize = 64;

/// The records of a spot that write the same cells and go on in the same way.
#[derive(Clone, Copy)]
struct Branch {
    relation: Bdd,
    written: Bdd,
    /// The spot at which the step goes on.
    next: Option<usize>,
    is_indivisible: bool,
}

/// What has been learned of one spot.
struct Learned {
    at: Bdd,
    wide: Bdd,
    /// The values of the wide cells for which the rest is complete.
    known: Bdd,
    faulting: Bdd,
    asserting: Bdd,
    outgrowing: Bdd,
    branches: Rc<[Branch]>,
    /// The same without what is hidden.
    coarse: Option<Rc<[Branch]>>,
}

pub struct System<'p> {
    pub program: &'p Program<'p>,
    pub dd: Diagrams,
    pub variables: Variables,
    pub skeleton: Skeleton,
    /// One state for each product, except for the next.
    pub initial: Bdd,
    /// The products that fault in starting.
    pub unborn: Bdd,
    spots: Vec<Learned>,
    /// Without and with `timeout`, by process: the states in which it can start a step, as far as is known.
    moving: [Vec<Bdd>; 2],
    /// The groups that need no `timeout`, by the top level that they touch.
    tiers: Rc<[(Level, Vec<usize>)]>,
    /// By group of a long tier, and by direction: the groups of that tier that go on from it.
    neighbours: Vec<[Vec<usize>; 2]>,
    timeouts: Rc<[usize]>,
    /// The hidden variables, and the same with their values after a step.
    hidden: [Bdd; 2],
    is_suspended: bool,
    /// The work at which steps stop being taken. Unlike a limit, that spoils nothing.
    patience: u64,
}

impl<'p> System<'p> {
    pub fn new(program: &'p Program<'p>, features: &[Level], work: u64, budget: &Budget) -> Result<Self, Halt> {
        let slots = Slots::new(program, features);
        if slots.cells.iter().map(|cell| cell.width as usize).sum::<usize>() > MAX_STATE_BITS {
            let error = Diagnostic::error(format!("this engine takes states of up to {MAX_STATE_BITS} bits"));
            return Err(Halt::Refused(error.help("use --engine explicit, or smaller arrays and channels")));
        }
        let (skeleton, mut dd) = (Skeleton::new(program, &slots), Diagrams::new(budget));
        dd.allow(work);
        let variables = Variables::new(slots, &skeleton, &mut dd);
        let mut spots = Vec::new();
        for (spot, footprint) in skeleton.spots.iter().zip(&skeleton.footprints) {
            let counter = variables.slots.of_field(program.counter(spot.holder.process.into())).start;
            let (at, wide) =
                (variables.equals(counter, spot.counter as u32, false, &mut dd), wide(footprint, &variables));
            let [known, faulting, asserting, outgrowing] = [Bdd::FALSE; 4];
            let (wide, branches) = (variables.of(wide, &mut dd), Rc::default());
            spots.push(Learned { at, wide, known, faulting, asserting, outgrowing, branches, coarse: None });
        }
        let (mut tiers, mut timeouts) = (std::collections::BTreeMap::<Level, Vec<usize>>::new(), Vec::new());
        for (index, group) in skeleton.groups.iter().enumerate() {
            let top = group.slots.iter().map(|&slot| variables.top(slot)).min().expect("it has a counter");
            if skeleton.spots[index].timeout { timeouts.push(index) } else { tiers.entry(top).or_default().push(index) }
        }
        let mut neighbours = vec![[Vec::new(), Vec::new()]; skeleton.groups.len()];
        for tier in tiers.values().filter(|tier| tier.len() > LONG_TIER) {
            for &group in tier {
                for next in
                    skeleton.groups_after(group, program).into_iter().filter(|it| tier.binary_search(it).is_ok())
                {
                    neighbours[group][Direction::Forward as usize].push(next);
                    neighbours[next][Direction::Backward as usize].push(group);
                }
            }
        }

        let (records, mut initial) =
            (Execution::new(program, &variables, &mut dd, false).initialise().records, Bdd::FALSE);
        let zeros: Vec<_> = dd.first_member(variables.cells).into_iter().map(|level| (level, false)).collect();
        let blank = dd.cube(&zeros);
        for record in records {
            let states = dd.image(blank, record.relation, record.written);
            dd.include(&mut initial, states);
        }
        let born = dd.project(initial, Bdd::TRUE, variables.features);
        let (unborn, moving) = (dd.not(born), [(); 2].map(|()| vec![Bdd::FALSE; program.processes()]));
        dd.check()?;
        Ok(Self {
            program,
            dd,
            variables,
            skeleton,
            initial,
            unborn,
            spots,
            moving,
            tiers: tiers.into_iter().collect(),
            neighbours,
            timeouts: timeouts.into(),
            hidden: [Bdd::TRUE; 2],
            is_suspended: false,
            patience: u64::MAX,
        })
    }

    pub fn hide(&mut self, slots: &BTreeSet<usize>) {
        let levels = || slots.iter().flat_map(|&slot| self.variables.levels(slot));
        self.hidden = [self.dd.variables(levels()), self.dd.variables(levels().flat_map(|level| [level, level + 1]))];
        self.spots.iter_mut().for_each(|spot| spot.coarse = None);
    }

    /// Gives nothing if patience has run out.
    pub fn outcome<R>(&mut self, result: Result<R, Limit>) -> Result<Option<R>, Limit> {
        let is_late = self.dd.work() > std::mem::replace(&mut self.patience, u64::MAX);
        self.dd.check()?;
        if is_late && matches!(result, Err(Limit::Work)) { Ok(None) } else { result.map(Some) }
    }

    /// Allows this much more work, until [`outcome`](Self::outcome) is asked.
    pub fn be_patient_for(&mut self, work: u64) {
        self.patience = self.dd.work().saturating_add(work);
    }

    fn pace(&mut self) -> Result<(), Limit> {
        if self.dd.work() > self.patience { Err(Limit::Work) } else { self.dd.spend(1) }
    }

    pub fn is_exact(&self) -> bool {
        self.is_suspended || self.hidden[0] == Bdd::TRUE
    }

    pub fn suspend_hiding(&mut self, is_suspended: bool) {
        self.is_suspended = is_suspended;
    }

    /// Does some work on the model itself, with nothing hidden.
    pub fn exactly<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.is_suspended, true);
        let result = work(self);
        self.is_suspended = outer;
        result
    }

    /// The set as the abstraction sees it.
    pub fn blur(&mut self, states: Bdd) -> Bdd {
        if self.is_exact() { states } else { self.dd.forget(states, self.hidden[0]) }
    }

    /// One member of a set, as the abstraction sees it.
    pub fn pick(&mut self, states: Bdd) -> Bdd {
        let state = self.dd.pick(states, self.variables.all);
        self.blur(state)
    }

    /// The products among these that are in some member of the set.
    pub fn products(&mut self, states: Bdd, among: Bdd) -> Bdd {
        self.dd.project(states, among, self.variables.features)
    }

    fn branches(&mut self, spot: usize) -> Rc<[Branch]> {
        let (is_exact, learned) = (self.is_exact(), &mut self.spots[spot]);
        if let Some(known) = if is_exact { Some(&learned.branches) } else { learned.coarse.as_ref() } {
            return known.clone();
        }
        let blurred = |branch: &Branch| Branch {
            relation: self.dd.forget(branch.relation, self.hidden[1]),
            written: self.dd.forget(branch.written, self.hidden[0]),
            ..*branch
        };
        let coarse: Rc<[Branch]> = learned.branches.iter().map(blurred).collect();
        learned.coarse = self.dd.check().is_ok().then(|| coarse.clone());
        coarse
    }

    /// Makes all that is known of a spot complete for these states.
    fn learn(&mut self, index: usize, states: Bdd) -> Result<(), Limit> {
        let (dd, learned, spot) = (&mut self.dd, &mut self.spots[index], self.skeleton.spots[index]);
        if learned.known == Bdd::TRUE {
            return Ok(());
        }
        let occurring = dd.project(states, learned.at, learned.wide);
        let news = dd.minus(occurring, learned.known);
        if news == Bdd::FALSE {
            return dd.check();
        }
        let sources = dd.and(news, learned.at);
        let mut execution = Execution::new(self.program, &self.variables, dd, spot.timeout);
        spot.code(self.program).into_iter().for_each(|code| execution.run(code, sources));
        let (records, outgrowing) = (execution.records, execution.outgrowing);
        dd.check()?;

        let (mut branches, mut moving) = (learned.branches.to_vec(), Bdd::FALSE);
        let mut add = |dd: &mut Diagrams, new: Branch| {
            let shape = |branch: &Branch| (branch.written, branch.next, branch.is_indivisible);
            match branches.iter_mut().find(|branch| shape(branch) == shape(&new)) {
                Some(branch) => dd.include(&mut branch.relation, new.relation),
                None => branches.extend((new.relation != Bdd::FALSE).then_some(new)),
            }
        };
        for Record { site, sources, problems, relation, written } in records {
            dd.include(&mut moving, sources);
            for (problem, states) in problems {
                dd.include(
                    if problem.kind.is_fault() { &mut learned.faulting } else { &mut learned.asserting },
                    states,
                );
            }
            let next = spot.after(site, self.program).and_then(|next| self.skeleton.spots.get_index_of(&next));
            let is_indivisible = next.is_some()
                && site.moves.iter().all(|taken| taken.edge(self.program.model()).control == Control::Indivisible);
            add(dd, Branch { relation, written, next, is_indivisible });
        }
        let blocked = dd.minus(sources, moving);
        if !spot.is_inner {
            dd.include(&mut self.moving[usize::from(spot.timeout)][usize::from(spot.holder.process)], moving);
        } else if spot.holder.is_indivisible {
            dd.include(&mut learned.faulting, blocked);
        } else {
            add(dd, Branch { relation: blocked, written: Bdd::TRUE, next: None, is_indivisible: false });
        }
        dd.include(&mut learned.outgrowing, outgrowing);
        dd.include(&mut learned.known, news);
        (learned.branches, learned.coarse) = (branches.into(), None);
        dd.check()
    }
}

/// The cells whose values are too many to try them all.
pub fn wide(footprint: &Footprint, variables: &Variables) -> Vec<usize> {
    footprint.loaded.iter().copied().filter(|&cell| variables.slots.width(cell) > NARROW_BITS).collect()
}
