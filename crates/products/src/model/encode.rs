//! A feature model as clauses that remember where they come from.

use kindred_source::{Diagnostic, Limit};
use rustc_hash::FxHashMap;

use super::clauses::{Distribution, PAIRWISE_MEMBERS};
use super::{FeatureModel, Group, Origin};
use crate::cnf::WideSum;
use crate::{Cnf, Formula, Lit, Threshold};

/// A rule with more clauses than this gets auxiliary variables, where they are allowed.
const PLAIN_CLAUSES: usize = 512;
/// A rule with more clauses than this has no canonical form.
const CANONICAL_CLAUSES: usize = 1 << 18;
/// A sum is wide if its diagram has this many nodes, and this many for each term.
const WIDE_NODES: usize = 200;
const WIDE_NODES_PER_TERM: usize = 8;
/// The members of a wide alternative that share a gate, and the gates that share the next.
const BLOCK: usize = 8;

#[derive(Clone, Debug)]
pub struct Encoding {
    /// The model's variables keep their numbers, and any auxiliary ones follow.
    pub cnf: Cnf,
    /// One for each clause.
    pub origins: Vec<Origin>,
}

impl FeatureModel {
    /// Clauses with exactly one solution for each product that satisfies `selection`.
    ///
    /// Rules keep their canonical clauses unless those are too many. Each auxiliary variable is a
    /// function of the model's own.
    pub fn encode(&self, selection: Option<&Formula>) -> Result<Encoding, Diagnostic> {
        let mut encoder = Encoder::new(self.var_count());
        let is_wide_alternative = |it: &Group| (it.min, it.max) == (1, 1) && it.children.len() > PAIRWISE_MEMBERS;
        for rule in self.rules(selection) {
            if let Origin::AtLeast(group) = rule.origin
                && is_wide_alternative(&self.groups[group])
            {
                encoder.require_member(&self.groups[group], rule.origin);
                continue;
            }
            encoder.require(&rule.formula, rule.origin).map_err(|_| {
                self.explosion(rule.origin, "is too large to translate")
                    .help("use fewer different numbers in it, or round them")
            })?;
        }
        Ok(encoder.encoding)
    }

    /// The clauses that define zombies: plain distribution, and no auxiliary variable.
    pub fn encode_canonical(&self, selection: Option<&Formula>) -> Result<Encoding, Diagnostic> {
        let mut encoder = Encoder::new(self.var_count());
        for rule in self.rules(selection) {
            let clauses = Distribution::clauses(&rule.formula, CANONICAL_CLAUSES).ok_or_else(|| {
                self.explosion(rule.origin, "explodes when it is written as plain clauses")
                    .help("split it, giving its parts features of their own")
            })?;
            clauses.into_iter().for_each(|clause| encoder.add(clause, rule.origin));
        }
        Ok(encoder.encoding)
    }

    /// Small models have no wide sums of their own.
    #[cfg(test)]
    pub(crate) fn encode_with_every_sum_wide(&self) -> Cnf {
        let mut encoder = Encoder { is_wide: |_, _| true, ..Encoder::new(self.var_count()) };
        self.rules(None).iter().for_each(|rule| encoder.require_by_gate(&rule.formula, rule.origin).unwrap());
        encoder.encoding.cnf
    }

    fn explosion(&self, origin: Origin, fault: &str) -> Diagnostic {
        let subject = match origin {
            Origin::AtLeast(group) | Origin::AtMost(group) => {
                format!("a group of `{}`", self[self.groups[group].parent].name)
            }
            Origin::Selection => "the selection of products".to_owned(),
            _ => "a constraint".to_owned(),
        };
        let error = Diagnostic::error(format!("{subject} {fault}"));
        self.span_of(origin).into_iter().fold(error, |error, span| error.label(span, "this one"))
    }
}

/// A literal, or the constant that a gate folded to.
#[derive(Clone, Copy, PartialEq)]
enum Signal {
    Constant(bool),
    Lit(Lit),
}

