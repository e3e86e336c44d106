//! Variables, modules and rewards.

use kindred_model::{
    Action, ActionId, ActionKind, ActionType, BinaryOp, Chance, Edge, Effect, Expr, Initial, Label, Location,
    LocationId, MAX_PROCESSES, Machine, MachineId, Notation, Occasion, Place, Process, Real, Reward, Rewards, Type,
    Variable, VariableId,
};
use kindred_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fraction::size;
use super::integer::{chosen, folded, out_of_range};
use super::{Lowered, Lowerer, Meaning, twice};
use crate::prism::error;
use crate::prism::syntax::{self, Body, Command, File, Kind, Name, Node, Sort};
use crate::updates::in_sequence;

type Renaming = FxHashMap<String, String>;

struct Module<'f> {
    name: &'f Name,
    variables: &'f [syntax::Variable],
    commands: &'f [Command],
    renaming: Renaming,
}

/// What the commands need to know of each other and of the variables.
#[derive(Default)]
struct Shared {
    /// By variable: its module, and its range if that depends on features.
    variables: Vec<(Option<usize>, Option<[Expr; 2]>)>,
    /// The module that writes a global in the commands of an action.
    writers: FxHashMap<(ActionId, VariableId), usize>,
    spares: FxHashMap<Type, Vec<VariableId>>,
}

fn modules(file: &File) -> Lowered<Vec<Module<'_>>> {
    let mut all: Vec<Module> = Vec::new();
    let formulas: FxHashSet<&String> = file.formulas.iter().map(|(name, _)| &name.text).collect();
    for (name, body) in &file.modules {
        if let Some(first) = all.iter().find(|module| module.name.text == name.text) {
            return Err(twice(name, first.name.span));
        }
        if all.len() == MAX_PROCESSES {
            return Err(error(
                name.span,
                format!("there are more than {MAX_PROCESSES} modules"),
                "from here on",
                "join some",
            ));
        }
        let (mut body, mut renaming) = (body, Renaming::default());
        for _ in 0..MAX_PROCESSES {
            let Body::Renamed(base, pairs) = body else { break };
            let mut earlier = Renaming::default();
            for (old, new) in pairs {
                if formulas.contains(&old.text) {
                    let (message, found) =
                        (format!("the formula `{}` cannot be renamed", old.text), "written out first");
                    return Err(error(old.span, message, found, "rename the variables that it reads"));
                }
                if earlier.insert(old.text.clone(), renaming.get(&new.text).unwrap_or(&new.text).clone()).is_some() {
                    return Err(error(old.span, format!("`{}` is renamed twice", old.text), "again here", "keep one"));
                }
            }
            renaming.extend(earlier);
            let missing =
                || error(base.span, format!("there is no module `{}`", base.text), "not declared", "declare it");
            body = &file.modules.iter().find(|module| module.0.text == base.text).ok_or_else(missing)?.1;
        }
        let Body::Written(variables, commands) = body else {
            return Err(error(name.span, format!("`{}` is a copy of itself", name.text), "here", "break the cycle"));
        };
        all.push(Module { name, variables, commands, renaming });
    }
    Ok(all)
}

fn conjuncts<'n>(node: &'n Node, all: &mut Vec<&'n Node>) {
    match &node.kind {
        Kind::All(nodes) => nodes.iter().for_each(|node| conjuncts(node, all)),
        _ => all.push(node),
    }
}

fn within(value: &Expr, [low, high]: [Expr; 2]) -> Expr {
    let at_most = |left, right| folded(BinaryOp::LessOrEqual, left, right);
    folded(BinaryOp::And, at_most(low, value.clone()), at_most(value.clone(), high))
}

