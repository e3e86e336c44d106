//! Syntax to a [`Model`]. A name may be used before it is declared, so each is worked out where it is used.

mod fraction;
mod integer;
mod module;
mod term;

use std::sync::Arc;

use kindred_model::{ActionId, Model, VariableId};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error;
use super::query::{Leaf, Leaves};
use super::syntax::{File, Name, Node, Sort};
use term::Term;

/// Of all expressions together, in nodes, once formulas and copies of modules are written out.
const MAX_SIZE: usize = 10_000_000;

type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone)]
enum Meaning {
    Constant(Sort, Option<Arc<Node>>),
    /// A constant that has been worked out.
    Known(Term),
    Formula(Arc<Node>),
    Variable(VariableId),
}

#[derive(Default)]
pub struct Lowerer {
    pub model: Model,
    pub features: Option<FeatureModel>,
    /// The values from outside that no constant has taken yet.
    pub given: Vec<(String, Node)>,
    names: FxHashMap<String, (Meaning, Span)>,
    labels: FxHashMap<String, Arc<Node>>,
    actions: FxHashMap<String, ActionId>,
    renaming: FxHashMap<String, String>,
    /// The definitions that are being written out.
    open: FxHashSet<String>,
    /// The range of each [`Named`](kindred_model::ExprKind::Named) value.
    named: Vec<integer::Range>,
    wants_constant: bool,
    is_in_property: bool,
    depth: usize,
    size: usize,
}

fn twice(name: &Name, first: Span) -> Diagnostic {
    let help = "rename one of them; a copy of a module renames all its variables";
    error(name.span, format!("`{}` is declared twice", name.text), "again here", help).label(first, "first here")
}

impl Lowerer {
    pub fn model_file(&mut self, file: &File) -> Lowered<()> {
        self.model.markov.kind = file.kind.unwrap_or_default();
        self.model.markov.has_modules = true;
        self.definitions(file)?;
        self.behaviour(file)?;
        self.is_in_property = true;
        Ok(())
    }

    /// Declares the constants, formulas and labels.
    pub fn definitions(&mut self, file: &File) -> Lowered<()> {
        for (name, sort, written) in &file.constants {
            let given = self.given.extract_if(.., |given| given.0 == name.text).last().map(|given| given.1);
            if given.is_some() && written.is_none() && self.is_feature(&name.text) {
                let help = "choose its value with --products";
                return Err(error(
                    name.span,
                    format!("`{}` is a feature, and --const sets it", name.text),
                    "declared here",
                    help,
                ));
            }
            self.declare(name, Meaning::Constant(*sort, given.or_else(|| written.clone()).map(Arc::new)))?;
        }
        for (name, node) in &file.formulas {
            self.declare(name, Meaning::Formula(node.clone().into()))?;
        }
        for (name, node) in &file.labels {
            if self.has_label(&name.text) {
                return Err(error(
                    name.span,
                    format!("there is a label \"{}\" already", name.text),
                    "again here",
                    "rename it",
                ));
            }
            self.labels.insert(name.text.clone(), node.clone().into());
        }
        Ok(())
    }

    pub fn is_feature(&self, name: &str) -> bool {
        self.features.as_ref().is_some_and(|features| {
            features.features().iter().any(|it| it.name == name) || features.values().iter().any(|it| it.name == name)
        })
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.contains_key(name) || matches!(name, "init" | "deadlock")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// The other constants that have no value, in the order of their declarations.
    fn open_constants(&self, except: &str) -> Vec<&str> {
        let is_open = |name: &str, meaning: &Meaning| matches!(meaning, Meaning::Constant(_, None)) && name != except;
        let mut open: Vec<_> =
            self.names.iter().filter(|(name, it)| is_open(name, &it.0) && !self.is_feature(name)).collect();
        open.sort_by_key(|(_, (_, span))| span.start);
        open.into_iter().map(|(name, _)| name.as_str()).collect()
    }

    fn declare(&mut self, name: &Name, meaning: Meaning) -> Lowered<()> {
        self.names.insert(name.text.clone(), (meaning, name.span)).map_or(Ok(()), |(_, first)| Err(twice(name, first)))
    }

    fn renamed(&self, name: &str) -> String {
        self.renaming.get(name).map_or(name, String::as_str).to_owned()
    }

    fn unrenamed<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let renaming = std::mem::take(&mut self.renaming);
        let result = lower(self);
        self.renaming = renaming;
        result
    }

    fn constantly<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.wants_constant, true);
        let result = lower(self);
        self.wants_constant = outer;
        result
    }

    fn spend(&mut self, size: usize, span: Span) -> Lowered<()> {
        self.size = self.size.saturating_add(size);
        if self.size <= MAX_SIZE {
            return Ok(());
        }
        let message = format!("written out, the model has more than {MAX_SIZE} parts");
        Err(error(span, message, "the limit is passed here", "use formulas that repeat each other less"))
    }
}

impl Leaves for Lowerer {
    fn model(&self) -> &Model {
        &self.model
    }

    fn leaf(&mut self, node: &Node) -> Lowered<Leaf> {
        match self.term(node)? {
            Term::Bool(condition) => Ok(Leaf::Condition(condition)),
            number => number.real(node.span).map(Leaf::Number),
        }
    }
}
