//! TVL, the Textual Variability Language (Classen, Boucher and Heymans, 2011).
//!
//! The tree is gathered first, because a feature's name depends on whether another one shares it.

mod names;
mod parse;

use std::path::{Path, PathBuf};

use kindred_products::{FeatureModel, Formula, GroupKind, Var};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::expression::Expr;
use parse::{Attribute, Block, Constraint, Declaration};

struct Feature {
    name: String,
    span: Span,
    parent: Option<Var>,
    attributes: Vec<Attribute>,
}

struct Group {
    parent: Var,
    bounds: [Option<usize>; 2],
    span: Span,
    /// Each child, and whether it is marked `opt`.
    children: Vec<(Child, bool)>,
}

enum Child {
    Own(Var),
    /// It may be declared further on.
    Shared(Vec<String>, Span),
}

#[derive(Default)]
struct Tree {
    features: Vec<Feature>,
    by_name: FxHashMap<String, Vec<Var>>,
    groups: Vec<Group>,
    constraints: Vec<(Var, Constraint)>,
    /// Each clone, with the one that must be present before it.
    successions: Vec<[Var; 2]>,
    constants: FxHashMap<String, Expr>,
    types: FxHashMap<String, Attribute>,
    included: Vec<PathBuf>,
}

pub(super) fn read(sources: &mut Sources, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let mut tree = Tree::default();
    tree.included.extend(sources[file].path.canonicalize());
    tree.add_file(sources, file)?;
    if tree.features.is_empty() {
        return Err(super::no_features(file, "start with `root Name { ... }`"));
    }
    let mut model = FeatureModel::default();
    for feature in &tree.features {
        let name = match feature.parent.filter(|_| tree.by_name[&feature.name].len() > 1) {
            Some(parent) => format!("{}.{}", model[parent].name, feature.name),
            None => feature.name.clone(),
        };
        super::add_named(&mut model, name, feature.span)?;
    }
    model.set_root(Var::new(0));
    tree.groups.iter().try_for_each(|group| tree.add_group(group, &mut model))?;
    for &[earlier, clone] in &tree.successions {
        model.add_constraint(Formula::from(clone).implies(earlier.into()), model[clone].span);
    }
    names::add_values_and_constraints(&tree, &mut model)?;
    Ok(model)
}

