//! A short formula that separates a set from the other valid elements.
//!
//! Invalid elements may fall on either side, which is how the feature model shortens the formula.
//! Each method below gives a conjunction, and a disjunction when the two sides are swapped:
//! peeling off the literals that a side implies, a factored cover, and a cut between two levels.
//! These leave no literal that could be dropped. Where they are long, halving the variables is tried
//! too, which suits counting conditions.
//! The shortest result wins. Effort is counted in a fresh store, so equal sets give equal formulas.

use kindred_source::{Budget, Limit};
use rustc_hash::FxHashSet;

use super::Order;
use super::cover::{conjunction, factored_cover};
use crate::bdd::{Bdd, Bdds, Diagram, Level, Node};
use crate::{Formula, Lit, Var};

const TOTAL_WORK: u64 = 4_000_000;
/// The steps for one method while there is no formula yet, and for one that may only shorten it.
const SEARCH_WORK: u64 = 150_000;
const POLISH_WORK: u64 = 10_000;
/// Bounds the number of calls even when the cache has all their operations.
const CALL_WORK: usize = 16;
/// Deeper than this the first formula found is kept, or the tries would multiply.
const POLISH_DEPTH: usize = 2;
/// Formulas that fall apart at cuts have narrow diagrams: at most this many nodes for each level.
const MAX_CUT_WIDTH: usize = 16;
const MAX_HALVING_WIDTH: usize = 4;
/// A formula with no more literals is never worth halving.
const LONG: usize = 64;

pub(super) fn express(set: &Diagram, valid: &Diagram, order: &Order, budget: &Budget) -> Option<Formula> {
    // No limit may keep a report from saying this much.
    if set == valid && *set != Diagram::constant(false) {
        return Some(Formula::TRUE);
    }
    // With free features, nothing is shorter than a cube itself. A numeric query can have thousands of them.
    if *valid == Diagram::constant(true) && set.size() > 0 && set.path_count() == 1 {
        return Some(in_declared_order(conjunction(&set.implied(), order)).1);
    }
    let work = |bdds: &mut Bdds| {
        let (inside, valid) = (bdds.import(set), bdds.import(valid));
        let outside = bdds.minus(valid, inside);
        let formula = Separator { order }.separate(bdds, [inside, outside], 0)?;
        let positive = bdds.attempt(POLISH_WORK, |bdds| Ok(prefer_positive(bdds, &formula, valid, order)));
        Ok(in_declared_order(positive.unwrap_or(formula)).1)
    };
    Bdds::new(budget).attempt(TOTAL_WORK, work).ok()
}

pub(super) fn separate(bdds: &mut Bdds, sides: Sides, order: &Order) -> Found {
    Ok(in_declared_order(Separator { order }.separate(bdds, sides, 0)?).1)
}

/// Where the formula must be true, and where it must be false.
type Sides = [Bdd; 2];
type Found = Result<Formula, Limit>;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Peel,
    Cover,
    /// A cover over as few variables as can be, sparing those declared first, such as parents, or else those last.
    NarrowCover {
        spare_first: bool,
    },
    Cut,
    Halve,
}

struct Separator<'a> {
    order: &'a Order,
}

