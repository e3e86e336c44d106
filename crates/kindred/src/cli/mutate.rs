//! `kindred mutate`

use std::path::PathBuf;

use clap::{Args, value_parser};
use kindred::read_mutations;
use kindred::testing::mutation::{Analysis, Inquiry, Operator, Sites, Standard};
use kindred_pages::Sheet;
use kindred_report::testing::MutationReport;
use kindred_report::write_json;

use super::input::{Input, settings};
use super::test::{Detail, SuiteFile, read_suite};
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example: kindred mutate examples/kiosk.dot examples/kiosk.suite --kill -o stronger.json")]
pub struct Mutate {
    #[command(flatten)]
    input: Input,
    /// The suite to score: .json, ViBES .xml or .suite
    #[arg(required_unless_present = "kill")]
    suite: Option<PathBuf>,
    /// How many mutations each mutant has
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=64))]
    order: u8,
    /// Some of TMI, AEX, AMI, TDE, TAD, SMI and WIS [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    operators: Vec<Standard>,
    /// Of an operator with more mutations than this, draw so many
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    per_operator: u32,
    /// Take the mutations from a table instead
    #[arg(long, value_name = "LIST", conflicts_with_all = ["operators", "per_operator"])]
    mutants: Option<PathBuf>,
    /// What to find out about survivors [default: equivalence at order 1, else nothing]
    #[arg(long, value_name = "WHAT")]
    decide: Option<Decide>,
    /// Add tests that kill every survivor that is not equivalent
    #[arg(long, requires = "output")]
    kill: bool,
    /// The file for the suite with those tests
    #[arg(short, long, value_name = "SUITE", requires = "kill")]
    output: Option<PathBuf>,
    #[command(flatten)]
    detail: Detail,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Decide {
    Nothing,
    /// Which have the same traces as the original
    Equivalence,
    /// Also which only add traces
    Inclusion,
}

impl Mutate {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let suite = self.suite.as_deref().map(|path| read_suite(path, &family, context)).transpose()?;
        let trial = family.trial(&mut context.sources, suite.unwrap_or_default())?;
        let subject = family.under_test(&trial, settings(context), &context.budget)?;
        let sites = Sites::new(&subject.model);
        let mutations = match &self.mutants {
            Some(path) => read_mutations(&mut context.sources, path, &sites)?,
            None => {
                let chosen = Standard::ALL.iter().filter(|it| self.operators.is_empty() || self.operators.contains(it));
                let operators: Vec<&dyn Operator> = chosen.map(|it| it as _).collect();
                sites.draw(&operators, self.per_operator as usize, context.options.seed)
            }
        };
        let output = self.output.as_deref().map(SuiteFile::new).transpose()?;
        let inquiry = match self.decide {
            Some(Decide::Inclusion) => Inquiry::Inclusion,
            Some(Decide::Equivalence) => Inquiry::Equivalence,
            None if self.order == 1 => Inquiry::Equivalence,
            _ => Inquiry::Nothing,
        };
        let analysis = Analysis { order: self.order.into(), inquiry, kills: self.kill };
        let (score, subject) = subject.mutate(&trial, &mutations, analysis, &context.budget)?;
        output.iter().zip(&score.stronger).try_for_each(|(output, (suite, _))| output.write(suite, context))?;

        let (budget, most) = (context.budget.for_reporting(), self.detail.most(context).unwrap_or(usize::MAX));
        let subject = family.subject(&subject.space, &context.sources, &budget);
        let report = MutationReport::new(&subject, &mutations, analysis.order, &score, most);
        context.print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out) })?;
        context.publish(|| {
            Sheet::of_mutation(&subject, &MutationReport::new(&subject, &mutations, analysis.order, &score, usize::MAX))
        })?;
        Ok(Status::of(false, (self.kill || inquiry != Inquiry::Nothing) && !score.undecided.is_zero()))
    }
}
