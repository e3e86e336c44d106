//! The meaning of a feature model: a list of formulas, each with the line that it comes from.

use std::borrow::Cow;

use kindred_source::Span;

use super::{FeatureModel, GroupKind};
use crate::{Formula, Var};

/// Why a rule or a clause is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// Every product has this feature.
    Root(Var),
    /// This feature needs its parent.
    Child(Var),
    /// The parent needs this feature.
    Mandatory(Var),
    /// The lower bound of the group at this position.
    AtLeast(usize),
    /// The upper bound of the group at this position.
    AtMost(usize),
    /// The user's constraint at this position.
    Constraint(usize),
    /// The value at this position stays in its domain.
    Domain(usize),
    /// The expression that narrows the family.
    Selection,
    /// Defines an auxiliary variable. Such clauses exclude no product and belong in no explanation.
    Definition,
}

#[derive(Clone, Debug)]
pub struct Rule<'a> {
    pub formula: Cow<'a, Formula>,
    pub origin: Origin,
}

impl FeatureModel {
    /// The products are the assignments that satisfy all of these.
    pub fn rules<'a>(&'a self, selection: Option<&'a Formula>) -> Vec<Rule<'a>> {
        let mut rules = Vec::new();
        let mut add = |formula: Formula, origin| {
            if formula != Formula::TRUE {
                rules.push(Rule { formula: Cow::Owned(formula), origin });
            }
        };
        if let Some(root) = self.root {
            add(root.into(), Origin::Root(root));
        }
        for child in self.feature_vars().filter(|&child| self.parent(child).is_some()) {
            let parents = self[child].member_of.iter().map(|&group| self.groups[group].parent.into());
            add(Formula::from(child).implies(Formula::or(parents)), Origin::Child(child));
        }
        for (position, group) in self.groups.iter().enumerate() {
            let parent = || Formula::from(group.parent);
            let children = || group.children.iter().map(|&child| Formula::from(child));
            if group.kind() == GroupKind::Mandatory {
                group.children.iter().for_each(|&child| add(parent().implies(child.into()), Origin::Mandatory(child)));
                continue;
            }
            add(parent().implies(Formula::at_least(group.min, children())), Origin::AtLeast(position));
            let at_most = Formula::at_most(group.max, children());
            // A shared child may be selected for another parent, which this group has no say in.
            let is_shared = group.children.iter().any(|&child| self[child].member_of.len() > 1);
            add(if is_shared { parent().implies(at_most) } else { at_most }, Origin::AtMost(position));
        }
        for (position, value) in self.values.iter().enumerate() {
            add(value.rule(), Origin::Domain(position));
        }
        let written = self.constraints.iter().enumerate().map(|(at, each)| (&each.formula, Origin::Constraint(at)));
        let selected = selection.map(|formula| (formula, Origin::Selection));
        rules.extend(written.chain(selected).map(|(formula, origin)| Rule { formula: Cow::Borrowed(formula), origin }));
        rules
    }

    /// Whether the assignment, which has each variable's value at its index, is a product.
    pub fn allows(&self, values: &[bool]) -> bool {
        self.rules(None).iter().all(|rule| rule.formula.holds(values))
    }

    /// The user's text that a rule comes from.
    pub fn span_of(&self, origin: Origin) -> Option<Span> {
        match origin {
            Origin::Root(feature) | Origin::Child(feature) | Origin::Mandatory(feature) => Some(self[feature].span),
            Origin::AtLeast(group) | Origin::AtMost(group) => Some(self.groups[group].span),
            Origin::Constraint(constraint) => Some(self.constraints[constraint].span),
            Origin::Domain(value) => Some(self.values[value].span),
            Origin::Selection | Origin::Definition => None,
        }
    }
}
