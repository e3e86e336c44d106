//! The experiment: the same sequences on the program and on each mutant, judged by all machines at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use kindred_formats::suite::Step;
use kindred_live::{Breakage, Doubt, Refutation, Sequence, System, Target, Trial, alphabet, run_to_end};
use kindred_source::{Budget, Diagnostic, Error, Progress, deep_thread};

use crate::mutant::{Mutant, Project};
use crate::workshop::Workshop;

/// With more sequences than this, a sample is taken.
const MOST_SEQUENCES: usize = 20_000;
const USUAL_SAMPLE: usize = 1000;
/// A mutant gets this many times as long as the program took, and a little more.
const SLACK: u32 = 20;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_BUILD: Duration = Duration::from_secs(3600);
/// Of the normal distribution, for 95%.
const QUANTILE: f64 = 1.96;

pub struct Experiment<'a> {
    pub project: &'a Project,
    /// How to run the program.
    pub target: &'a Target,
    pub build: Option<&'a str>,
    pub mutants: &'a [Mutant],
    pub length: usize,
    /// How many sequences to draw. With none, all are taken unless they are too many.
    pub sample: Option<usize>,
    /// In bytes of data, for each process of a mutant.
    pub memory: u64,
    pub threads: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is left out of the counts.
    NotBuilt,
    Crashes,
    Hangs,
    /// All its replies are those of the program.
    Unobservable,
    Differs,
}

#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// With one, it is no valid abstraction, and has no counts.
    pub refutation: Option<Refutation>,
    /// By mutant: on how many sequences it is correct.
    pub correct: Vec<u64>,
    pub doubt: Option<Doubt>,
}

pub struct Abstractness {
    pub alphabet: Vec<Step>,
    pub sequences: usize,
    pub is_sample: bool,
    pub machines: Vec<Machine>,
    /// By mutant. There are none if no machine is valid.
    pub fates: Vec<Fate>,
    /// What the program last wrote to standard error, if it broke down.
    pub remarks: Vec<String>,
}

impl Abstractness {
    pub fn traces(&self) -> u64 {
        (self.fates.iter().filter(|&&fate| fate != Fate::NotBuilt).count() * self.sequences) as u64
    }

    pub fn value(&self, machine: &Machine) -> Option<f64> {
        (machine.refutation.is_none() && self.traces() > 0)
            .then(|| machine.correct.iter().sum::<u64>() as f64 / self.traces() as f64)
    }

    /// Wilson's, with each sequence as one draw: the mutants share them, and a share varies no more than a coin.
    pub fn interval(&self, machine: &Machine) -> Option<[f64; 2]> {
        let (value, spread) =
            (self.value(machine).filter(|_| self.is_sample)?, QUANTILE * QUANTILE / self.sequences as f64);
        let radius = (spread * value * (1.0 - value) + spread * spread / 4.0).sqrt();
        Some([-radius, radius].map(|offset| ((value + spread / 2.0 + offset) / (1.0 + spread)).clamp(0.0, 1.0)))
    }
}

/// In order, if there are few enough.
fn all_sequences(events: usize, length: usize) -> Option<Vec<Sequence>> {
    let count = events.checked_pow(length.try_into().ok()?).filter(|&count| count <= MOST_SEQUENCES)?;
    let digits = |number: usize| (0..length).rev().map(|place| number / events.pow(place as u32) % events).collect();
    Some((0..count).map(digits).collect())
}

/// What the workers share.
struct Bench<'a> {
    experiment: &'a Experiment<'a>,
    systems: Vec<&'a System<'a>>,
    alphabet: &'a [Step],
    sequences: &'a [Sequence],
    original: &'a Trial,
    build_time: Duration,
    budget: &'a Budget,
}

