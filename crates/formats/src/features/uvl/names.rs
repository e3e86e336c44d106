//! What the names in UVL constraints mean: features, their values and their attributes.

use indexmap::IndexMap;
use kindred_products::{FeatureModel, Formula, Var};
use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Declared;
use super::parse::Type;
use crate::features::expression::{Expr, Item, Meaning, Node, Role, Scope};
use crate::features::values::unbounded;

pub(super) struct Names<'a> {
    pub model: &'a FeatureModel,
    pub declared: &'a IndexMap<String, Declared<'a>>,
    /// The aliases that lead to the file of the constraint.
    pub aliases: &'a str,
    /// The values of bounded integers, and those being tried for unbounded names.
    pub values: FxHashMap<String, Meaning>,
}

/// The names in a `sum` or `avg` of an attribute.
pub(super) struct Aggregate<'e> {
    /// The feature whose subtree counts.
    top: Option<(&'e [String], Span)>,
    attribute: (&'e [String], Span),
}

impl Declared<'_> {
    /// A cloned feature is selected if some clone is.
    pub fn is_selected(&self) -> Formula {
        Formula::or(self.instances.iter().map(|&instance| instance.into()))
    }

    fn attribute(&self, key: &str) -> Option<&Meaning> {
        self.attributes.iter().rev().find(|(each, _)| each == key).map(|(_, meaning)| meaning)
    }
}

impl<'a> Names<'a> {
    pub fn full_name(&self, path: &[String]) -> String {
        format!("{}{}", self.aliases, path.join("."))
    }

    /// The feature that the longest start of `path` names, and the rest of it.
    fn split(&self, path: &[String]) -> Option<(&'a Declared<'a>, String)> {
        let at = |end| Some((self.declared.get(&self.full_name(&path[..end]))?, path[end..].join(".")));
        (1..=path.len()).rev().find_map(at)
    }

    /// The type of a name whose value the file leaves to be chosen, and the feature that has it.
    ///
    /// Besides typed features, that is a numeric attribute that only other features give a value.
    pub fn variable(&self, path: &[String]) -> Option<(Type, &'a Declared<'a>)> {
        let (declared, key) = self.split(path)?;
        if key.is_empty() {
            return (declared.value_type != Type::Boolean).then_some((declared.value_type, declared));
        }
        let is_numeric = |other: &Declared| matches!(other.attribute(&key), Some(Meaning::Number(_)));
        let is_open = declared.attribute(&key).is_none() && declared.value_type != Type::Boolean;
        (is_open && self.declared.values().any(is_numeric)).then_some((Type::Real, declared))
    }

    /// There is none if the call lists values instead.
    pub fn aggregate<'e>(&self, function: &str, call: &'e Expr) -> Option<Aggregate<'e>> {
        let name = |expr: &'e Expr| if let Node::Name(path) = &expr.node { Some((&path[..], expr.span)) } else { None };
        let is_feature = |path| self.declared.contains_key(&self.full_name(path));
        let is_attribute = |path: &[String]| self.declared.values().any(|it| it.attribute(&path.join(".")).is_some());
        matches!(function, "sum" | "avg").then_some(())?;
        let (top, attribute) = match call.operands.iter().map(name).collect::<Option<Vec<_>>>()?[..] {
            [attribute] => (None, attribute),
            // UVL's own examples have both orders.
            [first, last] if is_feature(last.0) && !(is_feature(first.0) && is_attribute(last.0)) => {
                (Some(last), first)
            }
            [top, attribute] => (Some(top), attribute),
            _ => return None,
        };
        Some(Aggregate { top, attribute })
    }

    fn unknown_feature(&self, path: &[String], span: Span) -> Diagnostic {
        let known = self.declared.keys().filter_map(|name| name.strip_prefix(self.aliases));
        Diagnostic::error(format!("unknown feature `{}`", path.join(".")))
            .label(span, "not declared")
            .help("declare it under `features`, or correct the name")
            .suggest(&path.join("."), known)
    }

    fn unknown_attribute(&self, key: &str, span: Span) -> Diagnostic {
        let known = self.declared.values().flat_map(|declared| &declared.attributes).map(|(key, _)| key.as_str());
        Diagnostic::error(format!("unknown attribute `{key}`"))
            .label(span, "it is given no value")
            .help(format!("give it one after the feature's name, as in `{{{key} 0}}`"))
            .suggest(key, known.filter(|each| *each != key))
    }
}

impl Scope for Names<'_> {
    fn name(&mut self, path: &[String], role: Role, span: Span) -> Result<Meaning, Diagnostic> {
        let (declared, key) = self.split(path).ok_or_else(|| self.unknown_feature(path, span))?;
        if key.is_empty() && (role == Role::Condition || declared.value_type == Type::Boolean) {
            return Ok(Meaning::Truth(declared.is_selected()));
        }
        match declared.attribute(&key).or_else(|| self.values.get(&self.full_name(path))) {
            Some(meaning) => meaning.clone().when(&declared.is_selected(), span),
            None if self.variable(path).is_none() => Err(self.unknown_attribute(&key, span)),
            None if declared.instances.len() > 1 => {
                Err(Diagnostic::error(format!("`{}` has one value for each clone", path.join(".")))
                    .label(span, "this does not say which")
                    .help("in a cloned subtree, a constraint can only give an integer its bounds"))
            }
            None => Err(unbounded(&path.join("."), span)),
        }
    }

    fn members(&mut self, function: &str, call: &Expr) -> Result<Option<Vec<Item>>, Diagnostic> {
        let Some(Aggregate { top, attribute }) = self.aggregate(function, call) else { return Ok(None) };
        let key = attribute.0.join(".");
        let feature =
            |(path, span)| self.declared.get(&self.full_name(path)).ok_or_else(|| self.unknown_feature(path, span));
        let tops = top.map(feature).transpose()?.map(|top| &top.instances);
        let is_below = |feature: Var| {
            let mut above = std::iter::successors(Some(feature), |&feature| self.model.parent(feature));
            tops.is_none_or(|tops| above.any(|feature| tops.contains(&feature)))
        };
        let mut items = Vec::new();
        let mut is_known = false;
        for (_, declared) in self.declared.iter().filter(|(name, _)| name.starts_with(self.aliases)) {
            let Some(meaning) = declared.attribute(&key) else { continue };
            is_known = true;
            let instances = declared.instances.iter().filter(|&&instance| is_below(instance));
            items.extend(instances.map(|&instance| (instance.into(), meaning.clone())));
        }
        if is_known { Ok(Some(items)) } else { Err(self.unknown_attribute(&key, attribute.1)) }
    }
}
