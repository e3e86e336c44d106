//! Types and declarations. An array of structs is one array for each field.

use std::ops::RangeInclusive;
use std::sync::Arc;

use kindred_model::{BinaryOp, Expr, ExprKind, Initial, Notation, Place, Segment, Type, Variable, VariableId};
use kindred_source::{Diagnostic, Span};

use super::{Channel, Entity, Lowered, Lowerer, binary, fit, real};
use crate::uppaal::error;
use crate::uppaal::flow::Flow;
use crate::uppaal::syntax::{Base, Declaration, Declarator, Dimension, Name, Term, TermKind, TypeName, Variables};

const INT: Type = Type::checked(-32768, 32767, Notation::Number);
const MOST_ELEMENTS: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Number(Type),
    Clock,
    /// It has no store, and so cannot be read.
    Real,
    Channel {
        is_urgent: bool,
        is_broadcast: bool,
    },
    Array(Arc<Kind>, RangeInclusive<i32>),
    Struct(Arc<[(String, Kind)]>),
    Void,
}

/// What holds one field of a variable, in all its elements.
#[derive(Clone, Debug)]
pub enum Store {
    Variable(VariableId),
    /// A variable that never changes, and its values.
    Table(VariableId, Arc<[Expr]>),
    Constant(Expr),
    /// From this number on.
    Channels(usize),
}

/// A variable or a part of one.
#[derive(Clone, Debug)]
pub struct Reference {
    pub kind: Kind,
    /// One for each field that is no struct or array.
    pub stores: Vec<Store>,
    /// Each with the length of its dimension.
    pub indices: Vec<(Expr, u32)>,
    pub is_constant: bool,
}

/// Where a declaration keeps its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Constant,
    State,
    Meta,
    Temporary,
}

/// An array that starts at a small index has unused elements before it, so that a trace shows the right indices.
fn padding(indices: &RangeInclusive<i32>) -> i32 {
    if (1..=2).contains(indices.start()) { *indices.start() } else { 0 }
}

fn length(indices: &RangeInclusive<i32>) -> u32 {
    indices.end().abs_diff(*indices.start()).saturating_add(1 + padding(indices) as u32)
}

impl Kind {
    fn fields(&self) -> usize {
        match self {
            Kind::Array(element, _) => element.fields(),
            Kind::Struct(fields) => fields.iter().map(|(_, kind)| kind.fields()).sum(),
            Kind::Real => 0,
            _ => 1,
        }
    }

    fn size(&self) -> usize {
        match self {
            Kind::Array(element, indices) => element.size().saturating_mul(length(indices) as usize),
            Kind::Struct(fields) => fields.iter().fold(0, |size, (_, kind)| size.saturating_add(kind.size())),
            _ => 1,
        }
    }

    /// Each field with its path.
    fn leaves<'k>(&'k self, mut path: Vec<Segment>, leaves: &mut Vec<(Vec<Segment>, &'k Kind)>) {
        match self {
            Kind::Array(element, indices) => {
                match path.last_mut() {
                    Some(last @ Segment { length: None, .. }) => last.length = Some(length(indices)),
                    _ => path.push(Segment { name: String::new(), length: Some(length(indices)) }),
                }
                element.leaves(path, leaves);
            }
            Kind::Struct(fields) => fields.iter().for_each(|(name, kind)| {
                kind.leaves([&path[..], &[Segment { name: name.clone(), length: None }]].concat(), leaves);
            }),
            Kind::Real => {}
            _ => leaves.push((path, self)),
        }
    }

    pub fn has_real(&self) -> bool {
        match self {
            Kind::Array(element, _) => element.has_real(),
            Kind::Struct(fields) => fields.iter().any(|(_, kind)| kind.has_real()),
            _ => *self == Kind::Real,
        }
    }

    /// Whether a value of one can be stored in, or stand for, the other.
    pub fn is_like(&self, other: &Kind) -> bool {
        match (self, other) {
            (Kind::Number(_), Kind::Number(_)) | (Kind::Channel { .. }, Kind::Channel { .. }) => true,
            (Kind::Array(a, own), Kind::Array(b, others)) => {
                own.clone().count() == others.clone().count() && a.is_like(b)
            }
            (Kind::Struct(a), Kind::Struct(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.1.is_like(&b.1))
            }
            _ => self == other,
        }
    }
}

impl Reference {
    pub fn constant(value: Expr) -> Self {
        Self {
            kind: Kind::Number(Type::INT),
            stores: vec![Store::Constant(value)],
            indices: Vec::new(),
            is_constant: true,
        }
    }

