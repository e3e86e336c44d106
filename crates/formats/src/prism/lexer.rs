//! Text to tokens. No word is reserved, and a symbol that PRISM lacks is left for the parser to refuse.

use kindred_source::{Diagnostic, Span};

use super::error;

/// Where one is the start of another, the longer comes first.
const SYMBOLS: [&str; 7] = ["<=>", "..", "->", "=>", "!=", "<=", ">="];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// In double quotes.
    Text,
    Symbol,
    End,
}

pub type Token<'a> = crate::syntax::Token<'a, Class>;

fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') && digits(end + 1) > end + 1 {
        end = digits(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        let first = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = if digits(first) > first { digits(first) } else { end };
    }
    end
}

/// `text` is that of `whole`. The last token is [`Class::End`].
pub fn tokens(text: &str, whole: Span) -> Result<Vec<Token<'_>>, Diagnostic> {
    let is_in_word = |next: char| next.is_alphanumeric() || next == '_';
    crate::syntax::tokens(text, whole, Class::End, |rest, first, place| {
        Ok(match first {
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '"' => match rest[1..].find(['"', '\n']).filter(|&inside| rest[1 + inside..].starts_with('"')) {
                Some(inside) => (Some(Class::Text), inside + 2),
                None => return Err(error(place, "this name is never closed", "it starts here", "end it with \"")),
            },
            '0'..='9' | '.' if number_length(rest) > 0 && (first != '.' || rest.as_bytes()[1].is_ascii_digit()) => {
                (Some(Class::Number), number_length(rest))
            }
            _ if is_in_word(first) => (Some(Class::Word), rest.find(|next| !is_in_word(next)).unwrap_or(rest.len())),
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (Some(Class::Symbol), symbol.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        })
    })
}
