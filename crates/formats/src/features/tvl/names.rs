//! What the names in TVL constraints mean: features, attributes, constants and members of enumerations.

use kindred_products::{Domain, FeatureModel, Formula, Var};
use kindred_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tree;
use super::parse::{Attribute, Definition, TYPES};
use crate::features::expression::{Expr, Item, Meaning, Node, Role, Scope, lower, too_large, truth};
use crate::features::values::{integers_between, unbounded, uncounted};

/// How long a chain of attributes may be in which each needs one that is declared after it.
const MAX_CHAIN: usize = 64;

/// An attribute's feature and name. A constant has no feature.
type Key<'a> = (Option<Var>, &'a str);

struct Names<'a> {
    tree: &'a Tree,
    model: &'a mut FeatureModel,
    /// The feature in whose body the expression stands.
    this: Var,
    members: FxHashSet<&'a str>,
    known: FxHashMap<Key<'a>, Meaning>,
    pending: Vec<Key<'a>>,
}

pub(super) fn add_values_and_constraints(tree: &Tree, model: &mut FeatureModel) -> Result<(), Diagnostic> {
    let attributes = model.feature_vars().zip(&tree.features);
    let attributes: Vec<(Var, &Attribute)> =
        attributes.flat_map(|(owner, feature)| feature.attributes.iter().map(move |each| (owner, each))).collect();
    let mut names = Names {
        tree,
        model,
        this: Var::new(0),
        members: FxHashSet::default(),
        known: FxHashMap::default(),
        pending: Vec::new(),
    };
    for &(owner, attribute) in &attributes {
        let first = names.attribute_of(owner, &attribute.name).unwrap_or(attribute);
        if first.span != attribute.span {
            return Err(Diagnostic::error(format!("attribute `{}` is declared twice", attribute.name))
                .label(attribute.span, "declared again here")
                .label(first.span, "first declared here")
                .help("remove one, or rename it"));
        }
        if let ("enum", Some(Definition::In(set))) = (names.type_of(attribute)?, names.domain_of(attribute)) {
            names.members.extend(member_names(set)?);
        }
    }
    for &(owner, attribute) in &attributes {
        let is_given = matches!(attribute.if_in.as_ref().or(attribute.always.as_ref()), Some(Definition::Is(_)));
        match names.type_of(attribute)? {
            "bool" if !is_given => {}
            _ if is_given || names.within(owner, |names| names.domain(attribute))?.is_some() => {
                names.attribute(owner, attribute)?;
            }
            _ => names.model.warnings.push(uncounted(&attribute.name, attribute.span)),
        }
    }
    for (this, constraint) in &tree.constraints {
        names.this = *this;
        let formula = truth(&constraint.expr, &mut names)?;
        let applies = match constraint.only_if {
            Some(selected) => this.lit(selected).into(),
            None => names.sole_owner(&constraint.expr).map_or(Formula::TRUE, Formula::from),
        };
        names.model.add_constraint(applies.implies(formula), constraint.span);
    }
    Ok(())
}

fn member_names(set: &Expr) -> Result<Vec<&str>, Diagnostic> {
    let mut names = Vec::new();
    for member in &set.operands {
        match &member.node {
            Node::Name(path) if path.len() == 1 && set.node == Node::Set && !names.contains(&&*path[0]) => {
                names.push(&*path[0]);
            }
            _ => {
                let error = Diagnostic::error("the members of an enumeration are distinct names");
                return Err(error.label(member.span, "this is no new name").help("write `in { small, large }`"));
            }
        }
    }
    Ok(names)
}

