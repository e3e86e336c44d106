//! `kindred test run`

use std::path::{Path, PathBuf};

use clap::Args;
use kindred::live::{Failure, Reservation, Tested, Testing, Verdict};
use kindred::suite::{Build, Test};
use kindred::{Diagnostic, Suite};
use kindred_model::{ActionKind, Model};
use kindred_pages::Sheet;
use kindred_report::live::{self, RunReport};
use kindred_report::{Subject, write_json};

use super::{Detail, SuiteFile, read_suite};
use crate::cli::input::Input;
use crate::cli::system::{Solving, SystemUnderTest};
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
#[command(
    after_help = "Example: kindred test run examples/store/store.kin --products 'Quota && Delete' --sut 'python3 examples/store/adapter.py'"
)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// A suite: .json, ViBES .xml or .suite. With none, tests are made on the fly
    suite: Option<PathBuf>,
    #[command(flatten)]
    system: SystemUnderTest,
    /// Start the command once for each product of the suite, or else of the model, with KINDRED_FEATURES set
    #[arg(long, requires = "sut")]
    each_product: bool,
    /// Stop after N inputs and outputs for each product [default on the fly: 1000, or more to cover the transitions]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Exit with 3 if a pass covers less of the transitions
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    require_coverage: Option<f64>,
    /// Save a failure as a suite that replays it [default: a temporary file, unless --json]
    #[arg(short, long, value_name = "SUITE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    detail: Detail,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|it| (0.0..=100.0).contains(it))
        .ok_or("expected a number from 0 to 100")
}

/// Only the inputs, so that it passes once the system is mended, whichever outputs that picks.
fn replay_of(failure: &Failure, features: &[String], model: &Model) -> Suite {
    let inputs = failure.trace.iter().filter(|event| model[event.action].kind != ActionKind::Output);
    let mut test = Test { steps: inputs.map(|event| event.to_step(model)).collect(), ..Test::default() };
    test.refused_by = matches!(failure.complaint, kindred::live::Complaint::Acceptance).then(|| "true".into());
    test.extra.insert("expected".into(), failure.expected.clone().into());
    test.extra.insert("observed".into(), failure.complaint.observed().into());
    Suite { tests: vec![test], builds: vec![Build { features: features.to_vec(), tests: vec![1] }], ..Suite::default() }
}

impl Run {
    fn save(&self, replay: &Suite, context: &Context) -> Result<(), Diagnostic> {
        let temporary = || {
            tempfile::Builder::new()
                .prefix("kindred-failure-")
                .suffix(".json")
                .tempfile()
                .ok()?
                .into_temp_path()
                .keep()
                .ok()
        };
        let Some(path) = self.output.clone().or_else(|| (!context.options.json).then(temporary).flatten()) else {
            return Ok(());
        };
        SuiteFile::new(&path)?.write(replay, context)?;
        context.remark(&format!("Saved {}, a suite that replays this", path.display()));
        Ok(())
    }

    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let suite = self.suite.as_deref().map(|path| read_suite(path, &family, context)).transpose()?;
        self.output.as_deref().map(|path: &Path| SuiteFile::new(path)).transpose()?;
        let (model, budget, program) = (family.written_model()?, &context.budget, self.solving.program(context)?);
        let builds = match self.each_product {
            true => family.builds(suite.as_ref().unwrap_or(&Suite::default()), budget)?,
            false => vec![(family.deployed(budget)?, Vec::from_iter(0..suite.as_ref().map_or(0, |it| it.tests.len())))],
        };
        let (target, mut runs) = (self.system.target(&family, context)?, Vec::<(Vec<String>, Tested)>::new());
        let testing = Testing { seed: context.options.seed, most_steps: self.max_steps, program: program.as_ref() };
        for (product, positions) in builds {
            let tests = suite.as_ref().map(|suite| Vec::from_iter(positions.iter().map(|&at| (at, &suite.tests[at]))));
            let tested = family.test(&product, &target, tests.as_deref(), testing, budget)?;
            // A limit that falls between two products must show in the next one's verdict, or the rest would pass untested.
            let is_last = matches!(tested.verdict, Verdict::Fail(..) | Verdict::Inconclusive(Reservation::Limit(_)));
            runs.push((product.features, tested));
            if is_last {
                break;
            }
        }
        let reporting = budget.for_reporting();
        let space = family.space(&reporting)?;
        let subject = Subject { model: &model, ..family.subject(&space, &context.sources, &reporting) };
        let report = kindred::with_deep_stack(|| {
            RunReport::new(&subject, &runs, self.detail.most(context).unwrap_or(usize::MAX))
        });
        context.print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out) })?;
        context.publish(|| Sheet::of_run(&subject, &RunReport::new(&subject, &runs, usize::MAX)))?;
        if let Some((features, Tested { verdict: Verdict::Fail(failure, _), .. })) = runs.last() {
            self.save(&replay_of(failure, features, &model), context)?;
        }
        let transitions = &report.coverage.transitions;
        let missed = self
            .require_coverage
            .filter(|percent| 100.0 * (transitions.covered as f64) < percent * transitions.total as f64);
        if let Some(percent) = missed.filter(|_| report.verdict == live::Verdict::Pass) {
            context.diagnose(
                &Diagnostic::warning(format!("less than {percent}% of the transitions were covered"))
                    .help("raise --max-steps"),
            );
        }
        Ok(Status::of(
            report.verdict == live::Verdict::Fail,
            report.verdict == live::Verdict::Inconclusive || missed.is_some(),
        ))
    }
}
