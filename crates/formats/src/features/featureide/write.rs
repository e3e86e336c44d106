//! Writes the XML of FeatureIDE.

use std::fmt::Write;

use kindred_products::{FeatureModel, Formula, GroupKind, Var};
use kindred_source::Diagnostic;

use crate::features::restate::{Target, restate};
use crate::xml::escaped;

const TARGET: Target = Target {
    allows_in_name: |each| !matches!(each, '\u{fffe}' | '\u{ffff}'),
    has_any_group: false,
    has_at_most_one: true,
};

pub(in crate::features) fn write(model: &FeatureModel) -> Result<String, Diagnostic> {
    let model = &restate(model, &TARGET)?;
    let mut writer = Writer { model, text: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned(), depth: 0 };
    writer.element("featureModel", "", |writer| {
        writer.element("struct", "", |writer| model.root().into_iter().for_each(|root| writer.feature(root)));
        writer.element("constraints", "", |writer| {
            for constraint in model.constraints() {
                writer.element("rule", "", |writer| writer.formula(&constraint.formula));
            }
        });
    });
    Ok(writer.text)
}

struct Writer<'a> {
    model: &'a FeatureModel,
    text: String,
    depth: usize,
}

impl Writer<'_> {
    fn line(&mut self, line: std::fmt::Arguments) {
        _ = writeln!(self.text, "{}{line}", "\t".repeat(self.depth));
    }

    fn element(&mut self, tag: &str, attributes: &str, content: impl FnOnce(&mut Self)) {
        self.line(format_args!("<{tag}{attributes}>"));
        self.depth += 1;
        content(self);
        self.depth -= 1;
        self.line(format_args!("</{tag}>"));
    }

    fn feature(&mut self, feature: Var) {
        let model = self.model;
        let is_abstract = if model[feature].is_abstract { " abstract=\"true\"" } else { "" };
        let is_mandatory = if model.is_optional(feature) { "" } else { " mandatory=\"true\"" };
        let attributes = format!("{is_abstract}{is_mandatory} name=\"{}\"", escaped(&model[feature].name));
        let tag = match model[feature].groups.first().map(|&group| model.groups()[group].kind()) {
            None => return self.line(format_args!("<feature{attributes}/>")),
            Some(GroupKind::Or) => "or",
            Some(GroupKind::Alternative) => "alt",
            Some(_) => "and",
        };
        self.element(tag, &attributes, |writer| model.children(feature).for_each(|child| writer.feature(child)));
    }

    fn formula(&mut self, formula: &Formula) {
        let tag = match formula {
            Formula::Var(var) => return self.line(format_args!("<var>{}</var>", escaped(&self.model[*var].name))),
            Formula::Not(_) => "not",
            Formula::And(_) | Formula::Constant(true) => "conj",
            Formula::Or(_) | Formula::Constant(false) => "disj",
            Formula::Implies(_) => "imp",
            Formula::Iff(_) => "eq",
            Formula::AtMost(_) => "atmost1",
        };
        self.element(tag, "", |writer| formula.operands().iter().for_each(|operand| writer.formula(operand)));
    }
}