impl Separator<'_> {
    fn separate(&self, bdds: &mut Bdds, [inside, outside]: Sides, depth: usize) -> Found {
        bdds.spend(CALL_WORK)?;
        if inside == Bdd::FALSE || outside == Bdd::FALSE {
            return Ok(Formula::Constant(inside != Bdd::FALSE));
        }
        let narrow = [true, false].map(|spare_first| Method::NarrowCover { spare_first });
        let mut best: Option<Formula> = None;
        let mut is_peeled = false;
        for method in [Method::Peel, Method::Cover, narrow[0], narrow[1], Method::Cut, Method::Halve] {
            for (sides, value) in [([inside, outside], true), ([outside, inside], false)] {
                let work = match (&best, method) {
                    (Some(best), Method::Halve) if !is_repetitive(best) => break,
                    (_, Method::Halve) => SEARCH_WORK,
                    (Some(best), _) if depth > POLISH_DEPTH || literals(best).0 == 1 => break,
                    (Some(_), Method::Cut) => break,
                    (Some(_), _) if is_peeled && depth > 0 && method != Method::Peel => break,
                    (Some(_), _) | (None, Method::NarrowCover { .. }) => POLISH_WORK,
                    (None, Method::Peel) => TOTAL_WORK,
                    (None, _) => SEARCH_WORK,
                };
                if let Ok(found) = bdds.attempt(work, |bdds| self.apply(bdds, method, sides, depth + 1)) {
                    is_peeled |= method == Method::Peel;
                    let found = if value { found } else { negated(found) };
                    best = best.into_iter().chain([found]).min_by_key(literals);
                }
                bdds.check()?;
            }
        }
        best.ok_or(Limit::Work)
    }

    fn apply(&self, bdds: &mut Bdds, method: Method, sides: Sides, depth: usize) -> Found {
        let [inside, outside] = match method {
            Method::Peel => return self.peel(bdds, sides, depth),
            Method::Cut => return self.cut(bdds, sides, depth),
            Method::Halve => return self.halve(bdds, sides, depth),
            Method::Cover => sides,
            Method::NarrowCover { spare_first } => narrowed(bdds, sides, spare_first, self.order)?,
        };
        factored_cover(bdds, inside, outside, self.order)
    }

    /// What `formula` leaves of `set`.
    fn satisfying(&self, bdds: &mut Bdds, set: Bdd, formula: &Formula) -> Result<Bdd, Limit> {
        let satisfying = bdds.of_formula(formula, &|var| self.order.level(var))?;
        Ok(bdds.and(set, satisfying))
    }

    fn peel(&self, bdds: &mut Bdds, [inside, outside]: Sides, depth: usize) -> Found {
        let everywhere = bdds.export(outside).implied();
        let mut implied = bdds.export(inside).implied();
        implied.retain(|literal| everywhere.binary_search(literal).is_err());
        if implied.is_empty() {
            return Err(Limit::Work);
        }
        let cube = bdds.cube(&implied);
        let remaining = [inside, outside].map(|side| bdds.simplify(side, cube));
        let rest = self.separate(bdds, remaining, depth)?;
        let to_exclude = self.satisfying(bdds, outside, &rest)?;
        implied.sort_by_key(|&(level, value)| (!value, self.order.var(level)));
        Ok(Formula::and([conjunction(&needed(bdds, to_exclude, &implied), self.order), rest]))
    }

    /// Looks for a conjunction of one formula above some level and one from there on.
    fn cut(&self, bdds: &mut Bdds, [inside, outside]: Sides, depth: usize) -> Found {
        for level in narrow_support(bdds, inside, MAX_CUT_WIDTH)?.into_iter().skip(1) {
            let (above, below) = (bdds.exists(inside, level..Level::MAX), bdds.exists(inside, 0..level));
            let passes_below = bdds.and(outside, below);
            let is_cut = bdds.and(passes_below, above) == Bdd::FALSE;
            bdds.check()?;
            if is_cut {
                return self.rectangle(bdds, [inside, outside], below, level, depth);
            }
        }
        Err(Limit::Work)
    }

    /// A disjunction of conjunctions, each of one formula for either half of the variables.
    fn halve(&self, bdds: &mut Bdds, [mut inside, outside]: Sides, depth: usize) -> Found {
        let support = narrow_support(bdds, inside, MAX_HALVING_WIDTH)?;
        let middle = *support.get(support.len() / 2).filter(|_| support.len() > 2).ok_or(Limit::Work)?;
        let mut terms = Vec::new();
        while inside != Bdd::FALSE {
            let mut below = inside;
            while let node @ Node { low, high, .. } = bdds.node(below)
                && node.level < middle
            {
                below = if low == Bdd::FALSE { high } else { low };
            }
            let term = self.rectangle(bdds, [inside, outside], below, middle, depth)?;
            let covered = self.satisfying(bdds, inside, &term)?;
            inside = bdds.minus(inside, covered);
            terms.push(term);
        }
        Ok(Formula::or(terms))
    }

    /// A formula for `below`, which lies at `level` and further down, joined to one for the values above
    /// that occur inside and never lead outside with it.
    fn rectangle(&self, bdds: &mut Bdds, [inside, outside]: Sides, below: Bdd, level: Level, depth: usize) -> Found {
        let passes_below = bdds.and(outside, below);
        let [above, upper_outside] = [inside, passes_below].map(|set| bdds.exists(set, level..Level::MAX));
        let upper_inside = bdds.minus(above, upper_outside);
        let upper = self.separate(bdds, [upper_inside, upper_outside], depth)?;
        let passes_above = self.satisfying(bdds, outside, &upper)?;
        let lower_outside = bdds.exists(passes_above, 0..level);
        Ok(Formula::and([upper, self.separate(bdds, [below, lower_outside], depth)?]))
    }
}

