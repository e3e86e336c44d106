//! Findings about a feature model, in the user's own names, constraints and lines.

mod analysis;
mod count;
mod products;
mod session;
mod zombies;

use std::fmt;

use kindred_products::{FeatureModel, Lit, Origin, Var};
use kindred_source::Sources;
use serde::Serialize;

pub use products::Listing;
pub use session::{Event, Snapshot};

use crate::{QUIET, printable};

const LONGEST_NAME: usize = 200;
const LONGEST_RULE: usize = 300;
/// A rule about a group names at most this many members.
const MEMBERS_SHOWN: usize = 6;

/// Writes about one feature model.
#[derive(Clone, Copy)]
pub struct FeatureReport<'a> {
    pub model: &'a FeatureModel,
    pub sources: &'a Sources,
}

/// A rule of the model or a choice of the user, as one line of an explanation.
#[derive(Serialize)]
struct Premise {
    text: String,
    file: Option<String>,
    line: Option<usize>,
}

impl fmt::Display for Premise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "  {QUIET}({file}:{line}){QUIET:#}"),
            _ => Ok(()),
        }
    }
}

impl<'a> FeatureReport<'a> {
    /// Exactly as declared, for JSON. A bit of a value has the value's name.
    fn name(self, var: Var) -> &'a str {
        self.model.value_of(var).map_or_else(|| &self.model[var].name, |value| &value.name)
    }

    fn names(self, vars: impl IntoIterator<Item = Var>) -> Vec<&'a str> {
        vars.into_iter().map(|var| self.name(var)).collect()
    }

    /// As it is written in a feature expression, for text.
    fn shown(self, lit: Lit) -> String {
        printable(&self.model.show(&lit.into()).to_string(), LONGEST_NAME)
    }

    fn list(self, vars: impl IntoIterator<Item = Var>) -> String {
        vars.into_iter().map(|var| self.shown(var.positive())).collect::<Vec<_>>().join(", ")
    }

    fn premise(self, origin: Origin) -> Premise {
        let span = self.model.span_of(origin);
        Premise {
            text: self.rule(origin),
            file: span.map(|span| printable(&self.sources[span.file].path.to_string_lossy(), usize::MAX)),
            line: span.map(|span| self.sources[span.file].line(span.start as usize)),
        }
    }

    fn rule(self, origin: Origin) -> String {
        let name = |var: Var| self.list([var]);
        let parents = |child: Var| {
            let groups = self.model[child].member_of.iter();
            groups.map(|&group| name(self.model.groups()[group].parent)).collect::<Vec<_>>().join(" or ")
        };
        let bound = |group: usize, verb: &str, count: usize| {
            let group = &self.model.groups()[group];
            let members = self.list(group.children.iter().copied().take(MEMBERS_SHOWN));
            let more = if group.children.len() > MEMBERS_SHOWN { ", ..." } else { "" };
            format!("{} {verb} {count} of {members}{more}", name(group.parent))
        };
        match origin {
            Origin::Root(root) => format!("{} is the root", name(root)),
            Origin::Child(child) => format!("{} needs its parent {}", name(child), parents(child)),
            Origin::Mandatory(child) => format!("{} is mandatory under {}", name(child), parents(child)),
            Origin::AtLeast(group) => bound(group, "needs at least", self.model.groups()[group].min),
            Origin::AtMost(group) => bound(group, "allows at most", self.model.groups()[group].max),
            Origin::Constraint(constraint) => self.constraint(constraint),
            Origin::Domain(value) => {
                format!("{} stays in its domain", printable(&self.model.values()[value].name, LONGEST_NAME))
            }
            Origin::Selection => "the selection of products".to_owned(),
            Origin::Definition => "a definition".to_owned(),
        }
    }

    /// As the user wrote it, unless that is XML or a clause of numbers.
    fn constraint(self, position: usize) -> String {
        let constraint = &self.model.constraints()[position];
        let written = self.sources.text(constraint.span);
        let text = if written.starts_with('<') || !written.contains(char::is_alphabetic) {
            self.model.show(&constraint.formula).to_string()
        } else {
            written.split_whitespace().take(LONGEST_RULE).collect::<Vec<_>>().join(" ")
        };
        printable(&text, LONGEST_RULE)
    }
}
