//! Writing the graph of a family.

use std::io::{self, Write};

use kindred_model::Model;
use kindred_products::{SetTask, Sets};
use kindred_report::Subject;
use kindred_report::graph::{GraphFormat, GraphWriter};
use kindred_source::{Budget, Sources};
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
