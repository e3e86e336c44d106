//! The steps of a network: offers are combined, and then carried out.

use std::mem::take;
use std::ops::Range;

use kindred_model::{Control, Mark, Presentation, Quorum, Synchronisation};
use kindred_products::Sets;
use kindred_source::Limit;

use super::{Bound, Network, Update};
use crate::program::{Move, Problem, Then};
use crate::stepper::{Record, Step};

/// One state has at most this many steps.
const MOST_WAYS: usize = 1 << 22;
const NONE: u32 = u32::MAX;

/// A step, for the values of the clocks that pass its guard and then the invariants of its target.
#[derive(Clone, Debug)]
pub struct Jump<Set> {
    pub products: Set,
    /// If there is one, it stands for the problem alone, and has no target.
    pub problem: Option<Problem>,
    guard: Range<u32>,
    updates: Range<u32>,
    target: Range<u32>,
    moves: Range<u32>,
}

/// The steps of one state, in the same order every time.
#[derive(Debug)]
pub struct Jumps<Set> {
    pub list: Vec<Jump<Set>>,
    bounds: Vec<Bound>,
    updates: Vec<Update>,
    words: Vec<u64>,
    /// Only kept if asked for.
    moves: Option<Vec<Move>>,
}

impl<Set> Default for Jumps<Set> {
    fn default() -> Self {
        Self { list: Vec::new(), bounds: Vec::new(), updates: Vec::new(), words: Vec::new(), moves: None }
    }
}

#[inline]
fn part<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}

/// The range of what `add` appends.
#[inline]
fn appended<T>(all: &mut Vec<T>, add: impl FnOnce(&mut Vec<T>)) -> Range<u32> {
    let start = all.len() as u32;
    add(all);
    start..all.len() as u32
}

impl<Set> Jumps<Set> {
    /// An empty list that also keeps who moves.
    pub fn with_moves() -> Self {
        Self { moves: Some(Vec::new()), ..Self::default() }
    }

    pub fn guard(&self, jump: &Jump<Set>) -> &[Bound] {
        part(&self.bounds, &jump.guard)
    }

    pub fn updates(&self, jump: &Jump<Set>) -> &[Update] {
        part(&self.updates, &jump.updates)
    }

    pub fn target(&self, jump: &Jump<Set>) -> &[u64] {
        part(&self.words, &jump.target)
    }

    pub fn moves(&self, jump: &Jump<Set>) -> &[Move] {
        part(self.moves.as_deref().unwrap_or_default(), &jump.moves)
    }

    fn clear(&mut self) {
        self.list.clear();
        self.bounds.clear();
        self.updates.clear();
        self.words.clear();
        self.moves.iter_mut().for_each(Vec::clear);
    }
}

/// An edge that is ready to synchronise, or a step that the code has made alone.
struct Offer<Set> {
    record: Record,
    products: Set,
    /// In `Combiner::bounds`.
    guard: Range<u32>,
    process: usize,
    kind: OfferKind,
    /// The next offer at the same port.
    next: u32,
}

#[derive(Clone, Copy)]
enum OfferKind {
    Join { routine: usize },
    Made,
    Failed(Problem),
}

#[derive(Clone, Copy)]
enum Item {
    Takes(u32),
    Needs(Bound),
}

/// A combination of offers, as the last link of a chain of items.
#[derive(Clone, Copy)]
struct Way<Set> {
    products: Set,
    last: u32,
    priority: i32,
}

pub(super) struct Combiner<Set> {
    /// By port: the synchronisations that need an offer there before all else.
    led: Vec<Vec<u32>>,
    /// Those that need no offer in particular.
    leaderless: Vec<u32>,
    /// By port.
    first: Vec<u32>,
    ports: Vec<u32>,
    offers: Vec<Offer<Set>>,
    bounds: Vec<Bound>,
    links: Vec<(Item, u32)>,
    ways: Vec<Way<Set>>,
    /// Spare lists, so that a step allocates nothing.
    taken: Vec<u32>,
    frontier: Vec<Step<Set>>,
}

