//! A slow, obvious checker and random models to test Kindred against.
