//! Which moves a state has, and what each does.

use kindred_model::{Action, Control, Direction, Edge, Effect, LocationId, MonitorKind, Pattern, Place, Placement};

use crate::evaluate::View;
use crate::state::{Fault, State, System};

/// One process taking the edge at this position of its location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub process: usize,
    pub location: LocationId,
    pub edge: usize,
}

/// An enabled edge, with the receive that takes its offer if it is a rendezvous.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub first: Move,
    pub receiver: Option<Move>,
    /// Testing it has faulted.
    faults: bool,
}

/// A state inside a step or after it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Moment {
    pub state: State,
    /// The process that moved last, and whether it goes on.
    pub holder: usize,
    pub control: Control,
    pub timeout: bool,
}

pub struct Outcome {
    pub result: Result<Moment, Fault>,
    /// An assertion failed or a monitor objected, before any fault.
    pub fails: bool,
}

impl Attempt {
    pub fn moves(self) -> impl Iterator<Item = Move> {
        std::iter::once(self.first).chain(self.receiver)
    }
}

impl<'a> View<'a> {
    fn edges(self) -> impl Iterator<Item = (Move, &'a Edge)> {
        let process = self.process.expect("only a process has edges");
        let at = &self.state.processes[process];
        let edges = self.system.location(at).edges.iter().enumerate();
        edges.map(move |(position, edge)| (Move { process, location: at.location, edge: position }, edge))
    }

    fn is_provided(self) -> Result<bool, Fault> {
        let process = &self.state.processes[self.process.expect("only a process has a machine")];
        self.allows(&self.system.model[process.machine].provided)
    }

    /// What this process can start, priorities aside. After an indivisible edge it is not `free`.
    pub fn attempts(self, is_free: bool) -> Vec<Attempt> {
        let mut attempts: Vec<Attempt> = Vec::new();
        for (first, edge) in self.edges() {
            if !attempts.iter().any(|earlier| edge.yields_to.contains(&earlier.first.edge)) {
                let faulting = |Fault| vec![Attempt { first, receiver: None, faults: true }];
                attempts.extend(self.test(first, edge, is_free).unwrap_or_else(faulting));
            }
        }
        attempts
    }

    fn test(self, first: Move, edge: &Edge, is_free: bool) -> Result<Vec<Attempt>, Fault> {
        let [early, late] = edge.guard_parts();
        if is_free && !self.is_provided()? || !self.all_hold(&early)? {
            return Ok(Vec::new());
        }
        let can_run = match &edge.action {
            Action::Internal => true,
            Action::Join(_) => false,
            Action::Exit => first.process + 1 == self.state.processes.len(),
            Action::Receive { channel, patterns, selection, .. } => {
                self.find(self.channel(channel)?.0, patterns, *selection)?.is_some() && self.all_hold(&late)?
            }
            Action::Send { channel, .. } => match self.channel(channel)? {
                (channel, ty) if ty.capacity > 0 => self.state.channels[channel].messages.len() < ty.capacity as usize,
                (channel, _) if is_free => return Ok(self.handshakes(first, channel, &self.message(edge)?)),
                _ => false,
            },
        };
        Ok(can_run.then_some(Attempt { first, receiver: None, faults: false }).into_iter().collect())
    }

    /// What an edge sends, cut to the types of the fields.
    fn message(self, edge: &Edge) -> Result<Vec<i32>, Fault> {
        let Action::Send { channel, values, .. } = &edge.action else { return Ok(Vec::new()) };
        let fields = &self.channel(channel)?.1.fields;
        if fields.len() != values.len() {
            return Err(Fault);
        }
        values.iter().zip(fields).map(|(value, ty)| ty.fit(self.value(value)?).ok_or(Fault)).collect()
    }

