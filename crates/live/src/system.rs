//! One product of a model as a symbolic transition system: states of terms, and steps with conditions.

use kindred_model::{
    Action, ActionId, ActionKind, ChannelQuery, ChannelTypeId, DataOp, Edge, Effect, Expr, ExprKind, Initial,
    LocationId, MachineId, Model, Pattern, Place, ProcessRef, Type, VariableId, contenders,
};
use kindred_source::Diagnostic;

use crate::evaluate::{Evaluator, fitted};
use crate::fresh::{Shapes, Symbols};
use crate::relevance::Relevance;
use crate::solver::whole_range;
use crate::support;
use crate::term::Term;

/// A source edge, by its position in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SwitchId(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Switch<'m> {
    pub machine: MachineId,
    pub source: LocationId,
    /// Among the edges of its source.
    pub position: usize,
    pub edge: &'m Edge,
}

/// In the order of the text.
pub fn switches(model: &Model) -> Vec<Switch<'_>> {
    let mut switches = Vec::new();
    for (own, machine) in model.machines.iter().zip((0..).map(MachineId::new)) {
        for (location, source) in own.locations.iter().zip((0..).map(LocationId::new)) {
            switches.extend(location.edges.iter().enumerate().map(|(position, edge)| Switch {
                machine,
                source,
                position,
                edge,
            }));
        }
    }
    switches.sort_by_key(|switch| switch.edge.span);
    switches
}

#[derive(Clone, Debug)]
pub struct State {
    pub places: Vec<LocationId>,
    /// The elements of the globals, and then of each process's variables.
    pub values: Vec<Term>,
    /// The fields of each channel's messages, in one row.
    pub queues: Vec<Vec<Term>>,
    pub symbols: Symbols,
    /// By variable: the switch that wrote it last.
    pub writers: Vec<Option<SwitchId>>,
}

/// Enough to find a step again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub process: usize,
    pub switch: SwitchId,
    pub(crate) channel: usize,
    /// The receiver of a rendezvous.
    pub partner: Option<(usize, SwitchId)>,
}

impl Move {
    pub fn switches(self) -> impl Iterator<Item = SwitchId> {
        std::iter::once(self.switch).chain(self.partner.map(|partner| partner.1))
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub taken: Move,
    pub action: Option<ActionId>,
    pub arguments: Vec<Term>,
    pub parameters: Vec<Term>,
    /// When it is enabled.
    pub condition: Term,
    /// When, being enabled, it neither faults nor fails an assertion.
    pub is_sound: Term,
    pub target: State,
}

pub struct System<'m> {
    pub model: &'m Model,
    pub evaluator: Evaluator<'m>,
    pub shapes: Shapes<'m>,
    pub switches: Vec<Switch<'m>>,
    /// By machine and location.
    leaving: Vec<Vec<Vec<SwitchId>>>,
    /// A value for each of the model's features.
    pub product: Vec<bool>,
    /// By variable: its first element among the globals, or among its process's variables.
    offsets: Vec<usize>,
    frames: Vec<usize>,
    /// The owner, the variable and the element of each position in a state.
    pub(crate) slots: Vec<(Option<usize>, VariableId)>,
    /// By id, less one.
    pub(crate) channels: Vec<ChannelTypeId>,
    /// What can change which steps are possible, and what can change anything.
    pub(crate) decisive: Relevance,
    pub(crate) live: Relevance,
}

/// One process's part in a step.
#[derive(Clone, Copy)]
pub(crate) struct Part<'p> {
    pub process: usize,
    pub parameters: &'p [Term],
}

/// An edge, with the positions of those that must be disabled before it is taken.
#[derive(Clone, Copy)]
pub(crate) struct Contender<'m> {
    pub switch: SwitchId,
    rivals: &'m [usize],
    /// The question is whether an input can be given, which is asked only when nothing else can move.
    is_at_rest: bool,
}

/// What fixes some of an edge's parameters.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known<'k> {
    /// Those of its action.
    pub arguments: Option<&'k [Term]>,
    /// What it would receive, with the channel.
    pub message: Option<(usize, &'k [Term])>,
}

