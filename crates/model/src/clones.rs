//! The process of an absent clone starts like the others, and takes a step to end. No answer may depend on that.

use kindred_source::Diagnostic;

use crate::{
    Accumulation, Amount, Ctl, Expr, ExprKind, Initial, Ltl, MachineId, Mark, Model, Objective, Pctl, Query,
    Requirement, RewardsId, Summary, Window,
};

fn sees_processes(expr: &Expr) -> bool {
    use ExprKind::*;
    expr.contains(|kind| {
        matches!(kind, ProcessCount | LastMover | Enabled(_) | LocationNumber(_) | Priority(_) | AnyAt(_))
    })
}

fn ltl_sees(formula: &Ltl) -> bool {
    matches!(formula, Ltl::Next(_))
        || matches!(formula, Ltl::Atom(it) if sees_processes(it))
        || formula.operands().any(ltl_sees)
}

fn ctl_sees(formula: &Ctl) -> bool {
    matches!(formula, Ctl::Next(..))
        || matches!(formula, Ctl::Atom(it) if sees_processes(it))
        || formula.operands().into_iter().any(ctl_sees)
}

impl Model {
    /// Whether a step earns something though its edge has no cost. With no rewards, steps are counted.
    fn rewards_any_step(&self, rewards: Option<RewardsId>) -> bool {
        rewards.is_none_or(|rewards| !self.markov.rewards[rewards.index()].items.is_empty())
    }

    fn pctl_sees(&self, formula: &Pctl) -> bool {
        match formula {
            Pctl::Atom(condition) => sees_processes(condition),
            Pctl::Initial | Pctl::Deadlock => true,
            Pctl::Not(inner) | Pctl::Everywhere(inner) => self.pctl_sees(inner),
            Pctl::All(parts) | Pctl::Any(parts) => parts.iter().any(|part| self.pctl_sees(part)),
            Pctl::Compare(_, sides) => sides.iter().any(|side| self.amount_sees(side)),
        }
    }

    fn amount_sees(&self, amount: &Amount) -> bool {
        match amount {
            Amount::Number(..) => false,
            Amount::Indicator(formula) => self.pctl_sees(formula),
            Amount::Binary(_, sides) => sides.iter().any(|side| self.amount_sees(side)),
            Amount::Filter(Summary::Min | Summary::Max, parts, _) => {
                self.amount_sees(&parts.0) || self.pctl_sees(&parts.1)
            }
            Amount::Filter(..) => true,
            Amount::Expected(_, objective, _) => match &**objective {
                Objective::Until { stay, goal, window, .. } => {
                    let Window { rewards, from, to } = &**window;
                    let counts = (from.is_some() || to.is_some()) && self.rewards_any_step(*rewards);
                    counts || self.pctl_sees(stay) || self.pctl_sees(goal)
                }
                Objective::Reward(rewards, Accumulation::Until(goal)) => {
                    self.rewards_any_step(*rewards) || self.pctl_sees(goal)
                }
                Objective::Share(formula) => self.pctl_sees(formula),
                Objective::Reward(_, Accumulation::LongRun) => false,
                Objective::Next(_) | Objective::Reward(..) => true,
            },
        }
    }

    /// Notes that a machine has a process for each clone.
    ///
    /// An absent one computes no first value from features: its attributes are 0, which could make that fault.
    pub fn note_cloned(&mut self, machine: MachineId, is_present: &Expr) {
        self.cloned.push(machine);
        for variable in self.variables.iter_mut().filter(|variable| variable.owner == Some(machine)) {
            let (Initial::Values(values), None) = (&mut variable.initial, variable.ty.sort()) else { continue };
            for value in values.iter_mut().filter(|value| value.contains(|kind| matches!(kind, ExprKind::Feature(_)))) {
                let blank = Expr::constant(0.max(variable.ty.min).min(variable.ty.max), value.span);
                *value = Expr::conditional(is_present.clone(), value.clone(), blank);
            }
        }
    }

    /// Refuses a question that could tell an absent clone from no process at all.
    pub fn require_blind_to_absent_clones(&self, requirement: &Requirement) -> Result<(), Diagnostic> {
        let Some(&first) = self.cloned.first() else { return Ok(()) };
        let starts_at = |mark| self.cloned.iter().any(|&it| self[it][self[it].start].has(mark));
        let claim = if let Requirement::Never(claim) = requirement { Some(claim) } else { None };
        let machines = || self.machines.iter().chain(claim);
        let edges = machines().flat_map(|it| &it.locations).flat_map(|it| &it.edges);
        let mut expressions = edges.flat_map(|it| it.expressions()).chain(machines().flat_map(|it| &it.provided));
        let formula_sees = ("a formula that counts steps or processes", "leave out `X`, `EX`, `AX` and `_nr_pr`");
        let query_sees = ("a query that counts steps or states", "give the machine a fixed number of copies");
        let (what, help) = match requirement {
            _ if expressions.any(sees_processes) => ("a model that counts or inspects processes", "use `card` instead"),
            Requirement::Ltl(formula) if ltl_sees(formula) => formula_sees,
            Requirement::Ctl(formula) if ctl_sees(formula) => formula_sees,
            Requirement::LeadsTo(a, b) if sees_processes(a) || sees_processes(b) => formula_sees,
            Requirement::Quantitative(Query::Truth(formula)) if self.pctl_sees(formula) => query_sees,
            Requirement::Quantitative(Query::Amount(amount)) if self.amount_sees(amount) => query_sees,
            Requirement::Progress if starts_at(Mark::Progress) => {
                ("a progress label at the start", "put it on a later statement")
            }
            Requirement::Never(_) | Requirement::NoAcceptCycle if starts_at(Mark::Accept) => {
                ("an accept label at the start", "put it on a later statement")
            }
            _ => return Ok(()),
        };
        Err(self.refusal(first, what, help))
    }

    /// Only a weak comparison overlooks the step with which an absent clone ends.
    pub fn require_comparable_clones(&self, is_weak: bool) -> Result<(), Diagnostic> {
        match self.cloned.first() {
            Some(&first) if !is_weak => Err(self.refusal(first, "a comparison of single steps", "use --weak")),
            _ => self.require_blind_to_absent_clones(&Requirement::Safety),
        }
    }

    fn refusal(&self, cloned: MachineId, what: &str, help: &str) -> Diagnostic {
        let error = Diagnostic::error(format!("with one process for each clone, {what} cannot be checked"));
        error.label(self[cloned].span, "the process of an absent clone takes a step to end").help(help)
    }
}
