//! What a model may use if it is to be executed symbolically.

use kindred_model::{Action, Control, Edge, Effect, Expr, ExprKind, Model, Placement, Selection};
use kindred_source::{Diagnostic, Span};

/// To yield to an edge with parameters, each of their values is tried.
pub const MOST_CHOICES: u32 = 1024;

fn refusal(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("a model with {what} cannot be tested against a running system"))
        .label(span, "used here")
        .help("describe the system by its inputs and outputs, with plain transitions and channels")
}

fn check_expression(expr: &Expr) -> Result<(), Diagnostic> {
    use ExprKind::*;
    let is_foreign = |kind: &ExprKind| {
        !matches!(kind, Constant(_) | Feature(_) | Read(_) | Parameter(_) | Fit(..) | Data(..) | Unary(..) | Binary(..))
            && !matches!(kind, Conditional(..) | Channel(..) | OwnId | ProcessCount | At(..) | Remote(..))
    };
    if expr.contains(is_foreign) {
        Err(refusal("a question about what can move, such as `timeout`,", expr.span))
    } else {
        Ok(())
    }
}

fn check_edge(edge: &Edge) -> Result<(), Diagnostic> {
    let what = match &edge.action {
        Action::Join(_) => "steps of several processes together",
        Action::Exit => "processes that start or end",
        Action::Send { placement: Placement::Sorted, .. } => "a sorted send",
        Action::Receive { selection: Selection::FirstMatching, .. } | Action::Receive { keeps_message: true, .. } => {
            "a receive that does not take the first message"
        }
        _ if edge.control != Control::Release => "atomic steps",
        _ if edge.effects.iter().any(|it| !matches!(it, Effect::Assign(..) | Effect::Assert(_) | Effect::Print(_))) => {
            "processes that start or end"
        }
        _ => {
            return edge
                .expressions()
                .chain(edge.label.iter().flat_map(|it| &it.arguments))
                .try_for_each(check_expression);
        }
    };
    Err(refusal(what, edge.span))
}

pub fn check(model: &Model) -> Result<(), Diagnostic> {
    let span = model.machines.first().map_or_else(Span::default, |machine| machine.span);
    if model.is_timed() || model.counted_time.is_some() {
        return Err(refusal("time", span));
    }
    if model.actions.is_empty() {
        return Err(refusal("no inputs, outputs or actions", span));
    }
    if !model.monitors.is_empty() || model.processes.iter().any(|process| process.priority != 1) {
        return Err(refusal("priorities or event traces", span));
    }
    for machine in &model.machines {
        machine.provided.iter().try_for_each(check_expression)?;
        machine.locations.iter().flat_map(|location| &location.edges).try_for_each(check_edge)?;
    }
    model.bridges.iter().try_for_each(|bridge| check_expression(&bridge.condition))
}
