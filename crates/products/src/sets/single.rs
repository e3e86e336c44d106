//! Sets in a space of one element: the plain checker, which pays nothing for families.

use std::sync::Arc;

use super::{ProductSet, Sets};

#[derive(Clone)]
pub(crate) struct Single {
    pub all: ProductSet,
    /// Whether the element has each mentioned feature.
    pub features: Arc<[bool]>,
}

impl Sets for Single {
    type Set = bool;

    const EMPTY: bool = false;
    const WORDS: usize = 0;

    #[inline]
    fn all(&self) -> bool {
        true
    }

    #[inline]
    fn with_feature(&mut self, feature: usize) -> bool {
        self.features[feature]
    }

    fn reinterpreted(&mut self, _: bool, features: &[bool]) -> Self {
        Self { all: self.all.clone(), features: features.into() }
    }

    #[inline]
    fn and(&mut self, a: bool, b: bool) -> bool {
        a & b
    }

    #[inline]
    fn or(&mut self, a: bool, b: bool) -> bool {
        a | b
    }

    #[inline]
    fn minus(&mut self, a: bool, b: bool) -> bool {
        a & !b
    }

    #[inline]
    fn pick(&mut self, set: bool) -> bool {
        set
    }

    #[inline]
    fn word(set: bool, _: usize) -> u64 {
        set.into()
    }

    #[inline]
    fn from_words(_: impl FnMut(usize) -> u64) -> bool {
        true
    }

    #[inline]
    fn or_words(&mut self, a: u64, b: u64) -> u64 {
        a | b
    }

    fn export(&self, set: bool) -> ProductSet {
        if set { self.all.clone() } else { ProductSet::empty() }
    }

    fn import(&mut self, set: &ProductSet) -> bool {
        !set.is_empty()
    }
}