impl Lowerer {
    pub(super) fn behaviour(&mut self, file: &File) -> Lowered<()> {
        let (modules, mut shared) = (modules(file)?, Shared::default());
        let globals = file.globals.iter().map(|variable| (None, variable));
        let locals =
            modules.iter().enumerate().flat_map(|(index, it)| it.variables.iter().map(move |it| (Some(index), it)));
        let variables: Vec<_> = globals.chain(locals).collect();
        for (position, &(owner, variable)) in variables.iter().enumerate() {
            let renamed = owner
                .and_then(|owner| Some((modules[owner].renaming.get(&variable.name.text)?, modules[owner].name.span)));
            let name = renamed.map_or_else(|| variable.name.clone(), |(text, span)| Name { text: text.clone(), span });
            self.declare(&name, Meaning::Variable(VariableId::new(position)))?;
            self.model.declare(Variable::scalar(name.text, Type::BOOLEAN, None, variable.name.span));
        }
        for (position, &(owner, variable)) in variables.iter().enumerate() {
            self.renaming = owner.map(|owner| modules[owner].renaming.clone()).unwrap_or_default();
            let range =
                self.constantly(|this| this.variable(VariableId::new(position), variable, file.initial.is_some()))?;
            shared.variables.push((owner, range));
        }
        for (index, module) in modules.iter().enumerate() {
            self.renaming.clone_from(&module.renaming);
            let mut edges = Vec::new();
            for (position, command) in module.commands.iter().enumerate() {
                edges.extend(self.command(command, (index, position), &mut shared)?);
            }
            let Name { text: name, span } = module.name.clone();
            let locations = vec![Location { edges, span, ..Location::default() }];
            self.model.machines.push(Machine { name, locations, start: LocationId::new(0), provided: None, span });
            self.model.processes.push(Process { machine: MachineId::new(index), priority: 1 });
        }
        self.renaming.clear();
        if let Some(initial) = &file.initial {
            let mut nodes = Vec::new();
            conjuncts(initial, &mut nodes);
            let mut conditions =
                nodes.into_iter().map(|it| self.scalar(it, Sort::Bool)).collect::<Lowered<Vec<_>>>()?;
            for (position, (_, range)) in shared.variables.into_iter().enumerate() {
                conditions
                    .extend(range.map(|range| within(&Expr::read(VariableId::new(position), initial.span), range)));
            }
            self.model.markov.initial = Some(conditions);
        }
        file.rewards.iter().try_for_each(|(name, items)| self.rewards(name.as_ref(), items))
    }

    /// Gives the range, if it depends on features.
    fn variable(&mut self, id: VariableId, variable: &syntax::Variable, is_free: bool) -> Lowered<Option<[Expr; 2]>> {
        let (span, mut featured) = (variable.name.span, None);
        let mut start = Expr::constant(0, span);
        if let Some([low, high]) = &variable.range {
            let ends = [self.scalar(low, Sort::Int)?, self.scalar(high, Sort::Int)?];
            let (min, max) = (self.range(&ends[0]).0 as i32, self.range(&ends[1]).1 as i32);
            if min > max {
                return Err(error(
                    low.span.to(high.span),
                    "this range is empty",
                    format!("from {min} to {max}"),
                    "put the lower end first",
                ));
            }
            self.model[id].ty = Type::checked(min, max, Notation::Number);
            start = if is_free { Expr::constant(min, span) } else { ends[0].clone() };
            featured = Some(ends).filter(|ends| ends.iter().any(|end| end.as_constant().is_none()));
        } else if variable.sort == Sort::Int {
            if is_free {
                return Err(error(
                    span,
                    "`init … endinit` needs a range for each variable",
                    "this has none",
                    "give it one",
                ));
            }
            self.model[id].ty = Type::checked(i32::MIN, i32::MAX, Notation::Number);
        }
        if let Some(node) = &variable.initial {
            if is_free {
                return Err(error(node.span, "the model has `init … endinit` too", "this start", "move it there"));
            }
            start = self.scalar(node, variable.sort)?;
            let Type { min, max, .. } = self.model[id].ty;
            if let Some(value) = start.as_constant().filter(|value| !(min..=max).contains(value)) {
                let help = format!("its range is [{min}..{max}]");
                return Err(error(node.span, "a variable starts outside its range", format!("this is {value}"), help));
            }
        }
        let start = if is_free { start } else { self.bounded(start, featured.as_ref(), span)? };
        self.model[id].initial = Initial::Values(vec![start]);
        Ok(featured)
    }

    fn bounded(&mut self, value: Expr, range: Option<&[Expr; 2]>, span: Span) -> Lowered<Expr> {
        let Some(range) = range else { return Ok(value) };
        self.spend(range.iter().map(size).sum(), span)?;
        Ok(self.sharing(value, |_, value| chosen(within(&value, range.clone()), value, out_of_range(span))))
    }

    fn action(&mut self, name: &Name) -> ActionId {
        let (text, next) = (self.renamed(&name.text), ActionId::new(self.actions.len()));
        *self.actions.entry(text.clone()).or_insert_with(|| {
            self.model.actions.push(ActionType {
                name: text,
                kind: ActionKind::Plain,
                parameters: Vec::new(),
                span: name.span,
            });
            next
        })
    }

