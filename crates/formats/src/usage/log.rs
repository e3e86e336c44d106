//! Learning a usage model from logs (after Devroey et al., SoSyM 2017).
//!
//! A visit is the requests of one host in the order of time, up to a long pause. Each page is a state, entered by
//! an action of its name, and a probability is the share of the times that one page followed another.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use dashu_ratio::RBig;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indexmap::IndexSet;
use kindred_source::{Budget, Diagnostic, Error, Limit, Progress};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::entry;
use super::visits::{Request, Sorter};
use super::{UsageModel, UsageState, UsageTransition};

/// Requests sorted at a time.
const BATCH: usize = 1 << 18;
/// The rest of a line is skipped. Servers refuse requests far shorter.
const MAX_LINE_BYTES: usize = 1 << 16;
const MALFORMED_SHOWN: usize = 5;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The number of the state before and after each visit. No page has its name, since that has no space.
const START: (u32, &str) = (0, "START");

/// What makes two requests the same page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// `GET /item`
    Path,
    /// `GET /item?id=&ref=`, with the names in order.
    Parameters,
}

#[derive(Clone, Debug)]
pub struct Learning {
    pub key: Key,
    /// A longer pause, in seconds, ends a visit.
    pub timeout: u32,
    /// The name of an action, in which `{}` stands for the page.
    pub action: String,
    /// Their requests are skipped.
    pub ignored_hosts: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Malformed {
    pub path: PathBuf,
    pub line: u64,
    pub text: String,
    pub cause: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct LogSummary {
    /// The lines that count. The others are blank, malformed or skipped.
    pub requests: u64,
    /// Lines with no request, or of an ignored host.
    pub skipped: u64,
    pub malformed: u64,
    pub first_malformed: Vec<Malformed>,
    pub visits: u64,
}

pub struct Learned {
    pub model: UsageModel,
    pub summary: LogSummary,
}

struct Learner<'a> {
    learning: &'a Learning,
    pages: IndexSet<Vec<u8>, FxBuildHasher>,
    sorter: Sorter,
    summary: LogSummary,
    page: Vec<u8>,
}

/// `-` is standard input.
fn open(path: &Path) -> io::Result<impl BufRead> {
    let file: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut file = BufReader::with_capacity(1 << 16, file);
    let is_packed = file.fill_buf()?.starts_with(&GZIP);
    let plain: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain),
    ))
}

/// Reads a line with any ending, and says whether there was one.
fn next_line(log: &mut impl BufRead, text: &mut Vec<u8>, budget: &Budget) -> io::Result<Result<bool, Limit>> {
    text.clear();
    loop {
        let buffer = log.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', buffer);
        let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
        text.extend_from_slice(&buffer[..length.min(MAX_LINE_BYTES - text.len())]);
        log.consume(length + usize::from(ending.is_some()));
        if ending == Some(b'\r') && log.fill_buf()?.starts_with(b"\n") {
            log.consume(1);
        }
        if ending.is_some() || length == 0 {
            return Ok(Ok(ending.is_some() || !text.is_empty()));
        }
        if let Err(limit) = budget.check() {
            return Ok(Err(limit));
        }
    }
}

