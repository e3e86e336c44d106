//! One product of a model, its states, and how processes and variables come to be.

use kindred_model::{
    ChannelTypeId, Expr, ExprKind, Initial, Location, LocationId, Ltl, MAX_PROCESSES, Machine, MachineId, Mark, Model,
    MonitorKind, MonitorLocation, Requirement, VariableId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub globals: Vec<i32>,
    pub processes: Vec<Process>,
    /// The channel with id 1 is first.
    pub channels: Vec<Channel>,
    /// `None` once a monitor has stopped watching.
    pub monitors: Vec<Option<usize>>,
    /// Stays 0 if nothing reads it.
    pub last_mover: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    pub machine: MachineId,
    pub location: LocationId,
    pub priority: u8,
    pub locals: Vec<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub ty: ChannelTypeId,
    pub owner: Option<usize>,
    pub messages: Vec<Vec<i32>>,
}

pub struct System<'m> {
    pub model: &'m Model,
    pub product: Vec<bool>,
    /// Where each variable starts among the globals, or among the locals of its process.
    pub offsets: Vec<usize>,
    pub tracks_last_mover: bool,
}

impl<'m> System<'m> {
    pub fn new(model: &'m Model, product: &[bool]) -> Self {
        assert_eq!(product.len(), model.features.len(), "a product has a value for each feature");
        let mut used = vec![0; model.machines.len() + 1];
        let offsets = model.variables.iter().map(|variable| {
            let used = &mut used[variable.owner.map_or(0, |machine| machine.index() + 1)];
            std::mem::replace(used, *used + variable.elements())
        });
        let tracks_last_mover = model.machines.iter().any(machine_reads_last_mover)
            || model.properties.iter().any(|property| reads_last_mover(&property.requirement));
        Self { model, product: product.to_vec(), offsets: offsets.collect(), tracks_last_mover }
    }

    pub fn initial(&self) -> Result<State, Fault> {
        let monitors = self.model.monitors.iter().map(|monitor| Some(monitor.start)).collect();
        let mut state = State { monitors, ..State::default() };
        self.initialise(&mut state, None, &[])?;
        for process in &self.model.processes {
            self.spawn(&mut state, process.machine, process.priority, &[])?;
        }
        Ok(state)
    }

    pub fn spawn(
        &self,
        state: &mut State,
        machine: MachineId,
        priority: u8,
        arguments: &[i32],
    ) -> Result<usize, Fault> {
        let id = state.processes.len();
        if id == MAX_PROCESSES {
            return Err(Fault);
        }
        state.processes.push(Process { machine, location: self.model[machine].start, priority, locals: Vec::new() });
        self.initialise(state, Some(id), arguments)?;
        Ok(id)
    }

    /// Creates the globals, or the locals of a process.
    fn initialise(&self, state: &mut State, process: Option<usize>, arguments: &[i32]) -> Result<(), Fault> {
        let machine = process.map(|id| state.processes[id].machine);
        let variables = || self.model.variables.iter().enumerate().filter(|(_, variable)| variable.owner == machine);
        *state.values_mut(process) = vec![0; variables().map(|(_, variable)| variable.elements()).sum()];
        let mut arguments = arguments.iter().copied();
        for (id, variable) in variables() {
            for element in 0..variable.elements() {
                let value = match &variable.initial {
                    Initial::Values(values) if values.is_empty() => 0,
                    Initial::Values(values) => self.view(state, process).value(&values[element % values.len()])?,
                    Initial::Parameter => arguments.next().unwrap_or(0),
                    Initial::Channels(ty) => {
                        state.channels.push(Channel { ty: *ty, owner: process, messages: Vec::new() });
                        state.channels.len() as i32
                    }
                };
                state.values_mut(process)[self.offsets[id] + element] = variable.ty.fit(value).ok_or(Fault)?;
            }
        }
        Ok(())
    }

    pub fn location(&self, process: &Process) -> &'m Location {
        &self.model[process.machine][process.location]
    }

    pub fn any_at(&self, state: &State, mark: Mark) -> bool {
        state.processes.iter().any(|process| self.location(process).has(mark))
            || mark == Mark::Accept && self.watching(state).any(|(_, location)| location.accepts)
    }

    /// The monitors that have not stopped.
    fn watching(&self, state: &State) -> impl Iterator<Item = (MonitorKind, &MonitorLocation)> {
        let monitors = self.model.monitors.iter().zip(&state.monitors);
        monitors.filter_map(|(monitor, &at)| Some((monitor.kind, &monitor.locations[at?])))
    }

    pub fn all_at_end(&self, state: &State) -> bool {
        let waits = self.watching(state).any(|(kind, location)| kind == MonitorKind::Required && !location.is_end);
        state.processes.iter().all(|process| self.location(process).has(Mark::End) && !waits)
    }

    /// The state with its scratch variables cleared.
    pub fn without_scratch(&self, mut state: State) -> State {
        for id in (0..self.model.variables.len()).map(VariableId::new).filter(|&id| self.model[id].scratch) {
            let (variable, offset) = (&self.model[id], self.offsets[id.index()]);
            let locals = state.processes.iter_mut().filter(|process| Some(process.machine) == variable.owner);
            let globals = variable.owner.is_none().then_some(&mut state.globals);
            for values in locals.map(|process| &mut process.locals).chain(globals) {
                values[offset..][..variable.elements()].fill(0);
            }
        }
        state
    }
}

impl State {
    pub fn values_mut(&mut self, process: Option<usize>) -> &mut Vec<i32> {
        match process {
            Some(id) => &mut self.processes[id].locals,
            None => &mut self.globals,
        }
    }
}

fn is_last_mover(expr: &Expr) -> bool {
    expr.contains(|kind| matches!(kind, ExprKind::LastMover))
}

pub fn reads_last_mover(requirement: &Requirement) -> bool {
    fn in_formula(formula: &Ltl) -> bool {
        matches!(formula, Ltl::Atom(atom) if is_last_mover(atom)) || formula.operands().any(in_formula)
    }
    match requirement {
        Requirement::Ltl(formula) => in_formula(formula),
        Requirement::Ctl(formula) => formula.atoms().into_iter().any(is_last_mover),
        Requirement::LeadsTo(trigger, response) => is_last_mover(trigger) || is_last_mover(response),
        Requirement::Never(claim) => machine_reads_last_mover(claim),
        _ => false,
    }
}

fn machine_reads_last_mover(machine: &Machine) -> bool {
    let edges = machine.locations.iter().flat_map(|location| &location.edges);
    edges.flat_map(|edge| edge.expressions()).chain(&machine.provided).any(is_last_mover)
}
