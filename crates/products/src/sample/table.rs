//! The rows of a covering array, and which tuples of literals they cover never or just once.
//!
//! Tuples are bits. A *line* holds all the tuples that share every literal but one, so a row is compared with 64
//! tuples at a time. A tuple of t literals is on t lines, and its copies always agree. For t = 1, each literal has a
//! line of one bit.

use std::ops::Range;

use kindred_source::{Budget, Limit};

use super::Strength;
use crate::{Lit, Var};

/// A sample that cannot afford this many rows is not begun.
const FEWEST_ROWS: u64 = 200;

/// A set of literals. As a row of the array it is a whole model.
#[derive(Clone, Default)]
pub(super) struct Row(Vec<u64>);

impl Row {
    pub fn empty(var_count: usize) -> Row {
        Row(vec![0; (2 * var_count).div_ceil(64)])
    }

    pub fn of_model(values: &[bool]) -> Row {
        let mut row = Row::empty(values.len());
        values.iter().enumerate().for_each(|(var, &value)| row.insert(Var::new(var).lit(value)));
        row
    }

    /// As `clone`, in the space already there.
    pub fn copy_from(&mut self, other: &Row) {
        self.0.clone_from(&other.0);
    }

    pub fn has(&self, lit: Lit) -> bool {
        self.0[lit.index() / 64] >> (lit.index() % 64) & 1 == 1
    }

    pub fn insert(&mut self, lit: Lit) {
        self.0[lit.index() / 64] |= 1 << (lit.index() % 64);
    }

    pub fn remove(&mut self, lit: Lit) {
        self.0[lit.index() / 64] &= !(1 << (lit.index() % 64));
    }
}

/// The literals that the tuples of a line share. With fewer than two, one is repeated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line(pub [Lit; 2]);

/// With fewer than three literals, the first is repeated.
pub(super) type Tuple = [Lit; 3];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cover {
    /// In no row, and not known to be impossible.
    Needed,
    Once,
    /// In several rows, or impossible.
    Settled,
}

pub(super) struct Table {
    pub rows: Vec<Row>,
    /// Tuples that became needed. Some may be covered again since.
    pub lost: Vec<Tuple>,
    pub work: u64,
    strength: Strength,
    /// The variables to cover are `0..targets`.
    targets: usize,
    /// The bits of a line that stand for a literal.
    mask: Vec<u64>,
    needed: Vec<u64>,
    once: Vec<u64>,
}

impl Table {
    pub fn new(targets: usize, strength: Strength, fewest: u64, budget: &Budget, work: u64) -> Result<Table, Limit> {
        let lits = 2 * targets;
        let width = if strength == Strength::Single { 1 } else { lits };
        let mask: Vec<u64> =
            (0..width).step_by(64).map(|first| u64::MAX >> 64usize.saturating_sub(width - first)).collect();
        let lines = if strength == Strength::Triples { lits * (lits - 1) / 2 } else { lits };
        let words = lines.saturating_mul(mask.len());
        // Adding a row alone reads a half of the lines of pairs, and a quarter of those of triples.
        if words as u64 > work / FEWEST_ROWS.max(fewest >> (strength as u32 - 1)) {
            return Err(Limit::Work);
        }
        budget.check_room((words as u64).saturating_mul(16))?;
        let (needed, once) = (vec![0; words], vec![0; words]);
        let mut table = Table { rows: Vec::new(), lost: Vec::new(), work: 0, strength, targets, mask, needed, once };
        for lit in table.lits() {
            budget.check()?;
            for line in table.lines_ending_in(lit) {
                let words = table.words(line);
                let bits = &mut table.needed[words];
                bits.copy_from_slice(&table.mask);
                for shared in line.0.iter().filter(|_| strength != Strength::Single) {
                    bits[shared.index() / 64] &= !(3 << (shared.var().positive().index() % 64));
                }
            }
        }
        Ok(table)
    }

    pub fn is_target(&self, lit: Lit) -> bool {
        lit.var().index() < self.targets
    }

    /// A lower bound: a variable to cover has two values, and two of them have at least three combinations.
    pub fn fewest_rows(&self) -> usize {
        1 + self.targets.min(self.strength as usize).min(2)
    }

    /// The literals to cover.
    pub fn lits(&self) -> impl ExactSizeIterator<Item = Lit> + use<> {
        (0..2 * self.targets).map(Lit::from_index)
    }

    /// The lines that share `lit`, and otherwise only literals before `end`.
    fn lines_below(&self, lit: Lit, end: usize) -> impl Iterator<Item = Line> + use<> {
        let is_triple = self.strength == Strength::Triples;
        let others = if is_triple { 0..end } else { lit.index()..lit.index() + 1 };
        others
            .map(Lit::from_index)
            .filter(move |other| !is_triple || other.var() != lit.var())
            .map(move |it| Line([lit, it]))
    }

