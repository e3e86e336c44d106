//! `kindred lint`

use std::path::PathBuf;

use clap::Args;
use kindred_pages::Sheet;
use kindred_report::lint::LintReport;
use kindred_report::write_json;

use super::convert::SystemFile;
use super::input::{Input, settings};
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example: kindred lint examples/turnstile.dot")]
pub struct Lint {
    #[command(flatten)]
    input: Input,
    /// Repair an explicit transition system
    #[arg(long, requires = "output", conflicts_with = "ignore_features")]
    fix: bool,
    /// The file for the repaired system: .fts, .xml or .dot
    #[arg(short, long, value_name = "FILE", requires = "fix")]
    output: Option<PathBuf>,
}

impl Lint {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let output = self.output.as_deref().map(SystemFile::new).transpose()?;
        let linted = family.lint(settings(context), &context.budget)?;
        if let Some(output) = output {
            output.write(&family.repaired(&linted.lints)?, context)?;
        }
        let budget = context.budget.for_reporting();
        let subject = family.subject(&linted.space, &context.sources, &budget);
        let report = LintReport::new(&subject, &linted.lints);
        context.print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out) })?;
        context.publish(|| Sheet::of_lint(&subject, &report))?;
        Ok(Status::of(report.has_defects(), false))
    }
}
