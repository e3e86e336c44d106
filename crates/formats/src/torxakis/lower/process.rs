//! Sequential processes and automata as one machine, with a location for each point that a step leads to.

use std::rc::Rc;

use kindred_model::{
    ActionId, BinaryOp, DataOp, Edge, Expr, ExprKind, Initial, Label, Location, LocationId, Mark, Parameter, Place,
    Segment, Type, Variable, VariableId,
};
use kindred_source::Span;
use rustc_hash::FxHashMap;

use super::{Lowered, Lowerer, Scope, Typed, unknown, unsupported};
use crate::torxakis::error;
use crate::torxakis::syntax::{Automaton, Behaviour, Body, ModelDefinition, Name, Offer, Process, Step, Switch, Value};
use crate::updates::{in_sequence, read, spare_variable};

/// Calls that follow each other with no step between.
const MAX_CALLS: usize = 200;

type Gates<'a> = Rc<FxHashMap<&'a str, ActionId>>;
type Address<'a> = (usize, Vec<(&'a str, ActionId)>);
type Assignments = Vec<(Place, Type, Expr)>;

/// A point of a process, or a whole automaton, with certain channels for its gates.
struct Instance<'a> {
    /// The states of an automaton follow it.
    first: LocationId,
    variables: Scope<'a>,
    gates: Gates<'a>,
    /// Of an automaton: each state's position and switches.
    states: FxHashMap<&'a str, (usize, Vec<&'a Switch>)>,
}

enum Point<'a> {
    Behaviour(&'a Behaviour),
    Automaton(&'a Automaton),
}

struct Flattener<'a, 'l> {
    lowerer: &'l mut Lowerer<'a>,
    chosen: &'a ModelDefinition,
    /// By the address of the point, and its channels.
    known: FxHashMap<Address<'a>, Rc<Instance<'a>>>,
    waiting: Vec<(Point<'a>, Rc<Instance<'a>>)>,
    calls: usize,
}

/// Gives the start.
pub fn flatten<'a>(
    lowerer: &mut Lowerer<'a>,
    chosen: &'a ModelDefinition,
    gates: FxHashMap<&'a str, ActionId>,
) -> Lowered<LocationId> {
    let mut flattener = Flattener { lowerer, chosen, known: FxHashMap::default(), waiting: Vec::new(), calls: 0 };
    let (start, assignments) = flattener.enter(&chosen.behaviour, &Scope::new(), &Rc::new(gates), &chosen.name)?;
    for (place, _, value) in assignments {
        flattener.lowerer.model[place.variable].initial = Initial::Values(vec![value]);
    }
    while let Some((point, instance)) = flattener.waiting.pop() {
        let (Instance { first, variables, gates, .. }, mut edges) = (&*instance, Vec::new());
        match point {
            Point::Behaviour(behaviour) => {
                flattener.first_steps(behaviour, variables, gates, &[], &mut edges)?;
                flattener.lowerer.locations[first.index()].edges = edges;
            }
            Point::Automaton(automaton) => {
                for (position, state) in automaton.states.iter().enumerate() {
                    flattener.switches(&instance, state, variables, &[], &mut edges)?;
                    flattener.lowerer.locations[first.index() + position].edges = std::mem::take(&mut edges);
                }
            }
        }
    }
    Ok(start)
}

/// Each variable gets the value of the same position, unless that is the variable itself.
fn assignments(variables: &Scope, values: Scope) -> Assignments {
    let changed = variables.iter().zip(values).filter_map(|((_, variable), (_, value))| {
        match (&variable.expr.kind, &value.expr.kind) {
            (ExprKind::Read(place), ExprKind::Read(same)) if place.variable == same.variable => None,
            (ExprKind::Read(place), _) => Some((place.clone(), variable.ty, value.expr)),
            _ => None,
        }
    });
    changed.collect()
}

impl Instance<'_> {
    fn state(&self, name: &Name) -> Lowered<LocationId> {
        let (position, _) =
            self.states.get(name.text.as_str()).ok_or_else(|| unknown("state", name, self.states.keys().copied()))?;
        Ok(LocationId::new(self.first.index() + position))
    }
}

