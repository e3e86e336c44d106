//! The constraints of a UVL model, and the values of its typed features.
//!
//! An integer that constraints bound on both sides becomes a value of the model. Any other typed
//! feature counts as selected or not, so its value is quantified away: it may only be compared with
//! terms that have finitely many values, and one sample from each gap between those stands for the rest.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_ratio::RBig;
use indexmap::IndexMap;
use kindred_products::{FeatureModel, Formula};
use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::parse::Type;
use super::{Declared, Written};
use crate::features::expression::{Expr, Meaning, Node, Number, Operator, Relation, Role, lower, too_large, truth};
use crate::features::values::{integers_between, unbounded, uncounted};

/// How many combinations of samples are tried for constraints that share unbounded names.
const MAX_COMBINATIONS: usize = 4096;
const MAX_TEXT_LENGTH: usize = 1 << 16;

/// What a condition on one typed feature alone says about its value.
#[derive(Clone, Default)]
struct Bounds {
    name: String,
    min: Option<IBig>,
    max: Option<IBig>,
    /// Whether an integer between the bounds always satisfies it.
    is_exact: bool,
}

impl Bounds {
    fn and(self, other: Bounds) -> Bounds {
        let max = self.max.into_iter().chain(other.max).min();
        Bounds { name: other.name, min: self.min.max(other.min), max, is_exact: self.is_exact && other.is_exact }
    }

    fn or(self, other: Bounds) -> Bounds {
        let max = self.max.zip(other.max).map(|(a, b)| a.max(b));
        Bounds { name: other.name, min: self.min.min(other.min), max, is_exact: false }
    }
}

/// Constraints that share unbounded names.
#[derive(Default)]
struct Cluster<'a> {
    constraints: Vec<Written<'a>>,
    names: IndexMap<String, Samples>,
}

/// What an unbounded name, or its length, is compared with.
struct Samples {
    value_type: Type,
    numbers: BTreeSet<RBig>,
    texts: BTreeSet<String>,
}

pub(super) fn add_constraints(
    model: &mut FeatureModel,
    declared: &IndexMap<String, Declared>,
    constraints: &[Written],
) -> Result<(), Diagnostic> {
    let is_typed = declared.values().any(|each| each.value_type != Type::Boolean);
    let mut names = Names { model, declared, aliases: "", values: FxHashMap::default() };
    let mut bounded: FxHashMap<String, Bounds> = FxHashMap::default();
    for &(aliases, constraint) in constraints.iter().filter(|_| is_typed) {
        names.aliases = aliases;
        for bounds in constraint.conjuncts().into_iter().filter_map(|conjunct| names.bounds(conjunct)) {
            let all = bounded.entry(bounds.name.clone()).or_default();
            *all = all.clone().and(bounds);
        }
    }
    let mut values = FxHashMap::default();
    for (name, feature) in declared.iter().filter(|(_, feature)| feature.value_type != Type::Boolean) {
        match bounded.remove(name).filter(|_| feature.value_type == Type::Integer) {
            Some(Bounds { min: Some(min), max: Some(max), .. }) if min <= max => {
                let domain = integers_between(min, max, feature.span)?;
                for &owner in &feature.instances {
                    let value = model.add_value(model[owner].name.clone(), owner, domain.clone(), feature.span);
                    if feature.instances.len() == 1 {
                        values.insert(name.clone(), Meaning::of_value(value));
                    }
                }
            }
            _ => model.warnings.push(uncounted(name, feature.span)),
        }
    }
    let mut names = Names { model, declared, aliases: "", values };
    let mut formulas = Vec::new();
    let mut clusters: Vec<Cluster> = Vec::new();
    for &(aliases, constraint) in constraints {
        names.aliases = aliases;
        let mut cluster = Cluster { constraints: vec![(aliases, constraint)], ..Cluster::default() };
        if !is_typed {
            formulas.push((truth(constraint, &mut names)?, constraint.span));
            continue;
        }
        names.gather(constraint, &mut cluster.names)?;
        if cluster.names.is_empty() {
            formulas.extend(names.constraint(constraint)?.map(|formula| (formula, constraint.span)));
            continue;
        }
        let shared: Vec<String> = cluster.names.keys().cloned().collect();
        let related = clusters.extract_if(.., |other| shared.iter().any(|name| other.names.contains_key(name)));
        let merged = related.chain([cluster]).fold(Cluster::default(), Cluster::merged);
        clusters.push(merged);
    }
    let mut warnings = Vec::new();
    for cluster in &clusters {
        let span = cluster.constraints.iter().fold(cluster.constraints[0].1.span, |all, (_, each)| all.to(each.span));
        formulas.push((names.quantified(cluster, span)?, span));
        warnings.extend(cluster.names.keys().filter(|name| !declared.contains_key(*name)).map(|name| {
            Diagnostic::warning(format!("`{name}` is given no value, so it may have any, and no sum includes it"))
                .label(span, "used here")
                .help("give it a value after the feature's name")
        }));
    }
    model.warnings.extend(warnings);
    formulas.into_iter().for_each(|(formula, span)| model.add_constraint(formula, span));
    Ok(())
}

