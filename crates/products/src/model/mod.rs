//! A feature model, whichever format it came from.
//!
//! Variable `i` is feature `i`. The bits of bounded values follow the features. A product is an
//! assignment to all of these variables that keeps every [`Rule`].

mod clauses;
mod display;
mod encode;
mod rules;
mod value;

use std::ops::Index;

use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

pub use display::{Notation, Shown};
pub use encode::Encoding;
pub use rules::{Origin, Rule};
pub use value::{Domain, Value};

use crate::{Formula, Var};

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: String,
    pub span: Span,
    pub is_abstract: bool,
    /// The positions of the groups that hold it: none for a root, and several for a shared feature.
    pub member_of: Vec<usize>,
    /// The positions of the groups of its children.
    pub groups: Vec<usize>,
}

/// While `parent` is selected, between `min` and `max` of `children` are. A child needs a parent.
#[derive(Clone, Debug)]
pub struct Group {
    pub parent: Var,
    pub children: Vec<Var>,
    pub min: usize,
    pub max: usize,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    Mandatory,
    Optional,
    Or,
    Alternative,
    Cardinality { min: usize, max: usize },
}

impl Group {
    /// The simplest kind that has these bounds: an alternative of one child is mandatory.
    pub fn kind(&self) -> GroupKind {
        let unbounded = self.max >= self.children.len();
        match self.min {
            min if unbounded && min == self.children.len() => GroupKind::Mandatory,
            0 if unbounded => GroupKind::Optional,
            1 if unbounded => GroupKind::Or,
            1 if self.max == 1 => GroupKind::Alternative,
            min => GroupKind::Cardinality { min, max: self.max },
        }
    }
}

/// A rule that the user wrote beside the tree.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub formula: Formula,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct FeatureModel {
    features: Vec<Feature>,
    by_name: FxHashMap<String, Var>,
    root: Option<Var>,
    groups: Vec<Group>,
    values: Vec<Value>,
    constraints: Vec<Constraint>,
    /// What the reader had to assume, such as that an unbounded value is not counted.
    pub warnings: Vec<Diagnostic>,
}

impl FeatureModel {
    /// Features with no tree and no constraint. A repeated name is one feature.
    pub fn free(names: impl IntoIterator<Item = impl Into<String>>) -> FeatureModel {
        let mut model = FeatureModel::default();
        for name in names {
            model.add_feature(name, Span::default()).ok();
        }
        model
    }

    /// Adds a feature that is in no group yet. All features come before the first value.
    pub fn add_feature(&mut self, name: impl Into<String>, span: Span) -> Result<Var, Diagnostic> {
        debug_assert!(self.values.is_empty());
        let name = name.into();
        if let Some(earlier) = self.find(&name) {
            return Err(Diagnostic::error(format!("feature `{name}` is declared twice"))
                .label(span, "declared again here")
                .label(self[earlier].span, "first declared here")
                .help("give each feature a name of its own"));
        }
        let var = Var::new(self.features.len());
        self.by_name.insert(name.clone(), var);
        self.features.push(Feature { name, span, is_abstract: false, member_of: Vec::new(), groups: Vec::new() });
        Ok(var)
    }

    /// Makes `root` the feature that every product has.
    pub fn set_root(&mut self, root: Var) {
        self.root = Some(root);
    }

    pub fn set_abstract(&mut self, feature: Var, is_abstract: bool) {
        self.features[feature.index()].is_abstract = is_abstract;
    }

    /// A group with no children is left out, so its parent is a leaf.
    pub fn add_group(&mut self, parent: Var, kind: GroupKind, children: Vec<Var>, span: Span) {
        if children.is_empty() {
            return;
        }
        let all = children.len();
        let (min, max) = match kind {
            GroupKind::Mandatory => (all, all),
            GroupKind::Optional => (0, all),
            GroupKind::Or => (1, all),
            GroupKind::Alternative => (1, 1),
            GroupKind::Cardinality { min, max } => (min, max.min(all)),
        };
        self.features[parent.index()].groups.push(self.groups.len());
        for child in &children {
            self.features[child.index()].member_of.push(self.groups.len());
        }
        self.groups.push(Group { parent, children, min, max, span });
    }

