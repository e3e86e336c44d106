//! Tokens to syntax. After a fault it goes on at the next line that starts something of the same kind.

mod expression;
mod item;
mod machine;

use std::ops::{Deref, DerefMut};

use kindred_source::{Diagnostic, Span};

use super::lexer::{Kind, Token, tokens};
use super::syntax::{Item, Name, Node};
use super::{error, gathered};
use crate::syntax::Cursor;

pub use item::ITEMS;

/// Of brackets, blocks and operators in a row.
const MAX_DEPTH: usize = 4000;

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    depth: usize,
    errors: Vec<Diagnostic>,
}

/// `text` is that of `whole`.
pub fn items(text: &str, whole: Span) -> Parsed<Vec<Item>> {
    let (mut parser, mut items) = (Parser::new(text, whole)?, Vec::new());
    while parser.token().kind != Kind::End {
        parser.recovering(&ITEMS, false, |parser| parser.item(&mut items));
    }
    gathered(parser.errors).map(|()| items)
}

/// A text that is one expression.
pub fn expression(text: &str, whole: Span) -> Parsed<Node> {
    let mut parser = Parser::new(text, whole)?;
    let node = parser.expression()?;
    match parser.token().kind {
        Kind::End => Ok(node),
        _ => Err(parser.expected("an operator", "join conditions with `&&`, `||` or `implies`")),
    }
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a, Kind>;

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
    fn new(text: &'a str, whole: Span) -> Parsed<Self> {
        Ok(Self { cursor: Cursor::new(tokens(text, whole)?), depth: 0, errors: Vec::new() })
    }

    fn expected(&self, what: &str, help: &str) -> Diagnostic {
        let token = self.token();
        let found = if token.kind == Kind::End { "the end".into() } else { format!("`{}`", token.text) };
        let help = match token.text {
            "=" if what != "`=`" => "compare with `==`",
            "=>" => "write `->` before a state, and `implies` between conditions",
            "#" => "comments start with `//`",
            "and" | "or" => "write `&&` and `||`",
            _ => help,
        };
        // What is missing at the end of a line is shown there, and not at the start of the next.
        let last = self.tokens[self.position.saturating_sub(1)].span;
        let is_missing = token.starts_line && self.position > 0 && !what.starts_with("a declaration");
        let span =
            if is_missing && !what.starts_with("a transition") { Span { start: last.end, ..last } } else { token.span };
        error(span, format!("expected {what}, found {found}"), format!("expected {what}"), help)
    }

    fn expect(&mut self, text: &str, help: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"), help)) }
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        let token = self.token();
        if !matches!(token.kind, Kind::Word | Kind::Quoted) {
            return Err(self.expected(what, "a name has letters, digits and `_`; any other goes in `backquotes`"));
        }
        self.advance();
        Ok(Name { text: token.content(), span: token.span })
    }

    fn deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("this is nested more than {MAX_DEPTH} levels deep");
        Err(error(self.token().span, message, "here", "give names to its parts, with `fn` or `let`"))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.deeper().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    /// One or more, with commas between.
    fn separated<T>(&mut self, mut parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![parse(self)?];
        while self.eat(",") {
            all.push(parse(self)?);
        }
        Ok(all)
    }

    /// After the opening bracket. A line break does for a comma.
    fn listed<T>(&mut self, close: &str, mut parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (open, mut all) = (self.tokens[self.position - 1].span, Vec::new());
        while !self.eat(close) {
            all.push(parse(self)?);
            if !(self.eat(",") || self.at(close) || close == "}" && self.token().starts_line) {
                let error = self.expected(&format!("`,` or `{close}`"), "separate the parts with commas");
                return Err(error.label(open, "the list starts here"));
            }
        }
        Ok(all)
    }

    /// A list in round brackets, or none at all.
    fn arguments<T>(&mut self, parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat("(") { self.listed(")", parse) } else { Ok(Vec::new()) }
    }

    /// Things in braces that each start with one of `starts`, or with any name if there are none.
    fn block(&mut self, starts: &[&str], help: &str, mut parse: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let open = self.token().span;
        self.expect("{", help)?;
        self.nested(|parser| {
            while !parser.eat("}") {
                let token = parser.token();
                let is_outer = ["machine", "property", "state", "initial", "final"].contains(&token.text)
                    && !starts.contains(&token.text)
                    && parser.ahead(1).kind == Kind::Word;
                if token.kind == Kind::End || is_outer {
                    let error = error(open, "this brace is never closed", "opened here", "add the missing `}`");
                    if parser.errors.last().is_none_or(|last| last.message != error.message) {
                        parser.errors.push(error.label(token.span, "expected `}` before this"));
                    }
                    break;
                }
                parser.recovering(starts, true, &mut parse);
            }
            Ok(())
        })
    }

    fn recovering(&mut self, starts: &[&str], is_in_block: bool, parse: impl FnOnce(&mut Self) -> Parsed<()>) {
        let first = self.position;
        let Err(error) = parse(self) else {
            self.eat(";");
            return;
        };
        self.errors.push(error);
        let change = |token: &Token| i32::from(token.text == "{") - i32::from(token.text == "}");
        let mut braces: i32 = self.tokens[first..self.position].iter().map(change).sum();
        while self.token().kind != Kind::End {
            let token = self.token();
            let starts_next = self.position > first && token.starts_line;
            let is_start = starts_next && (starts.is_empty() || starts.contains(&token.text));
            if braces <= 0 && (is_start || is_in_block && token.text == "}") {
                break;
            }
            braces += change(&self.advance());
        }
    }
}
