//! A call that changes only its own variables, as one expression, so that guards and queries can make it.
//!
//! The statements are run on symbols. Each value gets a name, and is worked out only on the paths that reach
//! it. Loops are unrolled until constants, the types of variables or the length of an array end them.

use kindred_model::{BinaryOp, Expr, ExprKind, Model, Notation, Place, Type, UnaryOp, VariableId};
use kindred_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error;
use super::flow::Flow;
use super::lower::{binary, conditional, fit, not};

/// A loop that the state could keep going for longer than this faults there.
const MOST_UNCERTAIN_ROUNDS: usize = 256;
const MOST_VALUES: usize = 20_000;
const MOST_STEPS: usize = 5_000_000;

/// The least and the greatest value. There is none for an expression that always faults.
type Range = Option<(i64, i64)>;

const ANY: Range = Some((i32::MIN as i64, i32::MAX as i64));

/// A constant or a name.
#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Constant(i32),
    Named(u32),
}

#[derive(Clone)]
struct Path {
    is_taken: Atom,
    /// By variable and element. A missing one is 0.
    values: FxHashMap<(VariableId, usize), Atom>,
}

struct Runner<'a> {
    model: &'a Model,
    own: &'a [VariableId],
    names: &'a mut u32,
    span: Span,
    /// Each with whether it must be evaluated even if nothing uses it.
    bindings: Vec<(u32, Expr, bool)>,
    ranges: FxHashMap<u32, Range>,
    exits: FxHashMap<u32, Vec<Path>>,
    steps: usize,
}

/// The value of `result` after the statements, which assign only `own` variables. `names` counts those in use.
pub fn expression(
    model: &Model,
    (flows, result): (&[Flow], &Expr),
    own: &[VariableId],
    names: &mut u32,
) -> Result<Expr, Diagnostic> {
    let (span, (bindings, ranges, exits)) = (result.span, Default::default());
    let mut runner = Runner { model, own, names, span, bindings, ranges, exits, steps: 0 };
    let end = runner.run(flows, Some(Path { is_taken: Atom::Constant(1), values: FxHashMap::default() }))?;
    let mut body = end.map_or(Expr::constant(0, span), |path| runner.substituted(result, &path));
    let mut used = FxHashSet::default();
    let note = |expr: &Expr, used: &mut FxHashSet<u32>| {
        expr.walk(&mut |expr| used.extend(if let ExprKind::Named(name) = expr.kind { Some(name) } else { None }));
    };
    note(&body, &mut used);
    for (name, value, is_needed) in runner.bindings.into_iter().rev() {
        if is_needed || used.contains(&name) {
            note(&value, &mut used);
            let is_all = matches!(body.kind, ExprKind::Named(own) if own == name);
            body = if is_all { value } else { Expr::new(ExprKind::Let(name, value.into(), body.into()), span) };
        }
    }
    Ok(body)
}

