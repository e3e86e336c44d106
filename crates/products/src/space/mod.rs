//! The products that one run is about, seen through the features that the behaviour mentions.
//!
//! Products that agree on those features behave alike, so they are one element of a set. Counts and
//! examples go back to the whole feature model.
//!
//! Work here recurses once for each feature, so with thousands of them it needs a deep stack.

mod compare;
mod count;
mod cover;
mod eliminate;
mod express;
mod order;
mod portable;
mod project;
mod tagged;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use dashu_int::UBig;
use kindred_source::{Budget, Diagnostic, Error};

use count::Counter;
use order::Order;
pub use portable::{Definition, SetNodes};
use project::Projection;

use crate::bdd::{Diagram, Level};
use crate::sets::{Bits, Interned, Single};
use crate::{FeatureModel, Formula, ProductSet, Representation, SetTask, Var};

/// A longer expression helps nobody.
const MAX_EXPRESSION_CHARS: usize = 10_000;
const EXAMPLES: usize = 3;

type WordBits = Bits<1>;
type InlineBits = Bits<4>;
type WideBits = Bits<8>;

/// A set of products, for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// Over the whole feature model. There is none if it could not be had.
    pub count: Option<UBig>,
    /// Exact within the space. There is none if no short one was found.
    pub expression: Option<String>,
    /// Where there is no expression, a few members, each as the names of its features.
    pub examples: Vec<Vec<String>>,
}

pub struct Space {
    model: FeatureModel,
    selection: Option<Formula>,
    order: Order,
    /// In the behaviour's order.
    mentioned: Vec<Level>,
    /// The same, each once and in order.
    levels: Vec<Level>,
    all: ProductSet,
    elements: UBig,
    representation: Representation,
    budget: Budget,
    whole: OnceLock<Option<Diagram>>,
    counter: OnceLock<Option<Counter>>,
    /// Whether each element is just one product. It is known once all have been counted.
    is_one_to_one: OnceLock<bool>,
    /// Set once the count of a set has been given up.
    has_hard_sets: OnceLock<()>,
}

impl Space {
    /// The products of `model` that satisfy `selection`. [`Sets::with_feature`](crate::Sets::with_feature)
    /// takes positions in `mentioned`. Sets are smallest when that is the order in which the behaviour tests them.
    pub fn new(
        model: &FeatureModel,
        mentioned: &[Var],
        selection: Option<&Formula>,
        budget: &Budget,
    ) -> Result<Space, Error> {
        let mut order = Order::of_tree(model);
        let distinct: Vec<Var> = order.levels(mentioned).into_iter().map(|level| order.var(level)).collect();
        let counter = Counter::if_worthwhile(model, selection, distinct.len(), budget);
        let counts = counter.as_ref().map(|counter| counter.circuit.conditioned_on(distinct.iter().copied()));
        if let Some(counts) = &counts {
            order =
                order.rearranged(&counts.walk(&distinct).into_iter().map(|var| order.level(var)).collect::<Vec<_>>());
        }
        let kept = &order.levels(mentioned);
        let projection = Projection { model, selection, order: &order, kept, budget, work: project::WORK };
        let factors = projection.factors(counts.as_ref())?;
        let (order, valid) = order.choose(&factors, mentioned, budget)?;
        if valid.is_empty() {
            return Err(match selection {
                Some(_) => Space::new(model, &[], None, budget).err().unwrap_or_else(nothing_selected),
                None => void(model),
            });
        }
        let levels = order.levels(mentioned);
        let mentioned = mentioned.iter().map(|&var| order.level(var)).collect();
        let elements = valid.count(&levels);
        let representation = match usize::try_from(&elements) {
            Ok(1) => Representation::Single,
            Ok(..=WordBits::CAPACITY) => Representation::Word,
            Ok(..=InlineBits::CAPACITY) => Representation::Bits,
            _ => Representation::Interned,
        };
        Ok(Space {
            model: model.clone(),
            selection: selection.cloned(),
            order,
            mentioned,
            levels,
            all: ProductSet(valid),
            elements,
            representation,
            budget: budget.clone(),
            whole: OnceLock::new(),
            is_one_to_one: OnceLock::new(),
            has_hard_sets: OnceLock::new(),
            counter: counter.map_or_else(OnceLock::new, |counter| Some(counter).into()),
        })
    }

    pub fn model(&self) -> &FeatureModel {
        &self.model
    }

    /// How many ways there are to choose the mentioned features.
    pub fn elements(&self) -> &UBig {
        &self.elements
    }

    /// The fastest representation that holds the space.
    pub fn representation(&self) -> Representation {
        self.representation
    }

    pub fn run<T: SetTask>(&self, task: T) -> T::Output {
        self.run_with(self.representation, task)
    }

