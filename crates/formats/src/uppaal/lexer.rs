//! Tokens of UPPAAL's language, from plain text or from the content of an XML element.

use kindred_source::{Diagnostic, FileId, Span};

use super::error;

/// Where one is the start of another, the longer comes first.
const SYMBOLS: [&str; 25] = [
    "-->", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", ":=", "<?", ">?", "**",
];

#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    pub span: Span,
}

/// A text with its escapes undone, and where each of its bytes is in the file.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub text: String,
    file: FileId,
    /// One more than there are bytes.
    offsets: Vec<u32>,
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
}

/// The length of a number with a fraction or an exponent, if the text starts with one.
pub fn real_length(text: &str) -> Option<usize> {
    let digits = |from: usize| {
        Some(from + text[from..].bytes().take_while(u8::is_ascii_digit).count()).filter(|&end| end > from)
    };
    let after = |end: usize, marks: &[&str]| {
        marks
            .iter()
            .filter(|mark| text[end..].starts_with(**mark))
            .find_map(|mark| digits(end + mark.len()))
            .unwrap_or(end)
    };
    let whole = digits(0)?;
    Some(after(after(whole, &["."]), &["e", "e-", "e+", "E", "E-", "E+"])).filter(|&end| end > whole)
}

fn unescaped(name: &str) -> Option<char> {
    match name {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ if let Some(digits) = name.strip_prefix("#x") => char::from_u32(u32::from_str_radix(digits, 16).ok()?),
        _ => char::from_u32(name.strip_prefix('#')?.parse().ok()?),
    }
}

impl Code {
    /// `text` is that of `span`.
    pub fn plain(text: &str, span: Span) -> Self {
        Self { text: text.to_owned(), file: span.file, offsets: (span.start..=span.end).collect() }
    }

    /// The same for what stands between two tags.
    pub fn of_xml(text: &str, span: Span) -> Self {
        let (mut code, mut rest, mut is_literal) = (Self { file: span.file, ..Self::default() }, text, false);
        while let Some(first) = rest.chars().next() {
            let offset = span.end - rest.len() as u32;
            if let Some(after) = rest.strip_prefix(if is_literal { "]]>" } else { "<![CDATA[" }) {
                (rest, is_literal) = (after, !is_literal);
                continue;
            }
            if let Some(comment) = rest.strip_prefix("<!--").filter(|_| !is_literal) {
                rest = comment.split_once("-->").map_or("", |(_, after)| after);
                continue;
            }
            let escape = rest.strip_prefix('&').filter(|_| !is_literal).and_then(|rest| rest.split_once(';'));
            let (character, after) = escape
                .and_then(|(name, after)| Some((unescaped(name)?, after)))
                .unwrap_or((first, &rest[first.len_utf8()..]));
            code.text.push(character);
            code.offsets.resize(code.text.len(), offset);
            rest = after;
        }
        code.offsets.push(span.end);
        code
    }

    fn span(&self, start: usize, end: usize) -> Span {
        let offset = |at: usize| self.offsets.get(at).copied().unwrap_or(0);
        Span { file: self.file, start: offset(start), end: offset(end) }
    }

    /// The last token is empty, and stands for the end. `-->` is one only in a query.
    pub fn tokens(&self, is_query: bool) -> Result<Vec<Token>, Diagnostic> {
        let (mut tokens, mut rest) = (Vec::new(), self.text.trim_start());
        let is_part = |next: char| next.is_alphanumeric() || next == '_' || next == '$';
        while let Some(first) = rest.chars().next() {
            let start = self.text.len() - rest.len();
            let length = if rest.starts_with("//") {
                rest.find('\n').unwrap_or(rest.len())
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unclosed = || error(self.span(start, start + 2), "this comment is never closed", "add `*/`");
                comment.find("*/").ok_or_else(unclosed)? + 4
            } else if rest.starts_with("\\\n") {
                2
            } else {
                let symbol = SYMBOLS[usize::from(!is_query)..].iter().find(|symbol| rest.starts_with(**symbol));
                let is_member = tokens.last().is_some_and(|last: &Token| last.text == ".");
                let length = match symbol {
                    _ if let Some(length) = real_length(rest).filter(|_| !is_member) => length,
                    _ if is_part(first) => rest.find(|next| !is_part(next)).unwrap_or(rest.len()),
                    Some(symbol) => symbol.len(),
                    None => first.len_utf8(),
                };
                tokens.push(Token { text: rest[..length].to_owned(), span: self.span(start, start + length) });
                length
            };
            rest = rest[length..].trim_start();
        }
        tokens.push(Token { text: String::new(), span: self.span(self.text.len(), self.text.len()) });
        Ok(tokens)
    }

    /// The text of some of its tokens, with one space for whatever is between two.
    pub fn spelling(tokens: &[Token]) -> String {
        let mut text = String::new();
        for (position, token) in tokens.iter().enumerate().filter(|(_, token)| !token.text.is_empty()) {
            if position > 0 && tokens[position - 1].span.end != token.span.start {
                text.push(' ');
            }
            text.push_str(&token.text);
        }
        text
    }
}
