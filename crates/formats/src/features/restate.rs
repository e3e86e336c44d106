//! A feature model restated within what a format can hold, with one product for each of the original's.

use kindred_products::{Domain, FeatureModel, Formula, Group, GroupKind, Origin, Value, Var};
use kindred_source::{Diagnostic, Span};

/// A value becomes a feature for each member of its domain, up to this many.
const MAX_MEMBERS: u64 = 4096;
/// A cardinality or a sum is spelled out if that takes up to this many operands.
const MAX_SPELLED_OUT: usize = 20_000;

pub(super) struct Target {
    pub allows_in_name: fn(char) -> bool,
    /// Whether a feature may have several groups, and a group any bounds.
    pub has_any_group: bool,
    pub has_at_most_one: bool,
}

/// The result has a root, one parent for each other feature, no values, and no constant constraint.
pub(super) fn restate(model: &FeatureModel, target: &Target) -> Result<FeatureModel, Diagnostic> {
    let model = &boolean(model, target)?;
    let root = model.root().unwrap_or(Var::new(0));
    let is_shared = |feature: &Var| model[*feature].member_of.len() > 1;
    let shared: Vec<Var> = model.feature_vars().filter(is_shared).collect();
    let fits = |group: &Group| {
        let is_alone = model[group.parent].groups.len() == 1 && (group.parent != root || shared.is_empty());
        !group.children.iter().any(is_shared)
            && match group.kind() {
                GroupKind::Mandatory | GroupKind::Optional => true,
                GroupKind::Or | GroupKind::Alternative => target.has_any_group || is_alone,
                GroupKind::Cardinality { min, max } => target.has_any_group && min <= max,
            }
    };
    let fitting: Vec<bool> = model.groups().iter().map(fits).collect();
    let mut result = features_of(model, target);
    result.set_root(root);
    for (group, &fits) in model.groups().iter().zip(&fitting) {
        let children = group.children.iter().copied().filter(|child| !is_shared(child)).collect();
        result.add_group(group.parent, if fits { group.kind() } else { GroupKind::Optional }, children, group.span);
    }
    result.add_group(root, GroupKind::Optional, shared, Span::default());
    for rule in model.rules(None) {
        let is_in_tree = match rule.origin {
            Origin::Root(_) => true,
            Origin::Child(child) => !is_shared(&child),
            Origin::Mandatory(child) => model[child].member_of.iter().all(|&group| fitting[group]),
            Origin::AtLeast(group) | Origin::AtMost(group) => fitting[group],
            _ => false,
        };
        let span = model.span_of(rule.origin).unwrap_or_default();
        match (!is_in_tree).then(|| spelled_out(&rule.formula, target)) {
            None | Some(Some(Formula::Constant(true))) => {}
            Some(Some(Formula::Constant(false))) => result.add_constraint(root.negative().into(), span),
            Some(Some(formula)) => result.add_constraint(formula, span),
            Some(None) => add_with_helpers(&mut result, root, &rule.formula, span)?,
        }
    }
    // The helpers hang from the root, which can leave it with groups that do not go together.
    let has_helpers = result.features().len() > model.features().len();
    if has_helpers { restate(&result, target) } else { Ok(result) }
}

/// The rules with no cardinality or sum, unless the model has values or one of them is too long to spell out.
pub(crate) fn plain_rules(model: &FeatureModel) -> Option<Vec<Formula>> {
    let target = Target { allows_in_name: |_| true, has_any_group: false, has_at_most_one: false };
    let rules = model.values().is_empty().then(|| model.rules(None))?;
    rules.iter().map(|rule| spelled_out(&rule.formula, &target)).collect()
}

fn add_feature(model: &mut FeatureModel, name: &str, is_abstract: bool, target: Option<&Target>) -> Var {
    let allowed = |each: char| !each.is_control() && target.is_none_or(|target| (target.allows_in_name)(each));
    let name = name.replace(|each| !allowed(each), "_");
    let feature = super::add_numbering_repeats(model, &name, Span::default());
    model.set_abstract(feature, is_abstract);
    feature
}

fn features_of(model: &FeatureModel, target: &Target) -> FeatureModel {
    let mut result = FeatureModel::default();
    model.features().iter().for_each(|each| _ = add_feature(&mut result, &each.name, each.is_abstract, Some(target)));
    result
}

