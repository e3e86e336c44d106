//! Which machines can run under which process id, so that every state has the same length.
//!
//! The text of a model does not say. A search starts with the initial processes, and when it starts
//! one for which there is no room, it stops, admits the newcomer and begins again. Most models start
//! their processes in the first few steps, so little is lost. In return, each process gets code of
//! its own, in which its id and the parameters that were always the same are constants.

use kindred_model::{Initial, MAX_PROCESSES, MachineId, Model};

use crate::value::Value;

/// After this many new starts, or a search this long, room is made for more than was asked.
const PATIENT_ROUNDS: usize = 24;
const PATIENT_STATES: u64 = 100_000;

#[derive(Clone, Debug)]
pub struct Census {
    pub(crate) slots: Vec<Vec<Occupant>>,
    rounds: usize,
}

#[derive(Clone, Debug)]
pub struct Occupant {
    pub machine: MachineId,
    /// The arguments, where only one value has been seen. Missing ones are unknown.
    pub arguments: Vec<Option<i32>>,
}

/// The code's way to ask for room.
#[derive(Debug)]
pub struct Vacancy {
    pub process: Value,
    pub machine: MachineId,
    pub arguments: Vec<Value>,
}

/// A process that the states have no room for.
#[derive(Clone, Debug)]
pub struct Newcomer {
    pub(crate) process: usize,
    pub(crate) machine: MachineId,
    pub(crate) arguments: Vec<i32>,
}

impl Census {
    pub fn new(model: &Model) -> Self {
        let occupant = |machine| {
            let locals = model.variables.iter().filter(|variable| variable.owner == Some(machine));
            let parameters = locals.filter(|variable| matches!(variable.initial, Initial::Parameter));
            Occupant { machine, arguments: vec![Some(0); parameters.map(|variable| variable.elements()).sum()] }
        };
        Self { slots: model.processes.iter().map(|process| vec![occupant(process.machine)]).collect(), rounds: 0 }
    }

    /// Makes room for the newcomers that ended a search of `states` states.
    pub fn admit(&mut self, newcomers: &[Newcomer], states: u64) {
        // A machine is new only once, so a model with many needs no more room for that.
        let is_known = |it: &Newcomer| self.slots.iter().flatten().any(|occupant| occupant.machine == it.machine);
        self.rounds += usize::from(newcomers.iter().any(is_known));
        for Newcomer { process, machine, arguments } in newcomers {
            if self.rounds <= PATIENT_ROUNDS && states <= PATIENT_STATES {
                self.seat(*process, *machine, arguments.iter().copied().map(Some).collect());
            } else {
                let last = if *process < self.slots.len() { self.slots.len() } else { process + process / 2 + 1 };
                (*process..last).for_each(|process| self.seat(process, *machine, Vec::new()));
            }
        }
    }

    fn seat(&mut self, process: usize, machine: MachineId, arguments: Vec<Option<i32>>) {
        if process >= MAX_PROCESSES {
            return;
        }
        if process >= self.slots.len() {
            self.slots.resize(process + 1, Vec::new());
        }
        match self.slots[process].iter_mut().find(|occupant| occupant.machine == machine) {
            Some(occupant) => {
                let agreed = occupant.arguments.iter().zip(arguments).map(|(&old, new)| old.filter(|_| old == new));
                occupant.arguments = agreed.collect();
            }
            None => self.slots[process].push(Occupant { machine, arguments }),
        }
    }
}
