//! Register automata in the XML of the Automata Wiki, as RALib, Tomte and Koral write it.

use kindred_model::{
    ActionId, ActionKind, ActionType, BinaryOp, DataOp, Edge, Expr, ExprKind, Initial, Label, Location, LocationId,
    Machine, MachineId, Model, Parameter, Place, Presentation, Process, Segment, Sort, Type, UnaryOp, Variable,
    VariableId,
};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use roxmltree::Node;
use rustc_hash::FxHashMap;

use crate::kin::syntax::{self, NodeKind};
use crate::syntax::error;
use crate::updates::{in_sequence, read as value_of, spare_variable};
use crate::xml;

const ROOT: &str = "register-automaton";
const FRESH: &str = "__fresh__";

pub fn is_register_automaton(text: &str) -> bool {
    xml::root_name(text) == Some(ROOT)
}

/// With their types.
type Values = FxHashMap<String, (Expr, Type)>;

struct Reader {
    file: FileId,
    model: Model,
    /// The registers and the constants.
    values: Values,
    inputs: FxHashMap<String, ActionId>,
    outputs: FxHashMap<String, ActionId>,
    locations: FxHashMap<String, LocationId>,
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn listed<'a, 'x>(node: Node<'a, 'x>, list: &'static str, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    children(node, list).flat_map(move |list| children(list, name))
}

/// A comment can cut the text in pieces.
fn text(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|piece| piece.text()).collect::<String>().trim().to_owned()
}

fn ty(node: Node) -> Type {
    let is_dense = node.attribute("type").is_some_and(|name| name.eq_ignore_ascii_case("double"));
    Type::unbounded(if is_dense { Sort::Rational } else { Sort::Integer })
}

fn find<'a, T>(known: &'a FxHashMap<String, T>, what: &str, name: &str, span: Span) -> Result<&'a T, Diagnostic> {
    known.get(name).ok_or_else(|| {
        error(span, format!("there is no {what} `{name}`"), "declare it")
            .suggest(name, known.keys().map(String::as_str))
    })
}

fn declare<T>(known: &mut FxHashMap<String, T>, name: &str, value: T, span: Span) -> Result<(), Diagnostic> {
    let twice = |_| Err(error(span, format!("`{name}` is declared twice"), "rename one of them"));
    known.insert(name.to_owned(), value).map_or(Ok(()), twice)
}

/// Guards are written as a part of `.kin` is. `locals` hide `values`.
fn expression(text: &str, [locals, values]: [&Values; 2], span: Span) -> Result<Expr, Diagnostic> {
    fn lower(node: &syntax::Node, scope: [&Values; 2], span: Span) -> Result<Expr, Diagnostic> {
        use BinaryOp::*;
        let operand = |node| lower(node, scope, span);
        Ok(match &node.kind {
            NodeKind::Number(digits) if digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
                let large = |_| Expr::data(DataOp::Number(digits.clone()), Vec::new(), span);
                digits.parse().map_or_else(large, |value| Expr::constant(value, span))
            }
            NodeKind::Truth(value) => Expr::constant((*value).into(), span),
            NodeKind::Name(name) => {
                let known = scope[0]
                    .get(name)
                    .map_or_else(|| find(scope[1], "register, constant or parameter", name, span), Ok)?;
                Expr { span, ..known.0.clone() }
            }
            // RALib names registers by paths.
            NodeKind::Member(whole, last) if let NodeKind::Name(first) = &whole.kind => {
                lower(&syntax::Node { kind: NodeKind::Name(format!("{first}.{}", last.text)), span }, scope, span)?
            }
            NodeKind::Unary(op @ (UnaryOp::Not | UnaryOp::Negate), inner) => Expr::unary(*op, operand(inner)?),
            NodeKind::Binary(
                op @ (And | Or | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Add | Subtract),
                left,
                right,
            ) => Expr::binary(*op, operand(left)?, operand(right)?),
            _ => {
                return Err(error(
                    span,
                    "this is no guard or value",
                    "use names, numbers, comparisons, `&&`, `||`, `+` and `-`",
                ));
            }
        })
    }
    let relocate = |fault: Diagnostic| error(span, fault.message, fault.help.unwrap_or_default());
    let node = crate::kin::parse::expression(text, Span::new(span.file, 0..text.len())).map_err(relocate)?;
    lower(&node, [locals, values], span)
}

