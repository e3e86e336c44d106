//! `kindred check`

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Args, ValueEnum};
use kindred::{
    Answer, Diagnostic, Error, Family, FileId, Findings, ProductSet, Property, Requirement, Settings, Shard, Sources,
    Space, StoredTrace,
};
use kindred_pages::Sheet;
use kindred_report::check::{CheckReport, Verdict};
use kindred_report::write_json;
use serde_json::{Value, json};

use super::designs::check_each;
use super::input::{Input, settings};
use super::numbers::Numbers;
use super::{Context, Outcome, Status};

/// A page shows the trace of whichever product is picked, so it wants more than a terminal.
const TRACES_FOR_A_PAGE: usize = 20;
/// The arguments in which the shards of one run may differ. Of files, the contents count.
const FREE_IN_A_SHARD: [&str; 15] = [
    "shard",
    "threads",
    "time_limit",
    "memory_limit",
    "engine",
    "traces",
    "json",
    "html",
    "junit",
    "sarif",
    "save_traces",
    "csv",
    "path",
    "features",
    "properties",
];

#[derive(Args)]
#[command(after_help = "With no property, it checks safety and every property stored in or beside the model.\n\n\
                        Example: kindred check examples/vending.pml --ltl '[] (paid -> <> open)'")]
pub struct Check {
    #[command(flatten)]
    input: Input,
    /// No assertion fails, nothing faults, and there is no deadlock
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    safety: Vec<bool>,
    /// No assertion fails and nothing faults
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    assertions: Vec<bool>,
    /// There is no deadlock
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    deadlock: Vec<bool>,
    /// Every run satisfies this formula
    #[arg(long, value_name = "FORMULA", help_heading = "Properties")]
    ltl: Vec<String>,
    /// The initial state satisfies this formula, such as 'AG EF idle'
    #[arg(long, value_name = "FORMULA", help_heading = "Properties")]
    ctl: Vec<String>,
    /// A query in the style of the model's own tool, such as 'E<> Door.Open' or 'Pmax=? [ F failed ]'
    #[arg(long, value_name = "QUERY", help_heading = "Properties")]
    query: Vec<String>,
    /// A property that is stored in or beside the model
    #[arg(long, value_name = "NAME", help_heading = "Properties")]
    property: Vec<String>,
    /// Every cycle passes a progress label
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    non_progress: Vec<bool>,
    /// Every run of a SysML design comes back to its initial state again and again
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    returns_to_start: Vec<bool>,
    /// No block of a SysML design can step for ever without a signal or a timer
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "true", help_heading = "Properties")]
    internal_loops: Vec<bool>,
    /// Count only runs in which no process stays enabled for ever without moving
    #[arg(long)]
    fair: bool,
    /// Search the whole graph, with no reduction
    #[arg(long)]
    unreduced: bool,
    /// Keep only a hash of each state, for a graph that does not fit. Finds violations, and never says "holds"
    #[arg(long)]
    approximate: bool,
    /// Write each trace to a file in this folder, for `kindred replay`
    #[arg(long, value_name = "DIR")]
    save_traces: Option<PathBuf>,
    /// The most traces for one property [default: 3, and 20 on a page]
    #[arg(long, value_name = "N")]
    traces: Option<usize>,
    /// Check only the Kth of N equal parts of the products. `kindred merge` joins the JSON results
    #[arg(long, value_name = "K/N", conflicts_with = "effects")]
    shard: Option<Shard>,
    /// The engine [default: chosen automatically]
    #[arg(long, value_name = "NAME")]
    engine: Option<Engine>,
    #[command(flatten)]
    numbers: Numbers,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    /// One state after another
    Explicit,
    /// Sets of states and products as decision diagrams
    Symbolic,
    /// An abstraction first, refined where its counterexamples are spurious
    Cegar,
}

struct Opened {
    family: Family,
    given: Vec<Property>,
    part: Option<Part>,
}

/// The family has been narrowed to this shard, unless that is empty.
struct Part {
    shard: Shard,
    is_empty: bool,
    whole: Space,
    inputs: Value,
}

