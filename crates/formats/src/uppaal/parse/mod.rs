//! A recursive-descent parser. This file has its cursor, and queries.

mod declaration;
mod process;
mod term;

use kindred_model::{Extreme, Quantifier};
use kindred_source::{Diagnostic, Span};

use super::error;
use super::lexer::{Code, Token, is_word};
use super::syntax::{Name, Query};

/// Each operator of a chain counts as a level.
const MAX_DEPTH: usize = 4000;

const STATISTICAL: &str = "it is a statistical query, which needs simulation";
const GAME: &str = "it asks for a strategy in a game";

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser {
    tokens: Vec<Token>,
    position: usize,
    depth: usize,
}

impl Parser {
    pub fn new(code: &Code) -> Parsed<Self> {
        Ok(Self::of_tokens(code.tokens(false)?))
    }

    /// The last must be the empty one.
    pub fn of_tokens(tokens: Vec<Token>) -> Self {
        Self { tokens, position: 0, depth: 0 }
    }

    /// Reads all of the text with `read`.
    pub fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let value = read(&mut self)?;
        if self.is_done() { Ok(value) } else { Err(self.unexpected("the end")) }
    }

    pub fn is_done(&self) -> bool {
        self.peek(0).is_empty()
    }

    pub fn peek(&self, ahead: usize) -> &str {
        self.tokens.get(self.position + ahead).map_or("", |token| &token.text)
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    /// From `start` to the end of the last token that was read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn next(&mut self) -> Token {
        let token = self.tokens[self.position].clone();
        self.position += usize::from(!self.is_done());
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0) == text;
        self.position += usize::from(is_next);
        is_next
    }

    fn eat_all(&mut self, texts: &[&str]) -> bool {
        let are_next = texts.iter().enumerate().all(|(ahead, text)| self.peek(ahead) == *text);
        self.position += if are_next { texts.len() } else { 0 };
        are_next
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let found = if self.is_done() { "the end".into() } else { format!("`{}`", self.peek(0)) };
        error(self.span(), format!("expected {wanted}, found {found}"), "check this and what comes just before it")
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self) -> Parsed<Name> {
        if is_word(self.peek(0)) { Ok(self.next()) } else { Err(self.unexpected("a name")) }
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(error(self.span(), format!("this is nested more than {MAX_DEPTH} deep"), "split it up"));
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let value = self.deepen().and_then(|()| read(self));
        self.depth = depth;
        value
    }

    /// Items between separators, or none if `end` is next. It leaves `end` to be read.
    pub fn separated<T>(
        &mut self,
        separator: &str,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.peek(0) != end && (items.is_empty() || self.eat(separator) && self.peek(0) != end) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items between commas, up to and with `end`.
    fn list<T>(&mut self, end: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.separated(",", end, item)?;
        self.expect(end).map(|()| items)
    }

    fn declined(&self) -> Option<&'static str> {
        let has = |text: &str| self.tokens.iter().any(|token| token.text == text);
        Some(match (self.peek(0), self.peek(1)) {
            _ if has("control") && has(":") || self.tokens.iter().rev().nth(2).is_some_and(|it| it.text == "under") => {
                GAME
            }
            ("control_t" | "strategy" | "loadStrategy" | "saveStrategy" | "{", _) => GAME,
            ("minE" | "maxE" | "minPr" | "maxPr", "(" | "[") => GAME,
            ("simulate", _) | ("Pr", "[" | "(") => STATISTICAL,
            ("E", "[") if self.peek(2) != "]" && !has("-->") => STATISTICAL,
            ("bounds", "{" | ":") => "it asks for all values; `sup` and `inf` give their ends",
            ("sat", ":") => "it is about a sequence chart",
            _ => return None,
        })
    }

    pub fn query(&mut self) -> Parsed<Query> {
        if let Some(reason) = self.declined() {
            self.position = self.tokens.len() - 1;
            return Ok(Query::Declined(reason));
        }
        for (letter, paths) in [("A", Quantifier::All), ("E", Quantifier::Exists)] {
            if self.eat_all(&[letter, "[", "]"]) {
                return Ok(Query::Always(paths, self.term()?));
            }
            if self.eat_all(&[letter, "<", ">"]) {
                return Ok(Query::Eventually(paths, self.term()?));
            }
        }
        if let ("sup" | "inf", "{" | ":") = (self.peek(0), self.peek(1)) {
            let end = if self.next().text == "sup" { Extreme::Supremum } else { Extreme::Infimum };
            let condition = if self.eat("{") { self.list("}", Self::term)?.pop() } else { None };
            self.expect(":")?;
            let head = Code::spelling(&self.tokens[..self.position]);
            let values = self.separated(",", ";", |this| {
                let (start, value) = (this.position, this.term()?);
                Ok((format!("{head} {}", Code::spelling(&this.tokens[start..this.position])), value))
            })?;
            if values.is_empty() {
                return Err(self.unexpected("a clock or an integer"));
            }
            return Ok(Query::Extreme { end, condition, values });
        }
        let trigger = self.term()?;
        if !self.eat("-->") {
            let help = "write `E<> p`, `A[] p`, `E[] p`, `A<> p`, `p --> q`, `sup{p}: x` or `inf{p}: x`";
            return Err(error(self.since(trigger.span), "this is no query", help));
        }
        Ok(Query::LeadsTo(trigger, self.term()?))
    }
}
