//! Who has been where, in a table of fixed size that errs only by saying "seen".
//!
//! A row has a state's hash and its products, which hardly ever errs. When the table cannot grow any
//! more, one product sets a few bits for each state instead, which holds many more states.

use kindred_products::Sets;
use kindred_store::hash;

/// A state's bits lie in one cache line.
const LINE_WORDS: usize = 8;
const BITS_PER_STATE: u32 = 5;

pub struct Marks {
    words: Vec<u64>,
    rows: usize,
    entries: usize,
    sets_bits: bool,
}

impl Marks {
    pub fn new<S: Sets>(bytes: u64, may_grow: bool) -> Self {
        let rows = (bytes as usize / size_of::<u64>() / (1 + S::WORDS)).max(LINE_WORDS);
        Self { words: vec![0; rows * (1 + S::WORDS)], rows, entries: 0, sets_bits: S::WORDS == 0 && !may_grow }
    }

    pub fn entries(&self) -> usize {
        self.entries
    }

    /// Whether new states now count as seen, since there is no row for them.
    pub fn is_full(&self) -> bool {
        !self.sets_bits && self.entries >= self.rows / 8 * 7
    }

    /// Marks the state for these products, and gives those that had not been there.
    #[inline]
    pub fn visit<S: Sets>(&mut self, key: u64, products: S::Set, sets: &mut S) -> S::Set {
        let scaled = |range: usize| ((u128::from(key) * range as u128) >> 64) as usize;
        if self.sets_bits {
            return if self.set_bits(scaled(self.rows / LINE_WORDS), hash([!key])) { products } else { S::EMPTY };
        }
        let (first, key, is_full) = (scaled(self.rows), key | 1, self.is_full());
        for row in (first..self.rows).chain(0..first) {
            let (owner, stored) = self.words[row * (1 + S::WORDS)..][..1 + S::WORDS].split_at_mut(1);
            let seen = match owner[0] {
                0 if is_full => break,
                0 => S::EMPTY,
                other if other != key => continue,
                _ => S::from_words(|index| stored[index]),
            };
            self.entries += usize::from(std::mem::replace(&mut owner[0], key) == 0);
            let joined = sets.or(seen, products);
            stored.iter_mut().enumerate().for_each(|(index, word)| *word = S::word(joined, index));
            return sets.minus(products, seen);
        }
        S::EMPTY
    }

    /// Gives whether any of them was new.
    fn set_bits(&mut self, line: usize, positions: u64) -> bool {
        let (line, mut new) = (&mut self.words[line * LINE_WORDS..][..LINE_WORDS], 0);
        for position in (0..BITS_PER_STATE).map(|part| (positions >> (9 * part)) as usize) {
            let (word, bit) = (&mut line[position / 64 % LINE_WORDS], 1 << (position % 64));
            new |= bit & !*word;
            *word |= bit;
        }
        self.entries += usize::from(new != 0);
        new != 0
    }
}
