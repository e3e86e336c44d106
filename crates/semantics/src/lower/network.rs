//! What a network needs beside the moves of its processes: offers, invariants and probes.

use kindred_model::{Action, Control, Effect, Expr, ExprKind, LocationId, Mark, Model, Quorum};
use kindred_source::{Diagnostic, Span};

use super::clocks::{Notes, require_convex};
use super::{Lowering, Origin, Path, Scope};
use crate::analysis::Usage;
use crate::code::{Block, Statement};
use crate::network::{Probe, Test};
use crate::program::{Move, Then};
use crate::value::Value;

fn unsupported(span: Span, what: &str, help: &str) -> Diagnostic {
    Diagnostic::error(format!("a timed model cannot have {what}")).label(span, "here").help(help)
}

/// Refuses what has no meaning beside clocks, or one that zones cannot follow.
pub(super) fn require_supported(model: &Model, usage: &Usage) -> Result<(), Diagnostic> {
    let refuse = |span: Span, what: &str, help: &str| Err(unsupported(span, what, help));
    let tests_clock = |guard: &Option<Expr>| guard.as_ref().filter(|guard| model.reads_clock(guard)).map(|it| it.span);
    if let Some(monitor) = model.monitors.first() {
        return refuse(monitor.span, "an event trace", "watch the channel with a process");
    }
    for machine in &model.machines {
        if usage.has_priorities {
            return refuse(machine.span, "priorities of this kind", "order the steps by their guards");
        }
        for location in &machine.locations {
            location.invariant.iter().try_for_each(|invariant| require_convex(model, invariant, true))?;
            for edge in &location.edges {
                edge.guard.iter().try_for_each(|guard| require_convex(model, guard, true))?;
                let asks_for_moves = |kind: &ExprKind| matches!(kind, ExprKind::Timeout | ExprKind::Enabled(_));
                if let Some(expr) = edge.expressions().find(|expr| expr.contains(asks_for_moves)) {
                    return refuse(expr.span, "`timeout` or `enabled`", "wait on a clock instead");
                }
                if edge.effects.iter().any(|effect| matches!(effect, Effect::Spawn { .. })) {
                    return refuse(edge.span, "processes that start later", "make the process active from the start");
                }
                if let Some(span) = edge.yields_to.iter().find_map(|&rival| tests_clock(&location.edges[rival].guard)) {
                    return refuse(span, "`else` beside a condition on a clock", "write out the other condition");
                }
                let mut rivals = edge.yields_to.iter().flat_map(|&rival| [edge, &location.edges[rival]]);
                if let Some(join) = rivals.find(|it| matches!(it.action, Action::Join(_))) {
                    return refuse(join.span, "`else` beside a synchronisation", "give the synchronisation a priority");
                }
                let mut next = machine[edge.target].edges.iter().filter(|_| edge.control != Control::Release);
                if let Some(join) = next.clone().find(|next| matches!(next.action, Action::Join(_))) {
                    return refuse(join.span, "a synchronisation inside an atomic step", "put it first in the step");
                }
                if let Some(span) = next.find_map(|next| tests_clock(&next.guard)) {
                    return refuse(span, "a condition on a clock inside an atomic step", "test it first in the step");
                }
            }
        }
    }
    Ok(())
}

impl Lowering<'_, '_> {
    /// Starts the record of the path's moves, and notes what their guards ask of the clocks.
    pub(super) fn begin(&mut self, path: &mut Path) -> Block {
        let mut block = Block(vec![Statement::Begin]);
        if self.is_network {
            self.note_guards(&mut Notes::new(&mut block), path);
        }
        block
    }

    fn note_guards(&mut self, notes: &mut Notes, path: &mut Path) {
        let (model, mut tests) = (self.model, Vec::new());
        for taken in &path.moves {
            let edge = taken.edge(model);
            let Some(guard) = &edge.guard else { continue };
            // With no process started later, each has one instance.
            let (test, is_negated_too) =
                self.as_instance(taken.process, |this| (this.timed_part(notes, guard), this.can_hinder(&edge.action)));
            test.comparisons(
                is_negated_too,
                &mut self.compiled.clock_use.compared[taken.process][taken.location.index()],
            );
            tests.push(test);
        }
        path.test = if tests.len() == 1 { tests.remove(0) } else { Test::All(tests) };
    }

    /// Whether some step exists only while an edge with this action is not enabled.
    fn can_hinder(&mut self, action: &Action) -> bool {
        let Some(network) = &self.model.network else { return false };
        let ports = if let Action::Join(port) = action { Some(self.value(port).range) } else { None };
        let is_optional = |port: u32| ports.is_some_and(|ports| ports.contains(port as i32));
        let mut parties = network.synchronisations.iter().flat_map(|it| &it.parties);
        network.has_priorities() || parties.any(|it| it.quorum == Quorum::AllReady && is_optional(it.port))
    }

    /// Lists the edge as ready. A routine of its own takes it, once it has found its partners.
    pub(super) fn offer(&mut self, origin: Origin, port: &Expr, path: &Path) -> Block {
        let alone = Path { moves: path.moves.clone(), ..Path::to(Then::Stop) };
        let routine = self.deferrable(&alone, |this| {
            let mut block = Block(vec![Statement::Begin]);
            this.finish_edge(&mut block, origin, None);
            this.proceed(&mut block, origin, alone.clone(), &mut Default::default());
            block
        });
        self.joins.push(routine);

        let (mut block, mut path) = (Block(vec![Statement::Begin]), path.clone());
        let (mut notes, port) = (Notes::new(&mut block), self.value(port));
        self.require_no_clock_if_urgent(origin, &port);
        self.note_guards(&mut notes, &mut path);
        path.operand = Some(self.note(&mut notes, port));
        if block.0.len() == 1 {
            block.0.clear();
        }
        self.emit(&mut block, &path, Then::Offer(self.joins.len() as u32 - 1));
        block
    }

