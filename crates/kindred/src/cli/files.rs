//! Output files, which appear whole or not at all, and never in the place of an input or of each other.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use clap::ArgMatches;
use kindred::Diagnostic;
use same_file::Handle;

use super::Context;

/// The arguments that name a file to write, in any command. All other paths are read.
const WRITTEN: [&str; 6] = ["output", "features_output", "csv", "html", "junit", "sarif"];
/// As many as the system follows.
const MOST_LINKS: usize = 40;

/// The paths on the command line.
pub struct Paths {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl Paths {
    pub fn of(matches: &ArgMatches) -> Self {
        if let Some((_, own)) = matches.subcommand() {
            return Self::of(own);
        }
        let paths = |are_written| {
            let ids = matches.ids().map(clap::Id::as_str).filter(|id| WRITTEN.contains(id) == are_written);
            ids.filter_map(|id| matches.try_get_many::<PathBuf>(id).ok()?).flatten().cloned().collect()
        };
        Self { inputs: paths(false), outputs: paths(true) }
    }

    /// So that a slip in a path does not show only after a long search.
    pub fn vet(&self) -> Result<(), Diagnostic> {
        let mut taken = Vec::new();
        for path in &self.outputs {
            let refuse =
                |cause, help| Diagnostic::error(format!("cannot write {}: {cause}", path.display())).help(help);
            if path.is_dir() {
                return Err(refuse("it is a folder", "name a file in it"));
            } else if is_stream(path) {
                continue;
            }
            let file = destination(path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => refuse("there is no such folder", "make the folder first"),
                _ => unwritable(path, &error),
            })?;
            if taken.contains(&file) {
                return Err(refuse("it is given for two outputs", "give each its own file"));
            }
            taken.push(file);
            self.inputs.iter().try_for_each(|input| keep_apart(input, path))?;
        }
        Ok(())
    }

    /// The same for one more output, whose name the program has chosen.
    pub fn vet_another(&self, output: &Path) -> Result<(), Diagnostic> {
        Self { inputs: Vec::new(), outputs: [&self.outputs[..], &[output.into()]].concat() }.vet()
    }
}

/// A device, a pipe or a file that the shell has opened is written to, and not replaced.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|open| path.starts_with(open))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// The standard output or error, if the shell has sent it to this file. Opened anew, they would write over each other.
fn own_stream(path: &Path) -> Option<Handle> {
    let file = path.is_file().then(|| Handle::from_path(path).ok())??;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|own| *own == file)
}

/// A link is written through, even if its file is yet to be made.
fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = Path::new(".").join(path);
    for _ in 0..MOST_LINKS {
        let is_last = |name: &&OsStr| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
        let (folder, name) = path.parent().zip(path.file_name().filter(is_last)).ok_or(io::ErrorKind::NotFound)?;
        path = match fs::read_link(&path) {
            Ok(target) => folder.join(target),
            Err(_) => return Ok(fs::canonicalize(folder)?.join(name)),
        };
    }
    Err(io::Error::other("its links go round in a circle"))
}

fn keep_apart(input: &Path, output: &Path) -> Result<(), Diagnostic> {
    if fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|input| input == output)) {
        return Err(Diagnostic::error(format!("{} is the input", output.display())).help("write to another file"));
    }
    Ok(())
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        io::ErrorKind::FileTooLarge => "write less, or another format",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "make room on the disk, or write to another",
        _ => "check the folder and its permissions",
    };
    Diagnostic::error(format!("cannot write {}: {error}", path.display())).help(help)
}

impl Context {
    /// Refuses an output that would replace a file read so far, such as an included one.
    pub fn protect_sources(&self) -> Result<(), Diagnostic> {
        self.paths.outputs.iter().try_for_each(|output| self.protect_sources_from(output))
    }

    fn protect_sources_from(&self, output: &Path) -> Result<(), Diagnostic> {
        self.sources.paths().try_for_each(|input| keep_apart(input, output))
    }

    /// The file gets its name once `write` has succeeded, so even a killed program leaves nothing behind.
    pub fn write_file(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        self.protect_sources_from(path)?;
        let buffered = |file: &File| {
            let mut out = BufWriter::new(file);
            write(&mut out).and_then(|()| out.flush())
        };
        let attempt = || {
            if let Some(own) = own_stream(path) {
                return buffered(own.as_file());
            }
            if is_stream(path) {
                return buffered(&File::options().append(true).open(path)?);
            }
            let file = AtomicWriteFile::open(destination(path)?)?;
            buffered(file.as_file())?;
            file.commit()
        };
        attempt().map_err(|error| unwritable(path, &error))
    }
}
