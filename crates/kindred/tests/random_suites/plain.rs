//! Random systems, and the obvious algorithms on one product or mutant of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use kindred::testing::Trial;
use kindred::{Family, Opening, ProductSet, Sources, Space, Suite, SuiteFormat};

pub const ACTIONS: [&str; 3] = ["a", "b", "c"];

pub type States = BTreeSet<usize>;

/// A product is a bit for each feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    pub source: usize,
    pub action: Option<usize>,
    pub target: usize,
    pub needs: usize,
    pub bars: usize,
}

#[derive(Clone, Debug)]
pub struct Plain {
    pub states: usize,
    pub features: usize,
    pub start: usize,
    /// By source.
    pub transitions: Vec<Transition>,
}

impl Plain {
    /// The last state cannot be reached, and mentions every action and feature.
    pub fn random(rng: &mut Rng, features: usize) -> Plain {
        let (states, mut transitions) = (rng.usize(2..6), Vec::new());
        for _ in 0..rng.usize(states..4 * states) {
            let mut sparse =
                || (0..features).filter(|_| rng.usize(..features + 2) == 0).map(|it| 1 << it).sum::<usize>();
            let (needs, bars) = (sparse(), sparse());
            let action = (rng.u8(..5) > 0).then(|| rng.usize(..ACTIONS.len()));
            transitions.push(Transition {
                source: rng.usize(..states),
                action,
                target: rng.usize(..states),
                needs,
                bars,
            });
        }
        let apart = Transition { source: states, action: None, target: states, needs: (1 << features) - 1, bars: 0 };
        transitions.extend((0..ACTIONS.len()).map(|action| Transition { action: Some(action), ..apart }));
        transitions.sort_by_key(|it| (it.source, it.action, it.target));
        transitions.dedup_by_key(|it| (it.source, it.action, it.target));
        Plain { states: states + 1, features, start: 0, transitions }
    }

    pub fn products(&self) -> std::ops::Range<usize> {
        0..1 << self.features
    }

    /// As a `.kin` model it is unfolded by the search, and as DOT it is taken as it stands.
    pub fn open(&self, sources: &mut Sources, as_kin: bool) -> Family {
        let guard = |it: &Transition, [not, and, truth]: [&str; 3]| {
            let has = |bits: usize| (0..self.features).filter(move |feature| bits >> feature & 1 == 1);
            let literals = has(it.needs).map(|it| format!("f{it}")).chain(has(it.bars).map(|it| format!("{not}f{it}")));
            literals.chain([truth.to_owned()]).collect::<Vec<_>>().join(and)
        };
        let mut text = "digraph { s0 [initial=True]\n".to_owned();
        if as_kin {
            let features: Vec<String> = (0..self.features).map(|it| format!("f{it}")).collect();
            text = if features.is_empty() { String::new() } else { format!("features {}\n", features.join(", ")) };
            // Without a variable, mutation lists the machine's edges and searches nothing.
            text += if self.transitions.len().is_multiple_of(2) { "var unused: bool\n" } else { "" };
            text += "input a, b, c\nmachine M {\n";
        }
        for state in 0..self.states {
            text += &if as_kin { format!("state s{state} {{\n") } else { format!("s{state}\n") };
            for it in self.transitions.iter().filter(|it| it.source == state) {
                let (action, target) = (it.action.map(|action| ACTIONS[action]), it.target);
                text += &if as_kin {
                    let trigger = action.map_or("when".into(), |action| format!("on {action} if"));
                    format!("{trigger} {} -> s{target}\n", guard(it, ["!", " && ", "true"]))
                } else {
                    let guard = guard(it, ["not ", " and ", "True"]);
                    format!("s{state} -> s{target} [label=\"{} | {guard}\"]\n", action.unwrap_or(""))
                };
            }
            text += if as_kin { "}\n" } else { "" };
        }
        let file = sources.add(if as_kin { "random.kin" } else { "random.dot" }, &(text + "}"));
        Family::parse(sources, file, &Opening::default())
            .unwrap_or_else(|error| panic!("{error}\n{}", sources[file].text))
    }

