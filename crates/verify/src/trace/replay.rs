//! Replaying a path one move at a time on the unreduced model, which checks it and gives its values.

use kindred_model::Expr;
use kindred_products::Sets;
use kindred_semantics::{Program, Purpose, Walker};
use kindred_source::{Budget, Diagnostic};

use super::{Path, PathEnd, PathStep};
use crate::answer::{Ending, Trace, TraceStep};
use crate::atoms::Letter;
use crate::goal::{ATOMS, BAD_STATES};
use crate::halt::{Compiler, Halt, trust};

pub struct Replayer<'a> {
    compiler: Compiler<'a>,
    watched: &'a [Vec<Expr>],
    /// Compiled for the first trace.
    program: Option<Program<'a>>,
}

struct Replay<'a, S: Sets> {
    walker: Walker<'a, S>,
    witness: S::Set,
    path: &'a Path,
    steps: Vec<TraceStep>,
    word: Vec<Letter>,
}

fn mismatch() -> Halt {
    let error = Diagnostic::error("internal error: a trace found by the search is not a run of the model");
    Halt::Refused(error.help("this is a fault in Kindred; please report it with the model and the command"))
}

fn ensure(condition: bool) -> Result<(), Halt> {
    if condition { Ok(()) } else { Err(mismatch()) }
}

impl<'a> Replayer<'a> {
    pub fn new(compiler: &Compiler<'a>, watched: &'a [Vec<Expr>]) -> Self {
        Self { compiler: compiler.clone(), watched, program: None }
    }

    /// `path` is `None` if a violation was claimed and no way to it was found.
    pub fn replay<S: Sets>(
        &mut self,
        path: Option<Path>,
        witness: S::Set,
        sets: &S,
        budget: &Budget,
    ) -> Result<Trace<S::Set>, Halt> {
        loop {
            if self.program.is_none() {
                self.program = Some(self.compiler.compile(Purpose::Walk, self.watched)?);
            }
            let trace = path.as_ref().zip(self.program.as_ref()).ok_or_else(mismatch);
            let trace = trace.and_then(|(path, program)| replay(program, path, witness, sets, budget));
            trust(sets)?;
            let Err(Halt::Outgrown(newcomers, _)) = trace else { return trace };
            self.compiler.admit(&newcomers, 0);
            self.program = None;
        }
    }
}

fn replay<S: Sets>(
    program: &Program,
    path: &Path,
    witness: S::Set,
    sets: &S,
    budget: &Budget,
) -> Result<Trace<S::Set>, Halt> {
    let (walker, start) = Walker::start(program, sets.clone(), witness, budget)?;
    let mut replay = Replay { walker, witness, path, steps: Vec::new(), word: Vec::new() };
    replay.read_state();
    let mut loop_start = 0;
    for (position, step) in path.steps.iter().enumerate() {
        if path.end == PathEnd::Loop(position) {
            loop_start = replay.steps.len();
        }
        replay.follow(step, path.end == PathEnd::Problem && position + 1 == path.steps.len())?;
    }
    if let Some((_, word)) = &path.word {
        // Merged steps show more states, but none in which an atom changes.
        let mut expected = word.clone();
        expected.dedup();
        ensure(replay.word == expected)?;
    }
    let ending = match path.end {
        PathEnd::Problem => {
            Ending::Problem(replay.steps.last().map_or(&start, |step| &step.taken).problem.ok_or_else(mismatch)?)
        }
        PathEnd::Deadlock | PathEnd::Stutter => {
            ensure(replay.walker.choices()?.is_empty())?;
            let (stepper, source) = replay.walker.load().ok_or_else(mismatch)?;
            let waiting = program.processes_in(stepper.state(source));
            ensure(path.end == PathEnd::Stutter || !stepper.is_at_rest(source))?;
            if path.end == PathEnd::Stutter { Ending::Stutter(waiting) } else { Ending::Deadlock(waiting) }
        }
        PathEnd::BadState(position) => {
            let (stepper, source) = replay.walker.load().ok_or_else(mismatch)?;
            let seen = stepper.observe(BAD_STATES, source, sets.all()).to_vec().into_iter();
            let bad = seen.filter(|seen| seen.condition == position && seen.fault.is_none());
            let products = bad.fold(S::EMPTY, |all, seen| stepper.sets.or(all, seen.products));
            ensure(stepper.sets.overlap(products, witness))?;
            replay.walker.narrow(products);
            Ending::Violated
        }
        PathEnd::Recognised => Ending::Violated,
        PathEnd::Loop(first) => {
            // Values that the search had forgotten may differ after one round, so the loop is walked twice.
            let shown = replay.steps.len();
            path.steps[first..].iter().try_for_each(|step| replay.follow(step, false))?;
            replay.steps.truncate(shown);
            Ending::Loop(loop_start)
        }
    };
    Ok(Trace { products: replay.walker.products(), witness, start, steps: replay.steps, ending })
}

impl<S: Sets> Replay<'_, S> {
    fn follow(&mut self, step: &PathStep, stops_at_problem: bool) -> Result<(), Halt> {
        let (before, mut moves) = (self.walker.state().map(<[u64]>::to_vec), &step.moves[..]);
        while !moves.is_empty() {
            let choice = self
                .walker
                .choices()?
                .into_iter()
                .find(|choice| moves.starts_with(&choice.moves))
                .ok_or_else(mismatch)?;
            moves = &moves[choice.moves.len()..];
            let taken = self.walker.take(choice)?;
            let (stops, ends_step) = (stops_at_problem && taken.problem.is_some(), taken.ends_step);
            self.steps.push(TraceStep { taken, is_endless: step.is_endless && moves.is_empty() });
            if stops {
                return Ok(());
            }
            if ends_step && !stops_at_problem {
                self.read_state();
            }
        }
        if stops_at_problem && step.problem.is_none() {
            // Testing the next edge of the step faults, and an edge that was not taken is not among the moves.
            let choice =
                self.walker.choices()?.into_iter().find(|choice| choice.problem.is_some()).ok_or_else(mismatch)?;
            self.steps.push(TraceStep { taken: self.walker.take(choice)?, is_endless: false });
            return Ok(());
        }
        let last = &mut self.steps.last_mut().ok_or_else(mismatch)?.taken;
        if stops_at_problem {
            last.problem = step.problem;
            return Ok(());
        }
        ensure(last.ends_step != step.is_endless)?;
        if let Some(before) = before.filter(|_| step.is_endless) {
            self.walker.return_to(before);
        }
        Ok(())
    }

    /// Adds the state's letter to the word, and keeps the products that see the same one.
    fn read_state(&mut self) {
        let (Some((atoms, _)), Some((stepper, source))) = (&self.path.word, self.walker.load()) else { return };
        let label = stepper.observe(ATOMS, source, stepper.sets.all()).to_vec();
        let letters = Letter::split(&label, atoms, stepper.sets.all(), &mut stepper.sets);
        if let Some((letter, products)) =
            letters.into_iter().find(|&(_, products)| stepper.sets.overlap(products, self.witness))
        {
            self.walker.narrow(products);
            if self.word.last() != Some(&letter) {
                self.word.push(letter);
            }
        }
    }
}
