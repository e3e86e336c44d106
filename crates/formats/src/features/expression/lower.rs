//! From expressions to formulas. A format supplies only what its names mean.

use dashu_ratio::RBig;
use kindred_products::{Domain, Formula, Value};
use kindred_source::{Diagnostic, Span};

use super::number::MAX_SIZE;
use super::{Expr, Node, Number, Operator, Relation};

#[derive(Clone, Debug)]
pub enum Meaning {
    Truth(Formula),
    Number(Number),
    /// Conditions that exclude each other, with the text under each. Where none holds, it equals no text.
    Text(Vec<(Formula, String)>),
}

/// A typed feature is its selection where a condition is wanted, and otherwise its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Condition,
    Value,
}

/// A member of an aggregate, which counts where the condition holds.
pub type Item = (Formula, Meaning);

pub trait Scope {
    fn name(&mut self, path: &[String], role: Role, span: Span) -> Result<Meaning, Diagnostic>;

    /// The members that a call such as `sum(Price)` ranges over, unless they are just its arguments.
    fn members(&mut self, _function: &str, _call: &Expr) -> Result<Option<Vec<Item>>, Diagnostic> {
        Ok(None)
    }
}

pub fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error("this expression explodes: it has too many cases, or numbers past 64 bits")
        .label(span, "too large to translate")
        .help("narrow the ranges of its values, or use sums in place of products and quotients")
}

impl Meaning {
    pub fn text(text: &str) -> Meaning {
        Meaning::Text(vec![(Formula::TRUE, text.to_owned())])
    }

    /// While its owner is deselected, an integer is 0.
    pub fn of_value(value: &Value) -> Meaning {
        match &value.domain {
            Domain::Integers { min, .. } => {
                let bits = value.weighted_bits().map(|(weight, bit)| (weight.into(), bit.into()));
                Meaning::Number(Number::sum(bits.chain([((*min).into(), value.owner.into())])))
            }
            Domain::Names(names) => Meaning::Text((0..).map(|at| value.is_at(at)).zip(names.clone()).collect()),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Meaning::Truth(_) => "a condition",
            Meaning::Number(_) => "a number",
            Meaning::Text(_) => "a text",
        }
    }

    fn mismatch(&self, wanted: &str, span: Span) -> Diagnostic {
        Diagnostic::error(format!("expected {wanted}, found {}", self.kind()))
            .label(span, format!("this is {}", self.kind()))
            .help("logical operators join conditions, and a comparison takes two values of one type")
    }

    pub fn into_truth(self, span: Span) -> Result<Formula, Diagnostic> {
        if let Meaning::Truth(formula) = self { Ok(formula) } else { Err(self.mismatch("a condition", span)) }
    }

    pub fn into_number(self, span: Span) -> Result<Number, Diagnostic> {
        if let Meaning::Number(number) = self { Ok(number) } else { Err(self.mismatch("a number", span)) }
    }

    /// Call this after each step that copies its operands.
    pub fn limited(self, span: Span) -> Result<Meaning, Diagnostic> {
        let size = match &self {
            Meaning::Truth(formula) => formula.size(),
            Meaning::Number(number) => number.size(),
            Meaning::Text(cases) => cases.iter().map(|(condition, _)| condition.size()).sum(),
        };
        if size > MAX_SIZE { Err(too_large(span)) } else { Ok(self) }
    }

    /// This where `condition` holds, and elsewhere false, 0 or no text.
    pub fn when(self, condition: &Formula, span: Span) -> Result<Meaning, Diagnostic> {
        let guarded = |formula| Formula::and([condition.clone(), formula]);
        Ok(match self {
            Meaning::Truth(formula) => Meaning::Truth(guarded(formula)),
            Meaning::Number(number) => Meaning::Number(number.when(condition).ok_or_else(|| too_large(span))?),
            Meaning::Text(cases) => {
                Meaning::Text(cases.into_iter().map(|(case, text)| (guarded(case), text)).collect())
            }
        })
    }

    /// This where `condition` holds, and elsewhere `otherwise`.
    pub fn or_else(self, condition: &Formula, otherwise: Meaning, span: Span) -> Result<Meaning, Diagnostic> {
        match (self.when(condition, span)?, otherwise.when(&!condition.clone(), span)?) {
            (Meaning::Truth(a), Meaning::Truth(b)) => Meaning::Truth(Formula::or([a, b])),
            (Meaning::Number(a), Meaning::Number(b)) => Meaning::Number(a.plus(b).ok_or_else(|| too_large(span))?),
            (Meaning::Text(a), Meaning::Text(b)) => Meaning::Text([a, b].concat()),
            (a, b) => return Err(b.mismatch(a.kind(), span)),
        }
        .limited(span)
    }

