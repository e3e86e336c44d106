//! Text to tokens. Nothing is refused here but an open comment, since the preprocessor may skip the text.

use std::ops::Index;
use std::sync::Arc;

use kindred_source::{Diagnostic, FileId, Span};
use logos::Logos;
use rustc_hash::FxHashMap;

/// The text of a token, interned in [`Names`]. The default is the empty text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

#[derive(Clone, Debug)]
pub struct Names {
    texts: Vec<Arc<str>>,
    symbols: FxHashMap<Arc<str>, Symbol>,
}

impl Default for Names {
    fn default() -> Self {
        Self { texts: vec!["".into()], symbols: FxHashMap::default() }
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.symbols.get(text).copied().unwrap_or_else(|| {
            let (symbol, text) = (Symbol(self.texts.len() as u32), Arc::<str>::from(text));
            self.texts.push(text.clone());
            self.symbols.insert(text, symbol);
            symbol
        })
    }
}

impl Index<Symbol> for Names {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.0 as usize]
    }
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("[0-9][A-Za-z0-9_]*")]
    Number,
    #[regex(r"'([^'\\\n]|\\[^\n])'")]
    Character,
    #[token("\"", |lexer| lexer.bump(string_length(lexer.remainder())))]
    String,
    /// Also any character that has no meaning.
    #[regex(r"::|->|\+\+|--|<<|>>|<=|>=|==|!=|&&|\|\||!!|\?\?|\.\.\.?|##")]
    #[regex(r#"[^A-Za-z0-9_"\n \t\x0B\x0C\x1A\u{A0}]"#, priority = 1)]
    Punctuation,
    #[regex(r"[ \t\x0B\x0C\x1A\u{A0}]+")]
    #[token("//", |lexer| lexer.bump(line_length(lexer.remainder())))]
    Space,
    #[regex(r"\\[ \t]*\n")]
    Continuation,
    #[token("\n")]
    Newline,
    #[token("/*", |lexer| lexer.remainder().find("*/").map(|at| lexer.bump(at + 2)).is_some())]
    Comment,
    End,
}

/// Up to the first line break that no backslash cancels.
fn line_length(text: &str) -> usize {
    text.match_indices('\n').map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len())
}

/// Up to and with the closing quote, or to the end of the line if there is none.
fn string_length(text: &str) -> usize {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return at + 1,
            '\n' => return at,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    text.len()
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    /// Ends a statement, but not a directive.
    BreakInComment,
    Break,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Symbol,
    pub span: Span,
    pub gap: Gap,
    /// The name of a macro, met inside that macro's own expansion. It is never expanded again.
    pub spent: bool,
}

impl Token {
    pub fn new(kind: Kind, text: Symbol, span: Span) -> Self {
        Self { kind, text, span, gap: Gap::Space, spent: false }
    }

    pub fn starts_line(self) -> bool {
        self.gap >= Gap::BreakInComment
    }
}

pub fn tokens(text: &str, file: FileId, names: &mut Names) -> Result<Vec<Token>, Diagnostic> {
    let (mut tokens, mut gap) = (Vec::new(), Gap::Break);
    for (kind, range) in Kind::lexer(text).spanned() {
        let (piece, span) = (&text[range.clone()], Span::new(file, range));
        if kind.is_err() && piece.starts_with("/*") {
            return Err(Diagnostic::error("this comment is never closed").label(span, "").help("end it with `*/`"));
        }
        match kind.unwrap_or(Kind::Punctuation) {
            Kind::Continuation => {}
            // Spin skips a `*/` that closes nothing, as is left by commenting out a line with a comment.
            Kind::Punctuation
                if piece == "/"
                    && tokens.last().is_some_and(|star: &Token| gap == Gap::None && &names[star.text] == "*") =>
            {
                gap = tokens.pop().map_or(gap, |star| star.gap.max(Gap::Space))
            }
            Kind::Newline => gap = Gap::Break,
            Kind::Comment if piece.contains('\n') => gap = gap.max(Gap::BreakInComment),
            Kind::Space | Kind::Comment => gap = gap.max(Gap::Space),
            kind => {
                tokens.push(Token { gap, ..Token::new(kind, names.intern(piece), span) });
                gap = Gap::None;
            }
        }
    }
    Ok(tokens)
}

/// The tokens as text, with a space wherever the source had one.
pub fn spell(tokens: &[Token], names: &Names) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.gap != Gap::None && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&names[token.text]);
    }
    text
}

/// What `\c` stands for in a character or a string.
pub fn unescape(character: char) -> char {
    match character {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'f' => '\x0C',
        other => other,
    }
}
