//! A compiled model.

use std::fmt;
use std::ops::Range;

use kindred_model::{Edge, Expr, LocationId, MachineId, Model, Text};
use kindred_source::{Diagnostic, Span};

use crate::census::Census;
use crate::code::Block;
use crate::layout::Layout;
use crate::network::{Compiled, Operand, Probe, Test};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The graph exactly as the model defines it.
    Exact,
    /// States that differ only in values that cannot matter are one. Every property is kept.
    Forgetful,
    /// Also leaves out orders of independent moves. Keeps failures, deadlocks, and the properties
    /// of the watched expressions that do not count steps or assume fairness.
    Reduced,
    /// The exact graph one move at a time, with its output.
    Walk,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub purpose: Purpose,
    /// Groups of conditions that [`Stepper::observe`](crate::Stepper::observe) can evaluate.
    pub watched: &'a [Vec<Expr>],
    /// By feature: its value, if all products agree on it.
    pub fixed_features: &'a [Option<bool>],
}

/// One process takes one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub process: usize,
    pub machine: MachineId,
    pub location: LocationId,
    pub edge: usize,
}

impl Move {
    pub fn edge(self, model: &Model) -> &Edge {
        &model[self.machine][self.location].edges[self.edge]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub kind: ProblemKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    Assertion,
    Monitor,
    IndexOutOfRange,
    DivisionByZero,
    ValueOutOfRange,
    ClockOutOfRange,
    NoSuchChannel,
    WrongFieldCount,
    PollOfRendezvous,
    TooManyProcesses,
    CircularEnabled,
    BlockedInIndivisible,
    EndlessIndivisible,
}

impl ProblemKind {
    /// A fault ends the run. After the others it goes on.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Assertion | Self::Monitor)
    }
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Assertion => "assertion failed",
            Self::Monitor => "event trace violated",
            Self::IndexOutOfRange => "array index out of range",
            Self::DivisionByZero => "division by zero",
            Self::ValueOutOfRange => "value outside its type",
            Self::ClockOutOfRange => "value out of range for a clock",
            Self::NoSuchChannel => "channel not set, or ended with its process",
            Self::WrongFieldCount => "wrong number of message fields",
            Self::PollOfRendezvous => "poll of a rendezvous channel",
            Self::TooManyProcesses => "too many processes",
            Self::CircularEnabled => "`enabled` depends on itself",
            Self::BlockedInIndivisible => "blocked inside an indivisible step",
            Self::EndlessIndivisible => "endless loop inside an indivisible step",
        })
    }
}

/// A place in the code that emits records. One path leads to it, so it knows the moves made.
#[derive(Debug)]
pub struct Site {
    pub moves: Vec<Move>,
    /// Conditions on the product alone, which the code has not tested.
    pub presence: Vec<Value>,
    pub then: Then,
    /// In a network: what the clocks must satisfy, and a port or a probed value.
    pub test: Test,
    pub operand: Option<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Stop,
    Continue(Holder),
    /// Nothing has been done yet: this routine does it, once for each value that features give.
    Defer(u32),
    /// The condition at this position is true.
    Report(u32),
    /// An edge is ready to synchronise. The routine at this position among the joins takes it.
    Offer(u32),
}

/// The process that keeps control in the middle of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Holder {
    pub process: u8,
    pub is_indivisible: bool,
}

/// The order of the routines: each process's moves, its moves in an indivisible step, then the rest.
#[derive(Clone, Copy, Debug)]
pub struct Directory {
    pub processes: usize,
}

impl Directory {
    pub fn all_moves(self) -> Range<usize> {
        0..self.processes
    }

    pub fn moves(self, holder: Holder) -> usize {
        usize::from(holder.process) + if holder.is_indivisible { self.processes } else { 0 }
    }

    /// Reports the processes that can move alone.
    pub fn loners(self) -> usize {
        2 * self.processes
    }

    /// Reports if every process may stay where it is.
    pub fn at_rest(self) -> usize {
        2 * self.processes + 1
    }

    pub fn watch(self, group: usize) -> usize {
        2 * self.processes + 2 + group
    }
}

pub struct Program<'m> {
    pub(crate) model: &'m Model,
    pub(crate) layout: Layout,
    pub(crate) directory: Directory,
    pub(crate) routines: Vec<Block>,
    /// Routines that are only interpreted. The first makes the initial states.
    pub(crate) deferred: Vec<Block>,
    /// The most records that the routines of a directory, or one deferred routine, append.
    pub(crate) most_records: usize,
    /// The first stands for a step that never ends.
    pub(crate) sites: Vec<Site>,
    /// By group.
    pub(crate) watched: Vec<Vec<Value>>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) texts: Vec<&'m [Text]>,
    pub(crate) temps: usize,
    pub(crate) has_timeout: bool,
    /// By process, if any can move alone: whether it could do so for ever.
    pub(crate) may_spin: Option<Vec<bool>>,
    pub(crate) network: Compiled,
    #[cfg(feature = "native")]
    pub(crate) native: std::sync::OnceLock<Option<crate::native::Native>>,
}

impl<'m> Program<'m> {
    pub fn compile(model: &'m Model, census: &Census, options: Options) -> Result<Self, Diagnostic> {
        if model.is_timed() {
            return Err(Diagnostic::error("this cannot be done with a timed model")
                .help("`check`, `explore` without -o, `simulate` and `replay` can follow its clocks"));
        }
        if model.markov.has_modules {
            return Err(Diagnostic::error("this cannot be done with a PRISM model")
                .help("`check` and `explore` without -o can follow its probabilities"));
        }
        crate::lower::lower(model, census, options, None)
    }

    /// Compiles a model with clocks or synchronisations, for a [`Network`](crate::Network).
    pub fn compile_network(
        model: &'m Model,
        fixed_features: &[Option<bool>],
        probes: &[Probe],
    ) -> Result<Self, Diagnostic> {
        let options = Options { purpose: Purpose::Exact, watched: &[], fixed_features };
        crate::lower::lower(model, &Census::new(model), options, Some(probes))
    }

    pub fn model(&self) -> &'m Model {
        self.model
    }

    /// The moves of each place in the code that lists steps, in the order of [`Stepper::site`](crate::Stepper::site).
    pub fn sites(&self) -> impl Iterator<Item = &[Move]> {
        self.sites.iter().map(|site| &site.moves[..])
    }

    /// The length of a state.
    pub fn words(&self) -> usize {
        self.layout.words
    }

    /// Process ids are below this.
    pub fn processes(&self) -> usize {
        self.directory.processes
    }

    /// About how many states must be expanded for native code to repay its compilation.
    pub fn native_break_even(&self) -> u64 {
        5_000 + 40 * self.routines.iter().map(Block::size).sum::<u64>()
    }

    /// One expansion runs at most one part in so many of the code.
    pub fn sparseness(&self) -> u64 {
        let total = |measure: fn(&Block) -> u64| self.routines.iter().map(measure).sum::<u64>().max(1);
        total(Block::size) / total(Block::length)
    }

    /// Compiles to native code, which steppers use from their next [`clear`](crate::Stepper::clear) on.
    /// Where that is not possible, they go on interpreting.
    pub fn go_native(&self) {
        #[cfg(feature = "native")]
        self.native.get_or_init(|| crate::native::Native::compile(&self.routines, self.words()));
    }
}
