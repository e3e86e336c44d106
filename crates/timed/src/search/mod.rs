//! Reachability for all products in one search over zones.
//!
//! Work on a zone is wasted if a larger one turns up later, so the order matters (Herbreteau and Tran,
//! FORMATS 2015). The search sweeps through the locations in the order of their edges, which lets the ways into a
//! state arrive before it is left, for zones and products alike. A step backward waits for the next sweep, unless
//! its zone covers one that has been expanded: that one must catch up with the other's descendants.

mod index;
mod quest;
mod table;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex};

use kindred_products::Sets;
use kindred_semantics::{Jumps, Problem};
use kindred_source::{Limit, Progress, deep_thread};

use crate::abstraction::Abstraction;
use crate::explorer::{Context, EXPANSIONS_BETWEEN_CHECKS, Explorer, hash, take};
use crate::zone::{Packed, Zone};
pub use quest::{Aim, ENDLESS, Quest, Seed, Spot, Tally};
use table::{Table, Ticket};

/// The budget is looked at after each state with more.
const MANY_JUMPS: usize = 1000;
/// The most zones that a thread takes at once, while there are other threads.
const BATCH: usize = 32;
pub const NO_NODE: u32 = u32::MAX;

/// A sweep, and a rank in it.
type Priority = (u32, u32);

struct Waiting {
    ticket: Ticket,
    zone: Packed,
    priority: Priority,
    /// Its position in the trail.
    node: u32,
}

pub struct Searched<Set> {
    /// By quest.
    pub tallies: Vec<Tally<Set>>,
    pub zones: u64,
    pub discrete_states: u64,
    pub transitions: u64,
    pub limit: Option<Limit>,
    /// For one product: the node that each came from, and the position of the jump.
    pub trail: Vec<(u32, u32)>,
}

impl<Set> Searched<Set> {
    /// The positions of the start and of the jumps that lead to a spot.
    pub fn path(&self, spot: Spot) -> Vec<u32> {
        let links = std::iter::successors(self.trail.get(spot.node as usize), |link| self.trail.get(link.0 as usize));
        let mut path: Vec<u32> = spot.jump.into_iter().chain(links.map(|link| link.1)).collect();
        path.reverse();
        path
    }
}

struct Board<Set> {
    queue: BTreeMap<Priority, VecDeque<Waiting>>,
    waiting: usize,
    busy: usize,
    idle: usize,
    expansions: u64,
    is_over: bool,
    /// By quest: the products for which it has found what it looks for.
    found: Vec<Set>,
    result: Searched<Set>,
}

struct Search<'a, S: Sets> {
    context: Context<'a>,
    abstraction: &'a Abstraction,
    quests: &'a [Quest<S::Set>],
    products: S::Set,
    keeps_trail: bool,
    table: Table,
    board: Mutex<Board<S::Set>>,
    has_changed: Condvar,
}

/// Goes on until every quest has found all its products, or there is no zone left.
pub fn search<S: Sets>(
    context: Context,
    abstraction: &Abstraction,
    quests: &[Quest<S::Set>],
    sets: &mut S,
) -> Searched<S::Set> {
    let products = quests.iter().fold(S::EMPTY, |all, quest| sets.or(all, quest.products));
    let tallies = quests.iter().map(|_| Tally::new(S::EMPTY)).collect();
    let result = Searched { tallies, zones: 0, discrete_states: 0, transitions: 0, limit: None, trail: Vec::new() };
    let found = vec![S::EMPTY; quests.len()];
    let board =
        Board { queue: BTreeMap::new(), waiting: 0, busy: 0, idle: 0, expansions: 0, is_over: false, found, result };
    let search = Search::<S> {
        context,
        abstraction,
        quests,
        products,
        keeps_trail: context.settings.traces > 0 && products != S::EMPTY && sets.pick(products) == products,
        table: Table::new(abstraction.format, context.program.discrete_words()),
        board: Mutex::new(board),
        has_changed: Condvar::new(),
    };
    let (mut first, settings, sets) = (Worker::new(&search, sets), context.settings, &*sets);
    let starts = first.explorer.starts();
    first.follow(&starts, &abstraction.origin(), products, (NO_NODE, (1, 0)));
    first.transitions = 0;
    if !first.work(1, if settings.threads > 1 { settings.warm_up } else { u64::MAX }) {
        std::thread::scope(|scope| {
            for _ in 1..settings.threads {
                let help = || {
                    let mut worker = Worker::new(&search, sets);
                    worker.work(BATCH, u64::MAX);
                    worker.finish();
                };
                // Without room for another thread, the others do its work.
                deep_thread().spawn_scoped(scope, help).ok();
            }
            first.work(BATCH, u64::MAX);
        });
    }
    first.finish();
    let (zones, discrete_states) = search.table.size();
    Searched { zones, discrete_states, ..search.board.into_inner().expect("no thread panics").result }
}

