//! UPPAAL's models, as XML or as text, and its queries.
//!
//! A global constant that is named after a feature is that feature, so the file stays an ordinary UPPAAL model.
//! The readers recurse: call them under [`kindred_source::with_deep_stack`].

mod document;
pub(crate) mod flow;
pub(crate) mod lexer;
pub(crate) mod lower;
pub(crate) mod parse;
mod pure;
pub(crate) mod syntax;

use kindred_model::{Expr, Model, Property, Requirement};
use kindred_products::{Domain, FeatureModel};
use kindred_source::{Diagnostic, FileId, Severity, Sources, Span};

pub(crate) use crate::syntax::error;
use crate::temporal::Conditions;
use crate::xml;
use lexer::{Code, is_word};
use lower::Lowerer;
use parse::Parser;

/// A network of timed automata, and the names that queries on it can use.
#[derive(Debug)]
pub struct Automata {
    pub(crate) lowerer: Lowerer,
    pub warnings: Vec<Diagnostic>,
}

/// Whether an XML text is an UPPAAL model.
pub fn is_model(text: &str) -> bool {
    xml::root_name(text) == Some("nta")
}

/// `constants` are names and values that replace those of global constants.
pub fn read(
    sources: &Sources,
    file: FileId,
    features: Option<&FeatureModel>,
    constants: &[(String, String)],
) -> Result<Automata, Diagnostic> {
    let text = &sources[file].text;
    let mut document = if text.trim_start().starts_with('<') {
        document::read(file, text)?
    } else {
        Parser::new(&Code::plain(text, Span::new(file, 0..text.len())))?.whole(Parser::document)?
    };
    let (queries, span) = (std::mem::take(&mut document.queries), document.span);
    let mut automata = Automata { lowerer: Lowerer::new(), warnings: Vec::new() };
    features.into_iter().for_each(|features| automata.allow_features(features));
    for (name, text) in constants {
        let value = text.trim().parse().ok().or_else(|| text.trim().parse::<bool>().ok().map(i32::from));
        let unfit = || {
            Diagnostic::error(format!("`{text}` is no value for `{name}`")).help("give an integer, `true` or `false`")
        };
        automata.lowerer.constants.insert(name.clone(), value.ok_or_else(unfit)?);
    }
    automata.lowerer.document(document)?;
    automata.warnings.append(&mut automata.lowerer.warnings);
    if let Some(name) = automata.lowerer.constants.keys().min() {
        let error = Diagnostic::error(format!("the model has no global constant `{name}` that can be set"));
        return Err(error.help("check its spelling; a feature is chosen with --products"));
    }
    if features.is_some() && automata.model().features.is_empty() {
        let help =
            "declare `const bool NAME = true;` among the global declarations for each feature that the model uses";
        return Err(error(span, "no constant of the model is named after a feature of the feature model", help));
    }
    for (code, comment) in queries {
        automata.store_query(&code, comment.trim());
    }
    Ok(automata)
}

impl Automata {
    pub fn model(&self) -> &Model {
        &self.lowerer.model
    }

    /// An attribute `Buffer.size` is known as `Buffer_size`.
    pub fn allow_features(&mut self, features: &FeatureModel) {
        self.lowerer.features.extend(features.features().iter().map(|feature| (feature.name.clone(), None)));
        for value in features.values() {
            if let Domain::Integers { min, max } = value.domain
                && let (Ok(min), Ok(max)) = (min.try_into(), max.try_into())
            {
                let quantity = (value.name.clone(), features[value.owner].name.clone(), min, max);
                self.lowerer.features.insert(value.name.replace('.', "_"), Some(quantity));
            }
        }
    }

    /// A comment of one word is the query's name. One that cannot be read is left undecided, and the others count.
    fn store_query(&mut self, code: &Code, comment: &str) {
        let mut properties = match self.lowerer.query(code) {
            Ok(properties) => properties,
            Err(error) => {
                self.warnings.push(Diagnostic { severity: Severity::Warning, ..error });
                let name = code.text.split_whitespace().collect::<Vec<_>>().join(" ");
                vec![Property::new(name, Requirement::Declined("it cannot be read, as the warning says"))]
            }
        };
        let stored = &mut self.lowerer.model.properties;
        let is_name = is_word(comment) && comment.chars().all(|it| it.is_alphanumeric() || it == '_');
        if let [only] = &mut properties[..]
            && is_name
            && !["safety", "assertions", "deadlock"].contains(&comment)
            && stored.iter().all(|property| property.name != comment)
        {
            comment.clone_into(&mut only.name);
        }
        stored.extend(properties);
    }

    /// Adds the queries of a `.q` file, which has one on each line.
    pub fn read_queries(&mut self, sources: &Sources, file: FileId) -> Result<(), Diagnostic> {
        let text = &sources[file].text;
        let tokens = Code::plain(text, Span::new(file, 0..text.len())).tokens(true)?;
        let is_one_line = |a: &lexer::Token, b: &lexer::Token| {
            !text[a.span.end as usize..b.span.start as usize].replace("\\\n", "").contains('\n')
        };
        for line in tokens[..tokens.len() - 1].chunk_by(is_one_line) {
            let span = line[0].span.to(line[line.len() - 1].span);
            self.store_query(&Code::plain(sources.text(span), span), "");
        }
        Ok(())
    }

    /// Reads a text that is one query.
    pub fn query(&mut self, sources: &Sources, file: FileId) -> Result<Property, Diagnostic> {
        let span = Span::new(file, 0..sources[file].text.len());
        let properties = self.lowerer.query(&Code::plain(sources.text(span), span))?;
        let only = <[Property; 1]>::try_from(properties).map(|[only]| only);
        only.map_err(|_| {
            error(span, "this must ask one thing", "give each query, and each value of `sup` or `inf`, by itself")
        })
    }
}

impl Conditions for Automata {
    fn condition(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic> {
        self.lowerer.observation(&Parser::new(&Code::plain(sources.text(span), span))?.whole(Parser::term)?)
    }
}
