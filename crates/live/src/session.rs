//! One system, driven input by input and judged as it answers.

use std::ops::ControlFlow;
use std::time::Instant;

use kindred_source::{Diagnostic, Limit};

use crate::adapter::{Adapter, Reply};
use crate::event::Event;
use crate::judge::{Complaint, judge};
use crate::plan::Plan;
use crate::solver::{Answer, Solver};
use crate::tracker::{Doubt, Tracker};

/// A system that gives this many outputs in a row, all of them allowed, is heard no longer, and must be reset.
const MOST_IN_A_ROW: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Failure {
    /// From the last reset, up to the reply that is wrong.
    pub trace: Vec<Event>,
    pub complaint: Complaint,
    pub expected: Vec<String>,
    /// The last lines of the system's standard error.
    pub remarks: Vec<String>,
}

/// Why a run cannot go on.
pub enum Halt {
    Failed(Box<Failure>),
    /// The steps that were allowed have been made.
    Spent,
    Doubtful(Doubt),
    Stopped(Limit),
    /// The system cannot be reached at all.
    Unusable(Diagnostic),
}

pub struct Session<'s> {
    pub solver: Solver<'s>,
    adapter: Adapter<'s>,
    pub tracker: Tracker,
    pub trace: Vec<Event>,
    /// Inputs and outputs.
    pub steps: u64,
    pub most_steps: u64,
    pub resets: u64,
    /// Any input, before or after the last reset.
    pub has_sent: bool,
    /// The system has been idle where the model may take an input.
    pub has_waited: bool,
    /// By switch.
    pub covered: Vec<bool>,
    /// Something was let pass that the model may not allow.
    pub doubt: Option<Doubt>,
    pub is_cut_off: bool,
}

impl<'s> Session<'s> {
    pub fn new(mut solver: Solver<'s>, adapter: Adapter<'s>, most_steps: u64) -> Self {
        let (tracker, covered) = (Tracker::new(&mut solver), vec![false; solver.system.switches.len()]);
        Self {
            solver,
            adapter,
            tracker,
            trace: Vec::new(),
            steps: 0,
            most_steps,
            resets: 0,
            has_sent: false,
            has_waited: false,
            covered,
            doubt: None,
            is_cut_off: false,
        }
    }

    pub fn reset(&mut self) -> Result<(), Halt> {
        self.adapter.reset().map_err(Halt::Unusable)?;
        (self.tracker, self.resets) = (Tracker::new(&mut self.solver), self.resets + 1);
        self.trace.clear();
        self.is_cut_off = false;
        self.listen()
    }

    /// Whether no input has been sent since the last reset.
    pub fn is_untouched(&self) -> bool {
        self.trace.iter().all(|event| !self.solver.system.is_input(Some(event.action)))
    }

    fn count_step(&mut self) -> Result<(), Halt> {
        if self.steps == self.most_steps {
            self.adapter.close();
            return Err(Halt::Spent);
        }
        self.steps += 1;
        Ok(())
    }

    /// Sends an input and judges all its replies. Gives false, and sends nothing, if no state takes it.
    pub fn give(&mut self, input: Event) -> Result<bool, Halt> {
        if self.steps == self.most_steps {
            return Err(Halt::Spent);
        }
        let loss = self.tracker.loss;
        if self.is_cut_off || !self.tracker.follow(&mut self.solver, &input) {
            self.tracker.loss = loss;
            return Ok(false);
        }
        self.count_step()?;
        self.adapter.send(&input.to_step(self.solver.system.model)).map_err(Halt::Unusable)?;
        self.trace.push(input);
        self.has_sent = true;
        self.listen().map(|()| true)
    }

