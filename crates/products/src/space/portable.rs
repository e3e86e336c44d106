//! A space and its sets in a form for files, and the parts of a space that separate runs can take.

use dashu_int::UBig;
use kindred_source::{Budget, Error, Span};
use serde::{Deserialize, Serialize};

use super::Space;
use crate::bdd::Bdd;
use crate::{Domain, FeatureModel, Formula, GroupKind, ProductSet, Var};

/// A set as a decision diagram. Node `n` is at `n - 2`, after its halves; 0 and 1 are false and true.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetNodes {
    /// Each with its variable, and its halves without and with that.
    pub nodes: Vec<(Var, usize, usize)>,
    pub root: usize,
}

/// All that a [`Space`] is made from. Stored results hold it, so it may only gain fields that have a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    features: Vec<String>,
    root: Option<Var>,
    /// The parent, the least and the most children, and those.
    groups: Vec<(Var, usize, usize, Vec<Var>)>,
    values: Vec<(String, Var, Domain)>,
    constraints: Vec<Formula>,
    mentioned: Vec<Var>,
    selection: Option<Formula>,
}

impl Definition {
    /// Only for one that [`Space::definition`] has made.
    pub fn space(self, budget: &Budget) -> Result<Space, Error> {
        let (mut model, span) = (FeatureModel::free(self.features), Span::default());
        self.root.into_iter().for_each(|root| model.set_root(root));
        for (parent, min, max, children) in self.groups {
            model.add_group(parent, GroupKind::Cardinality { min, max }, children, span);
        }
        self.values.into_iter().for_each(|(name, owner, domain)| _ = model.add_value(name, owner, domain, span));
        self.constraints.into_iter().for_each(|formula| model.add_constraint(formula, span));
        Space::new(&model, &self.mentioned, self.selection.as_ref(), budget)
    }
}

impl Space {
    /// In the behaviour's order.
    pub fn mentioned(&self) -> Vec<Var> {
        self.mentioned.iter().map(|&level| self.order.var(level)).collect()
    }

    pub fn definition(&self) -> Definition {
        let model = &self.model;
        Definition {
            features: model.features().iter().map(|feature| feature.name.clone()).collect(),
            root: model.root(),
            groups: model.groups().iter().map(|it| (it.parent, it.min, it.max, it.children.clone())).collect(),
            values: model.values().iter().map(|it| (it.name.clone(), it.owner, it.domain.clone())).collect(),
            constraints: model.constraints().iter().map(|constraint| constraint.formula.clone()).collect(),
            mentioned: self.mentioned(),
            selection: self.selection.clone(),
        }
    }

    pub fn export(&self, set: &ProductSet) -> SetNodes {
        let mut nodes = Vec::new();
        let root = set.0.fold([0, 1], |node, &low, &high| {
            nodes.push((self.order.var(node.level), low, high));
            nodes.len() + 1
        });
        SetNodes { nodes, root }
    }

    /// There is none if it is no diagram over the mentioned features.
    pub fn import(&self, set: &SetNodes) -> Option<ProductSet> {
        let is_mentioned = |var: Var| {
            var.index() < self.model.var_count() && self.levels.binary_search(&self.order.level(var)).is_ok()
        };
        let is_sound =
            |(&(var, low, high), own): (&(Var, usize, usize), usize)| is_mentioned(var) && low.max(high) < own;
        (set.nodes.iter().zip(2..).all(is_sound) && set.root < set.nodes.len() + 2).then_some(())?;
        Some(ProductSet::built(|bdds| {
            let mut made = vec![Bdd::FALSE, Bdd::TRUE];
            for &(var, low, high) in &set.nodes {
                let variable = bdds.branch(self.order.level(var), Bdd::FALSE, Bdd::TRUE);
                made.push(bdds.choice(variable, made[low], made[high]));
            }
            let all = bdds.import(&self.all.0);
            bdds.and(all, made[set.root])
        }))
    }

    /// The elements from the one at this position on, in the order in which the first features change last.
    fn onward_from(&self, position: &UBig) -> Formula {
        let Some(member) = self.all.0.member_at(&self.levels, position) else { return Formula::FALSE };
        let literals = self.levels.iter().map(|&level| Formula::from(self.order.var(level))).zip(member);
        literals.rfold(Formula::TRUE, |rest, (feature, has)| Formula::junction(has, [feature, rest]))
    }

    /// Selects part `index`, from 0, of `count` whose numbers of elements differ by at most one. There is none if it is empty.
    ///
    /// The elements of a part are neighbours, so they agree on many features and share much behaviour.
    pub fn part(&self, index: usize, count: usize) -> Option<Formula> {
        let [start, end] = [index, index + 1].map(|it| &self.elements * it / count);
        (start < end).then(|| Formula::and([self.onward_from(&start), !self.onward_from(&end)]))
    }
}
