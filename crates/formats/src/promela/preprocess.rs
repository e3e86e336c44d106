//! The directives of the C preprocessor, on tokens.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Gap, Kind, Names, Symbol, Token};
use super::macros::{Expander, Macro, Macros};
use super::{error, limits, parse};

const DIRECTIVES: [&str; 13] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error", "warning", "pragma",
    "line",
];

#[derive(Debug, Default)]
pub struct Preprocessor {
    pub names: Names,
    pub macros: Macros,
    pub warnings: Vec<Diagnostic>,
    /// Defined by the caller, so the file's own definitions of them are ignored.
    fixed: FxHashSet<Symbol>,
    /// Those of them that no file has mentioned yet.
    unmentioned: Vec<Token>,
    /// Each file is read once, however often it is included.
    included: FxHashMap<PathBuf, FileId>,
    once: FxHashSet<FileId>,
    produced: usize,
}

/// An open `#if`.
struct Conditional {
    span: Span,
    is_taken: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

impl Preprocessor {
    /// Defines a macro that the file cannot change.
    pub fn fix(&mut self, sources: &mut Sources, name: &str, value: &str) -> Result<(), Diagnostic> {
        let file = sources.add("--const", &format!("{name} {value}"));
        let tokens = lexer::tokens(&sources[file].text, file, &mut self.names)?;
        let name = self.macro_name(&tokens, Span::new(file, 0..name.len()))?;
        self.macros.insert(name.text, Arc::new(Macro::define(name, &tokens[1..], &mut self.names)?));
        self.fixed.insert(name.text);
        self.unmentioned.push(name);
        Ok(())
    }

    /// A misspelt constant would otherwise have the model checked with its own value.
    pub fn unused_constants(&self) -> impl Iterator<Item = Diagnostic> {
        self.unmentioned.iter().map(|constant| {
            let name = &self.names[constant.text];
            let known = self.macros.keys().filter(|known| !self.fixed.contains(known)).map(|&known| &self.names[known]);
            Diagnostic::warning(format!("the model never mentions `{name}`"))
                .label(constant.span, "")
                .suggest(name, known)
        })
    }

    /// The tokens of a file with all directives and macros gone, and a last one of [`Kind::End`].
    pub fn run(&mut self, sources: &mut Sources, file: FileId) -> Result<Vec<Token>, Diagnostic> {
        let mut output = Vec::new();
        self.produced = 0;
        self.file(sources, file, &mut output, 0)?;
        let end = sources[file].text.trim_end().len();
        output.push(Token::new(Kind::End, Symbol::default(), Span::new(file, end..end)));
        Ok(output)
    }

    fn file(
        &mut self,
        sources: &mut Sources,
        file: FileId,
        output: &mut Vec<Token>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let tokens = lexer::tokens(&sources[file].text, file, &mut self.names)?;
        self.unmentioned.retain(|constant| tokens.iter().all(|token| token.text != constant.text));
        let hash = self.names.intern("#");
        let (mut rest, mut open) = (&tokens[..], Vec::<Conditional>::new());
        while !rest.is_empty() {
            let is_live = open.last().is_none_or(|conditional| conditional.is_taken);
            let text = rest.iter().take_while(|token| token.text != hash || token.gap != Gap::Break).count();
            if is_live {
                self.expand(sources, &rest[..text], output)?;
            }
            rest = rest.get(text + 1..).unwrap_or_default();
            let line;
            (line, rest) = rest.split_at(rest.iter().take_while(|token| token.gap != Gap::Break).count());
            if let [directive, operands @ ..] = line
                && !self.conditional(sources, *directive, operands, &mut open)?
                && is_live
            {
                self.directive(sources, *directive, operands, output, depth)?;
            }
        }
        open.last().map_or(Ok(()), |last| Err(error(last.span, "this conditional is never closed", "add `#endif`")))
    }

    fn expand(&mut self, sources: &Sources, tokens: &[Token], output: &mut Vec<Token>) -> Result<(), Diagnostic> {
        let Self { names, macros, produced, .. } = self;
        Expander { macros, names, sources, produced, active: FxHashSet::default() }.expand(tokens, output, 0)
    }

    fn macro_name(&self, operands: &[Token], span: Span) -> Result<Token, Diagnostic> {
        let name = operands.first().copied().filter(|token| token.kind == Kind::Word);
        name.ok_or_else(|| error(span, "the name of a macro is missing", "a name starts with a letter or `_`"))
    }

