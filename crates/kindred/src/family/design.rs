//! The questions that are particular to drawn designs.

use kindred_formats::ttool::Design;
use kindred_model::{Ctl, Expr, Property, Quantifier, Requirement, UnaryOp};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, Sources, with_deep_stack};

use super::Family;
use crate::behaviour::ttool::bind;

impl Family {
    /// For a model that is to be compared with `other`: in a design, binds attributes to the features of that.
    pub fn adopt_features(&mut self, sources: &Sources, other: &Family) -> Result<(), Diagnostic> {
        let Some(design) = self.behaviour.as_ttool() else { return Ok(()) };
        with_deep_stack(|| bind(design, sources, other.feature_model()))?;
        self.features = FeatureModel::free(self.model().features.iter().map(|feature| &feature.name));
        Ok(())
    }

    /// No run comes to a state with no step. In a drawn design, that includes all blocks having stopped.
    pub fn deadlock(&self) -> Property {
        let can_stop = self.model().diagram.as_ref().is_some_and(|diagram| diagram.stopped.is_some());
        Property::new("deadlock", if can_stop { Requirement::NoStandstill } else { Requirement::NoDeadlock })
    }

    /// Two properties for each marked element of a drawn design: some run meets it, and every run does.
    /// Then the same two for all blocks having stopped, if they can.
    pub fn marked_properties(&self) -> Vec<Property> {
        let Some(diagram) = &self.model().diagram else { return Vec::new() };
        let both = |condition: &Expr| {
            let atom = |condition| Box::new(Ctl::Atom(condition));
            let never = Ctl::Always(Quantifier::All, atom(Expr::unary(UnaryOp::Not, condition.clone())));
            [
                Property::new("reachable", Requirement::Ctl(Ctl::Not(Box::new(never)))),
                Property::new("live", Requirement::Ctl(Ctl::Eventually(Quantifier::All, atom(condition.clone())))),
            ]
        };
        diagram.marked.iter().map(|marked| &marked.condition).chain(&diagram.stopped).flat_map(both).collect()
    }

    fn ttool(&mut self, property: &str) -> Result<&mut Design, Diagnostic> {
        self.behaviour.as_ttool().ok_or_else(|| {
            Diagnostic::error(format!("`{property}` is a check of SysML designs")).help("state it with --ltl or --ctl")
        })
    }

    /// Every run of a design comes back to its initial state again and again.
    pub fn returns_to_start(&mut self) -> Result<Property, Diagnostic> {
        Ok(Property::new("returns-to-start", self.ttool("returns-to-start")?.returns_to_start()))
    }

    /// No block of a design can go on stepping for ever without a signal or a timer.
    pub fn no_internal_loops(&mut self) -> Result<Property, Diagnostic> {
        Ok(Property::new("internal-loops", self.ttool("internal-loops")?.has_no_internal_loop()))
    }
}