impl Cluster<'_> {
    fn merged(mut self, other: Self) -> Self {
        self.constraints.extend(other.constraints);
        for (name, mut samples) in other.names {
            if let Some(more) = self.names.swap_remove(&name) {
                samples.numbers.extend(more.numbers);
                samples.texts.extend(more.texts);
            }
            self.names.insert(name, samples);
        }
        self
    }
}

impl Samples {
    fn meanings(&self) -> Option<Vec<Meaning>> {
        let near = |number: &RBig| [number.ceil() - 1, number.floor(), number.floor() + 1];
        let integers: BTreeSet<IBig> = self.numbers.iter().flat_map(near).chain([IBig::ONE]).collect();
        let mut numbers: Vec<RBig> = integers.iter().cloned().map(RBig::from).collect();
        match self.value_type {
            Type::String => {
                let mut texts = self.texts.clone();
                for length in integers.into_iter().filter(|length| *length >= IBig::ZERO) {
                    texts
                        .insert("\n".repeat(usize::try_from(length).ok().filter(|&length| length <= MAX_TEXT_LENGTH)?));
                }
                return Some(texts.iter().map(|text| Meaning::text(text)).collect());
            }
            Type::Real => {
                let middles =
                    self.numbers.iter().zip(self.numbers.iter().skip(1)).map(|(a, b)| (a + b) / RBig::from(2));
                numbers.extend(middles.chain(self.numbers.iter().cloned()));
            }
            Type::Integer | Type::Boolean => {}
        }
        Some(numbers.into_iter().map(|number| Meaning::Number(Number::constant(number))).collect())
    }
}

/// The text of which this is the length.
fn measured(expr: &Expr) -> Option<&Expr> {
    if let (Node::Call(name), [text]) = (&expr.node, &expr.operands[..]) {
        (name == "len").then_some(text)
    } else {
        None
    }
}

impl<'a> Names<'a> {
    /// There are none unless `expr` is about the value of one typed feature alone.
    fn bounds(&mut self, expr: &Expr) -> Option<Bounds> {
        self.stated_bounds(expr).or_else(|| Some(Bounds { name: self.sole_subject(expr)?, ..Bounds::default() }))
    }

    fn stated_bounds(&mut self, expr: &Expr) -> Option<Bounds> {
        if let Some((left, relation, right)) = expr.as_comparison() {
            let as_feature = |side: &Expr| match &side.node {
                Node::Name(path) if self.variable(path).is_some() => Some(self.full_name(path)),
                _ => None,
            };
            let is_left = as_feature(left).is_some();
            let (name, other) = if is_left { (as_feature(left)?, right) } else { (as_feature(right)?, left) };
            let Meaning::Number(number) = lower(other, Role::Value, self).ok()? else { return None };
            let constant = number.as_constant()?;
            let (min, max) = match (relation, is_left) {
                (Relation::Equal, _) => (Some(constant.ceil()), Some(constant.floor())),
                (Relation::Unequal, _) => (None, None),
                (Relation::Less, true) | (Relation::Greater, false) => (None, Some(constant.ceil() - 1)),
                (Relation::AtMost, true) | (Relation::AtLeast, false) => (None, Some(constant.floor())),
                (Relation::Greater | Relation::Less, _) => (Some(constant.floor() + 1), None),
                (Relation::AtLeast | Relation::AtMost, _) => (Some(constant.ceil()), None),
            };
            return Some(Bounds { name, min, max, is_exact: relation != Relation::Unequal });
        }
        if expr.is_chain_of(Operator::Implies)
            && let [Expr { node: Node::Name(path), .. }, conclusion] = &expr.operands[..]
        {
            return self.bounds(conclusion).filter(|bounds| bounds.name == self.full_name(path));
        }
        let is_and = expr.is_chain_of(Operator::And);
        if !is_and && !expr.is_chain_of(Operator::Or) {
            return None;
        }
        let first = self.bounds(&expr.operands[0])?;
        expr.operands[1..].iter().try_fold(first, |all, operand| {
            let next = self.bounds(operand).filter(|next| next.name == all.name)?;
            Some(if is_and { all.and(next) } else { all.or(next) })
        })
    }

