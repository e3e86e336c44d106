//! Feature models and sets of products. Nothing here knows about behaviour.

mod sets;

pub use sets::Sets;
