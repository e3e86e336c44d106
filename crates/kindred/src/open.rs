//! Finding and reading the files of a family.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use kindred_formats::fts::FtsFormat;
use kindred_formats::{FeatureFormat, prism, promela, read_feature_model, ttool, uppaal};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources, with_deep_stack};

use crate::behaviour::automaton::Automaton;
use crate::behaviour::{self, Behaviour};

/// The language of a behavioural model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Kindred's own.
    Kin,
    Promela,
    /// An explicit featured transition system.
    Fts(FtsFormat),
    TorXakis,
    /// The XML of the Automata Wiki.
    RegisterAutomaton,
    /// SysML designs, as TTool saves them.
    TTool,
    Uppaal,
    TChecker,
    Prism,
}

/// Where the feature model comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FeatureSource {
    /// The one that the model holds, or else the one file beside the model with the same stem. If there is none, the features are free.
    #[default]
    Beside,
    File(PathBuf),
    /// Every combination of the model's features is a product.
    Free,
    /// Every feature guard is true: all behaviour together, as one system.
    Ignored,
}

/// How to read a family.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// If there is none, the file's extension tells.
    pub format: Option<Format>,
    pub features: FeatureSource,
    /// Constants or macros, as name and value. They override the model's own.
    pub constants: Vec<(String, String)>,
    /// A file with more properties, and macros for them.
    pub properties: Option<PathBuf>,
    /// One of the designs of a file that has several, by its name or its number from 1.
    pub design: Option<String>,
}

impl FromStr for Format {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        match name.to_lowercase().as_str() {
            "kin" => Ok(Format::Kin),
            "promela" | "fpromela" => Ok(Format::Promela),
            "torxakis" | "txs" => Ok(Format::TorXakis),
            "register" => Ok(Format::RegisterAutomaton),
            "ttool" | "avatar" => Ok(Format::TTool),
            "prism" => Ok(Format::Prism),
            "uppaal" => Ok(Format::Uppaal),
            "tchecker" | "tck" => Ok(Format::TChecker),
            "vibes" => Ok(Format::Fts(FtsFormat::Vibes)),
            "dot" | "fts4vmc" => Ok(Format::Fts(FtsFormat::Dot)),
            _ => Err(Diagnostic::error(format!("`{name}` is no format of behavioural models")).help(
                "they are `kin`, `promela`, `ttool`, `uppaal`, `tchecker`, `prism`, `torxakis`, `register`, `vibes` and `dot`",
            )),
        }
    }
}

impl Format {
    const PROMELA_EXTENSIONS: [&str; 8] = ["pml", "pm", "prom", "promela", "prml", "pr", "fpml", "spin"];

    pub fn of_extension(path: &Path) -> Option<Format> {
        let extension = path.extension()?;
        if extension.eq_ignore_ascii_case("kin") {
            return Some(Format::Kin);
        }
        if extension.eq_ignore_ascii_case("tck") {
            return Some(Format::TChecker);
        }
        if ["xta", "ta"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Some(Format::Uppaal);
        }
        if extension.eq_ignore_ascii_case("txs") {
            return Some(Format::TorXakis);
        }
        if ["prism", "nm", "sm"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Some(Format::Prism);
        }
        let is_promela = Self::PROMELA_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_promela { Some(Format::Promela) } else { FtsFormat::of_extension(path).map(Format::Fts) }
    }

    fn detect(path: &Path, text: &str) -> Result<Format, Diagnostic> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pm")) && prism::is_model(text) {
            return Ok(Format::Prism);
        }
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) && ttool::is_ttool(text) {
            return Ok(Format::TTool);
        }
        if uppaal::is_model(text) && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
            return Ok(Format::Uppaal);
        }
        if kindred_formats::register::is_register_automaton(text)
            && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"))
        {
            return Ok(Format::RegisterAutomaton);
        }
        let fits = |format: &Format| !matches!(format, Format::Fts(_)) || FtsFormat::detect(path, text).is_some();
        if let Some(format) = Self::of_extension(path).filter(fits) {
            return Ok(format);
        }
        let error = Diagnostic::error(format!("{} is no behavioural model of a known format", path.display()));
        Err(match FeatureFormat::detect(path, text) {
            Some(_) => error.help("it is a feature model: give it with --features, or to `kindred features`"),
            None if text.trim().is_empty() => error.help("it is empty"),
            None if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) => error.help(
                "the root element is `nta` (UPPAAL), `TURTLEGMODELING` (TTool), `register-automaton`, or `fts` or `ts` (ViBES)",
            ),
            None => error
                .help("end its name in .kin, .pml, .xta, .tck, .prism, .fts or .dot, or name its format with --from"),
        })
    }
}