impl<Set: Copy + Eq> Combiner<Set> {
    pub fn new(synchronisations: &[Synchronisation]) -> Self {
        let parties = synchronisations.iter().flat_map(|it| &it.parties);
        let ports = parties.map(|party| party.port as usize + 1).max().unwrap_or(0);
        let (mut led, mut leaderless) = (vec![Vec::new(); ports], Vec::new());
        for (index, synchronisation) in (0..).zip(synchronisations) {
            let leader = synchronisation.parties.iter().find(|party| party.quorum == Quorum::One);
            leader.map_or(&mut leaderless, |party| &mut led[party.port as usize]).push(index);
        }
        let (first, (ports, offers, bounds, links, ways, taken, frontier)) = (vec![NONE; ports], Default::default());
        Self { led, leaderless, first, ports, offers, bounds, links, ways, taken, frontier }
    }

    /// Last first.
    fn items(&self, way: Way<Set>) -> impl Iterator<Item = Item> {
        std::iter::successors(self.links.get(way.last as usize), |link| self.links.get(link.1 as usize)).map(|it| it.0)
    }

    fn takers(&self, way: Way<Set>) -> impl Iterator<Item = u32> {
        self.items(way).filter_map(|item| if let Item::Takes(offer) = item { Some(offer) } else { None })
    }

    fn has_process(&self, way: Way<Set>, process: usize) -> bool {
        self.takers(way).any(|offer| self.offers[offer as usize].process == process)
    }

    fn guard(&self, way: Way<Set>, bounds: &mut Vec<Bound>) {
        for item in self.items(way) {
            match item {
                Item::Takes(offer) => bounds.extend(part(&self.bounds, &self.offers[offer as usize].guard)),
                Item::Needs(bound) => bounds.push(bound),
            }
        }
    }

    fn linked(&mut self, way: Way<Set>, item: Item) -> Way<Set> {
        self.links.push((item, way.last));
        Way { last: self.links.len() as u32 - 1, ..way }
    }

    fn join<S: Sets<Set = Set>>(&mut self, way: Way<Set>, offer: u32, sets: &mut S) {
        let products = sets.and(way.products, self.offers[offer as usize].products);
        if products != S::EMPTY {
            let way = self.linked(Way { products, ..way }, Item::Takes(offer));
            self.ways.push(way);
        }
    }

    /// Narrows the ways from `start` on to where a rival with these products and this guard is not enabled.
    fn unless<S: Sets<Set = Set>>(&mut self, start: usize, rivals: Set, guard: Range<u32>, sets: &mut S) {
        let end = self.ways.len();
        for index in start..end {
            let mut way = self.ways[index];
            let others = sets.minus(way.products, rivals);
            self.ways.extend((others != S::EMPTY).then_some(Way { products: others, ..way }));
            way.products = sets.and(way.products, rivals);
            for position in guard.clone() {
                if way.products == S::EMPTY || self.links.len() > MOST_WAYS {
                    break;
                }
                let bound = self.bounds[position as usize];
                let failing = self.linked(way, Item::Needs(bound.negated()));
                self.ways.push(failing);
                way = self.linked(way, Item::Needs(bound));
            }
        }
        self.ways.drain(start..end);
    }

    /// Appends a way for each combination of offers that makes the synchronisation.
    fn combine<S: Sets<Set = Set>>(&mut self, synchronisation: &Synchronisation, products: Set, sets: &mut S) {
        let (start, parties) = (self.ways.len(), &synchronisation.parties);
        if parties.iter().any(|party| party.quorum == Quorum::One && self.first[party.port as usize] == NONE) {
            return;
        }
        self.ways.push(Way { products, last: NONE, priority: synchronisation.priority });
        for party in parties {
            let mut first = self.first[party.port as usize];
            while first != NONE && self.links.len() <= MOST_WAYS {
                let (end, process) = (self.ways.len(), self.offers[first as usize].process);
                let is_in_group = |offer: &Offer<Set>| party.quorum == Quorum::One || offer.process == process;
                let mut group = take(&mut self.taken);
                group.clear();
                while let Some(offer) = self.offers.get(first as usize).filter(|offer| is_in_group(offer)) {
                    group.push(std::mem::replace(&mut first, offer.next));
                }
                for index in start..end {
                    self.extend(self.ways[index], &group, party.quorum, sets);
                }
                self.ways.drain(start..end);
                self.taken = group;
            }
        }
        if parties.iter().all(|party| party.quorum == Quorum::AllReady) {
            let ways = take(&mut self.ways);
            self.ways = ways.into_iter().filter(|&way| self.takers(way).next().is_some()).collect();
        }
    }

