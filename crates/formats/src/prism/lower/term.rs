//! Expressions: their types, and the constants and formulas in them.

use dashu_ratio::RBig;
use kindred_model::{BinaryOp, Expr, ExprKind, Notation, Real, RealOp, UnaryOp, bits};
use kindred_products::Domain;
use kindred_source::{Diagnostic, Span};

use super::integer::{chosen, folded};
use super::{Lowered, Lowerer, Meaning};
use crate::prism::syntax::{Kind, Node, Sort};
use crate::prism::{decimal, error};

/// Definitions and the expressions in them may nest this deep.
const MAX_DEPTH: usize = 5000;
const MAX_CONSTANT_BITS: u64 = 1 << 17;

#[derive(Clone)]
pub(super) enum Term {
    Bool(Expr),
    Int(Expr),
    Real(Real),
}

impl Term {
    fn is_literal(&self) -> bool {
        match self {
            Term::Bool(expr) | Term::Int(expr) => expr.as_constant().is_some(),
            Term::Real(real) => matches!(real, Real::Constant(_)),
        }
    }

    fn mismatch(&self, wanted: &str, span: Span) -> Diagnostic {
        let (found, help) = match self {
            Term::Bool(_) => ("a condition", "`condition ? 1 : 0` is a number"),
            Term::Int(_) => ("an integer", "compare it with something"),
            Term::Real(_) => ("a real number", "`/` gives a real, which `floor` makes an integer"),
        };
        error(span, format!("expected {wanted}, found {found}"), "here", help)
    }

    pub(super) fn real(self, span: Span) -> Lowered<Real> {
        match self {
            Term::Int(expr) => Ok(expr.as_constant().map_or(Real::Integer(expr), |it| Real::Constant(it.into()))),
            Term::Real(real) => Ok(real),
            Term::Bool(_) => Err(self.mismatch("a number", span)),
        }
    }

    fn of_sort(self, sort: Sort, span: Span) -> Lowered<Term> {
        match (sort, self) {
            (Sort::Bool, term @ Term::Bool(_)) | (Sort::Int, term @ Term::Int(_)) => Ok(term),
            (Sort::Double, term) => term.real(span).map(Term::Real),
            (Sort::Int, Term::Real(Real::Constant(it)))
                if it.is_int()
                    && let Ok(whole) = it.numerator().try_into() =>
            {
                Ok(Term::Int(Expr::constant(whole, span)))
            }
            (Sort::Int, term) => Err(term.mismatch("an integer", span)),
            (Sort::Bool, term) => Err(term.mismatch("a condition", span)),
        }
    }
}

impl Lowerer {
    pub(super) fn scalar(&mut self, node: &Node, sort: Sort) -> Lowered<Expr> {
        match self.term(node)?.of_sort(sort, node.span)? {
            Term::Bool(expr) | Term::Int(expr) => Ok(expr),
            Term::Real(_) => unreachable!("no variable is real"),
        }
    }

    pub(super) fn real(&mut self, node: &Node) -> Lowered<Real> {
        self.term(node)?.real(node.span)
    }

    pub(super) fn term(&mut self, node: &Node) -> Lowered<Term> {
        self.spend(1, node.span)?;
        if self.depth == MAX_DEPTH {
            let message = format!("written out, an expression is nested more than {MAX_DEPTH} deep");
            return Err(error(node.span, message, "the limit is passed here", "use fewer formulas inside each other"));
        }
        self.depth += 1;
        let term = self.unspanned(node);
        self.depth -= 1;
        Ok(match term? {
            Term::Bool(expr) => Term::Bool(Expr { span: node.span, ..expr }),
            Term::Int(expr) => Term::Int(Expr { span: node.span, ..expr }),
            real => real,
        })
    }