    pub fn empty(kind: Kind) -> Self {
        Self { kind, stores: Vec::new(), indices: Vec::new(), is_constant: true }
    }

    pub fn element(mut self, index: Expr) -> Option<Self> {
        let Kind::Array(element, indices) = self.kind else { return None };
        let (first, span) = (*indices.start(), index.span);
        let index = match padding(&indices) {
            0 => binary(BinaryOp::Subtract, index, Expr::constant(first, span)),
            _ => fit(Type::checked(first, *indices.end(), Notation::Number), index),
        };
        self.indices.push((index, length(&indices)));
        Some(Self { kind: Kind::clone(&element), ..self })
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        let Kind::Struct(fields) = &self.kind else { return None };
        let position = fields.iter().position(|field| field.0 == name)?;
        let (first, kind) = (fields[..position].iter().map(|it| it.1.fields()).sum(), fields[position].1.clone());
        Some(Self { stores: self.stores[first..][..kind.fields()].to_vec(), kind, ..self.clone() })
    }

    /// All the numbers, clocks and channels in it.
    pub fn scalars(self, span: Span) -> Vec<Reference> {
        let parts: Vec<Reference> = match &self.kind {
            Kind::Array(_, indices) => {
                indices.clone().filter_map(|it| self.clone().element(Expr::constant(it, span))).collect()
            }
            Kind::Struct(fields) => fields.iter().filter_map(|(name, _)| self.field(name)).collect(),
            Kind::Real => Vec::new(),
            _ => return vec![self],
        };
        parts.into_iter().flat_map(|part| part.scalars(span)).collect()
    }

    /// The position of a scalar in its store.
    pub fn position(&self, span: Span) -> Expr {
        self.indices.iter().fold(Expr::constant(0, span), |flat, (index, length)| {
            let index = fit(Type::checked(0, *length as i32 - 1, Notation::Number), index.clone());
            binary(BinaryOp::Add, binary(BinaryOp::Multiply, flat, Expr::constant(*length as i32, span)), index)
        })
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let (Store::Variable(variable) | Store::Table(variable, _)) = *self.stores.first()? else { return None };
        Some(Place { variable, indices: self.indices.iter().map(|(index, _)| index.clone()).collect(), span })
    }

    pub fn read(&self, span: Span) -> Lowered<Expr> {
        let known = match (&self.kind, self.stores.first()) {
            (Kind::Number(_), Some(Store::Constant(value))) => Some(value),
            (Kind::Number(_), Some(Store::Table(_, values))) => {
                self.position(span).as_constant().map(|at| &values[at as usize])
            }
            (Kind::Number(_) | Kind::Clock, _) => None,
            (Kind::Real, _) => return Err(real::observed(span)),
            _ => return Err(error(span, "this is no number", "name an integer, a Boolean or a clock")),
        };
        let read = || ExprKind::Read(self.place(span).expect("what is no constant is a variable"));
        Ok(Expr::new(known.map_or_else(read, |value| value.kind.clone()), span))
    }
}

impl Lowerer {
    pub fn integer(&mut self, term: &Term) -> Lowered<i32> {
        let value = self.condition(term)?;
        value.as_constant().ok_or_else(|| match value.contains(|kind| matches!(kind, ExprKind::Feature(_))) {
            true => {
                error(term.span, "this must be the same in all products", "use the greatest value, and guard the rest")
            }
            false => error(term.span, "this must be a constant", "use numbers and constants alone"),
        })
    }

    pub fn kind(&mut self, ty: &TypeName) -> Lowered<Kind> {
        Ok(match &ty.base {
            Base::Int(None) => Kind::Number(if ty.is_constant { Type::INT } else { INT }),
            Base::Int(Some((min, max))) => range(self.integer(min)?, self.integer(max)?),
            Base::Scalar(size) => range(0, self.integer(size)?.saturating_sub(1)),
            Base::Real => Kind::Real,
            Base::Bool => Kind::Number(Type::BOOLEAN),
            Base::Clock => Kind::Clock,
            Base::Void => Kind::Void,
            &Base::Channel { is_urgent, is_broadcast } => Kind::Channel { is_urgent, is_broadcast },
            Base::Named(name) => match (self.find(&name.text), name.text.as_str()) {
                (Some(Entity::Type(kind)), _) => kind.clone(),
                (Some(_), _) => return Err(error(name.span, format!("`{}` is no type", name.text), "name a type")),
                (None, "int8_t") => range(-128, 127),
                (None, "uint8_t") => range(0, 255),
                (None, "int16_t") => Kind::Number(INT),
                (None, "uint16_t") => range(0, 65535),
                (None, "int32_t") => range(i32::MIN, i32::MAX),
                (None, _) => return Err(self.unknown(&name.text, name.span)),
            },
            Base::Struct(declarations) => {
                let mut fields = Vec::new();
                for Variables { ty, declarators } in declarations {
                    for declarator in declarators {
                        fields.push((declarator.name.text.clone(), self.declared_kind(ty, declarator)?));
                    }
                }
                Kind::Struct(fields.into())
            }
        })
    }

