//! Kindred models compiled to packed states and a step function.
