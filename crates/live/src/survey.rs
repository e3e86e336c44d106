//! Which switches can be reached and how, which cannot, and of which that is not known.

use kindred_model::{BinaryOp, Expr, ExprKind, Sort, UnaryOp};
use rustc_hash::FxHashSet;

use crate::search::{Ending, Manner, Search, Visit, Widening};
use crate::situation::{Situation, symbols_of};
use crate::solver::{Answer, Solver};
use crate::system::{Move, SwitchId, System};
use crate::term::Term;

/// In the solver's measure, for each stage. A time limit replaces the last.
const FIRST_WORK: u64 = 200_000;
const PROOF_WORK: u64 = 200_000;
const LAST_WORK: u64 = 2_000_000;
/// A variable with more values than one of these is taken to have any within its bounds so far.
const MOST_VALUES: [usize; 2] = [24, 2048];
const LARGEST_KEPT: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// `work` is how much it took to find.
    Reached {
        search: usize,
        node: usize,
        last: Move,
        depth: usize,
        work: u64,
    },
    Unreachable,
    Unknown,
}

pub struct Survey {
    /// By switch.
    pub reach: Vec<Reach>,
    searches: Vec<Search>,
}

/// Replaces the values of variables that keep changing by unknown ones, and forgets the values that are gone.
fn widening(system: &System, most_values: usize) -> Widening {
    let mut seen = vec![FxHashSet::<Term>::default(); system.slots.len()];
    Box::new(move |solver, Situation { state, constraints, .. }| {
        let system = solver.system;
        let changing: Vec<usize> = state
            .relevant(system, &system.decisive)
            .filter_map(|(slot, value)| {
                let is_full = seen[slot].len() > most_values;
                if value.is_value() && !is_full {
                    seen[slot].insert(value.clone());
                }
                (is_full || value.size() > LARGEST_KEPT || *value == Term::Unknown).then_some(slot)
            })
            .collect();
        for slot in changing {
            let ty = system.model[system.slots[slot].1].ty;
            let (numbers, unknown) = (seen[slot].iter().filter_map(Term::number), state.symbols.plain(ty));
            let old = std::mem::replace(&mut state.values[slot], unknown.clone());
            let ends = [(BinaryOp::GreaterOrEqual, numbers.clone().min()), (BinaryOp::LessOrEqual, numbers.max())];
            for (op, end) in ends.into_iter().filter(|_| !matches!(ty.sort(), Some(Sort::Text | Sort::Data(_)))) {
                let Some(end) = end.map(Term::from) else { continue };
                if solver.check(constraints, &[!old.clone().binary(op, end.clone())]) == Answer::Impossible {
                    constraints.push(unknown.clone().binary(op, end));
                }
            }
        }
        let held =
            symbols_of(state.relevant(system, &system.decisive).map(|it| it.1).chain(state.queues.iter().flatten()));
        constraints.retain(|it| it.size() <= 4 * LARGEST_KEPT && !it.mentions(|symbol| !held.contains(&symbol.id)));
    })
}

/// The truth of a condition, if the product's features alone settle it.
fn settled(condition: &Expr, product: &[bool]) -> Option<bool> {
    match &condition.kind {
        ExprKind::Feature(feature) => Some(product[feature.index()]),
        ExprKind::Unary(UnaryOp::Not, inner) => settled(inner, product).map(|truth| !truth),
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            let (sides, deciding) = ([left, right].map(|side| settled(side, product)), *op == BinaryOp::Or);
            if sides.contains(&Some(deciding)) { Some(deciding) } else { sides[0].and(sides[1]) }
        }
        _ => None,
    }
}

impl Survey {
    /// It looks only for the switches that are `wanted`.
    pub fn new(solver: &mut Solver, wanted: &dyn Fn(SwitchId) -> bool) -> Self {
        Self::within(solver, wanted, if solver.budget.time_limit().is_some() { u64::MAX } else { LAST_WORK })
    }

    /// For a run, whose time is for testing.
    pub fn quick(solver: &mut Solver) -> Self {
        Self::within(solver, &|_| true, LAST_WORK / 4)
    }

