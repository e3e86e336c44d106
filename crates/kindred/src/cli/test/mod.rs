//! `kindred test`: one file for each subcommand, and the files of suites that they share.

mod convert;
mod coverage;
mod generate;
mod prioritize;
mod purposes;
mod run;
mod usage;

use std::path::Path;

use clap::{Args, Subcommand};
use kindred::suite::Test;
use kindred::testing::{Coverage, Tester};
use kindred::{Diagnostic, Family, Suite, SuiteFormat};
use kindred_pages::Sheet;
use kindred_report::testing::{CoverageReport, SHOWN};
use kindred_report::write_json;

use super::{Context, Outcome};

const MOST_TESTS: i64 = 1_000_000;

#[derive(Subcommand)]
pub enum Command {
    /// Measure what a suite or a sample of products covers
    Coverage(coverage::Coverage),
    /// Make a short suite, and choose few products to run it on
    Generate(generate::Generate),
    /// Test a running system, on the fly or with a suite
    Run(run::Run),
    /// Order a suite so that the most different tests come first
    Prioritize(prioritize::Prioritize),
    /// Learn a usage model from logs, and choose tests by it
    Usage(Box<usage::Usage>),
    /// Write a suite in another format
    #[command(after_help = "Example: kindred test convert examples/kiosk.dot examples/kiosk.suite -o kiosk.json")]
    Convert(convert::Convert),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Command::Coverage(command) => command.run(context),
            Command::Generate(command) => command.run(context),
            Command::Run(command) => command.run(context),
            Command::Prioritize(command) => command.run(context),
            Command::Usage(command) => command.run(context),
            Command::Convert(command) => command.run(context),
        }
    }
}

#[derive(Args, Clone, Copy)]
pub struct Detail {
    /// List everything, and not only the first few of each kind
    #[arg(long)]
    all: bool,
}

impl Detail {
    /// How many of each kind to list. With none, JSON lists all but the most numerous.
    pub fn most(self, context: &Context) -> Option<usize> {
        if self.all { Some(usize::MAX) } else { (!context.options.json).then_some(SHOWN) }
    }

    fn warn(self, warnings: impl Iterator<Item = Diagnostic>, context: &Context) {
        let mut warnings = warnings.fuse();
        warnings.by_ref().take(if self.all { usize::MAX } else { SHOWN }).for_each(|it| context.diagnose(&it));
        if let more @ 1.. = warnings.count() {
            context.remark(&format!("and {more} more like these, which --all lists"));
        }
    }
}

fn print_coverage(
    family: &Family,
    tester: &Tester,
    coverage: &Coverage,
    context: &Context,
    detail: Detail,
    adjust: impl Fn(&mut CoverageReport) + Sync,
) -> Result<(), Diagnostic> {
    let budget = context.budget.for_reporting();
    let subject = family.subject(&tester.subject.space, &context.sources, &budget);
    let listing = |most| {
        let mut report = CoverageReport::new(&subject, coverage, most);
        adjust(&mut report);
        report
    };
    let report = listing(detail.most(context));
    context.print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out) })?;
    context.publish(|| Sheet::of_coverage(&subject, &listing(None)))
}

/// Refuses a suite with an action that the model lacks.
pub fn read_suite(path: &Path, family: &Family, context: &mut Context) -> Result<Suite, Diagnostic> {
    let suite = Suite::open(&mut context.sources, path, family.model())?;
    let unknown = suite.unknown_actions(family.model()).next();
    unknown.map_or(Ok(suite), Err)
}

/// A file to write a suite to. Making it early finds a wrong name before the work is done.
pub struct SuiteFile<'p> {
    path: &'p Path,
    format: SuiteFormat,
}

impl<'p> SuiteFile<'p> {
    pub fn new(path: &'p Path) -> Result<Self, Diagnostic> {
        Ok(Self { path, format: SuiteFormat::of(path)? })
    }

    pub fn write(&self, suite: &Suite, context: &Context) -> Result<(), Diagnostic> {
        let text = self.format.write(suite)?;
        context.write_file(self.path, |out| out.write_all(text.as_bytes()))?;
        // Without `refused_by`, only a test that no product runs is known to be negative.
        let is_lost = |test: &Test| test.refused_by.is_some() && test.products.as_deref() != Some("false");
        if self.format != SuiteFormat::Json && suite.tests.iter().any(is_lost) {
            let warning = format!("{} does not say which products must refuse its negative tests", self.path.display());
            context.diagnose(&Diagnostic::warning(warning).help("write a .json file"));
        }
        Ok(())
    }
}
