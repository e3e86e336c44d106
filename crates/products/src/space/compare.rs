//! Feature expressions for sets that depend on integer features or attributes, with comparisons in place of their bits.
//!
//! The values of one integer are grouped where the rest of the expression can be the same, and each group is
//! a case. What is left when all integers are gone is Boolean, and is [expressed](super::express) as usual.

use kindred_source::{Budget, Limit};

use super::{Space, express};
use crate::bdd::{Bdd, Bdds, Level};
use crate::{Domain, Formula, Notation, ProductSet, Value};

const WORK: u64 = 4_000_000;

/// Where the expression must be true, and where it must be false.
type Sides = [Bdd; 2];
/// A disjunction of conjunctions, whose operands need no parentheses.
type Cases = Vec<Vec<String>>;

struct Named<'a>(&'a str);

impl std::fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (Notation::EXPRESSIONS.name)(self.0, f)
    }
}

fn written(cases: &Cases) -> String {
    let case = |operands: &Vec<String>| match operands.len() {
        0 => "true".to_owned(),
        count if count > 1 && cases.len() > 1 => format!("({})", operands.join(" && ")),
        _ => operands.join(" && "),
    };
    if cases.is_empty() { "false".to_owned() } else { Vec::from_iter(cases.iter().map(case)).join(" || ") }
}

fn operands(mut cases: Cases) -> Vec<String> {
    if cases.len() == 1 { cases.remove(0) } else { vec![format!("({})", written(&cases))] }
}

/// `numbers` are the possible values in rising order, and each says whether the test must accept it.
fn comparison(name: &str, numbers: &[(i64, bool)]) -> Cases {
    let (name, (first, last)) = (Named(name), (numbers[0].0, numbers[numbers.len() - 1].0));
    let runs: Vec<_> = numbers.chunk_by(|a, b| a.1 == b.1).collect();
    if let [[(_, true), ..], [(excluded, _)], _] = runs[..] {
        return vec![vec![format!("{name} != {excluded}")]];
    }
    let test = |run: &&[(i64, bool)]| match (run[0].0, run[run.len() - 1].0) {
        (low, high) if (low, high) == (first, last) => Vec::new(),
        (low, high) if low == high => vec![format!("{name} == {low}")],
        (low, high) if low == first => vec![format!("{name} <= {high}")],
        (low, high) if high == last => vec![format!("{name} >= {low}")],
        (low, high) => vec![format!("{name} >= {low}"), format!("{name} <= {high}")],
    };
    runs.iter().filter(|run| run[0].1).map(test).collect()
}

/// The same for an enumeration, with the positions of its names.
fn membership(value: &Value, names: &[String], positions: &[(i64, bool)]) -> Cases {
    let name = Named(&value.name);
    let test = |operator: &str, position: i64| match (value.domain == Domain::truths(), position) {
        (true, 0) => format!("!{name}"),
        (true, _) => name.to_string(),
        (false, _) => format!("{name} {operator} {}", Named(&names[position as usize])),
    };
    let (accepted, rejected): (Vec<_>, Vec<_>) = positions.iter().copied().partition(|it| it.1);
    match rejected.len() < accepted.len() {
        true => vec![rejected.iter().map(|it| test("!=", it.0)).collect()],
        false => accepted.iter().map(|it| vec![test("==", it.0)]).collect(),
    }
}

fn fixed(bdds: &mut Bdds, sides: Sides, level: Level, value: bool) -> Sides {
    let literal = bdds.cube(&[(level, value)]);
    sides.map(|side| bdds.simplify(side, literal))
}

impl Space {
    /// The integer features and attributes whose values the space tells apart.
    pub(super) fn integers(&self) -> Vec<&Value> {
        let is_kept = |var| self.levels.binary_search(&self.order.level(var)).is_ok();
        self.model
            .values()
            .iter()
            .filter(|value| value.bits().len() > 0 && value.bits().chain([value.owner]).all(is_kept))
            .collect()
    }

    pub(super) fn compared(&self, set: &ProductSet, integers: &[&Value], budget: &Budget) -> Option<String> {
        let work = |bdds: &mut Bdds| {
            let (inside, valid) = (bdds.import(&set.0), bdds.import(&self.all.0));
            let outside = bdds.minus(valid, inside);
            self.cases(bdds, [inside, outside], integers)
        };
        Bdds::new(budget).attempt(WORK, work).ok().map(|cases| written(&cases))
    }