/// The levels of `set`, unless its diagram has more than `width` nodes for each.
fn narrow_support(bdds: &Bdds, set: Bdd, width: usize) -> Result<Vec<Level>, Limit> {
    let diagram = bdds.export(set);
    Some(diagram.support()).filter(|support| diagram.size() <= width * support.len()).ok_or(Limit::Work)
}

/// A minimal choice among `literals` that excludes `set`, as all of them together do. Earlier ones are
/// preferred (Junker's QuickXplain, 2004).
fn needed(bdds: &mut Bdds, set: Bdd, literals: &[(Level, bool)]) -> Vec<(Level, bool)> {
    if set == Bdd::FALSE || literals.len() == 1 {
        return literals[..usize::from(set != Bdd::FALSE)].to_vec();
    }
    let mut among = |literals: &[(Level, bool)], given: &[(Level, bool)]| {
        let given = bdds.cube(given);
        let rest = bdds.simplify(set, given);
        needed(bdds, rest, literals)
    };
    let (early, late) = literals.split_at(literals.len() / 2);
    let late = among(late, early);
    [among(early, &late), late].concat()
}

/// Widens both sides until they depend on no variable that is not needed to tell them apart.
fn narrowed(bdds: &mut Bdds, mut sides: Sides, spare_first: bool, order: &Order) -> Result<Sides, Limit> {
    let mut levels: Vec<Level> = sides.iter().flat_map(|&side| bdds.export(side).support()).collect();
    levels.sort_unstable_by_key(|&level| order.var(level));
    levels.dedup();
    if spare_first {
        levels.reverse();
    }
    for level in levels {
        let wider = sides.map(|side| bdds.exists(side, level..level + 1));
        if bdds.and(wider[0], wider[1]) == Bdd::FALSE {
            sides = wider;
        }
        bdds.check()?;
    }
    Ok(sides)
}

/// How many literals there are, and how many of them are negative.
fn literals(formula: &Formula) -> (usize, usize) {
    match formula.as_literal() {
        Some(literal) => (1, usize::from(!literal.is_positive())),
        None => formula.operands().iter().map(literals).fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1)),
    }
}

/// Whether the formula is long because it names the same features again and again.
fn is_repetitive(formula: &Formula) -> bool {
    let mut vars = FxHashSet::default();
    formula.for_each_var(&mut |var| _ = vars.insert(var));
    literals(formula).0 > LONG.max(3 * vars.len())
}

/// The negation, pushed down to the variables.
fn negated(formula: Formula) -> Formula {
    match formula {
        Formula::And(operands) => Formula::or(operands.into_iter().map(negated)),
        Formula::Or(operands) => Formula::and(operands.into_iter().map(negated)),
        other => !other,
    }
}

/// Writes `Dollar` for `!Euro` where every product has exactly one of them.
fn prefer_positive(bdds: &mut Bdds, formula: &Formula, valid: Bdd, order: &Order) -> Formula {
    let mut implied_by = |level: Level, value: bool| {
        let literal = bdds.cube(&[(level, value)]);
        let set = bdds.and(valid, literal);
        bdds.check().map(|()| bdds.export(set).implied()).unwrap_or_default()
    };
    match formula {
        Formula::Not(inner) if let Formula::Var(var) = **inner => {
            let level = order.level(var);
            let mut candidates = implied_by(level, false).into_iter().filter(|&(_, value)| value);
            let opposite = candidates.find(|&(other, _)| implied_by(other, true).contains(&(level, false)));
            opposite.map_or_else(|| formula.clone(), |(other, _)| order.var(other).into())
        }
        Formula::And(operands) | Formula::Or(operands) => Formula::junction(
            matches!(formula, Formula::And(_)),
            operands.iter().map(|operand| prefer_positive(bdds, operand, valid, order)),
        ),
        _ => formula.clone(),
    }
}

/// Sorts operands by the first feature that each names, with literals first. Also gives that feature.
fn in_declared_order(formula: Formula) -> (Option<Var>, Formula) {
    let is_and = matches!(formula, Formula::And(_));
    let (Formula::And(operands) | Formula::Or(operands)) = formula else {
        return (formula.as_literal().map(Lit::var), formula);
    };
    let mut operands: Vec<_> = operands.into_iter().map(in_declared_order).collect();
    operands.sort_by_key(|(first, operand)| (operand.as_literal().is_none(), *first));
    let first = operands.iter().filter_map(|&(first, _)| first).min();
    (first, Formula::junction(is_and, operands.into_iter().map(|(_, operand)| operand)))
}
