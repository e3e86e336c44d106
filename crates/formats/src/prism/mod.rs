//! The PRISM language: Markov chains in discrete and continuous time, decision processes, and their properties.
//!
//! A module is a machine with one location, and each branch of a command is an edge. Decimals are read
//! as exact fractions. All of it recurses: call it under [`kindred_source::with_deep_stack`].

mod lexer;
mod lower;
mod parse;
mod query;
mod references;
mod syntax;

use dashu_int::IBig;
use dashu_ratio::RBig;
use kindred_model::{Model, Property, Query, Real, RealOp, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources, Span};

use crate::syntax::labelled as error;
use lower::Lowerer;
use parse::{Dialect, Parser};
pub(crate) use query::Leaf;
use references::References;
use syntax::{Name, Node};

const MAX_DIGITS: usize = 2000;

pub struct Prism {
    lowerer: Lowerer,
    references: References,
}

/// What a model is read with.
#[derive(Default)]
pub struct Options<'a> {
    /// Constants without a value stand for the features of the same name.
    pub features: Option<FeatureModel>,
    /// As name and value. A value may go on with `,NAME=VALUE`.
    pub constants: &'a [(String, String)],
    pub properties: Option<FileId>,
}

/// Whether a text that could be Promela is PRISM.
pub fn is_model(text: &str) -> bool {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
    code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_')).any(|word| word == "endmodule")
}

fn whole(sources: &Sources, file: FileId) -> Span {
    Span::new(file, 0..sources[file].text.len())
}

fn parser<'a>(sources: &'a Sources, span: Span, dialect: Dialect<'a>) -> Result<Parser<'a>, Diagnostic> {
    Parser::new(sources.text(span), span, dialect)
}

pub fn read(sources: &mut Sources, file: FileId, options: Options) -> Result<Prism, Diagnostic> {
    let mut lowerer = Lowerer::default();
    lowerer.features = options.features;
    for (name, value) in options.constants {
        let list = format!("{name}={value}");
        for part in if value.contains('=') { list.split(',').collect() } else { vec![&*list] } {
            let (name, value) = part.split_once('=').unwrap_or((part, ""));
            let file = sources.add(format!("--const {}", name.trim()), value);
            let (_, value) = parser(sources, whole(sources, file), Dialect::Model)?.only_property()?;
            lowerer.given.push((name.trim().to_owned(), value));
        }
    }
    let written = parser(sources, whole(sources, file), Dialect::Model)?.file()?;
    if written.modules.is_empty() {
        return Err(error(
            Span::new(file, 0..0),
            "the model has no module",
            "in this file",
            "add `module M … endmodule`",
        ));
    }
    let is_bound = written.constants.iter().any(|(name, _, value)| value.is_none() && lowerer.is_feature(&name.text));
    if lowerer.features.is_some() && !is_bound {
        let help = "declare a constant with a feature's name and no value, such as `const bool Cache;`";
        return Err(error(
            Span::new(file, 0..0),
            "the model uses no feature of the feature model",
            "in this file",
            help,
        ));
    }
    lowerer.model_file(&written)?;
    let mut prism = Prism { lowerer, references: References::default() };
    options.properties.map_or(Ok(()), |file| prism.read_properties(sources, file))?;
    match prism.lowerer.given.first() {
        Some((name, _)) => Err(Diagnostic::error(format!("the model and its properties have no constant `{name}`"))
            .help("leave out this --const")
            .suggest(name, prism.lowerer.names())),
        None => Ok(prism),
    }
}

impl Prism {
    pub fn model(&self) -> &Model {
        &self.lowerer.model
    }

