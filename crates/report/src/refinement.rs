//! The result of `refines`: that of a check, with strategies in place of traces.

use std::io::{self, Write};

use kindred_model::{Model, Property, Requirement};
use kindred_products::ProductSet;
use kindred_semantics::Move;
use kindred_verify::{Answer, Round, Side, Strategy};
use serde::Serialize;

use crate::check::CheckReport;
use crate::{BAD, HEADING, Place, Products, QUIET, Subject, printable};

/// The text shows this many rounds of a strategy. JSON has them all.
const ROUNDS_SHOWN: usize = 100;

#[derive(Debug, Serialize)]
pub struct RefinementReport {
    #[serde(flatten)]
    pub check: CheckReport,
    pub strategies: Vec<StrategyReport>,
}

#[derive(Debug, Serialize)]
pub struct StrategyReport {
    pub products: Products,
    pub rounds: Vec<RoundReport>,
}

#[derive(Debug, Serialize)]
pub struct RoundReport {
    pub challenger: &'static str,
    pub action: Option<String>,
    pub step: Place,
    pub answers: Vec<AnswerReport>,
}

#[derive(Debug, Serialize)]
pub struct AnswerReport {
    /// There is none if the other side stays where it is.
    pub step: Option<Place>,
    /// The position of the round that follows.
    pub next: usize,
}

const SIDES: [&str; 2] = ["implementation", "specification"];

impl RefinementReport {
    /// The subject is the implementation.
    pub fn new(
        subject: &Subject,
        specification: &Model,
        relation: String,
        answer: &Answer<ProductSet>,
        strategies: &[Strategy<ProductSet>],
    ) -> Self {
        let sides = [subject, &Subject { model: specification, ..*subject }];
        let place = |side: usize, it: Move| sides[side].edge_place(it.machine, it.location, it.edge(sides[side].model));
        let round = |Round { challenger, step, action, answers }: &Round| {
            let side = usize::from(*challenger == Side::Specification);
            let answer =
                |&(step, next): &(Option<Move>, usize)| AnswerReport { step: step.map(|it| place(1 - side, it)), next };
            RoundReport {
                challenger: SIDES[side],
                action: action.clone(),
                step: place(side, *step),
                answers: answers.iter().map(answer).collect(),
            }
        };
        let strategy = |Strategy { products, rounds }: &Strategy<ProductSet>| StrategyReport {
            products: subject.products(products),
            rounds: rounds.iter().map(round).collect(),
        };
        // A report reads only the name of a property.
        let property = Property::new(relation, Requirement::Safety);
        let mut check = CheckReport::new(subject, &[property], std::slice::from_ref(answer), None);
        let more = sides[1].feature_names().into_iter().filter(|name| !check.features.contains(name));
        check.features.extend(more.collect::<Vec<_>>());
        Self { check, strategies: strategies.iter().map(strategy).collect() }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.check.write_text(out)?;
        for StrategyReport { products, rounds } in &self.strategies {
            let is_trace = rounds.iter().all(|round| round.answers.len() <= 1);
            let title = if is_trace { "Trace" } else { "Strategy" };
            writeln!(out, "\n  {HEADING}{title}{HEADING:#}{}", self.check.scope(products))?;
            for (number, RoundReport { challenger, action, step, answers }) in (1..).zip(rounds).take(ROUNDS_SHOWN) {
                let other = SIDES[usize::from(*challenger == SIDES[0])];
                // The text of an edge need not show the values of its arguments.
                let action = action.as_deref().map(|it| printable(it, 100)).filter(|it| !step.text.contains(it));
                let action = action.map_or_else(String::new, |action| format!(", as {action}"));
                writeln!(out, "    {number:>3}  {challenger:14}  {}{action}  {QUIET}({step}){QUIET:#}", step.text)?;
                for AnswerReport { step, next } in answers {
                    let step =
                        step.as_ref().map_or("stays".into(), |it| format!("{}  {QUIET}({it}){QUIET:#}", it.text));
                    let then = if is_trace { String::new() } else { format!(", then {}", next + 1) };
                    writeln!(out, "         {other:14}  {step}{then}")?;
                }
                if answers.is_empty() {
                    writeln!(out, "         {BAD}The {other} has no answer.{BAD:#}")?;
                }
            }
            if rounds.len() > ROUNDS_SHOWN {
                writeln!(out, "    and {} more rounds, which --json lists", rounds.len() - ROUNDS_SHOWN)?;
            }
        }
        Ok(())
    }
}
