//! What the feature model has besides Boolean features: `Buffer.size`, `Probe[0].Heated` and `card(Probe)`.

use kindred_model::{
    BinaryOp, Enumeration, EnumerationId, Expr, ExprKind, LocationId, MachineId, Notation, ProcessRef, Type,
};
use kindred_products::{Domain, Value, Var};
use kindred_source::Span;

use super::scalar::Scalar;
use super::term::Term;
use super::{Lowered, Lowerer, Meaning};
use crate::attributes;
use crate::kin::error;
use crate::kin::syntax::{Node, NodeKind};

#[derive(Clone, Copy)]
enum Part<'a> {
    Name(&'a str, Span),
    Index(&'a Node),
}

/// What is made of the feature at the end of a path.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Count,
}

/// The parts of `a.b[c].d`, if the node is such a path.
fn parts(mut node: &Node) -> Option<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    loop {
        match &node.kind {
            NodeKind::Member(whole, name) => {
                parts.push(Part::Name(&name.text, name.span));
                node = whole;
            }
            NodeKind::Index(whole, index) => {
                parts.push(Part::Index(index));
                node = whole;
            }
            NodeKind::Name(name) => {
                return Some(parts.into_iter().chain([Part::Name(name, node.span)]).rev().collect());
            }
            _ => return None,
        }
    }
}