impl<'m> System<'m> {
    /// Fails on a construct that cannot be tested.
    pub fn new(model: &'m Model, product: Vec<bool>) -> Result<Self, Diagnostic> {
        support::check(model)?;
        let (switches, places) = (switches(model), |it: &kindred_model::Location| vec![SwitchId(0); it.edges.len()]);
        let mut leaving: Vec<Vec<_>> =
            model.machines.iter().map(|it| it.locations.iter().map(places).collect()).collect();
        for (id, switch) in switches.iter().enumerate() {
            leaving[switch.machine.index()][switch.source.index()][switch.position] = SwitchId(id);
        }

        let (mut offsets, mut frames, mut slots, mut channels) =
            (vec![0; model.variables.len()], Vec::new(), Vec::new(), Vec::new());
        for process in std::iter::once(None).chain((0..model.processes.len()).map(Some)) {
            let (frame, owner) = (slots.len(), process.map(|process| model.processes[process].machine));
            frames.extend(process.map(|_| frame));
            for (position, variable) in model.variables.iter().enumerate().filter(|it| it.1.owner == owner) {
                offsets[position] = slots.len() - frame;
                slots.extend(std::iter::repeat_n((process, VariableId::new(position)), variable.elements()));
                if let Initial::Channels(ty) = variable.initial {
                    channels.extend(std::iter::repeat_n(ty, variable.elements()));
                }
            }
        }
        Ok(Self {
            model,
            evaluator: Evaluator::new(model),
            shapes: Shapes::new(model),
            switches,
            leaving,
            product,
            offsets,
            frames,
            slots,
            channels,
            decisive: Relevance::new(model, false),
            live: Relevance::new(model, true),
        })
    }

