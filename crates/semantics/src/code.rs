//! The statements of the compiled code.
//!
//! A routine reads one state and appends records: a state's words and then a tag. Between `Begin` and
//! `Emit`, loads and stores go to the record being written. A fault does not jump: it sets the
//! status, the code runs on harmlessly, and the status ends up in the tag.

use crate::census::Vacancy;
use crate::value::Value;

/// `len` numbers of `width` bits each, stored less `bias`. None of them crosses a word.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub bit: u32,
    pub width: u32,
    pub len: u32,
    pub bias: i32,
}

impl Field {
    #[inline(always)]
    pub fn mask(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    /// The word of an element, and its shift there.
    #[inline(always)]
    pub fn position(self, index: i32) -> (u32, u32) {
        let bit = self.bit + index as u32 * self.width;
        (bit / 64, bit % 64)
    }

    #[inline(always)]
    pub fn read(self, state: &[u64], index: i32) -> i32 {
        let (word, shift) = self.position(index);
        (((state[word as usize] >> shift) as u32 & self.mask()) as i32).wrapping_add(self.bias)
    }

    /// The word of an element, the bits of it that stay, and the new bits. Extra high bits are cut.
    #[inline(always)]
    pub fn patch(self, index: i32, value: i32) -> (u32, u64, u64) {
        let (word, shift) = self.position(index);
        (
            word,
            !(u64::from(self.mask()) << shift),
            u64::from(value.wrapping_sub(self.bias) as u32 & self.mask()) << shift,
        )
    }

    /// Each word that the field touches, and its bits there.
    pub fn words(self) -> impl Iterator<Item = (u32, u64)> {
        let end = self.bit + self.len * self.width;
        (self.bit / 64..end.div_ceil(64)).filter(move |_| self.width > 0).map(move |word| {
            let (low, high) = (self.bit.saturating_sub(word * 64), (end - word * 64).min(64));
            (word, u64::MAX >> (64 - (high - low)) << low)
        })
    }
}

/// A variable of the code, set in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Temp(pub u32);

impl Temp {
    /// Set by the caller of a routine.
    pub const TIMEOUT: Temp = Temp(0);
}

/// What has gone wrong in the step being built: a problem's position plus one, and whether it is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Status(pub u32);

impl Status {
    pub const FINE: Status = Status(0);
    pub const FAULT: u32 = 1 << 30;

    pub fn is_fault(self) -> bool {
        self.0 >= Self::FAULT
    }

    /// A status replaces only those below this, so the first fault wins, or else the first failed check.
    pub fn outranks_below(self) -> u32 {
        if self.is_fault() { Self::FAULT } else { 1 }
    }

    pub fn problem(self) -> Option<usize> {
        ((self.0 & !Self::FAULT) as usize).checked_sub(1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SiteId(pub u32);

#[derive(Debug)]
pub enum Statement {
    /// Starts a record as a copy of the state.
    Begin,
    /// Ends the record with the site and the status as its tag, and clears the status.
    Emit(SiteId),
    Let(Temp, Value),
    /// A `Let` whose value differs by product. The code is run again for each value.
    Choose(Temp, Value),
    Store(Field, Value, Value),
    Patch {
        word: u32,
        keep: u64,
        bits: u64,
    },
    If(Value, Block, Block),
    /// Runs the block at the value's position, if there is one.
    Switch(Value, Vec<Block>),
    /// Runs the block for each position from 0 up to, and not with, the count.
    Repeat(Temp, Value, Block),
    /// A process starts for which the state has no room, so all that follows is void.
    Outgrow(Vacancy),
    /// Notes values for the text at this position of the program.
    Print(usize, Vec<Value>),
}

#[derive(Debug, Default)]
pub struct Block(pub Vec<Statement>);

impl Block {
    pub fn push(&mut self, statement: Statement) {
        self.0.push(statement);
    }

    pub fn append(&mut self, other: Block) {
        self.0.extend(other.0);
    }

    pub fn when(&mut self, test: Value, yes: Block, no: Block) {
        match test.constant() {
            Some(0) => self.append(no),
            Some(_) => self.append(yes),
            None if yes.0.is_empty() && no.0.is_empty() && !test.is_fallible => {}
            None => self.push(Statement::If(test, yes, no)),
        }
    }

    /// Evaluates a value only for its faults.
    pub fn evaluate(&mut self, value: Value) {
        self.when(value, Block::default(), Block::default());
    }

    pub fn set(&mut self, field: Field, value: Value) {
        self.store(field, 0.into(), value);
    }

    pub fn store(&mut self, field: Field, index: Value, value: Value) {
        let index = index.index_below(field.len, Status::FINE);
        match (index.constant(), value.constant()) {
            _ if field.width == 0 => [index, value].into_iter().for_each(|part| self.evaluate(part)),
            (Some(index), Some(value)) => self.patch(field.patch(index, value)),
            _ => self.push(Statement::Store(field, index, value)),
        }
    }

    /// Sets every bit of the field to 0.
    pub fn clear(&mut self, field: Field) {
        field.words().for_each(|(word, mask)| self.patch((word, !mask, 0)));
    }

    fn patch(&mut self, (word, keep, bits): (u32, u64, u64)) {
        for earlier in self.0.iter_mut().rev().take(4) {
            match earlier {
                Statement::Patch { word: same, keep: kept, bits: set } if *same == word => {
                    (*kept, *set) = (*kept & keep, *set & keep | bits);
                    return;
                }
                Statement::Patch { .. } => {}
                _ => break,
            }
        }
        self.push(Statement::Patch { word, keep, bits });
    }

    /// The most records that one run can append.
    pub fn most_records(&self) -> usize {
        let records = |statement: &Statement| match statement {
            Statement::Emit(_) => 1,
            Statement::If(_, yes, no) => yes.most_records().max(no.most_records()),
            Statement::Switch(_, arms) => arms.iter().map(Block::most_records).max().unwrap_or(0),
            Statement::Repeat(_, _, body) => {
                assert_eq!(body.most_records(), 0, "a loop emits nothing");
                0
            }
            _ => 0,
        };
        self.0.iter().map(records).sum()
    }

    /// About how many instructions it compiles to.
    pub fn size(&self) -> u64 {
        self.measure(u64::saturating_add)
    }

    /// The size of the longest way through it.
    pub fn length(&self) -> u64 {
        self.measure(u64::max)
    }

    fn measure(&self, of_branches: fn(u64, u64) -> u64) -> u64 {
        let inner = |block: &Block| block.measure(of_branches);
        let size = |statement: &Statement| match statement {
            Statement::Let(_, value) | Statement::Choose(_, value) => value.size.into(),
            Statement::Store(_, index, value) => 2 + u64::from(index.size) + u64::from(value.size),
            Statement::If(test, yes, no) => u64::from(test.size) + of_branches(inner(yes), inner(no)),
            Statement::Switch(_, arms) => arms.iter().map(inner).fold(0, of_branches),
            Statement::Repeat(_, _, body) => 2 + inner(body),
            _ => 1,
        };
        self.0.iter().map(size).sum()
    }
}
