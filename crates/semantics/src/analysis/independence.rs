//! Moves that no other process and no property can notice, and whose order therefore does not matter.
//!
//! Where all of a process's edges are such, it can move alone (an ample set, after Peled 1993), and if
//! they cannot fault either, they are merged into the step before. A send or receive counts when no
//! other process uses that end of the channel or reacts to its contents; this is derived, so no
//! declaration has to be trusted.

use kindred_model::{
    Action, Control, Edge, Effect, Expr, ExprKind, Location, LocationId, Machine, MachineId, Model, Placement,
    Selection, VariableId,
};

use super::liveness::{Liveness, never_blocks};
use super::usage::{Usage, Users};
use crate::interval::Interval;
use crate::layout::Layout;

/// What the compiled code knows of the expressions of one process, or of the properties.
pub trait Process {
    /// The ids that a channel expression may have. `instance` is `None` for a property.
    fn channel_ids(&mut self, instance: Option<usize>, channel: &Expr) -> Interval;
    fn can_fault(&mut self, instance: usize, edge: &Edge) -> bool;
}

/// Facts about one instance of a machine, by location.
#[derive(Clone, Debug, Default)]
pub struct Independence {
    /// It can move alone from here, provided that each channel it sends to has room and each it
    /// receives from has a message: then nobody can change which of these edges are enabled.
    pub moves_alone: Vec<bool>,
    /// A step that arrives here goes on.
    pub is_merged: Vec<bool>,
    /// Whether it could move alone for ever, starving the others.
    pub may_spin: bool,
}

/// The processes that do something with a channel. A property counts as many.
#[derive(Clone, Copy, Default, PartialEq)]
enum Party {
    #[default]
    Nobody,
    Only(usize),
    Many,
}

impl Party {
    fn add(&mut self, process: Option<usize>) {
        *self = match process {
            Some(process) if self.is_at_most(process) => Party::Only(process),
            _ => Party::Many,
        };
    }

    fn is_at_most(self, process: usize) -> bool {
        self == Party::Nobody || self == Party::Only(process)
    }
}

#[derive(Clone, Copy, Default)]
struct Traffic {
    senders: Party,
    receivers: Party,
    /// Those for whom a change of its contents can do more than enable an edge.
    observers: Party,
    /// Some sender does something else when no receiver is ready.
    sender_reacts: bool,
}

struct Analysis<'a, P> {
    model: &'a Model,
    usage: &'a Usage,
    liveness: &'a Liveness,
    layout: &'a Layout,
    code: &'a mut P,
    traffic: Vec<Traffic>,
    /// By machine.
    instances: Vec<usize>,
}

pub fn independence(
    model: &Model,
    usage: &Usage,
    liveness: &Liveness,
    layout: &Layout,
    watched: &[Vec<Expr>],
    code: &mut impl Process,
) -> Vec<Independence> {
    let (traffic, instances) = (vec![Traffic::default(); layout.channels.len()], vec![0; model.machines.len()]);
    let mut analysis = Analysis { model, usage, liveness, layout, code, traffic, instances };
    watched.iter().flatten().for_each(|expr| analysis.note_queries(None, expr));
    (0..layout.instances.len()).for_each(|instance| analysis.note_traffic(instance));
    (0..layout.instances.len()).map(|instance| analysis.classify(instance)).collect()
}