impl Experiment<'_> {
    /// A command may name the project's folder, and must then mean the copy.
    fn moved(&self, command: &str, workshop: Option<&Workshop>) -> String {
        let [root, copy] = [&*self.project.root, workshop.map_or(&self.project.root, Workshop::path)]
            .map(|it| format!("{}/", it.display()));
        command.replace(&root, &copy)
    }

    fn target_in(&self, command: Option<&str>, workshop: Option<&Workshop>) -> Target {
        let folder = Some(workshop.map_or(&*self.project.root, Workshop::path).to_owned());
        Target {
            command: command.or(self.target.command.as_deref()).map(|it| self.moved(it, workshop)),
            folder,
            ..self.target.clone()
        }
    }

    /// Gives the last lines that the command printed if it fails.
    fn built(
        &self,
        workshop: &Workshop,
        patience: Duration,
        budget: &Budget,
    ) -> Result<Result<(), Vec<String>>, Error> {
        let outcome = self.build.map_or(Ok(()), |command| {
            run_to_end(&self.moved(command, Some(workshop)), workshop.path(), patience, budget)
        });
        budget.check().map(|()| outcome).map_err(Error::Stopped)
    }

    fn sequences(&self, events: usize) -> (Vec<Sequence>, bool) {
        if let Some(all) =
            all_sequences(events, self.length).filter(|all| self.sample.is_none_or(|size| size >= all.len()))
        {
            return (all, false);
        }
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let draw = |_| (0..self.length).map(|_| rng.usize(..events)).collect();
        let mut sample: Vec<Sequence> = (0..self.sample.unwrap_or(USUAL_SAMPLE)).map(draw).collect();
        sample.sort();
        (sample, true)
    }

    /// The machines must have the same inputs.
    pub fn measure(&self, systems: &[System], budget: &Budget) -> Result<Abstractness, Error> {
        let alphabet = shared_alphabet(systems)?;
        let ((sequences, is_sample), systems) = (self.sequences(alphabet.len()), Vec::from_iter(systems));
        let needs_copy = self.build.is_some() || self.mutants.iter().any(|mutant| mutant.command.is_none());
        let (workshop, start) = (needs_copy.then(|| Workshop::new(self.project)).transpose()?, Instant::now());
        if let Some(Err(said)) = workshop.as_ref().map(|it| self.built(it, LONGEST_BUILD, budget)).transpose()? {
            let help = if said.is_empty() { "check --build".into() } else { said.join("\n") };
            return Err(Diagnostic::error("the program does not build as it is").help(help).into());
        }
        let (build_time, target) = (start.elapsed(), self.target_in(None, workshop.as_ref()));
        let original = Trial::run(&systems, &alphabet, &sequences, &target, budget)?;
        if let Some(error) = original.breakage.as_ref().and_then(|it| it.as_usage_error(&original.remarks)) {
            return Err(error.into());
        }
        let mut machines: Vec<Machine> = original
            .scores
            .iter()
            .map(|it| Machine { refutation: it.refutation.clone(), doubt: it.doubt, correct: Vec::new() })
            .collect();
        // A sample may miss a short refutation.
        if let Some(short) = (0..self.length)
            .take_while(|_| is_sample)
            .map_while(|it| all_sequences(alphabet.len(), it).filter(|all| all.len() <= USUAL_SAMPLE))
            .last()
        {
            for (machine, score) in
                machines.iter_mut().zip(Trial::run(&systems, &alphabet, &short, &target, budget)?.scores)
            {
                machine.refutation = score.refutation.or(machine.refutation.take());
            }
        }
        let valid: Vec<usize> = (0..machines.len())
            .filter(|&it| machines[it].refutation.is_none() && machines[it].doubt.is_none())
            .collect();
        let systems = valid.iter().map(|&position| systems[position]).collect();
        let bench = Bench {
            experiment: self,
            systems,
            alphabet: &alphabet,
            sequences: &sequences,
            original: &original,
            build_time,
            budget,
        };
        let mut fates = Vec::new();
        for (fate, correct) in if valid.is_empty() { Vec::new() } else { bench.run_all(workshop)? } {
            fates.push(fate);
            valid.iter().zip(correct).for_each(|(&position, correct)| machines[position].correct.push(correct));
        }
        Ok(Abstractness { sequences: sequences.len(), alphabet, is_sample, machines, fates, remarks: original.remarks })
    }
}

