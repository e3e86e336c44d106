//! Tokens to syntax, by recursive descent.

mod expression;
mod item;
mod operator;

use std::ops::{Deref, DerefMut};

use kindred_source::{Diagnostic, Span};

use super::error;
use super::lexer::{Class, tokens};
use super::syntax::{Name, Node};
use crate::syntax::Cursor;

/// Deeper expressions, and longer sums, are refused.
const MAX_DEPTH: usize = 2000;

type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub enum Dialect<'a> {
    Model,
    /// Properties of a model that declares the names for which this is true.
    Properties(&'a dyn Fn(&str) -> bool),
    /// Properties whose conditions are written in another language.
    Foreign(&'a dyn Fn(&str) -> bool),
}

pub struct Parser<'a> {
    cursor: Cursor<'a, Class>,
    depth: usize,
    /// How many operators are open.
    operators: usize,
    dialect: Dialect<'a>,
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a, Class>;

    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'a> Parser<'a> {
    /// `text` is that of `whole`.
    pub fn new(text: &'a str, whole: Span, dialect: Dialect<'a>) -> Parsed<Self> {
        Ok(Self { cursor: Cursor::new(tokens(text, whole)?), depth: 0, operators: 0, dialect })
    }

    /// The whole text as one expression or property, with its name if it has one.
    pub fn only_property(mut self) -> Parsed<(Option<Name>, Node)> {
        let property = self.property()?;
        match self.token().kind {
            Class::End => Ok(property),
            _ => Err(self.expected("the end", "give one at a time")),
        }
    }

    fn expected(&self, what: &str, help: &str) -> Diagnostic {
        let token = self.token();
        let found = match token.kind {
            Class::End => "the end".to_owned(),
            _ => format!("`{}`", token.text.chars().take(40).collect::<String>()),
        };
        error(token.span, format!("expected {what}, found {found}"), "here", help)
    }

    fn expect(&mut self, text: &str, help: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"), help)) }
    }

    fn name(&mut self) -> Parsed<Name> {
        match self.token().kind {
            Class::Word => Ok(self.advance()).map(|token| Name { text: token.text.to_owned(), span: token.span }),
            _ => Err(self.expected("a name", "a name starts with a letter or `_`")),
        }
    }

    fn quoted(&mut self) -> Option<Name> {
        let token = (self.token().kind == Class::Text).then(|| self.advance())?;
        Some(Name { text: token.text.trim_matches('"').to_owned(), span: token.span })
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("an expression is nested more than {MAX_DEPTH} deep");
        Err(error(self.token().span, message, "the limit is passed here", "group a long sum in parentheses"))
    }

    fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
