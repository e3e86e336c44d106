//! GUIDSL grammars (Batory, 2005), as written by AHEAD and early FeatureIDE.

use kindred_products::{FeatureModel, GroupKind, Var};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::expression::{Kind, MAX_NESTING, Operator, Parser, Syntax, too_deep, truth};
use super::selection::Names;

const SYNTAX: Syntax = Syntax {
    levels: &[
        &[("iff", Operator::Iff)],
        &[("implies", Operator::Implies)],
        &[("or", Operator::Or)],
        &[("and", Operator::And)],
    ],
    not: "not",
    implies_groups_right: true,
    name_marks: "_$",
    ..Syntax::COMMON
};

/// A term or a label. A label has its terms as children, and a term the patterns of its production.
struct Node {
    name: String,
    span: Span,
    is_optional: bool,
    /// How the children are chosen. There is no kind for a sequence of terms.
    kind: Option<GroupKind>,
    children: Vec<Node>,
}

type Productions = FxHashMap<String, Node>;

pub(super) fn read(sources: &Sources, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let parser = &mut Parser::new(&SYNTAX, file, &sources[file].text);
    let is_over = |parser: &Parser| parser.token.kind == Kind::End || parser.is("##");
    let mut productions = Productions::default();
    let mut root = None;
    while !is_over(parser) && !parser.eat("%%") {
        let mut production = name(parser)?;
        parser.expect(":")?;
        production.children.push(pattern(parser)?);
        while parser.eat("|") {
            production.children.push(pattern(parser)?);
        }
        parser.expect(";")?;
        let span = production.span;
        root.get_or_insert_with(|| Node { name: production.name.clone(), children: Vec::new(), ..production });
        if let Some(first) = productions.insert(production.name.clone(), production) {
            return Err(Diagnostic::error(format!("`{}` has two productions", first.name))
                .label(span, "the second")
                .label(first.span, "the first")
                .help("join their patterns with `|`"));
        }
    }
    let root = root
        .ok_or_else(|| super::no_features(file, "start with a production, as in `Car : Engine [Radio] :: _Car ;`"))?;
    let root = expand(root, &mut productions, 0)?;
    if let Some(unused) = productions.values().min_by_key(|production| production.span) {
        return Err(Diagnostic::error(format!("no pattern uses `{}`", unused.name))
            .label(unused.span, "this production is not reached from the first")
            .help("use the name in a pattern above, or remove the production"));
    }
    let mut model = FeatureModel::default();
    let root = add(&root, &mut model)?;
    model.set_root(root);
    while !is_over(parser) {
        let expr = parser.expression()?;
        parser.expect(";")?;
        model.add_constraint(truth(&expr, &mut Names(&model))?, expr.span);
    }
    Ok(model)
}

fn name(parser: &mut Parser) -> Result<Node, Diagnostic> {
    let (name, span) = (parser.name()?, parser.previous);
    Ok(Node { name, span, is_optional: false, kind: Some(GroupKind::Alternative), children: Vec::new() })
}

fn pattern(parser: &mut Parser) -> Result<Node, Diagnostic> {
    let mut terms = Vec::new();
    loop {
        let is_bracketed = parser.eat("[");
        let mut term = name(parser)?;
        if is_bracketed {
            parser.expect("]")?;
        }
        term.is_optional = is_bracketed || parser.is("*");
        if parser.eat("*") || parser.eat("+") {
            term.kind = Some(GroupKind::Or);
        } else if terms.is_empty() && !is_bracketed && (parser.is("|") || parser.is(";")) {
            return Ok(term);
        }
        terms.push(term);
        if parser.eat("::") {
            return Ok(Node { kind: None, children: terms, ..name(parser)? });
        }
        if parser.is("|") || parser.is(";") {
            return Err(parser.expected("`::` and a label").help("only a single plain name needs no label"));
        }
    }
}

/// Unfolds productions, and merges away the names that are only there because a sequence needs a label.
fn expand(mut node: Node, productions: &mut Productions, depth: usize) -> Result<Node, Diagnostic> {
    if depth == MAX_NESTING {
        return Err(too_deep(node.span));
    }
    if node.kind.is_some() {
        node.children = productions.remove(&node.name).map(|production| production.children).unwrap_or_default();
    }
    let children = node.children.into_iter().map(|child| expand(child, productions, depth + 1));
    node.children = children.collect::<Result<_, _>>()?;
    let is_filler =
        |filler: &str, name: &str| [filler.strip_prefix('_'), filler.strip_suffix('_')].contains(&Some(name));
    Ok(match &node.children[..] {
        [only] if !only.is_optional && only.name.strip_prefix('_') == Some(&node.name) => {
            Node { name: node.name, span: node.span, is_optional: node.is_optional, ..node.children.remove(0) }
        }
        [only] if !only.is_optional && is_filler(&node.name, &only.name) => {
            Node { is_optional: node.is_optional, ..node.children.remove(0) }
        }
        _ => node,
    })
}

fn add(node: &Node, model: &mut FeatureModel) -> Result<Var, Diagnostic> {
    let feature = super::add_named(model, node.name.clone(), node.span)?;
    for run in node.children.chunk_by(|a, b| a.is_optional == b.is_optional) {
        let children = run.iter().map(|child| add(child, model)).collect::<Result<_, _>>()?;
        let kind = node.kind.unwrap_or(if run[0].is_optional { GroupKind::Optional } else { GroupKind::Mandatory });
        model.add_group(feature, kind, children, run[0].span.to(run[run.len() - 1].span));
    }
    Ok(feature)
}
