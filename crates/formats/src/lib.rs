//! Readers and writers of model and feature-model files for Kindred.

pub mod promela;

mod features;
mod xml;

pub use features::{FeatureFormat, parse_feature_expression, read_feature_model, read_selection};
