//! `kindred test usage`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use kindred::testing::usage::{self, Learned, Learning, LogSummary, Probability, UsageModel};
use kindred::testing::{Bounds, Trial, behaviours};
use kindred::{Diagnostic, Error, Family};
use kindred_pages::Sheet;
use kindred_report::testing::UsageReport;
use kindred_report::{counted, printable, write_json};

use super::{Detail, MOST_TESTS, SuiteFile};
use crate::cli::input::{Input, settings};
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  kindred test usage examples/shop.log -o shop.usagemodel\n  \
                  kindred test usage examples/kiosk.usagemodel --model examples/kiosk.dot -o likely.json",
    mut_arg("path", |model| model.long("model").required(false).help("Keep the behaviours that some product of this model runs"))
)]
pub struct Usage {
    /// A usage model (.usagemodel or .xml), or logs of Apache or nginx: plain, gzipped, or - for standard input
    #[arg(required = true, value_name = "USAGE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: Option<Input>,
    /// Write the usage model (.usagemodel), or with --model the behaviours as a suite (.json, .xml or .suite)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Scale the probabilities of each state to the sum 1
    #[arg(long)]
    normalize: bool,
    /// The lowest probability of a behaviour
    #[arg(long, value_name = "P", default_value = "0.0001", value_parser = probability)]
    min: Probability,
    /// The highest probability of a behaviour
    #[arg(long, value_name = "P", default_value = "1", value_parser = probability)]
    max: Probability,
    /// The most steps of a behaviour
    #[arg(long, value_name = "N", default_value_t = 100)]
    max_steps: usize,
    /// Put the least probable first
    #[arg(long)]
    least: bool,
    /// Keep only the first N
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Draw N behaviours by their probabilities instead
    #[arg(long, value_name = "N", requires = "path", conflicts_with_all = ["min", "max", "least", "top"],
        value_parser = value_parser!(u32).range(1..=MOST_TESTS))]
    random: Option<u32>,
    #[command(flatten)]
    detail: Detail,
    /// What tells the pages of a log apart
    #[arg(long, default_value = "path", help_heading = "Logs")]
    key: Key,
    /// A longer pause ends a visit
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, help_heading = "Logs")]
    timeout: u32,
    /// The name of the action that requests a page, with {} for the page
    #[arg(long, value_name = "TEXT", default_value = "{}", help_heading = "Logs")]
    action: String,
    /// Skip the requests of this host
    #[arg(long, value_name = "HOST", help_heading = "Logs")]
    ignore_host: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Key {
    /// The method and the path
    Path,
    /// Also the names of the parameters
    Parameters,
}

fn probability(text: &str) -> Result<Probability, &'static str> {
    usage::parse_probability(text)
        .filter(|it| *it <= Probability::ONE)
        .ok_or("expected a probability, such as 0.01 or 1e-6")
}

fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

impl Usage {
    pub fn run(self, context: &mut Context) -> Outcome {
        if self.input.is_none() && context.options.products.is_some() {
            let error = Diagnostic::error("a usage model has no products to select");
            return Err(error.help("give the family with --model").into());
        }
        if self.min > self.max {
            let error = Diagnostic::error("--min is above --max, so no behaviour is within the bounds");
            return Err(error.help("lower --min, which is 0.0001 unless given").into());
        }
        let family = self.input.as_ref().map(|input| input.open(context)).transpose()?;
        let (mut model_file, mut suite_file) = (None, None);
        if let Some(path) = self.output.as_deref() {
            if ends_in(path, "usagemodel") || ends_in(path, "xml") && family.is_none() {
                model_file = Some(path);
            } else if family.is_some() {
                suite_file = Some(SuiteFile::new(path)?);
            } else {
                let error = Diagnostic::error(format!("{} is no name for a usage model", path.display()));
                return Err(error.help("end it in .usagemodel, or give --model to write a suite").into());
            }
        }
        let (mut usage, log) = self.read(context)?;
        if self.normalize {
            usage.normalize();
        }
        self.detail.warn(usage.unbalanced().into_iter().map(|(state, sum)| state.warn_of_sum(sum)), context);
        let mut report = UsageReport::new(&usage, log.as_ref());
        let most = self.top.or(self.detail.most(context)).unwrap_or(usize::MAX);
        let status = match &family {
            Some(family) => self.filter(&usage, family, suite_file, &mut report, most, context)?,
            None if model_file.is_some() => Status::Fine,
            None => {
                report.choose(&usage, &behaviours(&usage, &self.bounds(), self.least, &context.budget)?, most);
                Status::Fine
            }
        };
        if let Some(path) = model_file {
            let text = usage.write()?;
            context.write_file(path, |out| out.write_all(text.as_bytes()))?;
        }
        let are_drawn = self.random.is_some();
        context.print(|out| {
            if context.options.json { write_json(out, &report) } else { report.write_text(out, are_drawn) }
        })?;
        context.publish(|| {
            Sheet::new("Usage", &self.files[0].to_string_lossy(), |out| report.write_text(out, are_drawn))
        })?;
        Ok(status)
    }