    fn require_no_clock_if_urgent(&mut self, origin: Origin, port: &Value) {
        let Some(guard) = self.edge(origin).guard.as_ref().filter(|guard| self.model.reads_clock(guard)) else {
            return;
        };
        let urgent = self.model.network.iter().flat_map(|it| &it.synchronisations).filter(|it| it.is_urgent);
        if urgent.flat_map(|it| &it.parties).any(|party| port.range.contains(party.port as i32)) {
            let error = Diagnostic::error("a transition that synchronises urgently cannot test a clock");
            self.refusal
                .get_or_insert(error.label(guard.span, "here").help("wait for the clock in a state of its own"));
        }
    }

    /// For a send whose readiness decides what else happens: the code cannot tell if a receiver's clocks allow it.
    pub(super) fn require_untimed_receiver(&mut self, receiver: Origin, what: &str, help: &str) {
        let guard = self.edge(receiver).guard.as_ref().filter(|it| self.is_network && self.model.reads_clock(it));
        if let Some(guard) = guard {
            self.refusal.get_or_insert_with(|| unsupported(guard.span, what, help));
        }
    }

    /// Must come before the moves are lowered.
    pub(super) fn prepare_network(&mut self) {
        for (process, running) in self.layout.instances.iter().enumerate() {
            let locations = &self.model[running.machine].locations;
            self.compiled.clock_use.compared.push(vec![Default::default(); locations.len()]);
            for (index, location) in locations.iter().enumerate() {
                let id = LocationId::new(index);
                if location.has(Mark::Start) {
                    self.entries.insert((process, id, false));
                }
                for (edge, code) in location.edges.iter().enumerate() {
                    self.mid_step.extend((code.control == Control::Atomic).then_some((process, code.target)));
                    // A value that is itself a clock may leave it as it is.
                    let reads = code.effects.iter().filter_map(|effect| match effect {
                        Effect::Assign(place, value) if !self.model.reads_clock(value) => {
                            Some(Expr::new(ExprKind::Read(place.clone()), place.span))
                        }
                        _ => None,
                    });
                    let clocks: Vec<Expr> = reads.filter(|read| self.model.clock(&read.kind).is_some()).collect();
                    let certain = self.within(Scope::of(process), |this| {
                        clocks.iter().filter_map(|clock| Some(this.clock_number(clock).constant()? as usize)).collect()
                    });
                    let taken = Move { process, machine: running.machine, location: id, edge };
                    self.compiled.clock_use.set.insert(taken, certain);
                }
            }
        }
    }

    pub(super) fn add_network_routines(&mut self, routines: &mut Vec<Block>, probes: &[Probe]) {
        let mut invariants = Block::default();
        for (process, running) in self.layout.instances.iter().enumerate() {
            let locations = self.model[running.machine].locations.len();
            self.compiled.invariants.push(vec![Vec::new(); locations]);
            let arms = (0..locations).map(|at| self.within(Scope::of(process), |this| this.invariant(process, at)));
            let arms = std::iter::once(Block::default()).chain(arms).collect();
            invariants.append(self.by_location(process, arms));
        }
        self.compiled.invariant_routine = (!invariants.0.is_empty()).then_some(routines.len());
        routines.push(invariants);
        self.compiled.first_probe = routines.len();
        routines.extend(probes.iter().map(|probe| self.within(Scope::GLOBAL, |this| this.probe(probe))));
        self.compiled.first_join = routines.len();
        routines.append(&mut self.joins);
    }

    /// An invariant that is always the same goes in a table, and needs no code.
    fn invariant(&mut self, process: usize, location: usize) -> Block {
        let machine = &self.model[self.layout.instances[process].machine];
        let Some(invariant) = &machine.locations[location].invariant else { return Block::default() };
        let mut path = Path::to(Then::Stop);
        self.deferrable(&path.clone(), |this| {
            let (mut block, mut bounds) = (Block(vec![Statement::Begin]), Vec::new());
            path.test = this.whole_test(&mut Notes::new(&mut block), invariant);
            let can_hinder = this.model.network.as_ref().is_some_and(|network| network.has_priorities());
            path.test.comparisons(can_hinder, &mut this.compiled.clock_use.compared[process][location]);
            if block.0.len() == 1 && path.test.gather(&[], &mut bounds) {
                this.compiled.invariants[process][location] = bounds;
                return Block::default();
            }
            this.emit(&mut block, &path, Then::Stop);
            block
        })
    }

    fn probe(&mut self, Probe { condition, value }: &Probe) -> Block {
        let mut path = Path::to(Then::Stop);
        let untimed = self.untimed_part(condition).split_presence(&mut path.presence);
        self.deferrable(&path.clone(), |this| {
            let (mut body, mut found) = (Block(vec![Statement::Begin]), path.clone());
            let mut notes = Notes::new(&mut body);
            found.test = this.timed_part(&mut notes, condition);
            if let Some(expr) = value {
                let value =
                    if this.model.clock(&expr.kind).is_some() { this.clock_number(expr) } else { this.value(expr) };
                found.operand = Some(this.note(&mut notes, value));
            }
            let mut comparisons = Vec::new();
            found.test.comparisons(false, &mut comparisons);
            this.compiled.clock_use.probed.push(comparisons);
            this.compiled.clock_use.measured.push(found.operand.map(|operand| operand.range.min..=operand.range.max));
            this.emit(&mut body, &found, Then::Stop);
            this.guarded(untimed, &path, body, Block::default())
        })
    }
}
