//! Seeded random fPromela models as text, with a TVL feature model and formulas.
//!
//! Values stay below 3 and processes are few, so most models have some hundred states and few have
//! more than some ten thousand. Spin accepts nearly all of those that have no features.

mod arithmetic;
mod expressions;
mod program;
mod queues;
mod statements;

use fastrand::Rng;

pub use arithmetic::arithmetic;
pub use queues::queue;

/// Each model uses about half of the constructs that its knobs allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// Features as values and in initialisers, and choices in which only some options have a feature guard.
    FeatureValues,
    Else,
    Timeout,
    Atomic,
    DStep,
    Buffered,
    Rendezvous,
    /// Polls, sorted sends, and random and copying receives.
    ChannelExtras,
    /// `run`, with a channel as a parameter and a local channel that is sent away.
    Run,
    Unless,
    Provided,
    Priorities,
    /// Arrays, records and `for` loops.
    Data,
    /// Indices out of range, division by zero and blocking inside `d_step`.
    Faults,
    /// `P@label`, `P:variable`, `_last`, `_nr_pr`, `enabled` and `pc_value`.
    Remote,
    Goto,
    /// `end`, `accept` and `progress` labels.
    Marks,
    Assertions,
    Never,
    /// `trace` or `notrace`.
    Monitor,
}

#[derive(Clone, Debug)]
pub struct Knobs {
    /// At most this many, and no more than 8. With none, the text is plain Promela.
    pub features: usize,
    /// At most this many at the start, and no more than 4.
    pub processes: usize,
    /// About this many in each process.
    pub statements: usize,
    pub constructs: Vec<Construct>,
    /// Most steps are local, some variables are never read, and each channel has one reader and one writer.
    pub favours_reductions: bool,
}

impl Default for Knobs {
    fn default() -> Self {
        use Construct::*;
        #[rustfmt::skip]
        let constructs = vec![
            FeatureValues, Else, Timeout, Atomic, DStep, Buffered, Rendezvous, ChannelExtras, Run, Unless, Provided,
            Priorities, Data, Faults, Remote, Goto, Marks, Assertions, Never, Monitor,
        ];
        Self { features: 4, processes: 3, statements: 7, constructs, favours_reductions: false }
    }
}

impl Knobs {
    /// Models that give reductions work to do, without the constructs that mostly turn them off.
    pub fn for_reductions() -> Self {
        Self { favours_reductions: true, ..Self::default() }.without(&[Construct::Priorities, Construct::Provided])
    }

    pub fn without(mut self, constructs: &[Construct]) -> Self {
        self.constructs.retain(|construct| !constructs.contains(construct));
        self
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub promela: String,
    /// Its root is `Root`, and its other features are those of the model.
    pub tvl: String,
    /// In the order in which the model declares them.
    pub features: Vec<String>,
    /// The valid products, of which there is at least one.
    pub products: Vec<Vec<bool>>,
    /// Conditions that a formula may use. None faults.
    pub atoms: Vec<String>,
}

impl Sample {
    pub fn new(seed: u64, knobs: &Knobs) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(knobs.features.div_ceil(2)..=knobs.features);
        let features: Vec<String> = "ABCDEFGH"[..count].chars().map(String::from).collect();
        let (tvl, products) = feature_model(&mut rng, &features);
        let (promela, atoms) = program::Writer::new(rng, knobs, &features).program();
        Self { promela, tvl, features, products, atoms }
    }

    /// A formula over the atoms, with brackets around every operand.
    pub fn formula(&self, rng: &mut Rng, may_use_next: bool) -> String {
        let atom = |rng: &mut Rng| self.formula_of_depth(rng, 0, false);
        match rng.u8(..10) {
            0 => format!("[] {}", atom(rng)),
            1 => format!("[] <> {}", atom(rng)),
            2 => format!("[] ({} -> <> {})", atom(rng), atom(rng)),
            3 => format!("([] <> {} && [] <> {}) -> <> [] {}", atom(rng), atom(rng), atom(rng)),
            kind => self.formula_of_depth(rng, 2 + kind % 2, may_use_next),
        }
    }

    fn formula_of_depth(&self, rng: &mut Rng, depth: u8, may_use_next: bool) -> String {
        if depth == 0 {
            return format!("({})", self.atoms[rng.usize(..self.atoms.len())]);
        }
        let operators = ["[]", "<>", "[]", "<>", "!", "U", "W", "V", "&&", "||", "->", "<->", "X", "X"];
        let operator = operators[rng.usize(..operators.len() - if may_use_next { 0 } else { 2 })];
        let first = self.formula_of_depth(rng, depth - 1, may_use_next);
        if matches!(operator, "[]" | "<>" | "!" | "X") {
            return format!("({operator} {first})");
        }
        let depth = rng.u8(..depth);
        format!("({first} {operator} {})", self.formula_of_depth(rng, depth, may_use_next))
    }
}

/// Optional features under constraints of two literals, each of which is kept if some product satisfies it.
fn feature_model(rng: &mut Rng, features: &[String]) -> (String, Vec<Vec<bool>>) {
    let count = features.len();
    let product = |bits: usize| (0..count).map(|feature| bits >> feature & 1 == 1).collect::<Vec<_>>();
    let mut products: Vec<_> = (0..1 << count).map(product).collect();
    if count == 0 {
        return ("root Root\n".to_owned(), products);
    }
    let mut tvl = format!("root Root {{\n  group allOf {{ opt {} }}\n", features.join(", opt "));
    for _ in 0..rng.usize(..3) {
        let literals = [(); 2].map(|()| (rng.usize(..count), rng.bool()));
        let satisfies = |product: &Vec<bool>| literals.iter().any(|&(feature, value)| product[feature] == value);
        if products.iter().any(satisfies) {
            products.retain(satisfies);
            let [a, b] = literals.map(|(feature, value)| [if value { "" } else { "!" }, &features[feature]].concat());
            tvl += &format!("  {a} || {b};\n");
        }
    }
    (tvl + "}\n", products)
}
