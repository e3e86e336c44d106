//! Tokens to syntax.

mod behaviour;
mod definition;
mod value;

use std::ops::{Deref, DerefMut};

use kindred_source::{Diagnostic, FileId};

use super::error;
use super::lexer::{Kind, tokens};
use super::syntax::{Definitions, Name};
use crate::syntax::Cursor;

/// Of brackets, and of steps or operators in a row.
const MAX_DEPTH: usize = 10_000;
const KEYWORDS: [&str; 47] = [
    "TYPEDEF",
    "FUNCDEF",
    "CONSTDEF",
    "CHANDEF",
    "PROCDEF",
    "STAUTDEF",
    "MODELDEF",
    "PURPDEF",
    "MAPPERDEF",
    "CNECTDEF",
    "ENDDEF",
    "CHAN",
    "IN",
    "OUT",
    "NI",
    "SYNC",
    "BEHAVIOUR",
    "GOAL",
    "STATE",
    "VAR",
    "INIT",
    "TRANS",
    "IF",
    "THEN",
    "ELSE",
    "FI",
    "LET",
    "HIDE",
    "ACCEPT",
    "STOP",
    "EXIT",
    "HIT",
    "MISS",
    "ISTEP",
    "QSTEP",
    "REGEX",
    "HOST",
    "PORT",
    "ENCODE",
    "DECODE",
    "CLIENTSOCK",
    "SERVERSOCK",
    "ANY",
    "ERROR",
    "True",
    "False",
    "SPECDEF",
];

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    depth: usize,
}

pub fn definitions(text: &str, file: FileId) -> Parsed<Definitions> {
    let (mut parser, mut definitions) =
        (Parser { cursor: Cursor::new(tokens(text, file)?), depth: 0 }, Definitions::default());
    while parser.token().kind != Kind::End {
        parser.definition(&mut definitions)?;
    }
    Ok(definitions)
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
    fn expected(&self, what: &str) -> Diagnostic {
        let token = self.token();
        let (found, help) = match token.kind {
            Kind::End => ("the end of the file".into(), "each definition ends with ENDDEF"),
            _ if what == "a name" && KEYWORDS.contains(&token.text) => {
                (format!("`{}`", token.text), "this word is reserved")
            }
            _ => (format!("`{}`", token.text), "look for a missing bracket or separator at or before this place"),
        };
        error(token.span, format!("expected {what}, found {found}"), help)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn at_name(&self) -> bool {
        self.token().kind == Kind::Word && !KEYWORDS.contains(&self.token().text)
    }

    fn take_name(&mut self) -> Name {
        let token = self.advance();
        Name { text: token.text.to_owned(), span: token.span }
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.at_name() { Ok(self.take_name()) } else { Err(self.expected("a name")) }
    }

    /// One or more.
    fn separated<T>(&mut self, separator: &str, mut parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![parse(self)?];
        while self.eat(separator) {
            all.push(parse(self)?);
        }
        Ok(all)
    }

    /// Perhaps none.
    fn names(&mut self) -> Parsed<Vec<Name>> {
        if self.at_name() { self.separated(",", Self::name) } else { Ok(Vec::new()) }
    }

    fn enclosed<T>(&mut self, open: &str, close: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(open)?;
        let inside = self.nested(parse)?;
        self.expect(close).map(|()| inside)
    }

    fn deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        Err(error(
            self.token().span,
            format!("this is nested more than {MAX_DEPTH} levels deep"),
            "split the definition",
        ))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.deeper().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }
}