    /// For work that makes many different sets of few products each, where bits beat diagrams for longer.
    pub fn run_sparse<T: SetTask>(&self, task: T) -> T::Output {
        if self.representation == Representation::Interned && self.elements <= UBig::from(WideBits::CAPACITY) {
            return task.run(WideBits::new(&self.all.0, &self.levels, &self.mentioned));
        }
        self.run(task)
    }

    /// Uses `representation`, or the next one that holds the space.
    pub fn run_with<T: SetTask>(&self, representation: Representation, task: T) -> T::Output {
        let (valid, levels, mentioned) = (&self.all.0, &self.levels, &self.mentioned);
        match representation.max(self.representation) {
            Representation::Single => {
                task.run(Single { all: self.all(), features: self.first_element(&self.all).unwrap_or_default().into() })
            }
            Representation::Word => task.run(WordBits::new(valid, levels, mentioned)),
            Representation::Bits => task.run(InlineBits::new(valid, levels, mentioned)),
            Representation::Interned => task.run(self.interned()),
        }
    }

    /// The representation that holds every space, for work that is compiled only once.
    pub fn interned(&self) -> Interned {
        Interned::new(&self.all.0, &self.levels, &self.mentioned, &self.budget)
    }

    /// By mentioned feature: its level in the diagram of a set.
    pub fn feature_levels(&self) -> &[Level] {
        &self.mentioned
    }

    pub fn all(&self) -> ProductSet {
        self.all.clone()
    }

    /// The products in which the mentioned feature at this position has this value.
    pub fn having(&self, feature: usize, value: bool) -> ProductSet {
        self.all.intersection(&ProductSet(Diagram::cube(&[(self.mentioned[feature], value)])))
    }

    pub fn complement(&self, set: &ProductSet) -> ProductSet {
        self.all.minus(set)
    }

    /// Whether the set has the element that gives the mentioned features these values.
    pub fn contains(&self, set: &ProductSet, values: &[bool]) -> bool {
        let by_level: rustc_hash::FxHashMap<Level, bool> =
            self.mentioned.iter().copied().zip(values.iter().copied()).collect();
        set.0.holds(|level| by_level[&level])
    }

    /// The value of each mentioned feature in the element that [`Sets::pick`](crate::Sets::pick) gives.
    pub fn first_element(&self, set: &ProductSet) -> Option<Vec<bool>> {
        let values = set.0.members(&self.levels, 1).pop()?;
        Some(self.mentioned.iter().map(|level| values[self.levels.partition_point(|each| each < level)]).collect())
    }

    /// The value of each mentioned feature, if all products agree on them.
    pub fn only_element(&self) -> Option<Vec<bool>> {
        self.first_element(&self.all).filter(|_| self.elements == UBig::ONE)
    }

    /// A short formula that tells the set from the other products of the space. Equal sets get the same one.
    pub fn formula(&self, set: &ProductSet, budget: &Budget) -> Option<Formula> {
        self.formula_among(set, &self.all, budget)
    }

    /// A short formula that tells the set from the others of `among`, which includes it.
    pub fn formula_among(&self, set: &ProductSet, among: &ProductSet, budget: &Budget) -> Option<Formula> {
        express::express(&set.0, &among.0, &self.order, budget)
    }

    /// [`Space::formula`] as a feature expression, unless that is too long to read.
    pub fn expression(&self, set: &ProductSet, budget: &Budget) -> Option<String> {
        let text = match self.integers() {
            integers if integers.is_empty() => self.model.show(&self.formula(set, budget)?).to_string(),
            integers => self.compared(set, &integers, budget)?,
        };
        (text.chars().count() <= MAX_EXPRESSION_CHARS).then_some(text)
    }

    /// The constraint that would remove exactly the set from the space.
    pub fn exclusion(&self, set: &ProductSet, budget: &Budget) -> Option<String> {
        self.expression(&self.complement(set), budget)
    }

    pub fn describe(&self, set: &ProductSet, budget: &Budget) -> Description {
        let expression = self.expression(set, budget);
        let examples = if expression.is_none() { self.examples(set, EXAMPLES, budget) } else { Vec::new() };
        Description { count: self.count(set, budget), expression, examples }
    }
}

fn void(model: &FeatureModel) -> Error {
    let error = Diagnostic::error("the feature model has no product")
        .help("`kindred features analyze` shows which constraints contradict each other");
    Error::Input(match model.root() {
        Some(root) => error.label(model[root].span, "this feature cannot be selected"),
        None => error,
    })
}

fn nothing_selected() -> Error {
    Error::Input(
        Diagnostic::error("no product satisfies the selection")
            .help("it contradicts the feature model; `kindred features count --products` tries out a wider one"),
    )
}
