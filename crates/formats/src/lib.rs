//! Readers and writers of model and feature-model files for Kindred.

mod attributes;
pub mod fts;
pub mod kin;
pub mod prism;
pub mod promela;
pub mod register;
pub mod suite;
pub mod tchecker;
pub mod temporal;
pub mod torxakis;
pub mod ttool;
pub mod uppaal;
pub mod usage;

mod features;
mod pattern;
mod syntax;
mod updates;
mod xml;

pub use features::{FeatureFormat, parse_feature_expression, read_feature_model, read_selection, unescaped_name};
