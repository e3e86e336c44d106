//! XML documents, with faults as diagnostics.

use kindred_source::{Diagnostic, FileId, Span};
use roxmltree::{Document, ParsingOptions};

/// The parser recurses once for each level.
const MAX_DEPTH: usize = 4096;
const MAX_NAMESPACES: usize = 100;

pub(crate) fn parse(file: FileId, text: &str) -> Result<Document<'_>, Diagnostic> {
    check_size(file, text)?;
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() }).map_err(
        |error| {
            let position = error.pos();
            let line: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
            let at = line + text[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>();
            Diagnostic::error(format!("malformed XML: {error}"))
                .label(Span::new(file, at..at), "here")
                .help("check that the file is complete, that tags are closed, and that `&` and `<` in text are escaped")
        },
    )
}

/// Each tag with its offset, from after `<` to before `>`. Comments and the like are skipped.
fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find('<')?;
            let rest = &text[start + 1..];
            let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>"), ("!", "")];
            if let Some((_, close)) = skipped.into_iter().find(|(open, _)| rest.starts_with(open)) {
                at = start + 1 + rest.find(close)?;
                continue;
            }
            let mut quote = None;
            let length = rest.bytes().position(|byte| {
                match quote {
                    None if byte == b'"' || byte == b'\'' => quote = Some(byte),
                    Some(open) if byte == open => quote = None,
                    _ => {}
                }
                byte == b'>' && quote.is_none()
            })?;
            at = start + 1 + length;
            return Some((start, &rest[..length]));
        }
    })
}

/// Refuses what would cost the parser far more than the length of the text.
fn check_size(file: FileId, text: &str) -> Result<(), Diagnostic> {
    let refuse = |at: usize, message: &str, help: String| {
        Err(Diagnostic::error(message).label(Span::new(file, at..at + 1), "here").help(help))
    };
    // Entities are declared between the brackets of a DOCTYPE, which starts before the first tag.
    let root = tags(text).next().map_or(text.len(), |tag| tag.0);
    let subset = text[..root].find("<!DOCTYPE").and_then(|start| Some(start + text[start..root].find('[')?));
    if let Some(at) = subset.and_then(|start| Some(start + text[start..].find("<!ENTITY")?)) {
        return refuse(at, "the XML declares an entity", "write out its text wherever it is used".into());
    }
    // For each open element, the namespaces that are declared around its content.
    let mut open: Vec<usize> = Vec::new();
    for (at, tag) in tags(text) {
        let namespaces = open.last().unwrap_or(&0) + tag.matches("xmlns:").count();
        if tag.starts_with('/') {
            open.pop();
        } else if !tag.ends_with('/') {
            open.push(namespaces);
        }
        if open.len() > MAX_DEPTH {
            let help = format!("the limit is {MAX_DEPTH} levels; look for elements that are never closed");
            return refuse(at, "the XML is nested too deeply", help);
        }
        if namespaces > MAX_NAMESPACES {
            return refuse(at, "the XML declares too many namespaces", format!("the limit is {MAX_NAMESPACES}"));
        }
    }
    Ok(())
}

/// The name of the root element, even if the rest of the text is malformed.
pub(crate) fn root_name(text: &str) -> Option<&str> {
    tags(text).next()?.1.split(|each: char| each.is_whitespace() || each == '/').next()
}

/// Text for an element, or for an attribute in double quotes.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
