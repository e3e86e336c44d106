//! Syntax to [`Model`]: names are resolved, records flattened, and bodies turned into machines.

mod data;
mod expression;
mod flow;
mod locations;
mod property;
mod statement;
mod step;
mod structure;

use std::collections::BTreeSet;

use kindred_model::{
    EnumerationId, Feature, FeatureId, LocationId, MAX_PROCESSES, Machine, MachineId, Mark, Model, Process, Property,
    Requirement, VariableId,
};
use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::lexer::{Names, Symbol};
use super::parse::Vocabulary;
use super::syntax::{self, Item, Name, Proctype};
use super::{check_arguments, error, limits};
use data::{Record, Role, Stored};
use flow::Flow;

type Lowered<T> = Result<T, Diagnostic>;

/// What the names of a model mean. It outlives the reading, for the properties that come later.
#[derive(Debug, Default)]
pub struct Tables {
    /// Features of the feature model, which join the model's when a property mentions them.
    pub other_features: BTreeSet<String>,
    pub features: FxHashMap<Symbol, FeatureId>,
    /// It is there only for a model with attributes, sub-features or clones.
    pub feature_model: Option<std::sync::Arc<kindred_products::FeatureModel>>,
    /// The fields of each typedef that may describe a feature. `None` stands for `features` itself.
    outlines: FxHashMap<Option<Symbol>, Vec<structure::Field>>,
    /// The proctypes that have one process for each clone.
    cloned: FxHashMap<MachineId, structure::Cloned>,
    /// The first `@label` on each other proctype.
    watched: FxHashMap<MachineId, kindred_source::Span>,
    globals: FxHashMap<Symbol, Meaning>,
    enumerations: FxHashMap<Option<Symbol>, EnumerationId>,
    records: FxHashMap<Symbol, Record>,
    machines: FxHashMap<Symbol, MachineId>,
    /// For each machine, the first local variable of each name.
    locals: FxHashMap<(MachineId, Symbol), Stored>,
    flows: Vec<Flow>,
    properties: FxHashMap<String, Span>,
    unnamed_formulas: usize,
    unnamed_claims: usize,
    /// Against [`limits::STATE_VALUES`].
    state_values: usize,
    /// Against [`limits::MODEL_SIZE`].
    size: usize,
}

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Variable(Stored),
    Member(EnumerationId, i32),
}

/// Where the text being lowered stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Global,
    Process(MachineId),
    Property,
}

pub struct Lowerer<'a> {
    names: &'a Names,
    vocabulary: &'a Vocabulary,
    tables: &'a mut Tables,
    model: &'a mut Model,
    warnings: &'a mut Vec<Diagnostic>,
    context: Context,
    /// The position in `tables.flows` of the body being lowered.
    current: usize,
    /// The variables of each open block, innermost last.
    blocks: Vec<Block>,
    /// Whether the body has had a statement. A declaration after one is a step.
    has_started: bool,
    /// How many processes of this machine exist at the start, or 1 if that is more.
    copies: usize,
    /// Where a `run` inside an expression leaves its effect. `None` where it may not stand.
    spawns: Option<Vec<kindred_model::Effect>>,
    /// Each `run` with its number of values, to be checked when all proctypes are known.
    runs: Vec<(MachineId, usize, Span)>,
    sink: Option<VariableId>,
    in_monitor: bool,
}

impl Tables {
    pub fn is_global(&self, name: Symbol) -> bool {
        self.globals.contains_key(&name)
    }
}

#[derive(Default)]
struct Block {
    variables: FxHashMap<Symbol, Stored>,
    /// Counts the messages in the block's `for` loops over channels.
    counter: Option<VariableId>,
}

impl<'a> Lowerer<'a> {
    pub fn new(
        names: &'a Names,
        vocabulary: &'a Vocabulary,
        tables: &'a mut Tables,
        model: &'a mut Model,
        warnings: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self {
            names,
            vocabulary,
            tables,
            model,
            warnings,
            context: Context::Property,
            current: 0,
            blocks: Vec::new(),
            has_started: false,
            copies: 1,
            spawns: None,
            runs: Vec::new(),
            sink: None,
            in_monitor: false,
        }
    }

