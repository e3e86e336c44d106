//! The step function: from a state and a set of products to successors, each with its products.

mod atomic;

use std::ops::Range;

use kindred_products::Sets;
use kindred_source::{Budget, Limit};

use crate::census::Newcomer;
use crate::code::{Status, Temp};
use crate::interpreter::Interpreter;
use crate::program::{Holder, Move, Problem, Program, Site, Then};
use crate::varying::{Known, Splitter};

/// From this size on, the buffer counts against the memory limit before it grows.
const LARGE_BUFFER_WORDS: usize = 1 << 20;

/// A state in the stepper's buffer, until the next [`Stepper::clear`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record(pub(crate) usize);

#[derive(Clone, Copy, Debug)]
pub struct Step<Set> {
    pub successor: Record,
    pub products: Set,
}

/// The steps listed so far, with their states.
#[derive(Clone, Copy)]
pub struct Successors<'a, Set> {
    pub steps: &'a [Step<Set>],
    words: &'a [u64],
    state_words: usize,
}

impl<'a, Set: Copy> Successors<'a, Set> {
    #[inline(always)]
    pub fn get(&self, step: usize) -> (&'a [u64], Set) {
        let Step { successor, products } = self.steps[step];
        (&self.words[successor.0..][..self.state_words], products)
    }
}

/// Something went wrong in a step. Unless it is a fault, the step is listed too.
#[derive(Clone, Copy, Debug)]
pub struct Failure<Set> {
    /// Its moves lead to the problem, and may go past it.
    pub record: Record,
    pub products: Set,
    pub problem: Problem,
}

/// A watched condition is true for these products, or evaluating it faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Observation<Set> {
    pub condition: usize,
    pub products: Set,
    pub fault: Option<Problem>,
}

pub struct Expansion<Set> {
    /// The products that have no step.
    pub stuck: Set,
    /// The steps before this one were made alone by a process that could go on so for ever. The
    /// caller must see that every cycle of such steps has a state that is also expanded in full.
    pub provisional_end: usize,
}

/// Why nothing that the stepper has listed since it was last asked can be used.
#[derive(Debug)]
pub enum Interruption {
    Outgrown(Vec<Newcomer>),
    Limit(Limit),
}

/// A step that is under way.
#[derive(Clone, Copy)]
pub(crate) struct Unfinished<Set> {
    pub record: Record,
    pub products: Set,
    pub holder: Holder,
    pub timeout: bool,
}

#[derive(Clone, Copy)]
struct SiteState<Set> {
    then: Then,
    /// `None` stands for all products.
    presence: Option<Set>,
    is_covered: bool,
}

pub struct Stepper<'p, S: Sets> {
    pub(crate) program: &'p Program<'p>,
    pub sets: S,
    /// What the expansions since the last [`clear`](Self::clear) have found.
    pub steps: Vec<Step<S::Set>>,
    pub failures: Vec<Failure<S::Set>>,
    pub(crate) unfinished: Vec<Unfinished<S::Set>>,
    pub(crate) offers: Vec<Step<S::Set>>,
    pub(crate) interpreter: Interpreter,
    #[cfg(feature = "native")]
    native: Option<&'p crate::native::Native>,
    sites: Vec<SiteState<S::Set>>,
    /// Records that continue an unfinished step, and that step's record.
    continuations: Vec<(Range<Record>, Record)>,
    observations: Vec<Observation<S::Set>>,
    loners: Vec<usize>,
    /// After so many paths through an atomic step, they may be merged.
    first_look: usize,
    parts: Known<S::Set>,
    budget: Budget,
    limit: Option<Limit>,
}

impl<'p, S: Sets> Stepper<'p, S> {
    pub fn new(program: &'p Program<'p>, mut sets: S, budget: &Budget) -> Self {
        let mut interpreter = Interpreter::new(program.words(), program.temps);
        let mut parts = Known::default();
        let mut splitter = Splitter { interpreter: &mut interpreter, sets: &mut sets, known: &mut parts };
        let mut known = rustc_hash::FxHashMap::default();
        let mut sites = Vec::with_capacity(program.sites.len());
        for site in &program.sites {
            let mut presence = None;
            for condition in &site.presence {
                let products =
                    *known.entry(std::ptr::from_ref(&**condition)).or_insert_with(|| splitter.satisfying(condition));
                presence = Some(presence.map_or(products, |earlier| splitter.sets.and(earlier, products)));
            }
            sites.push(SiteState { then: site.then, presence, is_covered: false });
        }
        Self {
            program,
            sets,
            steps: Vec::new(),
            failures: Vec::new(),
            unfinished: Vec::new(),
            offers: Vec::new(),
            interpreter,
            #[cfg(feature = "native")]
            native: None,
            sites,
            continuations: Vec::new(),
            observations: Vec::new(),
            loners: Vec::new(),
            first_look: atomic::FIRST_LOOK,
            parts,
            budget: budget.clone(),
            limit: None,
        }
    }

