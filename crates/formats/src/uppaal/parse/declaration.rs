//! Types, declarations and statements.

use std::sync::Arc;

use super::{Parsed, Parser};
use crate::uppaal::error;
use crate::uppaal::lexer::is_word;
use crate::uppaal::syntax::{
    Base, Declaration, Declarator, Dimension, Function, Instance, Name, Parameter, Statement, TypeName, Variables,
};

const TYPE_WORDS: [&str; 15] = [
    "const",
    "meta",
    "urgent",
    "broadcast",
    "int",
    "bool",
    "clock",
    "chan",
    "scalar",
    "struct",
    "void",
    "typedef",
    "double",
    "hybrid",
    "string",
];

impl Parser {
    pub fn type_name(&mut self) -> Parsed<TypeName> {
        let (start, mut prefixes) = (self.span(), Vec::new());
        while matches!(self.peek(0), "const" | "meta" | "urgent" | "broadcast") {
            prefixes.push(self.next().text);
        }
        let (has, word) = (|prefix: &str| prefixes.iter().any(|it| it == prefix), self.name()?);
        let base = match word.text.as_str() {
            "int" if self.eat("[") => {
                let min = self.term()?;
                let max = self.expect(",").and_then(|()| self.term())?;
                self.expect("]")?;
                Base::Int(Some((min, max)))
            }
            "int" => Base::Int(None),
            "bool" => Base::Bool,
            "clock" => Base::Clock,
            "chan" => Base::Channel { is_urgent: has("urgent"), is_broadcast: has("broadcast") },
            "void" => Base::Void,
            "scalar" => {
                let size = self.expect("[").and_then(|()| self.term())?;
                self.expect("]")?;
                Base::Scalar(size)
            }
            "struct" => {
                self.expect("{")?;
                let mut fields = Vec::new();
                while !self.eat("}") {
                    fields.push(self.nested(Self::variables)?);
                }
                Base::Struct(fields)
            }
            "double" => Base::Real,
            "hybrid" => self.expect("clock").map(|()| Base::Real)?,
            "string" => {
                let help = "only integers, Booleans, clocks and channels can be searched exhaustively";
                return Err(error(word.span, "`string` is not supported", help));
            }
            _ if has("const") && !is_word(self.peek(0)) && self.peek(0) != "&" => {
                let help = "this is how UPPAAL 3 wrote it; write `const int N = 4;`, and `(const int id, int &shared)`";
                return Err(error(word.span, "this constant has no type", help));
            }
            _ => Base::Named(word),
        };
        Ok(TypeName { base, is_constant: has("const"), is_meta: has("meta"), span: self.since(start) })
    }

    fn declarator(&mut self) -> Parsed<Declarator> {
        let (name, mut dimensions) = (self.name()?, Vec::new());
        while self.eat("[") {
            let is_type = TYPE_WORDS.contains(&self.peek(0));
            dimensions.push(if is_type {
                Dimension::Type(self.nested(Self::type_name)?)
            } else {
                Dimension::Term(self.term()?)
            });
            self.expect("]")?;
        }
        let initial = (self.eat("=") || self.eat(":=")).then(|| self.term()).transpose()?;
        Ok(Declarator { name, dimensions, initial })
    }

    fn variables(&mut self) -> Parsed<Variables> {
        Ok(Variables { ty: self.type_name()?, declarators: self.list(";", Self::declarator)? })
    }

    pub fn parameter(&mut self) -> Parsed<Parameter> {
        Ok(Parameter { ty: self.type_name()?, is_reference: self.eat("&"), declarator: self.declarator()? })
    }

    /// Items between commas, in groups between `<`.
    fn ranked<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<Vec<T>>> {
        let ranks = self.separated("<", ";", |this| this.separated(",", ";", &mut item))?;
        self.expect(";").map(|()| ranks)
    }

    fn instance(&mut self, name: Name) -> Parsed<Instance> {
        let parameters = if self.eat("(") { self.list(")", Self::parameter)? } else { Vec::new() };
        if !self.eat(":=") {
            self.expect("=")?;
        }
        let template = self.name()?;
        let arguments = self.expect("(").and_then(|()| self.list(")", Self::term))?;
        self.expect(";").map(|()| Instance { name, parameters, template, arguments })
    }

    pub fn declarations(&mut self) -> Parsed<Vec<Declaration>> {
        self.declarations_before("")
    }

