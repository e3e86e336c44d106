//! LTL, CTL and leads-to over the conditions of any language.
//!
//! The parser knows only connectives, temporal operators and brackets. What lies between them is an
//! atom, whose text goes to the language. It recurses: call it under [`kindred_source::with_deep_stack`].

mod parse;
mod query;
mod tokens;

use kindred_model::{BinaryOp, Ctl, Expr, Ltl, Property, Quantifier, Requirement, UnaryOp};
use kindred_source::{Diagnostic, FileId, Sources, Span};

use crate::syntax::error;
use parse::{Operator, Tree};
pub use query::{is_query, parse_query};

/// A language's conditions on one state.
pub trait Conditions {
    /// Reads the text at `span`. It has no connective outside brackets, and starts with `!` only if
    /// it has another operator too, as in `!a == b`.
    fn condition(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic>;

    /// Reads a number, for a language that tells numbers from truths.
    fn quantity(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic> {
        self.condition(sources, span)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    Ltl,
    Ctl,
}

/// Reads the formula at `span`. In either logic, the whole formula may be `p leadsto q`.
pub fn parse_requirement(
    sources: &mut Sources,
    span: Span,
    logic: Logic,
    language: &mut dyn Conditions,
) -> Result<Requirement, Diagnostic> {
    let tree = parse::formula(sources, span, logic)?;
    let mut reader = Reader { sources, language };
    match (tree.operator, logic) {
        (Operator::LeadsTo, _) => {
            Ok(Requirement::LeadsTo(reader.condition(&tree.operands[0])?, reader.condition(&tree.operands[1])?))
        }
        (_, Logic::Ltl) => reader.ltl(&tree).map(Requirement::Ltl),
        (_, Logic::Ctl) => reader.ctl(&tree).map(Requirement::Ctl),
    }
}

/// Reads a file with one property on each line: `ltl NAME: FORMULA` or `ctl NAME for FEATURES: FORMULA`.
pub fn parse_properties(
    sources: &mut Sources,
    file: FileId,
    language: &mut dyn Conditions,
) -> Result<Vec<Property>, Diagnostic> {
    let (text, mut properties) = (sources[file].text.clone(), Vec::<Property>::new());
    let span_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span::new(file, start..start + part.len())
    };
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let malformed =
            || error(span_of(line), "this is no property", "write `ltl NAME: FORMULA` or `ctl NAME: FORMULA`");
        let (head, formula) = line.split_once(':').ok_or_else(malformed)?;
        let (logic, name, scope) = match head.split_whitespace().collect::<Vec<_>>()[..] {
            [logic, name] => (logic, name, None),
            [logic, name, "for", first, ..] => (logic, name, Some(span_of(first).to(span_of(&head[head.len()..])))),
            _ => return Err(malformed()),
        };
        let logic = match logic {
            "ltl" => Logic::Ltl,
            "ctl" => Logic::Ctl,
            _ => return Err(malformed()),
        };
        if properties.iter().any(|earlier| earlier.name == name) {
            return Err(error(span_of(name), format!("two properties are called `{name}`"), "rename one"));
        }
        let scope = scope.map(|span| parse::formula(sources, span, logic)).transpose()?;
        let scope = scope.map(|tree| Reader { sources, language }.condition(&tree)).transpose()?;
        let requirement = parse_requirement(sources, span_of(formula), logic, language)?;
        properties.push(Property { name: name.to_owned(), requirement, scope });
    }
    Ok(properties)
}

struct Reader<'a> {
    sources: &'a mut Sources,
    language: &'a mut dyn Conditions,
}

