//! Formulas as text, with the names of a feature model.

use std::fmt::{self, Formatter};

use super::FeatureModel;
use crate::{Formula, Threshold, Var};

/// How one syntax spells formulas.
pub struct Notation {
    pub and: &'static str,
    pub or: &'static str,
    pub implies: &'static str,
    pub iff: &'static str,
    /// Writes a feature's name, with quotes if it needs them.
    pub name: fn(&str, &mut Formatter<'_>) -> fmt::Result,
}

impl Notation {
    /// The syntax of `--products` and of results.
    pub const EXPRESSIONS: Notation = Notation { and: "&&", or: "||", implies: "->", iff: "<->", name: write_name };
}

fn write_name(name: &str, f: &mut Formatter<'_>) -> fmt::Result {
    let is_word = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && part.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
    };
    if name.split('.').all(is_word) && !matches!(name, "true" | "false") {
        return f.write_str(name);
    }
    // A backslash is itself unless it stands before a quote, another backslash or the end.
    let is_plain = !name.contains('"') && !name.contains("\\\\") && !name.ends_with('\\');
    if is_plain {
        write!(f, "\"{name}\"")
    } else {
        write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

/// A formula that can be displayed.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    formula: &'a Formula,
    model: &'a FeatureModel,
    notation: &'a Notation,
}

impl FeatureModel {
    /// Displays as a feature expression. Cardinalities and arithmetic display as sums, for reading only.
    pub fn show<'a>(&'a self, formula: &'a Formula) -> Shown<'a> {
        self.show_in(&Notation::EXPRESSIONS, formula)
    }

    pub fn show_in<'a>(&'a self, notation: &'a Notation, formula: &'a Formula) -> Shown<'a> {
        Shown { formula, model: self, notation }
    }
}

impl Shown<'_> {
    /// Every compound operand gets parentheses, so that nobody needs to know which operator binds tighter.
    fn operand(self, formula: &Formula, f: &mut Formatter<'_>) -> fmt::Result {
        let shown = Shown { formula, ..self };
        match formula {
            Formula::Constant(_) | Formula::Var(_) | Formula::Not(_) => write!(f, "{shown}"),
            _ => write!(f, "({shown})"),
        }
    }

    fn var(self, var: Var, f: &mut Formatter<'_>) -> fmt::Result {
        match self.model.value_of(var) {
            None => (self.notation.name)(&self.model[var].name, f),
            Some(value) => {
                write!(f, "bit({}, {})", value.name, value.bits().rev().take_while(|&bit| bit != var).count())
            }
        }
    }

    fn sum(self, threshold: &Threshold, f: &mut Formatter<'_>) -> fmt::Result {
        for (at, (weight, operand)) in threshold.terms().enumerate() {
            f.write_str(if at > 0 { " + " } else { "" })?;
            if weight != 1 {
                write!(f, "{weight} * ")?;
            }
            self.operand(operand, f)?;
        }
        write!(f, " <= {}", threshold.bound())
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let operator = match self.formula {
            Formula::Constant(value) => return write!(f, "{value}"),
            Formula::Var(var) => return self.var(*var, f),
            Formula::Not(inner) => return f.write_str("!").and_then(|()| self.operand(inner, f)),
            Formula::AtMost(threshold) => return self.sum(threshold, f),
            Formula::And(_) => self.notation.and,
            Formula::Or(_) => self.notation.or,
            Formula::Implies(_) => self.notation.implies,
            Formula::Iff(_) => self.notation.iff,
        };
        for (at, operand) in self.formula.operands().iter().enumerate() {
            if at > 0 {
                write!(f, " {operator} ")?;
            }
            self.operand(operand, f)?;
        }
        Ok(())
    }
}
