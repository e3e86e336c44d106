//! Readers and writers of model and feature-model files for Kindred.

pub mod promela;