struct Worker<'a, S: Sets> {
    search: &'a Search<'a, S>,
    explorer: Explorer<'a, S>,
    tallies: Vec<Tally<S::Set>>,
    /// By quest: the products that it still looks for. Then all of those together.
    open: Vec<S::Set>,
    wanted: S::Set,
    /// Each with its link in the trail.
    admitted: Vec<(Waiting, u32)>,
    transitions: u64,
    after: Zone,
    settled: Zone,
    key: Vec<u64>,
}

impl<'a, S: Sets> Worker<'a, S> {
    fn new(search: &'a Search<'a, S>, sets: &S) -> Self {
        Self {
            search,
            explorer: Explorer::new(search.context, search.abstraction, sets, search.products),
            tallies: search.quests.iter().map(|_| Tally::new(S::EMPTY)).collect(),
            open: search.quests.iter().map(|quest| quest.products).collect(),
            wanted: search.products,
            admitted: Vec::new(),
            transitions: 0,
            after: search.abstraction.origin(),
            settled: search.abstraction.origin(),
            key: Vec::new(),
        }
    }

    /// Gives false if it has only paused, after `most` expansions.
    fn work(&mut self, batch_size: usize, most: u64) -> bool {
        let (mut batch, mut state, mut zone) = (Vec::new(), Vec::new(), self.search.abstraction.origin());
        let (context, mut limit, mut done) = (self.search.context, None, 0);
        loop {
            let wanted = if done < most { batch_size } else { 0 };
            if !self.exchange(&mut batch, wanted, limit) || batch.is_empty() {
                return wanted > 0;
            }
            for waiting in &batch {
                if done.is_multiple_of(EXPANSIONS_BETWEEN_CHECKS) {
                    limit = limit.or(context.spend(EXPANSIONS_BETWEEN_CHECKS).err());
                }
                done += 1;
                let products = self.search.table.claim::<S>(waiting.ticket, &mut state);
                let products = self.explorer.sets().and(products, self.wanted);
                if products != S::EMPTY && limit.is_none() {
                    zone.unpack(&waiting.zone);
                    if self.expand(&state, &zone, products, waiting) > MANY_JUMPS {
                        limit = limit.or(context.budget.check().err());
                    }
                }
            }
        }
    }

    /// Hands in what the last batch gave, and takes the next. Gives false when the search is over.
    fn exchange(&mut self, batch: &mut Vec<Waiting>, most: usize, limit: Option<Limit>) -> bool {
        let (search, expanded) = (self.search, batch.len());
        batch.clear();
        let shortfall = self.explorer.network.trust().err();
        let mut board = search.board.lock().expect("no thread panics");
        board.busy -= usize::from(expanded > 0);
        board.expansions += expanded as u64;
        if board.expansions % 4096 < expanded as u64 {
            search.context.budget.report(Progress {
                unit: "zones",
                done: board.expansions,
                waiting: board.waiting as u64,
            });
        }
        board.waiting += self.admitted.len();
        for (mut waiting, jump) in self.admitted.drain(..) {
            if search.keeps_trail {
                let parent = std::mem::replace(&mut waiting.node, board.result.trail.len() as u32);
                board.result.trail.push((parent, jump));
            }
            board.queue.entry(waiting.priority).or_default().push_back(waiting);
        }
        // A state whose steps were not all listed can look like a deadlock.
        if shortfall.is_some() || self.explorer.sets().is_exhausted() {
            self.tallies.fill_with(|| Tally::new(S::EMPTY));
        }
        let sets = self.explorer.sets();
        self.wanted = S::EMPTY;
        for (index, quest) in search.quests.iter().enumerate() {
            board.found[index] = sets.or(board.found[index], self.tallies[index].found);
            self.open[index] = sets.minus(quest.products, board.found[index]);
            self.wanted = sets.or(self.wanted, self.open[index]);
        }
        board.result.limit =
            board.result.limit.or(limit).or(shortfall).or(sets.is_exhausted().then_some(Limit::Memory));
        board.is_over |= self.wanted == S::EMPTY || board.result.limit.is_some();
        loop {
            board.is_over |= board.waiting == 0 && board.busy == 0;
            if board.is_over || board.waiting > 0 {
                break;
            }
            board.idle += 1;
            board = search.has_changed.wait(board).expect("no thread panics");
            board.idle -= 1;
        }
        let count =
            if board.is_over { 0 } else { most.min(board.waiting.div_ceil(search.context.settings.threads.max(1))) };
        while batch.len() < count {
            let mut first = board.queue.first_entry().expect("some zones wait");
            batch.extend(first.get_mut().pop_front());
            if first.get().is_empty() {
                first.remove();
            }
        }
        board.waiting -= count;
        board.busy += usize::from(count > 0);
        if board.idle > 0 && (board.is_over || board.waiting > 0) {
            search.has_changed.notify_all();
        }
        !board.is_over
    }

