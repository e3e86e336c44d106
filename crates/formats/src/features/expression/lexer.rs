//! The tokens of every textual feature format.

use kindred_source::{FileId, Span};

use super::Syntax;

/// Where one is the start of another, the longer comes first.
const SYMBOLS: [&str; 36] = [
    "<->", "<=>", "->", "<-", "=>", "&&", "||", "==", "!=", "<=", ">=", "..", "::", "%%", "##", "(", ")", "[", "]",
    "{", "}", ",", ";", ":", ".", "!", "&", "|", "<", ">", "+", "-", "*", "/", "?", "=",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// In double quotes or backquotes, which the text leaves out.
    Quoted,
    /// In single quotes, which the text leaves out.
    Text,
    Number,
    Symbol,
    /// A line starts, in a syntax where that matters. The text is its indentation.
    Line,
    End,
    /// No token, with the reason and a hint.
    Bad(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    syntax: &'static Syntax,
    file: FileId,
    text: &'a str,
    at: usize,
    open_brackets: usize,
    is_at_start: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(syntax: &'static Syntax, file: FileId, text: &'a str) -> Self {
        Lexer { syntax, file, text, at: 0, open_brackets: 0, is_at_start: true }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, kind: Kind, length: usize) -> Token<'a> {
        let range = self.at..self.at + length;
        self.at += length;
        Token { kind, text: &self.text[range.clone()], span: Span::new(self.file, range) }
    }

    /// Skips blanks and comments, and gives the start of the last line that began among them.
    fn skip_layout(&mut self) -> Option<usize> {
        let mut line = std::mem::take(&mut self.is_at_start).then_some(0);
        loop {
            let rest = self.rest();
            let length = match rest.chars().next() {
                Some('\n') => {
                    line = Some(self.at + 1);
                    1
                }
                Some(blank) if blank.is_whitespace() => blank.len_utf8(),
                Some('/') if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                Some('/') if let Some(end) = rest.strip_prefix("/*").and_then(|body| body.find("*/")) => end + 4,
                _ => return line,
            };
            self.at += length;
        }
    }

    pub fn next(&mut self) -> Token<'a> {
        let previous_end = self.at;
        let line = self.skip_layout();
        let here = Span::new(self.file, previous_end..previous_end);
        let rest = self.rest();
        let Some(first) = rest.chars().next() else { return Token { kind: Kind::End, text: "", span: here } };
        if let Some(start) = line.filter(|_| self.syntax.has_lines && self.open_brackets == 0) {
            let line = &self.text[start..self.at];
            return Token { kind: Kind::Line, text: &line[..line.len() - line.trim_start().len()], span: here };
        }
        let word_end = |from: usize| {
            let continues = |each: char| each.is_alphanumeric() || self.syntax.name_marks.contains(each);
            rest[from..].find(|each| !continues(each)).map_or(rest.len(), |length| from + length)
        };
        if first.is_alphabetic() || first == '_' {
            return self.take(Kind::Word, word_end(0));
        }
        if rest.strip_prefix('.').unwrap_or(rest).starts_with(|first: char| first.is_ascii_digit()) {
            let digits_end = |from: usize| from + rest[from..].bytes().take_while(u8::is_ascii_digit).count();
            let mut end = digits_end(0);
            if rest[end..].starts_with('.') && digits_end(end + 1) > end + 1 {
                end = digits_end(end + 1);
            }
            if rest[end..].starts_with(|next: char| next.is_alphabetic() || next == '_') {
                let bad = Kind::Bad("a name cannot start with a digit", "rename it, or put it in double quotes");
                return self.take(bad, word_end(end));
            }
            return self.take(Kind::Number, end);
        }
        if first == '"' || first == '\'' || first == '`' && self.syntax.has_escapes {
            return self.quoted(first);
        }
        if rest.starts_with("/*") {
            return self.take(Kind::Bad("this comment is never closed", "end it with `*/`"), 2);
        }
        // Where `<-` is no operator, `N<-1` compares with a negative number.
        let is_known = |symbol: &str| symbol != "<-" || self.syntax.operator("<-").is_some();
        let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol) && is_known(symbol)) else {
            return self.take(Kind::Bad("this character means nothing here", "remove it"), first.len_utf8());
        };
        match first {
            '(' | '[' | '{' => self.open_brackets += 1,
            ')' | ']' | '}' => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        self.take(Kind::Symbol, symbol.len())
    }

    fn quoted(&mut self, quote: char) -> Token<'a> {
        let mut characters = self.rest().char_indices().skip(1);
        while let Some((at, character)) = characters.next().filter(|&(_, character)| character != '\n') {
            if character == quote {
                let token = self.take(if quote == '\'' { Kind::Text } else { Kind::Quoted }, at + 1);
                return Token { text: &token.text[1..at], ..token };
            }
            if character == '\\' && self.syntax.has_escapes {
                characters.next();
            }
        }
        self.take(Kind::Bad("this quote is never closed", "close it on the same line"), 1)
    }
}
