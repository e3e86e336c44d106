//! The arguments that name a family, for every command that reads a behavioural model.

use std::path::{Path, PathBuf};

use clap::Args;
use kindred::{Diagnostic, Family, FeatureSource, Opening, Settings};
use kindred_source::FileId;

use super::Context;

const HEADING: &str = "Reading the model";

#[derive(Args)]
pub struct Input {
    /// A behavioural model: .kin, Promela, fPromela, a TTool design, UPPAAL XML, TChecker, PRISM, TorXakis, a register automaton, ViBES XML or FTS4VMC DOT
    #[arg(value_name = "MODEL")]
    path: PathBuf,
    /// The feature model [default: the model's own, or the one beside it with the same stem]
    #[arg(long, value_name = "FILE", requires = "path", help_heading = HEADING)]
    features: Option<PathBuf>,
    /// Take every feature guard as true, and so all behaviour as one system
    #[arg(long, conflicts_with = "features", requires = "path", help_heading = HEADING)]
    ignore_features: bool,
    /// Set a constant or macro
    #[arg(long = "const", short = 'D', value_name = "NAME=VALUE", value_parser = constant, requires = "path", help_heading = HEADING)]
    constants: Vec<(String, String)>,
    /// A file of more properties and macros
    #[arg(long, value_name = "FILE", requires = "path", help_heading = HEADING)]
    properties: Option<PathBuf>,
    /// One of the file's designs, by its name or its number from 1 [default for `check`: each]
    #[arg(long, value_name = "N|NAME", requires = "path", help_heading = HEADING)]
    design: Option<String>,
}

/// As for a C compiler, a name alone is 1.
fn constant(text: &str) -> Result<(String, String), std::convert::Infallible> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Input {
    fn opening(&self, context: &Context) -> Result<Opening, Diagnostic> {
        Ok(Opening {
            format: context.options.from.as_deref().map(str::parse).transpose()?,
            features: match &self.features {
                Some(path) => FeatureSource::File(path.clone()),
                None if self.ignore_features => FeatureSource::Ignored,
                None => FeatureSource::Beside,
            },
            constants: self.constants.clone(),
            properties: self.properties.clone(),
            design: self.design.clone(),
        })
    }

    /// A second model, whose products are those of the first.
    pub fn open_companion(&self, path: &Path, first: &Family, context: &mut Context) -> Result<Family, Diagnostic> {
        let features = if self.ignore_features { FeatureSource::Ignored } else { FeatureSource::Free };
        let opening = Opening { features, properties: None, ..self.opening(context)? };
        let file = context.sources.read(path)?;
        let has_choice = opening.designs(&context.sources, file)?.len() > 1;
        let opening = Opening { design: self.design.clone().filter(|_| has_choice), ..opening };
        let mut family = Family::parse(&mut context.sources, file, &opening)?;
        family.adopt_features(&context.sources, first)?;
        family.warnings().for_each(|warning| context.diagnose(warning));
        Ok(family)
    }

    pub fn open(&self, context: &mut Context) -> Result<Family, Diagnostic> {
        let (file, _) = self.read(context)?;
        self.parse(file, None, context)
    }

    /// The file, and the names of its designs unless one of them is asked for.
    pub fn read(&self, context: &mut Context) -> Result<(FileId, Vec<String>), Diagnostic> {
        let (opening, file) = (self.opening(context)?, context.sources.read(&self.path)?);
        Ok((file, if self.design.is_some() { Vec::new() } else { opening.designs(&context.sources, file)? }))
    }

    /// `design` is a number from 1.
    pub fn parse(&self, file: FileId, design: Option<usize>, context: &mut Context) -> Result<Family, Diagnostic> {
        let design = design.map(|number| number.to_string()).or_else(|| self.design.clone());
        let opening = Opening { design, ..self.opening(context)? };
        let mut family = Family::parse(&mut context.sources, file, &opening)?;
        context.protect_sources()?;
        family.warnings().for_each(|warning| context.diagnose(warning));
        if let Some(expression) = &context.options.products {
            family.select(&mut context.sources, expression)?;
        }
        Ok(family)
    }
}

pub fn settings(context: &Context) -> Settings {
    context
        .options
        .threads
        .map_or_else(Settings::default, |threads| Settings { threads: threads.get(), ..Settings::default() })
}