    /// With [`Quorum::AllReady`], the offers are those of one process.
    fn extend<S: Sets<Set = Set>>(&mut self, way: Way<Set>, offers: &[u32], quorum: Quorum, sets: &mut S) {
        let mut can_stay_out = false;
        for &offer in offers {
            if !self.has_process(way, self.offers[offer as usize].process) {
                self.join(way, offer, sets);
                can_stay_out = true;
            }
        }
        if quorum == Quorum::AllReady {
            let start = self.ways.len();
            self.ways.push(way);
            for &offer in offers.iter().filter(|_| can_stay_out) {
                let Offer { products, ref guard, .. } = self.offers[offer as usize];
                self.unless(start, products, guard.clone(), sets);
            }
        }
    }

    /// Lists the parts of a jump in which none of the rivals can be taken. Each rival is products and a guard.
    pub fn narrow<S: Sets<Set = Set>>(
        &mut self,
        jump: &Jump<Set>,
        rivals: &[(Set, Vec<Bound>)],
        jumps: &mut Jumps<Set>,
        sets: &mut S,
    ) -> Result<(), Limit> {
        self.ways.clear();
        self.ways.push(Way { products: jump.products, last: NONE, priority: 0 });
        for (products, guard) in rivals {
            self.bounds.clone_from(guard);
            self.unless(0, *products, 0..guard.len() as u32, sets);
        }
        if self.links.len() > MOST_WAYS {
            return Err(Limit::Memory);
        }
        for &way in &self.ways {
            let guard = appended(&mut jumps.bounds, |bounds| {
                bounds.extend_from_within(jump.guard.start as usize..jump.guard.end as usize);
                self.guard(way, bounds);
            });
            jumps.list.push(Jump { products: way.products, guard, ..jump.clone() });
        }
        Ok(())
    }
}

