//! Output files, which appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use kindred::Diagnostic;

/// The file gets its name once `write` has succeeded, so even a killed program leaves nothing behind.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
    let buffered = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let attempt = || {
        // A link is written through, and a device or a pipe is written to, not replaced.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return buffered(&File::create(path)?);
        }
        let file = AtomicWriteFile::open(fs::canonicalize(path).or_else(|_| std::path::absolute(path))?)?;
        buffered(file.as_file())?;
        file.commit()
    };
    attempt().map_err(|error| {
        let help = match error.kind() {
            io::ErrorKind::FileTooLarge => "write less, or another format",
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "make room on the disk, or write to another",
            _ => "check the folder and its permissions",
        };
        Diagnostic::error(format!("cannot write {}: {error}", path.display())).help(help)
    })
}

/// Refuses an output that would replace the input.
pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Diagnostic> {
    if fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|input| input == output)) {
        return Err(Diagnostic::error(format!("{} is the input", output.display())).help("write to another file"));
    }
    Ok(())
}
