//! The states that the model can be in after what has been seen.

use kindred_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::event::Event;
use crate::notation::formula;
use crate::situation::Situation;
use crate::solver::{Answer, Solver};
use crate::system::{Step, SwitchId};
use crate::term::Term;

const MOST_STATES: usize = 10_000;
const MOST_EXPECTED: usize = 12;
/// A state is split by value once its formulas are this large, or if they grow at all among this many states.
const HEAVY: u32 = 200;
const CROWD: usize = 32;

/// Why the states may not be the true ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The solver could not tell whether this edge allows what was seen.
    Unsolved(Span),
    /// This edge faults, or fails an assertion.
    Fault(Span),
    TooManyStates,
    /// A bridge needs a value that the system has not reported.
    Unobserved,
}

#[derive(Clone)]
struct Candidate {
    situation: Situation,
    /// The switches on the way here that have not been counted, in order.
    trail: Vec<SwitchId>,
    /// It may not be possible at all.
    doubt: Option<Doubt>,
}

#[derive(Clone)]
pub struct Tracker {
    candidates: Vec<Candidate>,
    /// All values so far, if the model has some that must be new.
    values: Option<FxHashSet<Term>>,
    /// States may be missing, so that what is allowed could look wrong.
    pub loss: Option<Doubt>,
    /// Outputs then count as silent steps.
    is_deaf: bool,
}

/// What a step that is possible asks of its source, unless a part of its condition ties a choice to the source.
fn on_state_alone(source: &Situation, step: &Step) -> Term {
    let (mut parts, first_own) = (Vec::new(), source.state.symbols.next);
    step.condition.clone().conjoin_to(&mut parts);
    let (choices, rest): (Vec<Term>, _) = parts.into_iter().partition(|part| part.mentions(|it| it.id >= first_own));
    if choices.iter().any(|part| part.mentions(|it| it.id < first_own)) { Term::Unknown } else { Term::all(rest) }
}

impl Candidate {
    /// Adds it to the others, or its cases if it weighs more than is bearable.
    fn join(self, solver: &mut Solver, bearable: u32, others: &mut Vec<Candidate>) {
        match (self.situation.weight(solver.system) > bearable).then(|| self.situation.cases(solver)).flatten() {
            Some(cases) => others.extend(cases.into_iter().map(|situation| Self {
                situation,
                trail: self.trail.clone(),
                doubt: self.doubt,
            })),
            None => others.push(self),
        }
    }
}

/// There is none if one of them is sure.
fn shared_doubt(candidates: &[Candidate]) -> Option<Doubt> {
    candidates.iter().map(|candidate| candidate.doubt).reduce(Option::and).flatten()
}

/// The edges whose test may fault there, each with whether that depends on a value that the edge chooses.
fn faults(solver: &mut Solver, situation: &Situation, seen: Option<&Event>) -> impl Iterator<Item = (Doubt, bool)> {
    solver.system.faults(&situation.state, seen).filter_map(|(span, fault)| {
        let needs_choice = fault.mentions(|symbol| symbol.id >= situation.state.symbols.next);
        match solver.check(&situation.constraints, &[fault]) {
            Answer::Solved => Some((Doubt::Fault(span), needs_choice)),
            Answer::Unknown => Some((Doubt::Unsolved(span), needs_choice)),
            Answer::Impossible => None,
        }
    })
}

fn fault(solver: &mut Solver, situation: &Situation) -> Option<Doubt> {
    faults(solver, situation, None).next().map(|it| it.0)
}

impl Tracker {
    pub fn new(solver: &mut Solver) -> Self {
        Self::starting(solver, false)
    }

    pub fn starting(solver: &mut Solver, is_deaf: bool) -> Self {
        let system = solver.system;
        let has_fresh = system.switches.iter().flat_map(|it| &it.edge.parameters).any(|it| it.is_fresh);
        let mut tracker =
            Self { candidates: Vec::new(), values: has_fresh.then(FxHashSet::default), loss: None, is_deaf };
        tracker.close(solver, vec![Candidate { situation: Situation::start(system), trail: Vec::new(), doubt: None }]);
        tracker
    }

