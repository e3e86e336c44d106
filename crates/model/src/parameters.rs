//! Values that are chosen when an edge is taken, and the edge for each choice that a search sees.

use kindred_source::Diagnostic;

use crate::{BinaryOp, Edge, Expr, ExprKind, Location, Model, Type};

/// Past this many copies of edges, compiling them would take longer than most searches.
const MAX_EDGES: usize = 200_000;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    /// The system picks a value that the run has not yet seen. Only testing can tell.
    pub is_fresh: bool,
}

impl Parameter {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, is_fresh: false }
    }

    fn values(&self) -> usize {
        self.ty.max.abs_diff(self.ty.min) as usize + 1
    }
}

impl Edge {
    fn choices(&self) -> usize {
        self.parameters.iter().fold(1, |count, parameter| count.saturating_mul(parameter.values()))
    }

    /// The last parameter changes fastest.
    fn instance(&self, mut choice: usize) -> Edge {
        let mut edge = Edge { parameters: Vec::new(), ..self.clone() };
        edge.chance.iter_mut().for_each(|chance| chance.instance = choice);
        let mut values = vec![0; self.parameters.len()];
        for (value, parameter) in values.iter_mut().zip(&self.parameters).rev() {
            *value = parameter.ty.min.wrapping_add((choice % parameter.values()) as i32);
            choice /= parameter.values();
        }
        let filled = |expr: &mut Expr| {
            expr.rewrite(&mut |expr| match expr.kind {
                ExprKind::Parameter(position) => expr.kind = ExprKind::Constant(values[position]),
                _ => expr.fold(),
            });
        };
        let [early, late] = self.guard_parts();
        if !late.is_empty() {
            let mut late: Vec<Expr> = late.into_iter().cloned().collect();
            late.iter_mut().for_each(filled);
            let late: Vec<&Expr> = late.iter().flat_map(Expr::conjuncts).collect();
            edge.late_conjuncts = late.len();
            // Joined from the left, only constants at the start are folded together, which leaves the count true.
            edge.guard = early.into_iter().chain(late).cloned().reduce(|a, b| Expr::binary(BinaryOp::And, a, b));
        }
        edge.expressions_mut().for_each(filled);
        edge
    }
}

impl Location {
    fn expand(&mut self) {
        let (mut edges, mut copies) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
        for edge in &self.edges {
            let (first, choices) = (edges.len(), edge.choices());
            let yields_to: Vec<usize> = edge.yields_to.iter().flat_map(|&rival| copies[rival].clone()).collect();
            let is_false = |guard: &Expr| matches!(guard.kind, ExprKind::Constant(0));
            for choice in 0..choices {
                let copy = edge.instance(choice);
                // One copy stays even so, to be reported as dead.
                if !copy.guard.as_ref().is_some_and(is_false) || (choice + 1 == choices && edges.len() == first) {
                    edges.push(Edge { yields_to: yields_to.clone(), ..copy });
                }
            }
            copies.push(first..edges.len());
        }
        self.edges = edges;
    }
}

impl Model {
    fn locations(&self) -> impl Iterator<Item = &Location> {
        self.machines.iter().flat_map(|machine| &machine.locations)
    }

    /// The same model, with an edge for each value of each parameter. The copies share the edge's span.
    pub fn expanded(&self) -> Result<Model, Diagnostic> {
        self.require_bounded_data()?;
        let mut size = 0usize;
        for location in self.locations().filter(|it| it.edges.iter().any(|edge| !edge.parameters.is_empty())) {
            for edge in &location.edges {
                let rivals = edge.yields_to.iter().map(|&rival| location.edges[rival].choices());
                let weight = 1 + rivals.fold(0, usize::saturating_add) / 16;
                size = size.saturating_add(edge.choices().saturating_mul(weight));
                if size > MAX_EDGES {
                    return Err(Diagnostic::error(format!("a search can try at most {MAX_EDGES} choices of values"))
                        .label(edge.span, "the limit is passed here")
                        .help("narrow the ranges of the values that transitions choose or receive"));
                }
            }
        }
        let mut model = self.clone();
        let locations = model.machines.iter_mut().flat_map(|machine| &mut machine.locations);
        locations.filter(|it| it.edges.iter().any(|edge| !edge.parameters.is_empty())).for_each(Location::expand);
        Ok(model)
    }

    /// Fails if a search cannot start from this model. A reader gives it [expanded](Self::expanded) if it can.
    pub fn require_finite(&self) -> Result<(), Diagnostic> {
        self.require_bounded_data()?;
        match self.locations().flat_map(|location| &location.edges).find(|edge| !edge.parameters.is_empty()) {
            None => Ok(()),
            Some(edge) => Err(self.expanded().err().unwrap_or_else(|| {
                Diagnostic::error("a search needs an edge for each value of a parameter")
                    .label(edge.span, "this one has parameters")
                    .help("search the model that `Model::expanded` gives")
            })),
        }
    }
}
