//! Giving each property to the engine that decides it, for the products in its scope.

use kindred_model::{BinaryOp, Ctl, Expr, ExprKind, FeatureId, Model, Property, Requirement, UnaryOp};
use kindred_products::Sets;
use kindred_source::{Budget, Diagnostic};

use crate::answer::{Answer, Checked, Doubt};
use crate::check::{self, Settings};
use crate::ctl;

/// The products that satisfy an expression, if it has only features, truths and logical operators.
pub fn satisfying<S: Sets>(expr: &Expr, sets: &mut S) -> Option<S::Set> {
    satisfying_with(expr, None, sets)
}

/// The same, if one feature had this value in all products.
pub fn satisfying_with<S: Sets>(expr: &Expr, fixed: Option<(FeatureId, bool)>, sets: &mut S) -> Option<S::Set> {
    Some(match &expr.kind {
        ExprKind::Constant(0) => S::EMPTY,
        ExprKind::Constant(1) => sets.all(),
        ExprKind::Feature(feature) => match fixed.filter(|(fixed, _)| fixed == feature) {
            Some((_, true)) => sets.all(),
            Some((_, false)) => S::EMPTY,
            None => sets.with_feature(feature.index()),
        },
        ExprKind::Unary(UnaryOp::Not, operand) => {
            let operand = satisfying_with(operand, fixed, sets)?;
            sets.minus(sets.all(), operand)
        }
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (satisfying_with(left, fixed, sets)?, satisfying_with(right, fixed, sets)?);
            match op {
                BinaryOp::And => sets.and(left, right),
                BinaryOp::Or => sets.or(left, right),
                BinaryOp::Equal | BinaryOp::NotEqual => {
                    let (either, both) = (sets.or(left, right), sets.and(left, right));
                    let differing = sets.minus(either, both);
                    if *op == BinaryOp::Equal { sets.minus(sets.all(), differing) } else { differing }
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// Divides the products by the value of an expression over features, unless it has more or divides by zero.
fn by_value<S: Sets>(expr: &Expr, products: S::Set, sets: &mut S) -> Option<Vec<(i32, S::Set)>> {
    let mut parts = Vec::new();
    match &expr.kind {
        ExprKind::Constant(value) => parts.push((*value, products)),
        ExprKind::Feature(feature) => {
            let having = sets.with_feature(feature.index());
            parts.extend([(0, sets.minus(products, having)), (1, sets.and(products, having))]);
        }
        ExprKind::Unary(op, operand) => {
            parts.extend(by_value(operand, products, sets)?.into_iter().map(|part| (op.apply(part.0), part.1)));
        }
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            for (first, products) in by_value(left, products, sets)? {
                if (first != 0) == (*op == BinaryOp::Or) {
                    parts.push((i32::from(first != 0), products));
                } else {
                    let second = by_value(right, products, sets)?;
                    parts.extend(second.into_iter().map(|part| (i32::from(part.0 != 0), part.1)));
                }
            }
        }
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (by_value(left, products, sets)?, by_value(right, products, sets)?);
            for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                if sets.overlap(a.1, b.1) {
                    parts.push((op.apply(a.0, b.0)?, sets.and(a.1, b.1)));
                }
            }
        }
        ExprKind::Conditional(test, yes, no) => {
            for (test, products) in by_value(test, products, sets)? {
                parts.extend(by_value(if test != 0 { yes } else { no }, products, sets)?);
            }
        }
        _ => return None,
    }
    let mut merged = indexmap::IndexMap::new();
    for (value, products) in parts.into_iter().filter(|part| part.1 != S::EMPTY) {
        let known = merged.entry(value).or_insert(S::EMPTY);
        *known = sets.or(*known, products);
    }
    Some(merged.into_iter().collect())
}

/// As [`satisfying`], but slower, and also for arithmetic on attributes.
pub(crate) fn satisfying_by_value<S: Sets>(expr: &Expr, sets: &mut S) -> Option<S::Set> {
    let parts = by_value(expr, sets.all(), sets)?;
    Some(parts.into_iter().filter(|part| part.0 != 0).fold(S::EMPTY, |all, part| sets.or(all, part.1)))
}

/// The products that a property is about.
pub fn scope<S: Sets>(model: &Model, property: &Property, sets: &mut S) -> Result<S::Set, Diagnostic> {
    let Some(scope) = &property.scope else { return Ok(sets.all()) };
    let is_ignored = scope.contains(|kind| matches!(kind, ExprKind::Feature(it) if it.index() >= model.features.len()));
    let help = if is_ignored {
        "leave out --ignore-features"
    } else {
        "use only features and attributes, and divide by no zero"
    };
    (!is_ignored)
        .then(|| satisfying_by_value(scope, sets))
        .flatten()
        .ok_or_else(|| Diagnostic::error("this scope names no set of products").label(scope.span, "here").help(help))
}

/// Feature `i` of the model must be mentioned feature `i` of the sets.
pub fn check<S: Sets>(
    model: &Model,
    properties: &[Property],
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Checked<S::Set>, Diagnostic> {
    let mut groups = indexmap::IndexMap::<(S::Set, bool), (Vec<(usize, Property)>, Vec<(usize, &Ctl)>)>::new();
    let mut denied = Vec::new();
    for (position, property) in properties.iter().enumerate() {
        if let Requirement::Extreme { .. } | Requirement::Quantitative(_) | Requirement::Declined(_) =
            property.requirement
        {
            let error = Diagnostic::error(format!("`{}` cannot be asked of this model", property.name));
            return Err(error.help("it is a query for a model with clocks"));
        }
        let (products, counts_ends) =
            (scope(model, property, &mut sets)?, matches!(property.requirement, Requirement::NoStandstill));
        let (linear, branching) = groups.entry((products, counts_ends)).or_default();
        let Requirement::Ctl(formula) = &property.requirement else {
            linear.push((position, property.clone()));
            continue;
        };
        // The search for runs goes forward, stops early, and can leave out states.
        let denial = if let Ctl::Not(inner) = formula { inner.as_ltl().filter(|_| !inner.is_present()) } else { None };
        let is_denial = denial.is_some();
        match denial.or_else(|| formula.as_ltl()).filter(|_| settings.reduce || settings.fair || settings.approximate) {
            Some(formula) => {
                linear.push((position, Property::new(&property.name, Requirement::Ltl(formula))));
                denied.extend(is_denial.then_some((position, products)));
            }
            None if settings.approximate => {
                let error = Diagnostic::error(format!("--approximate cannot check `{}`", property.name));
                return Err(error.help("it needs the whole graph: leave out --approximate, or state it in LTL"));
            }
            None if settings.fair && ctl::needs_cycles(formula) => {
                let error = Diagnostic::error(format!("`{}` cannot be checked under fairness", property.name));
                return Err(error.help("leave out --fair, or state it in LTL"));
            }
            None => branching.push((position, formula)),
        }
    }

    let mut checked = Checked { answers: vec![Answer::new(S::EMPTY, None); properties.len()], unreached: None };
    let features: Vec<S::Set> = (0..model.features.len()).map(|feature| sets.with_feature(feature)).collect();
    if let Err(limit) = crate::halt::trust(&sets) {
        checked.answers.fill(Answer::new(S::EMPTY, Some(limit)));
        return Ok(checked);
    }
    for ((products, counts_ends), (linear, branching)) in groups.into_iter().filter(|(key, _)| key.0 != S::EMPTY) {
        let endless = counts_ends.then(|| model.without_ends());
        let model = endless.as_ref().unwrap_or(model);
        let within = sets.reinterpreted(products, &features);
        let ((mut positions, linear), (later, branching)): ((Vec<_>, Vec<_>), (Vec<_>, Vec<_>)) =
            (linear.into_iter().unzip(), branching.into_iter().unzip());
        let Checked { mut answers, unreached } = check::check(model, &linear, within.clone(), settings, budget)?;
        if products == sets.all() {
            checked.unreached = unreached;
        }
        if !branching.is_empty() {
            positions.extend(later);
            answers.extend(ctl::check(model, &branching, within, settings, budget)?);
        }
        positions.into_iter().zip(answers).for_each(|(position, answer)| checked.answers[position] = answer);
    }
    for (position, products) in denied {
        let answer = std::mem::replace(&mut checked.answers[position], Answer::new(S::EMPTY, None));
        checked.answers[position] = deny(answer, products, &mut sets);
    }
    Ok(checked)
}

/// The answer to the negation of a property about all runs: the runs that violate that are its witnesses.
fn deny<S: Sets>(answer: Answer<S::Set>, scope: S::Set, sets: &mut S) -> Answer<S::Set> {
    let unrefuted = sets.minus(scope, answer.violating);
    let violating = match answer.doubt {
        None => unrefuted,
        Some(Doubt::Fault(_, undecided)) => sets.minus(unrefuted, undecided),
        Some(_) => S::EMPTY,
    };
    let denial = match crate::halt::trust(sets) {
        Ok(()) => Answer { doubt: answer.doubt, ..Answer::new(violating, None) },
        Err(limit) => Answer::new(S::EMPTY, Some(limit)),
    };
    Answer { states: answer.states, witnesses: answer.traces.into_iter().take(1).collect(), ..denial }
}