    fn bounds(&self) -> Bounds {
        Bounds { longest: self.max_steps, lowest: self.min.clone(), highest: self.max.clone() }
    }

    fn read(&self, context: &mut Context) -> Result<(UsageModel, Option<LogSummary>), Error> {
        if let Some(path) = self.files.iter().find(|path| ends_in(path, "usagemodel") || ends_in(path, "xml")) {
            if self.files.len() > 1 {
                let error =
                    Diagnostic::error(format!("{} is a usage model, and other files are given too", path.display()));
                return Err(error.help("give one usage model or some logs, and the family with --model").into());
            }
            let file = context.sources.read(path)?;
            return Ok((UsageModel::parse(&context.sources, file)?, None));
        }
        if self.files.iter().any(|path| path == "-") {
            context.quit_on_interrupt();
        }
        let key = if let Key::Path = self.key { usage::Key::Path } else { usage::Key::Parameters };
        let (action, ignored_hosts) = (self.action.clone(), self.ignore_host.clone());
        let learning = Learning { key, timeout: self.timeout, action, ignored_hosts };
        let Learned { model, summary } = usage::learn(&self.files, &learning, &context.budget)?;
        if summary.malformed > 0 {
            context.diagnose(&Diagnostic::warning(format!("skipped {}", counted(summary.malformed, "malformed line"))));
            for it in &summary.first_malformed {
                context.remark(&format!(
                    "  {}:{}: {}\n    {}",
                    it.path.display(),
                    it.line,
                    it.cause,
                    printable(&it.text, 200)
                ));
            }
        }
        if summary.requests == 0 {
            let help = r#"a line is like: 192.0.2.1 - - [30/Mar/2024:23:00:17 +0100] "GET / HTTP/1.1" 200 512"#;
            return Err(Diagnostic::error("the logs hold no request").help(help).into());
        }
        Ok((model, Some(summary)))
    }

    fn filter(
        &self,
        usage: &UsageModel,
        family: &Family,
        output: Option<SuiteFile>,
        report: &mut UsageReport,
        most: usize,
        context: &Context,
    ) -> Outcome {
        let mut tester = family.tester(&Trial::default(), settings(context), &context.budget)?;
        let found = match self.random {
            Some(walks) => tester.follow(usage, walks as usize, self.max_steps, context.options.seed)?,
            None => behaviours(usage, &self.bounds(), self.least, &context.budget)?,
        };
        let (count, weighed) = (found.len(), tester.weigh(usage, found)?);
        if let Some(output) = output {
            let kept = self.top.unwrap_or(usize::MAX).min(weighed.executable.len());
            output.write(&tester.usage_suite(usage, &weighed.executable[..kept])?, context)?;
        }
        let budget = context.budget.for_reporting();
        report.choose_among(
            &family.subject(&tester.subject.space, &context.sources, &budget),
            usage,
            count,
            &weighed,
            most,
        );
        let is_short = self.random.is_some_and(|walks| count < walks as usize);
        if is_short || count > 0 && weighed.executable.is_empty() {
            let warning = Diagnostic::warning("few or none of the behaviours can be run by a product");
            context.diagnose(&warning.help("the actions must have the names that the model gives them; see --action"));
        }
        Ok(Status::of(false, is_short))
    }
}
