//! The graph that is searched: a state paired with a place of the goal's automaton, if it has one.

use kindred_products::Sets;
use kindred_semantics::{Observation, Program, Record, Stepper};
use kindred_source::Budget;
use rustc_hash::FxHashMap;

use crate::atoms::Letter;
use crate::automaton::Buchi;
use crate::goal::{ATOMS, BAD_STATES, Goal};
use crate::halt::Halt;
use crate::trace::{Path, PathEnd, PathStep};

/// The words of a state, and then the place.
pub type Pair = [u64];

#[derive(Clone, Copy)]
pub struct Link<Set> {
    state: Record,
    pub place: u32,
    pub products: Set,
}

/// A label's letters, each with the products that read it.
type Reading<Set> = Vec<(u32, Set)>;

pub struct Pairs<'a, S: Sets> {
    pub stepper: Stepper<'a, S>,
    goal: &'a Goal,
    automaton: Option<Buchi<'a>>,
    readings: FxHashMap<Vec<Observation<S::Set>>, Reading<S::Set>>,
    /// The edges of the pair that was expanded last.
    pub links: Vec<Link<S::Set>>,
    /// The violations that show in that pair, without a cycle.
    pub symptoms: Vec<(PathEnd, S::Set)>,
}

fn parts(pair: &Pair) -> (&[u64], u32) {
    let (&place, state) = pair.split_last().expect("a pair has a place");
    (state, place as u32)
}

impl<'a, S: Sets> Pairs<'a, S> {
    pub fn new(program: &'a Program, goal: &'a Goal, sets: S, budget: &Budget) -> Self {
        Self {
            stepper: Stepper::new(program, sets, budget),
            goal,
            automaton: if let Goal::Temporal(it) = goal { Some(Buchi::new(&it.violations)) } else { None },
            readings: FxHashMap::default(),
            links: Vec::new(),
            symptoms: Vec::new(),
        }
    }

    pub fn has_automaton(&self) -> bool {
        self.automaton.is_some()
    }

    pub fn accepts(&self, pair: &Pair) -> bool {
        self.automaton.as_ref().is_some_and(|automaton| automaton.accepts(parts(pair).1))
    }

    /// The words of the pair that a link leads to.
    pub fn target(&self, link: Link<S::Set>) -> impl Iterator<Item = u64> {
        self.stepper.state(link.state).iter().copied().chain([link.place.into()])
    }

    fn clear(&mut self) {
        self.stepper.clear();
        self.links.clear();
        self.symptoms.clear();
    }

    /// Lists the initial pairs as links.
    pub fn start(&mut self) -> Result<(), Halt> {
        self.clear();
        self.stepper.start(self.stepper.sets.all());
        self.stepper.interruption()?;
        self.link(Buchi::START, self.stepper.sets.all());
        self.note_failures();
        Ok(())
    }

    /// Lists the links and the symptoms. With `reduces`, it leaves out orders of independent moves.
    pub fn expand(&mut self, pair: &Pair, products: S::Set, reduces: bool) -> Result<(), Halt> {
        let (state, place) = parts(pair);
        self.clear();
        let mut source = self.stepper.load(state);
        // Without the stack's help, only a reduction that can close no cycle is safe.
        let reduced = reduces.then(|| self.stepper.expand_reduced(source, products));
        let stuck = match reduced {
            Some(expansion) if expansion.provisional_end == 0 => expansion.stuck,
            _ => {
                self.stepper.clear();
                source = self.stepper.load(state);
                self.stepper.expand(source, products)
            }
        };
        match *self.goal {
            Goal::Safety { deadlock, .. } => {
                self.link(place, products);
                self.note_failures();
                if deadlock && stuck != S::EMPTY && !self.stepper.is_at_rest(source) {
                    self.symptoms.push((PathEnd::Deadlock, stuck));
                }
            }
            Goal::Invariant(position) => {
                self.link(place, products);
                let bad = self.stepper.observe(BAD_STATES, source, products).iter().filter(|seen| seen.fault.is_none());
                self.symptoms.extend(bad.map(|seen| (PathEnd::BadState(position), seen.products)));
            }
            Goal::Temporal(_) => self.advance(source, place, products, stuck),
        }
        Ok(self.stepper.interruption()?)
    }