    pub(super) fn declarations_before(&mut self, end: &str) -> Parsed<Vec<Declaration>> {
        let mut declarations = Vec::new();
        while !self.is_done() && self.peek(0) != end {
            match (self.peek(0), self.peek(1)) {
                (";", _) => _ = self.next(),
                // These only guide UPPAAL's search and its pictures.
                ("progress" | "gantt", "{") => while !matches!(self.next().text.as_str(), "}" | "") {},
                (word @ ("import" | "dynamic" | "before_update" | "after_update"), next)
                    if !matches!(next, "=" | ":=") =>
                {
                    let help = "the model must be made of templates and functions alone";
                    return Err(error(self.span(), format!("`{word}` is not supported"), help));
                }
                _ => declarations.push(self.declaration()?),
            }
        }
        Ok(declarations)
    }

    fn declaration(&mut self) -> Parsed<Declaration> {
        if self.eat("typedef") {
            return self.variables().map(Declaration::Types);
        }
        if self.eat("system") {
            return self.ranked(Self::name).map(Declaration::System);
        }
        if self.peek(2) != ";" && self.eat_all(&["chan", "priority"]) {
            let channel = |this: &mut Self| (!this.eat("default")).then(|| this.nested(Self::suffixed)).transpose();
            return self.ranked(channel).map(Declaration::ChannelPriorities);
        }
        if matches!(self.peek(1), "=" | ":=" | "(") {
            return self.name().and_then(|name| self.instance(name)).map(|it| Declaration::Instance(Arc::new(it)));
        }
        let ty = self.type_name()?;
        if self.peek(1) != "(" {
            return Ok(Declaration::Variables(Variables { ty, declarators: self.list(";", Self::declarator)? }));
        }
        let name = self.name()?;
        let parameters = self.expect("(").and_then(|()| self.list(")", Self::parameter))?;
        Ok(Declaration::Function(Arc::new(Function { result: ty, name, parameters, body: self.statement()? })))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.nested(|this| {
            let span = this.span();
            let test = |this: &mut Self| {
                let test = this.expect("(").and_then(|()| this.term())?;
                this.expect(")").map(|()| test)
            };
            Ok(if this.eat("{") {
                let mut statements = Vec::new();
                while !this.eat("}") {
                    statements.push(this.statement()?);
                }
                Statement::Block(statements)
            } else if this.eat("if") {
                let (test, yes) = (test(this)?, this.statement()?);
                let no = if this.eat("else") { this.statement()? } else { Statement::Terms(Vec::new()) };
                Statement::If(test, yes.into(), no.into())
            } else if this.eat("while") {
                let test = Some(test(this)?);
                Statement::Loop { test, tests_first: true, step: Vec::new(), body: this.statement()?.into(), span }
            } else if this.eat("do") {
                let body = this.statement()?.into();
                let test = Some(this.expect("while").and_then(|()| test(this))?);
                this.expect(";")?;
                Statement::Loop { test, tests_first: false, step: Vec::new(), body, span }
            } else if this.eat_all(&["for", "("]) {
                if this.peek(1) == ":" {
                    let binding = this.binding()?;
                    return this.expect(")").and_then(|()| Ok(Statement::Each(binding, this.statement()?.into())));
                }
                let (first, test) = (this.statement()?, this.list(";", Self::term)?.pop());
                let (step, body) = (this.list(")", Self::term)?, this.statement()?.into());
                Statement::Block(vec![first, Statement::Loop { test, tests_first: true, step, body, span }])
            } else if this.eat("return") {
                Statement::Return(this.list(";", Self::term)?.pop(), span)
            } else if this.eat_all(&["break", ";"]) {
                Statement::Break(span)
            } else if this.eat_all(&["continue", ";"]) {
                Statement::Continue(span)
            } else if TYPE_WORDS.contains(&this.peek(0)) || is_word(this.peek(0)) && this.is_declared_name() {
                Statement::Declare(this.declaration()?)
            } else {
                Statement::Terms(this.list(";", Self::term)?)
            })
        })
    }

    /// Whether the word after the next is one that a declaration could introduce.
    fn is_declared_name(&self) -> bool {
        is_word(self.peek(1)) && self.peek(0) != "not" && !matches!(self.peek(1), "and" | "or" | "xor" | "imply")
    }
}
