//! Evaluating a value that differs by product: the set splits where the outcomes differ.
//!
//! Equal outcomes are merged at every operator, so a sum of n features has n + 1 parts, not 2^n.

use indexmap::IndexMap;
use kindred_model::BinaryOp;
use kindred_products::Sets;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::{Status, Temp};
use crate::interpreter::{Interpreter, Outcome};
use crate::value::{Kind, Value};

/// A smaller value is soon worked out again, and so is one with more parts for a few products.
const KEPT_SIZE: u32 = 6;
const MOST_KEPT_PARTS: usize = 32;

pub type Parts<Set> = IndexMap<Outcome, Set, FxBuildHasher>;

/// By the address of a value that depends on the product alone, such as an integer feature: its parts among all products.
pub type Known<Set> = FxHashMap<usize, Vec<(i32, Set)>>;

pub struct Splitter<'a, S: Sets> {
    pub interpreter: &'a mut Interpreter,
    pub sets: &'a mut S,
    pub known: &'a mut Known<S::Set>,
}

impl<S: Sets> Splitter<'_, S> {
    /// Divides `products` by the outcome of evaluating the value from this status.
    pub fn split(&mut self, value: &Value, status: Status, products: S::Set) -> Parts<S::Set> {
        let mut parts = Parts::default();
        self.add_parts(value, status, products, &mut parts, &|value| value);
        parts
    }

    /// The products for which a condition that reads no state is true.
    pub fn satisfying(&mut self, condition: &Value) -> S::Set {
        let parts = self.split(condition, Status::FINE, self.sets.all());
        parts
            .into_iter()
            .filter(|((value, _), _)| *value != 0)
            .fold(S::EMPTY, |all, (_, products)| self.sets.or(all, products))
    }

    fn add(&mut self, parts: &mut Parts<S::Set>, outcome: Outcome, products: S::Set) {
        if products != S::EMPTY {
            let part = parts.entry(outcome).or_insert(S::EMPTY);
            *part = self.sets.or(*part, products);
        }
    }

    fn add_parts(
        &mut self,
        value: &Value,
        status: Status,
        products: S::Set,
        parts: &mut Parts<S::Set>,
        map: &dyn Fn(i32) -> i32,
    ) {
        let address = std::ptr::from_ref(&**value).addr();
        if !value.is_featured || value.reads_state || value.is_fallible || value.size < KEPT_SIZE {
            return self.work_out(value, status, products, parts, map);
        }
        let known = match self.known.remove(&address) {
            Some(known) => known,
            None if products != self.sets.all() => return self.work_out(value, status, products, parts, map),
            None => {
                let mut all = Parts::default();
                self.work_out(value, Status::FINE, products, &mut all, &|value| value);
                all.into_iter().map(|((value, _), products)| (value, products)).collect()
            }
        };
        if known.len() > MOST_KEPT_PARTS && products != self.sets.all() {
            self.work_out(value, status, products, parts, map);
        } else {
            for &(value, having) in &known {
                let having = self.sets.and(products, having);
                self.add(parts, (map(value), status), having);
            }
        }
        self.known.insert(address, known);
    }

    fn work_out(
        &mut self,
        value: &Value,
        status: Status,
        products: S::Set,
        parts: &mut Parts<S::Set>,
        map: &dyn Fn(i32) -> i32,
    ) {
        let first = match &value.kind {
            _ if !value.is_featured => {
                self.interpreter.status = status;
                let value = map(self.interpreter.evaluate(value));
                return self.add(parts, (value, self.interpreter.status), products);
            }
            Kind::Feature(feature) => {
                let having = self.sets.with_feature(*feature);
                let (with, without) = (self.sets.and(products, having), self.sets.minus(products, having));
                self.add(parts, (map(0), status), without);
                return self.add(parts, (map(1), status), with);
            }
            Kind::Element(_, first)
            | Kind::Unary(_, first)
            | Kind::Binary(_, first, _)
            | Kind::Conditional(first, ..)
            | Kind::Select(first, _)
            | Kind::Checked(first, ..)
            | Kind::Let(_, first, _)
            | Kind::Find { count: first, .. } => first,
            _ => unreachable!("no other leaf is featured"),
        };
        let firsts = self.split(first, status, products);
        if let Kind::Binary(op, _, right) = &value.kind
            && !matches!(op, BinaryOp::And | BinaryOp::Or)
            && right.is_featured
            && right.size >= KEPT_SIZE
            && (2..=MOST_KEPT_PARTS).contains(&firsts.len())
            && firsts.keys().all(|outcome| outcome.1 == status)
        {
            // Once for all values on the left, or `a + (b + (c + …))` would take 2^n steps.
            for ((right, status), having) in self.split(right, status, products) {
                for (&(first, _), &products) in &firsts {
                    let products = self.sets.and(products, having);
                    self.add(parts, (map(op.apply(first, right).unwrap_or(0)), status), products);
                }
            }
            return;
        }
        for ((first, status), products) in firsts {
            match &value.kind {
                Kind::Element(field, _) => {
                    self.add(parts, (map(field.read(self.interpreter.state(), first)), status), products)
                }
                Kind::Unary(op, _) => self.add(parts, (map(op.apply(first)), status), products),
                Kind::Binary(BinaryOp::And, ..) if first == 0 => self.add(parts, (map(0), status), products),
                Kind::Binary(BinaryOp::Or, ..) if first != 0 => self.add(parts, (map(1), status), products),
                Kind::Binary(op, _, right) => {
                    self.add_parts(right, status, products, parts, &|right| map(op.apply(first, right).unwrap_or(0)));
                }
                Kind::Conditional(_, yes, no) => {
                    self.add_parts(if first != 0 { yes } else { no }, status, products, parts, map)
                }
                Kind::Select(_, arms) => self.add_parts(&arms[first as usize], status, products, parts, map),
                Kind::Checked(_, bounds, fault) => {
                    self.interpreter.status = status;
                    let value = self.interpreter.check(first, *bounds, *fault);
                    self.add(parts, (map(value), self.interpreter.status), products);
                }
                Kind::Let(temp, _, body) => {
                    self.interpreter.temps[temp.0 as usize] = first;
                    self.add_parts(body, status, products, parts, map);
                }
                Kind::Find { position, test, .. } => {
                    for ((found, status), products) in self.find(*position, first.max(0), test, status, products) {
                        self.add(parts, (map(found), status), products);
                    }
                }
                _ => unreachable!("it has an operand"),
            }
        }
    }

    fn find(&mut self, position: Temp, count: i32, test: &Value, status: Status, products: S::Set) -> Parts<S::Set> {
        let (mut found, mut looking) = (Parts::default(), Parts::from_iter([((count, status), products)]));
        for index in 0..count {
            self.interpreter.temps[position.0 as usize] = index;
            for ((_, status), products) in std::mem::take(&mut looking) {
                for ((passes, status), products) in self.split(test, status, products) {
                    let (parts, value) = if passes != 0 { (&mut found, index) } else { (&mut looking, count) };
                    self.add(parts, (value, status), products);
                }
            }
        }
        found.extend(looking);
        found
    }
}
