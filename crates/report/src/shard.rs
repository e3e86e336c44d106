//! The result of checking a part of a family, and joining such results.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use kindred_products::{Definition, ProductSet, SetNodes, Space};
use kindred_source::{Budget, Diagnostic, Error, FileId, Sources};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{CheckReport, PropertyReport, Verdict};
use crate::json::{FORMAT, parse};
use crate::testing::ranges;
use crate::{Products, counted};

const MAX_SHARDS: usize = 1_000_000;

/// `K/N`, where K counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// What a shard's result holds beside the usual fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct Provenance {
    #[serde(flatten)]
    pub shard: Shard,
    /// Of the files and the options.
    run: String,
    traced_back: bool,
    products: SetNodes,
    /// The [`Definition`] of the whole family's space, so that merging needs no other file.
    family: Value,
    checksum: String,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(index, count)| Shard { index, count }).filter(Shard::is_sound);
        shard.ok_or(format!("expected K/N with 1 <= K <= N <= {MAX_SHARDS}, such as 3/8"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} of {}", self.index, self.count)
    }
}

impl Shard {
    fn is_sound(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MAX_SHARDS
    }
}

fn digest(value: &Value) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(value.to_string().as_bytes()))
}

impl PropertyReport {
    fn sets(&mut self) -> impl Iterator<Item = &mut Products> {
        let traces = self.traces.iter_mut().chain(&mut self.witnesses).map(|it| &mut it.products);
        let values = self.values.iter_mut().flat_map(|it| &mut it.values).map(|it| &mut it.products);
        let warnings = self.warnings.iter_mut().map(|it| &mut it.products);
        [&mut self.violating, &mut self.undecided].into_iter().chain(traces).chain(values).chain(warnings)
    }

    fn absorb(&mut self, other: PropertyReport) {
        self.violating.add(&other.violating);
        self.undecided.add(&other.undecided);
        self.reason = self.reason.take().or(other.reason);
        self.estimate = self.estimate.take().or(other.estimate);
        self.states = self.states.saturating_add(other.states);
        // What an engine says of one shard is not true of the whole.
        self.engine = None;
        self.traces.extend(other.traces);
        self.witnesses.extend(other.witnesses);
        for warning in other.warnings {
            match self.warnings.iter_mut().find(|it| (&it.message, &it.place) == (&warning.message, &warning.place)) {
                Some(same) => same.products.add(&warning.products),
                None => self.warnings.push(warning),
            }
        }
        match (&mut self.values, other.values) {
            (Some(own), Some(other)) => own.values.extend(other.values),
            (own, other) => *own = own.take().or(other),
        }
    }

    /// Works out again all that follows from the sets.
    fn conclude(&mut self, space: &Space, most_traces: usize, budget: &Budget) {
        self.traces.truncate(most_traces);
        self.witnesses.truncate(most_traces);
        self.values.iter_mut().for_each(|values| values.regroup());
        self.sets().for_each(|products| *products = Products::new(space, &products.set, budget));
        self.verdict = Verdict::of(!self.violating.set.is_empty(), self.reason.is_some());
        self.exclusion = crate::check::exclusion(space, &self.violating.set, budget);
    }
}

impl CheckReport {
    fn properties(&mut self) -> impl Iterator<Item = &mut PropertyReport> {
        let marked = self.marked.iter_mut().map(|it| &mut it.occurrence);
        let occurrences = marked.chain(self.designs.iter_mut().flat_map(|it| &mut it.stopped));
        self.results.iter_mut().chain(occurrences.flat_map(|it| [&mut it.reachable, &mut it.live]))
    }

    /// Makes a report fit for [`merge`]. `own` is its space, unless the shard has no product. `inputs` are all
    /// that the answers depend on.
    pub fn of_shard(
        &mut self,
        shard: Shard,
        own: Option<&Space>,
        whole: &Space,
        inputs: &Value,
    ) -> Result<(), Diagnostic> {
        let space = own.unwrap_or(whole);
        self.properties().flat_map(PropertyReport::sets).for_each(|it| it.diagram = Some(space.export(&it.set)));
        if own.is_none() {
            (self.products, self.unreached) = (Some("0".into()), None);
        }
        let family = serde_json::to_value(whole.definition()).map_err(|error| {
            Diagnostic::error(format!("the feature model cannot be stored with a shard: {error}"))
                .help("leave out --shard")
        })?;
        let products = space.export(&own.map_or_else(ProductSet::empty, Space::all));
        let (run, checksum) = (digest(inputs), digest(&family));
        self.shard = Some(Provenance { shard, run, traced_back: self.is_traced_back, products, family, checksum });
        Ok(())
    }
}