/// Recurses over the nesting of guards, so call it on a deep stack.
pub fn read(sources: &Sources, file: FileId) -> Result<Model, Diagnostic> {
    let document = xml::parse(file, &sources[file].text)?;
    let (root, (values, inputs, outputs, locations)) = (document.root_element(), Default::default());
    let mut reader = Reader { file, model: Model::default(), values, inputs, outputs, locations };
    let span = reader.span(root);
    if !root.has_tag_name(ROOT) {
        return Err(error(span, "this is no register automaton", format!("its root element would be `{ROOT}`")));
    }
    reader.alphabet(root)?;
    reader.data(root)?;
    let (mut places, mut starts) = (Vec::new(), Vec::new());
    for node in listed(root, "locations", "location") {
        let (name, span, id) = (reader.attribute(node, "name")?, reader.span(node), LocationId::new(places.len()));
        declare(&mut reader.locations, name, id, span)?;
        starts.extend(node.attribute("initial").is_some_and(|it| it.eq_ignore_ascii_case("true")).then_some(id));
        places.push(Location { names: vec![name.to_owned()], span, ..Location::default() });
    }
    let [start] = starts[..] else {
        let message = format!("the automaton has {} initial locations", starts.len());
        return Err(error(span, message, "give exactly one `initial=\"true\"`"));
    };
    let turns = reader.turns(root, start)?;
    for node in listed(root, "transitions", "transition") {
        let source = reader.location(node, "from")?.index();
        places[source].edges.push(reader.transition(node, turns[source])?);
    }
    let name = sources[file].path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Model {
        machines: vec![Machine { name, locations: places, start, provided: None, span }],
        processes: vec![Process { machine: MachineId::new(0), priority: 1 }],
        presentation: Presentation::Transitions,
        ..reader.model
    })
}

impl Reader {
    fn span(&self, node: Node) -> Span {
        Span::new(self.file, node.range())
    }

    fn attribute<'a>(&self, node: Node<'a, '_>, name: &str) -> Result<&'a str, Diagnostic> {
        let missing = || error(self.span(node), format!("this `{}` has no `{name}`", node.tag_name().name()), "add it");
        node.attribute(name).map(str::trim).ok_or_else(missing)
    }

    fn location(&self, node: Node, attribute: &str) -> Result<LocationId, Diagnostic> {
        find(&self.locations, "location", self.attribute(node, attribute)?, self.span(node)).copied()
    }

    fn alphabet(&mut self, root: Node) -> Result<(), Diagnostic> {
        for (list, kind) in [("inputs", ActionKind::Input), ("outputs", ActionKind::Output)] {
            for node in children(root, "alphabet").flat_map(|alphabet| listed(alphabet, list, "symbol")) {
                let (name, span) = (self.attribute(node, "name")?, self.span(node));
                let parameter = |node: Node| (node.attribute("name").unwrap_or("_").to_owned(), ty(node));
                let parameters = children(node, "param").map(parameter).collect();
                let known = if kind == ActionKind::Input { &mut self.inputs } else { &mut self.outputs };
                declare(known, name, ActionId::new(self.model.actions.len()), span)?;
                self.model.actions.push(ActionType { name: name.to_owned(), kind, parameters, span });
            }
        }
        Ok(())
    }

    fn data(&mut self, root: Node) -> Result<(), Diagnostic> {
        for node in listed(root, "constants", "constant").chain(listed(root, "globals", "variable")) {
            let (name, span, nothing) = (self.attribute(node, "name")?, self.span(node), Values::default());
            let first = Some(text(node)).filter(|text| !text.is_empty()).unwrap_or("0".into());
            let mut value = expression(&first, [&nothing, &self.values], span)?;
            if node.has_tag_name("variable") {
                let (path, variable) = (
                    vec![Segment { name: name.to_owned(), length: None }],
                    VariableId::new(self.model.variables.len()),
                );
                let initial = Initial::Values(vec![value]);
                self.model.variables.push(Variable { path, ty: ty(node), owner: None, initial, scratch: false, span });
                value = value_of(Place { variable, indices: Vec::new(), span });
            }
            declare(&mut self.values, name, (value, ty(node)), span)?;
        }
        Ok(())
    }

    /// By location: whether an input, and whether an output, can be due there if the two alternate from the start.
    fn turns(&self, root: Node, start: LocationId) -> Result<Vec<[bool; 2]>, Diagnostic> {
        let mut targets = vec![Vec::new(); self.locations.len()];
        for node in listed(root, "transitions", "transition") {
            targets[self.location(node, "from")?.index()].push(self.location(node, "to")?.index());
        }
        let (mut turns, mut waiting) = (vec![[false; 2]; targets.len()], vec![(start.index(), 0)]);
        while let Some((location, turn)) = waiting.pop() {
            if !std::mem::replace(&mut turns[location][turn], true) {
                waiting.extend(targets[location].iter().map(|&target| (target, 1 - turn)));
            }
        }
        Ok(turns)
    }