    /// The typed feature, if `expr` names nothing but its value.
    fn sole_subject(&self, expr: &Expr) -> Option<String> {
        let (mut subject, mut open) = (None, vec![(expr, Role::Condition)]);
        while let Some((expr, role)) = open.pop() {
            // An aggregate takes the name of an attribute, which a feature may share.
            if matches!(&expr.node, Node::Call(name) if self.aggregate(name, expr).is_some()) {
                return None;
            }
            if let Node::Name(path) = &expr.node {
                let name = self.variable(path).filter(|_| role == Role::Value).map(|_| self.full_name(path))?;
                if *subject.get_or_insert_with(|| name.clone()) != name {
                    return None;
                }
            }
            let role = if expr.as_comparison().is_some() { Role::Value } else { role };
            open.extend(expr.operands.iter().map(|operand| (operand, role)));
        }
        subject
    }

    fn is_counted(&self, feature: &Declared) -> bool {
        self.model.values().iter().any(|value| value.owner == feature.instances[0])
    }

    /// A condition on one value alone applies while its feature is selected. One that only gives a
    /// counted integer its bounds is part of the domain, and leaves no constraint.
    fn constraint(&mut self, expr: &Expr) -> Result<Option<Formula>, Diagnostic> {
        let mut parts = Vec::new();
        for conjunct in expr.conjuncts() {
            let bounds = self.bounds(conjunct);
            match bounds.and_then(|bounds| Some((self.declared.get(&bounds.name)?, bounds.is_exact))) {
                Some((feature, true)) if self.is_counted(feature) => {}
                Some((feature, _)) => parts.push(feature.is_selected().implies(truth(conjunct, self)?)),
                None => parts.push(truth(conjunct, self)?),
            }
        }
        Ok((!parts.is_empty()).then(|| Formula::and(parts)))
    }

    /// Notes what each unbounded name is compared with.
    fn gather(&mut self, expr: &Expr, found: &mut IndexMap<String, Samples>) -> Result<(), Diagnostic> {
        let Some((left, _, right)) = expr.as_comparison() else {
            return expr.operands.iter().try_for_each(|operand| self.gather(operand, found));
        };
        for (side, other) in [(left, right), (right, left)] {
            let Node::Name(path) = &measured(side).unwrap_or(side).node else { continue };
            let is_open =
                |&(value_type, feature): &(Type, &Declared)| value_type != Type::Integer || !self.is_counted(feature);
            let Some((value_type, _)) = self.variable(path).filter(is_open) else { continue };
            let new = Samples { value_type, numbers: BTreeSet::new(), texts: BTreeSet::new() };
            let samples = found.entry(self.full_name(path)).or_insert(new);
            match lower(other, Role::Value, self)? {
                Meaning::Number(number) => {
                    samples.numbers.extend(number.values().ok_or_else(|| unbounded(&path.join("."), side.span))?);
                }
                Meaning::Text(cases) => samples.texts.extend(cases.into_iter().map(|(_, text)| text)),
                Meaning::Truth(_) => {}
            }
        }
        // Any other use has no samples, and translating it with no value being tried says so.
        let is_sampled = |side: &Expr| matches!(side.node, Node::Name(_)) || side.node == Node::Call("len".to_owned());
        [left, right]
            .into_iter()
            .filter(|side| !is_sampled(side))
            .try_for_each(|side| lower(side, Role::Value, self).map(drop))
    }

    /// The condition that some values of the unbounded names satisfy all the constraints.
    fn quantified(&mut self, cluster: &Cluster<'a>, span: Span) -> Result<Formula, Diagnostic> {
        let samples: Option<Vec<Vec<Meaning>>> = cluster.names.values().map(Samples::meanings).collect();
        let samples = samples.ok_or_else(|| too_large(span))?;
        let combinations = samples.iter().fold(1, |count: usize, each| count.saturating_mul(each.len()));
        if combinations > MAX_COMBINATIONS {
            return Err(unbounded(&cluster.names.keys()[0], span));
        }
        let mut cases = indexmap::IndexSet::new();
        for mut combination in 0..combinations {
            for (name, samples) in cluster.names.keys().zip(&samples) {
                self.values.insert(name.clone(), samples[combination % samples.len()].clone());
                combination /= samples.len();
            }
            let mut parts = Vec::new();
            for &(aliases, constraint) in &cluster.constraints {
                self.aliases = aliases;
                parts.extend(self.constraint(constraint)?);
            }
            cases.insert(Formula::and(parts));
        }
        Meaning::Truth(Formula::or(cases)).limited(span)?.into_truth(span)
    }
}
