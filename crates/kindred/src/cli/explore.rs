//! `kindred explore`

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use kindred::{Diagnostic, Error, Explored, Family, GraphFormat};
use kindred_report::{counted, write_json};
use serde_json::json;

use super::input::{Input, settings};
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example: kindred explore examples/vending.pml")]
pub struct Explore {
    #[command(flatten)]
    input: Input,
    /// Write the graph: .dot for Graphviz, .aut for CADP, mCRL2 and LTSmin, or .svg if it is small
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Hide all other signals or actions, and minimise the graph
    #[arg(long, visible_alias = "actions", value_name = "NAME,...", value_delimiter = ',')]
    signals: Vec<String>,
}

impl Explore {
    pub fn run(self, context: &mut Context) -> Outcome {
        let format = self.output.as_deref().map(GraphFormat::of).transpose()?;
        let family = self.input.open(context)?;
        let explored = match self.output.zip(format) {
            Some((path, format)) => write_graph(&family, &path, format, &self.signals, context)?,
            None if !self.signals.is_empty() => {
                let minimised =
                    family.minimised(&self.signals, &context.sources, settings(context), &context.budget, None)?;
                minimised.expect("nothing was written")
            }
            None => family.explore(settings(context), &context.budget)?,
        };
        let (states, transitions, stopped) =
            (explored.states, explored.transitions, explored.limit.map(|limit| limit.to_string()));
        context.print(|out| {
            if context.options.json {
                let mut counts = json!({ "states": states, "transitions": transitions, "complete": stopped.is_none(), "stopped": stopped });
                explored.discrete_states.into_iter().for_each(|count| counts["discrete_states"] = count.into());
                return write_json(out, &counts);
            }
            let so_far = stopped.as_ref().map_or_else(String::new, |reason| format!(" so far: {reason}"));
            if let Some(discrete) = explored.discrete_states {
                return writeln!(out, "{} in {}{so_far}", counted(states, "zone"), counted(discrete, "discrete state"));
            }
            writeln!(out, "{}, {}{so_far}", counted(states, "state"), counted(transitions, "transition"))
        })?;
        Ok(Status::of(false, stopped.is_some()))
    }
}

fn write_graph(
    family: &Family,
    path: &Path,
    format: GraphFormat,
    signals: &[String],
    context: &Context,
) -> Result<Explored, Error> {
    let mut unfinished = None;
    let mut explored = Explored::default();
    let written = context.write_file(path, |out| {
        let (sources, settings, budget) = (&context.sources, settings(context), &context.budget);
        let outcome = match signals {
            [] => family.write_graph(sources, format, settings, budget, out)?,
            _ => family
                .minimised(signals, sources, settings, budget, Some((format, out)))
                .map_or_else(|error| Ok(Err(error)), |written| written.map(Ok))?,
        };
        match outcome {
            Ok(whole) if whole.limit.is_none() => explored = whole,
            other => unfinished = Some(other),
        }
        unfinished.as_ref().map_or(Ok(()), |_| Err(io::ErrorKind::Interrupted.into()))
    });
    let Some(unfinished) = unfinished else { return Ok(written.map(|()| explored)?) };
    unfinished.inspect(|_| {
        context.diagnose(&Diagnostic::warning(format!(
            "{} was not written, since the graph is incomplete",
            path.display()
        )));
    })
}