    /// For a caller who asks which moves are in the steps: paths through an atomic step are merged as late as may be.
    pub fn keeping_paths(self) -> Self {
        Self { first_look: atomic::MOST_PATHS, ..self }
    }

    pub fn program(&self) -> &'p Program<'p> {
        self.program
    }

    pub fn clear(&mut self) {
        self.interpreter.end = 0;
        self.interpreter.printed.clear();
        self.steps.clear();
        self.failures.clear();
        self.unfinished.clear();
        self.offers.clear();
        self.continuations.clear();
        #[cfg(feature = "native")]
        {
            self.native = self.program.native.get().and_then(Option::as_ref);
        }
    }

    /// The words in use since the last [`clear`](Self::clear).
    pub fn buffered(&self) -> usize {
        self.interpreter.end
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.interpreter.state_words + 1
    }

    #[inline(always)]
    fn make_room(&mut self, records: usize) {
        let needed = self.interpreter.end + records * self.stride();
        if needed > self.interpreter.words.len() {
            self.grow(needed);
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let len = needed + needed / 4;
        if len >= LARGE_BUFFER_WORDS {
            // The next growth must fit too, since the caller can stop only after this one.
            self.limit = self.limit.or(self.budget.check_room(len as u64 * 4).err());
        }
        self.interpreter.words.resize(len, 0);
    }

    /// A new record, for the caller to write a state in.
    #[inline(always)]
    pub fn new_source(&mut self) -> (Record, &mut [u64]) {
        self.make_room(1);
        let start = self.interpreter.end;
        self.interpreter.end += self.stride();
        (Record(start), &mut self.interpreter.words[start..start + self.interpreter.state_words])
    }

    pub fn load(&mut self, state: &[u64]) -> Record {
        let (record, words) = self.new_source();
        words.copy_from_slice(state);
        record
    }

    #[inline(always)]
    pub fn state(&self, record: Record) -> &[u64] {
        &self.interpreter.words[record.0..record.0 + self.interpreter.state_words]
    }

    /// The steps and their states, beside the set operations.
    #[inline(always)]
    pub fn successors<'s>(&'s mut self) -> (Successors<'s, S::Set>, &'s mut S) {
        (
            Successors {
                steps: &self.steps,
                words: &self.interpreter.words,
                state_words: self.interpreter.state_words,
            },
            &mut self.sets,
        )
    }

    /// Ask after each call that lists steps, before using them.
    #[inline(always)]
    pub fn interruption(&mut self) -> Result<(), Interruption> {
        if !self.interpreter.newcomers.is_empty() {
            return Err(Interruption::Outgrown(std::mem::take(&mut self.interpreter.newcomers)));
        }
        self.limit.take().map_or(Ok(()), |limit| Err(Interruption::Limit(limit)))
    }

    /// Lists the initial states as steps.
    pub fn start(&mut self, products: S::Set) {
        let (source, words) = self.new_source();
        words.fill(0);
        self.run_deferred(0, source, products, false);
    }

    /// Lists every step that some of the products can take, in the same order every time.
    #[inline(always)]
    pub fn expand(&mut self, source: Record, products: S::Set) -> S::Set {
        let mut stuck = self.take_steps(self.program.directory.all_moves(), source, products, false);
        if stuck != S::EMPTY && self.program.has_timeout {
            stuck = self.take_steps(self.program.directory.all_moves(), source, stuck, true);
        }
        stuck
    }

    /// Like [`expand`](Self::expand), but for each product only the steps of the first process that can move alone.
    #[inline(always)]
    pub fn expand_reduced(&mut self, source: Record, mut products: S::Set) -> Expansion<S::Set> {
        let mut provisional_end = self.steps.len();
        if let Some(may_spin) = &self.program.may_spin {
            self.report(self.program.directory.loners(), source, products);
            let mut loners = std::mem::take(&mut self.loners);
            loners.clear();
            loners.extend(self.observations.iter().map(|observation| observation.condition));
            for &process in &loners {
                let first = self.steps.len();
                self.take_steps(process..process + 1, source, products, false);
                for index in first..self.steps.len() {
                    products = self.sets.minus(products, self.steps[index].products);
                }
                if may_spin[process] && self.steps.len() > first {
                    provisional_end = self.steps.len();
                }
                if products == S::EMPTY {
                    break;
                }
            }
            self.loners = loners;
        }
        let stuck = if products == S::EMPTY { products } else { self.expand(source, products) };
        Expansion { stuck, provisional_end }
    }

    /// Whether having no step here is no deadlock.
    pub fn is_at_rest(&mut self, source: Record) -> bool {
        self.report(self.program.directory.at_rest(), source, self.sets.all());
        !self.observations.is_empty()
    }

