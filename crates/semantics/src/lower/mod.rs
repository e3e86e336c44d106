//! From a model to code. This is the one place that gives the model's constructs their meaning.

mod channel;
mod clocks;
mod dispatch;
mod effect;
mod enabled;
mod expr;
mod location;
mod monitor;
mod network;
mod rendezvous;

use indexmap::IndexSet;
use kindred_model::{Action, Edge, Expr, LocationId, Mark, Model, MonitorKind, Text};
use kindred_source::{Diagnostic, Span};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::{self, Independence, Liveness, Usage};
use crate::census::Census;
use crate::code::{Block, SiteId, Statement, Status, Temp};
use crate::interval::Interval;
use crate::layout::{Layout, too_large};
use crate::network::{Compiled, Operand, Probe, Test};
use crate::program::{Directory, Move, Options, Problem, ProblemKind, Program, Purpose, Site, Then};
use crate::value::Value;

/// Past this many places that emit a step, compiling would take more memory than a search should.
const MAX_SITES: usize = 2_000_000;
const MAX_SUCCESSOR_BYTES: usize = 256 << 20;

/// On whose behalf an expression is evaluated.
#[derive(Clone, Copy)]
struct Scope {
    instance: Option<usize>,
    sees_timeout: bool,
    /// Faults are ignored: the value is only shown, or only guides the search.
    is_lenient: bool,
}

impl Scope {
    const GLOBAL: Scope = Scope { instance: None, sees_timeout: false, is_lenient: false };

    fn of(instance: usize) -> Self {
        Self { instance: Some(instance), sees_timeout: true, is_lenient: false }
    }
}

/// An edge of an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    instance: usize,
    location: LocationId,
    edge: usize,
}

/// What has happened on the way to a place in the code.
#[derive(Clone)]
struct Path {
    moves: Vec<Move>,
    presence: Vec<Value>,
    end: Then,
    test: Test,
    operand: Option<Operand>,
}

impl Path {
    fn to(end: Then) -> Self {
        Self { moves: Vec::new(), presence: Vec::new(), end, test: Test::default(), operand: None }
    }

    fn site(self, then: Then) -> Site {
        Site { moves: self.moves, presence: self.presence, then, test: self.test, operand: self.operand }
    }
}

/// A location of an instance, and whether it is inside an indivisible step.
type Entry = (usize, LocationId, bool);

struct Lowering<'m, 'a> {
    model: &'m Model,
    options: Options<'a>,
    layout: &'a Layout,
    usage: &'a Usage,
    liveness: &'a Liveness,
    /// By instance, or empty if moves are not reordered.
    independence: Vec<Independence>,
    receivers: rendezvous::Receivers,
    scope: Scope,
    /// The entries that a record can be left at, which therefore need code.
    entries: IndexSet<Entry, FxBuildHasher>,
    can_move: FxHashMap<(usize, bool), Value>,
    /// How many evaluations of `can_move` are under way.
    can_move_depth: usize,
    /// Whether `timeout` is taken as true, to ask what could move then.
    assumes_timeout: bool,
    /// Whether a `Choose` has been made that no deferred routine holds yet.
    has_choice: bool,
    temps: u32,
    sites: Vec<Site>,
    deferred: Vec<Block>,
    problems: IndexSet<Problem, FxBuildHasher>,
    texts: Vec<&'m [Text]>,
    /// The values of the enclosing `Let` expressions.
    named: FxHashMap<u32, Value>,
    is_network: bool,
    compiled: Compiled,
    /// In a network: the instances' locations that an atomic step may go on from.
    mid_step: FxHashSet<(usize, LocationId)>,
    /// The routines that take the edges which synchronise.
    joins: Vec<Block>,
    /// The most notes in one record.
    most_notes: u32,
    /// Whether reading a clock gives its number. Otherwise that is refused.
    numbers_clocks: bool,
    refusal: Option<Diagnostic>,
}