    fn note_failures(&mut self) {
        if let Goal::Safety { assertions: true, .. } = self.goal {
            self.symptoms.extend(self.stepper.failures.iter().map(|failure| (PathEnd::Problem, failure.products)));
        }
    }

    fn link(&mut self, place: u32, products: S::Set) {
        for step in &self.stepper.steps {
            let products = self.stepper.sets.and(step.products, products);
            if products != S::EMPTY {
                self.links.push(Link { state: step.successor, place, products });
            }
        }
    }

    fn read(&mut self, source: Record) -> Reading<S::Set> {
        let (Some(automaton), all) = (&mut self.automaton, self.stepper.sets.all()) else { return Vec::new() };
        let label = self.stepper.observe(ATOMS, source, all);
        if let Some(reading) = self.readings.get(label) {
            return reading.clone();
        }
        let label = label.to_vec();
        let reading = automaton.read(&label, all, &mut self.stepper.sets);
        self.readings.insert(label, reading.clone());
        reading
    }

    /// Lets the automaton read the state, and pairs each of its moves with each step.
    fn advance(&mut self, source: Record, place: u32, products: S::Set, stuck: S::Set) {
        let reading = self.read(source);
        let Some(mut automaton) = self.automaton.take() else { return };
        for (letter, reading) in reading {
            let products = self.stepper.sets.and(products, reading);
            if products == S::EMPTY {
                continue;
            }
            let mut targets = automaton.targets(place, letter);
            if targets.iter().any(|&target| automaton.is_final(target)) {
                self.symptoms.push((PathEnd::Recognised, products));
                continue;
            }
            if !targets.is_empty() && automaton.recogniser.claim_span().is_some() {
                for failure in self.stepper.failures.iter().filter(|failure| !failure.problem.kind.is_fault()) {
                    self.symptoms.push((PathEnd::Problem, self.stepper.sets.and(failure.products, products)));
                }
            }
            let staying = self.stepper.sets.and(stuck, products);
            targets.sort_by_key(|&target| (!automaton.accepts(target), target == place));
            for place in targets {
                self.link(place, products);
                if staying != S::EMPTY && automaton.recogniser.stutters {
                    self.links.push(Link { state: source, place, products: staying });
                }
            }
        }
        self.automaton = Some(automaton);
    }

    /// The moves along these pairs. The position in a [`PathEnd::Loop`] is that of a pair.
    pub fn path(&mut self, pairs: &[Box<Pair>], mut end: PathEnd, witness: S::Set) -> Result<Option<Path>, Halt> {
        let (mut steps, mut letters) = (Vec::new(), Vec::<Letter>::new());
        for (position, pair) in pairs.iter().enumerate() {
            self.clear();
            let source = self.stepper.load(parts(pair).0);
            let is_stuck = self.stepper.expand(source, witness) != S::EMPTY;
            self.stepper.interruption()?;
            let own = self.read(source).into_iter().find(|&(_, set)| self.stepper.sets.and(set, witness) != S::EMPTY);
            letters.extend(own.zip(self.automaton.as_ref()).map(|((letter, _), it)| it.letter(letter).clone()));
            let step = match pairs.get(position + 1) {
                Some(_) if is_stuck => {
                    end = PathEnd::Stutter;
                    break;
                }
                Some(next) => PathStep::shortest(&self.stepper, |&record| self.stepper.state(record) == parts(next).0),
                None if end == PathEnd::Problem => PathStep::failing(&self.stepper, !self.has_automaton()),
                None => break,
            };
            let Some(step) = step else { return Ok(None) };
            steps.push(step);
        }
        let word = self.automaton.as_ref().map(|automaton| (automaton.recogniser.atoms.clone(), letters));
        Ok(Some(Path { steps, end, word }))
    }
}
