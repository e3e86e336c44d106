//! `kindred explore`

use clap::Args;
use kindred_report::{counted, write_json};
use serde_json::json;

use super::input::{Input, settings};
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example: kindred explore examples/vending.pml")]
pub struct Explore {
    #[command(flatten)]
    input: Input,
}

impl Explore {
    pub fn run(self, context: &mut Context) -> Outcome {
        let explored = self.input.open(context)?.explore(settings(context), &context.budget)?;
        let (states, transitions, stopped) =
            (explored.states, explored.transitions, explored.limit.map(|limit| limit.to_string()));
        context.print(|out| {
            if context.options.json {
                return write_json(out, &json!({ "states": states, "transitions": transitions, "complete": stopped.is_none(), "stopped": stopped }));
            }
            let so_far = stopped.as_ref().map_or_else(String::new, |reason| format!(" so far: {reason}"));
            writeln!(out, "{}, {}{so_far}", counted(states, "state"), counted(transitions, "transition"))
        })?;
        Ok(Status::of(false, stopped.is_some()))
    }
}