    pub fn lines_with(&self, lit: Lit) -> impl Iterator<Item = Line> + use<> {
        self.lines_below(lit, 2 * self.targets)
    }

    /// Over all literals, this gives each line once.
    pub fn lines_ending_in(&self, lit: Lit) -> impl Iterator<Item = Line> + use<> {
        self.lines_below(lit, lit.index())
    }

    fn words(&self, Line([a, b]): Line) -> Range<usize> {
        let (low, high) = (a.min(b).index(), a.max(b).index());
        let start =
            self.mask.len() * if self.strength == Strength::Triples { high * (high - 1) / 2 + low } else { low };
        start..start + self.mask.len()
    }

    /// The tuples of a line that `row` has, if it has the shared literals.
    fn bits_of<'a>(&self, row: &'a Row) -> &'a [u64] {
        if self.strength == Strength::Single { &[1] } else { &row.0[..self.mask.len()] }
    }

    fn tuple(&self, Line([a, b]): Line, bit: usize) -> Tuple {
        match self.strength {
            Strength::Single => [a, a, a],
            Strength::Pairs => [a, Lit::from_index(bit), a],
            Strength::Triples => [a, b, Lit::from_index(bit)],
        }
    }

    /// The word and the bit of each copy.
    fn copies(&self, [a, b, c]: Tuple) -> impl Iterator<Item = (usize, u64)> + use<> {
        let places = match self.strength {
            Strength::Single => [([a, a], 0); 3],
            Strength::Pairs => [([a, a], b.index()), ([b, b], a.index()), ([a, a], 0)],
            Strength::Triples => [([a, b], c.index()), ([a, c], b.index()), ([b, c], a.index())],
        };
        let places = places.map(|(line, bit)| (self.words(Line(line)).start + bit / 64, 1 << (bit % 64)));
        places.into_iter().take(self.strength as usize)
    }

    pub fn distinct<'a>(&self, tuple: &'a Tuple) -> &'a [Lit] {
        &tuple[..self.strength as usize]
    }

    pub fn is_needed(&self, tuple: Tuple) -> bool {
        self.copies(tuple).take(1).any(|(word, bit)| self.needed[word] & bit != 0)
    }

    pub fn set(&mut self, tuple: Tuple, cover: Cover) {
        self.work += 8;
        for (word, bit) in self.copies(tuple) {
            self.needed[word] = self.needed[word] & !bit | if cover == Cover::Needed { bit } else { 0 };
            self.once[word] = self.once[word] & !bit | if cover == Cover::Once { bit } else { 0 };
        }
    }

    /// The needed tuples of a line, whose last literal is in `among` (or, if `inside` is false, is not).
    pub fn needed_on(&self, line: Line, among: &Row, inside: bool) -> impl Iterator<Item = Tuple> {
        let invert = if inside || self.strength == Strength::Single { 0 } else { u64::MAX };
        let words = self.needed[self.words(line)].iter().zip(self.bits_of(among));
        ones(words.map(move |(needed, among)| needed & (among ^ invert))).map(move |bit| self.tuple(line, bit))
    }

    /// How many needed tuples hold `lit`, up to a constant factor.
    pub fn need(&mut self, lit: Lit) -> u64 {
        let mut need = 0;
        for line in self.lines_with(lit) {
            let words = &self.needed[self.words(line)];
            self.work += words.len() as u64;
            if words.iter().fold(0, |any, word| any | word) != 0 {
                need += words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
            }
        }
        need
    }

    /// Visits once each tuple of `lit` and literals of `row` that is needed or, if `once`, covered once.
    ///
    /// It is given as a line, the position of a word in it, and bits of that word. Returns the work done.
    fn scan(&self, lit: Lit, row: &Row, once: bool, mut visit: impl FnMut(Line, usize, u64)) -> u64 {
        let (matrix, bits) = (if once { &self.once } else { &self.needed }, self.bits_of(row));
        let mut work = 0;
        for line in self.lines_within(lit, row) {
            let (first, mut mask) = self.beyond(line);
            let words = &matrix[self.words(line)];
            work += 4 + words.len() - first;
            for at in first..words.len() {
                let found = words[at] & bits[at] & std::mem::replace(&mut mask, u64::MAX);
                if found != 0 {
                    visit(line, at, found);
                }
            }
        }
        work as u64
    }

    fn lines_within(&self, lit: Lit, row: &Row) -> impl Iterator<Item = Line> {
        self.lines_with(lit).filter(move |line| line.0[1] == lit || row.has(line.0[1]))
    }

    /// Two lines with a literal hold each of its triples. It belongs to the one where it is in this word or later.
    fn beyond(&self, line: Line) -> (usize, u64) {
        let bit = if self.strength == Strength::Triples { line.0[1].index() + 1 } else { 0 };
        (bit / 64, u64::MAX << (bit % 64))
    }

    /// How many needed tuples `lit` would add to `row`.
    pub fn gain(&mut self, lit: Lit, row: &Row) -> u32 {
        let mut gain = 0;
        self.work += self.scan(lit, row, false, |_, _, bits| gain += bits.count_ones());
        gain
    }

    /// The total weight of the tuples of `lit` and `row` that are needed or, if `once`, covered once.
    pub fn weigh(&mut self, lit: Lit, row: &Row, once: bool, weight: impl Fn(Tuple) -> u32) -> i64 {
        let (mut total, mut tuples) = (0, 0);
        let work = self.scan(lit, row, once, |line, at, bits| {
            for bit in ones([bits].into_iter()) {
                total += i64::from(weight(self.tuple(line, 64 * at + bit)));
                tuples += 1;
            }
        });
        self.work += work + 4 * tuples;
        total
    }

    pub fn add_row(&mut self, row: Row) {
        let bits = self.bits_of(&row);
        for lit in self.lits().filter(|&lit| row.has(lit)) {
            for line in self.lines_ending_in(lit).filter(|line| row.has(line.0[1])) {
                let words = self.words(line);
                self.work += words.len() as u64;
                for ((needed, once), bits) in self.needed[words.clone()].iter_mut().zip(&mut self.once[words]).zip(bits)
                {
                    *once = *once & !bits | *needed & bits;
                    *needed &= !bits;
                }
            }
        }
        self.rows.push(row);
    }

    pub fn remove_row(&mut self, index: usize) {
        let mut row = self.rows.swap_remove(index);
        for lit in self.lits() {
            if row.has(lit) {
                self.take_out(lit, &mut row);
            }
        }
    }

    /// Makes `lits` true in a row that has their negations.
    pub fn flip(&mut self, index: usize, lits: &[Lit]) {
        let mut row = self.rows.swap_remove(index);
        lits.iter().for_each(|&lit| self.take_out(!lit, &mut row));
        let mut changes = Vec::new();
        for &lit in lits {
            for (once, cover) in [(true, Cover::Settled), (false, Cover::Once)] {
                self.collect(lit, &row, once, &mut changes);
                changes.drain(..).for_each(|tuple| self.set(tuple, cover));
            }
            row.insert(lit);
        }
        self.rows.push(row);
        let last = self.rows.len() - 1;
        self.rows.swap(index, last);
    }

    fn collect(&mut self, lit: Lit, row: &Row, once: bool, tuples: &mut Vec<Tuple>) {
        if self.is_target(lit) {
            self.work += self.scan(lit, row, once, |line, at, bits| {
                tuples.extend(ones([bits].into_iter()).map(|bit| self.tuple(line, 64 * at + bit)));
            });
        }
    }

    /// Takes `lit` out of a row that is, for the moment, not among `rows`.
    fn take_out(&mut self, lit: Lit, row: &mut Row) {
        row.remove(lit);
        if !self.is_target(lit) {
            return;
        }
        let mut lost = Vec::new();
        self.collect(lit, row, true, &mut lost);
        let holders: Vec<&Row> = self.rows.iter().filter(|other| other.has(lit)).collect();
        let mut work = self.rows.len();
        let mut now_once = Vec::new();
        // For each word: its position, the tuples not yet seen twice, and those seen at all.
        let mut open: Vec<(usize, u64, u64)> = Vec::new();
        for line in self.lines_within(lit, row) {
            let (first, mut mask) = self.beyond(line);
            let (bits, once) = (self.bits_of(row), &self.once[self.words(line)]);
            let candidates = |at: usize| bits[at] & self.mask[at] & !once[at] & std::mem::replace(&mut mask, u64::MAX);
            open.extend((first..once.len()).zip((first..once.len()).map(candidates)).map(|(at, bits)| (at, bits, 0)));
            for other in holders.iter().filter(|other| other.has(line.0[1])) {
                let bits = self.bits_of(other);
                work += 2 + 2 * open.len();
                open.retain_mut(|(at, candidates, seen)| {
                    *candidates &= !(*seen & bits[*at]);
                    *seen |= bits[*at];
                    *candidates != 0
                });
                if open.is_empty() {
                    break;
                }
            }
            for (at, candidates, seen) in open.drain(..) {
                now_once.extend(ones([candidates & seen].into_iter()).map(|bit| self.tuple(line, 64 * at + bit)));
            }
        }
        self.work += work as u64;
        now_once.into_iter().for_each(|tuple| self.set(tuple, Cover::Once));
        lost.iter().for_each(|&tuple| self.set(tuple, Cover::Needed));
        self.lost.append(&mut lost);
    }
}

/// The positions of the set bits.
fn ones(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(at, word)| {
        let rest = std::iter::successors(Some(word), |&rest| Some(rest & rest.wrapping_sub(1)));
        rest.take_while(|&rest| rest != 0).map(move |rest| 64 * at + rest.trailing_zeros() as usize)
    })
}
