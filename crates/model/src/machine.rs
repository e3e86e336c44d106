//! Machines: locations and the edges between them.
//!
//! A *move* is one process taking one enabled edge, or two taking a rendezvous. A *step* is a move
//! and those that [`Control`] ties to it. Only the states between steps are seen by properties.
//!
//! A fault, while testing an edge or taking it, counts as a step that has no successor. A state with
//! no step is a deadlock unless every process is at a location marked [`Mark::End`].

use kindred_source::Span;

use crate::{Chance, Cost, Expr, ExprKind, Label, LocationId, MachineId, Parameter, Pattern, Place, Selection};

#[derive(Clone, Debug)]
pub struct Machine {
    pub name: String,
    pub locations: Vec<Location>,
    pub start: LocationId,
    /// A guard on every edge, except those that follow an [indivisible](Control::Indivisible) one.
    /// Process priorities apply to the same edges.
    pub provided: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub names: Vec<String>,
    pub marks: Vec<Mark>,
    /// What [`ExprKind::LocationNumber`](crate::ExprKind::LocationNumber) gives.
    pub number: i32,
    /// A process can be here only while it holds. It makes the model [timed](crate::Model::is_timed).
    pub invariant: Option<Expr>,
    pub edges: Vec<Edge>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Staying here for ever is no deadlock.
    End,
    Accept,
    Progress,
    /// No time passes while a process is here.
    Urgent,
    /// Urgent, and each step must move a process that is at such a location.
    Committed,
    /// In a timed model, a process can start here instead of at [`Machine::start`].
    Start,
}

/// Enabled when no edge that it yields to is, its guard holds, and its action can run; tested in that order,
/// except for a [late part of the guard](Edge::guard_parts).
#[derive(Clone, Debug)]
pub struct Edge {
    /// Positions of earlier edges of the same location: this is `else`, an escape or an ordered choice.
    ///
    /// A rendezvous send is enabled if a receiver is ready. A rendezvous receive never is on its own:
    /// it yields only to receives that can take the same offer, and only such receives yield to it.
    pub yields_to: Vec<usize>,
    /// The edge stands for one copy for each choice of their values.
    pub parameters: Vec<Parameter>,
    pub guard: Option<Expr>,
    /// In the copy for one received value: how many conjuncts at the end of the guard [wait](Edge::guard_parts) for it.
    pub late_conjuncts: usize,
    pub action: Action,
    /// With none, the edge is silent.
    pub label: Option<Label>,
    /// Run in order after the action; in a rendezvous the sender's first.
    pub effects: Vec<Effect>,
    pub target: LocationId,
    pub control: Control,
    /// Only questions about probabilities and costs look at this and the next.
    pub chance: Option<Box<Chance>>,
    pub costs: Vec<Cost>,
    /// The statement as the user wrote it, which a trace shows.
    pub span: Span,
}

/// Sending or receiving another number of fields than the channel has is a fault.
#[derive(Clone, Debug)]
pub enum Action {
    Internal,
    /// On a rendezvous channel, one move together with a matching receive of another process.
    Send {
        channel: Expr,
        values: Vec<Expr>,
        placement: Placement,
    },
    Receive {
        channel: Expr,
        patterns: Vec<Pattern>,
        selection: Selection,
        keeps_message: bool,
    },
    /// Only as part of a [`Synchronisation`](crate::Synchronisation) with a party at this port.
    Join(Expr),
    /// Removes the process, and so has no use for a target. Only the one with the highest id can.
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Tail,
    /// Before the first message that is greater, comparing field by field.
    Sorted,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Assign(Place, Expr),
    /// A false condition is a violation, and the run goes on.
    Assert(Expr),
    /// Starts a process with the next free id, which goes to `id`.
    Spawn {
        machine: MachineId,
        arguments: Vec<Expr>,
        priority: u8,
        id: Option<Place>,
    },
    /// Keeps the low eight bits, and does nothing if there is no such process.
    SetPriority {
        process: Expr,
        priority: Expr,
    },
    /// Shown in simulations and traces. A search does not evaluate it.
    Print(Vec<Text>),
}

#[derive(Clone, Debug)]
pub enum Text {
    Literal(String),
    Decimal(Expr),
    Unsigned(Expr),
    Octal(Expr),
    Hexadecimal(Expr),
    Character(Expr),
    Member(crate::EnumerationId, Expr),
}

/// Who moves after an edge. After a rendezvous, the receiver's edge decides and the sender's does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Control {
    /// The step ends.
    Release,
    /// The same process goes on if it has an enabled edge; otherwise the step ends. If it can go on
    /// for ever, that counts as a step back to the state in which the step began.
    Atomic,
    /// The same process must go on, without a rendezvous. Blocking, or going on for ever, is a fault.
    Indivisible,
}

