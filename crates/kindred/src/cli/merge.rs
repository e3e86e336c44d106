//! `kindred merge`

use std::path::PathBuf;

use clap::Args;
use kindred::{Diagnostic, Settings};
use kindred_pages::Sheet;
use kindred_report::{Subject, shard, write_json};

use super::check::status;
use super::{Context, Outcome};

#[derive(Args)]
#[command(after_help = "Example: kindred check examples/vending.kin --shard 1/2 --json > 1.json; \
                        kindred check examples/vending.kin --shard 2/2 --json > 2.json; kindred merge 1.json 2.json")]
pub struct Merge {
    /// What `check --shard K/N --json` has printed. The products of a missing shard are undecided
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// The most traces for one property
    #[arg(long, value_name = "N", default_value_t = Settings::default().traces)]
    traces: usize,
}

impl Merge {
    pub fn run(self, context: &mut Context) -> Outcome {
        if context.options.products.is_some() {
            let error = Diagnostic::error("`merge` joins all the products of its shards");
            return Err(error.help("give --products to each `check --shard` instead").into());
        }
        let files = self.results.iter().map(|path| context.sources.read(path)).collect::<Result<Vec<_>, _>>()?;
        let Context { sources, budget, .. } = &*context;
        let (report, space) = kindred::with_deep_stack(|| shard::merge(sources, &files, self.traces, budget))?;
        context.print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out) })?;
        context.publish(|| {
            let (path, model, budget) = (report.model.as_ref(), &Default::default(), &budget.for_reporting());
            Sheet::of_check(
                &Subject { path, feature_file: None, ignores_features: false, model, space: &space, sources, budget },
                &report,
            )
        })?;
        Ok(status(&report))
    }
}