impl std::ops::Not for Signal {
    type Output = Signal;

    fn not(self) -> Signal {
        match self {
            Signal::Constant(value) => Signal::Constant(!value),
            Signal::Lit(lit) => Signal::Lit(!lit),
        }
    }
}

struct Encoder {
    encoding: Encoding,
    conjunctions: FxHashMap<Vec<Lit>, Lit>,
    is_wide: fn(nodes: usize, terms: usize) -> bool,
}

impl Encoder {
    fn new(var_count: usize) -> Encoder {
        let encoding = Encoding { cnf: Cnf::new(var_count), origins: Vec::new() };
        let is_wide = |nodes, terms| nodes >= WIDE_NODES.max(WIDE_NODES_PER_TERM * terms);
        Encoder { encoding, conjunctions: FxHashMap::default(), is_wide }
    }

    fn add(&mut self, clause: impl IntoIterator<Item = Lit>, origin: Origin) {
        self.encoding.cnf.add_clause(clause);
        self.encoding.origins.push(origin);
    }

    fn require(&mut self, formula: &Formula, origin: Origin) -> Result<(), Limit> {
        if let Formula::And(operands) = formula {
            return operands.iter().try_for_each(|operand| self.require(operand, origin));
        }
        if let Formula::AtMost(threshold) = formula
            && threshold.is_at_most_one()
            && threshold.operands().len() > PAIRWISE_MEMBERS
        {
            return self.require_at_most_one(threshold.operands(), origin);
        }
        match Distribution::clauses(formula, PLAIN_CLAUSES) {
            Some(clauses) => clauses.into_iter().for_each(|clause| self.add(clause, origin)),
            None => self.require_by_gate(formula, origin)?,
        }
        Ok(())
    }

    fn require_by_gate(&mut self, formula: &Formula, origin: Origin) -> Result<(), Limit> {
        self.define(formula).map(|signal| self.require_any(&[signal], origin))
    }

    fn require_any(&mut self, signals: &[Signal], origin: Origin) {
        if !signals.contains(&Signal::Constant(true)) {
            self.add(signals.iter().filter_map(|&it| if let Signal::Lit(lit) = it { Some(lit) } else { None }), origin);
        }
    }

    fn require_at_most_one(&mut self, members: &[Formula], origin: Origin) -> Result<(), Limit> {
        let members = members.iter().map(|member| self.define(member)).collect::<Result<_, _>>()?;
        self.any_by_blocks(members, |this, block| {
            for (at, &first) in block.iter().enumerate() {
                block[..at].iter().for_each(|&second| this.require_any(&[!first, !second], origin));
            }
        });
        Ok(())
    }

    /// On the gates of the group's upper bound, since one long clause would tie all its blocks together.
    fn require_member(&mut self, group: &Group, origin: Origin) {
        let members = group.children.iter().map(|child| Signal::Lit(child.positive())).collect();
        let any = self.any_by_blocks(members, |_, _| {});
        self.require_any(&[Signal::Lit(group.parent.negative()), any], origin);
    }

    /// A disjunction as a balanced tree of gates, which the counter halves. Visits the inputs of each gate.
    fn any_by_blocks(&mut self, mut members: Vec<Signal>, visit: impl Fn(&mut Self, &[Signal])) -> Signal {
        while members.len() > 1 {
            let gate = |block: &[Signal]| {
                visit(self, block);
                !self.and(block.iter().map(|&member| !member))
            };
            members = members.chunks(BLOCK).map(gate).collect();
        }
        members.pop().unwrap_or(Signal::Constant(false))
    }