impl<S: Sets> Network<'_, S> {
    /// Lists the initial states as steps. Their invariants are still to be tested.
    pub fn start(&mut self, products: S::Set, jumps: &mut Jumps<S::Set>) {
        jumps.clear();
        self.stepper.clear();
        self.stepper.start(products);
        for failure in take(&mut self.stepper.failures) {
            self.list(failure.record, failure.products, Some(failure.problem), (0..0, 0..0), jumps);
        }
        for step in take(&mut self.stepper.steps) {
            self.list(step.successor, step.products, None, (0..0, 0..0), jumps);
        }
        let program = self.stepper.program;
        for (process, slot) in program.model.processes.iter().zip(&program.layout.slots) {
            let (machine, count) = (&program.model[process.machine], jumps.list.len());
            for (location, _) in machine.locations.iter().enumerate().filter(|(_, it)| it.has(Mark::Start)) {
                let (word, keep, bits) = slot.counter.patch(0, location as i32 + 1);
                for index in 0..count {
                    let jump = jumps.list[index].clone();
                    if jumps.list.len() > MOST_WAYS {
                        self.limit = Some(Limit::Memory);
                    } else if jump.problem.is_none() {
                        let copied = jump.target.start as usize..jump.target.end as usize;
                        let target = appended(&mut jumps.words, |words| words.extend_from_within(copied));
                        let word = &mut jumps.words[(target.start + word) as usize];
                        *word = *word & keep | bits;
                        jumps.list.push(Jump { target, ..jump });
                    }
                }
            }
        }
    }

    /// Runs the code of all processes, and notes what they offer.
    fn collect_offers(&mut self, state: &[u64], products: S::Set) -> Record {
        let source = self.load(state);
        let Self { stepper, combiner, compiled, .. } = self;
        stepper.take_steps(stepper.program.directory.all_moves(), source, products, false);
        combiner.ports.drain(..).for_each(|port| combiner.first[port as usize] = NONE);
        combiner.offers.clear();
        combiner.bounds.clear();
        combiner.links.clear();
        combiner.ways.clear();

        let mut add = |record: Record, products, kind| {
            let first = stepper.lineage(record).last().unwrap_or(record);
            let (site, mut passes) = (stepper.site_of(first), true);
            let guard =
                appended(&mut combiner.bounds, |bounds| passes = site.test.gather(stepper.state(first), bounds));
            let (process, index) = (site.moves[0].process, combiner.offers.len() as u32);
            let mut next = NONE;
            match kind {
                _ if !passes => return,
                OfferKind::Join { .. } => {
                    let port = site.operand.map_or(0, |port| port.read(stepper.state(record))) as u32;
                    let Some(first) = combiner.first.get_mut(port as usize) else { return };
                    combiner.ports.extend((*first == NONE).then_some(port));
                    next = std::mem::replace(first, index);
                }
                _ => {
                    let way = combiner.linked(Way { products, last: NONE, priority: 0 }, Item::Takes(index));
                    combiner.ways.push(way);
                }
            }
            combiner.offers.push(Offer { record, products, guard, process, kind, next });
        };
        stepper.steps.iter().for_each(|step| add(step.successor, step.products, OfferKind::Made));
        stepper.failures.iter().for_each(|it| add(it.record, it.products, OfferKind::Failed(it.problem)));
        // Backwards, so that each port lists them in the order of the processes.
        for step in stepper.offers.iter().rev() {
            let Then::Offer(join) = stepper.site_of(step.successor).then else { unreachable!("it is an offer") };
            add(step.successor, step.products, OfferKind::Join { routine: compiled.first_join + join as usize });
        }
        source
    }

    fn combine_offers(&mut self, products: S::Set, is_wanted: impl Fn(&Synchronisation) -> bool) {
        let Self { stepper, combiner, synchronisations, .. } = self;
        let (led, leaderless, ports) =
            (take(&mut combiner.led), take(&mut combiner.leaderless), take(&mut combiner.ports));
        for &index in ports.iter().rev().flat_map(|&port| &led[port as usize]).chain(&leaderless) {
            if is_wanted(&synchronisations[index as usize]) {
                combiner.combine(&synchronisations[index as usize], products, &mut stepper.sets);
            }
        }
        (combiner.led, combiner.leaderless, combiner.ports) = (led, leaderless, ports);
    }

    pub(super) fn urgent_products(&mut self, state: &[u64], products: S::Set) -> S::Set {
        self.collect_offers(state, products);
        self.combiner.ways.clear();
        self.combine_offers(products, |synchronisation| synchronisation.is_urgent);
        self.combiner.ways.iter().fold(S::EMPTY, |all, way| self.stepper.sets.or(all, way.products))
    }

    /// The processes of a way. A rendezvous on a channel is one offer of two.
    fn movers(&self, way: Way<S::Set>) -> impl Iterator<Item = usize> {
        let records = self.combiner.takers(way).map(|offer| self.combiner.offers[offer as usize].record);
        records.flat_map(|record| self.stepper.moves_backwards(record)).map(|taken| taken.process)
    }

    pub fn jumps(&mut self, state: &[u64], products: S::Set, jumps: &mut Jumps<S::Set>) {
        jumps.clear();
        let source = self.collect_offers(state, products);
        self.combine_offers(products, |_| true);

        let mut ways = take(&mut self.combiner.ways);
        let is_committed = |process: usize| {
            self.location(state, process).is_some_and(|at| self.urgency[process][at] == Some(Mark::Committed))
        };
        if (0..self.urgency.len()).any(is_committed) {
            ways.retain(|&way| self.movers(way).any(is_committed));
        }
        if self.combiner.links.len() > MOST_WAYS {
            self.limit = Some(Limit::Memory);
            ways.clear();
        }
        let mut ranks = Vec::new();
        for &way in &ways {
            self.carry_out(way, source, jumps);
            if self.has_priorities {
                let highest = self.movers(way).filter_map(|process| self.ranks.get(process).copied()).max();
                ranks.resize(jumps.list.len(), (way.priority, highest.unwrap_or(0)));
            }
        }
        self.combiner.ways = ways;
        if ranks.windows(2).any(|pair| pair[0] != pair[1]) {
            self.limit = self.give_way(state, products, &ranks, jumps).err().or(self.limit);
        }
    }

    fn carry_out(&mut self, way: Way<S::Set>, source: Record, jumps: &mut Jumps<S::Set>) {
        let (mut taken, mut frontier) = (take(&mut self.combiner.taken), take(&mut self.combiner.frontier));
        taken.clear();
        frontier.clear();
        taken.extend(self.combiner.takers(way));
        let guard = appended(&mut jumps.bounds, |bounds| self.combiner.guard(way, bounds));
        let moves = jumps.moves.as_mut().map_or(0..0, |moves| appended(moves, |moves| self.add_moves(&taken, moves)));
        let parts = || (guard.clone(), moves.clone());

        frontier.push(Step { successor: source, products: way.products });
        for &offer in taken.iter().rev() {
            let Offer { record, kind, .. } = self.combiner.offers[offer as usize];
            match kind {
                OfferKind::Made => frontier[0].successor = record,
                OfferKind::Failed(problem) => {
                    frontier.clear();
                    self.list(record, way.products, Some(problem), parts(), jumps);
                }
                OfferKind::Join { routine } => {
                    self.stepper.steps.clear();
                    self.stepper.failures.clear();
                    for step in frontier.drain(..) {
                        self.stepper.take_steps(routine..routine + 1, step.successor, step.products, false);
                    }
                    std::mem::swap(&mut frontier, &mut self.stepper.steps);
                    for failure in &self.stepper.failures {
                        self.list(failure.record, failure.products, Some(failure.problem), parts(), jumps);
                    }
                }
            }
        }
        frontier.iter().for_each(|step| self.list(step.successor, step.products, None, parts(), jumps));
        (self.combiner.taken, self.combiner.frontier) = (taken, frontier);
    }

    /// Where edges are shown as transitions, those that only work out the effects of one are left out.
    fn add_moves(&self, taken: &[u32], moves: &mut Vec<Move>) {
        let model = self.stepper.program.model;
        for &offer in taken.iter().rev() {
            let mut is_hidden = false;
            for each in self.stepper.moves(self.combiner.offers[offer as usize].record) {
                moves.extend((!is_hidden).then_some(each));
                is_hidden =
                    model.presentation != Presentation::Statements && each.edge(model).control == Control::Indivisible;
            }
        }
    }

    #[inline]
    fn list(
        &self,
        record: Record,
        products: S::Set,
        problem: Option<Problem>,
        (guard, moves): (Range<u32>, Range<u32>),
        jumps: &mut Jumps<S::Set>,
    ) {
        let (mut jump, layout) =
            (Jump { products, problem, guard, updates: 0..0, target: 0..0, moves }, &self.stepper.program.layout);
        if problem.is_none() {
            let (words, fields) = (self.stepper.state(record), layout.updates);
            jump.target = appended(&mut jumps.words, |all| all.extend(&words[..layout.discrete_words]));
            jump.updates = appended(&mut jumps.updates, |updates| {
                for (word, mask) in fields.is_set.words() {
                    let mut bits = words[word as usize] & mask;
                    while bits != 0 {
                        let clock = (word * 64 + bits.trailing_zeros() - fields.is_set.bit) as i32;
                        let (source, value) = (fields.sources.read(words, clock), fields.values.read(words, clock));
                        updates.push(Update { clock: clock as u16, source: source as u16, value });
                        bits &= bits - 1;
                    }
                }
            });
        }
        jumps.list.push(jump);
    }
}
