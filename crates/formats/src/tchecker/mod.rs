//! TChecker's `.tck` files. Their expressions are a part of UPPAAL's, and so are read and lowered as those.

mod statement;

use indexmap::IndexMap;
use kindred_model::{
    Action, BinaryOp, Edge, Expr, Location, LocationId, MachineId, Mark, Notation, Party, Quorum, Synchronisation, Type,
};
use kindred_source::{Diagnostic, FileId, Severity, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::uppaal::lexer::Code;
use crate::uppaal::lower::{Class, Entity, Kind, Lowered, Lowerer, Reference, is_at, joined};
use crate::uppaal::parse::Parser;
use crate::uppaal::syntax::Name;
use crate::uppaal::{Automata, error, flow};

const MOST_ELEMENTS: i32 = 1 << 20;

/// Each kind of declaration, and its fields.
const FORMS: [&str; 8] = [
    "system:NAME",
    "event:NAME",
    "clock:SIZE:NAME",
    "int:SIZE:MIN:MAX:INIT:NAME",
    "process:NAME",
    "location:PROCESS:NAME",
    "edge:PROCESS:FROM:TO:EVENT",
    "sync:PROCESS@EVENT:PROCESS@EVENT...",
];

struct Reader<'t> {
    file: FileId,
    text: &'t str,
    lowerer: Lowerer,
    warnings: Vec<Diagnostic>,
    events: FxHashSet<&'t str>,
    processes: FxHashMap<&'t str, MachineId>,
    locations: FxHashMap<(MachineId, &'t str), LocationId>,
    started: FxHashSet<MachineId>,
    labels: IndexMap<&'t str, Vec<Expr>>,
    /// A process and an event that some synchronisation names. Its position is its port.
    ports: indexmap::IndexSet<(MachineId, &'t str)>,
    /// The event of each edge, which is known to synchronise only at the end.
    edges: Vec<(MachineId, LocationId, usize, &'t str)>,
}

pub fn read(sources: &Sources, file: FileId) -> Result<Automata, Diagnostic> {
    let (text, (warnings, events, processes, locations, started, labels, ports, edges)) =
        (&*sources[file].text, Default::default());
    let mut reader = Reader {
        file,
        text,
        lowerer: Lowerer::new(),
        warnings,
        events,
        processes,
        locations,
        started,
        labels,
        ports,
        edges,
    };
    for (position, line) in declarations(text).enumerate() {
        if (position == 0) != (line.split(':').next().map(str::trim) == Some("system")) {
            return Err(error(
                reader.span(line),
                "a TChecker file names its system once, at the start",
                "begin with `system:NAME`",
            ));
        }
        reader.declaration(line)?;
    }
    reader.finish()
}

/// Each is a line without its comment. Attributes may go on over more lines.
fn declarations(mut rest: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::from_fn(move || {
        let end = |from: usize| rest[from..].find(['#', '\n']).map_or(rest.len(), |length| from + length);
        let close = rest[..end(0)].find('{').and_then(|open| Some(open + 1 + rest[open + 1..].find(['{', '}', '#'])?));
        let (line, after) = rest.split_at(end(close.filter(|&at| rest[at..].starts_with('}')).unwrap_or(0)));
        let next = after.split_once('\n').map_or("", |(_, next)| next);
        (!std::mem::replace(&mut rest, next).is_empty()).then_some(line.trim())
    });
    all.filter(|line| !line.is_empty())
}

impl<'t> Reader<'t> {
    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start..start + part.len())
    }

    fn name(&self, part: &str) -> Lowered<Name> {
        let is_name = !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it));
        let name = is_name.then(|| Name { text: part.to_owned(), span: self.span(part) });
        name.ok_or_else(|| error(self.span(part), "this is no name", "use letters, digits, `_` and `.`"))
    }

    fn unknown<'a>(&self, what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
        error(self.span(name), format!("there is no {what} `{name}`"), "declare it on an earlier line")
            .suggest(name, known)
    }

    fn process(&self, name: &str) -> Lowered<MachineId> {
        self.processes.get(name).copied().ok_or_else(|| self.unknown("process", name, self.processes.keys().copied()))
    }

    fn event(&self, name: &'t str) -> Lowered<&'t str> {
        self.events
            .contains(name)
            .then_some(name)
            .ok_or_else(|| self.unknown("event", name, self.events.iter().copied()))
    }

    fn location(&self, process: MachineId, name: &'t str) -> Lowered<LocationId> {
        let known = self.locations.keys().filter(|key| key.0 == process).map(|key| key.1);
        self.locations.get(&(process, name)).copied().ok_or_else(|| self.unknown("location", name, known))
    }

    fn parser(&self, value: &str) -> Lowered<Parser> {
        Parser::new(&Code::plain(value, self.span(value)))
    }

    /// Adds a condition to those that were given before.
    fn conjoin(&mut self, all: &mut Option<Expr>, value: &str) -> Lowered<()> {
        let more = self.lowerer.conjunction(&self.parser(value)?.whole(Parser::terms)?)?;
        *all = joined(BinaryOp::And, all.take().into_iter().chain(more).collect());
        Ok(())
    }

    fn ignore(&mut self, key: &str) {
        let warning = error(self.span(key), format!("the attribute `{key}` is ignored"), "check its spelling");
        self.warnings.push(Diagnostic { severity: Severity::Warning, ..warning });
    }

    fn declaration(&mut self, line: &'t str) -> Lowered<()> {
        let (head, rest) = line.split_once('{').unwrap_or((line, "}"));
        let unclosed = || {
            error(self.span(line), "the attributes must end the line with `}`", "add it, and remove what follows it")
        };
        let pieces: Vec<&str> = rest.strip_suffix('}').ok_or_else(unclosed)?.split(':').map(str::trim).collect();
        if pieces.len() % 2 == 1 && pieces != [""] {
            return Err(error(
                self.span(rest),
                "attributes come in pairs",
                "write `key:value : key:value`; a value may be empty",
            ));
        }
        let attributes = pieces.chunks_exact(2).map(|pair| (pair[0], pair[1]));
        match head.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["location", process, name] => return self.add_location(self.process(process)?, name, attributes),
            ["edge", process, from, to, event] => {
                return self.add_edge(self.process(process)?, [from, to, event], attributes, line);
            }
            ["system", _] => {}
            ["event", name] => _ = self.name(name).map(|_| self.events.insert(name))?,
            ["process", name] => {
                let machine = self.lowerer.add_process(self.name(name)?.text, false, self.span(name))?;
                self.processes.insert(name, machine);
            }
            ["clock", size, name] => self.add_variable(name, size, Kind::Clock, None)?,
            ["int", size, min, max, initial, name] => {
                let ty = Type::checked(self.number(min, i32::MIN, i32::MAX)?, i32::MAX, Notation::Number);
                let ty = Type { max: self.number(max, ty.min, i32::MAX)?, ..ty };
                let value = Expr::constant(self.number(initial, ty.min, ty.max)?, self.span(initial));
                self.add_variable(name, size, Kind::Number(ty), Some(value))?;
            }
            ["sync", ref parties @ ..] if !parties.is_empty() => self.add_synchronisation(parties)?,
            ref fields => {
                let form = FORMS.iter().find(|form| form.split(':').next() == fields.first().copied());
                let help =
                    form.map_or_else(|| format!("write one of {}", FORMS.join(", ")), |form| format!("write {form}"));
                return Err(error(self.span(head), "this is no declaration", help));
            }
        }
        attributes.for_each(|(key, _)| self.ignore(key));
        Ok(())
    }

    fn number(&self, text: &str, min: i32, max: i32) -> Lowered<i32> {
        let unfit =
            || error(self.span(text), "this value is out of range", format!("write an integer from {min} to {max}"));
        text.parse().ok().filter(|value| (min..=max).contains(value)).ok_or_else(unfit)
    }

    fn add_variable(&mut self, name: &str, size: &str, kind: Kind, initial: Option<Expr>) -> Lowered<()> {
        let (name, size) = (self.name(name)?, self.number(size, 1, MOST_ELEMENTS)?);
        self.lowerer.spend(size as usize, name.span)?;
        let kind = if size == 1 { kind } else { Kind::Array(kind.into(), 0..=size - 1) };
        let reference = self.lowerer.allocate(&name, kind, Class::State, initial.map(|it| vec![it; size as usize]))?;
        self.lowerer.define(&name, Entity::Value(reference))
    }

    fn add_location(
        &mut self,
        process: MachineId,
        name: &'t str,
        attributes: impl Iterator<Item = (&'t str, &'t str)>,
    ) -> Lowered<()> {
        let (id, span) = (LocationId::new(self.lowerer.model[process].locations.len()), self.span(name));
        if self.locations.insert((process, name), id).is_some() {
            return Err(error(span, format!("the process has two locations `{name}`"), "rename one"));
        }
        let mut location = Location { names: vec![self.name(name)?.text], span, ..Location::default() };
        for (key, value) in attributes {
            match key {
                "initial" if self.started.insert(process) => self.lowerer.model[process].start = id,
                "initial" => location.marks.push(Mark::Start),
                "urgent" => location.marks.push(Mark::Urgent),
                "committed" => location.marks.push(Mark::Committed),
                "invariant" => self.conjoin(&mut location.invariant, value)?,
                "labels" => {
                    for label in value.split(',').map(str::trim).filter(|label| !label.is_empty()) {
                        self.labels.entry(label).or_default().push(is_at(process, vec![id], span));
                    }
                }
                _ => self.ignore(key),
            }
        }
        self.lowerer.model[process].locations.push(location);
        Ok(())
    }

    fn add_edge(
        &mut self,
        process: MachineId,
        [from, to, event]: [&'t str; 3],
        attributes: impl Iterator<Item = (&'t str, &'t str)>,
        line: &str,
    ) -> Lowered<()> {
        let (source, span, mut statements) = (self.location(process, from)?, self.span(line), Vec::new());
        let mut edge = Edge::skip(self.location(process, to)?, span);
        edge.label = Some(self.event(event).map(|event| self.lowerer.action(event, span))?);
        for (key, value) in attributes {
            match key {
                "provided" => self.conjoin(&mut edge.guard, value)?,
                "do" => statements.extend(self.parser(value)?.whole(statement::sequence)?),
                _ => self.ignore(key),
            }
        }
        self.edges.push((process, source, self.lowerer.model[process][source].edges.len(), event));
        let update = self.lowerer.update(&[], &statements, span)?;
        flow::add_edge(&mut self.lowerer.model[process], source, edge, update);
        Ok(())
    }

    fn add_synchronisation(&mut self, texts: &[&'t str]) -> Lowered<()> {
        let (mut parties, mut members) = (Vec::new(), FxHashSet::default());
        for text in texts {
            let (rest, quorum) = text.strip_suffix('?').map_or((*text, Quorum::One), |rest| (rest, Quorum::AllReady));
            let malformed = || error(self.span(text), "this is no part of a synchronisation", "write PROCESS@EVENT");
            let (process, event) = rest.split_once('@').ok_or_else(malformed)?;
            let key = (self.process(process.trim())?, self.event(event.trim())?);
            if !members.insert(key.0) {
                return Err(error(
                    self.span(text),
                    "a process cannot synchronise with itself",
                    "name each process once",
                ));
            }
            parties.push(Party { port: self.ports.insert_full(key).0 as u32, quorum });
        }
        self.lowerer.network().synchronisations.push(Synchronisation { parties, is_urgent: false, priority: 0 });
        Ok(())
    }

    fn finish(mut self) -> Lowered<Automata> {
        let model = &mut self.lowerer.model;
        if model.processes.is_empty() {
            return Err(error(
                Span::new(self.file, 0..0),
                "the model has no process",
                "declare one with `process:NAME`",
            ));
        }
        if let Some(process) = model.processes.iter().find(|process| !self.started.contains(&process.machine)) {
            return Err(error(
                model[process.machine].span,
                "this process has no initial location",
                "give one `{initial:}`",
            ));
        }
        for &(process, source, position, event) in &self.edges {
            let edge = &mut model[process][source].edges[position];
            if let Some(port) = self.ports.get_index_of(&(process, event)) {
                edge.action = Action::Join(Expr::constant(port as i32, edge.span));
            }
        }
        // No code comes after this, so a label can take the name of a variable for the queries.
        for (label, places) in std::mem::take(&mut self.labels) {
            let condition = joined(BinaryOp::Or, places).expect("some location has the label");
            let name = Name { text: label.to_owned(), span: self.span(label) };
            self.lowerer.define(&name, Entity::Value(Reference::constant(condition))).ok();
        }
        Ok(Automata { lowerer: self.lowerer, warnings: self.warnings })
    }
}
