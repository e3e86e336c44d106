//! All the behaviour of a family as one system.

use kindred_source::Diagnostic;

use crate::{BinaryOp, Expr, ExprKind, Initial, Ltl, Model, Requirement};

fn is_feature_guard(expr: &Expr) -> bool {
    let is_foreign = |kind: &ExprKind| {
        !matches!(kind, ExprKind::Feature(_) | ExprKind::Constant(_) | ExprKind::Unary(..) | ExprKind::Binary(..))
    };
    !expr.contains(is_foreign) && expr.contains(|kind| matches!(kind, ExprKind::Feature(_)))
}

fn drop_feature_guards(guard: &mut Expr) {
    if is_feature_guard(guard) {
        guard.kind = ExprKind::Constant(1);
    } else if let ExprKind::Binary(BinaryOp::And, left, right) = &mut guard.kind {
        drop_feature_guards(left);
        drop_feature_guards(right);
    }
}

fn atoms(formula: &Ltl) -> Vec<&Expr> {
    if let Ltl::Atom(expr) = formula { vec![expr] } else { formula.operands().flat_map(atoms).collect() }
}

impl Model {
    /// Takes every feature guard as true. Fails if the model or a requirement needs a feature's value.
    pub fn ignoring_features<'a>(
        &self,
        requirements: impl Iterator<Item = &'a Requirement>,
    ) -> Result<Model, Diagnostic> {
        if self.is_timed() {
            return Err(Diagnostic::error("features cannot be ignored in a timed model")
                .help("leave out --ignore-features; --products can name one product of a family"));
        }
        let mut model = Model { features: Vec::new(), quantities: Vec::new(), properties: Vec::new(), ..self.clone() };
        let edges = model.machines.iter_mut().flat_map(|machine| &mut machine.locations).flat_map(|it| &mut it.edges);
        edges.flat_map(|edge| &mut edge.guard).for_each(drop_feature_guards);

        let (mut machines, mut rest): (Vec<_>, Vec<&Expr>) = (model.machines.iter().collect(), Vec::new());
        for requirement in requirements {
            match requirement {
                Requirement::Ltl(formula) => rest.extend(atoms(formula)),
                Requirement::Ctl(formula) => rest.extend(formula.atoms()),
                Requirement::LeadsTo(trigger, response) => rest.extend([trigger, response]),
                Requirement::Never(claim) => machines.push(claim),
                _ => {}
            }
        }
        for machine in machines {
            let edges = machine.locations.iter().flat_map(|location| &location.edges);
            rest.extend(edges.flat_map(|edge| edge.expressions().chain(edge.printed())).chain(&machine.provided));
        }
        for variable in &model.variables {
            if let Initial::Values(values) = &variable.initial {
                rest.extend(values);
            }
        }
        match rest.into_iter().find(|expr| expr.contains(|kind| matches!(kind, ExprKind::Feature(_)))) {
            Some(expr) => Err(Diagnostic::error("features cannot be ignored where their value is used")
                .label(expr.span, "this is more than a feature guard")
                .help("name one product with --products instead")),
            None => Ok(model),
        }
    }
}
