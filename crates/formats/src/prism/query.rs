//! A property's syntax to a [`Query`]. The model's language reads the parts that speak of one state.

use dashu_ratio::RBig;
use kindred_model::{
    Accumulation, Amount, BinaryOp, Deadline, Expr, Extreme, MarkovKind, Model, Objective, Pctl, Query, Real,
    Requirement, RewardsId, Summary, Window,
};
use kindred_source::{Diagnostic, Span};

use super::error;
use super::syntax::{self, Kind, Name, Node, Operator, Structure, Subject, Sum};

const FILTERS: [&str; 9] = ["min", "max", "avg", "sum", "count", "forall", "exists", "state", "first"];

pub(crate) enum Leaf {
    Condition(Expr),
    Number(Real),
}

pub(crate) trait Leaves {
    fn model(&self) -> &Model;
    /// The node is [plain](Node::is_plain).
    fn leaf(&mut self, node: &Node) -> Result<Leaf, Diagnostic>;
}

enum Refusal {
    Wrong(Diagnostic),
    Declined(&'static str),
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Refusal::Wrong(diagnostic)
    }
}

type Lowered<T> = Result<T, Refusal>;

pub(super) fn requirement(leaves: &mut dyn Leaves, node: &Node) -> Result<Requirement, Diagnostic> {
    match Lowering(leaves).query(node) {
        Ok(query) => Ok(Requirement::Quantitative(query)),
        Err(Refusal::Declined(reason)) => Ok(Requirement::Declined(reason)),
        Err(Refusal::Wrong(diagnostic)) => Err(diagnostic),
    }
}

struct Lowering<'a>(&'a mut dyn Leaves);

fn constant(value: u8, span: Span) -> Amount {
    Amount::Number(Real::Constant(value.into()), span)
}