    pub fn program(&mut self, items: &[Item], file: Span) -> Lowered<()> {
        for item in items {
            if let Item::Proctype(proctype) = item {
                self.announce(proctype)?;
            }
        }
        let mut parameters = Vec::new();
        for item in items {
            (self.context, self.copies) = (Context::Global, 1);
            match item {
                Item::Features(names, structured) => {
                    names.iter().try_for_each(|&name| self.declare_feature(name))?;
                    self.declare_structured(structured)?;
                }
                Item::Mtype { name, members } => self.mtype(*name, members)?,
                Item::Typedef { name, fields } => {
                    self.typedef(*name, fields)?;
                    self.outline(Some(name.symbol), fields)?;
                }
                Item::Variables(declaration) => self.declare_all(declaration, Role::Initialised)?,
                Item::Proctype(proctype) => parameters.push(self.proctype(proctype)?),
                Item::Never { .. } | Item::Monitor(..) | Item::Ltl { .. } => {}
            }
        }
        for &(machine, given, span) in &self.runs {
            if self.tables.cloned.contains_key(&machine) {
                return Err(error(span, "this proctype has one process for each clone", "`run` another one"));
            }
            check_arguments(&self.model[machine].name, parameters[machine.index()], given, span)?;
        }
        for machine in (0..self.model.machines.len()).map(MachineId::new) {
            if let Some(cloned) = self.tables.cloned.get(&machine) {
                self.model.note_cloned(machine, &cloned.is_present);
            }
        }
        if self.model.processes.is_empty() {
            return Err(error(file, "the model starts no process", "add an `active proctype` or an `init`"));
        }
        self.properties(items)?;
        let accepts = self.model.machines.iter().flat_map(|machine| &machine.locations).any(|at| at.has(Mark::Accept))
            || self.model.monitors.iter().flat_map(|monitor| &monitor.locations).any(|at| at.accepts);
        if accepts && !items.iter().any(|item| matches!(item, Item::Never { .. })) {
            let name = std::iter::successors(Some("acceptance".to_owned()), |name| Some(format!("{name}_")))
                .find(|name| !self.tables.properties.contains_key(name))
                .unwrap_or_default();
            self.tables.properties.insert(name.clone(), file);
            self.model.properties.push(Property::new(name, Requirement::NoAcceptCycle));
        }
        Ok(())
    }

    /// Builds the locations of each machine that is new, or in which a property has named a new label.
    pub fn build_machines(&mut self) -> Lowered<()> {
        for (id, (flow, machine)) in self.tables.flows.iter_mut().zip(&mut self.model.machines).enumerate() {
            if flow.is_stale {
                let can_be_held_up = machine.provided.is_some() || self.vocabulary.has_priorities;
                (machine.locations, machine.start) =
                    flow.locations(self.names, can_be_held_up, &mut self.tables.size)?;
                if let Some(cloned) = self.tables.cloned.get(&MachineId::new(id)) {
                    machine.run_only_if(&cloned.is_present, true);
                }
            }
        }
        Ok(())
    }

    fn text(&self, name: Name) -> &'a str {
        &self.names[name.symbol]
    }

    fn declared_twice(&self, name: Name) -> Diagnostic {
        error(name.span, format!("`{}` is declared twice", self.text(name)), "rename one of them")
    }

    fn declare_feature(&mut self, name: Name) -> Lowered<()> {
        if self.tables.features.insert(name.symbol, FeatureId::new(self.model.features.len())).is_some() {
            return Err(self.declared_twice(name));
        }
        self.model.features.push(Feature { name: self.text(name).to_owned(), span: name.span });
        Ok(())
    }

    /// Makes a proctype and its labels known, since they may be used before they are defined.
    fn announce(&mut self, proctype: &Proctype) -> Lowered<()> {
        let name = proctype.name;
        if self.tables.machines.insert(name.symbol, MachineId::new(self.model.machines.len())).is_some() {
            return Err(self.declared_twice(name));
        }
        self.model.machines.push(empty_machine(self.text(name), name.span));
        self.tables.flows.push(Flow::new(&proctype.body.labels));
        Ok(())
    }

    /// Returns how many values a `run` must give it.
    fn proctype(&mut self, proctype: &Proctype) -> Lowered<usize> {
        let machine = self.tables.machines[&proctype.name.symbol];
        if let Some(instances) = &proctype.instances {
            let count = match &instances.kind {
                syntax::ExprKind::Clones { path, .. } => self.start_clones(machine, path)?,
                _ => self.bounded(instances, 0..=MAX_PROCESSES, "the number of processes")?,
            };
            let process = Process { machine, priority: self.priority(proctype.priority.as_ref())? };
            self.model.processes.extend(std::iter::repeat_n(process, count));
            let total = self.model.processes.len();
            limits::check(total, MAX_PROCESSES, instances.span, "the model starts too many processes", "processes")?;
            self.copies = count.max(1);
        }
        (self.context, self.current) = (Context::Process(machine), machine.index());
        self.blocks.push(Block::default());
        let first = self.model.variables.len();
        for declaration in &proctype.parameters {
            self.declare_all(declaration, Role::Parameter)?;
        }
        let values = self.model.variables[first..].iter().map(|variable| variable.elements()).sum();
        self.model[machine].provided = proctype.provided.as_ref().map(|test| self.expression(test)).transpose()?;
        self.body(&proctype.body)?;
        self.blocks.clear();
        Ok(values)
    }

    fn priority(&mut self, priority: Option<&syntax::Expr>) -> Lowered<u8> {
        priority.map_or(Ok(1), |priority| Ok(self.bounded(priority, 1..=255, "a priority")? as u8))
    }

    fn machine(&self, name: Name) -> Lowered<MachineId> {
        self.tables.machines.get(&name.symbol).copied().ok_or_else(|| {
            error(name.span, format!("unknown proctype `{}`", self.text(name)), "define it with `proctype`")
                .suggest(self.text(name), self.model.machines.iter().map(|machine| &*machine.name))
        })
    }

    fn flow(&mut self) -> &mut Flow {
        &mut self.tables.flows[self.current]
    }

    fn grow(&mut self, size: usize, span: Span) -> Lowered<()> {
        self.tables.size += size;
        limits::check_model_size(self.tables.size, span)
    }
}

fn empty_machine(name: &str, span: Span) -> Machine {
    Machine { name: name.to_owned(), locations: Vec::new(), start: LocationId::new(0), provided: None, span }
}