    /// Sends an input that the model does not take, which the system must refuse.
    pub fn expect_refusal(&mut self, input: Event) -> Result<(), Halt> {
        self.count_step()?;
        self.adapter.send(&input.to_step(self.solver.system.model)).map_err(Halt::Unusable)?;
        self.trace.push(input);
        match self.adapter.receive().map_err(Halt::Stopped)? {
            Reply::Refused => self.listen(),
            Reply::Broken(breakage) => Err(self.fail(Complaint::Broken(breakage))),
            _ => Err(self.fail(Complaint::Acceptance)),
        }
    }

    fn listen(&mut self) -> Result<(), Halt> {
        for _ in 0..MOST_IN_A_ROW {
            let reply = self.adapter.receive().map_err(Halt::Stopped)?;
            // An output past the last step has been read, so it is judged too.
            let is_past = matches!(reply, Reply::Output(_)) && self.steps == self.most_steps;
            self.steps += u64::from(matches!(reply, Reply::Output(_)) && !is_past);
            let output = self.judge(&reply)?;
            if is_past {
                return self.count_step();
            }
            self.tracker.take_covered().into_iter().for_each(|switch| self.covered[switch.0] = true);
            match output {
                Some(output) => self.trace.push(output),
                None => {
                    self.has_waited = self.has_waited || self.may_take_input();
                    return Ok(());
                }
            }
        }
        self.adapter.close();
        self.is_cut_off = true;
        Ok(())
    }

    fn judge(&mut self, reply: &Reply) -> Result<Option<Event>, Halt> {
        let output = judge(&mut self.tracker, &mut self.solver, reply).map_err(|complaint| self.fail(complaint))?;
        self.doubt = self.doubt.or(self.tracker.doubt());
        Ok(output)
    }

    /// Judges what the system has done since it was last idle, which no later reply will bring to light.
    pub fn finish(&mut self) -> Result<(), Halt> {
        let since = Instant::now();
        for _ in 0..MOST_IN_A_ROW {
            let ControlFlow::Continue(reply) = self.adapter.afterword(since) else { break };
            let is_news = |reply: &Reply| !matches!(reply, Reply::Idle(observed) if observed.is_empty());
            reply.filter(is_news).iter().try_for_each(|reply| self.judge(reply).map(drop))?;
        }
        Ok(())
    }

    fn may_take_input(&mut self) -> bool {
        let system = self.solver.system;
        self.tracker.situations().any(|situation| {
            system.steps(&situation.state, |edge| system.takes_input(edge), None).iter().any(|step| {
                step.target.symbols.is_narrowed
                    || self.solver.check(&situation.constraints, &step.conditions(None)) != Answer::Impossible
            })
        })
    }

    fn fail(&mut self, complaint: Complaint) -> Halt {
        let remarks = self.adapter.close();
        match (&complaint, self.tracker.loss) {
            (Complaint::Broken(breakage), _)
                if let Some(error) = breakage.as_usage_error(&remarks).filter(|_| self.steps == 0) =>
            {
                Halt::Unusable(error)
            }
            (Complaint::Broken(_), _) | (_, None) => {
                let expected = complaint.expected(&self.tracker, &mut self.solver);
                Halt::Failed(Box::new(Failure { trace: self.trace.clone(), complaint, expected, remarks }))
            }
            (_, Some(doubt)) => Halt::Doubtful(doubt),
        }
    }

    /// Follows a plan, whose steps begin at this position of the trace. Gives whether the system kept to it.
    /// `pause` is called before each input, and must leave the state as it is.
    pub fn pursue(
        &mut self,
        plan: &mut Plan,
        mut position: usize,
        pause: &mut dyn FnMut(&mut Self) -> Result<(), Halt>,
    ) -> Result<bool, Halt> {
        loop {
            for event in &self.trace[position..] {
                if !plan.is_done() && !plan.follow(&mut self.solver, event) {
                    return Ok(false);
                }
            }
            if plan.is_done() {
                return Ok(true);
            }
            pause(self)?;
            position = self.trace.len();
            let Some(input) = plan.input(&mut self.solver) else { return Ok(false) };
            if !self.give(input)? {
                return Ok(false);
            }
        }
    }
}
