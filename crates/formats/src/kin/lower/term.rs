//! Arrays and records. The model has a variable for each field, so they exist only here.

use std::sync::Arc;

use kindred_model::{BinaryOp, Expr, ExprKind, Notation, Place, ProcessRef, Segment, Sort, Type, VariableId};
use kindred_source::Span;

use super::scalar::{Scalar, kind_of};
use super::{Lowered, Lowerer};
use crate::kin::error;

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Type),
    /// With the shapes of its fields.
    Channel(Arc<Vec<Shape>>),
    Array(u32, Arc<Shape>),
    Record(Arc<Record>),
}

#[derive(Debug)]
pub struct Record {
    pub name: String,
    pub fields: Vec<(String, Shape)>,
    /// How many scalars it holds.
    pub size: usize,
}

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Stored {
    pub shape: Shape,
    /// That of its first field.
    pub variable: VariableId,
    pub indices: Vec<Scalar>,
    /// Whose it is, if not the reader's own.
    pub process: Option<ProcessRef>,
}

#[derive(Clone, Debug)]
pub enum Term {
    Scalar(Scalar),
    Stored(Stored),
    /// An array, or else a record.
    Parts(Option<Arc<Record>>, Vec<Term>),
}

impl Shape {
    pub fn size(&self) -> usize {
        match self {
            Shape::Scalar(_) | Shape::Channel(_) => 1,
            Shape::Array(length, element) => element.size().saturating_mul(*length as usize),
            Shape::Record(record) => record.size,
        }
    }

    pub fn scalar(&self) -> Option<Type> {
        match self {
            Shape::Scalar(ty) => Some(*ty),
            Shape::Channel(_) => Some(Type::CHANNEL),
            _ => None,
        }
    }

    /// The model's variables for one of this shape. Arrays of arrays have segments with no name.
    pub fn variables(&self, path: &mut Vec<Segment>, found: &mut Vec<(Vec<Segment>, Type)>) {
        match self {
            Shape::Scalar(_) | Shape::Channel(_) => found.extend(self.scalar().map(|ty| (path.clone(), ty))),
            Shape::Array(length, element) => {
                let mut path = path.clone();
                match path.last_mut().filter(|last| last.length.is_none()) {
                    Some(last) => last.length = Some(*length),
                    None => path.push(Segment { name: String::new(), length: Some(*length) }),
                }
                element.variables(&mut path, found);
            }
            Shape::Record(record) => {
                for (name, shape) in &record.fields {
                    path.push(Segment { name: name.clone(), length: None });
                    shape.variables(path, found);
                    path.pop();
                }
            }
        }
    }

    pub fn has_clock(&self) -> bool {
        match self {
            Shape::Scalar(_) | Shape::Channel(_) => self.scalar() == Some(Type::CLOCK),
            Shape::Array(_, element) => element.has_clock(),
            Shape::Record(record) => record.fields.iter().any(|field| field.1.has_clock()),
        }
    }

    fn variable_count(&self) -> usize {
        match self {
            Shape::Scalar(_) | Shape::Channel(_) => 1,
            Shape::Array(_, element) => element.variable_count(),
            Shape::Record(record) => record.fields.iter().map(|field| field.1.variable_count()).sum(),
        }
    }

    /// A value of this shape, from its scalars in order.
    pub fn assembled(&self, next: &mut dyn FnMut(Type) -> Scalar) -> Term {
        match self {
            Shape::Scalar(ty) => Term::Scalar(next(*ty)),
            Shape::Channel(_) => Term::Scalar(next(Type::CHANNEL)),
            Shape::Array(length, element) => Term::Parts(None, (0..*length).map(|_| element.assembled(next)).collect()),
            Shape::Record(record) => {
                Term::Parts(Some(record.clone()), record.fields.iter().map(|field| field.1.assembled(next)).collect())
            }
        }
    }

    /// The types of its scalars, in order.
    pub fn types(&self) -> Vec<Type> {
        let mut types = Vec::new();
        self.assembled(&mut |ty| {
            types.push(ty);
            Scalar::number(0, Span::default())
        });
        types
    }
}

impl Stored {
    pub fn field(&self, record: &Record, position: usize) -> Stored {
        let before: usize = record.fields[..position].iter().map(|field| field.1.variable_count()).sum();
        let variable = VariableId::new(self.variable.index() + before);
        Stored { shape: record.fields[position].1.clone(), variable, ..self.clone() }
    }