    /// The conditions of a watched group that are true, or fault, for some of the products.
    #[inline]
    pub fn observe(&mut self, group: usize, source: Record, products: S::Set) -> &[Observation<S::Set>] {
        self.report(self.program.directory.watch(group), source, products);
        &self.observations
    }

    /// Divides the products by the value of one watched expression.
    #[inline]
    pub fn evaluate(
        &mut self,
        (group, position): (usize, usize),
        source: Record,
        products: S::Set,
        parts: &mut Vec<(Result<i32, Problem>, S::Set)>,
    ) {
        let (program, interpreter) = (self.program, &mut self.interpreter);
        let outcome = |value, status: Status| status.problem().map_or(Ok(value), |it| Err(program.problems[it]));
        let value = &program.watched[group][position];
        interpreter.read_from(source.0);
        parts.clear();
        if value.is_featured {
            let split = Splitter { interpreter, sets: &mut self.sets, known: &mut self.parts }.split(
                value,
                Status::FINE,
                products,
            );
            parts.extend(split.into_iter().map(|((value, status), products)| (outcome(value, status), products)));
        } else {
            parts.push((outcome(interpreter.evaluate(value), interpreter.status), products));
        }
    }

    #[inline]
    fn report(&mut self, routine: usize, source: Record, products: S::Set) {
        let end = self.interpreter.end;
        self.observations.clear();
        self.run(routine..routine + 1, source, products, false);
        self.interpreter.end = end;
    }

    /// Gives the products that have no step.
    #[inline(always)]
    pub(crate) fn take_steps(
        &mut self,
        routines: Range<usize>,
        source: Record,
        products: S::Set,
        timeout: bool,
    ) -> S::Set {
        let stuck = self.run(routines, source, products, timeout);
        if !self.unfinished.is_empty() {
            self.finish_steps(source);
        }
        stuck
    }

    /// Runs routines and sorts their records. Gives the products that have none.
    #[inline(always)]
    pub(crate) fn run(&mut self, routines: Range<usize>, source: Record, products: S::Set, timeout: bool) -> S::Set {
        self.make_room(self.program.most_records);
        let start = self.interpreter.end;
        self.execute(routines, source, timeout);
        self.sort(start, source, products, timeout)
    }

    #[inline(always)]
    fn execute(&mut self, routines: Range<usize>, source: Record, timeout: bool) {
        #[cfg(feature = "native")]
        if let Some(native) = self.native {
            let Interpreter { words, end, .. } = &mut self.interpreter;
            // SAFETY: the code is this program's, `source` is a complete record, and `run` has made
            // room after `end` for as many records as these routines can append.
            if let Some(new_end) = unsafe { native.run(routines.clone(), words, source.0, *end, timeout) } {
                *end = new_end;
                return;
            }
        }
        self.interpret(routines, source, timeout);
    }

    fn interpret(&mut self, routines: Range<usize>, source: Record, timeout: bool) {
        self.interpreter.temps[Temp::TIMEOUT.0 as usize] = timeout.into();
        self.interpreter.read_from(source.0);
        for routine in &self.program.routines[routines] {
            let outcome = self.interpreter.run(routine);
            debug_assert!(outcome.is_ok(), "only deferred routines choose");
        }
    }

    #[inline(always)]
    fn sort(&mut self, start: usize, source: Record, products: S::Set, timeout: bool) -> S::Set {
        // The guards are joined first: there are few different ones, and often they cover everything.
        let (mut moved, stride, end) = (S::EMPTY, self.stride(), self.interpreter.end);
        let mut offset = start;
        while offset < end {
            let (record, tag) = (Record(offset), self.interpreter.words[offset + stride - 1]);
            offset += stride;
            let (site, status) = (&mut self.sites[tag as u32 as usize], Status((tag >> 32) as u32));
            let mut moving = products;
            if let Some(presence) = site.presence {
                moving = self.sets.and(products, presence);
                if moving == S::EMPTY {
                    continue;
                }
            }
            site.is_covered = true;
            let (then, mut guard) = (site.then, site.presence.unwrap_or(self.sets.all()));
            if then == Then::Stop && status == Status::FINE {
                self.steps.push(Step { successor: record, products: moving });
            } else if let (Then::Continue(holder), Status::FINE) = (then, status) {
                self.unfinished.push(Unfinished {
                    record,
                    products: moving,
                    holder,
                    timeout: timeout && holder.is_indivisible,
                });
            } else {
                guard = self.sort_unusual(then, status, (source, record), moving, timeout);
            }
            moved = self.sets.or(moved, guard);
        }
        self.sets.minus(products, moved)
    }