/// With probes, even an empty list of them, it is lowered as a network.
pub fn lower<'m>(
    model: &'m Model,
    census: &Census,
    options: Options,
    probes: Option<&[Probe]>,
) -> Result<Program<'m>, Diagnostic> {
    model.require_finite()?;
    options.watched.iter().flatten().try_for_each(Expr::require_finite)?;
    // Monitors read their channel variables between the steps of any process, as properties do.
    let events = model.monitors.iter().flat_map(|monitor| &monitor.locations).flat_map(|location| &location.events);
    let observed = [options.watched, &[events.map(|event| event.channel.clone()).collect()]].concat();
    let probed = || probes.into_iter().flatten().flat_map(|probe| probe.value.iter().chain([&probe.condition]));
    probed().try_for_each(Expr::require_finite)?;
    let usage = Usage::new(model, observed.iter().flatten().chain(probed()));
    let forgets = matches!(options.purpose, Purpose::Forgetful | Purpose::Reduced);
    let liveness = Liveness::new(model, &usage, &observed, forgets);
    let mut layout = Layout::new(model, census, &usage, &liveness)?;
    let mut lowering = Lowering {
        model,
        options,
        layout: &layout,
        usage: &usage,
        liveness: &liveness,
        independence: Vec::new(),
        receivers: Default::default(),
        scope: Scope::GLOBAL,
        entries: IndexSet::default(),
        can_move: FxHashMap::default(),
        can_move_depth: 0,
        assumes_timeout: false,
        has_choice: false,
        temps: 1,
        sites: vec![Path::to(Then::Stop).site(Then::Stop)],
        deferred: vec![Block::default()],
        problems: IndexSet::default(),
        texts: Vec::new(),
        named: FxHashMap::default(),
        is_network: probes.is_some(),
        compiled: Compiled::default(),
        mid_step: FxHashSet::default(),
        joins: Vec::new(),
        most_notes: 0,
        numbers_clocks: false,
        refusal: None,
    };
    if lowering.is_network {
        network::require_supported(model, &usage)?;
        lowering.prepare_network();
    }
    lowering.receivers = lowering.index_receivers();
    if options.purpose == Purpose::Reduced && !usage.sees_every_move {
        lowering.independence =
            analysis::independence(model, &usage, &liveness, &layout, options.watched, &mut lowering);
    }
    lowering.deferred[0] = lowering.initial_states();
    let mut routines = lowering.move_routines()?;
    let (loners, may_spin) = lowering.loners();
    routines.extend([loners, lowering.at_rest()]);
    let mut watched = Vec::new();
    for group in options.watched {
        let conditions: Vec<Value> =
            group.iter().map(|expr| lowering.within(Scope::GLOBAL, |this| this.value(expr))).collect();
        watched.push(conditions.clone());
        routines.push(lowering.report(conditions));
    }
    if let Some(probes) = probes {
        lowering.add_network_routines(&mut routines, probes);
    }

    let Lowering { temps, sites, deferred, problems, texts, compiled, most_notes, refusal, .. } = lowering;
    refusal.map_or(Ok(()), Err)?;
    layout.words += most_notes.div_ceil(2) as usize;
    let together = routines.iter().map(Block::most_records).sum();
    let most_records = deferred.iter().map(Block::most_records).fold(together, usize::max);
    if most_records * layout.words * 8 > MAX_SUCCESSOR_BYTES {
        return Err(too_large(
            model,
            format!("the successors of one state need more than {} MiB", MAX_SUCCESSOR_BYTES >> 20),
        ));
    }
    Ok(Program {
        model,
        directory: Directory { processes: layout.slots.len() },
        layout,
        most_records,
        routines,
        deferred,
        sites,
        watched,
        problems: problems.into_iter().collect(),
        texts,
        temps: temps as usize,
        has_timeout: usage.has_timeout,
        may_spin,
        network: compiled,
        #[cfg(feature = "native")]
        native: Default::default(),
    })
}