    pub fn element(&self, element: &Shape, index: Scalar) -> Stored {
        let indices = self.indices.iter().cloned().chain([index]).collect();
        Stored { shape: element.clone(), variable: self.variable, indices, process: self.process.clone() }
    }

    fn parts(&self, span: Span) -> Vec<Stored> {
        match &self.shape {
            Shape::Array(length, element) => {
                (0..*length).map(|index| self.element(element, Scalar::number(index.into(), span))).collect()
            }
            Shape::Record(record) => (0..record.fields.len()).map(|position| self.field(record, position)).collect(),
            _ => Vec::new(),
        }
    }

    /// The place and the type of each of its scalars.
    pub fn places(&self, span: Span) -> Vec<(Place, Type)> {
        let Some(ty) = self.shape.scalar() else {
            return self.parts(span).iter().flat_map(|part| part.places(span)).collect();
        };
        let indices = self.indices.iter().map(|index| index.expr.clone()).collect();
        vec![(Place { variable: self.variable, indices, span }, ty)]
    }
}

impl Term {
    /// The same value, which is not [`Term::Stored`] at its top.
    pub fn loaded(self, span: Span) -> Term {
        let Term::Stored(stored) = self else { return self };
        let Some(ty) = stored.shape.scalar() else {
            let record = if let Shape::Record(record) = &stored.shape { Some(record.clone()) } else { None };
            return Term::Parts(record, stored.parts(span).into_iter().map(Term::Stored).collect());
        };
        let size = stored.indices.iter().fold(1usize, |size, index| size.saturating_add(index.size));
        let place = stored.places(span).remove(0).0;
        let (kind, ty) = match stored.process {
            // A process that does not run gives 0.
            Some(process) => (ExprKind::Remote(process, place), Type { min: ty.min.min(0), max: ty.max.max(0), ..ty }),
            None => (ExprKind::Read(place), ty),
        };
        Term::Scalar(Scalar::of_type(Expr::new(kind, span), ty, size))
    }

    pub fn map(self, span: Span, change: &mut dyn FnMut(Scalar) -> Scalar) -> Term {
        match self.loaded(span) {
            Term::Parts(record, parts) => {
                Term::Parts(record, parts.into_iter().map(|it| it.map(span, change)).collect())
            }
            Term::Scalar(scalar) => Term::Scalar(change(scalar)),
            stored => stored,
        }
    }

    pub fn scalars(self, span: Span) -> Vec<Scalar> {
        let mut all = Vec::new();
        self.map(span, &mut |scalar| {
            all.push(scalar);
            Scalar::number(0, span)
        });
        all
    }

    pub fn size(&self) -> usize {
        match self {
            Term::Scalar(scalar) => scalar.size,
            Term::Stored(stored) => stored.indices.iter().map(|index| index.size).sum::<usize>() + 1,
            Term::Parts(_, parts) => parts.iter().map(Term::size).fold(1, usize::saturating_add),
        }
    }
}

pub fn is_numeric(kind: Notation) -> bool {
    matches!(kind, Notation::Number | Notation::Unbounded(Sort::Rational))
}

impl Lowerer {
    pub(super) fn kind_name(&self, kind: Notation) -> String {
        match kind {
            Notation::Number | Notation::Unbounded(Sort::Integer) => "a number".into(),
            Notation::Boolean => "a `bool`".into(),
            Notation::Channel => "a channel".into(),
            Notation::Clock => "a clock".into(),
            Notation::Enumeration(id) => format!("a `{}`", self.model[id].name),
            Notation::Unbounded(Sort::Rational) => "a `real`".into(),
            Notation::Unbounded(Sort::Text) => "a `text`".into(),
            Notation::Unbounded(Sort::Data(id)) => format!("a `{}`", self.model[id].name),
        }
    }

    pub(super) fn term_name(&self, term: &Term) -> String {
        match term {
            Term::Scalar(scalar) => self.kind_name(scalar.kind),
            Term::Parts(None, parts) => format!("an array of {}", parts.len()),
            Term::Parts(Some(record), _) => format!("a `{}`", record.name),
            Term::Stored(stored) => self.shape_name(&stored.shape),
        }
    }

    fn shape_name(&self, shape: &Shape) -> String {
        match shape {
            Shape::Scalar(ty) => self.kind_name(ty.notation),
            Shape::Channel(_) => self.kind_name(Notation::Channel),
            Shape::Array(length, _) => format!("an array of {length}"),
            Shape::Record(record) => format!("a `{}`", record.name),
        }
    }

