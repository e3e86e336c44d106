//! What a suite or a sample covers.

use std::io::{self, Write};

use kindred_testing::suite::Build;
use kindred_testing::{Coverage, Covered};
use serde::Serialize;

use super::{Part, percent, write_more};
use crate::{BAD, GOOD, HEADING, Products, Subject, UNSURE, counted, printable};

/// There can be millions of pairs.
const MOST_PAIRS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Measure<T> {
    pub covered: usize,
    pub total: usize,
    /// The first of them.
    pub left_out: Vec<T>,
}

#[derive(Debug, Serialize)]
pub struct CoverageReport {
    pub model: String,
    /// The number of products in the family.
    pub family: Option<String>,
    /// The number of products that it is measured on, if they are a sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<usize>,
    pub states: Measure<Part>,
    pub transitions: Measure<Part>,
    pub actions: Measure<String>,
    pub pairs: Measure<[Part; 2]>,
    pub dead_transitions: usize,
    #[serde(skip)]
    pub dead: Vec<Part>,
    /// There is none for a sample alone.
    #[serde(flatten)]
    pub suite: Option<SuiteReport>,
    /// Whether the text does. JSON always does.
    #[serde(skip)]
    pub names_left_out: bool,
}

#[derive(Debug, Serialize)]
pub struct SuiteReport {
    pub products: Products,
    pub products_running_every_test: Products,
    pub p_coverage: Option<f64>,
    pub steps: usize,
    pub builds: Vec<Build>,
    pub fewest_builds: bool,
    pub tests: Vec<TestReport>,
    #[serde(skip)]
    size: usize,
}

#[derive(Debug, Serialize)]
pub struct TestReport {
    pub products: Products,
    pub steps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck_at: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_by: Option<Products>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub contradicted: bool,
}

impl<T> Measure<T> {
    fn new<P: Copy>(parts: &Covered<P>, most: usize, name: impl Fn(P) -> T) -> Self {
        let left_out = parts.left_out.iter().take(most).copied().map(name).collect();
        Self { covered: parts.covered.len(), total: parts.covered.len() + parts.left_out.len(), left_out }
    }

    pub(crate) fn write_share(&self, out: &mut dyn Write, kind: &str) -> io::Result<()> {
        let Self { covered, total, .. } = *self;
        let style = if covered == total { GOOD } else { UNSURE };
        writeln!(out, "  {kind:12} {style}{:>6}{style:#}  {covered} of {total}", percent(covered as f64, total as f64))
    }

    pub(crate) fn write_left_out(
        &self,
        out: &mut dyn Write,
        kind: &str,
        line: impl Fn(&T) -> String,
    ) -> io::Result<()> {
        if !self.left_out.is_empty() {
            writeln!(out, "\n{HEADING}{} left out{HEADING:#}", counted(self.total - self.covered, kind))?;
            self.left_out.iter().try_for_each(|part| writeln!(out, "  {}", line(part)))?;
            write_more(out, self.left_out.len(), self.total - self.covered)?;
        }
        Ok(())
    }
}

impl CoverageReport {
    /// Names at most `most` things of each kind, if given, and otherwise all but the later pairs.
    pub fn new(subject: &Subject, coverage: &Coverage, most: Option<usize>) -> Self {
        let (most, most_pairs) = (most.unwrap_or(usize::MAX), most.unwrap_or(MOST_PAIRS));
        let family = subject.space.count(&subject.space.all(), subject.budget).map(|count| count.to_string());
        let mut describe = subject.describer();
        let suite = Some({
            let products = describe(&coverage.running_some);
            let number = |count: &Option<String>| count.as_ref()?.parse::<f64>().ok().filter(|it| it.is_finite());
            SuiteReport {
                p_coverage: number(&products.count).zip(number(&family)).map(|(part, whole)| part / whole),
                products,
                products_running_every_test: describe(&coverage.running_every),
                steps: coverage.tests.iter().map(|test| test.steps).sum(),
                builds: coverage.builds.clone(),
                fewest_builds: coverage.has_fewest_builds,
                tests: Vec::from_iter(coverage.tests.iter().take(most).map(|test| TestReport {
                    products: describe(&test.products),
                    steps: test.steps,
                    stuck_at: test.stuck_at,
                    refused_by: test.refused_by.as_ref().map(&mut describe),
                    contradicted: test.is_contradicted,
                })),
                size: coverage.tests.len(),
            }
        });
        Self {
            model: subject.path.to_string_lossy().into_owned(),
            family,
            states: Measure::new(&coverage.states, most, |at| subject.state_part(at)),
            transitions: Measure::new(&coverage.transitions, most, |at| subject.transition_part(at)),
            actions: Measure::new(&coverage.actions, most, |action| subject.model[action].name.clone()),
            pairs: Measure {
                covered: coverage.pairs.total() - coverage.pairs.missing(),
                total: coverage.pairs.total(),
                left_out: Vec::from_iter(
                    coverage.pairs.left_out().take(most_pairs).map(|pair| pair.map(|at| subject.transition_part(at))),
                ),
            },
            dead_transitions: coverage.dead.len(),
            dead: coverage.dead.iter().take(most).map(|&at| subject.transition_part(at)).collect(),
            suite,
            sample: None,
            names_left_out: true,
        }
    }

