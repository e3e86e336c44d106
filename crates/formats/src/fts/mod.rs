//! Explicit featured transition systems: ViBES XML, and the DOT of FTS4VMC and of ViBES.
//!
//! Each is read as a [`Model`] of one machine with no variables, whose guards hold only features.

mod builder;
mod dot;
mod dot_syntax;
mod guard;
mod order;
mod vibes;
mod write;

use std::path::Path;

use kindred_model::{ActionId, Expr, ExprKind, Feature, FeatureId, LocationId, MachineId, Model, ProcessRef};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources, Span};

pub(crate) use vibes::{SILENT, elements};
pub use write::{Listing, Transition, guard_formula};
pub(crate) use write::{attribute as attribute_text, vibes_document};

use crate::syntax::error;
use crate::temporal::Conditions;
use crate::xml;
use builder::Builder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FtsFormat {
    Vibes,
    Dot,
}

#[derive(Debug)]
pub struct Fts {
    /// Reading a property can add features to it.
    pub model: Model,
    /// The one that the file itself states.
    pub feature_model: Option<FeatureModel>,
    pub warnings: Vec<Diagnostic>,
    /// Features that no guard names, but a property may.
    pub other_features: Vec<String>,
}

impl FtsFormat {
    pub fn of_extension(path: &Path) -> Option<FtsFormat> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "fts" | "ts" | "usagemodel" | "xml" => Some(Self::Vibes),
            "dot" | "gv" => Some(Self::Dot),
            _ => None,
        }
    }

    /// The format of a file, by its extension and, for `.xml`, its root element.
    pub fn detect(path: &Path, text: &str) -> Option<FtsFormat> {
        let is_xml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"));
        let root = || xml::root_name(text)?.rsplit(':').next();
        Self::of_extension(path).filter(|_| !is_xml || root().is_some_and(|root| vibes::ROOTS.contains(&root)))
    }

    /// Recurses over the nesting of guards, so call it on a deep stack.
    pub fn parse(self, sources: &Sources, file: FileId) -> Result<Fts, Diagnostic> {
        let name = sources[file].path.file_stem().unwrap_or_default().to_string_lossy();
        let builder = Builder::new(&name, Span::new(file, 0..0));
        match self {
            Self::Vibes => vibes::read(builder, file, &sources[file].text),
            Self::Dot => dot::read(builder, file, &sources[file].text),
        }
    }
}

/// The text between double quotes, in which `\"` and `\\` are one character. Any other text is itself.
fn unquoted(text: &str) -> String {
    let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return text.to_owned() };
    inside.split("\\\\").map(|part| part.replace("\\\"", "\"").replace("\\\n", "")).collect::<Vec<_>>().join("\\")
}

fn position<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
    span: Span,
) -> Result<usize, Diagnostic> {
    known.clone().position(|each| each == name).ok_or_else(|| {
        error(span, format!("the model has no {what} `{name}`"), "check its spelling").suggest(name, known)
    })
}

impl Conditions for Fts {
    fn condition(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic> {
        let (text, model, machine) = (sources.text(span), &mut self.model, MachineId::new(0));
        let call = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let kind = match (text, call.map(|(function, argument)| (function.trim(), unquoted(argument.trim())))) {
            ("true" | "false", _) => ExprKind::Constant((text == "true").into()),
            ("deadlock", _) => ExprKind::Deadlock,
            (_, Some(("at", name))) => {
                let states = model[machine].locations.iter().map(|location| location.names[0].as_str());
                let state = LocationId::new(position("state", &name, states, span)?);
                ExprKind::At(ProcessRef { machine, id: None }, vec![state])
            }
            (_, Some(("can", name))) => {
                let actions = model.actions.iter().map(|action| action.name.as_str());
                ExprKind::Can(ActionId::new(position("action", &name, actions, span)?))
            }
            _ => {
                let name = unquoted(text);
                let known = model.features.iter().position(|feature| feature.name == name);
                if known.is_none() && !self.other_features.contains(&name) {
                    let help = r#"an atom is at("state"), can("action"), deadlock, true, false or a feature"#;
                    let known = self.other_features.iter().map(String::as_str).chain(["deadlock"]);
                    return Err(error(span, format!("unknown atom `{text}`"), help).suggest(&name, known));
                }
                ExprKind::Feature(FeatureId::new(known.unwrap_or_else(|| {
                    model.features.push(Feature { name, span });
                    model.features.len() - 1
                })))
            }
        };
        Ok(Expr::new(kind, span))
    }
}
