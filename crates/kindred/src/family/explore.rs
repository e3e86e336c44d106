//! Counting or writing the graph of a family.

use std::io::{self, Write};

use kindred_model::Model;
use kindred_products::{SetTask, Sets};
use kindred_report::Subject;
use kindred_report::graph::{GraphFormat, GraphWriter};
use kindred_source::{Budget, Diagnostic, Sources, with_deep_stack};
use kindred_verify::{Explored, Settings};

use crate::{Error, Family};

struct WriteGraph<'a> {
    model: &'a Model,
    subject: &'a Subject<'a>,
    format: GraphFormat,
    settings: Settings,
    out: &'a mut dyn Write,
}

impl SetTask for WriteGraph<'_> {
    type Output = io::Result<Result<Explored, Error>>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let mut writer = GraphWriter::new(self.subject, self.format, self.out);
        let explored = kindred_verify::explore(self.model, sets, self.settings, self.subject.budget, Some(&mut writer));
        if matches!(explored, Ok(Explored { limit: None, .. })) {
            writer.finish()?;
        }
        Ok(explored.map_err(Error::from))
    }
}

impl Family {
    /// Counts the states and transitions that some product reaches, with no reduction.
    pub fn explore(&self, settings: Settings, budget: &Budget) -> Result<Explored, Error> {
        if self.model().markov.has_modules {
            let count =
                || Ok(kindred_markov::Explore { model: self.model(), space: &self.space(budget)?, budget }.counts()?);
            return with_deep_stack(count);
        }

        struct Explore<'a>(&'a Model, Settings, &'a Budget);

        impl SetTask for Explore<'_> {
            type Output = Result<Explored, Diagnostic>;

            fn run<S: Sets>(self, sets: S) -> Self::Output {
                kindred_verify::explore(self.0, sets, self.1, self.2, None)
            }
        }

        with_deep_stack(|| {
            let (space, model) = (self.space(budget)?, &*self.searched_model(&[])?);
            if model.is_timed() {
                return Ok(kindred_timed::Explore { model, settings, budget }.on(&space)?);
            }
            Ok(space.run(Explore(model, settings, budget))?)
        })
    }

    /// Like [`explore`](Self::explore), and writes the graph. After an error or a limit, what was written is incomplete.
    ///
    /// It works on the caller's thread: see [`with_deep_stack`](crate::with_deep_stack).
    pub fn write_graph(
        &self,
        sources: &Sources,
        format: GraphFormat,
        settings: Settings,
        budget: &Budget,
        out: &mut dyn Write,
    ) -> io::Result<Result<Explored, Error>> {
        match self.space(budget).and_then(|space| Ok((space, self.searched_model(&[])?))) {
            Ok((space, model)) => space.run(WriteGraph {
                model: &model,
                subject: &self.subject(&space, sources, budget),
                format,
                settings,
                out,
            }),
            Err(error) => Ok(Err(error)),
        }
    }
}