/// Any bytes as a name that XML can hold.
fn readable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for each in chunk.valid().chars() {
            if each.is_control() { text += &format!("%{:02X}", each as u32) } else { text.push(each) }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

impl Learner<'_> {
    fn page(&mut self, method: &[u8], target: &[u8]) -> u32 {
        let (path, query) = target.split_at(memchr::memchr(b'?', target).unwrap_or(target.len()));
        self.page.clear();
        [method, b" ", path].iter().for_each(|part| self.page.extend_from_slice(part));
        if self.learning.key == Key::Parameters {
            let parameters = query.get(1..).unwrap_or_default().split(|&it| it == b'&').filter(|it| !it.is_empty());
            let mut names: Vec<&[u8]> = parameters.filter_map(|it| it.split(|&it| it == b'=').next()).collect();
            names.sort_unstable();
            names.dedup();
            self.page.push(b'?');
            for (position, name) in names.into_iter().enumerate() {
                [&b"&"[..position.min(1)], name, b"="].iter().for_each(|part| self.page.extend_from_slice(part));
            }
        }
        self.pages.get_index_of(&self.page).unwrap_or_else(|| self.pages.insert_full(self.page.clone()).0) as u32
    }

    fn read(&mut self, path: &Path, budget: &Budget) -> io::Result<Result<(), Limit>> {
        let (mut log, mut text) = (open(path)?, Vec::new());
        for line in 1u64.. {
            match next_line(&mut log, &mut text, budget)? {
                Ok(true) => {}
                end => return Ok(end.map(drop)),
            }
            if line.is_multiple_of(1 << 12) {
                budget.report(Progress { unit: "lines", done: line, waiting: 0 });
                if let Err(limit) = budget.check() {
                    return Ok(Err(limit));
                }
            }
            let is_ignored = |host| self.learning.ignored_hosts.iter().any(|ignored| ignored.as_bytes() == host);
            match entry::parse(&text) {
                Ok(entry::Entry { host, time, request: Some((method, target)) }) if !is_ignored(host) => {
                    let (mut hasher, page) = (DefaultHasher::new(), self.page(method, target));
                    hasher.write(host);
                    self.sorter.push(Request::new(hasher.finish(), time, page))?;
                    self.summary.requests += 1;
                }
                Ok(_) => self.summary.skipped += 1,
                Err(_) if text.trim_ascii().is_empty() => {}
                Err(cause) => {
                    self.summary.malformed += 1;
                    if self.summary.first_malformed.len() < MALFORMED_SHOWN {
                        let text = readable(text.trim_ascii());
                        self.summary.first_malformed.push(Malformed { path: path.to_owned(), line, text, cause });
                    }
                }
            }
        }
        Ok(Ok(()))
    }

    fn finish(mut self, budget: &Budget) -> io::Result<Result<Learned, Limit>> {
        let (mut counts, mut last) = (FxHashMap::<(u32, u32), u64>::default(), None);
        let (mut count, mut seen, mut stop) = (|from, to| *counts.entry((from, to)).or_default() += 1, 0u64, Ok(()));
        self.sorter.drain(|request| {
            let (host, time, page) = request.parts();
            match last.replace((host, time, page)) {
                Some((same, then, before)) if same == host && time - then <= self.learning.timeout => {
                    count(before, page)
                }
                other => {
                    other.into_iter().for_each(|(_, _, before)| count(before, START.0));
                    count(START.0, page);
                    self.summary.visits += 1;
                }
            }
            seen += 1;
            if seen.is_multiple_of(1 << 12) {
                stop = budget.check();
            }
            stop.is_ok()
        })?;
        last.into_iter().for_each(|(_, _, page)| count(page, START.0));

        let (mut counts, mut totals) = (Vec::from_iter(counts), vec![0; self.pages.len()]);
        counts.sort_unstable();
        counts.iter().for_each(|&((from, _), count)| totals[from as usize] += count);
        let states: Vec<_> = self.pages.iter().map(|page| UsageState { name: readable(page), span: None }).collect();
        let transitions = counts.into_iter().map(|((from, to), count)| UsageTransition {
            source: from as usize,
            action: (to != START.0).then(|| self.learning.action.replace("{}", &states[to as usize].name)),
            target: to as usize,
            probability: RBig::from_parts(count.into(), totals[from as usize].into()),
            span: None,
        });
        let model = UsageModel { transitions: transitions.collect(), states, start: START.0 as usize };
        Ok(stop.map(|()| Learned { model, summary: self.summary }))
    }
}

/// Reads logs, plain or gzipped, as one. Memory grows with the pages and the pairs of them, not with lines or hosts.
pub fn learn(paths: &[PathBuf], learning: &Learning, budget: &Budget) -> Result<Learned, Error> {
    learn_in_batches(paths, learning, BATCH, budget)
}