    fn handshakes(self, first: Move, offered_on: usize, message: &[i32]) -> Vec<Attempt> {
        let mut handshakes: Vec<Attempt> = Vec::new();
        for process in (0..self.state.processes.len()).filter(|&process| process != first.process) {
            let (other, mut taken) = (View { process: Some(process), ..self }, Vec::new());
            for (receive, edge) in other.edges() {
                let Action::Receive { channel, patterns, .. } = &edge.action else { continue };
                let [early, late] = edge.guard_parts();
                // A fault in these tests is the receiver's own, and is found when it is its turn.
                let listens = !edge.yields_to.iter().any(|earlier| taken.contains(earlier))
                    && other.is_provided() == Ok(true)
                    && other.all_hold(&early) == Ok(true)
                    && other.channel(channel).is_ok_and(|(channel, _)| channel == offered_on);
                let matches = if listens { other.matches(patterns, message) } else { Ok(false) };
                let matches = if matches == Ok(true) { other.all_hold(&late) } else { matches };
                if matches != Ok(false) {
                    taken.push(receive.edge);
                    handshakes.push(Attempt { first, receiver: Some(receive), faults: matches.is_err() });
                }
            }
        }
        handshakes
    }
}

impl System<'_> {
    /// What all processes can start, of those with the highest priority that can start anything.
    pub fn ranked_attempts(&self, state: &State, timeout: bool) -> Vec<Attempt> {
        let of = |process| View { timeout, ..self.view(state, Some(process)) }.attempts(true);
        let mut attempts: Vec<Attempt> = (0..state.processes.len()).flat_map(of).collect();
        let priority = |attempt: &Attempt| state.processes[attempt.first.process].priority;
        let highest = attempts.iter().map(priority).max();
        attempts.retain(|attempt| Some(priority(attempt)) == highest);
        attempts
    }

    /// The first moves of the steps from a state, and whether `timeout` holds in them.
    pub fn first_attempts(&self, state: &State) -> (Vec<Attempt>, bool) {
        let attempts = self.ranked_attempts(state, false);
        if attempts.is_empty() { (self.ranked_attempts(state, true), true) } else { (attempts, false) }
    }

    /// How a step goes on. With no move it ends here.
    pub fn next_attempts(&self, moment: &Moment) -> Result<Vec<Attempt>, Fault> {
        let Moment { state, holder, control, timeout } = moment;
        match control {
            Control::Release => Ok(Vec::new()),
            Control::Atomic => {
                let attempts = self.ranked_attempts(state, false).into_iter();
                Ok(attempts.filter(|attempt| attempt.first.process == *holder).collect())
            }
            Control::Indivisible => {
                let attempts = View { timeout: *timeout, ..self.view(state, Some(*holder)) }.attempts(false);
                if attempts.is_empty() { Err(Fault) } else { Ok(attempts) }
            }
        }
    }

    pub fn take(&self, state: &State, attempt: Attempt, timeout: bool) -> Outcome {
        let mut execution = Execution { system: self, state: state.clone(), timeout, fails: false };
        let holder = attempt.receiver.unwrap_or(attempt.first).process;
        let (control, Execution { state, fails, .. }) = (execution.run(attempt), execution);
        let moment = |control| Moment { state, holder, control, timeout: timeout && control == Control::Indivisible };
        Outcome { result: control.map(moment), fails }
    }
}

struct Execution<'a> {
    system: &'a System<'a>,
    state: State,
    timeout: bool,
    fails: bool,
}