    fn finish(mut self) {
        let (result, sets) = (&mut self.search.board.lock().expect("no thread panics").result, self.explorer.sets());
        result.transitions += self.transitions;
        result.tallies.iter_mut().zip(self.tallies).for_each(|(all, own)| all.absorb(own, sets));
        if sets.is_exhausted() {
            result.tallies.fill_with(|| Tally::new(S::EMPTY));
            result.limit = Some(Limit::Memory);
        }
    }

    /// Gives the number of jumps that it has tried.
    fn expand(&mut self, state: &[u64], zone: &Zone, products: S::Set, waiting: &Waiting) -> usize {
        for ((quest, &open), tally) in self.search.quests.iter().zip(&self.open).zip(&mut self.tallies) {
            let products = self.explorer.sets().and(products, open);
            if products != S::EMPTY {
                quest.examine(&mut self.explorer, (state, zone, waiting.node), products, tally);
            }
        }
        let jumps = self.explorer.jumps(state);
        self.follow(&jumps, zone, products, (waiting.node, waiting.priority));
        jumps.list.len()
    }

    #[cold]
    fn meet(&mut self, problem: Problem, products: S::Set, spot: Spot) {
        for (quest, tally) in self.search.quests.iter().zip(&mut self.tallies) {
            quest.meet(problem, products, spot, tally, self.explorer.sets());
        }
    }

    fn follow(&mut self, jumps: &Jumps<S::Set>, zone: &Zone, products: S::Set, (node, (sweep, rank)): (u32, Priority)) {
        let (abstraction, mut parts) = (self.search.abstraction, Vec::new());
        for (position, jump) in (0..).zip(&jumps.list) {
            let (products, spot) =
                (self.explorer.sets().and(products, jump.products), Spot { node, jump: Some(position) });
            if products == S::EMPTY || !take(jumps, jump, zone, &mut self.after) {
                continue;
            }
            if let Some(problem) = jump.problem {
                self.meet(problem, products, spot);
                continue;
            }
            let target = (jumps.target(jump), hash(jumps.target(jump)));
            let place = self.explorer.place(target.0, target.1);
            for stay in &place.stays.list {
                let products = self.explorer.sets().and(products, stay.products);
                if products == S::EMPTY {
                    continue;
                }
                if let Some(fault) = stay.fault {
                    self.meet(fault, products, spot);
                    continue;
                }
                if place.stays.list.len() == 1 {
                    std::mem::swap(&mut self.settled, &mut self.after);
                } else {
                    self.settled.clone_from(&self.after);
                }
                if !place.settle(stay, &mut self.settled) {
                    continue;
                }
                self.transitions += 1;
                loop {
                    abstraction.split(&mut self.settled, &mut parts);
                    abstraction.key(&self.settled, &place.limits, &mut self.key);
                    if let Some(admission) = self.search.table.insert(target, &self.key, products, self.explorer.sets())
                    {
                        abstraction.shorten(&mut self.settled, &place.limits);
                        let priority = (sweep + u32::from(place.rank <= rank && !admission.overtakes), place.rank);
                        let waiting = Waiting { ticket: admission.ticket, zone: self.settled.pack(), priority, node };
                        self.admitted.push((waiting, position));
                    }
                    let Some(part) = parts.pop() else { break };
                    self.settled = part;
                }
            }
        }
    }
}
