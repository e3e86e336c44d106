//! The texts that a run has read, and places in them.

use std::fs::File;
use std::io::Read;
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::Diagnostic;

/// Larger files are refused. JSON holds traces of millions of steps. Decoded, both keep every offset within 32 bits.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_JSON_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in the decoded text of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The smallest span that covers both, or `self` if they are in different files.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Where it was read from, or a name such as `--ltl` for a text that is no file.
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    /// Reads and decodes a file: UTF-8, UTF-16 with a byte-order mark, or else Windows-1252.
    pub fn read(&mut self, path: &Path) -> Result<FileId, Diagnostic> {
        let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let (mut bytes, most) = (Vec::new(), if is_json { MAX_JSON_BYTES } else { MAX_FILE_BYTES });
        File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes)).map_err(|error| {
            Diagnostic::error(format!("cannot read {}: {error}", path.display()))
                .help("check the path and its permissions")
        })?;
        if bytes.len() as u64 > most {
            return Err(Diagnostic::error(format!("{} is too large", path.display()))
                .help(format!("the limit is {} MiB", most >> 20)));
        }
        let encoding = if str::from_utf8(&bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
        Ok(self.add(path, &encoding.decode(&bytes).0))
    }

    /// Adds a text. Every line ending becomes `\n`, so no reader meets a carriage return.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: &str) -> FileId {
        let text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        self.files.push(SourceFile { path: path.into(), text, line_starts: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn find(&self, path: &Path) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.path == path)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| &*file.text)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    pub fn text(&self, span: Span) -> &str {
        self[span.file].text.get(span.range()).unwrap_or_default()
    }

    pub fn position(&self, span: Span) -> Position {
        let file = &self[span.file];
        let line = file.line(span.start as usize);
        let before = file.text.get(file.line_starts()[line - 1]..span.start as usize).unwrap_or_default();
        Position { line, column: before.chars().count() + 1 }
    }
}

impl Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\nb".as_bytes(), "\u{feff}é\r\nb".as_bytes(), b"\xe9\rb", &utf16] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytes).unwrap();
            let mut sources = Sources::default();
            let id = sources.read(file.path()).unwrap();
            assert_eq!(&*sources[id].text, "é\nb");
            assert_eq!(sources.position(Span::new(id, 3..4)), Position { line: 2, column: 1 });
        }
    }
}