    /// "7 products, 2 tests, 9 steps"
    pub fn about(&self) -> String {
        let family = self.family.as_ref().map_or("some products".into(), |count| counted(count, "product"));
        let family = self.sample.map_or(family.clone(), |size| format!("a sample of {size} of {family}"));
        let size = |it: &SuiteReport| format!(", {}, {}", counted(it.size, "test"), counted(it.steps, "step"));
        family + &self.suite.as_ref().map(size).unwrap_or_default()
    }

    /// Pairs are named only once all transitions are covered, since until then most follow from those.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}: {}\n", printable(&self.model, 500), self.about())?;
        self.states.write_share(out, "states")?;
        self.transitions.write_share(out, "transitions")?;
        self.actions.write_share(out, "actions")?;
        self.pairs.write_share(out, "pairs")?;
        if let Some(SuiteReport { products, p_coverage: Some(share), .. }) =
            self.suite.as_ref().filter(|_| self.sample.is_none())
        {
            let style = if products.count == self.family { GOOD } else { UNSURE };
            let ([some, all], share) =
                ([&products.count, &self.family].map(|it| it.as_deref().unwrap_or("")), percent(*share, 1.0));
            writeln!(out, "  {:12} {style}{share:>6}{style:#}  {some} of {all} run some test", "products")?;
        }
        if self.dead_transitions > 0 {
            let dead = counted(self.dead_transitions, "transition");
            writeln!(out, "  Not counted: {dead} that no product can take. `kindred lint` names them.")?;
        }
        if self.names_left_out {
            self.states.write_left_out(out, "state", Part::line)?;
            self.transitions.write_left_out(out, "transition", Part::line)?;
            self.actions.write_left_out(out, "action", |name| printable(name, 200))?;
            if self.transitions.covered == self.transitions.total {
                self.pairs.write_left_out(out, "pair", |[first, second]| {
                    format!("{}  then  {}", first.line(), second.place.text)
                })?;
            }
        }
        self.suite.iter().try_for_each(|suite| suite.write_text(out))
    }
}

/// "1-3, 7"
pub fn ranges(numbers: &[usize]) -> String {
    let mut sorted = numbers.to_vec();
    sorted.sort_unstable();
    let runs = sorted.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(", ")
}

impl SuiteReport {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\n{HEADING}{}{HEADING:#}", counted(self.size, "test"))?;
        for (test, number) in self.tests.iter().zip(1..) {
            write!(out, "  {number}: {}, ", counted(test.steps, "step"))?;
            match (&test.refused_by, test.stuck_at) {
                (Some(_), _) if test.contradicted => writeln!(out, "{BAD}negative, but the model disagrees{BAD:#}")?,
                (Some(refusing), _) => writeln!(out, "the last refused by {}", refusing.in_words())?,
                (None, Some(step)) => writeln!(out, "{UNSURE}no product can take step {step}{UNSURE:#}")?,
                (None, None) => writeln!(out, "{}", test.products.in_words())?,
            }
        }
        write_more(out, self.tests.len(), self.size)?;
        let proof = if self.fewest_builds { ", the fewest possible" } else { "" };
        write_builds(out, &self.builds, proof)
    }
}

pub(crate) fn write_builds(out: &mut dyn Write, builds: &[Build], proof: &str) -> io::Result<()> {
    if builds.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{HEADING}{} to build{HEADING:#}{proof}", counted(builds.len(), "product"))?;
    builds.iter().try_for_each(|Build { features, tests }| {
        let features =
            if features.is_empty() { "no feature".into() } else { printable(&features.join(", "), usize::MAX) };
        writeln!(out, "  {features}\n    {} {}", if tests.len() == 1 { "test" } else { "tests" }, ranges(tests))
    })
}
