//! What a model may use if it is to be executed symbolically.

use kindred_model::{Action, Control, Edge, Effect, Expr, ExprKind, Initial, Model, Placement, Selection, VariableId};
use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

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

/// A step has the action of its first edge, so a rendezvous must not be seen as its receiver's.
fn check_receivers(model: &Model) -> Result<(), Diagnostic> {
    let edges = || model.machines.iter().flat_map(|it| &it.locations).flat_map(|it| &it.edges);
    let declared = |channel: &Expr| match &channel.kind {
        ExprKind::Read(place) if let Initial::Channels(ty) = model[place.variable].initial => {
            Some((place.variable, ty))
        }
        _ => None,
    };
    // `None` may be any channel.
    let mut unseen: FxHashSet<Option<VariableId>> = FxHashSet::default();
    for edge in edges().filter(|edge| edge.label.is_none()) {
        let Action::Send { channel, .. } = &edge.action else { continue };
        if declared(channel).is_none_or(|(_, ty)| model[ty].capacity == 0) {
            unseen.insert(declared(channel).map(|it| it.0));
        }
    }
    let is_shown = |edge: &&Edge| match &edge.action {
        Action::Receive { channel, .. } if edge.label.is_some() => declared(channel)
            .map_or(!unseen.is_empty(), |(id, ty)| {
                model[ty].capacity == 0 && (unseen.contains(&Some(id)) || unseen.contains(&None))
            }),
        _ => false,
    };
    edges().find(is_shown).map_or(Ok(()), |edge| {
        Err(refusal("an action on a `receive` with no buffer", edge.span).help("put the `as` on each `send` instead"))
    })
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
    check_receivers(model)?;
    model.bridges.iter().try_for_each(|bridge| check_expression(&bridge.condition))
}