fn learn_in_batches(paths: &[PathBuf], learning: &Learning, batch: usize, budget: &Budget) -> Result<Learned, Error> {
    let (pages, summary) = ([START.1.into()].into_iter().collect(), LogSummary::default());
    let mut learner = Learner { learning, pages, sorter: Sorter::new(batch), summary, page: Vec::new() };
    let room = "long logs are sorted in a temporary file, which needs 16 bytes a line in TMPDIR";
    for path in paths {
        let failed = |error: io::Error| {
            let help = if error.kind() == io::ErrorKind::StorageFull {
                room
            } else {
                "check the path, and that the file is whole"
            };
            Diagnostic::error(format!("cannot read {}: {error}", path.display())).help(help)
        };
        learner.read(path, budget).map_err(failed)??;
    }
    let unsorted = |error| Diagnostic::error(format!("cannot sort the requests: {error}")).help(room);
    Ok(learner.finish(budget).map_err(unsorted)??)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::Write;

    use super::*;

    /// Each zone writes the same moment in its own way. The days span a leap day.
    fn stamp(second: u32, zone: i32) -> String {
        let local = (second as i32 + 86_400 + zone * 3600) as u32;
        let day = ["27/Feb", "28/Feb", "29/Feb", "01/Mar", "02/Mar", "03/Mar"][(local / 86_400) as usize];
        format!("{day}/2024:{:02}:{:02}:{:02} {zone:+03}00", local / 3600 % 24, local / 60 % 60, local % 60)
    }

    #[test]
    fn shuffled_logs_give_the_counts_of_sorting_everything() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut draw = || (random.u8(..4), random.u32(..300) * 800, random.u8(..5), random.i32(-9..10));
            let mut requests: Vec<_> = (0..seed * 10).map(|_| draw()).collect();
            let line = |&(host, time, page, zone): &(u8, u32, u8, i32)| {
                format!("10.0.0.{host} - - [{}] \"GET /{page}?q=\\\"{time} HTTP/1.1\" 200 -", stamp(time, zone))
                    + ["\n", "\r\n", "\r"][page as usize % 3]
            };
            let (folder, (early, late)) = (tempfile::tempdir().unwrap(), requests.split_at(requests.len() / 2));
            let paths = [folder.path().join("a.log"), folder.path().join("b.gz")];
            std::fs::write(&paths[0], "\u{feff}".to_owned() + &early.iter().map(line).collect::<String>() + "odd\n")
                .unwrap();
            let mut packed = flate2::write::GzEncoder::new(File::create(&paths[1]).unwrap(), Default::default());
            late.iter().for_each(|request| packed.write_all(line(request).as_bytes()).unwrap());
            packed.finish().unwrap();

            let learning = Learning { key: Key::Path, timeout: 2400, action: "{}".into(), ignored_hosts: Vec::new() };
            let learned = learn_in_batches(&paths, &learning, 1 + seed as usize * 3 % 70, &Budget::default());
            let Learned { model, summary } = learned.unwrap();

            requests.sort_by_key(|&(host, time, ..)| (host, time));
            let mut counts = BTreeMap::<String, BTreeMap<String, u64>>::new();
            let visits: Vec<_> = requests.chunk_by(|a, b| a.0 == b.0 && b.1 - a.1 <= 2400).collect();
            for visit in &visits {
                let pages = visit.iter().map(|it| format!("GET /{}", it.2));
                let pages: Vec<String> = ["START".into()].into_iter().chain(pages).chain(["START".into()]).collect();
                pages
                    .windows(2)
                    .for_each(|it| *counts.entry(it[0].clone()).or_default().entry(it[1].clone()).or_default() += 1);
            }
            assert_eq!((summary.requests, summary.visits, summary.malformed), (seed * 10, visits.len() as u64, 1));
            assert_eq!(model.transitions.len(), counts.values().map(BTreeMap::len).sum::<usize>());
            for transition in &model.transitions {
                let row = &counts[&model.states[transition.source].name];
                let (part, whole) = (row[&model.states[transition.target].name], row.values().sum::<u64>());
                assert_eq!(transition.probability, RBig::from_parts(part.into(), whole.into()), "seed {seed}");
            }
        }
    }
}