    pub fn situations(&self) -> impl ExactSizeIterator<Item = &Situation> {
        self.candidates.iter().map(|candidate| &candidate.situation)
    }

    /// Why it is not sure that the model allows all that has been seen.
    pub fn doubt(&self) -> Option<Doubt> {
        shared_doubt(&self.candidates)
    }

    /// For a reply that no state allows: an edge that faults has no step, and might have allowed it.
    pub fn allow_for_faults(&mut self, solver: &mut Solver, seen: Option<&Event>) {
        // An edge that is only suspected to fault for some value keeps its steps for all others, and those were judged.
        let excuses = |it: &(Doubt, bool)| !matches!(it, (Doubt::Unsolved(_), true));
        let excuse = |situation| faults(solver, situation, seen).find(excuses).map(|it| it.0);
        self.loss = self.loss.or_else(|| self.situations().find_map(excuse));
    }

    fn successor(&mut self, solver: &mut Solver, from: &Candidate, step: Step) -> Option<Candidate> {
        let (edge, known) = (solver.system.edge(step.taken.switch), &from.situation.constraints);
        let is_old = |(parameter, value): (&kindred_model::Parameter, &Term)| {
            parameter.is_fresh && self.values.as_ref().is_some_and(|it| it.contains(value))
        };
        if edge.parameters.iter().zip(&step.parameters).any(is_old) {
            return None;
        }
        if step.target.symbols.is_narrowed {
            self.loss = Some(Doubt::Unsolved(edge.span));
        }
        let conditions = step.conditions(None);
        let doubt = match solver.check(known, &conditions) {
            // What it yields to may have been passed over for a fault.
            Answer::Solved if !edge.yields_to.is_empty() => from.doubt.or_else(|| fault(solver, &from.situation)),
            Answer::Solved => from.doubt,
            Answer::Unknown => Some(Doubt::Unsolved(edge.span)),
            Answer::Impossible => {
                if step.is_sound != Term::TRUE && solver.check(known, &[step.condition]) != Answer::Impossible {
                    self.loss = Some(Doubt::Fault(edge.span));
                }
                return None;
            }
        };
        let mut trail: Vec<SwitchId> = from.trail.iter().copied().chain(step.taken.switches()).collect();
        trail.sort_unstable();
        trail.dedup();
        Some(Candidate { situation: from.situation.after(solver.system, step.target, &conditions), trail, doubt })
    }

    /// Takes these and all that silent steps lead to. Ways that meet cannot be told apart, so both count.
    fn close(&mut self, solver: &mut Solver, first: Vec<Candidate>) {
        let (system, mut positions, mut waiting) = (solver.system, FxHashMap::<Vec<u8>, usize>::default(), Vec::new());
        first.into_iter().for_each(|candidate| candidate.join(solver, HEAVY, &mut waiting));
        self.candidates.clear();
        while let Some(candidate) = waiting.pop() {
            let is_unseen =
                |edge: &kindred_model::Edge| edge.label.is_none() || self.is_deaf && !system.takes_input(edge);
            let steps = system.steps(&candidate.situation.state, is_unseen, None);
            if !(steps.is_empty() && waiting.is_empty() && self.candidates.is_empty()) {
                let key = candidate.situation.key(system, &system.live, true).0.bytes;
                let position = *positions.entry(key).or_insert(self.candidates.len());
                if let Some(same) = self.candidates.get_mut(position) {
                    same.trail.extend(candidate.trail);
                    same.trail.sort_unstable();
                    same.trail.dedup();
                    same.doubt = same.doubt.and(candidate.doubt);
                    continue;
                }
            }
            if self.candidates.len() == MOST_STATES || solver.budget.check().is_err() && !self.candidates.is_empty() {
                self.loss = Some(Doubt::TooManyStates);
                return;
            }
            for step in steps {
                let is_crowded = self.candidates.len() > CROWD;
                let bearable = if is_crowded { candidate.situation.weight(system).min(HEAVY) } else { HEAVY };
                if let Some(next) = self.successor(solver, &candidate, step) {
                    next.join(solver, bearable, &mut waiting);
                }
            }
            self.candidates.push(candidate);
        }
    }

