//! `kindred features convert`

use std::path::PathBuf;

use clap::Args;
use kindred::{Diagnostic, FeatureFormat};
use kindred_report::write_json;
use kindred_source::Span;
use serde_json::json;

use super::Input;
use crate::cli::outputs::is_svg;
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write: .uvl, .xml (FeatureIDE), .dimacs, .cnf or .svg
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The format to write, if the extension does not tell: uvl, featureide or dimacs
    #[arg(long, value_name = "NAME")]
    to: Option<FeatureFormat>,
}

impl Convert {
    pub fn run(self, context: &mut Context) -> Outcome {
        if is_svg(&self.output) && self.to.is_none() {
            if context.options.products.is_some() {
                let error = Diagnostic::error("a feature diagram shows all products");
                return Err(error.help("leave out --products").into());
            }
            let model = self.input.parse(context)?.0;
            let (figure, shown) = kindred_pages::feature_diagram(&model);
            if shown < model.features().len() {
                let warning =
                    Diagnostic::warning(format!("only {shown} of {} features are drawn", model.features().len()));
                context.diagnose(&warning.help("a number with + counts the children that are left out"));
            }
            context.draw(&figure, &self.output)?;
            return self.confirm(shown, context);
        }
        let format = self.to.or_else(|| FeatureFormat::of_extension(&self.output)).ok_or_else(|| {
            Diagnostic::error(format!("the name {} tells no format", self.output.display()))
                .help("end it in .uvl, .xml, .dimacs or .svg, or name the format with --to")
        })?;
        let (mut model, selection) = self.input.parse(context)?;
        if let Some(selection) = selection {
            super::narrowed(model.clone(), Some(selection.clone()), context)?;
            model.add_constraint(selection, Span::default());
        }
        let text = format.write(&model)?;
        context.write_file(&self.output, |out| out.write_all(text.as_bytes()))?;
        self.confirm(model.features().len(), context)
    }

    fn confirm(&self, features: usize, context: &Context) -> Outcome {
        if context.options.json {
            let output = self.output.to_string_lossy();
            context.print(|out| write_json(out, &json!({ "output": output, "features": features })))?;
        }
        Ok(Status::Fine)
    }
}