    fn define(&mut self, formula: &Formula) -> Result<Signal, Limit> {
        let inputs: Vec<Signal> = formula.operands().iter().map(|each| self.define(each)).collect::<Result<_, _>>()?;
        Ok(match formula {
            Formula::Constant(value) => Signal::Constant(*value),
            Formula::Var(var) => Signal::Lit(var.positive()),
            Formula::Not(_) => !inputs[0],
            Formula::And(_) => self.and(inputs),
            Formula::Or(_) => !self.and(inputs.into_iter().map(|input| !input)),
            Formula::Implies(_) => !self.and([inputs[0], !inputs[1]]),
            Formula::Iff(_) => {
                let differences = [self.and([inputs[0], !inputs[1]]), self.and([!inputs[0], inputs[1]])];
                self.and(differences.map(|difference| !difference))
            }
            Formula::AtMost(threshold) => self.sum(threshold, &inputs)?,
        })
    }

    /// A wide sum shares no gate with other rules, so that the counter can do without its gates.
    fn sum(&mut self, threshold: &Threshold, inputs: &[Signal]) -> Result<Signal, Limit> {
        let mut nodes = 0;
        threshold.diagram(&threshold.heaviest_first(), [(); 2], |_, (), ()| nodes += 1)?;
        if !(self.is_wide)(nodes, inputs.len()) {
            return self.diagram(threshold, inputs);
        }
        let (mut terms, mut bound) = (Vec::new(), threshold.bound());
        for ((weight, _), &input) in threshold.terms().zip(inputs) {
            match input {
                Signal::Constant(value) => bound -= weight * i128::from(value),
                Signal::Lit(lit) => terms.push((weight, lit)),
            }
        }
        let cnf = &self.encoding.cnf;
        if let Some(same) = cnf.wide_sums.iter().find(|sum| sum.bound == bound && sum.terms == terms) {
            return Ok(Signal::Lit(same.output));
        }
        let (first_gate, first_clause) = (cnf.var_count(), cnf.clause_count());
        let shared = std::mem::take(&mut self.conjunctions);
        let result = self.diagram(threshold, inputs);
        self.conjunctions = shared;
        let cnf = &mut self.encoding.cnf;
        let (gates, definitions) = (first_gate..cnf.var_count(), first_clause..cnf.clause_count());
        if let Ok(Signal::Lit(output)) = result
            && gates.contains(&output.var().index())
        {
            cnf.wide_sums.push(WideSum { output, terms, bound, gates, definitions });
        }
        result
    }

    fn diagram(&mut self, threshold: &Threshold, inputs: &[Signal]) -> Result<Signal, Limit> {
        let ends = [false, true].map(Signal::Constant);
        threshold.diagram(&threshold.heaviest_first(), ends, |operand, without, with| {
            if without == with {
                return with;
            }
            let too_much = self.and([inputs[operand], !with]);
            self.and([without, !too_much])
        })
    }

    fn and(&mut self, inputs: impl IntoIterator<Item = Signal>) -> Signal {
        let mut lits = Vec::new();
        for input in inputs {
            match input {
                Signal::Constant(true) => {}
                Signal::Constant(false) => return input,
                Signal::Lit(lit) => lits.push(lit),
            }
        }
        lits.sort_unstable();
        lits.dedup();
        if lits.len() < 2 {
            return lits.first().map_or(Signal::Constant(true), |&lit| Signal::Lit(lit));
        }
        if let Some(&gate) = self.conjunctions.get(&lits) {
            return Signal::Lit(gate);
        }
        let gate = self.encoding.cnf.new_var().positive();
        lits.iter().for_each(|&lit| self.add([!gate, lit], Origin::Definition));
        self.add(lits.iter().map(|&lit| !lit).chain([gate]), Origin::Definition);
        self.conjunctions.insert(lits, gate);
        Signal::Lit(gate)
    }
}

#[cfg(test)]
mod tests {
    use kindred_source::{Budget, Span};

    use super::*;
    use crate::{Circuit, GroupKind, Var, random_models};

