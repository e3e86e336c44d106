//! SXFM, the format of SPLOT: two blocks of lines in an XML shell.

use kindred_products::{FeatureModel, Formula, GroupKind, Var};
use kindred_source::{Diagnostic, FileId, Span};
use roxmltree::Node;

/// A line of the tree that the lines after it may belong to.
struct Open {
    indent: usize,
    feature: Var,
    /// For a group line: its bounds, its place and its members so far.
    group: Option<(GroupKind, Span, Vec<Var>)>,
}

pub(super) fn read(root: Node, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let mut model = FeatureModel::default();
    let mut open: Vec<Open> = Vec::new();
    let close = |line: Open, model: &mut FeatureModel| {
        if let Some((kind, span, members)) = line.group {
            model.add_group(line.feature, kind, members, span);
        }
    };
    for (line, span) in lines(root, "feature_tree", file) {
        let indent = line.len() - line.trim_start().len();
        while let Some(done) = open.pop_if(|line| line.indent >= indent) {
            close(done, &mut model);
        }
        let (marker, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        let fault = |message: &str, help: &str| Err(Diagnostic::error(message).label(span, "on this line").help(help));
        let mut group = None;
        let feature = match (marker, open.last_mut()) {
            (":r", None) if model.root().is_none() => {
                let root = add_feature(&mut model, rest, span)?;
                model.set_root(root);
                root
            }
            (":r", _) | (_, None) => {
                return fault("a tree has one root", "start with a line `:r Name`, and indent all others below it");
            }
            (":", Some(Open { group: Some((_, _, members)), .. })) => {
                members.push(add_feature(&mut model, rest, span)?);
                members[members.len() - 1]
            }
            (":", _) => return fault("this member has no group", "put a line such as `:g [1,*]` above it"),
            (":m" | ":o" | ":g", Some(Open { group: Some(_), .. })) => {
                return fault("a group holds only members", "start a member's line with `:` alone");
            }
            (":m" | ":o", Some(parent)) => {
                let child = add_feature(&mut model, rest, span)?;
                let kind = if marker == ":m" { GroupKind::Mandatory } else { GroupKind::Optional };
                model.add_group(parent.feature, kind, vec![child], span);
                child
            }
            (":g", Some(parent)) => {
                let Some(kind) = bounds(rest) else {
                    return fault("this group has no bounds", "end it with `[1,1]` or `[1,*]`");
                };
                group = Some((kind, span, Vec::new()));
                parent.feature
            }
            _ => return fault("unknown kind of line", "start it with `:r`, `:m`, `:o`, `:g` or `:`, and a blank"),
        };
        open.push(Open { indent, feature, group });
    }
    open.into_iter().rev().for_each(|done| close(done, &mut model));
    if model.root().is_none() {
        return Err(super::no_features(file, "add a `<feature_tree>` that starts with a line `:r Name`"));
    }
    for (line, span) in lines(root, "constraints", file) {
        let clause = line.split_once(':').map_or(line, |(_, clause)| clause);
        let words: Vec<&str> = clause.split_whitespace().collect();
        let literal = |words: &[&str]| {
            let text = words.join(" ");
            let name = text.trim_start_matches('~').trim_start();
            Ok(Formula::from(model.resolve(name, span)?).equals(!text.starts_with('~')))
        };
        let literals = words.split(|word| word.eq_ignore_ascii_case("or")).map(literal);
        model.add_constraint(Formula::or(literals.collect::<Result<Vec<_>, Diagnostic>>()?), span);
    }
    Ok(model)
}

/// The lines of a block that are not blank, each with its place in the file.
fn lines<'a>(root: Node<'a, '_>, block: &str, file: FileId) -> Vec<(&'a str, Span)> {
    let source = root.document().input_text();
    let mut lines = Vec::new();
    for text in root.children().filter(|child| child.has_tag_name(block)).flat_map(|block| block.children()) {
        let mut start = text.range().start;
        for line in text.text().filter(|_| text.is_text()).unwrap_or_default().split('\n') {
            let raw = source[start..].split('\n').next().unwrap_or_default();
            if !line.trim().is_empty() {
                lines.push((line, Span::new(file, start + raw.len() - raw.trim_start().len()..start + raw.len())));
            }
            start = source.len().min(start + raw.len() + 1);
        }
    }
    lines
}

/// A feature goes by its identifier, which constraints use, or else by its display name.
fn add_feature(model: &mut FeatureModel, text: &str, span: Span) -> Result<Var, Diagnostic> {
    match text.strip_suffix(')').and_then(|text| text.rsplit_once('(')) {
        Some((_, id)) if !id.trim().is_empty() => model.add_feature(id.trim(), span),
        _ if text.is_empty() => Err(super::unnamed(span, "write one after the marker")),
        _ => Ok(super::add_numbering_repeats(model, text.trim(), span)),
    }
}

fn bounds(text: &str) -> Option<GroupKind> {
    let (min, max) = text.rsplit_once('[')?.1.strip_suffix(']')?.split_once(',')?;
    let max = if max.trim() == "*" { usize::MAX } else { max.trim().parse().ok()? };
    Some(GroupKind::Cardinality { min: min.trim().parse().ok()?, max })
}
