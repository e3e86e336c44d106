//! The XML of FeatureIDE.

mod write;

use kindred_products::{FeatureModel, Formula, GroupKind, Var};
use kindred_source::{Diagnostic, FileId, Span};
use roxmltree::Node;

pub(super) use write::write;

/// Elements that carry no meaning, wherever they stand.
const IGNORED: [&str; 6] = ["description", "graphics", "attribute", "property", "tags", "calculations"];

pub(super) fn read(root: Node, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let mut reader = Reader { file, model: FeatureModel::default() };
    let section = |name: &'static str| root.children().filter(move |child| child.has_tag_name(name)).flat_map(parts);
    let mut trees = section("struct");
    let tree = trees.next().ok_or_else(|| super::no_features(file, "add a `<struct>` that holds the root feature"))?;
    if let Some(second) = trees.next() {
        return Err(reader.fault(second, "a model has one root", "move this feature into the first"));
    }
    let top = reader.feature(tree)?;
    reader.model.set_root(top);
    for rule in section("constraints") {
        if !rule.has_tag_name("rule") {
            return Err(reader.fault(rule, "expected `<rule>`", "put each constraint in a `<rule>` of its own"));
        }
        let [formula] = reader.operands(rule)?;
        reader.model.add_constraint(formula, Span::new(file, rule.range()));
    }
    Ok(reader.model)
}

fn parts<'a, 'text>(node: Node<'a, 'text>) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(|child| child.is_element() && !IGNORED.contains(&child.tag_name().name()))
}

struct Reader {
    file: FileId,
    model: FeatureModel,
}

impl Reader {
    /// The opening tag.
    fn span(&self, node: Node) -> Span {
        let start = node.range().start;
        let end = node.first_child().map_or(node.range().end, |child| child.range().start);
        Span::new(self.file, start..end.max(start))
    }

    fn fault(&self, node: Node, message: &str, help: &str) -> Diagnostic {
        Diagnostic::error(message).label(self.span(node), "this element").help(help)
    }

    fn feature(&mut self, node: Node) -> Result<Var, Diagnostic> {
        let kind = match node.tag_name().name() {
            "and" | "feature" => None,
            "or" => Some(GroupKind::Or),
            "alt" => Some(GroupKind::Alternative),
            _ => return Err(self.fault(node, "expected a feature", "write `<and>`, `<or>`, `<alt>` or `<feature>`")),
        };
        let span = self.span(node);
        let name = node.attribute("name").filter(|name| !name.is_empty());
        let feature = self.model.add_feature(name.ok_or_else(|| super::unnamed(span, "add `name=\"...\"`"))?, span)?;
        self.model.set_abstract(feature, node.attribute("abstract") == Some("true"));
        let mut children = Vec::new();
        for child in parts(node) {
            let is_mandatory = child.attribute("mandatory") == Some("true");
            let kind = kind.unwrap_or(if is_mandatory { GroupKind::Mandatory } else { GroupKind::Optional });
            children.push((kind, self.feature(child)?));
        }
        for run in children.chunk_by(|a, b| a.0 == b.0) {
            self.model.add_group(feature, run[0].0, run.iter().map(|&(_, child)| child).collect(), span);
        }
        Ok(feature)
    }

    fn formulas(&self, node: Node) -> Result<Vec<Formula>, Diagnostic> {
        parts(node).map(|operand| self.formula(operand)).collect()
    }

    fn operands<const N: usize>(&self, node: Node) -> Result<[Formula; N], Diagnostic> {
        self.formulas(node)?.try_into().map_err(|found: Vec<Formula>| {
            let message = format!("`<{}>` takes {N} operand(s), and has {}", node.tag_name().name(), found.len());
            self.fault(node, &message, "join several with `<conj>` or `<disj>`")
        })
    }

    fn formula(&self, node: Node) -> Result<Formula, Diagnostic> {
        Ok(match node.tag_name().name() {
            "var" => {
                let name: String = node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
                let span = Span::new(self.file, node.range());
                self.model.find(&name).map_or_else(|| self.model.resolve(name.trim(), span), Ok)?.into()
            }
            "not" => self.operands(node).map(|[operand]| !operand)?,
            "conj" => Formula::and(self.formulas(node)?),
            "disj" => Formula::or(self.formulas(node)?),
            "imp" => self.operands(node).map(|[premise, conclusion]| premise.implies(conclusion))?,
            "eq" => self.operands(node).map(|[left, right]| left.iff(right))?,
            "atmost1" => Formula::at_most(1, self.formulas(node)?),
            _ => {
                let help = "the operators are `var`, `not`, `conj`, `disj`, `imp`, `eq` and `atmost1`";
                return Err(self.fault(node, "unknown operator", help));
            }
        })
    }
}
