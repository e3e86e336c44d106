//! Mutation analysis with all mutants as one family, so that each test is run once.
//!
//! A set here holds pairs of a product and a mutant. A test kills the pairs in which the mutant fails it and the
//! original passes. A mutant is killed if it is in some product, and equivalent if it has the same traces in all.

mod equivalence;
mod family;
mod operators;
mod tags;

use dashu_int::UBig;
use kindred_formats::suite::Suite;
use kindred_model::{Edge, Model};
use kindred_products::ProductSet;
use kindred_source::{Budget, Error, Limit};
use rustc_hash::FxHashSet;

pub use operators::{Change, Mutation, Operator, Sites, Standard};

use crate::algebra::{Algebra, Set};
use crate::parts::Parts;
use crate::run::Runner;
use crate::system::{Label, Labels, System};
use crate::tester::{Case, Subject, Tester, Trial, labels_of};
use equivalence::Comparison;
use family::Changes;
use tags::Tags;

/// Above the first order, so many survivors are named.
const NAMED_SURVIVORS: usize = 1000;

/// How much to find out about the survivors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inquiry {
    Nothing,
    Equivalence,
    /// Also which of them lose no trace, so that only a negative test can kill them.
    Inclusion,
}

#[derive(Clone, Copy, Debug)]
pub struct Analysis {
    /// How many mutations a mutant has. At least 1.
    pub order: usize,
    pub inquiry: Inquiry,
    /// Whether to make tests for the survivors that are not equivalent.
    pub kills: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Equivalent,
    /// Some test would kill it.
    Different,
    /// Only a negative test would.
    OnlyAdds,
    Undecided,
}

#[derive(Clone, Debug)]
pub struct Survivor {
    /// Positions among the mutations given.
    pub mutations: Vec<usize>,
    pub fate: Fate,
}

#[derive(Clone, Debug)]
pub struct Score {
    pub mutants: UBig,
    pub killed: UBig,
    /// The survivors known to be equivalent, and those of which it is not known.
    pub equivalent: UBig,
    pub undecided: UBig,
    /// If it was asked for and could be had.
    pub only_adding: Option<UBig>,
    /// Each set of products, and how many mutants are killed in exactly those.
    pub killed_in: Vec<(ProductSet, UBig)>,
    /// All of them at the first order.
    pub survivors: Vec<Survivor>,
    /// How many tests were run as negative ones.
    pub negative_tests: usize,
    /// The suite with tests for the survivors, and how many those are.
    pub stronger: Option<(Suite, usize)>,
}

/// The numbers of the mutations, such that those that exclude each other are together, and the end of each one's group.
fn arrange(mutations: &[Mutation], parts: &Parts) -> (Vec<usize>, Vec<usize>) {
    // Mutations of one state act together, so they are close as well.
    let group = |&position: &usize| match mutations[position].change {
        Change::Start((machine, _)) => (None, 0, machine.index()),
        Change::Remove(at) => (Some(at), 0, 0),
        Change::Replace(at, _) => (Some(at.location), 1, parts.transition(at) as usize),
        Change::Add(at, _) => (Some(at), 2, position),
    };
    let (mut numbered, mut ends): (Vec<usize>, _) = ((0..mutations.len()).collect(), Vec::new());
    numbered.sort_by_cached_key(group);
    for members in numbered.chunk_by(|a, b| group(a) == group(b)) {
        ends.extend(std::iter::repeat_n(ends.len() + members.len(), members.len()));
    }
    (numbered, ends)
}

/// Whether its edges are all that there is to a model that has actions.
fn is_one_bare_machine(model: &Model) -> bool {
    let ([machine], [_]) = (&model.machines[..], &model.processes[..]) else { return false };
    let is_bare = |edge: &Edge| edge.parameters.is_empty() && edge.chance.is_none();
    !model.actions.is_empty()
        && model.variables.is_empty()
        && model.network.is_none()
        && model.counted_time.is_none()
        && machine.provided.is_none()
        && machine.locations.iter().all(|it| it.invariant.is_none() && it.edges.iter().all(is_bare))
}

struct Mutants {
    original: System,
    mutated: System,
    labels: Labels,
    tags: Tags,
    sets: Algebra,
}

/// Runs tests on the original and on all mutants.
struct Judge<'s>([Runner<'s>; 2]);