impl<'a> Names<'a> {
    fn within<T>(&mut self, feature: Var, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.this, feature);
        let result = work(self);
        self.this = outer;
        result
    }

    fn attribute_of(&self, owner: Var, name: &str) -> Option<&'a Attribute> {
        self.tree.features[owner.index()].attributes.iter().find(|attribute| attribute.name == name)
    }

    fn find_attribute(&self, path: &[String]) -> Option<(Var, &'a Attribute)> {
        let (name, owner) = path.split_last()?;
        let owners = if owner.is_empty() { vec![self.this] } else { self.tree.candidates(owner, Some(self.this)) };
        let [owner] = owners[..] else { return None };
        Some((owner, self.attribute_of(owner, name)?))
    }

    fn type_of(&self, attribute: &'a Attribute) -> Result<&'a str, Diagnostic> {
        let name = &*self.tree.types.get(&attribute.type_name).unwrap_or(attribute).type_name;
        TYPES.contains(&name).then_some(name).ok_or_else(|| {
            Diagnostic::error(format!("unknown type `{name}`"))
                .label(attribute.span, "used here")
                .help("the types are `int`, `real`, `bool` and `enum`")
                .suggest(name, TYPES.into_iter().chain(self.tree.types.keys().map(String::as_str)))
        })
    }

    /// The set that the attribute lies in while its feature is selected.
    fn domain_of(&self, attribute: &'a Attribute) -> Option<&'a Definition> {
        let of_type = self.tree.types.get(&attribute.type_name).and_then(|each| each.always.as_ref());
        attribute.if_in.iter().chain(&attribute.always).chain(of_type).find(|each| matches!(each, Definition::In(_)))
    }

    /// The least finite domain that holds the attribute's values, if there is one.
    fn domain(&mut self, attribute: &'a Attribute) -> Result<Option<Domain>, Diagnostic> {
        match (self.type_of(attribute)?, self.domain_of(attribute)) {
            ("bool", _) => Ok(Some(Domain::truths())),
            ("enum", Some(Definition::In(set))) if !set.operands.is_empty() => {
                Ok(Some(Domain::Names(member_names(set)?.into_iter().map(str::to_owned).collect())))
            }
            ("int", Some(Definition::In(set))) if set.operands.len() > usize::from(set.node != Node::Set) => {
                let mut ends = std::collections::BTreeSet::new();
                for end in &set.operands {
                    let values = lower(end, Role::Value, self)?.into_number(end.span)?.values();
                    ends.extend(values.ok_or_else(|| too_large(end.span))?);
                }
                let ends = ends.first().zip(ends.last());
                ends.map(|(min, max)| integers_between(min.floor(), max.ceil(), set.span)).transpose()
            }
            _ => Ok(None),
        }
    }

    fn remembered(
        &mut self,
        key: Key<'a>,
        span: Span,
        define: impl FnOnce(&mut Self) -> Result<Meaning, Diagnostic>,
    ) -> Result<Meaning, Diagnostic> {
        if let Some(meaning) = self.known.get(&key) {
            return Ok(meaning.clone());
        }
        if self.pending.contains(&key) || self.pending.len() == MAX_CHAIN {
            return Err(Diagnostic::error(format!("`{}` depends on itself, or on too long a chain of others", key.1))
                .label(span, "defined here")
                .help("define each attribute from ones declared before it, or write a constraint instead"));
        }
        self.pending.push(key);
        let meaning = self.within(key.0.unwrap_or(self.this), define)?.limited(span)?;
        self.pending.pop();
        self.known.insert(key, meaning.clone());
        Ok(meaning)
    }

    fn attribute(&mut self, owner: Var, attribute: &'a Attribute) -> Result<Meaning, Diagnostic> {
        let span = attribute.span;
        self.remembered((Some(owner), &attribute.name), span, |names| {
            let selected = Formula::from(owner);
            let meaning = match (&attribute.if_in, &attribute.always) {
                (Some(Definition::Is(value)), _) => lower(value, Role::Value, names)?.when(&selected, span)?,
                (_, Some(Definition::Is(value))) => lower(value, Role::Value, names)?,
                _ => {
                    let domain = names.domain(attribute)?.ok_or_else(|| unbounded(&attribute.name, span))?;
                    let name = format!("{}.{}", names.model[owner].name, attribute.name);
                    let value = names.model.add_value(name, owner, domain, span);
                    if value.domain == Domain::truths() {
                        Meaning::Truth(value.is_at(1))
                    } else {
                        Meaning::of_value(value)
                    }
                }
            };
            let of_type = names.tree.types.get(&attribute.type_name).and_then(|each| each.always.as_ref());
            for definition in attribute.always.iter().chain(&attribute.if_in).chain(of_type) {
                if let Definition::In(set) = definition {
                    let is_member = meaning.is_in(set, names)?;
                    if !names.is_whole_domain(attribute, set)? {
                        names.model.add_constraint(selected.clone().implies(is_member), set.span);
                    }
                }
            }
            match &attribute.if_out {
                Some(Definition::Is(value)) => meaning.or_else(&selected, lower(value, Role::Value, names)?, span),
                Some(Definition::In(set)) => Err(Diagnostic::error("`ifOut: in` is not supported")
                    .label(set.span, "a deselected feature has no choice of values")
                    .help("give one value, with `ifOut: is`")),
                None => Ok(meaning),
            }
        })
    }

    /// Whether the attribute's own domain already keeps it in `set`, so that a constraint would be redundant.
    fn is_whole_domain(&self, attribute: &'a Attribute, set: &Expr) -> Result<bool, Diagnostic> {
        let is_given = attribute.if_in.iter().chain(&attribute.always).any(|each| matches!(each, Definition::Is(_)));
        let is_domain = matches!(self.domain_of(attribute), Some(Definition::In(domain)) if domain.span == set.span);
        let is_plain_range = match (&set.node, &set.operands[..]) {
            (Node::Range { .. }, [Expr { node: Node::Number(min), .. }, Expr { node: Node::Number(max), .. }]) => {
                min <= max && min.is_int() && max.is_int()
            }
            _ => false,
        };
        Ok(!is_given && is_domain && (is_plain_range || self.type_of(attribute)? == "enum"))
    }

    /// If `expr` speaks of nothing but values chosen for one feature, that feature. It applies only to them.
    fn sole_owner(&self, expr: &Expr) -> Option<Var> {
        let mut owner = None;
        let mut stack = vec![expr];
        while let Some(expr) = stack.pop() {
            stack.extend(&expr.operands);
            let Node::Name(path) = &expr.node else { continue };
            if let Some((feature, attribute)) = self.find_attribute(path) {
                let mut definitions = attribute.always.iter().chain(&attribute.if_in).chain(&attribute.if_out);
                if definitions.any(|each| matches!(each, Definition::Is(_))) || *owner.get_or_insert(feature) != feature
                {
                    return None;
                }
            } else if !self.members.contains(&*path[0]) && !self.tree.constants.contains_key(&path[0]) {
                return None;
            }
        }
        owner
    }
}

impl Scope for Names<'_> {
    fn name(&mut self, path: &[String], role: Role, span: Span) -> Result<Meaning, Diagnostic> {
        let tree = self.tree;
        if let Some((owner, attribute)) = self.find_attribute(path) {
            return self.attribute(owner, attribute).map_err(|error| error.label(span, "needed here"));
        }
        if let [name] = path {
            if let Some((name, value)) = tree.constants.get_key_value(name) {
                return self.remembered((None, name), value.span, |names| lower(value, Role::Value, names));
            }
            if role == Role::Value && self.members.contains(name.as_str()) {
                return Ok(Meaning::text(name));
            }
        }
        let last = &path[path.len() - 1];
        if last.starts_with(char::is_lowercase) && tree.candidates(path, Some(self.this)).is_empty() {
            let attributes = tree.features.iter().flat_map(|each| &each.attributes).map(|each| each.name.as_str());
            let features = tree.features.iter().map(|each| each.name.as_str());
            return Err(Diagnostic::error(format!("unknown name `{}`", path.join(".")))
                .label(span, "no feature, attribute or constant here has it")
                .help("an attribute of another feature is written `Feature.attribute`")
                .suggest(
                    last,
                    attributes.chain(features).chain(self.members.iter().copied()).filter(|each| each != last),
                ));
        }
        Ok(Meaning::Truth(tree.resolve(path, Some(self.this), span)?.into()))
    }

    fn members(&mut self, _: &str, call: &Expr) -> Result<Option<Vec<Item>>, Diagnostic> {
        let [Expr { node: Node::Name(path), span, .. }] = &call.operands[..] else { return Ok(None) };
        let is_selected = match path[0].as_str() {
            "selectedChildren" | "selectedchildren" => true,
            "children" => false,
            _ => return Ok(None),
        };
        let mut items = Vec::new();
        for child in self.model.children(self.this).collect::<Vec<_>>() {
            let member = match path.get(1) {
                Some(name) => {
                    let attribute = self.attribute_of(child, name).filter(|_| path.len() == 2).ok_or_else(|| {
                        Diagnostic::error(format!("`{}` has no attribute `{name}`", self.model[child].name))
                            .label(*span, "every child needs it")
                            .help("declare it in that child too")
                    })?;
                    self.attribute(child, attribute)?
                }
                None => Meaning::Truth(child.into()),
            };
            items.push((if is_selected { child.into() } else { Formula::TRUE }, member));
        }
        Ok(Some(items))
    }
}