impl Lowering<'_> {
    fn truth(&mut self, node: &Node) -> Lowered<Pctl> {
        match self.query(node)? {
            Query::Truth(formula) => Ok(formula),
            _ => {
                Err(error(node.span, "expected a condition, found a number", "here", "compare it with a bound").into())
            }
        }
    }

    fn amount(&mut self, node: &Node) -> Lowered<Amount> {
        match self.query(node)? {
            Query::Amount(amount) => Ok(amount),
            _ => Err(error(node.span, "expected a number, found a condition", "here", "ask with `=?`").into()),
        }
    }

    fn query(&mut self, node: &Node) -> Lowered<Query> {
        let mut truths = |nodes: &[Node]| nodes.iter().map(|node| self.truth(node)).collect::<Lowered<Vec<_>>>();
        Ok(Query::Truth(match &node.kind {
            // Conditions in another language are read one by one.
            Kind::Not(inner) => self.truth(inner)?.negated(),
            Kind::Any(nodes) if nodes.iter().any(|it| matches!(it.kind, Kind::Foreign)) => Pctl::Any(truths(nodes)?),
            Kind::Truth(value) => Pctl::Atom(Expr::constant((*value).into(), node.span)),
            _ if node.is_plain() => match self.0.leaf(node)? {
                Leaf::Condition(condition) => Pctl::Atom(condition),
                Leaf::Number(number) => return Ok(Query::Amount(Amount::Number(number, node.span))),
            },
            Kind::Label(name) if name == "init" => Pctl::Initial,
            Kind::Label(_) => Pctl::Deadlock,
            Kind::All(nodes) => Pctl::All(truths(nodes)?),
            Kind::Any(nodes) => Pctl::Any(truths(nodes)?),
            Kind::Compare(op, sides) => match self.query(&sides[0])? {
                Query::Amount(left) => Pctl::Compare(*op, [left, self.amount(&sides[1])?].into()),
                Query::Truth(left) if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => {
                    let indicator = |formula| Amount::Indicator(Box::new(formula));
                    Pctl::Compare(*op, [indicator(left), indicator(self.truth(&sides[1])?)].into())
                }
                _ => return Err(error(node.span, "conditions have no order", "here", "use `=` or `!=`").into()),
            },
            Kind::Arithmetic(op, sides) if !op.is_rounded() && *op != kindred_model::RealOp::Power => {
                return Ok(Query::Amount(Amount::Binary(
                    *op,
                    [self.amount(&sides[0])?, self.amount(&sides[1])?].into(),
                )));
            }
            Kind::Operator(operator) => return self.operator(operator, node.span),
            Kind::Filter(how, parts) => return self.filter(how, parts, node.span),
            Kind::Declined(reason) => return Err(Refusal::Declined(reason)),
            _ => return Err(Refusal::Declined("only + - * / min and max can be applied to the result of an operator")),
        }))
    }

    fn filter(&mut self, how: &Name, [property, states]: &[Node; 2], span: Span) -> Lowered<Query> {
        let states = self.truth(states)?;
        let nowhere = |formula, states| Pctl::Everywhere(Pctl::All(vec![states, formula]).negated().into());
        let (summary, amount) = match how.text.as_str() {
            "forall" | "&" => return Ok(Query::Truth(nowhere(self.truth(property)?.negated(), states))),
            "exists" | "|" => return Ok(Query::Truth(nowhere(self.truth(property)?, states).negated())),
            "count" => (Summary::Sum, Amount::Indicator(self.truth(property)?.into())),
            "min" => (Summary::Min, self.amount(property)?),
            "max" => (Summary::Max, self.amount(property)?),
            "avg" => (Summary::Mean, self.amount(property)?),
            "sum" | "+" => (Summary::Sum, self.amount(property)?),
            "print" | "printall" | "range" => match self.query(property)? {
                Query::Amount(amount) => (Summary::Each, amount),
                // Printing leaves the answer as it is.
                condition => return Ok(condition),
            },
            "state" => match self.query(property)? {
                Query::Truth(formula) => {
                    let only = Amount::Filter(Summary::Only, (Amount::Indicator(formula.into()), states).into(), span);
                    return Ok(Query::Truth(Pctl::Compare(BinaryOp::Equal, [only, constant(1, span)].into())));
                }
                _ => (Summary::Only, self.amount(property)?),
            },
            "first" | "argmin" | "argmax" | "store" => return Err(Refusal::Declined("this filter is not supported")),
            other => {
                let error = error(how.span, format!("there is no filter `{other}`"), "here", FILTERS[..8].join(", "));
                return Err(error.suggest(other, FILTERS).into());
            }
        };
        Ok(Query::Amount(Amount::Filter(summary, (amount, states).into(), span)))
    }

    fn operator(&mut self, operator: &Operator, span: Span) -> Lowered<Query> {
        let objective = match &operator.subject {
            Subject::Next(next) => Objective::Next(self.truth(next)?),
            Subject::Until { stay, goal, window, is_negated } => Objective::Until {
                stay: self.truth(stay)?,
                goal: self.truth(goal)?,
                window: self.window(window, span)?.into(),
                is_negated: *is_negated,
            },
            Subject::Share(states) => Objective::Share(self.truth(states)?),
            Subject::Reward(structure, sum) => Objective::Reward(
                self.rewards(structure, span)?,
                match sum {
                    Sum::Until(goal) => Accumulation::Until(self.truth(goal)?),
                    Sum::Within(end) => Accumulation::Within(self.deadline(end, false)?),
                    Sum::At(end) => Accumulation::At(self.deadline(end, false)?),
                    Sum::LongRun => Accumulation::LongRun,
                },
            ),
        };
        let Some((op, bound)) = &operator.threshold else {
            return Ok(Query::Amount(Amount::Expected(operator.extreme, objective.into(), span)));
        };
        let Deadline { value, .. } = self.deadline(bound, false)?;
        if !matches!(objective, Objective::Reward(..)) && matches!(&value, Real::Constant(it) if *it > RBig::ONE) {
            return Err(error(bound.span, "a probability is at most 1", "this is more", "write 99% as 0.99").into());
        }
        // A bound speaks of all schedulers.
        let worst =
            if matches!(op, BinaryOp::Less | BinaryOp::LessOrEqual) { Extreme::Supremum } else { Extreme::Infimum };
        let expected = Amount::Expected(operator.extreme.or(Some(worst)), objective.into(), span);
        Ok(Query::Truth(Pctl::Compare(*op, [expected, Amount::Number(value, bound.span)].into())))
    }

    fn deadline(&mut self, node: &Node, is_strict: bool) -> Lowered<Deadline> {
        match self.amount(node)? {
            Amount::Number(Real::Constant(value), span) if value < RBig::ZERO => {
                Err(error(span, "a bound cannot be negative", "this is", "use 0 or more").into())
            }
            Amount::Number(value, span) if !value.reads_state() => Ok(Deadline { value, is_strict, span }),
            _ => Err(error(
                node.span,
                "a bound must be constant",
                "this depends on the state",
                "use constants and features",
            )
            .into()),
        }
    }

    fn window(&mut self, window: &syntax::Window, span: Span) -> Lowered<Window> {
        if window.counts_steps && self.0.model().markov.kind == MarkovKind::Rates {
            return Err(Refusal::Declined("a bound on steps is not supported in continuous time"));
        }
        let rewards = window.structure.as_ref().map(|structure| self.rewards(structure, span)).transpose()?.flatten();
        let [from, to] =
            [&window.from, &window.to].map(|end| end.as_ref().map(|(node, is_strict)| self.deadline(node, *is_strict)));
        Ok(Window { rewards, from: from.transpose()?, to: to.transpose()? })
    }

    fn rewards(&mut self, structure: &Structure, span: Span) -> Lowered<Option<RewardsId>> {
        let all = &self.0.model().markov.rewards;
        let names = || all.iter().map(|rewards| rewards.name.as_str());
        let (position, name) = match structure {
            Structure::Time => return Ok(None),
            Structure::First => (Some(0), ""),
            Structure::Given(Node { kind: Kind::Label(name) | Kind::Name(name), .. }) => {
                (names().position(|it| it == name), name.as_str())
            }
            Structure::Given(Node { kind: Kind::Number(number), .. }) => {
                (number.parse::<usize>().ok().and_then(|it| it.checked_sub(1)), number.as_str())
            }
            Structure::Given(_) => (None, ""),
        };
        match position.filter(|&position| position < all.len()) {
            Some(position) => Ok(Some(RewardsId::new(position))),
            None if all.is_empty() => {
                Err(error(span, "the model has no rewards or costs", "asked for here", "`T` counts steps or time")
                    .into())
            }
            None => {
                let help =
                    format!("it has {}", names().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", "));
                Err(error(span, format!("the model has no rewards \"{name}\""), "asked for here", help)
                    .suggest(name, names())
                    .into())
            }
        }
    }
}