impl<'m> Lowering<'m, '_> {
    fn within<R>(&mut self, scope: Scope, lower: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = lower(self);
        self.scope = outer;
        result
    }

    /// Lowers on behalf of another process, in the same step.
    fn as_instance<R>(&mut self, instance: usize, lower: impl FnOnce(&mut Self) -> R) -> R {
        self.within(Scope { instance: Some(instance), ..self.scope }, lower)
    }

    fn edges(&self, instance: usize, location: LocationId) -> &'m [Edge] {
        &self.model[self.layout.instances[instance].machine][location].edges
    }

    fn edge(&self, origin: Origin) -> &'m Edge {
        &self.edges(origin.instance, origin.location)[origin.edge]
    }

    fn status(&mut self, kind: ProblemKind, span: Span) -> Status {
        if self.scope.is_lenient {
            return Status::FINE;
        }
        let position = self.problems.insert_full(Problem { kind, span }).0 as u32;
        Status((position + 1) | if kind.is_fault() { Status::FAULT } else { 0 })
    }

    fn raise(&mut self, kind: ProblemKind, span: Span) -> Value {
        Value::raise(self.status(kind, span))
    }

    fn temp(&mut self) -> Temp {
        self.temps += 1;
        Temp(self.temps - 1)
    }

    /// Evaluates a value now, for use later.
    fn bind(&mut self, block: &mut Block, value: Value) -> Value {
        if value.constant().is_some() {
            return value;
        }
        let (temp, range) = (self.temp(), value.range);
        self.has_choice |= value.is_featured;
        block.push(if value.is_featured { Statement::Choose(temp, value) } else { Statement::Let(temp, value) });
        Value::temp(temp, range)
    }

    /// Makes a value fit for a statement, in which nothing may differ by product.
    fn settle(&mut self, block: &mut Block, value: Value) -> Value {
        if value.is_featured { self.bind(block, value) } else { value }
    }

    fn emit(&mut self, block: &mut Block, path: &Path, then: Then) {
        block.push(Statement::Emit(SiteId(self.sites.len() as u32)));
        self.sites.push(path.clone().site(then));
    }

    /// Builds code that uses no temporary from outside. If it has to choose by product, it is deferred.
    fn deferrable(&mut self, path: &Path, build: impl FnOnce(&mut Self) -> Block) -> Block {
        let outer = std::mem::take(&mut self.has_choice);
        let block = build(self);
        if !std::mem::replace(&mut self.has_choice, outer) {
            return block;
        }
        let (mut call, path) = (Block::default(), Path { moves: Vec::new(), ..path.clone() });
        self.emit(&mut call, &path, Then::Defer(self.deferred.len() as u32));
        self.deferred.push(block);
        call
    }

    /// Runs `body` if the condition holds, and emits the path if testing it faults.
    fn guarded(&mut self, condition: Value, path: &Path, body: Block, otherwise: Block) -> Block {
        let (mut block, mut tested) = (Block::default(), Block::default());
        let is_fallible = condition.is_fallible;
        let condition = if is_fallible { self.bind(&mut block, condition) } else { self.settle(&mut block, condition) };
        tested.when(condition, body, otherwise);
        self.unless_faulted(&mut block, is_fallible, path, tested);
        block
    }

    fn unless_faulted(&mut self, block: &mut Block, may_have: bool, path: &Path, rest: Block) {
        if !may_have {
            return block.append(rest);
        }
        let mut fault = Block::default();
        self.emit(&mut fault, path, path.end);
        block.when(Value::faulted(), fault, rest);
    }

    fn move_routines(&mut self) -> Result<Vec<Block>, Diagnostic> {
        let processes = self.layout.slots.len();
        let mut arms: Vec<Vec<Block>> = std::iter::repeat_with(Vec::new).take(2 * processes).collect();
        let mut next = 0;
        while let Some(&(instance, location, is_indivisible)) = self.entries.get_index(next) {
            next += 1;
            let running = &self.layout.instances[instance];
            let (arms, counter) = (
                &mut arms[running.process + usize::from(is_indivisible) * processes],
                running.counter_at(location) as usize,
            );
            if arms.len() <= counter {
                arms.resize_with(counter + 1, Block::default);
            }
            arms[counter] = self.within(Scope::of(instance), |this| this.location(instance, location, is_indivisible));
            if self.sites.len() > MAX_SITES {
                let error = Diagnostic::error(format!("the model has more than {MAX_SITES} different steps"));
                let error =
                    error.label(self.model[running.machine].span, "counting each process and each rendezvous pair");
                return Err(error.help("use fewer processes, or channels that fewer of them share"));
            }
        }
        Ok(arms.into_iter().enumerate().map(|(routine, arms)| self.by_location(routine % processes, arms)).collect())
    }

    fn by_location(&self, process: usize, arms: Vec<Block>) -> Block {
        let is_needed = arms.iter().any(|arm| !arm.0.is_empty());
        Block(Vec::from_iter(is_needed.then(|| Statement::Switch(self.counter(process), arms))))
    }

    fn report(&mut self, conditions: Vec<Value>) -> Block {
        let mut block = Block::default();
        for (position, condition) in conditions.into_iter().enumerate() {
            let mut path = Path::to(Then::Report(position as u32));
            let condition = condition.split_presence(&mut path.presence);
            block.append(self.deferrable(&path, |this| {
                let mut body = Block::default();
                this.emit(&mut body, &path, path.end);
                this.guarded(condition, &path, body, Block::default())
            }));
        }
        block
    }

    fn at_rest(&mut self) -> Block {
        self.report(vec![self.rests()])
    }

    /// Whether having no step is no deadlock.
    fn rests(&self) -> Value {
        let rests = |process: usize| {
            let ended = self.layout.slots[process].instances.clone().map(|instance| self.at_mark(instance, Mark::End));
            self.counter(process).not().or(Value::any(ended))
        };
        let waits = self.any_monitor_at(|kind, location| kind == MonitorKind::Required && !location.is_end);
        let is_left_waiting =
            waits.and(Value::any((0..self.layout.slots.len()).take(1).map(|first| self.counter(first))));
        Value::all((0..self.layout.slots.len()).map(rests)).and(is_left_waiting.not())
    }

    fn loners(&mut self) -> (Block, Option<Vec<bool>>) {
        let mut may_spin = vec![false; self.layout.slots.len()];
        let mut conditions = vec![Vec::new(); may_spin.len()];
        for (instance, location, is_indivisible) in self.entries.clone() {
            let Some(facts) = self.independence.get(instance) else { break };
            if is_indivisible || !facts.moves_alone[location.index()] {
                continue;
            }
            let running = &self.layout.instances[instance];
            may_spin[running.process] |= facts.may_spin;
            let edges = self.edges(instance, location).iter();
            let scope = Scope { is_lenient: true, ..Scope::of(instance) };
            let settled = self.within(scope, |this| Value::all(edges.map(|edge| this.is_settled(&edge.action))));
            if !settled.is_featured {
                conditions[running.process].push(self.is_at(instance, location).and(settled));
            }
        }
        let is_needed = conditions.iter().any(|conditions| !conditions.is_empty());
        (self.report(conditions.into_iter().map(Value::any).collect()), is_needed.then_some(may_spin))
    }
}

impl analysis::Process for Lowering<'_, '_> {
    fn channel_ids(&mut self, instance: Option<usize>, channel: &Expr) -> Interval {
        self.within(Scope { instance, ..Scope::GLOBAL }, |this| this.value(channel).range)
    }

    fn can_fault(&mut self, instance: usize, edge: &Edge) -> bool {
        debug_assert!(matches!(edge.action, Action::Internal));
        self.within(Scope::of(instance), |this| {
            edge.guard.iter().any(|guard| this.value(guard).is_fallible)
                || edge.effects.iter().any(|it| this.effect_can_fault(it))
        })
    }
}
