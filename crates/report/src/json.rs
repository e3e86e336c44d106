//! The envelope of every JSON result.

use std::io::{self, Write};

use serde::Serialize;

/// Changes when a field changes its meaning or goes away.
const FORMAT: u32 = 1;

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
