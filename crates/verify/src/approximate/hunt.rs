//! One depth-first search for one goal, nested where it looks for cycles (after Schwoon and Esparza, TACAS 2005).
//!
//! A pair is entered again for the products that are new to it, so each product sees a plain nested
//! search. The products on the stack only shrink, and so those at its top have the whole of it as a run.

use kindred_products::Sets;
use kindred_source::{Budget, Progress};
use kindred_store::hash;
use rustc_hash::FxHashMap;

use super::marks::Marks;
use super::pairs::{Pair, Pairs};
use super::shortcut::shorten;
use crate::answer::Answer;
use crate::check::Settings;
use crate::halt::{Halt, trust};
use crate::search::NativeCode;
use crate::trace::{PathEnd, Replayer};

/// The budget is checked once in this many expansions.
const PATIENCE: u64 = 256;
/// About what a pair on the stack takes in [`Hunt::on_stack`].
const INDEX_BYTES: usize = 40;

/// In bytes.
#[derive(Clone, Copy)]
pub struct Room {
    pub table: u64,
    pub stack: u64,
    pub may_grow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Outer,
    /// The outer search is done with this accepting pair, and the inner one has started from it.
    Seed,
    Inner,
}

#[derive(Clone, Copy)]
struct Frame {
    /// Its position among the entries. Those after it, up to the next frame's, are its untried successors.
    entry: usize,
    phase: Phase,
    /// The deepest accepting frame up to this one.
    accepting: Option<usize>,
}

pub struct Hunt<'a, S: Sets> {
    pairs: Pairs<'a, S>,
    replayer: Replayer<'a>,
    answer: &'a mut Answer<S::Set>,
    marks: Marks,
    /// The entries: their pairs one after another, and their products.
    words: Vec<u64>,
    products: Vec<S::Set>,
    frames: Vec<Frame>,
    /// The frames of the outer search by their hashes, if there is an automaton.
    on_stack: FxHashMap<u64, usize>,
    width: usize,
    expansions: u64,
    native_after: u64,
    room: Room,
    most_traces: usize,
    budget: &'a Budget,
}

impl<'a, S: Sets> Hunt<'a, S> {
    pub fn new(
        pairs: Pairs<'a, S>,
        replayer: Replayer<'a>,
        answer: &'a mut Answer<S::Set>,
        room: Room,
        settings: Settings,
        budget: &'a Budget,
    ) -> Self {
        let program = pairs.stepper.program();
        Self {
            pairs,
            replayer,
            answer,
            marks: Marks::new::<S>(room.table, room.may_grow),
            words: Vec::new(),
            products: Vec::new(),
            frames: Vec::new(),
            on_stack: FxHashMap::default(),
            width: program.words() + 1,
            expansions: 0,
            native_after: match settings.native {
                NativeCode::WhenWorthwhile => program.native_break_even(),
                NativeCode::AtOnce => 0,
                NativeCode::Never => u64::MAX,
            },
            room,
            most_traces: settings.traces,
            budget,
        }
    }

    /// Adds what it finds to the answer. Gives false if it has stopped for a larger table.
    pub fn run(mut self) -> Result<bool, Halt> {
        let outcome = self.search();
        self.answer.states = self.answer.states.max(self.marks.entries() as u64);
        match outcome {
            Err(Halt::Outgrown(newcomers, _)) => Err(Halt::Outgrown(newcomers, self.expansions)),
            other => other,
        }
    }

    fn search(&mut self) -> Result<bool, Halt> {
        self.pairs.start()?;
        self.absorb()?;
        while !self.products.is_empty() && self.answer.violating != self.pairs.stepper.sets.all() {
            if self.room.may_grow && self.marks.is_full() {
                return Ok(false);
            }
            match self.frames.last() {
                Some(&frame) if frame.entry + 1 == self.products.len() => self.leave(frame)?,
                parent => self.enter(parent.copied())?,
            }
        }
        Ok(true)
    }

    fn pair(&self, entry: usize) -> &Pair {
        &self.words[entry * self.width..][..self.width]
    }

    fn drop_entry(&mut self) {
        self.products.pop();
        self.words.truncate(self.words.len() - self.width);
    }

    fn stack_bytes(&self) -> u64 {
        let bytes = size_of_val(&self.words[..]) + size_of_val(&self.products[..]) + size_of_val(&self.frames[..]);
        (bytes + self.on_stack.len() * INDEX_BYTES) as u64
    }

