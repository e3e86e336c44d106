//! The statements of a DOT graph, with the `#` comments that FTS4VMC allows anywhere.

use kindred_source::{Diagnostic, FileId, Span};
use logos::Logos;

use super::{error, unquoted};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
#[logos(skip(r"(#|//)[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Kind {
    #[regex(r"-?[0-9A-Za-z_.]+|[A-Za-z_][0-9A-Za-z_]*[^\x00-\x7f\s][^\x00-\x2f:-@\[-^`{-\x7f]*")]
    #[regex(r"[^\x00-\x7f\s][^\x00-\x2f:-@\[-^`{-\x7f]*")]
    #[regex(r#""([^"\\]|\\[^\x00])*""#)]
    Name,
    #[regex(r"->|[{}\[\]=;,:]")]
    Symbol,
}

pub use crate::syntax::Name;

/// A node, or a chain of edges through several.
pub struct Statement {
    pub nodes: Vec<Name>,
    pub attributes: Attributes,
    pub span: Span,
}

#[derive(Clone, Default)]
pub struct Attributes(Vec<(String, Name)>);

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&Name> {
        self.0.iter().rev().find(|attribute| attribute.0 == key).map(|attribute| &attribute.1)
    }
}

#[derive(Default)]
pub struct Graph {
    pub attributes: Attributes,
    pub statements: Vec<Statement>,
}

struct Parser<'a> {
    lexer: logos::Lexer<'a, Kind>,
    kind: Option<Result<Kind, ()>>,
    file: FileId,
    previous: Span,
}

pub fn parse(file: FileId, text: &str) -> Result<Graph, Diagnostic> {
    let mut parser = Parser { lexer: Kind::lexer(text), kind: None, file, previous: Span::default() };
    parser.advance();
    parser.eat("strict");
    parser.expect("digraph")?;
    if parser.kind == Some(Ok(Kind::Name)) {
        parser.advance();
    }
    parser.expect("{")?;
    let (mut graph, mut edge_defaults) = (Graph::default(), Attributes::default());
    while !parser.eat("}") {
        if parser.eat("subgraph") || parser.eat("{") {
            return Err(error(parser.previous, "a transition system has no subgraphs", "list each edge by itself"));
        } else if parser.eat("graph") {
            parser.attributes(&mut graph.attributes)?;
        } else if parser.eat("edge") {
            parser.attributes(&mut edge_defaults)?;
            edge_defaults =
                Attributes(Vec::from_iter(edge_defaults.get("label").map(|it| ("label".into(), it.clone()))));
        } else if parser.eat("node") {
            parser.attributes(&mut Attributes::default())?;
        } else if !parser.eat(";") {
            let mut nodes = vec![parser.node()?];
            if parser.eat("=") {
                graph.attributes.0.push((nodes.remove(0).text, parser.name()?));
                continue;
            }
            while parser.eat("->") {
                nodes.push(parser.node()?);
            }
            let mut attributes = if nodes.len() > 1 { edge_defaults.clone() } else { Attributes::default() };
            parser.attributes(&mut attributes)?;
            graph.statements.push(Statement { span: nodes[0].span.to(parser.previous), nodes, attributes });
        }
    }
    if parser.kind.is_some() { Err(parser.expected("the end of the file")) } else { Ok(graph) }
}

impl Parser<'_> {
    fn advance(&mut self) {
        self.previous = Span::new(self.file, self.lexer.span());
        self.kind = self.lexer.next();
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.kind.is_some() && self.lexer.slice().eq_ignore_ascii_case(text);
        if found {
            self.advance();
        }
        found
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = self.kind.map_or("the end of the file".to_owned(), |_| format!("`{:.40}`", self.lexer.slice()));
        let help = r#"a transition is written as in: 1 -> 2 [label="pay | not free"]"#;
        error(Span::new(self.file, self.lexer.span()), format!("expected {wanted}, found {found}"), help)
    }

    fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// A port says only where the edge is drawn.
    fn node(&mut self) -> Result<Name, Diagnostic> {
        let name = self.name()?;
        while self.eat(":") {
            self.name()?;
        }
        Ok(name)
    }

    fn name(&mut self) -> Result<Name, Diagnostic> {
        if self.eat("<") {
            return Err(error(self.previous, "a transition system has no HTML labels", "write the label in quotes"));
        }
        if self.kind != Some(Ok(Kind::Name)) {
            return Err(self.expected("a name"));
        }
        let text = unquoted(self.lexer.slice());
        self.advance();
        Ok(Name { text, span: self.previous })
    }

    fn attributes(&mut self, attributes: &mut Attributes) -> Result<(), Diagnostic> {
        while self.eat("[") {
            while !self.eat("]") {
                let key = self.name()?;
                let value = if self.eat("=") { self.name()? } else { Name { text: "true".into(), ..key } };
                attributes.0.push((key.text, value));
                let _ = self.eat(",") || self.eat(";");
            }
        }
        Ok(())
    }
}
