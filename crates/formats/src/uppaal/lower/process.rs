//! Processes, each a machine of its own, and the synchronisations of their channels.

use std::sync::Arc;

use kindred_model::{
    Action, BinaryOp, Edge, Expr, Location, LocationId, MAX_PROCESSES, Machine, MachineId, Party, Process, Quorum,
    Synchronisation,
};
use kindred_source::Span;
use rustc_hash::FxHashMap;

use super::statement::Argument;
use super::{Entity, Kind, Lowered, Lowerer, binary};
use crate::uppaal::document::{Document, Handshake, Template, Transition};
use crate::uppaal::syntax::{Binding, Name, Parameter, Term};
use crate::uppaal::{error, flow};

const MOST_NESTED_INSTANCES: usize = 64;

fn parameters(entity: &Entity) -> &[Parameter] {
    match entity {
        Entity::Template(template) => &template.parameters,
        Entity::Instance(instance) => &instance.parameters,
        _ => &[],
    }
}

impl Lowerer {
    pub fn document(&mut self, document: Document) -> Lowered<()> {
        document.declarations.iter().try_for_each(|declaration| self.declare(declaration))?;
        for template in document.templates {
            self.define(&template.name.clone(), Entity::Template(Arc::new(template)))?;
        }
        document.system.iter().try_for_each(|declaration| self.declare(declaration))?;
        if self.model.processes.is_empty() {
            return Err(error(document.span, "the model has no process", "end it with `system P, Q;`"));
        }
        // Each channel has a port for sending and the next for receiving.
        let synchronisation = |(number, channel): (u32, &super::Channel)| Synchronisation {
            parties: vec![
                Party { port: 2 * number, quorum: Quorum::One },
                Party {
                    port: 2 * number + 1,
                    quorum: if channel.is_broadcast { Quorum::AllReady } else { Quorum::One },
                },
            ],
            is_urgent: channel.is_urgent,
            priority: channel.priority.map_or(0, |priority| priority - self.default_priority),
        };
        self.network().synchronisations = (0..).zip(&self.channels).map(synchronisation).collect();
        Ok(())
    }

    /// The default is below all that are named, unless it is named too.
    pub fn rank_channels(&mut self, ranks: &[Vec<Option<Term>>]) -> Lowered<()> {
        for (priority, term) in (1..).zip(ranks).flat_map(|(priority, all)| all.iter().map(move |it| (priority, it))) {
            let Some(term) = term else {
                self.default_priority = priority;
                continue;
            };
            for channel in self.without_effects(term.span, |this| this.reference(term))?.scalars(term.span) {
                let number = Self::channel_number(&channel, term.span)?.as_constant();
                let number =
                    number.ok_or_else(|| error(term.span, "this must be a fixed channel", "use a constant index"))?;
                self.channels[number as usize].priority = Some(priority);
            }
        }
        Ok(())
    }

    fn template(&self, name: &Name) -> Lowered<Entity> {
        match self.find(&name.text) {
            Some(entity @ (Entity::Template(_) | Entity::Instance(_))) => Ok(entity.clone()),
            Some(_) => {
                Err(error(name.span, format!("`{}` is no template", name.text), "name a template or an instance"))
            }
            None => Err(self.unknown(&name.text, name.span)),
        }
    }