/// All that the answers depend on.
fn inputs(matches: &ArgMatches, sources: &Sources, given: &[Property]) -> Value {
    // The others are the names of groups.
    let ids = matches
        .ids()
        .map(|id| id.as_str())
        .filter(|id| id.starts_with(char::is_lowercase) && !FREE_IN_A_SHARD.contains(id));
    let values = |id| Vec::from_iter(matches.get_raw(id).into_iter().flatten().map(|it| it.to_string_lossy()));
    let options: BTreeMap<_, _> = ids.map(|id| (id, values(id))).collect();
    json!([options, Vec::from_iter(sources.texts()), Vec::from_iter(given.iter().map(|it| &it.name))])
}

pub fn status(report: &CheckReport) -> Status {
    if report.designs.iter().any(|design| design.error.is_some()) {
        return Status::BadInput;
    }
    Status::of(report.results.iter().any(|it| it.verdict == Verdict::Violated), report.has_undecided())
}

impl Check {
    fn open(
        &self,
        matches: &ArgMatches,
        file: FileId,
        design: Option<usize>,
        context: &mut Context,
    ) -> Result<Opened, Diagnostic> {
        let mut family = self.input.parse(file, design, context)?;
        let given = self.properties(matches, &mut family, &mut context.sources)?;
        Ok(Opened { family, given, part: None })
    }

    /// The properties in the order in which they were given.
    fn properties(
        &self,
        matches: &ArgMatches,
        family: &mut Family,
        sources: &mut Sources,
    ) -> Result<Vec<Property>, Diagnostic> {
        let positions = |id: &str| matches.indices_of(id).into_iter().flatten();
        let flags = [
            ("safety", "safety", &self.safety, Requirement::Safety),
            ("assertions", "assertions", &self.assertions, Requirement::Assertions),
            ("deadlock", "deadlock", &self.deadlock, family.deadlock().requirement),
            ("non_progress", "non-progress", &self.non_progress, Requirement::Progress),
        ];
        let mut given = Vec::new();
        for (id, name, _, requirement) in flags.into_iter().filter(|flag| !flag.2.is_empty()) {
            given.extend(positions(id).map(|position| (position, Property::new(name, requirement.clone()))));
        }
        for (position, formula) in positions("ltl").zip(&self.ltl) {
            given.push((position, family.ltl(sources, formula)?));
        }
        for (position, formula) in positions("ctl").zip(&self.ctl) {
            given.push((position, family.ctl(sources, formula)?));
        }
        for (position, query) in positions("query").zip(&self.query) {
            given.push((position, family.query(sources, query)?));
        }
        for (position, name) in positions("property").zip(&self.property) {
            given.push((position, family.property(name)?));
        }
        for (position, _) in positions("returns_to_start").zip(&self.returns_to_start) {
            given.push((position, family.returns_to_start()?));
        }
        for (position, _) in positions("internal_loops").zip(&self.internal_loops) {
            given.push((position, family.no_internal_loops()?));
        }
        given.sort_by_key(|(position, _)| *position);
        Ok(given.into_iter().map(|(_, property)| property).collect())
    }

    pub fn run(self, matches: &ArgMatches, context: &mut Context) -> Outcome {
        let (file, designs) = self.input.read(context)?;
        let is_several = designs.len() > 1;
        // By the number of the design.
        let sheets = RefCell::new(BTreeMap::new());
        let check = |opened: &Opened, context: &Context| {
            let (report, sheet) = self.report(opened, context)?;
            sheets.borrow_mut().extend(sheet.map(|sheet| (opened.family.design().map(|it| it.number), sheet)));
            Ok(report)
        };
        let report = if is_several && self.shard.is_some() {
            return Err(Diagnostic::error("a shard is of one design, and the file has several")
                .help("choose one with --design")
                .into());
        } else if is_several {
            check_each(designs, context, |number, context| self.open(matches, file, Some(number), context), check)?
        } else {
            let mut opened = self.open(matches, file, None, context)?;
            if let Some(shard) = self.shard {
                let (whole, inputs) =
                    (opened.family.space(&context.budget)?, inputs(matches, &context.sources, &opened.given));
                opened.part = Some(Part { shard, is_empty: !opened.family.select_shard(&whole, shard), whole, inputs });
            }
            check(&opened, context)?
        };
        if context.options.json {
            context.print(|out| write_json(out, &report))?;
        } else if !is_several {
            context.print(|out| report.write_text(out))?;
        }
        self.numbers.write_csv(&report, context)?;
        if let Some(folder) = &self.save_traces {
            save_traces(&report, folder, context)?;
        }
        let mut sheets = sheets.into_inner();
        for (design, reason) in report.designs.iter().filter_map(|it| Some((&it.design, it.error.as_ref()?))) {
            sheets.insert(Some(design.number), Sheet::of_refusal("Check", &report.model, &design.to_string(), reason));
        }
        context.publish_all(Vec::from_iter(sheets.into_values()))?;
        Ok(status(&report))
    }

