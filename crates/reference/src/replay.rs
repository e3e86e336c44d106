//! Checks that a trace is a run of one product, and evaluates formulas on that run directly.

use kindred_model::{Control, Ltl, Mark, Model};

use crate::moves::{Attempt, Moment, Move};
use crate::state::{Fault, State, System};

/// Why a trace was refused. Steps count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotARun {
    /// This move of this step is not enabled, or comes after the step has ended.
    Impossible {
        step: usize,
        position: usize,
    },
    Unfinished {
        step: usize,
    },
    AfterFault {
        step: usize,
    },
    LoopDoesNotClose,
}

pub struct Run<'m> {
    system: System<'m>,
    /// The state before each step, and the last one unless a loop leads back from it.
    states: Vec<State>,
    /// For each step, the processes that could have started one and had no part in it.
    waiting: Vec<Vec<usize>>,
    loop_start: Option<usize>,
    /// An assertion fails or a monitor objects in some step.
    pub fails: bool,
    pub ends_in_fault: bool,
    pub ends_in_deadlock: bool,
}

/// Kleene's three values, for a run whose future is not known.
const FALSE: u8 = 0;
const UNKNOWN: u8 = 1;
const TRUE: u8 = 2;

impl<'m> Run<'m> {
    /// Replays steps, each a list of moves in which a rendezvous is the send and then the receive.
    ///
    /// The steps from `loop_start` on repeat for ever; if there are none, or one is empty, the state
    /// stutters. An endless atomic step is given until it repeats a state. The last step may stop at a failure.
    pub fn replay(
        model: &'m Model,
        product: &[bool],
        steps: &[Vec<Move>],
        loop_start: Option<usize>,
    ) -> Result<Self, NotARun> {
        let system = System::new(model, product);
        let states = Vec::from_iter(system.initial());
        let (ends_in_fault, waiting) = (states.is_empty(), Vec::new());
        let mut run =
            Self { system, states, waiting, loop_start, fails: false, ends_in_fault, ends_in_deadlock: false };
        let stutter = (loop_start == Some(steps.len())).then(Vec::new);
        for (step, moves) in steps.iter().chain(&stutter).enumerate() {
            if run.ends_in_fault {
                return Err(NotARun::AfterFault { step });
            }
            run.step(step, moves, loop_start.is_none() && step + 1 == steps.len())?;
        }
        let last = run.states.last().filter(|_| run.states.len() > run.waiting.len());
        run.ends_in_deadlock =
            last.is_some_and(|last| run.system.first_attempts(last).0.is_empty() && !run.system.all_at_end(last));
        if let Some(start) = loop_start {
            let visible = |state: &State| run.system.without_scratch(state.clone());
            if last.is_none() || last.map(visible) != run.states.get(start).map(visible) {
                return Err(NotARun::LoopDoesNotClose);
            }
            run.states.pop();
        }
        Ok(run)
    }

    fn step(&mut self, step: usize, moves: &[Move], may_stop_early: bool) -> Result<(), NotARun> {
        let (before, mut inside) = (self.states[step].clone(), Vec::<Moment>::new());
        let (mut attempts, mut timeout) = self.system.first_attempts(&before);
        let waits = |process: &usize| moves.iter().all(|taken| taken.process != *process);
        self.waiting.push(attempts.iter().map(|attempt| attempt.first.process).filter(waits).collect());
        let mut position = 0;
        while position < moves.len() {
            let is_next = |attempt: &&Attempt| moves[position..].starts_with(&Vec::from_iter(attempt.moves()));
            let attempt = *attempts.iter().find(is_next).ok_or(NotARun::Impossible { step, position })?;
            let outcome = self.system.take(inside.last().map_or(&before, |moment| &moment.state), attempt, timeout);
            position += attempt.moves().count();
            self.fails |= outcome.fails;
            match outcome.result.and_then(|moment| Ok((self.system.next_attempts(&moment)?, moment))) {
                Ok((next, moment)) => {
                    (attempts, timeout) = (next, moment.timeout);
                    inside.push(moment);
                }
                Err(Fault) => (attempts, self.ends_in_fault) = (Vec::new(), true),
            }
        }
        let last = inside.pop();
        let cycle = inside.iter().position(|earlier| Some(earlier) == last.as_ref()).map(|start| &inside[start..]);
        match cycle {
            _ if self.ends_in_fault => {}
            _ if attempts.is_empty() => self.states.push(last.map_or(before, |moment| moment.state)),
            Some(cycle) if cycle.iter().all(|moment| moment.control == Control::Indivisible) => {
                self.ends_in_fault = true
            }
            Some(_) => {
                self.waiting[step].clear();
                self.states.push(before);
            }
            None if may_stop_early && self.fails => {}
            None => return Err(NotARun::Unfinished { step }),
        }
        Ok(())
    }

    /// Whether it has a loop, in which no process waits throughout.
    pub fn is_fair(&self) -> bool {
        self.loop_start.map(|start| &self.waiting[start..]).is_some_and(|waiting| {
            !waiting[0].iter().any(|process| waiting.iter().all(|others| others.contains(process)))
        })
    }

    /// Whether some state of its loop has a process at this mark.
    pub fn loop_passes(&self, mark: Mark) -> bool {
        self.loop_start.is_some_and(|start| self.states[start..].iter().any(|state| self.system.any_at(state, mark)))
    }

    /// Without a loop, whether the states so far show that the formula is false whatever follows.
    pub fn violates(&self, formula: &Ltl) -> bool {
        self.values(formula).first() == Some(&FALSE)
    }

    /// The formula's value at each position.
    fn values(&self, formula: &Ltl) -> Vec<u8> {
        let operands: Vec<_> = formula.operands().map(|operand| self.values(operand)).collect();
        let (a, b) = (|at: usize| operands[0][at], |at: usize| operands[1][at]);
        let next = |values: &[u8], at: usize| {
            values.get(at + 1).or(self.loop_start.map(|start| &values[start])).copied().unwrap_or(UNKNOWN)
        };
        let is_greatest = matches!(formula, Ltl::Always(_) | Ltl::WeakUntil(..) | Ltl::Release(..));
        let mut values = vec![if is_greatest { TRUE } else { FALSE }; self.states.len()];
        // Two passes from the end reach the fixpoint: the first settles the start of the loop.
        for at in (0..values.len()).rev().cycle().take(2 * values.len()) {
            let later = next(&values, at);
            values[at] = match formula {
                Ltl::Atom(atom) => {
                    let holds = self.system.view(&self.states[at], None).holds(atom);
                    holds.map_or(UNKNOWN, |holds| if holds { TRUE } else { FALSE })
                }
                Ltl::Not(_) => TRUE - a(at),
                Ltl::And(..) => a(at).min(b(at)),
                Ltl::Or(..) => a(at).max(b(at)),
                Ltl::Implies(..) => (TRUE - a(at)).max(b(at)),
                Ltl::Equivalent(..) => a(at).min(b(at)).max(TRUE - a(at).max(b(at))),
                Ltl::Next(_) => next(&operands[0], at),
                Ltl::Always(_) => a(at).min(later),
                Ltl::Eventually(_) => a(at).max(later),
                Ltl::Until(..) | Ltl::WeakUntil(..) => b(at).max(a(at).min(later)),
                Ltl::Release(..) => b(at).min(a(at).max(later)),
            };
        }
        values
    }
}