fn shared_alphabet(systems: &[System]) -> Result<Vec<Step>, Diagnostic> {
    let sorted = |steps: &[Step]| std::collections::BTreeSet::from_iter(steps.iter().map(Step::to_string));
    let (first, span) = (alphabet(&systems[0])?, |system: &System| system.model.machines[0].span);
    if first.is_empty() {
        return Err(Diagnostic::error("the machine has no inputs")
            .label(span(&systems[0]), "this one")
            .help("declare them with `input`"));
    }
    for system in &systems[1..] {
        if let Some(odd) = sorted(&alphabet(system)?).symmetric_difference(&sorted(&first)).next() {
            let error = Diagnostic::error(format!("only one of two machines has the input `{odd}`"))
                .label(span(system), "this one");
            return Err(error
                .label(span(&systems[0]), "and this")
                .help("machines are ranked on the same sequences: give them the same inputs"));
        }
    }
    Ok(first)
}

impl Bench<'_> {
    fn run_one(&self, mutant: &Mutant, workshop: &mut Option<Workshop>) -> Result<(Fate, Vec<u64>), Error> {
        let Bench { experiment, original, budget, .. } = *self;
        let nothing = vec![0; self.systems.len()];
        if mutant.command.is_none() {
            let workshop = match workshop {
                Some(workshop) => workshop,
                None => workshop.insert(Workshop::new(experiment.project)?),
            };
            workshop.apply(&mutant.edits)?;
            if experiment.built(workshop, SLACK * (self.build_time + LEAST_PATIENCE), budget)?.is_err() {
                return Ok((Fate::NotBuilt, nothing));
            }
        }
        let mut target =
            experiment.target_in(mutant.command.as_deref(), workshop.as_ref().filter(|_| mutant.command.is_none()));
        target.command = target.command.map(|command| format!("ulimit -d {}; {command}", experiment.memory >> 10));
        // A ready-made mutant may be another kind of program altogether.
        if mutant.command.is_none() {
            target.start_timeout = target.start_timeout.min(SLACK * original.slowest_start + 3 * LEAST_PATIENCE);
            target.reply_timeout = target.reply_timeout.min(SLACK * original.slowest_reply + LEAST_PATIENCE);
        }
        let trial = match Trial::run(&self.systems, self.alphabet, self.sequences, &target, budget) {
            Err(Error::Input(_)) if mutant.command.is_none() => return Ok((Fate::Crashes, nothing)),
            other => other?,
        };
        if let Some(error) = trial
            .breakage
            .as_ref()
            .filter(|_| mutant.command.is_some())
            .and_then(|it| it.as_usage_error(&trial.remarks))
        {
            return Err(Diagnostic { message: format!("the mutant `{}` cannot be run", mutant.name), ..error }.into());
        }
        let fate = match trial.breakage {
            _ if !trial.differs_from(original) => Fate::Unobservable,
            Some(Breakage::Hung(_) | Breakage::Flood) => Fate::Hangs,
            Some(_) => Fate::Crashes,
            None => Fate::Differs,
        };
        Ok((fate, trial.scores.iter().map(|score| score.correct).collect()))
    }

    fn run_all(&self, first: Option<Workshop>) -> Result<Vec<(Fate, Vec<u64>)>, Error> {
        let (mutants, next, spare) = (self.experiment.mutants, AtomicUsize::new(0), Mutex::new(first));
        let work = || {
            let (mut workshop, mut results) = (spare.lock().ok().and_then(|mut spare| spare.take()), Vec::new());
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(mutant) = mutants.get(position) else { return Ok(results) };
                self.budget.report(Progress {
                    unit: "mutants",
                    done: position as u64,
                    waiting: (mutants.len() - position) as u64,
                });
                let result = self
                    .run_one(mutant, &mut workshop)
                    .inspect_err(|_| next.store(mutants.len(), Ordering::Relaxed))?;
                results.push((position, result));
            }
        };
        // Mutants that serve on one address cannot run side by side.
        let threads = if self.experiment.target.address.is_some() {
            1
        } else {
            self.experiment.threads.clamp(1, mutants.len().max(1))
        };
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).filter_map(|_| deep_thread().spawn_scoped(scope, work).ok()).collect();
            let all = [work()]
                .into_iter()
                .chain(others.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
            all.collect::<Result<Vec<_>, Error>>().map(|lists| Vec::from_iter(lists.into_iter().flatten()))
        })?;
        results.sort_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }
}