    fn within(solver: &mut Solver, wanted: &dyn Fn(SwitchId) -> bool, last_work: u64) -> Self {
        let system = solver.system;
        let mut survey = Self { reach: vec![Reach::Unknown; system.switches.len()], searches: Vec::new() };
        let mut open = FxHashSet::default();
        for switch in system.switch_ids().filter(|&switch| wanted(switch)) {
            match system.edge(switch).guard.as_ref().and_then(|guard| settled(guard, &system.product)) {
                Some(false) => survey.reach[switch.0] = Reach::Unreachable,
                _ => _ = open.insert(switch),
            }
        }
        // Those that a search came to, with no values for the way.
        let mut doubtful = FxHashSet::default();

        let mut first = Search::new(solver, Situation::start(system), Manner::default());
        let mut is_closed = survey.find(solver, &mut first, FIRST_WORK, &mut open, &mut doubtful);
        for most_values in MOST_VALUES {
            if !(open.is_empty() || is_closed && !first.is_lossy) {
                survey.refute(solver, most_values, &mut open);
            }
        }
        is_closed = is_closed || survey.find(solver, &mut first, last_work, &mut open, &mut doubtful);
        let mut is_proof = is_closed && !first.is_lossy;
        survey.searches.push(first);
        if is_closed && !is_proof {
            let mut second =
                Search::new(solver, Situation::start(system), Manner { is_exact: true, ..Manner::default() });
            is_proof = survey.find(solver, &mut second, last_work, &mut open, &mut doubtful) && !second.is_lossy;
            survey.searches.push(second);
        }
        open.difference(&doubtful).filter(|_| is_proof).for_each(|switch| survey.reach[switch.0] = Reach::Unreachable);
        survey
    }

    /// Gives whether the search has closed.
    fn find(
        &mut self,
        solver: &mut Solver,
        search: &mut Search,
        work: u64,
        open: &mut FxHashSet<SwitchId>,
        doubtful: &mut FxHashSet<SwitchId>,
    ) -> bool {
        let (position, mut steps) = (self.searches.len(), solver.work);
        !open.is_empty()
            && matches!(
                search.run(solver, work, &mut |arrival| {
                    steps += 2;
                    for switch in arrival.step.taken.switches() {
                        if !arrival.is_sure {
                            doubtful.insert(switch);
                        } else if open.remove(&switch) {
                            let (node, last, depth) = (arrival.node, arrival.step.taken, arrival.depth);
                            self.reach[switch.0] = Reach::Reached { search: position, node, last, depth, work: steps };
                        }
                    }
                    if open.is_empty() { Visit::Stop(Term::TRUE) } else { Visit::Keep(0) }
                }),
                Ending::Closed
            )
    }

    /// What a closed search of more states than there are does not find is not there.
    fn refute(&mut self, solver: &mut Solver, most_values: usize, open: &mut FxHashSet<SwitchId>) {
        let (mut search, mut missed) =
            (Search::new(solver, Situation::start(solver.system), Manner::default()), open.clone());
        search.widen = Some(widening(solver.system, most_values));
        let ending = search.run(solver, PROOF_WORK, &mut |arrival| {
            arrival.step.taken.switches().for_each(|switch| _ = missed.remove(&switch));
            if missed.is_empty() { Visit::Stop(Term::TRUE) } else { Visit::Keep(0) }
        });
        for switch in missed.into_iter().filter(|_| matches!(ending, Ending::Closed) && !search.is_lossy) {
            open.remove(&switch);
            self.reach[switch.0] = Reach::Unreachable;
        }
    }

    /// A shortest way from the start.
    pub fn path(&self, switch: SwitchId) -> Option<Vec<Move>> {
        let Reach::Reached { search, node, last, .. } = self.reach[switch.0] else { return None };
        Some(self.searches[search].path(node, last))
    }

    pub fn depth(&self, switch: SwitchId) -> Option<usize> {
        if let Reach::Reached { depth, .. } = self.reach[switch.0] { Some(depth) } else { None }
    }

    /// What to allow a search for it from some other state.
    pub fn work(&self, switch: SwitchId) -> u64 {
        5000 + if let Reach::Reached { work, .. } = self.reach[switch.0] { 4 * work } else { 0 }
    }

    pub fn is_unreachable(&self, switch: SwitchId) -> bool {
        matches!(self.reach[switch.0], Reach::Unreachable)
    }
}
