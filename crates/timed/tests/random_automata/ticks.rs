//! The obvious search of one product, in which time passes one unit at a time. It shares no code with the engine.

use indexmap::IndexSet;

use crate::network::{Channel, Edge, Network, Number, Test, Update, VALUES};

/// Wider gaps between clocks are cut to this, which no test can tell.
pub const FAR: i32 = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    locations: [usize; 3],
    pub variable: i32,
    pub clocks: [i32; 3],
}

pub struct Ticks<'a> {
    network: &'a Network,
    product: [bool; 2],
    pub states: IndexSet<State>,
    /// By state: where its steps lead, and where one unit of time does.
    steps: Vec<(Vec<usize>, Option<usize>)>,
    /// By state: whether only a part of a unit can pass, after which a step may be possible.
    slips: Vec<bool>,
}

impl<'a> Ticks<'a> {
    pub fn new(network: &'a Network, product: [bool; 2]) -> Self {
        let mut ticks = Self { network, product, states: IndexSet::new(), steps: Vec::new(), slips: Vec::new() };
        ticks.add(State { locations: [0; 3], variable: 0, clocks: [0; 3] });
        while let Some(state) = ticks.states.get_index(ticks.steps.len()).cloned() {
            let steps = ticks.enabled(&state);
            let is_urgent = |step: &Vec<(usize, &Edge)>| matches!(step[0].1.channel, Some((Channel::Urgent, _)));
            let can_wait = !steps.iter().any(is_urgent)
                && (0..network.processes.len()).all(|it| ticks.mark(&state, it).is_empty());
            let is_committed = |process: usize| ticks.mark(&state, process) == "<committed/>";
            let is_free = !(0..network.processes.len()).any(is_committed);
            let steps = steps.into_iter().filter(|step| is_free || step.iter().any(|it| is_committed(it.0)));
            let steps: Vec<_> = steps.filter(|step| ticks.exists(&after(&state, step))).collect();
            let rank = |step: &Vec<(usize, &Edge)>| step.iter().map(|it| it.0).max().filter(|_| network.is_ranked);
            let highest = steps.iter().map(rank).max().flatten();
            let targets = steps
                .iter()
                .filter(|step| rank(step) == highest)
                .filter_map(|step| ticks.add(after(&state, step)))
                .collect();
            let later = State { clocks: state.clocks.map(|clock| clock + 1), ..state };
            let places = network.processes.iter().zip(later.locations);
            let mut invariants = places.flat_map(|(process, at)| &process.locations[at].invariant);
            let has_room = invariants.all(|it| matches!(it, Test::Clock(_, _, "<", ..)) || ticks.holds(&later, &[*it]));
            let later = can_wait.then(|| ticks.add(later)).flatten();
            ticks.slips.push(can_wait && has_room && later.is_none());
            ticks.steps.push((targets, later));
        }
        ticks
    }

