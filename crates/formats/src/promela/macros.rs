//! Macro definitions and their expansion, by the rules of C.
//!
//! Every token of an expansion takes the span of the whole use, which is the text that the user wrote.

use std::sync::Arc;

use kindred_source::{Diagnostic, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Gap, Kind, Names, Symbol, Token};
use super::{error, limits};

#[derive(Debug)]
pub struct Macro {
    pub parameters: Option<Vec<Symbol>>,
    /// The last parameter takes all further arguments.
    pub variadic: bool,
    pub body: Vec<Token>,
}

pub type Macros = FxHashMap<Symbol, Arc<Macro>>;

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub fn define(name: Token, mut rest: &[Token], names: &mut Names) -> Result<Self, Diagnostic> {
        let (mut parameters, mut variadic) = (None, false);
        if rest.first().is_some_and(|open| open.gap == Gap::None && &names[open.text] == "(") {
            let malformed = || error(name.span, "malformed macro parameters", "write `#define NAME(a, b) ...`");
            let close = rest.iter().position(|token| &names[token.text] == ")").ok_or_else(malformed)?;
            let (unnamed, mut list) = (names.intern("__VA_ARGS__"), Vec::new());
            for parameter in rest[1..close].split(|token| &names[token.text] == ",").filter(|_| close > 1) {
                let dots = parameter.last().is_some_and(|token| &names[token.text] == "...");
                match parameter[..parameter.len() - usize::from(dots)] {
                    [] if dots && !variadic => list.push(unnamed),
                    [word] if word.kind == Kind::Word && !variadic => list.push(word.text),
                    _ => return Err(malformed()),
                }
                variadic = dots;
            }
            limits::check(list.len(), limits::NESTING, name.span, "this macro has too many parameters", "parameters")?;
            (parameters, rest) = (Some(list), &rest[close + 1..]);
        }
        // A comment that spans lines does not end the statements of a macro.
        let body = rest.iter().map(|token| Token { gap: token.gap.min(Gap::Space), ..*token }).collect();
        Ok(Self { parameters, variadic, body })
    }
}

pub struct Expander<'a> {
    pub macros: &'a Macros,
    pub names: &'a mut Names,
    pub sources: &'a Sources,
    /// Tokens produced so far, against [`limits::EXPANSION`].
    pub produced: &'a mut usize,
    /// The macros being expanded.
    pub active: FxHashSet<Symbol>,
}

/// Expansions still to be scanned, innermost last, and then the rest of the text.
struct Input<'t> {
    expansions: Vec<(Symbol, std::vec::IntoIter<Token>)>,
    rest: std::slice::Iter<'t, Token>,
}

