//! Test purposes that cover the switches, joined into tours, for one product after another.

use kindred_formats::suite::Test;
use kindred_model::{ExprKind, Initial, Model};
use kindred_source::{Budget, Diagnostic, Limit};

use crate::event::Event;
use crate::plan::Plan;
use crate::purpose::{plan_of, test_of};
use crate::run::Testing;
use crate::search::Visit;
use crate::situation::Situation;
use crate::solver::Solver;
use crate::survey::Survey;
use crate::system::{SwitchId, System};
use crate::term::Term;
use crate::tracker::Tracker;

/// A tour ends past either, so that its path condition stays easy.
const LONGEST_TOUR: usize = 20_000;
const MOST_CONSTRAINTS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Proved, for every product that was looked at.
    Unreachable,
    Missed,
    Covered,
}

pub struct Generator<'m> {
    model: &'m Model,
    /// By switch.
    pub standings: Vec<Standing>,

    pub limit: Option<Limit>,
    testing: Testing<'m>,
    budget: &'m Budget,
}

/// By feature: whether the steps' edges, those that they yield to, or a first value mention it.
fn mentioned(system: &System, plan: &Plan) -> Vec<bool> {
    let (model, mut is_mentioned) = (system.model, vec![false; system.model.features.len()]);
    let mut exprs: Vec<_> = model.machines.iter().flat_map(|machine| &machine.provided).collect();
    exprs.extend(
        model.variables.iter().flat_map(|it| if let Initial::Values(values) = &it.initial { &values[..] } else { &[] }),
    );
    exprs.extend(model.definitions.iter().map(|definition| &definition.body));
    for switch in plan.steps.iter().flat_map(|step| step.taken.switches()).filter(|_| !model.features.is_empty()) {
        let switch = system.switches[switch.0];
        let rivals = model[switch.machine][switch.source].edges.iter().filter(|_| !switch.edge.yields_to.is_empty());
        exprs.extend(
            rivals
                .chain([switch.edge])
                .flat_map(|it| it.expressions().chain(it.label.iter().flat_map(|it| &it.arguments))),
        );
    }
    for expr in exprs {
        expr.walk(&mut |expr| {
            if let ExprKind::Feature(feature) = expr.kind {
                is_mentioned[feature.index()] = true;
            }
        });
    }
    is_mentioned
}

impl<'m> Generator<'m> {
    pub fn new(model: &'m Model, testing: Testing<'m>, budget: &'m Budget) -> Self {
        let switches = model.machines.iter().flat_map(|machine| &machine.locations).map(|it| it.edges.len()).sum();
        Self { model, standings: vec![Standing::Unreachable; switches], limit: None, testing, budget }
    }

    pub fn is_complete(&self) -> bool {
        self.standings.iter().all(|&standing| standing == Standing::Covered)
    }

    /// For when some products are left out.
    pub fn forget_proofs(&mut self) {
        self.standings.iter_mut().for_each(|standing| *standing = Standing::Missed.max(*standing));
    }

    fn surveyed(&mut self, solver: &mut Solver) -> Survey {
        let survey = Survey::new(solver, &|switch| self.standings[switch.0] != Standing::Covered);
        for switch in solver.system.switch_ids().filter(|&switch| !survey.is_unreachable(switch)) {
            self.standings[switch.0] = self.standings[switch.0].max(Standing::Missed);
        }
        self.limit = self.budget.check().err();
        survey
    }

    fn keep(&mut self, solver: &mut Solver, mut plan: Plan) -> Option<(Test, Vec<bool>)> {
        let test = test_of(solver, &mut plan)?;
        plan.steps
            .iter()
            .flat_map(|step| step.taken.switches())
            .for_each(|it| self.standings[it.0] = Standing::Covered);
        Some((test, mentioned(solver.system, &plan)))
    }

    /// Tests for what this product reaches and no earlier one has. Each comes with which features it depends on.
    pub fn cover(&mut self, product: Vec<bool>) -> Result<Vec<(Test, Vec<bool>)>, Diagnostic> {
        let system = System::new(self.model, product)?;
        let solver = &mut Solver::new(&system, self.testing.seed, self.testing.program, self.budget);
        let (survey, mut tests) = (self.surveyed(solver), Vec::new());
        let mut is_open: Vec<bool> = system.switch_ids().map(|switch| survey.depth(switch).is_some()).collect();
        let work = system.switch_ids().map(|switch| survey.work(switch)).max().unwrap_or(0);
        let mut open = is_open.iter().filter(|&&it| it).count();
        loop {
            let (mut plan, mut most) = (Plan::new(Situation::start(&system)), MOST_CONSTRAINTS);
            while open > 0 && plan.steps.len() < LONGEST_TOUR && plan.end.tangle() < most {
                let (before, is_goal) = (plan.steps.len(), |it: SwitchId| is_open[it.0]);
                if plan
                    .reach(solver, work, &mut |it| {
                        if it.is_sure && it.step.taken.switches().any(is_goal) {
                            Visit::Stop(Term::TRUE)
                        } else {
                            Visit::Keep(0)
                        }
                    })
                    .is_none()
                {
                    break;
                }
                // Each tour must first walk to its goals, so one that starts deep may go on for as long again.
                if before == 0 {
                    most = most.max(2 * plan.end.tangle());
                }
                let taken = plan.steps.range(before..).flat_map(|step| step.taken.switches());
                open -= taken.filter(|switch| std::mem::take(&mut is_open[switch.0])).count();
            }
            if plan.steps.is_empty() {
                break;
            }
            tests.extend(self.keep(solver, plan));
        }
        // A tour sends no input while an output is due, and may have found no values.
        let mut left: Vec<SwitchId> = system.switch_ids().filter(|&it| survey.depth(it).is_some()).collect();
        left.sort_by_key(|&switch| std::cmp::Reverse(survey.depth(switch)));
        for switch in left {
            let (mut plan, is_missing) =
                (Plan::new(Situation::start(&system)), self.standings[switch.0] != Standing::Covered);
            if is_missing
                && self.budget.check().is_ok()
                && plan.extend(solver, &survey.path(switch).unwrap_or_default(), Term::TRUE).is_some()
            {
                tests.extend(self.keep(solver, plan));
            }
        }
        self.limit = self.budget.check().err();
        Ok(tests)
    }

    /// Counts what these tests cover in a product, and gives which of them it can run.
    pub fn measure(&mut self, product: Vec<bool>, tests: &[Test]) -> Result<Vec<bool>, Diagnostic> {
        let system = System::new(self.model, product)?;
        let solver = &mut Solver::new(&system, self.testing.seed, self.testing.program, self.budget);
        let mut can_run = Vec::new();
        for test in tests {
            let mut tracker = Tracker::new(solver);
            can_run.push(
                test.steps.iter().all(|step| Event::of(self.model, step).is_some_and(|it| tracker.follow(solver, &it))),
            );
            let planned =
                plan_of(solver, test).into_iter().flat_map(|plan| plan.steps).flat_map(|step| step.taken.switches());
            let covered = planned.chain(tracker.take_covered()).filter(|_| can_run.last() == Some(&true));
            covered.for_each(|switch| self.standings[switch.0] = Standing::Covered);
        }
        self.surveyed(solver);
        Ok(can_run)
    }
}