impl<'a> Execution<'a> {
    fn view(&self, process: usize) -> View<'_> {
        View { timeout: self.timeout, ..self.system.view(&self.state, Some(process)) }
    }

    fn edge(&self, taken: Move) -> &'a Edge {
        &self.system.location(&self.state.processes[taken.process]).edges[taken.edge]
    }

    fn run(&mut self, attempt: Attempt) -> Result<Control, Fault> {
        if attempt.faults {
            return Err(Fault);
        }
        let (process, edge) = (attempt.first.process, self.edge(attempt.first));
        match &edge.action {
            Action::Internal | Action::Join(_) => {}
            Action::Exit => {
                self.state.processes.pop();
                self.state.channels.retain(|channel| channel.owner != Some(process));
                self.note_mover(process);
                return Ok(Control::Release);
            }
            Action::Send { channel, placement, .. } => {
                let (channel, message) = (self.view(process).channel(channel)?.0, self.view(process).message(edge)?);
                self.tell_monitors(Direction::Send, channel, &message)?;
                if let Some(receiver) = attempt.receiver {
                    self.receive(receiver, channel, &message)?;
                } else {
                    let messages = &mut self.state.channels[channel].messages;
                    let greater = messages.iter().position(|held| *placement == Placement::Sorted && *held > message);
                    messages.insert(greater.unwrap_or(messages.len()), message);
                }
            }
            Action::Receive { channel, patterns, selection, keeps_message } => {
                let channel = self.view(process).channel(channel)?.0;
                let position = self.view(process).find(channel, patterns, *selection)?.expect("the edge is enabled");
                let messages = &mut self.state.channels[channel].messages;
                let message = if *keeps_message { messages[position].clone() } else { messages.remove(position) };
                self.receive(attempt.first, channel, &message)?;
            }
        }
        for taken in attempt.moves() {
            self.edge(taken).effects.iter().try_for_each(|effect| self.apply(taken.process, effect))?;
        }
        let mut control = Control::Release;
        for taken in attempt.moves() {
            let edge = self.edge(taken);
            (self.state.processes[taken.process].location, control) = (edge.target, edge.control);
            self.note_mover(taken.process);
        }
        Ok(control)
    }

    fn note_mover(&mut self, process: usize) {
        if self.system.tracks_last_mover {
            self.state.last_mover = process;
        }
    }

    fn receive(&mut self, receiver: Move, channel: usize, message: &[i32]) -> Result<(), Fault> {
        let Action::Receive { patterns, .. } = &self.edge(receiver).action else { unreachable!("only a receive does") };
        for (pattern, &field) in patterns.iter().zip(message) {
            if let Pattern::Store(place) = pattern {
                self.store(receiver.process, place, field)?;
            }
        }
        self.tell_monitors(Direction::Receive, channel, message)
    }

    fn store(&mut self, process: usize, place: &Place, value: i32) -> Result<(), Fault> {
        let (owner, offset) = self.view(process).address(place)?;
        self.state.values_mut(owner)[offset] = self.system.model[place.variable].ty.fit(value).ok_or(Fault)?;
        Ok(())
    }

    fn apply(&mut self, process: usize, effect: &Effect) -> Result<(), Fault> {
        let view = self.view(process);
        match effect {
            Effect::Assign(place, value) => self.store(process, place, view.value(value)?)?,
            Effect::Assert(test) => self.fails |= !view.holds(test)?,
            Effect::Spawn { machine, arguments, priority, id } => {
                let arguments: Vec<i32> = arguments.iter().map(|value| view.value(value)).collect::<Result<_, _>>()?;
                let child = self.system.spawn(&mut self.state, *machine, *priority, &arguments)?;
                id.iter().try_for_each(|place| self.store(process, place, child as i32))?;
            }
            Effect::SetPriority { process, priority } => {
                if let (Some(id), priority) = (view.process_id(process)?, view.value(priority)?) {
                    self.state.processes[id].priority = priority as u8;
                }
            }
            Effect::Print(_) => {}
        }
        Ok(())
    }

    fn tell_monitors(&mut self, direction: Direction, channel: usize, message: &[i32]) -> Result<(), Fault> {
        for (index, monitor) in self.system.model.monitors.iter().enumerate() {
            let Some(at) = self.state.monitors[index] else { continue };
            let (view, mut is_in_scope, mut target) = (self.system.view(&self.state, None), false, None);
            for (position, location) in monitor.locations.iter().enumerate() {
                for event in location.events.iter().filter(|event| event.direction == direction) {
                    let is_on_channel = view.channel(&event.channel)?.0 == channel;
                    let fits = event.fields.iter().zip(message).all(|(field, &sent)| field.is_none_or(|f| f == sent));
                    is_in_scope |= is_on_channel;
                    target = target.or((position == at && is_on_channel && fits).then_some(event.target));
                }
            }
            if is_in_scope {
                self.state.monitors[index] = target;
                self.fails |= match monitor.kind {
                    MonitorKind::Required => target.is_none(),
                    MonitorKind::Forbidden => target.is_some_and(|target| monitor.locations[target].is_end),
                };
            }
        }
        Ok(())
    }
}