    /// Makes a frame of the last entry, or drops it.
    fn enter(&mut self, parent: Option<Frame>) -> Result<(), Halt> {
        let (entry, depth) = (self.products.len() - 1, self.frames.len());
        let (key, accepting) = (hash(self.pair(entry).iter().copied()), parent.and_then(|parent| parent.accepting));
        let mut products = self.pairs.stepper.sets.minus(self.products[entry], self.answer.violating);
        if let Some(&start) = self.on_stack.get(&key)
            && accepting >= Some(start)
            && self.pair(self.frames[start].entry) == self.pair(entry)
        {
            self.record(PathEnd::Loop(start), products)?;
            products = S::EMPTY;
        }
        let phase = if parent.is_none_or(|parent| parent.phase == Phase::Outer) { Phase::Outer } else { Phase::Inner };
        if products == S::EMPTY || self.stack_bytes() > self.room.stack {
            self.drop_entry();
            return Ok(());
        }
        let mark = if phase == Phase::Outer { key } else { hash([key]) };
        self.products[entry] = self.marks.visit(mark, products, &mut self.pairs.stepper.sets);
        if self.products[entry] == S::EMPTY {
            self.drop_entry();
            return Ok(());
        }
        if phase == Phase::Outer && self.pairs.has_automaton() {
            self.on_stack.insert(key, depth);
        }
        let accepting = if self.pairs.accepts(self.pair(entry)) { Some(depth) } else { accepting };
        self.frames.push(Frame { entry, phase, accepting });
        self.expand(entry)
    }

    /// All successors of the last frame have been tried.
    fn leave(&mut self, frame: Frame) -> Result<(), Halt> {
        let depth = self.frames.len() - 1;
        if frame.phase == Phase::Outer && frame.accepting == Some(depth) {
            self.frames[depth].phase = Phase::Seed;
            return self.expand(frame.entry);
        }
        if frame.phase != Phase::Inner && self.pairs.has_automaton() {
            self.on_stack.remove(&hash(self.pair(frame.entry).iter().copied()));
        }
        self.frames.pop();
        self.drop_entry();
        Ok(())
    }

    fn expand(&mut self, entry: usize) -> Result<(), Halt> {
        if self.expansions.is_multiple_of(PATIENCE) {
            self.budget.check().and(trust(&self.pairs.stepper.sets))?;
            self.budget.report(Progress { unit: "states", done: self.marks.entries() as u64, waiting: 0 });
            if self.expansions >= self.native_after {
                self.pairs.stepper.program().go_native();
            }
        }
        self.expansions += 1;
        // Both searches must see the same edges, and in a family the reduction depends on who is asked.
        let reduces = S::WORDS == 0 || !self.pairs.has_automaton();
        self.pairs.expand(&self.words[entry * self.width..][..self.width], self.products[entry], reduces)?;
        self.absorb()
    }

    /// Takes over what an expansion has listed.
    fn absorb(&mut self) -> Result<(), Halt> {
        for &link in self.pairs.links.iter().rev() {
            self.words.extend(self.pairs.target(link));
            self.products.push(link.products);
        }
        std::mem::take(&mut self.pairs.symptoms).into_iter().try_for_each(|(end, products)| self.record(end, products))
    }

    /// The stack is a run that ends so for these products.
    #[cold]
    fn record(&mut self, end: PathEnd, products: S::Set) -> Result<(), Halt> {
        let sets = &mut self.pairs.stepper.sets;
        let news = sets.minus(products, self.answer.violating);
        let violating = sets.or(self.answer.violating, news);
        let unshown = self.answer.traces.iter().fold(news, |unshown, trace| sets.minus(unshown, trace.products));
        trust(sets)?;
        if unshown != S::EMPTY && self.answer.traces.len() < self.most_traces {
            let witness = sets.pick(unshown);
            match self.add_trace(end, witness) {
                Ok(()) | Err(Halt::Limit(_)) => {}
                Err(other) => return Err(other),
            }
        }
        self.answer.violating = violating;
        Ok(())
    }

    fn add_trace(&mut self, mut end: PathEnd, witness: S::Set) -> Result<(), Halt> {
        let (words, width, budget) = (&self.words, self.width, &self.budget.for_reporting());
        let mut stack: Vec<&Pair> = self.frames.iter().map(|frame| &words[frame.entry * width..][..width]).collect();
        // The way is shortened between these, which it must keep.
        let mut stops = vec![0];
        if let PathEnd::Loop(start) = end {
            stops.extend([start].into_iter().chain(self.frames.last().and_then(|frame| frame.accepting)));
            stack.push(stack[start]);
        }
        stops.extend(stack.len().checked_sub(1));
        let mut way: Vec<Box<Pair>> = stack.first().map(|&first| first.into()).into_iter().collect();
        for (leg, ends) in stops.windows(2).enumerate() {
            if let (1, PathEnd::Loop(start)) = (leg, &mut end) {
                *start = way.len() - 1;
            }
            way.extend(shorten(&mut self.pairs, &stack[ends[0]..=ends[1]], witness, budget)?);
        }
        let path = self.pairs.path(&way, end, witness)?;
        self.answer.traces.push(self.replayer.replay(path, witness, &self.pairs.stepper.sets, budget)?);
        Ok(())
    }
}