impl<'a> Flattener<'a, '_> {
    fn instance(
        &mut self,
        point: Point<'a>,
        names: Vec<(&'a str, Type, Span)>,
        gates: &Gates<'a>,
        owner: &Name,
    ) -> Lowered<Rc<Instance<'a>>> {
        let address = match point {
            Point::Behaviour(behaviour) => std::ptr::from_ref(behaviour).addr(),
            Point::Automaton(automaton) => std::ptr::from_ref(automaton).addr(),
        };
        let mut channels: Vec<_> = gates.iter().map(|(&name, &action)| (name, action)).collect();
        channels.sort_unstable();
        self.lowerer.spend(channels.len() + names.len(), owner.span)?;
        if let Some(instance) = self.known.get(&(address, channels.clone())) {
            return Ok(instance.clone());
        }
        let (model, locations) = (&mut self.lowerer.model, &mut self.lowerer.locations);
        let variable = |(name, ty, span): (&'a str, Type, Span)| {
            let (path, variable) =
                (vec![Segment { name: name.to_owned(), length: None }], VariableId::new(model.variables.len()));
            // A process sets its variables on the way in, and an automaton need not.
            let is_set = matches!(point, Point::Behaviour(_));
            let first = if is_set {
                crate::updates::default_value(ty, span)
            } else {
                Some(Expr::data(DataOp::Unknown(ty), Vec::new(), span))
            };
            let initial = Initial::Values(Vec::from_iter(first));
            model.variables.push(Variable { path, ty, owner: None, initial, scratch: is_set, span });
            (name, Typed { expr: read(Place { variable, indices: Vec::new(), span }), ty, size: 1 })
        };
        let (first, variables, mut states) =
            (LocationId::new(locations.len()), names.into_iter().map(variable).collect(), FxHashMap::default());
        match point {
            Point::Behaviour(behaviour) => {
                let marks = Vec::from_iter(matches!(behaviour, Behaviour::Stop).then_some(Mark::End));
                locations.push(Location {
                    names: vec![owner.text.clone()],
                    marks,
                    span: owner.span,
                    ..Location::default()
                });
            }
            Point::Automaton(automaton) => {
                for (position, state) in automaton.states.iter().enumerate() {
                    if states.insert(state.text.as_str(), (position, Vec::new())).is_some() {
                        return Err(error(
                            state.span,
                            format!("the state `{}` is listed twice", state.text),
                            "remove one",
                        ));
                    }
                    locations.push(Location {
                        names: vec![state.text.clone()],
                        span: state.span,
                        ..Location::default()
                    });
                }
                for switch in &automaton.switches {
                    let missing =
                        || unknown("state", &switch.source, automaton.states.iter().map(|it| it.text.as_str()));
                    states.get_mut(switch.source.text.as_str()).ok_or_else(missing)?.1.push(switch);
                }
            }
        }
        let instance = Rc::new(Instance { first, variables, gates: gates.clone(), states });
        self.known.insert((address, channels), instance.clone());
        self.waiting.push((point, instance.clone()));
        Ok(instance)
    }

    /// The process that is called, with its parameters and gates. Processes can differ by their types alone.
    fn callee(
        &mut self,
        call: (&Name, &[Name], &'a [Value]),
        scope: &Scope<'a>,
        gates: &Gates<'a>,
    ) -> Lowered<(&'a Process, Scope<'a>, Gates<'a>)> {
        let (name, channels, arguments) = call;
        let actions = channels.iter().map(|it| gate(gates, it)).collect::<Lowered<Vec<_>>>()?;
        let processes = &self.lowerer.definitions.processes;
        let is_named = |it: &&Process| {
            it.name.text == name.text
                || matches!(it.body, Body::Automaton(_)) && name.text.strip_prefix("stdi_") == Some(&it.name.text)
        };
        let mut fault = None;
        for process in processes.iter().filter(is_named) {
            let lowerer = &mut *self.lowerer;
            let carries = |(gate, &action): (&crate::torxakis::syntax::Declared, &ActionId)| {
                gate.types
                    .iter()
                    .map(|ty| lowerer.ty(ty).ok())
                    .eq(lowerer.model[action].parameters.iter().map(|it| Some(it.1)))
            };
            let counts = (process.gates.len(), process.parameters.len());
            if counts != (actions.len(), arguments.len()) || !process.gates.iter().zip(&actions).all(carries) {
                let message = format!("these are not the channels and parameters of `{}`", name.text);
                let error = error(name.span, message, "compare their number and types");
                fault = Some(error.label(process.name.span, "defined here"));
                continue;
            }
            let types = lowerer.typed_names(&process.parameters)?;
            let given = process.parameters.iter().zip(types).zip(arguments);
            match given
                .map(|((it, (_, ty)), value)| Ok((it.name.text.as_str(), lowerer.value_of(value, scope, ty)?)))
                .collect()
            {
                Ok(inner) => {
                    return Ok((
                        process,
                        inner,
                        Rc::new(process.gates.iter().map(|it| it.name.text.as_str()).zip(actions).collect()),
                    ));
                }
                Err(error) => fault = Some(error),
            }
        }
        Err(fault.unwrap_or_else(|| unknown("process", name, processes.iter().map(|it| it.name.text.as_str()))))
    }

    fn called<T>(&mut self, name: &Name, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.calls == MAX_CALLS {
            return Err(unsupported("a process that calls itself before any step", name.span));
        }
        self.calls += 1;
        let result = lower(self);
        self.calls -= 1;
        result
    }

    /// The variables' values after simultaneous updates, which see `seen`.
    fn updated(
        &mut self,
        mut values: Scope<'a>,
        updates: &'a [(Vec<Name>, Value)],
        seen: &Scope<'a>,
    ) -> Lowered<Scope<'a>> {
        for (name, value) in updates.iter().flat_map(|(names, value)| names.iter().map(move |name| (name, value))) {
            let position = values.iter().rposition(|it| it.0 == name.text);
            let position = position.ok_or_else(|| unknown("variable", name, values.iter().map(|it| it.0)))?;
            values[position].1 = self.lowerer.value_of(value, seen, values[position].1.ty)?;
        }
        Ok(values)
    }

    /// The instance, its first state, and the first values of its parameters and variables.
    fn started(
        &mut self,
        process: &'a Process,
        automaton: &'a Automaton,
        mut values: Scope<'a>,
        gates: &Gates<'a>,
    ) -> Lowered<(Rc<Instance<'a>>, &'a Name, Scope<'a>)> {
        let start = automaton
            .start
            .as_ref()
            .ok_or_else(|| error(process.name.span, "the automaton has no INIT", "name its first state"))?;
        let declared = process.parameters.iter().chain(&automaton.variables);
        let types =
            [self.lowerer.typed_names(&process.parameters)?, self.lowerer.typed_names(&automaton.variables)?].concat();
        let names = declared.zip(types).map(|(it, (_, ty))| (it.name.text.as_str(), ty, it.name.span)).collect();
        let instance = self.instance(Point::Automaton(automaton), names, gates, &process.name)?;
        let parameters = values.clone();
        values.extend_from_slice(&instance.variables[values.len()..]);
        Ok((instance, start, self.updated(values, &automaton.initial, &parameters)?))
    }

    /// Where a step that this behaviour follows leads, and what it must store for that.
    fn enter(
        &mut self,
        behaviour: &'a Behaviour,
        scope: &Scope<'a>,
        gates: &Gates<'a>,
        owner: &Name,
    ) -> Lowered<(LocationId, Assignments)> {
        match behaviour {
            Behaviour::Let(bindings, body) => {
                let scope = self.lowerer.bound(bindings, scope)?;
                self.enter(body, &scope, gates, owner)
            }
            Behaviour::Call(name, channels, arguments) => {
                let (process, inner, gates) = self.callee((name, channels, arguments), scope, gates)?;
                match &process.body {
                    Body::Behaviour(body) => self.called(name, |this| this.enter(body, &inner, &gates, &process.name)),
                    Body::Automaton(automaton) => {
                        let (instance, start, values) = self.started(process, automaton, inner, &gates)?;
                        Ok((instance.state(start)?, assignments(&instance.variables, values)))
                    }
                }
            }
            _ => {
                let is_seen =
                    |&(at, (name, _)): &(usize, &(&str, Typed))| scope[at + 1..].iter().all(|later| later.0 != *name);
                let seen = scope.iter().enumerate().filter(is_seen).filter(|_| !matches!(behaviour, Behaviour::Stop));
                let values: Scope = seen.map(|(_, named)| named.clone()).collect();
                let names = values.iter().map(|(name, value)| (*name, value.ty, value.expr.span)).collect();
                let instance = self.instance(Point::Behaviour(behaviour), names, gates, owner)?;
                Ok((instance.first, assignments(&instance.variables, values)))
            }
        }
    }

    fn conditions(&mut self, earlier: &[Expr], values: &'a [Value], scope: &Scope<'a>) -> Lowered<Vec<Expr>> {
        let own = values.iter().map(|value| Ok(self.lowerer.value_of(value, scope, Type::BOOLEAN)?.expr));
        earlier.iter().cloned().map(Ok).chain(own).collect()
    }

    fn first_steps(
        &mut self,
        behaviour: &'a Behaviour,
        scope: &Scope<'a>,
        gates: &Gates<'a>,
        guards: &[Expr],
        edges: &mut Vec<Edge>,
    ) -> Lowered<()> {
        match behaviour {
            Behaviour::Stop => Ok(()),
            Behaviour::Unsupported(what, span) => Err(unsupported(what, *span)),
            Behaviour::Choice(options) => {
                options.iter().try_for_each(|it| self.first_steps(it, scope, gates, guards, edges))
            }
            Behaviour::Guarded(values, body) => {
                let guards = self.conditions(guards, values, scope)?;
                self.first_steps(body, scope, gates, &guards, edges)
            }
            Behaviour::Let(bindings, body) => {
                let scope = self.lowerer.bound(bindings, scope)?;
                self.first_steps(body, &scope, gates, guards, edges)
            }
            Behaviour::Call(name, channels, arguments) => {
                self.lowerer.spend(10, name.span)?;
                let (process, inner, gates) = self.callee((name, channels, arguments), scope, gates)?;
                match &process.body {
                    Body::Behaviour(body) => {
                        self.called(name, |this| this.first_steps(body, &inner, &gates, guards, edges))
                    }
                    Body::Automaton(automaton) => {
                        let (instance, start, values) = self.started(process, automaton, inner, &gates)?;
                        self.switches(&instance, start, &values, guards, edges)
                    }
                }
            }
            Behaviour::Prefix(step, next) => {
                let Some((edge, scope)) = self.step(step, scope, gates, guards)? else { return Ok(()) };
                let gate = step.gates.first().map_or("ISTEP", |gate| &gate.0.text);
                let owner = Name { text: format!("after {gate}"), span: step.span };
                let (target, assignments) = self.enter(next, &scope, gates, &owner)?;
                edges.push(self.finished(edge, target, assignments));
                Ok(())
            }
        }
    }

    fn switches(
        &mut self,
        instance: &Instance<'a>,
        state: &Name,
        values: &Scope<'a>,
        guards: &[Expr],
        edges: &mut Vec<Edge>,
    ) -> Lowered<()> {
        instance.state(state)?;
        for switch in &instance.states[state.text.as_str()].1 {
            let Some((edge, seen)) = self.step(&switch.step, values, &instance.gates, guards)? else { continue };
            let values = self.updated(values.clone(), &switch.updates, &seen)?;
            edges.push(self.finished(edge, instance.state(&switch.target)?, assignments(&instance.variables, values)));
        }
        Ok(())
    }

    fn finished(&mut self, edge: Edge, target: LocationId, assignments: Assignments) -> Edge {
        let effects = in_sequence(assignments, &mut |ty| spare_variable(&mut self.lowerer.model, ty, edge.span));
        Edge { target, effects, ..edge }
    }

    /// An edge with no target yet, and the scope with the names that it binds. None if `SYNC` rules it out.
    fn step(
        &mut self,
        step: &'a Step,
        scope: &Scope<'a>,
        gates: &Gates<'a>,
        guards: &[Expr],
    ) -> Lowered<Option<(Edge, Scope<'a>)>> {
        self.lowerer.spend(10 + scope.iter().map(|it| it.1.size).sum::<usize>(), step.span)?;
        let (mut edge, mut inner) = (Edge::skip(LocationId::new(0), step.span), scope.clone());
        match &step.gates[..] {
            [] => {}
            [(name, offers)] if name.text == "ISTEP" && offers.is_empty() => {}
            [(name, _)] if matches!(name.text.as_str(), "EXIT" | "QSTEP" | "HIT" | "MISS") => {
                return Err(unsupported(&name.text, name.span));
            }
            [(name, offers)] => {
                let (action, mut arguments) = (gate(gates, name)?, Vec::new());
                let types: Vec<Type> = self.lowerer.model[action].parameters.iter().map(|it| it.1).collect();
                if types.len() != offers.len() {
                    let message = format!("`{}` carries {} values, not {}", name.text, types.len(), offers.len());
                    return Err(error(name.span, message, "give each with `!` or `?`"));
                }
                for (offer, ty) in offers.iter().zip(types) {
                    arguments.push(match offer {
                        Offer::Value(value) => self.lowerer.value_of(value, scope, ty)?.expr,
                        Offer::Variable(name) => {
                            inner.push((&name.text, Typed::parameter(edge.parameters.len(), ty, name.span)));
                            edge.parameters.push(Parameter::new(&name.text, ty));
                            inner[inner.len() - 1].1.expr.clone()
                        }
                    });
                }
                let is_alone =
                    |set: &Vec<Name>| matches!(&set[..], [only] if only.text == self.lowerer.model[action].name);
                if self.chosen.seen.as_ref().is_some_and(|sets| !sets.iter().any(is_alone)) {
                    return Ok(None);
                }
                edge.label = Some(Label { action, arguments });
            }
            [_, (second, _), ..] => return Err(unsupported("a step on several channels", second.span)),
        }
        edge.guard = self
            .conditions(guards, &step.guard, &inner)?
            .into_iter()
            .reduce(|left, right| Expr::binary(BinaryOp::And, left, right));
        Ok(Some((edge, inner)))
    }
}

fn gate(gates: &Gates, name: &Name) -> Lowered<ActionId> {
    gates.get(name.text.as_str()).copied().ok_or_else(|| {
        let help = "list it among the gates of the process, or after CHAN IN or CHAN OUT";
        error(name.span, format!("there is no channel `{}` here", name.text), help)
            .suggest(&name.text, gates.keys().copied())
    })
}
