//! A never claim as an automaton. Its one promise is to pass an accept mark.

use kindred_model::{Action, Control, Effect, Expr, ExprKind, Machine, Mark};
use kindred_semantics::Problem;
use kindred_source::Span;

use super::{Numbers, Transition};
use crate::atoms::{Atoms, Letter, Literal};

pub struct Claim {
    pub span: Span,
    start: usize,
    places: Vec<Place>,
    process_accepts: Literal,
}

struct Place {
    accepts: bool,
    is_final: bool,
    edges: Vec<Edge>,
}

struct Edge {
    yields_to: Vec<usize>,
    guard: Option<Literal>,
    assertions: Vec<Literal>,
    target: usize,
    goes_on: bool,
}

impl Claim {
    pub fn new(machine: &Machine, atoms: &mut Atoms) -> Self {
        let mut places = Vec::new();
        for location in &machine.locations {
            let is_final = location.edges.iter().any(|edge| matches!(edge.action, Action::Exit));
            let edge = |edge: &kindred_model::Edge| Edge {
                yields_to: edge.yields_to.clone(),
                guard: edge.guard.as_ref().map(|guard| atoms.literal(guard)),
                assertions: (edge.effects.iter())
                    .filter_map(|effect| {
                        if let Effect::Assert(condition) = effect { Some(atoms.literal(condition)) } else { None }
                    })
                    .collect(),
                target: edge.target.index(),
                goes_on: edge.control != Control::Release,
            };
            let edges = location.edges.iter().filter(|_| !is_final).map(edge).collect();
            places.push(Place { accepts: location.has(Mark::Accept), is_final, edges });
        }
        let process_accepts = atoms.literal(&Expr::new(ExprKind::AnyAt(Mark::Accept), machine.span));
        Self { span: machine.span, start: machine.start.index(), places, process_accepts }
    }

    fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.places.iter().flat_map(|place| &place.edges)
    }

    pub fn literals(&self) -> Vec<Literal> {
        self.edges()
            .flat_map(|edge| edge.guard.iter().chain(&edge.assertions))
            .chain([&self.process_accepts])
            .copied()
            .collect()
    }

    /// The guards of all edges, if all have one.
    pub fn guards(&self) -> Option<Vec<Literal>> {
        self.edges().map(|edge| edge.guard).collect()
    }

    fn state(&self, place: usize) -> Numbers {
        if self.places[place].is_final { Vec::new() } else { vec![place as u32] }
    }

    pub fn initial(&self) -> Numbers {
        self.state(self.start)
    }

    pub fn transitions(&self, state: &[u32], letter: &Letter) -> Result<Vec<Transition>, Problem> {
        let Some(&source) = state.first() else {
            return Ok(vec![Transition { target: Vec::new(), postponed: Vec::new() }]);
        };
        let accepts = self.places[source as usize].accepts || letter.holds(self.process_accepts)?;
        let (mut targets, mut inside, mut next) = (Vec::new(), vec![source as usize], 0);
        while let Some(&place) = inside.get(next) {
            let mut enabled: Vec<bool> = Vec::new();
            for edge in &self.places[place].edges {
                let is_free = !edge.yields_to.iter().any(|&rival| enabled[rival]);
                enabled.push(is_free && edge.guard.map_or(Ok(true), |guard| letter.holds(guard))?);
                if enabled.last() != Some(&true) {
                    continue;
                }
                if !edge.assertions.iter().try_fold(true, |all, &assertion| Ok(all && letter.holds(assertion)?))? {
                    targets.push(Vec::new());
                } else if edge.goes_on && !inside.contains(&edge.target) {
                    inside.push(edge.target);
                } else {
                    targets.push(self.state(edge.target));
                }
            }
            if next > 0 && !enabled.contains(&true) {
                targets.push(self.state(place));
            }
            next += 1;
        }
        targets.sort_unstable();
        targets.dedup();
        Ok(targets
            .into_iter()
            .map(|target| Transition { target, postponed: if accepts { Vec::new() } else { vec![0] } })
            .collect())
    }
}