impl<'s> Judge<'s> {
    fn new(systems: [&'s System; 2], sets: &mut Algebra) -> Result<Self, Limit> {
        Ok(Self([Runner::new(systems[0], sets)?, Runner::new(systems[1], sets)?]))
    }

    /// The pairs in which the original runs the test, and those in which the mutant does.
    fn running(&mut self, test: &[Label], sets: &mut Algebra) -> Result<[Set; 2], Limit> {
        Ok([self.0[0].running(test, sets)?, self.0[1].running(test, sets)?])
    }
}

impl Subject<'_> {
    /// Scores a suite. A test that no product can run, and that names no products, is a negative test for all.
    pub fn mutate(
        self,
        trial: &Trial,
        mutations: &[Mutation],
        analysis: Analysis,
        budget: &Budget,
    ) -> Result<(Score, Self), Error> {
        let (model, parts, mut labels) = (&*self.model, Parts::new(&self.model), Labels::default());
        let (numbered, group_ends) = arrange(mutations, &parts);
        let (tags, mut sets) =
            Tags::new(&self.space, model.features.len(), &group_ends, analysis.order.max(1), budget)?;
        // A search of the mutants would work out which of them reach each state, at a cost of mutants times states.
        let may_list = self.is_explicit || is_one_bare_machine(model);
        let original = System::of(model, may_list, &parts, &mut labels, &mut sets, self.settings)?;
        let changes = Changes::new(model, &parts, numbered.iter().map(|&position| &mutations[position].change));
        let mutated = match original.is_listed.then(|| changes.listed(&tags, &mut sets)).flatten() {
            Some(listed) => listed,
            None => System::unfolded(&changes.model(&tags), None, &mut labels, &mut sets, self.settings)?,
        };
        let mut mutants = Mutants { original, mutated, labels, tags, sets };
        let (killed, negative_tests) = mutants.killed(trial, &self)?;

        let Mutants { original, mutated, labels, tags, sets } = &mut mutants;
        let dead = tags.in_any_product(killed, sets);
        let alive = sets.minus(tags.valid, dead);
        let inquiry = analysis.inquiry.max(if analysis.kills { Inquiry::Equivalence } else { Inquiry::Nothing });
        let mut content_with_added = Set::ALL;
        if inquiry == Inquiry::Inclusion {
            // In a listed system, adding a transition takes no trace away.
            let may_lose = |&(&position, _): &(&usize, _)| {
                !mutated.is_listed || !matches!(mutations[position].change, Change::Add(..))
            };
            let losing = sets.union(numbered.iter().zip(&tags.having).filter(may_lose).map(|(_, &having)| having));
            content_with_added = sets.minus(tags.valid, losing);
        }
        let among = if inquiry == Inquiry::Nothing { Set::EMPTY } else { alive };
        let comparison = Comparison::run([original, mutated], tags, among, content_with_added, sets)?;
        let unfinished = if inquiry == Inquiry::Nothing { alive } else { comparison.unfinished };
        let (undecided, alike) =
            (sets.minus(unfinished, comparison.differing), sets.minus(alive, comparison.differing));
        let mut only_adding = Set::EMPTY;
        if inquiry == Inquiry::Inclusion {
            let may_lose = sets.or(comparison.losing, unfinished);
            only_adding = sets.minus(comparison.differing, may_lose);
        }
        let (equivalent, different) = (sets.minus(alike, undecided), sets.minus(comparison.differing, only_adding));

        let (most, mut survivors) = (if analysis.order > 1 { NAMED_SURVIVORS } else { usize::MAX }, Vec::new());
        let fates = [
            (Fate::Different, different),
            (Fate::OnlyAdds, only_adding),
            (Fate::Undecided, undecided),
            (Fate::Equivalent, equivalent),
        ];
        for (fate, set) in fates {
            for numbers in tags.list(set, most - survivors.len(), sets) {
                let mut mutations: Vec<usize> = numbers.into_iter().map(|number| numbered[number]).collect();
                mutations.sort_unstable();
                survivors.push(Survivor { mutations, fate });
            }
        }
        survivors.sort_by(|a, b| a.mutations.cmp(&b.mutations));
        let killers = analysis.kills.then(|| killers(&comparison, [original, mutated], tags, sets)).transpose()?;
        sets.trust()?;
        let count = |set| sets.export(set).count_tags(tags.bits());
        let score = Score {
            mutants: count(tags.valid),
            killed: count(dead),
            equivalent: count(equivalent),
            undecided: count(undecided),
            only_adding: (inquiry == Inquiry::Inclusion && unfinished.is_empty()).then(|| count(only_adding)),
            killed_in: sets.export(killed).by_tag(tags.bits()),
            survivors,
            negative_tests,
            stronger: None,
        };
        let Some(killers) = killers else { return Ok((score, self)) };
        let mut tester = Tester::new(self, &budget.for_reporting())?;
        let (added, suite) = (killers.len(), tester.strengthened(trial, killers, labels)?);
        Ok((Score { stronger: Some((suite, added)), ..score }, tester.subject))
    }
}

