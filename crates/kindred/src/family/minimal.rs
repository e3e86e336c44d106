//! The graph of a family, minimised to some of its actions.

use std::io::{self, Write};

use kindred_model::{ActionId, Model};
use kindred_products::{SetTask, Sets};
use kindred_report::Subject;
use kindred_report::graph::{GraphFormat, GraphWriter};
use kindred_source::{Budget, Diagnostic, Sources};
use kindred_verify::{Explored, Settings, minimise, unfold};

use super::Family;
use crate::Error;

struct Minimise<'a> {
    model: &'a Model,
    subject: &'a Subject<'a>,
    settings: Settings,
    output: Option<(GraphFormat, &'a mut dyn Write)>,
}

impl SetTask for Minimise<'_> {
    type Output = Result<io::Result<Explored>, Error>;

    fn run<S: Sets>(self, mut sets: S) -> Self::Output {
        let graph = unfold(self.model, sets.clone(), self.settings, self.subject.budget)??;
        if let Some((problem, _)) = graph.faulted {
            let error = Diagnostic::error("a minimised graph cannot say that a run ends in a fault");
            let error = error.label(problem.span, problem.kind.to_string());
            return Err(error.help("`kindred check --assertions` shows the run and its products").into());
        }
        let quotient = minimise(&graph, |a, b| sets.or(a, b), self.subject.budget)?;
        let size = Explored {
            states: quotient.states as u64,
            transitions: quotient.edges.len() as u64,
            ..Explored::default()
        };
        let Some((format, out)) = self.output else { return Ok(Ok(size)) };
        let writer = GraphWriter::new(self.subject, format, out);
        Ok(writer.write_quotient(&quotient, &graph.actions, &mut sets).map(|()| size))
    }
}

/// The model with only these actions. `signal` stands for `Block.signal` of every block.
fn showing(mut model: Model, names: &[String]) -> Result<Model, Diagnostic> {
    let mut is_shown = vec![false; model.actions.len()];
    for name in names {
        let short = |full: &'_ str| full.split_once('.').map_or(full.len(), |(owner, _)| owner.len() + 1);
        let spellings = || model.actions.iter().map(|action| [&action.name[..], &action.name[short(&action.name)..]]);
        if name.is_empty() || !spellings().any(|spellings| spellings.contains(&name.as_str())) {
            let error = Diagnostic::error(format!("the model has no signal or action `{name}`"));
            let known = spellings().flatten().filter(|spelling| !spelling.is_empty());
            return Err(error.help("name one that some transition uses").suggest(name, known));
        }
        is_shown.iter_mut().zip(spellings()).for_each(|(is_shown, it)| *is_shown |= it.contains(&name.as_str()));
    }
    for edge in model.machines.iter_mut().flat_map(|machine| &mut machine.locations).flat_map(|it| &mut it.edges) {
        edge.label.take_if(|label| !is_shown[label.action.index()]);
    }
    // Arguments that nobody sees need not be kept in the states.
    (0..is_shown.len()).filter(|&it| !is_shown[it]).for_each(|it| model[ActionId::new(it)].parameters.clear());
    Ok(model)
}

impl Family {
    /// Hides all other actions, and merges the states that are then branching bisimilar. Gives the size of the result.
    ///
    /// It works on the caller's thread: see [`with_deep_stack`](crate::with_deep_stack).
    pub fn minimised(
        &self,
        actions: &[String],
        sources: &Sources,
        settings: Settings,
        budget: &Budget,
        output: Option<(GraphFormat, &mut dyn Write)>,
    ) -> Result<io::Result<Explored>, Error> {
        let (model, space) = (showing(self.searched_model(&[])?.into_owned(), actions)?, self.space(budget)?);
        let (subject, output) =
            (&self.subject(&space, sources, budget), output.map(|(format, out)| (format, out as _)));
        space.run(Minimise { model: &model, subject, settings, output })
    }
}
