//! Statements with their calls inlined, and how an update made of them becomes edges.
//!
//! Assignments are the effects of an edge. Each branch and loop is a further location inside an indivisible step.

use kindred_model::{Control, Edge, Effect, Expr, Location, LocationId, Machine, Place};
use kindred_source::Span;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub enum Flow {
    Assign(Place, Expr),
    Assert(Expr),
    If(Expr, Vec<Flow>, Vec<Flow>),
    /// Repeats until it is left.
    Loop(Vec<Flow>, Span),
    Labelled(u32, Vec<Flow>),
    /// Goes to the end of what has this label.
    Leave(u32),
}

impl Flow {
    /// Whether any of the statements, or any inside them, passes the test.
    pub fn any(flows: &[Flow], test: &mut dyn FnMut(&Flow) -> bool) -> bool {
        flows.iter().any(|flow| {
            test(flow)
                || match flow {
                    Flow::If(_, yes, no) => Flow::any(yes, test) || Flow::any(no, test),
                    Flow::Loop(body, _) | Flow::Labelled(_, body) => Flow::any(body, test),
                    Flow::Assign(..) | Flow::Assert(_) | Flow::Leave(_) => false,
                }
        })
    }
}

/// What is still to do: effects, last first, and then a location.
#[derive(Clone)]
struct Rest {
    effects: Vec<Effect>,
    location: LocationId,
}

struct Builder<'m> {
    machine: &'m mut Machine,
    target: LocationId,
    span: Span,
    labels: FxHashMap<u32, Rest>,
}

/// Adds the edge, which runs the update on its way to its target.
pub fn add_edge(machine: &mut Machine, source: LocationId, edge: Edge, update: Vec<Flow>) {
    let mut builder = Builder { machine, target: edge.target, span: edge.span, labels: FxHashMap::default() };
    let rest = builder.before(update, Rest { effects: Vec::new(), location: edge.target });
    let edge = builder.leading_to(rest, edge);
    machine[source].edges.push(edge);
}

impl Builder<'_> {
    fn leading_to(&self, Rest { mut effects, location }: Rest, edge: Edge) -> Edge {
        effects.reverse();
        let control = if location == self.target { Control::Release } else { Control::Indivisible };
        Edge { effects, target: location, control, ..edge }
    }

    fn skip(&self, rest: Rest) -> Edge {
        self.leading_to(rest, Edge::skip(self.target, self.span))
    }

    /// A trace shows the whole update as one edge, so the location has the name of its target.
    fn location(&mut self, edges: Vec<Edge>, span: Span) -> Rest {
        let names = self.machine[self.target].names.clone();
        self.machine.locations.push(Location { names, edges, span, ..Location::default() });
        Rest { effects: Vec::new(), location: LocationId::new(self.machine.locations.len() - 1) }
    }

    /// The same, in a form that can be gone to from several places.
    fn shared(&mut self, rest: Rest) -> Rest {
        if rest.effects.is_empty() { rest } else { self.location(vec![self.skip(rest)], self.span) }
    }

    fn before(&mut self, flows: Vec<Flow>, mut rest: Rest) -> Rest {
        for flow in flows.into_iter().rev() {
            match flow {
                Flow::Assign(place, value) => rest.effects.push(Effect::Assign(place, value)),
                Flow::Assert(condition) => rest.effects.push(Effect::Assert(condition)),
                Flow::Leave(label) => rest = self.labels[&label].clone(),
                Flow::Labelled(label, body) => {
                    if Flow::any(&body, &mut |flow| matches!(flow, Flow::Leave(own) if *own == label)) {
                        rest = self.shared(rest);
                        self.labels.insert(label, rest.clone());
                    }
                    rest = self.before(body, rest);
                }
                Flow::If(test, yes, no) => {
                    let after = self.shared(rest);
                    let [yes, no] = [yes, no].map(|arm| self.before(arm, after.clone()));
                    let edges = vec![
                        Edge { guard: Some(test), ..self.skip(yes) },
                        Edge { yields_to: vec![0], ..self.skip(no) },
                    ];
                    rest = self.location(edges, self.span);
                }
                Flow::Loop(body, span) => {
                    rest = self.location(Vec::new(), span);
                    let round = self.before(body, rest.clone());
                    self.machine[rest.location].edges = vec![self.skip(round)];
                }
            }
        }
        rest
    }
}
