//! Whole models as text, as in `.xta` files, where a template is a `process`.

use kindred_model::Mark;
use rustc_hash::FxHashMap;

use super::{Parsed, Parser};
use crate::uppaal::document::{Document, Handshake, State, Template, Transition};
use crate::uppaal::error;
use crate::uppaal::lexer::Code;
use crate::uppaal::syntax::{Declaration, Name};

/// The locations of a process and then its branchpoints, each with its position.
#[derive(Default)]
struct Places(FxHashMap<String, usize>);

impl Places {
    fn add(&mut self, name: &Name) -> Parsed<()> {
        let twice = || error(name.span, format!("the process has two locations `{}`", name.text), "rename one");
        self.0.insert(name.text.clone(), self.0.len()).map_or(Ok(()), |_| Err(twice()))
    }

    fn find(&self, name: &Name) -> Parsed<usize> {
        self.0.get(&name.text).copied().ok_or_else(|| {
            error(name.span, format!("there is no location `{}`", name.text), "list it after `state`")
                .suggest(&name.text, self.0.keys().map(String::as_str))
        })
    }
}

impl Parser {
    pub fn document(&mut self) -> Parsed<Document> {
        let (span, mut all, mut templates) = (self.span(), self.declarations_before("process")?, Vec::new());
        while self.eat("process") {
            templates.push(self.template()?);
            all.extend(self.declarations_before("process")?);
        }
        let (system, declarations) = all.into_iter().partition(|it| matches!(it, Declaration::System(_)));
        Ok(Document { declarations, templates, system, queries: Vec::new(), span })
    }

    /// The items after a keyword, up to their semicolon. There are none without the keyword.
    fn section<T>(&mut self, keyword: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat(keyword) { self.list(";", item) } else { Ok(Vec::new()) }
    }

    fn template(&mut self) -> Parsed<Template> {
        let name = self.name()?;
        let parameters = if self.eat("(") { self.list(")", Self::parameter)? } else { Vec::new() };
        let declarations = self.expect("{").and_then(|()| self.declarations_before("state"))?;
        let mut places = Places::default();
        let mut states = self.expect("state").and_then(|()| self.list(";", |this| this.state(&mut places)))?;
        self.section("branchpoint", |this| places.add(&this.name()?))?;
        let count = states.len();
        let location = |this: &mut Self| {
            let name = this.name()?;
            let branchpoint = || error(name.span, "this is a branchpoint", "name a location");
            Some(places.find(&name)?).filter(|&position| position < count).ok_or_else(branchpoint)
        };
        while let keyword @ ("commit" | "urgent") = self.peek(0) {
            let mark = if keyword == "commit" { Mark::Committed } else { Mark::Urgent };
            self.next();
            self.list(";", location)?.into_iter().for_each(|position| states[position].marks.push(mark));
        }
        let initial = self.expect("init").and_then(|()| location(self))?;
        self.expect(";")?;
        let mut source = None;
        let transitions = self.section("trans", |this| this.transition(&places, &mut source))?;
        self.expect("}").map(|()| Template { name, parameters, declarations, states, initial, transitions })
    }

    fn state(&mut self, places: &mut Places) -> Parsed<State> {
        let (name, mut invariant) = (self.name()?, Vec::new());
        places.add(&name)?;
        if self.eat("{") {
            if self.peek(0) != ";" {
                invariant = self.separated(",", "}", Self::term)?;
            }
            // The rate of leaving matters only to statistical queries.
            if self.eat(";") {
                self.separated(":", "}", Self::term)?;
            }
            self.expect("}")?;
        }
        Ok(State { name: name.text, invariant, marks: Vec::new(), span: name.span })
    }

    /// One with no source has that of the one before it.
    fn transition(&mut self, places: &Places, last_source: &mut Option<usize>) -> Parsed<Transition> {
        let start = self.span();
        let source = match last_source.filter(|_| self.peek(0) == "-") {
            Some(source) => source,
            None => places.find(&self.name()?)?,
        };
        *last_source = Some(source);
        // Only games tell `-u->` from `->`.
        if !self.eat_all(&["-", ">"]) && !self.eat_all(&["-", "u", "-", ">"]) {
            return Err(self.unexpected("`->`"));
        }
        let (target, span) = (places.find(&self.name()?)?, self.since(start));
        self.expect("{")?;
        let (selects, guard) = (self.section("select", Self::binding)?, self.section("guard", Self::term)?);
        let handshake = self.eat("sync").then(|| self.handshake().and_then(|it| self.expect(";").map(|()| it)));
        let (handshake, updates) = (handshake.transpose()?, self.section("assign", Self::term)?);
        self.section("probability", Self::term)?;
        self.expect("}").map(|()| Transition { source, target, selects, guard, handshake, updates, span })
    }

    pub fn handshake(&mut self) -> Parsed<Handshake> {
        let (start, channel, sends) = (self.position, self.term()?, self.eat("!"));
        if !sends && !self.eat("?") {
            return Err(self.unexpected("`!` or `?`"));
        }
        Ok(Handshake { channel, sends, text: Code::spelling(&self.tokens[start..self.position]) })
    }
}
