//! UVL, the Universal Variability Language: imports and clones are unfolded into one tree.

mod names;
mod parse;
mod typed;
mod write;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;
use kindred_products::{FeatureModel, Formula, GroupKind, Var};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::MAX_FEATURES;
use super::expression::{Expr, MAX_NESTING, Meaning, too_deep};
use parse::{Feature, File, Type};
pub(super) use write::write;

/// A file with the files that it imports, in the order of its imports.
struct Module {
    id: FileId,
    file: File,
    imported: Vec<Rc<Module>>,
}

/// A feature line. Under a cardinality it stands for several features.
struct Declared<'a> {
    instances: Vec<Var>,
    value_type: Type,
    span: Span,
    attributes: Vec<&'a (String, Meaning)>,
}

/// A constraint, with the aliases that lead to its file: `""` or `"a.b."`.
type Written<'a> = (&'a str, &'a Expr);

#[derive(Default)]
struct Tree<'a> {
    model: FeatureModel,
    /// By name, with the aliases in front.
    declared: IndexMap<String, Declared<'a>>,
    /// The files that are part of the tree, by their aliases.
    grafted: IndexMap<String, &'a Module>,
}

#[derive(Clone, Copy)]
struct Place<'a, 'b> {
    module: &'a Module,
    aliases: &'b str,
    /// The name of the innermost clone around it and a dot, or nothing.
    clone: &'b str,
    depth: usize,
}

pub(super) fn read(sources: &mut Sources, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let identity = sources[file].path.canonicalize().unwrap_or_default();
    let module = load(sources, file, &mut FxHashMap::from_iter([(identity, None)]))?;
    let mut tree = Tree::default();
    tree.grafted.insert(String::new(), &module);
    let root = tree.add(module.root()?, Place { module: &module, aliases: "", clone: "", depth: 0 })?;
    tree.model.set_root(root);
    let Tree { mut model, declared, grafted } = tree;
    let constraints =
        grafted.iter().flat_map(|(aliases, module)| module.file.constraints.iter().map(|each| (&**aliases, each)));
    typed::add_constraints(&mut model, &declared, &constraints.collect::<Vec<Written>>())?;
    Ok(model)
}

/// `loaded` has no module for a file whose imports are still being read.
fn load(
    sources: &mut Sources,
    id: FileId,
    loaded: &mut FxHashMap<PathBuf, Option<Rc<Module>>>,
) -> Result<Rc<Module>, Diagnostic> {
    let file = parse::file(id, &sources[id].text.clone())?;
    let mut imported = Vec::new();
    for import in &file.imports {
        let path = sources[id].path.parent().unwrap_or(Path::new("")).join(import.path.join("/") + ".uvl");
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        imported.push(match loaded.get(&identity) {
            Some(Some(module)) => module.clone(),
            Some(None) => {
                return Err(Diagnostic::error(format!("{} imports itself", path.display()))
                    .label(import.span, "this import closes the cycle")
                    .help("move what both files need into a third"));
            }
            None => {
                loaded.insert(identity.clone(), None);
                let id = sources.read(&path).map_err(|error| error.label(import.span, "imported here"))?;
                let module = load(sources, id, loaded)?;
                loaded.insert(identity, Some(module.clone()));
                module
            }
        });
    }
    Ok(Rc::new(Module { id, file, imported }))
}

impl Module {
    fn root(&self) -> Result<&Feature, Diagnostic> {
        self.file
            .root
            .as_ref()
            .ok_or_else(|| super::no_features(self.id, "write `features`, and indent the root below it"))
    }

    /// The file whose root a dotted feature line names.
    fn graft(&self, line: &Feature) -> Result<(&str, &Module), Diagnostic> {
        let (name, alias) = (&line.path[line.path.len() - 1], line.path[..line.path.len() - 1].join("."));
        let imports = &self.file.imports;
        let at = imports.iter().position(|import| import.alias == alias).ok_or_else(|| {
            Diagnostic::error(format!("nothing is imported as `{alias}`"))
                .label(line.span, "a dot follows the name of an import")
                .help("list the file under `imports`")
                .suggest(&alias, imports.iter().map(|import| import.alias.as_str()))
        })?;
        let root = self.imported[at].root()?.path.join(".");
        if root != *name {
            return Err(Diagnostic::error(format!("`{name}` is not the root of `{alias}`"))
                .label(line.span, "only a root can be placed in the tree")
                .help(format!("write `{alias}.{root}`")));
        }
        Ok((&imports[at].alias, &self.imported[at]))
    }
}