/// Gives the model a root, and turns each value into an alternative group.
fn boolean(model: &FeatureModel, target: &Target) -> Result<FeatureModel, Diagnostic> {
    let mut result = features_of(model, target);
    for group in model.groups() {
        result.add_group(group.parent, group.kind(), group.children.clone(), group.span);
    }
    let root = model.root().unwrap_or_else(|| add_feature(&mut result, "Root", true, None));
    let loose = model.feature_vars().filter(|&feature| feature != root && model.parent(feature).is_none());
    result.set_root(root);
    result.add_group(root, GroupKind::Optional, loose.collect(), Span::default());
    let mut meanings: Vec<Formula> = model.feature_vars().map(Formula::from).collect();
    for value in model.values() {
        let name = value.name.replace('.', "_");
        let holder = add_feature(&mut result, &format!("{name}_value"), true, Some(target));
        let member = |member: String| add_feature(&mut result, &format!("{name}_{member}"), false, Some(target));
        let members: Vec<Var> = member_names(value)?.into_iter().map(member).collect();
        meanings.extend(value.weighted_bits().map(|(weight, _)| {
            Formula::or((0..).zip(&members).filter(|(at, _)| at & weight != 0).map(|(_, &member)| member.into()))
        }));
        result.add_group(value.owner, GroupKind::Mandatory, vec![holder], value.span);
        result.add_group(holder, GroupKind::Alternative, members, value.span);
    }
    for constraint in model.constraints() {
        result.add_constraint(constraint.formula.substitute(&|var| meanings[var.index()].clone()), constraint.span);
    }
    Ok(result)
}

fn member_names(value: &Value) -> Result<Vec<String>, Diagnostic> {
    match value.domain {
        Domain::Names(ref names) => Ok(names.clone()),
        Domain::Integers { min, max } if max.abs_diff(min) < MAX_MEMBERS => {
            Ok((min..=max).map(|number| number.to_string()).collect())
        }
        Domain::Integers { .. } => Err(Diagnostic::error(format!("`{}` has too many values to write", value.name))
            .label(value.span, format!("more than {MAX_MEMBERS}, and each would be a feature"))
            .help("write DIMACS, which holds it in bits")),
    }
}

/// The formula with no threshold that the target lacks, unless that is too long.
fn spelled_out(formula: &Formula, target: &Target) -> Option<Formula> {
    let mut operands: Vec<Formula> =
        formula.operands().iter().map(|each| spelled_out(each, target)).collect::<Option<_>>()?;
    Some(match formula {
        Formula::Constant(_) | Formula::Var(_) => formula.clone(),
        Formula::Not(_) => !operands.remove(0),
        Formula::And(_) => Formula::and(operands),
        Formula::Or(_) => Formula::or(operands),
        Formula::Implies(_) => operands.remove(0).implies(operands.remove(0)),
        Formula::Iff(_) => operands.remove(0).iff(operands.remove(0)),
        Formula::AtMost(threshold) if target.has_at_most_one && threshold.is_at_most_one() => {
            Formula::at_most(1, operands)
        }
        Formula::AtMost(threshold) => {
            let sets = threshold.forbidden_sets(MAX_SPELLED_OUT / operands.iter().map(Formula::size).max()?)?;
            Formula::and(sets.iter().map(|set| Formula::or(set.iter().map(|&at| !operands[at].clone()))))
        }
    })
}

/// Adds the formula as clauses over new abstract features, each of which the others determine.
fn add_with_helpers(model: &mut FeatureModel, root: Var, formula: &Formula, span: Span) -> Result<(), Diagnostic> {
    let mut alone = FeatureModel::free(model.features().iter().map(|feature| feature.name.as_str()));
    alone.add_constraint(formula.clone(), span);
    let cnf = alone.encode(None)?.cnf;
    let helpers = (model.var_count()..cnf.var_count()).map(|at| add_feature(model, &format!("Helper{at}"), true, None));
    let helpers = helpers.collect();
    model.add_group(root, GroupKind::Optional, helpers, span);
    for clause in cnf.clauses() {
        let literals = if clause.is_empty() { &[root.negative()] } else { clause };
        model.add_constraint(Formula::or(literals.iter().map(|&literal| literal.into())), span);
    }
    Ok(())
}