/// Each of the `rivals`, with the edges to test before it when asking whether any of them is enabled. What a rival
/// yields to needs no test if all of that is among the rivals, which keeps a chain of `else` linear.
pub fn contenders<'e>(edges: &'e [Edge], rivals: &'e [usize]) -> impl Iterator<Item = (usize, &'e [usize])> {
    let has_all_earlier = rivals.iter().max().is_none_or(|&last| rivals.len() == last + 1);
    rivals.iter().map(move |&rival| {
        let own = &edges[rival].yields_to[..];
        let is_covered = has_all_earlier || rivals.starts_with(own) || own.iter().all(|edge| rivals.contains(edge));
        (rival, if is_covered { &[] } else { own })
    })
}

impl Location {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }
}

impl Edge {
    /// An edge that is always enabled and does nothing.
    pub fn skip(target: LocationId, span: Span) -> Self {
        Self {
            yields_to: Vec::new(),
            parameters: Vec::new(),
            guard: None,
            late_conjuncts: 0,
            action: Action::Internal,
            label: None,
            effects: Vec::new(),
            target,
            control: Control::Release,
            chance: None,
            costs: Vec::new(),
            span,
        }
    }

    /// The conditions to test before the action, and after it. From its first use of a received value, a guard is put
    /// off where it may fault, so that a value which was never sent causes no fault.
    pub fn guard_parts(&self) -> [Vec<&Expr>; 2] {
        let (Some(guard), Action::Receive { patterns, .. }) = (&self.guard, &self.action) else {
            return [self.guard.iter().collect(), Vec::new()];
        };
        let position = |kind: &ExprKind| if let ExprKind::Parameter(position) = *kind { Some(position) } else { None };
        let received: Vec<usize> =
            patterns.iter().flat_map(Pattern::expressions).filter_map(|value| position(&value.kind)).collect();
        let uses_message = |part: &&Expr| part.contains(|kind| position(kind).is_some_and(|it| received.contains(&it)));
        let mut early = guard.conjuncts();
        let first = early.iter().position(uses_message).unwrap_or(early.len().saturating_sub(self.late_conjuncts));
        let late = early.split_off(first + early[first..].iter().take_while(|part| !part.may_fault()).count());
        [early, late]
    }

    /// The expressions that it evaluates in a search.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let mut all: Vec<&Expr> = self.guard.iter().collect();
        match &self.action {
            Action::Send { channel, values, .. } => all.extend(values.iter().chain([channel])),
            Action::Receive { channel, patterns, .. } => {
                all.extend(patterns.iter().flat_map(Pattern::expressions).chain([channel]));
            }
            Action::Join(port) => all.push(port),
            Action::Internal | Action::Exit => {}
        }
        for effect in &self.effects {
            match effect {
                Effect::Assign(place, value) => all.extend(place.indices.iter().chain([value])),
                Effect::Assert(condition) => all.push(condition),
                Effect::Spawn { arguments, id, .. } => {
                    all.extend(arguments.iter().chain(id.iter().flat_map(|place| &place.indices)));
                }
                Effect::SetPriority { process, priority } => all.extend([process, priority]),
                Effect::Print(_) => {}
            }
        }
        all.into_iter()
    }

    /// The places that it stores in.
    pub fn writes(&self) -> impl Iterator<Item = &Place> {
        let patterns = if let Action::Receive { patterns, .. } = &self.action { &patterns[..] } else { &[] };
        let received =
            patterns.iter().filter_map(|pattern| if let Pattern::Store(place) = pattern { Some(place) } else { None });
        received.chain(self.effects.iter().filter_map(|effect| match effect {
            Effect::Assign(place, _) | Effect::Spawn { id: Some(place), .. } => Some(place),
            _ => None,
        }))
    }

    /// The expressions that it only shows.
    pub fn printed(&self) -> impl Iterator<Item = &Expr> {
        let texts =
            self.effects.iter().filter_map(|effect| if let Effect::Print(texts) = effect { Some(texts) } else { None });
        texts.flatten().filter_map(Text::argument)
    }
}

impl Text {
    /// The expression that it shows.
    pub fn argument(&self) -> Option<&Expr> {
        match self {
            Text::Literal(_) => None,
            Text::Decimal(expr)
            | Text::Unsigned(expr)
            | Text::Octal(expr)
            | Text::Hexadecimal(expr)
            | Text::Character(expr)
            | Text::Member(_, expr) => Some(expr),
        }
    }
}
