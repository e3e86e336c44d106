//! Text to tokens. No word is reserved here: the parser knows where a keyword can stand.

use kindred_source::{Diagnostic, Span};

use super::error;

/// Where one is the start of another, the longer comes first.
const SYMBOLS: [&str; 15] = ["..", "->", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "++", "+=", "-=", "*=", "=>"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in backquotes.
    Quoted,
    Number,
    Text,
    Symbol,
    End,
}

pub type Token<'a> = crate::syntax::Token<'a, Kind>;

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Token<'_> {
    /// What stands between its quotes, or else its text.
    pub fn content(&self) -> String {
        if !matches!(self.kind, Kind::Quoted | Kind::Text) {
            return self.text.to_owned();
        }
        let (mut content, mut characters) = (String::new(), self.text[1..self.text.len() - 1].chars());
        while let Some(character) = characters.next() {
            match (character == '\\').then(|| characters.next()).flatten() {
                None => content.push(character),
                Some('n') => content.push('\n'),
                Some('r') => content.push('\r'),
                Some('t') => content.push('\t'),
                Some(plain @ ('\\' | '"' | '`')) => content.push(plain),
                // As in the `\d` of a regular expression.
                Some(other) => content.extend(['\\', other]),
            }
        }
        content
    }
}

/// The reverse of [`Token::content`].
pub fn quoted(content: &str, quote: char) -> String {
    let escaped = content.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    format!("{quote}{}{quote}", escaped.replace(quote, &format!("\\{quote}")))
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    let ends = |character| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && character == '\\';
        character == '\n' || !was_escaped && character == quote
    };
    text[1..].find(ends).map(|length| length + 2).filter(|&length| text[..length].ends_with(quote))
}

fn number_length(text: &str) -> usize {
    let word = |text: &str| text.find(|next| !is_word_character(next)).unwrap_or(text.len());
    let whole = word(text);
    let fraction = text[whole..].strip_prefix('.').filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    whole + fraction.map_or(0, |rest| 1 + word(rest))
}

/// `text` is that of `whole`. The last token is [`Kind::End`].
pub fn tokens(text: &str, whole: Span) -> Result<Vec<Token<'_>>, Diagnostic> {
    crate::syntax::tokens(text, whole, Kind::End, |rest, first, place| {
        let unclosed = |what: &str, close: &str| {
            error(place, format!("this {what} is never closed"), "it starts here", format!("end it with {close}"))
        };
        Ok(match first {
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => (None, 4 + rest[2..].find("*/").ok_or_else(|| unclosed("comment", "*/"))?),
            '"' => (Some(Kind::Text), quoted_length(rest, first).ok_or_else(|| unclosed("text", "\" on this line"))?),
            '`' => (Some(Kind::Quoted), quoted_length(rest, first).ok_or_else(|| unclosed("name", "` on this line"))?),
            '0'..='9' => (Some(Kind::Number), number_length(rest)),
            _ if is_word_character(first) => {
                (Some(Kind::Word), rest.find(|next| !is_word_character(next)).unwrap_or(rest.len()))
            }
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (Some(Kind::Symbol), symbol.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        })
    })
}