    /// Gives `owner` a value, which counts once for each member of `domain` while `owner` is selected.
    pub fn add_value(&mut self, name: impl Into<String>, owner: Var, domain: Domain, span: Span) -> &Value {
        self.values.push(Value { name: name.into(), owner, domain, span, first_bit: self.var_count() });
        &self.values[self.values.len() - 1]
    }

    pub fn add_constraint(&mut self, formula: Formula, span: Span) {
        self.constraints.push(Constraint { formula, span });
    }

    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    pub fn feature_vars(&self) -> impl ExactSizeIterator<Item = Var> + DoubleEndedIterator + use<> {
        (0..self.features.len()).map(Var::new)
    }

    /// Features and the bits of values.
    pub fn var_count(&self) -> usize {
        self.values.last().map_or(self.features.len(), |value| value.first_bit + value.bits().len())
    }

    /// There is none in a model without a tree.
    pub fn root(&self) -> Option<Var> {
        self.root
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// The first parent, for a shared feature.
    pub fn parent(&self, feature: Var) -> Option<Var> {
        self[feature].member_of.first().map(|&group| self.groups[group].parent)
    }

    pub fn children(&self, feature: Var) -> impl DoubleEndedIterator<Item = Var> {
        self[feature].groups.iter().flat_map(|&group| self.groups[group].children.iter().copied())
    }

    pub fn is_leaf(&self, feature: Var) -> bool {
        self[feature].groups.is_empty()
    }

    /// Whether the feature has a parent, and the tree alone lets that parent be selected without it.
    pub fn is_optional(&self, feature: Var) -> bool {
        self[feature].member_of.first().is_some_and(|&group| self.groups[group].kind() != GroupKind::Mandatory)
    }

    pub fn find(&self, name: &str) -> Option<Var> {
        self.by_name.get(name).copied()
    }

    /// Looks up a name that the user wrote. A typo must never become a fresh, free feature.
    pub fn resolve(&self, name: &str, span: Span) -> Result<Var, Diagnostic> {
        self.find(name).ok_or_else(|| {
            Diagnostic::error(format!("unknown feature `{name}`"))
                .label(span, "not declared in the feature model")
                .help("declare it in the feature model, or correct the name")
                .suggest(name, self.features.iter().map(|feature| feature.name.as_str()))
        })
    }

    /// The value that `var` is a bit of. There is none for a feature.
    pub fn value_of(&self, var: Var) -> Option<&Value> {
        self.values[..self.values.partition_point(|value| value.first_bit <= var.index())].last()
    }

    /// Every variable, in the order of a walk down the tree, with the bits of a value after its owner.
    pub fn tree_order(&self) -> Vec<Var> {
        self.walk(false)
    }

    pub(crate) fn walk(&self, later_first: bool) -> Vec<Var> {
        let mut bits: FxHashMap<Var, Vec<Var>> = FxHashMap::default();
        for value in &self.values {
            bits.entry(value.owner).or_default().extend(value.bits());
        }
        let mut seen = vec![false; self.features.len()];
        let mut order = Vec::with_capacity(self.var_count());
        let push = |stack: &mut Vec<Var>, siblings: &mut dyn DoubleEndedIterator<Item = Var>| {
            if later_first { stack.extend(siblings) } else { stack.extend(siblings.rev()) }
        };
        let mut stack = Vec::new();
        push(&mut stack, &mut self.feature_vars());
        stack.extend(self.root);
        while let Some(feature) = stack.pop() {
            if !std::mem::replace(&mut seen[feature.index()], true) {
                order.push(feature);
                order.extend(bits.get(&feature).into_iter().flatten());
                push(&mut stack, &mut self.children(feature));
            }
        }
        order
    }
}

impl Index<Var> for FeatureModel {
    type Output = Feature;

    fn index(&self, feature: Var) -> &Feature {
        &self.features[feature.index()]
    }
}
