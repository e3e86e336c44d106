//! What the parsers share: names, tokens with a place among them, and located errors.

use kindred_source::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a, Kind> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

/// Splits `text`, which is that of `whole`, and adds a token of the kind `end`.
///
/// `next` gets the rest of the text, its first character, which is no space, and the place of that. It gives the length of what
/// starts there, and its kind unless it is a comment.
pub fn tokens<Kind>(
    text: &str,
    whole: Span,
    end: Kind,
    next: impl Fn(&str, char, Span) -> Result<(Option<Kind>, usize), Diagnostic>,
) -> Result<Vec<Token<'_, Kind>>, Diagnostic> {
    let (mut tokens, mut rest, mut starts_line) = (Vec::new(), text, true);
    while let Some(first) = rest.chars().next() {
        let start = whole.start as usize + text.len() - rest.len();
        let span = |length: usize| Span::new(whole.file, start..start + length);
        let (kind, length) =
            if first.is_whitespace() { (None, first.len_utf8()) } else { next(rest, first, span(first.len_utf8()))? };
        match kind {
            Some(kind) => {
                let starts_line = std::mem::take(&mut starts_line);
                tokens.push(Token { kind, text: &rest[..length], span: span(length), starts_line });
            }
            None => starts_line |= rest[..length].contains('\n'),
        }
        rest = &rest[length..];
    }
    let last = tokens.last().map_or(whole.start, |last| last.span.end);
    tokens.push(Token { kind: end, text: "", span: Span { start: last, end: last, ..whole }, starts_line: true });
    Ok(tokens)
}

/// The last token stands for the end of the text, and is never passed.
pub struct Cursor<'a, Kind> {
    pub tokens: Vec<Token<'a, Kind>>,
    pub position: usize,
}

impl<'a, Kind: Copy> Cursor<'a, Kind> {
    pub fn new(tokens: Vec<Token<'a, Kind>>) -> Self {
        Self { tokens, position: 0 }
    }

    pub fn ahead(&self, distance: usize) -> Token<'a, Kind> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn token(&self) -> Token<'a, Kind> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a, Kind> {
        let token = self.token();
        self.position += usize::from(self.position + 1 < self.tokens.len());
        token
    }

    /// From `start` to the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn at(&self, text: &str) -> bool {
        self.token().text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.advance()).is_some()
    }
}

pub fn error(span: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    labelled(span, message, "here", help)
}

pub fn labelled(
    span: Span,
    message: impl Into<String>,
    label: impl Into<String>,
    help: impl Into<String>,
) -> Diagnostic {
    Diagnostic::error(message).label(span, label).help(help)
}
