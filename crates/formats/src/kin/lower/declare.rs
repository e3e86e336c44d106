//! Features, constants, types, variables, channels and actions.

use std::sync::Arc;

use kindred_model::{
    ActionId, ActionType, ChannelType, ChannelTypeId, Constructor, ConstructorId, DataType, DataTypeId, Enumeration,
    EnumerationId, ExprKind, Initial, Notation, Segment, Sort, Type, Variable, VariableId,
};
use kindred_products::FeatureModel;
use kindred_source::{Sources, Span};

use super::scalar::Scalar;
use super::term::{Record, Shape, Stored, Term};
use super::{Lowered, Lowerer, Meaning, echo, twice};
use crate::features::parse_constraint;
use crate::kin::error;
use crate::kin::syntax::{Data, Features, Item, Name, Node, Signature, TypeNode, Typed};
use crate::read_feature_model;
use crate::updates::default_value;

/// The most scalars in one variable or message, and the most messages in a channel.
const MAX_ELEMENTS: usize = 1 << 20;

impl Lowerer {
    /// Declares what may be used before its declaration: features, and the names of enumerations.
    pub(super) fn foresee(&mut self, sources: &mut Sources, items: &[Item]) -> Lowered<()> {
        let mut features_at = None;
        for item in items {
            match item {
                Item::Features(features) => {
                    if let Some(first) = features_at.replace(features.span) {
                        let error = error(features.span, "features are declared twice", "again here", "join the two");
                        return Err(error.label(first, "first here"));
                    }
                    self.declare_features(sources, features)?;
                }
                Item::Enumeration(name, members) => self.declare_enumeration(name, members),
                Item::Constant(name, _)
                | Item::Alias(name, _)
                | Item::Record(Signature { name, .. })
                | Item::Data(Data::Variable(Typed { name, .. }, _))
                | Item::Function(crate::kin::syntax::Function { signature: Signature { name, .. }, .. }) => {
                    self.later.insert(name.text.clone(), name.span);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn declare_features(&mut self, sources: &mut Sources, features: &Features) -> Lowered<()> {
        let (own, mut model) = (features.span.file, FeatureModel::default());
        for name in &features.names {
            self.declare(name, Ok(Meaning::Feature));
            self.feature(&name.text, name.span);
            model.add_feature(&name.text, name.span).ok();
        }
        let mut file = own;
        if let Some(name) = &features.file {
            let path = sources[own].path.with_file_name("").join(&name.text);
            let locate = |error: kindred_source::Diagnostic| match error.labels.is_empty() {
                true => error.label(name.span, "named here"),
                false => error,
            };
            model = read_feature_model(sources, &path, None).map_err(locate)?;
            file = sources.read(&path)?;
            self.allow_features(&model);
        }
        if let Some(span) = features.constraint {
            let constraint = parse_constraint(sources, span, &model);
            self.noted(constraint).into_iter().for_each(|constraint| model.add_constraint(constraint, span));
        }
        self.feature_model = (features.file.is_some() || features.constraint.is_some()).then_some((file, model));
        Ok(())
    }

    pub fn allow_features(&mut self, model: &FeatureModel) {
        self.structure = model.clone().into();
        self.features.reserve(model.features().len());
        for feature in model.features() {
            self.features.entry(feature.name.clone()).or_insert(usize::MAX);
        }
    }

    /// The model uses only the features that it mentions.
    pub(super) fn feature(&mut self, name: &str, span: Span) -> Scalar {
        let position = self.features.entry(name.to_owned()).or_insert(usize::MAX);
        if *position == usize::MAX {
            *position = self.model.features.len();
            self.model.features.push(kindred_model::Feature { name: name.to_owned(), span });
        }
        Scalar::leaf(ExprKind::Feature(kindred_model::FeatureId::new(*position)), Type::BOOLEAN, span)
    }

    fn declare_enumeration(&mut self, name: &Name, members: &[Signature]) {
        if members.is_empty() {
            let error = error(name.span, "an enumeration needs a member", "this has none", "list its members");
            return self.declare(name, Err(error));
        }
        if members.iter().any(|member| !member.parameters.is_empty()) {
            let ty = DataTypeId::new(self.model.data_types.len());
            self.model.data_types.push(DataType { name: name.text.clone(), constructors: Vec::new() });
            return self.declare(name, Ok(Meaning::Type(Shape::Scalar(Type::unbounded(Sort::Data(ty))))));
        }
        let kind = Notation::Enumeration(EnumerationId::new(self.model.enumerations.len()));
        let numbered = members.iter().map(|member| member.name.text.clone()).zip(0..).collect();
        self.model.enumerations.push(Enumeration { name: name.text.clone(), members: numbered });
        self.declare(name, Ok(Meaning::Type(Shape::Scalar(Type::checked(0, members.len() as i32 - 1, kind)))));
        for (member, value) in members.iter().zip(0..) {
            let value = Scalar::constant(value, kind, member.name.span);
            self.declare(&member.name, Ok(Meaning::Value(Term::Scalar(value))));
        }
    }

    fn declare_constructors(&mut self, ty: DataTypeId, members: &[Signature]) {
        for member in members {
            let id = ConstructorId { ty, position: self.model[ty].constructors.len() as u32 };
            let meaning = self.scalar_parameters(&member.parameters).map(|fields| {
                self.model[ty].constructors.push(Constructor { name: member.name.text.clone(), fields });
                Meaning::Constructor(id)
            });
            self.declare(&member.name, meaning);
        }
    }

    pub(super) fn declaration(&mut self, item: &Item) {
        match item {
            Item::Constant(name, value) => {
                let meaning = self.constant_term(name, value).map(Meaning::Value);
                self.declare(name, meaning);
            }
            Item::Alias(name, ty) => {
                let meaning = self.shape(ty).map(Meaning::Type);
                self.declare(name, meaning);
            }
            Item::Record(signature) => {
                let meaning = self.record(signature).map(Meaning::Type);
                self.declare(&signature.name, meaning);
            }
            Item::Enumeration(name, members) => {
                if let Some((Meaning::Type(Shape::Scalar(ty)), span)) = self.find(&name.text)
                    && let Some(Sort::Data(ty)) = ty.sort().filter(|_| span == name.span)
                {
                    self.declare_constructors(ty, members);
                }
            }
            Item::Data(data) => self.declare_data(data),
            Item::Synchronisation(synchronisation) => {
                let declared = self.declare_synchronisation(synchronisation);
                self.noted(declared);
            }
            Item::Action(kind, Signature { name, parameters }) => {
                let parameters = self.scalar_parameters(parameters);
                let id = self.noted(parameters).map(|parameters| {
                    self.model.actions.push(ActionType {
                        name: name.text.clone(),
                        kind: *kind,
                        parameters,
                        span: name.span,
                    });
                    ActionId::new(self.model.actions.len() - 1)
                });
                if let Some(Some(first)) = self.actions.insert(name.text.clone(), id) {
                    self.errors.push(twice(name, self.model[first].span));
                }
            }
            Item::Observation(typed) => {
                let observations = self.scalar_parameters(std::slice::from_ref(typed));
                let observations = self.noted(observations).unwrap_or_default();
                self.model.observations.extend(observations);
            }
            _ => {}
        }
    }

    fn constant_term(&mut self, name: &Name, value: &Node) -> Lowered<Term> {
        let given = self.overrides.remove(&name.text);
        let mut term = self.term(value)?;
        if let Some(given) = given {
            let other = self.term(&given)?;
            term = self.paired([term, other], given.span, &|_, given| given)?;
        }
        let varies = |kind: &ExprKind| matches!(kind, ExprKind::Read(_) | ExprKind::Timeout | ExprKind::ProcessCount);
        if term.clone().scalars(value.span).iter().any(|scalar| scalar.expr.contains(varies)) {
            let help = format!("make it a function: `fn {}(): … = …`", name.text);
            return Err(error(value.span, "a constant cannot depend on a variable", "this can change", help));
        }
        Ok(term)
    }

    pub(super) fn constant(&mut self, node: &Node, range: std::ops::RangeInclusive<i128>, what: &str) -> Lowered<i128> {
        let value = self.number(node)?.value().ok_or_else(|| {
            error(node.span, format!("{what} must be a constant"), "this is not", "use numbers and `const` names")
        })?;
        if !range.contains(&value) {
            let message = format!("{what} must be in {}..{}", range.start(), range.end());
            let help = if what == "a bound" { "`int` has no bounds, and suits testing" } else { "change the value" };
            return Err(error(node.span, message, format!("this is {value}"), help));
        }
        Ok(value)
    }

    pub(super) fn shape(&mut self, node: &TypeNode) -> Lowered<Shape> {
        match node {
            TypeNode::Named(name) => match (self.find(&name.text), name.text.as_str()) {
                (Some((Meaning::Type(shape), _)), _) => Ok(shape),
                (Some((Meaning::Faulty, _)), _) => Err(echo()),
                (_, "bool") => Ok(Shape::Scalar(Type::BOOLEAN)),
                (_, "clock") => Ok(Shape::Scalar(Type::CLOCK)),
                (_, "channel") => Ok(Shape::Scalar(Type::CHANNEL)),
                (_, "int") => Ok(Shape::Scalar(Type::unbounded(Sort::Integer))),
                (_, "real") => Ok(Shape::Scalar(Type::unbounded(Sort::Rational))),
                (_, "text") => Ok(Shape::Scalar(Type::unbounded(Sort::Text))),
                (Some((_, declared)), text) => {
                    let help = format!("for the numbers below it, write `0..{text} - 1`");
                    Err(error(name.span, format!("`{text}` is no type"), "expected a type", help)
                        .label(declared, "declared here"))
                }
                (None, text) => {
                    let help = "a type is `bool`, a range such as `0..255`, `int`, `real`, `text`, or one you declare";
                    let error = self.unknown("type", text, name.span, help);
                    Err(error.suggest(text, ["bool", "int", "real", "text", "clock"]))
                }
            },
            TypeNode::Range { min, max, wraps } => {
                let word = i32::MIN.into()..=i32::MAX.into();
                let (min, max) = (self.constant(min, word.clone(), "a bound")?, self.constant(max, word, "a bound")?);
                let found = format!("this is {min}..{max}");
                if min > max {
                    return Err(error(node.span(), "the range is empty", found, "put the lower bound first"));
                }
                if *wraps && !((max - min + 1) as u128).is_power_of_two() {
                    let message = "a wrapping range must have a power of two of values";
                    return Err(error(node.span(), message, found, "use `mod(x, n)` for other sizes"));
                }
                let ty = if *wraps { Type::wrapping } else { Type::checked };
                Ok(Shape::Scalar(ty(min as i32, max as i32, Notation::Number)))
            }
            TypeNode::Array(length, element) => {
                let element = self.shape(element)?;
                self.array(length, element)
            }
        }
    }

    fn array(&mut self, length: &Node, element: Shape) -> Lowered<Shape> {
        let (span, length) =
            (length.span, self.constant(length, 1..=MAX_ELEMENTS as i128, "the length of this array")?);
        if length as usize > MAX_ELEMENTS / element.size() {
            let (message, found) = (format!("an array holds at most {MAX_ELEMENTS} values"), element.size());
            return Err(error(span, message, format!("{length} elements of {found} values"), "make it smaller"));
        }
        Ok(Shape::Array(length as u32, Arc::new(element)))
    }

    fn record(&mut self, Signature { name, parameters }: &Signature) -> Lowered<Shape> {
        let (mut fields, mut places) = (Vec::new(), rustc_hash::FxHashMap::default());
        for field in parameters {
            if let Some(first) = places.insert(&field.name.text, field.name.span) {
                return Err(twice(&field.name, first));
            }
            fields.push((field.name.text.clone(), self.shape(&field.ty)?));
        }
        let size = fields.iter().map(|field| field.1.size()).sum();
        if !(1..=MAX_ELEMENTS).contains(&size) {
            let message = format!("a record holds from 1 to {MAX_ELEMENTS} values");
            return Err(error(name.span, message, format!("this holds {size}"), "change its fields"));
        }
        Ok(Shape::Record(Arc::new(Record { name: name.text.clone(), fields, size })))
    }

    pub(super) fn scalar_type(&mut self, node: &TypeNode) -> Lowered<Type> {
        self.shape(node)?.scalar().ok_or_else(|| {
            let help = "give its parts one by one";
            error(node.span(), "an array or a record cannot stand here", "expected the type of one value", help)
        })
    }

    pub(super) fn scalar_parameters(&mut self, parameters: &[Typed]) -> Lowered<Vec<(String, Type)>> {
        parameters.iter().map(|it| Ok((it.name.text.clone(), self.scalar_type(&it.ty)?))).collect()
    }

    /// Each value of a range, an enumeration or `bool`. A range may be empty.
    pub(super) fn values(&mut self, node: &TypeNode) -> Lowered<Vec<Term>> {
        let word = || i32::MIN.into()..=i32::MAX.into();
        let (min, max, kind) = match node {
            TypeNode::Range { min, max, .. } => {
                (self.constant(min, word(), "a bound")?, self.constant(max, word(), "a bound")?, Notation::Number)
            }
            _ => match self.scalar_type(node)? {
                ty if ty.sort().is_none() => (ty.min.into(), ty.max.into(), ty.notation),
                _ => return Err(error(node.span(), "this type has no end", "expected a range", "write `0..9`")),
            },
        };
        self.spend(4 * (max - min + 1).max(0) as usize, node.span())?;
        Ok((min..=max).map(|value| Term::Scalar(Scalar::constant(value, kind, node.span()))).collect())
    }

    pub(super) fn declare_data(&mut self, data: &Data) {
        let (name, stored) = match data {
            Data::Variable(typed, value) => (&typed.name, self.variable(typed, value.as_ref())),
            Data::Channel { signature, lengths, capacity } => {
                (&signature.name, self.channel(signature, lengths, capacity.as_ref()))
            }
        };
        self.declare(name, stored.map(|stored| Meaning::Value(Term::Stored(stored))));
    }

    /// Adds the model's variables for one of this shape.
    pub(super) fn allocate(&mut self, name: &Name, shape: Shape, initial: &Initial) -> Lowered<Stored> {
        self.spend(shape.size(), name.span)?;
        let (variable, mut found) = (VariableId::new(self.model.variables.len()), Vec::new());
        shape.variables(&mut vec![Segment { name: name.text.clone(), length: None }], &mut found);
        let (owner, span) = (self.machine, name.span);
        let new = |(path, ty)| Variable { path, ty, owner, initial: initial.clone(), scratch: false, span };
        self.model.variables.extend(found.into_iter().map(new));
        Ok(Stored { shape, variable, indices: Vec::new(), process: None })
    }

    fn variable(&mut self, Typed { name, ty }: &Typed, value: Option<&Node>) -> Lowered<Stored> {
        let shape = self.shape(ty)?;
        if let Some(node) = value.filter(|_| shape.has_clock()) {
            return Err(error(node.span, "a clock starts at 0", "this gives it a first value", "remove it"));
        }
        let values = value.map(|node| self.term(node).and_then(|term| self.matched(term, &shape, node.span)));
        let (values, stored) = (values.transpose()?, self.allocate(name, shape, &Initial::Values(Vec::new()))?);
        for ((place, _), value) in stored.places(name.span).into_iter().zip(values.into_iter().flatten()) {
            if let Initial::Values(values) = &mut self.model[place.variable].initial {
                values.push(value.expr);
            }
        }
        for variable in &mut self.model.variables[stored.variable.index()..] {
            let Initial::Values(values) = &mut variable.initial else { continue };
            if values.is_empty() {
                values.push(default_value(variable.ty, name.span).ok_or_else(|| {
                    error(name.span, "this variable needs a first value", "it has none", "add `= …`")
                })?);
            } else if values.iter().all(|it| it.as_constant().is_some() && it.as_constant() == values[0].as_constant())
            {
                values.truncate(1);
            }
        }
        Ok(stored)
    }

    fn channel(&mut self, signature: &Signature, lengths: &[Node], capacity: Option<&Node>) -> Lowered<Stored> {
        let shapes = signature.parameters.iter().map(|it| self.shape(&it.ty)).collect::<Lowered<Vec<_>>>()?;
        let capacity = capacity.map_or(Ok(0), |node| self.constant(node, 0..=u16::MAX.into(), "a buffer's size"))?;
        self.spend(shapes.iter().map(Shape::size).sum(), signature.name.span)?;
        let ty = ChannelType { capacity: capacity as u32, fields: shapes.iter().flat_map(Shape::types).collect() };
        let initial = Initial::Channels(ChannelTypeId::new(self.model.channel_types.len()));
        self.model.channel_types.push(ty);
        let shape =
            lengths.iter().rev().try_fold(Shape::Channel(Arc::new(shapes)), |it, length| self.array(length, it))?;
        self.allocate(&signature.name, shape, &initial)
    }
}
