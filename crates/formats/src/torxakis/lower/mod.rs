//! One `MODELDEF` as a machine, with the types and functions that it reaches.

mod connection;
mod process;
mod value;

use kindred_model::{
    ActionId, ActionKind, ActionType, Constructor, DataType, DataTypeId, DefinitionId, Enumeration, EnumerationId,
    Expr, Location, LocationId, Machine, MachineId, Model, Notation, Presentation, Process, Sort, Type,
};
use kindred_source::{Diagnostic, FileId, Span};
use rustc_hash::FxHashMap;

use super::syntax::{Declared, Definitions, ModelDefinition, Name};
use super::{Design, error};

const INT: Type = Type::unbounded(Sort::Integer);
const STRING: Type = Type::unbounded(Sort::Text);
/// Of all expressions and switches together, once `LET` and calls of processes are written out.
const MAX_SIZE: usize = 5_000_000;

type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone)]
struct Typed {
    expr: Expr,
    ty: Type,
    size: usize,
}

/// A later name hides an earlier one.
type Scope<'a> = Vec<(&'a str, Typed)>;

struct Lowerer<'a> {
    definitions: &'a Definitions,
    model: Model,
    types: FxHashMap<&'a str, Type>,
    /// By name.
    callees: FxHashMap<String, Vec<value::Callee>>,
    /// By position among the file's functions.
    functions: FxHashMap<usize, DefinitionId>,
    locations: Vec<Location>,
    size: usize,
}

fn unknown<'a>(what: &str, name: &Name, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let help = "define it; if another file does, join the files into one";
    error(name.span, format!("there is no {what} `{}`", name.text), help).suggest(&name.text, known)
}

fn unsupported(what: &str, span: Span) -> Diagnostic {
    error(span, format!("{what} is not supported"), "write the model as state automata or sequential processes")
}

pub fn design(definitions: &Definitions, chosen: &ModelDefinition, file: FileId) -> Lowered<Design> {
    let (model, types, callees, functions, locations, size) = Default::default();
    let mut lowerer = Lowerer { definitions, model, types, callees, functions, locations, size };
    lowerer.declare_types()?;
    lowerer.declare_callees()?;
    let channels: FxHashMap<&str, &Declared> =
        definitions.channels.iter().map(|it| (it.name.text.as_str(), it)).collect();
    let mut gates = FxHashMap::default();
    for (names, kind) in [(&chosen.inputs, ActionKind::Input), (&chosen.outputs, ActionKind::Output)] {
        for name in names {
            let channel =
                channels.get(name.text.as_str()).ok_or_else(|| unknown("channel", name, channels.keys().copied()))?;
            let parameters =
                channel.types.iter().map(|ty| Ok(("_".to_owned(), lowerer.ty(ty)?))).collect::<Lowered<_>>()?;
            if gates.insert(name.text.as_str(), ActionId::new(lowerer.model.actions.len())).is_some() {
                return Err(error(
                    name.span,
                    format!("`{}` is listed twice", name.text),
                    "a channel is an input or an output",
                ));
            }
            lowerer.model.actions.push(ActionType {
                name: name.text.clone(),
                kind,
                parameters,
                span: channel.name.span,
            });
        }
    }
    let start: LocationId = process::flatten(&mut lowerer, chosen, gates)?;
    let clients = definitions.connections.iter().filter(|connection| connection.is_client);
    let connections = clients.map(|it| (it.name.text.clone(), lowerer.connection(it))).collect();
    let Lowerer { model, locations, .. } = lowerer;
    let ends = locations.iter().filter(|location| location.edges.is_empty() && location.marks.is_empty());
    let warnings = ends.take(1).map(|location| {
        Diagnostic::warning(format!("nothing can happen in the state `{}`", location.names[0]))
            .label(location.span, "no switch leaves it")
            .help("a test ends there, and the system must stay silent")
    });
    let (warnings, span) = (warnings.collect(), Span { file, ..chosen.name.span });
    let model = Model {
        machines: vec![Machine { name: chosen.name.text.clone(), locations, start, provided: None, span }],
        processes: vec![Process { machine: MachineId::new(0), priority: 1 }],
        presentation: Presentation::Transitions,
        ..model
    };
    Ok(Design { model, connections, warnings })
}

impl<'a> Lowerer<'a> {
    fn spend(&mut self, size: usize, span: Span) -> Lowered<()> {
        self.size = self.size.saturating_add(size);
        if self.size <= MAX_SIZE {
            return Ok(());
        }
        Err(error(
            span,
            format!("written out, the model has more than {MAX_SIZE} parts"),
            "use functions in place of LET",
        ))
    }

    fn ty(&self, name: &Name) -> Lowered<Type> {
        if name.text == "Regex" {
            return Err(error(
                name.span,
                "a value of type Regex is not supported",
                "write the REGEX(…) where it is used",
            ));
        }
        self.types.get(name.text.as_str()).copied().ok_or_else(|| unknown("type", name, self.types.keys().copied()))
    }

    fn type_name(&self, ty: Type) -> &str {
        self.types.iter().find(|known| *known.1 == ty).map_or("?", |known| known.0)
    }

    fn typed_names(&self, declared: &[Declared]) -> Lowered<Vec<(String, Type)>> {
        let each = |Declared { name, types }: &Declared| match &types[..] {
            [ty] => Ok((name.text.clone(), self.ty(ty)?)),
            _ => Err(error(name.span, format!("`{}` needs one type", name.text), "write `name :: Int`")),
        };
        declared.iter().map(each).collect()
    }

    /// A type whose constructors have no fields is an enumeration, and so finite.
    fn declare_types(&mut self) -> Lowered<()> {
        self.types.extend([("Int", INT), ("Bool", Type::BOOLEAN), ("String", STRING)]);
        for (name, constructors) in &self.definitions.types {
            let ty = if constructors.iter().all(|constructor| constructor.1.is_empty()) {
                let (members, id) = (
                    constructors.iter().map(|it| it.0.text.clone()).zip(0..),
                    EnumerationId::new(self.model.enumerations.len()),
                );
                self.model.enumerations.push(Enumeration { name: name.text.clone(), members: members.collect() });
                Type::checked(0, constructors.len() as i32 - 1, Notation::Enumeration(id))
            } else {
                self.model.data_types.push(DataType { name: name.text.clone(), constructors: Vec::new() });
                Type::unbounded(Sort::Data(DataTypeId::new(self.model.data_types.len() - 1)))
            };
            if self.types.insert(&name.text, ty).is_some() {
                return Err(error(
                    name.span,
                    format!("the type `{}` is defined twice", name.text),
                    "rename one of them",
                ));
            }
        }
        for (name, constructors) in &self.definitions.types {
            if let Some(Sort::Data(id)) = self.ty(name)?.sort() {
                let each = |(name, fields): &(Name, Vec<Declared>)| {
                    Ok(Constructor { name: name.text.clone(), fields: self.typed_names(fields)? })
                };
                self.model[id].constructors = constructors.iter().map(each).collect::<Lowered<_>>()?;
            }
        }
        Ok(())
    }
}
