//! The envelope of every JSON result.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

/// Changes when a field changes its meaning or goes away.
pub const FORMAT: u32 = 1;

/// Writes the fields of `body`, after `"format"`, as one object on one line.
pub fn write_json(out: &mut dyn Write, body: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        format: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    serde_json::to_writer(&mut *out, &Envelope { format: FORMAT, body })?;
    writeln!(out)
}

/// A list that is written as its items come.
pub(crate) struct Streamed<F>(pub F);

impl<I: Iterator<Item: Serialize>, F: Fn() -> I> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
