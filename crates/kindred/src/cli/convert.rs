//! `kindred convert`

use std::path::PathBuf;

use clap::Args;
use kindred::{Diagnostic, Format};
use kindred_report::write_json;
use serde_json::json;

use super::files::{keep_apart, write_file};
use super::input::Input;
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(
    after_help = "Example: kindred convert examples/vending.pml --products 'Soda && !Tea && Cancel && !Free' -o one.pml"
)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write: .pml
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Convert {
    pub fn run(self, context: &mut Context) -> Outcome {
        if self.output.extension().is_some() && Format::of_extension(&self.output) != Some(Format::Promela) {
            let error =
                Diagnostic::error(format!("the name {} tells no format that can be written", self.output.display()));
            return Err(error.help("end it in .pml").into());
        }
        let family = self.input.open(context)?;
        context.sources.paths().try_for_each(|input| keep_apart(input, &self.output))?;
        let text = family.product_text(&context.budget)?;
        write_file(&self.output, |out| out.write_all(text.as_bytes()))?;
        if context.options.json {
            context.print(|out| write_json(out, &json!({ "output": self.output.to_string_lossy() })))?;
        }
        Ok(Status::Fine)
    }
}
