//! Writes UVL at its Boolean level, which every tool reads.

use std::fmt::{self, Write};

use kindred_products::{FeatureModel, GroupKind, Notation, Var};
use kindred_source::Diagnostic;

use super::parse::GROUPS;
use crate::features::restate::{Target, restate};

const TARGET: Target =
    Target { allows_in_name: |each| !matches!(each, '.' | '"'), has_any_group: true, has_at_most_one: false };
const NOTATION: Notation = Notation { and: "&", or: "|", implies: "=>", iff: "<=>", name: write_name };
const KEYWORDS: &str = "namespace include imports as features constraints constraint cardinality mandatory optional \
                        or alternative true false Boolean Integer Real String Arithmetic Type sum avg len floor ceil";

pub(in crate::features) fn write(model: &FeatureModel) -> Result<String, Diagnostic> {
    let model = &restate(model, &TARGET)?;
    let mut text = "features\n".to_owned();
    model.root().into_iter().for_each(|root| write_feature(&mut text, model, root, 1));
    if !model.constraints().is_empty() {
        text.push_str("\nconstraints\n");
    }
    model.constraints().iter().for_each(|each| _ = writeln!(text, "\t{}", model.show_in(&NOTATION, &each.formula)));
    Ok(text)
}

fn write_name(name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_bare = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
        && !KEYWORDS.split(' ').any(|keyword| keyword == name);
    if is_bare { f.write_str(name) } else { write!(f, "\"{name}\"") }
}

fn write_feature(text: &mut String, model: &FeatureModel, feature: Var, depth: usize) {
    let indent = "\t".repeat(depth);
    let attributes = if model[feature].is_abstract { " {abstract}" } else { "" };
    _ = writeln!(text, "{indent}{}{attributes}", model.show_in(&NOTATION, &feature.into()));
    let mut previous = None;
    for group in model[feature].groups.iter().map(|&group| &model.groups()[group]) {
        let kind = group.kind();
        let continues =
            previous.replace(kind) == Some(kind) && matches!(kind, GroupKind::Mandatory | GroupKind::Optional);
        match GROUPS.into_iter().find(|&(_, each)| each == kind) {
            _ if continues => {}
            Some((keyword, _)) => _ = writeln!(text, "{indent}\t{keyword}"),
            None => _ = writeln!(text, "{indent}\t[{}..{}]", group.min, group.max),
        }
        group.children.iter().for_each(|&child| write_feature(text, model, child, depth + 2));
    }
}
