//! The Promela reader, judged by what the reference checker makes of its models.

mod features;
mod formulas;
mod language;
mod random;
mod refusals;
mod spin;

use kindred_formats::promela::{self, Options, Promela};
use kindred_model::{Ltl, Model};
use kindred_reference::Reference;
use kindred_source::{Diagnostic, Sources, with_deep_stack};

fn try_read(sources: &mut Sources, text: &str, options: &Options) -> Result<Promela, Diagnostic> {
    let file = sources.add("model.pml", text);
    with_deep_stack(|| promela::read(sources, file, options))
}

fn read_into(sources: &mut Sources, text: &str) -> Promela {
    try_read(sources, text, &Options::default())
        .unwrap_or_else(|error| panic!("{error} at {:?} in\n{text}", sources.position(error.labels[0].span)))
}

fn read(text: &str) -> Promela {
    read_into(&mut Sources::default(), text)
}

fn try_formula(promela: &mut Promela, text: &str) -> Result<Ltl, Diagnostic> {
    let mut sources = Sources::default();
    let file = sources.add("--ltl", text);
    promela.parse_ltl(&mut sources, file)
}

fn explore<'m>(model: &'m Model, product: &[bool]) -> Reference<'m> {
    Reference::explore(model, product, 10_000).expect("the model is small")
}

/// Whether the one product has no failure, fault or deadlock.
fn is_safe(model: &Model) -> bool {
    let reference = explore(model, &[]);
    !(reference.can_fail() || reference.can_fault() || reference.can_deadlock())
}