    /// The values of a type that can be gone through.
    pub fn values(&mut self, ty: &TypeName) -> Lowered<RangeInclusive<i32>> {
        match self.kind(ty)? {
            Kind::Number(own) => Ok(own.min..=own.max),
            _ => Err(error(ty.span, "this must be a range of integers", "write it like `int[0,3]`")),
        }
    }

    pub fn declared_kind(&mut self, ty: &TypeName, declarator: &Declarator) -> Lowered<Kind> {
        let (mut kind, span) = (self.kind(ty)?, declarator.name.span);
        for dimension in declarator.dimensions.iter().rev() {
            let indices = match dimension {
                Dimension::Type(ty) => self.values(ty)?,
                Dimension::Term(Term { kind: TermKind::Name(name), .. })
                    if let Some(Entity::Type(Kind::Number(ty))) = self.find(name) =>
                {
                    ty.min..=ty.max
                }
                Dimension::Term(length) => 0..=self.integer(length)?.saturating_sub(1),
            };
            require_values(*indices.start(), *indices.end(), span)?;
            kind = Kind::Array(kind.into(), indices);
        }
        if kind.size() > MOST_ELEMENTS || kind == Kind::Void {
            return Err(error(
                span,
                format!("a variable must have from 1 to {MOST_ELEMENTS} elements"),
                "change its type",
            ));
        }
        self.spend(kind.size(), span).map(|()| kind)
    }

    /// A value for each scalar, in order.
    pub fn contents(&mut self, kind: &Kind, term: &Term) -> Lowered<Vec<Expr>> {
        let (parts, kinds): (_, Vec<&Kind>) = match (kind, &term.kind) {
            (Kind::Number(ty), _) => {
                require_values(ty.min, ty.max, term.span)?;
                return Ok(vec![converted(*ty, self.value(term)?)]);
            }
            (Kind::Real, _) => return self.unobserved(term).map(|()| Vec::new()),
            (Kind::Array(element, indices), TermKind::List(parts)) => {
                (parts, indices.clone().map(|_| &**element).collect())
            }
            (Kind::Struct(fields), TermKind::List(parts)) => (parts, fields.iter().map(|field| &field.1).collect()),
            _ => {
                let other = self.reference(term)?;
                if !other.kind.is_like(kind) {
                    return Err(error(term.span, "this has the wrong type", "arrays and structs must have one shape"));
                }
                return other.scalars(term.span).iter().map(|scalar| scalar.read(term.span)).collect();
            }
        };
        if parts.len() != kinds.len() {
            return Err(error(term.span, format!("this needs {} values", kinds.len()), "give one for each element"));
        }
        let lists = parts.iter().zip(kinds).map(|(part, kind)| self.contents(kind, part));
        Ok(lists.collect::<Lowered<Vec<_>>>()?.concat())
    }

    fn variable(&mut self, path: Vec<Segment>, ty: Type, class: Class, span: Span) -> VariableId {
        let scratch = class == Class::Meta;
        let variable = Variable { path, ty, owner: None, initial: Initial::Values(Vec::new()), scratch, span };
        let is_alike = |id: &VariableId| self.model[*id].dimensions().eq(variable.dimensions());
        let spare = self.spare.iter().position(is_alike).filter(|_| class == Class::Temporary);
        let id = spare.map(|position| self.spare.remove(position)).unwrap_or_else(|| {
            self.model.variables.push(variable);
            VariableId::new(self.model.variables.len() - 1)
        });
        self.temporaries.extend((class == Class::Temporary).then_some(id));
        id
    }