    fn read_properties(&mut self, sources: &Sources, file: FileId) -> Result<(), Diagnostic> {
        let is_declared = |name: &str| self.lowerer.is_declared(name);
        let written = parser(sources, whole(sources, file), Dialect::Properties(&is_declared))?.file()?;
        self.lowerer.definitions(&written)?;
        let named =
            written.properties.iter().filter_map(|(name, node)| Some((name.as_ref()?.text.clone(), node.clone())));
        self.references.0.extend(named.filter(|(name, _)| !self.lowerer.has_label(name)));
        for (name, node) in written.properties {
            let requirement = self.requirement(&node);
            let requirement = requirement.unwrap_or_else(|error| Requirement::Quantitative(Query::Faulty(error)));
            let stored = &mut self.lowerer.model.properties;
            if let Some(name) = name.as_ref().filter(|name| stored.iter().any(|it| it.name == name.text)) {
                return Err(error(
                    name.span,
                    format!("there is a property \"{}\" already", name.text),
                    "again here",
                    "rename it",
                ));
            }
            stored.push(Property::new(title(sources, name, &node), requirement));
        }
        Ok(())
    }

    /// Reads a text that is one property.
    pub fn query(&mut self, sources: &Sources, file: FileId) -> Result<Property, Diagnostic> {
        let is_declared = |name: &str| self.lowerer.is_declared(name);
        let (name, node) = parser(sources, whole(sources, file), Dialect::Properties(&is_declared))?.only_property()?;
        Ok(Property::new(title(sources, name, &node), self.requirement(&node)?))
    }

    fn requirement(&mut self, node: &Node) -> Result<Requirement, Diagnostic> {
        query::requirement(&mut self.lowerer, &self.references.written_out(node.clone())?)
    }
}

fn title(sources: &Sources, name: Option<Name>, node: &Node) -> String {
    name.map_or_else(|| sources.text(node.span).split_whitespace().collect::<Vec<_>>().join(" "), |name| name.text)
}

/// A language that lends its conditions and numbers to PRISM's operators.
pub(crate) trait Host {
    fn model(&self) -> &Model;
    fn declares(&self, name: &str) -> bool;
    fn leaf(&mut self, sources: &Sources, span: Span) -> Result<Leaf, Diagnostic>;
}

/// There is none unless the formula has one of PRISM's operators outside all square brackets.
pub(crate) fn hosted_query(
    sources: &Sources,
    span: Span,
    host: &mut dyn Host,
) -> Result<Option<Requirement>, Diagnostic> {
    struct Hosted<'a>(&'a Sources, &'a mut dyn Host);

    impl query::Leaves for Hosted<'_> {
        fn model(&self) -> &Model {
            self.1.model()
        }

        fn leaf(&mut self, node: &Node) -> Result<Leaf, Diagnostic> {
            match &node.kind {
                syntax::Kind::Number(text) => Ok(Leaf::Number(Real::Constant(decimal(text, node.span)?))),
                // Here `/` divides exactly, whatever it does in the host.
                syntax::Kind::Arithmetic(op, sides) => match (self.leaf(&sides[0])?, self.leaf(&sides[1])?) {
                    (Leaf::Number(left), Leaf::Number(right)) => {
                        Ok(Leaf::Number(Real::Binary(*op, [left, right].into())))
                    }
                    _ => Err(error(
                        node.span,
                        "expected numbers, found a condition",
                        "here",
                        "use numbers and constants",
                    )),
                },
                _ => self.1.leaf(self.0, node.span),
            }
        }
    }

    let is_declared = |name: &str| host.declares(name);
    let Some(parser) = parser(sources, span, Dialect::Foreign(&is_declared)).ok().filter(Parser::has_operator) else {
        return Ok(None);
    };
    let (_, node) = parser.only_property()?;
    query::requirement(&mut Hosted(sources, host), &node).map(Some)
}

/// The exact value of a literal such as `5.0e-2`.
pub(crate) fn decimal(text: &str, span: Span) -> Result<RBig, Diagnostic> {
    let value = || {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent =
            exponent.parse::<i16>().ok().filter(|it| text.len().max(it.unsigned_abs().into()) <= MAX_DIGITS)?;
        let digits: IBig = format!("{whole}{fraction}").parse().ok()?;
        Some(RealOp::Power.apply(&10.into(), &(i32::from(exponent) - fraction.len() as i32).into())? * digits)
    };
    value().ok_or_else(|| {
        error(span, "this is no number that can be read", "here", format!("one has at most {MAX_DIGITS} digits"))
    })
}