    /// Gives whether some state allows it. If none does, they stay as they are.
    pub fn follow(&mut self, solver: &mut Solver, event: &Event) -> bool {
        let (before, mut after) = (std::mem::take(&mut self.candidates), Vec::new());
        let mut all_allow = true;
        for candidate in &before {
            let first = after.len();
            let is_it =
                |edge: &kindred_model::Edge| edge.label.as_ref().is_some_and(|label| label.action == event.action);
            for step in solver.system.steps(&candidate.situation.state, is_it, Some(&event.arguments)) {
                after.extend(self.successor(solver, candidate, step));
            }
            all_allow &= after[first..].iter().any(|it| it.doubt == candidate.doubt);
        }
        if after.is_empty() {
            self.candidates = before;
            return false;
        }
        if !all_allow && solver.system.is_input(Some(event.action)) {
            // If no true state takes this input, the model says nothing about what follows.
            self.loss = self.loss.or(shared_doubt(&after));
        }
        self.values.iter_mut().for_each(|values| values.extend(event.arguments.iter().cloned()));
        self.close(solver, after);
        true
    }

    fn restricted(solver: &mut Solver, candidate: &Candidate, all: Vec<Term>, doubt: Doubt) -> Option<Candidate> {
        let (situation, mut conditions) = (&candidate.situation, Vec::new());
        all.into_iter().for_each(|condition| condition.conjoin_to(&mut conditions));
        let doubt = match solver.check(&situation.constraints, &conditions) {
            Answer::Solved => candidate.doubt,
            Answer::Unknown => Some(doubt),
            Answer::Impossible => return None,
        };
        Some(Candidate {
            situation: situation.after(solver.system, situation.state.clone(), &conditions),
            trail: candidate.trail.clone(),
            doubt,
        })
    }

    /// The candidate, if it can have none of these steps. They are ruled out together, since a restricted candidate
    /// forgets the symbols that it has pinned, which the steps still have.
    fn without(solver: &mut Solver, candidate: &Candidate, steps: &[Step]) -> Option<Candidate> {
        let (situation, mut disabled) = (&candidate.situation, Vec::new());
        for step in steps {
            let is_enabled = match solver.system.for_some_choice(&situation.state, step) {
                Term::Unknown => match solver.check(&situation.constraints, std::slice::from_ref(&step.condition)) {
                    Answer::Impossible if !step.target.symbols.is_narrowed => Term::FALSE,
                    Answer::Solved if !step.condition.mentions(|it| it.id < situation.state.symbols.next) => Term::TRUE,
                    Answer::Solved if !step.target.symbols.is_narrowed => on_state_alone(situation, step),
                    _ => Term::Unknown,
                },
                known => known,
            };
            match is_enabled.truth() {
                Some(true) => return None,
                Some(false) => {}
                None => disabled.push((!is_enabled, solver.system.edge(step.taken.switch).span)),
            }
        }
        let Some(&(_, span)) = disabled.iter().find(|it| it.0 == Term::Unknown).or(disabled.last()) else {
            return Some(candidate.clone());
        };
        Self::restricted(solver, candidate, disabled.into_iter().map(|it| it.0).collect(), Doubt::Unsolved(span))
    }

