//! Text to tokens.

use kindred_source::{Diagnostic, FileId, Span};

use super::error;

/// These are not runs of operator characters. Where one is the start of another, the longer comes first.
const PUNCTUATION: [&str; 10] = ["::=", "::", ":=", "[>>", "[><", "[[", "]]", "|[", "]|", "##"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Pattern,
    Operator,
    Punctuation,
    End,
}

pub type Token<'a> = crate::syntax::Token<'a, Kind>;

/// Comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"{-" => (depth, at) = (depth + 1, at + 2),
            b"-}" if depth == 1 => return Some(at + 2),
            b"-}" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    let closes = |character| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = character == '\\';
            character == quote
        }
    };
    text[1..].find(closes).map(|length| length + 2)
}

/// What a quoted text stands for, by Haskell's escapes.
pub fn unescaped(quoted: &str) -> String {
    let (mut text, mut rest) = (String::new(), &quoted[1..quoted.len() - 1]);
    while let Some((before, escape)) = rest.split_once('\\') {
        text += before;
        let (radix, digits) = escape.strip_prefix('x').map_or((10, escape), |digits| (16, digits));
        let length = digits.find(|it: char| !it.is_digit(radix)).unwrap_or(digits.len());
        if let Some(character) = u32::from_str_radix(&digits[..length], radix).ok().and_then(char::from_u32) {
            text.push(character);
            rest = &digits[length..];
            continue;
        }
        let mut characters = escape.chars();
        text.extend(
            characters
                .next()
                .filter(|&it| it != '&')
                .map(|letter| "abtnvfr".find(letter).map_or(letter, |position| char::from(7 + position as u8))),
        );
        rest = characters.as_str();
    }
    text + rest
}

pub fn tokens(text: &str, file: FileId) -> Result<Vec<Token<'_>>, Diagnostic> {
    let is_operator = |character| "=+-*/\\^<>|@&%".contains(character);
    crate::syntax::tokens(text, Span::new(file, 0..text.len()), Kind::End, |rest, first, place| {
        let unclosed = |what| error(place, format!("this {what} is never closed"), "close it");
        let run = |belongs: &dyn Fn(char) -> bool| rest.find(|next| !belongs(next)).unwrap_or(rest.len());
        Ok(match first {
            '-' if rest.starts_with("--") => (None, run(&|next| next != '\n')),
            '{' if rest.starts_with("{-") => (None, comment_length(rest).ok_or_else(|| unclosed("comment"))?),
            '"' => (Some(Kind::Text), quoted_length(rest, first).ok_or_else(|| unclosed("string"))?),
            '\'' => (Some(Kind::Pattern), quoted_length(rest, first).ok_or_else(|| unclosed("regular expression"))?),
            '0'..='9' => (Some(Kind::Number), run(&|next| next.is_ascii_digit())),
            _ if first.is_alphabetic() || first == '_' => {
                (Some(Kind::Word), run(&|next| next.is_alphanumeric() || next == '_'))
            }
            _ if let Some(mark) = PUNCTUATION.iter().find(|mark| rest.starts_with(**mark)) => {
                (Some(Kind::Punctuation), mark.len())
            }
            _ if is_operator(first) => (Some(Kind::Operator), run(&is_operator)),
            _ => (Some(Kind::Punctuation), first.len_utf8()),
        })
    })
}