impl<P: Process> Analysis<'_, P> {
    fn channels(&mut self, instance: Option<usize>, channel: &Expr) -> impl Iterator<Item = usize> + use<P> {
        let ids = self.code.channel_ids(instance, channel);
        ids.min.max(0) as usize..(ids.max.max(0) as usize + 1).min(self.traffic.len())
    }

    fn note_queries(&mut self, instance: Option<usize>, expr: &Expr) {
        expr.walk(&mut |expr| {
            if let ExprKind::Channel(_, channel) | ExprKind::Poll { channel, .. } = &expr.kind {
                for id in self.channels(instance, channel) {
                    self.traffic[id].observers.add(None);
                }
            }
        });
    }

    fn note_traffic(&mut self, instance: usize) {
        let (process, id) = (self.layout.instances[instance].process, self.layout.instances[instance].machine);
        let (model, machine) = (self.model, &self.model[id]);
        self.instances[id.index()] += 1;
        machine.provided.iter().for_each(|expr| self.note_queries(Some(instance), expr));
        for &local in &self.usage.locals[id.index()] {
            if let kindred_model::Initial::Values(values) = &model[local].initial {
                values.iter().for_each(|value| self.note_queries(Some(instance), value));
            }
        }
        let mut is_inside_step = vec![false; machine.locations.len()];
        for edge in machine.locations.iter().flat_map(|location| &location.edges) {
            is_inside_step[edge.target.index()] |= edge.control != Control::Release;
        }
        for (location, is_inside_step) in machine.locations.iter().zip(is_inside_step) {
            let last_rival = location.edges.iter().flat_map(|edge| &edge.yields_to).max();
            for (index, edge) in location.edges.iter().enumerate() {
                edge.expressions().for_each(|expr| self.note_queries(Some(instance), expr));
                let reacts = is_inside_step || last_rival.is_some_and(|&last| index <= last);
                let (channel, sends, is_plain) = match &edge.action {
                    Action::Send { channel, placement, .. } => (channel, true, *placement == Placement::Tail),
                    Action::Receive { channel, selection, .. } => (channel, false, *selection == Selection::Head),
                    Action::Internal | Action::Join(_) | Action::Exit => continue,
                };
                for id in self.channels(Some(instance), channel) {
                    let traffic = &mut self.traffic[id];
                    if sends { &mut traffic.senders } else { &mut traffic.receivers }.add(Some(process));
                    if reacts || !is_plain {
                        traffic.observers.add(is_plain.then_some(process));
                    }
                    traffic.sender_reacts |= sends && reacts;
                }
            }
        }
    }

    fn is_private(&self, variable: VariableId, machine: MachineId) -> bool {
        let alone = self.model[variable].owner.is_some() || self.instances[machine.index()] == 1;
        self.liveness.is_dropped[variable.index()]
            || alone && self.usage.users[variable.index()] == Users::Only(machine)
    }

    /// Whether nobody else can notice or affect the edge, its action and its target's receives aside.
    fn is_unnoticed(&mut self, instance: usize, source: LocationId, edge: &Edge) -> bool {
        let id = self.layout.instances[instance].machine;
        let (usage, machine) = (self.usage, &self.model[id]);
        let is_shared = |kind: &ExprKind| match kind {
            ExprKind::Read(place) => usage.is_written[place.variable.index()] && !self.is_private(place.variable, id),
            ExprKind::Constant(_)
            | ExprKind::Feature(_)
            | ExprKind::OwnId
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional(..) => false,
            _ => true,
        };
        let mut watched = usage.watched_locations.iter().filter(|(watched, _)| *watched == id);
        edge.label.is_none()
            && !edge.expressions().any(|expr| expr.contains(is_shared))
            && edge.writes().all(|place| self.is_private(place.variable, id))
            && !edge.effects.iter().any(|effect| matches!(effect, Effect::Spawn { .. } | Effect::SetPriority { .. }))
            && watched.all(|(_, locations)| locations.contains(&source) == locations.contains(&edge.target))
            && usage.watched_marks.iter().all(|&mark| machine[source].has(mark) == machine[edge.target].has(mark))
    }

    /// Whether arriving here may take away the `else` of a sender, by becoming ready for a rendezvous.
    fn alerts_sender(&mut self, instance: usize, location: &Location) -> bool {
        location.edges.iter().any(|edge| match &edge.action {
            Action::Receive { channel, .. } => self
                .channels(Some(instance), channel)
                .any(|id| self.layout.is_rendezvous(id) && self.traffic[id].sender_reacts),
            _ => false,
        })
    }

    fn is_exclusive(&mut self, instance: usize, action: &Action) -> bool {
        let process = self.layout.instances[instance].process;
        let (channel, sends) = match action {
            Action::Internal => return true,
            Action::Join(_) | Action::Exit => return false,
            Action::Send { channel, .. } => (channel, true),
            Action::Receive { channel, .. } => (channel, false),
        };
        self.model.monitors.is_empty()
            && self.channels(Some(instance), channel).all(|id| {
                let traffic = self.traffic[id];
                // A channel ends with its owner, who cannot exit before the processes above it.
                let outlives_us =
                    self.layout.channels[id].as_ref().is_none_or(|it| it.owner.is_none_or(|owner| owner <= process));
                outlives_us
                    && !self.layout.is_rendezvous(id)
                    && if sends { traffic.senders } else { traffic.receivers }.is_at_most(process)
                    && traffic.observers.is_at_most(process)
            })
    }

    fn classify(&mut self, instance: usize) -> Independence {
        let machine = &self.model[self.layout.instances[instance].machine];
        let count = machine.locations.len();
        let (mut moves_alone, mut is_local, mut is_harmless) =
            (vec![false; count], vec![false; count], vec![false; count]);
        let alerts_sender = Vec::from_iter(machine.locations.iter().map(|it| self.alerts_sender(instance, it)));
        for (index, location) in machine.locations.iter().enumerate().filter(|_| machine.provided.is_none()) {
            let edges = || location.edges.iter();
            moves_alone[index] = !location.edges.is_empty()
                && !edges().any(|edge| alerts_sender[edge.target.index()])
                && edges().all(|edge| self.is_unnoticed(instance, LocationId::new(index), edge))
                && edges().all(|edge| self.is_exclusive(instance, &edge.action));
            is_local[index] = moves_alone[index] && edges().all(|edge| matches!(edge.action, Action::Internal));
            is_harmless[index] = is_local[index] && !edges().any(|edge| self.code.can_fault(instance, edge));
        }

        // All that a step goes on to must be local too.
        let mut tied_to = vec![Vec::new(); count];
        for (source, location) in machine.locations.iter().enumerate() {
            let tied = location.edges.iter().filter(|edge| edge.control != Control::Release);
            tied.for_each(|edge| tied_to[edge.target.index()].push(source));
        }
        let mut shared: Vec<usize> = (0..count).filter(|&location| !is_local[location]).collect();
        while let Some(target) = shared.pop() {
            for source in std::mem::take(&mut tied_to[target]) {
                moves_alone[source] = false;
                shared.push(source);
            }
        }

        let mut merged = vec![Visit::New; count];
        let mut visits = vec![Visit::New; count];
        let may_spin = (0..count).any(|location| has_cycle(machine, &moves_alone, location, &mut visits));
        let is_merged = (0..count).map(|location| merges(machine, &is_harmless, location, &mut merged)).collect();
        Independence { moves_alone, is_merged, may_spin }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done(bool),
}

/// Whether a step can go on through the location and still end, and end without a fault.
fn merges(machine: &Machine, is_harmless: &[bool], location: usize, visits: &mut [Visit]) -> bool {
    if visits[location] == Visit::New {
        visits[location] = Visit::Open;
        let merged = is_harmless[location]
            && machine.locations[location].edges.iter().all(|edge| {
                let target = edge.target.index();
                let goes_on = merges(machine, is_harmless, target, visits);
                match edge.control {
                    _ if visits[target] == Visit::Open => false,
                    Control::Release => true,
                    Control::Atomic => goes_on,
                    Control::Indivisible => goes_on && never_blocks(machine, edge.target),
                }
            });
        visits[location] = Visit::Done(merged);
    }
    visits[location] == Visit::Done(true)
}

fn has_cycle(machine: &Machine, inside: &[bool], location: usize, visits: &mut [Visit]) -> bool {
    if !inside[location] || visits[location] != Visit::New {
        return visits[location] == Visit::Open;
    }
    visits[location] = Visit::Open;
    let found =
        machine.locations[location].edges.iter().any(|edge| has_cycle(machine, inside, edge.target.index(), visits));
    visits[location] = Visit::Done(found);
    found
}