impl Expander<'_> {
    pub fn expand(&mut self, tokens: &[Token], output: &mut Vec<Token>, depth: usize) -> Result<(), Diagnostic> {
        let mut input = Input { expansions: Vec::new(), rest: tokens.iter() };
        // The gap before a macro's name goes to whatever comes next.
        let mut gap = Gap::None;
        while let Some(mut token) = self.next(&mut input) {
            token.gap = token.gap.max(std::mem::replace(&mut gap, Gap::None));
            let macros = self.macros;
            let definition = macros.get(&token.text).filter(|_| token.kind == Kind::Word && !token.spent);
            let Some(definition) = definition.filter(|found| found.parameters.is_none() || self.opens(&mut input))
            else {
                output.push(self.predefined(token));
                continue;
            };
            limits::check_nesting(depth, token.span)?;
            let (arguments, span) = self.arguments(token, definition, &mut input)?;
            let expansion = self.substitute(definition, &arguments, span, depth)?;
            gap = token.gap;
            self.active.insert(token.text);
            input.expansions.push((token.text, expansion.into_iter()));
        }
        Ok(())
    }

    fn peek(&mut self, input: &mut Input) -> Option<Token> {
        while let Some((name, tokens)) = input.expansions.last() {
            if let Some(token) = tokens.as_slice().first() {
                return Some(*token);
            }
            self.active.remove(name);
            input.expansions.pop();
        }
        input.rest.as_slice().first().copied()
    }

    fn next(&mut self, input: &mut Input) -> Option<Token> {
        let mut token = self.peek(input)?;
        match input.expansions.last_mut() {
            Some((_, tokens)) => tokens.next(),
            None => input.rest.next().copied(),
        };
        token.spent |= self.active.contains(&token.text);
        Some(token)
    }

    fn opens(&mut self, input: &mut Input) -> bool {
        self.peek(input).is_some_and(|token| &self.names[token.text] == "(")
    }

    fn predefined(&mut self, token: Token) -> Token {
        let file = &self.sources[token.span.file];
        let (kind, text) = match &self.names[token.text] {
            "__LINE__" => (Kind::Number, file.line(token.span.start as usize).to_string()),
            "__FILE__" => (Kind::String, format!("{:?}", file.path)),
            _ => return token,
        };
        Token { kind, text: self.names.intern(&text), ..token }
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Result<(), Diagnostic> {
        *self.produced += tokens;
        limits::check(*self.produced, limits::EXPANSION, span, "this macro expands to too much text", "tokens")
    }

    /// The arguments of a use, and the span of all of it.
    fn arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        input: &mut Input,
    ) -> Result<(Vec<Vec<Token>>, Span), Diagnostic> {
        let Some(parameters) = &definition.parameters else { return Ok((Vec::new(), name.span)) };
        self.next(input);
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        let close = loop {
            let Some(token) = self.next(input) else {
                return Err(error(name.span, "the arguments of this macro never end", "add the missing `)`"));
            };
            self.spend(1, name.span)?;
            match &self.names[token.text] {
                ")" if depth == 0 => break token,
                "," if depth == 0 && !(definition.variadic && arguments.len() + 1 == parameters.len()) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            argument.push(Token { gap: token.gap.min(Gap::Space), ..token });
        };
        if !(parameters.is_empty() && arguments.is_empty() && argument.is_empty()) {
            arguments.push(argument);
        }
        if definition.variadic && arguments.len() + 1 == parameters.len() {
            arguments.push(Vec::new());
        }
        let span = name.span.to(close.span);
        super::check_arguments(&self.names[name.text], parameters.len(), arguments.len(), span)?;
        Ok((arguments, span))
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        span: Span,
        depth: usize,
    ) -> Result<Vec<Token>, Diagnostic> {
        let parameter = |token: &Token| definition.parameters.iter().flatten().position(|&name| name == token.text);
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::new();
        let (mut pastes, mut left_is_empty) = (false, true);
        let mut body = definition.body.iter().peekable();
        while let Some(token) = body.next() {
            let start = result.len();
            if &self.names[token.text] == "##" {
                pastes = true;
                continue;
            }
            let quoted = body.peek().and_then(|next| parameter(next)).filter(|_| &self.names[token.text] == "#");
            let is_raw = pastes || body.peek().is_some_and(|next| &self.names[next.text] == "##");
            match (quoted, parameter(token)) {
                (Some(index), _) => {
                    body.next();
                    let text = format!("{:?}", lexer::spell(&arguments[index], self.names));
                    self.spend(text.len(), span)?;
                    result.push(Token::new(Kind::String, self.names.intern(&text), span));
                }
                (None, Some(index)) if is_raw => {
                    // GNU C: `, ## __VA_ARGS__` drops the comma when there are no further arguments.
                    let is_rest = definition.variadic && index + 1 == arguments.len();
                    if pastes && is_rest && result.last().is_some_and(|last| &self.names[last.text] == ",") {
                        pastes = false;
                        result.pop_if(|_| arguments[index].is_empty());
                    }
                    result.extend(&arguments[index]);
                }
                (None, Some(index)) => {
                    if expanded[index].is_none() {
                        self.expand(&arguments[index], expanded[index].insert(Vec::new()), depth + 1)?;
                    }
                    result.extend(expanded[index].iter().flatten());
                }
                (None, None) => result.push(*token),
            }
            let added = result.len().saturating_sub(start);
            self.spend(added.max(1), span)?;
            if added > 0 {
                result[start].gap = token.gap;
                if pastes && !left_is_empty {
                    let pasted = self.paste(result[start - 1], result[start], span)?;
                    result.splice(start - 1..=start, pasted);
                }
            }
            (left_is_empty, pastes) = (added == 0 && (left_is_empty || !pastes), false);
        }
        result.iter_mut().for_each(|token| token.span = span);
        Ok(result)
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Vec<Token>, Diagnostic> {
        let text = [&self.names[left.text], &self.names[right.text]].concat();
        self.spend(text.len(), span)?;
        let pasted = lexer::tokens(&text, span.file, self.names).unwrap_or_else(|_| vec![left, right]);
        Ok(pasted.into_iter().map(|token| Token { gap: left.gap, ..token }).collect())
    }
}