    pub fn start_processes(&mut self, ranks: &[Vec<Name>]) -> Lowered<()> {
        for (rank, name) in (0..).zip(ranks).flat_map(|(rank, names)| names.iter().map(move |name| (rank, name))) {
            if self.scope != 0 {
                return Err(error(
                    name.span,
                    "a template cannot list processes",
                    "move this to the system's declarations",
                ));
            }
            let entity = self.template(name)?;
            let mut all = vec![Vec::new()];
            for parameter in parameters(&entity) {
                let values = self
                    .values(&parameter.ty)
                    .ok()
                    .filter(|_| !parameter.is_reference && parameter.declarator.dimensions.is_empty());
                let refuse = |message: String, help| {
                    Err(error(name.span, message, help).label(parameter.ty.span, "by this parameter"))
                };
                let Some(values) = values else {
                    return refuse(format!("`{}` is left open", name.text), "give it an argument");
                };
                if values.size_hint().0.saturating_mul(all.len()) > MAX_PROCESSES {
                    let message = format!("`{}` stands for more than {MAX_PROCESSES} processes", name.text);
                    return refuse(message, "give it an argument, or a type with fewer values");
                }
                all = all
                    .iter()
                    .flat_map(|earlier| values.clone().map(move |value| [&earlier[..], &[value]].concat()))
                    .collect();
            }
            for values in all {
                let listed = values.iter().map(i32::to_string).collect::<Vec<_>>().join(",");
                self.owner =
                    Some(if values.is_empty() { name.text.clone() } else { format!("{}({listed})", name.text) });
                self.inside(0, true, |this| {
                    for (parameter, &value) in parameters(&entity).iter().zip(&values) {
                        let kind = this.kind(&parameter.ty)?;
                        this.bind(parameter, kind, Argument::Values(vec![Expr::constant(value, name.span)]))?;
                    }
                    this.instantiate(&entity, name.span, 0)
                })?;
                self.network().ranks.extend((ranks.len() > 1).then_some(rank));
            }
        }
        self.owner = None;
        Ok(())
    }

    /// The scope at hand has the entity's parameters.
    fn instantiate(&mut self, entity: &Entity, span: Span, depth: usize) -> Lowered<()> {
        match entity {
            Entity::Template(template) => self.process(template, span),
            Entity::Instance(instance) if depth < MOST_NESTED_INSTANCES => {
                let (inner, outer, at) = (self.template(&instance.template)?, self.scope, instance.template.span);
                self.inside(0, true, |this| {
                    this.without_effects(at, |this| this.pass(parameters(&inner), &instance.arguments, outer, at))?;
                    this.instantiate(&inner, span, depth + 1)
                })
            }
            _ => Err(error(span, "this is defined by itself", "make it from a template")),
        }
    }

    /// Adds a process with a machine that has no location yet. Queries see the names of the scope, if there is one.
    pub fn add_process(&mut self, name: String, has_scope: bool, span: Span) -> Lowered<MachineId> {
        let machine = MachineId::new(self.model.machines.len());
        if machine.index() == MAX_PROCESSES {
            return Err(error(span, format!("the model has more than {MAX_PROCESSES} processes"), "use fewer"));
        }
        if self.processes.insert(name.clone(), (machine, has_scope.then_some(self.scope))).is_some() {
            return Err(error(span, format!("there are two processes `{name}`"), "name each once"));
        }
        self.model.machines.push(Machine {
            name,
            locations: Vec::new(),
            start: LocationId::new(0),
            provided: None,
            span,
        });
        self.model.processes.push(Process { machine, priority: 1 });
        Ok(machine)
    }

