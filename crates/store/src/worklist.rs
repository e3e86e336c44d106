//! A set of numbers that gives back the lowest first.

/// A bitmap under two levels of summary, so that going back to a low number does not rescan all above it.
#[derive(Clone, Debug, Default)]
pub struct Worklist {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    /// A bit for each word of the summary that is not zero.
    top: Vec<u64>,
    /// The top is zero below this.
    cursor: usize,
    len: usize,
}

impl Worklist {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, item: usize) -> bool {
        self.words.get(item / 64).is_some_and(|word| word >> (item % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, item: usize) {
        self.insert_word(item / 64, 1 << (item % 64));
    }

    #[inline]
    pub(crate) fn insert_word(&mut self, word: usize, bits: u64) {
        if word >= self.words.len() {
            self.summary.resize(word / 64 + 1, 0);
            self.top.resize(word / (64 * 64) + 1, 0);
            self.words.resize(self.summary.len() * 64, 0);
        }
        self.len += (bits & !self.words[word]).count_ones() as usize;
        let was_empty = self.words[word] == 0;
        self.words[word] |= bits;
        if was_empty {
            let group = word / 64;
            self.summary[group] |= 1 << (word % 64);
            self.top[group / 64] |= 1 << (group % 64);
            self.cursor = self.cursor.min(group / 64);
        }
    }

    pub fn remove(&mut self, item: usize) -> bool {
        let present = self.contains(item);
        if present {
            self.remove_word(item / 64, 1 << (item % 64));
        }
        present
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        self.pop_word(1).map(|(word, bits)| word * 64 + bits.trailing_zeros() as usize)
    }

    /// Removes up to `most` of the lowest items, all from one word.
    #[inline]
    pub(crate) fn pop_word(&mut self, most: usize) -> Option<(usize, u64)> {
        if self.len == 0 {
            return None;
        }
        while self.top[self.cursor] == 0 {
            self.cursor += 1;
        }
        let group = self.cursor * 64 + self.top[self.cursor].trailing_zeros() as usize;
        let word = group * 64 + self.summary[group].trailing_zeros() as usize;
        let all = self.words[word];
        let left = if most >= 64 { 0 } else { (0..most).fold(all, |bits, _| bits & bits.wrapping_sub(1)) };
        self.remove_word(word, all & !left);
        Some((word, all & !left))
    }

    #[inline]
    fn remove_word(&mut self, word: usize, bits: u64) {
        self.words[word] &= !bits;
        self.len -= bits.count_ones() as usize;
        if self.words[word] == 0 {
            let group = word / 64;
            self.summary[group] &= !(1 << (word % 64));
            if self.summary[group] == 0 {
                self.top[group / 64] &= !(1 << (group % 64));
            }
        }
    }
}
