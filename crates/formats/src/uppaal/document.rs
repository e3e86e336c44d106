//! The elements of an UPPAAL file, with the code in them parsed.

use kindred_model::Mark;
use kindred_source::{Diagnostic, FileId, Span};
use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::error;
use super::lexer::{Code, Token};
use super::parse::{Parsed, Parser};
use super::syntax::{Binding, Declaration, Name, Parameter, Term};
use crate::xml;

pub struct Document {
    pub declarations: Vec<Declaration>,
    pub templates: Vec<Template>,
    pub system: Vec<Declaration>,
    /// Each formula with its comment.
    pub queries: Vec<(Code, String)>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Template {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub declarations: Vec<Declaration>,
    pub states: Vec<State>,
    pub initial: usize,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct State {
    /// Its id, if it has no name.
    pub name: String,
    pub invariant: Vec<Term>,
    pub marks: Vec<Mark>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Transition {
    /// Both ends are positions among the states, and after those among the branchpoints.
    pub source: usize,
    pub target: usize,
    pub selects: Vec<Binding>,
    pub guard: Vec<Term>,
    pub handshake: Option<Handshake>,
    pub updates: Vec<Term>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Handshake {
    pub channel: Term,
    pub sends: bool,
    pub text: String,
}

struct Reader<'a> {
    file: FileId,
    text: &'a str,
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

pub fn read(file: FileId, text: &str) -> Parsed<Document> {
    let (document, reader) = (xml::parse(file, text)?, Reader { file, text });
    let root = document.root_element();
    if !root.has_tag_name("nta") {
        return Err(error(reader.tag(root), "this is no UPPAAL model", "its root element must be <nta>"));
    }
    if let Some(node) = children(root, "imports").find(|node| node.text().is_some_and(|it| !it.trim().is_empty())) {
        return Err(error(reader.tag(node), "imports are not supported", "remove each <imports>"));
    }
    let query = |query: Node| {
        let comment = children(query, "comment").next().map(|comment| reader.code(comment).text);
        Some((reader.code(children(query, "formula").next()?), comment.unwrap_or_default()))
    };
    Ok(Document {
        declarations: reader.all(children(root, "declaration"), Parser::declarations)?,
        templates: children(root, "template").map(|template| reader.template(template)).collect::<Parsed<_>>()?,
        system: reader.all(children(root, "instantiation").chain(children(root, "system")), Parser::declarations)?,
        queries: children(root, "queries").flat_map(|all| children(all, "query")).filter_map(query).collect(),
        span: reader.tag(root),
    })
}

impl Reader<'_> {
    /// The start of an element's opening tag.
    fn tag(&self, node: Node) -> Span {
        let start = node.range().start;
        Span::new(self.file, start..start + 1 + node.tag_name().name().len())
    }

    fn code(&self, node: Node) -> Code {
        let (range, after) = (node.range(), node.attributes().map(|it| it.range().end).max());
        let after = after.unwrap_or(range.start).min(range.end);
        let start = self.text[after..range.end].find('>').map_or(range.end, |at| after + at + 1);
        let end = self.text[start..range.end].rfind("</").map_or(start, |at| start + at);
        Code::of_xml(&self.text[start..end], Span::new(self.file, start..end))
    }

    fn all<'a, 'i: 'a, T>(
        &self,
        nodes: impl Iterator<Item = Node<'a, 'i>>,
        read: impl Fn(&mut Parser) -> Parsed<Vec<T>>,
    ) -> Parsed<Vec<T>> {
        let lists = nodes.map(|node| Parser::new(&self.code(node))?.whole(&read));
        Ok(lists.collect::<Parsed<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn missing(&self, node: Node, what: &str) -> Diagnostic {
        error(self.tag(node), format!("this <{}> has no {what}", node.tag_name().name()), "add one")
    }

    fn name(&self, node: Node) -> Parsed<Option<Token>> {
        let name = |parser: &mut Parser| parser.separated(",", "", Parser::name);
        Ok(self.all(children(node, "name"), name)?.pop())
    }

    fn template(&self, node: Node) -> Parsed<Template> {
        let (mut ids, mut states) = (FxHashMap::default(), Vec::<State>::new());
        for location in children(node, "location").chain(children(node, "branchpoint")) {
            let id = location.attribute("id").ok_or_else(|| self.missing(location, "id"))?;
            if ids.insert(id, ids.len()).is_some() {
                return Err(error(self.tag(location), format!("two locations have the id `{id}`"), "change one"));
            }
            if location.has_tag_name("branchpoint") {
                continue;
            }
            let marks = [("urgent", Mark::Urgent), ("committed", Mark::Committed)].into_iter();
            states.push(State {
                name: self.name(location)?.map_or_else(|| id.to_owned(), |name| name.text),
                invariant: self.all(labels(location, "invariant"), Parser::terms)?,
                marks: marks.filter(|(tag, _)| children(location, tag).next().is_some()).map(|it| it.1).collect(),
                span: self.tag(location),
            });
        }
        let referred = |node: Node, tag: &'static str| {
            let child = children(node, tag).next().ok_or_else(|| self.missing(node, &format!("<{tag}>")))?;
            let id = child.attribute("ref").unwrap_or_default();
            let unknown =
                || error(self.tag(child), format!("no location has the id `{id}`"), "name one of this template");
            ids.get(id).copied().filter(|&position| tag != "init" || position < states.len()).ok_or_else(unknown)
        };
        let transition = |node: Node| {
            Ok(Transition {
                source: referred(node, "source")?,
                target: referred(node, "target")?,
                selects: self.all(labels(node, "select"), |parser| parser.separated(",", "", Parser::binding))?,
                guard: self.all(labels(node, "guard"), Parser::terms)?,
                handshake: labels(node, "synchronisation").next().map_or(Ok(None), |it| self.handshake(it))?,
                updates: self.all(labels(node, "assignment"), Parser::terms)?,
                span: self.tag(node),
            })
        };
        Ok(Template {
            name: self.name(node)?.ok_or_else(|| self.missing(node, "<name>"))?,
            parameters: self.all(children(node, "parameter"), |parser| parser.separated(",", "", Parser::parameter))?,
            declarations: self.all(children(node, "declaration"), Parser::declarations)?,
            initial: referred(node, "init")?,
            transitions: children(node, "transition").map(transition).collect::<Parsed<_>>()?,
            states,
        })
    }

    fn handshake(&self, label: Node) -> Parsed<Option<Handshake>> {
        Parser::new(&self.code(label))?.whole(|parser| (!parser.is_done()).then(|| parser.handshake()).transpose())
    }
}

fn labels<'a, 'i>(node: Node<'a, 'i>, kind: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    children(node, "label").filter(move |label| label.attribute("kind") == Some(kind))
}
