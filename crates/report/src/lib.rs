//! The findings of Kindred as text and JSON.
