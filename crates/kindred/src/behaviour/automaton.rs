//! TorXakis models and register automata: one machine whose transitions have parameters.

use kindred_formats::fts::Fts;
use kindred_formats::temporal::Logic;
use kindred_formats::{register, torxakis};
use kindred_model::{Connection, Model, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, choose};
use crate::{DesignName, Opening};

pub(crate) struct Automaton {
    written: Model,
    /// Expanded, if it is finite. Formulas speak of its states and actions, as of a transition system's.
    searched: Fts,
    design: Option<DesignName>,
    connections: Vec<(String, Result<Connection, Diagnostic>)>,
}

impl Automaton {
    fn new(written: Model, warnings: Vec<Diagnostic>, opening: &Opening) -> Result<Self, Diagnostic> {
        if let Some((name, _)) = opening.constants.first() {
            return Err(Diagnostic::error(format!("the constant `{name}` cannot be set in this format"))
                .help("leave out --const"));
        }
        let model = written.expanded().unwrap_or_else(|_| written.clone());
        let searched = Fts { model, feature_model: None, warnings, other_features: Vec::new() };
        Ok(Self { written, searched, design: None, connections: Vec::new() })
    }

    pub fn of_registers(sources: &Sources, file: FileId, opening: &Opening) -> Result<Self, Diagnostic> {
        Self::new(register::read(sources, file)?, Vec::new(), opening)
    }

    pub fn of_torxakis(sources: &Sources, file: FileId, opening: &Opening) -> Result<Self, Diagnostic> {
        let txs = torxakis::read(sources, file)?;
        let position = choose(&txs.names(), opening.design.as_deref())?;
        let torxakis::Design { model, connections, warnings } = txs.lower(position)?;
        let design = Some(DesignName { name: txs.names().swap_remove(position), number: position + 1 });
        Ok(Self { design, connections, ..Self::new(model, warnings, opening)? })
    }
}

impl Behaviour for Automaton {
    fn model(&self) -> &Model {
        &self.searched.model
    }

    fn written(&self) -> &Model {
        &self.written
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.searched.warnings
    }

    /// It has none.
    fn allow_features(&mut self, _: &FeatureModel) {}

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.searched.read_properties(sources, file)?;
        self.written.properties.clone_from(&self.searched.model.properties);
        Ok(())
    }

    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        self.searched.formula(sources, file, logic)
    }

    fn design(&self) -> Option<DesignName> {
        self.design.clone()
    }

    fn connections(&self) -> &[(String, Result<Connection, Diagnostic>)] {
        &self.connections
    }
}