    fn mark(&self, state: &State, process: usize) -> &'static str {
        self.network.processes[process].locations[state.locations[process]].mark
    }

    fn add(&mut self, mut state: State) -> Option<usize> {
        state.clocks[self.network.clocks..].fill(0);
        let (mut sorted, old) = (state.clocks, state.clocks);
        sorted.sort_unstable();
        for (below, above) in [0].into_iter().chain(sorted).zip(sorted) {
            (0..3).filter(|&it| old[it] >= above).for_each(|it| state.clocks[it] -= (above - below - FAR).max(0));
        }
        self.exists(&state).then(|| self.states.insert_full(state).0)
    }

    fn exists(&self, state: &State) -> bool {
        let mut processes = self.network.processes.iter().zip(state.locations);
        processes.all(|(process, at)| self.holds(state, &process.locations[at].invariant))
    }

    pub fn holds(&self, state: &State, tests: &[Test]) -> bool {
        tests.iter().all(|test| match *test {
            Test::Feature(feature, has) => self.product[feature] == has,
            Test::Variable(value, is_equal) => (state.variable == value) == is_equal,
            Test::At(process, location, is_at) => (state.locations[process] == location) == is_at,
            Test::Clock(.., Some(feature)) if !self.product[feature] => true,
            Test::Clock(clock, other, operator, limit, _) => {
                let limit = match limit {
                    Number::Constant(value) => value,
                    Number::Variable => state.variable,
                    Number::Featured(feature, with, without) => [without, with][usize::from(self.product[feature])],
                };
                let sign = (state.clocks[clock] - other.map_or(0, |other| state.clocks[other]) - limit).signum();
                operator.contains(['<', '=', '>'][(sign + 1) as usize])
            }
        })
    }

    /// Each step whose guards hold, as processes and edges.
    fn enabled(&self, state: &State) -> Vec<Vec<(usize, &'a Edge)>> {
        let processes = self.network.processes.iter().enumerate();
        let edges = processes.flat_map(|(index, process)| process.edges.iter().map(move |edge| (index, edge)));
        let ready: Vec<_> =
            edges.filter(|(it, edge)| edge.source == state.locations[*it] && self.holds(state, &edge.guard)).collect();
        let mut steps = Vec::new();
        for &(sender, edge) in &ready {
            let receivers =
                |channel| ready.iter().filter(move |it| it.0 != sender && it.1.channel == Some((channel, false)));
            match edge.channel {
                None => steps.push(vec![(sender, edge)]),
                Some((_, false)) => {}
                Some((Channel::Broadcast, true)) => {
                    let mut all = vec![vec![(sender, edge)]];
                    for process in 0..self.network.processes.len() {
                        let own: Vec<_> = receivers(Channel::Broadcast).filter(|it| it.0 == process).collect();
                        if !own.is_empty() {
                            all = all
                                .iter()
                                .flat_map(|step| own.iter().map(move |&&it| [&step[..], &[it]].concat()))
                                .collect();
                        }
                    }
                    steps.extend(all);
                }
                Some((channel, true)) => steps.extend(receivers(channel).map(|&it| vec![(sender, edge), it])),
            }
        }
        steps
    }

    pub fn discrete_states(&self) -> IndexSet<([usize; 3], i32)> {
        self.states.iter().map(|state| (state.locations, state.variable)).collect()
    }

    pub fn is_deadlock(&self, state: usize) -> bool {
        let future = std::iter::successors(Some(state), |&state| self.steps[state].1);
        future.take(3 * FAR as usize).all(|state| self.steps[state].0.is_empty() && !self.slips[state])
    }

    /// By state: whether a run from it never has the condition. It may end in a deadlock only if `may_end`.
    pub fn avoiding(&self, tests: &[Test], may_end: bool) -> Vec<bool> {
        let mut alive: Vec<bool> = self.states.iter().map(|state| !self.holds(state, tests)).collect();
        loop {
            let goes_on = |(state, (steps, later)): (usize, &(Vec<usize>, Option<usize>))| {
                alive[state]
                    && (steps.iter().chain(later).any(|&next| alive[next])
                        || may_end && steps.is_empty() && later.is_none() && !self.slips[state])
            };
            let next: Vec<bool> = self.steps.iter().enumerate().map(goes_on).collect();
            if next == alive {
                return alive;
            }
            alive = next;
        }
    }
}

fn after(state: &State, step: &[(usize, &Edge)]) -> State {
    let mut state = state.clone();
    for &(process, edge) in step {
        state.locations[process] = edge.target;
        for update in &edge.updates {
            match *update {
                Update::Count => state.variable = (state.variable + 1) % VALUES,
                Update::Set(clock, value) => state.clocks[clock] = value,
                Update::ResetIf(clock, value) if state.variable == value => state.clocks[clock] = 0,
                Update::ResetIf(..) => {}
                Update::Copy(clock, source) => state.clocks[clock] = state.clocks[source],
            }
        }
    }
    state
}