    fn cases(&self, bdds: &mut Bdds, sides: Sides, integers: &[&Value]) -> Result<Cases, Limit> {
        bdds.spend(16)?;
        if sides.contains(&Bdd::FALSE) {
            return Ok(Vec::from_iter((sides[0] != Bdd::FALSE).then(Vec::new)));
        }
        let Some((value, rest)) = integers.split_first() else {
            return Ok(self.boolean_cases(&express::separate(bdds, sides, &self.order)?));
        };
        let bits: Vec<Level> = value.bits().map(|bit| self.order.level(bit)).collect();
        let wider = sides.map(|side| bits.iter().fold(side, |side, &level| bdds.exists(side, level..level + 1)));
        if !bdds.overlap(wider[0], wider[1]) {
            return self.cases(bdds, wider, rest);
        }
        // The sides keep what they know of the owner, for its other attributes.
        let [absent, present] = [false, true].map(|has| {
            let literal = bdds.cube(&[(self.order.level(value.owner), has)]);
            sides.map(|side| bdds.and(side, literal))
        });
        let owner = (absent != [Bdd::FALSE; 2]).then(|| Named(&self.model[value.owner].name).to_string());
        let mut cases = self.by_value(bdds, present, (value, &bits), owner.as_ref(), rest)?;
        if let Some(owner) = owner {
            let absent = bits.iter().fold(absent, |sides, &level| fixed(bdds, sides, level, false));
            let others = self.cases(bdds, absent, rest)?;
            cases.extend((!others.is_empty()).then(|| [vec![format!("!{owner}")], operands(others)].concat()));
        }
        Ok(cases)
    }

    /// The cases in which the owner is selected. It is given if it need not be.
    fn by_value(
        &self,
        bdds: &mut Bdds,
        sides: Sides,
        (value, bits): (&Value, &[Level]),
        owner: Option<&String>,
        rest: &[&Value],
    ) -> Result<Cases, Limit> {
        let min = if let Domain::Integers { min, .. } = value.domain { min } else { 0 };
        let mut possible = vec![(0i64, sides)];
        for &level in bits {
            bdds.spend(possible.len())?;
            let halves = possible.iter().flat_map(|&(high, sides)| {
                [false, true].map(|bit| (2 * high + i64::from(bit), fixed(bdds, sides, level, bit)))
            });
            possible = halves.filter(|half| half.1 != [Bdd::FALSE; 2]).collect();
            if matches!(value.domain, Domain::Integers { .. }) {
                // Of a range of numbers that lies outside the set, only the ends matter to a comparison.
                let ranges = possible.chunk_by(|a, b| a.1[0] == Bdd::FALSE && b.1[0] == Bdd::FALSE);
                possible = ranges.flat_map(|range| range.iter().step_by((range.len() - 1).max(1))).copied().collect();
            }
        }
        let mut groups: Vec<(Sides, Vec<i64>)> = Vec::new();
        for &(position, own) in possible.iter().filter(|it| it.1[0] != Bdd::FALSE) {
            bdds.spend(groups.len())?;
            // Invalid products could allow more to be joined, but what came of it would be harder to read.
            let fits = |&[inside, outside]: &Sides| {
                bdds.overlap(inside, own[0]) && !bdds.overlap(inside, own[1]) && !bdds.overlap(outside, own[0])
            };
            match groups.iter().map(|group| &group.0).position(fits) {
                Some(group) => {
                    groups[group].0 = [0, 1].map(|side| bdds.or(groups[group].0[side], own[side]));
                    groups[group].1.push(position);
                }
                None => groups.push((own, vec![position])),
            }
        }
        let mut cases = Cases::new();
        for (sides, members) in groups {
            bdds.spend(possible.len())?;
            let numbers: Vec<_> =
                possible.iter().map(|it| (min + it.0, members.binary_search(&it.0).is_ok())).collect();
            // Without its owner a number is 0 and a name is none, so many tests say that the owner is there.
            let (mut test, implies_owner) = match &value.domain {
                Domain::Integers { .. } => {
                    (comparison(&value.name, &numbers), !numbers[0].1 && numbers.iter().all(|it| !it.1 || it.0 > 0))
                }
                Domain::Names(names) => {
                    let names_some = 2 * members.len() <= numbers.len();
                    (
                        membership(value, names, &numbers),
                        names_some && (value.domain != Domain::truths() || members == [1]),
                    )
                }
            };
            if let Some(owner) = owner.filter(|_| !implies_owner) {
                test = vec![[vec![owner.clone()], operands(test)].concat()];
            }
            match (test, self.cases(bdds, sides, rest)?) {
                (only, always) | (always, only) if always == [Vec::<String>::new()] => cases.extend(only),
                (test, others) => cases.push([operands(test), operands(others)].concat()),
            }
        }
        Ok(cases)
    }

    fn boolean_cases(&self, formula: &Formula) -> Cases {
        let operand = |operand: &Formula| match operand.as_literal() {
            Some(_) => self.model.show(operand).to_string(),
            None => format!("({})", self.model.show(operand)),
        };
        let case = |case: &Formula| {
            if let Formula::And(all) = case { all.iter().map(operand).collect() } else { vec![operand(case)] }
        };
        if let Formula::Or(any) = formula { any.iter().map(case).collect() } else { vec![case(formula)] }
    }
}
