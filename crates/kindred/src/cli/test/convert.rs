//! `kindred test convert`

use std::path::PathBuf;

use clap::Args;
use kindred_report::write_json;
use serde_json::json;

use super::{SuiteFile, read_suite};
use crate::cli::input::Input;
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// A suite: .json, ViBES .xml or .suite
    suite: PathBuf,
    /// The file to write: .json, .xml or .suite
    #[arg(short, long, value_name = "SUITE")]
    output: PathBuf,
}

impl Convert {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let suite = read_suite(&self.suite, &family, context)?;
        SuiteFile::new(&self.output)?.write(&suite, context)?;
        if context.options.json {
            context.print(|out| write_json(out, &json!({ "tests": suite.tests.len() })))?;
        }
        Ok(Status::Fine)
    }
}