impl Reader<'_> {
    fn condition(&mut self, tree: &Tree) -> Result<Expr, Diagnostic> {
        if tree.is_temporal {
            let help = "`leadsto` joins two conditions on one state, and is the whole formula";
            return Err(error(tree.span, "a temporal formula cannot stand here", help));
        }
        if tree.operator == Operator::Atom {
            return self.language.condition(self.sources, tree.span);
        }
        let (not, first) = (|expr| Expr::unary(UnaryOp::Not, expr), self.condition(&tree.operands[0])?);
        let Some(second) = tree.operands.get(1) else { return Ok(Expr { span: tree.span, ..not(first) }) };
        let second = self.condition(second)?;
        let joined = match tree.operator {
            Operator::And => Expr::binary(BinaryOp::And, first, second),
            Operator::Or => Expr::binary(BinaryOp::Or, first, second),
            Operator::Implies => Expr::binary(BinaryOp::Or, not(first), second),
            _ => Expr::binary(BinaryOp::Equal, not(first), not(second)),
        };
        Ok(Expr { span: tree.span, ..joined })
    }

    fn ltl(&mut self, tree: &Tree) -> Result<Ltl, Diagnostic> {
        if !tree.is_temporal || tree.operator == Operator::LeadsTo {
            return self.condition(tree).map(Ltl::Atom);
        }
        let mut operand = |position: usize| self.ltl(&tree.operands[position]).map(Box::new);
        Ok(match tree.operator {
            Operator::Not => Ltl::Not(operand(0)?),
            Operator::And => Ltl::And(operand(0)?, operand(1)?),
            Operator::Or => Ltl::Or(operand(0)?, operand(1)?),
            Operator::Implies => Ltl::Implies(operand(0)?, operand(1)?),
            Operator::Equivalent => Ltl::Equivalent(operand(0)?, operand(1)?),
            Operator::Next => Ltl::Next(operand(0)?),
            Operator::Always => Ltl::Always(operand(0)?),
            Operator::Eventually => Ltl::Eventually(operand(0)?),
            Operator::Until => Ltl::Until(operand(0)?, operand(1)?),
            Operator::WeakUntil => Ltl::WeakUntil(operand(0)?, operand(1)?),
            Operator::Release => Ltl::Release(operand(0)?, operand(1)?),
            _ => return Err(error(tree.span, "LTL has no path quantifiers", "check this formula as CTL")),
        })
    }

    fn ctl(&mut self, tree: &Tree) -> Result<Ctl, Diagnostic> {
        if !tree.is_temporal || tree.operator == Operator::LeadsTo {
            return self.condition(tree).map(Ctl::Atom);
        }
        let (quantifier, body): (Option<Quantifier>, _) = match tree.operator {
            Operator::Quantified(quantifier) => (Some(quantifier), &tree.operands[0]),
            _ => (None, tree),
        };
        let mut operand = |position: usize| self.ctl(&body.operands[position]).map(Box::new);
        Ok(match (quantifier, body.operator) {
            (None, Operator::Not) => Ctl::Not(operand(0)?),
            (None, Operator::And) => Ctl::And(operand(0)?, operand(1)?),
            (None, Operator::Or) => Ctl::Or(operand(0)?, operand(1)?),
            (None, Operator::Implies) => Ctl::Implies(operand(0)?, operand(1)?),
            (None, Operator::Equivalent) => Ctl::Equivalent(operand(0)?, operand(1)?),
            (Some(paths), Operator::Next) => Ctl::Next(paths, operand(0)?),
            (Some(paths), Operator::Always) => Ctl::Always(paths, operand(0)?),
            (Some(paths), Operator::Eventually) => Ctl::Eventually(paths, operand(0)?),
            (Some(paths), Operator::Until) => Ctl::Until(paths, operand(0)?, operand(1)?),
            (Some(paths), Operator::WeakUntil) => Ctl::WeakUntil(paths, operand(0)?, operand(1)?),
            // `a R b` fails only where `!a U !b` holds.
            (Some(paths), Operator::Release) => {
                let dual = if paths == Quantifier::All { Quantifier::Exists } else { Quantifier::All };
                let not = |formula| Box::new(Ctl::Not(formula));
                Ctl::Not(Box::new(Ctl::Until(dual, not(operand(0)?), not(operand(1)?))))
            }
            _ => {
                let help = "write `AG p`, `EF p`, `AX p`, `A[p U q]` and so on, or check this formula as LTL";
                return Err(error(tree.span, "in CTL, each temporal operator has one path quantifier", help));
            }
        })
    }
}