impl Lowerer {
    /// The path inside `card(…)`, unless the text has a use of its own for that name.
    fn counted<'a>(&self, node: &'a Node) -> Lowered<Option<Vec<Part<'a>>>> {
        let NodeKind::Call(name, arguments) = &node.kind else { return Ok(None) };
        if name.text != "card" || self.find("card").is_some() {
            return Ok(None);
        }
        let path = if let [only] = &arguments[..] { parts(only) } else { None };
        path.map(Some)
            .ok_or_else(|| error(node.span, "`card` counts clones", "expected one feature", "write `card(Probe)`"))
    }

    /// The node's value, if it is an attribute, a sub-feature, a clone or a count of clones.
    pub(super) fn structured(&mut self, node: &Node) -> Lowered<Option<Term>> {
        if let Some(path) = self.counted(node)? {
            return self.follow(None, &path, Use::Count, node.span).map(Some);
        }
        let Some(path) = parts(node).filter(|_| !self.structure.features().is_empty()) else { return Ok(None) };
        let Part::Name(first, _) = path[0] else { return Ok(None) };
        let is_feature = self.structure.find(first).is_some() && self.find(first).is_none();
        if !is_feature || path.len() == 1 && attributes::value(&self.structure, None, first).is_none() {
            return Ok(None);
        }
        self.follow(None, &path, Use::Read, node.span).map(Some)
    }

    fn clones(&self, feature: Var, span: Span) -> Lowered<Vec<Var>> {
        let (clones, name) = (attributes::clones(&self.structure, feature), &self.structure[feature].name);
        let help = "give it a cardinality in the feature model";
        if clones.is_empty() {
            Err(error(span, format!("`{name}` has no clones"), "used here", help))
        } else {
            Ok(clones)
        }
    }

    fn follow(&mut self, owner: Option<Var>, path: &[Part], purpose: Use, span: Span) -> Lowered<Term> {
        self.spend(1, span)?;
        let features = &*self.structure.clone();
        match (path.split_first(), owner) {
            (Some((&Part::Name(name, at), rest)), _) => match attributes::value(features, owner, name) {
                Some(value) if rest.is_empty() && purpose == Use::Read => self.attribute(value, span).map(Term::Scalar),
                _ => self.follow(Some(attributes::feature(features, owner, name, at)?), rest, purpose, span),
            },
            (Some((&Part::Index(index), rest)), Some(owner)) => {
                let (clones, index) = (self.clones(owner, span)?, self.number(index)?);
                self.check_index(&index, clones.len(), span)?;
                if let Some(&clone) = index.value().and_then(|index| clones.get(usize::try_from(index).ok()?)) {
                    return self.follow(Some(clone), rest, purpose, span);
                }
                self.spend(clones.len().saturating_mul(index.size), span)?;
                let index = index.at(span).fitted(Type::checked(0, clones.len() as i32 - 1, Notation::Number));
                let each = clones.into_iter().map(|clone| self.follow(Some(clone), rest, purpose, span));
                let each = each.collect::<Lowered<_>>()?;
                self.select(each, 0, &index, span)
            }
            (None, Some(feature)) if purpose == Use::Count => {
                let (one, zero) = (Scalar::number(1, span), Scalar::number(0, span));
                let each = self.clones(feature, span)?.into_iter();
                let each =
                    each.map(|clone| self.feature(&features[clone].name, span).choice(one.clone(), zero.clone()));
                Ok(Term::Scalar(Scalar::joined(each.collect(), &zero, &|a, b| a.arithmetic(BinaryOp::Add, b, false))))
            }
            (None, Some(feature)) => Ok(Term::Scalar(self.feature(&features[feature].name, span))),
            (_, None) => unreachable!("a path starts with a name"),
        }
    }

    fn attribute(&mut self, value: &Value, span: Span) -> Lowered<Scalar> {
        let (features, members) = (&*self.structure.clone(), attributes::members(value));
        let ((min, max), size) = (attributes::bounds(value, span)?, 4 * (1 + value.bits().len()) * (1 + members.len()));
        self.spend(size, span)?;
        self.feature(&features[value.owner].name, span);
        if members.is_empty() {
            let is_truth = value.domain == Domain::truths();
            let ty = if is_truth { Type::BOOLEAN } else { Type::checked(min.min(0), max.max(0), Notation::Number) };
            return Ok(Scalar::of_type(attributes::read(features, value, &mut self.model, span)?, ty, size));
        }
        let member = |name: &String| match self.find(name) {
            Some((Meaning::Value(Term::Scalar(member)), _)) => Some((member.kind, member.expr.as_constant()?)),
            Some(_) => None,
            None => self.implied_member(name, span).and_then(|member| Some((member.kind, member.expr.as_constant()?))),
        };
        let found: Option<Vec<(Notation, i32)>> = members.iter().map(member).collect();
        let is_one_type = |all: &Vec<(Notation, i32)>| all.iter().all(|it| it.0 == all[0].0);
        let Some((kind @ Notation::Enumeration(_), numbers)) =
            found.filter(is_one_type).map(|all| (all[0].0, all.iter().map(|it| it.1).collect::<Vec<_>>()))
        else {
            let message = format!("the values of `{}` are not of one enumeration", value.name);
            let help = format!("declare {} in one `enum`, or give their names no other use", members.join(", "));
            return Err(error(span, message, "used here", help));
        };
        // Without its owner it equals no member.
        let ty = Type::checked(-1, numbers.iter().copied().max().unwrap_or(0), kind);
        Ok(Scalar::of_type(
            attributes::read_member((features, value), (&numbers, -1), &mut self.model, span)?,
            ty,
            size,
        ))
    }

    /// A member of an attribute's enumeration that the text does not declare.
    pub(super) fn implied_member(&mut self, name: &str, span: Span) -> Option<Scalar> {
        self.structure.values().iter().flat_map(attributes::members).find(|member| *member == name)?;
        let id = *self.implied_enumeration.get_or_insert_with(|| {
            let all: indexmap::IndexSet<_> = self.structure.values().iter().flat_map(attributes::members).collect();
            let members = all.into_iter().cloned().zip(0..).collect();
            self.model.enumerations.push(Enumeration { name: "attribute".into(), members });
            EnumerationId::new(self.model.enumerations.len() - 1)
        });
        let number = self.model[id].members.iter().find(|member| member.0 == name)?.1;
        Some(Scalar::constant(number.into(), Notation::Enumeration(id), span))
    }

    /// The clones that `machine Name[card(…)]` has one copy for each of.
    pub(super) fn counted_clones(&mut self, copies: &Node) -> Lowered<Option<Vec<Var>>> {
        let Some(path) = self.counted(copies)? else { return Ok(None) };
        let mut feature = None;
        for part in path {
            feature = Some(match (part, feature) {
                (Part::Name(name, span), _) => attributes::feature(&self.structure, feature, name, span)?,
                (Part::Index(index), owner) => {
                    let clones = self.clones(owner.expect("a path starts with a name"), index.span)?;
                    clones[self.constant(index, 0..=clones.len() as i128 - 1, "the index of a clone")? as usize]
                }
            });
        }
        feature.map(|feature| self.clones(feature, copies.span)).transpose()
    }

    pub(super) fn is_in_state(&mut self, process: ProcessRef, state: LocationId, span: Span) -> Lowered<Scalar> {
        let names = &self.machines[process.machine.index()];
        let (clones, first, features) = (names.clones.clone(), names.first, self.structure.clone());
        if clones.is_empty() {
            return Ok(Scalar::leaf(ExprKind::At(process, vec![state]), Type::BOOLEAN, span));
        }
        let each = clones.into_iter().map(|clone| self.feature(&features[clone].name, span).expr).collect();
        let (is_at, size) = attributes::is_at((process, vec![state]), (each, first), span);
        self.spend(size, span)?;
        Ok(Scalar::of_type(is_at, Type::BOOLEAN, size))
    }

    pub(super) fn leave_out_absent_clones(&mut self, machine: MachineId, copies: &Node) {
        let (Ok(Some(clones)), features, span) = (self.counted_clones(copies), self.structure.clone(), copies.span)
        else {
            return;
        };
        let each = clones.into_iter().map(|clone| self.feature(&features[clone].name, span).expr).collect();
        let is_present =
            attributes::select(&Expr::new(ExprKind::OwnId, span), each, self.machines[machine.index()].first);
        if !self.model[machine].locations.is_empty() {
            self.model[machine].run_only_if(&is_present, false);
            self.model.note_cloned(machine, &is_present);
        }
    }
}