    /// Gives each auxiliary variable the value of its gate, whose last clause names it last.
    fn completed(encoding: &Encoding, mut values: Vec<bool>) -> Vec<bool> {
        values.resize(encoding.cnf.var_count(), false);
        for (clause, origin) in encoding.cnf.clauses().zip(&encoding.origins) {
            if *origin == Origin::Definition && !clause.iter().any(|lit| lit.holds(&values)) {
                values[clause[clause.len() - 1].var().index()] = true;
            }
        }
        values
    }

    #[test]
    fn clauses_and_gates_mean_what_the_formula_does() {
        let vars: Vec<Var> = (0..6).map(Var::new).collect();
        for seed in 0..400 {
            let formula = random_models::formula(&mut fastrand::Rng::with_seed(seed), &vars, 3);
            let clauses = Distribution::clauses(&formula, CANONICAL_CLAUSES).unwrap();
            let mut encoder = Encoder::new(vars.len());
            let signal = encoder.define(&formula).unwrap();
            for values in random_models::assignments(vars.len()) {
                let expected = formula.holds(&values);
                assert_eq!(clauses.iter().all(|clause| clause.iter().any(|lit| lit.holds(&values))), expected);
                let mut values = completed(&encoder.encoding, values);
                assert!(encoder.encoding.cnf.holds(&values));
                match signal {
                    Signal::Constant(value) => assert_eq!(value, expected),
                    Signal::Lit(lit) => assert_eq!(lit.holds(&values), expected),
                }
                if let Some(last) = values[vars.len()..].last_mut() {
                    *last = !*last;
                    assert!(!encoder.encoding.cnf.holds(&values), "an auxiliary variable is free");
                }
            }
        }
    }

    #[test]
    fn a_wide_cardinality_is_encoded_but_has_no_canonical_form() {
        let mut model = FeatureModel::free((0..61).map(|at| format!("F{at}")));
        let children = model.feature_vars().skip(1).collect();
        model.add_group(Var::new(0), GroupKind::Cardinality { min: 20, max: 30 }, children, Span::default());
        assert!(model.encode_canonical(None).unwrap_err().message.contains("a group of `F0` explodes"));
        let encoding = model.encode(None).unwrap();
        for chosen in [19, 20, 30, 31] {
            let values = completed(&encoding, (0..61).map(|at| at <= chosen).collect());
            assert_eq!(encoding.cnf.holds(&values), (20..=30).contains(&chosen));
        }
    }

    #[test]
    fn a_wide_alternative_has_one_member_under_its_parent_and_is_counted_with_little_work() {
        let (members, budget) = (3003, Budget::default());
        let mut model = FeatureModel::free((0..=members).map(|at| format!("F{at}")));
        let children = model.feature_vars().skip(1).collect();
        model.add_group(Var::new(0), GroupKind::Alternative, children, Span::default());
        let (encoding, mut rng) = (model.encode(None).unwrap(), fastrand::Rng::with_seed(0));
        for round in 0..200 {
            let mut values = vec![false; members + 1];
            let (first, distance) = (rng.usize(..members), rng.usize(..1 << (round % 13)));
            [first, first + distance].iter().take(round % 3).for_each(|at| values[1 + at % members] = true);
            values[0] = rng.bool();
            assert_eq!(encoding.cnf.holds(&completed(&encoding, values.clone())), model.allows(&values));
        }
        let circuit = Circuit::compile_within(&encoding.cnf, &budget, 10_000_000).unwrap();
        assert_eq!(*circuit.count(), (members + 1).into());
    }

    #[test]
    fn the_canonical_clauses_have_the_products_as_solutions() {
        for seed in 0..200 {
            let model = random_models::model(&mut fastrand::Rng::with_seed(seed), 8);
            let cnf = model.encode_canonical(None).unwrap().cnf;
            let solutions: Vec<_> = random_models::assignments(8).filter(|values| cnf.holds(values)).collect();
            assert_eq!(solutions, random_models::products(&model, None));
        }
    }
}