    fn report(
        &self,
        Opened { family, given, part }: &Opened,
        context: &Context,
    ) -> Result<(CheckReport, Option<Sheet>), Error> {
        let (is_default, traces) = (given.is_empty(), self.traces.unwrap_or(Settings::default().traces));
        let properties = match is_default {
            true => [family.default_properties(), family.marked_properties()].concat(),
            false => given.to_vec(),
        };
        let settings = Settings {
            engine: match self.engine {
                None => kindred::Engine::Automatic,
                Some(Engine::Explicit) => kindred::Engine::Explicit,
                Some(Engine::Symbolic) => kindred::Engine::Symbolic,
                Some(Engine::Cegar) => kindred::Engine::Cegar,
            },
            fair: self.fair,
            reduce: !self.unreduced,
            approximate: self.approximate,
            traces: self.traces.or(context.outputs.html.as_ref().map(|_| TRACES_FOR_A_PAGE)).unwrap_or(traces),
            ..settings(context)
        };
        if let Some(folder) = &self.save_traces {
            std::fs::create_dir_all(folder).map_err(|error| {
                Diagnostic::error(format!("cannot make the folder {}: {error}", folder.display()))
                    .help("check the path and its permissions")
            })?;
        }
        let method = self.numbers.method(family, &properties, context)?;
        let findings = if part.as_ref().is_some_and(|part| part.is_empty) {
            let answers = vec![Answer::new(ProductSet::empty(), None); properties.len()];
            Findings { space: family.space(&context.budget)?, answers, unreached: None }
        } else {
            family.check_by(&properties, method, settings, &context.budget)?
        };

        let budget = context.budget.for_reporting();
        let subject = family.subject(&findings.space, &context.sources, &budget);
        let mut report = CheckReport::new(&subject, &properties, &findings.answers, findings.unreached.as_deref());
        if self.numbers.effects {
            report.add_effects(&subject, &findings.answers);
        }
        family.design().into_iter().for_each(|design| report.of_design(design));
        if is_default {
            report.trace_back(&subject);
        }
        if let Some(Part { shard, is_empty, whole, inputs }) = part {
            report.of_shard(*shard, (!is_empty).then_some(&findings.space), whole, inputs)?;
        }
        let sheet = context.outputs.are_wanted().then(|| Sheet::of_check(&subject, &report));
        for result in &mut report.results {
            result.traces.truncate(traces);
            result.witnesses.truncate(traces);
        }
        Ok((report, sheet))
    }
}

/// A file is named after its property, or after the property's position if that is a formula.
fn save_traces(report: &CheckReport, folder: &Path, context: &Context) -> Result<(), Diagnostic> {
    for (position, result) in report.results.iter().enumerate() {
        let is_word =
            result.name.len() <= 100 && result.name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
        let is_only = report
            .results
            .iter()
            .filter(|other| other.design == result.design && other.name.eq_ignore_ascii_case(&result.name))
            .count()
            == 1;
        let stem = if is_word && is_only { result.name.clone() } else { format!("property.{}", position + 1) };
        let design = result.design.as_ref().filter(|_| report.designs.len() > 1);
        let stem = design.map_or_else(String::new, |design| format!("design.{}.", design.number)) + &stem;
        for (index, trace) in result.traces.iter().enumerate() {
            let path = folder.join(format!("{stem}.{}.json", index + 1));
            context.paths.vet_another(&path)?;
            context.write_file(&path, |out| write_json(out, &StoredTrace::of(report, &result.name, trace)))?;
            context.remark(&format!("Saved {}", path.display()));
        }
    }
    Ok(())
}
