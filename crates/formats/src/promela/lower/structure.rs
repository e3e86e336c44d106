//! Attributes, sub-features and clones: the fields of `features` that are more than one `bool`.
//!
//! The typedefs say what the model may ask, and the feature model what can be chosen.

use std::sync::Arc;

use kindred_model::{BinaryOp, Expr, ExprKind, LocationId, MachineId, ProcessRef};
use kindred_products::{FeatureModel, Var};
use kindred_source::Span;

use super::{Context, Lowered, Lowerer, Meaning};
use crate::attributes;
use crate::promela::lexer::Symbol;
use crate::promela::syntax::{Declaration, Name, Path};
use crate::promela::{error, limits};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    name: Name,
    ty: Name,
    length: Option<usize>,
}

#[derive(Debug)]
pub struct Cloned {
    clones: Vec<Var>,
    ty: Symbol,
    /// The id of the process for the first clone.
    first: usize,
    pub is_present: Expr,
}

/// A feature, and the typedef that describes it. With neither, it is `features` itself.
type Owner = (Option<Var>, Option<Symbol>);

impl Lowerer<'_> {
    pub(super) fn outline(&mut self, ty: Option<Symbol>, declarations: &[Declaration]) -> Lowered<()> {
        let mut fields = Vec::new();
        for (ty, variable) in declarations.iter().flat_map(|it| it.variables.iter().map(|variable| (it.ty, variable))) {
            let length = variable.length.as_ref();
            let length = length.map(|length| self.bounded(length, 1..=limits::STATE_VALUES, "the length of an array"));
            fields.push(Field { name: variable.name, ty: ty.name, length: length.transpose()? });
        }
        self.tables.outlines.entry(ty).or_default().extend(fields);
        Ok(())
    }

    pub(super) fn declare_structured(&mut self, declarations: &[Declaration]) -> Lowered<()> {
        self.outline(None, declarations)?;
        for (position, field) in self.tables.outlines[&None].iter().enumerate() {
            let is_repeated =
                self.tables.outlines[&None][..position].iter().any(|it| it.name.symbol == field.name.symbol);
            if is_repeated || self.tables.features.contains_key(&field.name.symbol) {
                return Err(self.declared_twice(field.name));
            }
            attributes::feature(&*self.feature_model(field.name.span)?, None, self.text(field.name), field.name.span)?;
        }
        Ok(())
    }

    fn feature_model(&self, span: Span) -> Lowered<Arc<FeatureModel>> {
        self.tables.feature_model.clone().ok_or_else(|| {
            let help = "declare it in `typedef features` and in a feature model, and leave out --ignore-features";
            error(span, "an attribute, a sub-feature or a clone needs a feature model that has it", help)
        })
    }

    fn field(&self, ty: Option<Symbol>, name: Name) -> Lowered<Field> {
        let fields = self.tables.outlines.get(&ty).map_or(&[][..], Vec::as_slice);
        fields.iter().find(|field| field.name.symbol == name.symbol).copied().ok_or_else(|| {
            let message = match ty {
                Some(ty) => format!("`{}` has no field `{}`", &self.names[ty], self.text(name)),
                None => format!("the feature `{}` has no fields or clones", self.text(name)),
            };
            error(name.span, message, "see its typedef")
                .suggest(self.text(name), fields.iter().map(|field| self.text(field.name)))
        })
    }

    fn clones(&self, features: &FeatureModel, parent: Option<Var>, field: Field, span: Span) -> Lowered<Vec<Var>> {
        let name = self.text(field.name);
        let clones = attributes::clones(features, attributes::feature(features, parent, name, span)?);
        match field.length {
            Some(length) if length == clones.len() => Ok(clones),
            Some(length) => {
                let message = format!("`{name}` has {length} clones here and {} in the feature model", clones.len());
                Err(error(
                    field.name.span,
                    message,
                    format!("write `{name} [1..{length}]` there, or change this length"),
                ))
            }
            None => Err(error(span, format!("`{name}` has no clones"), "declare it as an array")),
        }
    }

    /// The feature that one part of a path names.
    fn enter(&mut self, features: &FeatureModel, (parent, ty): Owner, part: &Path, at: usize) -> Lowered<Owner> {
        let (name, index) = &part.parts[at];
        let field = self.field(ty, *name)?;
        let feature = match (field.length, index) {
            (None, None) => attributes::feature(features, parent, self.text(*name), name.span)?,
            _ => {
                let clones = self.clones(features, parent, field, name.span)?;
                let index = index.as_ref().map(|index| (index.span, self.expression(index).map(|it| it.as_constant())));
                let (span, index) = index.unwrap_or((name.span, Ok(Some(0))));
                let help = format!("use a number from 0 to {}, or `this` in a process of the clone", clones.len() - 1);
                *index?
                    .and_then(|it| clones.get(it as usize))
                    .ok_or_else(|| error(span, "this names no clone", help))?
            }
        };
        Ok((Some(feature), Some(field.ty.symbol)))
    }

    /// The feature that has the last part of a path.
    fn owner(&mut self, features: &FeatureModel, start: Owner, path: &Path) -> Lowered<Owner> {
        (0..path.parts.len() - 1).try_fold(start, |owner, at| self.enter(features, owner, path, at))
    }

    fn read(&mut self, features: &FeatureModel, start: Owner, path: &Path, counts: bool) -> Lowered<Expr> {
        let (owner, span, last) = (self.owner(features, start, path)?, path.span, path.parts.len() - 1);
        let (name, index) = &path.parts[last];
        let (field, text) = (self.field(owner.1, *name)?, self.text(*name));
        if counts {
            if let Some(index) = index {
                return Err(error(index.span, "`card` counts all clones", "remove the index"));
            }
            let clones = self.clones(features, owner.0, field, span)?;
            self.grow(2 * clones.len(), span)?;
            return Ok(sum(clones.iter().map(|&it| attributes::selected(features, it, self.model, span)).collect()));
        }
        if let (Some(feature), "is_in", None) = (owner.0, text, index) {
            return Ok(attributes::selected(features, feature, self.model, span));
        }
        let is_truth = matches!(self.text(field.ty), "bool" | "bit");
        let is_record = self.tables.records.contains_key(&field.ty.symbol);
        let value = attributes::value(features, owner.0, text).filter(|_| field.length.is_none() && index.is_none());
        // An integer feature is also a feature, and that is what a `bool` asks for.
        let value = value.filter(|value| !is_record && (!is_truth || value.name != features[value.owner].name));
        let Some(value) = value else {
            let feature = self.enter(features, owner, path, last)?.0.expect("a part names a feature");
            if !is_truth && !is_record {
                return Err(error(
                    span,
                    format!("`{text}` has no value in the feature model"),
                    "declare it as a `bool`",
                ));
            }
            return Ok(attributes::selected(features, feature, self.model, span));
        };
        let members = attributes::members(value);
        self.grow(4 * (1 + value.bits().len()) * (1 + members.len()), span)?;
        if members.is_empty() {
            return attributes::read(features, value, self.model, span);
        }
        let number = |member: &String| {
            let mut globals = self.tables.globals.iter().filter(|(name, _)| &self.names[**name] == member);
            let Some((_, &Meaning::Member(_, number))) = globals.next() else {
                let help = format!("declare `mtype = {{ {} }}` before this", members.join(", "));
                return Err(error(span, format!("`{}` can be `{member}`, which is in no mtype", value.name), help));
            };
            Ok(number)
        };
        let numbers = members.iter().map(number).collect::<Lowered<Vec<_>>>()?;
        attributes::read_member((features, value), (&numbers, 0), self.model, span)
    }

    /// What a path reads, or with `counts` how many of its clones are present.
    pub(super) fn structured(&mut self, path: &Path, is_own: bool, counts: bool) -> Lowered<Expr> {
        let features = &*self.feature_model(path.span)?;
        let cloned = if let Context::Process(machine) = self.context { self.tables.cloned.get(&machine) } else { None };
        let Some((clones, ty, first)) = cloned.filter(|_| is_own).map(|it| (it.clones.clone(), it.ty, it.first)) else {
            return self.read(features, (None, None), path, counts);
        };
        let each = clones.into_iter().map(|clone| self.read(features, (Some(clone), Some(ty)), path, counts));
        Ok(attributes::select(&Expr::new(ExprKind::OwnId, path.span), each.collect::<Lowered<_>>()?, first))
    }

    /// Whether a process is at one of the locations.
    pub(super) fn is_at(&mut self, process: ProcessRef, locations: Vec<LocationId>, span: Span) -> Lowered<ExprKind> {
        let Some((clones, first)) = self.tables.cloned.get(&process.machine).map(|it| (it.clones.clone(), it.first))
        else {
            self.tables.watched.entry(process.machine).or_insert(span);
            return Ok(ExprKind::At(process, locations));
        };
        let features = &*self.feature_model(span)?;
        let each = clones.into_iter().map(|clone| attributes::selected(features, clone, self.model, span)).collect();
        let (is_at, size) = attributes::is_at((process, locations), (each, first), span);
        self.grow(size, span).map(|()| is_at.kind)
    }

    /// Gives the number of processes: one for each clone that can be present.
    pub(super) fn start_clones(&mut self, machine: MachineId, path: &Path) -> Lowered<usize> {
        let (features, span, first) = (&*self.feature_model(path.span)?, path.span, self.model.processes.len());
        if let Some(&earlier) = self.tables.watched.get(&machine) {
            let error = kindred_source::Diagnostic::error("a label of a clone's process is tested before its proctype");
            return Err(error.label(earlier, "here").help("move the proctype of the clones up"));
        }
        self.read(features, (None, None), path, true)?;
        let (parent, ty) = self.owner(features, (None, None), path)?;
        let field = self.field(ty, path.parts[path.parts.len() - 1].0)?;
        let clones = self.clones(features, parent, field, span)?;
        let each = clones.iter().map(|&clone| attributes::selected(features, clone, self.model, span)).collect();
        let (is_present, count) = (attributes::select(&Expr::new(ExprKind::OwnId, span), each, first), clones.len());
        self.tables.cloned.insert(machine, Cloned { clones, ty: field.ty.symbol, first, is_present });
        Ok(count)
    }
}

/// Balanced, so that many clones do not make a deep expression. There is at least one.
fn sum(mut terms: Vec<Expr>) -> Expr {
    if terms.len() == 1 {
        return terms.remove(0);
    }
    let later = terms.split_off(terms.len() / 2);
    Expr::binary(BinaryOp::Add, sum(terms), sum(later))
}