    /// Follows a directive of the `#if` family, or says that it is none.
    fn conditional(
        &mut self,
        sources: &Sources,
        directive: Token,
        operands: &[Token],
        open: &mut Vec<Conditional>,
    ) -> Result<bool, Diagnostic> {
        let (word, span) = (self.names[directive.text].to_owned(), directive.span);
        let mut conditional = match &*word {
            "if" | "ifdef" | "ifndef" => {
                let is_settled = open.last().is_some_and(|outer| !outer.is_taken);
                Conditional { span, is_taken: false, is_settled, has_else: false }
            }
            "elif" | "else" | "endif" => open
                .pop_if(|last| word == "endif" || !last.has_else)
                .ok_or_else(|| error(span, format!("this `#{word}` has no `#if`"), "remove it, or add the `#if`"))?,
            _ => return Ok(false),
        };
        conditional.is_taken = match &*word {
            "endif" => return Ok(true),
            _ if conditional.is_settled => false,
            "else" => true,
            "if" | "elif" => self.condition(sources, operands, span)?,
            _ => self.macros.contains_key(&self.macro_name(operands, span)?.text) == (word == "ifdef"),
        };
        conditional.is_settled |= conditional.is_taken;
        conditional.has_else = word == "else";
        open.push(conditional);
        Ok(true)
    }

    fn condition(&mut self, sources: &Sources, mut operands: &[Token], span: Span) -> Result<bool, Diagnostic> {
        let end = operands.last().map_or(span, |last| last.span);
        let (mut tested, mut expanded) = (Vec::new(), Vec::new());
        while let [token, rest @ ..] = operands {
            operands = rest;
            if &self.names[token.text] != "defined" {
                tested.push(*token);
                continue;
            }
            // The brackets of `defined(NAME)` stay, around the answer.
            if let Some(open) = rest.first().filter(|next| &self.names[next.text] == "(") {
                tested.push(*open);
                operands = &rest[1..];
            }
            let name = self.macro_name(operands, token.span)?;
            let answer = if self.macros.contains_key(&name.text) { "1" } else { "0" };
            tested.push(Token::new(Kind::Number, self.names.intern(answer), name.span));
            operands = &operands[1..];
        }
        self.expand(sources, &tested, &mut expanded)?;
        for token in expanded.iter_mut().filter(|token| token.kind == Kind::Word) {
            *token = Token::new(Kind::Number, self.names.intern("0"), token.span);
        }
        expanded.push(Token::new(Kind::End, Symbol::default(), end));
        parse::condition(expanded, &self.names)
    }

    fn directive(
        &mut self,
        sources: &mut Sources,
        directive: Token,
        operands: &[Token],
        output: &mut Vec<Token>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let span = operands.last().map_or(directive.span, |last| directive.span.to(last.span));
        let said = || lexer::spell(operands, &self.names);
        match &self.names[directive.text] {
            word @ ("define" | "undef") => {
                let name = self.macro_name(operands, span)?;
                if self.fixed.contains(&name.text) {
                    return Ok(());
                }
                match word {
                    "undef" => self.macros.remove(&name.text),
                    _ => self.macros.insert(name.text, Arc::new(Macro::define(name, &operands[1..], &mut self.names)?)),
                };
            }
            "include" => self.include(sources, operands, span, output, depth)?,
            "error" => return Err(error(span, format!("#error {}", said()), "`--const NAME=VALUE` defines a macro")),
            "warning" => self.warnings.push(Diagnostic::warning(format!("#warning {}", said())).label(span, "")),
            "pragma" if said() == "once" => drop(self.once.insert(span.file)),
            "pragma" | "line" => {}
            // A line marker, in a file that was preprocessed before.
            _ if directive.kind == Kind::Number => {}
            word => {
                let unknown = error(directive.span, format!("unknown directive `#{word}`"), "remove the line");
                return Err(unknown.suggest(word, DIRECTIVES));
            }
        }
        Ok(())
    }

    fn include(
        &mut self,
        sources: &mut Sources,
        operands: &[Token],
        span: Span,
        output: &mut Vec<Token>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let mut expanded = Vec::new();
        self.expand(sources, operands, &mut expanded)?;
        let written = lexer::spell(&expanded, &self.names);
        let between = |open, close| written.strip_prefix(open)?.split_once(close).map(|(name, _)| name);
        let name = between('"', '"').or_else(|| between('<', '>'));
        let name = name.ok_or_else(|| error(span, "`#include` names no file", "write `#include \"file\"`"))?;
        let path = sources[span.file].path.parent().unwrap_or(Path::new("")).join(name);
        // A pipe or a terminal would keep us waiting.
        let Some(identity) = path.canonicalize().ok().filter(|path| path.is_file()) else {
            let message = format!("cannot find the included file {}", path.display());
            return Err(error(span, message, "the path is relative to the file that includes it"));
        };
        let file = match self.included.get(&identity) {
            Some(file) if self.once.contains(file) => return Ok(()),
            Some(&file) => {
                self.produced += sources[file].text.len() / 4 + limits::LAYERS;
                limits::check(self.produced, limits::EXPANSION, span, "this file is included too often", "tokens")?;
                file
            }
            None => sources.read(&path).map_err(|unreadable| unreadable.label(span, "included here"))?,
        };
        self.included.insert(identity, file);
        limits::check(depth, limits::LAYERS, span, "these files include each other without end", "levels")?;
        self.file(sources, file, output, depth + 1)
    }
}
