//! Single runs of a family: simulations and stored traces.

use kindred_model::{Model, Property, Requirement};
use kindred_products::{SetTask, Sets};
use kindred_report::Subject;
use kindred_report::stored::StoredTrace;
use kindred_source::{Budget, Diagnostic, Sources};
use kindred_verify::{Audience, Script, Simulation, Walked};

use crate::Family;

enum Course<'a, 's> {
    Simulated(Simulation<'s>),
    Stored(&'a dyn Script, &'a Requirement),
}

struct Run<'a, 's>(&'a Model, Course<'a, 's>, &'a mut dyn Audience, &'a Budget);

impl SetTask for Run<'_, '_> {
    type Output = Result<Walked, Diagnostic>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let Run(model, course, audience, budget) = self;
        match course {
            Course::Simulated(simulation) if model.is_timed() => {
                kindred_timed::simulate(model, sets, simulation, audience, budget)
            }
            Course::Stored(script, requirement) if model.is_timed() => {
                kindred_timed::replay(model, sets, script, requirement, audience, budget)
            }
            Course::Simulated(simulation) => kindred_verify::simulate(model, sets, simulation, audience, budget),
            Course::Stored(script, requirement) => {
                kindred_verify::replay(model, sets, script, requirement, audience, budget)
            }
        }
    }
}

/// Runs call their audience on the caller's thread: see [`with_deep_stack`](crate::with_deep_stack).
impl Family {
    /// Runs one of the selected products, up to its end or its first problem.
    pub fn simulate(
        &self,
        subject: &Subject,
        simulation: Simulation,
        audience: &mut dyn Audience,
    ) -> Result<Walked, Diagnostic> {
        subject.space.run(Run(&*self.searched_model(&[])?, Course::Simulated(simulation), audience, subject.budget))
    }

    /// The property that a trace names, unless one run cannot decide it.
    ///
    /// A formula may mention new features, so ask before making the [`subject`](Self::subject).
    pub fn property_of(&mut self, sources: &mut Sources, trace: &StoredTrace) -> Result<Option<Property>, Diagnostic> {
        let name = trace.property_name();
        let stored = self.property(name).map(|property| property.requirement);
        let requirement = match name {
            _ if trace.property.is_some() && stored.is_ok() => stored?,
            "safety" => Requirement::Safety,
            "assertions" | "faults" => Requirement::Assertions,
            "deadlock" => self.deadlock().requirement,
            "returns-to-start" => self.returns_to_start()?.requirement,
            "internal-loops" => self.no_internal_loops()?.requirement,
            "non-progress" => Requirement::Progress,
            _ if let Ok(query) = self.query(sources, name) => query.requirement,
            _ => match self.ltl(sources, name).or_else(|error| self.ctl(sources, name).or(Err(error))) {
                Err(_) if name.chars().all(|it| it.is_alphanumeric() || it == '_') => stored?,
                formula => formula?.requirement,
            },
        };
        let linear = match requirement {
            _ if self.model().is_timed() => {
                Some(requirement).filter(|requirement| kindred_timed::is_decided_by_one_run(requirement, self.model()))
            }
            Requirement::Ctl(formula) => formula.as_ltl().map(Requirement::Ltl),
            other => Some(other),
        };
        Ok(linear.map(|requirement| Property::new(name, requirement)))
    }

    /// Follows the trace as far as it fits the model, and judges whether that run violates the property.
    pub fn replay(
        &self,
        subject: &Subject,
        trace: &StoredTrace,
        property: &Property,
        audience: &mut dyn Audience,
    ) -> Result<Walked, Diagnostic> {
        if self.model().markov.has_modules {
            return Err(Diagnostic::error("a PRISM model has no traces").help("`check` answers its queries"));
        }
        self.model().require_blind_to_absent_clones(&property.requirement)?;
        let (model, script) = (self.searched_model(std::slice::from_ref(property))?, trace.script(subject)?);
        subject.space.run(Run(&model, Course::Stored(&script, &property.requirement), audience, subject.budget))
    }
}