    /// `span` is where `other` is written.
    fn compare(self, relation: Relation, other: Meaning, span: Span) -> Result<Formula, Diagnostic> {
        let equal = match (self, other) {
            (Meaning::Number(a), Meaning::Number(b)) => return a.compare(relation, b).ok_or_else(|| too_large(span)),
            (a, b) if a.kind() != b.kind() => return Err(b.mismatch(a.kind(), span)),
            (Meaning::Truth(a), Meaning::Truth(b)) if matches!(relation, Relation::Equal | Relation::Unequal) => {
                a.iff(b)
            }
            (Meaning::Text(a), Meaning::Text(b)) if matches!(relation, Relation::Equal | Relation::Unequal) => {
                let pairs = a.iter().flat_map(|a| b.iter().filter(|b| a.1 == b.1).map(|b| [a.0.clone(), b.0.clone()]));
                Formula::or(pairs.map(Formula::and))
            }
            (_, b) => return Err(b.mismatch("a number", span)),
        };
        Ok(equal.equals(relation == Relation::Equal))
    }

    /// The condition that this is a member of a range or a set.
    pub fn is_in(&self, set: &Expr, scope: &mut dyn Scope) -> Result<Formula, Diagnostic> {
        let mut tests = Vec::new();
        for (at, member) in set.operands.iter().enumerate() {
            let relation = match set.node {
                Node::Range { has_min: true, .. } if at == 0 => Relation::AtLeast,
                Node::Range { .. } => Relation::AtMost,
                _ => Relation::Equal,
            };
            tests.push(self.clone().compare(relation, lower(member, Role::Value, scope)?, member.span)?);
        }
        Meaning::Truth(Formula::junction(set.node != Node::Set, tests)).limited(set.span)?.into_truth(set.span)
    }
}

pub fn truth(expr: &Expr, scope: &mut dyn Scope) -> Result<Formula, Diagnostic> {
    lower(expr, Role::Condition, scope)?.into_truth(expr.span)
}

fn number(expr: &Expr, scope: &mut dyn Scope) -> Result<Number, Diagnostic> {
    lower(expr, Role::Value, scope)?.into_number(expr.span)
}

pub fn lower(expr: &Expr, role: Role, scope: &mut dyn Scope) -> Result<Meaning, Diagnostic> {
    let operands = &expr.operands;
    Ok(match &expr.node {
        Node::Truth(value) => Meaning::Truth(Formula::Constant(*value)),
        Node::Number(value) => Meaning::Number(Number::constant(value.clone())),
        Node::Text(text) => Meaning::text(text),
        Node::Name(path) => scope.name(path, role, expr.span)?,
        Node::Not => Meaning::Truth(!truth(&operands[0], scope)?),
        Node::Negative => Meaning::Number(number(&operands[0], scope)?.negated()),
        Node::Chain(operators) => {
            let is_logical = matches!(
                operators[0],
                Operator::Iff
                    | Operator::Implies
                    | Operator::ImpliedBy
                    | Operator::Excludes
                    | Operator::Or
                    | Operator::And
            );
            let mut result = lower(&operands[0], if is_logical { Role::Condition } else { Role::Value }, scope)?;
            for (&operator, pair) in operators.iter().zip(operands.windows(2)) {
                result = apply(result, operands[0].span.to(pair[0].span), operator, &pair[1], scope)?;
            }
            result
        }
        Node::Call(function) => call(function, expr, scope)?.limited(expr.span)?,
        Node::Choice => {
            let condition = truth(&operands[0], scope)?;
            lower(&operands[1], role, scope)?.or_else(&condition, lower(&operands[2], role, scope)?, expr.span)?
        }
        Node::Range { .. } | Node::Set => unreachable!("the parser puts a set only after `in`"),
    })
}

/// `span` is where `left` is written.
fn apply(
    left: Meaning,
    span: Span,
    operator: Operator,
    right: &Expr,
    scope: &mut dyn Scope,
) -> Result<Meaning, Diagnostic> {
    let logical = |left: Meaning, scope: &mut dyn Scope, join: fn(Formula, Formula) -> Formula| {
        Ok(Meaning::Truth(join(left.into_truth(span)?, truth(right, scope)?)))
    };
    let numeric = |left: Meaning, scope: &mut dyn Scope, join: fn(Number, Number) -> Option<Number>| {
        let result = join(left.into_number(span)?, number(right, scope)?);
        result.map(Meaning::Number).ok_or_else(|| too_large(span.to(right.span)))
    };
    match operator {
        Operator::Iff => logical(left, scope, Formula::iff),
        Operator::Implies => logical(left, scope, Formula::implies),
        Operator::ImpliedBy => logical(left, scope, |a, b| b.implies(a)),
        Operator::Excludes => logical(left, scope, |a, b| a.implies(!b)),
        Operator::Or => logical(left, scope, |a, b| Formula::or([a, b])),
        Operator::And => logical(left, scope, |a, b| Formula::and([a, b])),
        Operator::Compare(relation) => {
            left.compare(relation, lower(right, Role::Value, scope)?, right.span).map(Meaning::Truth)
        }
        Operator::In => left.is_in(right, scope).map(Meaning::Truth),
        Operator::Add => numeric(left, scope, Number::plus),
        Operator::Subtract => numeric(left, scope, |a, b| a.plus(b.negated())),
        Operator::Multiply => numeric(left, scope, Number::times),
        Operator::Divide => numeric(left, scope, Number::divided_by),
    }
}