    /// Makes the variables and channels for a name. The values, if there are any, are those of its scalars.
    pub fn allocate(&mut self, name: &Name, kind: Kind, class: Class, values: Option<Vec<Expr>>) -> Lowered<Reference> {
        let (span, is_constant) = (name.span, class == Class::Constant);
        if let (Kind::Number(_), true, Some([value])) = (&kind, is_constant, values.as_deref()) {
            return Ok(Reference { kind, ..Reference::constant(value.clone()) });
        }
        let names = self.owner.iter().filter(|_| class != Class::Temporary).chain([&name.text]);
        let (mut leaves, mut stores) = (Vec::new(), Vec::new());
        kind.leaves(names.map(|name| Segment { name: name.clone(), length: None }).collect(), &mut leaves);
        let mut is_set = values.is_some() || class == Class::Temporary;
        for (path, leaf) in leaves {
            if let Kind::Number(ty) = leaf {
                require_values(ty.min, ty.max, span)?;
                is_set |= default_value(*ty) != 0;
            }
            stores.push(match (leaf, class) {
                (Kind::Number(_), Class::Temporary) => Store::Variable(self.variable(path, Type::INT, class, span)),
                (&Kind::Number(ty), _) => Store::Variable(self.variable(path, ty, class, span)),
                (Kind::Clock, Class::State) if values.is_none() => {
                    Store::Variable(self.variable(path, Type::CLOCK, class, span))
                }
                (&Kind::Channel { is_urgent, is_broadcast }, Class::State) if values.is_none() => {
                    let (first, id) = (self.channels.len(), self.variable(path, Type::INT, class, span));
                    let variable = self.model.variables.remove(id.index());
                    let channel =
                        |at| Channel { name: variable.element_name(at), is_urgent, is_broadcast, priority: None };
                    self.channels.extend((0..variable.elements()).map(channel));
                    Store::Channels(first)
                }
                _ => {
                    return Err(error(
                        span,
                        "a clock or a channel cannot be declared like this",
                        "declare it plainly, outside functions",
                    ));
                }
            });
        }
        let mut reference = Reference { kind, stores, indices: Vec::new(), is_constant: false };
        let scalars = if is_set { reference.clone().scalars(span) } else { Vec::new() };
        let mut values = values.into_iter().flatten();
        for scalar in scalars {
            let (Kind::Number(ty), Some(place)) = (&scalar.kind, scalar.place(span)) else { continue };
            let value = values.next().unwrap_or(Expr::constant(default_value(*ty), span));
            if class == Class::Temporary {
                self.code.push(Flow::Assign(place, value));
                continue;
            }
            let variable = &mut self.model[place.variable];
            if value.as_constant().is_some_and(|value| ty.fit(value).is_none()) {
                return Err(out_of_range(*ty, value.span));
            }
            let (elements, filler) = (variable.elements(), Expr::constant(default_value(*ty), span));
            if let (Initial::Values(all), Some(at)) = (&mut variable.initial, scalar.position(span).as_constant()) {
                all.resize(elements, filler);
                all[at as usize] = value;
            }
        }
        for store in reference.stores.iter_mut().filter(|_| is_constant) {
            if let Store::Variable(id) = *store
                && let Initial::Values(values) = &self.model[id].initial
                && !values.is_empty()
            {
                *store = Store::Table(id, values.as_slice().into());
            }
        }
        Ok(Reference { is_constant, ..reference })
    }

    /// What a global constant is, if the feature model or the command line decides it.
    fn outside_value(&mut self, name: &Name, kind: &Kind) -> Option<Expr> {
        let Kind::Number(ty) = kind else { return None };
        match self.features.get(&name.text) {
            Some(None) if ty.notation == Notation::Boolean => self.feature(&name.text, name.span),
            Some(Some(_)) => self.feature(&name.text, name.span),
            _ => self.constants.remove(&name.text).map(|value| converted(*ty, Expr::constant(value, name.span))),
        }
    }

    pub fn feature(&mut self, name: &str, span: Span) -> Option<Expr> {
        Some(match self.features.get(name)? {
            None => Expr::new(ExprKind::Feature(self.model.feature(name, span)), span),
            Some((name, owner, min, max)) => self.model.quantity(name, owner, *min..=*max, span),
        })
    }

    fn warn_if_named_as_feature(&mut self, name: &Name) {
        let message = format!("`{}` has the name of a feature, but is the same in all products", name.text);
        if self.features.contains_key(&name.text) && self.warnings.iter().all(|it| it.message != message) {
            let help = "to make it the feature, declare it as a global `const bool`";
            self.warnings.push(Diagnostic::warning(message).label(name.span, "here").help(help));
        }
    }