fn hull(a: Range, b: Range) -> Range {
    a.into_iter().chain(b).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Runner<'_> {
    fn read(&self, atom: Atom) -> Expr {
        match atom {
            Atom::Constant(value) => Expr::constant(value, self.span),
            Atom::Named(name) => Expr::new(ExprKind::Named(name), self.span),
        }
    }

    fn range(&self, expr: &Expr) -> Range {
        use BinaryOp::*;
        let truth = |always: bool, never: bool| Some((always.into(), (!never).into()));
        match &expr.kind {
            &ExprKind::Constant(value) => Some((value.into(), value.into())),
            ExprKind::Named(name) => self.ranges.get(name).copied().unwrap_or(ANY),
            ExprKind::Read(place) => {
                let variable = &self.model[place.variable];
                for (index, length) in place.indices.iter().zip(variable.dimensions()) {
                    self.range(index).filter(|&(min, max)| max >= 0 && min < length.into())?;
                }
                Some((variable.ty.min.into(), variable.ty.max.into()))
            }
            ExprKind::Fit(ty, inner) => self
                .range(inner)
                .map(|(min, max)| (min.max(ty.min.into()), max.min(ty.max.into())))
                .filter(|it| it.0 <= it.1),
            ExprKind::Unary(UnaryOp::Not, inner) => {
                self.range(inner).and_then(|it| truth(it == (0, 0), it.0 > 0 || it.1 < 0))
            }
            ExprKind::Conditional(test, yes, no) => self.range(test).and(hull(self.range(yes), self.range(no))),
            ExprKind::Binary(op @ (And | Or), left, right) => {
                let can_be = |(min, max): (i64, i64), truth: bool| {
                    if truth { (min, max) != (0, 0) } else { min <= 0 && max >= 0 }
                };
                let (left, stop) = (self.range(left)?, *op == Or);
                let right = self.range(right).filter(|_| can_be(left, !stop));
                let right = right.and_then(|right| truth(!can_be(right, false), !can_be(right, true)));
                hull(can_be(left, stop).then_some((stop.into(), stop.into())), right)
            }
            ExprKind::Binary(op, left, right) => {
                let ((a, b), (c, d)) = (self.range(left)?, self.range(right)?);
                let range = match op {
                    Add => Some((a + c, b + d)),
                    Subtract => Some((a - d, b - c)),
                    Divide if a >= 0 && c > 0 => Some((a / d, b / c)),
                    Remainder if a >= 0 && c > 0 => Some((0, b.min(d - 1))),
                    Less => truth(b < c, a >= d),
                    LessOrEqual => truth(b <= c, a > d),
                    Greater => truth(a > d, b <= c),
                    GreaterOrEqual => truth(a >= d, b < c),
                    Equal => truth(a == d && b == c, b < c || a > d),
                    NotEqual => truth(b < c || a > d, a == d && b == c),
                    _ => ANY,
                };
                if hull(range, ANY) == ANY { range } else { ANY }
            }
            _ => ANY,
        }
    }

    /// Names a value that is evaluated where `is_taken` holds. There is none if it always faults.
    fn bind(&mut self, value: Expr, is_taken: Atom, is_needed: bool) -> Option<Atom> {
        match value.kind {
            ExprKind::Constant(value) => return Some(Atom::Constant(value)),
            ExprKind::Named(name) => return Some(Atom::Named(name)),
            _ => *self.names += 1,
        }
        let (name, range) = (*self.names, self.range(&value));
        self.bindings.push((name, conditional(self.read(is_taken), value, Expr::constant(0, self.span)), is_needed));
        self.ranges.insert(name, range);
        range.map(|(min, max)| if min == max { Atom::Constant(min as i32) } else { Atom::Named(name) })
    }

    /// For what cannot fault. What is known of its parts holds only on their own paths, so it is never a constant.
    fn define(&mut self, value: Expr, range: Range) -> Atom {
        if let Some(value) = value.as_constant() {
            return Atom::Constant(value);
        }
        *self.names += 1;
        self.bindings.push((*self.names, value, false));
        self.ranges.insert(*self.names, range);
        Atom::Named(*self.names)
    }

    fn element(&self, place: &Place) -> Expr {
        let indices = place.indices.iter().zip(self.model[place.variable].dimensions());
        indices.fold(Expr::constant(0, place.span), |flat, (index, length)| {
            let index = fit(Type::checked(0, length as i32 - 1, Notation::Number), index.clone());
            binary(BinaryOp::Add, binary(BinaryOp::Multiply, flat, Expr::constant(length as i32, place.span)), index)
        })
    }

    fn stored(&self, path: &Path, variable: VariableId, element: usize) -> Expr {
        self.read(path.values.get(&(variable, element)).copied().unwrap_or(Atom::Constant(0)))
    }

    fn is_at(&self, index: &Expr, element: usize) -> Expr {
        binary(BinaryOp::Equal, index.clone(), Expr::constant(element as i32, self.span))
    }

    fn substituted(&self, expr: &Expr, path: &Path) -> Expr {
        let mut expr = expr.clone();
        expr.rewrite(&mut |expr| match &expr.kind {
            ExprKind::Read(place) if self.own.contains(&place.variable) => {
                let (index, elements) = (self.element(place), 0..self.model[place.variable].elements());
                *expr = elements.fold(Expr::constant(0, self.span), |others, element| {
                    conditional(self.is_at(&index, element), self.stored(path, place.variable, element), others)
                });
            }
            _ => expr.fold(),
        });
        expr
    }

    fn assign(&mut self, place: &Place, value: &Expr, mut path: Path) -> Option<Path> {
        let index = self.bind(self.substituted(&self.element(place), &path), path.is_taken, true)?;
        let value = self.bind(self.substituted(value, &path), path.is_taken, true)?;
        if let Atom::Constant(element) = index {
            path.values.insert((place.variable, element as usize), value);
            return Some(path);
        }
        for element in 0..self.model[place.variable].elements() {
            let (new, old) = (self.read(value), self.stored(&path, place.variable, element));
            let range = hull(self.range(&new), self.range(&old));
            let either = conditional(self.is_at(&self.read(index), element), new, old);
            path.values.insert((place.variable, element), self.define(either, range));
        }
        Some(path)
    }

    fn merged(&mut self, paths: impl IntoIterator<Item = Path>) -> Option<Path> {
        paths.into_iter().reduce(|mut all, path| {
            let mut keys: Vec<_> = all.values.keys().chain(path.values.keys()).copied().collect();
            keys.sort_unstable();
            keys.dedup();
            for key in keys.into_iter().filter(|key| all.values.get(key) != path.values.get(key)).collect::<Vec<_>>() {
                let (own, other) = (self.stored(&path, key.0, key.1), self.stored(&all, key.0, key.1));
                let range = hull(self.range(&own), self.range(&other));
                all.values.insert(key, self.define(conditional(self.read(path.is_taken), own, other), range));
            }
            all.is_taken = self.define(binary(BinaryOp::Or, self.read(all.is_taken), self.read(path.is_taken)), ANY);
            all
        })
    }

    /// Gives the path that comes to the end, if there is one.
    fn run(&mut self, flows: &[Flow], mut path: Option<Path>) -> Result<Option<Path>, Diagnostic> {
        for flow in flows {
            let Some(own) = path.take() else { break };
            self.steps += 1;
            if self.bindings.len() > MOST_VALUES || self.steps > MOST_STEPS {
                let help = "give the variables that end its loops narrow ranges, or call it in an update";
                return Err(error(self.span, "this call is too long to be part of a condition", help));
            }
            path = match flow {
                Flow::Assign(place, value) => self.assign(place, value, own),
                Flow::Assert(_) => unreachable!("a call with an assertion stays code"),
                Flow::Leave(label) => {
                    self.exits.entry(*label).or_default().push(own);
                    None
                }
                Flow::Labelled(label, body) => {
                    let (end, exits) = (self.run(body, Some(own))?, self.exits.remove(label).unwrap_or_default());
                    self.merged(end.into_iter().chain(exits))
                }
                Flow::If(test, yes, no) => match self.bind(self.substituted(test, &own), own.is_taken, true) {
                    None => None,
                    Some(Atom::Constant(truth)) => self.run(if truth != 0 { yes } else { no }, Some(own))?,
                    Some(truth) => {
                        let mut ends = Vec::new();
                        for (test, arm) in [(self.read(truth), yes), (not(self.read(truth)), no)] {
                            let is_taken = self.define(binary(BinaryOp::And, self.read(own.is_taken), test), ANY);
                            ends.extend(self.run(arm, Some(Path { is_taken, ..own.clone() }))?);
                        }
                        let is_whole = ends.len() == 2
                            && !Flow::any(std::slice::from_ref(flow), &mut |it| matches!(it, Flow::Leave(_)));
                        self.merged(ends)
                            .map(|path| if is_whole { Path { is_taken: own.is_taken, ..path } } else { path })
                    }
                },
                Flow::Loop(body, span) => {
                    let (mut going_on, mut uncertain) = (Some(own), 0);
                    while let Some(path) = going_on.take() {
                        let before = path.is_taken;
                        if uncertain == MOST_UNCERTAIN_ROUNDS || body.is_empty() {
                            let fault = fit(Type::checked(1, 1, Notation::Number), Expr::constant(0, *span));
                            self.bind(fault, before, true);
                            break;
                        }
                        let exits = self.exits.values().map(Vec::len).sum::<usize>();
                        going_on = self.run(body, Some(path))?;
                        uncertain += usize::from(self.exits.values().map(Vec::len).sum::<usize>() > exits);
                    }
                    None
                }
            };
        }
        Ok(path)
    }
}
