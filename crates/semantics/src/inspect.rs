//! A packed state in the user's own names.

use std::fmt::{self, Write};

use kindred_model::{LocationId, MachineId, Notation, Text, VariableId};

use crate::code::Field;
use crate::layout::{Channel, Storage};
use crate::program::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessAt {
    pub process: usize,
    pub machine: MachineId,
    pub location: LocationId,
}

/// A variable or a channel has a new value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The process that it is local to.
    pub owner: Option<(usize, MachineId)>,
    pub name: String,
    pub value: Shown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    Number(i32),
    Boolean(bool),
    Name(String),
    Messages(Vec<Vec<Shown>>),
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shown::Number(value) => value.fmt(f),
            Shown::Boolean(value) => value.fmt(f),
            Shown::Name(name) => name.fmt(f),
            Shown::Messages(messages) if messages.is_empty() => f.write_str("[]"),
            Shown::Messages(messages) => messages.iter().try_for_each(|fields| {
                write!(f, "[{}]", fields.iter().map(Shown::to_string).collect::<Vec<_>>().join(","))
            }),
        }
    }
}

impl Program<'_> {
    pub fn processes_in(&self, state: &[u64]) -> Vec<ProcessAt> {
        let at = |process| {
            let (instance, location) = self.layout.occupant(state, process)?;
            Some(ProcessAt { process, machine: self.layout.instances[instance].machine, location })
        };
        (0..self.processes()).map_while(at).collect()
    }

    /// Sets a global scalar that some edge can give this value.
    pub fn set(&self, state: &mut [u64], variable: VariableId, value: i32) {
        if let Storage::Field(field) = self.layout.storage(None, variable) {
            let (word, keep, bits) = field.patch(0, value);
            state[word as usize] = state[word as usize] & keep | bits;
        }
    }

    /// Where each process is, if it can be in several places, and then each variable that can change, as `name=value`.
    pub fn valuation(&self, state: &[u64]) -> Vec<String> {
        let (model, layout) = (self.model, &self.layout);
        let (mut all, mut scopes) = (Vec::new(), vec![(String::new(), &layout.globals)]);
        for (instance, location) in (0..self.processes()).filter_map(|process| layout.occupant(state, process)) {
            let (instance, machine) = (&layout.instances[instance], &model[layout.instances[instance].machine]);
            let has_copies = layout.instances.iter().filter(|it| it.machine == instance.machine).count() > 1;
            let name = if has_copies {
                format!("{}[{}].", machine.name, instance.process)
            } else {
                format!("{}.", machine.name)
            };
            all.extend(machine[location].names.first().map(|place| format!("{name}{place}")));
            scopes.push((name, &instance.locals));
        }
        for (prefix, variables) in scopes {
            let mut variables = Vec::from_iter(variables.iter().filter(|(id, _)| !model[**id].scratch));
            variables.sort_by_key(|(id, _)| **id);
            for (&id, storage) in variables {
                let (variable, Storage::Field(field)) = (&model[id], storage) else { continue };
                let value = |element| self.show(field.read(state, element as i32), variable.ty.notation);
                all.extend(
                    (0..variable.elements()).map(|it| format!("{prefix}{}={}", variable.element_name(it), value(it))),
                );
            }
        }
        all
    }

    /// What differs in `after`. Of a new process, or with no state before, it is what is not 0 or empty.
    pub fn changes(&self, before: Option<&[u64]>, after: &[u64]) -> Vec<Change> {
        let (model, layout, mut changes) = (self.model, &self.layout, Vec::new());
        let mut scopes = vec![(None, &layout.globals, before)];
        for process in 0..self.processes() {
            let Some((index, _)) = layout.occupant(after, process) else { break };
            let before = before.filter(|before| layout.occupant(before, process).is_some_and(|(old, _)| old == index));
            scopes.push((Some((process, layout.instances[index].machine)), &layout.instances[index].locals, before));
        }
        for (owner, variables, before) in scopes {
            let mut changed: Vec<(VariableId, usize, i32)> = Vec::new();
            for (&variable, storage) in variables {
                let elements = || 0..model[variable].elements();
                match (storage, before) {
                    (Storage::Field(field), Some(before)) if is_same(*field, before, after) => {}
                    (Storage::Field(field), _) => changed.extend(elements().filter_map(|element| {
                        let value = field.read(after, element as i32);
                        (value != before.map_or(0, |before| field.read(before, element as i32)))
                            .then_some((variable, element, value))
                    })),
                    (Storage::Constants(values), None) => changed.extend(
                        elements()
                            .map(|element| (variable, element, values[element % values.len()]))
                            .filter(|it| it.2 != 0),
                    ),
                    _ => {}
                }
            }
            changed.sort_unstable();
            changes.reserve_exact(changed.len());
            changes.extend(changed.into_iter().map(|(variable, element, value)| Change {
                owner,
                name: model[variable].element_name(element),
                value: self.show(value, model[variable].ty.notation),
            }));
        }
        for channel in layout.channels.iter().flatten() {
            let queues = &layout.queues[channel.queues];
            let mut fields = queues.fields.iter().chain([&queues.lengths]);
            if before.is_none_or(|before| !fields.all(|&field| is_same(field, before, after))) {
                let messages = self.messages(channel, after);
                if messages != before.map_or_else(Vec::new, |before| self.messages(channel, before)) {
                    let owner = channel.owner.zip(model[channel.variable].owner);
                    let name = model[channel.variable].element_name(channel.element);
                    changes.push(Change { owner, name, value: Shown::Messages(messages) });
                }
            }
        }
        // A trace keeps one such list for each step.
        changes.shrink_to_fit();
        changes
    }

    fn messages(&self, channel: &Channel, state: &[u64]) -> Vec<Vec<Shown>> {
        let queues = &self.layout.queues[channel.queues];
        let message = |position: i32| {
            let index = channel.position * queues.capacity as i32 + position;
            let fields = queues.fields.iter().zip(&self.model[queues.ty].fields);
            fields.map(|(field, ty)| self.show(field.read(state, index), ty.notation)).collect()
        };
        (0..queues.lengths.read(state, channel.position)).map(message).collect()
    }

    fn show(&self, value: i32, notation: Notation) -> Shown {
        let name = match notation {
            Notation::Boolean if matches!(value, 0 | 1) => return Shown::Boolean(value == 1),
            Notation::Number | Notation::Boolean | Notation::Clock | Notation::Unbounded(_) => None,
            Notation::Enumeration(enumeration) => {
                self.model[enumeration].members.iter().find(|member| member.1 == value).map(|member| member.0.clone())
            }
            Notation::Channel => {
                let channel = self.layout.channels.get(value as usize).and_then(Option::as_ref);
                channel.map(|channel| self.model[channel.variable].element_name(channel.element))
            }
        };
        name.map_or(Shown::Number(value), Shown::Name)
    }

    pub(crate) fn print(&self, text: usize, values: &[i32], output: &mut String) {
        let mut values = values.iter().copied();
        for piece in self.texts[text] {
            let value = piece.argument().and_then(|_| values.next()).unwrap_or(0);
            let _ = match piece {
                Text::Literal(text) => output.write_str(text),
                Text::Decimal(_) => write!(output, "{value}"),
                Text::Unsigned(_) => write!(output, "{}", value as u32),
                Text::Octal(_) => write!(output, "{value:o}"),
                Text::Hexadecimal(_) => write!(output, "{value:x}"),
                Text::Character(_) => output.write_char(char::from(value as u8)),
                Text::Member(enumeration, _) => {
                    write!(output, "{}", self.show(value, Notation::Enumeration(*enumeration)))
                }
            };
        }
    }
}

fn is_same(field: Field, before: &[u64], after: &[u64]) -> bool {
    field.words().all(|(word, mask)| (before[word as usize] ^ after[word as usize]) & mask == 0)
}