impl Opening {
    /// The names of a file's designs, in their order. There are none in a format that holds one model.
    pub fn designs(&self, sources: &Sources, file: FileId) -> Result<Vec<String>, Diagnostic> {
        match self.format.map_or_else(|| Format::detect(&sources[file].path, &sources[file].text), Ok)? {
            Format::TTool => with_deep_stack(|| ttool::designs(sources, file)),
            _ => Ok(Vec::new()),
        }
    }
}

pub(crate) fn read_behaviour(
    sources: &mut Sources,
    file: FileId,
    opening: &Opening,
) -> Result<Box<dyn Behaviour>, Diagnostic> {
    match opening.format.map_or_else(|| Format::detect(&sources[file].path, &sources[file].text), Ok)? {
        Format::Kin => Ok(Box::new(kindred_formats::kin::read(sources, file, &opening.constants)?)),
        Format::TorXakis => Ok(Box::new(Automaton::of_torxakis(sources, file, opening)?)),
        Format::RegisterAutomaton => Ok(Box::new(Automaton::of_registers(sources, file, opening)?)),
        Format::Promela => {
            let options = promela::Options { constants: opening.constants.clone(), features: Vec::new() };
            let features = |sources: &mut Sources| Ok(read_features(sources, file, &opening.features)?.map(|it| it.1));
            Ok(Box::new(promela::read_with(sources, file, &options, &features)?))
        }
        Format::Fts(_) | Format::TChecker if let Some((name, _)) = opening.constants.first() => {
            Err(Diagnostic::error(format!("a transition system has no constant `{name}`")).help("leave out --const"))
        }
        Format::Fts(format) => Ok(Box::new(format.parse(sources, file)?)),
        Format::Uppaal => Ok(Box::new(behaviour::uppaal::read_uppaal(sources, file, opening)?)),
        Format::TChecker => Ok(Box::new(kindred_formats::tchecker::read(sources, file)?)),
        Format::Prism => Ok(Box::new(behaviour::prism::read_prism(sources, file, opening)?)),
        Format::TTool => Ok(Box::new(behaviour::ttool::read_ttool(sources, file, opening)?)),
    }
}

/// The feature model, if there is one, and its file.
pub(crate) fn read_features(
    sources: &mut Sources,
    model: FileId,
    source: &FeatureSource,
) -> Result<Option<(PathBuf, FeatureModel)>, Diagnostic> {
    let path = match source {
        FeatureSource::Beside => feature_model_beside(&sources[model].path)?,
        FeatureSource::File(path) => Some(path.clone()),
        FeatureSource::Free | FeatureSource::Ignored => None,
    };
    path.map(|path| read_feature_model(sources, &path, None).map(|features| (path, features))).transpose()
}

/// The file that has this extension in place of the model's, in small letters or in capitals.
pub(crate) fn beside(model: &Path, extension: &str) -> Option<PathBuf> {
    [extension, &extension.to_ascii_uppercase()].into_iter().map(|it| model.with_extension(it)).find(|it| it.is_file())
}

fn feature_model_beside(model: &Path) -> Result<Option<PathBuf>, Diagnostic> {
    let is_feature_model = |path: &PathBuf| {
        let mut scratch = Sources::default();
        // Other tools keep XML files beside a model too.
        let is_foreign_xml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
            && scratch.read(path).is_ok_and(|file| FeatureFormat::detect(path, &scratch[file].text).is_none());
        !is_foreign_xml
    };
    let mut candidates =
        FeatureFormat::EXTENSIONS.iter().filter_map(|extension| beside(model, extension)).filter(is_feature_model);
    match (candidates.next(), candidates.next()) {
        (Some(first), Some(second)) => {
            let message = format!("both {} and {} could be the feature model", first.display(), second.display());
            Err(Diagnostic::error(message).help("choose one with --features"))
        }
        (only, _) => Ok(only),
    }
}