    /// Gives the products that have moved.
    #[inline(never)]
    fn sort_unusual(
        &mut self,
        then: Then,
        status: Status,
        (source, record): (Record, Record),
        products: S::Set,
        timeout: bool,
    ) -> S::Set {
        let problem = status.problem().map(|problem| self.program.problems[problem]);
        match then {
            Then::Defer(routine) => return self.run_deferred(routine as usize, source, products, timeout),
            Then::Report(condition) => {
                self.observations.push(Observation { condition: condition as usize, products, fault: problem });
                return products;
            }
            _ if status.is_fault() => {}
            Then::Stop => self.steps.push(Step { successor: record, products }),
            Then::Offer(_) => self.offers.push(Step { successor: record, products }),
            Then::Continue(holder) => {
                self.unfinished.push(Unfinished { record, products, holder, timeout: timeout && holder.is_indivisible })
            }
        }
        self.failures.extend(problem.map(|problem| Failure { record, products, problem }));
        products
    }

    /// Runs the routine from its start for each way of answering its choices. Gives the products that have moved.
    fn run_deferred(&mut self, routine: usize, source: Record, products: S::Set, timeout: bool) -> S::Set {
        let (mut moved, mut ways) = (S::EMPTY, vec![(Vec::new(), products)]);
        for round in 1u64.. {
            let Some((answers, products)) = ways.pop() else { break };
            if self.is_over_budget(round) {
                break;
            }
            self.make_room(self.program.most_records);
            let (start, printed) = (self.interpreter.end, self.interpreter.printed.len());
            self.interpreter.temps[Temp::TIMEOUT.0 as usize] = timeout.into();
            self.interpreter.read_from(source.0);
            self.interpreter.answers.clone_from(&answers);
            if let Err(question) = self.interpreter.run(&self.program.deferred[routine]) {
                let status = self.interpreter.status;
                let parts =
                    Splitter { interpreter: &mut self.interpreter, sets: &mut self.sets, known: &mut self.parts }
                        .split(question, status, products);
                ways.extend(
                    parts.into_iter().rev().map(|(outcome, products)| ([&[outcome], &answers[..]].concat(), products)),
                );
                self.interpreter.end = start;
                self.interpreter.printed.truncate(printed);
            } else {
                let stuck = self.sort(start, source, products, timeout);
                let moving = self.sets.minus(products, stuck);
                moved = self.sets.or(moved, moving);
            }
        }
        moved
    }

    fn is_over_budget(&mut self, round: u64) -> bool {
        if round.is_multiple_of(64) {
            self.limit = self.limit.or(self.budget.check().err());
        }
        self.limit.is_some()
    }

    /// The place in the code that listed the record.
    #[inline]
    pub fn site(&self, record: Record) -> usize {
        self.interpreter.words[record.0 + self.interpreter.state_words] as u32 as usize
    }

    /// The records of a step, from its last back to its first.
    pub(crate) fn lineage(&self, record: Record) -> impl Iterator<Item = Record> {
        std::iter::successors(Some(record), |record| {
            let (records, earlier) =
                self.continuations.get(self.continuations.partition_point(|(it, _)| it.end <= *record))?;
            records.contains(record).then_some(*earlier)
        })
    }

    /// The moves of a step, last first. They are one product's if the expansion was for one product.
    pub fn moves_backwards(&self, record: Record) -> impl Iterator<Item = Move> {
        self.lineage(record).flat_map(|record| self.own_moves(record).iter().rev().copied())
    }

    pub(crate) fn own_moves(&self, record: Record) -> &'p [Move] {
        &self.site_of(record).moves
    }

    #[inline]
    pub(crate) fn site_of(&self, record: Record) -> &'p Site {
        &self.program.sites[self.site(record)]
    }

    pub fn moves(&self, record: Record) -> Vec<Move> {
        let mut moves: Vec<Move> = self.moves_backwards(record).collect();
        moves.reverse();
        moves.shrink_to_fit();
        moves
    }

    /// What the step prints, in a program compiled for [`Purpose::Walk`](crate::Purpose::Walk).
    pub fn output(&self, record: Record) -> String {
        let (printed, mut output) = (&self.interpreter.printed, String::new());
        for record in self.lineage(record).collect::<Vec<_>>().into_iter().rev() {
            let own = printed[printed.partition_point(|it| it.0 < record.0)..].iter().take_while(|it| it.0 == record.0);
            own.for_each(|(_, text, values)| self.program.print(*text, values, &mut output));
        }
        output
    }

    /// Whether the step stands for one that never ends. Its moves then lead into the loop.
    pub fn is_endless(&self, record: Record) -> bool {
        self.site(record) == 0
    }

    /// The moves that some product has made in any step listed so far.
    pub fn covered(&self) -> impl Iterator<Item = Move> {
        let covered = self.program.sites.iter().zip(&self.sites).filter(|(_, state)| state.is_covered);
        covered.flat_map(|(site, _)| site.moves.iter().copied())
    }
}