    /// The transitions of a product, with their positions.
    pub fn of(&self, product: usize) -> impl Iterator<Item = (usize, &Transition)> {
        self.transitions
            .iter()
            .enumerate()
            .filter(move |(_, it)| product & it.needs == it.needs && product & it.bars == 0)
    }

    pub fn closure(&self, product: usize, mut states: States, follows: impl Fn(&Transition) -> bool) -> States {
        loop {
            let new =
                |(_, it): &(_, &Transition)| follows(it) && states.contains(&it.source) && !states.contains(&it.target);
            let Some((_, found)) = self.of(product).find(new) else { return states };
            states.insert(found.target);
        }
    }

    /// Where some actions lead, with silent steps before, between and after them.
    pub fn after(&self, product: usize, from: States, actions: &[usize]) -> States {
        let silently = |states| self.closure(product, states, |it| it.action.is_none());
        actions.iter().fold(silently(from), |states, &action| {
            let taken = self.of(product).filter(|(_, it)| it.action == Some(action) && states.contains(&it.source));
            silently(taken.map(|(_, it)| it.target).collect())
        })
    }

    pub fn runs(&self, product: usize, test: &[usize]) -> bool {
        !self.after(product, [self.start].into(), test).is_empty()
    }

    /// Whether this has a trace that the other lacks.
    pub fn exceeds(&self, other: &Plain, product: usize) -> bool {
        let first = [self, other].map(|it| it.after(product, [it.start].into(), &[]));
        let (mut seen, mut open) = (BTreeSet::new(), vec![first]);
        while let Some([own, others]) = open.pop() {
            if !own.is_empty() && others.is_empty() {
                return true;
            }
            if seen.insert([own.clone(), others.clone()]) {
                let next = |action| {
                    [self.after(product, own.clone(), &[action]), other.after(product, others.clone(), &[action])]
                };
                open.extend((0..ACTIONS.len()).map(next));
            }
        }
        false
    }

    /// Mostly tests that some product runs.
    pub fn tests(&self, rng: &mut Rng) -> Vec<Vec<usize>> {
        let test = |rng: &mut Rng| {
            let (product, mut test) = (rng.usize(self.products()), Vec::new());
            for _ in 0..rng.usize(..10) {
                test.push(rng.usize(..ACTIONS.len()));
                test.truncate(test.len() - usize::from(!self.runs(product, &test) && rng.u8(..12) > 0));
            }
            test
        };
        (0..rng.usize(1..5)).map(|_| test(rng)).collect()
    }
}

pub fn trial(family: &Family, sources: &mut Sources, tests: &[Vec<usize>]) -> Trial {
    let line =
        |test: &Vec<usize>| test.iter().map(|&it| format!("{}\t", ACTIONS[it])).collect::<String>() + "epsilon\n";
    let file = sources.add("random.suite", &tests.iter().map(line).collect::<String>());
    let suite = SuiteFormat::Lines.parse(sources, file, family.model()).unwrap();
    family.trial(sources, suite).unwrap()
}

pub fn actions(suite: &Suite) -> Vec<Vec<usize>> {
    let action = |name: &str| ACTIONS.iter().position(|&it| it == name).unwrap();
    suite.tests.iter().map(|test| test.steps.iter().map(|step| action(&step.action)).collect()).collect()
}

/// The number in a name such as `f2` or `s0`.
pub fn number(name: &str) -> usize {
    name[1..].parse().unwrap()
}

pub fn product_of(features: &[String]) -> usize {
    features.iter().map(|name| 1 << number(name)).sum()
}

pub fn holds(family: &Family, space: &Space, set: &ProductSet, product: usize) -> bool {
    space.contains(set, &Vec::from_iter(family.model().features.iter().map(|it| product >> number(&it.name) & 1 == 1)))
}