    fn unspanned(&mut self, node: &Node) -> Lowered<Term> {
        let span = node.span;
        Ok(match &node.kind {
            Kind::Number(text) => match text.parse() {
                Ok(value) => Term::Int(Expr::constant(value, span)),
                Err(_) => Term::Real(Real::Constant(decimal(text, span)?)),
            },
            Kind::Truth(value) => Term::Bool(Expr::constant((*value).into(), span)),
            Kind::Name(name) => self.named_term(name, span)?,
            Kind::Label(name) => {
                let Some(definition) = self.labels.get(name).cloned() else {
                    let error =
                        error(span, format!("there is no label \"{name}\""), "not declared", "declare it with `label`");
                    return Err(error.suggest(name, self.labels.keys().map(String::as_str)));
                };
                self.expanding(&format!("\"{name}\""), span, |this| {
                    this.scalar(&definition, Sort::Bool).map(Term::Bool)
                })?
            }
            Kind::Not(inner) => {
                let mut negation = Expr::unary(UnaryOp::Not, self.scalar(inner, Sort::Bool)?);
                negation.fold();
                Term::Bool(negation)
            }
            Kind::All(nodes) | Kind::Any(nodes) => {
                let is_all = matches!(node.kind, Kind::All(_));
                let mut parts = nodes.iter().map(|it| self.scalar(it, Sort::Bool)).collect::<Lowered<Vec<_>>>()?;
                parts.retain(|part| part.as_constant() != Some(is_all.into()));
                parts.truncate(
                    parts.iter().position(|part| part.as_constant().is_some()).map_or(parts.len(), |it| it + 1),
                );
                Term::Bool(if is_all { Expr::all(parts, span) } else { Expr::any(parts, span) })
            }
            Kind::Compare(op, sides) => Term::Bool(match (self.term(&sides[0])?, self.term(&sides[1])?) {
                (Term::Bool(left), Term::Bool(right)) if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => {
                    folded(*op, left, right)
                }
                (Term::Int(left), Term::Int(right)) => folded(*op, left, right),
                (left, right) => {
                    self.compare_reals(*op, [left.real(sides[0].span)?, right.real(sides[1].span)?], span)?
                }
            }),
            Kind::Arithmetic(op, sides) => self.arithmetic(*op, sides, span)?,
            Kind::Modulo(sides) => {
                let sides = [self.scalar(&sides[0], Sort::Int)?, self.scalar(&sides[1], Sort::Int)?];
                Term::Int(self.modulo(sides))
            }
            Kind::Round(how, inner) => match self.term(inner)? {
                whole @ Term::Int(_) => whole,
                other => Term::Int(self.round(*how, other.real(inner.span)?, span)?),
            },
            Kind::Conditional(parts) => {
                let test = self.scalar(&parts[0], Sort::Bool)?;
                match (self.term(&parts[1])?, self.term(&parts[2])?) {
                    (Term::Bool(yes), Term::Bool(no)) => Term::Bool(chosen(test, yes, no)),
                    (Term::Int(yes), Term::Int(no)) => Term::Int(chosen(test, yes, no)),
                    (yes, no) => {
                        let [yes, no] = [yes.real(parts[1].span)?, no.real(parts[2].span)?];
                        Term::Real(match test.as_constant() {
                            Some(0) => no,
                            Some(_) => yes,
                            None => Real::Conditional(test, [yes, no].into()),
                        })
                    }
                }
            }
            Kind::Operator(_) | Kind::Filter(..) | Kind::Foreign | Kind::Declined(_) => {
                return Err(error(
                    span,
                    "an operator cannot stand in a definition",
                    "here",
                    "write it out in the property",
                ));
            }
        })
    }

    fn arithmetic(&mut self, mut op: RealOp, nodes: &[Node; 2], span: Span) -> Lowered<Term> {
        let (left, right) = (self.term(&nodes[0])?, self.term(&nodes[1])?);
        let is_whole = matches!((&left, &right), (Term::Int(_), Term::Int(_)));
        if is_whole && !matches!(op, RealOp::Divide | RealOp::Power | RealOp::Logarithm) {
            let (Term::Int(left), Term::Int(right)) = (left, right) else { unreachable!("both are whole") };
            let better =
                |op| move |left: Expr, right: Expr| chosen(folded(op, left.clone(), right.clone()), left, right);
            return Ok(Term::Int(match op {
                RealOp::Add => self.checked(BinaryOp::Add, [left, right], span),
                RealOp::Subtract => self.checked(BinaryOp::Subtract, [left, right], span),
                RealOp::Multiply => self.checked(BinaryOp::Multiply, [left, right], span),
                RealOp::Min => self.sharing_both([left, right], better(BinaryOp::Less)),
                _ => self.sharing_both([left, right], better(BinaryOp::Greater)),
            }));
        }
        let has_whole_exponent =
            matches!(&right, Term::Int(_)) || matches!(&right, Term::Real(Real::Constant(it)) if it.is_int());
        if op == RealOp::Power && !has_whole_exponent {
            op = RealOp::RoundedPower;
        }
        let sides = [left.real(nodes[0].span)?, right.real(nodes[1].span)?];
        let value = match &sides {
            [Real::Constant(left), Real::Constant(right)] if !op.is_rounded() => op.apply(left, right),
            _ => None,
        };
        if value.as_ref().is_some_and(|value| bits(value) > MAX_CONSTANT_BITS) {
            return Err(error(
                span,
                "this number is too long",
                "here",
                format!("a fraction has at most {MAX_CONSTANT_BITS} bits"),
            ));
        }
        let real = value.map_or_else(|| Real::Binary(op, sides.into()), Real::Constant);
        if is_whole && op == RealOp::Power {
            return self
                .table(&real, span, &|power: RBig| power.numerator().try_into().ok().filter(|_| power.is_int()))
                .map(Term::Int);
        }
        Ok(Term::Real(real))
    }

