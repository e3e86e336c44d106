//! Syntax to a [`Model`]: names are looked up, types checked, and functions and loops written out.

mod attribute;
mod call;
mod chance;
mod declare;
mod expression;
mod machine;
mod network;
mod property;
mod scalar;
mod statement;
mod term;
mod transition;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kindred_model::{ActionId, ConstructorId, DefinitionId, MachineId, Model, Presentation, Type, VariableId};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::syntax::{self, Item, Name, Node};
use super::{error, gathered, parse};
use machine::MachineNames;
use term::{Shape, Term};

/// Of all expressions together, in nodes, once functions and loops are written out.
const MAX_SIZE: usize = 5_000_000;

type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone)]
enum Meaning {
    Value(Term),
    Feature,
    Type(Shape),
    Constructor(ConstructorId),
    Function(Arc<syntax::Function>),
    Machine(MachineId),
    /// Its declaration has a fault, which is reported already.
    Faulty,
}

/// With the place of each declaration.
type Names = FxHashMap<String, (Meaning, Span)>;

/// Where an expression stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Setting {
    #[default]
    Behaviour,
    Bridge,
    Property,
}

#[derive(Default)]
pub struct Lowerer {
    pub model: Model,
    pub warnings: Vec<Diagnostic>,
    pub feature_model: Option<(FileId, FeatureModel)>,
    errors: Vec<Diagnostic>,
    globals: Names,
    /// Of every name in the file, to tell one that is declared too late from one that never is.
    later: FxHashMap<String, Span>,
    actions: FxHashMap<String, Option<ActionId>>,
    features: FxHashMap<String, usize>,
    /// The feature model, for its attributes, sub-features and clones.
    structure: Arc<FeatureModel>,
    /// Holds the members of attributes that the text does not declare.
    implied_enumeration: Option<kindred_model::EnumerationId>,
    machines: Vec<MachineNames>,
    definitions: FxHashMap<String, DefinitionId>,
    overrides: FxHashMap<String, Node>,
    wraps: bool,
    size: AtomicUsize,
    /// The machine whose text this is.
    machine: Option<MachineId>,
    setting: Setting,
    /// Parameters, and the names that `for` and `let` give.
    bound: Vec<(Name, Term)>,
    /// The functions that are being written out.
    calls: Vec<String>,
    /// This machine's variables for values that last one transition, and how many of each type are in use.
    spares: FxHashMap<Type, (Vec<VariableId>, usize)>,
}

/// An error that only follows from another.
fn echo() -> Diagnostic {
    Diagnostic::error("")
}

fn twice(name: &Name, first: Span) -> Diagnostic {
    error(name.span, format!("`{}` is declared twice", name.text), "again here", "rename one of them")
        .label(first, "first here")
}

fn check_count(name: &str, wanted: usize, given: usize, span: Span) -> Lowered<()> {
    if wanted == given {
        return Ok(());
    }
    let message = format!("`{name}` takes {wanted} value{}, not {given}", if wanted == 1 { "" } else { "s" });
    Err(error(span, message, format!("expected {wanted}"), "compare this with its declaration"))
}

fn whole(sources: &Sources, file: FileId) -> Span {
    Span::new(file, 0..sources[file].text.len())
}

impl Lowerer {
    pub fn file(&mut self, sources: &mut Sources, file: FileId, constants: &[(String, String)]) -> Lowered<()> {
        let items = parse::items(&sources[file].text, whole(sources, file))?;
        for (name, value) in constants {
            let file = sources.add(format!("--const {name}"), value);
            self.overrides.insert(name.clone(), parse::expression(&sources[file].text, whole(sources, file))?);
        }
        self.model.presentation = Presentation::StateMachines;
        let has_machine = items.iter().any(|item| matches!(item, Item::Machine(_)));
        self.items(sources, items)?;
        if let Some((name, _)) = constants.iter().find(|(name, _)| self.overrides.contains_key(name)) {
            let error = Diagnostic::error(format!("the model has no constant `{name}`")).help("leave out this --const");
            return Err(error.suggest(name, self.globals.keys().map(String::as_str).filter(|it| it != name)));
        }
        if !has_machine || self.model.processes.is_empty() {
            let help = "add `machine Name { state First { … } }`";
            return Err(error(Span::new(file, 0..0), "the model has no machine that runs", "in this file", help));
        }
        Ok(())
    }

    pub fn property_file(&mut self, sources: &mut Sources, file: FileId) -> Lowered<()> {
        let items = parse::items(&sources[file].text, whole(sources, file))?;
        if !items.iter().all(|item| matches!(item, Item::Property(_) | Item::Constant(..) | Item::Function(_))) {
            let message = "a file of properties holds only `property`, `const` and `fn`";
            return Err(error(Span::new(file, 0..0), message, "this one has more", "move the rest into the model"));
        }
        self.items(sources, items)
    }