    pub fn edge(&self, switch: SwitchId) -> &'m Edge {
        self.switches[switch.0].edge
    }

    pub fn switch_ids(&self) -> impl Iterator<Item = SwitchId> + use<> {
        (0..self.switches.len()).map(SwitchId)
    }

    /// An action with no direction is the tester's to give.
    pub fn is_input(&self, action: Option<ActionId>) -> bool {
        action.is_some_and(|action| self.model[action].kind != ActionKind::Output)
    }

    pub fn takes_input(&self, edge: &Edge) -> bool {
        self.is_input(edge.label.as_ref().map(|label| label.action))
    }

    pub fn start(&self) -> State {
        let (model, mut channel) = (self.model, 0);
        let mut state = State {
            places: model.processes.iter().map(|process| model[process.machine].start).collect(),
            values: vec![Term::FALSE; self.slots.len()],
            queues: vec![Vec::new(); self.channels.len()],
            symbols: Symbols::default(),
            writers: vec![None; model.variables.len()],
        };
        // An unknown value comes first, as another may be computed from it.
        for is_unknown in [true, false] {
            for (slot, &(process, id)) in self.slots.iter().enumerate() {
                let (variable, part) = (&model[id], Part { process: process.unwrap_or(0), parameters: &[] });
                let first = match &variable.initial {
                    Initial::Values(values) if !values.is_empty() => {
                        &values[(slot - self.first_slot(id, part.process)) % values.len()]
                    }
                    Initial::Channels(_) if !is_unknown => {
                        channel += 1;
                        &Expr::constant(channel, variable.span)
                    }
                    _ => continue,
                };
                match (&first.kind, is_unknown) {
                    (ExprKind::Data(DataOp::Unknown(ty), _), true) => {
                        state.values[slot] = self.shapes.unknown(*ty, &mut state.symbols)
                    }
                    (ExprKind::Data(DataOp::Unknown(_), _), false) | (_, true) => {}
                    _ => state.values[slot] = fitted(self.value(first, &state, part, &[]), variable.ty).total(),
                }
            }
        }
        state
    }

    fn first_slot(&self, variable: VariableId, process: usize) -> usize {
        self.offsets[variable.index()] + self.model[variable].owner.map_or(0, |_| self.frames[process])
    }

    /// The slots that a place can be, each with the condition under which it is.
    fn elements(&self, place: &Place, process: usize, value: &mut dyn FnMut(&Expr) -> Term) -> Vec<(usize, Term)> {
        let mut found = vec![(0, Term::TRUE)];
        for (index, length) in place.indices.iter().zip(self.model[place.variable].dimensions()) {
            let index = value(index);
            let range = index.small().map_or(0..if index.is_value() { 0 } else { length as i32 }, |at| {
                at.max(0)..(length as i32).min(at.saturating_add(1))
            });
            let deeper = |(outer, test): (usize, Term)| {
                range.clone().map(move |at| (outer * length as usize + at as usize, test.clone(), at))
            };
            found = found
                .into_iter()
                .flat_map(deeper)
                .map(|(slot, test, at)| (slot, test.and(index.clone().equals(at.into()))))
                .collect();
        }
        found.into_iter().map(|(element, test)| (self.first_slot(place.variable, process) + element, test)).collect()
    }

    pub(crate) fn value(&self, expr: &Expr, state: &State, part: Part, observed: &[Term]) -> Term {
        let among = |options: Vec<(Term, Term)>, otherwise| {
            options.into_iter().rfold(otherwise, |rest, (test, it): (Term, Term)| test.choice(it, rest))
        };
        let read = |place: &Place, process, value: &mut dyn FnMut(&Expr) -> Term| match place.indices.is_empty() {
            true => state.values[self.first_slot(place.variable, process)].clone(),
            false => among(
                self.elements(place, process, value).into_iter().map(|it| (it.1, state.values[it.0].clone())).collect(),
                Term::Undefined,
            ),
        };
        let named = |process: &ProcessRef, value: &mut dyn FnMut(&Expr) -> Term| {
            let id = process.id.as_ref().map(|id| value(id));
            let running = (0..state.places.len()).filter(|&it| self.model.processes[it].machine == process.machine);
            Vec::from_iter(running.map(|it| (id.clone().map_or(Term::TRUE, |id| id.equals((it as i32).into())), it)))
        };
        let world = |expr: &Expr, value: &mut dyn FnMut(&Expr) -> Term| match &expr.kind {
            ExprKind::Feature(feature) => self.product[feature.index()].into(),
            ExprKind::Read(place) => read(place, part.process, value),
            ExprKind::OwnId => (part.process as i32).into(),
            ExprKind::ProcessCount => (state.places.len() as i32).into(),
            ExprKind::Data(DataOp::Observed(position), _) => observed[*position].clone(),
            ExprKind::At(process, locations) => among(
                named(process, value)
                    .into_iter()
                    .map(|it| (it.0, locations.contains(&state.places[it.1]).into()))
                    .collect(),
                Term::FALSE,
            ),
            ExprKind::Remote(process, place) => among(
                named(process, value).into_iter().map(|it| (it.0, read(place, it.1, value))).collect(),
                Term::FALSE,
            ),
            ExprKind::Channel(query, channel) => {
                let answer = |(channel, test): (usize, Term)| {
                    let (length, capacity) = (self.length(state, channel), self.model[self.channels[channel]].capacity);
                    (
                        test,
                        if *query == ChannelQuery::Length {
                            (length as i32).into()
                        } else {
                            (capacity > 0 && length == capacity).into()
                        },
                    )
                };
                among(self.channels_of(value(channel)).map(answer).collect(), Term::Undefined)
            }
            _ => Term::Unknown,
        };
        self.evaluator.value(expr, part.parameters, Some(&world))
    }

    /// Whether every bridge of the processes' locations holds.
    pub fn bridges(&self, state: &State, observed: &[Term]) -> Term {
        let holds = |(process, &place): (usize, &LocationId)| {
            let own = self
                .model
                .bridges
                .iter()
                .filter(move |it| (it.machine, it.location) == (self.model.processes[process].machine, place));
            own.map(move |bridge| {
                self.value(&bridge.condition, state, Part { process, parameters: &[] }, observed).holds()
            })
        };
        Term::all(state.places.iter().enumerate().flat_map(holds))
    }

    pub fn leaving(&self, state: &State, process: usize) -> &[SwitchId] {
        &self.leaving[self.model.processes[process].machine.index()][state.places[process].index()]
    }

    /// The steps of the edges that pass a test. `given` are the action's arguments, if they are known.
    pub fn steps(&self, state: &State, is_wanted: impl Fn(&Edge) -> bool, given: Option<&[Term]>) -> Vec<Step> {
        let mut steps = Vec::new();
        for process in 0..state.places.len() {
            for &switch in self.leaving(state, process).iter().filter(|&&switch| is_wanted(self.edge(switch))) {
                self.fire(state, process, self.contender(switch), given, &mut steps);
            }
        }
        steps
    }

    pub fn step(&self, state: &State, taken: Move) -> Option<Step> {
        let mut steps = Vec::new();
        if self.leaving(state, taken.process).contains(&taken.switch) {
            self.fire(state, taken.process, self.contender(taken.switch), None, &mut steps);
        }
        steps.into_iter().find(|step| step.taken == taken)
    }

    /// Those that are not `known` are new symbols.
    pub(crate) fn parameters(&self, edge: &Edge, known: Known, symbols: &mut Symbols) -> Vec<Term> {
        let arguments =
            || edge.label.iter().flat_map(|label| label.arguments.iter().zip(&self.model[label.action].parameters));
        let patterns = if let Action::Receive { patterns, .. } = &edge.action { &patterns[..] } else { &[] };
        let each = |(position, parameter): (usize, &kindred_model::Parameter)| {
            let is_it = |it: &Expr, ty: Type| matches!(it.kind, ExprKind::Parameter(own) if own == position && ty == parameter.ty);
            let given =
                known.arguments.and_then(|given| Some(&given[arguments().position(|(it, to)| is_it(it, to.1))?]));
            let received = known.message.and_then(|(channel, message)| {
                let mut fields = patterns.iter().zip(&self.model[self.channels[channel]].fields);
                Some(
                    &message
                        [fields.position(|(pattern, &ty)| matches!(pattern, Pattern::Match(it) if is_it(it, ty)))?],
                )
            });
            given.or(received).cloned().unwrap_or_else(|| self.shapes.unknown(parameter.ty, symbols))
        };
        edge.parameters.iter().enumerate().map(each).collect()
    }

    pub(crate) fn contender(&self, switch: SwitchId) -> Contender<'m> {
        let edge = self.edge(switch);
        Contender { switch, rivals: &edge.yields_to, is_at_rest: self.takes_input(edge) }
    }

    /// The edges that it yields to.
    pub(crate) fn rivals(&self, contender: Contender<'m>) -> impl Iterator<Item = Contender<'m>> {
        let Switch { machine, source, .. } = self.switches[contender.switch.0];
        let switches = &self.leaving[machine.index()][source.index()];
        contenders(&self.model[machine][source].edges, contender.rivals).map(move |(rival, rivals)| Contender {
            switch: switches[rival],
            rivals,
            ..contender
        })
    }

    /// Whether the process may take the edge, whatever its action needs.
    pub(crate) fn guard(&self, state: &State, contender: Contender<'m>, part: Part) -> Term {
        let Switch { machine, edge, .. } = self.switches[contender.switch.0];
        let guards = self.model[machine].provided.iter().chain(&edge.guard);
        let holds = Term::all(guards.map(|it| self.value(it, state, part, &[]).holds()));
        self.unless_barred(state, contender, part.process, holds)
    }

    /// The condition, and that the edge does not yield.
    pub(crate) fn unless_barred(
        &self,
        state: &State,
        contender: Contender<'m>,
        process: usize,
        mut condition: Term,
    ) -> Term {
        for rival in self.rivals(contender) {
            if condition.truth() != Some(false) && (!rival.is_at_rest || self.takes_input(self.edge(rival.switch))) {
                let mut steps = Vec::new();
                self.fire(state, process, rival, None, &mut steps);
                condition =
                    steps.iter().fold(condition, |condition, step| condition.and(!self.for_some_choice(state, step)));
            }
        }
        condition
    }

    /// The step's condition for some value of its own symbols. It is unknown if there are too many to try.
    pub(crate) fn for_some_choice(&self, source: &State, step: &Step) -> Term {
        self.for_some_values(
            self.edge(step.taken.switch),
            step.condition.clone(),
            [source.symbols, step.target.symbols],
        )
    }

    /// The same for a condition of an edge, whose own symbols are those made between `before` and `after`.
    pub(crate) fn for_some_values(&self, edge: &Edge, mut condition: Term, [before, after]: [Symbols; 2]) -> Term {
        if after.is_narrowed && condition.truth() != Some(true) {
            return Term::Unknown;
        }
        let mut own = Vec::new();
        condition.for_each_symbol(&mut |it| own.extend((it.id >= before.next && !own.contains(&it)).then_some(it)));
        let mut parts = Vec::new();
        // The solver decides the others faster, but cannot say which states a choice is possible in.
        // A message fixes the value that is received, however wide its type.
        let has_message = !matches!(edge.action, Action::Internal);
        if !own.is_empty() && (has_message || condition.mentions(|it| it.id < before.next)) {
            condition.clone().conjoin_to(&mut parts);
        }
        for symbol in own {
            if !condition.mentions(|it| it == symbol) {
                continue;
            }
            let is_short = |&(min, max): &(i32, i32)| max.abs_diff(min) < support::MOST_CHOICES;
            let Some((min, max)) = whole_range(symbol, &parts).filter(is_short) else { return Term::Unknown };
            let with =
                |value: i32| self.evaluator.substituted(&condition, &|it| (it == symbol).then(|| value.into())).holds();
            condition = (min..=max).map(with).fold(Term::FALSE, Term::or);
        }
        condition
    }

    fn fire(
        &self,
        state: &State,
        process: usize,
        contender: Contender<'m>,
        given: Option<&[Term]>,
        steps: &mut Vec<Step>,
    ) {
        let switch = contender.switch;
        let (edge, mut symbols) = (self.edge(switch), state.symbols);
        let known = Known { arguments: given, message: self.awaited(state, process, edge) };
        let parameters = self.parameters(edge, known, &mut symbols);
        let part = Part { process, parameters: &parameters };
        let mut condition = self.guard(state, contender, part);
        // Values that were left out may enable it, which those who prove and judge must get to know.
        let is_disabled = |condition: &Term| condition.truth() == Some(false) && !symbols.is_narrowed;
        if is_disabled(&condition) {
            return;
        }
        let (mut is_sound, mut arguments) = (Term::TRUE, Vec::new());
        for (position, argument) in edge.label.iter().flat_map(|label| &label.arguments).enumerate() {
            let argument = self.value(argument, state, part, &[]);
            is_sound = is_sound.and(argument.is_defined());
            arguments.push(argument.total());
            if let Some(given) = given.filter(|_| argument != Term::Undefined) {
                condition = condition.and(argument.total().equals(given[position].clone()));
            }
        }
        if is_disabled(&condition) {
            return;
        }
        let (taken, action) =
            (Move { process, switch, channel: 0, partner: None }, edge.label.as_ref().map(|it| it.action));
        let step = Step {
            taken,
            action,
            arguments,
            parameters: parameters.clone(),
            condition,
            is_sound,
            target: State { symbols, ..state.clone() },
        };
        let (Action::Send { channel, .. } | Action::Receive { channel, .. }) = &edge.action else {
            return steps.push(self.finished(step, switch, part));
        };
        for (channel, test) in self.channels_of(self.value(channel, state, part, &[])) {
            let condition = step.condition.clone().and(test.holds());
            self.communicate(state, Step { taken: Move { channel, ..taken }, condition, ..step.clone() }, part, steps);
        }
    }

    pub(crate) fn store(&self, step: &mut Step, place: &Place, value: Term, part: Part) {
        let elements = self.elements(place, part.process, &mut |index| self.value(index, &step.target, part, &[]));
        let value = fitted(value, self.model[place.variable].ty);
        let is_inside = elements.iter().fold(Term::FALSE, |any, element| any.or(element.1.clone().holds()));
        // A value that is too much work to find matters only once it is read.
        let is_defined = if value == Term::Unknown { Term::TRUE } else { value.is_defined() };
        step.is_sound = step.is_sound.clone().and(is_inside).and(is_defined);
        for (slot, test) in elements {
            step.target.values[slot] = test.holds().choice(value.total(), step.target.values[slot].clone());
        }
    }

    pub(crate) fn finished(&self, mut step: Step, switch: SwitchId, part: Part) -> Step {
        let edge = self.edge(switch);
        for effect in &edge.effects {
            match effect {
                Effect::Assign(place, value) => {
                    let value = self.value(value, &step.target, part, &[]);
                    self.store(&mut step, place, value, part);
                }
                Effect::Assert(test) => {
                    step.is_sound = step.is_sound.and(self.value(test, &step.target, part, &[]).holds())
                }
                _ => {}
            }
        }
        edge.writes().for_each(|place| step.target.writers[place.variable.index()] = Some(switch));
        step.target.places[part.process] = edge.target;
        step
    }
}