    /// As in RALib, a symbol that is both an input and an output is the one whose turn it is.
    fn action(&self, node: Node, turns: [bool; 2]) -> Result<ActionId, Diagnostic> {
        let (name, span) = (self.attribute(node, "symbol")?, self.span(node));
        match (self.inputs.get(name), self.outputs.get(name), turns) {
            (Some(_), Some(_), [true, true]) => {
                let message = format!("`{name}` could be the input or the output of that name");
                Err(error(span, message, "let inputs and outputs alternate, or rename one of them"))
            }
            (None, Some(&action), _) | (_, Some(&action), [false, true]) | (Some(&action), ..) => Ok(action),
            (None, None, _) => {
                let known = self.model.actions.iter().map(|action| action.name.as_str());
                Err(error(span, format!("there is no symbol `{name}`"), "declare it").suggest(name, known))
            }
        }
    }

    fn transition(&mut self, node: Node, turns: [bool; 2]) -> Result<Edge, Diagnostic> {
        let span = self.span(node);
        let mut edge = Edge::skip(self.location(node, "to")?, span);
        let action = self.action(node, turns)?;
        let ActionType { name, kind, parameters: declared, .. } = &self.model[action];
        let names: Vec<&str> = match node.attribute("params").filter(|names| !names.trim().is_empty()) {
            Some(names) => names.split(',').map(str::trim).collect(),
            None => declared.iter().map(|parameter| parameter.0.as_str()).collect(),
        };
        if names.len() != declared.len() {
            let message = format!("`{name}` has {} parameters, not {}", declared.len(), names.len());
            return Err(error(span, message, "compare this with the alphabet"));
        }
        let (mut locals, mut received) = (Values::default(), Vec::new());
        let choose = |edge: &mut Edge, parameter| {
            edge.parameters.push(parameter);
            Expr::new(ExprKind::Parameter(edge.parameters.len() - 1), span)
        };
        for (&name, &(_, ty)) in names.iter().zip(declared) {
            let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
            if *kind == ActionKind::Input || is_name && !self.values.contains_key(name) && !locals.contains_key(name) {
                received.push(choose(&mut edge, Parameter::new(name, ty)));
                locals.insert(name.to_owned(), (received[received.len() - 1].clone(), ty));
            }
        }
        let mut conditions = Vec::new();
        for guard in children(node, "guard").filter(|guard| !text(*guard).is_empty()) {
            conditions.push(expression(&text(guard), [&locals, &self.values], self.span(guard))?);
        }
        let (mut assignments, mut afterwards) = (Vec::new(), locals.clone());
        for assignment in listed(node, "assignments", "assign") {
            let (name, span) = (self.attribute(assignment, "to")?, self.span(assignment));
            let (Expr { kind: ExprKind::Read(place), .. }, ty) = find(&self.values, "register", name, span)? else {
                return Err(error(span, format!("`{name}` is a constant"), "declare it among the globals"));
            };
            let value = if text(assignment) == FRESH {
                let fresh = choose(&mut edge, Parameter { is_fresh: true, ..Parameter::new(name, *ty) });
                let mut held: Vec<&Expr> = self.values.values().filter(|it| it.1 == *ty).map(|it| &it.0).collect();
                held.sort_by_key(|value| value.span);
                conditions
                    .extend(held.into_iter().map(|old| Expr::binary(BinaryOp::NotEqual, fresh.clone(), old.clone())));
                fresh
            } else {
                expression(&text(assignment), [&locals, &self.values], span)?
            };
            afterwards.insert(name.to_owned(), (value.clone(), *ty));
            assignments.push((Place { span, ..place.clone() }, *ty, value));
        }
        // An output carries the values that the registers have after its assignments.
        let sent = names.iter().map(|name| expression(name, [&afterwards, &self.values], span));
        let arguments = if *kind == ActionKind::Input { received } else { sent.collect::<Result<_, _>>()? };
        edge.label = Some(Label { action, arguments });
        edge.guard = conditions.into_iter().reduce(|left, right| Expr::binary(BinaryOp::And, left, right));
        edge.effects = in_sequence(assignments, &mut |ty| spare_variable(&mut self.model, ty, span));
        Ok(edge)
    }
}