    fn declare_variable(&mut self, ty: &TypeName, declarator: &Declarator) -> Lowered<()> {
        let (name, kind, is_local) = (&declarator.name, self.declared_kind(ty, declarator)?, !self.frames.is_empty());
        let outside = (ty.is_constant && self.scope == 0).then(|| self.outside_value(name, &kind)).flatten();
        if outside.is_none() && !is_local && matches!(kind, Kind::Number(_)) {
            self.warn_if_named_as_feature(name);
        }
        let values = match (outside, &declarator.initial) {
            (Some(value), _) => Some(vec![value]),
            (_, Some(term)) if is_local => Some(self.contents(&kind, term)?),
            (_, Some(term)) => Some(self.without_effects(term.span, |this| this.contents(&kind, term))?),
            _ if ty.is_constant => return Err(error(name.span, "a constant needs a value", "add `= VALUE`")),
            _ => None,
        };
        self.declare_value(name, kind, ty, values)
    }

    /// Declares a variable, a constant, or a parameter that is passed by value.
    pub fn declare_value(&mut self, name: &Name, kind: Kind, ty: &TypeName, values: Option<Vec<Expr>>) -> Lowered<()> {
        let is_fixed = values.iter().flatten().all(|it| !it.contains(|kind| matches!(kind, ExprKind::Read(_))));
        let class = match self.frames.is_empty() {
            true if !is_fixed && ty.is_constant => {
                return Err(error(name.span, "a constant cannot depend on a variable", "leave out `const`"));
            }
            true if ty.is_constant => Class::Constant,
            true if ty.is_meta => Class::Meta,
            true => Class::State,
            false if ty.is_constant && is_fixed && matches!(kind, Kind::Number(_)) => Class::Constant,
            false => Class::Temporary,
        };
        for value in values.iter().flatten().filter(|_| class != Class::Temporary) {
            if let ExprKind::Fit(ty, inner) = &value.kind
                && inner.as_constant().is_some()
                && self.frames.is_empty()
            {
                return Err(out_of_range(*ty, value.span));
            }
        }
        let reference = self.allocate(name, kind, class, values)?;
        self.define(name, Entity::Value(Reference { is_constant: ty.is_constant, ..reference }))
    }

    pub fn declare(&mut self, declaration: &Declaration) -> Lowered<()> {
        match declaration {
            Declaration::Variables(Variables { ty, declarators }) => {
                declarators.iter().try_for_each(|declarator| self.declare_variable(ty, declarator))
            }
            Declaration::Types(Variables { ty, declarators }) => declarators.iter().try_for_each(|declarator| {
                let kind = self.declared_kind(ty, declarator)?;
                self.define(&declarator.name, Entity::Type(kind))
            }),
            Declaration::Function(function) if matches!(&*function.name.text, "__ON_CONSTRUCT__" | "__ON_BEGIN__") => {
                let message =
                    format!("`{}`, which UPPAAL calls before the search, is not supported", function.name.text);
                Err(error(
                    function.name.span,
                    message,
                    "rename it, and call it on an edge out of a committed initial location",
                ))
            }
            Declaration::Function(function) => {
                self.define(&function.name, Entity::Function(function.clone(), self.scope))
            }
            Declaration::Instance(instance) => self.define(&instance.name, Entity::Instance(instance.clone())),
            Declaration::ChannelPriorities(ranks) => self.rank_channels(ranks),
            Declaration::System(ranks) => self.start_processes(ranks),
        }
    }
}

/// It may be empty, for a type that is only gone through.
fn range(min: i32, max: i32) -> Kind {
    Kind::Number(Type::checked(min, max, Notation::Number))
}

/// Of a variable that is given none.
fn default_value(ty: Type) -> i32 {
    if (ty.min..=ty.max).contains(&0) { 0 } else { ty.min }
}

fn require_values(min: i32, max: i32, span: Span) -> Lowered<()> {
    let empty = || error(span, format!("the range from {min} to {max} is empty"), "correct its ends");
    (min <= max).then_some(()).ok_or_else(empty)
}

fn out_of_range(ty: Type, span: Span) -> Diagnostic {
    error(span, "this value is out of range", format!("the type has the values from {} to {}", ty.min, ty.max))
}

/// What storing the value in the type gives. Any number but 0 is true.
pub fn converted(ty: Type, value: Expr) -> Expr {
    let zero = Expr::constant(0, value.span);
    match ty.notation {
        Notation::Boolean => binary(BinaryOp::NotEqual, value, zero),
        _ if (ty.min, ty.max) == (i32::MIN, i32::MAX) => value,
        _ => fit(ty, value),
    }
}