impl Mutants {
    /// The pairs that are killed, and the number of negative tests.
    fn killed(&mut self, trial: &Trial, subject: &Subject) -> Result<(Set, usize), Limit> {
        let sets = &mut self.sets;
        let (mut judge, mut killed) = (Judge::new([&self.original, &self.mutated], sets)?, Vec::new());
        let mut negative_tests = 0;
        for (test, stated) in trial.suite.tests.iter().zip(&trial.refusing) {
            let labels = labels_of(test, &mut self.labels);
            let [original, mutant] = judge.running(&labels, sets)?;
            let stated =
                stated.as_ref().map(|it| sets.import(&subject.space.satisfying(it).with_any_tag(self.tags.bits())));
            let refusing = stated.or((original.is_empty() && test.products.is_none()).then_some(Set::ALL));
            negative_tests += usize::from(refusing.is_some());
            killed.push(match refusing.map(|refusing| sets.minus(refusing, original)) {
                Some(refusing) => sets.and(refusing, mutant),
                None => sets.minus(original, mutant),
            });
        }
        while killed.len() > 1 {
            sets.budget.check()?;
            killed = killed.chunks(2).map(|pair| sets.union(pair.iter().copied())).collect();
        }
        Ok((killed.pop().map_or(Set::EMPTY, |killed| sets.and(killed, self.tags.valid)), negative_tests))
    }
}

/// A test, whether it is negative, and the products of which it takes one each to kill what it was made for.
type Killer = (Vec<Label>, bool, Vec<ProductSet>);

/// The longest traces go first, since each tends to kill others on its way.
fn killers(
    comparison: &Comparison,
    systems: [&System; 2],
    tags: &Tags,
    sets: &mut Algebra,
) -> Result<Vec<Killer>, Error> {
    sets.budget = sets.budget.for_reporting();
    let (mut judge, mut left, mut killers) = (Judge::new(systems, sets)?, comparison.differing, Vec::new());
    for difference in comparison.differences.iter().rev() {
        while sets.overlap(difference.pairs, left) {
            let open = sets.and(difference.pairs, left);
            let pair = sets.pick(open);
            let trace = comparison.trace(difference, pair, sets);
            let [original, mutant] = judge.running(&trace, sets)?;
            let mut killed = sets.minus(original, mutant);
            if difference.is_added {
                let refusing = judge.0[0].refusing(&trace, sets)?;
                killed = sets.and(refusing, mutant);
            }
            sets.trust()?;
            if !sets.overlap(killed, pair) {
                return Err(Error::Unverified("a test does not kill the mutant that it was made for"));
            }
            let killed = sets.and(killed, left);
            let products = sets.export(killed).by_tag(tags.bits()).into_iter().map(|(products, _)| products);
            killers.push((trace, difference.is_added, products.collect()));
            let dead = tags.in_any_product(killed, sets);
            left = sets.minus(left, dead);
        }
    }
    killers.reverse();
    Ok(killers)
}

impl Tester<'_> {
    /// A new test is run on products in which it does kill.
    fn strengthened(&mut self, trial: &Trial, killers: Vec<Killer>, texts: &Labels) -> Result<Suite, Error> {
        let old = self.cases(trial);
        let mut needs: Vec<(usize, Set)> = self.scopes(&old)?.into_iter().enumerate().collect();
        let (mut runner, mut cases) = (Runner::new(&self.system, &mut self.sets)?, Vec::new());
        for (trace, is_negative, products) in killers {
            let label = |&label: &Label| self.labels.insert_full(texts[label as usize].clone()).0 as Label;
            let labels: Vec<Label> = trace.iter().map(label).collect();
            let refusing = is_negative.then(|| runner.refusing(&labels, &mut self.sets)).transpose()?;
            needs.extend(products.iter().map(|products| (old.len() + cases.len(), self.sets.import(products))));
            cases.push(Case { labels, refusing });
        }
        needs.sort_unstable();
        let classes = crate::fewest::fewest(needs.iter().map(|&(_, products)| products), &mut self.sets)?.classes;
        let mut builds = self.share_out(&classes, &needs.iter().map(|&(_, products)| products).collect::<Vec<_>>());
        for build in &mut builds {
            let mut seen = FxHashSet::default();
            build.tests =
                build.tests.iter().map(|need| needs[need - 1].0 + 1).filter(|&test| seen.insert(test)).collect();
        }
        Ok(Suite {
            builds,
            tests: [trial.suite.tests.clone(), self.suite(&cases)?.tests].concat(),
            ..trial.suite.clone()
        })
    }
}