    fn expanding(&mut self, name: &str, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<Term>) -> Lowered<Term> {
        if !self.open.insert(name.to_owned()) {
            return Err(error(span, format!("`{name}` is defined by itself"), "used here", "break the cycle"));
        }
        let term = lower(self);
        self.open.remove(name);
        term
    }

    fn named_term(&mut self, written: &str, span: Span) -> Lowered<Term> {
        // Formulas are written out before a module is renamed.
        let is_formula = matches!(self.names.get(written), Some((Meaning::Formula(_), _)));
        let name = if is_formula { written.to_owned() } else { self.renamed(written) };
        match self.names.get(&name).cloned() {
            Some((Meaning::Variable(_), _)) if self.wants_constant => {
                Err(error(span, format!("`{name}` is a variable"), "expected a constant", "use only constants here"))
            }
            Some((Meaning::Variable(id), _)) if self.model[id].ty.notation == Notation::Boolean => {
                Ok(Term::Bool(Expr::read(id, span)))
            }
            Some((Meaning::Variable(id), _)) => Ok(Term::Int(Expr::read(id, span))),
            Some((Meaning::Known(term), _)) => Ok(term),
            Some((Meaning::Formula(node), _)) if is_formula => self.expanding(&name, span, |this| this.term(&node)),
            Some((Meaning::Formula(node), _)) => {
                self.unrenamed(|this| this.expanding(&name, span, |this| this.term(&node)))
            }
            Some((Meaning::Constant(sort, Some(node)), declared)) => {
                let value = |this: &mut Self| this.constantly(|this| this.term(&node)?.of_sort(sort, node.span));
                let term = self.unrenamed(|this| this.expanding(&name, span, value))?;
                if term.is_literal() {
                    self.names.insert(name, (Meaning::Known(term.clone()), declared));
                }
                Ok(term)
            }
            Some((Meaning::Constant(sort, None), declared)) => match self.feature(&name, sort, declared)? {
                Some(term) => term.of_sort(sort, declared),
                None => {
                    let mut help =
                        format!("give one with --const {name}=VALUE, or make it a feature of a feature model");
                    if let others @ [_, ..] = &self.open_constants(&name)[..] {
                        help += &format!("; these have none either: {}", others.join(", "));
                    }
                    Err(error(declared, format!("the constant `{name}` has no value"), "declared here", help))
                }
            },
            None if self.is_in_property
                && let Some(term) = self.feature(&name, Sort::Int, span)? =>
            {
                Ok(term)
            }
            None => {
                let error = error(
                    span,
                    format!("there is no variable, constant or formula `{name}`"),
                    "not declared",
                    "declare it",
                );
                Err(error.suggest(&name, self.names.keys().map(String::as_str)))
            }
        }
    }

    /// An integer feature, unless a Boolean is wanted, or else a Boolean one.
    fn feature(&mut self, name: &str, sort: Sort, span: Span) -> Lowered<Option<Term>> {
        let Some(features) = &self.features else { return Ok(None) };
        if let Some(value) = features.values().iter().find(|value| value.name == name && sort != Sort::Bool) {
            let bounds = match value.domain {
                Domain::Integers { min, max } => i32::try_from(min).ok().zip(i32::try_from(max).ok()),
                Domain::Names(_) => None,
            };
            let Some((min, max)) = bounds.filter(|(min, max)| max.abs_diff(*min) < 1 << 30) else {
                let help = "bound it by constraints in the feature model";
                return Err(error(span, format!("the feature `{name}` is no small integer"), "used here", help));
            };
            return Ok(Some(Term::Int(self.model.quantity(name, &features[value.owner].name, min..=max, span))));
        }
        let is_feature = features.resolve(name, span).is_ok();
        Ok(is_feature.then(|| Term::Bool(Expr::new(ExprKind::Feature(self.model.feature(name, span)), span))))
    }
}