impl<'a> Tree<'a> {
    fn add(&mut self, line: &'a Feature, place: Place<'a, '_>) -> Result<Var, Diagnostic> {
        let name = format!("{}{}{}", place.clone, place.aliases, line.path.join("."));
        let Some([min, max]) = line.clones else { return self.add_one(line, name, place) };
        let holder = self.add_feature(name.clone(), line.span)?;
        let mut clones: Vec<Var> = Vec::new();
        for index in 1..=max {
            let name = format!("{name}[{index}]");
            let clone = self.add_one(line, name.clone(), Place { clone: &format!("{name}."), ..place })?;
            if let Some(&previous) = clones.last() {
                self.model.add_constraint(Formula::from(clone).implies(previous.into()), line.span);
            }
            clones.push(clone);
        }
        if clones.is_empty() {
            return Err(Diagnostic::error("this cardinality allows no clone")
                .label(line.span, "here")
                .help("remove the feature"));
        }
        let optional = clones.split_off(min.max(1));
        self.model.add_group(holder, GroupKind::Mandatory, clones, line.span);
        self.model.add_group(holder, GroupKind::Optional, optional, line.span);
        Ok(holder)
    }

    fn add_feature(&mut self, name: String, span: Span) -> Result<Var, Diagnostic> {
        if self.model.features().len() == MAX_FEATURES {
            return Err(super::too_many_features(span));
        }
        super::add_named(&mut self.model, name, span)
    }

    fn add_one(&mut self, line: &'a Feature, name: String, place: Place<'a, '_>) -> Result<Var, Diagnostic> {
        if place.depth == MAX_NESTING {
            return Err(too_deep(line.span));
        }
        let inner = Place { depth: place.depth + 1, ..place };
        let key = format!("{}{}", place.aliases, line.path.join("."));
        let feature = if line.path.len() > 1 {
            let (alias, module) = place.module.graft(line)?;
            let aliases = format!("{}{alias}.", place.aliases);
            self.grafted.insert(aliases.clone(), module);
            self.add(module.root()?, Place { module, aliases: &aliases, ..inner })?
        } else {
            let feature = self.add_feature(name, line.span)?;
            let new = Declared {
                instances: Vec::new(),
                value_type: line.value_type,
                span: line.span,
                attributes: Vec::new(),
            };
            let declared = self.declared.entry(key.clone()).or_insert(new);
            declared.instances.push(feature);
            if declared.span != line.span {
                return Err(Diagnostic::error(format!("feature `{key}` is declared twice"))
                    .label(line.span, "declared again here")
                    .label(declared.span, "first declared here")
                    .help("give each feature a name of its own"));
            }
            feature
        };
        if let Some(declared) = self.declared.get_mut(&key).filter(|declared| declared.instances.len() == 1) {
            declared.attributes.extend(&line.attributes);
        }
        if let Some((_, Meaning::Truth(value))) = line.attributes.iter().find(|(key, _)| key == "abstract") {
            self.model.set_abstract(feature, *value == Formula::TRUE);
        }
        for group in &line.groups {
            let (mut children, mut optional) = (Vec::new(), Vec::new());
            for child in &group.children {
                let may_be_absent = group.kind == GroupKind::Mandatory && child.clones.is_some_and(|[min, _]| min == 0);
                if may_be_absent { &mut optional } else { &mut children }.push(self.add(child, inner)?);
            }
            self.model.add_group(feature, group.kind, children, group.span);
            self.model.add_group(feature, GroupKind::Optional, optional, group.span);
        }
        Ok(feature)
    }
}
