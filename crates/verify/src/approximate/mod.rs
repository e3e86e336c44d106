//! A search that keeps only hashes of states (after Holzmann's bitstate hashing), for graphs that do not fit.
//!
//! It may take a new state for an old one, so it finds violations and proves nothing. The table
//! starts small. When it is full, the search starts again with a larger one, up to the memory
//! limit. So a small model is answered at once, and every property has its turn at each size.

mod hunt;
mod marks;
mod pairs;
mod shortcut;

use kindred_model::{Model, Property};
use kindred_products::Sets;
use kindred_source::{Budget, Diagnostic, Limit};

use crate::answer::{Answer, Doubt};
use crate::check::Settings;
use crate::goal::Goals;
use crate::halt::Compiler;
use crate::trace::Replayer;
use hunt::{Hunt, Room};
use pairs::Pairs;

const FIRST_TABLE_BYTES: u64 = 1 << 20;
const GROWTH: u64 = 16;

pub fn check<S: Sets>(
    model: &Model,
    properties: &[Property],
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Vec<Answer<S::Set>>, Diagnostic> {
    let mut open = Vec::new();
    for (position, property) in properties.iter().enumerate() {
        let mut goals = Goals::default();
        goals.add(&property.requirement);
        if settings.fair && goals.temporal().next().is_some() {
            let error = Diagnostic::error(format!("--approximate cannot check `{}` with --fair", property.name));
            return Err(error.help("leave out one of the two, or state the fairness that you need in the formula"));
        }
        open.push((position, goals));
    }
    let nothing = Answer { doubt: Some(Doubt::Approximate), ..Answer::new(S::EMPTY, None) };
    let (mut answers, mut compiler) = (vec![nothing; properties.len()], Compiler::new(model, &mut sets));

    // The other half is for the stack, the sets of products and the traces.
    let largest = budget.memory_limit().saturating_sub(budget.memory_used()) / 2;
    let mut table = FIRST_TABLE_BYTES.min(largest);
    while !open.is_empty() {
        let room = Room { table, stack: largest / 4, may_grow: table < largest };
        for (position, goals) in std::mem::take(&mut open) {
            let (answer, watched) = (&mut answers[position], goals.watched());
            let is_over = compiler.until_it_fits(|compiler| {
                budget.check()?;
                let program = compiler.compile(settings.purpose(&properties[position]), &watched)?;
                let pairs = Pairs::new(&program, &goals.goals[0], sets.clone(), budget);
                Hunt::new(pairs, Replayer::new(compiler, &watched), answer, room, settings, budget).run()
            })?;
            match is_over {
                Ok(true) => {}
                Ok(false) => open.push((position, goals)),
                Err(limit) => answer.doubt = Some(Doubt::Limit(limit)),
            }
        }
        table = table.saturating_mul(GROWTH).min(largest);
    }

    for answer in &mut answers {
        for trace in &mut answer.traces {
            trace.products = sets.and(trace.products, answer.violating);
            if sets.is_exhausted() {
                (trace.products, answer.doubt) = (trace.witness, Some(Doubt::Limit(Limit::Memory)));
            }
        }
        answer.doubt = answer.doubt.filter(|_| answer.violating != sets.all());
    }
    Ok(answers)
}