    fn command(
        &mut self,
        command: &Command,
        (module, position): (usize, usize),
        shared: &mut Shared,
    ) -> Lowered<Vec<Edge>> {
        let (action, span) = (command.action.as_ref().map(|name| self.action(name)), command.span);
        let (guard, mut edges) = (self.scalar(&command.guard, Sort::Bool)?, Vec::new());
        self.spend(size(&guard) * command.branches.len(), span)?;
        for branch in &command.branches {
            let weight = branch.weight.as_ref().map_or(Ok(Real::Constant(1.into())), |node| self.real(node))?;
            let mut assignments: Vec<(Place, Type, Expr)> = Vec::new();
            for (name, value) in &branch.updates {
                let variable = self.written(name, module, action, shared)?;
                if assignments.iter().any(|earlier| earlier.0.variable == variable) {
                    return Err(error(
                        name.span,
                        format!("`{}` is updated twice", name.text),
                        "again here",
                        "keep one",
                    ));
                }
                let (ty, span) = (self.model[variable].ty, name.span.to(value.span));
                let value = self.scalar(value, if ty == Type::BOOLEAN { Sort::Bool } else { Sort::Int })?;
                let value = self.bounded(value, shared.variables[variable.index()].1.as_ref(), span)?;
                assignments.push((Place::of(variable, span), ty, Expr { span, ..value }));
            }
            edges.push(Edge {
                guard: Some(guard.clone()),
                action: action.map_or(Action::Internal, |it| Action::Join(Expr::constant(it.index() as i32, span))),
                label: action.map(|action| Label { action, arguments: Vec::new() }),
                effects: self.at_once(assignments, span, shared),
                chance: Some(Chance { command: position, instance: 0, weight }.into()),
                ..Edge::skip(LocationId::new(0), span)
            });
        }
        Ok(edges)
    }

    fn written(
        &self,
        name: &Name,
        module: usize,
        action: Option<ActionId>,
        shared: &mut Shared,
    ) -> Lowered<VariableId> {
        let text = self.renamed(&name.text);
        let refuse = |why: &str, help| Err(error(name.span, format!("`{text}` {why}"), "updated here", help));
        let Some(&(Meaning::Variable(variable), _)) = self.names.get(&text) else {
            return refuse("is no variable", "declare it in this module");
        };
        match (shared.variables[variable.index()].0, action) {
            (Some(owner), _) if owner != module => refuse("belongs to another module", "declare it with `global`"),
            (None, Some(action)) if *shared.writers.entry((action, variable)).or_insert(module) != module => {
                refuse("is updated by two modules in the same action", "let only one of them update it")
            }
            _ => Ok(variable),
        }
    }

    fn at_once(&mut self, mut assignments: Vec<(Place, Type, Expr)>, span: Span, shared: &mut Shared) -> Vec<Effect> {
        // Constants go last, where they need no spare.
        assignments.sort_by_key(|(_, _, value)| value.as_constant().is_some());
        let mut used: Vec<(VariableId, Type)> = Vec::new();
        let mut effects = in_sequence(assignments, &mut |ty| {
            let (spares, next) = (shared.spares.entry(ty).or_default(), used.iter().filter(|it| it.1 == ty).count());
            if next == spares.len() {
                let initial = Initial::Values(vec![Expr::constant(ty.min, span)]);
                spares.push(self.model.declare(Variable {
                    initial,
                    scratch: true,
                    ..Variable::scalar("", ty, None, span)
                }));
            }
            used.push((spares[next], ty));
            Place::of(spares[next], span)
        });
        effects.extend(
            used.into_iter().map(|(spare, ty)| Effect::Assign(Place::of(spare, span), Expr::constant(ty.min, span))),
        );
        effects
    }

    fn rewards(&mut self, name: Option<&Name>, written: &[syntax::Reward]) -> Lowered<()> {
        if let Some(name) = name.filter(|name| self.model.markov.rewards.iter().any(|it| it.name == name.text)) {
            return Err(error(
                name.span,
                format!("there are rewards \"{}\" already", name.text),
                "again here",
                "rename them",
            ));
        }
        let mut items = Vec::new();
        for syntax::Reward { action, guard, value } in written {
            let occasion = match action {
                None => Occasion::State,
                Some(Some(name)) if !self.actions.contains_key(&name.text) => {
                    let error = error(
                        name.span,
                        format!("no command has the action `{}`", name.text),
                        "here",
                        "remove this reward",
                    );
                    return Err(error.suggest(&name.text, self.actions.keys().map(String::as_str)));
                }
                Some(name) => Occasion::Step(name.as_ref().map(|name| self.action(name))),
            };
            let span = guard.span.to(value.span);
            items.push(Reward { occasion, guard: self.scalar(guard, Sort::Bool)?, value: self.real(value)?, span });
        }
        self.model.markov.rewards.push(Rewards { name: name.map(|name| name.text.clone()).unwrap_or_default(), items });
        Ok(())
    }
}