const LOGICAL: [&str; 4] = ["and", "or", "xor", "choose1"];
const OF_MANY: [&str; 6] = ["sum", "mul", "min", "max", "avg", "count"];
const OF_ONE: [&str; 4] = ["abs", "floor", "ceil", "len"];

fn call(function: &str, call: &Expr, scope: &mut dyn Scope) -> Result<Meaning, Diagnostic> {
    let span = call.span;
    let known = LOGICAL.iter().chain(&OF_MANY).chain(&OF_ONE).copied();
    if !known.clone().any(|each| each == function) {
        return Err(Diagnostic::error(format!("unknown function `{function}`"))
            .label(span, "called here")
            .help("if this is a feature, an operator is missing after it")
            .suggest(function, known));
    }
    if OF_ONE.contains(&function) {
        let [argument] = &call.operands[..] else {
            let error = Diagnostic::error(format!("`{function}` takes one argument"));
            return Err(error.label(span, "called here").help(format!("write `{function}(x)`")));
        };
        return of_one(function, lower(argument, Role::Value, scope)?, span);
    }
    let is_logical = LOGICAL.contains(&function);
    let role = if is_logical { Role::Condition } else { Role::Value };
    let items = match scope.members(function, call)? {
        Some(items) => items,
        None => {
            let items = call.operands.iter().map(|each| Ok((Formula::TRUE, lower(each, role, scope)?)));
            items.collect::<Result<_, Diagnostic>>()?
        }
    };
    if !is_logical {
        return of_many(function, items, span).map(Meaning::Number);
    }
    let member = |(counts, member): Item| {
        let member = member.into_truth(span)?;
        Ok(if function == "and" { counts.implies(member) } else { Formula::and([counts, member]) })
    };
    let members = items.into_iter().map(member).collect::<Result<Vec<_>, Diagnostic>>()?;
    Ok(Meaning::Truth(match function {
        "and" => Formula::and(members),
        "or" => Formula::or(members),
        _ => Formula::exactly_one(members),
    }))
}

fn of_one(function: &str, argument: Meaning, span: Span) -> Result<Meaning, Diagnostic> {
    let result = match (function, argument) {
        ("len", Meaning::Text(cases)) => {
            Some(Number::sum(cases.into_iter().map(|(condition, text)| (text.chars().count().into(), condition))))
        }
        ("len", other) => return Err(other.mismatch("a text", span)),
        ("floor", argument) => argument.into_number(span)?.rounded(RBig::floor),
        ("ceil", argument) => argument.into_number(span)?.rounded(RBig::ceil),
        (_, argument) => {
            let number = argument.into_number(span)?;
            let signed = [number.clone(), number.negated()].map(|each| (Formula::TRUE, Meaning::Number(each)));
            Some(of_many("max", signed.into(), span)?)
        }
    };
    result.map(Meaning::Number).ok_or_else(|| too_large(span))
}

fn of_many(function: &str, items: Vec<Item>, span: Span) -> Result<Number, Diagnostic> {
    let count = Number::sum(items.iter().map(|(counts, _)| (RBig::ONE, counts.clone())));
    if function == "count" {
        return Ok(count);
    }
    let items = items.into_iter().map(|(counts, member)| Ok((counts, member.into_number(span)?)));
    let items = items.collect::<Result<Vec<_>, Diagnostic>>()?;
    let sum = || items.iter().try_fold(Number::constant(0), |sum, (counts, each)| sum.plus(each.clone().when(counts)?));
    match function {
        "sum" => sum(),
        "avg" => sum().and_then(|sum| sum.divided_by(count)),
        "mul" => items.iter().try_fold(Number::constant(1), |product, (counts, each)| {
            product.times(each.clone().when(counts)?.plus(Number::sum([(RBig::ONE, !counts.clone())]))?)
        }),
        "min" => least(&items),
        _ => least(&items.into_iter().map(|(counts, each)| (counts, each.negated())).collect::<Vec<_>>())
            .map(Number::negated),
    }
    .ok_or_else(|| too_large(span))
}

/// The first member that counts and is above no other. It is undefined if none counts.
fn least(items: &[(Formula, Number)]) -> Option<Number> {
    if items.len() * items.iter().map(|(counts, each)| counts.size() + each.size()).sum::<usize>() > MAX_SIZE {
        return None;
    }
    let mut result = Number::constant(0).requiring(Formula::or(items.iter().map(|(counts, _)| counts.clone())));
    for (at, (counts, member)) in items.iter().enumerate() {
        let mut wins = vec![counts.clone()];
        for (other_at, (other_counts, other)) in items.iter().enumerate().filter(|&(other_at, _)| other_at != at) {
            let relation = if other_at < at { Relation::Less } else { Relation::AtMost };
            wins.push(other_counts.clone().implies(member.clone().compare(relation, other.clone())?));
        }
        result = result.plus(member.clone().when(&Formula::and(wins))?)?;
        result = result.requiring(counts.clone().implies(member.defined()));
    }
    Some(result)
}
