//! Sets of products, as the engines use them.

use std::fmt::Debug;
use std::hash::Hash;

/// The operations of one representation of product sets.
///
/// Products that agree on the features that the behaviour mentions are one element here. Each thread
/// works with its own clone, which may hold caches; a set means the same to every clone. Equal sets
/// compare equal.
pub trait Sets: Clone + Send + Sync {
    type Set: Copy + Eq + Hash + Debug + Send + Sync;

    const EMPTY: Self::Set;
    /// The words that a stored set takes. With none, there is one product and a stored set holds it.
    const WORDS: usize;

    /// The valid, selected products. Every other set is a subset of it.
    fn all(&self) -> Self::Set;
    /// The products that have the mentioned feature at this position.
    fn with_feature(&mut self, feature: usize) -> Self::Set;

    fn and(&mut self, a: Self::Set, b: Self::Set) -> Self::Set;
    fn or(&mut self, a: Self::Set, b: Self::Set) -> Self::Set;
    fn minus(&mut self, a: Self::Set, b: Self::Set) -> Self::Set;

    /// One element of a set that is not empty, with few features: the same one for equal sets.
    fn pick(&mut self, set: Self::Set) -> Self::Set;

    /// One word of the stored form. The empty set is all zeros.
    fn word(set: Self::Set, index: usize) -> u64;
    fn from_words(word: impl FnMut(usize) -> u64) -> Self::Set;
    /// A union can be made one word at a time, so that threads can join sets without a lock.
    fn or_words(&mut self, a: u64, b: u64) -> u64;

    /// Whether the representation has run out of room. From then on operations give meaningless sets,
    /// so ask before trusting what was computed since the last time.
    fn is_exhausted(&self) -> bool {
        false
    }
}