    fn process(&mut self, template: &Template, span: Span) -> Lowered<()> {
        let machine = self.add_process(self.owner.clone().unwrap_or_default(), true, span)?;
        template.declarations.iter().try_for_each(|declaration| self.declare(declaration))?;
        self.model[machine].start = LocationId::new(template.initial);
        for state in &template.states {
            let (names, marks) = (vec![state.name.clone()], state.marks.clone());
            self.is_in_invariant = true;
            let invariant = self.conjunction(&state.invariant);
            self.is_in_invariant = false;
            let invariant = invariant?;
            self.model[machine].locations.push(Location {
                names,
                marks,
                invariant,
                span: state.span,
                ..Location::default()
            });
        }
        let mut branches = FxHashMap::<usize, Vec<&Transition>>::default();
        let is_location = |position: usize| position < template.states.len();
        for branch in template.transitions.iter().filter(|it| !is_location(it.source)) {
            if !is_location(branch.target) || !branch.guard.is_empty() || branch.handshake.is_some() {
                let help = "move them to the edge that leads to the branchpoint";
                return Err(error(
                    branch.span,
                    "a branch cannot have a guard or a channel, and must end at a location",
                    help,
                ));
            }
            branches.entry(branch.source).or_default().push(branch);
        }
        for transition in template.transitions.iter().filter(|it| is_location(it.source)) {
            if is_location(transition.target) {
                self.transition(machine, (transition, None), &Vec::from_iter(&transition.selects), &mut Vec::new())?;
            }
            // As in UPPAAL's own search, any branch may be taken, whatever its weight.
            for branch in branches.get(&transition.target).into_iter().flatten() {
                // The edge is lowered together with its branch, but must not see the names that the branch selects.
                if let Some(Binding { name, .. }) = branch.selects.iter().find(|it| {
                    self.find(&it.name.text).is_some()
                        || transition.selects.iter().any(|own| own.name.text == it.name.text)
                }) {
                    return Err(error(
                        name.span,
                        format!("a branch cannot hide `{}`", name.text),
                        "select another name",
                    ));
                }
                let selects = Vec::from_iter(transition.selects.iter().chain(&branch.selects));
                self.transition(machine, (transition, Some(branch)), &selects, &mut Vec::new())?;
            }
        }
        Ok(())
    }

    /// Adds an edge for each value of the selects. `chosen` spells the values of those before them.
    fn transition(
        &mut self,
        machine: MachineId,
        (transition, branch): (&Transition, Option<&Transition>),
        selects: &[&Binding],
        chosen: &mut Vec<String>,
    ) -> Lowered<()> {
        if let [first, rest @ ..] = selects {
            let mut values = self.values(&first.ty)?;
            let each = |this: &mut Self| {
                chosen.push(format!("{}={}", first.name.text, values.next().unwrap_or_default()));
                this.transition(machine, (transition, branch), rest, chosen).map(|()| _ = chosen.pop())
            };
            return self.for_each(first, each).map(drop);
        }
        let span = transition.span;
        self.spend(10, span)?;
        let mut edge = Edge {
            guard: self.conjunction(&transition.guard)?,
            ..Edge::skip(LocationId::new(branch.unwrap_or(transition).target), span)
        };
        let mut words = chosen.clone();
        if let Some(handshake) = &transition.handshake {
            words.insert(0, self.handshake(handshake, &mut edge)?);
        }
        edge.label = (!words.is_empty()).then(|| self.action(&words.join(" "), span));
        let updates: Vec<&Term> = [transition].into_iter().chain(branch).flat_map(|it| &it.updates).collect();
        let update = self.update(&updates, &[], span)?;
        if edge.guard.as_ref().is_none_or(|guard| guard.as_constant() != Some(0)) {
            flow::add_edge(&mut self.model[machine], LocationId::new(transition.source), edge, update);
        }
        Ok(())
    }

    /// Gives what a trace shows for it.
    fn handshake(&mut self, Handshake { channel, sends, text }: &Handshake, edge: &mut Edge) -> Lowered<String> {
        let (span, reference) = (channel.span, self.without_effects(channel.span, |this| this.reference(channel))?);
        let number = Self::channel_number(&reference, span)?;
        if let (Kind::Channel { is_urgent: true, .. }, Some(guard)) = (&reference.kind, &edge.guard)
            && self.model.reads_clock(guard)
        {
            let help = "wait for the clock in a location of its own";
            return Err(error(guard.span, "an edge on an urgent channel cannot test a clock", help)
                .label(span, "this channel is urgent"));
        }
        let known = number.as_constant().map(|number| &self.channels[number as usize].name);
        let shown = known.map_or_else(|| text.clone(), |name| format!("{name}{}", if *sends { '!' } else { '?' }));
        let first = binary(BinaryOp::Multiply, number, Expr::constant(2, span));
        edge.action = Action::Join(binary(BinaryOp::Add, first, Expr::constant((!sends).into(), span)));
        Ok(shown)
    }
}