impl Tree {
    fn add_file(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        for declaration in parse::declarations(file, &sources[file].text.clone())? {
            match declaration {
                Declaration::Block(block) if block.is_root && self.features.is_empty() => {
                    let root = self.declare(&block, None)?;
                    self.add_body(root, block)?;
                }
                Declaration::Block(block) => {
                    let feature = self.resolve(&block.path, None, block.span).map_err(|error| {
                        error.label(block.span, "after the one root, a block extends a feature declared above it")
                    })?;
                    self.add_body(feature, block)?;
                }
                Declaration::Constant(name, value) => drop(self.constants.insert(name, value)),
                Declaration::Type(attribute) => drop(self.types.insert(attribute.name.clone(), *attribute)),
                Declaration::Include(name, span) => {
                    let path = sources[file].path.parent().unwrap_or(Path::new("")).join(name);
                    let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
                    if !self.included.contains(&identity) {
                        self.included.push(identity);
                        let included = sources.read(&path).map_err(|error| error.label(span, "included here"))?;
                        self.add_file(sources, included)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn declare(&mut self, block: &Block, parent: Option<Var>) -> Result<Var, Diagnostic> {
        let [name] = &block.path[..] else {
            let error = Diagnostic::error("the name of a new feature cannot hold a dot");
            return Err(error.label(block.span, "declared here").help("to reuse a feature, write `shared` before it"));
        };
        if self.features.len() == super::MAX_FEATURES {
            return Err(super::too_many_features(block.span));
        }
        let feature = Var::new(self.features.len());
        self.features.push(Feature { name: name.clone(), span: block.span, parent, attributes: Vec::new() });
        self.by_name.entry(name.clone()).or_default().push(feature);
        Ok(feature)
    }

    fn add_body(&mut self, feature: Var, block: Block) -> Result<(), Diagnostic> {
        for group in block.groups {
            let mut children = Vec::new();
            for child in group.children {
                let is_optional = child.is_optional;
                if !child.is_shared {
                    let own = self.declare(&child, Some(feature))?;
                    match child.clones {
                        Some(bounds) => self.add_clones(own, bounds, &child)?,
                        None => self.add_body(own, child)?,
                    }
                    children.push((Child::Own(own), is_optional));
                } else if child.groups.is_empty() && child.attributes.is_empty() && child.constraints.is_empty() {
                    children.push((Child::Shared(child.path, child.span), is_optional));
                } else {
                    let error = Diagnostic::error("a shared feature has no body of its own");
                    return Err(error.label(child.span, "shared here").help("move the body to where it is declared"));
                }
            }
            self.groups.push(Group { parent: feature, bounds: group.bounds, span: group.span, children });
        }
        self.features[feature.index()].attributes.extend(block.attributes);
        self.constraints.extend(block.constraints.into_iter().map(|constraint| (feature, constraint)));
        Ok(())
    }

    /// As in UVL: `A` gets the children `A[1]` and on, each with a copy of the body.
    fn add_clones(&mut self, holder: Var, [min, max]: [usize; 2], block: &Block) -> Result<(), Diagnostic> {
        let (mut children, mut earlier) = (Vec::new(), None);
        for index in 1..=max {
            let copy = Block { path: vec![format!("{}[{index}]", block.path[0])], ..block.clone() };
            let clone = self.declare(&copy, Some(holder))?;
            self.add_body(clone, copy)?;
            self.successions.extend(earlier.replace(clone).map(|earlier| [earlier, clone]));
            children.push((Child::Own(clone), index > min.max(1)));
        }
        self.groups.push(Group { parent: holder, bounds: [None, None], span: block.span, children });
        Ok(())
    }

    fn add_group(&self, group: &Group, model: &mut FeatureModel) -> Result<(), Diagnostic> {
        let mut children = Vec::new();
        for (child, is_optional) in &group.children {
            let child = match child {
                Child::Own(child) => *child,
                Child::Shared(path, span) => self.shared(path, *span, group.parent, model)?,
            };
            children.push((child, *is_optional));
        }
        let features = |children: &[(Var, bool)]| children.iter().map(|&(child, _)| child).collect();
        if group.bounds == [None, None] {
            for run in children.chunk_by(|a, b| a.1 == b.1) {
                let kind = if run[0].1 { GroupKind::Optional } else { GroupKind::Mandatory };
                model.add_group(group.parent, kind, features(run), group.span);
            }
        } else {
            let [min, max] = group.bounds.map(|bound| bound.unwrap_or(children.len()));
            let min = min.saturating_sub(children.iter().filter(|(_, is_optional)| *is_optional).count());
            model.add_group(group.parent, GroupKind::Cardinality { min, max }, features(&children), group.span);
        }
        Ok(())
    }

    /// A feature that is its own ancestor would need no selected path to the root.
    fn shared(&self, path: &[String], span: Span, parent: Var, model: &FeatureModel) -> Result<Var, Diagnostic> {
        let shared = self.resolve(path, None, span)?;
        let mut seen = vec![false; self.features.len()];
        let mut above = vec![parent];
        while let Some(feature) = above.pop() {
            if feature == shared {
                return Err(Diagnostic::error(format!("`{}` would be its own ancestor", path.join(".")))
                    .label(span, "shared here")
                    .help("share it only with features outside its own subtree"));
            }
            if !std::mem::replace(&mut seen[feature.index()], true) {
                above.extend(self.features[feature.index()].parent);
                above.extend(model[feature].member_of.iter().map(|&group| model.groups()[group].parent));
            }
        }
        Ok(shared)
    }

    /// The features that `path` can name from the body of `this`: each part is the parent of the next.
    fn candidates(&self, path: &[String], this: Option<Var>) -> Vec<Var> {
        let parent = |feature: Var| self.features[feature.index()].parent;
        let mut found: Vec<Var> = match path[0].as_str() {
            "this" => this.into_iter().collect(),
            "parent" => this.and_then(parent).into_iter().collect(),
            "root" => this.map(|_| Var::new(0)).into_iter().collect(),
            name => self.by_name.get(name).cloned().unwrap_or_default(),
        };
        for name in &path[1..] {
            let named = self.by_name.get(name).into_iter().flatten().copied();
            found = named.filter(|&child| parent(child).is_some_and(|parent| found.contains(&parent))).collect();
        }
        found
    }

    fn resolve(&self, path: &[String], this: Option<Var>, span: Span) -> Result<Var, Diagnostic> {
        let name = path.join(".");
        match self.candidates(path, this)[..] {
            [feature] => Ok(feature),
            [] => Err(Diagnostic::error(format!("unknown feature `{name}`"))
                .label(span, "not declared")
                .help("declare it in a group, or correct the name")
                .suggest(&name, self.features.iter().map(|feature| feature.name.as_str()))),
            [first, second, ..] => Err(Diagnostic::error(format!("several features are called `{name}`"))
                .label(span, "this could be either")
                .label(self.features[first.index()].span, "one")
                .label(self.features[second.index()].span, "another")
                .help(format!("name its parent too, as in `Parent.{name}`"))),
        }
    }
}
