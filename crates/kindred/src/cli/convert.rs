//! `kindred convert`

use std::path::{Path, PathBuf};

use clap::Args;
use kindred::{Diagnostic, FeatureFormat, Format, FtsFormat, Listing};
use kindred_report::write_json;
use serde_json::json;

use super::input::{Input, settings};
use super::outputs::is_svg;
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(
    after_help = "Example: kindred convert examples/vending.pml --products 'Soda && !Tea && Cancel && !Free' -o one.pml"
)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write: .kin, .fts or .xml (ViBES), .dot (FTS4VMC), .pml, or .svg for a drawing of the machines
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// With a transition system, also write the feature model of the selected products: .uvl, .xml or .dimacs
    #[arg(long, value_name = "FILE")]
    features_output: Option<PathBuf>,
}

/// Where an explicit transition system is written.
pub struct SystemFile<'a>(&'a Path, FtsFormat);

fn unknown_format(path: &Path, help: &str) -> Diagnostic {
    Diagnostic::error(format!("the name {} tells no format that can be written", path.display())).help(help)
}

impl<'a> SystemFile<'a> {
    pub fn new(path: &'a Path) -> Result<Self, Diagnostic> {
        let format = FtsFormat::of_extension(path).ok_or_else(|| unknown_format(path, "end it in .fts or .dot"))?;
        Ok(Self(path, format))
    }

    pub fn write(&self, listing: &Listing, context: &Context) -> Result<(), Diagnostic> {
        let text = kindred::with_deep_stack(|| self.1.write(listing))?;
        context.write_file(self.0, |out| out.write_all(text.as_bytes()))
    }
}

impl Convert {
    fn write_system(&self, context: &mut Context) -> Result<(), kindred::Error> {
        let family = self.input.open(context)?;
        let output = SystemFile::new(&self.output)?;
        let listing = family.listing(&context.sources, settings(context), &context.budget)?;
        let Some(path) = &self.features_output else {
            let is_lost = family.feature_file() == context.sources.paths().next() || context.options.products.is_some();
            if is_lost && output.1 == FtsFormat::Vibes {
                let warning = Diagnostic::warning("ViBES XML does not say which products are valid");
                context.diagnose(&warning.help("write the feature model too, with --features-output"));
            }
            return Ok(output.write(&listing, context)?);
        };
        let format = FeatureFormat::of_extension(path);
        let format = format.ok_or_else(|| unknown_format(path, "end it in .uvl, .xml or .dimacs"))?;
        let text = kindred::with_deep_stack(|| format.write(&listing.features))?;
        output.write(&listing, context)?;
        Ok(context.write_file(path, |out| out.write_all(text.as_bytes()))?)
    }

    pub fn run(self, context: &mut Context) -> Outcome {
        if self.features_output.is_some() || FtsFormat::of_extension(&self.output).is_some() {
            self.write_system(context)?;
        } else if is_svg(&self.output) {
            self.draw(context)?;
        } else {
            self.write_text(context)?;
        }
        if context.options.json {
            context.print(|out| write_json(out, &json!({ "output": self.output.to_string_lossy() })))?;
        }
        Ok(Status::Fine)
    }

    fn draw(&self, context: &mut Context) -> Result<(), kindred::Error> {
        let family = self.input.open(context)?;
        let figure = kindred::with_deep_stack(|| {
            let (space, model) = (family.space(&context.budget)?, &*family.written_model()?);
            let subject =
                kindred_report::Subject { model, ..family.subject(&space, &context.sources, &context.budget) };
            kindred_pages::machine_diagrams(&subject).map_err(|name| {
                let error = Diagnostic::error(format!("the machine `{name}` is too large or tangled to draw"));
                kindred::Error::from(error.help("write a .dot file, and draw that with Graphviz"))
            })
        })?;
        Ok(context.draw(&figure, &self.output)?)
    }

    fn write_text(&self, context: &mut Context) -> Result<(), kindred::Error> {
        let format = Format::of_extension(&self.output);
        if self.output.extension().is_some() && !matches!(format, Some(Format::Promela | Format::Kin)) {
            let help = match FeatureFormat::of_extension(&self.output) {
                Some(_) => "a feature model is written by `kindred features convert`, or by --features-output",
                None => "end it in .kin, .fts, .dot, .pml or .svg",
            };
            return Err(unknown_format(&self.output, help).into());
        }
        let family = self.input.open(context)?;
        let text = match format {
            Some(Format::Kin) => family.kin_text(&mut context.sources, &self.output).map_err(|error| {
                if family.has_unbounded_data() { error.help("Kindred can test with the model as it is") } else { error }
            })?,
            _ => family.product_text(&context.budget)?,
        };
        Ok(context.write_file(&self.output, |out| out.write_all(text.as_bytes()))?)
    }
}
