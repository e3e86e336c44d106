//! Anomalies with their explanations.

use std::fmt::Display;
use std::io::{self, Write};

use kindred_products::{Analysis, Explained, Origin, Var};
use serde::{Serialize, Serializer};

use super::{FeatureReport, Premise};
use crate::json::Streamed;
use crate::{BAD, HEADING, UNSURE, counted, write_json};

/// Explanations can be far larger than the model, so each is put into words only as it is written.
#[derive(Serialize)]
struct AnalysisJson<'a, R> {
    features: usize,
    void: bool,
    core: Vec<&'a str>,
    dead: Vec<&'a str>,
    false_optional: Vec<&'a str>,
    redundant: R,
    explanations: Explanations<'a>,
    complete: bool,
    stopped: Option<String>,
}

#[derive(Serialize)]
struct Redundancy {
    constraint: Premise,
    because: Option<Vec<Premise>>,
}

#[derive(Serialize)]
struct Explanations<'a> {
    void: Option<Vec<Premise>>,
    core: ByName<'a>,
    dead: ByName<'a>,
    false_optional: ByName<'a>,
}

struct ByName<'a>(FeatureReport<'a>, &'a [Explained<Var>]);

impl Serialize for ByName<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ByName(report, list) = self;
        serializer.collect_map(list.iter().map(|found| (report.name(found.subject), report.premises(found))))
    }
}

impl FeatureReport<'_> {
    pub fn analysis_text(self, out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
        let (features, constraints) = (self.model.features().len(), self.model.constraints().len());
        writeln!(out, "{}, {}", counted(features, "feature"), counted(constraints, "constraint"))?;
        if let Some(void) = &analysis.void {
            writeln!(out)?;
            return self.finding(out, "", format_args!("{BAD}Void{BAD:#}: there is no product"), void);
        }

        // Why the root and its mandatory children are core needs no telling.
        let is_plain = |found: &&Explained<Var>| {
            let is_tree = |origin: &Origin| matches!(origin, Origin::Root(_) | Origin::Mandatory(_));
            found.because.as_ref().is_some_and(|rules| rules.iter().all(is_tree))
        };
        let (plain, core): (Vec<_>, Vec<_>) = analysis.core.iter().partition(is_plain);
        writeln!(out, "\n{HEADING}Core features: {}{HEADING:#}", analysis.core.len())?;
        if !plain.is_empty() {
            writeln!(out, "  {} (by the tree)", self.list(plain.iter().map(|found| found.subject)))?;
        }
        core.into_iter().try_for_each(|found| self.finding(out, "  ", self.list([found.subject]), found))?;
        for (title, list) in [("Dead", &analysis.dead), ("False-optional", &analysis.false_optional)] {
            let style = if list.is_empty() { HEADING } else { BAD };
            writeln!(out, "\n{style}{title} features: {}{style:#}", list.len())?;
            list.iter().try_for_each(|found| self.finding(out, "  ", self.list([found.subject]), found))?;
        }
        writeln!(out, "\n{HEADING}Redundant constraints: {}{HEADING:#}", analysis.redundant.len())?;
        for found in &analysis.redundant {
            self.finding(out, "  ", self.premise(Origin::Constraint(found.subject)), found)?;
        }
        analysis.stopped.map_or(Ok(()), |limit| {
            writeln!(
                out,
                "\n{UNSURE}Incomplete{UNSURE:#}: {limit}, so redundant constraints or explanations are missing."
            )
        })
    }

    pub fn analysis_json(self, out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
        let names = |list: &[Explained<Var>]| self.names(list.iter().map(|found| found.subject));
        let redundancy = |found: &Explained<usize>| Redundancy {
            constraint: self.premise(Origin::Constraint(found.subject)),
            because: self.premises(found),
        };
        let body = AnalysisJson {
            features: self.model.features().len(),
            void: analysis.void.is_some(),
            core: names(&analysis.core),
            dead: names(&analysis.dead),
            false_optional: names(&analysis.false_optional),
            redundant: Streamed(|| analysis.redundant.iter().map(redundancy)),
            explanations: Explanations {
                void: analysis.void.as_ref().and_then(|void| self.premises(void)),
                core: ByName(self, &analysis.core),
                dead: ByName(self, &analysis.dead),
                false_optional: ByName(self, &analysis.false_optional),
            },
            complete: analysis.stopped.is_none(),
            stopped: analysis.stopped.map(|limit| limit.to_string()),
        };
        write_json(out, &body)
    }

    fn premises<T>(self, found: &Explained<T>) -> Option<Vec<Premise>> {
        Some(found.because.as_ref()?.iter().map(|&origin| self.premise(origin)).collect())
    }

    fn finding<T>(
        self,
        out: &mut dyn Write,
        indent: &str,
        subject: impl Display,
        found: &Explained<T>,
    ) -> io::Result<()> {
        match self.premises(found) {
            None => writeln!(out, "{indent}{subject}, not explained"),
            Some(premises) if premises.is_empty() => writeln!(out, "{indent}{subject}, which always holds"),
            Some(premises) => {
                writeln!(out, "{indent}{subject}, because")?;
                premises.iter().try_for_each(|premise| writeln!(out, "{indent}  {premise}"))
            }
        }
    }
}