    fn items(&mut self, sources: &mut Sources, items: Vec<Item>) -> Lowered<()> {
        self.wraps |= items.iter().any(|item| matches!(item, Item::WrappingArithmetic));
        self.foresee(sources, &items)?;
        let (mut machines, mut functions, mut properties) = (Vec::new(), Vec::new(), Vec::new());
        let mut costs = Vec::new();
        for item in items {
            match item {
                Item::Cost(name, value) => {
                    self.declare_cost(&name);
                    costs.extend(value.map(|value| (name, value)));
                }
                Item::Machine(machine) => machines.push(machine),
                Item::Property(property) => properties.push(property),
                Item::Function(function) => {
                    let function = Arc::new(function);
                    self.declare(&function.signature.name, Ok(Meaning::Function(function.clone())));
                    functions.push(function);
                }
                other => self.declaration(&other),
            }
        }
        machines.iter().for_each(|machine| self.declare_machine(machine));
        for function in functions {
            let checked = self.check_function(&function);
            if self.noted(checked).is_none() {
                self.globals.insert(function.signature.name.text.clone(), (Meaning::Faulty, function.body.span));
            }
        }
        self.rank_machines(&machines);
        self.machine_bodies(&machines);
        for (name, value) in &costs {
            let lowered = self.state_cost(name, value);
            self.noted(lowered);
        }
        for property in &properties {
            let lowered = self.property(sources, property);
            self.noted(lowered);
        }
        gathered(std::mem::take(&mut self.errors))
    }

    /// Keeps an error for later, so that one run finds several.
    fn noted<T>(&mut self, result: Lowered<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    fn spend(&self, size: usize, span: Span) -> Lowered<()> {
        let size = size.min(MAX_SIZE + 1);
        let before = self.size.fetch_add(size, Ordering::Relaxed);
        if before + size <= MAX_SIZE {
            return Ok(());
        }
        let message = format!("written out, the model has more than {MAX_SIZE} parts");
        let help = "use shorter loops and arrays, or functions that repeat their arguments less";
        Err(if before > MAX_SIZE { echo() } else { error(span, message, "the limit is passed here", help) })
    }

    fn local_names(&self) -> Option<&Names> {
        self.machine.filter(|_| self.calls.is_empty()).map(|machine| &self.machines[machine.index()].names)
    }

    fn find(&self, name: &str) -> Option<(Meaning, Span)> {
        let bound = self.bound.iter().rev().find(|bound| bound.0.text == name);
        let declared = || self.local_names().and_then(|names| names.get(name)).or(self.globals.get(name)).cloned();
        bound.map(|(name, term)| (Meaning::Value(term.clone()), name.span)).or_else(declared)
    }

    fn unknown(&self, what: &str, name: &str, span: Span, help: &str) -> Diagnostic {
        if let Some(&declared) = self.later.get(name).filter(|_| !self.globals.contains_key(name)) {
            let error = error(span, format!("`{name}` is used before it is declared"), "used here", "move it up");
            return error.label(declared, "declared here");
        }
        let declared = self.globals.keys().chain(self.local_names().into_iter().flat_map(Names::keys));
        let known = declared.chain(self.bound.iter().map(|bound| &bound.0.text)).map(String::as_str);
        let error = error(span, format!("there is no {what} `{name}`"), "not declared", help);
        let mut owners = self.machines.iter().zip(&self.model.machines);
        match owners.find(|(names, _)| names.names.contains_key(name) || names.states.contains_key(name)) {
            Some((_, machine)) => error.help(format!("the machine `{0}` has one: write `{0}.{name}`", machine.name)),
            None => error.suggest(name, known.chain(call::BUILT_IN)),
        }
    }

    /// Declares a name in the machine at hand, or else globally.
    fn declare(&mut self, name: &Name, meaning: Lowered<Meaning>) {
        let meaning = self.noted(meaning).unwrap_or(Meaning::Faulty);
        if let Some((_, first)) = self.find(&name.text) {
            return self.errors.push(twice(name, first));
        }
        let names = self.machine.map_or(&mut self.globals, |machine| &mut self.machines[machine.index()].names);
        names.insert(name.text.clone(), (meaning, name.span));
    }

    /// Gives a name to a value until the end of the enclosing [`scoped`](Self::scoped).
    fn bind(&mut self, name: &Name, term: Term) -> Lowered<()> {
        // A function cannot see what it would hide, as it may be written before it.
        let is_hidden = |found: &(Meaning, Span)| self.calls.is_empty() && matches!(found.0, Meaning::Value(_));
        if let Some((_, first)) = self.find(&name.text).filter(|found| name.text != "_" && is_hidden(found)) {
            return Err(twice(name, first));
        }
        self.bound.push((name.clone(), term));
        Ok(())
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let bound = self.bound.len();
        let result = lower(self);
        self.bound.truncate(bound);
        result
    }
}