fn read(sources: &Sources, file: FileId) -> Result<(Provenance, CheckReport), Diagnostic> {
    #[derive(Deserialize)]
    struct Envelope {
        format: u64,
        shard: Option<serde::de::IgnoredAny>,
    }

    let (path, help) = (
        sources[file].path.display(),
        "give what `check --shard K/N --json` has printed, and leave out a shard that has not ended",
    );
    match parse(sources, file, "result of a shard", help)? {
        Envelope { format, .. } if format != u64::from(FORMAT) => {
            let error = Diagnostic::error(format!("{path} has format {format}, and only format {FORMAT} can be read"));
            Err(error.help("merge it with the version of Kindred that wrote it"))
        }
        Envelope { shard: None, .. } => Err(Diagnostic::error(format!("{path} is no result of a shard")).help(help)),
        _ => {
            let mut report: CheckReport = parse(sources, file, "result of a shard", help)?;
            let provenance = report.shard.take().filter(|it| it.shard.is_sound() && it.checksum == digest(&it.family));
            Ok((provenance.ok_or_else(|| damaged(sources, file))?, report))
        }
    }
}

fn damaged(sources: &Sources, file: FileId) -> Diagnostic {
    Diagnostic::error(format!("{} has been changed since it was written", sources[file].path.display()))
        .help("run that shard again")
}

/// The report of the whole family, in which the products of missing shards are undecided. There must be a file.
pub fn merge(
    sources: &Sources,
    files: &[FileId],
    most_traces: usize,
    budget: &Budget,
) -> Result<(CheckReport, Space), Error> {
    let (first, path) = (read(sources, files[0])?.0, |file: FileId| sources[file].path.display());
    let definition: Definition = serde_json::from_value(first.family).map_err(|_| damaged(sources, files[0]))?;
    let (space, mut shards) = (definition.space(budget)?, BTreeMap::<usize, (FileId, bool, CheckReport)>::new());
    let mut missing = space.all();
    for &file in files {
        let (own, mut report) = read(sources, file)?;
        if (&own.run, &own.checksum, own.shard.count) != (&first.run, &first.checksum, first.shard.count) {
            let error =
                Diagnostic::error(format!("{} and {} are shards of different runs", path(files[0]), path(file)));
            return Err(error.help("check all with the same files, properties and options, and the same N").into());
        }
        if let Some(&(other, ..)) = shards.get(&own.shard.index) {
            let error = Diagnostic::error(format!("{} and {} are both {}", path(other), path(file), own.shard));
            return Err(error.help("give each shard once").into());
        }
        let import =
            |nodes: Option<&SetNodes>| nodes.and_then(|it| space.import(it)).ok_or_else(|| damaged(sources, file));
        for products in report.properties().flat_map(PropertyReport::sets) {
            products.set = import(products.diagram.as_ref())?;
        }
        let products = import(Some(&own.products))?;
        missing = missing.minus(&products);
        shards.insert(own.shard.index, (file, products.is_empty(), report));
    }
    let absent = Vec::from_iter((1..=first.shard.count).filter(|index| !shards.contains_key(index)));
    let mut shards = Vec::from_iter(shards.into_values());
    shards.sort_by_key(|&(_, is_empty, _)| is_empty);
    let (_, _, mut joined) = shards.remove(0);
    for (file, _, mut report) in shards.into_iter().filter(|&(_, is_empty, _)| !is_empty) {
        if !joined.properties().map(|it| &it.name).eq(report.properties().map(|it| &it.name)) {
            return Err(damaged(sources, file).into());
        }
        joined.properties().zip(report.properties()).for_each(|(own, other)| own.absorb(std::mem::take(other)));
        joined.unreached = joined.unreached.zip(report.unreached).map(|(mut own, other)| {
            own.retain(|it| {
                other.iter().any(|theirs| {
                    (&it.machine, it.place.line, it.place.column)
                        == (&theirs.machine, theirs.place.line, theirs.place.column)
                })
            });
            own
        });
    }
    for result in joined.properties() {
        if !missing.is_empty() {
            let reason = format!(
                "{} of {} did not come: {}",
                counted(absent.len(), "shard"),
                first.shard.count,
                ranges(&absent)
            );
            result.reason = Some(result.reason.take().map_or(reason.clone(), |other| format!("{reason}; and {other}")));
            result.undecided.set = result.undecided.set.union(&missing);
        }
        result.conclude(&space, most_traces, &budget.for_reporting());
    }
    joined.unreached.take_if(|_| !missing.is_empty());
    joined.products = space.count(&space.all(), budget).map(|count| count.to_string());
    joined.is_traced_back = first.traced_back && joined.results.len() >= crate::design::BUILT_IN;
    Ok((joined, space))
}