    /// Keeps the states in which the system may be silent. Gives whether there is one.
    pub fn rest(&mut self, solver: &mut Solver) -> bool {
        let system = solver.system;
        let own =
            |candidate: &Candidate| system.steps(&candidate.situation.state, |edge| !system.takes_input(edge), None);
        let steps: Vec<Vec<Step>> = self.candidates.iter().map(own).collect();
        for candidate in &mut self.candidates {
            candidate.doubt = candidate.doubt.or_else(|| fault(solver, &candidate.situation));
        }
        if steps.iter().all(Vec::is_empty) {
            return true;
        }
        let mut resting = Vec::new();
        for (candidate, steps) in self.candidates.iter().zip(&steps) {
            resting.extend(Self::without(solver, candidate, steps));
        }
        if resting.is_empty() && self.loss.is_none() && self.expected(solver).is_empty() {
            // Silent steps go round for ever, and none leads to an output, unless a doubt hides one.
            let doubt = self.candidates.iter().find_map(|candidate| candidate.doubt);
            self.candidates.iter_mut().for_each(|candidate| candidate.doubt = doubt);
            return true;
        }
        let is_allowed = !resting.is_empty();
        if is_allowed {
            self.candidates = resting;
        } else {
            let mut each = self.candidates.iter().zip(&steps);
            self.loss = self.loss.or_else(|| each.find_map(|(it, steps)| Self::only_faults(solver, it, steps)));
        }
        is_allowed
    }

    /// Whether all the steps that the candidate has may fault, so that it has no output to give.
    fn only_faults(solver: &mut Solver, candidate: &Candidate, steps: &[Step]) -> Option<Doubt> {
        let unsound = steps.iter().find(|step| step.is_sound != Term::TRUE)?;
        let sound = |step: &Step| Step { condition: Term::all(step.conditions(None)), ..step.clone() };
        let stuck = Self::without(solver, candidate, &Vec::from_iter(steps.iter().map(sound)))?;
        stuck.doubt.is_none().then(|| Doubt::Fault(solver.system.edge(unsound.taken.switch).span))
    }

    /// Keeps the states whose bridges hold. A value that is missing is [`Term::Unknown`].
    pub fn observe(&mut self, solver: &mut Solver, observed: &[Term]) -> bool {
        let (system, mut fitting) = (solver.system, Vec::new());
        if system.model.bridges.is_empty() {
            return true;
        }
        for candidate in &self.candidates {
            let holds = system.bridges(&candidate.situation.state, observed);
            let doubt = if holds == Term::Unknown {
                Doubt::Unobserved
            } else {
                Doubt::Unsolved(system.model.bridges[0].condition.span)
            };
            fitting.extend(Self::restricted(solver, candidate, vec![holds], doubt));
        }
        let is_allowed = !fitting.is_empty();
        if is_allowed {
            self.candidates = fitting;
        }
        is_allowed
    }

    /// The switches that have been taken, whichever state is the true one. Each is given once.
    pub fn take_covered(&mut self) -> Vec<SwitchId> {
        let mut common = self.candidates.first().map_or_else(Vec::new, |first| first.trail.clone());
        common.retain(|switch| {
            self.candidates.iter().all(|it| it.doubt.is_none() && it.trail.binary_search(switch).is_ok())
        });
        self.candidates.iter_mut().for_each(|it| it.trail.retain(|switch| common.binary_search(switch).is_err()));
        common
    }

    /// The outputs that some state allows, as text.
    pub fn expected(&self, solver: &mut Solver) -> Vec<String> {
        let (system, mut found) = (solver.system, Vec::new());
        for Candidate { situation, .. } in &self.candidates {
            for step in system.steps(&situation.state, |edge| edge.label.is_some() && !system.takes_input(edge), None) {
                let (Some(action), Step { arguments, condition, .. }) = (step.action, step) else { continue };
                if found.len() < MOST_EXPECTED
                    && solver.check(&situation.constraints, std::slice::from_ref(&condition)) != Answer::Impossible
                {
                    let shown = Event { action, arguments }.to_step(system.model).to_string();
                    let text = if condition.size() > 0 {
                        format!("{shown} where {}", formula(system.model, &condition))
                    } else {
                        shown
                    };
                    found.extend((!found.contains(&text)).then_some(text));
                }
            }
        }
        found
    }
}
