//! Feature models in every format, and feature expressions.
//!
//! Reading recurses over the nesting of the text, so call it on a deep stack.

mod dimacs;
mod expression;
mod featureide;
mod guidsl;
mod restate;
mod selection;
mod sxfm;
mod tvl;
mod uvl;
mod values;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use kindred_products::{FeatureModel, Var};
use kindred_source::{Diagnostic, FileId, Sources, Span};

pub(crate) use restate::plain_rules;
pub(crate) use selection::parse_constraint;
pub use selection::{parse_feature_expression, read_selection, unescaped_name};

use crate::xml;

/// Limits what a short file can ask for by clones, imports or a header.
const MAX_FEATURES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureFormat {
    Uvl,
    Tvl,
    FeatureIde,
    Guidsl,
    Sxfm,
    Dimacs,
}

impl FeatureFormat {
    pub const ALL: [FeatureFormat; 6] =
        [Self::Uvl, Self::Tvl, Self::FeatureIde, Self::Guidsl, Self::Sxfm, Self::Dimacs];
    /// The extensions of all formats, each once.
    pub const EXTENSIONS: [&str; 7] = ["uvl", "tvl", "xml", "m", "sxfm", "dimacs", "cnf"];

    /// What `--from` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uvl => "uvl",
            Self::Tvl => "tvl",
            Self::FeatureIde => "featureide",
            Self::Guidsl => "guidsl",
            Self::Sxfm => "sxfm",
            Self::Dimacs => "dimacs",
        }
    }

    /// The format that the extension suggests. For `.xml` that is FeatureIDE's.
    pub fn of_extension(path: &Path) -> Option<FeatureFormat> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "uvl" => Self::Uvl,
            "tvl" => Self::Tvl,
            "xml" => Self::FeatureIde,
            "m" => Self::Guidsl,
            "sxfm" => Self::Sxfm,
            "dimacs" | "cnf" => Self::Dimacs,
            _ => return None,
        })
    }

    /// The format of a file, by its extension and, for `.xml`, its root element.
    pub fn detect(path: &Path, text: &str) -> Option<FeatureFormat> {
        match Self::of_extension(path)? {
            Self::FeatureIde => Self::of_root_element(xml::root_name(text)?),
            other => Some(other),
        }
    }

    fn of_root_element(name: &str) -> Option<FeatureFormat> {
        match name {
            "featureModel" | "extendedFeatureModel" => Some(Self::FeatureIde),
            "feature_model" => Some(Self::Sxfm),
            _ => None,
        }
    }

    /// Reads a text that is already among the sources. Imports are found from its path.
    pub fn parse(self, sources: &mut Sources, file: FileId) -> Result<FeatureModel, Diagnostic> {
        match self {
            Self::Uvl => uvl::read(sources, file),
            Self::Tvl => tvl::read(sources, file),
            Self::FeatureIde => featureide::read(xml::parse(file, &sources[file].text)?.root_element(), file),
            Self::Guidsl => guidsl::read(sources, file),
            Self::Sxfm => sxfm::read(xml::parse(file, &sources[file].text)?.root_element(), file),
            Self::Dimacs => dimacs::read(sources, file),
        }
    }

    /// The text of a file with the same products.
    pub fn write(self, model: &FeatureModel) -> Result<String, Diagnostic> {
        match self {
            Self::Uvl => uvl::write(model),
            Self::FeatureIde => featureide::write(model),
            Self::Dimacs => dimacs::write(model),
            _ => Err(Diagnostic::error(format!("the format `{self}` can be read but not written"))
                .help("write `.uvl`, `.xml` (FeatureIDE) or `.dimacs`")),
        }
    }
}

impl fmt::Display for FeatureFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for FeatureFormat {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<FeatureFormat, Diagnostic> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            Diagnostic::error(format!("`{name}` is no format of feature models, which are {known}"))
        })
    }
}

/// Reads a feature model in `format`, or else in the format that the file shows.
pub fn read_feature_model(
    sources: &mut Sources,
    path: &Path,
    format: Option<FeatureFormat>,
) -> Result<FeatureModel, Diagnostic> {
    let file = sources.read(path)?;
    let format = format.or_else(|| FeatureFormat::detect(path, &sources[file].text)).ok_or_else(|| {
        let error = Diagnostic::error(format!("{} is no feature model of a known format", path.display()));
        if FeatureFormat::of_extension(path).is_some() {
            error
                .label(Span::new(file, 0..0), "in this file")
                .help("the root element is `featureModel` or `feature_model`")
        } else {
            error.help(format!(
                "give a feature model, not a behavioural one; end its name in .{}, or name its format with --from",
                FeatureFormat::EXTENSIONS.join(", .")
            ))
        }
    })?;
    format.parse(sources, file)
}

fn no_features(file: FileId, help: &str) -> Diagnostic {
    Diagnostic::error("the file declares no feature").label(Span::new(file, 0..0), "in this file").help(help)
}

fn unnamed(span: Span, help: &str) -> Diagnostic {
    Diagnostic::error("this feature has no name").label(span, "declared here").help(help)
}

/// For a format in which a name can stand in quotes.
fn add_named(model: &mut FeatureModel, name: String, span: Span) -> Result<Var, Diagnostic> {
    if name.is_empty() { Err(unnamed(span, "write one between the quotes")) } else { model.add_feature(name, span) }
}

fn too_many_features(span: Span) -> Diagnostic {
    Diagnostic::error("the model has too many features")
        .label(span, "here")
        .help(format!("the limit is {MAX_FEATURES}"))
}

/// For formats whose names are only for display: the second `Name` becomes `Name#2`.
fn add_numbering_repeats(model: &mut FeatureModel, name: &str, span: Span) -> Var {
    let numbered = |number: usize| if number == 1 { name.to_owned() } else { format!("{name}#{number}") };
    // Bisects between a number that is taken and one that is free, so that many repeats stay cheap.
    let (mut taken, mut free) = (0, 1);
    while model.find(&numbered(free)).is_some() {
        (taken, free) = (free, free * 2);
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        *if model.find(&numbered(middle)).is_some() { &mut taken } else { &mut free } = middle;
    }
    model.add_feature(numbered(free), span).expect("the name is free")
}