    pub(super) fn mismatch(&self, wanted: &str, found: &Term, span: Span) -> kindred_source::Diagnostic {
        let name = self.term_name(found);
        let help = match (wanted, found) {
            ("a `bool`", Term::Scalar(scalar)) if scalar.value().is_some() => "write `true` or `false`".into(),
            ("a `bool`", Term::Scalar(scalar)) if scalar.kind == Notation::Number => {
                "compare it, as in `x != 0`".into()
            }
            ("a number", Term::Scalar(scalar)) if scalar.bounds.is_some() => "`number(…)` gives its number".into(),
            (_, Term::Parts(None, _)) if !wanted.starts_with("an array") => "pick one element, as in `a[0]`".into(),
            _ => format!("give {wanted}"),
        };
        error(span, format!("expected {wanted}, found {name}"), format!("this is {name}"), help)
    }

    /// The scalars of a value that is to be stored in this shape. One value can fill an array.
    pub(super) fn matched(&self, term: Term, shape: &Shape, span: Span) -> Lowered<Vec<Scalar>> {
        let all = |parts: Vec<Term>, shapes: &mut dyn Iterator<Item = &Shape>| {
            let matched = parts.into_iter().zip(shapes).map(|(part, shape)| self.matched(part, shape, span));
            Ok(matched.collect::<Lowered<Vec<_>>>()?.into_iter().flatten().collect())
        };
        match (term.loaded(span), shape, shape.scalar()) {
            (Term::Scalar(scalar), _, Some(ty))
                if scalar.kind == Notation::Number && scalar.never_fits(ty) && ty.notation == Notation::Number =>
            {
                let (value, range) = (scalar.value().unwrap_or(0), format!("{}..{}", ty.min, ty.max));
                let help = "widen the range, or change the value";
                Err(error(scalar.expr.span, format!("{value} is outside {range}"), format!("expected {range}"), help))
            }
            (Term::Scalar(scalar), _, Some(ty))
                if scalar.kind == kind_of(ty) || scalar.kind == Notation::Number && is_numeric(ty.notation) =>
            {
                Ok(vec![scalar])
            }
            (Term::Parts(None, parts), Shape::Array(length, element), _) if parts.len() == *length as usize => {
                all(parts, &mut std::iter::repeat(&**element))
            }
            (Term::Parts(Some(own), parts), Shape::Record(record), _) if Arc::ptr_eq(&own, record) => {
                all(parts, &mut record.fields.iter().map(|field| &field.1))
            }
            (filler @ (Term::Scalar(_) | Term::Parts(Some(_), _)), Shape::Array(length, element), _) => {
                self.spend(filler.size().saturating_mul(shape.size()), span)?;
                Ok(std::iter::repeat_n(self.matched(filler, element, span)?, *length as usize).flatten().collect())
            }
            (other, ..) => Err(self.mismatch(&self.shape_name(shape), &other, span)),
        }
    }

    /// The value as one of this shape, faulting where it does not fit.
    pub(super) fn converted(&self, term: Term, shape: &Shape, span: Span) -> Lowered<Term> {
        let mut scalars = self.matched(term, shape, span)?.into_iter();
        Ok(shape.assembled(&mut |ty| scalars.next().expect("there is one for each").fitted(ty)))
    }

    /// Joins two values of one type, scalar by scalar.
    pub(super) fn paired(
        &self,
        sides: [Term; 2],
        span: Span,
        join: &dyn Fn(Scalar, Scalar) -> Scalar,
    ) -> Lowered<Term> {
        let name = |record: &Option<Arc<Record>>| record.as_ref().map(Arc::as_ptr);
        match sides.map(|side| side.loaded(span)) {
            [Term::Scalar(a), Term::Scalar(b)] if a.kind == b.kind || is_numeric(a.kind) && is_numeric(b.kind) => {
                Ok(Term::Scalar(join(a, b)))
            }
            [Term::Parts(record, a), Term::Parts(other, b)] if name(&record) == name(&other) && a.len() == b.len() => {
                let parts = a.into_iter().zip(b).map(|(a, b)| self.paired([a, b], span, join));
                Ok(Term::Parts(record, parts.collect::<Lowered<_>>()?))
            }
            [first, second] => Err(self.mismatch(&self.term_name(&first), &second, span)),
        }
    }

    pub(super) fn equal(&self, sides: [Term; 2], span: Span) -> Lowered<Scalar> {
        let tests = self.paired(sides, span, &|left, right| left.test(BinaryOp::Equal, right))?;
        Ok(Scalar::junction(BinaryOp::And, tests.scalars(span), span))
    }
}
