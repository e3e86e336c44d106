//! The verification engines of Kindred.
