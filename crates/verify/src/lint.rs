//! Parts of a model's text that do not say what they seem to (after ter Beek et al., SPLC 2019).
//!
//! One search gives the products that come to each location. The findings follow from those and the guards.

use indexmap::IndexMap;
use kindred_model::{
    Action, Edge, Expr, ExprKind, FeatureId, Initial, LocationId, MachineId, Mark, Model, Presentation,
};
use kindred_products::Sets;
use kindred_semantics::{Move, Purpose, Record, Stepper};
use kindred_source::{Budget, Diagnostic, Limit, Span};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::check::Settings;
use crate::dispatch::{satisfying, satisfying_by_value, satisfying_with};
use crate::goal::Goals;
use crate::halt::{Compiler, trust};
use crate::search::Search;
use crate::whole;

/// An edge with more earlier rivals than this is paired only with the first that each product has.
const MOST_RIVALS: usize = 16;

pub type LocationAt = (MachineId, LocationId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EdgeAt {
    pub location: LocationAt,
    pub edge: usize,
}

impl EdgeAt {
    pub fn of(self, model: &Model) -> &Edge {
        &model[self.location.0][self.location.1].edges[self.edge]
    }
}

impl From<Move> for EdgeAt {
    fn from(taken: Move) -> Self {
        Self { location: (taken.machine, taken.location), edge: taken.edge }
    }
}

/// Edges that share their text are one finding.
#[derive(Clone, Debug)]
pub struct Lints<Set> {
    /// No product takes it. With the products that come to its source.
    pub dead: Vec<(EdgeAt, Set)>,
    /// It has a feature guard, which all these products, which are those that come to its source, satisfy.
    pub false_optional: Vec<(EdgeAt, Set)>,
    /// These products deadlock here, and lack one of its edges.
    pub hidden_deadlocks: Vec<(LocationAt, Set)>,
    /// Locations with a name that no product comes to.
    pub unreachable: Vec<LocationAt>,
    /// Giving it the other value changes nothing that any product does.
    pub idle_features: Vec<FeatureId>,
    /// These products can take both in one state. They have the same action, or none and feature guards.
    pub overlaps: Vec<([EdgeAt; 2], Set)>,
}

impl<Set> Lints<Set> {
    pub fn map<Other>(self, mut map: impl FnMut(Set) -> Other) -> Lints<Other> {
        fn each<T, Set, Other>(found: Vec<(T, Set)>, map: &mut impl FnMut(Set) -> Other) -> Vec<(T, Other)> {
            found.into_iter().map(|(place, products)| (place, map(products))).collect()
        }
        Lints {
            dead: each(self.dead, &mut map),
            false_optional: each(self.false_optional, &mut map),
            hidden_deadlocks: each(self.hidden_deadlocks, &mut map),
            overlaps: each(self.overlaps, &mut map),
            unreachable: self.unreachable,
            idle_features: self.idle_features,
        }
    }
}

/// A search that is cut short finds nothing, since every finding but one is about all runs.
pub fn lint<S: Sets>(
    model: &Model,
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Result<Lints<S::Set>, Limit>, Diagnostic> {
    let goals = Goals::default();
    Compiler::new(model, &mut sets).until_it_fits(|compiler| {
        let program = compiler.compile(Purpose::Forgetful, &goals.watched())?;
        let mut search = Search::new(&program, &goals, false, settings.native, &mut sets, budget)?;
        whole::finish(&mut search, settings, &sets)?;
        let (view, mut stepper) = (search.store.view(), Stepper::new(&program, sets.clone(), budget).keeping_paths());
        let mut linter = Linter::new(model, sets.clone());
        for state in view.ids() {
            let (source, stuck) = whole::expand(&mut stepper, &view, state, budget)?;
            linter.note_state(&mut stepper, source, view.reached(state), stuck);
        }
        let lints = linter.findings(&stepper.covered().map(EdgeAt::from).collect());
        trust(&linter.sets)?;
        Ok(lints)
    })
}

fn features(expr: &Expr) -> Vec<FeatureId> {
    let mut found = Vec::new();
    expr.walk(&mut |expr| found.extend(if let ExprKind::Feature(feature) = expr.kind { Some(feature) } else { None }));
    found
}

fn locations(model: &Model) -> impl Iterator<Item = LocationAt> {
    let machines = model.machines.iter().enumerate();
    machines.flat_map(|(id, it)| (0..it.locations.len()).map(move |at| (MachineId::new(id), LocationId::new(at))))
}

fn edges(model: &Model, location: LocationAt) -> impl Iterator<Item = EdgeAt> + use<> {
    (0..model[location.0][location.1].edges.len()).map(move |edge| EdgeAt { location, edge })
}

struct Linter<'m, S: Sets> {
    model: &'m Model,
    sets: S,
    /// The products that satisfy the part of a guard that has only features, where there is one.
    having: FxHashMap<EdgeAt, S::Set>,
    /// By machine and location.
    coming: Vec<Vec<S::Set>>,
    hidden: FxHashMap<LocationAt, S::Set>,
    overlaps: FxHashMap<[EdgeAt; 2], S::Set>,
}

impl<'m, S: Sets> Linter<'m, S> {
    fn new(model: &'m Model, mut sets: S) -> Self {
        let mut having = FxHashMap::default();
        for edge in locations(model).flat_map(|location| edges(model, location)) {
            for part in edge.of(model).guard.iter().flat_map(Expr::conjuncts) {
                let is_presence = model.presentation == Presentation::Transitions || !features(part).is_empty();
                let is_fixed = || !part.contains(|kind| matches!(kind, ExprKind::Read(_) | ExprKind::Remote(..)));
                let products =
                    satisfying(part, &mut sets).or_else(|| is_fixed().then(|| satisfying_by_value(part, &mut sets))?);
                if let Some(products) = products.filter(|_| is_presence) {
                    let known = having.entry(edge).or_insert(products);
                    *known = sets.and(*known, products);
                }
            }
        }
        let coming = model.machines.iter().map(|machine| vec![S::EMPTY; machine.locations.len()]).collect();
        Self { model, sets, having, coming, hidden: FxHashMap::default(), overlaps: FxHashMap::default() }
    }

    fn come(&mut self, (machine, location): LocationAt, products: S::Set) {
        let coming = &mut self.coming[machine.index()][location.index()];
        *coming = self.sets.or(*coming, products);
    }

    fn note_state(&mut self, stepper: &mut Stepper<S>, source: Record, reached: S::Set, stuck: S::Set) {
        for at in stepper.program().processes_in(stepper.state(source)) {
            let location = (at.machine, at.location);
            self.come(location, reached);
            if stuck == S::EMPTY || self.model[at.machine][at.location].has(Mark::End) {
                continue;
            }
            for having in edges(self.model, location).filter_map(|edge| self.having.get(&edge)) {
                let (lacking, hidden) =
                    (self.sets.minus(stuck, *having), self.hidden.entry(location).or_insert(S::EMPTY));
                *hidden = self.sets.or(*hidden, lacking);
            }
        }
        let steps = stepper.steps.iter().map(|step| (step.successor, step.products));
        let mut rivals = FxHashMap::<_, (S::Set, Vec<(EdgeAt, S::Set)>)>::default();
        for (record, products) in steps.chain(stepper.failures.iter().map(|it| (it.record, it.products))) {
            // The locations inside a step are in no state.
            let moves = stepper.moves(record);
            moves.iter().skip(1).for_each(|taken| self.come((taken.machine, taken.location), products));
            let Some(&first) = moves.first() else { continue };
            let (edge, label) = (EdgeAt::from(first), first.edge(self.model).label.as_ref());
            if label.is_none() && !self.having.contains_key(&edge) {
                continue;
            }
            let constant = |it: &Expr| if let ExprKind::Constant(value) = it.kind { Some(value) } else { None };
            let action = label.map(|label| (label.action, label.arguments.iter().map(constant).collect::<Vec<_>>()));
            let (any, earlier) = rivals.entry((first.process, action)).or_insert((S::EMPTY, Vec::new()));
            let span = edge.of(self.model).span;
            let mut unpaired = self.sets.and(*any, products);
            for &(rival, theirs) in earlier.iter().filter(|(rival, _)| rival.of(self.model).span != span) {
                if unpaired == S::EMPTY {
                    break;
                }
                let both = self.sets.and(unpaired, theirs);
                if both != S::EMPTY {
                    let known = self.overlaps.entry([rival, edge]).or_insert(S::EMPTY);
                    *known = self.sets.or(*known, both);
                    if earlier.len() > MOST_RIVALS {
                        unpaired = self.sets.minus(unpaired, both);
                    }
                }
            }
            *any = self.sets.or(*any, products);
            earlier.push((edge, products));
        }
    }

    fn coming_to(&self, (machine, location): LocationAt) -> S::Set {
        self.coming[machine.index()][location.index()]
    }

    fn findings(&mut self, taken: &FxHashSet<EdgeAt>) -> Lints<S::Set> {
        let model = self.model;
        let text = |edge: &EdgeAt| (edge.of(model).span, edge.location.0);
        let mut statements = IndexMap::<(Span, MachineId), Vec<EdgeAt>, FxBuildHasher>::default();
        for edge in locations(model).flat_map(|location| edges(model, location)) {
            if !matches!(edge.of(model).action, Action::Exit) {
                statements.entry(text(&edge)).or_default().push(edge);
            }
        }
        statements.sort_unstable_keys();
        let (mut dead, mut false_optional) = (Vec::new(), Vec::new());
        for copies in statements.values() {
            let (mut coming, mut is_guarded, mut excludes) = (S::EMPTY, false, false);
            for edge in copies {
                let here = self.coming_to(edge.location);
                coming = self.sets.or(coming, here);
                if let Some(&having) = self.having.get(edge) {
                    (is_guarded, excludes) = (true, excludes || self.sets.minus(here, having) != S::EMPTY);
                }
            }
            if !copies.iter().any(|edge| taken.contains(edge)) {
                dead.push((copies[0], coming));
            } else if is_guarded && !excludes {
                false_optional.push((copies[0], coming));
            }
        }

        let mut found: Vec<_> = self.overlaps.iter().map(|(&pair, &products)| (pair, products)).collect();
        found.sort_by_key(|(pair, _)| (pair.each_ref().map(text), *pair));
        found.dedup_by(|(later, more), (pair, products)| {
            let is_same = later.each_ref().map(text) == pair.each_ref().map(text);
            *products = if is_same { self.sets.or(*products, *more) } else { *products };
            is_same
        });
        let hidden = locations(model).filter_map(|location| Some((location, *self.hidden.get(&location)?)));
        let is_unreachable = |&at: &LocationAt| self.coming_to(at) == S::EMPTY && !model[at.0][at.1].names.is_empty();
        // A location inside an atomic step may be passed without a move from it being listed.
        let entered: FxHashSet<LocationAt> =
            taken.iter().map(|edge| (edge.location.0, edge.of(model).target)).collect();
        Lints {
            dead,
            false_optional,
            hidden_deadlocks: hidden.filter(|&(_, products)| products != S::EMPTY).collect(),
            unreachable: locations(model).filter(is_unreachable).filter(|at| !entered.contains(at)).collect(),
            overlaps: found,
            idle_features: self.idle_features(),
        }
    }

    fn idle_features(&mut self) -> Vec<FeatureId> {
        let (model, mut matters) = (self.model, vec![false; self.model.features.len()]);
        let mut values: Vec<&Expr> = model.machines.iter().flat_map(|machine| &machine.provided).collect();
        for variable in &model.variables {
            values.extend(if let Initial::Values(values) = &variable.initial { &values[..] } else { &[] });
        }
        for at in locations(model).flat_map(|location| edges(model, location)) {
            let (edge, coming) = (at.of(model), self.coming_to(at.location));
            if coming == S::EMPTY {
                continue;
            }
            let arguments = edge.label.iter().flat_map(|label| &label.arguments);
            values.extend(edge.expressions().skip(edge.guard.iter().len()).chain(edge.printed()).chain(arguments));
            let Some(guard) = &edge.guard else { continue };
            for feature in features(guard) {
                if matters[feature.index()] {
                    continue;
                }
                let [with, without] = [true, false].map(|value| {
                    let having = satisfying_with(guard, Some((feature, value)), &mut self.sets)?;
                    Some(self.sets.and(having, coming))
                });
                matters[feature.index()] = with.is_none() || with != without;
            }
        }
        values.into_iter().flat_map(features).for_each(|feature| matters[feature.index()] = true);
        (0..matters.len()).filter(|&feature| !matters[feature]).map(FeatureId::new).collect()
    }
}
